import hypothesis
import hypothesis.extra.numpy as npst
import hypothesis.strategies as st
import ml_dtypes
import numpy as np
import pytest

import tilewave as tw
from homes import EVERY, TORCH_GPU, WRITABLE, at, on_each_device


def integers(shape, dtype=np.float32, seed=0):
    """Small enough that every sum here is exact."""
    return np.random.default_rng(seed).integers(-4, 5, shape).astype(dtype)


@at(*EVERY)
def test_the_result_lives_where_the_factors_do(home):
    a, b = integers((2, 5, 7)), integers((7, 3))
    np.testing.assert_array_equal(home.get(tw.matmul(home.put(a), home.put(b))), a @ b, strict=True)


@at(*WRITABLE)
def test_out_is_written_and_returned(home):
    a, b = integers((2, 5, 7)), integers((7, 3))
    out = home.put(np.zeros((2, 5, 3), np.float32))
    assert tw.matmul(home.put(a), home.put(b), out=out) is out
    np.testing.assert_array_equal(home.get(out), a @ b)


@hypothesis.given(
    npst.mutually_broadcastable_shapes(signature=np.matmul.signature, min_side=0, max_side=9), st.randoms()
)
def test_shapes_and_strides_are_numpys(shapes, random):
    def scattered(shape):
        order = random.sample(range(len(shape)), len(shape))
        stored = integers([2 * shape[axis] for axis in order], np.float64, random.randrange(99))
        steps = tuple(slice(None, None, random.choice([2, -2])) for _ in shape)
        return stored[steps].transpose(np.argsort(order))

    a, b = map(scattered, shapes.input_shapes)
    np.testing.assert_array_equal(tw.matmul(a, b), a @ b, strict=True)


@pytest.mark.parametrize(
    ("first", "second", "result"),
    [
        ("float16", "float16", "float16"),
        ("float16", "bfloat16", "float32"),
        ("float32", "float64", "float64"),
        ("int32", "float16", "float16"),
    ],
)
def test_types_are_promoted(first, second, result):
    a, b = integers((4, 6), first), integers((6, 5), second)
    np.testing.assert_array_equal(
        tw.matmul(a, b), (a.astype(float) @ b.astype(float)).astype(result), strict=True
    )


@on_each_device
def test_out_dtype_takes_the_unrounded_sum(home):
    ones = home.put(np.ones(257, ml_dtypes.bfloat16))
    np.testing.assert_array_equal(
        home.get(tw.matmul(ones, ones, out_dtype="float32")), np.float32(257), strict=True
    )


def test_lists_are_accepted():
    assert tw.matmul([[1.0, 2.0]], [3.0, 4.0]).tolist() == [11.0]


def test_bad_arguments_are_named_and_nothing_is_written():
    a, out = integers((2, 3)), np.zeros((2, 2), np.float64)
    with pytest.raises(ValueError, match=r"a is \[2, 3\], b is \[2, 3\]"):
        tw.matmul(a, a, out=out)
    with pytest.raises(TypeError, match="out is float64, but the result is float32"):
        tw.matmul(a, a.T, out=out)
    with pytest.raises(TypeError, match="out_dtype"):
        tw.matmul(a, a.T, out_dtype="no such type")
    with pytest.raises(TypeError, match="a is int64 and b is int64"):
        tw.matmul([1, 2], [3, 4])
    assert not out.any()


@on_each_device
def test_float32_keeps_infinities_and_extreme_exponents(home):
    a = integers((20, 40)) + 5
    a[0, 0], a[1], a[2] = np.inf, 1.2345678e-38, 0
    a[2, 3] = 3.4e38
    b = np.full((40, 20), 0.7654321, np.float32)
    np.testing.assert_allclose(home.get(tw.matmul(home.put(a), home.put(b))), a.astype(float) @ b, rtol=1e-6)


@pytest.mark.gpu
def test_the_portable_path_can_be_forced(run_python):
    program = """
        import numpy as np, tilewave as tw
        x = tw.asarray(np.ones((64, 64), np.float16), device="cuda")
        try:
            print(np.unique(tw.matmul(x, x).numpy()))
        except ValueError as error:
            print(error)
    """
    assert run_python(program, TILEWAVE_PORTABLE="1") == "[64.]"
    assert "TILEWAVE_PORTABLE must be 0 or 1" in run_python(program, TILEWAVE_PORTABLE="yes")


@at(TORCH_GPU)
@pytest.mark.parametrize("rows", [1, 2, 8, 16, 17, 32, 33, 64, 65, 128, 129, 256, 257, 1000, 4096])
def test_long_sums_of_ones_are_exact_on_every_path(home, rows):
    torch = home.require()
    a, b = (
        torch.ones(shape, dtype=torch.bfloat16, device="cuda") for shape in ((rows, 12288), (12288, 4096))
    )
    assert tw.matmul(a, b).eq(12288).all()


@at(TORCH_GPU)
@pytest.mark.parametrize("depth", [1, 7, 8, 32, 100, 4096, 100000])
@pytest.mark.parametrize(("rows", "columns"), [(1, 2000), (20, 20), (700, 900)])
def test_float32_has_at_most_twice_the_error_of_cublas(home, rows, columns, depth):
    torch = home.require()
    torch.manual_seed(depth)
    for draw in (torch.randn, torch.rand):
        a, b = draw(rows, depth, device="cuda"), draw(depth, columns, device="cuda")
        exact = a.double() @ b.double()
        assert (tw.matmul(a, b) - exact).norm() <= 2 * (a @ b - exact).norm()


@at(TORCH_GPU)
def test_a_graph_of_several_kernels_replays(home):
    torch = home.require()
    a, b = (home.put(integers(shape, np.float16)) for shape in ((301, 9001), (9001, 303)))
    tw.matmul(a, b, out_dtype="float32")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):
        result = tw.matmul(a, b, out_dtype="float32")
    a.neg_()
    graph.replay()
    assert torch.equal(result, a.float() @ b.float())


@at(TORCH_GPU)
@pytest.mark.parametrize(
    ("dtype", "rows", "columns", "depth"),
    [
        ("float32", 25000, 1, 131072),
        ("bfloat16", 70000, 70001, 16),
        ("float16", (1 << 32) + 3, 1, 2),
        ("bfloat16", 1, 1, 1 << 32),
    ],
)
def test_more_elements_than_32_bits_count(home, dtype, rows, columns, depth):
    torch = home.require()
    torch.cuda.empty_cache()
    if torch.cuda.mem_get_info()[0] < 40 << 30:
        pytest.skip("this needs 40 GiB")
    a, b = (
        torch.ones(shape, dtype=getattr(torch, dtype), device="cuda")
        for shape in ((rows, depth), (depth, columns))
    )
    assert [float(end) for end in tw.matmul(a, b).aminmax()] == [depth, depth]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("rows", [1, 3])
def test_a_few_rows_by_long_ones_have_the_same_bits_at_every_place_in_a_cache_line(rows, dtype):
    random = np.random.default_rng(0)
    a, b = (random.standard_normal(shape).astype(dtype) for shape in ((rows, 300), (300, 517)))
    results = []
    for start in range(16):
        placed = np.full((300, 544), np.nan, dtype)[:, start : start + 517]
        placed[...] = b
        frame = np.full((rows, 519), 7, dtype)
        results.append(tw.matmul(a, placed, out=frame[:, 1:-1]))
        assert (frame[:, [0, -1]] == 7).all()
    np.testing.assert_array_equal(results, [results[0]] * 16)
    exact = a.astype(np.longdouble) @ b.astype(np.longdouble)
    np.testing.assert_allclose(results[0], exact, rtol=0, atol=300 * np.finfo(dtype).eps)
