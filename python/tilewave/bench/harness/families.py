"""Finding the families of benchmarks."""

import functools
import importlib
import pkgutil
from collections.abc import Callable, Iterable

from tilewave import bench
from tilewave.bench.harness import Case, Unavailable
from tilewave.bench.harness.dice import Dice


def _cases(family: str, draws: int, seed: int) -> Iterable[Case]:
    try:
        module = importlib.import_module(f"{bench.__name__}.{family}")
    except ModuleNotFoundError as error:
        raise Unavailable(f"it needs {error.name}") from error
    if not draws:
        return list(module.cases())
    if not hasattr(module, "draw"):
        raise Unavailable("it draws no cases")
    dice = Dice(f"{family} {seed}")
    return sorted((module.draw(dice) for _ in range(draws)), key=lambda case: case.row)


def find(draws: int = 0, seed: int = 0) -> dict[str, Callable[[], Iterable[Case]]]:
    """Each family's `cases`, by its name. With `draws`, that many random ones instead.

    A family is imported only when its cases are asked for, since some peers take seconds to import.
    """
    names = sorted(module.name for module in pkgutil.iter_modules(bench.__path__))
    suffixes = ("_call", "_cpu", "_gpu")
    return {name: functools.partial(_cases, name, draws, seed) for name in names if name.endswith(suffixes)}
