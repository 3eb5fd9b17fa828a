"""Cosine and sine transforms on one CPU thread, from Python, beside scipy.fft. Both allocate a result."""

import functools
from collections.abc import Iterator

import numpy as np
import scipy.fft

import tilewave as tw
from tilewave.bench.harness import Case, Contender, Contest, cpu, relative_error

# The shape of the batch, and the axes to transform.
SHAPES = {
    "in cache": [
        ((2048, 8), (1,)),
        ((400, 40), (1,)),
        ((64, 256), (1,)),
        ((16, 1000), (1,)),
        ((16, 1009), (1,)),
        ((4096,), (0,)),
        ((256, 64), (0,)),
        ((256, 8, 8), (1, 2)),
        ((128, 128), (0, 1)),
    ],
    "out of cache": [
        ((1 << 17, 64), (1,)),
        ((8192, 1024), (1,)),
        ((1 << 20,), (0,)),
        ((1000, 4000), (0,)),
        ((1080, 1920), (0, 1)),
        ((128, 128, 128), (0, 1, 2)),
    ],
}


def _contest(name: str, type_: int, shape: tuple[int, ...], axes: tuple[int, ...], bits: int) -> Contest:
    x = np.random.default_rng(0).standard_normal(shape).astype(f"float{bits}")
    ours, scipys = (
        functools.partial(getattr(library, f"{name}n"), type=type_, axes=axes, workers=1)
        for library in (tw.fft, scipy.fft)
    )

    def error() -> float:
        return relative_error(ours(x), scipys(x.astype(np.float64 if bits == 32 else np.longdouble)))

    return Contest(
        Contender("tilewave", cpu.timer(functools.partial(ours, x)), error),
        [Contender("SciPy", cpu.timer(functools.partial(scipys, x)))],
        tolerance=6e-7 if bits == 32 else 2e-15,
    )


def _case(
    row: str, name: str, type_: int, shape: tuple[int, ...], axes: tuple[int, ...], bits: int = 32
) -> Case:
    title = f"{name} {type_} of {'x'.join(map(str, shape))}, axes {','.join(map(str, axes))}"
    return Case(row, title, functools.partial(_contest, name, type_, shape, axes, bits), repeats=7)


def cases() -> Iterator[Case]:
    for bits in (32, 64):
        for place, shapes in SHAPES.items():
            for shape, axes in shapes:
                yield _case(f"float{bits}, {place}", "dct", 2, shape, axes, bits)
    for name in ("dct", "dst"):
        for type_ in (1, 2, 3, 4):
            for n in (511, 512, 513):
                yield _case("every type, float32", name, type_, (32, n), (1,))
