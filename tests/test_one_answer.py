"""Every interface labels alike, with a model that has roles, repetition, timing and a column."""

import csv
import io
import json
import random
import sys
from dataclasses import replace

import pandas
import polars
import pytest
import spacy
import srsly
from spacy.tokens import DocBin
from spacy.training import Example
from starlette.testclient import TestClient

from spacy_turnda import LiveConversation, Tagger, make_docs, read_conversations, to_frame
from spacy_turnda.cli.app import main
from spacy_turnda.coding import Recipe, evaluate, prepare, read_coded, train
from spacy_turnda.pipeline.labelling import label_conversations
from spacy_turnda.service.app import make_app
from spacy_turnda.service.limits import Limits
from spacy_turnda.signals import SignalSettings
from spacy_turnda.signals.echo import ECHO

NAME = "turn_dialogue_act"
MAPPING = {
    "roles": {"teacher": ["Ms Okonkwo"], "student": ["Zebedee"]},
    "other_speakers": "student",
}
TEACHER = {"what is it ?": "Question", "so it is red": "Revoicing"}
STUDENT = {"it is red": "Answer", "no no": "Refusal"}
# Ana and Cy are students only once the teacher has spoken, and Bo only from his second row.
SPEAKERS = ["Ana", "Cy", "Ana", "ms okonkwo", "Zebedee", "Bo", "Ms Okonkwo", "Bo", "Ana"]


def lesson(seed, speakers):
    draw, rows = random.Random(seed), []
    for number, speaker in enumerate(speakers):
        text, act = draw.choice([*(TEACHER if "okonkwo" in speaker.lower() else STUDENT).items()])
        start = 3.0 * number + draw.randint(0, 2)
        times = {"start": start, "end": start + draw.randint(1, 4)}
        rows.append({"speaker": speaker, "text": text, **times, "act": act})
    return rows


SAID = [{k: v for k, v in row.items() if k != "act"} for row in lesson(9, SPEAKERS)]
SAID[7]["role"] = "Teacher"


@pytest.fixture(scope="module")
def model(tmp_path_factory, tiny_pipeline):
    frame = pandas.DataFrame(
        row | {"lesson": seed, "mood": ["calm", "tense"][len(row["text"]) % 2]}
        for seed in range(6)
        for row in lesson(seed, ["Ms Okonkwo", "Zebedee", "Ana"] * 5)
    )
    signals = SignalSettings(timing=True, columns=("mood",))
    data = read_coded(frame, mapping=MAPPING, signals=signals)
    quick = {"training.optimizer.learn_rate.peak": 0.01, "training.batcher.size": 16}
    folder = tmp_path_factory.mktemp("model")
    train(data, folder, Recipe(start_from=str(tiny_pipeline), epochs=1, overrides=quick))
    return folder


@pytest.fixture
def nlp(model):
    return spacy.load(model)


@pytest.fixture
def command(model, tmp_path, monkeypatch, capsys):
    """The labels that `turnda label` prints for these rows."""

    def command(rows, *options):
        srsly.write_jsonl(tmp_path / "talk.jsonl", rows)
        stdin = io.BytesIO((tmp_path / "talk.jsonl").read_bytes())
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stdin))
        with pytest.raises(SystemExit, match="0"):
            main(["label", "-m", str(model), *map(str, options)])
        return of_rows(csv.DictReader(capsys.readouterr().out.splitlines()))

    return command


def talk(rows):
    return next(read_conversations(pandas.DataFrame(rows)))


def of_docs(docs):
    return [(doc._.dialogue_act, max(doc._.dialogue_act_scores.values())) for doc in docs]


def of_rows(rows):
    return [(row["act"], float(row["confidence"])) for row in rows]


def of_talks(talks):
    return [(u.predicted_act, u.confidence) for one in talks for u in one.utterances]


def about(labels):
    return [(act, pytest.approx(confidence, abs=2e-4)) for act, confidence in labels]


def test_whole_conversations(model, nlp, command, tmp_path):
    tagger = Tagger.load(model)
    expected = about(of_talks(tagger.label([talk(SAID)])))
    client = TestClient(make_app(tagger, limits=Limits()), base_url="http://localhost")
    command(SAID, "-o", tmp_path / "out.spacy")
    coded = [row | {"act": "Answer"} for row in SAID]
    logits = nlp.get_pipe(NAME).model.predict([talk(SAID)]).softmax(1).max(1)
    answers = {
        "nlp.pipe": of_docs(nlp.pipe(make_docs(nlp, talk(SAID)))),
        "prepared": of_docs(nlp.pipe(make_docs(nlp, next(prepare(nlp, [talk(SAID)]))))),
        "frames": of_rows(
            to_frame(nlp.pipe(make_docs(nlp, polars.DataFrame(SAID)))).to_dict("records")
        ),
        "Thinc": [
            (tagger.acts[n], p) for p, n in zip(*(it.tolist() for it in logits), strict=True)
        ],
        "label_conversations": of_talks(label_conversations(nlp, [talk(SAID)])),
        "evaluate": of_talks(evaluate(nlp, [talk(coded)]).conversations),
        "command": command(SAID),
        "workers": command(SAID, "--jobs", 2),
        "DocBin": of_docs(DocBin().from_disk(tmp_path / "out.spacy").get_docs(nlp.vocab)),
        "service": of_rows(client.post("/label", json={"utterances": SAID}).json()["utterances"]),
    }
    assert answers == dict.fromkeys(answers, expected)


def test_live_conversations(model, nlp, command):
    tagger = Tagger.load(model)
    so_far = [of_talks(tagger.label([talk(SAID[: n + 1])])) for n in range(len(SAID))]
    client = TestClient(make_app(tagger, limits=Limits()), base_url="http://localhost")
    live = LiveConversation(nlp)
    with client.websocket_connect("ws://localhost/live") as socket:
        for row, expected in zip(SAID, map(about, so_far), strict=True):
            socket.send_text(json.dumps(row | {"revise": 20}))
            answer = socket.receive_json()
            assert of_rows([*answer["revised"], answer]) == expected
            assert of_docs([live.add(**row)]) == expected[-1:]
            assert of_docs(live.revise(20)) == expected
    assert command(SAID, "--live") == about(labels[-1] for labels in so_far)


def test_each_kind_of_input_changes_the_answer(model):
    def scores(rows):
        return Tagger.load(model).score([talk(rows)])

    renamed = [row | {"speaker": f"not {row['speaker']}"} for row in SAID]
    untimed = [row | {"start": None, "end": None} for row in SAID]
    unrepeated = talk(SAID)
    unrepeated.utterances = [
        replace(u, signals=dict.fromkeys(ECHO, 0)) for u in unrepeated.utterances
    ]
    tense = [row | {"mood": "tense"} for row in SAID]
    for other in (*map(scores, [renamed, untimed, tense]), Tagger.load(model).score([unrepeated])):
        assert abs(other - scores(SAID)).max() > 1e-3


def test_a_column_reaches_the_model_through_docs_too(nlp, command):
    rows = [row | {"mood": "tense"} for row in SAID]
    assert of_docs(nlp.pipe(make_docs(nlp, pandas.DataFrame(rows)))) == about(command(rows))


def test_workers_get_a_mapping_given_to_the_command(command, tmp_path):
    (tmp_path / "new.yml").write_text("roles:\n  teacher: [Ana]\n")
    mapped = command(SAID, "--mapping", tmp_path / "new.yml")
    assert mapped[0][0] in TEACHER.values() and command(SAID)[0][0] in STUDENT.values()
    assert command(SAID, "--mapping", tmp_path / "new.yml", "--jobs", 2) == about(mapped)


def test_an_update_sees_what_labelling_sees(nlp):
    seen = []
    nlp.get_pipe(NAME).tagger.network.register_forward_pre_hook(
        lambda _, inputs: seen.append([(u.role, u.signals) for u in inputs[0][0].utterances])
    )
    docs = make_docs(nlp, talk([row | {"act": "Answer"} for row in SAID]))
    nlp.update([Example(doc, doc) for doc in reversed(docs)])
    list(nlp.pipe(docs))
    in_update, in_labelling = seen
    assert in_update == in_labelling
    assert in_update[1][0] == "student"
    assert {*ECHO, "timing:pause"} <= in_update[1][1].keys()


def test_no_file_of_the_model_shows_a_name(model):
    saved = b"".join(file.read_bytes().lower() for file in model.rglob("*") if file.is_file())
    assert b"teacher" in saved
    assert b"okonkwo" not in saved + spacy.load(model).to_bytes() and b"zebedee" not in saved


def test_a_child_model_knows_its_parents_speakers_and_its_own(model, tmp_path):
    rows = lesson(1, ["Ms Okonkwo", "Ana"] * 6)
    data = read_coded([talk(rows)], mapping={"roles": {"teacher": ["Quigley"]}})
    train(data, tmp_path, Recipe(start_from=str(model), epochs=1))
    said = talk([{"speaker": name, "text": "so"} for name in ("Quigley 2", "Ms Okonkwo", "Al")])
    roles = [u.role for u in Tagger.load(tmp_path).set_roles(said).utterances]
    assert roles == ["teacher", "teacher", "student"]
    assert b"quigley" not in (tmp_path / NAME / "network.json").read_bytes()
