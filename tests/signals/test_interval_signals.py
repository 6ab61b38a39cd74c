import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_turnda.conversation import Conversation, Utterance
from spacy_turnda.errors import InputError
from spacy_turnda.signals import SignalSettings, add_signals
from spacy_turnda.signals.tracks import Track, showed

TALK = [("Ana", 5), ("Ben", 5), ("Ana", 30)]
NODS = "start,end,label\n4,4.5,nod\n"


@pytest.mark.parametrize(
    "files",
    [
        {"s1.Ana.csv": NODS},
        {"S1.ana.head.tsv": "Begin Time\tEnd Time\tAnnotation\n00:04\t00:04.5\t Nod \n"},
        {"s1.Ana.csv": "onset_ms;duration_ms;gesture\n3000;1500;ＮＯＤ.\n"},
        {"s1.Ana.csv": "time,event\n4.5,nod\n"},
        {"s1.csv": "speaker,start,end,label\nAna,4,4.5,nod\n"},
    ],
)
def test_intervals_go_to_their_speaker(align, files):
    assert align(files, TALK).of("nod@1s") == [1, None, 0]


def test_a_file_with_no_speaker_is_for_everyone(align):
    assert align({"s1.csv": NODS}, TALK).of("nod@1s") == [1, 1, 0]


@pytest.mark.parametrize("ben", ["start,end,label\n1,2,shake\n", "start;end;label\n"])
def test_a_coded_speaker_who_never_nods_is_absent(align, ben):
    assert align({"s1.Ana.csv": NODS, "s1.Ben.csv": ben}, TALK).of("nod@1s") == [1, 0, 0]


def test_off_camera_is_missing(align):
    found = align({"s1.Ana.csv": NODS + "27,40,off-camera\n"}, TALK)
    assert (found.signals[2].get("nod@1s"), found.signals[2]["nod@10s"]) == (None, 0)
    assert "off" not in str(found.signals)


def test_names_choose_among_labels(align):
    found = align({"s1.Ana.csv": NODS + "1,2,shake\n"}, TALK, names=("Shake", "wave"))
    assert set(found.signals[0]) == {"shake@1s", "shake@5s", "shake@10s"}
    assert "No utterance has the signal: wave" in found.notes


def test_dots_in_names_do_not_mix_files_up(align):
    files = {"s.1.Dr. Lee.csv": NODS, "s.1.2.Dr. Lee.csv": "start,end,label\n29,30,nod\n"}
    found = align(files, [("Dr. Lee", 5), ("Dr. Lee", 30)], name="s.1")
    assert found.of("nod@1s") == [1, 0]
    assert "fit the signal file: s.1.2.Dr. Lee.csv" in found.notes


def test_a_misspelt_speaker_gets_nobodys_signals(align):
    found = align({"s1.Anna.csv": NODS}, TALK)
    assert found.signals == [{}, {}, {}]
    assert "nobody in the transcript is called anna" in found.notes


def test_a_transcript_among_the_signals_cannot_leak_its_codes(align):
    found = align({"s1.csv": "speaker,start,end,text,label\nAna,4,5,Why?,question\n"}, TALK)
    assert found.signals == [{}, {}, {}]


def test_one_file_cannot_serve_two_conversations(tmp_path):
    (tmp_path / "1.Ana.csv").write_text(NODS)
    talks = [Conversation("1", [Utterance("Hm", "Ana", 5)], file=file) for file in "ab"]
    with pytest.raises(InputError, match="both a and b"):
        list(add_signals(talks, SignalSettings(folder=str(tmp_path))))


@pytest.mark.parametrize(
    ("text", "said", "message"),
    [
        (NODS + "9,8,nod\n", TALK, "line 3: the interval ends before"),
        (NODS + "soon,8,nod\n", TALK, "line 3: 'soon' under 'start'"),
        ("a,b\n1,2\n", TALK, "its columns are a, b"),
        (NODS, [("Ana", None)], "has no times"),
        (NODS, [("Ana", 900)], "clocks do not overlap"),
        (NODS + "".join(f"1,2,x{n}\n" for n in range(60)), TALK, "more than 50 labels"),
    ],
)
def test_bad_intervals_say_why(align, text, said, message):
    with pytest.raises(InputError, match=message):
        align({"s1.Ana.csv": text}, said)


def elan(*tiers):
    body = "".join(
        f'<TIER TIER_ID="{name}" PARTICIPANT="{who}" LINGUISTIC_TYPE_REF="t"><ANNOTATION>'
        f'<ALIGNABLE_ANNOTATION ANNOTATION_ID="a{n}" TIME_SLOT_REF1="t1" TIME_SLOT_REF2="t2">'
        f"<ANNOTATION_VALUE>{value}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>"
        for n, (name, who, value) in enumerate(tiers)
    )
    return (
        '<ANNOTATION_DOCUMENT><TIME_ORDER><TIME_SLOT TIME_SLOT_ID="t1" TIME_VALUE="4000"/>'
        f'<TIME_SLOT TIME_SLOT_ID="t2" TIME_VALUE="4500"/></TIME_ORDER>{body}</ANNOTATION_DOCUMENT>'
    )


@pytest.mark.parametrize(("tier", "who"), [("Head_Ana", "Ana"), ("Ana-head", ""), ("head@Ana", "")])
def test_elan_gives_body_tiers_and_never_talk_or_codes(align, tier, who):
    tiers = [(tier, who, "Nod"), ("AU4", "Ben", ""), ("Ana", "Ana", "Hm"), ("DA", "Ana", "stall")]
    found = align({"s1.eaf": elan(*tiers)}, TALK, windows=(1,))
    assert found.signals[0] == {"head:nod@1s": 1}
    assert found.of("AU04@1s") == [None, 1, None]


def test_other_elan_tiers_are_chosen_by_name(align):
    assert "choose among Fidget" in align({"s1.eaf": elan(("Fidget", "Ana", ""))}, TALK).notes
    assert align({}, TALK, names=("fidget",)).of("fidget@1s") == [1, None, 0]


spans = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 6)), max_size=6).map(
    lambda pairs: [(start, start + length) for start, length in pairs]
)


@settings(derandomize=True, deadline=None)
@given(spans, spans, st.integers(0, 40), st.integers(1, 10))
def test_windows_agree_with_counting_seconds(shown, unlit, time, window):
    seen = shown + unlit
    track = Track("x", None, np.reshape(shown, (-1, 2)), np.reshape(seen, (-1, 2)))
    seconds = sum(any(a <= t < b for a, b in seen) for t in range(time - window, time))
    absent = 0 if seconds * 2 >= window else np.nan
    expected = 1 if any(a <= time and b > time - window for a, b in shown) else absent
    np.testing.assert_equal(showed([track], np.array([time]), window), [expected])
