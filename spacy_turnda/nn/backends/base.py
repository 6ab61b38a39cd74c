"""Each step in plain torch, which any device can run. A back end replaces what it does faster."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from ..packing import Packing, TimeOrder, batch_by_length
from ..tokens import Group
from .attention import attend_by_runs

BATCH_TOKENS = 65536


class Backend:
    has_fast_bfloat16 = False
    labels_in_bfloat16 = True
    trains_gru_in_bfloat16 = False
    sparse_word_gradients = False
    gains_from_frozen_cache = False
    """Whether reading the frozen layers' output from a disk is quicker than working it out."""
    call_tokens = 8192
    """What one more call of a padded encoder costs, in tokens."""

    def __init__(self, device: torch.device) -> None:
        self.device = device

    def bfloat16(self, wanted: bool) -> AbstractContextManager[object]:
        """A context in which products run in bfloat16, if that is wanted and fast."""
        enabled = wanted and self.has_fast_bfloat16
        if not (enabled or torch.is_autocast_enabled(self.device.type)):
            # Entering one for nothing would slow a lone call.
            return nullcontext()
        return torch.autocast(self.device.type, torch.bfloat16, enabled=enabled)

    def batch(self, groups: list[Group], width: int, train: bool) -> list[list[Group]]:
        """Batches of the size that suits this processor and an encoder of this width."""
        return batch_by_length(groups, BATCH_TOKENS)

    def map(
        self, encode: Callable[[list[Group]], Tensor], batches: list[list[Group]]
    ) -> Iterable[Tensor]:
        return map(encode, batches)

    def attend(self, packing: Packing, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """Attend within groups. All shapes are (rows, heads, head width).

        `query` has a row for each token, or a single row for each group.
        """
        return attend_by_runs(packing.runs, query, key, value)

    def dropout(self, values: Tensor, rate: float) -> Tensor:
        return nn.functional.dropout(values, rate)

    def read_gru(self, gru: nn.GRU, inputs: Tensor, order: TimeOrder, start: Tensor) -> Tensor:
        """(rows, 2 * width) from (rows, input width). `start` is (2, passages, width)."""
        rows = order.places[0].argsort()
        packed = PackedSequence(torch.embedding(inputs, rows), torch.tensor(order.batch_sizes))
        return torch.embedding(gru(packed, start)[0].data, rows.argsort())

    def quantize(self, transformer: nn.Module, has_windows: bool) -> nn.Module | None:
        """A faster, uncalibrated copy of a `PackedBert` for labelling, if there is one."""
        return None
