"""Timing work on the GPU's default stream, which PyTorch, CuPy and tilewave share."""

import functools
import statistics
import timeit
from collections.abc import Callable
from typing import Any

import tilewave as tw
from tilewave.bench.harness import Timer, Unavailable, optional_module

# About 200 µs: the GPU is kept busy while the host queues the work, so that launching is not in the figure.
HEAD_START_CYCLES = 400_000


@functools.cache
def require_torch() -> Any:
    """PyTorch, which holds the arrays and the events. Raises Unavailable without it or a GPU."""
    if len(tw.devices()) < 2:
        raise Unavailable("there is no GPU")
    torch = optional_module("torch")
    if torch is None or not torch.cuda.is_available():
        raise Unavailable("it needs PyTorch with CUDA")
    return torch


@functools.cache
def _larger_than_cache() -> Any:
    torch = require_torch()
    return torch.empty(
        4 * torch.cuda.get_device_properties(0).L2_cache_size, dtype=torch.uint8, device="cuda"
    )


def timer(call: Callable[[], object], before: Callable[[], object] | None = None) -> Timer:
    """Times one `call` with events, after flushing the L2 cache. `before` runs first, untimed."""
    torch = require_torch()
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))

    def once() -> float:
        if before:
            before()
        torch.cuda._sleep(HEAD_START_CYCLES)
        _larger_than_cache().zero_()
        start.record()
        call()
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end)) * 1e-3

    def sample() -> float:
        """Every second launch takes 0.5 µs longer on an H100, so this averages one of each."""
        first = once()
        if before:
            before()
        call()
        torch.cuda._sleep(1)
        return (first + once()) / 2

    return sample


def host_timer(call: Callable[[], object]) -> Timer:
    """Times what `call` costs the host, in a burst too short to fill the GPU's queue."""
    torch = require_torch()
    loop = timeit.Timer(call)

    def sample() -> float:
        torch.cuda.synchronize()
        return loop.timeit(200) / 200

    return sample


def peak_memory(call: Callable[[], object]) -> int:
    """The most bytes that `call` holds of PyTorch's allocator, which serves results and workspace."""
    cuda = require_torch().cuda
    cuda.reset_peak_memory_stats()
    before = cuda.memory_allocated()
    call()
    return int(cuda.max_memory_allocated() - before)


@functools.cache
def bandwidth() -> float:
    """Bytes read and written per second by a copy that is long enough to hide its own start."""
    torch = require_torch()
    source = torch.randn(1 << 28, device="cuda")
    copy = timer(functools.partial(torch.empty_like(source).copy_, source))
    return 2 * int(source.nbytes) / statistics.median(copy() for _ in range(21))


def floor(moved_bytes: int) -> Timer:
    """The time to read and write `moved_bytes` in all at this run's bandwidth."""
    return lambda: moved_bytes / bandwidth()
