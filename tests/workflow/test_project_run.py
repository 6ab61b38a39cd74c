"""project.yml, run as users run it."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest
import spacy
import srsly
from weasel.util import load_project_config

from spacy_turnda import TurndaError
from spacy_turnda.corpora import CORPORA
from spacy_turnda.workflow import __main__ as workflow

ROOT = Path(__file__).parents[2]


def project_run(folder, *arguments):
    return subprocess.run(
        [sys.executable, "-m", "spacy", "project", "run", arguments[0], folder, *arguments[1:]],
        # Without an index, `spacy package` builds with the setuptools that is installed.
        env=os.environ | {"PIP_NO_INDEX": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    )


@pytest.fixture(scope="module")
def project(tmp_path_factory, ami_zip):
    folder = tmp_path_factory.mktemp("a project")
    shutil.copy(ROOT / "project.yml", folder)
    shutil.copytree(ROOT / "configs", folder / "configs")
    (folder / "assets").mkdir()
    (folder / "assets" / CORPORA["ami"].file).write_bytes(ami_zip)
    return folder


@pytest.fixture(scope="module")
def trained(project, tiny_encoder):
    overrides = (
        # With a leading space, or `spacy project` takes the value for another option.
        f" --components.turn_dialogue_act.model.transformer.name={tiny_encoder.as_posix()} "
        "--training.max_steps=20 --training.eval_frequency=20 "
        "--training.optimizer.learn_rate.peak=0.02"
    )
    run = project_run(project, "train", "--vars.corpus", "ami", "--vars.overrides", overrides)
    assert run.returncode == 0, run.stdout
    return project / "training/ami-default/model-best"


def test_train_goes_from_a_zip_to_a_pipeline_and_its_figures(project, trained):
    assert spacy.load(trained).meta["labels"] == {
        "turn_dialogue_act": ["backchannel", "elicit-inform", "inform"]
    }
    figures = srsly.read_json(project / "metrics/ami-default.json")
    assert list(figures) == ["ami corpus", "ami plain", "ami bare"]
    for scores in figures.values():
        assert (scores["n"], scores["accuracy"], scores["macro_f1"], scores["kappa"]) == (
            60,
            1,
            1,
            1,
        )
        assert len(scores["per_act"]) == 3
    assert {path.name for path in trained.parent.iterdir()} == {"model-best", "model-last"}


def test_package_builds_a_wheel_that_gives_the_same_scores(project, trained, tmp_path, monkeypatch):
    run = project_run(project, "package", "--vars.corpus", "ami")
    assert run.returncode == 0, run.stdout
    (wheel,) = project.glob("packages/*/dist/*.whl")
    with ZipFile(wheel) as archive:
        archive.extractall(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    packaged = spacy.load("en_ami_default")
    assert any(name.startswith("spacy-turnda") for name in packaged.meta["requirements"])
    assert packaged("Red")._.dialogue_act_scores == spacy.load(trained)("Red")._.dialogue_act_scores


def test_a_misspelt_var_stops_the_run(project):
    run = project_run(project, "train", "--vars.corpus", "ami", "--vars.confg", "small")
    assert run.returncode == 1
    assert "Unknown var 'confg'. There are: corpus, config" in run.stdout
    assert "Traceback" not in run.stdout


def test_the_assets_are_those_that_convert_fetches():
    assets = srsly.read_yaml(ROOT / "project.yml")["assets"]
    fetched = {f"assets/{corpus.file}": corpus.url for corpus in CORPORA.values()}
    assert {asset["dest"]: asset["url"] for asset in assets} == fetched


@pytest.mark.parametrize("posix", [True, False], ids=["POSIX", "Windows"])
@pytest.mark.parametrize(
    "overrides, expected",
    [
        ("", {}),
        ("system.seed=1 --training.dropout=0.5", {"system.seed": 1, "training.dropout": 0.5}),
        ("paths.cache='my cache' system.seed=1", {"paths.cache": "my cache", "system.seed": 1}),
    ],
)
def test_every_script_parses_as_each_system_splits_it(posix, overrides, expected, monkeypatch):
    teacher = "my models/best" if posix else "C:/my models/best"
    given = {"vars.overrides": overrides, "vars.teacher": teacher, "vars.skip": "a b"}
    calls = {}
    for step in ("fit", "evaluate", "bundle", "reproduce"):
        monkeypatch.setattr(
            workflow, step, lambda *a, step=step: calls.setdefault(step, []).append(a)
        )
    monkeypatch.setattr(workflow.Tagger, "load", lambda model, device: model)
    for command in load_project_config(ROOT, overrides=given)["commands"]:
        for script in command["script"]:
            _, _, module, *arguments = shlex.split(script, posix=posix)
            if module == workflow.__package__ and arguments[0] not in ("convert", "check-vars"):
                workflow.app(arguments, standalone_mode=False)
    assert calls["fit"][0] == ("swda", "default", "swda-default", expected, "auto")
    assert calls["fit"][1][3] == {"paths.teacher": teacher} | expected
    assert calls["fit"][-1][3]["training.batcher.size"] == 256
    assert calls["reproduce"] == [(["a", "b"], "auto")]


def test_an_override_keeps_a_windows_path_and_json():
    words = [r"a.b='C:\my", r"models'", """c.d='["plain",""", """"bare"]'"""]
    assert workflow.read_overrides(words) == {"a.b": r"C:\my models", "c.d": ["plain", "bare"]}
    with pytest.raises(TurndaError, match="'seed=1' is not of the form"):
        workflow.read_overrides(["seed=1"])
