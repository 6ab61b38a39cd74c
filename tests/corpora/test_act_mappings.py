from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_turnda.acts import ACTS
from spacy_turnda.corpora.ami import Reply
from spacy_turnda.corpora.ami_acts import label_ami
from spacy_turnda.corpora.icsi import ordinary_text
from spacy_turnda.corpora.mrda_acts import label_mrda
from spacy_turnda.corpora.swda_acts import SWDA_ACTS

ALONE = Reply()
ANSWER = Reply("positive", "elicit-inform")


@pytest.mark.parametrize(
    ("act_type", "text", "reply", "expected"),
    [
        ("inform", "The case is made of rubber.", ALONE, "statement"),
        ("inform", "Yeah.", ANSWER, "agreement"),
        ("inform", "No.", ANSWER, "disagreement"),
        ("inform", "I'll send the minutes.", ALONE, ("statement", "commitment")),
        ("inform", "Hi, I'm Ana.", ALONE, "greeting"),
        ("inform", "So see you after the break.", ALONE, "closing"),
        ("inform", "You can see you need two.", ALONE, "statement"),
        ("assess", "Alright.", Reply("positive", "suggest"), "agreement"),
        ("assess", "Yeah.", Reply("positive", "inform"), ("agreement", "backchannel")),
        ("assess", "No, that's wrong.", Reply("negative", "inform"), "disagreement"),
        ("assess", "That's great.", ALONE, "assessment"),
        ("be-positive", "Okay, thank you all.", ALONE, "thanks"),
        ("be-positive", "Oh, sorry.", ALONE, "apology"),
        ("be-positive", "You're welcome.", ALONE, "thanks"),
        ("comment-about-understanding", "Sorry?", ALONE, "open-question"),
        ("comment-about-understanding", "Oh, I see.", ALONE, "backchannel"),
        ("elicit-inform", "So where is it", ALONE, "open-question"),
        ("elicit-assessment", "Is it too big?", ALONE, "yes-no-question"),
        ("suggest", "Could you pass the pen?", ALONE, "request"),
        ("suggest", "We could drop the screen.", ALONE, "suggestion"),
        ("offer", "I can draw it.", ALONE, "commitment"),
        ("other", "Seven eight nine.", ALONE, None),
    ],
)
def test_ami_mapping(act_type, text, reply, expected):
    assert label_ami(act_type, text, reply) == expected


@pytest.mark.parametrize(
    ("tag", "text", "expected"),
    [
        ("s", "Hi Ana.", "greeting"),
        ("s^bk", "Bye.", "closing"),
        ("s^bk", "Okay.", "backchannel"),
        ("s^aa", "Right.", "agreement"),
        ("s^aa", "No.", ("disagreement", "agreement")),
        ("s^ba", "Neat.", "assessment"),
        ("s^cc", "I'll ask her.", "commitment"),
        ("s^co", "Turn it off.", "request"),
        ("s^co", "Let's start.", "suggestion"),
        ("s^cs", "We could wait.", "suggestion"),
        ("qy^co", "Can you close the door?", "request"),
        ("qr", "Tea or coffee?", "open-question"),
        ("s.%--", "I was going to", "fragment"),
        ("s.%-", "The second run used far more data than the first and it", "statement"),
        ("fg|qw", "Okay | when is it?", "open-question"),
        ("s|qy^d^g", "You sent it | right?", "yes-no-question"),
        ("s:qy", "It asks is it open.", "statement"),
        ("z", "Testing.", None),
    ],
)
def test_mrda_mapping(tag, text, expected):
    assert label_mrda(tag, text.split("|"), text.replace(" |", ",")) == expected


@pytest.mark.parametrize(
    ("verbatim", "expected"),
    [
        ("o_k | i think the - the p_d_a works .", "Okay, I think the, the PDA works."),
        ("yeah but we cou- - we ==", "Yeah, but we cou- we"),
        ("@reject@ is it ?==", "Is it?"),
        ("@@ .", ""),
    ],
)
def test_mrda_mark_up_becomes_punctuation(verbatim, expected):
    assert ordinary_text(verbatim) == expected


WORDS = ["yeah", "no", "um", "can you", "I'll", "let's", "what", "or", "good", "sorry", "it", "?"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(st.sampled_from(WORDS), max_size=6).map(" ".join),
    st.sampled_from(["inform", "assess", "offer", "suggest", "elicit-inform", "other", "stall"]),
    st.builds(Reply, st.sampled_from([None, "positive", "negative"]), st.just("suggest")),
    st.sampled_from(["s", "s^co.%-", "s^nd", "s^fa", "s^ba^bk", "qh", "qy^cs", "b", "fh", "%"]),
)
def test_every_label_is_made_of_the_16_acts(text, act_type, reply, tag):
    for label in (label_ami(act_type, text, reply), label_mrda(tag, [text], text)):
        if isinstance(label, tuple):
            assert 1 < len(label) == len(set(label) & set(ACTS))
        else:
            assert label is None or label in ACTS


def test_swda_covers_the_16_acts():
    labels = [label if isinstance(label, tuple) else (label,) for label in SWDA_ACTS.values()]
    assert {act for label in labels for act in label} == set(ACTS)


def test_the_manual_explains_each_act_as_the_package_does():
    manual = (Path(__file__).parents[2] / "docs" / "acts.md").read_text("utf-8")
    for name, act in ACTS.items():
        assert f"| `{name}` | {act.description} |" in manual
