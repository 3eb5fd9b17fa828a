"""Show the plan for an operation on arrays of given shapes.

examples:
  tilewave explain rfft 64x48000
  tilewave explain fftn 32x1080x1920 --axes 1 2 --dtype complex64
  tilewave explain matmul 4096x4096 4096x4096 --dtype bfloat16
  tilewave explain attention 4x32x4096x128 4x8x4096x128 4x8x4096x128 --causal
  tilewave explain add 8192x8192 8192
"""

import argparse
import re

from tilewave import _core
from tilewave.cli.common import add_device_argument, best_device


def _shape(text: str) -> list[int]:
    extents = re.split(r"\s*[x,]\s*", text.strip("()[], "))
    if not all(re.fullmatch(r"[0-9]{1,18}", extent) for extent in extents):
        raise argparse.ArgumentTypeError(f"{text!r} is not a shape such as 64x1000")
    return [int(extent) for extent in extents]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "operation", help="a function of tilewave.fft, an elementwise one, matmul or attention"
    )
    parser.add_argument("shapes", nargs="+", type=_shape, metavar="shape", help="one for each input")
    parser.add_argument("--dtype", default="float32", help="of the inputs; by default float32")
    add_device_argument(parser)
    parser.add_argument(
        "--axes", "--axis", nargs="+", type=int, choices=range(-16, 16), metavar="N", help="of a transform"
    )
    parser.add_argument("--causal", action="store_true", help="for attention")


def run(arguments: argparse.Namespace) -> int:
    device = arguments.device or best_device()
    gpu = None if device == "cpu" else int(device.removeprefix("cuda:"))
    print(
        _core.describe_plan(
            arguments.operation, arguments.shapes, arguments.dtype, gpu, arguments.axes, arguments.causal
        )
    )
    return 0
