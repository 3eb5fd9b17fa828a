"""No way into tilewave loses a gradient in silence, and tilewave.torch can stand in for PyTorch."""

import numpy as np
import pytest
import scipy.fft

import tilewave as tw
from homes import TORCH, TORCH_GPU, at
from spectra import TRANSFORMS, TRIG, takes_real
from torch_cases import randn, torch

tilewave_torch = pytest.importorskip("tilewave.torch")
bias = pytest.importorskip("torch.nn.attention.bias")
forward_ad = torch.autograd.forward_ad


def leaf(*shape, **options):
    return randn(*shape, **options).requires_grad_()


@pytest.mark.parametrize("other", [[1.0, 2, 3], np.array([3, 2, 1])[::-1], tw.asarray([1.0, 2, 3])], ids=type)
def test_other_kinds_of_operand_beside_a_tensor(other):
    for multiply in (tw.multiply, tw.fuse(lambda a, b: a * b), tw.fuse(lambda _, b: tw.multiply(other, b))):
        x = leaf(3)
        multiply(other, x).sum().backward()
        assert x.grad.tolist() == [1, 2, 3]


def test_numpys_scalars_keep_their_meaning():
    x = leaf(5, dtype=torch.float32)
    assert tw.add(x, np.float64(1)).dtype == tw.add(x.detach(), np.float64(1)).dtype
    assert tw.fft.fftn(x, np.array([8]), [np.int64(0)]).shape == (8,)


def test_an_integer_beyond_64_bits():
    x = leaf(2)
    tw.multiply(x, -(10**30)).sum().backward()
    assert x.grad.tolist() == [-1e30] * 2


def test_explain_takes_a_tensor_that_requires_grad():
    x = leaf(64)
    for explain in (tw.fft.explain, tw.fuse(tw.exp).explain):
        assert explain(x) == explain(x.detach())


def test_out_takes_the_gradient_over():
    x, y = leaf(3), leaf(3, seed=1)
    out = y * 2
    assert tw.multiply(x, 3, out=out[:]).requires_grad
    assert [gradient.tolist() for gradient in torch.autograd.grad(out.sum(), (x, y))] == [[3] * 3, [0] * 3]
    with pytest.raises(RuntimeError, match="leaf Variable"):
        tw.exp(np.ones(3), out=x)
    with pytest.raises(TypeError, match="out is a ndarray, which cannot carry a gradient"):
        tw.exp(x, out=np.ones(3))
    with pytest.raises(ValueError, match=r"out is torch\.float32 \[3\]"):
        tw.exp(x, out=torch.ones(3))


@pytest.mark.parametrize(
    "lose",
    [
        tw.asarray,
        lambda x: tw.add([x, x], 1),
        lambda x: tw.add([x[0], x[1]], 1),
        lambda x: tw.add([x[0], x[1]], x),
        lambda x: tw.attention(*[torch.ones(1, 2, 8)] * 3, scale=x[0]),
        lambda x: tw.attention(*[torch.ones(1, 2, 8, requires_grad=True)] * 3, softcap=x[0]),
        lambda x: tw.fuse(lambda y: y * [x[0], x[1]])(x.detach()),
        lambda x: tw.scipy_backend.__ua_function__(scipy.fft.fft, (x,), {}),
    ],
)
@pytest.mark.parametrize("mode", ["reverse", "forward"])
def test_what_cannot_carry_a_gradient_refuses_it(lose, mode):
    with forward_ad.dual_level():
        x = leaf(2) if mode == "reverse" else forward_ad.make_dual(randn(2), randn(2))
        with pytest.raises((ValueError, RuntimeError), match=r"requires grad|has a tangent"):
            lose(x)


def test_scipy_keeps_the_gradient_where_it_keeps_the_tensor(monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    x = leaf(4)
    with scipy.fft.set_backend(tw.scipy_backend):
        scipy.fft.fft(x)[0].real.backward()
    assert x.grad.tolist() == [1] * 4


def test_forward_mode_reaches_a_captured_tensor_and_the_ops_themselves():
    x, tangent = randn(4), randn(4, seed=1)
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(x, tangent)
        for product in (
            tw.fuse(lambda y: y * dual)(x),
            *torch.ops.tilewave.multiply([dual, x], [], [], "multiply(a0, a1)"),
        ):
            torch.testing.assert_close(forward_ad.unpack_dual(product).tangent, x * tangent)


@pytest.mark.parametrize("transform", ["grad", "jacfwd", "hessian", "vmap"])
def test_torch_func(transform):
    x = randn(3, 4)
    ours, theirs = (
        getattr(torch.func, transform)(lambda x, library=library: library.abs(library.fft.rfft(x)).sum())(x)
        for library in (tw, torch)
    )
    torch.testing.assert_close(ours, theirs)


@pytest.mark.parametrize("transform", [torch.func.grad, torch.func.vmap])
def test_torch_func_compiles(transform):
    def loss(x):
        return tw.abs(tw.fft.rfft(x, tw.fft.next_fast_len(2 * x.shape[-1] - 1))).sum()

    x = randn(3, 7)
    compiled = torch.compile(transform(loss), fullgraph=True, dynamic=True, backend="aot_eager")
    torch.testing.assert_close(compiled(x), transform(loss)(x))


@pytest.mark.parametrize("requires_grad", [False, True])
@pytest.mark.parametrize(
    "misuse",
    [
        lambda x: x[[0, 1]],
        lambda x: x[torch.tensor([0, 1])],
        lambda x: x[0, (0, 1)],
        lambda x: x[True],
        lambda x: x[x > 0],
        lambda x: x.sum(),
        lambda x: x.detach(),
        lambda x: x if x > 0 else -x,
        lambda x: np.asarray(x),
        lambda x: x & x,
        lambda x: tw.exp(x, out=x),
    ],
)
def test_a_fused_function_is_refused_the_same_things_with_a_gradient(misuse, requires_grad):
    with pytest.raises((TypeError, AttributeError), match=r"^tilewave\."):
        tw.fuse(misuse)(randn(2, 2).requires_grad_(requires_grad))


def test_a_linear_operation_saves_no_tensor_and_another_notices_a_change():
    x = leaf(4)
    y = x * 1
    spectrum, power = tw.fft.fft(y), tw.pow(y, 3)
    y.zero_()
    spectrum[0].real.backward(retain_graph=True)
    assert x.grad.tolist() == [1] * 4
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        power.sum().backward()


@pytest.mark.parametrize("compiles", [False, True], ids=["eager", "compiled"])
@pytest.mark.parametrize("attend", [tilewave_torch.scaled_dot_product_attention, tw.fuse(tw.attention)])
def test_attention_runs_forward_and_refuses_to_run_backward(attend, compiles):
    q = leaf(2, 5, 8, dtype=torch.float32)
    function = torch.compile(
        lambda q: attend(q, q, q), fullgraph=True, backend="aot_eager", disable=not compiles
    )
    result = function(q)
    torch.testing.assert_close(result, torch.nn.functional.scaled_dot_product_attention(q, q, q))
    with pytest.raises(ValueError, match=r"tilewave\.attention: there is no backward pass"):
        result.sum().backward()


def test_a_gradient_may_pass_beside_attention():
    q, gain = randn(2, 5, 8, dtype=torch.float32), leaf(8, dtype=torch.float32)
    tw.fuse(lambda q, gain: tw.attention(q, q, q) * gain)(q, gain).sum().backward()
    torch.testing.assert_close(gain.grad, tw.attention(q, q, q).sum((0, 1)))


SHOWN = torch.arange(35).reshape(5, 7) % 3 > 0


@at(TORCH, TORCH_GPU)
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("leading", "options"),
    [
        ([(), (), ()], {"scale": 0.7}),
        ([(2, 4)] * 3, {"is_causal": True}),
        ([(2, 4)] * 3, {"attn_mask": SHOWN & (torch.arange(5) > 0)[:, None]}),
        ([(3,)] * 3, {"attn_mask": SHOWN.float()[None]}),
        ([(2, 4)] * 3, {"attn_mask": bias.causal_lower_right(5, 7)}),
        ([(2, 4)] * 3, {"attn_mask": bias.causal_upper_left(5, 7)}),
        ([(1, 1), (3, 2, 4), (4,)], {}),
        ([(2, 6), (2, 2), (2, 2)], {"enable_gqa": True}),
        ([(1, 6), (2, 2), (2, 3)], {"enable_gqa": True}),
    ],
)
def test_scaled_dot_product_attention_is_pytorchs(home, leading, options):
    home.require()
    arrays = [
        randn(*batch, *shape, dtype=torch.float32, seed=i)
        for i, (batch, shape) in enumerate(zip(leading, [(5, 16), (7, 16), (7, 8)], strict=True))
    ]
    expected = torch.nn.functional.scaled_dot_product_attention(*arrays, **options)
    moved = {name: x.to(home.device) if type(x) is torch.Tensor else x for name, x in options.items()}
    result = tilewave_torch.scaled_dot_product_attention(*(x.to(home.device) for x in arrays), **moved)
    torch.testing.assert_close(result.cpu(), expected)


def test_scaled_dot_product_attention_follows_autocast_and_refuses_what_it_cannot_do():
    attend, q = tilewave_torch.scaled_dot_product_attention, randn(4, 5, 8, dtype=torch.float32)
    with torch.autocast("cpu"):
        assert attend(q, q, q.bfloat16(), torch.zeros(5, 5).half()).dtype == torch.bfloat16
    with pytest.raises(ValueError, match="dropout_p must be 0"):
        attend(q, q, q, None, 0.1)
    with pytest.raises(ValueError, match="enable_gqa"):
        attend(q, q[:2], q[:2])


@pytest.mark.parametrize("kind", TRANSFORMS)
def test_fft_has_pytorchs_signatures(kind):
    x = randn(4, 5, 6, dtype=torch.float64 if takes_real(kind) else torch.complex128)
    options = {"s": (3, -1), "dim": (2, 0)} if kind[-1] in "2n" else {"n": 7, "dim": 1}
    ours = getattr(tilewave_torch.fft, kind)
    if kind.startswith(TRIG):
        renamed = {"axes" if "s" in options else "axis": options["dim"]} | options
        del renamed["dim"]
        expected = torch.from_numpy(getattr(scipy.fft, kind)(x.numpy(), 3, **renamed))
        torch.testing.assert_close(ours(x, 3, **options), expected)
        return
    for given in ({}, options | {"norm": "ortho"}):
        torch.testing.assert_close(ours(input=x, **given), getattr(torch.fft, kind)(x, **given))


def test_the_shifts_take_dim():
    x = randn(3, 5)
    torch.testing.assert_close(tilewave_torch.fft.fftshift(x, dim=1), torch.fft.fftshift(x, dim=1))
    torch.testing.assert_close(tilewave_torch.fft.ifftshift(x), torch.fft.ifftshift(x))
