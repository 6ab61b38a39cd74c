"""Groups of tokens laid end to end, with no padding, and attention within each group."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, chain, groupby

import numpy
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from .attention import attend_by_runs, attend_without_gradients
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

    def attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """Attend within groups. All shapes are (rows, heads, head width).

        `query` has a row for each token, or a single row for each group.
        """
        if query.is_cuda and query.dtype == torch.bfloat16 and query.shape[2] % 8 == 0:
            return self._attend_at_once(query, key, value)
        if query.dtype == torch.bfloat16 and not self.shared:
            # On a CPU, attention over a few tokens gains nothing from bfloat16.
            with torch.autocast(self.device.type, enabled=False):
                return self.attend(query.float(), key.float(), value.float())
        if query.is_cpu and query.dtype == torch.float32 and not torch.is_grad_enabled():
            return attend_without_gradients(self.runs, query, key, value)
        return attend_by_runs(self.runs, query, key, value)

    def _attend_at_once(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """A GPU would spend its time launching one kernel for each run."""
        from torch.nn.attention.varlen import varlen_attn

        bounds, longest = self._bounds, max(self.lengths)
        if len(query) == len(key):
            attended = varlen_attn(query, key, value, bounds, bounds, longest, longest)
        else:
            singles = torch.arange(len(bounds), dtype=bounds.dtype, device=self.device)
            # A longest query of 1 would select a kernel for decoding, which has no gradient.
            attended = varlen_attn(query, key, value, singles, bounds, 2, longest)
        assert isinstance(attended, Tensor)
        return attended

    @cached_property
    def _bounds(self) -> Tensor:
        return to_device(self.offsets, self.device, numpy.int32)

    def _cls_rows(self) -> numpy.ndarray:
        if not self.shared:
            return self.offsets[:-1]
        placed = zip(self.offsets, self.groups, strict=False)
        return numpy.concatenate([offset + group.starts for offset, group in placed])
