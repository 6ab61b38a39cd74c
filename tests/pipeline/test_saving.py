import copy
import json
import pickle
import shutil
import sys

import pytest
import spacy
import torch
from numpy.testing import assert_allclose, assert_array_equal
from spacy.tokens import DocBin

from spacy_turnda import Tagger, TurndaError, make_docs
from spacy_turnda.acts import ACTS
from spacy_turnda.pipeline.component import find_component
from spacy_turnda.pipeline.docbin import docbin_rows, to_docbin
from spacy_turnda.tagger.storage import FILES

NAME = "turn_dialogue_act"


def through_disk(nlp, folder):
    nlp.to_disk(folder)
    return spacy.load(folder)


def through_bytes(nlp, _):
    return spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())


def through_source(nlp, folder):
    other = spacy.blank("en")
    other.add_pipe(NAME, name="acts", source=nlp)
    return through_disk(other, folder)


COPIES = {
    "disk": through_disk,
    "bytes": through_bytes,
    "source": through_source,
    "deepcopy": lambda nlp, _: copy.deepcopy(nlp),
    "pickle": lambda nlp, _: pickle.loads(pickle.dumps(nlp)),
}


@pytest.fixture
def saved(tiny_pipeline, tmp_path):
    return shutil.copytree(tiny_pipeline, tmp_path / "saved")


@pytest.mark.parametrize("way", COPIES)
@pytest.mark.parametrize("precision", ["float32", "auto"])
def test_a_copy_gives_the_same_scores(make_pipeline, scores, tmp_path, way, precision):
    nlp = make_pipeline(precision=precision, turns="concat", gru_layers=2)
    expected = scores(nlp)
    copied = COPIES[way](nlp, tmp_path)
    assert find_component(copied).labels == find_component(nlp).labels
    assert_array_equal(scores(copied), expected)


@pytest.mark.parametrize("way", ["disk", "pickle"])
def test_the_bundled_model_can_be_copied_before_its_first_use(scores, tmp_path, way):
    nlp = spacy.blank("en")
    nlp.add_pipe(NAME)
    assert_array_equal(scores(COPIES[way](nlp, tmp_path)), scores(nlp))


def test_bundled_weights_load_on_first_use_only(tiny_pipeline, monkeypatch):
    nlp = spacy.blank("en")
    nlp.add_pipe(NAME)
    labels = nlp.meta["labels"][NAME]
    assert sorted(labels) == sorted(ACTS)
    assert not find_component(nlp).shim.is_loaded
    assert list(nlp("Hello")._.dialogue_act_scores) == labels
    monkeypatch.setattr("spacy_turnda.tagger.tagger.BUNDLED", None)
    assert spacy.load(tiny_pipeline)("Hello")._.dialogue_act


def test_docbin_keeps_inputs_and_results(nlp, talk, scores):
    docs = list(nlp.pipe(make_docs(nlp, [*talk, ("Ben", "")])))
    stock = DocBin(docs=docs, store_user_data=True).to_bytes()
    assert to_docbin(docs).to_bytes() == stock
    restored = list(DocBin().from_bytes(stock).get_docs(nlp.vocab))
    assert_array_equal(scores(nlp, restored), scores(nlp, docs))
    rows = list(docbin_rows(DocBin().from_bytes(stock)))
    assert rows == [(doc.text, doc.user_data) for doc in docs]


def test_loading_unpickles_nothing_and_opens_no_connection(nlp, saved, monkeypatch):
    events, data = [], nlp.to_bytes()
    # An audit hook cannot be removed, so it watches only while this list has names.
    watched = ["pickle.find_class", "socket.connect", "socket.getaddrinfo"]
    sys.addaudithook(lambda event, _: event in watched and events.append(event))
    monkeypatch.delattr(torch, "load")
    try:
        assert spacy.load(saved).from_bytes(data)("yes")._.dialogue_act
    finally:
        watched.clear()
    assert not events


def test_loading_leaves_the_random_numbers_alone(tiny_pipeline):
    before = torch.get_rng_state()
    spacy.load(tiny_pipeline)("yes")
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize("name", [*FILES, "cfg"])
@pytest.mark.parametrize("damage", ["missing", "cut short", "pickle", "other JSON"])
def test_a_damaged_model_is_refused(saved, name, damage):
    file = saved / NAME / name
    content = file.read_bytes()
    file.unlink()
    if damage != "missing":
        cut = content[: len(content) // 2]
        file.write_bytes({"cut short": cut, "pickle": pickle.dumps({})}.get(damage, b"[]"))
    with pytest.raises(TurndaError, match="dialogue act model"):
        spacy.load(saved)


def test_a_newer_format_is_refused(saved):
    file = saved / NAME / "network.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format_version": 99}))
    with pytest.raises(TurndaError, match="Upgrade"):
        spacy.load(saved)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("damage", ["second half zeroed", "one digit"])
def test_a_model_that_still_parses_but_has_changed_is_refused(saved, name, damage):
    file = saved / NAME / name
    content = file.read_bytes()
    half, digit = len(content) // 2, content.rindex(b"1")
    zeroed = content[:half] + bytes(len(content) - half)
    file.write_bytes(content[:digit] + b"2" + content[digit + 1 :] if "digit" in damage else zeroed)
    for load in (spacy.load, Tagger.load):
        with pytest.raises(TurndaError, match="damaged"):
            load(saved)


def test_line_ends_that_git_changed_are_no_damage(saved, nlp, scores):
    file = saved / NAME / "network.json"
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert_array_equal(scores(spacy.load(saved)), scores(nlp))


def test_compact_weights_load_into_the_float_model(nlp, scores, tmp_path):
    shim, expected = find_component(nlp).shim, scores(nlp)
    shim.tagger.save(tmp_path, compact=True)
    shim.tagger = Tagger.load(tmp_path, "cpu")
    assert {parameter.dtype for parameter in shim.tagger.network.parameters()} == {torch.float32}
    assert_allclose(scores(nlp), expected, atol=0.02)


def test_a_path_that_is_no_dialogue_act_pipeline_is_named(tmp_path):
    with pytest.raises(TurndaError, match="Cannot load the model"):
        Tagger.load(tmp_path)
    spacy.blank("en").to_disk(tmp_path)
    with pytest.raises(TurndaError, match="has no"):
        Tagger.load(tmp_path)


@pytest.mark.parametrize("place", ["first", "last"])
def test_another_component_changes_nothing(nlp, talk, scores, tmp_path, place):
    expected = scores(nlp)
    nlp.add_pipe("sentencizer", **{place: True})
    nlp, docs = through_disk(nlp, tmp_path), make_docs(nlp, talk)
    assert_array_equal(scores(nlp, docs, batch_size=2), expected)
    assert all(doc.has_annotation("SENT_START") for doc in docs)
