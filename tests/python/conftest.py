import os
import subprocess
import sys
import textwrap
from pathlib import Path

import hypothesis
import pytest

import programs
import tilewave as tw
from homes import has_gpu

hypothesis.settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
hypothesis.settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not has_gpu():
        pytest.skip("there is no GPU")


@pytest.fixture
def run_python():
    """Runs a program in a new interpreter that imports this tilewave, and returns what it printed."""

    def run(program, **environment):
        path = os.pathsep.join([str(Path(tw.__file__).parents[1]), os.environ.get("PYTHONPATH", "")])
        finished = subprocess.run(
            [sys.executable, "-c", textwrap.dedent(program)],
            env=os.environ | {"PYTHONPATH": path} | environment,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert finished.returncode == 0, finished.stderr
        return finished.stdout.strip()

    return run


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The prefix of the C and C++ library, which has been moved since it was installed."""
    build = Path(tw.__file__).parents[2]
    if not (build / "CMakeCache.txt").exists():
        pytest.skip("this tilewave is not in a CMake build folder")
    prefix = tmp_path_factory.mktemp("installed") / "first"
    programs.run("cmake", "--install", build, "--component", "library", "--prefix", prefix)
    return prefix.rename(prefix.with_name("moved"))
