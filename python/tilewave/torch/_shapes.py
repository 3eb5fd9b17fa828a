"""The shape of each step's result, in terms of sizes that may be symbols.

The library has already checked the step for one example of the sizes. These rules only generalise its answer.
"""

import inspect
from collections.abc import Sequence
from typing import Any, TypeAlias

import torch
from torch.fx.experimental import symbolic_shapes

from tilewave.torch._program import ATTENTIONS, BOOLEAN_OPERATORS, ELEMENTWISE, OPERATIONS, TRANSFORMS

Shape: TypeAlias = Sequence[Any]
Given: TypeAlias = dict[str, Any]

# PyTorch renamed it after 2.11.
_hint_of = getattr(symbolic_shapes, "optimization_hint", None) or symbolic_shapes.size_hint


def example_of(number: Any) -> Any:
    """A symbol's value in the call that is being compiled. Any value serves for one that depends on data."""
    return _hint_of(number, 4096) if isinstance(number, torch.SymInt) else number


def _shape_of(operand: Any) -> Shape:
    if isinstance(operand, torch.Size):
        return tuple(operand)
    if isinstance(operand, tuple):
        return (len(operand), *(_shape_of(operand[0]) if operand else ()))
    return ()


def _listed(value: Any) -> Any:
    return value if value is None or isinstance(value, tuple) else (value,)


def _transform(name: str, given: Given) -> Shape:
    shape = list(_shape_of(given["x"]))
    if "axis" in given:
        lengths, axes = _listed(given["n"]), (given["axis"],)
    else:
        lengths, axes = _listed(given["s"]), _listed(given["axes"])
    if axes is None:
        axes = range(-len(shape if lengths is None else lengths), 0)
    for axis, length in zip(axes, lengths or (), strict=False):
        if length != -1:
            shape[axis] = length
    if axes and name.startswith(("rfft", "ihfft")):
        shape[axes[-1]] = shape[axes[-1]] // 2 + 1
    elif axes and name.startswith(("irfft", "hfft")) and lengths is None:
        shape[axes[-1]] = 2 * (shape[axes[-1]] - 1) or 1
    return shape


def _matmul(a: Shape, b: Shape) -> Shape:
    return (*torch.broadcast_shapes(a[:-2], b[:-2]), *a[-2:-1], *(b[-1:] if len(b) > 1 else ()))


def _framing(given: Given) -> tuple[Any, Any, Any]:
    n_fft, hop = given["n_fft"], given["hop_length"]
    return n_fft, n_fft // 4 if hop is None else hop, 2 * (n_fft // 2) if given["center"] else 0


def _stft(given: Given, example: Shape) -> Shape:
    *batch, samples = _shape_of(given["x"])
    n_fft, hop, margins = _framing(given)
    bins = n_fft if example[-2] == example_of(n_fft) else n_fft // 2 + 1
    return (*batch, bins, (samples + margins - n_fft) // hop + 1)


def _istft(given: Given) -> Shape:
    *batch, _, frames = _shape_of(given["x"])
    n_fft, hop, margins = _framing(given)
    return (*batch, n_fft + hop * (frames - 1) - margins if given["length"] is None else given["length"])


def _fftconvolve(given: Given) -> Shape:
    first, second = _shape_of(given["in1"]), _shape_of(given["in2"])
    if 0 in (*first, *second):
        return (0,)
    if given["mode"] == "same":
        return first
    axes = (
        range(len(first)) if given["axes"] is None else [int(a) % len(first) for a in _listed(given["axes"])]
    )

    def extent(axis: int, a: Any, b: Any) -> Any:
        if a == 1 or b == 1 or axis not in axes:
            return b if a == 1 else a
        return a + b - 1 if given["mode"] == "full" else (a - b if a >= b else b - a) + 1

    return [extent(axis, a, b) for axis, (a, b) in enumerate(zip(first, second, strict=True))]


def _forwards(item: Any) -> Any:
    """An index that picks as many elements, without the negative steps that PyTorch refuses."""
    if not isinstance(item, slice) or item.step is None or item.step > 0:
        return item
    start, stop = (None if bound is None else -bound - 1 for bound in (item.start, item.stop))
    return slice(start, stop, -item.step)


def _view(name: str, shape: Shape, *options: Any) -> Any:
    x = torch.empty(shape, device="meta")
    if name == "getitem":
        return x[tuple(map(_forwards, options[0] if isinstance(options[0], tuple) else options))].shape
    axes = options[0] if len(options) == 1 else options
    if name == "swapaxes":
        return x.swapaxes(*map(int, axes)).shape
    return shape[::-1] if axes in (None, ()) else [shape[axis] for axis in _listed(axes)]


def shape_after(example: Any, name: str, arguments: list[Any], keywords: dict[str, Any]) -> Any:
    """A torch.Size, or a tuple of them. Arrays among the arguments are given as theirs."""
    if name in ELEMENTWISE or name in BOOLEAN_OPERATORS:
        return torch.broadcast_shapes(*map(_shape_of, arguments))
    if name not in OPERATIONS:
        return torch.Size(_view(name, *arguments))
    bound = inspect.signature(OPERATIONS[name]).bind(*arguments, **keywords)
    bound.apply_defaults()
    given = bound.arguments
    if name in ATTENTIONS:
        queries = _shape_of(given["q"])[:-1]
        out = torch.Size((*queries, _shape_of(given["v"])[-1]))
        return (out, torch.Size(queries)) if given["return_lse"] else out
    match name:
        case "astype" | "fftshift" | "ifftshift":
            shape = _shape_of(given["x"])
        case "matmul":
            shape = _matmul(_shape_of(given["a"]), _shape_of(given["b"]))
        case "stft":
            shape = _stft(given, example)
        case "istft":
            shape = _istft(given)
        case "fftconvolve":
            shape = _fftconvolve(given)
        case _ if name in TRANSFORMS:
            shape = _transform(name, given)
    return torch.Size(shape)
