"""An utterance's scores depend on its own conversation, and on nothing else."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy
import pytest

from spacy_turnda import Conversation, Utterance, make_docs
from spacy_turnda.pipeline.labelling import label_conversations, load_pipeline

assert_same = partial(numpy.testing.assert_allclose, atol=1e-5)
MODELS = {
    "float32": {},
    "auto": {"precision": "auto"},
    "window": {"window": 24},
    "overlap": {"window": 24, "overlap": True},
    "two GRUs": {"gru_layers": 2},
}


@pytest.fixture(scope="module", params=[*MODELS, "bundled"])
def nlp(request, make_pipeline):
    if request.param == "bundled":
        return load_pipeline(None)
    return make_pipeline(**MODELS[request.param])


def test_scores_are_probabilities_and_the_act_is_the_likeliest(nlp, talk):
    for doc in nlp.pipe(make_docs(nlp, talk)):
        scores = doc._.dialogue_act_scores
        assert tuple(scores) == nlp.get_pipe("turn_dialogue_act").labels
        assert sum(scores.values()) == pytest.approx(1, abs=1e-5)
        assert doc._.dialogue_act == max(scores, key=scores.get)


def test_context_and_turns_do_matter(nlp, talk, scores):
    assert abs(scores(nlp)[1:] - scores(nlp, talk[1:])).max() > 1e-3
    assert abs(scores(nlp)[:-1] - scores(nlp, talk[:-1])).max() > 1e-3
    assert abs(scores(nlp) - scores(nlp, [("Ana", text) for _, text in talk])).max() > 1e-3


@pytest.mark.parametrize("batch_size", [1, 4, 1000])
def test_batch_size_and_neighbours_do_not(nlp, talk, scores, batch_size):
    conversations = [talk[::-1], talk, ["Well, " * 40], talk[:2], talk]
    docs = [doc for said in conversations for doc in make_docs(nlp, said)]
    apart = numpy.concatenate([scores(nlp, said) for said in conversations])
    assert_same(scores(nlp, docs, batch_size=batch_size), apart)


def test_names_do_not(nlp, talk, scores):
    names = {"Ana": 7, "Ben": "", "Cy": 0}
    assert_same(scores(nlp, [(names[speaker], text) for speaker, text in talk]), scores(nlp))


def test_an_act_already_set_does_not(nlp, talk, scores):
    coded = [Utterance(text, speaker, act="no such act") for speaker, text in talk]
    assert_same(scores(nlp, coded), scores(nlp))


def test_threads_do_not(nlp, talk, scores):
    conversations = [talk[n % 5 :] for n in range(20)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(partial(scores, nlp), conversations))
    for said, result in zip(conversations, together, strict=True):
        assert_same(result, scores(nlp, said))


def test_labelling_without_docs_gives_the_same(nlp, talk, scores):
    parts = [[], talk, [], talk[2:], []]
    conversations = [
        Conversation(str(number), [Utterance(text, speaker) for speaker, text in part])
        for number, part in enumerate(parts)
    ]
    assert list(label_conversations(nlp, conversations)) == conversations
    for conversation in conversations[1::2]:
        confidences = [said.confidence for said in conversation.utterances]
        assert_same(confidences, scores(nlp, conversation.utterances).max(1))
