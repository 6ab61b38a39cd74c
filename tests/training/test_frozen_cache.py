import sqlite3
from contextlib import closing

import pytest
import torch

from spacy_turnda import InputError
from spacy_turnda.nn.encoder import Memo
from spacy_turnda.pipeline.component import find_component
from spacy_turnda.training import cache
from spacy_turnda.training.cache import FrozenCache

TEXTS = ["", "yes", *(f"did it arrive {number}?" for number in range(100))]


@pytest.fixture
def encoder(make_pipeline):
    return find_component(make_pipeline(tuned_layers=1)).tagger.network.encoder


@pytest.fixture
def filled(encoder, tmp_path):
    store = FrozenCache(tmp_path, encoder)
    store.fill(TEXTS)
    return store


def groups(encoder, texts=TEXTS):
    return encoder.group([texts], [[0] * len(texts)])


def vectors(encoder, store, texts=TEXTS):
    encoder.store = store
    return encoder(groups(encoder, texts), Memo(), train=False, exact=True)


def test_cached_vectors_are_those_worked_out_afresh(encoder, filled):
    expected = vectors(encoder, None)
    encoder.transformer.words.weight.zero_()
    torch.testing.assert_close(vectors(encoder, filled), expected, atol=0.1, rtol=0)


def test_a_text_that_is_not_there_is_worked_out(encoder, filled):
    assert torch.equal(vectors(encoder, filled, ["no"]), vectors(encoder, None, ["no"]))


def test_a_second_run_works_nothing_out(encoder, filled, monkeypatch):
    again = FrozenCache(filled.path.parent, encoder)
    monkeypatch.delattr(cache, "Packing")
    again.fill(TEXTS)
    assert torch.equal(again.read(groups(encoder)), filled.read(groups(encoder)))


@pytest.mark.parametrize(
    "changed, stale",
    [("words.weight", True), ("layers.0.merge.bias", True), ("layers.1.merge.bias", False)],
)
def test_other_frozen_weights_get_another_cache(encoder, filled, changed, stale):
    encoder.transformer.get_parameter(changed).data[0] += 1
    other = FrozenCache(filled.path.parent, encoder)
    other.fill([])
    assert (other.read(groups(encoder)) is None) == stale


@pytest.mark.parametrize(
    "settings",
    [{"tuned_layers": None}, {"tuned_layers": 2}, {"window": 64}, {"frozen_dropout": True}],
    ids=str,
)
def test_output_that_changes_between_epochs_is_not_cached(make_pipeline, settings):
    nlp = make_pipeline(**{"tuned_layers": 1} | settings)
    assert not find_component(nlp).tagger.network.encoder.cacheable


def test_an_interrupted_fill_leaves_whole_rows_and_goes_on(encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "BATCH_TOKENS", 1)
    store, batches = FrozenCache(tmp_path, encoder), [None] * 50
    with (
        encoder.transformer.register_forward_hook(lambda *_: batches.pop()),
        pytest.raises(IndexError),
    ):
        store.fill(TEXTS)
    assert store.read(groups(encoder)) is None
    with closing(sqlite3.connect(store.path)) as database:
        assert 0 < database.execute("SELECT count(*) FROM outputs").fetchone()[0] < 50
    store.fill(TEXTS)
    whole = FrozenCache(tmp_path / "whole", encoder)
    whole.fill(TEXTS)
    assert torch.equal(store.read(groups(encoder)), whole.read(groups(encoder)))


@pytest.mark.parametrize("kept", [0.5, 0.99])
def test_a_file_cut_short_is_never_used(encoder, filled, kept):
    content = filled.path.read_bytes()
    filled.path.write_bytes(content[: int(len(content) * kept)])
    with pytest.raises(InputError, match="delete it"):
        filled.fill(TEXTS)


def test_a_cache_deleted_during_a_run_is_done_without(encoder, filled):
    filled.path.unlink()
    assert torch.equal(vectors(encoder, filled), vectors(encoder, None))
