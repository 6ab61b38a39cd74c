"""What training borrows from the caller's process, and gives back."""

import os
import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy
import torch

# Every packed batch has a new shape, and torch keeps a kernel for each of the last 1,024. They
# pin down gigabytes, though only one step's are used again. torch reads these on first use.
KERNEL_CACHES = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "160", "LRU_CACHE_CAPACITY": "16"}


@contextmanager
def training_environment() -> Iterator[None]:
    """Limit the kernel caches. Then unset that, and whatever libraries set as they loaded."""
    before = set(os.environ)
    os.environ.update({name: size for name, size in KERNEL_CACHES.items() if name not in before})
    try:
        yield
    finally:
        for name in set(os.environ) - before:
            os.environ.pop(name, None)


@contextmanager
def leaving_no_trace() -> Iterator[None]:
    """Afterwards the environment is as it was, and so are all the random number generators."""
    python_state, numpy_state = random.getstate(), numpy.random.get_state()
    try:
        with training_environment(), torch.random.fork_rng(range(torch.cuda.device_count())):
            yield
    finally:
        random.setstate(python_state)
        numpy.random.set_state(numpy_state)
