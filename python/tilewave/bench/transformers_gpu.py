"""A random bfloat16 decoder in transformers, with tilewave's attention beside its default, sdpa."""

import functools
import time
from collections.abc import Callable, Iterator
from typing import Any

import torch
import transformers

import tilewave.transformers
from tilewave.bench.harness import Case, Contender, Contest, gpu

# Four layers of Mistral 7B. A case is batch x tokens, then traits.
SIZES = {"num_hidden_layers": 4, "vocab_size": 1024}
WINDOW = 1024
ROWS = {
    "prefill": "1x128 8x1024 1x8192",
    "prefill, padded or windowed": "16x512:padded 4x4096:padded 1x8192:window",
    "decode": "1x1024 1x32768 16x4096 16x4096:padded 16x2048:static",
}
DECODED_TOKENS = 4


@functools.cache
def _model() -> Any:
    tilewave.transformers.register()
    torch.manual_seed(0)
    with torch.device("cuda"):
        config = transformers.MistralConfig(**SIZES)
        return transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).eval()


def _set_up(name: str, decodes: bool) -> Contest:
    sizes, *traits = name.split(":")
    batch, length = map(int, sizes.split("x"))
    room = length + 256
    model = _model()
    model.config.sliding_window = WINDOW if "window" in traits else None
    tokens = torch.randint(SIZES["vocab_size"], (batch, room), device="cuda")
    padding = torch.linspace(0, length / 2 if "padded" in traits else 0, batch, device="cuda")
    mask = torch.arange(room, device="cuda") >= padding[:, None]

    def stepper(implementation: str, cudnn: bool = True) -> Callable[[], Any]:
        """A prefill, or the next token of a generation, whose keys grow as they really do."""
        cache = None
        if decodes:
            static = "static" in traits
            cache = transformers.StaticCache(model.config, room) if static else transformers.DynamicCache()
        done = 0

        def step() -> Any:
            nonlocal done
            begin, done = (done, max(done + 1, length)) if decodes else (0, length)
            model.config._attn_implementation = implementation
            torch.backends.cuda.enable_cudnn_sdp(cudnn)
            with torch.inference_mode():
                inputs = {"input_ids": tokens[:, begin:done], "attention_mask": mask[:, :done]}
                logits = model(**inputs, past_key_values=cache, use_cache=decodes, logits_to_keep=1).logits
            torch.backends.cuda.enable_cudnn_sdp(True)
            return logits

        step()
        return step

    def timer(step: Callable[[], Any]) -> Callable[[], float]:
        def sample() -> float:
            steps = DECODED_TOKENS if decodes else 1
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(steps):
                step()
            torch.cuda.synchronize()
            return (time.perf_counter() - start) / steps

        return sample

    ours, theirs = stepper("tilewave"), stepper("sdpa")

    def error() -> float:
        expected = theirs().float()
        return float((ours() - expected).norm() / expected.norm())

    peers = [Contender("sdpa", timer(theirs))]
    if decodes:  # cuDNN, which sdpa prefers, plans anew for each length.
        peers.append(Contender("sdpa without cuDNN", timer(stepper("sdpa", cudnn=False))))
    return Contest(Contender("tilewave", timer(ours), error), peers, tolerance=0.05)


def cases() -> Iterator[Case]:
    gpu.require_torch()
    for row, names in ROWS.items():
        for name in names.split():
            yield Case(row, name, functools.partial(_set_up, name, row == "decode"), repeats=5)
