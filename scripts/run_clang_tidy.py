"""Runs clang-tidy on all C++ code, or on the named files, using every core."""

import argparse
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCE_FOLDERS = ("examples", "python", "src", "tests")
DEVICE_FOLDERS = ("include/tilewave/tile", "src/cuda/device")
CLANG_TIDY = [str(Path(sys.executable).with_name("clang-tidy")), "--quiet"]


def host_commands(build: Path) -> dict[Path, list[str]]:
    """Headers are checked as part of the sources that include them."""
    # The code is the same for each of Highway's instruction sets, so one is enough.
    flags = ["-DHWY_COMPILE_ONLY_STATIC", "-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument"]
    options = ["-p", str(build), *(f"--extra-arg={flag}" for flag in flags)]
    entries = json.loads((build / "compile_commands.json").read_text())
    return {
        source: [*CLANG_TIDY, *options, str(source)]
        for source in (Path(entry["file"]).resolve() for entry in entries)
        if any(source.is_relative_to(ROOT / folder) for folder in SOURCE_FOLDERS)
    }


def device_commands() -> dict[Path, list[str]]:
    """No source includes a kernel, so each is checked alone, as the emulator would compile it."""
    flags = [
        "-xc++-header",
        "-std=c++20",
        "-nostdinc",
        "-Wall",
        "-Wextra",
        f"-I{ROOT}/src",
        f"-I{ROOT}/include",
    ]
    flags += ["-include", str(ROOT / "tests/emulator/prelude.hpp")]
    return {
        header: [*CLANG_TIDY, str(header), "--", *flags]
        for folder in DEVICE_FOLDERS
        for header in (ROOT / folder).rglob("*.hpp")
    }


def passes(command: list[str]) -> bool:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout, flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a configured build folder")
    parser.add_argument("files", type=Path, nargs="*", help="sources, device headers, or folders of them")
    arguments = parser.parse_args()
    wanted = [path.resolve() for path in arguments.files] or [ROOT]
    commands = [
        command
        for file, command in (host_commands(arguments.build) | device_commands()).items()
        if any(file.is_relative_to(path) for path in wanted)
    ]
    if not commands:
        parser.error("none of these is a device header or a source of that build")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(passes, commands)).count(False)
    print(f"clang-tidy: {len(commands) - failures} of {len(commands)} files pass")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
