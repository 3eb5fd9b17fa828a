"""What a small elementwise call costs the host, beside the same call in NumPy and in PyTorch."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import tilewave as tw
from tilewave.bench.harness import Case, Contender, Contest, cpu, gpu, optional_module, relative_error

CALLS: dict[str, tuple[tuple[int, ...], tuple[int, ...] | float]] = {
    "add of 8": ((8,), (8,)),
    "add of 1024": ((1024,), (1024,)),
    "add of 4x16x16 and 16": ((4, 16, 16), (16,)),
    "add of 8 and a number": ((8,), 1.5),
}


def operands(name: str) -> list[Any]:
    random = np.random.default_rng(0)
    return [random.random(item, np.float32) if isinstance(item, tuple) else item for item in CALLS[name]]


def with_numpy(name: str) -> Contest:
    ours, theirs = (partial(library.add, *operands(name)) for library in (tw, np))
    return Contest(
        Contender("tilewave", cpu.timer(ours), lambda: relative_error(ours(), theirs())),
        [Contender("NumPy", cpu.timer(theirs))],
    )


def with_cuda(name: str) -> Contest:
    torch = gpu.require_torch()
    tensors = [torch.from_numpy(x).cuda() if isinstance(x, np.ndarray) else x for x in operands(name)]
    ours, theirs = (partial(library.add, *tensors) for library in (tw, torch))
    return Contest(
        Contender("tilewave", gpu.host_timer(ours), lambda: float((ours() - theirs()).abs().max())),
        [Contender("PyTorch", gpu.host_timer(theirs))],
    )


def cases() -> Iterator[Case]:
    yield from (Case("NumPy arrays", name, partial(with_numpy, name), repeats=31) for name in CALLS)
    torch = optional_module("torch")
    if torch is not None and torch.cuda.is_available():
        yield from (Case("CUDA tensors", name, partial(with_cuda, name), repeats=31) for name in CALLS)
