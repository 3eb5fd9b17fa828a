"""tilewave's transforms with the signatures of torch.fft, whose place this module can take."""

from collections.abc import Callable
from typing import Any

from torch.fft import fftfreq as fftfreq
from torch.fft import rfftfreq as rfftfreq

import tilewave as tw

Transform = Callable[..., Any]


def _named(function: Transform, like: Transform) -> Transform:
    function.__name__ = function.__qualname__ = like.__name__
    function.__doc__ = f"tilewave.fft.{like.__name__}, with `input` for x and `dim` for the axes."
    return function


def _along_one(transform: Transform) -> Transform:
    def function(
        input: Any, n: Any = None, dim: int = -1, norm: str | None = None, *, out: Any = None
    ) -> Any:
        return transform(input, n, dim, norm, out=out)

    return _named(function, transform)


def _over_several(transform: Transform, default: tuple[int, int] | None = None) -> Transform:
    takes_half_spectrum = transform.__name__.startswith(("irfft", "hfft"))

    def function(
        input: Any, s: Any = None, dim: Any = default, norm: str | None = None, *, out: Any = None
    ) -> Any:
        if takes_half_spectrum and isinstance(s, (tuple, list)) and s and s[-1] == -1:
            # To SciPy, -1 stands for the number of bins.
            s = (*s[:-1], 2 * (input.shape[-1 if dim is None else dim[-1]] - 1))
        return transform(input, s, dim, norm, out=out)

    return _named(function, transform)


def _forms(kind: str) -> tuple[Transform, Transform, Transform]:
    one, two, several = (getattr(tw.fft, kind + suffix) for suffix in ("", "2", "n"))
    return _along_one(one), _over_several(two, (-2, -1)), _over_several(several)


def _trigonometric_forms(kind: str) -> tuple[Transform, Transform]:
    one, several = getattr(tw.fft, kind), getattr(tw.fft, kind + "n")

    def along_one(
        input: Any, type: int = 2, n: Any = None, dim: int = -1, norm: Any = None, **others: Any
    ) -> Any:
        return one(input, type, n, dim, norm, **others)

    def over_several(
        input: Any, type: int = 2, s: Any = None, dim: Any = None, norm: Any = None, **others: Any
    ) -> Any:
        return several(input, type, s, dim, norm, **others)

    return _named(along_one, one), _named(over_several, several)


def _shift(shift: Transform) -> Transform:
    return _named(lambda input, dim=None: shift(input, dim), shift)


fft, fft2, fftn = _forms("fft")
ifft, ifft2, ifftn = _forms("ifft")
rfft, rfft2, rfftn = _forms("rfft")
irfft, irfft2, irfftn = _forms("irfft")
hfft, hfft2, hfftn = _forms("hfft")
ihfft, ihfft2, ihfftn = _forms("ihfft")
dct, dctn = _trigonometric_forms("dct")
idct, idctn = _trigonometric_forms("idct")
dst, dstn = _trigonometric_forms("dst")
idst, idstn = _trigonometric_forms("idst")
fftshift, ifftshift = _shift(tw.fft.fftshift), _shift(tw.fft.ifftshift)
