"""What several subcommands need: a device, sizes for people, and a picture's file."""

import argparse
import io
import os
import re
from pathlib import Path
from typing import Any

from tilewave import _core

OLDEST_ARCHITECTURE = 80


def add_device_argument(parser: argparse.ArgumentParser) -> None:
    def device(name: str) -> str:
        if not re.fullmatch(r"cpu|cuda(:[0-9]{1,4})?", name):
            raise argparse.ArgumentTypeError(f"{name!r} is not cpu, cuda or cuda:N")
        return "cuda:0" if name == "cuda" else name

    parser.add_argument(
        "--device", type=device, help="cpu, cuda or cuda:N; by default the first usable GPU, or else the CPU"
    )


def best_device() -> str:
    try:
        gpus = _core.gpu_info()
        _core.nvrtc_info()
    except RuntimeError:
        return "cpu"
    return next((gpu.device for gpu in gpus if gpu.architecture >= OLDEST_ARCHITECTURE), "cpu")


def size_text(size: int) -> str:
    power = min(max(size.bit_length() - 1, 0) // 10, 4)
    return f"{size / 1024**power:.4g} {('bytes', 'KiB', 'MiB', 'GiB', 'TiB')[power]}"


def check_picture_path(path: Path) -> None:
    """For use before any work. Asking for the suffix keeps swapped arguments from costing a recording."""
    if path.suffix.lower() != ".png":
        raise ValueError(f"cannot write {path}: the picture's name must end in .png")
    if not path.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {path.parent}")


def save_picture(figure: Any, path: Path) -> None:
    """Writes a Matplotlib figure whole or not at all."""
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    target = path.resolve()
    unfinished = target.with_name(f".tilewave-{os.getpid()}.png")
    try:
        try:
            unfinished.write_bytes(picture.getvalue())
            unfinished.replace(target)
        finally:
            unfinished.unlink(missing_ok=True)
    except OSError as error:
        raise OSError(f"cannot write {path}: {error.strerror}") from error
