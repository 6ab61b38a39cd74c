"""A pipeline's default labels against its float32 ones, and against its live ones.

Usage: agreement.py CORPUS [PIPELINE]. It takes the corpus's test split, in plain style.
"""

import sys

from texts import ROOT

from spacy_turnda import LiveConversation, make_docs
from spacy_turnda.corpora import read_corpus
from spacy_turnda.metrics import score_acts
from spacy_turnda.pipeline.component import find_component
from spacy_turnda.pipeline.labelling import load_pipeline
from spacy_turnda.training.styles import restyle


def main(corpus: str, model: str | None = None) -> None:
    nlp = load_pipeline(model)
    talks = [restyle(talk, "plain") for talk in read_corpus(corpus, ROOT / "assets")["test"]]
    coded = [utterance.act for talk in talks for utterance in talk.utterances]

    def batch() -> list[str]:
        docs = (doc for talk in talks for doc in make_docs(nlp, talk))
        return [doc._.dialogue_act for doc in nlp.pipe(docs)]

    labels = {"default": batch(), "live": []}
    for talk in talks:
        live = LiveConversation(nlp)
        labels["live"] += [live.add(u.speaker, u.text)._.dialogue_act for u in talk.utterances]
    find_component(nlp).tagger.exact = True
    labels["float32"] = batch()
    for name, acts in labels.items():
        accuracy = score_acts(coded, acts)["accuracy"]
        same = score_acts(labels["default"], acts)["accuracy"]
        print(f"{name:8} accuracy {accuracy:.2%}, the same as the default on {same:.2%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
