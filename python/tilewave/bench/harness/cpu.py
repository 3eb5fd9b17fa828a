"""Timing work on the host."""

import functools
import time
import timeit
from collections.abc import Callable

import numpy as np

from tilewave.bench.harness import Timer

# Long enough to drown the clock's own cost, short enough that few samples meet an interruption.
SAMPLE_SECONDS = 2e-3


def timer(call: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> Timer:
    """Times `call` in a loop whose length follows from the sample before."""
    loop = timeit.Timer(call, timer=clock)
    count = 1

    def sample() -> float:
        nonlocal count
        seconds = loop.timeit(count) / count
        count = max(1, int(SAMPLE_SECONDS / max(seconds, 1e-8)))
        return seconds

    return sample


def floor(moved_bytes: int) -> Timer:
    """A copy that reads and writes `moved_bytes` in all, and so meets the same level of cache."""
    source = np.ones(max(1, moved_bytes // 2), np.uint8)
    return timer(functools.partial(np.copyto, np.ones_like(source), source))
