"""What a family of benchmarks is made of. Timers and floors are in `cpu` and `gpu`."""

import importlib
import importlib.util
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

Timer: TypeAlias = Callable[[], float]
"""Takes one sample and returns the seconds of one operation. It may be any loop, a native one too."""


class Unavailable(Exception):
    """Raised by a family's `cases`, with the reason, where the family cannot run."""


@dataclass(frozen=True)
class Contender:
    name: str
    time: Timer
    error: Callable[[], float] | None = None
    """Runs the operation once and returns its distance from a reference."""
    memory: float | None = None
    """The most bytes that the operation holds at a time, beyond its inputs."""


@dataclass(frozen=True)
class Contest:
    ours: Contender
    peers: Sequence[Contender] = ()
    floor: Timer | None = None
    tolerance: float = 0.0
    """The largest error of `ours` that is still right. A wrong result is not timed."""
    threads: int = 1


@dataclass(frozen=True)
class Case:
    row: str
    """Neighbouring cases with the same row share a table and its geometric means."""
    name: str
    set_up: Callable[[], Contest]
    """Called just before the measurement, so that one case's arrays exist at a time."""
    prepare: Callable[[], object] | None = None
    """Slow work, such as compiling kernels, that runs for all cases in parallel before any is timed."""
    repeats: int = 15

    @property
    def title(self) -> str:
        return f"{self.row}: {self.name}"


def optional_module(name: str) -> Any:
    """The module, or None if it is not installed."""
    return importlib.import_module(name) if importlib.util.find_spec(name) else None


def relative_error(result: Any, reference: Any) -> float:
    """The relative L2 distance between two NumPy arrays."""
    return float(np.linalg.norm(result - reference) / np.linalg.norm(reference))
