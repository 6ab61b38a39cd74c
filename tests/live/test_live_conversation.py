import gc
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_turnda import Conversation, LiveConversation, TurndaError, Utterance, make_docs
from spacy_turnda.signals.echo import ECHO, with_echo
from spacy_turnda.signals.timing import TIMING, add_timing_signals
from spacy_turnda.tagger import live as live_module
from spacy_turnda.tagger import stream

MODELS = [
    {},
    {"gru_layers": 2},
    {"window": 16},
    {"gru_layers": 2, "window": 16},
    {"window": 16, "overlap": True},
]
TEXTS = ["yeah", "no", "did it arrive?", "it is red, right?", "okay thanks", "", "well " * 20]
UTTERANCES = st.builds(
    Utterance,
    st.sampled_from(TEXTS),
    st.sampled_from(["Ana", "Ben", "Cy", None]),
    st.none() | st.integers(0, 9),
    st.none() | st.integers(0, 9),
    role=st.sampled_from(["host", None]),
    signals=st.sampled_from([None, {"nod": 1.0}, {"nod": -2.0}]),
)


@pytest.fixture(scope="module", params=MODELS, ids=str)
def any_nlp(request, make_pipeline):
    coded = [
        Utterance("so", act=act, role=role, signals=dict.fromkeys(["nod", *ECHO, *TIMING], number))
        for number, (act, role) in enumerate(zip("abc", ["host", "host", None], strict=True))
    ]
    nlp = make_pipeline([coded], **request.param)
    for table in nlp.get_pipe("turn_dialogue_act").tagger.network.features.tables.values():
        table.data.normal_()
    return nlp


@pytest.fixture(scope="module")
def nlp(tiny_pipeline):
    return spacy.load(tiny_pipeline)


def scores(docs):
    return numpy.array([list(doc._.dialogue_act_scores.values()) for doc in docs])


def talk(length, step=1):
    return [(f"S{n % 3}", TEXTS[n * step % len(TEXTS)]) for n in range(length)]


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(1, 14).flatmap(lambda n: st.lists(UTTERANCES, min_size=n, max_size=n)))
def test_live_equals_batch_also_across_block_cuts(any_nlp, said):
    with pytest.MonkeyPatch.context() as patch:
        for module in (stream, live_module):
            patch.setattr(module, "BLOCK", 4)
            patch.setattr(module, "LOOKAHEAD", 3)
        patch.setattr(live_module, "REVISABLE", 3)
        live = LiveConversation(any_nlp)
        for count, u in enumerate(said, 1):
            doc = live.add(
                u.speaker, u.text, role=u.role, start=u.start, end=u.end, signals=u.signals
            )
            batch = list(any_nlp.pipe(make_docs(any_nlp, said[:count])))
            assert (doc._.utterance_index, doc._.dialogue_act) == (
                count - 1,
                batch[-1]._.dialogue_act,
            )
            numpy.testing.assert_allclose(scores([doc]), scores(batch[-1:]), atol=1e-5)
            numpy.testing.assert_allclose(scores(live.revise(3)), scores(batch[-3:]), atol=1e-5)


def test_the_bundled_model_agrees_too():
    nlp = spacy.blank("en")
    nlp.add_pipe("turn_dialogue_act")
    live, said = LiveConversation(nlp), talk(6)
    docs = [live.add(*pair) for pair in said]
    batch = [list(nlp.pipe(make_docs(nlp, said[:n])))[-1] for n in range(1, 7)]
    numpy.testing.assert_allclose(scores(docs), scores(batch), atol=1e-4)


def test_revising_leaves_earlier_docs_alone(nlp):
    live = LiveConversation(nlp)
    assert live.revise() == []
    first = live.add("Ana", "did it arrive?")
    before = scores([first])
    live.add("Ben", "no")
    assert (scores(live.revise()[:1]) != before).any()
    assert (scores([first]) == before).all()
    with pytest.raises(TurndaError, match="Between 1 and 64"):
        live.revise(65)


def test_conversations_on_threads_share_nothing(nlp):
    def follow(step):
        live = LiveConversation(nlp)
        return scores([live.add(*pair) for pair in talk(20, step)])

    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(follow, range(6)))
    numpy.testing.assert_allclose(together, list(map(follow, range(6))), atol=1e-6)


def test_bad_text_leaves_the_conversation_usable(nlp):
    live = LiveConversation(nlp)
    with pytest.raises(TurndaError, match="must be a string"):
        live.add("Ana", None)
    doc = live.add("Ana", "half \ud83d")
    assert (doc.text, doc._.utterance_index) == ("half ?", 0)


def test_other_components_run(make_pipeline):
    nlp = make_pipeline()
    nlp.add_pipe("sentencizer")
    assert len(list(LiveConversation(nlp).add("Ana", "Yes. No.").sents)) == 2


def test_memory_does_not_grow(nlp):
    live, sizes = LiveConversation(nlp), []
    for length in (70, 210):
        for pair in talk(length):
            live.add(*pair)
        gc.collect()
        sizes.append(len(gc.get_objects()))
    assert sizes[1] - sizes[0] < 50


def test_repetition_is_measured_as_in_training_and_leaves_no_trace(any_nlp, monkeypatch):
    monkeypatch.setattr(stream, "BLOCK", 4)
    monkeypatch.setattr(stream, "LOOKAHEAD", 3)
    said = [Utterance(f"{text} so", speaker) for speaker, text in talk(14)]
    zeros = [Utterance(u.text, u.speaker, signals=dict.fromkeys(ECHO, 0)) for u in said]
    bare, given, wrong = (
        list(any_nlp.pipe(make_docs(any_nlp, one))) for one in (said, with_echo(said), zeros)
    )
    assert numpy.array_equal(scores(bare), scores(given))
    assert not numpy.allclose(scores(bare)[1:], scores(wrong)[1:])
    assert not any(u.signals for u in said) and not any(doc._.signals for doc in bare)


def test_a_model_that_knows_timing_measures_it_from_the_docs(any_nlp, monkeypatch):
    def label(utterances):
        return scores(any_nlp.pipe(make_docs(any_nlp, utterances)))

    monkeypatch.setattr(stream, "BLOCK", 2)
    monkeypatch.setattr(stream, "LOOKAHEAD", 1)
    said = [Utterance(text, who, n * 0.7, n * 0.9) for n, (who, text) in enumerate(talk(12))]
    said[3].start = said[5].end = float("nan")
    measured = label(said)
    assert not any(u.signals for u in said)
    assert not numpy.allclose(measured, label(talk(12)))
    add_timing_signals(Conversation("call", said))
    given = [Utterance(u.text, u.speaker, signals=u.signals) for u in said]
    assert numpy.array_equal(measured, label(given))
