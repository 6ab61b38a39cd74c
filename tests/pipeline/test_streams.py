"""Every Doc comes out, once and in order."""

import gc
import sys
from itertools import count, islice

import numpy
import pytest
from numpy.testing import assert_allclose
from spacy.util import ignore_error

from spacy_turnda import Conversation, TurndaError, Utterance, make_docs
from spacy_turnda.nn import encoder
from spacy_turnda.pipeline import splitting
from spacy_turnda.pipeline.labelling import label_conversations
from spacy_turnda.tagger import stream


def doc_with(nlp, text, **attributes):
    doc = nlp.make_doc(text)
    for name, value in attributes.items():
        doc._.set(name, value)
    return doc


@pytest.fixture
def short_blocks(monkeypatch):
    monkeypatch.setattr(stream, "BLOCK", 50)
    monkeypatch.setattr(stream, "LOOKAHEAD", 40)


@pytest.mark.parametrize(
    "said",
    [
        [],
        [("Ana", "")],
        [("Ana", ""), ("Ben", " \n"), ("Ana", "yes")],
        [("Ana", "so what " * 3000), ("Ben", "x" * 100_000)],
        [("Ana", "yes"), (None, "no"), "okay"],
        ["\0", "你好 🙂", "[CLS] [PAD]"],
        [("AB"[n % 2], "yes") for n in range(50_000)],
    ],
    ids=["none", "empty", "blank", "long", "no speaker", "odd characters", "50,000"],
)
def test_every_doc_comes_out(nlp, said):
    docs = make_docs(nlp, said)
    assert list(nlp.pipe(docs)) == docs
    scores = [list(doc._.dialogue_act_scores.values()) for doc in docs]
    assert numpy.isfinite(scores).all()


def test_plain_texts_stand_alone(nlp, scores):
    texts = ["yes", "Did it arrive?", "yes"]
    alone = [list(nlp(text)._.dialogue_act_scores.values()) for text in texts]
    assert_allclose(scores(nlp, [nlp.make_doc(text) for text in texts]), alone, atol=1e-5)


def test_docs_with_a_speaker_and_no_id_are_a_conversation(nlp, talk, scores):
    def spoken():
        return [doc_with(nlp, text, speaker=speaker) for speaker, text in talk]

    result = scores(nlp, [*spoken(), nlp.make_doc("so"), *spoken()])
    assert_allclose(numpy.delete(result, len(talk), 0), [*scores(nlp)] * 2, atol=1e-5)


def test_as_tuples_keeps_each_context(nlp, talk):
    pairs = zip(make_docs(nlp, talk), count())
    assert all(doc._.utterance_index == n for doc, n in nlp.pipe(pairs, as_tuples=True))


@pytest.mark.parametrize("length", [89, 90, 91, 140, 333])
def test_cutting_a_long_conversation_changes_nothing(nlp, talk, scores, length, request):
    said = (talk * 60)[:length]
    whole = numpy.concatenate([scores(nlp), scores(nlp, said), scores(nlp)])
    request.getfixturevalue("short_blocks")
    for batch_size in (1, 1000):
        docs = [doc for part in (talk, said, talk) for doc in make_docs(nlp, part)]
        assert_allclose(scores(nlp, docs, batch_size=batch_size), whole, atol=1e-4)


def test_a_conversation_is_handed_back_only_when_it_is_all_labelled(nlp, short_blocks):
    sizes = [3, 200, 0, 90, 1]
    conversations = (Conversation("", [Utterance("so") for _ in range(n)]) for n in sizes)
    labelled = label_conversations(nlp, conversations)
    assert [sum(bool(u.predicted_act) for u in c.utterances) for c in labelled] == sizes


@pytest.mark.parametrize("length", [2, 10**9], ids=["many conversations", "one conversation"])
def test_an_endless_stream_takes_bounded_memory(nlp, short_blocks, monkeypatch, length):
    monkeypatch.setattr(encoder, "MEMO_ROWS", 100)
    monkeypatch.setattr(splitting, "REMEMBERED_IDS", 100)
    texts = (" ".join(f"{n:05}") for n in count())
    docs = (doc_with(nlp, text, conversation_id=n // length) for n, text in enumerate(texts))
    labelled, allocated = nlp.pipe(docs, batch_size=50), []
    for _ in range(2):
        assert sum(1 for _ in islice(labelled, 3000)) == 3000
        gc.collect()
        allocated.append(sys.getallocatedblocks())
    assert allocated[1] - allocated[0] < 1000


def test_an_id_that_returns_is_refused(nlp):
    docs = [doc_with(nlp, "yes", conversation_id=name) for name in "aaba"]
    with pytest.raises(TurndaError, match="Conversation 'a' returns"):
        list(nlp.pipe(docs))


def test_the_error_handler_gets_a_failed_batch_and_the_stream_goes_on(make_pipeline, talk):
    nlp = make_pipeline([[Utterance("so", act="a", signals={"pause": 1.0})]])
    bad = make_docs(nlp, [Utterance("so", signals={"pause": "long"})])
    before, after = make_docs(nlp, talk), make_docs(nlp, talk)
    with pytest.raises(ValueError, match="long"):
        list(nlp.pipe(bad))
    failed = []
    nlp.set_error_handler(lambda name, component, docs, error: failed.extend(docs))
    assert list(nlp.pipe(before + bad + after, batch_size=1)) == before + after
    assert failed == bad


def test_ignoring_errors_does_not_hide_an_id_that_returns(nlp):
    nlp.set_error_handler(ignore_error)
    with pytest.raises(TurndaError, match="returns"):
        list(nlp.pipe(doc_with(nlp, "yes", conversation_id=name) for name in "aba"))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_n_process_labels_lone_texts_and_refuses_conversations(nlp, talk):
    texts = [text for _, text in talk]
    in_workers = [doc._.dialogue_act_scores for doc in nlp.pipe(texts, n_process=2, batch_size=2)]
    assert in_workers == [pytest.approx(nlp(t)._.dialogue_act_scores, abs=1e-5) for t in texts]
    with pytest.raises(ValueError, match="n_process"):
        list(nlp.pipe(make_docs(nlp, talk), n_process=2, batch_size=2))


def test_make_docs_sets_every_input(nlp):
    said = Utterance("Yes.", "Ana", 0.0, 1.5, role="tutor", signals={"smile": 0.0})
    _, doc = make_docs(nlp, Conversation("lesson", [Utterance("So?"), said], "fractions"))
    assert (doc.text, doc._.speaker, doc._.role, doc._.topic) == (
        "Yes.",
        "Ana",
        "tutor",
        "fractions",
    )
    assert (doc._.start_time, doc._.end_time, doc._.signals) == (0.0, 1.5, {"smile": 0.0})
    assert doc._.utterance_index == 1
    assert make_docs(nlp, ["a"])[0]._.conversation_id != make_docs(nlp, ["a"])[0]._.conversation_id


def test_a_speaker_that_pandas_marks_as_missing_is_none(nlp):
    assert make_docs(nlp, [(numpy.nan, "yes")])[0]._.speaker is None


@pytest.mark.parametrize(
    "said", ["one text", {"text": ["a"]}, [("Ana", None)], [("Ana", "a", "b")], [3]]
)
def test_make_docs_refuses_other_shapes(nlp, said):
    with pytest.raises(TurndaError, match=r"text|utterances"):
        make_docs(nlp, said)
