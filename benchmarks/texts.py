"""The conversations that the speed benchmarks run on, in plain style."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path

from spacy_turnda.corpora import read_corpus
from spacy_turnda.training.styles import styler

ROOT = Path(__file__).parents[1]
TEXT_SETS = {"meetings": "ami", "calls": "swda", "chat": "dyda"}

Line = tuple[str, str | None, str]
"""Conversation, speaker and text."""


def read_lines(corpus: str) -> Iterator[Line]:
    """The test split, then dev and train for runs that need more."""
    splits = read_corpus(corpus, ROOT / "assets")
    for conversation in splits["test"] + splits["dev"] + splits["train"]:
        plain = styler(conversation.id, "plain")
        for utterance in conversation.utterances:
            if text := plain(utterance.text):
                yield conversation.id, utterance.speaker, text


def take(lines: Iterator[Line], count: int) -> list[Line]:
    taken = list(islice(lines, count))
    if len(taken) < count:
        raise SystemExit("The corpora hold too few utterances. Ask for fewer.")
    return taken


def texts_of(lines: Iterable[Line]) -> list[str]:
    return [text for _, _, text in lines]


def label(nlp, lines: Iterable[Line], batch_size: int | None = None) -> Iterator:
    """From strings to labelled Docs."""
    from spacy_turnda import make_docs

    talks = ([line[1:] for line in talk] for _, talk in groupby(lines, itemgetter(0)))
    docs = (doc for talk in talks for doc in make_docs(nlp, talk))
    return nlp.pipe(docs, batch_size=batch_size)
