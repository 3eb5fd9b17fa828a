"""Attention on the CPU, beside PyTorch's scaled_dot_product_attention."""

import functools
import os
from collections.abc import Callable, Iterator
from typing import Any

import torch

import tilewave as tw
from tilewave.bench.harness import Case, Contender, Contest, cpu, relative_error
from tilewave.bench.harness.dice import Dice
from tilewave.bench.harness.heads import drawn_heads

# batch,heads[/kv heads],[queries x ]keys,dim, then traits. "views" are of [batch, length, heads, dim].
ONE_THREAD = {
    "prefill": "1,4,1024,64 1,4,1024,64:causal 1,2,2048,128 1,8/2,1024,128:causal:views 1,6,1500,64:views "
    "1,2,1024,80:causal 1,2,2048,40 1,1,1024,256:causal",
    "decode": "1,12,1x512,64 1,32/8,1x1024,128 1,32/8,1x16384,128 4,32,1x1024,128 8,12,1x1024,64:views "
    "2,32/8,4x4096,128 1,8/1,1x2048,256",
    "short": "4,12,197,64:views 128,4,49,32 8,12,77,64:causal 8,12,128,64:padded 512,8,16,64 "
    "2048,8,4,64 1,12,32,64:causal",
    "other": "1,2,4096,64:documents 1,4,1024,64:bias 1,4,1024,64:causal:bfloat16 1,32/8,1x4096,128:bfloat16",
}
ALL_THREADS = (
    "1,16,4096,64 1,32/8,2048,128:causal:views 1,1,8192,64:causal 1,32/8,1x4096,128 16,32/8,1x2048,128 "
    "32,12,197,64:views 2048,4,49,32"
)


def _mask(traits: list[str], batch: int, heads: int, keys: int) -> Any:
    places = torch.arange(keys)
    if "padded" in traits:
        return places < torch.linspace(keys / 2, keys, batch).reshape(-1, 1, 1, 1)
    if "documents" in traits:
        return (places * 7 // keys == places[:, None] * 7 // keys).tril()
    return torch.randn(1, heads, keys, keys) if "bias" in traits else None


def _set_up(name: str, threads: int) -> Contest:
    sizes, *traits = name.split(":")
    (batch,), heads, lengths, (dim,) = (
        [*map(int, size.replace("x", "/").split("/"))] for size in sizes.split(",")
    )
    dtype = torch.bfloat16 if "bfloat16" in traits else torch.float32

    def noise(heads: int, length: int) -> Any:
        x = torch.randn(batch, length, heads, dim, dtype=dtype).transpose(1, 2)
        return x if "views" in traits else x.contiguous()

    torch.manual_seed(0)
    torch.set_num_threads(threads)
    tw.set_num_threads(threads)
    q, k, v = noise(heads[0], lengths[0]), noise(heads[-1], lengths[-1]), noise(heads[-1], lengths[-1])
    mask, causal = _mask(traits, batch, heads[0], lengths[-1]), "causal" in traits
    theirs = functools.partial(
        torch.nn.functional.scaled_dot_product_attention, is_causal=causal, enable_gqa=True
    )
    first_mask = mask if mask is None or mask.ndim == 2 else mask[:1, :1]
    reference = theirs(
        *(x[:1, :1].double() for x in (q, k, v)), first_mask.double() if "bias" in traits else first_mask
    )

    def contender(name: str, run: Callable[[], Any]) -> Contender:
        def error() -> float:
            return relative_error(run()[:1, :1].double().numpy(), reference.numpy())

        return Contender(name, cpu.timer(run), error)

    return Contest(
        contender("tilewave", functools.partial(tw.attention, q, k, v, mask=mask, causal=causal)),
        [contender("PyTorch", functools.partial(theirs, q, k, v, mask))],
        tolerance=1e-6 if dtype == torch.float32 else 4e-3,
        threads=threads,
    )


def cases() -> Iterator[Case]:
    cores = len(os.sched_getaffinity(0))
    rows = [(row, names, 1) for row, names in ONE_THREAD.items()] + [(f"{cores} threads", ALL_THREADS, cores)]
    for row, names, threads in rows:
        for name in names.split():
            yield Case(row, name, functools.partial(_set_up, name, threads), repeats=5)


def draw(dice: Dice) -> Case:
    threads = dice.threads(len(os.sched_getaffinity(0)))
    batch, heads, kv_heads, queries, keys, dim = drawn_heads(dice, 5e8 * threads, 1e7)
    masks = ("", "", ":causal", ":causal", ":padded", ":bias") if queries == keys else ("", "", ":padded")
    traits = dice.choice(masks) + ":views" * dice.chance(0.5)
    traits += ":bfloat16" * dice.chance(0.15)
    name = f"{batch},{heads}/{kv_heads},{queries}x{keys},{dim}{traits}"
    return Case(
        f"drawn, {threads} threads",
        f"{name}, {threads} threads",
        functools.partial(_set_up, name, threads),
        repeats=5,
    )
