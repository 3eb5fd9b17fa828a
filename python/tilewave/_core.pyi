from collections.abc import Callable, Iterable, Iterator
from types import EllipsisType
from typing import Any, Literal, Protocol, TypeAlias, final

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

__version__: str

class _SupportsDLPack(Protocol):
    def __dlpack__(self) -> Any: ...

# A result's class follows its input's, but not its subclass or dtype, so results are typed Any.
_Input: TypeAlias = _SupportsDLPack | Traced | ArrayLike
_Integers: TypeAlias = int | Iterable[int]
_Index: TypeAlias = int | slice | EllipsisType | None
_Norm: TypeAlias = Literal["backward", "ortho", "forward"]
_Causal: TypeAlias = bool | Literal["bottom_right", "top_left"]
_Window: TypeAlias = tuple[int | None, int | None]

@final
class Array:
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def ndim(self) -> int: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    @property
    def device(self) -> str: ...
    def numpy(self) -> NDArray[Any]: ...
    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]: ...
    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...

@final
class Traced:
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def ndim(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def dtype(self) -> Any: ...
    @property
    def device(self) -> str: ...
    @property
    def real(self) -> Traced: ...
    @property
    def imag(self) -> Traced: ...
    @property
    def T(self) -> Traced: ...
    @property
    def mT(self) -> Traced: ...
    def astype(self, dtype: object) -> Traced: ...
    def transpose(self, *axes: _Integers | None) -> Traced: ...
    def permute(self, *axes: _Integers) -> Traced: ...
    def swapaxes(self, first: int, second: int, /) -> Traced: ...
    def __getitem__(self, index: _Index | tuple[_Index, ...], /) -> Traced: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Traced]: ...
    def __add__(self, other: _Input, /) -> Traced: ...
    def __radd__(self, other: _Input, /) -> Traced: ...
    def __sub__(self, other: _Input, /) -> Traced: ...
    def __rsub__(self, other: _Input, /) -> Traced: ...
    def __mul__(self, other: _Input, /) -> Traced: ...
    def __rmul__(self, other: _Input, /) -> Traced: ...
    def __truediv__(self, other: _Input, /) -> Traced: ...
    def __rtruediv__(self, other: _Input, /) -> Traced: ...
    def __floordiv__(self, other: _Input, /) -> Traced: ...
    def __rfloordiv__(self, other: _Input, /) -> Traced: ...
    def __mod__(self, other: _Input, /) -> Traced: ...
    def __rmod__(self, other: _Input, /) -> Traced: ...
    def __pow__(self, other: _Input, /) -> Traced: ...
    def __rpow__(self, other: _Input, /) -> Traced: ...
    def __matmul__(self, other: _Input, /) -> Traced: ...
    def __rmatmul__(self, other: _Input, /) -> Traced: ...
    def __and__(self, other: _Input, /) -> Traced: ...
    def __rand__(self, other: _Input, /) -> Traced: ...
    def __or__(self, other: _Input, /) -> Traced: ...
    def __ror__(self, other: _Input, /) -> Traced: ...
    def __xor__(self, other: _Input, /) -> Traced: ...
    def __rxor__(self, other: _Input, /) -> Traced: ...
    def __divmod__(self, other: _Input, /) -> tuple[Traced, Traced]: ...
    def __rdivmod__(self, other: _Input, /) -> tuple[Traced, Traced]: ...
    def __lt__(self, other: _Input, /) -> Traced: ...
    def __le__(self, other: _Input, /) -> Traced: ...
    def __gt__(self, other: _Input, /) -> Traced: ...
    def __ge__(self, other: _Input, /) -> Traced: ...
    def __eq__(self, other: _Input, /) -> Traced: ...  # type: ignore[override]
    def __ne__(self, other: _Input, /) -> Traced: ...  # type: ignore[override]
    def __neg__(self) -> Traced: ...
    def __pos__(self) -> Traced: ...
    def __abs__(self) -> Traced: ...
    def __invert__(self) -> Traced: ...
    def conj(self) -> Traced: ...
    def conjugate(self) -> Traced: ...

class NeedsCustomOp(ValueError): ...

elementwise_operations: tuple[str, ...]

@final
class Tracer:
    def __init__(self, find_guards: Callable[[Any], object], /) -> None: ...

def call_fused(
    function: Callable[..., Any], tracer: Tracer, args: tuple[Any, ...], kwargs: dict[str, Any], /
) -> Any: ...
def explain_fused(
    function: Callable[..., Any], tracer: Tracer, args: tuple[Any, ...], kwargs: dict[str, Any], /
) -> str: ...
def refuse_gradients(value: object, operation: str, name: str, /) -> None: ...
def gradients(
    results: Iterable[Traced], cotangents: Iterable[Traced], wanted: Iterable[Traced], /
) -> list[Traced]: ...
def result_layouts(
    function: Callable[[list[Traced]], Iterable[Traced]], layouts: Iterable[tuple[Any, ...]], /
) -> list[tuple[str, tuple[int, ...], tuple[int, ...]]]: ...
def is_constant(value: object, /) -> bool: ...

class _Transform(Protocol):
    def __call__(
        self,
        x: _Input,
        n: int | None = None,
        axis: int = -1,
        norm: _Norm | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        plan: None = None,
        out: _SupportsDLPack | None = None,
    ) -> Any: ...

class _TransformN(Protocol):
    def __call__(
        self,
        x: _Input,
        s: _Integers | None = None,
        axes: _Integers | None = ...,
        norm: _Norm | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        plan: None = None,
        out: _SupportsDLPack | None = None,
    ) -> Any: ...

class _TrigTransform(Protocol):
    def __call__(
        self,
        x: _Input,
        type: int = 2,
        n: int | None = None,
        axis: int = -1,
        norm: _Norm | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        orthogonalize: bool | None = None,
        *,
        out: _SupportsDLPack | None = None,
    ) -> Any: ...

class _TrigTransformN(Protocol):
    def __call__(
        self,
        x: _Input,
        type: int = 2,
        s: _Integers | None = None,
        axes: _Integers | None = None,
        norm: _Norm | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        orthogonalize: bool | None = None,
        *,
        out: _SupportsDLPack | None = None,
    ) -> Any: ...

fft: _Transform
ifft: _Transform
rfft: _Transform
irfft: _Transform
hfft: _Transform
ihfft: _Transform
fft2: _TransformN
ifft2: _TransformN
rfft2: _TransformN
irfft2: _TransformN
hfft2: _TransformN
ihfft2: _TransformN
fftn: _TransformN
ifftn: _TransformN
rfftn: _TransformN
irfftn: _TransformN
hfftn: _TransformN
ihfftn: _TransformN
dct: _TrigTransform
idct: _TrigTransform
dst: _TrigTransform
idst: _TrigTransform
dctn: _TrigTransformN
idctn: _TrigTransformN
dstn: _TrigTransformN
idstn: _TrigTransformN

class _Unary(Protocol):
    def __call__(self, x: _Input, /, *, out: _SupportsDLPack | None = None) -> Any: ...

class _Binary(Protocol):
    def __call__(self, x1: _Input, x2: _Input, /, *, out: _SupportsDLPack | None = None) -> Any: ...

add: _Binary
subtract: _Binary
multiply: _Binary
divide: _Binary
floor_divide: _Binary
trunc_divide: _Binary
remainder: _Binary
pow: _Binary
maximum: _Binary
minimum: _Binary
equal: _Binary
not_equal: _Binary
less: _Binary
less_equal: _Binary
greater: _Binary
greater_equal: _Binary
logical_and: _Binary
logical_or: _Binary
logical_xor: _Binary

logical_not: _Unary
negative: _Unary
abs: _Unary
conj: _Unary
real: _Unary
imag: _Unary
sqrt: _Unary
exp: _Unary
log: _Unary
log10: _Unary
tanh: _Unary
sigmoid: _Unary
gelu: _Unary

def fftshift(x: _Input, axes: _Integers | None = None, *, out: _SupportsDLPack | None = None) -> Any: ...
def ifftshift(x: _Input, axes: _Integers | None = None, *, out: _SupportsDLPack | None = None) -> Any: ...
def next_fast_len(target: int, real: bool = False) -> int: ...
def explain(
    x: _Input,
    kind: str = "fft",
    n: int | None = None,
    axis: int = -1,
    *,
    s: _Integers | None = None,
    axes: _Integers | None = ...,
    type: int = 2,
) -> str: ...
def astype(
    x: _Input, dtype: object, *, order: Literal["K", "C", "F"] = "K", out: _SupportsDLPack | None = None
) -> Any: ...
def where(condition: _Input, x1: _Input, x2: _Input, /, *, out: _SupportsDLPack | None = None) -> Any: ...
def matmul(a: _Input, b: _Input, *, out_dtype: object = None, out: _SupportsDLPack | None = None) -> Any: ...
def attention(
    q: _Input,
    k: _Input,
    v: _Input,
    *,
    mask: _Input | None = None,
    causal: _Causal = False,
    window: _Window | None = None,
    scale: float | None = None,
    softcap: float | None = None,
    sinks: _Input | None = None,
    kv_lengths: _Input | None = None,
    return_lse: bool = False,
    out: _SupportsDLPack | None = None,
) -> Any: ...
def attention_varlen(
    q: _Input,
    k: _Input,
    v: _Input,
    q_offsets: _Input,
    kv_offsets: _Input,
    *,
    causal: _Causal = False,
    window: _Window | None = None,
    scale: float | None = None,
    softcap: float | None = None,
    sinks: _Input | None = None,
    return_lse: bool = False,
    out: _SupportsDLPack | None = None,
) -> Any: ...
def attention_paged(
    q: _Input,
    k: _Input,
    v: _Input,
    page_table: _Input,
    kv_lengths: _Input,
    *,
    causal: _Causal = False,
    window: _Window | None = None,
    scale: float | None = None,
    softcap: float | None = None,
    sinks: _Input | None = None,
    return_lse: bool = False,
    out: _SupportsDLPack | None = None,
) -> Any: ...
def stft(
    x: _Input,
    n_fft: int,
    hop_length: int | None = None,
    *,
    win_length: int | None = None,
    window: _Input | None = None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool | None = None,
    return_complex: Literal[True] = True,
    pad_mode: Literal["reflect", "constant", "replicate", "circular"] = "reflect",
    out: _SupportsDLPack | None = None,
) -> Any: ...
def istft(
    x: _Input,
    n_fft: int,
    hop_length: int | None = None,
    *,
    win_length: int | None = None,
    window: _Input | None = None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool | None = None,
    return_complex: bool = False,
    length: int | None = None,
    out: _SupportsDLPack | None = None,
) -> Any: ...
def fftconvolve(
    in1: _Input,
    in2: _Input,
    mode: Literal["full", "same", "valid"] = "full",
    axes: _Integers | None = None,
    *,
    out: _SupportsDLPack | None = None,
) -> Any: ...
def asarray(x: _Input, device: object = None) -> Array: ...
def devices() -> list[str]: ...
def get_num_threads() -> int: ...
def set_num_threads(n: int) -> None: ...
def add_nvrtc_directory(path: bytes, /) -> None: ...

class _GpuInfo(Protocol):
    device: str
    name: str
    architecture: int
    multiprocessors: int
    memory_bytes: int

class _NvrtcInfo(Protocol):
    major: int
    minor: int
    path: str

class _KernelCache(Protocol):
    folder: str
    kernels: int
    bytes: int
    most_bytes: int

def describe_plan(
    operation: str, shapes: list[list[int]], dtype: str, gpu: int | None, axes: list[int] | None, causal: bool
) -> str: ...
def instruction_set() -> str: ...
def gpu_info() -> list[_GpuInfo]: ...
def nvrtc_info() -> _NvrtcInfo: ...
def clear_plan_cache() -> None: ...
def kernel_cache() -> _KernelCache: ...
def clear_kernel_cache() -> None: ...
