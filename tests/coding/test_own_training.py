from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Barrier

import pytest
import spacy

from spacy_turnda import Conversation, TurndaError, Utterance, read_conversations
from spacy_turnda.coding import Recipe, crossval, evaluate, prepare, read_coded, train, validation
from spacy_turnda.coding.dataset import rows_of
from spacy_turnda.pipeline.labelling import label_conversations, tagger_of
from spacy_turnda.signals import SignalSettings
from spacy_turnda.signals.echo import ECHO, with_echo
from spacy_turnda.training.trainer import Trainer

QUICK = {"training.optimizer.learn_rate.peak": 0.02, "training.batcher.size": 16}


@pytest.fixture(scope="module")
def recipe(tiny_pipeline):
    return Recipe(start_from=str(tiny_pipeline), epochs=1, overrides=QUICK)


@pytest.fixture(scope="module")
def model(lessons, roles, recipe, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    train(read_coded(lessons, mapping=roles), folder, replace(recipe, epochs=6))
    return folder


def test_the_output_is_a_pipeline_that_learnt_the_codes(model, lessons):
    figures = evaluate(spacy.load(model), lessons).figures
    assert figures["kappa"] > 0.9
    assert len(figures["used_in_training"]) == 6
    logger = spacy.util.load_config(model / "config.cfg")["training"]["logger"]
    assert logger["@loggers"].startswith("spacy.ConsoleLogger")


def test_stored_roles_keep_a_speaker_to_their_own_codes(model):
    nlp = spacy.load(model)
    said = Conversation("new", [Utterance("it is red", "t3"), Utterance("what is it ?", "Zed")])
    (labelled,) = label_conversations(nlp, prepare(nlp, [said]))
    teacher, student = labelled.utterances
    assert teacher.predicted_act in ("Question", "Praise")
    assert student.predicted_act in ("Answer", "Refusal")


def test_evaluate_with_new_and_absent_acts(model):
    said = [Utterance("what is it ?", "T", act="QUESTION"), Utterance("so", "T", act="Joke")]
    figures = evaluate(spacy.load(model), [Conversation("new", said)]).figures
    assert (figures["accuracy"], figures["kappa_interval"]) == (0.5, None)
    assert figures["new_acts"] == ["Joke"]
    assert figures["absent_acts"] == ["Answer", "Praise", "Refusal"]
    with pytest.raises(TurndaError, match="None of the codes"):
        evaluate(spacy.load(model), [Conversation("new", said[1:])])


def test_live_labels_see_nothing_later(model, lessons):
    nlp, (whole,) = spacy.load(model), read_conversations(lessons / "lesson0.csv")
    live = rows_of(evaluate(nlp, [whole], live=True).conversations)
    cut = evaluate(nlp, [replace(whole, utterances=whole.utterances[:4])])
    assert live[3].confidence == pytest.approx(rows_of(cut.conversations)[3].confidence, abs=1e-4)


def test_a_model_is_not_overwritten_unasked(model, lessons):
    with pytest.raises(TurndaError, match="--overwrite"):
        train(read_coded(lessons), model)


def test_an_interrupted_run_leaves_its_best_model(lessons, recipe, tmp_path):
    def interrupt(note):
        if note.startswith("Epoch 1"):
            raise KeyboardInterrupt

    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(KeyboardInterrupt):
        train(
            read_coded(lessons),
            tmp_path,
            replace(recipe, epochs=3),
            overwrite=True,
            on_note=interrupt,
        )
    assert tagger_of(spacy.load(tmp_path)).acts == ("Answer", "Praise", "Question", "Refusal")
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_an_uncoded_role_gets_no_code_and_signals_are_remembered(
    lessons, roles, tiny_encoder, tmp_path
):
    signals = SignalSettings(columns=("Tutor",))
    data = read_coded(lessons, mapping=roles, act_column="Teacher Tag", signals=signals)
    nlp = train(data, tmp_path, Recipe(encoder=str(tiny_encoder), epochs=1))
    rows = rows_of(evaluate(nlp, lessons, act_column="Teacher Tag").conversations)
    assert all((row.predicted_act is None) == (row.speaker == "Ana") for row in rows)
    assert rows[1].signals.keys() == {"tutor=tutor 0"}


def test_echo_measures_words_taken_from_another_speaker():
    said = [Utterance("It is red.", "Ana"), Utterance("it is", "Ana"), Utterance("Red!", "T")]
    said = with_echo(said)
    assert said[0].signals is None
    assert said[1].signals == dict.fromkeys(ECHO, 0)
    assert said[2].signals == {"echo:both": 1 / 3, "echo:own": 1, "echo:theirs": 1 / 3}


def test_crossval_repeats_and_never_trains_on_its_test_fold(lessons, recipe, monkeypatch):
    seen = []

    def spy(data, *arguments, **options):
        seen.append({c.file for c in data.conversations})
        return train(data, *arguments, **options)

    monkeypatch.setattr(validation, "train", spy)
    data = read_coded(lessons)
    first, again = (crossval(data, recipe, folds=2) for _ in range(2))
    assert first == again
    for conversation in first.conversations:
        (fold,) = {row.fold for row in conversation.utterances}
        assert conversation.file not in seen[fold - 1]
    figures = first.figures
    assert figures["n"] == sum(part["n"] for part in figures["by_column"].values()) == 72
    assert figures["baselines"]["tfidf"]["kappa"] == 1
    assert figures["baselines"]["majority"]["accuracy"] < 0.5


def test_a_role_that_is_coded_only_in_dev_or_test_breaks_nothing(recipe):
    def session(number):
        said = [Utterance(f"so {number}", "therapist", act=act) for act in "ab" * (number + 1)]
        lone = Utterance("yes", "client", act=None if number else "a")
        return Conversation(str(number), [*said, lone])

    figures = crossval(read_coded(map(session, range(3))), recipe, folds=3).figures
    assert figures["confusion"]["a"]["(no act)"] == 1


def chat(name, *acts):
    said = [Utterance(f"{name} Zebedee {n}", "Al", act=act) for n, act in enumerate(acts)]
    return Conversation(name, said, topic="Xylophones")


def test_no_checkpoint_holds_the_words_or_topics(recipe, tmp_path):
    checked = []

    def look(note):
        saved = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
        assert b"Zebedee" not in saved and b"Xylophones" not in saved
        checked.append(bool(saved))

    train(read_coded([chat("a", *"xy"), chat("b", *"xy")]), tmp_path, recipe, on_note=look)
    look("")
    assert checked == [False, True, True]


def test_crossval_refuses_a_parent_that_has_seen_the_data(model, lessons):
    with pytest.raises(TurndaError, match="trained on 6 of these"):
        crossval(read_coded(lessons), Recipe(start_from=str(model)), folds=2)


def test_a_child_keeps_what_its_parent_knew(make_pipeline, recipe, tmp_path):
    make_pipeline(window=16, gru_layers=2).to_disk(tmp_path / "0")
    mapping = {"acts": {"Ask": "x"}, "roles": {"host": "Al"}}
    for number, given in enumerate([mapping, None]):
        data = read_coded([chat(str(number), *"xy")], mapping=given)
        step = replace(recipe, start_from=str(tmp_path / str(number)))
        nlp = train(data, tmp_path / str(number + 1), step)
    network = nlp.get_pipe("turn_dialogue_act").tagger.network
    assert (network.settings.window, network.settings.gru_layers) == (16, 2)
    assert network.inventory.role_acts == {"host": ["Ask", "y"]}
    assert nlp.get_pipe("turn_dialogue_act").shim.encoder_rate == 0.4
    assert len(tagger_of(nlp).scheme.conversations) == 2
    assert tagger_of(nlp).scheme.mapping.acts["x"] == "Ask"


@pytest.mark.parametrize("epochs", [None, 1])
def test_a_batch_size_that_is_no_number(lessons, recipe, tmp_path, epochs):
    wrong = replace(recipe, epochs=epochs, overrides={"training.batcher.size": "big"})
    with pytest.raises(TurndaError, match="size"):
        train(read_coded(lessons), tmp_path, wrong)


def test_runs_in_two_threads_keep_their_own_output(recipe, tmp_path, monkeypatch):
    both, resume = Barrier(2, timeout=60), Trainer.resume

    def together(*arguments):
        both.wait()
        return resume(*arguments)

    def learn(acts):
        return tagger_of(train(read_coded([chat("a", *acts)]), tmp_path / acts, recipe)).acts

    monkeypatch.setattr(Trainer, "resume", together)
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(learn, ["ab", "xy"])) == [("a", "b"), ("x", "y")]
