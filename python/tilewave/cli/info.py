"""Show the devices, the instruction set, NVRTC and the kernel cache."""

import argparse
import platform

import numpy as np

import tilewave as tw
from tilewave import _core
from tilewave.bench.harness import hardware
from tilewave.cli import cache
from tilewave.cli.common import OLDEST_ARCHITECTURE, size_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def _absent(error: RuntimeError) -> str:
    return f"none: {str(error).removeprefix('tilewave: ')}"


def _gpus() -> dict[str, str]:
    try:
        gpus = _core.gpu_info()
    except RuntimeError as error:
        return {"GPU": _absent(error)}
    return {
        gpu.device: f"{gpu.name}, sm_{gpu.architecture}, {gpu.multiprocessors} multiprocessors, "
        + size_text(gpu.memory_bytes)
        + (
            ""
            if gpu.architecture >= OLDEST_ARCHITECTURE
            else f" (unusable: older than sm_{OLDEST_ARCHITECTURE})"
        )
        for gpu in gpus
    }


def _nvrtc() -> str:
    try:
        found = _core.nvrtc_info()
    except RuntimeError as error:
        return _absent(error)
    return f"{found.major}.{found.minor}, {found.path}"


def run(arguments: argparse.Namespace) -> int:
    lines = {
        "tilewave": f"{tw.__version__}, Python {platform.python_version()}, NumPy {np.__version__}",
        "cpu": f"{hardware.cpu_name()}, {_core.instruction_set()}, {tw.get_num_threads()} threads",
        **_gpus(),
        "NVRTC": _nvrtc(),
        "cache": cache.summary(),
    }
    for name, text in lines.items():
        print(f"{name:<10}{text}")
    return 0
