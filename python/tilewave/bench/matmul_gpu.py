"""Matrix products on the GPU, beside cuBLAS as PyTorch calls it."""

import functools
import math
from collections.abc import Iterator
from typing import Any

import tilewave as tw
from tilewave.bench.harness import Case, Contender, Contest, gpu
from tilewave.bench.harness.dice import Dice
from tilewave.bench.harness.products import Product, drawn_name

# Each kind has its usual cases, then others, which show whether a rule was tuned or only a size.
PRODUCTS = {
    "aligned": {"bfloat16": "1024x1024x1024 4096x4096x4096 8192x8192x8192"},
    "awkward": {
        "bfloat16": "4095x4097x4099 8192x50257x768 16x14336x4096 65536*24x24x24",
        "float32": "4096x4096x4096",
    },
    "aligned, other sizes": {
        "bfloat16": "768x768x768 1536x1536x1536 2560x2560x2560 6144x6144x6144:nt 2048x11008x4096:nt "
        "16384x1024x1024 4096x4096x16384:tn 5000x3000x2000 64*1024x1024x128:nt",
        "float16": "4096x4096x4096:nt",
    },
    "awkward, other sizes": {
        "bfloat16": "2047x2049x2051 3001x5003x1009:nt 4096x32001x1024:nt 8x11008x4096:nt 32x8192x8192 "
        "1x28672x8192:nt 4x32001x2048 128x128x131072 100000*12x12x12 30000*20x28x36 16384*40x40x40",
        "float32": "2048x2048x2048 3000x5000x1001:nt 8x8192x8192:nt 50000*16x16x16",
    },
    "float64": {"float64": "2048x2048x2048"},
}
ROUNDING = {"float16": 3e-4, "bfloat16": 2e-3, "float64": 1e-14}


def _arrays(product: Product, dtype: str) -> tuple[Any, Any, Any]:
    torch = gpu.require_torch()
    options = {"dtype": getattr(torch, dtype), "device": "cuda"}
    generator = torch.Generator("cuda").manual_seed(0)
    a, b = product.factors(lambda shape: torch.randn(shape, generator=generator, **options))
    return a, b, torch.empty(product.result_shape, **options)


def _compile(product: Product, dtype: str) -> None:
    a, b, out = _arrays(product, dtype)
    tw.matmul(a, b, out=out)


def _set_up(product: Product, dtype: str) -> Contest:
    torch = gpu.require_torch()
    a, b, out = _arrays(product, dtype)
    reference = a.double() @ b.double()

    def contender(name: str, function: Any) -> Contender:
        run = functools.partial(function, a, b, out=out)

        def error() -> float:
            out.fill_(math.nan)
            run()
            return float((out - reference).norm() / reference.norm())

        return Contender(name, gpu.timer(run), functools.cache(error))

    peer = contender("cuBLAS", torch.matmul)
    tolerance = 2 * peer.error() if peer.error and dtype == "float32" else ROUNDING[dtype]
    return Contest(
        contender("tilewave", tw.matmul), [peer], gpu.floor(a.nbytes + b.nbytes + out.nbytes), tolerance
    )


def cases() -> Iterator[Case]:
    gpu.require_torch()
    for row, by_type in PRODUCTS.items():
        for dtype, names in by_type.items():
            for name in names.split():
                arguments = Product.parse(name), dtype
                yield Case(
                    row,
                    f"{dtype} {name}",
                    functools.partial(_set_up, *arguments),
                    functools.partial(_compile, *arguments),
                )


def draw(dice: Dice) -> Case:
    gpu.require_torch()
    dtype = dice.choices(("bfloat16", "float16", "float32", "float64"), weights=(10, 4, 5, 1))[0]
    name = drawn_name(dice, most_products=1e12 if dtype.endswith("16") else 2e11, most_elements=5e8)
    arguments = Product.parse(name), dtype
    return Case(
        "drawn",
        f"{dtype} {name}",
        functools.partial(_set_up, *arguments),
        functools.partial(_compile, *arguments),
        7,
    )
