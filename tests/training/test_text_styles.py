import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_turnda import Conversation, TurndaError, Utterance
from spacy_turnda.training.styles import bare, check_styles, plain, restyle, typed


@pytest.mark.parametrize(
    "corpus, as_plain, as_bare",
    [
        ("{F Uh, } is it ? /", "Uh, is it?", "uh is it"),
        ("{C And } [ I, + I ] don't know -/", "And I, I don't know", "and i i don't know"),
        ("<Laughter> Okay <<very faint>> .", "Okay.", "okay"),
        ("Yeah. / *[[listen: yes?]]", "Yeah.", "yeah"),
        ("-- (( well-known )) #Uh-huh.# --", "well-known Uh-huh.", "well-known uh-huh"),
        ("- so it's th-", "so it's th", "so it's th"),
        ("i- - 'cause it's 3 o'clock !", "i- - 'cause it's 3 o'clock!", "i cause it's 3 o'clock"),
        ("{D Café }, déjà vu", "Café, déjà vu", "café déjà vu"),
        ("<Noise>.", ".", ""),
    ],
)
def test_styles(corpus, as_plain, as_bare):
    assert (plain(corpus), bare(corpus)) == (as_plain, as_bare)


def test_typed_text_loses_its_full_stop_only():
    assert [typed(text) for text in ("Yes, I do. /", "Do you?")] == ["Yes, I do", "Do you?"]


@settings(derandomize=True, deadline=None)
@given(st.text("aF1 .,?'-<>{}[]()+/#*_"))
def test_no_mark_up_is_left_and_bare_text_stays_as_it_is(text):
    assert not set(plain(text)) & set("{}[]+/#*")
    assert set(bare(text)) <= set("af1 '-")
    assert bare(bare(text)) == bare(text)


def test_restyling_keeps_a_row_that_becomes_empty_and_spares_the_original():
    original = Conversation("1", [Utterance("<Laughter>", "Ana", act="x")], "art")
    assert restyle(original, "bare") == Conversation("1", [Utterance("", "Ana", act="x")], "art")
    assert original.utterances[0].text == "<Laughter>"


@pytest.mark.parametrize("styles", [[], ["plane"], "plain"])
def test_unknown_styles_are_refused(styles):
    with pytest.raises(TurndaError, match="corpus, plain, bare"):
        check_styles(styles)
