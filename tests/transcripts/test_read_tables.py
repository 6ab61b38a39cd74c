import datetime
import io
import json
import tracemalloc

import pytest

from spacy_turnda.errors import InputError
from spacy_turnda.transcripts import parse_time, read_conversations, read_tables

CLEAN = 'speaker,text\nAna,"Well, it’s here?"\nZoë,None\n'
TALK = ["Ana|Well, it’s here?", "Zoë|None"]
ROWS = [{"speaker": "Ana", "text": "Well, it’s here?"}, {"speaker": "Zoë", "text": "None"}]


def workbook(**sheets):
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def grouped(path, **options):
    return [(c.id, [u.text for u in c.utterances]) for c in read_conversations(path, **options)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CLEAN),
        ("a.txt", CLEAN),
        ("A.CSV", CLEAN.replace("\n", "\r").encode("utf-8-sig")),
        ("a.csv", CLEAN.encode("utf-16")),
        ("a.csv", CLEAN.encode("cp1252")),
        (
            "a.csv",
            "sep=;\nLesson 3;\nDate;today\n\nWho;Utterance\nAna:;Well, it’s here?\n;\nZoë;None",
        ),
        ("a.csv", 'speaker, text\nAna, "Well, it’s here?"\nZoë, None\n'),
        ("a.csv", "speaker,text\nAna,Well, it’s here?\nspeaker,text\nZoë,None\n"),
        (
            "a.tsv",
            "Utterance\tSpeaker Name\tUtterance text\n1\tAna\tWell,\xa0it’s here?\n2\tZoë\tNone",
        ),
        ("a.json", json.dumps(ROWS, indent=1)),
        ("a.json", json.dumps({"data": ROWS})),
        ("a.json", json.dumps({"id": 4, "turns": ROWS})),
        ("a.json", json.dumps({key: dict(enumerate(r[key] for r in ROWS)) for key in ROWS[0]})),
        ("a.json", json.dumps({"columns": list(ROWS[0]), "data": [[*r.values()] for r in ROWS]})),
        ("a.jsonl", "\n\n".join(json.dumps(row | {"start": float("nan")}) for row in ROWS)),
    ],
)
def test_a_table_reads_alike_however_it_was_saved(talk, name, content):
    assert talk(name, content) == TALK


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'Ana,"Hi, all."\nBo,Yes.\nAna,Go on.\n'),
        ("piped", "Ana,Hi, all.\nBo,Yes.\nAna,Go on.\n"),
        ("a.csv", "Call 3\n\n0:01;Ana:;Hi, all.\n0:02;Bo:;Yes.\n0:03;Ana:;Go on.\n"),
        ("a.xlsx", workbook(A=[["Ana", "Hi, all."], ["Bo", "Yes."], ["Ana", "Go on."]])),
    ],
    ids=["commas", "unquoted", "times", "workbook"],
)
def test_speaker_and_text_need_no_header(talk, name, content):
    assert talk(name, content) == ["Ana|Hi, all.", "Bo|Yes.", "Ana|Go on."]


@pytest.mark.parametrize(("name", "header"), [("a.csv", ""), ("a.txt", "Utterance\n")])
def test_a_single_column_of_speech(read, name, header):
    lines = ["Hi there", "Well, how are you?", "Fine"]
    assert [said.text for said in read(name, header + "\n".join(lines))] == lines


def test_a_merged_speaker_cell_names_its_rows_and_merged_text_is_read_once(talk):
    import openpyxl

    rows = [[], [None, "who", "text"], [None, "A", "a"], [None, None, "b"], [None, "B", "c"]]
    book = openpyxl.load_workbook(io.BytesIO(workbook(A=[*rows, [], [None, None, "d"]])))
    book.active.merge_cells("B3:B4")
    book.active.merge_cells("C5:C6")
    book.save(file := io.BytesIO())
    assert talk("a.xlsx", file.getvalue()) == ["A|a", "A|b", "B|c", "None|d"]


@pytest.mark.parametrize(("end", "seconds"), [(2500, 2.5), (25, 25)])
def test_unmarked_milliseconds(read, end, seconds):
    assert read("a.tsv", f"start\tend\ttext\n0\t{end}\tHi there.\n")[0].end == seconds


def test_parquet_keeps_types_and_groups_rows(tmp_path):
    import pyarrow.parquet

    table = pyarrow.table({"call_id": [1, 2, 1], "speaker": [0, 1, None], "text": list("abc")})
    pyarrow.parquet.write_table(table, path := tmp_path / "calls.parquet")
    assert grouped(path) == [("1", ["a", "c"]), ("2", ["b"])]
    assert [u.speaker for u in next(read_conversations(path)).utterances] == ["0", None]


def test_every_field_of_a_row(write):
    header = "Session,Name,Role,Start (ms),End (ms),Text,Dialogue Act,Topic,Room"
    (lesson,) = read_conversations(write("a.csv", f"{header}\n\n7,Ana,tutor,500,1500,Hi,NA,sums,B"))
    (said,) = lesson.utterances
    assert (lesson.id, lesson.topic) == ("7", "sums")
    assert (said.speaker, said.role, said.start, said.end) == ("Ana", "tutor", 0.5, 1.5)
    assert (said.act, said.line, said.columns["Room"]) == ("NA", 3, "B")


def test_a_coded_workbook_with_a_column_for_each_role(read):
    rows = [
        [],
        ["Lesson 1"],
        [None, "TimeStamp", "Turn", "Speaker", "Sentence", "Teacher Tag", "Student Tag"],
        [0, datetime.time(0, 1, 5), 1, "T1:", "Good. How many?", "1 - None", None],
        [1, None, 2, 58, 12, "press", "claim"],
    ]
    first, second = read("a.xlsx", workbook(Sheet1=rows), split=True)
    assert (first.speaker, first.text, first.act) == ("T1", "Good. How many?", "1 - None")
    assert (first.start, first.line) == (65, 4)
    assert (second.speaker, second.text, second.act) == ("58", "12", ("press", "claim"))


def test_each_sheet_with_talk_is_a_conversation(write):
    sheets = {
        "Key": [["code", "Example utterance"], [1, "Why?"]],
        "A": [["text"], ["a"]],
        "B": [["text"], ["b"]],
    }
    notes = []
    path = write("a.xlsx", workbook(**sheets, Empty=[]))
    assert grouped(path, on_note=notes.append) == [("A", ["a"]), ("B", ["b"])]
    assert "sheet 'Key'" in notes[0]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("dialogue,line\nd1,Hi\nd2,Yo\nd1,Bye", [("d1", ["Hi", "Bye"]), ("d2", ["Yo"])]),
        ("line,dialogue\n1,Hi\n2,Yo", [("a", ["Hi", "Yo"])]),
        ("file,text\n1.wav,Hi\n2.wav,Yo", [("a", ["Hi", "Yo"])]),
        ("lesson,text\nx,Hi\n,Yo\ny,Bye", [("x", ["Hi", "Yo"]), ("y", ["Bye"])]),
        ("file,conversation,index,text\nf,1,0,Hi\ng,1,0,Yo", [("f/1", ["Hi"]), ("g/1", ["Yo"])]),
        ("conv_id,id,reply_to,text\nc,u2,u1,Yo\nc,u1,,Hi", [("c", ["Hi", "Yo"])]),
    ],
)
def test_how_rows_form_conversations(write, content, expected):
    assert grouped(write("a.csv", content)) == expected


def test_unusual_headers_are_named_in_any_case(read):
    content = "Wer,Was,Art\nAna,Hi,greeting\n"
    (said,) = read("a.csv", content, text_column="was", speaker_column="WER", act_column="Art")
    assert (said.speaker, said.text, said.act) == ("Ana", "Hi", "greeting")


def test_rows_are_split_only_on_request(talk):
    content = "speaker,text,act\nA,Hi. Ready?,\nB,Yes. Go.,agree\n"
    assert talk("a.csv", content) == ["A|Hi. Ready?", "B|Yes. Go."]
    assert talk("a.csv", content, split=True) == ["A|Hi.", "A|Ready?", "B|Yes. Go."]


def test_speakers_are_carried_down_only_where_names_mark_changes(read):
    def speakers(names):
        rows = "".join(f"{name.strip()},hi\n" for name in names)
        return "".join(said.speaker or " " for said in read("a.csv", f"speaker,text\n{rows}"))

    assert speakers("A  B A") == "AAABBA"
    assert speakers("AA B  B") == "AA B  B"


def test_quotes_in_tab_separated_text_swallow_nothing(talk):
    assert talk("a.tsv", 'who\ttext\nA\t"Go on\nB\tnow"\n') == ['A|"Go on', 'B|now"']


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", 'who,text\nA,ok\nB,"open\nC,x\n', {}, "line 3: a quotation mark"),
        ("a.csv", "text,who\nyes, sure,A\n", {}, "line 2: 3 cells under 2 headers"),
        ("a.csv", "x,y\n1,2\n", {}, "no text column among x, y; name it with --text-column"),
        ("a.csv", CLEAN, {"speaker_column": "z"}, "no column 'z'; its columns are speaker, text"),
        ("a.csv", "", {}, "holds no talk"),
        ("a.csv", "First name\nAna\nBo\n", {}, "no text column among First name"),
        ("a.jsonl", "{'text': 'hi'}\n", {}, "line 1: not JSON"),
        ("a.jsonl", '{"text": "a"}\n\n{"text": \n', {}, "line 3: not JSON"),
        ("a.jsonl", '{"text": "a"}\n7\n', {}, "line 2: expected an object"),
        ("a.xlsx", b"PK\3\4 cut short", {}, "damaged"),
        ("a.parquet", b"PAR1 cut short", {}, "Parquet"),
        ("a.pdf", b"%PDF-1.7", {}, "no transcript format"),
    ],
)
def test_bad_tables_are_refused_with_their_cause(read, name, content, options, message):
    with pytest.raises(InputError, match=message):
        read(name, content, **options)


def test_memory_stays_flat_even_behind_an_unfinished_conversation(write):
    def peak(rows):
        middle = "".join(f"{n // 4},{'word ' * 100}\n" for n in range(rows))
        path = write("a.csv", f"conv_id,text\nlong,first\n{middle}long,last\n")
        tracemalloc.start()
        sizes = {c.id: len(c.utterances) for c in read_conversations(path) if c.id == "long"}
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert sizes == {"long": 2}
        return size

    assert peak(20_000) < 1.5 * peak(5_000)


def test_rows_of_any_table_come_with_their_lines(write):
    (table,) = read_tables(write("a.csv", "Face run\nframe, AU04_r, AU04_r\n1, 0.5, 2\n"))
    assert list(table) == [(3, {"frame": "1", "AU04_r": "0.5", "AU04_r (3)": "2"})]


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        *[(3, 3), ("1,5", 1.5), ("1.200,5", 1200.5), ("1 200,5", 1200.5), ("1m 5s", 65)],
        *[("1:02", 62), ("[01:02:03,5]", 3723.5), ("00:00:60.000", 60), ("12:15 AM", 900)],
        *[("1970-01-02T00:00:01Z", 86401), (datetime.datetime(1900, 1, 1, 1), 90000)],
        *[("", None), ("n/a", None), ("inf", None), (None, None)],
    ],
)
def test_times(value, seconds):
    assert parse_time(value) == seconds


@pytest.mark.parametrize("header", ["role,content", "Role,Message"])
def test_a_chat_with_a_model_loses_its_prompts_as_a_table_too(talk, header):
    rows = "system,Be brief.\nuser,Is it open?\ntool,200 OK\nassistant,It is. Until six.\n"
    notes = []
    assert talk("chat.csv", f"{header}\n{rows}", on_note=notes.append) == [
        "user|Is it open?",
        "assistant|It is. Until six.",
    ]
    assert "2 row(s)" in str(notes)


@pytest.mark.parametrize(
    "roles", ["user system", "developer user", "developer assistant manager user"]
)
def test_people_whose_roles_sound_like_a_program_keep_their_rows(talk, roles):
    rows = "".join(f"{role},Is it open?\n" for role in roles.split())
    assert talk("talk.csv", f"role,content\n{rows}") == [f"{r}|Is it open?" for r in roles.split()]


@pytest.mark.parametrize(("name", "mark"), [("a.txt", "\t"), ("a.tsv", "\t"), ("a.csv", ",")])
@pytest.mark.parametrize("speakers", ["Chair Ana Ben Ana", "Ana Ben Cy", "S1 S2 S3 S2"])
def test_timed_rows_need_no_header_though_the_first_speaker_never_returns(
    read, name, mark, speakers
):
    rows = [(who, n, "Is it open now?") for n, who in enumerate(speakers.split())]
    content = "".join(f"{who}{mark}00:00:0{n}{mark}{text}\n" for who, n, text in rows)
    assert [(u.speaker, u.start, u.text) for u in read(name, content)] == rows
