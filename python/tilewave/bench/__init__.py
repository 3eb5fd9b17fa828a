"""Benchmarks: `python -m tilewave.bench [family ...] [filter ...] [--json]`.

A family is a module of this package with a function `cases() -> Iterable[harness.Case]`.
"""
