"""What an FFT call on the GPU costs the host: a repeated call, and the first of its kind.

Run as a program, this module times first calls in a process that has made none, and prints them as JSON.
"""

import functools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

import tilewave as tw
from tilewave.bench.harness import Case, Contender, Contest, gpu, optional_module, relative_error

TOLERANCE = 6e-7
REPEATED_CALLS = (("fft", 1, 64), ("fft", 8, 1024), ("ifft", 4, 1000), ("rfft", 16, 512), ("irfft", 16, 257))
FIRST_LENGTHS = (64, 1000, 4096, 10000, 1009, 2039, 10007, 48000, 1 << 20)


def _noise(rows: int, n: int) -> Any:
    return np.random.default_rng(0).standard_normal((rows, 2 * n), np.float32).view(np.complex64)


def _repeated_call(kind: str, rows: int, n: int) -> Contest:
    torch = gpu.require_torch()
    values = _noise(rows, n).real.copy() if kind == "rfft" else _noise(rows, n)
    reference = getattr(np.fft, kind)(values.astype(np.promote_types(values.dtype, np.float64)))
    x = torch.from_numpy(values).cuda()
    ours, theirs = (functools.partial(getattr(library.fft, kind), x) for library in (tw, torch))
    return Contest(
        Contender("tilewave", gpu.host_timer(ours), lambda: relative_error(ours().cpu().numpy(), reference)),
        [Contender("PyTorch", gpu.host_timer(theirs))],
        tolerance=TOLERANCE,
    )


def _time_first_calls(library: str) -> dict[int, tuple[float, float]]:
    """The seconds and the error at each length. Uploading the input has already started CUDA."""
    cupy = optional_module("cupy") if library == "cuFFT" else None
    figures = {}
    for n in FIRST_LENGTHS:
        values = _noise(max(1, 65536 // n), n)
        x = cupy.asarray(values) if cupy else tw.asarray(values, device="cuda")
        start = time.perf_counter()
        result = (cupy or tw).fft.fft(x)
        seconds = time.perf_counter() - start
        on_host = result.get() if cupy else result.numpy()
        figures[n] = seconds, relative_error(on_host, np.fft.fft(values.astype(np.complex128)))
    return figures


@functools.cache
def _first_calls(library: str) -> list[dict[str, list[float]]]:
    """The figures of a process that finds every kernel cache empty, then of one that follows it."""
    command = [sys.executable, "-m", "tilewave.bench.fft_call", library]
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {
            "TILEWAVE_CACHE_DIR": f"{cache}/tilewave",
            "CUDA_CACHE_PATH": f"{cache}/cuda",
        }
        return [json.loads(subprocess.check_output(command, env=environment)) for _ in range(2)]


def _first_call(process: int, n: int) -> Contest:
    def contender(library: str) -> Contender:
        seconds, error = _first_calls(library)[process][str(n)]
        return Contender(library, lambda: seconds, lambda: error)

    peers = [contender("cuFFT")] if optional_module("cupy") else []
    return Contest(contender("tilewave"), peers, tolerance=TOLERANCE)


def cases() -> Iterator[Case]:
    gpu.require_torch()
    for kind, rows, n in REPEATED_CALLS:
        set_up = functools.partial(_repeated_call, kind, rows, n)
        yield Case("host time", f"{kind} of {rows}x{n}", set_up, repeats=31)
    for process, row in enumerate(("first call, empty cache", "first call, kernel on disk")):
        for n in FIRST_LENGTHS:
            yield Case(row, f"n={n}", functools.partial(_first_call, process, n), repeats=1)


if __name__ == "__main__":
    print(json.dumps(_time_first_calls(sys.argv[1])))
