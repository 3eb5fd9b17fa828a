"""The signal functions agree with PyTorch's and SciPy's in 64 bits, alone and fused."""

import functools
import itertools
import random

import numpy as np
import pytest
import scipy.signal

import tilewave as tw
from homes import ARRAY_GPU, EVERY, NUMPY, TORCH, at, is_emulated, on_each_device
from spectra import is_single, noise

pytestmark = pytest.mark.filterwarnings("ignore:A window was not provided", "ignore:The length of signal")


def wide(x):
    return x.astype(np.complex128 if x.dtype.kind == "c" else np.float64)


def in_torch(name, x, window=None, **options):
    torch = TORCH.require()
    if name == "stft":
        options["return_complex"] = True
    weights = None if window is None else torch.from_numpy(wide(window))
    batch = x.shape[: -1 if name == "stft" else -2]
    rows = torch.from_numpy(wide(x)).reshape(-1, *x.shape[len(batch) :])
    result = getattr(torch, name)(rows, window=weights, **options).numpy()
    return result.reshape(*batch, *result.shape[1:])


def assert_close(result, expected, *inputs, case=None, least_norm=0.0):
    single = all(is_single(x.dtype) for x in inputs if x is not None)
    real = np.float32 if single else np.float64
    assert result.dtype == (np.promote_types(real, np.complex64) if expected.dtype.kind == "c" else real), (
        case
    )
    assert result.shape == expected.shape, case
    norm = max(np.linalg.norm(expected), least_norm)
    assert np.linalg.norm(result - expected) <= (1e-6 if single else 1e-14) * norm, case


def check_framed(home, name, x, window=None, **options):
    function = functools.partial(
        getattr(tw.signal, name), window=None if window is None else home.put(window), **options
    )
    expected = in_torch(name, x, window, **options)
    for form in (function, tw.fuse(function)):
        assert_close(home.get(form(home.put(x))), expected, x, window, case=(x.shape, x.dtype, options))


def check_convolution(home, a, b, mode="full", axes=None):
    expected = scipy.signal.fftconvolve(wide(a), wide(b), mode, axes)
    # A transform spreads its error evenly, so a few kept values that happen to be small have the same share.
    full = scipy.signal.fftconvolve(wide(a), wide(b), "full", axes)
    share = np.linalg.norm(full) * np.sqrt(expected.size / max(full.size, 1))
    for form in (tw.signal.fftconvolve, tw.fuse(tw.signal.fftconvolve)):
        result = home.get(form(home.put(a), home.put(b), mode, axes))
        assert_close(result, expected, a, b, case=(a.shape, b.shape, mode, axes), least_norm=share)


def seeds(home):
    return range(200 if home == NUMPY else 1 if is_emulated() else 8)


def random_framing(choose):
    n_fft = choose.choice([2, 7, 16, 33, 100, 256, 400])
    length = choose.choice([n_fft, n_fft, choose.randint((n_fft + 1) // 2, n_fft)])
    window = choose.choice([None, *[scipy.signal.get_window("hamming", length).astype(np.float32)] * 2])
    hop = (
        choose.choice([None, 1, 2])
        if length > 7 and choose.random() < 0.2
        else choose.randint(1, (length + 1) // 2)
    )
    flags = {"center": choose.random() < 0.7, "normalized": choose.random() < 0.3}
    return {"n_fft": n_fft, "hop_length": hop, "win_length": length, "window": window, **flags}


@at(*EVERY)
def test_a_spectrogram_lives_where_its_signal_does(home):
    window = scipy.signal.get_window("hann", 400).astype(np.float32)
    check_framed(home, "stft", noise((2, 1000), np.float32), window, n_fft=400, hop_length=160)


@on_each_device
def test_stft_over_its_options(home):
    for seed in seeds(home):
        choose = random.Random(seed)
        options = random_framing(choose)
        dtype = choose.choice(["float32", "float32", "float16", "float64", "complex64", "int16", "int32"])
        x = noise(
            (*choose.choice([(), (3,), (2, 1, 2)]), options["n_fft"] + choose.choice([0, 1, 50, 700])),
            dtype,
            seed,
        )
        options["pad_mode"] = choose.choice(["reflect", "constant", "replicate", "circular"])
        check_framed(home, "stft", x, onesided=choose.choice([None, None, False]), **options)


@on_each_device
def test_istft_over_its_options(home):
    for seed in seeds(home):
        choose = random.Random(seed)
        options = random_framing(choose)
        n_fft, frames = options["n_fft"], choose.choice([2, 3, 20])
        if not options["center"]:  # The first samples would have no weight.
            options |= {"win_length": n_fft, "window": None}
        onesided = choose.random() < 0.7
        shape = (*choose.choice([(), (3,), (2, 1, 2)]), n_fft // 2 + 1 if onesided else n_fft, frames)
        if options["win_length"] == n_fft:
            options["length"] = choose.choice([None, None, 1, n_fft, 25 * n_fft])
        options["return_complex"] = not onesided and choose.random() < 0.5
        check_framed(
            home,
            "istft",
            noise(shape, choose.choice(["complex64", "complex128"]), seed),
            onesided=onesided,
            **options,
        )


def test_frames_may_leave_gaps_and_windows_may_be_complex():
    check_framed(NUMPY, "stft", noise(100, np.float32), n_fft=8, hop_length=23)
    check_framed(NUMPY, "stft", noise(100, np.float32), noise(16), n_fft=16)
    check_framed(NUMPY, "stft", noise(1, np.float32), n_fft=1, hop_length=1)
    check_framed(NUMPY, "stft", noise(1, np.float32), n_fft=8, pad_mode="constant")
    check_framed(NUMPY, "istft", noise((16, 9)), 2 + noise(16) / 4, n_fft=16, return_complex=True)


def test_an_empty_batch_gives_an_empty_result():
    bins = tw.signal.stft(np.ones((0, 64), np.float32), 16, 4)
    assert (bins.shape, bins.dtype) == ((0, 9, 17), np.complex64)
    assert tw.signal.istft(bins, 16, 4).shape == (0, 64)


@on_each_device
def test_a_mask_between_stft_and_istft(home):
    x, mask = noise((2, 500), np.float32), noise((33, 1), np.float32)
    window = scipy.signal.get_window("hann", 64).astype(np.float32)

    @tw.fuse
    def masked(x, mask, window):
        return tw.signal.istft(
            tw.signal.stft(x, 64, window=window) * mask, 64, window=window, length=x.shape[-1]
        )

    expected = in_torch("istft", in_torch("stft", x, window, n_fft=64) * mask, window, n_fft=64, length=500)
    assert_close(home.get(masked(*map(home.put, (x, mask, window)))), expected, x)


@on_each_device
def test_fftconvolve_over_its_options(home):
    for seed in seeds(home):
        choose = random.Random(seed)
        rank = choose.choice([1, 1, 2, 2, 3])
        axes = choose.choice([None, choose.sample(range(-rank, 0), choose.randint(1, rank))])
        mode = choose.choice(["full", "same", "valid"])
        pairs = []
        for axis in range(-rank, 0):
            long, short = sorted(
                choose.choices([1, 2, 5, 16, 37, 300][: 8 - rank * 4 // 3], k=2), reverse=True
            )
            pair = [long, short] if axes is None or axis in axes else [long, choose.choice([long, 1])]
            pairs.append(pair if mode == "valid" and short > 1 else choose.sample(pair, 2))
        shapes = choose.sample(list(zip(*pairs, strict=True)), 2)
        dtypes = choose.choices(["float32"] * 4 + ["complex64", "float64", "int16", "bool"], k=2)
        check_convolution(home, *map(noise, shapes, dtypes, (0, 1)), mode, axes)


@at(NUMPY, ARRAY_GPU)
def test_long_signals_with_short_filters(home):
    cases = itertools.product([2, 127, 2000], ["same", "full", "valid"], ["float32", "complex64"])
    for taps, mode, dtype in (
        itertools.islice(cases, 6, 7 if is_emulated() else None) if home != NUMPY else cases
    ):
        signal, kernel = noise((2, 40001), dtype), noise((1, taps), dtype, 1)
        check_convolution(home, signal, kernel, mode, -1)
        if home == NUMPY:
            check_convolution(home, kernel.T, signal.T, mode, 0)


def test_fftconvolve_at_the_edges():
    assert tw.signal.fftconvolve([1, 2, 3], [0, 1, 0.5]) == pytest.approx([0, 1, 2.5, 4, 1.5])
    check_convolution(NUMPY, np.array(2.0), np.array(3.0))
    check_convolution(NUMPY, np.float32([2]), np.float32([3]))
    for a, b in [([], []), ([1.0, 2.0], []), (np.ones((0, 3)), np.ones((2, 2)))]:
        assert tw.signal.fftconvolve(a, b).shape == scipy.signal.fftconvolve(a, b).shape


def test_out_takes_any_strides():
    x = noise(100, np.float32)
    bins, signal, smooth = np.empty((9, 26), np.complex64), np.empty(200, np.float32)[::-2], x.copy()
    assert tw.signal.stft(x, 16, out=bins) is bins
    assert_close(tw.signal.istft(bins, 16, out=signal), x, x)
    tw.signal.fftconvolve(smooth, x[:5], "same", out=smooth)
    assert_close(smooth, np.convolve(wide(x), x[:5], "same"), x)


X = np.ones(32, np.float32)
BINS = np.ones((9, 5), np.complex64)


@pytest.mark.parametrize(
    ("function", "arguments", "options", "message"),
    [
        ("stft", (X, 0), {}, "n_fft"),
        ("stft", (X, 2**62), {}, "n_fft"),
        ("stft", (X, 16, 0), {}, "hop_length"),
        ("stft", (X, 64), {"center": False}, "n_fft"),
        ("stft", (X, 64), {}, "at least 33"),
        ("stft", (X[:0], 16), {}, "samples"),
        ("stft", (X[0], 16), {}, "x "),
        ("stft", (X, 16), {"window": X}, "window"),
        ("stft", (X, 16), {"window": np.ones((2, 16))}, "window"),
        ("stft", (X, 16), {"window": X[:8], "win_length": 9}, "win_length"),
        ("stft", (X, 16), {"pad_mode": "mirror"}, "pad_mode must be one of"),
        ("stft", (X, 16), {"return_complex": False}, "return_complex"),
        ("stft", (X * 1j, 16), {"onesided": True}, "one-sided"),
        ("stft", (X, 16), {"out": BINS}, "out"),
        ("istft", (BINS, 20), {}, "bins"),
        ("istft", (BINS[0], 16), {}, "frames"),
        ("istft", (BINS.real, 16), {}, "complex"),
        ("istft", (BINS, 16, 17), {}, "hop_length"),
        ("istft", (BINS, 16), {"length": -1}, "length"),
        ("istft", (BINS, 16), {"return_complex": True}, "one-sided"),
        ("istft", (BINS, 16), {"window": np.hanning(16), "center": False}, "window"),
        ("fftconvolve", (X, BINS), {}, "axes|rank"),
        ("fftconvolve", (X, X, "wrap"), {}, "mode must be one of"),
        ("fftconvolve", (BINS, BINS.T, "valid"), {}, "valid"),
        ("fftconvolve", (BINS, BINS.T), {"axes": 0}, "broadcast"),
        ("fftconvolve", (BINS, BINS), {"axes": (0, 0)}, "ax[ie]s"),
        ("fftconvolve", (BINS, BINS), {"axes": 2}, "ax[ie]s"),
        ("fftconvolve", (BINS, BINS), {"axes": ()}, "axes"),
    ],
)
def test_bad_arguments_are_named(function, arguments, options, message):
    with pytest.raises((TypeError, ValueError), match=rf"^tilewave\.signal\.{function}: .*({message})"):
        getattr(tw.signal, function)(*arguments, **options)
