"""What torch.compile traces in place of the compiled functions, and how it applies operators to Recorded."""

import operator
from typing import Any

import torch
from torch._dynamo.variables import BuiltinVariable, UserDefinedObjectVariable

from tilewave import _core, _fuse
from tilewave.torch._calls import COMPUTING
from tilewave.torch._recording import Recorded

_ARITHMETIC = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul", "and", "or", "xor"]
_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}

# For each operator, its method of the first operand and that of the second.
_METHODS: dict[Any, tuple[str, ...]] = {divmod: ("divmod", "rdivmod"), operator.invert: ("invert",)}
_METHODS |= {getattr(operator, name): (name, mirror) for name, mirror in _MIRRORED.items()}
_METHODS |= {
    getattr(operator, f"__{i}{name}__"): (name, f"r{name}") for name in _ARITHMETIC for i in ("", "i")
}

# It keeps no traces, so all functions that are fused inside compiled code can share it.
_SHARED_TRACER = _core.Tracer(lambda _: None)


def _teach_operators() -> None:
    """Dynamo has no rule for @, ~ or += on a Python object, nor for any operator between one and a tensor."""
    call_builtin = BuiltinVariable.call_function

    def call_function(builtin: Any, translator: Any, args: Any, kwargs: Any) -> Any:
        for side, method in enumerate(_METHODS.get(builtin.fn, ())[: len(args)]):
            if type(args[side]) is UserDefinedObjectVariable and args[side].value_type is Recorded:
                return args[side].call_method(
                    translator, f"__{method}__", [*args[:side], *args[side + 1 :]], {}
                )
        return call_builtin(builtin, translator, args, kwargs)

    BuiltinVariable.call_function = call_function


def _constant_fast_length(target: int, real: bool) -> int:
    return _core.next_fast_len(target, real)


def _next_fast_len(target: int, real: bool = False) -> int:
    """No formula gives it, so a size that is a symbol becomes a constant."""
    return _constant_fast_length(operator.index(target), real)


def register() -> None:
    torch.compiler.assume_constant_result(_constant_fast_length)
    torch.compiler.substitute_in_graph(_core.next_fast_len)(_next_fast_len)
    for name, function in COMPUTING.items():
        torch.compiler.substitute_in_graph(getattr(_core, name), skip_signature_check=True)(function)
    torch.compiler.substitute_in_graph(_fuse.new_tracer)(lambda: _SHARED_TRACER)
    _teach_operators()
