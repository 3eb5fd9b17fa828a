"""Each kind of work at one size and at ten times it. The peer is what the smaller one predicts."""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import tilewave as tw
from tilewave.bench import fusion_problems as problems
from tilewave.bench.fusion_problems import Pipeline
from tilewave.bench.harness import Case, Contender, Contest, optional_module

torch = optional_module("torch")

FACTOR = 10


@dataclass(frozen=True)
class Growth:
    name: str
    size: int
    pipeline: Callable[[int], Pipeline]
    work: Callable[[int], float] = float


def _n_log_n(n: int) -> float:
    return n * math.log(n)


def _transform(*shape: int, axes: int = 1) -> Pipeline:
    last = tuple(range(-axes, 0))
    ours, theirs = functools.partial(tw.fft.fftn, axes=last), functools.partial(torch.fft.fftn, dim=last)
    return Pipeline("fft", [("complex64", shape)], ours, theirs)


def _prime_from(n: int) -> int:
    return next(m for m in range(n, 2 * n) if all(m % d for d in range(2, math.isqrt(m) + 1)))


def _transposed_sum(rows: int) -> Pipeline:
    shapes = [("float32", (rows, 3000)), ("float32", (3000, rows))]
    return Pipeline("add", shapes, lambda a, b: tw.add(a, b.T), lambda a, b: a + b.T)


def _product(m: int, n: int, k: int, dtype: str) -> Pipeline:
    tolerance = 2e-6 if dtype == "float32" else 2e-3
    return Pipeline("matmul", [(dtype, (m, k)), (dtype, (k, n))], tw.matmul, torch.matmul, None, tolerance)


def _attention(heads: int, queries: int, keys: int, dtype: str) -> Pipeline:
    shapes = [(dtype, (1, heads, length, 128)) for length in (queries, keys, keys)]
    sdpa = torch.nn.functional.scaled_dot_product_attention

    def in_parts(q: Any, k: Any, v: Any) -> Any:
        """In 64 bits, PyTorch holds every score."""
        return torch.cat([sdpa(part, k, v) for part in q.split(512, -2)], -2)

    return Pipeline("attention", shapes, tw.attention, in_parts, None, 2e-6 if dtype == "float32" else 5e-3)


def growths(points: int, side: int, dtype: str) -> Iterator[Growth]:
    """`points` should outgrow the caches, and a square of `side` fill the device."""
    yield Growth("fft, rows of 1000", points // 1000, lambda rows: _transform(rows, 1000))
    yield Growth("fft, one smooth row", points, _transform, _n_log_n)
    yield Growth("fft2, rows of 2000", points // 2000, lambda rows: _transform(rows, 2000, axes=2), _n_log_n)
    yield Growth("add with a transposed array, rows", points // 1000, _transposed_sum)
    yield Growth("matmul, rows", side, lambda m: _product(m, side, side, dtype))
    yield Growth("matmul, depth", side, lambda k: _product(side, side, k, dtype))
    yield Growth("attention, tokens", side, lambda n: _attention(side // 500, n, n, dtype), lambda n: n * n)
    yield Growth("decoding, keys", points // 500, lambda keys: _attention(8, 1, keys, dtype))
    yield Growth("matched filter, points", points, functools.partial(problems.matched_filter, 4000))
    yield Growth("spectrogram, samples", points, functools.partial(problems.spectrogram, 400, 160, 1))
    yield Growth(
        "fftconvolve, samples and taps", points // 2, lambda n: problems.convolution(1, n, n), _n_log_n
    )
    yield Growth("fft, one prime row", points // 16, lambda n: _transform(_prime_from(n)), _n_log_n)


def _set_up(growth: Growth, device: str, meter: ModuleType) -> Contest:
    tw.set_num_threads(1)
    sizes = growth.size, FACTOR * growth.size
    small, large = map(growth.pipeline, sizes)
    tensors = large.tensors(device)
    run_small = functools.partial(small.ours, *small.tensors(device))
    run_large = functools.partial(large.ours, *tensors)
    small_bytes, large_bytes = map(meter.peak_memory, (run_small, run_large))
    time_small = meter.timer(run_small)
    more_work = growth.work(sizes[1]) / growth.work(sizes[0])
    return Contest(
        Contender(
            "tilewave", meter.timer(run_large), lambda: large.distance(tensors)(run_large()), large_bytes
        ),
        [Contender("predicted", lambda: more_work * time_small(), memory=FACTOR * small_bytes)],
        tolerance=large.tolerance,
    )


def cases(listed: Iterator[Growth], device: str, meter: ModuleType) -> Iterator[Case]:
    """`meter` is the harness's `cpu` or `gpu`."""
    for growth in listed:
        name = f"{growth.name}: {growth.size} to {FACTOR * growth.size}"
        yield Case("ten times the size", name, functools.partial(_set_up, growth, device, meter), repeats=3)
