"""The shapes of matrix products, for both devices."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from tilewave.bench.harness.dice import Dice


@dataclass(frozen=True)
class Product:
    batch: tuple[int, ...]
    rows: int
    columns: int
    depth: int
    layout: str

    @classmethod
    def parse(cls, name: str) -> Self:
        """From "[batch*]MxNxK[:layout]". The layout has "n" or, if it is transposed, "t" for each factor."""
        sizes, _, layout = name.partition(":")
        *batch, matrix = sizes.split("*")
        rows, columns, depth = map(int, matrix.split("x"))
        return cls(tuple(map(int, batch)), rows, columns, depth, layout or "nn")

    @property
    def result_shape(self) -> tuple[int, ...]:
        return (*self.batch, self.rows, self.columns)

    def factors(self, noise: Callable[[tuple[int, ...]], Any]) -> list[Any]:
        shapes = ((self.rows, self.depth), (self.depth, self.columns))
        return [
            noise(self.batch + shape[::-1]).swapaxes(-1, -2) if letter == "t" else noise(self.batch + shape)
            for shape, letter in zip(shapes, self.layout, strict=True)
        ]


def drawn_name(dice: Dice, most_products: float, most_elements: float) -> str:
    """For Product.parse."""
    while True:
        batch = dice.scale(2, 100_000) if dice.chance(0.3) else 1
        m, n, k = (dice.extent(low, 32768 if batch == 1 else 1024) for low in (1, 8, 8))
        if batch * m * n * k <= most_products and batch * (m * n + m * k + n * k) <= most_elements:
            return f"{f'{batch}*' * (batch > 1)}{m}x{n}x{k}:{dice.choice(('nn', 'nt', 'nt', 'tn', 'tt'))}"
