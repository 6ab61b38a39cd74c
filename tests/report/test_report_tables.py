import csv
import io
import json
import tracemalloc
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_turnda import Conversation, TurndaError, Utterance
from spacy_turnda.report import workbook
from spacy_turnda.report.rows import COLUMNS, utterance_rows
from spacy_turnda.report.speakers import speaker_rows
from spacy_turnda.report.terminal import write_table
from spacy_turnda.report.text_files import write_csv, write_jsonl

FORMULAS = ["=1+1", "+SUM(A1)", "- yes", "@ana hello", "{=A1}", "https://example.org"]


def said(text, speaker="Ana", act="statement", **fields):
    return Utterance(text, speaker, predicted_act=act, confidence=0.912345, **fields)


def talk(*utterances, file="a.csv"):
    return Conversation("c", list(utterances), file=file)


def as_csv(*conversations, **options):
    stream = io.StringIO(newline="")
    write_csv(utterance_rows(conversations), stream, **options)
    stream.seek(0)
    return list(csv.DictReader(stream))


def as_workbook(*conversations):
    stream = io.BytesIO()
    workbook.write_workbook({"Utterances": utterance_rows(conversations)}, stream)
    return openpyxl.load_workbook(stream)


@pytest.mark.parametrize("one_table", [False, True])
def test_csv_has_one_row_an_utterance(one_table):
    rows = as_csv(talk(said('Say "hi",\nnow', start=0.0, end=1.23456)), one_table=one_table)
    values = ["a.csv", "c", "0", "Ana", "0.0", "1.235", 'Say "hi",\nnow', "statement", "0.9123"]
    assert [list(row.items()) for row in rows] == [list(zip(COLUMNS, values, strict=True))]


def test_own_codes_stay_apart_from_ours():
    own = {"act": "Q", "Confidence": "high", "input_act": "older", "index": "7", "note": "x"}
    (row,) = as_csv(talk(said("Hi", columns=own)))
    assert (row["act"], row["confidence"], row["index"]) == ("statement", "0.9123", "0")
    assert list(row.items())[len(COLUMNS) :] == [
        ("input_act", "Q"),
        ("input_Confidence", "high"),
        ("input_input_act", "older"),
        ("input_index", "7"),
        ("note", "x"),
    ]


def test_own_columns_that_repeat_ours_are_written_once():
    own = {"conversation": "c", "speaker": "ana b", "text": " Hi ", "start": "5", "end": "0:06"}
    (row,) = as_csv(talk(said("Hi", start=5.0, end=6.0, columns=own)))
    assert list(row.items())[len(COLUMNS) :] == [("input_speaker", "ana b"), ("input_end", "0:06")]


def test_files_with_different_columns_lose_none():
    first = talk(*[said("a", columns={"room": "1"})] * 1500)
    rows = as_csv(first, talk(said("b", columns={"tags": ["x"]}), file="b.jsonl"))
    assert (rows[0]["room"], rows[0]["tags"]) == ("1", "")
    assert (rows[-1]["room"], rows[-1]["tags"]) == ("", '["x"]')


def test_one_table_is_written_before_it_is_all_read():
    stream = io.StringIO()

    def conversations():
        yield talk(*[said("a", columns={"speaker": "Ana"})] * 1000)
        assert stream.getvalue().count("\n") == 1001
        yield talk(said("b", columns={"speaker": "Ana:", "column 3": "late"}))

    write_csv(utterance_rows(conversations()), stream, one_table=True)
    assert stream.getvalue().endswith(",b,statement,0.9123,late\r\n")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sets(st.from_regex(r"(input_){0,2}(act|Act|text|file|other)", fullmatch=True)))
def test_every_own_value_survives_any_header(names):
    own = {name: f"value {number}" for number, name in enumerate(names)}
    (row,) = utterance_rows([talk(said("Hi", columns=own))])
    assert list(row.values())[len(COLUMNS) :] == list(own.values())
    assert (row["text"], row["act"]) == ("Hi", "statement")


@pytest.mark.parametrize("one_table", [False, True])
def test_csv_formulas_stay_text_and_numbers_stay_numbers(one_table):
    utterances = [said(text, columns={"=own": "-1.5"}) for text in FORMULAS[:4]]
    rows = as_csv(talk(*utterances), one_table=one_table)
    assert [row["text"] for row in rows] == [f"'{text}" for text in FORMULAS[:4]]
    assert rows[0]["'=own"] == "-1.5"


def test_jsonl_is_exact_and_valid():
    stream = io.StringIO()
    write_jsonl(utterance_rows([talk(said("=é", columns={"score": float("nan")}))]), stream)
    row = json.loads(stream.getvalue())
    assert (row["text"], row["start"], row["score"]) == ("=é", None, None)


@pytest.mark.parametrize("one_table", [False, True])
def test_csv_memory_does_not_grow_with_the_rows(one_table, tmp_path):
    def peak(count):
        conversations = (talk(*[said("Hello there")] * 100) for _ in range(count))
        tracemalloc.start()
        with (tmp_path / "out.csv").open("w", newline="") as stream:
            write_csv(utterance_rows(conversations), stream, one_table=one_table)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(200) < 1.5 * peak(40)


def test_workbook_text_is_never_a_formula_or_a_link():
    cells = as_workbook(talk(*map(said, FORMULAS))).active["G"][1:]
    assert [(c.value, c.data_type, c.hyperlink) for c in cells] == [
        (f, "s", None) for f in FORMULAS
    ]


def test_workbook_keeps_the_types_of_own_columns():
    own = {"day": datetime(2024, 3, 1, 9), "n": 3, "ok": True, "code": "007", "id": 10**17 + 1}
    _, row = as_workbook(talk(said("half \ud83d", columns=own))).active.values
    assert row[len(COLUMNS) :] == (datetime(2024, 3, 1, 9), 3, True, "007", "100000000000000001")


def test_workbook_refuses_more_rows_than_a_sheet_holds(monkeypatch):
    monkeypatch.setattr(workbook, "SHEET_ROWS", 2)
    with pytest.raises(TurndaError, match="only 2 rows"):
        as_workbook(talk(*map(said, "abc")))


def test_workbook_refuses_to_cut_a_long_cell():
    with pytest.raises(TurndaError, match=r"a\.csv.*'text'.*40,000"):
        as_workbook(talk(said("x" * 40_000)))


def test_speaker_figures():
    conversation = talk(
        said("Yes", "Ben", "agreement"),
        said("One two three", start=0.0, end=4.0),
        said("Four five", act="request", start=3.0, end=5.0),
        said("Yes", "Ben", "agreement"),
        said("Six", start=10.0, end=11.0),
    )
    rows = speaker_rows([conversation], ["statement", "request", "agreement"])
    assert [list(row.values())[2:] for row in rows] == [
        ["Ana", 3, 2, 6, 0.75, 6.0, 2, 1, 0],
        ["Ben", 2, 2, 2, 0.25, None, 0, 0, 2],
    ]


def table(*utterances):
    stream = io.StringIO()
    write_table([talk(*utterances)], stream, ["statement"])
    return stream.getvalue()


def test_table_wraps_without_losing_a_word():
    words = [f"word{number}" for number in range(100)]
    text = table(said(" ".join(words), start=3725.0))
    assert [word for word in text.split() if word in words] == words
    assert max(map(len, text.splitlines())) <= 120
    assert "1:02:05" in text


def test_table_shows_markup_and_control_codes_as_text():
    text = table(said("[red]hi[/red] \x1b[2J", "\x1b]0;Ana\x07"))
    assert "[red]hi[/red]" in text
    assert not {"\x1b", "\x07"} & set(text)


def test_table_tells_long_names_apart():
    text = table(*(said("Hi", f"A participant with a long name {n}") for n in (11, 12)))
    assert text.count("… 11") == text.count("… 12") == 2
