"""Plans of tilewave, FFTW and MKL, made through ctypes and timed in a native loop."""

import ctypes
import ctypes.util
import functools
import importlib.util
import math
import sys
import weakref
from collections.abc import Callable, Sequence
from ctypes import c_double, c_int, c_int64, c_long, c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tilewave import _core
from tilewave.bench.harness import cpu

KINDS = ("fft", "ifft", "rfft", "irfft")

# Measuring every candidate takes FFTW minutes at the longest lengths, so it keeps the best found by then.
FFTW_PLANNING_SECONDS = 5.0


@dataclass(frozen=True)
class Problem:
    """An unnormalised transform along the middle axes of (rows, *outer, n, columns) points.

    Only one of rows and columns may be over 1, since the peers have one batch axis.
    """

    kind: str
    n: int
    rows: int = 1
    bits: int = 32
    threads: int = 1
    outer: tuple[int, ...] = ()
    columns: int = 1

    @property
    def lengths(self) -> tuple[int, ...]:
        return (*self.outer, self.n)

    def shape(self, is_input: bool) -> tuple[int, ...]:
        is_half = self.kind == ("irfft" if is_input else "rfft")
        return (self.rows, *self.outer, self.n // 2 + 1 if is_half else self.n, self.columns)

    def distance(self, is_input: bool) -> int:
        """Between transforms, in elements."""
        return 1 if self.columns > 1 else math.prod(self.shape(is_input)[1:])

    @property
    def is_inverse(self) -> bool:
        return self.kind.startswith("i")


def _array(kind: Any, values: Sequence[int]) -> Any:
    return (kind * len(values))(*values)


@functools.cache
def loop_library() -> ctypes.CDLL:
    """bindings/native_loop.cpp is part of the Python extension."""
    library = ctypes.CDLL(_core.__file__)
    library.seconds_of_calls.restype = c_double
    library.bench_plan.restype = c_void_p
    return library


class NativePlan:
    """`execute(handle, x, out)` on two NumPy arrays."""

    def __init__(
        self, execute: Any, handle: c_void_p, destroy: Callable[[c_void_p], object], x: Any, out: Any
    ):
        if not handle:
            raise RuntimeError(f"no plan could be made for {execute.__name__}")
        self._arrays = (x, out)
        arguments = (execute, handle, c_void_p(x.ctypes.data), c_void_p(out.ctypes.data))
        self._timer = cpu.loop_timer(
            lambda count: loop_library().seconds_of_calls(*arguments, c_int64(count))
        )
        weakref.finalize(self, destroy, handle)

    def sample(self) -> float:
        """A method, so that whoever holds it keeps the plan alive."""
        return self._timer()


def tilewave_plan(problem: Problem, x: Any, out: Any) -> NativePlan:
    library = loop_library()
    handle = library.bench_plan(
        KINDS.index(problem.kind),
        problem.bits,
        x.ndim,
        _array(c_int64, x.shape),
        _array(c_int64, problem.lengths),
        problem.threads,
    )
    return NativePlan(library.bench_execute, c_void_p(handle), library.bench_destroy, x, out)


@functools.cache
def _fftw(bits: int) -> Callable[[str], Any] | None:
    """Looks up FFTW's functions for one precision by the rest of their names."""
    suffix = "f" if bits == 32 else ""
    path = ctypes.util.find_library(f"fftw3{suffix}_threads")
    if path is None:
        return None
    library = ctypes.CDLL(path)
    library[f"fftw{suffix}_init_threads"]()
    library[f"fftw{suffix}_set_timelimit"](c_double(FFTW_PLANNING_SECONDS))
    return lambda name: library[f"fftw{suffix}_{name}"]


def fftw_plan(problem: Problem, x: Any, out: Any) -> NativePlan | None:
    """Planning overwrites both arrays."""
    function = _fftw(problem.bits)
    if function is None:
        return None
    # It cannot keep the input of a real result over several axes, and is not charged for a copy.
    measure_and_preserve_input = 0 if problem.kind == "irfft" and problem.outer else 1 << 4
    form = {"rfft": "dft_r2c", "irfft": "dft_c2r"}.get(problem.kind, "dft")
    sign = [1 if problem.is_inverse else -1] if form == "dft" else []
    function("plan_with_nthreads")(problem.threads)
    plan_many = function(f"plan_many_{form}")
    plan_many.restype = c_void_p
    handle = plan_many(
        *(len(problem.lengths), _array(c_int, problem.lengths), problem.rows * problem.columns),
        *(c_void_p(x.ctypes.data), None, problem.columns, problem.distance(is_input=True)),
        *(c_void_p(out.ctypes.data), None, problem.columns, problem.distance(is_input=False)),
        *sign,
        measure_and_preserve_input,
    )
    return NativePlan(function(f"execute_{form}"), c_void_p(handle), function("destroy_plan"), x, out)


@functools.cache
def _mkl() -> ctypes.CDLL | None:
    """The `mkl` package's library, or else the copy that PyTorch has on x86."""
    paths = sorted(Path(sys.prefix, "lib").glob("libmkl_rt.so*"))
    if (torch := importlib.util.find_spec("torch")) and torch.origin:
        paths.append(Path(torch.origin).parent / "lib" / "libtorch_cpu.so")
    library = ctypes.CDLL(str(paths[0])) if paths else None
    return library if hasattr(library, "DftiComputeForward") else None


def mkl_plan(problem: Problem, x: Any, out: Any) -> NativePlan | None:
    library = _mkl()
    if library is None:
        return None
    # The values of mkl_dfti.h.
    complex_domain, real_domain, complex_bins, not_in_place = 32, 33, 39, 44
    transforms, bin_storage, placement, input_distance, output_distance, thread_limit = 7, 10, 11, 14, 15, 27
    input_strides, output_strides = 12, 13
    handle = c_void_p()
    create = library[
        f"DftiCreateDescriptor_{'s' if problem.bits == 32 else 'd'}_{'m' if problem.outer else '1'}d"
    ]
    domain = real_domain if "r" in problem.kind else complex_domain
    lengths = [_array(c_long, problem.lengths)] if problem.outer else []
    statuses = [
        create(ctypes.byref(handle), domain, c_long(len(problem.lengths) if lengths else problem.n), *lengths)
    ]
    for name, array in ((input_strides, x), (output_strides, out)):
        strides = [0, *(stride // array.itemsize for stride in array.strides[1:-1])]
        statuses.append(library.DftiSetValue(handle, name, _array(c_long, strides)))
    settings = {
        transforms: problem.rows * problem.columns,
        bin_storage: complex_bins,
        placement: not_in_place,
        input_distance: problem.distance(is_input=True),
        output_distance: problem.distance(is_input=False),
        thread_limit: problem.threads,
    }
    statuses += [library.DftiSetValue(handle, name, c_long(value)) for name, value in settings.items()]
    statuses.append(library.DftiCommitDescriptor(handle))
    if any(statuses):
        raise RuntimeError(f"MKL refused the plan, with the statuses {statuses}")
    execute = library.DftiComputeBackward if problem.is_inverse else library.DftiComputeForward
    return NativePlan(execute, handle, lambda used: library.DftiFreeDescriptor(ctypes.byref(used)), x, out)
