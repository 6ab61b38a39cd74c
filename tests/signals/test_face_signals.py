import pytest

from spacy_turnda.errors import InputError

ANA = [("Ana", 5.5), ("Ana", 9), ("Ana", 14), ("Ana", 19)]


def frames(header, row, seconds=20, rate=10):
    """A row for each frame, made from its number, its time and whether the brow is lowered."""
    rows = (row(n, n / rate, 5 <= n / rate < 5.3) for n in range(seconds * rate))
    return "\n".join([header, *rows]) + "\n"


def openface(quality=lambda time: "0.98, 1"):
    return frames(
        "frame, timestamp, confidence, success, AU04_r, AU12_r, AU04_c",
        lambda n, time, low: f"{n + 1}, {time}, {quality(time)}, 3.0, {2 * (time > 18)}, {low:d}",
    )


NUMBERED = frames("FaceScore,AU04,input,frame", lambda n, t, low: f"0.99,{0.3 + low / 3},a.mp4,{n}")
TOOLS = {
    "openface": openface(),
    "frame always 0": frames(
        "frame, face_id, timestamp, AU04_c", lambda n, t, low: f"0, 0, {t}, {low:.2f}"
    ),
    "intensity only": frames("timestamp,AU04_r", lambda n, t, low: f"{t},{1.4 if low else 0.7}"),
    "whole seconds": frames(
        "FaceScore,AU04,input,frame,approx_time",
        lambda n, t, low: f'0.99,{0.3 + low / 3},"a, b.mp4",{n},00:{int(t):02}',
    ),
    "spreadsheet": "Study 3\n\n" + openface().replace(", ", ";").replace(".", ",").upper(),
    "utf-16": openface().encode("utf-16"),
    "joined": openface() + "\n" + openface().partition("\n")[0],
}


@pytest.mark.parametrize("tool", TOOLS)
def test_each_tool_is_read_on_its_own_scale_and_clock(align, tool):
    found = align({"s1.Ana.csv": TOOLS[tool]}, ANA)
    assert found.of("AU04@1s") == [1, 0, 0, 0]
    assert found.of("AU04@5s") == [1, 1, 0, 0]
    assert found.of("AU04@10s") == [1, 1, 1, 0]


def test_frames_without_times_need_a_rate(align):
    with pytest.raises(InputError, match="--frame-rate"):
        align({"s1.Ana.csv": NUMBERED}, ANA)
    assert align({}, ANA, frame_rate=10).of("AU04@1s") == [1, 0, 0, 0]


def test_a_rate_replaces_only_times_that_no_camera_gives(align):
    assert align({"s1.Ana.csv": openface()}, ANA, frame_rate=30).of("AU04@1s") == [1, 0, 0, 0]
    hasty = frames("frame,timestamp,AU04_c", lambda n, t, low: f"{n + 1},{n / 1000},{low:d}")
    assert align({"s1.Ana.csv": hasty}, ANA, frame_rate=10).of("AU04@1s") == [1, 0, 0, 0]


@pytest.mark.parametrize("failure", ["0.98, 0", "0.4, 1", ", 1"])
def test_failed_frames_are_missing_and_not_absent(align, failure):
    text = openface(lambda time: failure if 4 < time < 10 else "0.98, 1")
    found = align({"s1.Ana.csv": text}, ANA)
    assert found.of("AU04@1s") == [None, None, 0, 0]
    assert "of frames have no single, confidently tracked face" in found.notes


def test_time_after_the_recording_and_other_speakers_are_missing(align):
    found = align({"s1.Ana.csv": openface()}, [("Ben", 5.5), ("Ana", 9), ("Ana", 90)])
    assert found.of("AU04@1s") == [None, 0, None]
    assert "AU04: known for 2 of 3 utterances" in found.notes


def test_history_is_the_speakers_own_face_during_earlier_utterances(align):
    found = align({"s1.Ana.csv": openface()}, [("Ben", 5.5), ("Ana", 9), ("Ana", 14)])
    assert found.of("AU04@1s[-1]") == [None, 1, 0]
    assert found.of("AU04@1s[-2]") == [None, None, 1]


def test_nothing_after_an_utterance_counts(align):
    assert align({"s1.Ana.csv": openface()}, [("Ben", 5.5), ("Ana", 4)]).of("AU04@1s[-1]")[1] == 0


def test_the_unit_and_windows_are_settings(align):
    found = align({"s1.Ana.csv": openface()}, ANA, names=("au12",), windows=(0.5,))
    assert found.of("AU12@0.5s") == [0, 0, 0, 1]
    assert all(name.startswith("AU12@0.5s") for name in found.signals[-1])
    with pytest.raises(InputError, match="no column for AU09"):
        align({}, ANA, names=("AU9",))


def test_clocks_that_do_not_overlap_are_an_error_until_offset(align):
    late = [(who, time + 3600) for who, time in ANA]
    with pytest.raises(InputError, match=r"clocks do not overlap.*0.0 to 20.0 s.*--clock-offset"):
        align({"s1.Ana.csv": openface()}, late)
    assert align({}, late, offset=3600).of("AU04@1s") == [1, 0, 0, 0]
    offsets = {"offsets.csv": "file,offset\ns1,7\ns1.Ana.csv,3000\n"}
    assert align(offsets, late, offset=600).of("AU04@1s") == [1, 0, 0, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("frame,FaceScore,AU04\n0,0.99,0.2\n", "a still cannot be aligned"),
        ("timestamp,AU04_c\n0,1\n0,0\n1,1\n1,0\n", "several faces"),
        ("timestamp,AU04_c\n0,1\n1,often\n", "line 3: 'often' under 'AU04_c'"),
        ("timestamp,AU04_c\n0,1\n,1\n", "line 3: '' under 'timestamp'"),
    ],
)
def test_what_cannot_be_aligned_says_why(align, text, message):
    with pytest.raises(InputError, match=message):
        align({"s1.Ana.csv": text}, ANA)


def test_a_face_needs_an_owner(align):
    with pytest.raises(InputError, match="whose face"):
        align({"s1.csv": openface()}, [*ANA, ("Ben", 19)])
