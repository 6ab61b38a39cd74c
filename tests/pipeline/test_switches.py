"""What each setting of the model does to its scores."""

import math

import pytest
import spacy
import torch
from numpy.testing import assert_allclose, assert_array_equal

from spacy_turnda import Conversation, TurndaError, Utterance, make_docs
from spacy_turnda.nn.network import Passage
from spacy_turnda.pipeline.component import find_component

CODED = [
    Conversation("1", [Utterance("so", act="ask", role="tutor", signals={"pause": -1})], "maths"),
    Conversation("2", [Utterance("no", act="say", role="pupil", signals={"pause": 1})], "art"),
    Conversation("3", [Utterance("no", act=("say", "nod"), role="pupil"), Utterance("well")]),
]


def differ(first, second):
    return abs(first - second).max() > 1e-4


@pytest.fixture(scope="module")
def informed(make_pipeline, tmp_path_factory):
    """A saved and loaded pipeline whose topic, role and signal tables are not blank."""
    nlp, folder = make_pipeline(CODED, topics=True), tmp_path_factory.mktemp("informed")
    for table in find_component(nlp).tagger.network.features.parameters():
        table.data.normal_()
    nlp.to_disk(folder)
    return spacy.load(folder)


@pytest.mark.parametrize("residual", [True, False])
@pytest.mark.parametrize("speaker_changes", [True, False])
@pytest.mark.parametrize("turns", ["sum", "concat", "none"])
def test_speakers_matter_unless_turns_are_off(
    make_pipeline, talk, scores, turns, speaker_changes, residual
):
    nlp = make_pipeline(turns=turns, speaker_changes=speaker_changes, residual=residual)
    monologue = [("Ana", text) for _, text in talk]
    assert differ(scores(nlp), scores(nlp, monologue)) == (turns != "none")


def test_the_gru_has_the_shape_asked_for(make_pipeline):
    nlp = make_pipeline(gru_layers=3, gru_width=5)
    assert [gru.hidden_size for gru in find_component(nlp).tagger.network.grus] == [5, 5, 5]
    assert nlp("yes")._.dialogue_act


def test_max_tokens_drops_the_middle_of_a_long_text(make_pipeline, scores):
    texts = [[f"well so it is {word} so it is right?"] for word in ("red", "blue")]
    for max_tokens, expected in [(6, False), (128, True)]:
        nlp = make_pipeline(max_tokens=max_tokens)
        assert differ(*(scores(nlp, said) for said in texts)) == expected


def test_overlap_changes_labelling_but_not_training(make_pipeline):
    passages = [Passage([Utterance(text) for text in ["yes", "no", "so", "red"] * 3])]

    def logits(overlap, drop):
        network = find_component(make_pipeline(window=12, overlap=overlap)).tagger.network
        return network(passages, drop=drop, exact=True).logits

    assert torch.equal(logits(True, 0.0), logits(False, 0.0))
    assert not torch.allclose(logits(True, None), logits(False, None))


def test_a_window_never_spans_conversations(make_pipeline):
    encoder = find_component(make_pipeline(window=64)).tagger.network.encoder
    windows = encoder.group([["yes", "no"], ["so"], ["red"] * 30], [[0, 1], [0], [0] * 30])
    assert [len(window.starts) for window in windows] == [2, 1, 21, 9]


def test_an_unknown_topic_is_like_none(informed, talk, scores):
    known, unknown, none = (
        scores(informed, make_docs(informed, talk, topic=topic)) for topic in ("art", "law", None)
    )
    assert differ(known, none)
    assert_array_equal(unknown, none)


def test_a_role_gets_only_the_acts_coded_for_it(informed):
    said = [Utterance("so", role=role) for role in ("tutor", "pupil", "visitor", None)]
    possible = [
        {act for act, score in doc._.dialogue_act_scores.items() if score}
        for doc in informed.pipe(make_docs(informed, said))
    ]
    assert possible == [{"ask"}, {"say", "nod"}, {"ask", "say", "nod"}, {"ask", "say", "nod"}]


def test_a_missing_signal_is_not_an_average_one(informed, scores):
    def given(signals):
        return scores(informed, [Utterance("so", signals=signals)])

    assert differ(given({"pause": 0.0}), given(None))
    assert differ(given({"pause": 0.0}), given({"pause": 1.0}))
    for missing in ({}, {"pause": None}, {"pause": math.nan}, {"unheard of": 1.0}):
        assert_array_equal(given(missing), given(None))
    assert_allclose(given({"pause": math.inf}), given({"pause": 100.0}))


@pytest.mark.parametrize(
    "setting",
    [
        {"tuned_layers": 0},
        {"gru_layers": 0},
        {"gru_width": -1},
        {"window": -1},
        {"window": 2},
        {"max_tokens": 0},
    ],
    ids=str,
)
def test_a_senseless_setting_is_named(make_pipeline, setting):
    with pytest.raises(TurndaError, match=next(iter(setting))):
        make_pipeline(**setting)


def test_an_unknown_way_to_add_turns_is_refused(make_pipeline):
    with pytest.raises(ValueError, match="turns"):
        make_pipeline(turns="add")


def test_a_listener_is_refused(make_pipeline):
    listener = {
        "@architectures": "spacy-transformers.TransformerListener.v1",
        "pooling": {"@layers": "reduce_mean.v1"},
    }
    with pytest.raises(TurndaError, match="listener cannot"):
        make_pipeline(transformer=listener)


def test_a_missing_encoder_is_named(make_pipeline, tmp_path):
    with pytest.raises(TurndaError, match="Cannot load the encoder"):
        make_pipeline(encoder=tmp_path)
