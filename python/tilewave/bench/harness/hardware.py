"""Naming the machine that figures come from."""

import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

import tilewave as tw


def describe() -> dict[str, str]:
    model = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    machine = {"CPU": f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores"}
    if shutil.which("nvidia-smi"):
        query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
        gpus = subprocess.run(query, capture_output=True, text=True).stdout.splitlines()
        machine["GPU"] = "; ".join(gpu.replace(", ", ", driver ") for gpu in gpus)
    return machine | {"tilewave": f"{tw.__version__} on Python {platform.python_version()}"}
