"""Finding the families of benchmarks."""

import functools
import importlib
import pkgutil
from collections.abc import Callable, Iterable

from tilewave import bench
from tilewave.bench.harness import Case, Unavailable


def _lacking(package: str | None) -> Iterable[Case]:
    raise Unavailable(f"it needs {package}")


def find() -> dict[str, Callable[[], Iterable[Case]]]:
    """Each family's `cases`, by its name."""
    found: dict[str, Callable[[], Iterable[Case]]] = {}
    for name in sorted({module.name for module in pkgutil.iter_modules(bench.__path__)} - {"__main__"}):
        try:
            module = importlib.import_module(f"{bench.__name__}.{name}")
        except ModuleNotFoundError as error:
            found[name] = functools.partial(_lacking, error.name)
        else:
            if hasattr(module, "cases"):
                found[name] = module.cases
    return found
