"""What a small attention costs the host, beside the same call in PyTorch."""

from collections.abc import Iterator
from functools import partial

import tilewave as tw
from tilewave.bench.attention_gpu import ROUNDING, Call, Shape
from tilewave.bench.harness import Case, Contender, Contest, gpu

SHAPES = ["1,4,16,64", "causal 1,8,128,64", "1,8/2,100,128 queries=1", "1,32/8,1024,128 queries=1"]


def _set_up(shape: Shape) -> Contest:
    call = Call(shape)
    ours = partial(tw.attention, call.q, call.k, call.v, causal=shape.causal)
    attend = gpu.require_torch().nn.functional.scaled_dot_product_attention
    theirs = partial(
        attend, call.q, call.k, call.v, is_causal=shape.causal, enable_gqa=shape.heads != shape.kv_heads
    )
    return Contest(
        Contender("tilewave", gpu.host_timer(ours), partial(call.error, ours)),
        [Contender("PyTorch", gpu.host_timer(theirs))],
        tolerance=ROUNDING[shape.dtype],
    )


def cases() -> Iterator[Case]:
    gpu.require_torch()
    for name in SHAPES:
        yield Case("CUDA tensors", name, partial(_set_up, Shape.parse(name)), repeats=31)
