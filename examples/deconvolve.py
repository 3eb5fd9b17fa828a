"""Undo the shaking of a camera: Wiener deconvolution of a photograph, in one fused function."""

import argparse
from pathlib import Path
from typing import Any

import matplotlib.cbook
import matplotlib.figure
import matplotlib.image
import numpy as np

import tilewave as tw

BLUR = 41  # The side of the point spread function, in pixels.
LAPLACIAN = np.array([[0, -1, 0], [-1, 4, -1], [0, -1, 0]], np.float32)


@tw.fuse
def deconvolve(pixels: Any, spread: Any, penalty: Any, smoothing: float) -> Any:
    """[height, width, colours] of uint8, read and written where they lie."""
    size = pixels.shape[:2]
    transfer = tw.fft.rfft2(spread, size)
    gain = transfer.conj() / (abs(transfer) ** 2 + smoothing * abs(tw.fft.rfft2(penalty, size)) ** 2)
    sharp = tw.fft.irfft2(tw.fft.rfft2(pixels, axes=(0, 1)) * gain[..., None], size, axes=(0, 1))
    return tw.astype(sharp[: 1 - BLUR, : 1 - BLUR] + 0.5, "uint8")  # The cast saturates.


def shake() -> Any:
    """How long the camera pointed at each pixel."""
    t = np.linspace(0, 1, 2000)
    trail = np.histogram2d(np.sin(7 * t) * t, 2 * t - 1, BLUR, [(-1, 1), (-1, 1)])[0]
    return (trail / trail.sum()).astype(np.float32)


def peak_signal_to_noise(image: Any, truth: Any) -> float:
    return float(10 * np.log10(255**2 / np.mean((image - truth.astype(float)) ** 2)))


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", nargs="?", type=Path, default=Path("deconvolve.png"))
    path = parser.parse_args(argv).picture

    original = matplotlib.image.imread(matplotlib.cbook.get_sample_data("grace_hopper.jpg", asfileobj=False))
    spread = shake()
    light = tw.signal.fftconvolve(original, spread[..., None])
    shaken = tw.astype(light + np.random.default_rng(0).normal(0.5, 0.5, light.shape), "uint8")

    arrays = [tw.asarray(array, tw.devices()[-1]) for array in (shaken, spread, LAPLACIAN)]
    restored = deconvolve(*arrays, 2e-4).numpy()

    margin = BLUR // 2
    titles = {"original": original}
    for name, image in (("shaken", shaken[margin:-margin, margin:-margin]), ("restored", restored)):
        title = f"{name}: {peak_signal_to_noise(image, original):.1f} dB"
        titles[title] = image
        print(title)
    figure = matplotlib.figure.Figure(figsize=(10, 4.5), dpi=100, layout="constrained")
    for axes, (title, image) in zip(figure.subplots(1, 3), titles.items(), strict=True):
        axes.imshow(image)
        axes.set_title(title)
        axes.axis("off")
    figure.savefig(path)
    print(f"wrote {path}")


if __name__ == "__main__":
    main()
