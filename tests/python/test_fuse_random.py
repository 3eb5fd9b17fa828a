"""Random graphs give the same results fused and step by step."""

import os

import numpy as np
import pytest

import tilewave as tw
from homes import ARRAY_GPU, NUMPY, is_emulated
from random_graphs import FAMILIES, RandomGraph, distance

# Lengths that take several passes, or a cluster of blocks.
VERY_LONG = [4096, 10007, 16384, 48000, 65536]
SEEDS = int(os.environ.get("TILEWAVE_TEST_SEEDS", "0"))
"""For a longer search: how many graphs of each family to try."""


def bits(array):
    """Which NaN an operation gives is left open."""
    parts = np.stack([array.real, array.imag]) if array.dtype.kind == "c" else array
    return np.where(parts != parts, np.ones((), parts.dtype), parts).tobytes(), (parts != parts).tobytes()


def check(graph, home):
    results = tw.fuse(graph.function)(*(x if home == NUMPY else home.put(x) for x in graph.inputs))
    expected = graph.step_by_step(home)
    for result, wanted, tolerance in zip(map(home.get, results), expected, graph.tolerances(), strict=True):
        assert (result.dtype, result.shape) == (wanted.dtype, wanted.shape), str(graph)
        if tolerance is not None:
            assert distance(result, wanted) <= tolerance, str(graph)
        else:
            assert bits(result) == bits(wanted), str(graph)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("length", [2, 5, 12])
def test_on_the_cpu(family, length):
    for seed in range(SEEDS or 60):
        check(RandomGraph(f"{family} {length} {seed}", FAMILIES[family], length), NUMPY)


def test_long_transforms_on_the_cpu():
    for seed in range(SEEDS or 20):
        check(RandomGraph(seed, FAMILIES["transforms"], 5, VERY_LONG), NUMPY)


@pytest.mark.gpu
@pytest.mark.parametrize("family", [*FAMILIES, "long transforms"])
@pytest.mark.parametrize("seed", range(SEEDS or 24))
def test_on_a_gpu(family, seed):
    is_long = family == "long transforms"
    if is_emulated() and not SEEDS and (seed > 0 or is_long):
        pytest.skip("the emulator takes a second to compile a kernel")
    shape = (FAMILIES["transforms"], 4, VERY_LONG) if is_long else (FAMILIES[family], 5)
    check(RandomGraph(f"{family} {seed}", *shape), ARRAY_GPU)
