"""The pipelines of the fusion benchmarks, each written for tilewave, PyTorch and SciPy.

The PyTorch forms are the fastest found for torch.compile, which generates no code for complex numbers: they
work on real and imaginary parts, and leave the inverse's scaling to a neighbouring step.
"""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

import tilewave as tw
from tilewave.bench.harness import optional_module
from tilewave.bench.harness.dice import Dice

torch = optional_module("torch")
scipy = optional_module("scipy")

Spec: TypeAlias = tuple[str, tuple[int, ...]]
"""A kind and a shape. The kind is a dtype, "hann" for a window, or "bins" for a real signal's spectrum."""


@dataclass(frozen=True)
class Pipeline:
    name: str
    inputs: Sequence[Spec]
    ours: Callable[..., Any]
    in_torch: Callable[..., Any]
    in_scipy: Callable[..., Any] | None = None
    tolerance: float = 2e-6

    def tensors(self, device: str) -> list[Any]:
        generator = torch.Generator(device).manual_seed(0)

        def tensor(kind: str, shape: tuple[int, ...]) -> Any:
            if kind == "hann":
                return torch.hann_window(*shape, device=device)
            dtype = torch.complex64 if kind == "bins" else getattr(torch, kind)
            values = torch.randn(shape, generator=generator, dtype=dtype, device=device)
            if kind == "bins":  # At some lengths cuFFT does not ignore these.
                values.imag[..., [0, -1]] = 0
            return values

        return [tensor(*spec) for spec in self.inputs]

    def distance(self, tensors: Sequence[Any]) -> Callable[[Any], float]:
        """Gives a result's relative distance from PyTorch's in 64 bits."""
        reference = self.in_torch(*(x.to(torch.promote_types(x.dtype, torch.float64)) for x in tensors))
        return lambda result: float((torch.as_tensor(result) - reference).norm() / reference.norm())


def _scaled_product(a: Any, b: Any, scale: float) -> Any:
    (a_re, a_im), (b_re, b_im) = torch.view_as_real(a).unbind(-1), (torch.view_as_real(b) * scale).unbind(-1)
    return torch.view_as_complex(torch.stack([a_re * b_re - a_im * b_im, a_re * b_im + a_im * b_re], -1))


def _power(z: Any) -> Any:
    re, im = torch.view_as_real(z).unbind(-1)
    return re * re + im * im


def matched_filter(length: int, points: int) -> Pipeline:
    def in_torch(x: Any, h: Any) -> Any:
        spectrum = _scaled_product(torch.fft.fft(x), h, 1 / length)
        return _power(torch.fft.ifft(spectrum, norm="forward")).sqrt()

    def in_scipy(x: Any, h: Any) -> Any:
        spectrum = scipy.fft.fft(x)
        spectrum *= h
        return np.abs(scipy.fft.ifft(spectrum, overwrite_x=True))

    return Pipeline(
        f"matched filter {length}",
        [("complex64", (points // length, length)), ("complex64", (length,))],
        tw.fuse(lambda x, h: tw.abs(tw.fft.ifft(tw.fft.fft(x) * h))),
        in_torch,
        in_scipy,
    )


def causal_convolution(length: int, samples: int, dtype: str, channels: int = 256) -> Pipeline:
    """Each channel has its own filter, as long as the signal and given as a spectrum."""

    @tw.fuse
    def ours(x: Any, h: Any) -> Any:
        return tw.fft.irfft(tw.fft.rfft(x, 2 * length) * h, 2 * length)[..., :length].astype(x.dtype)

    def in_torch(x: Any, h: Any) -> Any:
        wide = x.to(torch.promote_types(x.dtype, torch.float32))
        spectrum = _scaled_product(torch.fft.rfft(wide, 2 * length), h, 0.5 / length)
        return torch.fft.irfft(spectrum, 2 * length, norm="forward")[..., :length].to(x.dtype)

    def in_scipy(x: Any, h: Any) -> Any:
        spectrum = scipy.fft.rfft(x, 2 * length)
        spectrum *= h
        return scipy.fft.irfft(spectrum, 2 * length, overwrite_x=True)[..., :length]

    return Pipeline(
        f"causal convolution {length} {dtype}",
        [(dtype, (samples // length // channels, channels, length)), ("bins", (channels, length + 1))],
        ours,
        in_torch,
        in_scipy,
        tolerance=2e-6 if dtype == "float32" else 2e-3,
    )


def spectrogram(n_fft: int, hop: int, batch: int, samples: int) -> Pipeline:
    def in_torch(x: Any, window: Any) -> Any:
        padded = torch.nn.functional.pad(x, (n_fft // 2, n_fft // 2), "reflect")
        return _power(torch.fft.rfft(padded.unfold(-1, n_fft, hop) * window)).mT

    def in_scipy(x: Any, window: Any) -> Any:
        padded = np.pad(x, [(0, 0), (n_fft // 2, n_fft // 2)], "reflect")
        bins = scipy.fft.rfft(np.lib.stride_tricks.sliding_window_view(padded, n_fft, -1)[:, ::hop] * window)
        return (np.square(bins.real) + np.square(bins.imag)).mT

    return Pipeline(
        f"power spectrogram {n_fft}/{hop}",
        [("float32", (batch, samples)), ("hann", (n_fft,))],
        tw.fuse(lambda x, window: tw.abs(tw.signal.stft(x, n_fft, hop, window=window)) ** 2),
        in_torch,
        in_scipy,
    )


def elementwise_chain(rows: int, columns: int, dtype: str) -> Pipeline:
    def chain(tanh: Any, x: Any, gain: Any, residual: Any) -> Any:
        scaled = x * gain + 0.5
        return tanh(scaled) * scaled + residual

    return Pipeline(
        f"elementwise chain {dtype}",
        [(dtype, (rows, columns)), (dtype, (columns,)), (dtype, (rows, columns))],
        tw.fuse(lambda x, gain, residual: chain(tw.tanh, x, gain, residual)),
        functools.partial(chain, torch.tanh),
        functools.partial(chain, np.tanh),
        tolerance=2e-6 if dtype == "float32" else 6e-3,
    )


def dense_layer(m: int, n: int, k: int, dtype: str) -> Pipeline:
    return Pipeline(
        f"matmul, bias and GELU {m}x{n}x{k} {dtype}",
        [(dtype, (m, k)), (dtype, (n, k)), (dtype, (n,))],
        tw.fuse(lambda x, weight, bias: tw.gelu(x @ weight.T + bias)),
        lambda x, weight, bias: torch.nn.functional.gelu(torch.nn.functional.linear(x, weight, bias)),
        tolerance=2e-6 if dtype == "float32" else 4e-3,
    )


def inverse_stft(n_fft: int, hop: int, batch: int, frames: int) -> Pipeline:
    """The spectrum lies in memory as stft leaves it, one frame after another."""
    return Pipeline(
        f"istft {n_fft}/{hop}",
        [("bins", (batch, frames, n_fft // 2 + 1)), ("hann", (n_fft,))],
        lambda bins, window: tw.signal.istft(bins.mT, n_fft, hop, window=window),
        lambda bins, window: torch.istft(bins.mT, n_fft, hop, window=window),
    )


def convolution(batch: int, samples: int, taps: int) -> Pipeline:
    length = samples + taps - 1
    padded = min(factor << math.ceil(math.log2(length / factor)) for factor in (1, 3, 5, 9, 15))

    def in_torch(x: Any, h: Any) -> Any:
        return torch.fft.irfft(torch.fft.rfft(x, padded) * torch.fft.rfft(h, padded), padded)[:, :length]

    def in_scipy(x: Any, h: Any) -> Any:
        return scipy.signal.oaconvolve(x, h, axes=-1)

    return Pipeline(
        f"fftconvolve {batch}x{samples} with {taps}",
        [("float32", (batch, samples)), ("float32", (1, taps))],
        functools.partial(tw.signal.fftconvolve, axes=-1),
        in_torch,
        in_scipy,
    )


def drawn(dice: Dice, samples: int, half: str) -> Pipeline:
    """Of about `samples`. `half` is the narrowest type that the peers are fast in."""
    length = dice.transform_length(16, min(samples // 16, 1 << 17))
    n_fft = dice.choice((256, 320, 400, 512, 800, 960, 1024, 2048, 4096))
    batch = dice.extent(1, max(1, samples // (4 * n_fft)))
    hop = n_fft // dice.choice((2, 4, 4, 8))
    dtype = dice.choice(("float32", half))
    pipeline = dice.choice(
        (
            matched_filter(length, samples),
            causal_convolution(length, samples, dtype, channels=dice.extent(1, 16)),
            spectrogram(n_fft, hop, batch, samples // batch),
            inverse_stft(n_fft, hop, batch, samples // batch // hop),
            convolution(batch, samples // batch, dice.extent(3, samples // batch)),
        )
    )
    return replace(pipeline, name=f"{pipeline.name} of {list(pipeline.inputs[0][1])}")
