"""What a function reads besides its arguments. A trace of it is reused only while that stays the same.

The answer comes from the bytecode, and errs on one side: whatever is not known to be harmless makes the
function one to trace on every call.
"""

import builtins
import dis
import functools
import types
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tilewave import _core

Guard: TypeAlias = tuple[object, str] | tuple[object, str, object]
"""A dict and a key, or an object and an attribute. With a third item, the value must stay that very object.
Without one, it must stay a constant or missing, and counts as one more argument."""

_MISSING = object()
_PURE_MODULES = {"tilewave", "tilewave.fft", "tilewave.signal", "math", "cmath", "_operator"}
# print has an effect, but none on the result.
_PURE_BUILTINS = {
    getattr(builtins, name)
    for name in [
        "abs",
        "all",
        "any",
        "dict",
        "divmod",
        "enumerate",
        "filter",
        "isinstance",
        "len",
        "list",
        "map",
        "max",
        "min",
        "pow",
        "print",
        "range",
        "repr",
        "reversed",
        "round",
        "slice",
        "sorted",
        "str",
        "sum",
        "tuple",
        "zip",
        "AssertionError",
        "NotImplementedError",
        "RuntimeError",
        "TypeError",
        "ValueError",
    ]
}
_UNREADABLE = {"IMPORT_NAME", "LOAD_BUILD_CLASS", "LOAD_NAME"}
_ATTRIBUTE_LOADS = {"LOAD_ATTR", "LOAD_METHOD"}


class _Opaque(Exception):
    """The function may read something that cannot be guarded."""


class _Read(NamedTuple):
    """A global or a variable of a closure, and the attributes that are taken from it at once."""

    is_global: bool
    name: str
    attributes: tuple[str, ...]


def _scan(code: types.CodeType) -> Iterator[_Read]:
    read = None
    for step in dis.get_instructions(code):
        if step.opname == "EXTENDED_ARG":
            continue
        if step.opname in _UNREADABLE or (step.opname in _ATTRIBUTE_LOADS and step.argval.startswith("_")):
            raise _Opaque
        if read and step.opname in _ATTRIBUTE_LOADS:
            read = read._replace(attributes=(*read.attributes, step.argval))
            continue
        if read:
            yield read
        is_global = step.opname == "LOAD_GLOBAL"
        read = _Read(is_global, step.argval, ()) if is_global or step.opname == "LOAD_DEREF" else None
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            yield from _scan(inner)


@functools.lru_cache(maxsize=1024)
def _reads_of(code: types.CodeType) -> frozenset[_Read] | None:
    try:
        return frozenset(read for read in _scan(code) if read.is_global or read.name in code.co_freevars)
    except _Opaque:
        return None


def _is_pure(function: object) -> bool:
    if isinstance(function, np.ufunc):
        return getattr(np, function.__name__, None) is function
    if not isinstance(function, types.BuiltinFunctionType | type):
        return False
    return function.__module__ in _PURE_MODULES or (
        function.__module__ == "builtins" and function in _PURE_BUILTINS
    )


class _Finder:
    def __init__(self) -> None:
        self.guards: dict[tuple[int, str, bool], Guard] = {}
        self._visited: set[types.FunctionType] = set()

    def admit(self, value: object) -> None:
        """Guards all that can be learned from `value`, which is no constant."""
        if isinstance(getattr(value, "_tracer", None), _core.Tracer):
            self._follow(value, "__wrapped__")
        elif isinstance(value, types.FunctionType):
            self._visit(value)
        elif not _is_pure(value):
            raise _Opaque

    def _visit(self, function: types.FunctionType) -> None:
        if function in self._visited:
            return
        self._visited.add(function)
        code = function.__code__
        reads = _reads_of(code)
        namespace = function.__globals__
        if reads is None or type(namespace) is not dict or any(name[0] != "_" for name in vars(function)):
            raise _Opaque
        self.guards[id(function), "__code__", True] = function, "__code__", code
        self._follow(function, "__defaults__")
        self._follow(function, "__kwdefaults__")
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        for is_global, name, attributes in reads:
            if not is_global:
                self._follow(cells[name], "cell_contents", attributes)
                continue
            self._follow(namespace, name, attributes)
            if name not in namespace:
                self._follow(function.__builtins__, name, attributes)  # type: ignore[attr-defined, unused-ignore]

    def _follow(self, owner: object, name: str, attributes: tuple[str, ...] = ()) -> None:
        try:
            value = owner.get(name, _MISSING) if isinstance(owner, dict) else getattr(owner, name)
        except ValueError:  # An empty cell.
            raise _Opaque from None
        is_only_written = type(value) is list and attributes == ("append",)
        if value is _MISSING or (not is_only_written and _core.is_constant(value)):
            self.guards[id(owner), name, False] = owner, name
            return
        self.guards[id(owner), name, True] = owner, name, value
        if isinstance(value, types.ModuleType) and attributes and attributes[0] in vars(value):
            self._follow(vars(value), attributes[0], attributes[1:])
        elif not is_only_written:
            self.admit(value)


def guards_of(function: Callable[..., Any]) -> tuple[Guard, ...] | None:
    """None if the function must be traced on every call."""
    finder = _Finder()
    try:
        finder.admit(function)
    except _Opaque:
        return None
    return tuple(finder.guards.values())
