"""Two batches at once, each on half of torch's threads.

The steps between matrix products are too small to share out, so one batch leaves cores idle.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Barrier, Lock
from typing import TypeVar

import torch
from torch import Tensor

LANES = 2

Batch = TypeVar("Batch")
_starting = Lock()


def map_in_lanes(compute: Callable[[Batch], Tensor], batches: Sequence[Batch]) -> Iterator[Tensor]:
    """Like `map`, without gradients."""
    compute, threads = torch.inference_mode()(compute), torch.get_num_threads()
    if len(batches) < LANES or threads % LANES:
        return map(compute, batches)
    with _starting:
        pool = _start_pool(threads, os.getpid())
    return pool.map(compute, batches)


@cache
def _start_pool(threads: int, process: int) -> ThreadPoolExecutor:
    """One for each process, as a fork leaves the threads behind."""
    everyone = Barrier(LANES)

    def take_share(_: int) -> None:
        # A thread's first call adopts the default, which would undo the second.
        torch.get_num_threads()
        torch.set_num_threads(threads // LANES)
        everyone.wait()

    pool = ThreadPoolExecutor(LANES, "turnda")
    list(pool.map(take_share, range(LANES)))
    # Each lane keeps its own count, but has also changed the default for new threads.
    torch.set_num_threads(threads)
    return pool
