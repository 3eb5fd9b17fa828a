"""Building and running other programs."""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]


def run(*command, cwd=None, **environment):
    """What a command prints. It must succeed. A variable given as None is removed."""
    variables = {name: str(value) for name, value in (os.environ | environment).items() if value is not None}
    finished = subprocess.run(command, cwd=cwd, env=variables, capture_output=True, text=True, timeout=3600)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def assert_finds_the_pitch(program, **environment):
    """For the two find_pitch examples."""
    assert re.fullmatch(r"cpu: 440 Hz\n(cuda:\d+: 440 Hz\n)*", run(program, **environment))
