"""Elementwise operations and casts on the GPU, beside PyTorch and the memory floor."""

from collections.abc import Iterator
from functools import partial

from tilewave.bench import elementwise_problems as problems
from tilewave.bench.harness import Case, Contender, Contest, gpu
from tilewave.bench.harness.dice import Dice

COUNT = 1 << 26


def set_up(problem: problems.Problem) -> Contest:
    torch = gpu.require_torch()
    inputs = problem.inputs(torch, "cuda")
    expected = problem.expected(torch, inputs)
    out = torch.zeros_like(expected)
    ours = problem.in_tilewave(inputs, out)
    return Contest(
        Contender("tilewave", gpu.timer(ours), lambda: problems.distance(torch, ours(), expected)),
        [Contender("PyTorch", gpu.timer(problem.in_torch(torch, inputs, out)))],
        gpu.floor(problems.moved_bytes([*inputs, out])),
        tolerance=4,
    )


def cases() -> Iterator[Case]:
    gpu.require_torch()
    for row, members in problems.rows(COUNT).items():
        yield from (Case(row, problem.name, partial(set_up, problem)) for problem in members)


def _compile(problem: problems.Problem) -> None:
    torch = gpu.require_torch()
    inputs = problem.inputs(torch, "cuda")
    problem.in_tilewave(inputs, problem.expected(torch, inputs))()


def draw(dice: Dice) -> Case:
    gpu.require_torch()
    problem = problems.drawn(dice, dice.scale(1 << 8, 1 << 28))
    return Case("drawn", problem.name, partial(set_up, problem), partial(_compile, problem), 7)
