"""Attention on the GPU, beside PyTorch's back ends: cuDNN, FlashAttention-2, memory-efficient and Flex."""

import dataclasses
import functools
import math
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import tilewave as tw
from tilewave.bench.harness import Case, Contender, Contest, gpu
from tilewave.bench.harness.dice import Dice
from tilewave.bench.harness.heads import drawn_heads


@dataclasses.dataclass(frozen=True)
class Shape:
    """Parsed from words such as "float16 causal 4,32/8,4096,128 queries=1": batch, heads, keys and dim."""

    batch: int
    heads: int
    kv_heads: int
    keys: int
    dim: int
    queries: int
    dtype: str = "bfloat16"
    causal: bool = False
    window: int = 0
    documents: int = 0
    """Causal ones, given as a bool mask."""
    bias: bool = False
    page: int = 0

    @staticmethod
    def parse(name: str) -> "Shape":
        fields: dict[str, Any] = {}
        for word in name.split():
            if "," in word:
                batch, heads, keys, dim = word.split(",")
                fields |= {"batch": int(batch), "keys": int(keys), "dim": int(dim)}
                fields |= {"heads": int(heads.split("/")[0]), "kv_heads": int(heads.split("/")[-1])}
            elif "float" in word:
                fields["dtype"] = word
            else:
                key, _, value = word.partition("=")
                fields[key] = int(value) if value else True
        return Shape(**{"queries": fields["keys"], **fields})


# Each kind has its usual cases, then others, which show whether a rule was tuned or only a size.
SHAPES = {
    "dense": "4,16,4096,128; causal 1,32/8,16384,128; causal 4,32/8,4096,128; causal 16,16,1024,128; "
    "4,32,4096,64; causal 4,8,4096,256",
    "short, odd, float32, masked": "256,12,197,64; 4096,4,49,32; float16 8,8,4096,40; float32 4,16,2048,64; "
    "causal window=1024 2,16,8192,128; documents=7 2,16,8192,128",
    "decode": "1,32/8,4096,128 queries=1; 1,32/8,131072,128 queries=1; 64,32/8,4096,128 queries=1; "
    "8,32/8,16384,128 queries=4",
    "dense, other sizes": "2,24,3000,128; causal 3,28/4,6000,128; causal 8,20,2048,64; float16 32,16,512,64; "
    "2,16,5000,96; 2,8,3072,256; causal 1,8,1024,128",
    "short, odd, float32, masked, other sizes": "128,16,257,64; 64,12,577,64; 2048,6,64,32; 8192,8,16,64; "
    "float16 4,16,4096,72; float16 16,8,1024,80; float16 8,8,77,40 queries=4096; 1,1,4096,512; "
    "float32 causal 2,8,3000,128; float32 64,12,197,64; causal window=500 4,32/8,6000,64; "
    "documents=12 4,8,6000,64; bias 4,16,2048,64",
    "decode, other sizes": "4,28/4,9000,128 queries=1; 16,32,2048,64 queries=1; 200,32/8,700,128 queries=1; "
    "2,16/2,50000,256 queries=1; causal 4,32/8,20000,128 queries=16; page=16 32,32/8,4096,128 queries=1",
}
ROUNDING = {"float16": 6e-4, "bfloat16": 5e-3, "float32": 1e-6}
CHECKED_QUERIES = 96


class Call:
    """The arrays of one shape, and the ways to attend to them."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.torch = torch = gpu.require_torch()
        generator = torch.Generator("cuda").manual_seed(0)
        noise = functools.partial(
            torch.randn, generator=generator, dtype=getattr(torch, shape.dtype), device="cuda"
        )
        self.q = noise(shape.batch, shape.heads, shape.queries, shape.dim)
        self.k, self.v = (noise(shape.batch, shape.kv_heads, shape.keys, shape.dim) for _ in range(2))
        self.keys = torch.arange(shape.keys, device="cuda")
        self.own_keys = torch.arange(shape.keys - shape.queries, shape.keys, device="cuda")
        cuts = torch.rand(max(shape.documents - 1, 0), generator=generator, device="cuda") - 0.5
        starts = (torch.arange(1, len(cuts) + 1, device="cuda") + cuts) * shape.keys / (len(cuts) + 1)
        self.document = torch.bucketize(self.keys, starts)
        self.mask = noise(1, shape.heads, shape.queries, shape.keys) if shape.bias else None
        if shape.documents:
            self.mask = self.sees(self.own_keys[:, None], self.keys)

    def sees(self, own_key: Any, key: Any) -> Any:
        seen = key <= own_key if self.shape.causal or self.shape.documents else key >= 0 * own_key
        if self.shape.window:
            seen = seen & (key >= own_key - self.shape.window)
        if self.shape.documents:
            seen = seen & (self.document[own_key] == self.document[key])
        return seen

    def ours(self) -> Callable[[], Any]:
        shape, torch = self.shape, self.torch
        options: dict[str, Any] = {
            "causal": shape.causal,
            "window": (shape.window, 0) if shape.window else None,
        }
        if not shape.page:
            return functools.partial(tw.attention, self.q, self.k, self.v, mask=self.mask, **options)
        order = torch.randperm(shape.batch * shape.keys // shape.page, device="cuda")
        k, v = (
            x.unflatten(2, (-1, shape.page)).transpose(1, 2).flatten(0, 1)[order] for x in (self.k, self.v)
        )
        table, lengths = order.argsort().view(shape.batch, -1), torch.full((shape.batch,), shape.keys).cuda()
        return functools.partial(tw.attention_paged, self.q, k, v, table, lengths, **options)

    def backend(self, name: str) -> Callable[[], Any]:
        from torch.nn.attention import SDPBackend, sdpa_kernel
        from torch.nn.attention.bias import causal_lower_right

        shape, mask = self.shape, self.mask
        if shape.window:
            mask = self.sees(self.own_keys[:, None], self.keys)
        elif shape.causal and shape.queries != shape.keys:
            is_flash = name == "FLASH_ATTENTION"
            lower_right = causal_lower_right(shape.queries, shape.keys)
            mask = lower_right if is_flash else self.sees(self.own_keys[:, None], self.keys)
        options = {"is_causal": shape.causal and mask is None, "enable_gqa": shape.heads != shape.kv_heads}

        def run() -> Any:
            with sdpa_kernel(getattr(SDPBackend, name)):
                return self.torch.nn.functional.scaled_dot_product_attention(
                    self.q, self.k, self.v, mask, **options
                )

        return run

    def flex(self) -> Callable[[], Any]:
        from torch.nn.attention.flex_attention import create_block_mask, flex_attention

        blocks = create_block_mask(
            lambda _b, _h, i, j: self.sees(i, j), None, None, len(self.keys), len(self.keys)
        )
        compiled = self.torch.compile(flex_attention, dynamic=False)
        return functools.partial(compiled, self.q, self.k, self.v, block_mask=blocks, enable_gqa=True)

    def error(self, run: Callable[[], Any]) -> float:
        """Against float64, for some queries of the last sequence."""
        shape, torch = self.shape, self.torch
        rows = torch.linspace(0, shape.queries - 1, min(shape.queries, CHECKED_QUERIES), device="cuda").long()
        q = self.q[-1, :, rows].double().unflatten(0, (shape.kv_heads, -1))
        scores = torch.einsum("hgqd,hkd->hgqk", q, self.k[-1].double()) / math.sqrt(shape.dim)
        if shape.bias and self.mask is not None:
            scores += self.mask[0, :, rows].view_as(scores)
        weights = scores.masked_fill(~self.sees(self.own_keys[rows, None], self.keys), -math.inf).softmax(-1)
        reference = torch.einsum("hgqk,hkd->hgqd", weights, self.v[-1].double()).flatten(0, 1)
        return float((run()[-1, :, rows] - reference).norm() / reference.norm())


def _runs(run: Callable[[], Any]) -> bool:
    """A back end refuses a call that it has no kernel for, with a warning for each reason."""
    try:
        with warnings.catch_warnings(action="ignore"):
            run()
    except RuntimeError:
        return False
    return True


def _compile(shape: Shape) -> None:
    Call(shape).ours()()


def _set_up(shape: Shape) -> Contest:
    call = Call(shape)
    backends = {
        "cuDNN": "CUDNN_ATTENTION",
        "FlashAttention-2": "FLASH_ATTENTION",
        "efficient": "EFFICIENT_ATTENTION",
    }
    peers = {name: run for name, backend in backends.items() if _runs(run := call.backend(backend))}
    # Flex takes seconds to compile, and wins only where whole blocks are hidden.
    if shape.window or shape.documents:
        peers["Flex"] = call.flex()
    ours = call.ours()
    moved = 2 * call.q.nbytes + 2 * call.k.nbytes + (0 if call.mask is None else call.mask.nbytes)
    return Contest(
        Contender("tilewave", gpu.timer(ours), functools.partial(call.error, ours)),
        [Contender(name, gpu.timer(run)) for name, run in peers.items()],
        gpu.floor(moved),
        ROUNDING[shape.dtype],
    )


def cases() -> Iterator[Case]:
    gpu.require_torch()
    for row, names in SHAPES.items():
        for name in names.split("; "):
            shape = Shape.parse(name)
            yield Case(row, name, functools.partial(_set_up, shape), functools.partial(_compile, shape))


def draw(dice: Dice) -> Case:
    gpu.require_torch()
    dtype = dice.choices(("bfloat16", "float16", "float32"), weights=(6, 3, 1))[0]
    batch, heads, kv_heads, queries, keys, dim = drawn_heads(dice, 3e10 if dtype == "float32" else 5e11, 3e8)
    name = f"{dtype} {batch},{heads}/{kv_heads},{keys},{dim} queries={queries}"
    if queries == 1:
        name += " page=16" * (keys % 16 == 0 and dice.chance(0.3))
    elif queries <= keys and dice.chance(0.5):
        name += " causal"
    elif heads * queries * keys < 1 << 27 and dice.chance(0.2):
        name += " bias"
    shape = Shape.parse(name)
    return Case("drawn", name, functools.partial(_set_up, shape), functools.partial(_compile, shape), 7)
