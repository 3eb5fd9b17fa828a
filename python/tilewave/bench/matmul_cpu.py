"""Matrix products on the CPU, beside NumPy (OpenBLAS) and PyTorch (MKL and oneDNN on x86)."""

import functools
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

import tilewave as tw
from tilewave.bench.harness import Case, Contender, Contest, Unavailable, cpu, optional_module, relative_error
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
OTHER_TYPES = "1024x1024x1024 256x4096x1024:nt 16x4096x4096:nt 1x4096x4096:nt 500*64x64x64"
TOLERANCES = {"float64": 1e-14, "float32": 1e-6, "float16": 5e-4, "bfloat16": 4e-3}


def _set_up(product: Product, threads: int, dtype: str = "float32") -> Contest:
    random = np.random.default_rng(0)
    torch = optional_module("torch")
    # NumPy has no BLAS for 16 bits, so those cases are PyTorch's tensors.
    has_blas = dtype in ("float32", "float64")
    if not has_blas and not torch:
        raise Unavailable("it needs torch")

    def noise(shape: tuple[int, ...]) -> Any:
        x = random.standard_normal(shape, np.float64 if dtype == "float64" else np.float32)
        return x if has_blas else torch.from_numpy(x).to(getattr(torch, dtype))

    def exact(x: Any) -> Any:
        return x.astype(np.float64) if has_blas else x.double().numpy()

    a, b = product.factors(noise)
    out = np.empty(product.result_shape, dtype) if has_blas else a.new_empty(product.result_shape)
    rows = np.linspace(0, product.rows - 1, min(product.rows, 32), dtype=int)
    reference = exact(a[..., rows, :]) @ exact(b)

    def contender(name: str, run: Any) -> Contender:
        def error() -> float:
            out[...] = np.nan
            run()
            return relative_error(exact(out[..., rows, :]), reference) if (out == out).all() else np.nan

        return Contender(name, cpu.timer(run), error)

    tw.set_num_threads(threads)
    peers = []
    if has_blas and (threadpoolctl := optional_module("threadpoolctl")):
        threadpoolctl.threadpool_limits(threads)
        peers.append(contender("NumPy", functools.partial(np.matmul, a, b, out=out)))
    if torch:
        torch.set_num_threads(threads)
        x, y, z = map(torch.as_tensor, (a, b, out))
        peers.append(contender("PyTorch", functools.partial(torch.matmul, x, y, out=z)))
    ours = contender("tilewave", functools.partial(tw.matmul, a, b, out=out))
    return Contest(ours, peers, tolerance=TOLERANCES[dtype], threads=threads)


def cases() -> Iterator[Case]:
    cores = len(os.sched_getaffinity(0))
    rows = [(row, names, 1) for row, names in ONE_THREAD.items()] + [(f"{cores} threads", ALL_THREADS, cores)]
    for row, names, threads in rows:
        for name in names.split():
            yield Case(row, name, functools.partial(_set_up, Product.parse(name), threads), repeats=5)
    for dtype in ("float64", "bfloat16", "float16"):
        for name in OTHER_TYPES.split():
            yield Case(dtype, name, functools.partial(_set_up, Product.parse(name), 1, dtype), repeats=5)


def draw(dice: Dice) -> Case:
    threads = dice.threads(len(os.sched_getaffinity(0)))
    name = drawn_name(dice, most_products=1e9 * threads, most_elements=3e7)
    dtype = dice.choices(("float32", "float64", "bfloat16", "float16"), weights=(7, 1, 1, 1))[0]
    set_up = functools.partial(_set_up, Product.parse(name), threads, dtype)
    return Case(f"drawn, {threads} threads", f"{dtype} {name}, {threads} threads", set_up, repeats=5)
