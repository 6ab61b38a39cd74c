import os
import subprocess
import sys
from pathlib import Path

import numpy
import pytest
import spacy
import torch

from spacy_turnda import make_docs, read_conversations
from spacy_turnda.nn import encoder
from spacy_turnda.nn.backends import backend_for

EXAMPLE = Path(__file__).parents[2] / "examples" / "meeting.vtt"
CPU = torch.device("cpu")
needs_int8 = pytest.mark.skipif(not backend_for(CPU).has_fast_int8, reason="needs VNNI")


def bundled(precision="auto"):
    nlp = spacy.blank("en")
    nlp.add_pipe("turn_dialogue_act", config={"precision": precision})
    return nlp


def scores(nlp, before=()):
    docs = make_docs(nlp, next(read_conversations(EXAMPLE)))
    return nlp.get_pipe("turn_dialogue_act").predict([*before, *docs])[len(before) :]


@pytest.fixture(scope="module")
def exact():
    return scores(bundled("float32"))


@needs_int8
def test_int8_is_used_and_stays_close_to_float32(exact):
    fast = scores(bundled())
    assert 0 < abs(fast - exact).sum(1).mean() / 2 < 0.01
    assert (fast.argmax(1) == exact.argmax(1)).mean() > 0.98


@needs_int8
def test_int8_scores_ignore_neighbours_and_thread_count():
    nlp = bundled()
    alone = scores(nlp)
    neighbours = make_docs(nlp, [f"{'WOW!!! ' * n}字 {n}" for n in range(60)])
    numpy.testing.assert_allclose(scores(nlp, neighbours), alone, atol=1e-5)
    threads = torch.get_num_threads()
    torch.set_num_threads(threads + 1)
    try:
        numpy.testing.assert_allclose(scores(bundled()), alone, atol=1e-5)
    finally:
        torch.set_num_threads(threads)


def test_an_encoder_that_int8_would_distort_runs_in_float32(exact, monkeypatch):
    monkeypatch.setattr(encoder, "MAX_INT8_ERROR", 1e-4)
    numpy.testing.assert_array_equal(scores(bundled()), exact)


@pytest.mark.parametrize("how", ["missing", "other arguments"])
@pytest.mark.parametrize(
    "owner, name",
    [
        (torch.ops.onednn, "qlinear_prepack"),
        (torch.ops.onednn, "qlinear_pointwise"),
        (torch.cpu, "get_capabilities"),
    ],
)
def test_without_a_private_operator_labels_come_in_float32(exact, monkeypatch, owner, name, how):
    monkeypatch.setattr(owner, name, object() if how == "missing" else lambda wanted: None)
    monkeypatch.delattr(torch.cpu, "_is_avx512_bf16_supported")
    backend_for.cache_clear()
    try:
        numpy.testing.assert_array_equal(scores(bundled()), exact)
        assert not backend_for(CPU).has_fast_bfloat16
    finally:
        backend_for.cache_clear()


def test_int8_is_not_used_where_onednn_may_not_use_vnni():
    code = "import torch, spacy_turnda.nn.backends as b"
    code += "; print(b.backend_for(torch.device('cpu')).has_fast_int8)"
    capped = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    assert subprocess.check_output([sys.executable, "-c", code], env=capped).strip() == b"False"


@needs_int8
def test_windows_in_int8_stay_close_to_float32_and_ignore_neighbours(make_pipeline):
    nlp = make_pipeline(window=128, precision="auto")
    alone = scores(nlp)
    assert 0 < abs(alone - scores(make_pipeline(window=128))).sum(1).mean() / 2 < 0.01
    neighbours = make_docs(nlp, [f"{'yes ' * (n % 7)}{n}" for n in range(400)])
    numpy.testing.assert_allclose(scores(nlp, neighbours), alone, atol=1e-5)
