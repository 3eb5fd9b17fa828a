"""Drawn shapes of attention, for both devices."""

from typing import NamedTuple

from tilewave.bench.harness.dice import Dice


class Heads(NamedTuple):
    batch: int
    heads: int
    kv_heads: int
    queries: int
    keys: int
    dim: int


def drawn_heads(dice: Dice, most_products: float, most_elements: float) -> Heads:
    """Self-attention, decoding or cross-attention."""
    while True:
        batch, kv_heads, keys = dice.extent(1, 512), dice.extent(1, 32), dice.extent(16, 65536)
        heads = kv_heads * dice.choice((1, 1, 1, 2, 4, 4, 7, 8))
        queries = dice.choices((keys, 1, dice.extent(2, 4096)), weights=(11, 6, 3))[0]
        dim = dice.choice((32, 40, 64, 64, 64, 72, 80, 96, 128, 128, 128, 160, 256))
        elements = batch * (heads * queries + kv_heads * keys) * dim
        if (
            heads <= 64
            and batch * heads * queries * keys * dim <= most_products
            and elements <= most_elements
        ):
            return Heads(batch, heads, kv_heads, queries, keys, dim)
