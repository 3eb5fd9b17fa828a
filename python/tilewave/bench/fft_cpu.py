"""FFTs on the CPU, beside FFTW in its measuring mode, MKL and SciPy, which alone allocates its result."""

import dataclasses
import functools
import math
import os
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.fft

import tilewave as tw
from tilewave.bench import native_fft
from tilewave.bench.harness import Case, Contender, Contest, cpu, relative_error
from tilewave.bench.harness.dice import Dice
from tilewave.bench.native_fft import Problem

# A batch of the first size stays in the second-level cache, and one of the second in none.
CACHED_BYTES = 128 << 10
UNCACHED_BYTES = 64 << 20

# For each kind: the lengths of single rows, of batches in the cache, and of batches out of it.
LENGTHS = {
    "powers of two": (
        [1 << k for k in (*range(5, 15), 16, 18, 20, 21)],
        (32, 64, 256, 1024),
        (64, 1024, 16384),
    ),
    "13-smooth": (
        (60, 100, 360, 625, 1000, 1920, 3003, 6561, 10000, 48000, 1_000_000),
        (30, 100, 360, 1001),
        (100, 1000, 5040),
    ),
    "primes": (
        (17, 61, 127, 257, 509, 1009, 2039, 4093, 10007, 65537, 100003),
        (17, 83, 257, 509),
        (97, 1009),
    ),
}
REAL_LENGTHS = ((64, 400, 1001, 1024, 4096, 48000, 59049, 1 << 20), (400, 512, 375), (1024,))
# Likewise for transforms over several axes.
PLANES = (
    (
        (64, 64),
        (100, 120),
        (256, 256),
        (480, 640),
        (1024, 1024),
        (1080, 1920),
        (32, 32, 32),
        (96, 100, 90),
        (256, 256, 256),
    ),
    ((8, 8), (30, 30)),
    ((32, 32), (128, 128)),
)
COLUMNS = ((64, 256), (1000, 1000), (1024, 8192))
PYTHON_CALLS = ((64, 1), (1024, 1), (1009, 1), (48000, 1), (400, 3000), (1 << 20, 1))
THREADED = ((1024, 16384), (65536, 256), (1 << 20, 1), (1 << 22, 1), (100003, 16))


def _aligned(shape: tuple[int, ...], dtype: Any) -> Any:
    """FFTW's vector code needs aligned arrays."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    return memory[-memory.ctypes.data % 64 :][:size].view(dtype).reshape(shape)


def _contest(problem: Problem, from_python: bool) -> Contest:
    real, complex_ = f"float{problem.bits}", f"complex{2 * problem.bits}"
    x = _aligned(problem.shape(is_input=True), real if problem.kind == "rfft" else complex_)
    out = _aligned(problem.shape(is_input=False), real if problem.kind == "irfft" else complex_)
    makers = {"tilewave": native_fft.tilewave_plan, "FFTW": native_fft.fftw_plan, "MKL": native_fft.mkl_plan}
    plans = {
        name: plan for name, make in makers.items() if not from_python and (plan := make(problem, x, out))
    }
    options: dict[str, Any] = {
        "s": problem.lengths,
        "axes": range(1, x.ndim - 1),
        "norm": "forward" if problem.is_inverse else "backward",
    }
    scipy_call = functools.partial(getattr(scipy.fft, f"{problem.kind}n"), workers=problem.threads, **options)
    generator: Any = np.random.default_rng(0)
    if problem.kind == "irfft":  # The peers need the spectrum of a real signal.
        noise = scipy.fft.rfftn(generator.standard_normal(out.shape, real), **options)
    else:
        noise = generator.standard_normal(x.view(real).shape, real).view(x.dtype)
    checked = np.unique(np.linspace(0, problem.rows - 1, 9).astype(int))
    wider = np.float64 if problem.bits == 32 else np.longdouble
    reference = scipy_call(noise[checked].astype(np.promote_types(x.dtype, wider)))

    def error_of(run: Callable[[], object]) -> float:
        x[...] = noise
        out.fill(np.nan)
        run()
        return relative_error(out[checked], reference)

    contenders = [
        Contender(name, plan.sample, functools.partial(error_of, plan.sample)) for name, plan in plans.items()
    ]
    if not problem.outer:
        options = {"n": problem.n, "axis": 1, "norm": options["norm"]}
        scipy_call = functools.partial(getattr(scipy.fft, problem.kind), workers=problem.threads, **options)
    if from_python:
        tw.set_num_threads(problem.threads)
        name = f"{problem.kind}n" if problem.outer else problem.kind
        call = functools.partial(getattr(tw.fft, name), x, out=out, **options)
        contenders = [Contender("tilewave", cpu.timer(call), functools.partial(error_of, call))]
    ours, *peers = *contenders, Contender("SciPy", cpu.timer(functools.partial(scipy_call, x)))
    return Contest(ours, peers, tolerance=6e-7 if problem.bits == 32 else 2e-15, threads=problem.threads)


def _case(row: str, problem: Problem, from_python: bool = False) -> Case:
    batch = f"{problem.columns} columns of" if problem.columns > 1 else f"{problem.rows} x"
    name = f"{problem.kind} {batch} {'x'.join(map(str, problem.lengths))}"
    return Case(row, name, functools.partial(_contest, problem, from_python), repeats=9)


def _shapes(lengths: tuple[Any, Any, Any], bits: int) -> Iterator[tuple[int, int]]:
    for total_bytes, group in zip((0, CACHED_BYTES, UNCACHED_BYTES), lengths, strict=True):
        yield from ((n, max(1, total_bytes * 4 // (bits * n))) for n in group)


def _planes(kind: str) -> Iterator[Problem]:
    for total_bytes, group in zip((0, CACHED_BYTES, UNCACHED_BYTES), PLANES, strict=True):
        for *outer, n in group:
            yield Problem(kind, n, max(1, total_bytes // (8 * n * math.prod(outer))), outer=tuple(outer))


def cases() -> Iterator[Case]:
    for kind, lengths in LENGTHS.items():
        for bits in (32, 64):
            for n, rows in _shapes(lengths, bits):
                yield _case(f"{kind}, complex{2 * bits}", Problem("fft", n, rows, bits))
    for kind in ("rfft", "irfft"):
        for n, rows in _shapes(REAL_LENGTHS, 32):
            yield _case("real, float32", Problem(kind, n, rows))
    for kind in ("fft", "rfft", "irfft"):
        for problem in _planes(kind):
            yield _case(f"N-d {kind}, 32 bits", problem)
    for n, columns in COLUMNS:
        yield _case("strided axis, complex64", Problem("fft", n, columns=columns))
    for kind in ("fft", "rfft"):
        for n, rows in PYTHON_CALLS:
            yield _case("called from Python", Problem(kind, n, rows), from_python=True)
    threads = len(os.sched_getaffinity(0))
    for n, rows in THREADED:
        yield _case(f"{threads} threads, complex64", Problem("fft", n, rows, threads=threads))


def draw(dice: Dice) -> Case:
    threads = dice.threads(len(os.sched_getaffinity(0)))
    points = dice.scale(16 if threads == 1 else 1 << 18, 1 << 24)
    rank = dice.choices((1, 2, 3), weights=(15, 4, 1))[0]
    longest = int(min(points, 1 << 20) ** (1 / rank))
    *outer, n = (dice.transform_length(4, max(4, longest)) for _ in range(rank))
    count = max(1, points // (n * math.prod(outer)))
    rows, columns = (1, count) if rank == 1 and dice.chance(0.15) else (count, 1)
    bits = dice.choice((32, 32, 64))
    problem = Problem(dice.choice(native_fft.KINDS), n, rows, bits, threads, tuple(outer), columns)
    from_python = dice.chance(0.2)
    case = _case(f"drawn, {threads} threads{', from Python' * from_python}", problem, from_python)
    return dataclasses.replace(case, name=f"{case.name}, {bits} bits, {threads} threads", repeats=5)
