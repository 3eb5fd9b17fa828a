"""Checking and timing cases."""

import os
import statistics
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from tilewave.bench.harness import Case, Contest, Timer, cpu

FLOOR = "floor"


@dataclass
class Result:
    row: str
    name: str
    seconds: dict[str, float] = field(default_factory=dict)
    """Medians: ours first, then the peers', then the floor."""
    errors: dict[str, float] = field(default_factory=dict)
    memory: dict[str, float] = field(default_factory=dict)
    failure: str | None = None


def prepare(cases: Sequence[Case]) -> None:
    """A step that fails here is not reported: it fails again, under its case's name, in `measure`."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for case in cases:
            if case.prepare:
                pool.submit(case.prepare)


def measure(case: Case) -> Result:
    result = Result(case.row, case.name)
    try:
        _fill(result, case.set_up(), case.repeats)
    except Exception as error:  # One broken case should not cost the run its other figures.
        result.failure = f"{type(error).__name__}: {error}"
    return result


def _fill(result: Result, contest: Contest, repeats: int) -> None:
    contenders = [contest.ours, *contest.peers]
    result.errors = {contender.name: contender.error() for contender in contenders if contender.error}
    result.memory = {each.name: each.memory for each in contenders if each.memory is not None}
    error = result.errors.get(contest.ours.name)
    if error is None:
        result.failure = "the result has no check"
        return
    if not error <= contest.tolerance:  # Written so that NaN fails.
        result.failure = f"the error is {error:.2g}, over the tolerance of {contest.tolerance:.2g}"
        return

    timers = {contender.name: contender.time for contender in contenders}
    if contest.threads > 1:
        timers = {name: cpu.with_cores_to_itself(timer) for name, timer in timers.items()}
    result.seconds = _medians(timers, repeats)
    if contest.floor:  # Apart, since its arrays would take the place of the contenders' in a CPU's caches.
        result.seconds |= _medians({FLOOR: contest.floor}, repeats)


def _medians(timers: dict[str, Timer], repeats: int) -> dict[str, float]:
    """Taking turns exposes every contender to the same drift in clocks and load. The first round warms up."""
    rounds = [{name: timer() for name, timer in timers.items()} for _ in range(repeats + 1)][1:]
    return {name: statistics.median(samples[name] for samples in rounds) for name in timers}
