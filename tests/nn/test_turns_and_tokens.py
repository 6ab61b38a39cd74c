from itertools import chain

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_turnda.nn.tokens import UtteranceTokenizer, share_windows
from spacy_turnda.nn.turns import CHANGED, FIRST, SAME, UNKNOWN, take_turns


@pytest.fixture
def tokens(tiny_tokenizer):
    tokenizer = UtteranceTokenizer(tiny_tokenizer.backend_tokenizer.to_str(), 12)
    return lambda text: tiny_tokenizer.convert_ids_to_tokens(list(tokenizer([text])[text]))


def test_the_label_flips_at_every_change_of_speaker():
    assert [turn.label for turn in take_turns("0012331")] == [0, 0, 1, 0, 1, 1, 0]


def test_a_missing_speaker_is_neither_the_same_nor_a_change():
    turns = take_turns(["A", "A", "B", None, None, "B"])
    assert [turn.change for turn in turns] == [FIRST, SAME, CHANGED, UNKNOWN, UNKNOWN, UNKNOWN]


def test_turns_go_on_from_an_earlier_one():
    whole = take_turns("ABBCA")
    assert take_turns("BCA", whole[1]) == whole[2:]


@pytest.mark.parametrize("words", [20, 6000])
def test_a_long_text_keeps_its_beginning_and_its_end(tokens, words):
    expected = ["[CLS]", "well", *["so"] * 7, "right", "?", "[SEP]"]
    assert tokens("well " + "so " * words + "right?") == expected


def test_a_typed_special_token_is_text(tokens):
    assert tokens("[SEP]") == ["[CLS]", "[", "S", "##E", "##P", "]", "[SEP]"]


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.integers(2, 10), min_size=1, max_size=20))
def test_windows_hold_whole_utterances_in_order(lengths):
    utterances = [(number,) * length for number, length in enumerate(lengths)]
    windows = share_windows(utterances, [0] * len(lengths), 10)
    assert all(len(window.ids) <= 10 for window in windows)
    assert [i for window in windows for i in window.ids] == list(chain(*utterances))
    assert [w.ids[start] for w in windows for start in w.starts] == list(range(len(lengths)))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(2, 20), min_size=1, max_size=30))
def test_overlapping_windows_want_each_utterance_once_and_have_no_room_left(lengths):
    utterances = [(number,) * length for number, length in enumerate(lengths)]
    windows = share_windows(utterances, [0] * len(lengths), 20, overlap=True)
    assert [w.ids[w.starts[n]] for w in windows for n in w.wanted] == list(range(len(lengths)))
    for window in windows:
        first, last = window.ids[0], window.ids[-1]
        assert window.ids == tuple(chain(*utterances[first : last + 1]))
        neighbours = lengths[:first][-1:] + lengths[last + 1 :][:1]
        assert len(window.ids) <= 20 < len(window.ids) + min(neighbours, default=20)


def test_overlapping_windows_have_context_on_both_sides_where_there_is_any():
    def windows(count):
        shared = share_windows([(n, n) for n in range(count)], [0] * count, 8, overlap=True)
        return [(window.ids[::2], window.wanted) for window in shared]

    assert windows(4) == [((0, 1, 2, 3), (0, 1, 2, 3))]
    assert windows(6) == [((0, 1, 2, 3), (0, 1)), ((1, 2, 3, 4), (1, 2)), ((2, 3, 4, 5), (2, 3))]
