"""`tilewave info`, `explain` and `cache`, and the package as editors see it."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest

import tilewave as tw
from tilewave import cli


@pytest.fixture
def command(capsys):
    def run(line, status=0):
        assert cli.main(line.split()) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run


def test_info_has_a_line_for_each_device(command):
    lines = dict(line.split(maxsplit=1) for line in command("info").splitlines())
    assert set(lines) - {"GPU"} == {"tilewave", "NVRTC", "cache", *tw.devices()}
    assert re.search(rf"(AVX-512|AVX2|SSE4|NEON|portable), {tw.get_num_threads()} threads", lines["cpu"])


def test_help_names_every_command(command):
    assert set(cli.COMMANDS) <= set(command("").split())


@pytest.mark.parametrize(
    ("line", "kind", "options"),
    [
        ("rfft 6x1009", "rfft", {}),
        ("fft 6,1009 --axis 0", "fft", {"axis": 0}),
        ("dctn [6,1009]", "dctn", {}),
        ("fftn 6x1009 --axes -2", "fftn", {"axes": [0]}),
    ],
)
def test_explain_shows_the_plan_of_the_real_call(command, line, kind, options):
    expected = tw.fft.explain(np.zeros((6, 1009)), kind, **options)
    assert command(f"explain {line} --dtype float64 --device cpu") == f"{expected}\n"


def test_explain_needs_no_memory_for_the_arrays(command):
    assert command("explain add 1000000x1000000 1000000 --device cpu").strip()


@pytest.mark.gpu
def test_explain_prefers_a_gpu(command):
    assert command("explain fft 3x60") == f"{tw.fft.explain(tw.asarray(np.zeros((3, 60), 'f'), 'cuda'))}\n"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("sort 8", "'sort' is not a transform"),
        ("matmul 8x8", "matmul takes 2 shapes, not 1"),
        ("matmul 8x3 4x8", r"\[8, 3\]"),
        ("fft 8 --dtype word", "dtype"),
        ("fft 8 --axis 3", "axis"),
        ("fft 8x8 --axes 0 1", "fftn takes several"),
        ("exp 8 --axes 0", "only a transform"),
        ("fft 8 --causal", "only attention"),
        ("fft 99999999999", "99999999999"),
        ("exp 99999999999x99999999999", "no float32 array"),
    ],
)
def test_explain_refuses_in_one_line(command, line, cause):
    assert re.fullmatch(rf"tilewave.*{cause}.*\n", command(f"explain {line} --device cpu", status=1))


def test_a_missing_extra_is_named(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "soundfile", None)
    assert "soundfile is missing: run `pip install 'tilewave[cli]'`" in command(
        "spectrogram a b.png", status=1
    )


@pytest.mark.gpu
def test_the_cache_is_measured_and_cleared(run_python, tmp_path):
    (tmp_path / "notes.txt").write_text("not a kernel")
    program = """
        import tilewave as tw
        from tilewave import cli
        tw.negative(tw.asarray([1.0], "cuda"))
        for words in (["cache"], ["cache", "clear"], ["cache", "size"]):
            cli.main(words)
    """
    before, deleted, after = run_python(program, TILEWAVE_CACHE_DIR=str(tmp_path)).splitlines()
    assert before.startswith("1 kernel, ")
    assert deleted.startswith("deleted 1 kernel, ")
    assert re.fullmatch(rf"0 kernels, 0 bytes of at most .* in {re.escape(str(tmp_path))}", after)
    assert (tmp_path / "notes.txt").exists()


def test_the_stubs_and_docstrings_cover_the_package():
    stubs = (Path(tw.__file__).parent / "_core.pyi").read_text()
    declared = set(re.findall(r"^(?:def |class )?([a-zA-Z]\w*)[(:]", stubs, re.MULTILINE))
    assert declared == {name for name in vars(tw._core) if not name.startswith("_")}
    for module in (tw, tw.fft):
        for name in set(module.__all__) - {"__version__"}:
            assert getattr(module, name).__doc__, name
