"""The benchmark harness reports what its timers and checks say."""

import json
import math
import sys

import pytest

from tilewave import cli
from tilewave.bench.harness import Case, Contender, Contest, Unavailable, cpu, families, report, runner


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


def test_a_ranking_names_the_cases_that_are_behind():
    results = [
        runner.measure(case(name, seconds)) for name, seconds in (("a", 1e-6), ("b", 8e-6), ("c", 16e-6))
    ]
    assert report.ranking("all", results).splitlines() == [
        "all: 0.79 times the best peer; 1 of 3 at 0.97 or more",
        "  0.25  c",
        "  0.50  b",
    ]


def test_memory_is_the_peak_of_a_call_and_has_a_column():
    peak = cpu.peak_memory(lambda: len(b"x" * 200_000_000))
    assert 190e6 < peak < 220e6
    contest = Contest(Contender("tilewave", lambda: 1e-6, lambda: 0, 200e6))
    _, headings, cells = report.table(
        "title", [runner.measure(Case("row", "a", lambda: contest))]
    ).splitlines()
    assert "tilewave MB" in headings
    assert "200" in cells.split()


def test_drawn_cases_follow_their_seed():
    def names(seed):
        return [case.name for case in families.find(5, seed)["matmul_cpu"]()]

    assert names(1) == names(1) != names(2)


@pytest.fixture
def bench(monkeypatch):
    def absent():
        raise Unavailable("there is no such machine")

    made = [case("slow", 8e-6), case("right", 1e-6), case("wrong", 1e-6, error=math.nan)]
    monkeypatch.setattr(families, "find", lambda *_: {"made": lambda: made, "absent": absent})
    return lambda *words: cli.main(["bench", *map(str, words)])


def test_the_command_filters_cases_and_fails_with_any_of_them(bench, capsys):
    assert bench("RIGHT", "--json") == 0
    printed = capsys.readouterr()
    assert [result["name"] for result in json.loads(printed.out)["results"]] == ["right"]
    assert "absent is left out: there is no such machine" in printed.err
    assert bench("made", "--json") == 1
    assert json.loads(capsys.readouterr().out)["results"][2]["errors"] == {"tilewave": None}
    assert bench("nothing matches this") == 1


def test_without_words_one_case_of_each_row_runs(bench, capsys):
    for words, names in (([], ["right"]), (["--all"], ["slow", "right", "wrong"])):
        bench(*words, "--json")
        assert [result["name"] for result in json.loads(capsys.readouterr().out)["results"]] == names


def test_the_progress_bar_is_for_terminals_only(bench, capsys, monkeypatch):
    bench("slow", "right")
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    bench("slow", "right")
    assert "[############............] 1/2  made: row: right" in capsys.readouterr().err


def test_the_plot_shows_each_row_against_its_best_peer(bench, tmp_path):
    image = pytest.importorskip("matplotlib.image")
    assert report.speed(
        [runner.measure(case("a", 8e-6)), runner.measure(case("b", 0.5e-6))]
    ) == pytest.approx(2)
    assert bench("--plot", tmp_path / "speed.png") == 0
    assert image.imread(tmp_path / "speed.png").std() > 0.05


def test_a_family_whose_reference_is_not_installed_is_left_out(run_python):
    program = """
        import sys
        sys.modules["scipy"] = None
        from tilewave import cli
        cli.main(["bench", "--list", "dct_cpu", "matmul_cpu", "8x8x8"])
    """
    note, listed = run_python(program).splitlines()
    assert note.startswith("dct_cpu is left out: it needs scipy")
    assert listed == "matmul_cpu: many small: 8000*8x8x8"
