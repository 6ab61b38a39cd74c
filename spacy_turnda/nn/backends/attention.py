"""Attention within groups of tokens that lie end to end. All shapes are (rows, heads, width)."""

from collections.abc import Sequence

import numpy
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

# Tokens times tokens times head width. Above it, NumPy's BLAS starts threads that fight torch's.
MAX_SMALL_PRODUCT = 2**17

Runs = Sequence[tuple[int, int]]
"""Count and length of each stretch of equally long groups."""


def attend_by_runs(runs: Runs, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """Equally long groups form a batch as they lie. `query` may have one row for each group."""
    counts = [count for count, _ in runs]
    sizes = [count * length for count, length in runs]
    queries = query.split(sizes if len(query) == len(key) else counts)
    return torch.cat(list(map(_attend, counts, queries, key.split(sizes), value.split(sizes))))


@numpy.errstate(all="ignore")
def attend_without_gradients(runs: Runs, *parts: Tensor) -> Tensor:
    """As `attend_by_runs`, on a CPU. On a few tokens, NumPy's products are the faster."""
    query, key, value = [part.numpy() for part in parts]
    attended = numpy.empty(query.shape, query.dtype)
    end = asked = 0
    for count, length in runs:
        rows = slice(end, end + count * length)
        asking = rows if len(query) == len(key) else slice(asked, asked + count)
        end, asked = rows.stop, asking.stop
        run = query[asking], key[rows], value[rows]
        if length * length * query.shape[2] <= MAX_SMALL_PRODUCT:
            _attend_in_numpy(count, *run, attended[asking])
        else:
            attended[asking] = _attend(count, *map(torch.from_numpy, run)).numpy()
    return torch.from_numpy(attended)


def _attend(count: int, *parts: Tensor) -> Tensor:
    query, key, value = (part.view(count, -1, *part.shape[1:]).transpose(1, 2) for part in parts)
    if query.is_cpu and query.dtype == torch.bfloat16:
        # torch's fused kernel gains nothing from bfloat16 on a CPU, but its products do.
        attended = (query * query.shape[3] ** -0.5 @ key.mT).softmax(3) @ value
    else:
        attended = scaled_dot_product_attention(query, key, value)
    return attended.transpose(1, 2).flatten(0, 1)


def _attend_in_numpy(count: int, *parts: numpy.ndarray) -> None:
    """Writes into the last part."""
    heads, width = parts[0].shape[1:]
    query, key, value, out = [p.reshape(count, -1, heads, width).swapaxes(1, 2) for p in parts]
    # Keys first, so that the softmax runs along whole rows of memory and not a few numbers.
    scores = numpy.empty((key.shape[2], *query.shape[:3]), query.dtype)
    numpy.matmul(key, query.swapaxes(2, 3), out=scores.transpose(1, 2, 0, 3))
    scores -= numpy.maximum.reduce(scores)
    scores *= width**-0.5
    numpy.exp(scores, out=scores)
    scores /= numpy.add.reduce(scores)
    numpy.matmul(scores.transpose(1, 2, 3, 0), value, out=out)
