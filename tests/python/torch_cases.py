"""A call of every kind, for the tests of gradients and of the custom ops."""

from dataclasses import dataclass

import pytest

import tilewave as tw

torch = pytest.importorskip("torch")


def randn(*shape, dtype=torch.float64, seed=0, device="cpu"):
    generator = torch.Generator().manual_seed(seed)
    return torch.randn(shape, dtype=dtype, generator=generator).to(device)


@dataclass(frozen=True)
class Case:
    function: object
    reference: object
    shapes: object
    """Of the arguments, from two sizes."""
    dtype: torch.dtype = torch.float32

    def tensors(self, m=5, n=24, device="cpu", seed=0, requires_grad=True):
        return [
            randn(*shape, dtype=self.dtype, seed=seed + i, device=device).requires_grad_(requires_grad)
            for i, shape in enumerate(self.shapes(m, n))
        ]


def causal_convolution(library):
    def convolve(x, h, gain=0.02):
        n = 2 * x.shape[-1]
        full = library.fft.irfft(library.fft.rfft(x, n) * library.fft.rfft(h, n), n)
        return library.tanh(full[..., : full.shape[-1] // 2] * gain), x.mT > 0

    return convolve


def full_convolution(x, h):
    return torch.nn.functional.conv1d(x[:, None], h.flip(-1)[None], padding=h.shape[-1] - 1)[:, 0]


CASES = {
    "broadcast": Case(tw.multiply, torch.mul, lambda m, n: [(m, 1, 3), (n, 3)]),
    "transposed": Case(lambda x: tw.pow(x.T, 2), lambda x: x.T**2, lambda m, n: [(m, n)]),
    "cast": Case(lambda x: tw.astype(x, torch.float64), lambda x: x.double(), lambda m, n: [(m, n)]),
    "fft": Case(
        lambda x: tw.fft.fft(x, axis=0),
        lambda x: torch.fft.fft(x, dim=0),
        lambda m, n: [(m, n)],
        torch.complex64,
    ),
    "rfft": Case(
        lambda x: tw.fft.rfft(x, x.shape[1] + 3),
        lambda x: torch.fft.rfft(x, x.shape[1] + 3),
        lambda m, n: [(m, n)],
    ),
    "irfft2": Case(tw.fft.irfft2, torch.fft.irfft2, lambda m, n: [(m, n)], torch.complex64),
    "shift": Case(tw.fft.fftshift, torch.fft.fftshift, lambda m, n: [(m, n)]),
    "matmul": Case(tw.matmul, torch.matmul, lambda m, n: [(2, m, n), (n, 7)]),
    "vector": Case(tw.matmul, torch.matmul, lambda m, n: [(n,), (m, n, 3)]),
    "stft": Case(
        lambda x, w: tw.signal.stft(x, 8, 3, window=w),
        lambda x, w: torch.stft(x, 8, 3, window=w, return_complex=True),
        lambda m, n: [(m, n), (8,)],
    ),
    "istft": Case(
        lambda x: tw.signal.istft(x, 8, 3),
        lambda x: torch.istft(x, 8, 3, window=torch.ones(8, dtype=x.real.dtype, device=x.device)),
        lambda m, n: [(m, 5, n)],
        torch.complex64,
    ),
    "fftconvolve": Case(tw.signal.fftconvolve, full_convolution, lambda m, n: [(m, n), (1, m + 1)]),
    "fused": Case(tw.fuse(causal_convolution(tw)), causal_convolution(torch), lambda m, n: [(m, n), (n,)]),
}
each_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


def results_and_gradients(function, tensors):
    results = function(*tensors)
    results = results if isinstance(results, tuple) else (results,)
    first = results[0]
    cotangent = randn(*first.shape, dtype=torch.complex64 if first.is_complex() else torch.float32, seed=9)
    return [*results, *torch.autograd.grad(first, tensors, cotangent.to(first))]


def assert_matches_pytorch(function, case, tensors):
    """The results and the gradients, against PyTorch's in double precision."""
    wide = [x.detach().to(torch.promote_types(x.dtype, torch.float64)).requires_grad_() for x in tensors]
    expected = results_and_gradients(case.reference, wide)
    for ours, theirs in zip(results_and_gradients(function, tensors), expected, strict=True):
        tolerance = 1e-5 * float(theirs.detach().abs().max()) if theirs.dtype != torch.bool else 0
        torch.testing.assert_close(ours, theirs, check_dtype=False, rtol=0, atol=tolerance)
