"""Transcribe speech with Whisper, on tilewave and on stock PyTorch, and compare the two.

tilewave does the resampling, the cast, the STFT, the mel filters, the log scaling and all attention.
"""

import argparse
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soundfile
import torch
import transformers

import tilewave as tw
import tilewave.transformers

RATE = 16000
WINDOW_SAMPLES = 30 * RATE  # What the encoder hears at a time.


def read_audio(path: Path) -> Any:
    """One channel at 16 kHz, as float64."""
    with path.open("rb") as file:
        channels, rate = soundfile.read(file, always_2d=True)
    length = round(len(channels) * RATE / rate)
    if length == 0:
        raise ValueError("it has no samples")
    if not np.isfinite(channels).all():
        raise ValueError("some of its samples are infinite or NaN")
    samples = channels.mean(axis=1)
    if rate == RATE:
        return samples
    return tw.fft.irfft(tw.fft.rfft(samples, norm="forward"), length, norm="forward")


@tw.fuse
def log_mel(samples: Any, window: Any, filters: Any) -> Any:
    # Whisper drops the last frame.
    spectrum = tw.signal.stft(tw.astype(samples, "float32"), 400, 160, window=window)[..., :-1]
    return tw.log10(tw.maximum(filters.T @ (spectrum.real**2 + spectrum.imag**2), 1e-10))


@tw.fuse
def scaled(levels: Any, loudest: Any) -> Any:
    return (tw.maximum(levels, loudest - 8) + 4) / 4


class Outcome(NamedTuple):
    features: torch.Tensor
    text: str
    seconds: dict[str, float]


class Whisper:
    def __init__(self, name: str, device: str) -> None:
        tilewave.transformers.register()
        self.device = device
        self.processor = transformers.WhisperProcessor.from_pretrained(name)
        self.model = transformers.WhisperForConditionalGeneration.from_pretrained(name, dtype=torch.float32)
        self.model.to(device)
        self.window = torch.hann_window(400, device=device)
        self.filters = torch.tensor(
            self.processor.feature_extractor.mel_filters, dtype=torch.float32, device=device
        )

        self.encoder_times: list[float] = []  # Starts and ends, in turn.
        self.model.model.encoder.register_forward_pre_hook(lambda *_: self.encoder_times.append(self.now()))
        self.model.model.encoder.register_forward_hook(lambda *_: self.encoder_times.append(self.now()))

    def now(self) -> float:
        if self.device == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter()

    def features(self, samples: Any, on_tilewave: bool) -> torch.Tensor:
        samples = np.pad(samples, (0, max(WINDOW_SAMPLES - len(samples), 0)))
        if on_tilewave:
            levels = log_mel(torch.from_numpy(samples).to(self.device)[None], self.window, self.filters)
            return scaled(levels, levels.max())
        options = {"truncation": False, "padding": "longest", "return_tensors": "pt", "device": self.device}
        extracted = self.processor.feature_extractor(samples, sampling_rate=RATE, **options)
        return extracted.input_features.to(self.device)

    def transcribe(self, samples: Any, on_tilewave: bool, **options: Any) -> Outcome:
        self.model.set_attn_implementation("tilewave" if on_tilewave else "sdpa")
        self.encoder_times.clear()
        start = self.now()
        features = self.features(samples, on_tilewave)
        heard = self.now()
        # Timestamps tell the model where each further window of a long recording begins.
        is_long = len(samples) > WINDOW_SAMPLES
        tokens = self.model.generate(features, task="transcribe", return_timestamps=is_long, **options)
        generating = self.now() - heard
        encoding = sum(self.encoder_times[1::2]) - sum(self.encoder_times[::2])
        text = self.processor.batch_decode(tokens, skip_special_tokens=True)[0].strip()
        seconds = {"features": heard - start, "encoder": encoding, "decoder": generating - encoding}
        return Outcome(features, text, seconds)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("audio", type=Path, metavar="FILE", help="WAV, FLAC, Ogg, MP3..., at any sample rate")
    parser.add_argument("--model", default="openai/whisper-tiny", help="a name on the model hub, or a folder")
    arguments = parser.parse_args(argv)
    try:
        samples = read_audio(arguments.audio)
    except (OSError, ValueError, soundfile.LibsndfileError) as error:
        reason = getattr(error, "error_string", None) or getattr(error, "strerror", None) or error
        sys.exit(f"cannot read {arguments.audio}: {reason}")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        whisper = Whisper(arguments.model, "cuda" if torch.cuda.is_available() else "cpu")
    except OSError as error:
        sys.exit(f"cannot load {arguments.model}: {error}")

    outcomes = []
    for on_tilewave in (True, False):
        # A first call compiles kernels and makes tables, which is no part of a stage's time.
        whisper.transcribe(samples[:WINDOW_SAMPLES], on_tilewave, max_new_tokens=2)
        outcomes.append(whisper.transcribe(samples, on_tilewave))
    ours, stock = outcomes

    print(f"{ours.text}\n")
    print(f"{f'ms on {whisper.device}':<12}{'tilewave':>10}{'stock':>10}")
    for stage, seconds in ours.seconds.items():
        print(f"{stage:<12}{1e3 * seconds:10.1f}{1e3 * stock.seconds[stage]:10.1f}")
    print(f"\nThe features differ by at most {(ours.features - stock.features).abs().max():.1e}.")
    print(
        "The transcripts are identical." if ours.text == stock.text else f"The stock path heard: {stock.text}"
    )


if __name__ == "__main__":
    main()
