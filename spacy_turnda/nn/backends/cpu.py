"""CPUs: int8 products, two batches at once, NumPy for short attention, and our own GRU steps."""

import math
from collections.abc import Callable, Iterable
from functools import cached_property

import torch
from torch import Tensor, nn

from ..packing import Packing, TimeOrder, batch_by_length
from ..tokens import Group
from .attention import attend_by_runs, attend_without_gradients
from .base import Backend
from .int8 import sums_exactly, with_int8_products
from .lanes import LANES, map_in_lanes
from .recurrence import read_step_by_step

# In labelling, a batch's activations should stay in the processor's cache.
BATCH_VALUES = 1024 * 384
TRAINING_BATCH_TOKENS = 8192
# How a private operator fails once a torch release has dropped it or changed its arguments.
OPERATOR_ERRORS = (AttributeError, RuntimeError, TypeError)


class CpuBackend(Backend):
    # Its rounding differs between batches, and a label must not depend on its neighbours.
    labels_in_bfloat16 = False
    trains_gru_in_bfloat16 = True
    # A dense gradient would be a new table at every step, which is slow to allocate.
    sparse_word_gradients = True
    gains_from_frozen_cache = True
    call_tokens = 128

    def __init__(self, device: torch.device) -> None:
        super().__init__(device)
        try:
            # oneDNN also accepts bfloat16 that it has to emulate, so ask the processor too.
            self.has_fast_bfloat16 = (
                torch.cpu._is_avx512_bf16_supported()
                and torch.ops.mkldnn._is_mkldnn_bf16_supported()
            )
        except OPERATOR_ERRORS:
            self.has_fast_bfloat16 = False

    @cached_property
    def has_fast_int8(self) -> bool:
        try:
            processor = torch.cpu.get_capabilities()
            has_vnni = processor.get("avx512_vnni") or processor.get("avx_vnni")
            return bool(has_vnni) and sums_exactly()
        except OPERATOR_ERRORS:
            return False

    def batch(self, groups: list[Group], width: int, train: bool) -> list[list[Group]]:
        tokens = TRAINING_BATCH_TOKENS if train else BATCH_VALUES // width
        return batch_by_length(groups, tokens, 1 if torch.is_grad_enabled() else LANES)

    def map(
        self, encode: Callable[[list[Group]], Tensor], batches: list[list[Group]]
    ) -> Iterable[Tensor]:
        return map(encode, batches) if torch.is_grad_enabled() else map_in_lanes(encode, batches)

    def attend(self, packing: Packing, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        if query.dtype == torch.bfloat16 and not packing.shared:
            # Attention over a few tokens gains nothing from bfloat16.
            with self.bfloat16(False):
                return self.attend(packing, query.float(), key.float(), value.float())
        if query.dtype == torch.float32 and not torch.is_grad_enabled():
            return attend_without_gradients(packing.runs, query, key, value)
        return attend_by_runs(packing.runs, query, key, value)

    def dropout(self, values: Tensor, rate: float) -> Tensor:
        # At high rates, the threshold below could overflow.
        if rate > 0.5:
            return super().dropout(values, rate)
        # torch draws a random number for each value. One draw has bits enough for four.
        draws = torch.empty(math.ceil(values.numel() / 4), dtype=torch.int64)
        levels = draws.random_(-(2**63), None).view(torch.int16)[: values.numel()]
        kept = levels.view(values.shape) >= round((rate - 0.5) * 2**16)
        return values * kept.to(values.dtype) / (1 - rate)

    def read_gru(self, gru: nn.GRU, inputs: Tensor, order: TimeOrder, start: Tensor) -> Tensor:
        return read_step_by_step(gru, inputs, order, start)

    def quantize(self, transformer: nn.Module, has_windows: bool) -> nn.Module | None:
        if not self.has_fast_int8:
            return None
        # In float32, attention across a window would take as long as all the products.
        halved = has_windows and self.has_fast_bfloat16
        return with_int8_products(transformer, torch.bfloat16 if halved else torch.float32)
