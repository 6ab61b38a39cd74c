"""`nlp.initialize` and `nlp.update`: what reaches torch, and where the weights start."""

import pytest
import spacy
import torch
from spacy.training import Example
from thinc.api import Adam

from spacy_turnda import Conversation, TurndaError, Utterance, make_docs
from spacy_turnda.acts import ACTS
from spacy_turnda.pipeline.component import find_component
from spacy_turnda.pipeline.labelling import load_pipeline

PAIR = [Utterance("did it arrive?", "Ana", act="question"), Utterance("yes", "Ben", act="answer")]


def examples_of(nlp, *conversations):
    return [Example(doc, doc) for said in conversations for doc in make_docs(nlp, said)]


def weights(nlp):
    network = find_component(nlp).tagger.network
    return {name: value.clone() for name, value in network.state_dict().items()}


def changed(before, after):
    return {name for name in before if not torch.equal(before[name], after[name])}


def learn(nlp, *conversations, steps=40):
    optimizer, examples = Adam(0.01, use_averages=False), examples_of(nlp, *conversations)
    for _ in range(steps):
        nlp.update(examples, sgd=optimizer)


def acts(nlp, said):
    return [doc._.dialogue_act for doc in nlp.pipe(make_docs(nlp, said))]


def initialized(nlp, said, **options):
    find_component(nlp).initialize(lambda: examples_of(nlp, said), **options)
    return nlp


@pytest.mark.parametrize(
    "tuned_layers, moved, still",
    [(None, "words", None), (2, "layers.0", "words"), (1, "layers.1", "layers.0")],
)
def test_tuned_layers(make_pipeline, tuned_layers, moved, still):
    nlp = make_pipeline(tuned_layers=tuned_layers)
    before = weights(nlp)
    learn(nlp, PAIR, steps=1)
    names = " ".join(changed(before, weights(nlp)))
    assert f"transformer.{moved}" in names
    assert f"transformer.{still}" not in names


def test_a_window_learns_its_turns_without_a_gradient_through_frozen_layers(make_pipeline):
    nlp = make_pipeline(window=64, tuned_layers=1)
    before, tracked = weights(nlp), []
    frozen = find_component(nlp).tagger.network.encoder.transformer.layers[0]
    frozen.register_forward_hook(lambda _, inputs, output: tracked.append(output.requires_grad))
    learn(nlp, PAIR, steps=1)
    assert tracked == [False]
    assert "encoder.token_turns" in changed(before, weights(nlp))


def test_the_encoder_learns_at_its_share_of_the_rate(make_pipeline):
    nlp = make_pipeline(encoder_rate=0.25)
    before = weights(nlp)
    nlp.update(examples_of(nlp, PAIR), sgd=Adam(0.01, L2=0.0))
    # Adam's first step moves a weight by the learning rate.
    steps = {
        name: float((value - before[name]).abs().max()) for name, value in weights(nlp).items()
    }
    assert steps["output.bias"] == pytest.approx(0.01, rel=0.01)
    assert steps["encoder.transformer.norm.bias"] == pytest.approx(0.0025, rel=0.01)


def test_dropout_reaches_torch(make_pipeline):
    nlp = make_pipeline()

    def loss(drop):
        torch.manual_seed(0)
        return nlp.update(examples_of(nlp, PAIR), drop=drop, sgd=False)["turn_dialogue_act"]

    assert loss(0.0) == loss(0.0) != loss(0.5)


@pytest.mark.parametrize("precision", ["float32", "auto"])
def test_averages_are_used_and_then_put_back(make_pipeline, precision):
    nlp, optimizer = make_pipeline(precision=precision), Adam(0.03, use_averages=True)
    for _ in range(5):
        nlp.update(examples_of(nlp, PAIR), sgd=optimizer)
    own, own_scores = weights(nlp), nlp("yes")._.dialogue_act_scores
    with nlp.use_params(optimizer.averages):
        assert "encoder.transformer.norm.bias" in changed(own, weights(nlp))
        averaged_scores, data = nlp("yes")._.dialogue_act_scores, nlp.to_bytes()
    assert nlp("yes")._.dialogue_act_scores == own_scores != averaged_scores
    assert nlp.from_bytes(data)("yes")._.dialogue_act_scores == averaged_scores


@pytest.mark.parametrize(
    "first, second",
    [
        (
            Conversation("", [Utterance("so", act="a")], "art"),
            Conversation("", [Utterance("so", act="b")], "law"),
        ),
        ([Utterance("so", act="a", role="tutor")], [Utterance("so", act="b", role="pupil")]),
        (
            [Utterance("so", act="a", signals={"nod": 1})],
            [Utterance("so", act="b", signals={"nod": 2})],
        ),
        ([Utterance("so", act="a", signals={"nod": 0})], [Utterance("so", act="b")]),
        (
            [Utterance("yes", act=("a", "c"))] * 2 + [Utterance("yes", act=("a", "b"))],
            [Utterance("no", act="b")],
        ),
    ],
    ids=["topic", "role", "signal", "missing signal", "sets of acts"],
)
def test_what_alone_tells_two_acts_apart_is_learned(make_pipeline, first, second):
    nlp = make_pipeline([first, second], topics=True)
    learn(nlp, first, second)
    assert (acts(nlp, first)[-1], acts(nlp, second)[-1]) == ("a", "b")


def test_an_uncoded_row_is_context(make_pipeline):
    both = [[Utterance(colour), Utterance("so", act=colour)] for colour in ("red", "blue")]
    nlp = make_pipeline(both)
    learn(nlp, *both)
    assert [acts(nlp, said)[1] for said in both] == ["red", "blue"]


def test_a_student_learns_uncoded_rows_from_its_teacher(make_pipeline, tmp_path):
    teacher, uncoded = make_pipeline(), [(said.speaker, said.text) for said in PAIR]
    learn(
        teacher,
        [
            Utterance(u.text, u.speaker, act=a)
            for u, a in zip(PAIR, ("statement", "backchannel"), strict=True)
        ],
    )
    teacher.to_disk(tmp_path)
    student = initialized(make_pipeline(gru_width=8), uncoded, teacher=str(tmp_path))
    learn(student, uncoded)
    assert acts(student, uncoded) == ["statement", "backchannel"]
    with pytest.raises(TurndaError, match=r"teacher lacks these acts.*joke"):
        initialized(student, [Utterance("so", act="joke")], teacher=str(tmp_path))


@pytest.mark.parametrize("same_acts", [True, False])
def test_start_from_keeps_all_that_still_fits(make_pipeline, tiny_pipeline, same_acts):
    parent = spacy.load(tiny_pipeline)
    names = find_component(parent).labels if same_acts else "wxyz"
    said = [Utterance("so", act=act) for act in names]
    child = initialized(make_pipeline(), said, start_from=str(tiny_pipeline))
    fresh = set() if same_acts else {"output.weight", "output.bias"}
    assert changed(weights(parent), weights(child)) == fresh


def test_keep_layers_drops_those_below_the_last(make_pipeline, tiny_pipeline, tmp_path):
    def transformer(nlp):
        return find_component(nlp).tagger.network.encoder.transformer

    child = initialized(make_pipeline(), PAIR, start_from=str(tiny_pipeline), keep_layers=1)
    child.to_disk(tmp_path)
    [kept] = transformer(spacy.load(tmp_path)).layers
    last = transformer(spacy.load(tiny_pipeline)).layers[-1]
    torch.testing.assert_close(kept.state_dict(), last.state_dict())
    with pytest.raises(TurndaError, match="keep_layers"):
        initialized(make_pipeline(), PAIR, keep_layers=0)


def test_with_no_encoder_named_the_bundled_model_is_the_start():
    nlp = load_pipeline(None)
    nlp.initialize()
    assert set(find_component(nlp).labels) == set(ACTS)
    before = weights(nlp)
    nlp.initialize(lambda: examples_of(nlp, PAIR))
    assert find_component(nlp).labels == ("answer", "question")
    assert changed(before, weights(nlp)) == {"output.weight", "output.bias"}


def test_added_labels_come_first_and_are_then_fixed(tiny_pipeline):
    nlp = spacy.util.load_model_from_config(spacy.load(tiny_pipeline).config)
    component = find_component(nlp)
    assert [component.add_label("zebra"), component.add_label("zebra")] == [1, 0]
    initialized(nlp, PAIR)
    assert component.labels == ("zebra", "answer", "question")
    with pytest.raises(TurndaError, match="acts are fixed"):
        component.add_label("late")


def test_data_without_any_act_is_refused(make_pipeline):
    with pytest.raises(TurndaError, match="No training example has an act"):
        make_pipeline([["yes", "no"]])


def test_numbers_as_acts_are_refused(make_pipeline):
    with pytest.raises(TurndaError, match="must be a name"):
        make_pipeline([[Utterance("yes", act=0), Utterance("no", act=1)]])


def test_a_word_gets_no_gradient_from_an_earlier_step(make_pipeline):
    nlp = make_pipeline()
    # Without momentum or decay, only this step's gradient moves a weight.
    optimizer = Adam(0.01, beta1=0.0, L2=0.0, use_averages=False)
    for text in ("red blue", "thanks"):
        before = weights(nlp)["encoder.transformer.words.weight"]
        nlp.update(examples_of(nlp, [Utterance(text, act="answer")]), sgd=optimizer)
    moved = (weights(nlp)["encoder.transformer.words.weight"] != before).any(1)
    ids = find_component(nlp).tagger.network.encoder.tokenizer(["thanks"])["thanks"]
    assert moved.nonzero().flatten().tolist() == sorted(ids)
