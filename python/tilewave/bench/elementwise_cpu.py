"""Elementwise operations and casts on the CPU, beside NumPy and PyTorch, in cache and out of it."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import tilewave as tw
from tilewave.bench import elementwise_problems as problems
from tilewave.bench.harness import Case, Contender, Contest, Unavailable, cpu, optional_module
from tilewave.bench.harness.dice import Dice

IN_CACHE, OUT_OF_CACHE = 1 << 16, 1 << 24


def in_numpy_memory(torch: Any, value: Any) -> Any:
    if not torch.is_tensor(value):
        return value
    memory = torch.from_numpy(np.empty(value.untyped_storage().nbytes(), np.uint8)).view(value.dtype)
    return memory.as_strided(value.shape, value.stride(), value.storage_offset()).copy_(value)


def numpy_view(torch: Any, value: Any) -> Any:
    if not torch.is_tensor(value):
        return value
    if not value.is_floating_point() or value.itemsize > 2:
        return value.numpy()
    name = str(value.dtype).removeprefix("torch.")
    bits = value.view(torch.uint8 if value.itemsize == 1 else torch.int16).numpy()
    return bits.view(getattr(optional_module("ml_dtypes"), name, name))


def in_numpy(problem: problems.Problem, inputs: list[Any], out: Any) -> Callable[[], object] | None:
    """A lambda, like the other contenders: a partial with keywords would add 0.1 µs."""
    if problem.is_cast:
        return lambda: np.copyto(out, inputs[0], "unsafe")
    if problem.operation == "where":
        return lambda: np.where(*inputs)
    function = getattr(np, problem.operation, None)
    return (lambda: function(*inputs, out=out)) if function else None


def set_up(torch: Any, problem: problems.Problem, threads: int) -> Contest:
    torch.set_num_threads(threads)
    tw.set_num_threads(threads)
    # All contenders work on the same memory, which is NumPy's because that has the larger pages.
    tensors = [in_numpy_memory(torch, x) for x in problem.inputs(torch, "cpu")]
    expected = problem.expected(torch, tensors)
    out = in_numpy_memory(torch, torch.zeros_like(expected))
    arrays, out_array = [numpy_view(torch, x) for x in tensors], numpy_view(torch, out)
    ours = problem.in_tilewave(arrays, out_array)

    def error() -> float:
        ours()
        return problems.distance(torch, out, expected)

    peers = [Contender("PyTorch", cpu.timer(problem.in_torch(torch, tensors, out)))]
    if threads == 1 and (call := in_numpy(problem, arrays, out_array)):
        peers.append(Contender("NumPy", cpu.timer(call)))
    floor = cpu.floor(problems.moved_bytes([*tensors, out])) if threads == 1 else None
    return Contest(Contender("tilewave", cpu.timer(ours), error), peers, floor, tolerance=4, threads=threads)


def _require_torch() -> Any:
    torch = optional_module("torch")
    if torch is None or optional_module("ml_dtypes") is None:
        raise Unavailable("it needs PyTorch and ml_dtypes")
    return torch


def cases() -> Iterator[Case]:
    torch = _require_torch()
    for place, count, repeats in (("in cache", IN_CACHE, 15), ("out of cache", OUT_OF_CACHE, 3)):
        for row, members in problems.rows(count).items():
            for problem in members:
                yield Case(
                    f"{row}, {place}", problem.name, partial(set_up, torch, problem, 1), repeats=repeats
                )
    cores = len(os.sched_getaffinity(0))
    for problem in problems.mixed_layouts(4 * OUT_OF_CACHE):
        yield Case(f"{cores} threads", problem.name, partial(set_up, torch, problem, cores), repeats=5)


def draw(dice: Dice) -> Case:
    threads = dice.threads(len(os.sched_getaffinity(0)))
    problem = problems.drawn(dice, dice.scale(16 if threads == 1 else 1 << 16, 1 << 24))
    contest = partial(set_up, _require_torch(), problem, threads)
    return Case(f"drawn, {threads} threads", f"{problem.name}, {threads} threads", contest, repeats=5)
