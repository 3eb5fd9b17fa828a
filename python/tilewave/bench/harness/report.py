"""Tables of times, ratios and geometric means."""

import statistics
from collections.abc import Sequence

from tilewave.bench.harness.runner import FLOOR, Result

OVER_FLOOR = "x floor"
LEVEL = 0.97


def ratios(result: Result) -> dict[str, float]:
    """How many times faster ours is than each peer and than the fastest, and how far above the floor."""
    (_, ours), *others = result.seconds.items()
    found = {f"vs {name}": seconds / ours for name, seconds in others if name != FLOOR}
    if len(found) > 1:
        found["vs best"] = min(found.values())
    if FLOOR in result.seconds:
        found[OVER_FLOOR] = ours / result.seconds[FLOOR]
    return found


def _against_best(results: Sequence[Result]) -> list[tuple[float, str]]:
    """The speed and the name of each case that was timed beside a peer, slowest first."""
    against_peers = [
        ([ratio for name, ratio in ratios(result).items() if name != OVER_FLOOR], result.name)
        for result in results
        if not result.failure
    ]
    return sorted((min(found), name) for found, name in against_peers if found)


def speed(results: Sequence[Result]) -> float | None:
    """The geometric mean against each case's fastest peer, if any case was timed beside one."""
    speeds = [ratio for ratio, _ in _against_best(results)]
    return statistics.geometric_mean(speeds) if speeds else None


def ranking(title: str, results: Sequence[Result]) -> str:
    """How many cases keep up with their fastest peer, and those that are furthest behind."""
    ranked = _against_best(results)
    if not ranked:
        return f"{title}: no case was timed beside a peer"
    level = sum(ratio >= LEVEL for ratio, _ in ranked)
    summary = (
        f"{title}: {speed(results):.2f} times the best peer; {level} of {len(ranked)} at {LEVEL} or more"
    )
    return "\n".join(
        [summary, *(f"  {_ratio(ratio)}  {name}" for ratio, name in ranked[:10] if ratio < LEVEL)]
    )


def _microseconds(seconds: float) -> str:
    value = seconds * 1e6
    return f"{value:.{3 if value < 1 else 2 if value < 100 else 1 if value < 1e4 else 0}f}"


def _ratio(value: float) -> str:
    return f"{value:.2f}" if value >= 0.1 else f"{value:.2g}"


def _cells(result: Result) -> dict[str, str]:
    return {
        **{f"{name} µs": _microseconds(seconds) for name, seconds in result.seconds.items()},
        **{name: _ratio(ratio) for name, ratio in ratios(result).items()},
        **{f"{name} MB": f"{size / 1e6:.0f}" for name, size in result.memory.items()},
        **{f"{name} error": f"{error:.1e}" for name, error in result.errors.items()},
    }


def _summaries(results: Sequence[Result]) -> list[tuple[str, dict[str, str]]]:
    columns: dict[str, list[float]] = {}
    for result in results:
        for name, ratio in ratios(result).items():
            columns.setdefault(name, []).append(ratio)
    if len(results) < 2:
        return []
    ours = next(iter(results[0].seconds))
    median = statistics.median(next(iter(result.seconds.values())) for result in results)
    means = {name: _ratio(statistics.geometric_mean(values)) for name, values in columns.items()}
    worst = {name: _ratio((max if name == OVER_FLOOR else min)(values)) for name, values in columns.items()}
    lines = [("median", {f"{ours} µs": _microseconds(median)}), ("geometric mean", means), ("worst", worst)]
    return [(name, cells) for name, cells in lines if cells]


def table(title: str, results: Sequence[Result]) -> str:
    timed = [result for result in results if not result.failure]
    lines = [(result.name, _cells(result)) for result in timed] + _summaries(timed)
    fullest_first = sorted((cells for _, cells in lines), key=len, reverse=True)
    headings = list(dict.fromkeys(heading for cells in fullest_first for heading in cells))
    grid = [["", *headings]] + [[name, *(cells.get(h, "") for h in headings)] for name, cells in lines]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    text = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
        for name, *cells in grid
    ]
    failures = [f"{result.name} FAILED: {result.failure}" for result in results if result.failure]
    return "\n".join([title, *(text if timed else []), *failures])
