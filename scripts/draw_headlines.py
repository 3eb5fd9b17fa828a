"""Draws the README's chart from the tables of docs/performance.md, so that each figure is written once."""

import re
import sys
from pathlib import Path

from tilewave.bench.harness import plot
from tilewave.cli.common import save_picture

DOCS = Path(__file__).resolve().parent.parent / "docs"

# The bar's name, its peer, and words of the heading and of the table row that hold its figure. The figure
# is the row's first speed, written as in "1.08 (0.97)".
HEADLINES = [
    ("GPU FFT, smooth lengths to 16384", "cuFFT", "FFT on the H100", "13-smooth to 16384"),
    ("GPU FFT, smooth lengths to 131072", "cuFFT", "FFT on the H100", "13-smooth to 131072"),
    ("GPU FFT, longer", "cuFFT", "FFT on the H100", "Longer"),
    ("GPU FFT, primes by Rader", "cuFFT", "FFT on the H100", "Rader"),
    ("GPU FFT, primes by Bluestein", "cuFFT", "FFT on the H100", "Bluestein"),
    ("GPU FFT, several axes", "cuFFT", "FFT on the H100", "N-d and strided"),
    ("GPU elementwise, mixed layouts", "eager PyTorch", "Elementwise", "mixed layouts"),
    ("GPU matmul, aligned", "cuBLAS", "Matrix products", "Aligned"),
    ("GPU matmul, awkward shapes", "cuBLAS", "Matrix products", "Awkward"),
    ("GPU attention, dense", "cuDNN", "Attention on the H100", "Dense"),
    ("GPU attention, short, odd or masked", "the best of four", "Attention on the H100", "Short, odd"),
    ("GPU attention, decoding", "cuDNN", "Attention on the H100", "Decode"),
    ("GPU fused FFT pipelines", "torch.compile", "Fusion on the H100", "All four"),
    ("CPU FFT, powers of two", "FFTW, MKL", "CPU", "Powers of two"),
    ("CPU FFT, primes", "FFTW, MKL", "CPU", "Primes"),
    ("CPU matmul, large", "OpenBLAS, MKL", "CPU", "Large, float32"),
    ("CPU attention, prefill", "PyTorch", "Attention and fusion on a CPU", "Prefill"),
]
CAPTION = "NVIDIA H100, and one core of an Intel Xeon with AMX. Each bar is a geometric mean."


def speed_in(page: str, heading: str, row: str) -> float:
    for section in re.split(r"^#+ ", page, flags=re.MULTILINE):
        title, *lines = section.splitlines() or [""]
        for line in lines:
            speed = re.search(r"\| (\d+\.\d+)( \([\d.]+\))? \|", line)
            if title.startswith(heading) and speed and row in line[: speed.start()]:
                return float(speed[1])
    sys.exit(f"docs/performance.md has no row with {row!r} under a heading that starts with {heading!r}")


def main() -> None:
    page = (DOCS / "performance.md").read_text()
    bars = [plot.Bar(name, speed_in(page, heading, row), peer) for name, peer, heading, row in HEADLINES]
    save_picture(plot.speeds(bars, CAPTION), DOCS / "speed.png")


if __name__ == "__main__":
    main()
