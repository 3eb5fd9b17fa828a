"""The benchmark harness reports what its timers and checks say."""

import json
import math

import pytest

from tilewave.bench import __main__ as program
from tilewave.bench.harness import Case, Contender, Contest, Unavailable, report, runner


def case(name, seconds, peer_seconds=4e-6, error=0.0):
    ours = Contender("tilewave", lambda: seconds, lambda: error)
    contest = Contest(ours, [Contender("peer", lambda: peer_seconds)], lambda: 1e-6, tolerance=1e-6)
    return Case("row", name, lambda: contest)


def test_a_figure_is_the_median_after_a_warm_up():
    contest = Contest(Contender("tilewave", iter([99, 5, 1, 2]).__next__, lambda: 0))
    assert runner.measure(Case("row", "name", lambda: contest, repeats=3)).seconds == {"tilewave": 2}


@pytest.mark.parametrize("error", [2e-6, math.nan])
def test_a_wrong_result_is_not_timed(error):
    result = runner.measure(case("wrong", 1e-6, error=error))
    assert not result.seconds
    assert "wrong FAILED: the error is" in report.table("title", [result])


def test_rows_end_with_geometric_means_and_worst_ratios():
    results = [runner.measure(case("a", 2e-6)), runner.measure(case("b", 8e-6, peer_seconds=64e-6))]
    *_, means, worst = report.table("title", results).splitlines()
    assert means.split() == ["geometric", "mean", "4.00", "4.00"]
    assert worst.split() == ["worst", "2.00", "8.00"]


def test_the_program_filters_cases_and_fails_with_any_of_them(monkeypatch, capsys):
    def absent():
        raise Unavailable("there is no such machine")

    families = {"made": lambda: [case("right", 1e-6), case("wrong", 1e-6, error=1)], "absent": absent}
    monkeypatch.setattr(program, "find_families", lambda: families)
    assert program.main(["RIGHT", "--json"]) == 0
    printed = capsys.readouterr()
    assert [result["name"] for result in json.loads(printed.out)["results"]] == ["right"]
    assert "absent is left out: there is no such machine" in printed.err
    assert program.main(["made"]) == 1
    assert program.main(["nothing matches this"]) == 1


def test_families_are_found():
    assert {"fft_gpu", "fft_call"} <= set(program.find_families())
