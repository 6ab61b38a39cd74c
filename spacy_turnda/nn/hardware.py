"""Which reduced precisions this machine runs faster than float32."""

from functools import cache

import torch

from .int8 import sums_exactly


@cache
def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # oneDNN also accepts bfloat16 that it has to emulate, so ask the processor too.
    return (
        device.type == "cpu"
        and torch.backends.mkldnn.is_available()
        and torch.cpu._is_avx512_bf16_supported()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )


@cache
def has_fast_int8(device: torch.device) -> bool:
    if device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return False
    processor = torch.cpu.get_capabilities()
    return bool(processor.get("avx512_vnni") or processor.get("avx_vnni")) and sums_exactly()
