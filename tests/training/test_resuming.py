import io
import os
import shutil
from pathlib import Path

import pytest
import spacy
from spacy.cli.train import train as spacy_train

from spacy_turnda.pipeline.corpus import write_docbin
from spacy_turnda.training.courses import PipelineCourse, TaggerCourse
from spacy_turnda.training.run import run_training

RUN = Path("run")
# Checkpoints at steps 0, 6 and 12; the second epoch starts between the last two.
STEPS = {"training.max_steps": 12, "training.eval_frequency": 6, "corpora.dev.styles": ["corpus"]}


@pytest.fixture
def train(toy_config, monkeypatch):
    """Returns the number of updates made, and the log. `stop_at` presses Ctrl-C at that one."""
    learn = {course: course.learn for course in (TaggerCourse, PipelineCourse)}

    def train(overrides=(), output=RUN, stop_at=None, edit=lambda config: None):
        updates, log = [], io.StringIO()

        def counted(course, *arguments):
            if len(updates) == stop_at:
                raise KeyboardInterrupt(getattr(course, "_nlp", None))
            updates.append(None)
            return learn[type(course)](course, *arguments)

        for course in learn:
            monkeypatch.setattr(course, "learn", counted)
        edit(config := toy_config("default", STEPS | dict(overrides)))
        run_training(config, output, log)
        return len(updates), log.getvalue()

    return train


def interrupt(train, overrides=(), stop_at=8, **options):
    """Returns the pipeline as it was at that moment."""
    with pytest.raises(KeyboardInterrupt) as stopped:
        train(overrides, stop_at=stop_at, **options)
    return stopped.value.args[0]


def weights(output):
    files = output.glob("*/turn_dialogue_act/weights.safetensors")
    return {file.relative_to(output): file.read_bytes() for file in files}


@pytest.mark.parametrize(
    "overrides",
    [
        {},
        {"training.optimizer.use_averages": True},
        {"training.score_weights": {"dialogue_act_acc": 0.0, "fewest steps": 1.0}},
    ],
    ids=["plain", "averages", "early best"],
)
def test_a_resumed_run_ends_as_an_unbroken_one_does(train, overrides, monkeypatch):
    def with_steps(course, evaluate=TaggerCourse.evaluate):
        return evaluate(course) | {"fewest steps": -float(course._learner.state()["adam/0/step"])}

    monkeypatch.setattr(TaggerCourse, "evaluate", with_steps)
    train(overrides, output=Path("unbroken"))
    interrupt(train, overrides)
    updates, log = train(overrides)
    assert updates == 6 and "Going on from step 6" in log
    assert weights(RUN) == weights(Path("unbroken"))
    assert len(set(weights(RUN).values())) == 2 or "training.score_weights" not in overrides
    assert {path.name for path in RUN.iterdir()} == {"model-best", "model-last"}


def test_it_trains_exactly_as_spacy_train_does(train, toy_config):
    train()
    toy_config("default", STEPS).to_disk("config.cfg")
    spacy_train("config.cfg", "by spacy")
    assert weights(RUN) == weights(Path("by spacy"))


def test_a_run_goes_on_again_and_again_with_its_data_moved(train, toy_settings):
    interrupt(train, stop_at=2)
    interrupt(train, stop_at=7)
    assert train({"paths.train": shutil.copy(toy_settings["paths.train"], "moved.spacy")})[0] == 6


def test_another_component_keeps_what_it_learnt(train):
    def add_senter(config):
        config["nlp"]["pipeline"].append("senter")
        config["components"]["senter"] = {"factory": "senter"}

    stopped, resumed = (interrupt(train, stop_at=n, edit=add_senter) for n in (1, 0))
    assert (
        resumed.get_pipe("senter").model.to_bytes() == stopped.get_pipe("senter").model.to_bytes()
    )


@pytest.mark.parametrize("change", ["finished", "config", "data", "encoder", "state", "best model"])
def test_anything_else_starts_afresh(train, toy, toy_settings, tiny_encoder, change):
    overrides = {
        "paths.dev": shutil.copy(toy_settings["paths.dev"], "dev.spacy"),
        "components.turn_dialogue_act.model.transformer.name": shutil.copytree(
            tiny_encoder, "bert"
        ),
        "training.max_steps": 2,
        "training.eval_frequency": 2,
    }
    interrupt(train, overrides, stop_at=1)
    match change:
        case "finished":
            train(overrides)
        case "config":
            overrides["training.dropout"] = 0.25
        case "data":
            write_docbin(spacy.blank("en"), toy["dev"][1:], Path("dev.spacy"))
        case "encoder":
            file = Path("bert/model.safetensors")
            file.write_bytes(file.read_bytes()[:-5000] + bytes(5000))
        case "state":
            (RUN / "resume.safetensors").write_bytes(b"cut")
        case "best model":
            shutil.rmtree(RUN / "model-best")
    updates, log = train(overrides)
    assert updates == 3
    assert ("Starting afresh" in log) == (change != "finished")


def test_a_kill_at_any_moment_leaves_a_best_model_that_loads(train, monkeypatch):
    """Copies the best model before every change to a file, as a kill there would leave it."""
    interrupt(train, stop_at=1)
    states = {}

    def watched(operation):
        def call(*arguments, **options):
            files = [file for file in (RUN / "model-best").rglob("*") if file.is_file()]
            state = {file.relative_to(RUN): file.read_bytes() for file in files}
            states[hash(frozenset(state.items()))] = state
            return operation(*arguments, **options)

        return call

    with monkeypatch.context() as patch:
        for name in ("replace", "rename", "unlink", "mkdir"):
            patch.setattr(os, name, watched(getattr(os, name)))
        train()
    assert len(states) > 2
    for number, state in enumerate(states.values()):
        for file, content in state.items():
            (str(number) / file).parent.mkdir(parents=True, exist_ok=True)
            (str(number) / file).write_bytes(content)
        assert spacy.load(f"{number}/model-best")("red")._.dialogue_act
