"""Show or clear the folder of compiled GPU kernels."""

import argparse

from tilewave import _core
from tilewave.cli.common import size_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action", nargs="?", choices=["size", "clear"], default="size", help="by default size"
    )


def _contents(kernels: int, size: int) -> str:
    return f"{kernels} kernel{'' if kernels == 1 else 's'}, {size_text(size)}"


def summary() -> str:
    cache = _core.kernel_cache()
    if not cache.folder:
        return "no folder: set TILEWAVE_CACHE_DIR to keep kernels from one process to the next"
    return (
        f"{_contents(cache.kernels, cache.bytes)} of at most {size_text(cache.most_bytes)}, in {cache.folder}"
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.action == "clear":
        before = _core.kernel_cache()
        _core.clear_kernel_cache()
        print(f"deleted {_contents(before.kernels, before.bytes)}")
    else:
        print(summary())
    return 0
