"""A task that needs order and speakers, through spaCy's own command line."""

from importlib.resources import files

import pytest
import spacy
import srsly
from spacy.cli._util import app
from spacy.tokens import DocBin
from typer.testing import CliRunner

from spacy_turnda import Conversation, TurndaError, make_docs
from spacy_turnda.pipeline.corpus import write_docbin


def run_spacy(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def accuracy(nlp, conversations):
    right = [
        doc._.dialogue_act == said.act
        for conversation in conversations
        for doc, said in zip(
            nlp.pipe(make_docs(nlp, [(u.speaker, u.text) for u in conversation.utterances])),
            conversation.utterances,
            strict=True,
        )
    ]
    return sum(right) / len(right)


@pytest.fixture(scope="module")
def trained(toy_settings, tmp_path_factory):
    output = tmp_path_factory.mktemp("trained")
    settings = toy_settings | {
        "training.max_epochs": 12,
        "training.eval_frequency": 1000,
        "training.dropout": 0.0,
        "training.optimizer.learn_rate.peak": 0.01,
        "components.turn_dialogue_act.model.encoder_rate": 0.1,
    }
    options = [part for key, value in settings.items() for part in (f"--{key}", value)]
    run_spacy("train", files("spacy_turnda.configs") / "small.cfg", "--output", output, *options)
    return output


def test_spacy_train_learns_it(trained, toy):
    assert accuracy(spacy.load(trained / "model-best"), toy["dev"]) > 0.95


def test_the_last_step_is_evaluated(trained):
    best, last = (
        (trained / name / "turn_dialogue_act/weights.safetensors").read_bytes()
        for name in ("model-best", "model-last")
    )
    assert best == last


def test_spacy_evaluate_reports_our_accuracy(trained, toy, tmp_path):
    nlp = spacy.load(trained / "model-best")
    # Reversed conversations keep their old acts, so the right figure is far from both 0 and 1.
    mixed = [*toy["dev"], *(Conversation(c.id, c.utterances[::-1]) for c in toy["dev"])]
    write_docbin(nlp, mixed, tmp_path / "mixed.spacy")
    arguments = [trained / "model-best", tmp_path / "mixed.spacy", "--output", tmp_path / "out"]
    output = run_spacy("evaluate", *arguments)
    expected = accuracy(nlp, mixed)
    assert 0.5 < expected < 0.8
    assert srsly.read_json(tmp_path / "out")["cats_score"] == pytest.approx(expected)
    assert f"TEXTCAT (dialogue act accuracy)   {expected * 100:.2f}" in output


@pytest.mark.parametrize(
    "options",
    [["--pipeline", "turn_dialogue_act"], ["--pipeline", "senter,turn_dialogue_act", "--gpu"]],
    ids=["alone", "with a senter, for a GPU"],
)
def test_the_config_from_spacy_init_trains_in_context(
    options, toy, toy_settings, tiny_pipeline, tmp_path
):
    run_spacy("init", "config", tmp_path / "init.cfg", *options)
    config = spacy.util.load_config(tmp_path / "init.cfg")
    # Both only to be quick and offline: the tiny model as the start, and no unused transformer.
    config["initialize"]["components"]["turn_dialogue_act"] = {"start_from": str(tiny_pipeline)}
    config["nlp"]["pipeline"] = [
        name for name in config["nlp"]["pipeline"] if name != "transformer"
    ]
    config["components"].pop("transformer", None)
    config["training"]["optimizer"]["learn_rate"] = 0.01
    config.to_disk(tmp_path / "config.cfg")
    paths = [f"--{key}={toy_settings[key]}" for key in ("paths.train", "paths.dev")]
    run_spacy("train", tmp_path / "config.cfg", "-o", tmp_path, *paths, "--training.max_epochs=15")
    assert accuracy(spacy.load(tmp_path / "model-best"), toy["dev"]) > 0.9


def test_a_standard_config_with_no_acts_to_learn_is_refused(tmp_path):
    run_spacy("init", "config", tmp_path / "config.cfg", "--pipeline", "turn_dialogue_act")
    DocBin(docs=[spacy.blank("en")("yes")]).to_disk(data := tmp_path / "data.spacy")
    with pytest.raises(TurndaError, match="store_user_data=True"):
        run_spacy("train", tmp_path / "config.cfg", "--paths.train", data, "--paths.dev", data)
