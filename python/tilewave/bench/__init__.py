"""The benchmarks that `tilewave bench` runs.

A family is a module here whose name ends in _call, _cpu or _gpu, with `cases() -> Iterable[harness.Case]`.
With `draw(dice) -> harness.Case` it can make up cases too.
"""
