"""Full memory, vast sizes, shared and broken cache folders, and CUDA graphs that outlive the caches."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tilewave as tw
from homes import CUPY, NUMPY, TORCH_GPU, at
from spectra import noise
from streams import captured

# Lets the process grow by only so many MiB more.
CAP_MEMORY = """
        import resource, numpy as np, tilewave as tw
        def cap_memory(mebibytes):
            size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (size + (mebibytes << 20), resource.RLIM_INFINITY))
"""

ADD_ON_A_GPU = """
    import numpy as np, tilewave as tw
    print(*tw.add(tw.asarray(np.int32([1, 2, 3]), device="cuda"), 1).numpy())
"""


def test_running_out_of_host_memory_raises_and_the_next_call_works(run_python):
    program = f"""{CAP_MEMORY}
        x = np.ones(1_000_003, np.complex64)
        outcomes = set()
        for mebibytes in range(1, 130, 8):
            tw.clear_plan_cache()
            cap_memory(mebibytes)
            try:
                outcomes.add(str(round(abs(tw.fft.fft(x)[0]) / 100)))
            except MemoryError:
                outcomes.add("refused")
            assert tw.fft.fft([1, 1]).tolist() == [2, 0]
        print(*sorted(outcomes))
    """
    assert run_python(program, TILEWAVE_NUM_THREADS="3") == "10000 refused"


def test_vast_sizes_are_refused_in_little_memory(run_python):
    calls = {
        "tw.fft.fft(one, n=2**30 + 1)": "ValueError",
        "tw.fft.rfft(one, n=2**64)": "ValueError",
        "tw.fft.fftn(vast(1, 1, 1), s=(2**30,) * 3)": "ValueError",
        "tw.fft.dct(vast(2**31))": "ValueError",
        "tw.fft.next_fast_len(2**63 - 1)": "ValueError",
        "tw.add(vast(2**32, 1), vast(2**32))": "ValueError",
        "tw.astype(np.broadcast_to(True, 2**55), 'float64')": "ValueError",
        "tw.matmul(vast(2**32, 1), vast(1, 2**32))": "ValueError",
        "tw.attention(vast(1, 4, 8), vast(1, 2**30 + 1, 8), vast(1, 2**30 + 1, 8))": "ValueError",
        "tw.attention(vast(1, 4, 513), vast(1, 4, 513), vast(1, 4, 513))": "ValueError",
        "tw.signal.stft(vast(2**40), 2**30, 1)": "ValueError",
        "tw.signal.fftconvolve(vast(2**31), vast(2**31))": "ValueError",
        "tw.signal.stft(vast(2**30), 2**29 - 3, 2**20)": "MemoryError",
        "tw.fuse(lambda x: tw.fft.fft(x + 1))(vast(2**30 - 35))": "MemoryError",
        "tw.add(vast(*[1] * 17), 1)": "ValueError",
        "tw.fft.fft(one, n=2**30 - 35)": "MemoryError",
        "tw.add(vast(2**20, 1), vast(2**20))": "MemoryError",
        "tw.matmul(vast(2**20, 1), vast(1, 2**20))": "MemoryError",
        "tw.attention(vast(1, 2**30, 8), vast(1, 4, 8), vast(1, 4, 8))": "MemoryError",
        "tw.asarray(vast(2**40))": "MemoryError",
    }
    program = f"""{CAP_MEMORY}
        one = np.ones(1, np.float32)
        def vast(*shape):
            return np.broadcast_to(one, shape)
        cap_memory(32)
        for call in {list(calls)!r}:
            try:
                eval(call)
                print("nothing")
            except (ValueError, MemoryError) as error:
                print("ValueError" if isinstance(error, ValueError) else "MemoryError")
    """
    assert dict(zip(calls, run_python(program).split(), strict=True)) == calls


def test_sixteen_threads_share_a_fused_function_through_many_shapes():
    @tw.fuse
    def first_bin(x):
        return tw.real(tw.fft.fft(x + 1))[..., 0]

    def work(thread):
        for rows in range(1, 60):
            x = np.ones((rows, 2 + (thread + rows) % 20), np.float32)
            np.testing.assert_allclose(first_bin(x), np.full(rows, 2 * x.shape[1]), rtol=1e-5)
            if thread == 0:
                tw.clear_plan_cache()

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(work, range(16)))


@pytest.mark.gpu
def test_eight_processes_fill_one_empty_kernel_cache(run_python, tmp_path):
    folder = tmp_path / "new" / "caché"
    with ThreadPoolExecutor(8) as pool:
        outputs = pool.map(lambda _: run_python(ADD_ON_A_GPU, TILEWAVE_CACHE_DIR=str(folder)), range(8))
        assert list(outputs) == ["2 3 4"] * 8
    [entry] = folder.iterdir()
    assert (folder.stat().st_mode & 0o777, entry.stat().st_mode & 0o777) == (0o700, 0o600)

    whole = entry.read_bytes()
    entry.write_bytes(whole[:-200] + bytes(100) + b"\xff" * 100)
    assert run_python(ADD_ON_A_GPU, TILEWAVE_CACHE_DIR=str(folder)) == "2 3 4"
    assert entry.read_bytes()[-200:] == whole[-200:]


def every_family(x):
    spectrum = tw.fft.rfft(x)
    heads = x.reshape(4, -1, 32)
    frames = tw.signal.stft(x, 400, 160)
    return [
        *(spectrum, tw.abs(spectrum), tw.matmul(x, x.T), tw.attention(heads[:, :1], heads, heads)),
        *(frames, tw.signal.istft(frames, 400, 160), tw.signal.fftconvolve(x, x[:1, :50])),
    ]


def capture(home, call):
    """The results of a captured call, and a function that replays it."""
    if home == TORCH_GPU:
        graph, results = captured(call)
        return results, graph.replay
    cuda = home.require().cuda
    with cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture(cuda.runtime.streamCaptureModeRelaxed)  # CuPy's allocator allows no other.
        try:
            results = call()
        finally:
            graph = stream.end_capture()
    return results, graph.launch


@at(TORCH_GPU, CUPY)
def test_a_cuda_graph_of_first_calls_outlives_the_caches(home):
    values = noise((3, 128 * 1009), np.float32)
    x = home.put(np.zeros_like(values))
    tw.clear_plan_cache()
    results, replay = capture(home, lambda: every_family(x))
    tw.clear_plan_cache()
    tw.fft.rfft(x, n=128 * 1013)  # Its tables would take the place of any that were freed.
    x[...] = home.put(values)
    replay()
    for result, expected in zip(results, every_family(NUMPY.put(values)), strict=True):
        np.testing.assert_allclose(home.get(result), expected, atol=1e-4 * np.abs(expected).max())
