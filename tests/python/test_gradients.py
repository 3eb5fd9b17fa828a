"""The rules of differentiation, against finite differences and against PyTorch's."""

import math

import pytest

import tilewave as tw
from homes import TORCH, TORCH_GPU, at
from spectra import TRANSFORMS, TRIG, takes_real
from torch_cases import assert_matches_pytorch, each_case, randn, torch

COMPLEX = torch.complex128
both_fields = pytest.mark.parametrize("dtype", [torch.float64, COMPLEX], ids=["real", "complex"])


def check(function, *tensors, second_order=False):
    tensors = [x.requires_grad_() for x in tensors]
    options = {"atol": 1e-7, "rtol": 1e-5, "fast_mode": True}
    assert torch.autograd.gradcheck(function, tensors, check_forward_ad=True, **options)
    assert not second_order or torch.autograd.gradgradcheck(function, tensors, **options)


@both_fields
@pytest.mark.parametrize(
    "name", ["negative", "abs", "conj", "real", "imag", "sqrt", "exp", "log", "log10", "tanh", "sigmoid"]
)
def test_operations_of_one_operand(name, dtype):
    x = randn(3, 4, dtype=dtype)
    needs_positive = name in ("sqrt", "log", "log10") and dtype != COMPLEX
    check(getattr(tw, name), x.abs() if needs_positive else x, second_order=True)


@pytest.mark.parametrize("name", ["add", "subtract", "multiply", "divide", "pow"])
@pytest.mark.parametrize("types", ["dd", "DD", "dD", "Dd"])
def test_arithmetic_that_broadcasts_and_promotes(name, types):
    first, second = (COMPLEX if code == "D" else torch.float64 for code in types)
    x, y = randn(3, 1, 4, dtype=first).exp(), randn(2, 1, dtype=second, seed=1)
    check(getattr(tw, name), x, y, second_order=True)
    check(lambda y: getattr(tw, name)(2.5, y), y)


@pytest.mark.parametrize("name", ["floor_divide", "trunc_divide", "remainder", "maximum", "minimum"])
def test_piecewise_operations(name):
    check(getattr(tw, name), randn(3, 4), randn(4, seed=1))


def test_a_product_of_a_tensor_with_itself():
    check(lambda x: tw.multiply(x, x), randn(3))
    check(tw.fuse(lambda x: (y := x + 1) * y), randn(3))


def test_selection():
    check(lambda x, y: tw.where(tw.greater(x, 0), x, y), randn(3, 4), randn(dtype=COMPLEX), second_order=True)


def test_gelu_from_tail_to_tail():
    check(
        tw.gelu,
        torch.tensor([-3, -1e-3, -1e-5, 0, 9e-4, 2e-3, 0.4, 6], dtype=torch.float64),
        second_order=True,
    )
    x = torch.tensor([-1e300, -41, -9, -1e-3, -1e-320, 0, 1e-4, 1, 9, 50, 1e300], dtype=torch.float64)
    expected = torch.special.erfc(-x / math.sqrt(2)) / 2 + x * torch.exp(-x * x / 2) / math.sqrt(2 * math.pi)
    (slope,) = torch.autograd.grad(tw.gelu(x.requires_grad_()).sum(), x)
    torch.testing.assert_close(slope, expected, rtol=1e-13, atol=0)


@pytest.mark.parametrize(
    ("name", "operands"),
    [
        ("abs", [[0.0, -math.inf, math.inf, -2]]),
        ("abs", [[0j, 3 + 4j]]),
        ("maximum", [[1.0, 2, math.nan], [1.0, 3, 0]]),
        ("minimum", [[1.0, 2, math.nan], [1.0, 3, 0]]),
        ("pow", [[0.0, 0, 0, 0, 2, -2], [0.0, 1, 2, 0.5, 0, 3]]),
        ("sqrt", [[0.0, 4]]),
        ("tanh", [[-math.inf, 30]]),
        ("sigmoid", [[-math.inf, 200]]),
    ],
)
def test_kinks_and_poles_are_pytorchs(name, operands):
    tensors = [torch.tensor(values, requires_grad=True) for values in operands]
    ours, theirs = (
        torch.autograd.grad(getattr(library, name)(*tensors).sum(), tensors) for library in (tw, torch)
    )
    torch.testing.assert_close(ours, theirs, equal_nan=True)


@pytest.mark.parametrize("name", ["float32", "float16", "bfloat16", "float8_e4m3fn", "complex64"])
def test_a_cast_passes_its_gradient_back_in_the_inputs_type(name):
    x = randn(5).requires_grad_()
    cotangent = randn(5, seed=1).to(getattr(torch, name))
    tw.astype(x, name).backward(cotangent)
    torch.testing.assert_close(x.grad, torch.real(cotangent).double(), rtol=0, atol=0)
    assert not tw.astype(x, "int32").requires_grad


@at(TORCH, TORCH_GPU)
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_half_types_are_summed_in_float32(home, dtype):
    home.require()
    x = randn(20001, 3, device=home.device).abs().to(dtype)
    scale = torch.ones(3, dtype=dtype, device=home.device, requires_grad=True)
    tw.multiply(x, scale).sum().backward()
    torch.testing.assert_close(scale.grad, x.double().sum(0).to(dtype))


@pytest.mark.parametrize("norm", ["backward", "ortho", "forward"])
@pytest.mark.parametrize("kind", ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"])
def test_fourier_transforms_that_pad_and_crop(kind, norm):
    x = randn(6, 2, dtype=torch.float64 if takes_real(kind) else COMPLEX)
    for n in (None, 1, 2, 5, 14):
        check(lambda x, n=n: getattr(tw.fft, kind)(x, n, 0, norm), x, second_order=n == 5)


@pytest.mark.parametrize("type", [1, 2, 3, 4])
@pytest.mark.parametrize("kind", TRIG)
def test_cosine_and_sine_transforms(kind, type):
    for n, norm, orthogonalize, dtype in [
        (None, "backward", None, torch.float64),
        (2, "forward", True, torch.float64),
        (4, "ortho", None, torch.float64),
        (7, "ortho", False, COMPLEX),
        (2 if type == 1 else 1, "forward", False, torch.float64),
    ]:
        options = {"n": n, "axis": 0, "norm": norm, "orthogonalize": orthogonalize}
        check(lambda x, options=options: getattr(tw.fft, kind)(x, type, **options), randn(5, 2, dtype=dtype))


@pytest.mark.parametrize("kind", [kind for kind in TRANSFORMS if kind[-1] in "2n"])
def test_transforms_over_several_axes(kind):
    check(lambda x: getattr(tw.fft, kind)(x, s=(3, 7), axes=(2, 0)), randn(5, 2, 4))


@pytest.mark.parametrize("shift", [tw.fft.fftshift, tw.fft.ifftshift])
def test_shifts(shift):
    check(shift, randn(3, 4, 1, dtype=COMPLEX))


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ((3,), (3,)),
        ((3,), (2, 3, 4)),
        ((2, 4, 3), (3,)),
        ((2, 1, 4, 3), (5, 3, 2)),
        ((2, 4, 3), (3, 5)),
        ((1, 1), (1,)),
    ],
    ids=str,
)
def test_matmul(a, b):
    check(tw.matmul, randn(*a), randn(*b, seed=1), second_order=True)


@pytest.mark.parametrize(
    ("function", "shapes"),
    [(tw.add, [(0, 3), (3,)]), (tw.matmul, [(2, 0), (0, 3)]), (tw.matmul, [(2, 0, 3), (3, 2)])],
)
def test_empty_tensors_give_zeros(function, shapes):
    tensors = [randn(*shape).requires_grad_() for shape in shapes]
    for gradient, x in zip(torch.autograd.grad(function(*tensors).sum(), tensors), tensors, strict=True):
        torch.testing.assert_close(gradient, torch.zeros_like(x))


@both_fields
@pytest.mark.parametrize("pad_mode", ["reflect", "constant", "replicate", "circular"])
def test_stft(pad_mode, dtype):
    def stft(x, window):
        return tw.signal.stft(x, 8, 3, window=window, pad_mode=pad_mode, normalized=True)

    check(stft, randn(2, 13, dtype=dtype), randn(6, seed=1), second_order=True)


@pytest.mark.parametrize(
    ("bins", "options"), [(5, {}), (5, {"length": 30}), (8, {"return_complex": True, "length": 7})]
)
def test_istft(bins, options):
    window = randn(8, seed=1).abs() + 0.5
    check(
        lambda x, w: tw.signal.istft(x, 8, 3, window=w, **options), randn(2, bins, 5, dtype=COMPLEX), window
    )


@both_fields
@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize(("a", "b"), [((6, 7), (3, 2)), ((2, 5000), (1, 9))], ids=["planes", "in blocks"])
def test_fftconvolve(a, b, mode, dtype):
    check(lambda x, h: tw.signal.fftconvolve(x, h, mode), randn(*a, dtype=dtype), randn(*b, seed=1))


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x,
        lambda x: x[1, ::-1, None, -1],
        lambda x: x[..., 5:0:-2].T,
        lambda x: x[:, 1::3].permute(1, 2, 0),
        lambda x: x[:, :, 1:] * x[:, ::-1, :-1] + x[0].mT[0, :, None],
        lambda x: sum(row * row for row in x),
    ],
)
def test_views_in_a_fused_function(view):
    check(tw.fuse(view), randn(2, 5, 7), second_order=True)


def test_a_fused_function_of_many_parts():
    @tw.fuse
    def model(inputs, weight, unused, *, floor):
        spectrum = tw.signal.stft(inputs["x"], 8, 2)
        levels = tw.log10(weight @ abs(spectrum) ** 2 + floor)
        return {"mask": levels > 0, "cepstrum": tw.fft.dct(levels, axis=-2), "parts": [spectrum.imag, 3]}

    def flat(x, weight, unused):
        results = model({"x": x}, weight, unused, floor=0.1)
        assert results["parts"][1] == 3
        assert not results["mask"].requires_grad
        return results["cepstrum"], results["parts"][0]

    check(flat, randn(2, 12), randn(3, 5).abs(), randn(2), second_order=True)


@at(TORCH, TORCH_GPU)
@each_case
def test_float32_matches_pytorch(home, case):
    home.require()
    assert_matches_pytorch(case.function, case, case.tensors(7, 301, home.device))


@pytest.mark.gpu
def test_a_number_on_the_cpu_beside_a_tensor_on_a_gpu():
    TORCH_GPU.require()
    x, gain = randn(5000, device="cuda").requires_grad_(), torch.tensor(3.0, requires_grad=True)
    tw.fuse(lambda x, gain: x * tw.exp(gain))(x, gain).sum().backward()
    torch.testing.assert_close(gain.grad, (x.sum() * gain.exp()).detach().float().cpu())
    torch.testing.assert_close(x.grad, torch.full_like(x, math.exp(3)), rtol=1e-6, atol=0)


def test_a_window_beside_a_spectrum_that_is_no_tensor():
    spectrum = randn(5, 4, dtype=COMPLEX).tolist()
    check(lambda window: tw.signal.istft(spectrum, 8, 3, window=window), randn(8).abs() + 0.5)
