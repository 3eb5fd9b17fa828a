"""Backward passes run on a GPU as on the CPU. These need no PyTorch, so they run in the emulator too."""

import numpy as np
import pytest

import tilewave as tw
from homes import ARRAY_GPU
from spectra import noise
from tilewave import _core


@pytest.mark.gpu
@pytest.mark.parametrize(
    "function",
    [
        lambda x, h: tw.fft.irfft(tw.fft.rfft(x, 32) * tw.fft.rfft(h, 32)),
        lambda x, h: abs(tw.signal.stft(x, 8, 3, window=h)),
        lambda x, h: tw.gelu(x[:, 1::3] @ h),
    ],
    ids=["convolution", "spectrogram", "product"],
)
def test_a_backward_pass(function):
    @tw.fuse
    def backward(x, h):
        result = function(x, h)
        return _core.gradients([result], [result], [x, h])

    arrays = noise((3, 24), np.float32), noise(8, np.float32, seed=1)
    for found, expected in zip(backward(*map(ARRAY_GPU.put, arrays)), backward(*arrays), strict=True):
        assert np.linalg.norm(found.numpy() - expected) <= 2e-6 * np.linalg.norm(expected)
