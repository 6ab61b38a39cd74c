"""What users expect of the weights that ship in the package."""

import pytest
import spacy

from spacy_turnda import make_docs
from spacy_turnda.acts import ACTS
from spacy_turnda.locations import BUNDLED
from spacy_turnda.training.styles import bare

STORY = [("A", "So we drove up to the lake on Saturday."), ("A", "And the road was flooded.")]


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("en")
    nlp.add_pipe("turn_dialogue_act")
    return nlp


def test_it_has_the_sixteen_acts_and_fits_25_megabytes(nlp):
    assert set(nlp("hello")._.dialogue_act_scores) == set(ACTS)
    assert sum(len(file.read_bytes()) for file in BUNDLED.iterdir()) < 25e6


@pytest.mark.parametrize("style", [str, bare])
@pytest.mark.parametrize(
    "text, act",
    [
        ("Can you reset it?", "request"),
        ("Can you hear me?", "yes-no-question"),
        ("The parcel arrived on Monday.", "statement"),
        ("Did the parcel arrive?", "yes-no-question"),
        ("Where did you put the keys?", "open-question"),
        ("I'll call the landlord tonight.", "commitment"),
        ("Maybe we should take the train.", "suggestion"),
        ("Thanks so much.", "thanks"),
        ("I'm so sorry I'm late.", "apology"),
        ("Good morning!", "greeting"),
        ("Goodbye.", "closing"),
        ("No, I disagree.", "disagreement"),
        ("That's fantastic.", "assessment"),
    ],
)
def test_a_lone_utterance(nlp, text, act, style):
    assert nlp(style(text))._.dialogue_act == act


@pytest.mark.parametrize("style", [str, bare])
@pytest.mark.parametrize(
    "before, after, act",
    [
        ([("A", "Did you lock the door?")], [], "agreement"),
        (STORY, [("A", "So we had to turn back.")], "backchannel"),
        (STORY, [], "backchannel"),
    ],
)
def test_yeah_depends_on_what_it_follows(nlp, before, after, act, style):
    said = [(speaker, style(text)) for speaker, text in [*before, ("B", "Yeah."), *after]]
    assert list(nlp.pipe(make_docs(nlp, said)))[len(before)]._.dialogue_act == act
