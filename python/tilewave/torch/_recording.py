"""Writing programs down. torch.compile traces this file, which is how it sees what a fused function reads."""

import inspect
import math
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

import numpy as np
import torch
from torch.fx.experimental.symbolic_shapes import statically_known_true

from tilewave import _core
from tilewave.torch._ops import call
from tilewave.torch._program import ATTENTIONS, OPERATIONS

_PARAMETERS = {name: tuple(inspect.signature(function).parameters) for name, function in OPERATIONS.items()}
_PARAMETERS |= dict.fromkeys(("and_", "or_", "xor"), ("x1", "x2"))
_ARRAY_PARAMETERS = {"x", "x1", "x2", "condition", "a", "b", "in1", "in2", "q", "k", "v", "mask", "sinks"}
_ARRAY_PARAMETERS |= {"kv_lengths", "q_offsets", "kv_offsets", "page_table"}


def is_array(value: Any) -> bool:
    return isinstance(value, (torch.Tensor, np.ndarray)) or (
        not isinstance(value, (Recorded, type, int, float)) and hasattr(value, "__dlpack__")
    )


class Recording:
    """A program in the making, with its tensors and numbers."""

    def __init__(self) -> None:
        self.arrays: list[torch.Tensor] = []
        self._integers: list[Any] = []
        self._reals: list[Any] = []
        self._statements: list[str] = []
        self._versions: list[tuple[torch.Tensor, int]] = []

    def add_array(self, array: Any) -> str:
        if isinstance(array, _core.Traced):  # The fused function that is tracing must be recorded instead.
            raise _core.NeedsCustomOp("tilewave.fuse: a traced value meets a tensor that needs a custom op")
        if isinstance(array, (np.ndarray, np.generic)):
            array = torch.from_numpy(np.array(array))
        elif not isinstance(array, torch.Tensor):
            array = torch.from_dlpack(array)
        self.arrays.append(array)
        return f"a{len(self.arrays) - 1}"

    def _spell_operand(self, value: Any) -> str:
        if isinstance(value, Recorded):
            if value.recording is self:
                return value.name
            value = value.recording.run([value])[0]  # It belongs to a fused function around this one.
        return (
            self.add_array(value) if is_array(value) or isinstance(value, np.generic) else self._spell(value)
        )

    def _spell(self, value: Any) -> str:
        if isinstance(value, bool):
            return "True" if value else "False"
        if value is None or isinstance(value, str):
            return repr(value)
        if value is Ellipsis:
            return "..."
        if isinstance(value, (int, torch.SymInt)):
            if statically_known_true(value >= 2**63) or statically_known_true(value < -(2**63)):
                return repr(value)  # Too large for the schema.
            self._integers.append(value)
            return f"n{len(self._integers) - 1}"
        if isinstance(value, (float, torch.SymFloat)):
            self._reals.append(value)
            return f"r{len(self._reals) - 1}"
        if isinstance(value, complex):
            return "complex" + self._spell((value.real, value.imag))
        if isinstance(value, (tuple, list, range)):
            return "(" + "".join([self._spell(item) + ", " for item in value]) + ")"
        if isinstance(value, slice):
            return "slice" + self._spell((value.start, value.stop, value.step))
        if isinstance(value, torch.dtype):
            return repr(str(value).removeprefix("torch."))
        if isinstance(value, (np.dtype, type)):
            return repr(np.dtype(value).name)
        if isinstance(value, (torch.Tensor, np.ndarray, np.generic)):
            if not torch.compiler.is_dynamo_compiling() or getattr(value, "requires_grad", False):
                _core.refuse_gradients(value, "torch", "an option or an item of a list")
            return self._spell(value.tolist())
        raise TypeError(f"tilewave: no operation takes a {type(value).__name__} there")

    def spell_step(self, name: str, arguments: Sequence[Any], keywords: dict[str, Any]) -> str:
        parameters = _PARAMETERS.get(name, ("x",))

        def spell(parameter: str, value: Any) -> str:
            is_operand = parameter in _ARRAY_PARAMETERS or (parameter == "window" and name not in ATTENTIONS)
            return self._spell_operand(value) if is_operand else self._spell(value)

        parts = [
            spell(parameters[i] if i < len(parameters) else "", item) for i, item in enumerate(arguments)
        ]
        parts += [f"{keyword}={spell(keyword, item)}" for keyword, item in keywords.items()]
        return f"{name}({', '.join(parts)})"

    def add_step(self, name: str, arguments: Sequence[Any], keywords: dict[str, Any]) -> Any:
        result = f"v{len(self._statements)}"
        first_captured = len(self.arrays)
        self._statements.append(f"{result} = {self.spell_step(name, arguments, keywords)}; ")
        # The function may yet change a tensor that it has captured.
        for index, tensor in enumerate(self.arrays[first_captured:], first_captured):
            if torch.compiler.is_dynamo_compiling():
                self.arrays[index] = tensor.clone()  # Inductor drops a copy that proves needless.
            elif not tensor.is_inference():
                self._versions.append((tensor, tensor._version))
        if keywords.get("return_lse"):
            return Recorded(self, f"{result}[0]"), Recorded(self, f"{result}[1]")
        return Recorded(self, result)

    def run(self, results: Sequence["Recorded"], arrays: list[torch.Tensor] | None = None) -> Any:
        if any(tensor._version != version for tensor, version in self._versions):
            raise ValueError("tilewave.fuse: the function changed a tensor after using it; use a copy of it")
        names = "".join([self._spell_operand(result) + ", " for result in results])
        text = f"{''.join(self._statements)}({names})"
        return self.call("fused", text, arrays)

    def call(self, op: str, text: str, arrays: list[torch.Tensor] | None = None) -> Any:
        return call(op, list(arrays or self.arrays), (list(self._integers), list(self._reals)), text)


def _step(name: str) -> Any:
    return lambda self, *others: self.recording.add_step(name, (self, *others), {})


def _steps(name: str) -> tuple[Any, Any]:
    """An operator and its reflection."""
    return _step(name), lambda self, other: self.recording.add_step(name, (other, self), {})


class Recorded:
    """Does for a recording what tilewave.Traced does for a graph, with sizes that may be symbols."""

    __array_ufunc__ = None  # An array on the left of an operator then leaves it to this.

    def __init__(self, recording: Recording, name: str, tensor: torch.Tensor | None = None) -> None:
        self.recording = recording
        self.name = name
        self._like = tensor

    __add__, __radd__ = _steps("add")
    __sub__, __rsub__ = _steps("subtract")
    __mul__, __rmul__ = _steps("multiply")
    __truediv__, __rtruediv__ = _steps("divide")
    __floordiv__, __rfloordiv__ = _steps("floor_divide")
    __mod__, __rmod__ = _steps("remainder")
    __pow__, __rpow__ = _steps("pow")
    __matmul__, __rmatmul__ = _steps("matmul")
    __and__, __rand__ = _steps("and_")
    __or__, __ror__ = _steps("or_")
    __xor__, __rxor__ = _steps("xor")
    __eq__, __ne__ = _step("equal"), _step("not_equal")
    __lt__, __le__ = _step("less"), _step("less_equal")
    __gt__, __ge__ = _step("greater"), _step("greater_equal")
    __neg__, __abs__, __invert__ = _step("negative"), _step("abs"), _step("invert")
    permute, swapaxes = _step("permute"), _step("swapaxes")
    conj = conjugate = _step("conj")
    real, imag, T = property(_step("real")), property(_step("imag")), property(_step("permute"))

    def __getitem__(self, index: Any) -> Any:
        for item in index if isinstance(index, tuple) else (index,):
            if not (
                item is None or item is Ellipsis or isinstance(item, (int, slice, torch.SymInt, np.integer))
            ):
                raise TypeError(
                    "tilewave.fuse: a traced value is indexed by integers, slices, None and ... only"
                )
        return self.recording.add_step("getitem", (self, index), {})

    def __pos__(self) -> "Recorded":
        return self

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[Any, Any]:
        return other // self, other % self

    def astype(self, dtype: Any) -> Any:
        return self.recording.add_step("astype", (self, dtype), {})

    def transpose(self, *axes: Any) -> Any:
        return self.swapaxes(*axes) if len(axes) == 2 else self.permute(*axes)

    @property
    def mT(self) -> Any:
        return self.swapaxes(-2, -1)

    def _example(self) -> torch.Tensor:
        if self._like is None:
            metas = [torch.empty(x.shape, dtype=x.dtype, device="meta") for x in self.recording.arrays]
            self._like = self.recording.run([self], metas)[0]
        return self._like

    shape = property(lambda self: tuple(self._example().shape))
    dtype = property(lambda self: self._example().dtype)
    ndim = property(lambda self: len(self.shape))
    size = property(lambda self: math.prod(self.shape))

    @property
    def device(self) -> str:
        return str(next((x.device for x in self.recording.arrays if x.device.type != "cpu"), "cpu"))

    def __len__(self) -> Any:
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return iter([self[index] for index in range(len(self))])

    def __bool__(self) -> NoReturn:
        raise TypeError("tilewave.fuse: a traced value has no contents, so Python cannot branch on it")

    def __array__(self, *_args: Any, **_options: Any) -> NoReturn:
        raise TypeError("tilewave.fuse: a traced value has no contents, so NumPy cannot take it")

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(
            f"tilewave.fuse: a traced value has no attribute {name!r}; do that outside the fused function"
        )

    def __dlpack__(self, **_options: Any) -> NoReturn:
        """This is how an operation that is given one comes to call tilewave.torch."""
        raise _core.NeedsCustomOp("tilewave.fuse: a traced value has no contents")
