"""The shapes of matrix products, for both devices."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self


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
