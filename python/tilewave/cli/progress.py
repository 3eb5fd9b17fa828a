"""A progress bar on standard error, drawn only if that is a terminal."""

import shutil
import sys
from typing import Self

WIDTH = 24


class Progress:
    def __init__(self, total: int):
        self._total = total
        self._done = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.hide()

    def advance(self) -> None:
        self._done += 1

    def show(self, activity: str) -> None:
        filled = "#" * (WIDTH * self._done // self._total)
        self._draw(f"[{filled:.<{WIDTH}}] {self._done}/{self._total}  {activity}")

    def hide(self) -> None:
        self._draw("")

    def _draw(self, line: str) -> None:
        if sys.stderr.isatty():
            # A line that wrapped could not be erased.
            print(
                f"\r\033[K{line[: shutil.get_terminal_size().columns - 1]}",
                end="",
                file=sys.stderr,
                flush=True,
            )
