"""Check each case, then time it beside its peers and the floor."""

import argparse
import dataclasses
import importlib
import itertools
import json
import pkgutil
import sys
from collections.abc import Callable, Iterable

from tilewave import bench
from tilewave.bench.harness import Case, Unavailable, hardware, report, runner


def find_families() -> dict[str, Callable[[], Iterable[Case]]]:
    names = [module.name for module in pkgutil.iter_modules(bench.__path__) if module.name != "__main__"]
    modules = {name: importlib.import_module(f"tilewave.bench.{name}") for name in names}
    return {name: module.cases for name, module in modules.items() if hasattr(module, "cases")}


def main(argv: list[str] | None = None) -> int:
    families = find_families()
    parser = argparse.ArgumentParser(prog="python -m tilewave.bench", description=__doc__)
    parser.add_argument(
        "words",
        nargs="*",
        metavar="family | filter",
        help=f"families to run ({', '.join(families)}; by default all). "
        "Any other word is a filter: a case runs if 'row: name' contains one of them",
    )
    parser.add_argument("--json", action="store_true", help="print JSON, and the tables on standard error")
    arguments = parser.parse_intermixed_args(argv)
    chosen = [word for word in arguments.words if word in families] or list(families)
    filters = [word.lower() for word in arguments.words if word not in families] or [""]
    tables = sys.stderr if arguments.json else sys.stdout

    machine = hardware.describe()
    print(*(f"{part}: {name}" for part, name in machine.items()), sep="\n", file=tables, flush=True)
    results: list[tuple[str, runner.Result]] = []
    for family in chosen:
        try:
            cases = [case for case in families[family]() if any(f in case.title.lower() for f in filters)]
        except Unavailable as reason:
            print(f"\n{family} is left out: {reason}", file=tables)
            continue
        runner.prepare(cases)
        for row, members in itertools.groupby(cases, lambda case: case.row):
            measured = [runner.measure(case) for case in members]
            print(f"\n{report.table(f'{family}: {row}', measured)}", file=tables, flush=True)
            results += [(family, result) for result in measured]

    if arguments.json:
        records = [{"family": family, **dataclasses.asdict(result)} for family, result in results]
        print(json.dumps({"hardware": machine, "results": records}, indent=1))
    if not results:
        print("\nNo case was run.", file=sys.stderr)
    return 0 if results and not any(result.failure for _, result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
