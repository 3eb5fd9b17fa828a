"""Short-time transforms and convolution, as PyTorch and SciPy define them. All work inside tilewave.fuse."""

from tilewave._core import fftconvolve, istft, stft

__all__ = ["fftconvolve", "istft", "stft"]
