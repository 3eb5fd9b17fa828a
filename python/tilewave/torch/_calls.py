"""What the operations and fused functions do with tensors that are more than their memory."""

from collections.abc import Callable
from typing import Any

import torch
from torch.utils import _pytree

from tilewave import _core
from tilewave.torch._program import OPERATIONS
from tilewave.torch._recording import Recorded, Recording, is_array


def _write(name: str, result: torch.Tensor, out: Any) -> torch.Tensor:
    if not isinstance(out, torch.Tensor):
        raise TypeError(f"tilewave.{name}: out is a {type(out).__name__}, which cannot carry a gradient")
    if out.shape != result.shape or out.dtype != result.dtype or out.device != result.device:
        raise ValueError(
            f"tilewave.{name}: out is {out.dtype} {list(out.shape)} on {out.device}, "
            f"but the result is {result.dtype} {list(result.shape)} on {result.device}"
        )
    return out.copy_(result)


def _has_weight_gradient(a: Any = None, b: Any = None, *_others: Any) -> bool:
    are_tensors = isinstance(a, torch.Tensor) and isinstance(b, torch.Tensor)
    return are_tensors and a.ndim > 2 and b.ndim == 2 and b.requires_grad and a.shape[-1] == b.shape[0]


def _through_op(name: str, operation: Callable[..., Any]) -> Callable[..., Any]:
    untraced = torch.compiler.disable(lambda args, kwargs: operation(*args, **kwargs))

    def through_op(*args: Any, **kwargs: Any) -> Any:
        values = [*args, *kwargs.values()]
        if not any(isinstance(value, (torch.Tensor, Recorded)) for value in values):
            return untraced(args, kwargs)
        out = kwargs.pop("out", None)
        for value in values:
            if isinstance(value, Recorded):
                if out is not None:
                    raise TypeError(f"tilewave.{name}: out cannot be given beside traced values")
                return value.recording.add_step(name, args, kwargs)
        if name == "matmul" and out is None and _has_weight_gradient(*args):
            # With the batch as rows, that gradient is one product rather than a sum of many.
            return through_op(args[0].flatten(0, -2), *args[1:], **kwargs).unflatten(0, args[0].shape[:-1])

        recording = Recording()
        text = recording.spell_step(name, args, kwargs)
        if not recording.arrays:  # Only out is a tensor.
            return _write(name, torch.as_tensor(untraced(args, kwargs)), out)
        results = list(recording.call(name, text))
        if out is not None:
            results[0] = _write(name, results[0], out)
        return results[0] if len(results) == 1 else tuple(results)

    return through_op


def _call_fused(function: Any, _tracer: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    leaves, structure = _pytree.tree_flatten((args, kwargs))
    if any(isinstance(leaf, Recorded) for leaf in leaves):
        return function(*args, **kwargs)
    recording = Recording()
    stand_ins = [
        Recorded(recording, recording.add_array(leaf), recording.arrays[-1]) if is_array(leaf) else leaf
        for leaf in leaves
    ]
    args, kwargs = _pytree.tree_unflatten(stand_ins, structure)
    leaves, structure = _pytree.tree_flatten(function(*args, **kwargs))
    wanted = [leaf for leaf in leaves if isinstance(leaf, Recorded)]
    results = iter(recording.run(wanted) if wanted else ())
    return _pytree.tree_unflatten(
        [next(results) if isinstance(x, Recorded) else x for x in leaves], structure
    )


def _without_gradients(explain: Callable[..., str]) -> Callable[..., str]:
    def retry(*args: Any, **kwargs: Any) -> str:
        if not torch.is_grad_enabled():
            raise ValueError("tilewave: explain takes no dual, meta, fake or wrapped tensor")
        with torch.no_grad():
            return explain(*args, **kwargs)

    return retry


COMPUTING = {name: _through_op(name, operation) for name, operation in OPERATIONS.items()}
COMPUTING["call_fused"] = _call_fused
# What the function of each name in _core calls when it meets NeedsCustomOp.
THROUGH_OPS = COMPUTING | {
    name: _without_gradients(getattr(_core, name)) for name in ("explain", "explain_fused")
}
