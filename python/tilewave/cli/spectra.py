"""The arithmetic of `tilewave spectrogram`."""

import math
import timeit
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

import tilewave as tw

Samples: TypeAlias = NDArray[np.float32]

FRAME_SECONDS = 0.05
LONGEST_FRAME = 1 << 14
MOST_COLUMNS = 2400  # More would not fit the picture's pixels.
PIECE_POINTS = 1 << 24  # Bounds the memory of the spectra, however long the recording is.
BLACKMAN_HARRIS = (0.35875, -0.48829, 0.14128, -0.01168)


@tw.fuse
def _power_spectra(x: Any, window: Any, hop: int) -> Any:
    """[channels, bins, frames]. Neither the frames nor their complex spectra reach memory."""
    return tw.abs(tw.signal.stft(x, window.shape[0], hop, window=window, center=False)) ** 2


class Analysis:
    """Short-time power spectra of [channels, samples], with frames centred from the first sample on."""

    def __init__(self, samples: Samples, rate: int, device: str):
        self.device = device
        self.length = min(max(16, round(FRAME_SECONDS * rate)), LONGEST_FRAME)  # 2205 points at 44.1 kHz.
        # Frames overlap by half at least, so that no sound falls between two.
        self._hop = min(max(self.length // 8, math.ceil(samples.shape[1] / MOST_COLUMNS)), self.length // 2)
        self._frames = samples.shape[1] // self._hop + 1
        self._frames_per_column = math.ceil(self._frames / MOST_COLUMNS)
        self._samples = samples

        # Float files may go far beyond full scale, where their power would overflow.
        self._peak = max(1.0, float(samples.max()), -float(samples.min()))
        angles = np.linspace(0, 2 * np.pi, self.length, endpoint=False)
        window = np.cos(np.outer(angles, range(len(BLACKMAN_HARRIS)))) @ BLACKMAN_HARRIS
        self._window = (window * 2 / window.sum()).astype(np.float32)  # A full sine peaks at 1.

    def _pieces(self) -> Iterator[Samples]:
        """The samples of whole columns, with zeros beyond the recording's ends."""
        channels, count = self._samples.shape
        step = self._frames_per_column * math.ceil(
            PIECE_POINTS / (channels * self.length * self._frames_per_column)
        )
        for first in range(0, self._frames, step):
            start = first * self._hop - self.length // 2
            stop = start + (min(step, self._frames - first) - 1) * self._hop + self.length
            inside = self._samples[:, max(start, 0) : stop] / np.float32(self._peak)
            yield np.pad(inside, [(0, 0), (max(-start, 0), max(stop - count, 0))])

    def decibels(self) -> NDArray[np.float64]:
        """[bins, columns], relative to full scale: the loudest of the frames in each column."""
        window = tw.asarray(self._window, self.device)
        columns = []
        for piece in self._pieces():
            # Channels are added as power, because adding their samples would cancel whatever is out of phase.
            power = _power_spectra(tw.asarray(piece, self.device), window, self._hop).numpy().mean(axis=0)
            columns.append(
                np.maximum.reduceat(power, np.arange(0, power.shape[1], self._frames_per_column), axis=1)
            )
        levels: NDArray[np.float64] = 10 * np.log10(np.maximum(np.hstack(columns, dtype=np.float64), 1e-20))
        return levels + 20 * math.log10(self._peak)

    def comparison(self) -> str:
        """The best time and the error of tilewave and of SciPy, on the first piece."""
        import scipy.fft

        piece = next(self._pieces())
        threads = tw.get_num_threads()

        def with_scipy(samples: Any = piece) -> Any:
            frames = np.lib.stride_tricks.sliding_window_view(samples, self.length, axis=1)[:, :: self._hop]
            return np.square(np.abs(scipy.fft.rfft(frames * self._window, workers=threads))).swapaxes(1, 2)

        x, window, marker = (tw.asarray(array, self.device) for array in (piece, self._window, [0]))

        def with_tilewave() -> Any:
            power = _power_spectra(x, window, self._hop)
            marker.numpy()  # A GPU call returns once it is queued. Fetching any array waits for it.
            return power

        exact = with_scipy(piece.astype(np.float64))
        size = np.linalg.norm(exact) or 1.0  # Silence has no size to be relative to.
        lines = [f"power spectra of {exact.shape[0] * exact.shape[2]} frames, with {threads} CPU threads"]
        for name, work, result in (
            (f"tilewave on {self.device}", with_tilewave, with_tilewave().numpy()),
            ("SciPy on cpu", with_scipy, with_scipy()),
        ):
            milliseconds = 1e3 * min(timeit.repeat(work, number=1, repeat=5))
            error = np.linalg.norm(result - exact) / size
            lines.append(f"{name:<19}{milliseconds:9.3f} ms   relative error {error:.1e}")
        return "\n".join(lines)
