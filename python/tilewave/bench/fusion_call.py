"""What a small fused call costs the host, beside the same steps one by one in NumPy and in PyTorch."""

import functools
import itertools
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np

import tilewave as tw
from tilewave.bench.harness import Case, Contender, Contest, Timer, cpu, gpu, optional_module, relative_error


def _steps(fft: Any, x: Any, h: Any, gain: float) -> Any:
    return abs(fft.ifft(fft.fft(x) * h)) * gain


def _fused_call(name: str, x: Any, h: Any) -> Callable[[], Any]:
    fft, ifft = tw.fft.fft, tw.fft.ifft
    plain = tw.fuse(lambda x, h, gain: abs(ifft(fft(x) * h)) * gain)
    if name == "repeated":
        return functools.partial(plain, x, h, 1.0)
    if name == "a new number each time":
        gains = itertools.count(1.0, 1e-15)
        return lambda: plain(x, h, next(gains))
    model = SimpleNamespace(h=h)
    return functools.partial(tw.fuse(lambda x: _steps(tw.fft, x, model.h, 1.0)), x)


def _set_up(name: str, on_gpu: bool) -> Contest:
    random = np.random.default_rng(0)
    x, h = (random.standard_normal(shape).astype(np.complex64) for shape in [(4, 64), (64,)])
    expected = _steps(np.fft, x, h, 1.0)
    timer: Callable[[Callable[[], object]], Timer] = gpu.host_timer if on_gpu else cpu.timer
    library = gpu.require_torch() if on_gpu else np
    x, h = (library.asarray(array, device="cuda" if on_gpu else "cpu") for array in (x, h))
    ours = _fused_call(name, x, h)
    return Contest(
        Contender("tilewave", timer(ours), lambda: relative_error(tw.asarray(ours()).numpy(), expected)),
        [
            Contender(
                "PyTorch" if on_gpu else "NumPy", timer(functools.partial(_steps, library.fft, x, h, 1.0))
            )
        ],
        tolerance=1e-6,
    )


def cases() -> Iterator[Case]:
    torch = optional_module("torch")
    rows = ["NumPy arrays", *(["CUDA tensors"] if torch is not None and torch.cuda.is_available() else [])]
    for row, name in itertools.product(rows, ["repeated", "a new number each time", "a captured array"]):
        yield Case(row, name, functools.partial(_set_up, name, row == "CUDA tensors"), repeats=31)
