"""Two models in one pipeline, each under its own attribute."""

import pytest
import spacy
from spacy.training import Example
from thinc.api import Adam

from spacy_turnda import LiveConversation, TurndaError, Utterance, make_docs, to_frame

NAME = "turn_dialogue_act"


def with_bundled(own):
    nlp = spacy.blank("en")
    nlp.add_pipe(NAME)
    nlp.add_pipe(NAME, name="moves", source=own)
    return nlp


@pytest.fixture
def both(tiny_pipeline):
    return with_bundled(spacy.load(tiny_pipeline, config={f"components.{NAME}.attribute": "move"}))


@pytest.mark.filterwarnings("error")
def test_each_keeps_its_labels_in_batches_live_and_on_disk(both, nlp, talk, tmp_path):
    expected = [doc._.dialogue_act_scores for doc in nlp.pipe(make_docs(nlp, talk))]
    both.to_disk(tmp_path)
    live = LiveConversation(both)
    for said in talk:
        live.add(*said)
    for docs in (list(spacy.load(tmp_path).pipe(make_docs(both, talk))), live.revise()):
        assert docs[0]._.dialogue_act == "yes-no-question"
        assert [doc._.move_scores for doc in docs] == [pytest.approx(e, abs=1e-5) for e in expected]
        assert list(to_frame(docs, attribute="move")["act"]) == [doc._.move for doc in docs]


def test_sharing_an_attribute_is_pointed_out(nlp):
    with pytest.warns(UserWarning, match="moves replaces another model's acts"):
        with_bundled(nlp)("yes")


def test_each_learns_and_is_scored_on_its_own_attribute(both):
    def examples():
        said = [Utterance("Did it arrive?", "A", act="yes-no-question"), Utterance("yes", "B")]
        references = make_docs(both, said)
        references[0]._.move, references[1]._.move = "backchannel", "statement"
        inputs = make_docs(both, [(u.speaker, u.text) for u in said])
        return list(map(Example, inputs, references))

    optimizer = Adam(0.01, use_averages=False)
    for _ in range(20):
        both.update(examples(), sgd=optimizer, exclude=[NAME])
    scores = both.evaluate(examples())
    assert (scores["move_acc"], scores["dialogue_act_acc"]) == (1, 1)
    assert list(scores["move_per_type"]) == ["backchannel", "statement"]


@pytest.mark.parametrize("attribute", ["speaker", "my act", ""])
def test_an_attribute_that_cannot_work_is_refused(attribute):
    with pytest.raises(TurndaError, match="another attribute"):
        spacy.blank("en").add_pipe(NAME, config={"attribute": attribute})
