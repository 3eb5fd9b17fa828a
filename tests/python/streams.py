"""Side streams: keeping them busy, and capturing them."""

from homes import CUPY, TORCH_GPU


def side_stream(home):
    """A context in which a stream that ignores the default one is current."""
    module = home.require()
    return module.cuda.Stream(non_blocking=True) if home == CUPY else module.cuda.stream(module.cuda.Stream())


def delay(home, cycles=100_000_000):
    """Keeps the current stream of `home` busy for some cycles: by default, tens of milliseconds."""
    if home == CUPY:
        body = "for (long long start = clock64(); clock64() - start < cycles;);"
        home.require().RawKernel(f'extern "C" __global__ void spin(long long cycles) {{ {body} }}', "spin")(
            (1,), (1,), (cycles,)
        )
    else:
        home.require().cuda._sleep(cycles)


def captured(call):
    """A CUDA graph of PyTorch's that holds `call`, and its results."""
    cuda = TORCH_GPU.require().cuda
    graph = cuda.CUDAGraph()
    # JAX polls its streams from a thread of its own, which would spoil a capture in the global mode.
    with cuda.graph(graph, capture_error_mode="thread_local"):
        results = call()
    return graph, results
