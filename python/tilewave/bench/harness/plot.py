"""A chart of speeds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib.figure

FASTER, SLOWER, INK, FAINT = "#1f7a8c", "#c8553d", "#22272e", "#6e7781"


@dataclass(frozen=True)
class Bar:
    name: str
    speed: float
    """The peer's time over tilewave's."""
    peer: str = ""


def speeds(bars: Sequence[Bar], caption: str) -> Any:
    """A Matplotlib figure. The axis is logarithmic, so that a loss is as long as the same gain."""
    figure = matplotlib.figure.Figure(figsize=(9, 1.1 + 0.29 * len(bars)), dpi=130, layout="constrained")
    axes = figure.subplots()
    octaves = [math.log2(bar.speed) for bar in bars]
    axes.barh(range(len(bars)), octaves, 0.62, color=[FASTER if value >= 0 else SLOWER for value in octaves])
    for place, (bar, value) in enumerate(zip(bars, octaves, strict=True)):
        label = f"{bar.speed:.2f}x {bar.peer}"
        axes.annotate(
            label, (max(value, 0), place), (5, 0), textcoords="offset points", va="center", color=INK
        )

    low, high = min(*octaves, 0), max(*octaves, 1)
    ticks = range(math.ceil(low), math.floor(high) + 1)
    axes.set_xticks(ticks, [f"{2.0**tick:g}x" for tick in ticks], color=FAINT)
    axes.set_yticks(range(len(bars)), [bar.name for bar in bars], color=INK, parse_math=False)
    axes.set(xlim=(low - 0.03, high + 0.32 * (high - low)), ylim=(len(bars) - 0.4, -0.6), axisbelow=True)
    axes.axvline(0, color=INK, linewidth=0.8)
    axes.grid(axis="x", color="#e6e8eb")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    figure.suptitle("tilewave's speed, as a multiple of its peer's", color=INK, fontweight="bold")
    figure.supxlabel(caption, color=FAINT, fontsize=8, parse_math=False, wrap=True)
    return figure
