import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import spacy
import srsly
import torch

from spacy_turnda import Conversation, InputError, Tagger, TurndaError, Utterance
from spacy_turnda.corpora import CORPORA
from spacy_turnda.nn.network import Passage
from spacy_turnda.pipeline.component import find_component
from spacy_turnda.pipeline.factory import build_corpus
from spacy_turnda.training.run import load_config
from spacy_turnda.workflow import evaluate
from spacy_turnda.workflow.bundle import calibrate
from spacy_turnda.workflow.convert import convert

ZIP = Path("assets") / CORPORA["ami"].file
TUNED = srsly.read_yaml(Path(__file__).parents[2] / "configs/corpora.yml")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def reply(ami_zip, monkeypatch):
    """What a loopback server, standing in for AMI's, will answer."""
    reply = {"status": 200, "body": ami_zip}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(reply["status"])
            if length := reply.get("length", len(reply["body"])):
                self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(reply["body"])

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        ami = CORPORA["ami"]
        download = replace(ami.download, url=f"http://127.0.0.1:{server.server_port}/ami.zip")
        monkeypatch.setitem(CORPORA, "ami", replace(ami, download=download))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield reply
        server.shutdown()


@pytest.mark.parametrize("change", [{}, {"length": None}], ids=["sized", "streamed"])
def test_convert_downloads_once(reply, change):
    reply |= change
    convert("ami")
    reply["status"] = 500
    convert("ami")
    nlp = spacy.blank("en")
    sizes = [
        len(build_corpus(f"corpus/ami/{split}.spacy")(nlp)) for split in ("train", "dev", "test")
    ]
    assert sizes == [294, 60, 60]


@pytest.mark.parametrize(
    "fault",
    [
        {"status": 404},
        {"body": b"PK\x03\x04", "length": 10**4},
        {"body": b"<html>Please log in</html>"},
    ],
    ids=["missing", "cut short", "not a zip"],
)
def test_a_failed_download_is_explained_and_tried_again(reply, ami_zip, fault):
    reply |= fault
    with pytest.raises(InputError, match=r"127\.0\.0\.1.* save it under this name"):
        convert("ami")
    assert not [path for path in Path().rglob("*") if path.is_file()]
    reply.update(status=200, body=ami_zip, length=None)
    convert("ami")
    assert ZIP.read_bytes() == ami_zip


def test_a_damaged_zip_that_someone_put_there_is_explained_and_kept(reply, ami_zip):
    ZIP.parent.mkdir()
    ZIP.write_bytes(ami_zip[:1000])
    with pytest.raises(InputError, match="damaged or cut short"):
        convert("ami")
    assert ZIP.exists()


def test_an_unknown_corpus_is_explained():
    with pytest.raises(TurndaError, match="Choose from: swda"):
        convert("sdwa")


@pytest.mark.parametrize("corpus, config", [(c, k) for c in TUNED for k in TUNED[c]])
def test_each_corpus_changes_settings_that_exist(corpus, config):
    for name in ["default", "paper", "small", "large"] if config == "all" else [config]:
        filled = spacy.util.load_model_from_config(
            load_config(name, TUNED[corpus][config]), auto_fill=True
        )
        assert spacy.registry.resolve(
            {"batcher": filled.config.interpolate()["training"]["batcher"]}
        )


def test_dailydialog_is_also_scored_without_what_training_repeats(tiny_pipeline, monkeypatch):
    seen, new = (Conversation(text, [Utterance(text, act="answer")]) for text in ("Yes.", "No."))
    monkeypatch.setattr(evaluate, "fetch_corpus", lambda _: {"train": [seen], "test": [seen, new]})
    figures = evaluate.evaluate(Tagger.load(tiny_pipeline), "dyda", "run")
    assert [figures[f"dyda bare{part}"]["n"] for part in ("", ", not in training")] == [2, 1]


@pytest.mark.parametrize("split, message", [("tset", "train, dev, test"), ("test", "no test")])
def test_a_split_that_is_not_there_is_explained(tiny_pipeline, monkeypatch, split, message):
    monkeypatch.setattr(evaluate, "fetch_corpus", lambda _: {"train": [], "dev": [], "test": []})
    with pytest.raises(TurndaError, match=message):
        evaluate.evaluate(Tagger.load(tiny_pipeline), "everyday", "run", split)


def test_calibration_tempers_a_model_that_is_sure_and_wrong(tiny_pipeline):
    network = find_component(spacy.load(tiny_pipeline)).tagger.network
    before = network([Passage([Utterance("yes")])], exact=True).logits
    wrong = Passage([Utterance("yes", act=network.inventory.acts[before.argmin()])])
    temperature = calibrate(network, [wrong])
    assert temperature > 1
    torch.testing.assert_close(network([wrong], exact=True).logits, before / temperature)
