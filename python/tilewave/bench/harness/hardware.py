"""Naming the machine that figures come from."""

import os
import platform
import re
from pathlib import Path

import tilewave as tw
from tilewave import _core


def cpu_name() -> str:
    model = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return model[1] if model else platform.machine()


def describe() -> dict[str, str]:
    machine = {"CPU": f"{cpu_name()}, {_core.instruction_set()}, {len(os.sched_getaffinity(0))} cores"}
    if len(tw.devices()) > 1:
        machine["GPU"] = ", ".join(gpu.name for gpu in _core.gpu_info())
    return machine | {"tilewave": f"{tw.__version__} on Python {platform.python_version()}"}
