"""Writes the sound that `make demo` draws to the named file."""

import sys
from typing import Any

import numpy as np
import soundfile
from numpy.typing import NDArray

RATE = 44100


def make_signal(rate: int, seconds: float) -> NDArray[np.float64]:
    """Plucked notes under a voice with vibrato and two crossing sweeps."""
    t = np.arange(int(rate * seconds)) / rate

    def tone(hertz: NDArray[np.float64], harmonics: int = 1) -> Any:
        phase = 2 * np.pi * np.cumsum(hertz) / rate
        return sum(np.sin(k * phase) / k**1.5 for k in range(1, harmonics + 1))

    signal = 2e-4 * np.random.default_rng(0).standard_normal(t.size)
    for beat, semitones in enumerate([0, 7, 12, 15, 19, 15, 12, 7, -2, 5, 10, 14, 17, 14, 10, 5]):
        age = np.maximum(t - 0.3 - 0.68 * beat, 0)
        envelope = (1 - np.exp(-200 * age)) * np.exp(-6 * age)
        signal += 0.3 * envelope * tone(np.full(t.size, 220 * 2 ** (semitones / 12)), harmonics=8)
    swell = np.sin(np.pi * t / seconds) ** 2
    signal += 0.05 * swell**2 * tone(1900 + 500 * np.sin(t) + 60 * swell * np.sin(14 * t), harmonics=5)
    signal += 0.04 * swell * (tone(150 * 120 ** (t / seconds)) + tone(18000 / 120 ** (t / seconds)))
    return signal


if __name__ == "__main__":
    soundfile.write(sys.argv[1], make_signal(RATE, seconds=12), RATE, "PCM_24")
