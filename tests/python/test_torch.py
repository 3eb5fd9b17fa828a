"""What a PyTorch tensor holds besides its memory."""

import weakref

import numpy as np
import pytest

import tilewave as tw
from homes import TORCH, TORCH_GPU, at
from spectra import NEEDS_WORKSPACE, assert_transform, noise
from streams import captured

on_both = at(TORCH, TORCH_GPU)


@on_both
def test_lazy_conjugation_and_negation_are_resolved(home):
    values = noise((3, 60))
    x = home.put(values).conj()
    assert x.is_conj()
    assert x.imag.is_neg()
    assert_transform(home.get(tw.fft.fft(x)), "fft", values.conj())
    assert_transform(home.get(tw.fft.fft(x.imag)), "fft", -values.imag)


@on_both
def test_a_lazily_conjugated_or_negated_out(home):
    x = noise((3, 60))
    out = home.put(np.zeros_like(x)).conj()
    assert tw.fft.fft(home.put(x), out=out) is out
    assert_transform(home.get(out), "fft", x)
    tw.fft.irfft(home.put(x), 60, out=out.imag)
    assert_transform(home.get(out.imag), "irfft", x, 60)


@on_both
def test_transposed_and_expanded_views(home):
    values = noise((60, 1, 3))
    x = home.put(values).expand(60, 2, 3).permute(2, 1, 0)
    assert_transform(home.get(tw.fft.fft(x)), "fft", np.broadcast_to(values, (60, 2, 3)).T)


@on_both
def test_autograd_notices_that_a_saved_tensor_was_overwritten(home):
    saved = home.put(noise((3, 60)))
    loss = (home.put(noise((3, 60))).requires_grad_() * saved).real.sum()
    tw.fft.fft(saved, out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@on_both
def test_inference_mode(home):
    values = noise((3, 60))
    with home.require().inference_mode():
        x = home.put(values)
        assert tw.fft.fft(x).is_inference()
        assert_transform(home.get(tw.fft.fft(x, out=x)), "fft", values)


@on_both
def test_a_result_is_an_ordinary_tensor_and_is_freed(home):
    result = tw.fft.fft(home.put(noise((3, 60))))
    assert result.is_contiguous()
    assert result.untyped_storage().resizable()
    alive = weakref.ref(result)
    del result
    assert alive() is None


@pytest.mark.gpu
def test_the_result_and_the_workspace_come_from_pytorch():
    torch = TORCH_GPU.require()
    x = TORCH_GPU.put(noise(NEEDS_WORKSPACE))
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    result = tw.fft.fft(x)
    assert result.nbytes <= torch.cuda.memory_allocated() - before < 2 * result.nbytes
    assert torch.cuda.max_memory_allocated() - before >= 2 * result.nbytes


@pytest.mark.gpu
def test_capture_in_a_cuda_graph():
    x = TORCH_GPU.put(noise(NEEDS_WORKSPACE))
    tw.fft.fft(x)
    graph, result = captured(lambda: tw.fft.fft(x))
    values = noise(NEEDS_WORKSPACE, seed=1)
    x.copy_(TORCH_GPU.put(values))
    graph.replay()
    assert_transform(TORCH_GPU.get(result), "fft", values)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda torch: torch.eye(4).to_sparse(), "x is a torch.sparse_coo tensor"),
        (lambda torch: torch.empty(4, dtype=torch.complex32), "x has an unsupported dtype"),
        (lambda torch: torch._efficientzerotensor(4), "x has no memory"),
    ],
    ids=["sparse", "complex32", "lazy zeros"],
)
def test_tensors_without_usable_memory_say_why(make, message):
    with pytest.raises(TypeError, match=message):
        tw.fft.fft(make(TORCH.require()))


@on_both
def test_a_pytorch_without_the_fast_interfaces(home, run_python):
    home.require()
    program = f"""
        import torch, tilewave as tw
        del torch.Tensor.__dlpack_c_exchange_api__, torch._C._dynamo
        x = torch.randn(3, 60, dtype=torch.complex64, device="{home.device}")
        out = torch.zeros_like(x).conj()
        tw.fft.fft(x, out=out)
        print([torch.allclose(y, torch.fft.fft(x), atol=1e-4) for y in (tw.fft.fft(x), out)])
    """
    assert run_python(program) == "[True, True]"
