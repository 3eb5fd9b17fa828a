"""Fused pipelines on one CPU thread, beside SciPy with NumPy, and PyTorch."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import tilewave as tw
from tilewave.bench import fusion_problems as problems
from tilewave.bench.harness import Case, Contender, Contest, Unavailable, cpu
from tilewave.bench.harness.dice import Dice

POINTS = 1 << 22
SAMPLES = 1 << 22


def _rows() -> dict[str, list[problems.Pipeline]]:
    return {
        "FFT pipelines": [
            problems.matched_filter(4096, POINTS),
            *(problems.causal_convolution(length, SAMPLES, "float32", 64) for length in (1024, 8192)),
            problems.spectrogram(400, 160, 8, 480000),
        ],
        "other sizes": [
            *(problems.matched_filter(length, POINTS) for length in (256, 3000, 1 << 18)),
            problems.causal_convolution(300, SAMPLES, "float32", 64),
            problems.spectrogram(2048, 512, 2, 1323000),
        ],
        "chains": [problems.elementwise_chain(1024, 4096, "float32")],
        "dense layers": [problems.dense_layer(2048, 1536, 384, "float32")],
        "signal functions": [
            problems.inverse_stft(400, 160, 8, 3001),
            *(problems.convolution(8, 480000, taps) for taps in (127, 48000)),
        ],
    }


def _set_up(pipeline: problems.Pipeline) -> Contest:
    tw.set_num_threads(1)
    problems.torch.set_num_threads(1)
    tensors = pipeline.tensors("cpu")
    arrays = [x.numpy() for x in tensors]
    distance = pipeline.distance(tensors)

    def contender(name: str, function: Callable[..., Any], inputs: list[Any]) -> Contender:
        run = functools.partial(function, *inputs)
        return Contender(name, cpu.timer(run), lambda: distance(run()))

    peers = [contender("PyTorch", pipeline.in_torch, tensors)]
    if pipeline.in_scipy and problems.scipy:
        peers.insert(0, contender("SciPy", pipeline.in_scipy, arrays))
    moved = sum(x.nbytes for x in [*arrays, pipeline.ours(*arrays)])
    return Contest(contender("tilewave", pipeline.ours, arrays), peers, cpu.floor(moved), pipeline.tolerance)


def cases() -> Iterator[Case]:
    if problems.torch is None:
        raise Unavailable("it needs PyTorch")
    for row, pipelines in _rows().items():
        for pipeline in pipelines:
            yield Case(row, pipeline.name, functools.partial(_set_up, pipeline), repeats=7)


def draw(dice: Dice) -> Case:
    if problems.torch is None:
        raise Unavailable("it needs PyTorch")
    pipeline = problems.drawn(dice, dice.scale(1 << 14, SAMPLES), "float32")
    return Case("drawn", pipeline.name, functools.partial(_set_up, pipeline), repeats=3)
