"""What is particular to a processor. The rest of the network asks `backend_for` its device."""

from functools import cache

import torch

from .base import Backend
from .cpu import CpuBackend
from .cuda import CudaBackend


@cache
def backend_for(device: torch.device) -> Backend:
    return {"cpu": CpuBackend, "cuda": CudaBackend}.get(device.type, Backend)(device)
