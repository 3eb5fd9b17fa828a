"""Draw the spectrogram of an audio file.

IN is WAV, FLAC, AIFF, Ogg, MP3 or anything else that libsndfile reads, with any number of channels.
"""

import argparse
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from tilewave.cli.common import add_device_argument, best_device, check_picture_path, save_picture
from tilewave.cli.spectra import Analysis, Samples

RANGE_DECIBELS = 90


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("audio", type=Path, metavar="IN")
    parser.add_argument("picture", type=Path, metavar="OUT.png")
    add_device_argument(parser)
    parser.add_argument("--compare", action="store_true", help="print the time and the error beside SciPy's")


def read_audio(path: Path) -> tuple[Samples, int]:
    """The samples, a row for each channel, and their rate."""
    import soundfile

    class Stream(soundfile.SoundFile):  # type: ignore[misc]
        def seekable(self) -> bool:
            return False  # Otherwise each read ends with a seek, which fails in a FLAC of unknown length.

    blocks = []
    try:
        with path.open("rb") as file, Stream(file.fileno(), closefd=False) as sound:
            # The header of a file that was streamed or cut short does not know its length.
            while len(block := sound.read(1 << 16, dtype="float32", always_2d=True)):
                blocks.append(block.T)
            rate = sound.samplerate
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from error
    except soundfile.LibsndfileError as error:
        raise ValueError(f"cannot read {path}: {error.error_string}") from error
    if not blocks:
        raise ValueError(f"cannot read {path}: it has no samples")
    if not all(np.isfinite(block).all() for block in blocks):
        raise ValueError(f"cannot read {path}: some of its samples are infinite or NaN")
    samples = np.empty((len(blocks[0]), sum(block.shape[1] for block in blocks)), np.float32)
    return np.concatenate(blocks, axis=1, out=samples), rate


def draw(decibels: Any, hertz: Any, seconds: float, title: str, path: Path) -> None:
    import matplotlib.figure
    import matplotlib.style

    top = max(decibels.max(), -100)
    bin_edges = np.append(hertz, hertz[-1] + hertz[1]) - hertz[1] / 2
    with matplotlib.style.context("dark_background"), warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Glyph|Matplotlib currently does not support"
        )  # For the file's name.
        figure = matplotlib.figure.Figure(figsize=(14, 6.5), dpi=130, layout="constrained")
        axes = figure.subplots()
        times = np.linspace(0, seconds, decibels.shape[1] + 1)
        mesh = axes.pcolormesh(times, bin_edges, decibels, cmap="magma", vmin=top - RANGE_DECIBELS, vmax=top)
        axes.set_yscale("symlog", linthresh=500, linscale=0.5)
        ticks = [tick for tick in (0, 250, 500, *(1000 << k for k in range(8))) if tick <= hertz[-1]]
        axes.set_yticks(ticks, [f"{tick // 1000}k" if tick >= 1000 else str(tick) for tick in ticks])
        axes.set(xlabel="time (s)", ylabel="frequency (Hz)", ylim=(0, hertz[-1]))
        axes.set_title(title, loc="left", fontsize=14, parse_math=False)
        axes.spines[:].set_visible(False)
        axes.minorticks_off()
        figure.colorbar(mesh, label="dB of full scale", pad=0.012, aspect=35).outline.set_visible(False)
        save_picture(figure, path)


def run(arguments: argparse.Namespace) -> int:
    check_picture_path(arguments.picture)
    samples, rate = read_audio(arguments.audio)
    analysis = Analysis(samples, rate, arguments.device or best_device())
    decibels = analysis.decibels()
    if arguments.compare:
        print(analysis.comparison())
    name = arguments.audio.name.encode(errors="replace").decode()
    seconds = samples.shape[1] / rate
    draw(
        decibels,
        np.fft.rfftfreq(analysis.length, 1 / rate),
        seconds,
        f"{name}  ·  {rate} Hz",
        arguments.picture,
    )
    print(f"wrote {arguments.picture}: {seconds:.4g} s in frames of {analysis.length}, on {analysis.device}")
    return 0
