"""Timing work on the host."""

import contextlib
import ctypes
import functools
import math
import re
import statistics
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np

import tilewave as tw
from tilewave.bench.harness import Timer

# A sample is the median of a few loops. Each is long enough to drown the clock's own cost, and so short that
# most escape another process, which takes the core for milliseconds at a time.
LOOP_SECONDS = 4e-4
MOST_LOOPS = 5
LONGEST_SAMPLE_SECONDS = 8e-3
LONGEST_SPIN_SECONDS = 0.3
# A longer call hardly depends on what the caches held before it.
LONGEST_WARMED_SECONDS = 20e-3


def loop_timer(loop: Callable[[int], float]) -> Timer:
    """`loop(count)` gives the seconds of so many calls. The count follows from the sample before."""
    seconds = math.inf

    def sample() -> float:
        nonlocal seconds
        if seconds < LONGEST_WARMED_SECONDS:
            loop(1)  # Or it would matter which contender ran last, and whose arrays it left in the cache.
        count = max(1, int(LOOP_SECONDS / seconds))
        loops = min(max(1, int(LONGEST_SAMPLE_SECONDS / seconds)), MOST_LOOPS)
        seconds = max(statistics.median(loop(count) for _ in range(loops)) / count, 1e-9)
        return seconds

    return sample


def timer(call: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> Timer:
    return loop_timer(timeit.Timer(call, timer=clock).timeit)


def _running_threads() -> int:
    count = 0
    for thread in Path("/proc/self/task").iterdir():
        with contextlib.suppress(OSError):  # It may have ended.
            count += (thread / "stat").read_text().rpartition(")")[2].split()[0] == "R"
    return count


def with_cores_to_itself(sample: Timer) -> Timer:
    """For work on several threads: another library's idle ones spin for a while, on the same cores."""

    def rested() -> float:
        deadline = time.monotonic() + LONGEST_SPIN_SECONDS
        while _running_threads() > 1 and time.monotonic() < deadline:
            time.sleep(1e-3)
        sample()  # Wakes its own threads.
        return sample()

    return rested


def _kernel_figure(name: str) -> int:
    return 1024 * int(re.findall(rf"{name}:\s*(\d+) kB", Path("/proc/self/status").read_text())[0])


def peak_memory(call: Callable[[], object]) -> int:
    """By how many bytes `call` grows the process at most."""
    tw.clear_plan_cache()  # Kept or freed memory would be used again unseen.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Lowers the recorded peak to the present size.
    before = _kernel_figure("VmRSS")
    call()
    return _kernel_figure("VmHWM") - before


def floor(moved_bytes: int) -> Timer:
    """A copy that reads and writes `moved_bytes` in all, and so meets the same level of cache."""
    source = np.ones(max(1, moved_bytes // 2), np.uint8)
    return timer(functools.partial(np.copyto, np.ones_like(source), source))
