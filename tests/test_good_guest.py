"""The package changes nothing for other programs, and leaves no talk behind when it is stopped."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[1] / "examples" / "meeting.vtt"
CODED = "lesson,speaker,text,act\n" + "".join(
    f"{n // 10},{'AB'[n % 2]},so {n} Xylophones,{'xy'[n % 2]}\n" for n in range(60)
)


def run_python(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr


def test_being_installed_takes_no_attribute_from_other_programs():
    run_python("""
import spacy
from spacy.tokens import Doc
from spacy.tokens.underscore import Underscore
nlp = spacy.blank("en")
for group in ("architectures", "batchers", "callbacks", "readers", "schedules", "scorers"):
    getattr(spacy.registry, group).get_all()
assert not {"speaker", "role", "topic", "dialogue_act"} & Underscore.doc_extensions.keys()
Doc.set_extension("speaker", default="nobody")
nlp.add_pipe("turn_dialogue_act")
doc = nlp("Did it arrive?")
assert (doc._.speaker, doc._.role, doc._.dialogue_act) == ("nobody", None, "yes-no-question")
""")


def test_labelling_with_a_tagger_or_the_command_imports_no_spacy(tiny_pipeline, tmp_path):
    script = """
import sys
from spacy_turnda import Tagger, read_conversations
from spacy_turnda.cli.app import app
[talk] = Tagger.load().label(read_conversations(sys.argv[1]))
assert talk.utterances[0].predicted_act
app(["label", sys.argv[1], "-m", sys.argv[2], "-o", sys.argv[3]], standalone_mode=False)
assert not {"spacy", "thinc", "spacy_turnda.coding.dataset"} & sys.modules.keys()
"""
    run_python(script, EXAMPLE, tiny_pipeline, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").exists()


def test_training_leaves_the_process_as_it_was(tiny_pipeline, tmp_path):
    script = """
import csv, gc, os, random, sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
import numpy, spacy, torch
from spacy_turnda.coding import Recipe, crossval, read_coded, train
from spacy_turnda.pipeline.corpus import write_docbin
from spacy_turnda.training.run import load_config, run_training

def state():
    return {
        "environment": dict(os.environ),
        "gc": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count() > 0),
        "python": random.getstate(),
        "numpy": numpy.random.get_state()[1].tolist(),
        "torch": torch.get_rng_state().tolist(),
        "threads": torch.get_num_threads(),
        "new threads' threads": ThreadPoolExecutor().submit(torch.get_num_threads).result(),
        "csv": csv.field_size_limit(),
    }

os.chdir(sys.argv[2])
torch.set_num_threads(2)
gc.freeze()
recipe, nlp = Recipe(start_from=sys.argv[1], epochs=1), spacy.blank("en")
before = state()
data = read_coded("coded.csv")
write_docbin(nlp, data.conversations, Path("all.spacy"))
config = {"paths.train": "all.spacy", "paths.dev": "all.spacy", "training.max_epochs": 1}
for run in (
    lambda: train(data, "model", recipe),
    lambda: crossval(data, recipe, folds=2),
    lambda: run_training(load_config("finetune", config), "run"),
):
    run()
    changed = [name for name, value in state().items() if value != before[name]]
    assert not changed, changed
"""
    (tmp_path / "coded.csv").write_text(CODED)
    run_python(script, tiny_pipeline, tmp_path)


def holding_talk(folder):
    """Files that hold the talk. A cache holds it as tokens."""
    for file in filter(Path.is_file, folder.rglob("*")):
        try:
            if file.suffix == ".sqlite" or b"Xylophones" in file.read_bytes():
                yield file
        except FileNotFoundError:
            continue


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize(
    "stop, job",
    [("SIGTERM", "stdin"), ("SIGHUP", "draft"), ("SIGTERM", "workbook"), ("SIGHUP", "train")],
)
def test_a_stopped_command_leaves_no_talk_behind(stop, job, tmp_path, tiny_pipeline, tiny_encoder):
    talk, work = tmp_path / "talk.csv", tmp_path / "work"
    rows = (f"{n // 50},A,so Xylophones {n % 7}\n" for n in range(200_000))
    talk.write_text(CODED if job == "train" else "call,speaker,text\n" + "".join(rows))
    work.mkdir()
    frozen = "components.turn_dialogue_act.model.tuned_layers=1"
    arguments = {
        "stdin": ["label", "-"],
        "draft": ["label", talk, "-m", tiny_pipeline, "-o", "out.jsonl"],
        "workbook": ["label", talk, "-m", tiny_pipeline, "-o", "out.xlsx"],
        "train": ["train", talk, "-o", "model", "--config", "default", "--epochs", "5000"],
    }[job] + (["--encoder", tiny_encoder, "--set", frozen] if job == "train" else [])
    with subprocess.Popen(
        [sys.executable, "-m", "spacy_turnda", *arguments],
        cwd=work,
        env=os.environ | {"TMPDIR": str(work)},
        stdin=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as process:
        if job == "stdin":
            process.stdin.write(talk.read_bytes())
        while not any(holding_talk(work)):
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(signal.Signals[stop])
        assert process.wait(60) == 128 + signal.Signals[stop]
    assert not list(holding_talk(work))


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
def test_nohup_still_holds_and_the_handlers_are_put_back():
    from spacy_turnda.stopping import exiting_when_stopped

    usual = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        with exiting_when_stopped():
            signal.raise_signal(signal.SIGHUP)
        assert signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
        assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    finally:
        signal.signal(signal.SIGHUP, usual)
