import io
import zipfile
from itertools import permutations

import pytest

from spacy_turnda.errors import InputError
from spacy_turnda.transcripts import find_transcripts, parse_time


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
        (
            ["We go", "We go\nto the", "We go\nto the\nsea", "sea\n "],
            ["None|We go", "None|to the", "None|sea"],
        ),
        (["<c.red>No.</c>", "<c.red>No.</c>"], ["None|No.", "None|No."]),
        (["[Ana] Hi.", "[Bo] Yes.", "[Ana] So."], ["Ana|Hi.", "Bo|Yes.", "Ana|So."]),
        (["(Ana)\nHi.", "(Ana)\nSo?\n-\n \n(Bo)\nYes."], ["Ana|Hi.", "Ana|So?", "Bo|Yes."]),
        (["[Laughs] Hi.", "[Music]", "So."], ["None|[Laughs] Hi.", "None|[Music]", "None|So."]),
        ([">> LI: Go. >> CLERK: Here. >> Thanks."], ["LI|Go.", "CLERK|Here.", "None|Thanks."]),
        (["– Why? – Because."], ["None|Why?", "None|Because."]),
        (["so<c> we</c>", "so we\nwent<c> on</c>"], ["None|so we", "None|went on"]),
    ],
)
def test_who_speaks_in_cues(talk, cues, expected):
    assert talk("a.vtt", vtt(*cues), split=False) == expected


def test_a_dash_keeps_two_unnamed_speakers_apart(talk):
    content = vtt("- Where were you\n- out, and", "then home.")
    assert talk("a.vtt", content) == ["None|Where were you", "None|out, and then home."]


def test_webex_names_the_speaker_in_the_cue_id(talk):
    assert talk("a.vtt", 'WEBVTT\n\n1 "Ana Li" (42)\n0.0 --> 1.0\nHi.') == ["Ana Li|Hi."]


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
        ("Ana Li [0:01:02]: Is it at 7:52? #00:01:04-2#\nBo [0:01:05]: Yes, it is. [0:01:09]", 62),
        ("Ana Li:\t01:02\tIs it at 7:52?\nBo:\t01:05\tYes, it is.", 62),
        ("Ana Li\n  12:01 AM\nIs it at 7:52?\n\nBo\n  12:02 AM\nYes, it is.", 60),
        ("Ana Li — Today at 12:01 AM\nIs it at 7:52?\nBo — Today at 12:02 AM\nYes, it is.", 60),
        ("2024-03-05T00:01:02Z Ana Li: Is it at 7:52?\n2024-03-05T00:01:05Z Bo: Yes, it is.", 62),
        (
            "Call\nSUMMARY KEYWORDS\ntalk, meeting, time\nSPEAKERS\nAna Li, Bo\n\n"
            "Ana Li  1:02\nIs it at 7:52?\n\nBo  1:05\nYes, it is.",
            62,
        ),
        ("Ana Li: Is it at 7:52?\nBo: Yes, it is.\nMeeting ended after 00:05:12 👋", None),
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
        (
            "A: I said to\nJo: go at\n10:30\nsharp.\nB: Oh.",
            ["A|I said to Jo: go at 10:30 sharp.", "B|Oh."],
        ),
        (
            "A: Hi. B: Yes. A: So. Plan: go. B: Oh.",
            ["A|Hi.", "B|Yes.", "A|So.", "A|Plan: go.", "B|Oh."],
        ),
        (
            "   7\n1 BY MR. LI:\n2  Q.  Who came on\n3  3 May?\n4  A.  Me.",
            ["Q|Who came on 3 May?", "A|Me."],
        ),
        ("1 A: Hi.\n2 B: So\n20 came.\n3 A: Oh.", ["A|Hi.", "B|So 20 came.", "A|Oh."]),
        ("1\tHi.\n2\tYo.\n1\tSo.\n2\tOh.", ["1|Hi.", "2|Yo.", "1|So.", "2|Oh."]),
        (
            "Wow\nIt fell.\nWow\nIt broke.",
            ["None|Wow", "None|It fell.", "None|Wow", "None|It broke."],
        ),
        ("[10:02] <ana> so\n[10:03] <bo> ana: yes", ["ana|so", "bo|ana: yes"]),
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


@pytest.mark.parametrize("layout", ["[{}] {}", "{} - {}", "{} 00:00:01 {}", "{}\n{}\n"])
def test_names_without_a_colon(talk, layout):
    turns = [("Ana Li", "Hi - ready?"), ("Bo", "Yes."), ("Ana Li", "Go."), ("Bo", "Done.")]
    content = "\n".join(layout.format(*turn) for turn in turns)
    assert talk("a.txt", content) == list(map("|".join, turns))


def test_whatsapp_messages_stay_apart_and_notices_are_not_talk(talk):
    messages = ["Ana added Bo", "Ana: come to the", "Ana: party", "Bo: <Media omitted>"]
    content = "".join(f"3/5/24, 9:02 AM - {m}\n" for m in [*messages, "Bo: yes\nBring: chips"])
    notes = []
    assert talk("a.txt", content, on_note=notes.append) == [
        *("Ana|come to the", "Ana|party", "Bo|yes", "Bo|Bring: chips")
    ]
    assert "skipped 2 notice(s)" in notes[0]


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


def test_a_cover_sheet_in_a_word_document_is_not_talk(talk):
    content = docx("Ana: Hi.", "Bo: Yes.", rows=[["Date", "3 May"], ["Interviewer", "Ana"]])
    assert talk("a.docx", content) == ["Ana|Hi.", "Bo|Yes."]


CHAT = [
    ("00:21:14", "Ana Li:", "Hi, all. Come to the"),
    ("00:21:15", "Ana Li:", "party"),
    ("00:21:20", "Bo van Dam:", "10:30"),
    ("00:21:30", "Cy:", "Bring:"),
]


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("extra", ["", "\tseen"])
def test_a_zoom_chat_reads_alike_in_any_column_order(read, order, extra):
    content = "\n".join("\t".join(row[n] for n in order) + extra for row in CHAT)
    assert [(u.start, u.speaker, u.text) for u in read("a.txt", content)] == [
        *((1274, "Ana Li", "Hi, all."), (1274, "Ana Li", "Come to the"), (1275, "Ana Li", "party")),
        *((1280, "Bo van Dam", "10:30"), (1290, "Cy", "Bring:")),
    ]


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize(("name", "mark"), [("a.txt", ","), ("a.txt", "\t"), ("a.csv", ";")])
def test_a_zoom_chat_saved_by_a_spreadsheet(read, order, name, mark):
    content = "\n".join(mark.join(f'"{row[n]}"' for n in order) for row in CHAT)
    found = [(u.start, u.speaker, u.text) for u in read(name, content, split=False)]
    assert found == [(parse_time(time), who[:-1], text) for time, who, text in CHAT]


@pytest.mark.parametrize("name", ["a.txt", "a.tsv"])
def test_bare_words_after_the_text_could_be_speakers_or_codes(read, name):
    with pytest.raises(InputError, match="add a header row"):
        read(name, "0:01\tIs it on?\tAsk\n0:02\tIt is on.\tTell\n0:03\tAnd now?\tAsk\n")


@pytest.mark.parametrize("name", ["a.sbv", "a.txt"])
def test_youtube_subtitles(write, read, name):
    content = (
        "0:00:00.500,0:00:02.000\r\n>> ANA: Is it\r\n\r\n0:00:02.000,0:00:03.000\r\non\r\nnow?\r\n"
        "\r\n0:00:04.000,0:00:05.090\r\n>> BO: Yes.\r\n"
    )
    found = [(u.speaker, u.text, u.start, u.end) for u in read(name, content)]
    assert found == [("ANA", "Is it on now?", 0.5, 3), ("BO", "Yes.", 4, 5.09)]
    path = write(name, content)
    assert find_transcripts(path.parent) == [path]
    with pytest.raises(InputError, match="line 11: cannot read the times"):
        read(name, content + "\r\n0:00:06.000,soon\r\nBye.")


@pytest.mark.parametrize("time", ["00:00:0{}", "0:00:0{}.0", "00:0{}"])
@pytest.mark.parametrize("speakers", [["Ana", "Ben", "Ana"], [None] * 3])
def test_the_hours_before_a_tab_are_no_speaker(read, time, speakers):
    rows = [(who, n, "Is it open now?") for n, who in enumerate(speakers)]
    lines = ("\t".join(filter(None, [time.format(n), who, text])) for who, n, text in rows)
    assert [(u.speaker, u.start, u.text) for u in read("a.txt", "\n".join(lines))] == rows


@pytest.mark.parametrize(
    "comments",
    [
        "# exported 2026-03-01 10:00:00\n# source: phone\n",
        "#version=2\n#author: ana\n#\n\n",
        "# Recorded on Monday, in the small room.\n",
    ],
)
@pytest.mark.parametrize(
    "name, row",
    [
        ("a.txt", "{}: {}\n"),
        ("a.txt", "{}\t{}\n"),
        ("a.txt", "00:00:05\t{}\t{}\n"),
        ("a.txt", "{},{}\n"),
        ("a.csv", "{},{}\n"),
    ],
)
def test_comments_above_the_talk_are_not_talk(read, comments, name, row):
    said = [("Ana", "Did it arrive?"), ("Ben", "Yes it did."), ("Ana", "Good to hear.")]
    found = read(name, comments + "".join(row.format(*one) for one in said))
    assert [(u.speaker, u.text) for u in found] == said
    assert found[0].line == comments.count("\n") + 1


@pytest.mark.parametrize(
    "content",
    [
        "#1: Did it arrive?\nBen: Yes.\n",
        "# 1: Did it arrive?\nBen: Yes.\n",
        "#parcel did it arrive?\nYes.\n",
        "# Did it arrive?\n",
        "## Ana: Did it arrive?\nIt was due.\n## Ben: Yes.\n",
    ],
)
def test_talk_that_opens_with_a_hash_is_kept(read, content):
    assert "it arrive?" in read("a.txt", content)[0].text


def test_a_column_after_the_talk_is_not_talk(read):
    said = [("Ana", "Did it arrive?"), ("Ben", "Yes."), ("Ana", "Good to hear.")]
    found = read("a.txt", "".join(f"{who}\t{text}\tchecked\n" for who, text in said))
    assert [(u.speaker, u.text) for u in found] == said
    with pytest.raises(InputError, match="add a header row"):
        read("a.txt", "".join(f"{text}\t{who}\n" for who, text in said))


@pytest.mark.parametrize(
    "layout",
    [
        "Call 7\n\n{0}\task\n{1}\tanswer\n{2}\tpraise\n",
        "Call 7\t\t\n\t\t\n{0}\task\n{1}\tanswer\n{2}\tpraise\n\t\t\n",
        "```txt\n{0}\task\n   \n{1}\tanswer\n{2}\tpraise\n```\n",
        "{0}\task\n{1}\t\n{2}\tpraise\n",
        "{0}\n{1}\tanswer\n{2}\tpraise\n",
    ],
)
@pytest.mark.parametrize("name", ["a.txt", "a.tsv"])
def test_a_column_after_the_talk_is_found_among_titles_and_gaps(read, layout, name):
    said = [("Ana", "Did it arrive?"), ("Ben", "Yes, it did."), ("Ana", "Good to hear.")]
    found = read(name, layout.format(*map("\t".join, said)))
    assert [(u.speaker, u.text) for u in found] == said


@pytest.mark.parametrize(
    "layout", ["{0}\tand more\n{1}\n{2}\n", "{0}\tx\nand more\n{1}\tx\n{2}\tx\n"]
)
def test_a_stray_tab_or_a_wrapped_line_loses_no_talk(read, layout):
    content = layout.format("Ana\tDid it arrive?", "Ben\tYes, it did.", "Ana\tGood to hear.")
    assert "and more" in " ".join(u.text for u in read("a.txt", content))


@pytest.mark.parametrize("names", [["Q.", "A."], ["1.", "2."], ["Dr.", "Pt."]])
def test_a_full_stop_after_a_name_does_not_make_it_the_talk(read, names):
    found = read("a.txt", "".join(f"{name}\tdid it arrive\n" for name in names * 2))
    assert " ".join(u.text for u in found).count("did it arrive") == 4
