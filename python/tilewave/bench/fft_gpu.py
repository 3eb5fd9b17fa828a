"""FFTs on the GPU, beside bare cuFFT: CuPy's plans, made ahead, writing to an output that exists."""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.fft

import tilewave as tw
from tilewave.bench.harness import Case, Contender, Contest, gpu, optional_module, relative_error
from tilewave.bench.harness.dice import Dice

POINTS = 1 << 25
MOST_POINTS = 1 << 27

# Each kind has its usual lengths, then as many others, which show whether a rule was tuned or only a size.
COMPLEX64_LENGTHS = {
    "13-smooth to 16384": (
        (64, 360, 1000, 1024, 1920, 3003, 4096, 6561, 10000, 16384),
        (48, 256, 625, 1331, 2048, 2310, 5040, 8192, 12288, 15625),
    ),
    "13-smooth to 131072": ((48000, 65536), (44100, 131072)),
    "longer": ((1 << 20, 1 << 24), (1_000_000, 1 << 22)),
    "Rader": ((17, 102, 257, 1009, 4001), (37, 194, 641, 2017, 7681)),
    "Bluestein": ((83, 509, 2039, 4093, 10007, 100003), (167, 719, 1543, 3119, 12011, 50021)),
}
COMPLEX128_LENGTHS = ((1000, 1024, 1009, 2039), (720, 4096, 257, 1019))
REAL_LENGTHS = ((400, 1024, 4096, 48000, 1 << 20), (512, 1001, 6000, 44100, 1 << 18))
PLANES = (
    ((64, 64), (256, 256), (1080, 1920), (256, 256, 256)),
    ((32, 32), (120, 100), (512, 512), (720, 1280), (96, 96, 96)),
)
STRIDED = (((32, 1024, 1024),), ((16, 1080, 1920), (2, 256, 65536)))
REAL_PLANES = ((64, 64), (256, 256), (1080, 1920))
COSINES = ((1000,), (4096,), (65536,), (8, 8), (256, 256))
SMALL_BATCHES = ((1, 1024), (64, 1000), (8, 4096), (16, 1009), (4, 10007), (1, 65536), (1, 1 << 20))


@dataclass(frozen=True)
class Problem:
    """`kind` along the middle axes of (rows, *outer, n, columns) points."""

    kind: str
    n: int
    rows: int
    columns: int = 1
    bits: int = 32
    outer: tuple[int, ...] = ()
    is_drawn: bool = False

    @property
    def lengths(self) -> tuple[int, ...]:
        return (*self.outer, self.n)

    @property
    def axes(self) -> tuple[int, ...]:
        return tuple(range(1, len(self.lengths) + 1))

    def array(self, reals: Any, is_input: bool) -> Any:
        """The input or the output, as a view of the flat tensor `reals`."""
        torch = gpu.require_torch()
        is_real = self.kind in ("dct", "rfft" if is_input else "irfft")
        shape = (
            self.rows,
            *self.outer,
            self.n if is_real or self.kind == "fft" else self.n // 2 + 1,
            self.columns,
        )
        flat = reals if is_real else torch.view_as_complex(reals.view(-1, 2))
        return flat[: math.prod(shape)].view(shape)

    def run(self, x: Any, out: Any) -> None:
        getattr(tw.fft, f"{self.kind}n")(x, s=self.lengths, axes=self.axes, out=out)


@functools.cache
def _memory(bits: int, points: int = POINTS) -> tuple[Any, Any]:
    """Noise and room for a result, shared by every case. Half spectra take a little over `points`."""
    torch = gpu.require_torch()
    generator = torch.Generator("cuda").manual_seed(0)
    dtype = getattr(torch, f"float{bits}")
    noise = torch.randn(2 * (points + points // 16), dtype=dtype, device="cuda", generator=generator)
    return noise, torch.empty_like(noise)


def _arrays(problem: Problem) -> tuple[Any, Any]:
    noise, room = _memory(problem.bits, MOST_POINTS) if problem.is_drawn else _memory(problem.bits)
    return problem.array(noise, is_input=True), problem.array(room, is_input=False)


def _sample(problem: Problem, array: Any) -> Any:
    """Rows from both ends and between, on the host: a wider reference of all would take minutes."""
    count = min(problem.rows, max(1, (1 << 16) // (math.prod(problem.lengths) * problem.columns)))
    return array[np.linspace(problem.rows - 1, 0, count, dtype=int).tolist()].cpu().numpy()


@functools.cache
def _reference(problem: Problem) -> Any:
    x = _sample(problem, _arrays(problem)[0])
    wider = np.promote_types(x.dtype, np.float64 if problem.bits == 32 else np.longdouble)
    return getattr(scipy.fft, f"{problem.kind}n")(x.astype(wider), s=problem.lengths, axes=problem.axes)


def _cufft_plan(problem: Problem) -> Any:
    cufft = optional_module("cupy").cuda.cufft
    name = {"fft": ("C2C", "Z2Z"), "rfft": ("R2C", "D2Z"), "irfft": ("C2R", "Z2D")}[problem.kind][
        problem.bits // 64
    ]
    code = getattr(cufft, f"CUFFT_{name}")
    if problem.outer:
        dense = (None, 1, 0)
        return cufft.PlanNd(
            problem.lengths, *dense, *dense, code, problem.rows, "C", len(problem.outer), None
        )
    if problem.columns == 1:
        return cufft.Plan1d(problem.n, code, problem.rows)
    # cuFFT has one batch stride, so this plan transforms the columns of one row.
    side = ((problem.n,), problem.columns, 1)
    return cufft.PlanNd((problem.n,), *side, *side, code, problem.columns, "C", 0, None)


def _cufft(problem: Problem, x: Any, out: Any) -> Contender:
    cupy = optional_module("cupy")
    plan = _cufft_plan(problem)
    source = x.clone()

    def restore() -> None:
        """cuFFT's irfft overwrites its input, and needs the ends of a spectrum to be Hermitian."""
        source.copy_(x)
        for end in (0, -1) if problem.n % 2 == 0 else (0,):
            mirror = bins = x[..., end, :]
            for axis in problem.axes[:-1]:
                mirror = mirror.flip(axis).roll(1, axis)
            source[..., end, :] = (bins + mirror.conj()) / 2

    pairs = [(source, out)] if problem.columns == 1 else zip(source, out, strict=True)
    views = [(cupy.from_dlpack(a), cupy.from_dlpack(b)) for a, b in pairs]
    before = restore if problem.kind == "irfft" else None

    def run() -> None:
        for a, b in views:
            plan.fft(a, b, cupy.cuda.cufft.CUFFT_FORWARD)

    def error() -> float:
        if before:
            before()
        run()
        if problem.kind == "irfft":
            # Bare cuFFT does not normalise, and is not charged for it.
            out.div_(math.prod(problem.lengths))
        return relative_error(_sample(problem, out), _reference(problem))

    return Contender("cuFFT", gpu.timer(run, before), error)


def _has_cufft(problem: Problem) -> bool:
    return problem.kind != "dct" and optional_module("cupy") is not None


def _prepare(problem: Problem) -> None:
    problem.run(*_arrays(problem))
    _reference(problem)
    if _has_cufft(problem):
        _cufft_plan(problem)  # cuFFT keeps the kernels that it compiles or loads for a plan.


def _set_up(problem: Problem) -> Contest:
    torch = gpu.require_torch()
    x, out = _arrays(problem)
    peer_out = torch.empty_like(out)
    peers = [_cufft(problem, x, peer_out)] if _has_cufft(problem) else []
    if problem.columns > 1:  # A launch for each row may not be the best that cuFFT can do.
        peers.append(Contender("PyTorch", gpu.timer(lambda: torch.fft.fft(x, dim=1))))
    run = functools.partial(problem.run, x, out)

    def error() -> float:
        """The error of the sampled rows, provided that every point is written and is near the peer's."""
        out.fill_(math.nan)
        run()
        if not out.isfinite().all():
            return math.nan
        if peers and peers[0].error:
            peers[0].error()
            if (out - peer_out).abs().max() > 1e-4 * peer_out.abs().max():
                return math.inf
        return relative_error(_sample(problem, out), _reference(problem))

    ours = Contender("tilewave", gpu.timer(run), error)
    return Contest(ours, peers, gpu.floor(x.nbytes + out.nbytes), 6e-7 if problem.bits == 32 else 2e-15)


def _dense(kind: str, lengths: tuple[int, ...]) -> tuple[str, Problem]:
    rows = (1 if kind == "fft" else 2) * POINTS // math.prod(lengths)
    return f"{kind} {'x'.join(map(str, lengths))}", Problem(kind, lengths[-1], rows, outer=lengths[:-1])


def _problems() -> Iterator[tuple[str, str, Problem]]:
    for which, suffix in enumerate(("", ", other lengths")):
        for row, lengths in COMPLEX64_LENGTHS.items():
            for n in lengths[which]:
                yield row + suffix, f"n={n}", Problem("fft", n, POINTS // n)
        for n in COMPLEX128_LENGTHS[which]:
            yield "complex128" + suffix, f"n={n}", Problem("fft", n, POINTS // n, bits=64)
        for kind in ("rfft", "irfft"):
            for n in REAL_LENGTHS[which]:
                yield "real" + suffix, f"{kind} n={n}", Problem(kind, n, 2 * POINTS // n)
        for plane in PLANES[which]:
            yield "N-d, strided axes" + suffix, *_dense("fft", plane)
        for rows, n, columns in STRIDED[which]:
            yield (
                "N-d, strided axes" + suffix,
                f"axis 1 of {rows}x{n}x{columns}",
                Problem("fft", n, rows, columns),
            )
    for kind in ("rfft", "irfft"):
        for plane in REAL_PLANES:
            yield "real planes", *_dense(kind, plane)
    for cosines in COSINES:
        yield "cosines", *_dense("dct", cosines)
    for rows, n in SMALL_BATCHES:
        yield "small batches", f"{rows} of n={n}", Problem("fft", n, rows)


def cases() -> Iterator[Case]:
    # These come first, so that the preparing threads share one copy of each.
    for bits in (32, 64):
        _memory(bits)
    if cupy := optional_module("cupy"):
        cupy.cuda.cufft.getVersion()
    for row, name, problem in _problems():
        yield Case(row, name, functools.partial(_set_up, problem), functools.partial(_prepare, problem))


def draw(dice: Dice) -> Case:
    kind, bits = dice.choice(("fft", "fft", "rfft", "irfft")), 64 if dice.chance(0.15) else 32
    _memory(bits, MOST_POINTS)
    points = dice.scale(1 << 10, MOST_POINTS)
    rank = dice.choices((1, 2, 3), weights=(15, 4, 1))[0]
    longest = int(min(points, 1 << 22) ** (1 / rank))
    *outer, n = (dice.transform_length(4, max(4, longest)) for _ in range(rank))
    count = max(1, points // (n * math.prod(outer)))
    is_strided = kind == "fft" and rank == 1 and count > 1 and dice.chance(0.25)
    rows, columns = (1, count) if is_strided else (count, 1)
    problem = Problem(kind, n, rows, columns, bits, tuple(outer), is_drawn=True)
    name = f"{kind} {count} {'columns ' * is_strided}of {'x'.join(map(str, problem.lengths))}, {bits} bits"
    return Case("drawn", name, functools.partial(_set_up, problem), functools.partial(_prepare, problem), 7)
