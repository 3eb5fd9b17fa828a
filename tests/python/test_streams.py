"""GPU work joins the caller's current stream.

Each test delays the stream that fills the input, so work that is queued on any other stream reads zeros.
"""

import numpy as np
import pytest

import tilewave as tw
from homes import ARRAY_GPU, CUPY, JAX_GPU, TORCH_GPU, at
from spectra import NEEDS_WORKSPACE, assert_transform, noise
from streams import delay, side_stream

SHAPES = pytest.mark.parametrize("shape", [(3, 60), NEEDS_WORKSPACE], ids=["one kernel", "workspace"])


def arriving_late(home, values):
    source, x = home.put(values), home.put(np.zeros_like(values))
    tw.fft.fft(x)  # Compiling a kernel would outlast the delay.
    x[...] = x + x
    delay(home)
    x[...] = source
    return x


@at(TORCH_GPU, CUPY)
@SHAPES
def test_a_side_stream(home, shape):
    values = noise(shape)
    with side_stream(home):
        result = tw.fft.fft(arriving_late(home, values))
        assert_transform(home.get(result), "fft", values)


@at(TORCH_GPU, CUPY)
def test_a_call_does_not_wait_for_the_gpu(home):
    with side_stream(home):
        tw.fft.fft(arriving_late(home, noise((3, 60))))
        cuda = home.require().cuda
        assert not (cuda.get_current_stream().done if home == CUPY else cuda.current_stream().query())


@pytest.mark.gpu
@pytest.mark.parametrize("source", [TORCH_GPU, CUPY], ids=str)
@pytest.mark.parametrize("target", [TORCH_GPU, CUPY, ARRAY_GPU], ids=str)
def test_an_out_of_another_framework_waits_for_the_work(source, target):
    values = noise((3, 60))
    with side_stream(TORCH_GPU), side_stream(CUPY):
        out = target.put(np.zeros_like(values))
        tw.fft.fft(arriving_late(source, values), out=out)
        assert_transform(target.get(out), "fft", values)


@pytest.mark.gpu
@pytest.mark.parametrize("source", [TORCH_GPU, ARRAY_GPU, JAX_GPU], ids=str)
def test_the_work_waits_for_an_out_of_another_framework(source):
    values = noise((3, 60))
    x = source.put(values)
    tw.fft.fft(x)
    with side_stream(CUPY):
        out = arriving_late(CUPY, np.ones_like(values))
        assert_transform(tw.fft.fft(x, out=out).get(), "fft", values)


@at(TORCH_GPU, CUPY)
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_asarray_waits_for_a_side_stream(home, device):
    values = noise((3, 60))
    with side_stream(home):
        np.testing.assert_array_equal(tw.asarray(arriving_late(home, values), device=device).numpy(), values)


@at(TORCH_GPU, CUPY)
def test_a_consumer_of_an_array_waits_for_it(home):
    values = noise((3, 60))
    x = ARRAY_GPU.put(values)
    result = tw.fft.ifft(x)
    tw.fft.fft(x)
    delay(home)
    tw.fft.fft(x, out=result)
    with side_stream(home):
        assert_transform(home.get(home.require().from_dlpack(result)), "fft", values)


@at(TORCH_GPU, CUPY)
def test_an_array_is_not_reused_while_a_consumer_reads_it(home):
    values = noise((3, 60))
    with side_stream(home):
        copy = home.put(np.zeros_like(values))
        shared = home.require().from_dlpack(ARRAY_GPU.put(values))
        delay(home)
        copy[...] = shared
        del shared
        ARRAY_GPU.put(np.ones_like(values))
        np.testing.assert_array_equal(home.get(copy), values)
