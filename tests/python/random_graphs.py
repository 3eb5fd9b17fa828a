"""Seeded random functions of tilewave's operations, which run fused or step by step."""

import contextlib
import functools
import math
import random
from collections.abc import Callable
from dataclasses import dataclass

import ml_dtypes
import numpy as np

import tilewave as tw
from spectra import TRIG, noise

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
FLOATS = ["float32"] * 4 + ["complex64"] * 3 + ["float16", BFLOAT16, "float64", "complex128"]
DTYPES = [*FLOATS, "bool", "int8", "uint8", "int16", "int32", "uint32", "int64", "uint64"]
# These change a small error by no more than a factor, so they can follow a step that is not exact.
SMOOTH = {
    1: ["negative", "abs", "conj", "real", "imag"],
    2: ["add", "subtract", "multiply", "multiply", "maximum"],
}
ROUGH = {
    1: ["sqrt", "exp", "log", "log10", "tanh", "sigmoid", "gelu", "logical_not"],
    2: [
        "divide",
        "floor_divide",
        "trunc_divide",
        "remainder",
        "pow",
        "minimum",
        "equal",
        "not_equal",
        "less",
        "less_equal",
        "greater",
        "greater_equal",
        "logical_and",
        "logical_or",
        "logical_xor",
    ],
    3: ["where"],
}
SHORT = [1, 2, 3, 4, 5, 8, 17]
LONG = [1, 2, 7, 16, 30, 64, 83, 100, 128, 257, 360, 1024]
MOST_ELEMENTS = 1 << 18
REFUSALS = TypeError, ValueError, IndexError


@dataclass(frozen=True)
class Step:
    text: str
    function: Callable
    operands: list[int]
    is_view: bool


def epsilon(dtype):
    return float(ml_dtypes.finfo(dtype).eps)


class RandomGraph:
    """Values are numbered as they are made. Each is an input, which is an array, or a Step."""

    def __init__(self, seed, moves, length, extents=LONG):
        self.random = random.Random(seed)
        self.extents = extents
        self.nodes, self.values, self.is_exact = [], [], []
        shape = [*self.random.choices(SHORT, k=self.random.randint(0, 2)), self.random.choice(extents)]
        if self.random.random() < 0.2:
            self.random.shuffle(shape)
        while math.prod(shape) > MOST_ELEMENTS:
            shape.remove(min(shape))
        self.input(shape, self.random.choice(DTYPES))
        while sum(isinstance(node, Step) for node in self.nodes) < length:
            latest = max(i for i, node in enumerate(self.nodes) if i == 0 or isinstance(node, Step))
            start = latest if self.random.random() < 0.85 else self.random.randrange(len(self.nodes))
            self.random.choice(moves)(self, start)
        steps = [i for i, node in enumerate(self.nodes) if isinstance(node, Step)]
        self.results = [steps[-1], *self.random.choices(range(steps[-1]), k=self.random.choice([0, 0, 1, 2]))]

    def __str__(self):
        lines = []
        for number, (node, value) in enumerate(zip(self.nodes, self.values, strict=True)):
            text = node.text.format(*(f"v{i}" for i in node.operands)) if isinstance(node, Step) else "input"
            lines.append(f"v{number} = {text}  # {value.dtype}{list(value.shape)}, strides {value.strides}")
        return "\n".join([*lines, f"return {self.results}"])

    @property
    def inputs(self):
        return [node for node in self.nodes if not isinstance(node, Step)]

    def function(self, *inputs, run=lambda step, operands, number: step.function(*operands)):
        values, inputs = [], iter(inputs)
        for number, node in enumerate(self.nodes):
            is_step = isinstance(node, Step)
            values.append(run(node, [values[i] for i in node.operands], number) if is_step else next(inputs))
        return [values[i] for i in self.results]

    def step_by_step(self, home):
        """Exact steps run at `home`, since their bits may depend on the device. The others need not."""

        def run(step, operands, number):
            if step.is_view or not self.is_exact[number]:
                return np.asarray(step.function(*operands))
            return home.get(step.function(*map(home.put, operands)))

        return self.function(*self.inputs, run=run)

    def tolerances(self):
        """For each result, how far rounding errors in its steps can move it. None if it must be exact."""

        def run(step, operands, number):
            value = np.asarray(step.function(*operands))
            if self.is_exact[number] or step.is_view:
                return value
            size = epsilon(value.dtype) * float(np.abs(value).max(initial=0))
            return np.asarray(value + 4 * size * noise(value.shape, value.dtype, number)).astype(value.dtype)

        moved = self.function(*self.inputs, run=run)
        return [
            None
            if self.is_exact[i]
            else 8 * distance(other, self.values[i]) + 8 * epsilon(other.dtype) * distance(other, 0)
            for i, other in zip(self.results, moved, strict=True)
        ]

    def _append(self, node, value, is_exact):
        self.nodes.append(node)
        self.values.append(value)
        self.is_exact.append(is_exact)
        return len(self.nodes) - 1

    def input(self, shape, dtype):
        seed = self.random.getrandbits(32)
        layout = self.random.choice(["dense"] * 4 + ["transposed", "reversed"]) if shape else "dense"
        array = np.asarray(noise((*shape, 2) if layout == "reversed" else tuple(shape), dtype, seed))
        if array.dtype.kind in "iu" and self.random.random() < 0.7:
            array = np.asarray(array % 7)
        if layout != "dense":
            array = np.asfortranarray(array) if layout == "transposed" else array[..., ::-1, 0]
        return self._append(array, array, is_exact=True)

    def step(self, text, function, *operands, is_exact=True, is_view=False):
        """The new value's number, or None if the step is not valid or leaves errors without a bound."""
        if None in operands:
            return None
        arrays = [self.values[i] for i in operands]
        with contextlib.suppress(*REFUSALS):  # Tracing gives the size without the memory.
            if tw.fuse(lambda *x: function(*x).size)(*arrays) > MOST_ELEMENTS:
                return None
        try:
            value = np.asarray(function(*arrays))
        except REFUSALS:
            return None
        is_exact = is_exact and all(self.is_exact[i] for i in operands)
        if not (is_exact or all(map(is_moderate, [value, *arrays]))):
            return None
        if value.size > 4 and (value == value.flat[0]).all() and self.random.random() < 0.9:
            return None  # It would hide most mistakes before it.
        return self._append(Step(text, function, list(operands), is_view), value, is_exact)

    def partner(self, start):
        """A value that broadcasts with `start`: an earlier one if there is such, or a new input."""
        shape = self.values[start].shape
        earlier = [
            i for i, value in enumerate(self.values) if value.shape == shape[len(shape) - value.ndim :]
        ]
        if self.random.random() < 0.4:
            return self.random.choice(earlier)
        extents = [self.random.choice([n, n, n, 1] if n > 1 else [1, 1, 3]) for n in shape]
        dtype = self.values[start].dtype if self.random.random() < 0.6 else self.random.choice(DTYPES)
        return self.input(extents[self.random.randint(0, len(shape)) :], dtype)

    def axis(self, start):
        return self.random.choice([-1, -1, self.random.randrange(max(1, self.values[start].ndim))])


def distance(a, b):
    return float(np.abs(np.asarray(a, np.complex128) - np.asarray(b, np.complex128)).max(initial=0))


def is_moderate(array):
    """Whether a small error cannot make it overflow."""
    return distance(array, 0) < (1e4 if array.dtype == np.float16 else 1e12)


def elementwise(graph, start):
    arity = graph.random.choice([1, 1, 2, 2, 2, 3])
    is_number = arity == 2 and graph.random.random() < 0.3
    operands = [start, *(graph.partner(start) for _ in range(0 if is_number else arity - 1))]
    names = SMOOTH.get(arity, []) + (ROUGH[arity] if all(graph.is_exact[i] for i in operands) else [])
    if not names:
        return
    name = graph.random.choice(names)
    if is_number:
        number = graph.random.choice([2, 3, -1, 0.5, 1.7, True, 0.5 - 2j])
        if graph.random.random() < 0.5:
            graph.step(f"{name}({{}}, {number})", lambda x: getattr(tw, name)(x, number), start)
        else:
            graph.step(f"{name}({number}, {{}})", lambda x: getattr(tw, name)(number, x), start)
    else:
        graph.random.shuffle(operands)
        graph.step(f"{name}({', '.join(['{}'] * arity)})", getattr(tw, name), *operands)


def cast(graph, start):
    dtype = np.dtype(graph.random.choice(DTYPES if graph.is_exact[start] else FLOATS))
    graph.step(f"astype({{}}, {dtype})", lambda x: tw.astype(x, dtype), start)


def view(graph, start):
    shape = graph.values[start].shape
    if graph.random.random() < 0.3:
        axes = graph.random.sample(range(len(shape)), len(shape))
        graph.step(f"{{}}.transpose({axes})", lambda x: x.transpose(axes), start, is_view=True)
        return

    def item(extent):
        ends = [graph.random.choice([None, end]) for end in (extent // 3, -(extent // 4) or None)]
        step = graph.random.choice([None, None, None, 2, 3, -1, -2])
        if extent and graph.random.random() < 0.08:
            return graph.random.randrange(-extent, extent)
        return slice(*(ends[::-1] if (step or 1) < 0 else ends), step)

    index = [item(extent) for extent in shape[graph.random.randint(0, max(0, len(shape) - 1)) :]]
    if len(shape) < 4 and graph.random.random() < 0.2:
        index.insert(graph.random.randint(0, len(index)), None)
    graph.step(f"{{}}[..., {str(index)[1:]}", lambda x: x[(..., *index)], start, is_view=True)


def call(graph, function, *operands, is_exact=False, **options):
    listed = ", ".join([*["{}"] * len(operands), *(f"{name}={value!r}" for name, value in options.items())])
    return graph.step(
        f"{function.__name__}({listed})", functools.partial(function, **options), *operands, is_exact=is_exact
    )


def shift(graph, start):
    function = graph.random.choice([tw.fft.fftshift, tw.fft.ifftshift])
    call(graph, function, start, is_exact=True, axes=graph.random.choice([None, graph.axis(start)]))


def transform(graph, start):
    kind = graph.random.choice(["fft", "ifft", "rfft", "irfft"] * 3 + ["hfft", "ihfft", *TRIG])
    options = {"norm": graph.random.choice([None, "ortho", "forward"])}
    if kind in TRIG:
        options["type"] = graph.random.randint(1, 4)
    if graph.random.random() < 0.2:
        call(
            graph,
            getattr(tw.fft, kind + "n"),
            start,
            axes=graph.random.choice([(-2, -1), (-1, 0)]),
            **options,
        )
    else:
        n = graph.random.choice([None, None, graph.random.choice(graph.extents)])
        call(graph, getattr(tw.fft, kind), start, n=n, axis=graph.axis(start), **options)


def round_trip(graph, start):
    value, axis = graph.values[start], graph.axis(start)
    if not value.ndim:
        return
    n = graph.random.choice([value.shape[axis], 2 * value.shape[axis], graph.random.choice(graph.extents)])
    is_real = value.dtype.kind != "c" and graph.random.random() < 0.8
    forward, inverse = (tw.fft.rfft, tw.fft.irfft) if is_real else (tw.fft.fft, tw.fft.ifft)
    spectrum = call(graph, forward, start, n=n, axis=axis)
    if spectrum is not None:
        call(graph, inverse, call(graph, tw.multiply, spectrum, graph.partner(spectrum)), n=n, axis=axis)


def product(graph, start):
    value = graph.values[start]
    if not value.ndim or value.dtype.kind == "c":
        return
    dtype = value.dtype if value.dtype.kind not in "biu" else "float32"
    other = graph.random.choice([*SHORT, 64, 100])
    if value.ndim > 1 and graph.random.random() < 0.3:
        call(graph, tw.matmul, graph.input([other, value.shape[-2]], dtype), start)
    else:
        call(
            graph,
            tw.matmul,
            start,
            graph.input([value.shape[-1], other][: graph.random.choice([1, 2, 2, 2])], dtype),
        )


def short_time(graph, start):
    n_fft = graph.random.choice([4, 9, 16, 50])
    options = {"n_fft": n_fft, "hop_length": graph.random.randint(1, n_fft)}
    pad_mode = graph.random.choice(["reflect", "constant", "replicate", "circular"])
    bins = call(graph, tw.signal.stft, start, pad_mode=pad_mode, **options)
    if bins is not None and graph.random.random() < 0.5:
        call(graph, tw.signal.istft, call(graph, tw.multiply, bins, graph.partner(bins)), **options)


def convolution(graph, start):
    if rank := graph.values[start].ndim:
        taps = graph.input([1] * (rank - 1) + [graph.random.choice([1, 3, 8, 33])], "float32")
        call(
            graph,
            tw.signal.fftconvolve,
            start,
            taps,
            mode=graph.random.choice(["full", "same", "valid"]),
            axes=-1,
        )


POINTWISE = [elementwise] * 6 + [cast] * 2 + [view] * 2 + [shift]
FAMILIES = {
    "elementwise": POINTWISE,
    "transforms": POINTWISE + [transform] * 3 + [round_trip] * 2,
    "products": POINTWISE + [product] * 4,
    "everything": [*POINTWISE, transform, round_trip, product, short_time, short_time, convolution],
}
