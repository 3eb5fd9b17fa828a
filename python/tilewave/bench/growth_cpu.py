"""How time and memory grow on one CPU thread."""

from collections.abc import Iterator

from tilewave.bench import growth_problems as problems
from tilewave.bench.harness import Case, Unavailable, cpu, optional_module


def cases() -> Iterator[Case]:
    if optional_module("torch") is None:
        raise Unavailable("it needs PyTorch")
    return problems.cases(problems.growths(5_000_000, 1000, "float32"), "cpu", cpu)
