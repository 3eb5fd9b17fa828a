"""The benchmarks that `tilewave bench` runs.

A family is a module of this package with a function `cases() -> Iterable[harness.Case]`.
"""
