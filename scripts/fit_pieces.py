"""Prints the tables of src/math/piecewise_tables.hpp."""

import math
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np

PIECES = 32


def normal_distribution(x: float) -> float:
    return math.erfc(-x / math.sqrt(2)) / 2


def centre_near(function: Callable[[float], float], place: float) -> float:
    """The multiple of 2^-20 near `place` whose value loses least by being rounded to float32."""
    nearby = sorted(range(-256, 257), key=abs)
    centres = [(round(place * 2**20) + step) / 2**20 for step in nearby]
    return min(centres, key=lambda x: abs(float(np.float32(function(x))) - function(x)))


def fit(function: Callable[[float], float], place: float, width: float, degree: int) -> list[float]:
    """A centre, then the coefficients. Each is rounded before the higher ones are fitted to what is left."""
    centre = centre_near(function, place)
    nodes = np.cos(np.pi * (np.arange(200) + 0.5) / 200)
    # A function that starts from zero has no values to its left.
    points = place + width * 0.501 * (nodes if function(place) else (nodes + 1) / 2)
    values = np.array([function(x) for x in points])
    powers = np.vander(points - centre, degree + 1, increasing=True) / values[:, None]
    found = [float(np.float32(function(centre)))]
    for power in range(1, degree + 1):
        left = 1 - powers[:, :power] @ found
        found.append(float(np.float32(np.linalg.lstsq(powers[:, power:], left)[0][0])))
    return [centre, *found]


def print_table(
    name: str, function: Callable[[float], float], first: int, density: float, degree: int
) -> None:
    pieces = [fit(function, (first + piece) / density, 1 / density, degree) for piece in range(PIECES)]
    centres, *rows = (
        "{" + ", ".join(str(np.float32(x)) for x in row) + "}" for row in zip(*pieces, strict=True)
    )
    members = f"{centres}, {{{', '.join(rows)}}}, {first}, {density}"
    print(f"inline constexpr Pieces<{degree}> {name}_pieces{{{members}}};\n")


def print_split_table(name: str, meaning: str, real: str, highs: list[Any], lows: list[Decimal]) -> None:
    members = f"{{{', '.join(map(str, highs))}}}, {{{', '.join(f'{float(low):.7g}' for low in lows)}}}"
    print(f"/// {meaning}\ninline constexpr SplitTable<{real}> {name}{{{members}}};\n")


def print_powers_of_two(real: str, rounded: Callable[[Decimal], Any], count: int) -> None:
    exact = [Decimal(2) ** (Decimal(step) / count) for step in range(count)]
    errors = [power / Decimal(float(rounded(power))) - 1 for power in exact]
    meaning = f"2^(i / {count}), and what each lacks as a share of itself."
    print_split_table(f"{real}_powers_of_two", meaning, real, [rounded(power) for power in exact], errors)


def print_logarithms() -> None:
    exact = [(1 + Decimal(step) / PIECES).ln() for step in range(PIECES)]
    highs = [round(value * 2**17) / 2**17 for value in exact]
    lows = [value - Decimal(high) for value, high in zip(exact, highs, strict=True)]
    meaning = "log(1 + i / 32), as a sum. The high parts add exactly to multiples of log 2's."
    print_split_table("logarithms", meaning, "float", [np.float32(high) for high in highs], lows)


if __name__ == "__main__":
    print_table("tanh", math.tanh, 0, 3.40625, 6)
    print_table("normal", normal_distribution, -13, 3.25, 6)
    print_powers_of_two("double", float, 16)
    print_powers_of_two("float", np.float32, 32)
    print_logarithms()
