import csv
import io
import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import openpyxl
import pytest

from spacy_turnda.acts import ACTS
from spacy_turnda.cli.app import main

EXAMPLE = Path(__file__).parents[2] / "examples" / "meeting.vtt"
TALK = "speaker,text,act\nAna,Did it arrive?,Q\nBen,Yeah.,A\nana b,Thanks.,T\n"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("talk.csv").write_text(TALK)

    def run(*args):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, args)))
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code, out=out, err=err)

    return run


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_the_example_goes_to_a_pipe_as_csv(run):
    result = run("label", EXAMPLE)
    labelled = rows(result.out)
    assert result.code == 0
    assert ",".join(labelled[0]) == "file,conversation,index,speaker,start,end,text,act,confidence"
    assert len({row["speaker"] for row in labelled}) == 4
    assert all(row["act"] in ACTS and 0 < float(row["confidence"]) <= 1 for row in labelled)
    assert f"Labelled {len(labelled)} utterances" in result.err


def test_the_extension_chooses_the_format(run):
    for name in ["o.CSV", "o.jsonl", "o.xlsx", "o.html", "o.txt"]:
        result = run("label", "talk.csv", "-o", name)
        assert (result.code, result.out) == (0, "")
    assert [row["input_act"] for row in rows(Path("o.CSV").read_text())] == ["Q", "A", "T"]
    assert json.loads(Path("o.jsonl").read_text().splitlines()[1])["text"] == "Yeah."
    assert openpyxl.load_workbook("o.xlsx").sheetnames == ["Utterances", "Speakers"]
    assert Path("o.html").read_text(encoding="utf-8").startswith("<!doctype html>")
    assert "Did it arrive?" in Path("o.txt").read_text(encoding="utf-8")


def test_docbin_keeps_speakers_and_labels(run):
    import spacy
    from spacy.tokens import DocBin

    run("label", "talk.csv", "-o", "o.spacy")
    docs = list(DocBin().from_disk("o.spacy").get_docs(spacy.blank("en").vocab))
    assert [doc._.speaker for doc in docs] == ["Ana", "Ben", "ana b"]
    assert all(doc._.dialogue_act in ACTS for doc in docs)


def test_standard_input(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"Ana: Hello.\nBen: Hi.\n")))
    assert [row["speaker"] for row in rows(run("label").out)] == ["Ana", "Ben"]


def test_merged_speakers_share_their_figures(run):
    merges = [f"--merge-speaker={pair}" for pair in ["ana b=Ana", "Ana=Ana B", "Zoe=Ben"]]
    result = run("label", "talk.csv", "--by-speaker", *merges)
    figures = [(row["speaker"], row["utterances"]) for row in rows(result.out)]
    assert figures == [("Ana B", "2"), ("Ben", "1")]
    assert "no speaker is called 'Zoe'" in result.err


def test_a_bad_file_is_named_and_the_rest_go_on(run):
    Path("bad.jsonl").write_text("{'text': 'Hi'}\n")
    result = run("label", "bad.jsonl", "missing.vtt", "talk.csv")
    assert (result.code, len(rows(result.out))) == (1, 3)
    assert "bad.jsonl, line 1" in result.err
    assert "missing.vtt" in result.err
    assert "2 files could not be read" in result.err


@pytest.mark.parametrize("args", [["missing.vtt"], ["talk.csv", "--model", "nowhere"]])
def test_earlier_output_survives_a_run_with_nothing_to_write(run, args):
    Path("o.csv").write_text("earlier")
    result = run("label", *args, "-o", "o.csv")
    assert (result.code, Path("o.csv").read_text()) == (1, "earlier")
    assert args[-1] in result.err


@pytest.mark.parametrize("source", ["talk.csv", ".", "link.csv"])
def test_an_input_is_never_overwritten(run, source):
    Path("link.csv").hardlink_to("talk.csv")
    result = run("label", source, "-o", "talk.csv")
    assert (result.code, Path("talk.csv").read_text()) == (1, TALK)
    assert "one of the inputs" in result.err


@pytest.mark.parametrize(
    "args", [["-o", "o.pdf"], ["--merge-speaker", "Ana"], ["--by-speaker", "-f", "html"]]
)
def test_usage_errors(run, args):
    result = run("label", "talk.csv", *args)
    assert (result.code, result.out) == (2, "")
    assert "Invalid value" in result.err


def test_a_folder_as_output_is_one_line_of_error(run):
    result = run("label", "talk.csv", "-f", "csv", "-o", ".")
    assert (result.code, result.err.count("\n")) == (1, 1)


def test_labels_explains_every_act(run):
    out = run("labels").out
    assert all(name in out and act.examples[0] in out for name, act in ACTS.items())


def test_version(run):
    assert run("--version").out.startswith("turnda 0.")


def test_a_closed_pipe_is_quiet():
    command = [sys.executable, "-m", "spacy_turnda", "label", EXAMPLE]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "spacy_turnda", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "label" in result.stdout
    assert not imported & {"spacy", "torch", "numpy", "scipy", "sklearn", "rich", "jinja2"}
