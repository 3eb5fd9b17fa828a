"""NumPy arrays as users really have them, and things that become arrays."""

import array
import sys

import numpy as np
import pytest

import tilewave as tw
from spectra import assert_transform, noise


def unaligned(values):
    moved = np.empty(values.nbytes + 1, np.uint8)[1:].view(values.dtype).reshape(values.shape)
    moved[...] = values
    return moved


def field_of_records(values):
    records = np.zeros(values.shape, [("tag", "u1"), ("value", values.dtype), ("rest", "u2")])
    records["value"] = values
    return records["value"]


def byte_swapped(values):
    return values.astype(values.dtype.newbyteorder())


def subclassed(values):
    return values.view(type("Tagged", (np.ndarray,), {}))


FORMS = [unaligned, field_of_records, byte_swapped, subclassed, np.asfortranarray]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("dtype", [np.int16, np.float32, np.complex128])
def test_awkward_inputs(form, dtype):
    values = noise((9, 40), dtype)
    result = tw.fft.fft(form(values))
    assert type(result) is np.ndarray
    assert result.flags.owndata
    assert result.flags.c_contiguous
    assert_transform(result, "fft", values)


@pytest.mark.parametrize("form", FORMS)
def test_awkward_outs(form):
    x = noise((9, 40))
    out = form(np.zeros_like(x))
    assert tw.fft.fft(x, out=out) is out
    assert_transform(out.astype(np.complex64), "fft", x)


def test_a_read_only_broadcast_input():
    x = np.broadcast_to(noise((1, 5, 1)), (3, 5, 8))
    for axis in range(3):
        assert_transform(tw.fft.fft(x, axis=axis), "fft", x, axis=axis)


def test_a_file_mapped_into_memory(tmp_path):
    values = noise(100, np.int16)
    values.tofile(tmp_path / "samples")
    assert_transform(tw.fft.rfft(np.memmap(tmp_path / "samples", np.int16, "r")), "rfft", values)


@pytest.mark.parametrize(
    "x", [[1, 2, 3], [[1.5, 2], [3, 4j]], (True, False), range(5), array.array("h", [1, 2, 3])], ids=str
)
def test_sequences_act_as_their_arrays(x):
    assert_transform(tw.fft.fft(x), "fft", np.asarray(x))


@pytest.mark.parametrize(
    ("x", "exception", "message"),
    [
        (np.ones(4, np.longdouble), TypeError, "x has the unsupported dtype float128"),
        (np.ones(4, object), TypeError, "x has the unsupported dtype object"),
        (np.ones(4, "M8[s]"), TypeError, "x has the unsupported dtype datetime64"),
        (np.ones(4, "f4,f4"), TypeError, "x has the unsupported dtype"),
        ("text", TypeError, "x has the unsupported dtype <U4"),
        (None, TypeError, "x is a NoneType"),
        ([2**70, 1], TypeError, "x is a list, which converts to an array of Python objects"),
        ([[1, 2], [3]], ValueError, "x is not an array: .*inhomogeneous"),
        (np.ma.masked_less([1.0, -1.0], 0), TypeError, "x is a masked array"),
        (np.ones((1,) * 17), ValueError, "x has 17 axes, but the most is 16"),
        (3.0, np.exceptions.AxisError, "axis -1 is out of bounds"),
    ],
)
def test_what_cannot_be_transformed_says_why(x, exception, message):
    with pytest.raises(exception, match=message):
        tw.fft.fft(x)


def test_no_reference_is_leaked():
    x, out = noise(8), noise(8)
    tw.fft.fft(x)
    counts = [sys.getrefcount(item) for item in (x, out, x.dtype)]
    for _ in range(100):
        tw.fft.fft(x)
        tw.fft.fft(x, out=out)
        with pytest.raises(ValueError, match="out has the shape"):
            tw.fft.fft(x, n=3, out=out)
    assert [sys.getrefcount(item) for item in (x, out, x.dtype)] == counts


LARGE = 3 << 20


def test_a_large_result_takes_the_memory_of_a_freed_one_but_never_of_a_live_one():
    x = np.arange(LARGE, dtype=np.float32)
    first, second = tw.add(x, 1), tw.add(x, 2)
    address = first.ctypes.data
    del first
    squatter = np.empty_like(x)
    third, fourth = tw.add(x, 3), tw.add(x, 4)
    assert third.ctypes.data == address != squatter.ctypes.data
    for addend, result in enumerate((second, third, fourth), 2):
        np.testing.assert_array_equal(result, x + addend)


def test_a_large_result_is_an_array_like_any_other():
    result = tw.add(np.zeros(LARGE, np.float32), 1)
    assert result.flags.owndata
    result.resize(2 * LARGE, refcheck=False)
    assert result.sum(dtype=int) == LARGE
    assert np._core.multiarray.get_handler_name() == "default_allocator"


def test_a_result_that_is_too_large_leaves_numpy_as_it_was():
    with pytest.raises(MemoryError):
        tw.add(np.broadcast_to(np.float32(1), (1 << 45,)), 1)
    assert np._core.multiarray.get_handler_name() == "default_allocator"
