"""Check tilewave's results, then time it beside the peers that are installed.

A word is a family, or else a filter: a case runs if 'row: name' contains one of the filters. Without words,
one case of each row runs.

examples:
  tilewave bench --plot speed.png
  tilewave bench matmul_cpu --draw 50 --seed 7
  tilewave bench fft_gpu Rader --json > rader.json
"""

import argparse
import dataclasses
import itertools
import json
import sys
from pathlib import Path
from typing import TextIO

from tilewave.bench.harness import Case, Unavailable, families, hardware, report, runner
from tilewave.cli.common import check_picture_path, save_picture
from tilewave.cli.progress import Progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="word")
    parser.add_argument("--all", action="store_true", help="run every case even without words")
    parser.add_argument(
        "--draw", type=int, default=0, metavar="N", help="make up N cases for each family instead"
    )
    parser.add_argument("--seed", type=int, default=0, help="of the cases that are drawn")
    parser.add_argument("--list", action="store_true", help="name the cases instead of running them")
    parser.add_argument("--no-peers", action="store_true", help="time only tilewave and the floor")
    parser.add_argument("--json", action="store_true", help="print JSON, and the tables on standard error")
    parser.add_argument(
        "--plot", type=Path, metavar="OUT.png", help="draw each row's speed beside its best peer"
    )


def _rows(arguments: argparse.Namespace, notes: TextIO) -> list[tuple[str, list[Case]]]:
    """The family and the chosen cases of each row."""
    words = arguments.words
    whole = arguments.all or arguments.list or arguments.draw or words
    found = families.find(arguments.draw, arguments.seed)
    filters = [word.lower() for word in words if word not in found] or [""]
    rows = []
    for family in [word for word in words if word in found] or found:
        try:
            cases = [case for case in found[family]() if any(part in case.title.lower() for part in filters)]
        except Unavailable as reason:
            print(f"{family} is left out: {reason}", file=notes)
            continue
        for _, group in itertools.groupby(cases, lambda case: case.row):
            members = list(group)
            rows.append((family, members if whole else [members[len(members) // 2]]))
    if not rows:
        raise ValueError(f"no case that can run here matches; the families are {', '.join(found)}")
    return rows


def _without_peers(case: Case) -> Case:
    return dataclasses.replace(case, set_up=lambda: dataclasses.replace(case.set_up(), peers=()))


def _measure(rows: list[tuple[str, list[Case]]], tables: TextIO) -> list[tuple[str, list[runner.Result]]]:
    measured = []
    with Progress(sum(len(cases) for _, cases in rows)) as progress:
        progress.show("preparing")
        runner.prepare([case for _, cases in rows for case in cases])
        for family, cases in rows:
            results = []
            for case in cases:
                progress.show(f"{family}: {case.title}")
                results.append(runner.measure(case))
                progress.advance()
            progress.hide()
            print(f"\n{report.table(f'{family}: {cases[0].row}', results)}", file=tables, flush=True)
            measured.append((family, results))
    return measured


def run(arguments: argparse.Namespace) -> int:
    if arguments.plot:
        check_picture_path(arguments.plot)
        from tilewave.bench.harness import plot  # Now, so that its absence costs no measurements.

    tables = sys.stderr if arguments.json else sys.stdout
    rows = _rows(arguments, notes=tables)
    if arguments.list:
        print(*(f"{family}: {case.title}" for family, cases in rows for case in cases), sep="\n")
        return 0

    if arguments.no_peers:
        rows = [(family, list(map(_without_peers, cases))) for family, cases in rows]
    machine = hardware.describe()
    print(*(f"{part}: {name}" for part, name in machine.items()), sep="\n", file=tables, flush=True)
    measured = _measure(rows, tables)
    if arguments.draw:
        for family, group in itertools.groupby(measured, lambda row: row[0]):
            print(f"\n{report.ranking(family, [result for _, row in group for result in row])}", file=tables)
    records = [
        {"family": family, **dataclasses.asdict(result)} for family, results in measured for result in results
    ]
    if arguments.json:
        # JSON has no NaN, which is the error of some wrong results.
        text = json.dumps({"hardware": machine, "results": records})
        print(json.dumps(json.loads(text, parse_constant=lambda _: None), indent=1))
    if arguments.plot:
        speeds = {f"{family}: {results[0].row}": report.speed(results) for family, results in measured}
        bars = [plot.Bar(name, speed) for name, speed in speeds.items() if speed]
        if not bars:
            raise ValueError("there is nothing to plot, since no case was timed beside a peer")
        save_picture(plot.speeds(bars, "; ".join(machine.values())), arguments.plot)
        print(f"\nwrote {arguments.plot}", file=tables)
    return 1 if any(record["failure"] for record in records) else 0
