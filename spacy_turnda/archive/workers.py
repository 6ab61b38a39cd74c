"""Local processes or a Dask cluster, behind the standard library's Executor."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, ProcessPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

from ..errors import TurndaError

WAIT_SECONDS = 10


class Workers(NamedTuple):
    executor: Executor
    size: Callable[[], int]
    """How many chunks can run at once. A cluster can grow during a run."""


@contextmanager
def local_workers(jobs: int) -> Iterator[Workers]:
    # torch's thread pool does not survive a fork.
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker, (jobs,))
    try:
        # A process starts at its first task. These let them import while the parent does.
        for _ in range(jobs):
            pool.submit(int)
        yield Workers(pool, lambda: jobs)
    except BrokenExecutor:
        raise TurndaError("A worker process died. If memory ran out, use fewer --jobs.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(jobs: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    import torch

    from .. import tagger  # noqa: F401

    threads = max(1, torch.get_num_threads() // jobs)
    torch.set_num_threads(threads)
    os.environ["RAYON_NUM_THREADS"] = str(threads)


def _end_with_parent() -> None:
    """After `kill -9`, a pool's workers would wait for work for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@contextmanager
def cluster_workers(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client, KilledWorker
    except ModuleNotFoundError:
        raise TurndaError("--scheduler needs Dask: pip install 'spacy-turnda[dask]'") from None
    try:
        client = Client(address, timeout=WAIT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TurndaError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        try:
            executor = client.get_executor(pure=False)
            yield Workers(executor, lambda: max(1, sum(client.nthreads().values())))
        except KilledWorker:
            raise TurndaError("One chunk ended several Dask workers. See their logs.") from None
        except CancelledError:
            raise TurndaError(f"The Dask scheduler at {address} dropped the work.") from None
        except ModuleNotFoundError as error:
            raise TurndaError(f"{error}. Every Dask process needs spacy-turnda.") from None
