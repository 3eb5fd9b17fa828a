"""A trace is reused where nothing can have changed, and nowhere else."""

import functools
import math
import types

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tilewave as tw
from homes import ARRAY_GPU, NUMPY, TORCH, TORCH_GPU, at

X = np.float32([1, 2, 3])

# The set-up, what f(x) returns, and a change to what that reads.
CHANGES = {
    "global": ("g = 2", "x * g", "g = 3"),
    "global's type": ("g = 2", "x.astype('int8') * g", "g = 2.0"),
    "sign of zero": ("g = 0.0", "1 / (x * g)", "g = -0.0"),
    "number that becomes an array": ("g = 2", "x * g", "g = np.float32([4, 5, 6])"),
    "NumPy scalar": ("g = np.float32(2)", "x * g", "g = np.float32(3)"),
    "huge integer": ("g = 10**30", "x * g", "g = 10**31"),
    "string": ("g = 'ab'", "x * len(g)", "g = 'abc'"),
    "dtype": ("g = np.float32", "x.astype(g)", "g = np.float64"),
    "slice": ("g = slice(1)", "x[g]", "g = slice(2)"),
    "array, replaced": ("g = np.ones(3)", "x * g", "g = np.zeros(3)"),
    "array, written to": ("g = np.ones(3)", "x * g", "g[1] = 5"),
    "array that NumPy works on": ("g = np.ones(3)", "x * (g * 2)", "g[1] = 5"),
    "array that tilewave works on": ("g = np.ones(3)", "x * tw.fft.fft(g)", "g[1] = 5"),
    "element of an array": ("g = np.ones(3)", "x * float(g[1])", "g[1] = 5"),
    "list": ("g = [1, 2, 3]", "x * g", "g[1] = 5"),
    "list that grows": ("g = [1]", "x * len(g)", "g.append(5)"),
    "long list": ("g = [1] * 10000", "x * g[-1]", "g[-1] = 5"),
    "list that holds itself": ("g = [1]; g.append(g)", "x * g[0]", "g[0] = 5"),
    "list in a tuple": ("g = ([1],)", "x * g[0][0]", "g[0][0] = 5"),
    "dict": ("g = {'a': 1}", "x * g.get('a')", "g['a'] = 5"),
    "attribute": ("g = types.SimpleNamespace(a=1)", "x * g.a", "g.a = 5"),
    "class attribute": ("class G: a = 1", "x * G.a", "G.a = 5"),
    "module attribute": ("g = types.ModuleType('g'); g.a = 1", "x * g.a", "g.a = 5"),
    "module under another name": ("g = types.ModuleType('g'); g.a = 1", "x * [g][0].a", "g.a = 5"),
    "function attribute": ("g = lambda: 0; g.a = 1", "x * g.a", "g.a = 5"),
    "helper, replaced": ("g = lambda x: x + 1", "g(x)", "g = lambda x: x + 2"),
    "helper's global": ("a = 1; g = lambda x: x + a", "g(x)", "a = 5"),
    "fused helper's global": ("a = 1; g = tw.fuse(lambda x: x + a)", "g(x)", "a = 5"),
    "helper's code": ("g = lambda x: x + 1", "g(x)", "g.__code__ = (lambda x: x - 1).__code__"),
    "helper's default": ("g = lambda x, a=[1]: x + a[0]", "g(x)", "g.__defaults__[0][0] = 5"),
    "helper's keyword default": ("g = lambda x, *, a=1: x + a", "g(x)", "g.__kwdefaults__['a'] = 5"),
    "helper's cell": ("g = (lambda a: lambda x: x + a)(1)", "g(x)", "g.__closure__[0].cell_contents = 5"),
    "operation": ("g = tw.exp", "g(x)", "g = tw.tanh"),
    "shadowed builtin": ("", "abs(x)", "abs = tw.negative"),
    "generator expression": ("g = 1", "sum(x * g for _ in range(2))", "g = 5"),
    "partial": ("a = [1]; g = functools.partial(tw.add, a)", "g(x)", "a[0] = 5"),
    "globals()": ("g = 1", "x * globals()['g']", "g = 5"),
    "function's globals": ("g = 1", "x * (lambda: 0).__globals__['g']", "g = 5"),
}


@pytest.mark.parametrize(("set_up", "expression", "change"), CHANGES.values(), ids=CHANGES)
def test_nothing_that_is_captured_goes_stale(set_up, expression, change):
    namespace = {"functools": functools, "np": np, "tw": tw, "types": types}
    exec(f"{set_up}\ndef f(x): return {expression}", namespace)
    fused = tw.fuse(namespace["f"])
    before = fused(X)
    assert_array_equal(fused(X), before, strict=True)
    exec(change, namespace)
    expected = tw.fuse(namespace["f"])(X)
    assert (expected.dtype, expected.tobytes()) != (before.dtype, before.tobytes())
    assert_array_equal(fused(X), expected, strict=True)


def test_a_function_that_changes_what_it_reads_runs_every_time():
    sign, queue = 1, [1, 2, 1, 2]

    @tw.fuse
    def alternate(x):
        nonlocal sign
        sign = -sign
        return x * sign

    consume = tw.fuse(lambda x: x * queue.pop())
    draw = tw.fuse(lambda x: x * np.random.default_rng().random())
    assert [alternate(X)[0] for _ in range(4)] == [-1, 1, -1, 1]
    assert [consume(X)[0] for _ in range(4)] == [2, 1, 2, 1]
    assert draw(X)[0] != draw(X)[0]


def test_arguments_that_are_equal_to_python_are_told_apart():
    function = tw.fuse(lambda x, a: x * a)
    x = np.array([True])
    for a in [True, 1, 1.0, 1 + 0j, np.float32(1), np.int32(1), np.uint32(1), [1], [1.0]] * 2:
        assert function(x, a).dtype == tw.multiply(x, a).dtype
    options = types.SimpleNamespace()
    function = tw.fuse(lambda x, options: x * options.a)
    for options.a in (1, 2):
        assert function(X, options)[0] == options.a


def test_layouts_are_told_apart():
    function = tw.fuse(lambda x: x + 1)
    x = np.arange(16, dtype=np.int32).reshape(4, 4)
    for other in [x, x.T, x[::-1], x[:2], x.view(np.uint32), x.astype(">i4"), x.ravel()] * 2:
        assert_array_equal(function(other), other + 1, strict=True)


@at(NUMPY, TORCH, ARRAY_GPU)
def test_a_captured_array_is_read_on_every_call(home):
    weights = home.put(X)
    function = tw.fuse(lambda x: x * weights)
    function(home.put(X))
    tw.negative(weights, out=weights)
    assert_array_equal(home.get(function(home.put(X))), -X * X)


def weighted_by_each(values, weights):
    @tw.fuse
    def function(x):
        results = []
        for value in values:
            weights[len(weights) // 2 :] = value
            results.append(x * weights)
        weights[:] = 0
        return results

    return function


def test_a_small_array_can_be_refilled_between_its_uses():
    first, second = weighted_by_each([2, 3], np.ones(3, np.float32))(X)
    assert (first.tolist(), second.tolist()) == ([1, 4, 6], [1, 6, 9])


@at(NUMPY, TORCH, TORCH_GPU)
@pytest.mark.parametrize("values", [[2], [0, 3]])
def test_a_write_to_an_array_that_is_not_copied_is_refused(home, values):
    x, weights = (home.put(np.zeros(1 << 17, np.float32)) for _ in range(2))
    with pytest.raises(ValueError, match=r"changed a float32 array of shape \[131072\] after using it"):
        weighted_by_each(values, weights)(x)


def test_a_function_of_its_arguments_is_traced_once_for_each_kind_of_call():
    traces = []
    length = 8

    def helper(x, scale=2):
        return tw.fft.rfft(x.astype(np.float64), length) * math.sqrt(scale) * np.pi

    @tw.fuse
    def function(x, *, gains):
        traces.append(x.shape)
        return sum(abs(helper(x)) * gain for gain in gains) * [1, 2, 3, 4, 5]

    for x, gains in [(X, (1, 2.5)), (X[:2], (1, 2.5)), (X, (1, 3.5))] * 3:
        result = function(x.copy(), gains=gains)
        assert result[0] == pytest.approx(x.sum() * math.sqrt(2) * np.pi * sum(gains))
    assert traces == [(3,), (2,), (3,)]


def test_old_traces_are_forgotten():
    traces = []
    function = tw.fuse(lambda x, gain: traces.append(gain) or x * gain)
    for gain in [*range(1000), 999, 0]:
        function(X, gain)
    assert traces == [*range(1000), 0]


@pytest.mark.gpu
def test_new_batch_sizes_and_numbers_compile_nothing(run_python):
    log = run_python(
        """
        import os
        import numpy as np
        import tilewave as tw

        os.dup2(1, 2)

        @tw.fuse
        def function(x, h, gain):
            return abs(tw.fft.ifft(tw.fft.fft(x * gain) * h)) + 1 / gain

        chain = tw.fuse(lambda x, gain: x * gain + x)
        h = tw.asarray(np.ones(64, np.complex64), "cuda")
        for batch, gain in [(5, 0.5), (6, 0.5), (5, 2.0), (33, 7), (1000, 0.25), (2, 3.0), (1, 1.0)]:
            x = tw.asarray(np.ones((batch, 64), np.float32), "cuda")
            assert np.allclose(function(x, h, gain).numpy(), gain + 1 / gain)
            wide = tw.asarray(np.ones((batch, 256), np.float32), "cuda")
            assert np.allclose(chain(wide, gain).numpy(), gain + 1)
            print("called", flush=True)
        """,
        TILEWAVE_LOG="1",
    )
    first, *later = log.split("called")
    assert first.count(" for sm_") == 2
    assert " for sm_" not in "".join(later)
