"""A task that needs order and speakers, through spaCy's own command line."""

from importlib.resources import files

import pytest
import spacy
import srsly
from spacy.cli._util import app
from typer.testing import CliRunner

from spacy_turnda import Conversation, make_docs
from spacy_turnda.training.reader import write_docbin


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
