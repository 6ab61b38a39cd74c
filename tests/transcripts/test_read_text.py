import io
import zipfile

import pytest

from spacy_turnda.errors import InputError


def vtt(*cues):
    """Cues of two seconds each, back to back."""
    blocks = (f"{n + 1}\n{2 * n}.000 --> {2 * n + 2}.000\n{cue}" for n, cue in enumerate(cues))
    return "WEBVTT\n\nNOTE not talk\n\n" + "\n\n".join(blocks)


def docx(*paragraphs, rows=()):
    def paragraph(text):
        runs = "<w:br/>".join(f"<w:t>{line}</w:t>" for line in text.split("\n"))
        return f"<w:p><w:r>{runs}</w:r></w:p>"

    cells = ("".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in row) for row in rows)
    table = "".join(f"<w:tr>{row}</w:tr>" for row in cells)
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    body = f"{''.join(map(paragraph, paragraphs))}<w:tbl>{table}</w:tbl>"
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", f'<w:document xmlns:w="{space}">{body}</w:document>')
    return file.getvalue()


@pytest.mark.parametrize(
    ("cues", "expected"),
    [
        (["<v Li, Jo>R&amp;D is\n<i>up</i>. Note: x < 3.</v>"], ["Li, Jo|R&D is up. Note: x < 3."]),
        (["<v A>Hi.</v>", "Good.", "<v B>Yes.</v>"], ["A|Hi.", "None|Good.", "B|Yes."]),
        (["<v A>Hi.</v> <v.loud B>Yes.</v>"], ["A|Hi.", "B|Yes."]),
        (["Ana (Ops): Hi.", "bo: Yes."], ["Ana (Ops)|Hi.", "bo|Yes."]),
        (["A: Hi.", "A: So.", "Good."], ["A|Hi.", "A|So.", "None|Good."]),
        (["A: Hi.", "Note: go.", "B: So."], ["A|Hi.", "A|Note: go.", "B|So."]),
        (["A: Hi.\nB: Yes.", "Go."], ["A|Hi.", "B|Yes.", "B|Go."]),
        (["A: Hi.", "So.", "- Who?", "Me."], ["A|Hi.", "A|So.", "None|Who?", "None|Me."]),
        (["[SPEAKER_00]: Hi.", "[Music]"], ["SPEAKER_00|Hi.", "SPEAKER_00|[Music]"]),
        (["It was\n\n42", "7"], ["None|It was 42", "None|7"]),
        (["Hello\nthere.", "London\nis big."], ["None|Hello there.", "None|London is big."]),
        (["so<c> we</c>", "so we\nwent<c> on</c>"], ["None|so we", "None|went on"]),
    ],
)
def test_who_speaks_in_cues(talk, cues, expected):
    assert talk("a.vtt", vtt(*cues), split=False) == expected


def test_odd_cue_times_and_missing_blank_lines(read):
    content = "1\n59.240 --> 1:03.100 align:start\nHi.\n2\n00:00:63,5 --> 00:01:04,000\nBye.\n"
    found = [(u.text, u.start, u.end, u.line) for u in read("a.srt", content)]
    assert found == [("Hi.", 59.24, 63.1, 2), ("Bye.", 63.5, 64, 5)]


def test_a_cue_with_broken_times_is_an_error(read):
    with pytest.raises(InputError, match="line 3: cannot read the times"):
        read("a.vtt", "WEBVTT\n\n00:01.000 --> soon\nHi.\n")


def test_a_sentence_is_rejoined_around_an_interruption(read):
    content = (
        "WEBVTT\n\n0.0 --> 2.0\n<v A>You went further than</v>\n\n0.5 --> 1.5\n<v B>No.</v>\n\n"
        "2.0 --> 4.0\n<v A>I did. Sorry.</v>\n"
    )
    found = [(u.speaker, u.text, u.start, u.end) for u in read("a.vtt", content)]
    assert found == [
        ("A", "You went further than I did.", 0, 3),
        ("B", "No.", 0.5, 1.5),
        ("A", "Sorry.", 3, 4),
    ]


def test_unpunctuated_cues_stay_apart_unless_plainly_cut(talk):
    content = vtt("A: hello there", "A: can you reset the", "A: router for me", "A: thank you")
    assert talk("a.vtt", content) == [
        *("A|hello there", "A|can you reset the router for me", "A|thank you")
    ]


@pytest.mark.parametrize(
    ("content", "start"),
    [
        ("Ana Li: Is it at 7:52?\nBo: Yes, it is.", None),
        ("Weekly call\nDate: 3 May\n\nAna Li:\nIs it\nat 7:52?\n\nBo:\nYes, it is.", None),
        ("**Ana Li:** Is it at 7:52?\n\n**Bo**: Yes, it is.", None),
        ("1. Ana Li:\tIs it at 7:52?\n2. Bo:\tYes, it is.", None),
        ("Ana Li\tIs it at 7:52?\nBo\tYes, it is.", None),
        ("[00:01:02] Ana Li: Is it at 7:52?\n[00:01:05] Bo: Yes, it is.", 62),
        ("00:01:02\n\nAna Li: Is it at 7:52?\nBo: Yes, it is.", 62),
        ("Ana Li (01:02):\nIs it at 7:52?\n\nBo (01:05):\nYes, it is.", 62),
        ("Ana Li: (01:02)\nIs it at 7:52?\n\nBo: (01:05)\nYes, it is.", 62),
        (
            "Ana Li  1:02\nIs it\nat 7:52?\n\nBo  1:05\nYes, it is.\nTranscribed by https://otter.ai",
            62,
        ),
        ("00:01:02 Ana Li\nIs it at 7:52?\n00:01:05 Bo\nYes, it is.", 62),
        ("[Ana Li] 0:01:02\nIs it at 7:52?\n[Bo] 0:01:05\nYes,\n[Bo] 0:01:06\nit is.", 62),
        ("00:01:02\tAna Li:\tIs it at 7:52?\r\n00:01:05 \t Bo: \tYes, it is.\r\n", 62),
        ("00:01:02\t From  Ana Li : Is it at 7:52?\n00:01:05\t From  Bo : Yes, it is.", 62),
        (
            "0:01:02 From Ana Li to Everyone:\n\tIs it at 7:52?\n"
            "0:01:05 From Bo To Ana:\n\tYes, it is.",
            62,
        ),
        ("[3/5/24, 0:01:02] Ana Li: Is it at 7:52?\n[3/5/24, 0:01:05] Bo: Yes, it is.", 62),
        (
            "[01:02.000 --> 01:04.000] Ana Li: Is it at 7:52?\n"
            "[01:05.000 --> 01:06.000] Bo: Yes, it is.",
            62,
        ),
    ],
)
def test_plain_text_layouts(read, content, start):
    utterances = read("a.txt", content)
    found = [(said.speaker, said.text) for said in utterances]
    assert found == [("Ana Li", "Is it at 7:52?"), ("Bo", "Yes, it is.")]
    assert utterances[0].start == start


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            "A: Go.\nNote: slowly.\nthe plan is: rest.",
            ["A|Go.", "A|Note: slowly.", "A|the plan is: rest."],
        ),
        ("A: can you reset it\nB: Sure.\nA: thanks", ["A|can you reset it", "B|Sure.", "A|thanks"]),
        ("A: I went,\nB: Mm.\nA: and left.", ["A|I went, and left.", "B|Mm."]),
        ("hello\nwho is this", ["None|hello", "None|who is this"]),
        ("Call 3\nwho is there\nA: Me.\nB: Oh.", ["None|who is there", "A|Me.", "B|Oh."]),
        ("Hello?\nA: Me.\nB: Oh.", ["None|Hello?", "A|Me.", "B|Oh."]),
        ("Ana  0:01\nHi.\n\n0:05\nYo.", ["Ana|Hi.", "None|Yo."]),
        ("Ana  0:01\nI said.\nBo: go.\nBo: now.", ["Ana|I said.", "Ana|Bo: go.", "Ana|Bo: now."]),
        ("Question: Why?\nAnswer: So.", ["Question|Why?", "Answer|So."]),
        (
            "Ana: Well, text, message, whatever\nBo: Ok.",
            ["Ana|Well, text, message, whatever", "Bo|Ok."],
        ),
        ("0:00:01\tA:\tFine.\n0:00:02\tA:\tbut\n0:00:03\tA:\tno", ["A|Fine.", "A|but", "A|no"]),
    ],
)
def test_who_speaks_in_plain_text(talk, content, expected):
    assert talk("a.txt", content) == expected


def test_the_older_teams_export_has_unpadded_milliseconds(read):
    content = docx("0:0:0.0 --> 0:0:1.250\nAna Li\nHi.", "0:0:2.90 --> 0:0:4.480\nBo\nYes.")
    found = [(u.speaker, u.text, u.start) for u in read("a.docx", content)]
    assert found == [("Ana Li", "Hi.", 0), ("Bo", "Yes.", 2.09)]


def test_the_newer_teams_export(talk):
    content = docx(
        *("Weekly call-20240503_100000-Meeting Recording", "May 3, 2024, 10:00AM", "31m 4s"),
        *("Ana Li started transcription", "\nAna Li   0:03\nHi.\nReady?", "\nOke, Bo   0:07\nYes."),
        "Ana Li stopped transcription",
    )
    assert talk("a.docx", content) == ["Ana Li|Hi.", "Ana Li|Ready?", "Oke, Bo|Yes."]


def test_a_table_in_a_word_document(read):
    (said,) = read("a.docx", docx("Title", rows=[["Speaker", "Text", "Code"], ["A", "Hi.", "x"]]))
    assert (said.speaker, said.text, said.act) == ("A", "Hi.", "x")
