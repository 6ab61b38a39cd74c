from unicodedata import category

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_turnda import Conversation, TurndaError, Utterance
from spacy_turnda.training.styles import STYLES, check_styles, restyle, styler, typed

swda_plain, swda_bare = (styler("swda-train-7#0", style) for style in ("plain", "bare"))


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
def test_switchboard_loses_its_mark_up(corpus, as_plain, as_bare):
    assert (swda_plain(corpus), swda_bare(corpus)) == (as_plain, as_bare)


@pytest.mark.parametrize(
    "text, as_bare",
    [
        ("I *really* don't agree.", "i really don't agree"),
        ("What is 3 * 4?", "what is 3 * 4"),
        ("Is 1/2 + .25 > -3, or 5%?", "is 1/2 + .25 > -3 or 5%"),
        ("It's $4.50 at 10:30 [I think].", "it's $4.50 at 10:30 i think"),
        ("<b> and {A set} in C# -- see #2", "<b> and a set in c# see #2"),
        ("क्या आप ठीक हैं? हाँ।", "क्या आप ठीक हैं हाँ"),
        ("مَرْحَبًا، كيف حالك؟", "مَرْحَبًا كيف حالك"),
        ("你好，世界。", "你好 世界"),
        ("ไม่เป็นไร 👍", "ไม่เป็นไร 👍"),
    ],
)
def test_any_other_text_loses_only_case_and_punctuation(text, as_bare):
    talk = Conversation("lesson 1", [Utterance(text)])
    assert [restyle(talk, s).utterances[0].text for s in ("plain", "bare")] == [text, as_bare]


@settings(derandomize=True, deadline=None)
@given(
    st.text(st.characters(categories=["L", "M", "N", "P", "S", "Zs"])), st.sampled_from([*STYLES])
)
def test_no_style_loses_a_letter_a_mark_a_digit_or_a_symbol(text, style):
    def spoken(text):
        return [character for character in text.lower() if category(character)[0] in "LMNS"]

    assert spoken(STYLES[style](text)) == spoken(text)


def test_typed_text_loses_its_full_stop_only():
    assert [typed(text) for text in ("Yes, I do .", "Do you?")] == ["Yes, I do", "Do you?"]


@settings(derandomize=True, deadline=None)
@given(st.text("aF1 .,?'-<>{}[]()+/#*_"))
def test_no_mark_up_is_left_in_switchboard(text):
    assert not set(swda_plain(text) + swda_bare(text)) & set("{}[]+/#*")


def test_restyling_keeps_a_row_that_becomes_empty_and_spares_the_original():
    original = Conversation("swda-dev-1", [Utterance("<Laughter>", "Ana", act="x")], "art")
    assert restyle(original, "bare") == Conversation(
        original.id, [Utterance("", "Ana", act="x")], "art"
    )
    assert original.utterances[0].text == "<Laughter>"


@pytest.mark.parametrize("styles", [[], ["plane"], "plain"])
def test_unknown_styles_are_refused(styles):
    with pytest.raises(TurndaError, match="corpus, plain, bare"):
        check_styles(styles)
