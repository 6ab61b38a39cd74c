import stat
from dataclasses import replace

import pytest
import spacy

from spacy_turnda import TurndaError
from spacy_turnda.coding import Recipe, fitting, read_coded, train
from spacy_turnda.coding.workspace import UNFINISHED, Workspace
from spacy_turnda.training.folder import RunFolder


@pytest.fixture(scope="module")
def recipe(tiny_pipeline):
    quick = {"training.optimizer.learn_rate.peak": 0.02, "training.batcher.size": 16}
    return Recipe(start_from=str(tiny_pipeline), epochs=3, overrides=quick)


@pytest.fixture(scope="module")
def data(lessons):
    return read_coded(lessons)


@pytest.fixture(scope="module")
def unbroken(data, recipe, tmp_path_factory):
    train(data, folder := tmp_path_factory.mktemp("unbroken"), recipe)
    return contents(folder)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    # Its figures include a speed.
    return {str(f.relative_to(folder)): f.name == "meta.json" or f.read_bytes() for f in files}


def interrupt(*arguments):
    raise KeyboardInterrupt


def stop_after_epoch_1(data, folder, recipe, **options):
    with pytest.raises(KeyboardInterrupt):
        train(data, folder, recipe, on_note=lambda n: "Epoch 1" in n and interrupt(), **options)


def epochs_shown(data, folder, recipe, **options):
    notes = []
    train(data, folder, recipe, on_note=notes.append, **options)
    assert not (folder / UNFINISHED).exists()
    return [note.split()[1] for note in notes[1:]]


def test_a_run_cut_off_three_times_ends_as_an_unbroken_one(
    data, recipe, unbroken, tmp_path, monkeypatch
):
    stop_after_epoch_1(data, tmp_path, recipe)
    assert stat.S_IMODE((tmp_path / UNFINISHED).stat().st_mode) == 0o700
    assert not list(tmp_path.rglob("*.spacy"))
    assert not any('"red"' in file.read_text() for file in tmp_path.rglob("strings.json"))
    for place in [(RunFolder, "save_state"), (fitting, "_favour_rare_acts")]:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(*place, interrupt)
            train(data, tmp_path, recipe)
    assert epochs_shown(data, tmp_path, recipe) == ["on"]
    assert contents(tmp_path) == unbroken


def test_another_command_starts_afresh_and_spares_the_model_until_it_ends(
    data, recipe, unbroken, tmp_path
):
    def model():
        return {name: file for name, file in contents(tmp_path).items() if UNFINISHED not in name}

    stop_after_epoch_1(data, tmp_path, replace(recipe, seed=1))
    earlier = model()
    with pytest.raises(TurndaError, match="--overwrite"):
        train(data, tmp_path, recipe)
    stop_after_epoch_1(data, tmp_path, replace(recipe, seed=2), overwrite=True)
    assert model() == earlier
    assert spacy.load(tmp_path).config["system"]["seed"] == 1
    assert epochs_shown(data, tmp_path, recipe, overwrite=True) == ["unfinished", "1", "2", "3"]
    assert contents(tmp_path) == unbroken


def test_two_runs_cannot_share_a_folder(data, recipe, tmp_path):
    with Workspace(tmp_path, False).open("other"), pytest.raises(TurndaError, match="Another run"):
        train(data, tmp_path, recipe)


def test_the_frozen_layer_cache_is_not_left_behind(data, tiny_encoder, tmp_path, monkeypatch):
    def look(note):
        caches.extend(tmp_path.glob(f"model/{UNFINISHED}/**/*.sqlite"))

    monkeypatch.chdir(tmp_path)
    caches, frozen = [], {"components.turn_dialogue_act.model.tuned_layers": 1}
    recipe = Recipe(config="default", encoder=str(tiny_encoder), epochs=1, overrides=frozen)
    train(data, "model", recipe, on_note=look)
    assert caches
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert not list(tmp_path.rglob("*.sqlite"))
