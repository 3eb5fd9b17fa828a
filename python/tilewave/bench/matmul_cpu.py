"""float32 matrix products on the CPU, beside the BLAS of NumPy (OpenBLAS) and of PyTorch (MKL on x86)."""

import functools
import os
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

import tilewave as tw
from tilewave.bench.harness import Case, Contender, Contest, cpu, optional_module, relative_error
from tilewave.bench.harness.dice import Dice
from tilewave.bench.harness.products import Product, drawn_name

ONE_THREAD = {
    "large": "256x256x256 512x512x512 1024x1024x1024 2048x2048x2048 1000x1001x1003 1024x1024x1024:nt "
    "1024x1024x1024:tn 4096x4096x64",
    "skinny": "1x4096x4096 1x4096x4096:nt 4x4096x4096 4x4096x4096:nt 16x4096x4096 16x4096x4096:nt "
    "32x2048x2048 48x2048x2048:nt 4096x16x4096 100000x8x32 64x64x65536 8x512x512 1x512x512:nt",
    "many small": "20000*4x4x4 8000*8x8x8 4000*16x16x16 4000*24x24x24 100*24x24x24 2000*13x17x19 "
    "500*64x64x64 500*50x50x64:nt 64*128x128x128",
}
ALL_THREADS = "1024x1024x1024 4096x4096x4096 16x8192x8192:nt 1x8192x8192 256x256x65536 40000*24x24x24"
# A library's idle threads spin for up to this long, on the cores that the next one needs.
SPIN_SECONDS = 0.15


def _set_up(product: Product, threads: int) -> Contest:
    random = np.random.default_rng(0)
    a, b = product.factors(lambda shape: random.standard_normal(shape, np.float32))
    out = np.empty(product.result_shape, np.float32)
    rows = np.linspace(0, product.rows - 1, min(product.rows, 32), dtype=int)
    reference = a[..., rows, :].astype(np.float64) @ b

    def contender(name: str, run: Any) -> Contender:
        def error() -> float:
            out.fill(np.nan)
            run()
            return relative_error(out[..., rows, :], reference) if np.isfinite(out).all() else np.nan

        timer = cpu.timer(run)

        def after_a_pause() -> float:
            time.sleep(SPIN_SECONDS)
            run()
            return timer()

        return Contender(name, timer if threads == 1 else after_a_pause, error)

    tw.set_num_threads(threads)
    peers = []
    if threadpoolctl := optional_module("threadpoolctl"):
        threadpoolctl.threadpool_limits(threads)
        peers.append(contender("NumPy", functools.partial(np.matmul, a, b, out=out)))
    if torch := optional_module("torch"):
        torch.set_num_threads(threads)
        x, y, z = map(torch.from_numpy, (a, b, out))
        peers.append(contender("PyTorch", functools.partial(torch.matmul, x, y, out=z)))
    return Contest(contender("tilewave", functools.partial(tw.matmul, a, b, out=out)), peers, tolerance=1e-6)


def cases() -> Iterator[Case]:
    cores = len(os.sched_getaffinity(0))
    rows = [(row, names, 1) for row, names in ONE_THREAD.items()] + [(f"{cores} threads", ALL_THREADS, cores)]
    for row, names, threads in rows:
        for name in names.split():
            yield Case(row, name, functools.partial(_set_up, Product.parse(name), threads), repeats=5)


def draw(dice: Dice) -> Case:
    threads = dice.threads(len(os.sched_getaffinity(0)))
    name = drawn_name(dice, most_products=1e9 * threads, most_elements=3e7)
    set_up = functools.partial(_set_up, Product.parse(name), threads)
    return Case(f"drawn, {threads} threads", f"{name}, {threads} threads", set_up, repeats=3)
