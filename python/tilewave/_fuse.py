"""tilewave.fuse. Tracing and the cache of traces are in python/tracing."""

import functools
import types
from collections.abc import Callable
from typing import Any

from tilewave import _core, _guards


def new_tracer() -> _core.Tracer:
    """A function of its own, so that tilewave.torch can tell torch.compile what to do in its place."""
    return _core.Tracer(_guards.guards_of)


class Fused:
    """A function whose operations run together, in as few passes over memory as possible."""

    __wrapped__: Callable[..., Any]

    def __init__(self, function: Callable[..., Any]) -> None:
        if not callable(function):
            raise TypeError(f"tilewave.fuse: it takes a function, but is given a {type(function).__name__}")
        functools.update_wrapper(self, function, updated=())
        self._tracer = new_tracer()

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return _core.call_fused(self.__wrapped__, self._tracer, args, kwargs)

    def explain(self, /, *args: Any, **kwargs: Any) -> str:
        """The kernels that this call would run, what each holds and the bytes that it moves, as text."""
        return _core.explain_fused(self.__wrapped__, self._tracer, args, kwargs)

    def __set_name__(self, owner: type, name: str) -> None:
        if isinstance(self.__wrapped__, types.FunctionType):
            self.__class__ = _FusedInClass

    def __reduce__(self) -> str | tuple[Any, ...]:
        # A decorated function has lost its name to this object, so it can be pickled only by that name.
        home = getattr(self.__wrapped__, "__globals__", {})
        name: str = getattr(self, "__qualname__", "")
        return name if home.get(name) is self else (Fused, (self.__wrapped__,))

    def __repr__(self) -> str:
        return f"tilewave.fuse({self.__wrapped__!r})"


class _FusedInClass(Fused):
    """Only these have __get__, which torch.compile would also call on an attribute of an instance."""

    def __get__(self, instance: object, owner: type | None = None) -> "Fused | FusedMethod":
        return self if instance is None else FusedMethod(self, instance)


class FusedMethod:
    """A fused function of a class, bound to an instance."""

    def __init__(self, function: Fused, instance: object) -> None:
        self.__func__ = function
        self.__self__ = instance

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.__func__(self.__self__, *args, **kwargs)

    def explain(self, /, *args: Any, **kwargs: Any) -> str:
        return self.__func__.explain(self.__self__, *args, **kwargs)


def fuse(function: Callable[..., Any]) -> Fused:
    """Make a function of tilewave's operations run in as few passes over memory as possible.

    The function is called with a Traced in place of each array among its arguments, in tuples, lists and
    dicts too. These take tilewave's operations, Python's operators, basic slices and transposes, but have no
    contents to branch on. It returns one or several of them, which the caller gets as arrays.

    Other arguments are passed as they are. Arrays and numbers that the function finds elsewhere, as in
    globals or attributes, are read on every call. New batch sizes and new numbers compile nothing.

    Returns
    -------
    callable
        It takes the function's arguments. So does its method `explain`, which describes the kernels.
    """
    is_method = isinstance(function, types.FunctionType) and function.__code__.co_varnames[:1] == ("self",)
    return _FusedInClass(function) if is_method else Fused(function)
