"""The custom ops: one for each operation, `fused`, and `gradients`. All take a program and its operands."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.autograd import forward_ad

from tilewave.torch._fakes import fake_gradients, fake_results
from tilewave.torch._program import OPERATIONS, Numbers, parse

OPS: dict[str, Any] = {}

_is_transformed = torch._C._are_functorch_transforms_active
_library = torch.library.Library("tilewave", "DEF")


def _unread(shape: Sequence[int], dtype: torch.dtype, device: torch.device) -> torch.Tensor:
    """Takes the place of a tensor on whose values nothing depends."""
    return torch.empty((), dtype=dtype, device=device).expand(shape)


def _is_continuous(dtype: torch.dtype) -> bool:
    return bool(dtype.is_floating_point or dtype.is_complex)


def _numbered(tensors: Sequence[Any], first: int) -> tuple[list[int | None], list[torch.Tensor]]:
    """The places that `tensors` take in an op's list from `first` on, and those that are not None."""
    present = [tensor for tensor in tensors if tensor is not None]
    places = iter(range(first, first + len(present)))
    return [None if tensor is None else next(places) for tensor in tensors], present


def _in_place_of(flags: Sequence[bool], values: Sequence[Any]) -> list[Any]:
    remaining = iter(values)
    return [next(remaining) if flag else None for flag in flags]


class Tilewave(torch.autograd.Function):  # type: ignore[misc]
    """A program's derivatives are programs too, so they have derivatives of every order."""

    @staticmethod
    def forward(name: str, text: str, numbers: Numbers, *arrays: torch.Tensor) -> tuple[torch.Tensor, ...]:
        with torch._C._AutoDispatchBelowAutograd():
            return tuple(OPS[name](arrays, *numbers, text))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: tuple[torch.Tensor, ...]) -> None:
        _, ctx.text, ctx.numbers, *arrays = inputs
        ctx.set_materialize_grads(False)
        ctx.results = [(result.shape, result.dtype, result.device) for result in output]
        ctx.save_for_forward(*arrays)
        if parse(ctx.text).is_affine:
            ctx.unsaved = [(array.shape, array.dtype, array.device) for array in arrays]
        else:
            ctx.unsaved = None
            ctx.save_for_backward(*arrays)

    @staticmethod
    def backward(ctx: Any, *cotangents: torch.Tensor | None) -> tuple[torch.Tensor | None, ...]:
        arrays = ctx.saved_tensors if ctx.unsaved is None else [_unread(*kind) for kind in ctx.unsaved]
        places, present = _numbered(cotangents, len(arrays))
        wanted = [index for index, is_wanted in enumerate(ctx.needs_input_grad[3:]) if is_wanted]
        if not present:
            return (None,) * len(ctx.needs_input_grad)
        text = parse(ctx.text).gradient(places, wanted)
        return (
            *_in_place_of(ctx.needs_input_grad, call("gradients", [*arrays, *present], ctx.numbers, text)),
        )

    @staticmethod
    def jvp(ctx: Any, *tangents: torch.Tensor | None) -> tuple[torch.Tensor | None, ...]:
        # The backward pass is linear in its cotangents, and its own adjoint in them is the forward one.
        arrays, tangents = ctx.saved_tensors, tangents[3:]
        has_tangent = [_is_continuous(dtype) for _, dtype, _ in ctx.results]
        if not any(has_tangent):
            return (None,) * len(has_tangent)
        dummies = [
            _unread(*kind) if flag else None for kind, flag in zip(ctx.results, has_tangent, strict=True)
        ]
        places, cotangents = _numbered(dummies, len(arrays))
        backward = parse(ctx.text).gradient(places, [i for i, one in enumerate(tangents) if one is not None])
        given = [tangent for tangent in tangents if tangent is not None]
        first = len(arrays) + len(cotangents)
        text = parse(backward).gradient(range(first, first + len(given)), range(len(arrays), first))
        return (
            *_in_place_of(has_tangent, call("gradients", [*arrays, *cotangents, *given], ctx.numbers, text)),
        )

    @staticmethod
    def vmap(info: Any, axes: tuple[Any, ...], name: str, text: str, numbers: Numbers, *arrays: Any) -> Any:
        return _map(name, info, (axes[3:],), arrays, numbers, text)


def _map(name: str, info: Any, axes: Any, arrays: Sequence[Any], numbers: Numbers, text: str) -> Any:
    """vmap, as a loop."""
    pairs = list(zip(arrays, axes[0], strict=True))
    rows = [
        call(name, [x if axis is None else x.select(axis, index) for x, axis in pairs], numbers, text)
        for index in range(info.batch_size)
    ]
    results = tuple(torch.stack(column) for column in zip(*rows, strict=True))
    return results, (0,) * len(results)


def _differentiate(name: str, arrays: list[torch.Tensor], numbers: Numbers, text: str) -> Any:
    # torch.library.register_autograd would drop the tangents of forward mode without a word.
    is_recorded = torch.is_grad_enabled() and any(array.requires_grad for array in arrays)
    if is_recorded or forward_ad._current_level >= 0:
        # Function.apply would first bind default arguments, which costs more than all the rest.
        apply = Tilewave.apply if _is_transformed() else super(torch.autograd.Function, Tilewave).apply
        return apply(name, text, numbers, *arrays)
    return Tilewave.forward(name, text, numbers, *arrays)


def _call_transformed(name: str, arrays: list[torch.Tensor], numbers: Numbers, text: str) -> Any:
    """torch.func's transforms know an autograd.Function only if they meet it before the dispatcher does."""
    return Tilewave.apply(name, text, numbers, *arrays)


torch.compiler.allow_in_graph(_call_transformed)


def call(name: str, arrays: list[torch.Tensor], numbers: Numbers, text: str) -> Any:
    """The results of an op."""
    if _is_transformed():
        return _call_transformed(name, arrays, numbers, text)
    return OPS[name](arrays, *numbers, text)


def _run(name: str, arrays: list[torch.Tensor], numbers: Numbers, text: str) -> Any:
    program = parse(text)
    return program.evaluate(arrays, numbers) if name in OPERATIONS else program.run_fused(arrays, numbers)


def _kernel(function: Any, *first: Any) -> Any:
    """`function`, with the parameters of the schema."""

    def kernel(*arguments: Any) -> Any:
        *others, integers, reals, text = arguments
        return function(*first, *others, (integers, reals), text)

    return kernel


def _define(name: str, fake: Any) -> None:
    tags = (torch.Tag.pt2_compliant_tag, torch.Tag.needs_exact_strides)
    _library.define(
        f"{name}(Tensor[] tensors, SymInt[] integers, float[] reals, str program) -> Tensor[]", tags=tags
    )
    _library.impl(name, _kernel(_run, name), "CompositeExplicitAutograd")
    _library.impl(name, _kernel(_differentiate, name), "Autograd")
    torch.library.register_fake(f"tilewave::{name}", _kernel(fake), lib=_library)
    torch.library.register_vmap(f"tilewave::{name}", _kernel(_map, name), lib=_library)
    OPS[name] = getattr(torch.ops.tilewave, name).default


for _name in OPERATIONS:
    _define(_name, fake_results)
_define("fused", fake_results)
_define("gradients", fake_gradients)
