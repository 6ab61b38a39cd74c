import numpy
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_turnda.nn.backends.attention import attend_by_runs, attend_without_gradients
from spacy_turnda.nn.bert import dropout
from spacy_turnda.nn.packing import batch_by_length
from spacy_turnda.nn.padded import split_for_padding
from spacy_turnda.nn.tokens import Group

quick = settings(derandomize=True, deadline=None, max_examples=40)
# With heads of width 32, lengths above 64 leave NumPy for torch.
runs = st.lists(st.tuples(st.integers(1, 4), st.integers(1, 80)), min_size=1, max_size=4)


def make_parts(runs, cls_only):
    torch.manual_seed(0)
    query, key, value = torch.randn(sum(n * length for n, length in runs), 3, 3, 32).unbind(1)
    return query[: sum(n for n, _ in runs)] if cls_only else query, key, value


@quick
@given(runs, st.booleans())
def test_numpy_attends_as_torch_does(runs, cls_only):
    parts = make_parts(runs, cls_only)
    torch.testing.assert_close(attend_without_gradients(runs, *parts), attend_by_runs(runs, *parts))


@quick
@given(runs, st.booleans())
def test_a_group_gets_the_very_same_bits_alone(runs, cls_only):
    query, key, value = make_parts(runs, cls_only)
    length = runs[-1][1]
    asking = 1 if cls_only else length
    parts = query[-asking:].clone(), key[-length:].clone(), value[-length:].clone()
    together = attend_without_gradients(runs, query, key, value)
    assert torch.equal(attend_without_gradients([(1, length)], *parts), together[-asking:])


@pytest.mark.parametrize("cls_only", [False, True])
def test_bfloat16_attends_as_float32_does(cls_only):
    runs = [(2, 5), (1, 70)]
    parts = make_parts(runs, cls_only)
    halved = attend_by_runs(runs, *(part.bfloat16() for part in parts))
    torch.testing.assert_close(halved.float(), attend_by_runs(runs, *parts), atol=0.03, rtol=0)


@pytest.mark.parametrize("rate", [0.1, 0.5, 1.0])
def test_dropout_drops_its_share_of_every_column_and_scales_the_rest(rate):
    torch.manual_seed(0)
    dropped = dropout(torch.ones(20_001, 7), rate)
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([rate] * 7, abs=0.015)
    assert torch.allclose(dropped[dropped != 0] * (1 - rate), torch.ones(()))


def test_extreme_scores_neither_overflow_nor_trip_a_strict_numpy():
    query, key, value = make_parts([(2, 5)], False)
    with numpy.errstate(all="raise"):
        attended = attend_without_gradients([(2, 5)], query * 1000, key, value)
    expected = attend_by_runs([(2, 5)], query * 1000, key, value)
    torch.testing.assert_close(attended, expected, atol=1e-3, rtol=0)


@quick
@given(st.lists(st.integers(2, 12), max_size=200), st.integers(1, 3))
def test_batches_are_sorted_even_and_keep_every_lane_busy(lengths, lanes):
    groups = [Group((number,) * length) for number, length in enumerate(lengths)]
    batches = batch_by_length(groups, 120, lanes)
    assert [group for batch in batches for group in batch] == sorted(
        groups, key=lambda g: len(g.ids)
    )
    sizes = [sum(len(group.ids) for group in batch) for batch in batches]
    assert len(batches) == 1 or len(batches) % lanes == 0
    assert all(size < 120 + 12 and size > max(sizes) - 2 * 12 for size in sizes)


@quick
@given(st.lists(st.integers(2, 256), min_size=1, max_size=60), st.integers(0, 500))
def test_splitting_keeps_the_order_and_never_costs_more(lengths, call):
    for order in (lengths, sorted(lengths)):
        batches = split_for_padding(order, call)
        assert [length for batch in batches for length in batch] == order
        cost = sum(call + len(batch) * max(batch) for batch in batches)
        assert cost <= call + len(order) * max(order)
