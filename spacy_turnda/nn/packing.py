"""Where each row lies when tokens, or utterances, are laid end to end with no padding."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, chain, groupby

import numpy
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from .tokens import Group


def to_device(values: ArrayLike, device: torch.device, dtype: type = numpy.int64) -> Tensor:
    """Send values without waiting for the work that a GPU has queued."""
    return torch.from_numpy(numpy.asarray(values, dtype)).to(device, non_blocking=True)


def batch_by_length(groups: Iterable[Group], tokens: int, lanes: int = 1) -> list[list[Group]]:
    """Sort groups by length, and cut them into even batches of up to about so many tokens.

    Several batches come as a multiple of `lanes`, so that no lane is left waiting.
    """
    ordered = sorted(groups, key=lambda group: len(group.ids))
    starts = list(accumulate((len(group.ids) for group in ordered), initial=0))
    total = starts.pop()
    count = 1 if total <= tokens // lanes else lanes * math.ceil(total / tokens / lanes)
    placed = groupby(zip(starts, ordered, strict=True), lambda pair: pair[0] * count // total)
    return [[group for _, group in batch] for _, batch in placed]


class Packing:
    """One batch of groups as flat tensors with a row for each token."""

    def __init__(self, groups: Sequence[Group], device: torch.device) -> None:
        self.groups = groups
        self.device = device
        self.lengths = [len(group.ids) for group in groups]
        self.offsets = numpy.cumsum([0, *self.lengths])
        self.shared = bool(groups[0].turns)
        """Whether the groups are windows."""
        self.runs = [(len(list(run)), length) for length, run in groupby(self.lengths)]

    @cached_property
    def ids(self) -> Tensor:
        ids = chain.from_iterable([group.ids for group in self.groups])
        return to_device(numpy.fromiter(ids, numpy.int64), self.device)

    @cached_property
    def positions(self) -> Tensor:
        """Each token's place in its group."""
        starts = self.offsets[:-1].repeat(self.lengths)
        return to_device(numpy.arange(len(starts)) - starts, self.device)

    @cached_property
    def cls_rows(self) -> Tensor:
        return to_device(self._cls_rows(), self.device)

    @cached_property
    def turns(self) -> Tensor:
        """In windows, each token's turn label."""
        turns = numpy.concatenate([group.turns for group in self.groups])
        lengths = numpy.diff(self._cls_rows(), append=self.offsets[-1])
        return to_device(turns.repeat(lengths), self.device)

    @cached_property
    def bounds(self) -> Tensor:
        return to_device(self.offsets, self.device, numpy.int32)

    def _cls_rows(self) -> numpy.ndarray:
        if not self.shared:
            return self.offsets[:-1]
        placed = zip(self.offsets, self.groups, strict=False)
        return numpy.concatenate([offset + group.starts for offset, group in placed])


class TimeOrder:
    """Rows reordered by time step, longest passage first, as a recurrence needs them.

    Row n comes twice: as 2n for the forward direction, and 2n + 1 for the backward one. Each
    step holds its forward rows and then its backward rows.
    """

    def __init__(self, lengths: Sequence[int], device: torch.device) -> None:
        sizes, count = numpy.asarray(lengths), sum(lengths)
        by_length = (-sizes).argsort(kind="stable")
        ahead = sizes.cumsum().repeat(sizes) - numpy.arange(1, count + 1)
        step = sizes.repeat(sizes) - 1 - ahead
        batch_sizes = numpy.bincount(step)
        bounds = 2 * batch_sizes.cumsum()
        rank = by_length.argsort().repeat(sizes)
        places = numpy.stack(
            [rank + (bounds - 2 * batch_sizes)[step], rank + (bounds - batch_sizes)[ahead]]
        )
        self.batch_sizes: list[int] = batch_sizes.tolist()
        self.passages = to_device(by_length, device)
        self.rows = to_device(places.T.ravel().argsort(), device)
        self.places = to_device(places, device)
        """(2, rows): where each direction has them."""
