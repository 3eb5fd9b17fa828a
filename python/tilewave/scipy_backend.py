"""A back end for scipy.fft, which also serves the parts of SciPy that call it, such as fftconvolve.

    with scipy.fft.set_backend(tw.scipy_backend):  # Or set_global_backend, once.
        spectrum = scipy.fft.rfft(samples)

Results have SciPy's types, errors are SciPy's, and the threads are SciPy's `workers`: by default, one.
Long double, fht and ifht are declined, and so left to SciPy.
"""

import functools
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from tilewave import _core, fft

__ua_domain__ = "numpy.scipy.fft"

_TRANSFORMS = {name: getattr(fft, name) for name in fft.__all__}


def __ua_function__(method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    name = method.__name__
    if name not in _TRANSFORMS:
        return _decline()
    options = dict(zip(_parameters_of(method), args, strict=False), **kwargs)
    x = options["x"] = _with_scipys_type(options["x"])
    if isinstance(x, np.ndarray) and x.dtype.char in "gG":
        return _decline()
    if options.get("workers") is None:
        options["workers"] = _scipy_fft().get_workers()
    # Over no axes, SciPy returns x as it came.
    if not (name[-1] in "2n" and _has_no_axes(options)):
        try:
            return _TRANSFORMS[name](**options)
        except (TypeError, ValueError):
            pass  # SciPy refuses the call in its own words, or else it is past one of tilewave's limits.
    return _leave_to_scipy(method, args, kwargs)


@functools.cache
def _scipy_fft() -> Any:
    """Imported late, as tilewave does not depend on SciPy."""
    import scipy.fft

    return scipy.fft


@functools.cache
def _parameters_of(method: Callable[..., Any]) -> tuple[str, ...]:
    import inspect

    return tuple(inspect.signature(method).parameters)


@functools.cache
def _decline() -> Any:
    # A global back end displaces SciPy's own, which would leave nothing to take what this one declines.
    _scipy_fft().register_backend("scipy")
    return NotImplemented


def _leave_to_scipy(method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    with _scipy_fft().set_backend("scipy", only=True):
        return method(*args, **kwargs)


def _with_scipys_type(x: Any) -> Any:
    if not isinstance(x, np.ndarray) and hasattr(x, "__dlpack__") and os.environ.get("SCIPY_ARRAY_API"):
        return x  # In this mode SciPy, like tilewave, answers in the array's own framework.
    _core.refuse_gradients(x, "scipy_backend", "x")
    x = np.asarray(x)
    return x if x.dtype.kind in "fc" else x.astype(np.float64)


def _has_no_axes(options: dict[str, Any]) -> bool:
    listed = options.get("s") if options.get("axes") is None else options["axes"]
    if listed is None:
        return bool(options["x"].ndim == 0)
    return listed.size == 0 if isinstance(listed, np.ndarray) else listed in ((), [], range(0))
