import csv
import io
import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import openpyxl
import pytest

from spacy_turnda import Conversation, Utterance
from spacy_turnda.acts import ACTS
from spacy_turnda.cli import formats
from spacy_turnda.cli.app import main
from spacy_turnda.coding import Mapping
from spacy_turnda.tagger import Scheme, Tagger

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


@pytest.mark.parametrize("figures", [[], ["--by-speaker"]])
@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.xlsx", "out.txt", "out.parquet"])
def test_earlier_output_in_the_folder_is_replaced_and_not_read(run, name, figures):
    for _ in range(2):
        result = run("label", ".", "-o", name, *figures)
        assert (result.code, "Labelled 3 utterances" in result.err) == (0, True)


def test_labels_whose_transcript_is_gone_are_not_overwritten(run):
    run("label", "talk.csv", "-o", "out.csv")
    labels = Path("out.csv").read_text()
    Path("talk.csv").rename("other.csv")
    for output in ["out.csv", "other.csv"]:
        assert run("label", ".", "-o", output).code == 1
    assert (Path("out.csv").read_text(), Path("other.csv").read_text()) == (labels, TALK)


@pytest.mark.parametrize("format", formats.LIMITS)
def test_too_much_for_a_format_is_refused_before_the_model_loads(run, monkeypatch, format):
    monkeypatch.setitem(formats.LIMITS, format, 2)
    result = run("label", "talk.csv", "-o", f"o.{format}", "--model", "nowhere")
    assert (result.code, Path(f"o.{format}").exists()) == (1, False)
    assert f"the 2 utterances that one {format} file may hold" in result.err


@pytest.mark.parametrize("format", formats.Format)
def test_half_an_emoji_and_nul_are_labelled(run, format):
    odd = ["a\ud83d", "b\0c", "\udc00\0 d"]
    said = [{"speaker": text, "text": text, "topic": text, text: text} for text in odd]
    Path("a.jsonl").write_text("\n".join(map(json.dumps, said)))
    Path("b.json").write_text(json.dumps([{"role": "user", "content": text} for text in odd]))
    Path("c.json").write_text(json.dumps({"segments": [r | {"start": 0, "end": 1} for r in said]}))
    result = run("label", "a.jsonl", "b.json", "c.json", "-f", format, "-o", "out")
    assert (result.code, "a.jsonl: 3 utterances" in result.err) == (0, True)


def test_live_lines(run, monkeypatch):
    lines = (
        b'Ana: Did it arrive?\r\n\nNote: =1\n{"text": 5}\n{"speaker": 7, "text": "=\\ud83d"}\n\xff'
    )
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(lines)))
    result = run("label", "--live")
    assert [(row["index"], row["speaker"], row["text"]) for row in rows(result.out)] == [
        ("0", "Ana", "Did it arrive?"),
        ("1", "", "Note: =1"),
        ("2", "7", "'=?"),
        ("3", "", "\ufffd"),
    ]
    assert (result.code, "stdin, line 4" in result.err) == (1, True)


def test_live_answers_a_line_before_the_next_comes(run, monkeypatch, capsys):
    def typing():
        for number, line in enumerate([b"Ana: Hi.\n", b"Ben: Hello.\n"]):
            yield line
            assert json.loads(capsys.readouterr().out)["index"] == number

    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=typing()))
    assert run("label", "--live", "-f", "jsonl").code == 0


def test_a_models_stored_roles_and_signals_apply(run, make_pipeline, monkeypatch):
    coded = [
        Utterance("so", role="host", act="ask", signals={"timing:pause": 0.0}),
        Utterance("so", role="host", act="probe", signals={"timing:pause": 1.0}),
        Utterance("no", role="guest", act="tell"),
    ]
    nlp = make_pipeline([coded])
    component = nlp.get_pipe("turn_dialogue_act")
    component.tagger.network.features.tables["signal"].data.normal_()
    mapping = Mapping.parse({"roles": {"host": ["Ana"]}, "other_speakers": "guest"})
    component.tagger.scheme = Scheme(mapping)
    nlp.to_disk("model")
    turns = [("Ana", 0, 9), ("Ben", 1, 2), ("Ana", 3, 4), ("Cy", 10, 11), ("Ana", 15, 16)]
    said = [{"speaker": who, "text": "so", "start": a, "end": b} for who, a, b in turns]
    lines = "\n".join(map(json.dumps, said))
    Path("timed.jsonl").write_text(lines)
    batch = run("label", "timed.jsonl", "-m", "model")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(lines.encode())))
    live = rows(run("label", "--live", "-m", "model").out)
    for labelled in (rows(batch.out), live):
        assert [row["act"] == "tell" for row in labelled] == [False, True, False, True, False]
    assert "Signal timing" in batch.err
    last = float(rows(batch.out)[-1]["confidence"])
    assert float(live[-1]["confidence"]) == pytest.approx(last, abs=2e-4)


def test_signals_that_the_model_cannot_use_get_a_note(run):
    assert "trained without signals" in run("label", "talk.csv", "--signals", ".").err


@pytest.mark.parametrize(
    "args",
    [
        ["--live"],
        ["-j", "2", "-o", "o.spacy"],
        ["-o", "o.pdf"],
        ["--merge-speaker", "Ana"],
        ["--by-speaker", "-f", "html"],
    ],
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


def test_an_utterance_without_an_act_in_each_format():
    from pyarrow import parquet

    def written(format):
        talk = Conversation("c", [Utterance("Hm.", "Cy")], file="a.csv")
        options = {"acts": ("ask",), "model": None, "by_speaker": False, "one_table": False}
        formats.write_labels([talk], stream := io.BytesIO(), format, **options)
        stream.seek(0)
        return stream

    assert "■ (no act)        Hm." in written("table").read().decode()
    assert written("csv").read().decode().endswith("Hm.,,\r\n")
    assert list(openpyxl.load_workbook(written("xlsx")).active.values)[1][-2:] == (None, None)
    for row in json.load(written("jsonl")), *parquet.read_table(written("parquet")).to_pylist():
        assert (row["act"], row["confidence"]) == (None, None)


@pytest.mark.parametrize(
    "command",
    [
        "label talk.csv",
        "label --live",
        "evaluate talk.csv",
        "train talk.csv -o m",
        "serve --port 0",
    ],
)
@pytest.mark.parametrize("device", ["cuda:99", "graphics"])
def test_a_device_that_is_not_there_gets_a_message(run, command, device):
    result = run(*command.split(), "--device", device)
    assert (result.code, f"cannot use the device '{device}'" in result.err) == (1, True)


@pytest.mark.gpu
def test_a_gpu_is_found_and_labels_like_the_cpu(run):
    assert Tagger.load().network.encoder.device.type == "cuda"
    found, cpu = (rows(run("label", "talk.csv", *way).out) for way in ([], ["--device", "cpu"]))
    assert [row["act"] for row in found] == [row["act"] for row in cpu]
