import inspect

import hypothesis
import hypothesis.extra.numpy as npst
import hypothesis.strategies as st
import ml_dtypes
import numpy as np
import pytest

import tilewave as tw
from homes import EVERY, TORCH, TORCH_GPU, WRITABLE, at, on_each_device


def noise(*shape, dtype=np.float32, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(dtype)


def plain(q, k, v, visible=True, bias=0.0, scale=None, softcap=None, sinks=-np.inf):
    """The result and lse in float64."""
    q, k, v = (x.astype(np.float64) for x in (q, k, v))
    if k.ndim > 2:
        k, v = (np.repeat(x, q.shape[-3] // x.shape[-3], axis=-3) for x in (k, v))
    scores = q @ k.swapaxes(-1, -2) * (q.shape[-1] ** -0.5 if scale is None else scale)
    if softcap:
        scores = softcap * np.tanh(scores / softcap)
    scores = np.where(visible, scores + bias, -np.inf)
    lse = np.logaddexp(np.logaddexp.reduce(scores, axis=-1), sinks)
    return np.exp(scores - np.where(np.isfinite(lse), lse, 0)[..., None]) @ v, lse


def assert_close(result, expected):
    tolerance = 4 * float(ml_dtypes.finfo(result.dtype).eps) + 2e-6
    assert result.shape == expected.shape
    np.testing.assert_allclose(result.astype(np.float64), expected, rtol=tolerance, atol=tolerance)


Q, K, V = noise(2, 4, 5, 16), noise(2, 2, 9, 16), noise(2, 2, 9, 16, seed=1)
DISTANCE = np.arange(9) - np.arange(5)[:, None]  # From the key with a query's own index.


@at(*EVERY)
def test_both_results_live_where_the_inputs_do(home):
    results = tw.attention(*map(home.put, (Q, K, V)), return_lse=True)
    for result, expected in zip(results, plain(Q, K, V), strict=True):
        assert home.get(result).dtype == np.float32
        assert_close(home.get(result), expected)


@at(*WRITABLE)
def test_out_is_written_and_returned(home):
    out = home.put(np.zeros_like(Q))
    assert tw.attention(*map(home.put, (Q, K, V)), out=out, return_lse=True)[0] is out
    assert_close(home.get(out), plain(Q, K, V)[0])


@on_each_device
@pytest.mark.parametrize(
    ("options", "meaning"),
    [
        ({"causal": True}, {"visible": DISTANCE <= 4}),
        ({"causal": "bottom_right"}, {"visible": DISTANCE <= 4}),
        ({"causal": "top_left"}, {"visible": DISTANCE <= 0}),
        ({"causal": np.False_, "scale": 2}, {"scale": 2}),
        ({"window": (2, 1)}, {"visible": (DISTANCE >= 2) & (DISTANCE <= 5)}),
        ({"window": [None, np.int64(0)]}, {"visible": DISTANCE <= 4}),
        ({"window": (1, 10**30), "causal": "top_left"}, {"visible": (DISTANCE >= -1) & (DISTANCE <= 0)}),
        ({"softcap": 0.5}, {"softcap": 0.5}),
        ({"mask": DISTANCE % 3 == 0}, {"visible": DISTANCE % 3 == 0}),
        ({"mask": noise(4, 1, 9)}, {"bias": noise(4, 1, 9)}),
        ({"sinks": noise(4)}, {"sinks": noise(4)[:, None]}),
        ({"kv_lengths": np.array([3, 0])}, {"visible": np.arange(9) < np.reshape([3, 0], (2, 1, 1, 1))}),
    ],
    ids=lambda options: "-".join(options),
)
def test_each_option_means_what_it_says(home, options, meaning):
    placed = {name: home.put(x) if isinstance(x, np.ndarray) else x for name, x in options.items()}
    results = tw.attention(*map(home.put, (Q, K, V)), **placed, return_lse=True)
    for result, expected in zip(results, plain(Q, K, V, **meaning), strict=True):
        assert_close(home.get(result), expected)


@on_each_device
def test_packed_sequences_are_apart(home):
    q, k, v = noise(12, 4, 16), noise(20, 2, 16), noise(20, 2, 16, seed=1)
    q_offsets, kv_offsets = np.array([0, 5, 5, 12], np.int32), np.array([0, 9, 11, 20])
    out, lse = tw.attention_varlen(*map(home.put, (q, k, v, q_offsets, kv_offsets)), return_lse=True)
    for queries, keys in [(slice(0, 5), slice(0, 9)), (slice(5, 12), slice(11, 20))]:
        expected = plain(*(x.swapaxes(0, 1) for x in (q[queries], k[keys], v[keys])))
        assert_close(home.get(out)[queries], expected[0].swapaxes(0, 1))
        assert_close(home.get(lse)[queries], expected[1].T)


@on_each_device
def test_pages_are_read_in_the_tables_order(home):
    table, lengths = np.array([[4, 0, 2], [5, 1, 3]]), np.array([9, 7])

    def paged(x):
        pages = np.empty((6, 2, 3, 16), np.float32)
        pages[table] = x.reshape(2, 2, 3, 3, 16).swapaxes(1, 2)
        return pages

    out = tw.attention_paged(*map(home.put, (Q, paged(K), paged(V), table, lengths)), causal=True)
    assert_close(home.get(out), plain(Q, K, V, lengths.reshape(2, 1, 1, 1) - 5 >= DISTANCE)[0])


@on_each_device
def test_lse_merges_partial_results(home):
    def part(keys):
        return map(home.get, tw.attention(*map(home.put, (Q, K[:, :, keys], V[:, :, keys])), return_lse=True))

    (first, first_lse), (second, second_lse) = part(slice(4)), part(slice(4, None))
    share = np.exp(first_lse - np.logaddexp(first_lse, second_lse))[..., None]
    assert_close(share * first + (1 - share) * second, plain(Q, K, V)[0])


@hypothesis.given(
    npst.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=3),
    st.sampled_from([np.float32, np.float16, ml_dtypes.bfloat16]),
    st.randoms(use_true_random=True),
)
def test_any_batch_axes_broadcast_with_any_strides(batch, dtype, random):
    def scattered(leading, *matrix):
        shape = (*leading, *matrix)
        order = random.sample(range(len(shape)), len(shape))
        stored = noise(*(2 * shape[axis] for axis in order), dtype=dtype, seed=random.randrange(99))
        return stored[tuple(slice(None, None, random.choice([2, -2])) for _ in shape)].transpose(
            np.argsort(order)
        )

    def narrowed():
        return [random.choice([1, extent]) for extent in batch][random.randint(0, len(batch)) :]

    q, k, v = scattered(batch, 2, 3, 8), scattered(narrowed(), 1, 5, 8), scattered(narrowed(), 1, 5, 4)
    mask = scattered(narrowed(), 1, 3, 5) > 0
    lengths = np.array(np.random.default_rng(0).integers(0, 6, narrowed()))
    results = tw.attention(q, k, v, mask=mask, kv_lengths=lengths, return_lse=True)
    visible = mask & (np.arange(5) < lengths[..., None, None, None])
    for result, expected in zip(results, plain(q, k, v, visible), strict=True):
        assert_close(result, expected)


def test_lists_are_accepted():
    out = tw.attention(
        [[0.0]], [[1.0], [2.0], [3.0]], [[2.0], [4.0], [9.0]], mask=[0.0, 0.0, -np.inf], sinks=0.0
    )
    np.testing.assert_array_equal(out, np.float32([[2]]), strict=True)


def test_the_result_has_the_memory_order_of_q():
    q = noise(2, 5, 4, 16).swapaxes(1, 2)
    assert tw.attention(q, K, V).swapaxes(1, 2).flags.c_contiguous


@at(TORCH, TORCH_GPU)
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
@pytest.mark.parametrize(("queries", "keys", "dim"), [(300, 300, 64), (1, 5000, 128), (49, 49, 32)])
def test_the_error_is_at_most_twice_the_plain_formulas(home, dtype, queries, keys, dim):
    torch = home.require()
    q, k, v = (
        home.put(noise(4, 8, n, dim, dtype=dtype, seed=i)) for i, n in enumerate([queries, keys, keys])
    )

    def formula(q, k, v):
        return torch.softmax(q @ k.mT * dim**-0.5, -1) @ v

    exact = formula(q.double(), k.double(), v.double())
    assert (tw.attention(q, k, v) - exact).abs().max() <= 2 * (formula(q, k, v) - exact).abs().max()


@at(TORCH, TORCH_GPU)
def test_a_batch_of_65536(home):
    torch = home.require()
    ones = torch.ones(1, 8, 4, 64, dtype=torch.float16, device=home.device).expand(65536, -1, -1, -1)
    assert (tw.attention(ones, ones, ones) == 1).all()


@at(TORCH_GPU)
def test_a_mask_of_over_two_billion_entries(home):
    torch = home.require()
    q, k, v = torch.randn(3, 1, 1, 46400, 64, dtype=torch.bfloat16, device="cuda")
    assert torch.equal(tw.attention(q, k, v, mask=torch.eye(46400, dtype=torch.bool, device="cuda")), v)


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        (
            {"k": noise(2, 3, 9, 16), "v": noise(2, 3, 9, 16)},
            ValueError,
            r"4 heads, .* k's 3 \(q is \[2, 4, 5, 16\]",
        ),
        ({"v": V[:, :1]}, ValueError, "k has 2 heads, but v has 1"),
        ({"v": V[:, :, :8]}, ValueError, "k has a length of 9, but v has 8"),
        ({"k": K[..., :8]}, ValueError, "q has a head dimension of 16, but k has 8"),
        ({"v": noise(2, 2, 9, 513)}, ValueError, "must be 1 to 512, but is 513"),
        ({"q": Q[:1]}, ValueError, "the batch of k and v does not broadcast"),
        ({"q": Q[0, 0, 0]}, ValueError, r"at least the axes \[length, dim\]"),
        ({"q": np.broadcast_to(Q[:, :, :1], (2, 4, 2**30 + 1, 16))}, ValueError, "a length must be at most"),
        ({"k": K.astype(np.float16)}, TypeError, r"q is float32\[2, 4, 5, 16\], k is float16\[2, 2, 9, 16\]"),
        (dict.fromkeys("qkv", Q.astype(np.float64)), TypeError, "all float32 .q is float64"),
        ({"mask": np.ones((9, 5), bool)}, ValueError, r"mask is \[9, 5\], .* the scores' \[2, 4, 5, 9\]"),
        ({"mask": np.ones(9, np.int64)}, TypeError, "mask must be bool, float32 or q's type"),
        ({"sinks": noise(2)}, ValueError, r"sinks is \[2\], but q's heads are \[4\]"),
        ({"kv_lengths": [1, 2, 3]}, ValueError, r"kv_lengths is \[3\], but the batch is \[2\]"),
        ({"kv_lengths": noise(2)}, TypeError, "kv_lengths must be int32 or int64"),
        ({"causal": "left"}, ValueError, "causal must be one of 'bottom_right', 'top_left'"),
        ({"causal": DISTANCE < 0}, TypeError, "causal must be a bool"),
        ({"window": 128}, TypeError, r"window must be \(left, right\)"),
        ({"window": (1.5, 0)}, TypeError, r"window must be \(left, right\)"),
        ({"window": (-1, 0)}, ValueError, "a side of the window is -1"),
        ({"scale": np.nan}, ValueError, "scale must be finite"),
        ({"scale": "1"}, TypeError, "scale must be a real number"),
        ({"softcap": 0}, ValueError, "softcap must be positive"),
        ({"out": np.zeros((2, 4, 5, 8), np.float32)}, ValueError, "out"),
    ],
)
def test_bad_arguments_are_named_and_nothing_is_written(changes, error, message):
    out = np.zeros_like(Q)
    with pytest.raises(error, match=rf"tilewave\.attention: .*{message}"):
        tw.attention(**{"q": Q, "k": K, "v": V, "out": out} | changes)
    assert not out.any()


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (tw.attention_varlen, (Q, K, V, [0, 1], [0, 1]), r"must be \[tokens, heads, dim\]"),
        (tw.attention_varlen, (Q[0], Q[0], Q[0], [0, 1], [0, 1, 2]), r"but are \[2\] and \[3\]"),
        (tw.attention_paged, (Q, K, V, [0, 1], [1, 1]), r"page_table must be .*, but is \[2\]"),
        (tw.attention_paged, (Q, K, V[:1], [[0], [1]], [1, 1]), "k has 2 pages, but v has 1"),
    ],
)
def test_bad_tables_are_named(function, arguments, message):
    with pytest.raises(ValueError, match=rf"tilewave\.{function.__name__}: .*{message}"):
        function(*arguments)


@pytest.mark.gpu
def test_tables_are_not_copied_between_devices():
    with pytest.raises(ValueError, match="q is on cuda:0, but kv_lengths is on cpu"):
        tw.attention(*(tw.asarray(x, device="cuda") for x in (Q, K, V)), kv_lengths=[1, 2])


def test_the_signature_can_be_inspected():
    assert str(inspect.signature(tw.attention)) == (
        "(q, k, v, *, mask=None, causal=False, window=None, scale=None, softcap=None, sinks=None, "
        "kv_lengths=None, return_lse=False, out=None)"
    )
