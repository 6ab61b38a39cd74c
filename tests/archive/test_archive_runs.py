import csv
import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pyarrow
import pytest
from filelock import FileLock
from pyarrow import parquet

from spacy_turnda import Conversation, Tagger, TurndaError, Utterance, conversation
from spacy_turnda.archive import chunks, parts
from spacy_turnda.cli import formats
from spacy_turnda.cli.app import main
from spacy_turnda.tagger import stream

TEXTS = ["yeah", "no", "did it arrive?", "it is red, right?", "okay thanks"]


def write_calls(path, calls=3, length=5):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    rows = [
        (call, f"S{n % 3}", f"{TEXTS[(call + n) % 5]} {n}")
        for call in range(calls)
        for n in range(length)
    ]
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([("conversation", "speaker", "text"), *rows])


def contents(folder):
    files = filter(Path.is_file, Path(folder).rglob("[!.]*"))
    return {file.relative_to(folder).as_posix(): file.read_text() for file in files}


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, tiny_pipeline):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(conversation, "GROUP_UTTERANCES", 10)
    for name in ["in/1.csv", "in/2.csv", "in/old/1.csv"]:
        write_calls(name)

    def run(*args, code=0):
        with pytest.raises(SystemExit) as stop:
            main(["label", "--model", str(tiny_pipeline), *args])
        err = capsys.readouterr().err
        assert stop.value.code == code, err
        return err

    return run


def test_parts_hold_the_rows_of_one_file(run):
    run("in", "-o", "all.jsonl")
    run("in", "-o", "out/", "-f", "jsonl")
    written = contents("out")
    assert sorted(written) == ["1.csv.jsonl", "2.csv.jsonl", "old/1.csv.jsonl"]
    assert "".join(written[name] for name in sorted(written)) == Path("all.jsonl").read_text()


def test_a_rerun_labels_only_what_is_new_changed_or_missing(run):
    run("in", "-o", "in/out")
    assert "Labelled 0 utterances" in run("in", "-o", "in/out")
    write_calls("in/2.csv", length=1)
    write_calls("in/3.csv", length=2)
    Path("in/out/1.csv").unlink()
    with open("in/out/" + parts.JOURNAL, "a") as journal:
        journal.write('\n["torn')
    assert "Labelled 24 utterances" in run("in", "-o", "in/out")
    assert "keeping 4 finished parts" in run("in", "-o", "in/out")


def test_a_file_that_fails_midway_gets_no_part(run, monkeypatch):
    lines = [json.dumps({"messages": [{"role": "user", "content": "no"}]})] * 300
    Path("in/0.jsonl").write_text("\n".join([*lines, "{broken"]))
    assert "0.jsonl, line 301" in run("in", "-o", "out", code=1)
    assert sorted(contents("out")) == ["1.csv", "2.csv", "old/1.csv"]


def test_a_file_too_large_for_the_format_does_not_stop_the_rest(run, monkeypatch):
    monkeypatch.setitem(formats.LIMITS, "html", 15)
    write_calls("in/1.csv", length=6)
    assert "1.csv: goes past" in run("in", "-o", "out/", "-f", "html", code=1)
    assert sorted(contents("out")) == ["2.csv.html", "old/1.csv.html"]


def test_a_folder_never_mixes_runs(run):
    run("in", "-o", "out")
    before = contents("out")
    assert "another format" in run("in", "-o", "out", "-f", "jsonl", code=1)
    assert "another input folder" in run("in/old", "-o", "out", code=1)
    assert "another model" in run("in", "-o", "out", "--model", "in", code=1)
    assert "holds other files" in run("in", "-o", "in/old", code=1)
    with FileLock(Path("out", parts.LOCK)):
        assert "Another run" in run("in", "-o", "out", code=1)
    assert contents("out") == before


def test_speakers_textgrids_are_not_doubled_by_a_rerun(run):
    Path("grids").mkdir()
    for start, name in enumerate("AB"):
        tier = f'"IntervalTier"\n"{name}"\n0\n2\n1\n{start}\n{start + 1}\n"hello"\n'
        head = 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n2\n<exists>\n1\n'
        Path(f"grids/call_{name}.TextGrid").write_text(head + tier)
    assert "Labelled 2 utterances in 1 conversation" in run("grids", "-o", "out")
    assert "Labelled 0 utterances" in run("grids", "-o", "out")


def test_a_parquet_data_set_stays_one(run):
    rating = pyarrow.array([None, None, 4], pyarrow.int8())
    table = pyarrow.table({"day": [1, 1, 2], "text": TEXTS[:3], "rating": rating})
    parquet.write_to_dataset(table, "set", partition_cols=["day"])
    run("set", "-o", "out")
    labelled = parquet.read_table("out")
    assert labelled.select(table.column_names).to_pydict() == table.to_pydict()
    assert (labelled["rating"].type, labelled["act"].null_count) == (pyarrow.int8(), 0)


def test_parquet_keeps_columns_of_mixed_types(run, monkeypatch):
    monkeypatch.setattr("spacy_turnda.report.parquet._BLOCK_ROWS", 2)
    said = [{"text": "no", "mark": mark} for mark in [1, 2, "x", [3], None]]
    Path("mixed.jsonl").write_text("\n".join(map(json.dumps, said)))
    run("mixed.jsonl", "-o", "out.parquet")
    assert parquet.read_table("out.parquet")["mark"].to_pylist() == ["1", "2", "x", "[3]", None]


def test_one_long_conversation_reports_progress(tiny_pipeline, monkeypatch):
    monkeypatch.setattr(stream, "BLOCK", 4)
    monkeypatch.setattr(stream, "LOOKAHEAD", 2)
    said, done = [Utterance("no") for _ in range(20)], []

    def advance(count):
        done.extend([sum(u.predicted_act is not None for u in said)] * count)

    list(Tagger.load(tiny_pipeline).label([Conversation("", said)], advance))
    assert (len(done), sorted(set(done))) == (20, [4, 8, 12, 16, 20])


def test_a_worker_with_another_model_refuses(tiny_pipeline):
    with pytest.raises(TurndaError, match="differs from this one"):
        chunks._label_packed(str(tiny_pipeline), "another hash", None, b"[[], {}]")


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_jobs_killed_midway_continue_to_the_output_of_one_process(run, tiny_pipeline, monkeypatch):
    monkeypatch.setattr(conversation, "GROUP_UTTERANCES", 4000)
    for number in range(3, 12):
        write_calls(f"in/{number}.csv", calls=80, length=50)
    # The run blocks on this pipe, with some parts finished and others in flight.
    os.mkfifo("in/12.csv")
    command = [sys.executable, "-m", "spacy_turnda", "label", "in", "-o", "out", "-j", "2"]
    with subprocess.Popen([*command, "-m", tiny_pipeline]) as process:
        try:
            wait_until(lambda: Path("out/3.csv").exists() or process.poll() is not None)
            workers = psutil.Process(process.pid).children()
        finally:
            process.kill()

    def alive(worker):
        with suppress(psutil.NoSuchProcess):
            return worker.status() != psutil.STATUS_ZOMBIE

    wait_until(lambda: not any(map(alive, workers)))
    assert len(workers) >= 2
    assert not Path("out/11.csv").exists()
    Path("in/12.csv").unlink()
    assert "finished parts" in run("in", "-o", "out")
    run("in", "-o", "whole")
    assert not list(Path("out").glob("*.tmp"))

    def without_confidence(folder):
        return {
            k: [x.rpartition(",")[0] for x in v.splitlines()] for k, v in contents(folder).items()
        }

    assert contents("out")["3.csv"] == contents("whole")["3.csv"]
    assert without_confidence("out") == without_confidence("whole")


def test_a_cluster_that_loses_a_worker_gives_the_output_of_one_process(run, monkeypatch):
    distributed = pytest.importorskip("distributed")
    write_calls("in/2.csv", calls=60)
    run("in", "-o", "here")
    with distributed.LocalCluster(
        host="127.0.0.1",
        n_workers=2,
        threads_per_worker=1,
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as cluster:
        pack, sent, killed = chunks._pack, [], []

        def kill_a_busy_worker(chunk, mapping):
            sent.append(chunk)
            if len(sent) == 4:
                nanny = cluster.workers[0]
                wait_until(lambda: cluster.scheduler.workers[nanny.worker_address].processing)
                killed.append(psutil.Process(nanny.pid))
                killed[0].kill()
            return pack(chunk, mapping)

        monkeypatch.setattr(chunks, "_pack", kill_a_busy_worker)
        run("in", "-o", "there", "--scheduler", cluster.scheduler_address)
    assert not killed[0].is_running()
    assert contents("there") == contents("here")
