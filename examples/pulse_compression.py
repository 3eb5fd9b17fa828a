"""Find radar echoes that lie below the noise, from a receiver's int16 samples, in one fused function."""

import argparse
from pathlib import Path
from typing import Any

import matplotlib.figure
import numpy as np

import tilewave as tw

PULSES, SAMPLES, CHIRP = 64, 4096, 1024
TARGETS = [
    (600, 0, 900),
    (1480, 11, 350),
    (1500, -7, 350),
    (2600, -20, 120),
]  # Delay, Doppler bin, amplitude.
NOISE = 1000


@tw.fuse
def compress(iq: Any, matched: Any) -> Any:
    """Correlates each pulse's [samples, (I, Q)] with the chirp. The integers are cast as they are loaded."""
    return tw.fft.ifft(tw.fft.fft(iq[..., 0] + 1j * iq[..., 1]) * matched)


@tw.fuse
def doppler_map(echoes: Any, taper: Any) -> Any:
    return 20 * tw.log10(abs(tw.fft.fftshift(tw.fft.fft(echoes * taper, axis=0), axes=0)))


def receive(chirp: Any) -> Any:
    signal = np.random.default_rng(0).normal(0, NOISE, (PULSES, SAMPLES, 2))
    for delay, doppler, amplitude in TARGETS:
        echo = amplitude * np.exp(2j * np.pi * doppler / PULSES * np.arange(PULSES))[:, None] * chirp
        signal[:, delay : delay + CHIRP] += np.stack([echo.real, echo.imag], axis=-1)
    return signal.round().astype(np.int16)


def peaks(decibels: Any) -> list[tuple[int, int]]:
    """The delay and Doppler bin of each point that is the highest around it and far above the noise."""
    around = np.lib.stride_tricks.sliding_window_view(np.pad(decibels, 8, "wrap"), (17, 17)).max(axis=(2, 3))
    rows, delays = np.nonzero((decibels == around) & (decibels > np.median(decibels) + 18))
    return sorted(zip(delays.tolist(), (rows - PULSES // 2).tolist(), strict=True))


def draw(iq: Any, echoes: Any, decibels: Any, path: Path) -> None:
    figure = matplotlib.figure.Figure(figsize=(10, 6.5), dpi=100, layout="constrained")
    raw, compressed, plane = figure.subplots(3, sharex=True, height_ratios=[1, 1, 2])
    raw.plot(iq[0, :, 0], linewidth=0.3, color="grey")
    raw.set(title="One pulse as received", ylabel="I (int16)")
    compressed.plot(np.abs(echoes[0]), linewidth=0.7)
    compressed.set(title="The same pulse, compressed", ylabel="amplitude")
    # An echo is narrower than a pixel, so each pixel shows the strongest of its samples.
    levels = decibels.reshape(PULSES, -1, 8).max(axis=2) - np.median(decibels)
    extent = (0, SAMPLES, -PULSES / 2 - 0.5, PULSES / 2 - 0.5)
    image = plane.imshow(levels, "magma", vmin=8, vmax=36, origin="lower", aspect="auto", extent=extent)
    plane.scatter(*zip(*peaks(decibels), strict=True), s=400, facecolors="none", edgecolors="white")
    plane.set(title=f"All {PULSES} pulses", xlabel="delay (samples)", ylabel="Doppler bin")
    figure.colorbar(image, label="dB over the noise", pad=0.01)
    figure.savefig(path)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", nargs="?", type=Path, default=Path("pulse_compression.png"))
    path = parser.parse_args(argv).picture
    device = tw.devices()[-1]

    chirp = np.exp(0.8j * np.pi * (np.arange(CHIRP) - CHIRP / 2) ** 2 / CHIRP)
    weights = np.hamming(CHIRP)  # Against sidelobes, which would pass for weak targets.
    matched = tw.fft.fft(chirp * weights / weights.sum(), SAMPLES).conj().astype(np.complex64)
    taper = np.hanning(PULSES).astype(np.float32)[:, None]
    iq = receive(chirp)

    echoes = compress(tw.asarray(iq, device), tw.asarray(matched, device))
    decibels = doppler_map(echoes, tw.asarray(taper, device)).numpy()
    for delay, doppler in peaks(decibels):
        print(f"a target at delay {delay}, Doppler bin {doppler}")
    draw(iq, echoes.numpy(), decibels, path)
    print(f"wrote {path}")


if __name__ == "__main__":
    main()
