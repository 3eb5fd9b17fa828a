"""Fused pipelines on the GPU, beside torch.compile and the memory floor."""

import functools
from collections.abc import Iterator

from tilewave.bench import fusion_problems as problems
from tilewave.bench.harness import Case, Contender, Contest, gpu
from tilewave.bench.harness.dice import Dice

POINTS = 1 << 25
SAMPLES = 1 << 26


def _rows() -> dict[str, list[problems.Pipeline]]:
    return {
        "FFT pipelines": [
            problems.matched_filter(4096, POINTS),
            *(problems.causal_convolution(length, SAMPLES, "bfloat16") for length in (1024, 8192)),
            problems.spectrogram(400, 160, 64, 480000),
        ],
        "other sizes": [
            *(problems.matched_filter(length, POINTS) for length in (256, 3000, 16384, 1 << 20)),
            problems.causal_convolution(300, SAMPLES, "float32"),
            problems.causal_convolution(4096, SAMPLES, "float16"),
            problems.causal_convolution(32768, SAMPLES, "bfloat16"),
            problems.spectrogram(512, 128, 32, 800000),
            problems.spectrogram(2048, 512, 16, 1323000),
        ],
        "chains": [problems.elementwise_chain(16384, 4096, dtype) for dtype in ("float32", "bfloat16")],
        "dense layers": [
            problems.dense_layer(4096, 4096, 4096, "bfloat16"),
            problems.dense_layer(16384, 3072, 768, "bfloat16"),
        ],
        "signal functions": [
            problems.inverse_stft(400, 160, 64, 3001),
            problems.inverse_stft(2048, 512, 16, 2584),
            *(problems.convolution(64, 480000, taps) for taps in (127, 2000, 48000, 480000)),
        ],
    }


def _compile(pipeline: problems.Pipeline) -> None:
    pipeline.ours(*pipeline.tensors("cuda"))


def _set_up(pipeline: problems.Pipeline, compiles: bool) -> Contest:
    torch = gpu.require_torch()
    tensors = pipeline.tensors("cuda")
    distance = pipeline.distance(tensors)
    ours = functools.partial(pipeline.ours, *tensors)

    @functools.cache  # Not before its first use, since importing the compiler takes seconds.
    def peer() -> functools.partial[object]:
        if not compiles:
            return functools.partial(pipeline.in_torch, *tensors)
        torch.compiler.reset()
        compiled = torch.compile(pipeline.in_torch, dynamic=False, options={"compile_threads": 1})
        return functools.partial(compiled, *tensors)

    return Contest(
        Contender("tilewave", gpu.timer(ours), lambda: distance(ours())),
        [
            Contender(
                "torch.compile" if compiles else "PyTorch",
                gpu.timer(lambda: peer()()),
                lambda: distance(peer()()),
            )
        ],
        gpu.floor(sum(x.nbytes for x in [*tensors, ours()])),
        pipeline.tolerance,
    )


def cases() -> Iterator[Case]:
    gpu.require_torch()
    for row, pipelines in _rows().items():
        compiles = row != "signal functions"  # There torch.compile finds nothing to fuse.
        for pipeline in pipelines:
            set_up = functools.partial(_set_up, pipeline, compiles)
            yield Case(row, pipeline.name, set_up, functools.partial(_compile, pipeline))


def draw(dice: Dice) -> Case:
    """Beside PyTorch's eager operations, since torch.compile would take seconds for each case."""
    gpu.require_torch()
    pipeline = problems.drawn(dice, dice.scale(1 << 14, SAMPLES), "bfloat16")
    set_up = functools.partial(_set_up, pipeline, compiles=False)
    return Case("drawn", pipeline.name, set_up, functools.partial(_compile, pipeline), 7)
