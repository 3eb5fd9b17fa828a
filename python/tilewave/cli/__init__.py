"""The `tilewave` command.

Each subcommand is a module with a docstring, `add_arguments(parser)` and `run(arguments) -> status`. Audio
and plotting libraries are imported only by the code that uses them, so that the rest works without them.
"""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence

import tilewave as tw
from tilewave.cli import bench, cache, explain, info, spectrogram

COMMANDS = {"info": info, "explain": explain, "bench": bench, "spectrogram": spectrogram, "cache": cache}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="tilewave", description="Tensor kernels for NVIDIA GPUs and CPUs.")
    parser.add_argument("--version", action="version", version=f"tilewave {tw.__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, module in COMMANDS.items():
        summary, _, details = (module.__doc__ or "").partition("\n\n")
        layout = argparse.RawDescriptionHelpFormatter
        module.add_arguments(
            commands.add_parser(
                name, help=summary, description=summary, epilog=details, formatter_class=layout
            )
        )
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(
            errors="backslashreplace"
        )  # A file's name need not fit the terminal's encoding.
    parser = _parser()
    arguments = parser.parse_args(argv)
    if arguments.command is None:
        parser.print_help()
        return 0
    try:
        status: int = COMMANDS[arguments.command].run(arguments)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes it once more at exit.
        return 128 + signal.SIGPIPE
    except ModuleNotFoundError as error:
        cause = f"{error.name} is missing: run `pip install 'tilewave[cli]'`"
    except MemoryError as error:
        cause = f"out of memory ({error})"
    except (IndexError, OSError, RuntimeError, TypeError, ValueError) as error:
        cause = str(error)
    # The library's own messages name it already.
    line = cause if cause.startswith("tilewave") else f"tilewave {arguments.command}: {cause}"
    print(line.replace("\n", "\\n"), file=sys.stderr)
    return 1
