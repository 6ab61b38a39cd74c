"""NVIDIA GPUs: bfloat16, and attention over all groups in one kernel."""

import torch
from torch import Tensor

from ..packing import Packing
from .base import Backend


class CudaBackend(Backend):
    def __init__(self, device: torch.device) -> None:
        super().__init__(device)
        self.has_fast_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)

    def attend(self, packing: Packing, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        if query.dtype != torch.bfloat16 or query.shape[2] % 8:
            return super().attend(packing, query, key, value)
        try:
            # torch calls this a prototype, so a later release may move it.
            from torch.nn.attention.varlen import varlen_attn
        except ImportError:
            return super().attend(packing, query, key, value)
        bounds, longest = packing.bounds, max(packing.lengths)
        if len(query) == len(key):
            attended = varlen_attn(query, key, value, bounds, bounds, longest, longest)
        else:
            singles = torch.arange(len(bounds), dtype=bounds.dtype, device=self.device)
            # A longest query of 1 would select a kernel for decoding, which has no gradient.
            attended = varlen_attn(query, key, value, singles, bounds, 2, longest)
        assert isinstance(attended, Tensor)
        return attended
