"""The benchmarks that `tilewave bench` runs.

A family is a module of this package with a function `cases() -> Iterable[harness.Case]`. It may also
have `draw(dice) -> harness.Case`, which makes up one more.
"""
