"""What commit ae47a7f wrote must open whole. It wrote all of format-1/, from invented talk:

turnda train coded --mapping names.yml --timing --encoder TINY -o pipeline
turnda label talk -m pipeline -o labels.jsonl      # and labels.spacy
turnda label talk -m pipeline --mapping names.yml -o own-archive/
turnda label talk -o bundled-archive/
"""

import csv
import json
import os
import shutil
from pathlib import Path

import pytest
import spacy
import srsly
from spacy.tokens import DocBin

from spacy_turnda import Tagger, TurndaError, make_docs, read_conversations
from spacy_turnda.cli.app import main
from spacy_turnda.pipeline.factory import build_corpus

STORED = Path(__file__).with_name("format-1")
NAME = "turn_dialogue_act"
LABELS = [
    (row["act"], pytest.approx(row["confidence"], abs=2e-4))
    for row in srsly.read_jsonl(STORED / "labels.jsonl")
]


@pytest.fixture(autouse=True)
def copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))


def labels_of(docs):
    return [(doc._.dialogue_act, max(doc._.dialogue_act_scores.values())) for doc in docs]


def piped(nlp):
    return labels_of(nlp.pipe(doc for c in read_conversations("talk") for doc in make_docs(nlp, c)))


def test_the_pipeline_gives_its_labels_also_once_it_is_saved_again():
    talks = Tagger.load("pipeline").label(read_conversations("talk"))
    assert [(u.predicted_act, u.confidence) for c in talks for u in c.utterances] == LABELS
    nlp = spacy.load("pipeline")
    assert piped(nlp) == LABELS
    nlp.to_disk("again")
    assert piped(spacy.load("again")) == LABELS
    assert len(Tagger.load("again").scheme.conversations) == 6
    assert Tagger.load("again").scheme.signals.timing


def test_saving_it_again_removes_the_names():
    def shows_names(folder):
        return any(b"zebedee" in file.read_bytes() for file in Path(folder, NAME).iterdir())

    spacy.load("pipeline").to_disk("again")
    assert shows_names("pipeline") and not shows_names("again")


def test_its_bytes_load():
    nlp = spacy.blank("en")
    component = nlp.add_pipe(NAME, config={"precision": "float32"})
    component.from_bytes(Path("component.bytes").read_bytes())
    assert piped(nlp) == LABELS


def test_its_weights_are_refused_with_their_second_half_zeroed():
    file = Path("pipeline", NAME, "weights.safetensors")
    content = file.read_bytes()
    file.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))
    with pytest.raises(TurndaError, match="damaged"):
        spacy.load("pipeline")


def test_the_docbin_keeps_its_labels_gets_them_again_and_serves_as_a_corpus():
    nlp = spacy.load("pipeline")
    docs = list(DocBin().from_disk("labels.spacy").get_docs(nlp.vocab))
    assert labels_of(docs) == LABELS
    assert labels_of(nlp.pipe(docs)) == LABELS
    talks = nlp.get_pipe(NAME).read(build_corpus("labels.spacy")(nlp))
    assert [[u.act for u in talk.utterances] for talk in talks] == [
        [act for act, _ in half] for half in (LABELS[:10], LABELS[10:])
    ]


@pytest.mark.parametrize(
    "archive, options",
    [("own-archive", ["-m", "pipeline", "--mapping", "names.yml"]), ("bundled-archive", [])],
)
def test_an_unfinished_archive_goes_on(archive, options, capsys):
    def acts():
        with Path(archive, "b.csv").open() as file:
            return [row["act"] for row in csv.DictReader(file)]

    expected, journal = acts(), Path(archive, ".turnda-journal")
    settings, finished, _ = journal.read_text().splitlines()
    settings = settings.replace('"INPUT"', json.dumps(os.path.abspath("talk")))
    journal.write_text(f"{settings}\n{finished}")
    Path(archive, "b.csv").unlink()
    changed_at = int(json.loads(finished)[1].split()[1])
    os.utime("talk/a.csv", ns=(changed_at, changed_at))
    with pytest.raises(SystemExit, match="0"):
        main(["label", "talk", "-o", archive, *options])
    assert "keeping 1 finished part" in capsys.readouterr().err
    assert acts() == expected
