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
    pool = _find_pool() if len(batches) >= LANES else None
    return (pool.map if pool else map)(torch.inference_mode()(compute), batches)


def run_in_a_lane(compute: Callable[[], Tensor]) -> Tensor:
    """For a long row of tiny steps, without gradients.

    On every thread, each step would wait for whichever core another program is using.
    """
    compute, pool = torch.inference_mode()(compute), _find_pool()
    return pool.submit(compute).result() if pool else compute()


def _find_pool() -> ThreadPoolExecutor | None:
    threads = torch.get_num_threads()
    with _starting:
        return None if threads % LANES else _start_pool(threads, os.getpid())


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
    # Each lane keeps its own count, but also changes the default for new threads. A spare thread
    # puts that back, since the caller's own count may differ from it.
    with ThreadPoolExecutor(1) as spare:
        default = spare.submit(torch.get_num_threads).result()
        list(pool.map(take_share, range(LANES)))
        spare.submit(torch.set_num_threads, default).result()
    return pool
