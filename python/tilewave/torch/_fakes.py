"""Results without contents, for torch.compile, torch.export and meta tensors."""

import ast
from collections.abc import Sequence
from typing import Any

import torch

from tilewave import _core
from tilewave.torch._program import Numbers, parse, take_step
from tilewave.torch._shapes import example_of, shape_after


def _example_layout(tensor: torch.Tensor) -> tuple[Any, ...]:
    shape, strides = ([*map(example_of, dims)] for dims in (tensor.shape, tensor.stride()))
    return tensor.dtype, shape, strides, tensor.device.index if tensor.is_cuda else None


def _device_of(arrays: Sequence[torch.Tensor]) -> Any:
    """A tensor without axes on the CPU is a number to the others."""
    return next((array.device for array in arrays if array.device.type != "cpu"), torch.device("cpu"))


def fake_results(arrays: list[torch.Tensor], numbers: Numbers, text: str) -> list[torch.Tensor]:
    """The library checks the call and gives types and strides. Only symbolic sizes are worked out here."""
    program = parse(text)
    integers, reals = numbers
    examples = []

    def note_shape(*step: Any) -> Any:
        value = take_step(*step)
        examples.append(None if isinstance(value, tuple) else value.shape)
        return value

    layouts = _core.result_layouts(
        lambda values: program.evaluate(values, ([*map(example_of, integers)], reals), note_shape),
        [*map(_example_layout, arrays)],
    )
    shapes: Sequence[Any] = [shape for _, shape, _ in layouts]
    sizes = [*integers, *(size for array in arrays for size in array.shape)]
    if any(isinstance(size, torch.SymInt) for size in sizes):
        remaining = iter(examples)
        shapes = program.evaluate(
            [array.shape for array in arrays], numbers, lambda *step: shape_after(next(remaining), *step)
        )

    results = []
    for shape, (dtype, example, strides) in zip(shapes, layouts, strict=True):
        order = sorted(range(len(shape)), key=lambda axis: (-strides[axis], example[axis] == 1))
        results.append(
            torch.empty_permuted(shape, order, dtype=getattr(torch, dtype), device=_device_of(arrays))
        )
    return results


def fake_gradients(arrays: list[torch.Tensor], _numbers: Numbers, text: str) -> list[torch.Tensor]:
    """Nothing is differentiated here, so a backward pass that is compiled but never run cannot fail."""
    match ast.parse(text).body[-1]:
        case ast.Expr(ast.Call(args=[_, _, ast.Tuple(names)])):
            wanted = [arrays[int(ast.unparse(name)[1:])] for name in names]
            return [
                torch.empty(array.shape, dtype=array.dtype, device=_device_of(arrays)) for array in wanted
            ]
    raise ValueError(f"tilewave.torch: this program gives no gradients: {text}")
