import sys

import pytest

from spacy_turnda.errors import InputError
from spacy_turnda.transcripts import read_conversations


def textgrid(duration=10, **tiers):
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", "xmin = 0"]
    lines += [f"xmax = {duration}", "tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (name, intervals) in enumerate(tiers.items(), 1):
        lines += [f"item [{number}]:", 'class = "IntervalTier"', f'name = "{name}"', "xmin = 0"]
        lines += [f"xmax = {duration}", f"intervals: size = {len(intervals)}"]
        for index, (start, text) in enumerate(intervals, 1):
            lines += [f"intervals [{index}]:", f"xmin = {start}", f"xmax = {start + 1}"]
            lines.append(f'text = "{text}"')
    return "\n".join(lines) + "\n"


def test_talkbank(read):
    content = (
        "@UTF8\n@Begin\n@Participants:\tCHI Child, MOT Mother\n"
        "*MOT:\tc(o)m(e) on , what is [!]\n\tthat ? \x15100_2000\x15\n%act:\tpoints\n"
        "*CHI:\tice+cream +...\n*CHI:\t0 [=! laughs] .\n@End\n"
    )
    found = [(u.speaker, u.role, u.text, u.start, u.line) for u in read("a.cha", content)]
    assert found == [
        ("MOT", "Mother", "come on, what is that?", 0.1, 4),
        ("CHI", "Child", "ice cream...", None, 7),
        ("CHI", "Child", "[laughs]", None, 8),
    ]


def test_elan_speakers_are_top_level_tiers(talk):
    def tier(name, start, text, more=""):
        return (
            f'<TIER TIER_ID="{name}" LINGUISTIC_TYPE_REF="t" {more}><ANNOTATION>'
            f'<ALIGNABLE_ANNOTATION ANNOTATION_ID="{name}" TIME_SLOT_REF1="t{start}" '
            f'TIME_SLOT_REF2="t{start + 1}"><ANNOTATION_VALUE>{text}</ANNOTATION_VALUE>'
            "</ALIGNABLE_ANNOTATION></ANNOTATION></TIER>"
        )

    slots = "".join(f'<TIME_SLOT TIME_SLOT_ID="t{n}" TIME_VALUE="{n}000"/>' for n in range(3))
    content = (
        f"<ANNOTATION_DOCUMENT><TIME_ORDER>{slots}</TIME_ORDER>"
        + tier("one", 1, "Café?", 'PARTICIPANT="Ana"')
        + tier("one_parts", 1, "Ca", 'PARENT_REF="one"')
        + tier("Bo", 0, "Hi.")
        + tier("Comments", 0, "door shuts")
        + "</ANNOTATION_DOCUMENT>"
    )
    assert talk("a.eaf", content) == ["Bo|Hi.", "Ana|Café?"]


def test_praat_tiers_and_mark_up(talk):
    content = textgrid(
        Ana=[(0, 'It’s <UNSURE>the</UNSURE>\n""café""?'), (1, ""), (4, "<UNIN/>")],
        Bo=[(2, "Yes.")],
        words=[(2, "yes")],
        phones=[(2, "j")],
    )
    expected = ['Ana|It’s the "café"?', "Bo|Yes.", "Ana|[unin]"]
    assert talk("a.TextGrid", content.encode("utf-16")) == expected


@pytest.mark.parametrize(
    ("names", "duration", "start", "expected"),
    [
        (("v1_ana", "v1_bo"), 10.1, 2, {"v1": ["Ana", "Bo", "Ana"]}),
        (("v1_A", "v1_B"), 10, 2, {"v1": ["Ana", "Bo", "Ana"]}),
        (("v1_ana", "v2_bo"), 10, 2, {"v1_ana": ["Ana", "Ana"], "v2_bo": ["Bo"]}),
        (("v1", "v2"), 10, 2, {"v1": ["Ana", "Ana"], "v2": ["Bo"]}),
        (("v1_ana", "v1_bo"), 60, 2, {"v1_ana": ["Ana", "Ana"], "v1_bo": ["Bo"]}),
        (("ana", "bo"), 10, 0, {"ana": ["Ana", "Ana"], "bo": ["Bo"]}),
    ],
)
def test_only_one_recordings_files_are_merged(write, tmp_path, names, duration, start, expected):
    write(f"{names[0]}.TextGrid", textgrid(Ana=[(0, "Hi."), (4, "Bye.")]))
    write(f"{names[1]}.TextGrid", textgrid(duration, Bo=[(start, "Yes.")]))
    found = {c.id: [u.speaker for u in c.utterances] for c in read_conversations(tmp_path)}
    assert found == expected


@pytest.mark.parametrize("name", ["a.TextGrid", "a.eaf", "a.cha"])
def test_damaged_files_are_named(read, name):
    with pytest.raises(InputError, match=name):
        read(name, "*nonsense <")


def test_a_missing_library_names_the_extra(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "rustling.chat", None)
    with pytest.raises(InputError, match=r"spacy-turnda\[linguistics\]"):
        read("a.cha", "@Begin\n")
