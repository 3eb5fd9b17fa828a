"""The elementwise problems that the GPU and the CPU are timed on, at any size."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import tilewave as tw
from tilewave.bench.harness.dice import Dice

ALL = slice(None)


@dataclass(frozen=True)
class Operand:
    """A dense array that is sliced, and then has its axes permuted."""

    dtype: str
    shape: tuple[int, ...]
    axes: tuple[int, ...] | None = None
    index: tuple[slice, ...] = ()

    def permuted(self, *axes: int) -> "Operand":
        return replace(self, axes=axes)

    def sliced(self, *index: slice) -> "Operand":
        return replace(self, index=index)

    def random(self, torch: Any, device: str) -> Any:
        dtype = getattr(torch, self.dtype)
        if dtype.is_complex:
            dense = torch.randn(self.shape, dtype=dtype, device=device)
        elif dtype.is_floating_point:
            dense = torch.rand(self.shape, device=device).add_(0.25).to(dtype)
        else:
            low, high = (0, 2) if dtype == torch.bool else (1, 100)
            dense = torch.randint(low, high, self.shape, dtype=dtype, device=device)
        return dense[self.index].permute(self.axes) if self.axes else dense[self.index]


@dataclass(frozen=True)
class Problem:
    """An operation into a row-major result. If `operation` names a dtype, it is a cast."""

    name: str
    operation: str
    operands: Sequence[Operand | float]

    @property
    def is_cast(self) -> bool:
        return not hasattr(tw, self.operation)

    def inputs(self, torch: Any, device: str) -> list[Any]:
        torch.manual_seed(0)
        return [x.random(torch, device) if isinstance(x, Operand) else x for x in self.operands]

    def in_tilewave(self, inputs: Sequence[Any], out: Any) -> Callable[[], object]:
        if self.is_cast:
            return lambda: tw.astype(inputs[0], self.operation, out=out)
        function = getattr(tw, self.operation)
        return lambda: function(*inputs, out=out)

    def in_torch(self, torch: Any, inputs: Sequence[Any], out: Any) -> Callable[[], object]:
        if self.is_cast:
            return lambda: out.copy_(inputs[0])
        function = self._torch_function(torch)
        return lambda: function(*inputs, out=out)

    def expected(self, torch: Any, inputs: Sequence[Any]) -> Any:
        if self.is_cast:
            return inputs[0].to(getattr(torch, self.operation)).contiguous()
        return self._torch_function(torch)(*inputs).contiguous()

    def _torch_function(self, torch: Any) -> Any:
        return torch._C._nn.gelu if self.operation == "gelu" else getattr(torch, self.operation)


def distance(torch: Any, result: Any, expected: Any) -> float:
    """The largest difference over the largest value, in units of the type's precision."""
    inexact = expected.dtype.is_floating_point or expected.dtype.is_complex
    if not inexact:
        return 0 if torch.equal(result, expected) else math.inf
    wide = torch.complex64 if expected.dtype.is_complex else torch.float32
    error = (result.to(wide) - expected.to(wide)).abs().max() / expected.to(wide).abs().max()
    return float(error / max(torch.finfo(expected.dtype).eps, torch.finfo(wide).eps))


def moved_bytes(arrays: Sequence[Any]) -> int:
    return sum(int(getattr(array, "nbytes", 0)) for array in arrays)


def mixed_layouts(count: int) -> list[Problem]:
    """Of about `count` elements, a power of four, or a small multiple of that for the narrow types."""
    height = width = math.isqrt(count)
    square = (height, width)
    side = 64 if count >= 1 << 20 else 16
    planes = (count // (64 * side * side), 64, side, side)
    images = (count // (4 * side) ** 2, 4 * side, 4 * side, 3)
    return [
        Problem("f32 add", "add", [Operand("float32", square)] * 2),
        Problem(
            "bf16 + one row", "add", [Operand("bfloat16", (2 * height, width)), Operand("bfloat16", (width,))]
        ),
        Problem(
            "f16 x per-channel", "multiply", [Operand("float16", planes), Operand("float16", (64, 1, 1))]
        ),
        Problem("f16 + transposed", "add", [Operand("float16", square), Operand("float16", square, (1, 0))]),
        Problem(
            "outer less", "less", [Operand("float32", (2 * height, 1)), Operand("float32", (2 * width,))]
        ),
        Problem("f16 + f32", "add", [Operand("float16", square), Operand("float32", square)]),
        Problem("u8 to f16", "float16", [Operand("uint8", (2 * count,))]),
        Problem("u8 NHWC to f16 NCHW", "float16", [Operand("uint8", images, (0, 3, 1, 2))]),
        Problem("transposed f32 to bf16", "bfloat16", [Operand("float32", square, (1, 0))]),
    ]


def awkward_layouts(count: int) -> list[Problem]:
    side = math.isqrt(count)
    odd = (side - 1, side + 3)
    flat = Operand("float16", (count + 3,))
    cube = (max(count >> 16, 1), 256, 256)
    return [
        Problem("f16 + one odd row", "add", [Operand("float16", odd), Operand("float16", odd[1:])]),
        Problem(
            "f16 + one row of 77", "add", [Operand("float16", (count // 77, 77)), Operand("float16", (77,))]
        ),
        Problem(
            "u8 + one row of 1001", "add", [Operand("uint8", (count // 500, 1001)), Operand("uint8", (1001,))]
        ),
        Problem("f32 / one column", "divide", [Operand("float32", odd), Operand("float32", (odd[0], 1))]),
        Problem(
            "f16 x per-channel, 7 x 7",
            "multiply",
            [Operand("float16", (count // 12544, 256, 7, 7)), Operand("float16", (256, 1, 1))],
        ),
        Problem(
            "u8 RGB - f32 mean", "subtract", [Operand("uint8", (count // 3, 3)), Operand("float32", (3,))]
        ),
        Problem(
            "f16 RGB x alpha",
            "multiply",
            [Operand("float16", (count // 3, 3)), Operand("float16", (count // 3, 1))],
        ),
        Problem("misaligned f16 add", "add", [flat.sliced(slice(1, -2)), flat.sliced(slice(3, None))]),
        Problem(
            "cropped u8 to f16", "float16", [Operand("uint8", (2 * side, side + 1)).sliced(ALL, slice(1, -1))]
        ),
        Problem(
            "odd outer less",
            "less",
            [Operand("float32", (2 * odd[0], 1)), Operand("float32", (2 * side + 1,))],
        ),
        Problem(
            "odd f16 + transposed", "add", [Operand("float16", odd), Operand("float16", odd[::-1], (1, 0))]
        ),
        Problem("odd transposed f32", "float32", [Operand("float32", odd, (1, 0))]),
        Problem("transposed u8", "uint8", [Operand("uint8", (2 * side, 2 * side), (1, 0))]),
        Problem("odd transposed u8", "uint8", [Operand("uint8", (2 * side + 5, 2 * side - 3), (1, 0))]),
        Problem("transposed f16 to f32", "float32", [Operand("float16", (side, side), (1, 0))]),
        Problem("transposed f64", "float64", [Operand("float64", (side, side), (1, 0))]),
        Problem(
            "f32 NCHW to u8 NHWC",
            "uint8",
            [Operand("float32", (max(count // 150528, 1), 3, 224, 224), (0, 2, 3, 1))],
        ),
        Problem(
            "f16 NCHW to NHWC, 96 channels",
            "float16",
            [Operand("float16", (max(count // 37632, 1), 96, 28, 28), (0, 2, 3, 1))],
        ),
        Problem(
            "f16 NHWC to NCHW, 7 x 7",
            "float16",
            [Operand("float16", (count // 12544, 7, 7, 512), (0, 3, 1, 2))],
        ),
        Problem(
            "bf16 heads first", "bfloat16", [Operand("bfloat16", (2, count // 768, 12, 64), (0, 2, 1, 3))]
        ),
        Problem("f32 axes reversed", "float32", [Operand("float32", cube, (2, 1, 0))]),
        Problem("f32 24 x 24 transposes", "float32", [Operand("float32", (count // 576, 24, 24), (0, 2, 1))]),
    ]


def other_operations(count: int) -> list[Problem]:
    half, single = Operand("bfloat16", (2 * count,)), Operand("float32", (count,))
    complex64, integers = Operand("complex64", (count // 2,)), Operand("int32", (count,))
    return [
        Problem("f32 x number", "multiply", [single, 1.5]),
        Problem("f32 less", "less", [single, single]),
        Problem("f32 where", "where", [Operand("bool", (count,)), single, single]),
        Problem("f32 to bf16", "bfloat16", [single]),
        Problem("bf16 to float8", "float8_e4m3fn", [half]),
        Problem("float8 to f16", "float16", [Operand("float8_e4m3fn", (2 * count,))]),
        Problem("f32 exp", "exp", [single]),
        Problem("f32 log", "log", [single]),
        Problem("f32 pow", "pow", [single, single]),
        Problem("bf16 tanh", "tanh", [half]),
        Problem("bf16 sigmoid", "sigmoid", [half]),
        Problem("bf16 gelu", "gelu", [half]),
        Problem("i32 floor_divide", "floor_divide", [integers, integers]),
        Problem("c64 multiply", "multiply", [complex64, complex64]),
        Problem("c64 abs", "abs", [complex64]),
    ]


def rows(count: int) -> dict[str, list[Problem]]:
    return {
        "mixed layouts": mixed_layouts(count),
        "awkward layouts": awkward_layouts(count),
        "other operations": other_operations(count),
    }


def _drawn_operand(dice: Dice, dtype: str, shape: list[int], may_broadcast: bool) -> Operand:
    if may_broadcast and dice.chance(0.5):
        return Operand(dtype, tuple(extent if dice.chance(0.5) else 1 for extent in shape))
    axes = dice.sample(range(len(shape)), len(shape)) if dice.chance(0.35) else list(range(len(shape)))
    stored = [shape[axes.index(axis)] for axis in range(len(shape))]
    start, step = dice.choices(((0, 1), (1, 1), (0, 2)), weights=(16, 3, 1))[0]
    stored[-1] = start + step * stored[-1]
    index = (*[ALL] * (len(shape) - 1), slice(start, None, step))
    return Operand(dtype, tuple(stored), tuple(axes), index)


def drawn(dice: Dice, count: int) -> Problem:
    shape: list[int] = []
    for _ in range(dice.randrange(4)):
        shape.append(dice.extent(2, max(2, math.isqrt(count // math.prod(shape)))))
    shape.append(max(1, count // math.prod(shape)))
    dice.shuffle(shape)
    floats = ("float32", "float32", "bfloat16", "float16", "float64")
    arities = {"add": 2, "multiply": 2, "divide": 2, "maximum": 2, "less": 2}
    operation = dice.choice((*arities, "add", "exp", "log", "tanh", "sqrt", "gelu", *floats))
    dtype = dice.choice((*floats, "uint8", "int32") if operation in (*floats, "add", "less") else floats)
    operands = [_drawn_operand(dice, dtype, shape, bool(i)) for i in range(arities.get(operation, 1))]
    names = (
        f"{list(x.shape)}{f'.{x.axes}' * (list(x.axes or ()) != sorted(x.axes or ()))}" for x in operands
    )
    return Problem(
        f"{operation} of {dtype} {' '.join(names)} to {shape}".replace(", ", ","), operation, operands
    )
