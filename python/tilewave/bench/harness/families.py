"""Finding the families of benchmarks."""

import functools
import importlib
import pkgutil
from collections.abc import Callable, Iterable

from tilewave import bench
from tilewave.bench.harness import Case, Unavailable
from tilewave.bench.harness.dice import Dice


def _lacking(package: str | None) -> Iterable[Case]:
    raise Unavailable(f"it needs {package}")


def _drawn(draw: Callable[[Dice], Case], dice: Dice, count: int) -> Iterable[Case]:
    return sorted((draw(dice) for _ in range(count)), key=lambda case: case.row)


def find(draws: int = 0, seed: int = 0) -> dict[str, Callable[[], Iterable[Case]]]:
    """Each family's `cases`, by its name. With `draws`, that many random ones instead."""
    found: dict[str, Callable[[], Iterable[Case]]] = {}
    for name in sorted({module.name for module in pkgutil.iter_modules(bench.__path__)} - {"__main__"}):
        try:
            module = importlib.import_module(f"{bench.__name__}.{name}")
        except ModuleNotFoundError as error:
            found[name] = functools.partial(_lacking, error.name)
        else:
            if draws and hasattr(module, "draw"):
                found[name] = functools.partial(_drawn, module.draw, Dice(f"{name} {seed}"), draws)
            elif not draws and hasattr(module, "cases"):
                found[name] = module.cases
    return found
