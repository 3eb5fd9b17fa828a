"""What a fused function can do, take and return."""

import collections
import copy
import gc
import inspect
import operator
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import hypothesis
import hypothesis.extra.numpy as array_strategies
import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tilewave as tw
from homes import ARRAY_GPU, CUPY, EVERY, JAX, NUMPY, TORCH, TORCH_GPU, at, on_each_device
from spectra import TRANSFORMS, assert_transform, noise, noise_for

X = noise((3, 8), np.float32)
OPERATORS = {
    **{name: name for name in ("add", "pow")},
    **{
        "sub": "subtract",
        "mul": "multiply",
        "truediv": "divide",
        "floordiv": "floor_divide",
        "mod": "remainder",
    },
    **{
        "eq": "equal",
        "ne": "not_equal",
        "lt": "less",
        "le": "less_equal",
        "gt": "greater",
        "ge": "greater_equal",
    },
    **{"and_": "logical_and", "or_": "logical_or", "xor": "logical_xor", "matmul": "matmul"},
}


@tw.fuse
def matched_filter(x, h):
    """Its docstring."""
    return tw.abs(tw.fft.ifft(tw.fft.fft(tw.astype(x, "complex64")) * h))


def assert_identical(actual, expected):
    assert_array_equal(actual, expected, strict=True)


@at(*EVERY)
def test_a_result_lives_where_the_arguments_do(home):
    x, h = noise((3, 64), np.float16), noise(64)
    result = home.get(matched_filter(home.put(x), home.put(h)))
    assert result.dtype == np.float32
    assert_allclose(result, abs(np.fft.ifft(np.fft.fft(x.astype(float)) * h)), atol=2e-6)


@at(NUMPY, JAX)
def test_a_transposed_result_is_right_with_or_without_strides(home):
    assert_identical(home.get(tw.fuse(lambda x: x.T + 1)(home.put(X))), X.T + 1)


@on_each_device
def test_no_rounding_and_no_number_is_lost(home):
    fused = tw.fuse(lambda x: (x.astype("bfloat16").astype("float32"), x + float("inf")))
    assert [home.get(y).item() for y in fused(home.put(np.float32([1.001])))] == [1.0, np.inf]


@at(NUMPY, TORCH, JAX, TORCH_GPU, CUPY)
def test_operators_take_a_captured_array_on_either_side(home):
    for name, operation in OPERATORS.items():
        a, b = (noise((4, 4), bool if "logical" in operation else np.float32, seed) for seed in (0, 1))
        left, right, apply = home.put(abs(a)), home.put(b), getattr(operator, name)
        expected = home.get(getattr(tw, operation)(left, right))
        assert_identical(home.get(tw.fuse(apply)(left, right)), expected)
        assert_identical(home.get(tw.fuse(lambda x: apply(x, right))(left)), expected)  # noqa: B023
        assert_identical(home.get(tw.fuse(lambda x: apply(left, x))(right)), expected)  # noqa: B023


@pytest.mark.parametrize("number", [3, 0.25, True, np.float64(0.25), np.int8(3), [2.0] * 8])
def test_operators_take_numbers_and_lists_on_either_side(number):
    for name, operation in OPERATORS.items():
        if "logical" not in operation and name != "matmul":
            apply = tw.fuse(getattr(operator, name))
            assert_identical(apply(X, number), getattr(tw, operation)(X, number))
            assert_identical(apply(number, X), getattr(tw, operation)(number, X))


@pytest.mark.parametrize(
    "function",
    [
        lambda z: (-z, +z, z.real, z.imag, z.conj(), z.conjugate(), abs(z.real), z.real.imag),
        lambda z: (
            z.T,
            z.mT,
            z.transpose(),
            z.transpose(1, 2, 0),
            z.transpose((-1, 0, 1)),
            z.swapaxes(0, -1),
        ),
        lambda z: (
            ~(z.real > 0),
            (z.real > 0) & True,
            False | (z.imag < 0),
            *divmod(z.real, 0.5),
            *divmod(2, z.real),
        ),
        lambda z: (
            z.astype(np.complex128),
            z.real.astype("float16"),
            z.real.astype(float),
            z.astype(z.dtype),
        ),
        lambda z: (z * len(z) * z.ndim * z.size * z.shape[1], *z, sum(z), z, z),
    ],
)
def test_a_traced_value_behaves_as_an_array_does(function):
    z = noise((2, 3, 4))
    for result, expected in zip(tw.fuse(function)(z), function(z), strict=True):
        assert_identical(result, expected)
        assert not np.shares_memory(result, z)


def test_a_traced_tensor_follows_pytorch():
    torch = TORCH.require()

    def function(x):
        assert x.dtype == torch.bfloat16
        return x.transpose(0, 1) + torch.ones(3, dtype=x.dtype, device=x.device), x.permute(0, 1)

    x = torch.from_numpy(X).bfloat16()
    assert all(map(torch.equal, tw.fuse(function)(x), function(x)))


@hypothesis.given(hypothesis.strategies.data())
def test_basic_indexing_is_numpys(data):
    x = np.asarray(
        noise(data.draw(array_strategies.array_shapes(min_dims=0, max_dims=4, min_side=0)), np.int32)
    )
    index = data.draw(array_strategies.basic_indices(x.shape, allow_newaxis=True))
    assert_identical(tw.fuse(operator.getitem)(x, index), np.asarray(x[index]))


@pytest.mark.parametrize(
    "index", np.s_[: 10**30, -(10**30) :, :: 10**30, :: -(10**30), 10**30 :: -1, np.int64(-1)]
)
def test_far_bounds_are_clamped(index):
    assert_identical(tw.fuse(operator.getitem)(X, index), X[index])


@pytest.mark.parametrize("kind", TRANSFORMS)
def test_every_transform_is_traced(kind):
    x = noise_for(kind, (3, 5, 6))
    options = {"s": (4, 9)} if kind[-1] in "2n" else {"n": 8, "axis": 1}
    result = tw.fuse(lambda x: getattr(tw.fft, kind)(x, norm="ortho", **options))(x)
    assert_transform(result, kind, x, norm="ortho", **options)


def test_every_form_of_attention_is_traced():
    q, k, v = (noise((2, 2, 5, 8), np.float32, seed) for seed in range(3))

    def forms(q, k, v, mask, lengths, offsets, pages):
        q = tw.multiply(q, 0.5)
        out, lse = tw.attention(
            q, k, v, mask=mask, kv_lengths=lengths, sinks=[0.5, 1.0], softcap=3, return_lse=True
        )
        packed = tw.attention_varlen(*(x[0].swapaxes(0, 1) for x in (q, k, v)), offsets, offsets, causal=True)
        return tw.tanh(out), lse, packed, tw.attention_paged(q, k, v, pages, lengths)

    arrays = q, k, v, noise((5, 5), bool), np.int32([5, 3]), np.int32([0, 2, 5]), np.int32([[1], [0]])
    for result, expected in zip(tw.fuse(forms)(*arrays), forms(*arrays), strict=True):
        assert_identical(result, expected)


def test_arguments_and_results_can_be_nested():
    Pair = collections.namedtuple("Pair", ["low", "high"])

    @tw.fuse
    def function(pair, /, *, weights, name="unnamed"):
        return {
            "pair": Pair(pair.low - 1, pair.high + 1),
            "rest": [pair[0] * weights["w"][0], (None, name, 3)],
        }

    for w in (X, X[::-1]):
        result = function(Pair(X, 2 * X), weights={"w": [w]})
        assert_identical(result["pair"].high, 2 * X + 1)
        assert_identical(result["rest"][0], X * w)
        assert result["rest"].pop() == (None, "unnamed", 3)


def test_results_are_the_callers_own():
    function = tw.fuse(lambda x: [x + 1, tw.add([1, 2], 1)])
    first = function(X)
    first[1][:] = 0
    first.clear()
    assert function(X)[1].tolist() == [2, 3]
    assert tw.fuse(lambda x: None)(X) is None


@at(NUMPY, ARRAY_GPU)
def test_empty_arrays_and_single_numbers(home):
    empty, scalar = tw.fuse(lambda x, y: (tw.fft.rfft(x + y) * 2, y * 2))(
        home.put(np.ones((0, 16), np.float32)), home.put(np.float32(2))
    )
    assert_identical(home.get(empty), np.empty((0, 9), np.complex64))
    assert_identical(home.get(scalar), np.asarray(np.float32(4)))


@at(ARRAY_GPU, TORCH_GPU)
def test_a_host_array_without_axes_is_a_number_on_a_gpu(home):
    function = tw.fuse(lambda gain, x: x * gain)
    for gain in (np.array(2, np.float32), tw.asarray(np.float32(3)), np.float32(4)):
        assert_identical(home.get(function(gain, home.put(X))), X * np.asarray(gain))


def test_methods_are_bound():
    class Gain:
        def __init__(self, gain):
            self.gain = gain

        @tw.fuse
        def apply(self, x):
            return x * self.gain

        @staticmethod
        @tw.fuse
        def double(x):
            return x * 2

    assert_identical(Gain(2).apply(X), X * 2)
    assert_identical(Gain.apply(Gain(3), x=X), X * 3)
    assert_identical(Gain(3).double(X), X * 2)
    assert Gain(2).apply.explain(X) == Gain.double.explain(X)


def test_fused_functions_join_the_one_that_calls_them():
    inner = tw.fuse(lambda a, b: a * b)

    def outer(x, w):
        return inner(x, X) + tw.fuse(lambda y: y - x)(w) + np.sin(inner(X, X))

    fused = tw.fuse(lambda x: outer(x, X))
    assert_identical(fused(2 * X), outer(2 * X, X))
    assert "1 kernel" in fused.explain(X)


def test_explain_names_the_steps_and_the_bytes():
    text = matched_filter.explain(np.ones((8, 4096), np.float16), np.ones(4096, np.complex64))
    for words in ("1 kernel", "fft of 4096", "multiply", "abs", "229376 bytes"):
        assert words in text


def test_it_looks_like_its_function_and_can_be_copied():
    assert (matched_filter.__name__, matched_filter.__doc__) == ("matched_filter", "Its docstring.")
    assert list(inspect.signature(matched_filter).parameters) == ["x", "h"]
    assert pickle.loads(pickle.dumps(matched_filter)) is matched_filter
    assert_identical(pickle.loads(pickle.dumps(tw.fuse(operator.neg)))(X), -X)
    assert_identical(copy.deepcopy(tw.fuse(lambda x: -x))(X), -X)


def test_neither_arrays_nor_functions_are_kept_alive():
    def make():
        @tw.fuse
        def halve(x, times):
            return halve(x / 2, times - 1) if times else x

        return halve

    function, x = make(), X.copy()
    references = weakref.ref(x), weakref.ref(function(x, 2))
    del x
    assert [reference() for reference in references] == [None, None]
    reference = weakref.ref(function)
    del function
    gc.collect()
    assert reference() is None


def test_threads_share_a_function():
    function = tw.fuse(lambda x, gain: tw.fft.irfft(tw.fft.rfft(x) * gain))

    def work(number):
        x = np.ones((1 + number % 7, 512), np.float32)
        if number % 100 == 0:
            tw.clear_plan_cache()
        return function(x, number % 300).mean()

    with ThreadPoolExecutor(4) as pool:
        assert_allclose(list(pool.map(work, range(900))), np.arange(900) % 300, rtol=1e-5)


@pytest.mark.parametrize("shape", [(40, 600, 1024), (10, 2000, 256), (3, 700, 900), (64, 40, 3000)], ids=str)
def test_an_epilogue_changes_no_bit_of_a_product(shape):
    rows, columns, depth = shape
    a, b = noise((rows, depth), ml_dtypes.bfloat16), noise((columns, depth), ml_dtypes.bfloat16, seed=1)
    for right in (b.T, b.T.copy()):
        fused = tw.fuse(lambda a, b: -(a @ b))(a, right)
        assert_array_equal(fused.astype(np.float32), -tw.matmul(a, right).astype(np.float32))
