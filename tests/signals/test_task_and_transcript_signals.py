import json
from math import log

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_turnda.conversation import Conversation, Utterance
from spacy_turnda.errors import TurndaError
from spacy_turnda.signals import SignalSettings, add_signals, add_timing_signals


def test_a_task_log_gives_the_last_three_actions(align):
    log_file = "Time,Subtask,Correct\n8,2.b,buggy\n2,1,TRUE\n3,1,\n6,2-a,0\n"
    found = align({"s1.task.csv": log_file}, [("Ana", 1), ("Ben", 9), ("Ana", 12), ("Ana", None)])
    assert found.of("task:just_acted") == [0, 1, 0, None]
    assert set(found.signals[1]) == {
        *("task:subtask=2[-1]", "task:subtask=2/b[-1]", "task:correctness=buggy[-1]"),
        *("task:subtask=2[-2]", "task:subtask=2/a[-2]", "task:correctness=incorrect[-2]"),
        *("task:subtask=1[-3]", "task:just_acted"),
    }


def with_columns(rows, *columns):
    talk = Conversation("s", [Utterance("Hm", act=row.get("act"), columns=row) for row in rows])
    list(add_signals([talk], SignalSettings(columns=columns)))
    return [utterance.signals for utterance in talk.utterances]


def test_columns_give_numbers_and_categories_and_empty_is_missing():
    rows = [{"Emotion": " Joy", "pulse": "61,5"}, {"Emotion": "none", "pulse": 0}, {"Emotion": ""}]
    assert with_columns(rows, "emotion", "Pulse") == [
        {"emotion=joy": 1, "pulse": 61.5},
        {"emotion=none": 1, "pulse": 0},
        None,
    ]


def test_the_acts_cannot_be_their_own_signal():
    with pytest.raises(TurndaError, match="holds the acts"):
        with_columns([{"act": "ask"}, {"act": "tell"}], "act")


def test_free_text_is_refused_over_the_whole_data():
    talks = [Conversation("s", [Utterance("Hm", columns={"note": f"n{n}"})]) for n in range(51)]
    settings = SignalSettings(columns=("note",))
    assert len(list(add_signals(talks[:50], settings))) == 50
    assert len(list(add_signals(talks, settings, limit_categories=False))) == 51
    with pytest.raises(TurndaError, match="over 50 different values"):
        list(add_signals(talks, settings))


def timed(*said, text="?"):
    talk = Conversation("s", [Utterance(text, *one) for one in said])
    add_timing_signals(talk)
    return [
        {k.removeprefix("timing:"): v for k, v in (u.signals or {}).items()}
        for u in talk.utterances
    ]


def test_timing():
    found = timed(("A", 0, 10), ("B", 2, 3), ("B", 9, 13), ("A", 14, None), ("B", None, None))
    assert found == [
        pytest.approx({"duration": log(101), "overlap": 0, "outlasted": 0}),
        pytest.approx({"duration": log(11), "overlap": 1, "outlasted": log(71), "pause": 0}),
        pytest.approx(
            {"duration": log(41), "overlap": 0.25, "outlasted": 0, "pause": 0, "own_pause": log(61)}
        ),
        pytest.approx({"pause": log(11), "own_pause": log(41)}),
        {},
    ]


@pytest.mark.parametrize("text", ["is it 9", "Is it 9?", "is - it, 9..."])
def test_pace_does_not_betray_the_punctuation(text):
    assert timed(("A", 1, 2), text=text)[0]["pace"] == pytest.approx(log(21))


times = st.none() | st.floats(0, 100)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["A", "B", "C", None]), times, times), max_size=8))
def test_timing_is_bounded_and_ignores_what_comes_later(said):
    found = timed(*said, text="Hm")
    assert timed(*said[:-1], text="Hm") == found[:-1]
    assert all(0 <= value < 9 for signals in found for value in signals.values())


def test_stored_settings_apply_to_other_recordings():
    chosen = {"names": ("nod",), "windows": (2.0,), "columns": ("mood",), "timing": True}
    stored = json.dumps(SignalSettings(folder="old", offset=3, **chosen).to_dict())
    restored = SignalSettings.from_dict(json.loads(stored))
    restored = restored.for_recordings(SignalSettings(folder="new"))
    assert restored == SignalSettings(folder="new", **chosen)


@pytest.mark.parametrize("bad", [{"windows": (0,)}, {"frame_rate": 0}, {"offset": float("nan")}])
def test_impossible_settings_are_refused(bad):
    with pytest.raises(TurndaError):
        SignalSettings(**bad)


def test_conversations_are_taken_one_at_a_time():
    talks = iter([Conversation("a"), Conversation("b")])
    assert next(add_signals(talks, SignalSettings(timing=True))).id == "a"
    assert next(talks).id == "b"
