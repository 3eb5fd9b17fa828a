"""Whisper's front end on the GPU, from int16 samples to log-mel features, beside its PyTorch form."""

import functools
from collections.abc import Iterator
from typing import Any

import tilewave as tw
from tilewave.bench.harness import Case, Contender, Contest, Unavailable, gpu, optional_module

CLIP_SAMPLES = 480000


@tw.fuse
def _levels(samples: Any, window: Any, filters: Any) -> Any:
    spectrum = tw.signal.stft(samples * 2.0**-15, 400, 160, window=window)[..., :-1]
    return tw.log10(tw.maximum(filters.T @ (spectrum.real**2 + spectrum.imag**2), 1e-10))


_floored = tw.fuse(lambda levels, top: (tw.maximum(levels, top - 8) + 4) / 4)


def _ours(*arrays: Any) -> Any:
    levels = _levels(*arrays)
    return _floored(levels, levels.amax((1, 2), keepdim=True))


def _in_torch(samples: Any, window: Any, filters: Any) -> Any:
    spectrum = (samples.to(window.dtype) / 32768).stft(400, 160, window=window, return_complex=True)
    levels = (filters.T @ (spectrum[..., :-1].abs() ** 2).contiguous()).clamp(min=1e-10).log10()
    return (levels.maximum(levels.amax((1, 2), keepdim=True) - 8) + 4) / 4


def _arrays(clips: int, mels: int) -> tuple[Any, Any, Any]:
    torch = gpu.require_torch()
    audio_utils = optional_module("transformers.audio_utils")
    filters = audio_utils.mel_filter_bank(201, mels, 0, 8000, 16000, norm="slaney", mel_scale="slaney")
    generator = torch.Generator("cuda").manual_seed(0)
    noise = torch.randn(clips, CLIP_SAMPLES, generator=generator, device="cuda")
    time = torch.arange(CLIP_SAMPLES, device="cuda") / 16000
    samples = 8000 * torch.sin(700 * time**2) + 1000 * noise * torch.sin(3 * time)
    return samples.short(), torch.hann_window(400, device="cuda"), torch.tensor(filters).float().cuda()


def _set_up(clips: int, mels: int) -> Contest:
    samples, window, filters = arrays = _arrays(clips, mels)
    reference = _in_torch(samples, window.double(), filters.double())

    def contender(name: str, function: Any) -> Contender:
        run = functools.partial(function, *arrays)
        return Contender(name, gpu.timer(run), lambda: float((run() - reference).abs().max()))

    moved = samples.nbytes + 4 * reference.numel()
    return Contest(contender("tilewave", _ours), [contender("PyTorch", _in_torch)], gpu.floor(moved), 1e-4)


def _compile(clips: int, mels: int) -> None:
    _ours(*_arrays(clips, mels))


def cases() -> Iterator[Case]:
    gpu.require_torch()
    if optional_module("transformers") is None:
        raise Unavailable("it needs the mel filters of transformers")
    for clips, mels in [(1, 80), (16, 80), (64, 80), (24, 128)]:
        steps = functools.partial(_set_up, clips, mels), functools.partial(_compile, clips, mels)
        yield Case("Whisper's front end", f"{clips} x 30 s, {mels} mels", *steps)
