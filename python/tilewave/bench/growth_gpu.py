"""How time and memory grow on the GPU."""

from collections.abc import Iterator

from tilewave.bench import growth_problems as problems
from tilewave.bench.harness import Case, gpu


def cases() -> Iterator[Case]:
    gpu.require_torch()
    return problems.cases(problems.growths(16_000_000, 4000, "bfloat16"), "cuda", gpu)
