"""What a traced value cannot do is refused, with what to do instead."""

import dataclasses
import math
import operator

import numpy as np
import pytest

import tilewave as tw
from homes import ARRAY_GPU, TORCH

X = np.ones((3, 4), np.float32)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x if x[0, 0] > 0 else -x,
        lambda x: 0 < x < 1,
        lambda x: max(x, 0),
        lambda x: float(x[0, 0]),
        lambda x: math.sqrt(x[0, 0]),
        lambda x: range(x[0, 0]),
        lambda x: x[0, 0].item(),
        lambda x: x[: x[0, 0]],
    ],
)
def test_there_is_no_branching(function):
    with pytest.raises(TypeError, match=r"cannot branch .* tilewave\.where"):
        tw.fuse(function)(X)


@pytest.mark.parametrize(
    "function",
    [
        np.asarray,
        np.sin,
        np.sum,
        np.real,
        np.fft.fft,
        np.from_dlpack,
        X.dot,
        tw.asarray,
        lambda x: tw.exp([x, x]),
    ],
)
def test_numpy_gets_no_traced_value(function):
    with pytest.raises(TypeError, match="outside the fused function"):
        tw.fuse(function)(X)


def test_pytorch_gets_no_traced_value():
    torch = TORCH.require()
    x = torch.ones(3, 4)
    for function in [
        torch.sin,
        torch.fft.fft,
        torch.nn.functional.gelu,
        torch.as_tensor,
        torch.nn.Linear(4, 2),
        x.add,
        lambda x: torch.cat([x, x]),
    ]:
        with pytest.raises(TypeError, match="outside the fused function"):
            tw.fuse(function)(x)


@dataclasses.dataclass
class Box:
    content: object


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda x: x.sum(), AttributeError, "no attribute 'sum'.* outside the fused function"),
        (lambda x: operator.setitem(x, 0, 1), TypeError, "cannot be changed in place"),
        (lambda x: x[x > 0], TypeError, r"not by a .*Traced.* tilewave\.where"),
        (lambda x: x[[0, 1]], TypeError, "not by a list"),
        (lambda x: x[True], TypeError, "not by a bool"),
        (lambda x: x[3], IndexError, "index 3"),
        (lambda x: x[0, 0, 0], IndexError, r"3 indices for the shape \[3, 4\]"),
        (lambda x: x[..., ...], IndexError, "only one"),
        (lambda x: x[::0], ValueError, "step"),
        (lambda x: x.transpose(0, 0), ValueError, "ax[ie]s"),
        (lambda x: list(x[0, 0]), TypeError, "no length"),
        (lambda x: x.astype("int32") & 1, TypeError, "only bool, but an operand is int32"),
        (lambda x: ~x, TypeError, r"tilewave\.logical_not"),
        (lambda x: x + None, TypeError, "x2 is a NoneType"),
        (lambda x: tw.exp(x, out=X), TypeError, r"exp: out cannot be given"),
        (lambda x: tw.fft.fft(X, out=x), TypeError, r"fft: out cannot be given"),
        (lambda x: tw.fft.fft(x, x[0, 0]), TypeError, "n must be an integer"),
        (lambda x: Box(x), TypeError, "a result is a Box"),
        (lambda x: tw.fuse(abs).explain(x), ValueError, "explain the outermost"),
    ],
)
def test_mistakes_are_named(function, error, message):
    with pytest.raises(error, match=message):
        tw.fuse(function)(X)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: tw.add(x, x.T),
        lambda x: tw.add(x.astype("uint8"), 300),
        lambda x: tw.matmul(x, x),
        lambda x: tw.fft.fft(x, 0),
        lambda x: tw.fft.fft2(x, axes=(0, 0)),
        lambda x: tw.fft.rfft(x * 1j),
        lambda x: tw.fft.fftshift(x, 2),
        lambda x: tw.attention(x, x.T, x),
    ],
)
def test_an_operation_raises_what_it_does_alone(function):
    with pytest.raises((TypeError, ValueError)) as alone:
        function(X)
    with pytest.raises(alone.type) as fused:
        tw.fuse(function)(X)
    assert str(fused.value) == str(alone.value)


def test_a_value_does_not_outlive_its_call():
    kept = []
    tw.fuse(lambda x: kept.append(x + 1))(X)
    (leaked,) = kept
    assert repr(leaked) == "tilewave.Traced(shape=(3, 4), dtype=float32)"
    uses = [lambda: X * leaked, lambda: leaked[0], lambda: tw.fft.fft(leaked), lambda: tw.fuse(abs)(leaked)]
    for use in [*uses, lambda: tw.fuse(lambda x: x + leaked)(X), lambda: tw.fuse(lambda x: leaked)(X)]:
        with pytest.raises(ValueError, match=r"outside the call .* return it"):
            use()


@pytest.mark.parametrize("step", [lambda x: x * x, tw.fft.fft])
def test_a_graph_of_ten_thousand_nodes_is_refused(step):
    @tw.fuse
    def repeat(x, count):
        for _ in range(count):
            x = step(x)
        return x

    with pytest.raises(ValueError, match="more than 4096 nodes; fuse the body"):
        repeat(X, 10000)
    np.testing.assert_array_equal(repeat(X, 2), step(step(X)))


def test_arguments_that_hold_themselves_are_refused():
    endless = [X]
    endless.append(endless)
    with pytest.raises(ValueError, match="nested more than 64 deep"):
        tw.fuse(lambda arrays: arrays[0])(endless)


def test_only_functions_are_fused():
    with pytest.raises(TypeError, match="takes a function, but is given a ndarray"):
        tw.fuse(X)


@pytest.mark.gpu
def test_arrays_on_two_devices_are_refused():
    with pytest.raises(ValueError, match=r"on cpu, .* on cuda:0"):
        tw.fuse(lambda x: x + X)(ARRAY_GPU.put(X))
