"""Every family of operations keeps its place in a stream, and its memory until it has run.

The default stream is kept busy for longer than the side stream, so work that strays there comes too late.
"""

import numpy as np
import pytest

import tilewave as tw
from homes import CUPY, JAX_GPU, NUMPY, TORCH_GPU, at
from spectra import NEEDS_WORKSPACE, noise
from streams import delay, side_stream

CALLS = {
    "elementwise": (lambda x: tw.multiply(x, x), (300, 500)),
    "cast": (lambda x: tw.astype(x, "float64", order="F"), (300, 500)),
    "fft with a workspace": (tw.fft.fft, NEEDS_WORKSPACE),
    "matmul": (lambda x: tw.matmul(x, x), (301, 301)),
    "attention": (lambda x: tw.attention(x, x, x, causal=True), (1, 2, 700, 32)),
    "fftconvolve": (lambda x: tw.signal.fftconvolve(x, x), (60, 70)),
    "fused, in several kernels": (tw.fuse(lambda x: abs(tw.fft.fft2(x * 2)) @ x), (256, 256)),
}
each_call = pytest.mark.parametrize(("function", "shape"), CALLS.values(), ids=CALLS)


def assert_is_result(found, function, values):
    expected = function(NUMPY.put(values))
    assert np.linalg.norm(found - expected) <= 1e-5 * np.linalg.norm(expected)


@at(TORCH_GPU, CUPY)
@each_call
def test_work_before_and_after_a_call_and_memory_that_is_freed_at_once(home, function, shape):
    module, values = home.require(), noise(shape, np.float32)

    def queue(source):
        x = source * 1
        result = function(x)
        copy = result * 1
        # All that was just freed, the call's workspace too, is handed out again and overwritten.
        sizes = [x.nbytes, result.nbytes, *(1 << bits for bits in range(12, 25))]
        del x, result
        place = {"device": "cuda"} if home == TORCH_GPU else {}
        return copy, [module.full((size,), 255, dtype=module.uint8, **place) for size in sizes]

    side = side_stream(home)
    with side:
        source = home.put(values)
        # Compiling a kernel or growing a pool would wait for the GPU, or outlast the delay.
        for _ in range(2):
            queue(source * 0)
        delay(home, 1)
    delay(home, 200_000_000)
    with side:
        delay(home)
        copy, _ = queue(source)
        assert_is_result(home.get(copy), function, values)


@pytest.mark.gpu
@each_call
def test_jax_arrays_that_are_still_being_computed_and_are_deleted_at_once(function, shape):
    jax, values = JAX_GPU.require(), noise(shape, np.float32)

    @jax.jit
    def late(x, busy):
        busy = jax.lax.fori_loop(0, 100, lambda _, m: jax.numpy.tanh(m @ m), busy)
        return x + busy[0, 0]

    source, busy = JAX_GPU.put(values), JAX_GPU.put(np.zeros((4096, 4096), np.float32))
    function(late(source * 0, busy))
    x = late(source, busy)
    result = function(x)
    x.delete()
    litter = [jax.numpy.full(shape, np.nan) for _ in range(4)]
    assert_is_result(JAX_GPU.get(result * 1), function, values)
    assert np.isnan(litter[-1]).all()


@pytest.mark.gpu
def test_a_backward_pass_runs_on_the_stream_of_its_forward_pass():
    torch, values = TORCH_GPU.require(), noise((300, 500), np.float32)
    with side_stream(TORCH_GPU):
        source = TORCH_GPU.put(values)
        x = torch.ones_like(source, requires_grad=True)
        torch.autograd.grad(tw.multiply(x, x), x, source * 0)
        square = tw.multiply(x, x)
        delay(TORCH_GPU)
        (gradient,) = torch.autograd.grad(square, x, source * 1)
        np.testing.assert_array_equal(TORCH_GPU.get(gradient), 2 * values)
