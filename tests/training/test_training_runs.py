"""Whole runs of the shipped configs, a few steps long."""

import io
from itertools import islice
from pathlib import Path

import pytest
import spacy
from spacy.language import Language
from spacy.tokens import DocBin
from spacy.training.initialize import init_nlp

from spacy_turnda import TurndaError, make_docs, register_extensions
from spacy_turnda.pipeline.docbin import to_docbin
from spacy_turnda.pipeline.factory import build_schedule
from spacy_turnda.training import run

NAME = "turn_dialogue_act"


def train(config, output="run"):
    return run.run_training(config, Path(output), io.StringIO())


def weights(pipeline):
    return (pipeline / NAME / "weights.safetensors").read_bytes()


CONFIGS = ["default", "paper", "small", "large", "student", "finetune"]


@pytest.mark.parametrize("name", CONFIGS)
def test_every_config_can_be_told_where_to_start(name):
    config = run.load_config(name, {f"initialize.components.{NAME}.start_from": "parent"})
    assert config["initialize"]["components"][NAME]["start_from"] == "parent"


@pytest.mark.parametrize("name", CONFIGS)
def test_every_config_trains(toy_config, toy_settings, make_pipeline, toy, name):
    overrides = {}
    if name == "student":
        make_pipeline(toy["train"]).to_disk("teacher")
        overrides = {"paths.teacher": "teacher"}
    if name == "finetune":
        paths = {key: toy_settings[key] for key in ("paths.train", "paths.dev")}
        config = run.load_config(name, paths | {"training.max_steps": 1})
    else:
        config = toy_config(name, overrides)
    nlp = spacy.load(train(config))
    assert nlp("red")._.dialogue_act in nlp.get_pipe(NAME).labels
    assert nlp.meta["performance"]["dialogue_act_acc"] > 0


@pytest.mark.parametrize("name", ["small", "default"])
def test_the_same_seed_gives_the_same_model_with_a_cold_or_warm_cache(toy_config, name):
    first, again, other = (
        weights(train(toy_config(name, {"system.seed": seed})).with_name("model-last"))
        for seed in (1, 1, 2)
    )
    assert first == again != other
    assert len(list(Path().glob("cache/*"))) == (name == "default")


@pytest.mark.parametrize("epochs, steps, every", [(3, 0, 0), (3, 0, 7), (0, 10, 4), (1, 0, 999)])
def test_the_plan_ends_on_an_evaluation(toy_config, epochs, steps, every):
    keys = ("training.max_epochs", "training.max_steps", "training.eval_frequency")
    nlp = init_nlp(toy_config("small", zip(keys, (epochs, steps, every), strict=True)))
    training = nlp.config.interpolate()["training"]
    assert training["max_steps"] % training["eval_frequency"] == 0
    # The toy task fills about ten batches.
    assert training["max_steps"] == pytest.approx(steps or epochs * 10, rel=0.25)
    assert training["optimizer"]["learn_rate"]["total_steps"] == training["max_steps"]


def test_the_rate_rises_then_falls_and_no_step_is_wasted():
    rates = list(islice(build_schedule(1.0, 100, 0.1), 101))
    peak = rates.index(max(rates))
    assert (peak, max(rates)) == (pytest.approx(10, abs=1), pytest.approx(1, abs=0.02))
    assert rates[:peak] == sorted(rates[:peak])
    assert rates[peak:] == sorted(rates[peak:], reverse=True)
    assert 0 < rates[-1] < 0.02


@pytest.mark.parametrize(
    "overrides, message",
    [
        ({"training.accumulate_gradient": 2}, "accumulate_gradient would slice"),
        ({"training.max_epochs": -1}, "max_epochs"),
        ({"training.max_epochs": 0, "training.max_steps": 0}, "max_epochs"),
        ({"training.batcher.size": 0}, "1 or more"),
        ({"training.batcher.sise": 1}, "sise"),
        ({"training.optimizer.learn_rate.warm_up": 1.0}, "warm_up"),
        ({"trainig.dropout": 1}, "trainig"),
        ({"paths.dev": None}, "--paths.dev"),
    ],
)
def test_a_config_that_cannot_work_is_explained(toy_config, overrides, message):
    with pytest.raises(TurndaError, match=message):
        train(toy_config("small", overrides))


def test_an_unknown_config_is_explained():
    with pytest.raises(TurndaError, match="one of: default"):
        run.load_config("smal", {})


def test_without_acts_in_dev_the_last_checkpoint_is_the_best(toy_config):
    to_docbin(make_docs(spacy.blank("en"), ["red"])).to_disk("uncoded.spacy")
    best = train(toy_config("small", {"paths.dev": "uncoded.spacy"}))
    assert weights(best) == weights(best.with_name("model-last"))


def test_spacys_own_batcher_gives_way_to_ours(toy_config):
    config = toy_config("small", {"corpora.dev.styles": ["corpus"]})
    config["training"]["batcher"] = {
        "@batchers": "spacy.batch_by_sequence.v1",
        "size": 64,
        "get_length": None,
    }
    assert spacy.load(train(config)).config["training"]["batcher"]["chunk_size"]


def test_spacys_own_reader_works_until_an_augmenter_loses_utterances(toy_config):
    config = toy_config()
    config["corpora"]["train"]["@readers"] = "spacy.Corpus.v1"
    assert spacy.load(train(config))("red")._.dialogue_act
    config["corpora"]["train"]["augmenter"] = {"@augmenters": "spacy.lower_case.v1", "level": 0.3}
    with pytest.raises(TurndaError, match=r"reader spacy_turnda\.Corpus\.v1"):
        train(config)


def test_the_trainer_makes_no_docs_and_saves_no_words(toy_config, monkeypatch):
    monkeypatch.setattr(Language, "make_doc", None)
    monkeypatch.setattr(DocBin, "get_docs", None)
    assert '"blue"' not in (train(toy_config("default")) / "vocab/strings.json").read_text()


def test_patience_stops_a_run_that_does_not_improve(toy_config):
    settings = {"max_steps": 40, "eval_frequency": 2, "patience": 4}
    overrides = {f"training.{name}": value for name, value in settings.items()}
    config = toy_config("small", overrides | {"training.optimizer.learn_rate.peak": 0.0})
    run.run_training(config, Path("run"), log := io.StringIO())
    assert [line.split()[1] for line in log.getvalue().splitlines()[2:]] == ["0", "2", "4"]


@pytest.mark.parametrize("order", [["senter", NAME], [NAME, "senter"]])
def test_another_component_trains_beside_it(toy_config, order):
    config = toy_config("default", {"nlp.pipeline": order})
    config["components"]["senter"] = {"factory": "senter"}
    doc = spacy.load(train(config))("red again")
    assert doc._.dialogue_act and doc.has_annotation("SENT_START")


@pytest.mark.parametrize("frozen", [[], [NAME]], ids=["tuned", "frozen"])
def test_a_sourced_component_goes_on_or_stays_frozen(toy_config, make_pipeline, toy, frozen):
    make_pipeline(toy["train"], tuned_layers=1).to_disk("source")
    config = toy_config(
        "default", {"nlp.pipeline": [NAME, "senter"], "training.frozen_components": frozen}
    )
    config["components"] = {NAME: {"source": "source"}, "senter": {"factory": "senter"}}
    last = train(config).with_name("model-last")
    assert (weights(last) == weights(Path("source"))) == bool(frozen)


def test_it_annotates_training_batches_for_a_later_component(toy_config, make_pipeline, toy):
    seen = {}

    @Language.component("note_scores")
    def note_scores(doc):
        place = int(doc._.conversation_id.split()[0]), doc._.utterance_index
        seen.setdefault(place, doc._.dialogue_act_scores)
        return doc

    source = make_pipeline(toy["train"])
    source.to_disk("source")
    config = toy_config("paper", {"nlp.pipeline": [NAME, "note_scores", "senter"]})
    config["components"] = {
        NAME: {"source": "source"},
        "note_scores": {"factory": "note_scores"},
        "senter": {"factory": "senter"},
    }
    config["training"].update(frozen_components=[NAME], annotating_components=[NAME, "note_scores"])
    train(config)
    # Conversations 0 to 9 might be dev's.
    trained_on = {number for number, _ in seen if number >= 10}
    assert trained_on
    for number in trained_on:
        for index, doc in enumerate(source.pipe(make_docs(source, toy["train"][number]))):
            assert seen[number, index] == pytest.approx(doc._.dialogue_act_scores, abs=1e-5)


@pytest.mark.gpu
def test_a_run_on_a_gpu_loads_anywhere(toy_config):
    best = train(toy_config("large"))
    assert spacy.load(best)("red")._.dialogue_act


def test_a_component_is_chosen_by_the_scores_of_its_own_attribute(toy_config, toy):
    nlp = spacy.blank("en")
    docs = [doc for talk in toy["dev"] for doc in make_docs(nlp, talk)]
    register_extensions("move")
    for doc in docs:
        doc._.move, doc._.dialogue_act = doc._.dialogue_act, "other"
    to_docbin(docs).to_disk("moves.spacy")
    config = toy_config("small", {"paths.train": "moves.spacy", "paths.dev": "moves.spacy"})
    config["components"][NAME]["attribute"] = "move"
    trained = spacy.load(train(config))
    weights = trained.config["training"]["score_weights"]
    assert {name: weight for name, weight in weights.items() if weight} == {"move_acc": 1.0}
    assert trained.meta["performance"]["move_acc"] > 0
    assert trained("red")._.move in {doc._.move for doc in docs}
