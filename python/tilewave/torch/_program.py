"""Programs: the text by which a custom op knows what to compute.

    v0 = rfft(a0, n=n0); v1 = multiply(v0, a1); (v1,)

a0, a1... are the op's tensors, n0, n1... its integers and r0, r1... its reals. The last statement gives the
results. A graph of such ops needs nothing from the process that made it, so it can be cached and exported.
"""

import ast
import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import tilewave as tw
from tilewave import _core

Apply: TypeAlias = Callable[[str, list[Any], dict[str, Any]], Any]
"""Takes a step: a function's name, its arguments and its keywords."""

Numbers: TypeAlias = tuple[list[Any], list[float]]
"""The integers, which may be symbols, and the reals."""

_Scope: TypeAlias = dict[str, Any]

ELEMENTWISE = {name: getattr(tw, name) for name in _core.elementwise_operations}
TRANSFORMS = {
    name: getattr(tw.fft, name) for name in tw.fft.__all__ if name not in ("explain", "next_fast_len")
}
ATTENTIONS = {name: getattr(tw, name) for name in ("attention", "attention_varlen", "attention_paged")}
SIGNAL = {name: getattr(tw.signal, name) for name in tw.signal.__all__}
OPERATIONS: dict[str, Any] = {"astype": tw.astype, "matmul": tw.matmul}
OPERATIONS |= ELEMENTWISE | TRANSFORMS | ATTENTIONS | SIGNAL

BOOLEAN_OPERATORS = {name: getattr(operator, name) for name in ("and_", "or_", "xor", "invert")}


def as_tuple(results: Any) -> tuple[Any, ...]:
    return results if type(results) is tuple else (results,)


def _gradients(results: Any, cotangents: Sequence[Any], wanted: Sequence[Any]) -> tuple[Any, ...]:
    """Row-major, so that their layouts are known without differentiating."""
    pairs = [pair for pair in zip(as_tuple(results), cotangents, strict=True) if pair[1] is not None]
    found = _core.gradients([pair[0] for pair in pairs], [pair[1] for pair in pairs], wanted)
    return tuple(tw.astype(gradient, gradient.dtype, order="C") for gradient in found)


_STEPS: dict[str, Any] = OPERATIONS | BOOLEAN_OPERATORS
_STEPS |= {
    "getitem": operator.getitem,
    "permute": lambda x, *axes: x.permute(*axes),
    "swapaxes": lambda x, first, second: x.swapaxes(first, second),
    "gradients": _gradients,
}
_AFFINE = {
    "add",
    "subtract",
    "negative",
    "conj",
    "real",
    "imag",
    "astype",
    "getitem",
    "permute",
    "swapaxes",
    *TRANSFORMS,
}


def take_step(name: str, arguments: list[Any], keywords: dict[str, Any]) -> Any:
    return _STEPS[name](*arguments, **keywords)


def _compile(node: ast.AST) -> Callable[[_Scope], Any]:
    """The function that gives an expression's value. The text is never handed to eval."""
    match node:
        case ast.Constant() | ast.UnaryOp():
            value = ast.literal_eval(node)
            return lambda _: value
        case ast.Name(name) if name[0] in "anrv" and name[1:].isdecimal():
            kind, index = name[0], int(name[1:])
            return lambda scope: scope[kind][index]
        case ast.Subscript(ast.Name() as whole, ast.Constant(int(item))):
            sequence = _compile(whole)
            return lambda scope: sequence(scope)[item]
        case ast.Tuple(items):
            parts = [_compile(item) for item in items]
            return lambda scope: tuple([part(scope) for part in parts])
        case ast.Call(ast.Name("slice" | "complex" as name), items):
            make, members = slice if name == "slice" else complex, _compile(ast.Tuple(items))
            return lambda scope: make(*members(scope))
        case ast.Call(ast.Name(step), items, named) if step in _STEPS:
            arguments = [_compile(item) for item in items]
            keywords = {item.arg: _compile(item.value) for item in named}
            return lambda scope: scope["apply"](
                step,
                [part(scope) for part in arguments],
                {key: part(scope) for key, part in keywords.items()},
            )
        case ast.Assign(value=expression) | ast.Expr(expression):
            return _compile(expression)
    raise ValueError(f"tilewave.torch: a program cannot hold {ast.unparse(node)}")


def _is_affine(tree: ast.AST) -> bool:
    """Whether the gradients are known to be the same for all values of the tensors."""
    names = [node.id for node in ast.walk(tree) if isinstance(node, ast.Name)]
    others = [name for name in names if name in _STEPS and name not in _AFFINE]
    if not others:
        return True
    tensors = [name for name in names if name[0] == "a" and name[1:].isdecimal()]
    is_one_step = len(tensors) == 1 and sum(name in _STEPS for name in names) == 1
    return is_one_step and ast.unparse(tree).startswith(("multiply(", "stft(", "istft(a0"))


class Program:
    def __init__(self, text: str) -> None:
        self.text = text
        tree = ast.parse(text)
        self.is_affine = _is_affine(tree)
        self._statements = [_compile(statement) for statement in tree.body]
        # A program reads nothing but its arguments, so its traces need no guards.
        self._tracer = _core.Tracer(lambda _: ())

    def evaluate(self, arrays: Sequence[Any], numbers: Numbers, apply: Apply = take_step) -> tuple[Any, ...]:
        """The results, step by step."""
        values: list[Any] = []
        scope = {"a": arrays, "n": numbers[0], "r": numbers[1], "v": values, "apply": apply}
        for statement in self._statements:
            values.append(statement(scope))
        return as_tuple(values[-1])

    def run_fused(self, arrays: Sequence[Any], numbers: Numbers) -> Any:
        return _core.call_fused(self.evaluate, self._tracer, (arrays, numbers), {})

    def gradient(self, cotangents: Sequence[int | None], wanted: Sequence[int]) -> str:
        """The program of the gradients at some tensors, from one cotangent or None for each result."""

        def spell(indices: Sequence[int | None]) -> str:
            return "".join("None, " if index is None else f"a{index}, " for index in indices)

        body, separator, results = self.text.rpartition("; ")
        name = f"v{len(self._statements) - 1}"
        step = f"gradients({name}, ({spell(cotangents)}), ({spell(wanted)}))"
        return f"{body}{separator}{name} = {results}; {step}"


@functools.lru_cache(maxsize=512)
def parse(text: str) -> Program:
    return Program(text)
