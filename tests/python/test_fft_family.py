"""Hermitian, cosine and sine transforms, and all kinds over several axes, give SciPy's values."""

import numpy as np
import pytest
import scipy.fft
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.exceptions import AxisError

import tilewave as tw
from homes import EVERY, TORCH_GPU, at, on_each_device
from spectra import TRANSFORMS, TRIG, assert_transform, check, noise, noise_for, takes_real


@on_each_device
@pytest.mark.parametrize("name", TRANSFORMS)
def test_each_transform_with_its_defaults(home, name):
    check(home, name, noise_for(name, (3, 6, 10)))


@at(*EVERY)
def test_a_real_result_over_several_axes_comes_back_where_its_input_lives(home):
    values = noise((3, 6, 10))
    x = home.put(values)
    assert_transform(home.get(tw.fft.irfftn(x)), "irfftn", values)
    np.testing.assert_array_equal(home.get(x), values)


@st.composite
def calls(draw):
    name = draw(st.sampled_from([name for name in TRANSFORMS if name.endswith("n")]))
    shape = draw(st.lists(st.integers(2, 70), min_size=1, max_size=3))
    dtypes = ["float32", "float64", "int16", *([] if takes_real(name) else ["complex64"])]
    x = noise(shape, draw(st.sampled_from(dtypes)))
    x = x[tuple(slice(None, None, draw(st.sampled_from([1, 1, -1]))) for _ in shape)]
    x = x.transpose(draw(st.permutations(range(x.ndim))))
    axes = draw(st.lists(st.integers(0, x.ndim - 1), min_size=1, unique=True))
    lengths = st.lists(st.integers(2, 70) | st.just(-1), min_size=len(axes), max_size=len(axes))
    norm = draw(st.sampled_from([None, "ortho", "forward"]))
    options = {"s": draw(st.none() | lengths), "axes": axes, "norm": norm}
    if name[:-1] in TRIG:
        options["type"] = draw(st.integers(1, 4))
        # SciPy ignores this for complex input.
        options["orthogonalize"] = None if x.dtype.kind == "c" else draw(st.none() | st.booleans())
    return name, x, options


@settings(max_examples=400)
@given(calls())
def test_any_view_with_any_options(call):
    name, x, options = call
    assert_transform(getattr(tw.fft, name)(x, **options), name, x, **options)


# The CPU cuts a batch into slices by its size, and shares a long row among threads.
@pytest.mark.parametrize(
    ("shape", "axis"),
    [((1003, 8), 1), ((37, 1000), 1), ((2, 500, 77), 1), ((140001,), 0), ((2, 600000), 1)],
    ids=str,
)
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("hfft", {}),
        ("ihfft", {}),
        *((name, {"type": type_}) for name in ("dct", "dst") for type_ in (1, 2, 3, 4)),
    ],
    ids=str,
)
def test_large_batches_give_the_same_bits_on_any_number_of_threads(name, options, shape, axis):
    x = noise_for(name, shape)
    result = getattr(tw.fft, name)(x, axis=axis, **options)
    assert_transform(result, name, x, axis=axis, **options)
    np.testing.assert_array_equal(getattr(tw.fft, name)(x, axis=axis, workers=1, **options), result)


@pytest.mark.parametrize(
    "shape", [(301, 8, 8), (2, 77, 3, 5), (700, 24, 32), (5, 7, 30, 45), (3, 300, 420)], ids=str
)
@pytest.mark.parametrize("name", ["fft2", "rfft2", "irfft2", "hfft2", "ihfft2", "dctn"])
def test_batches_of_planes(name, shape):
    x = noise_for(name, shape)
    for view in (x, x[::-1], x[..., 1:, :], x.mT):
        for s in (None, (shape[-2] + 2, shape[-1] + 1)):
            options = {"s": s, "axes": (-2, -1)}
            assert_transform(getattr(tw.fft, name)(view, **options), name, view, **options)


# Narrow, ragged and wide runs of neighbours, at smooth and prime lengths, in the cache and out of it.
@pytest.mark.parametrize(
    "shape",
    [(50, 12, 8), (50, 12, 4), (3, 1, 19), (2, 7, 77), (2, 102, 35), (2, 83, 131), (3, 360, 1027)],
    ids=str,
)
@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize("name", ["fft", "ifft"])
def test_neighbouring_rows_in_place_and_not(name, dtype, shape):
    x = noise(shape, dtype)
    result = getattr(tw.fft, name)(x[::-1], axis=1)
    assert_transform(result, name, x[::-1], axis=1)
    np.testing.assert_array_equal(getattr(tw.fft, name)(x, axis=1, workers=1, out=x)[::-1], result)


@pytest.mark.parametrize(("length", "columns"), [(70000, 2), (40009, 3), (150000, 35)])
@pytest.mark.parametrize("name", ["fft", "rfft", "irfft", "hfft"])
def test_long_columns_are_gathered_from_any_view(name, length, columns):
    x = noise_for(name, (length, columns))
    assert "gathered" in tw.fft.explain(x, name, axis=0)
    calls = [(x, {"axis": 0}), (x.T, {"n": length - 7})]
    if columns < 10:
        calls += [(x[::-1, ::-1], {"axis": 0, "n": length + 5}), (noise(x.shape, np.int16), {"axis": 0})]
    for view, options in calls:
        result = getattr(tw.fft, name)(view, **options)
        assert_transform(result, name, view, **options)
        np.testing.assert_array_equal(getattr(tw.fft, name)(view, workers=1, **options), result)


def test_gathered_columns_in_place_and_within_other_slices():
    x = noise((3, 70000, 2), "complex128")
    original = x.copy()
    assert_transform(tw.fft.fft(x, axis=1, out=x), "fft", original, axis=1)
    planes = noise((4, 20011, 2), "float32")
    assert "gathered" in tw.fft.explain(planes, "rfft2")
    assert_transform(tw.fft.rfft2(planes), "rfft2", planes)
    bins = tw.fft.rfft2(planes)
    assert_transform(tw.fft.irfft2(bins), "irfft2", bins)


@pytest.mark.parametrize("name", ["fftn", "dctn", "idstn"])
@pytest.mark.parametrize("shape", [(70, 9, 8), (33, 2, 3), (3, 100, 130)], ids=str)
def test_out_may_be_the_input(name, shape):
    x = noise(shape, "complex64" if name == "fftn" else "float32")
    original = x.copy()
    assert_transform(getattr(tw.fft, name)(x, out=x), name, original)


@on_each_device
@pytest.mark.parametrize("name", ["hfft", "ihfft", "dct", "idst"])
def test_a_nan_stays_in_its_row(home, name):
    x = noise_for(name, (20, 10))
    x[7] = np.nan
    result = home.get(getattr(tw.fft, name)(home.put(x)))
    assert_transform(np.delete(result, 7, 0), name, np.delete(x, 7, 0))


@on_each_device
def test_rfft2_of_float16(home):
    check(home, "rfft2", noise((528, 422), "float16"))


@on_each_device
@pytest.mark.parametrize(
    ("name", "shape", "options", "exception", "message"),
    [
        ("irfftn", (), {}, ValueError, "axes is empty"),
        ("irfftn", (4, 4), {"s": (4, 0)}, ValueError, r"s\[1\] must be from 1"),
        ("hfft", (4,), {"n": 0}, ValueError, "n must be from 1"),
        ("fftn", (4, 4), {"axes": (1, -1)}, ValueError, "axes must all be different"),
        ("fft2", (4,), {}, AxisError, "axis -2 of axes"),
        ("fft2", (4, 4), {"s": 4}, ValueError, "s and axes must have the same length"),
        ("fftn", (4, 4), {"s": (4, 4.0)}, TypeError, "s must hold integers"),
        ("fftn", (4, 4), {"axes": 0.5}, TypeError, "axes must be an integer"),
        ("fftn", (4, 4), {"axes": range(10**9)}, ValueError, "axes has more than 16 entries"),
        ("dct", (4,), {"type": 2**32 + 2}, ValueError, "type must be 1, 2, 3 or 4"),
        ("dct", (1,), {"type": 1}, ValueError, "n must be from 2"),
    ],
    ids=str,
)
def test_a_bad_argument_is_named(home, name, shape, options, exception, message):
    with pytest.raises(exception, match=f"^tilewave.fft.{name}: {message}"):
        getattr(tw.fft, name)(home.put(noise(shape)), **options)


@on_each_device
def test_explain_takes_each_transforms_own_arguments(home):
    x = home.put(noise((3, 6, 10), "float32"))
    assert "axis 0" in tw.fft.explain(x, "rfftn")
    assert "axis 0" not in tw.fft.explain(x, "rfft2")
    assert "rader" in tw.fft.explain(x, "dctn", s=1009).lower()
    assert "rader" not in tw.fft.explain(x, "dct", n=1009, type=1).lower()
    with pytest.raises(TypeError, match="n is no parameter of fft2"):
        tw.fft.explain(x, "fft2", n=4)


def test_workers_limits_the_threads_of_one_call(run_python):
    program = """
        import os, numpy as np, tilewave as tw
        x = np.ones((512, 1024), np.float32)
        before = len(os.listdir("/proc/self/task"))
        for workers in (1, -os.cpu_count(), 3, None, 50):
            tw.fft.dctn(x, workers=workers)
            print(len(os.listdir("/proc/self/task")) - before, end=" ")
    """
    assert run_python(program, TILEWAVE_NUM_THREADS="5") == "0 0 2 4 4"


@at(TORCH_GPU)
def test_a_round_trip_of_more_than_two_billion_points(home):
    torch = home.require()
    shape = (3, 900, 900, 900)
    torch.cuda.empty_cache()
    if torch.cuda.mem_get_info()[0] < 40e9:
        pytest.skip("it needs 40 GB of free memory")
    x = torch.randn(
        shape, dtype=torch.complex64, device="cuda", generator=torch.Generator("cuda").manual_seed(0)
    )
    result = tw.fft.fftn(x, axes=(1, 2, 3))
    # A plane of the last cube, whose offsets are past 2^31 elements.
    expected = torch.fft.fft2(x[2].sum(0).to(torch.complex128))
    assert (result[2, 0] - expected).norm() < 2e-6 * expected.norm()
    tw.fft.ifftn(result, axes=(1, 2, 3), out=result)
    # Each value is near 1, and rounding leaves it a few millionths off at most.
    largest = max(abs(float(extreme)) for extreme in torch.view_as_real(result.sub_(x)).aminmax())
    del x, result
    torch.cuda.empty_cache()
    assert largest < 1e-5


@pytest.mark.parametrize("name", ["irfftn", "hfftn", "irfft2"])
def test_a_single_bin_over_several_axes_is_a_single_sample(name):
    x = np.array([[1 + 2j], [3 - 1j], [0.5j]])
    result = getattr(tw.fft, name)(x)
    assert result.shape == (3, 1)
    np.testing.assert_allclose(result, getattr(scipy.fft, name)(x, s=(3, 1)), atol=1e-14)
