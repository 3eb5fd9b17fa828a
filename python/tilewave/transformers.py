"""tilewave as the attention of Hugging Face transformers.

After `register()`, a model takes `attn_implementation="tilewave"`.
"""

import sys
from typing import Any

import torch
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.masking_utils import sdpa_mask

from tilewave.torch import attention

__all__ = ["register"]

# Models hand their own arguments down to every layer. These have no bearing on an attention's result.
_IRRELEVANT = frozenset(
    {
        "cache_position",
        "deterministic",
        "encoder_attention_mask",
        "encoder_hidden_states",
        "input_ids",
        "interpolate_pos_encoding",
        "labels",
        "logits_to_keep",
        "num_items_in_batch",
        "output_hidden_states",
        "output_router_logits",
        "position_ids",
        "return_dict",
        "shift_labels",
        "token_type_ids",
        "use_cache",
    }
)


def register() -> None:
    """Adds "tilewave" to the values of `attn_implementation`, with its attention and its mask function."""
    AttentionInterface.register("tilewave", _attend)
    AttentionMaskInterface.register("tilewave", _make_mask)


def _make_mask(*arguments: Any, config: Any = None, **options: Any) -> Any:
    """The bool mask that "sdpa" gets, whose hidden blocks the kernels skip, or None if causality says all."""
    if not torch.compiler.is_compiling():
        _check_model(config)
    return sdpa_mask(*arguments, **options)


def _check_model(config: Any) -> None:
    """A model with an attention of its own accepts any registered name, and would then misread the mask."""
    package, _, name = type(config).__module__.rpartition(".")
    source = sys.modules.get(f"{package}.{name.replace('configuration_', 'modeling_')}")
    if source is None or hasattr(source, "ALL_ATTENTION_FUNCTIONS"):
        return
    if any(name.endswith("Attention") for name in vars(source)):
        raise ValueError(
            f"tilewave.transformers: {config.model_type} models compute attention themselves, "
            'so they cannot use attn_implementation="tilewave"'
        )


def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    dropout: float = 0.0,
    scaling: float | None = None,
    is_causal: bool | None = None,
    sliding_window: int | None = None,
    softcap: float | None = None,
    s_aux: torch.Tensor | None = None,
    position_bias: torch.Tensor | None = None,
    **others: Any,
) -> tuple[torch.Tensor, None]:
    if dropout:
        raise ValueError(
            f"tilewave.transformers: attention has no dropout, but got {dropout}; call model.eval()"
        )
    for name, argument in others.items():
        if name not in _IRRELEVANT and argument is not None and argument is not False:
            raise ValueError(
                f"tilewave.transformers: attention cannot honour the argument {name}; "
                "use another attn_implementation"
            )

    # A mask holds the causality and the window too, and may hold less where a model or its caller wants that.
    causal: Any = False
    window = None
    if attention_mask is None:
        # One query is the last token. Several come without a mask only at the start of a cache.
        if query.shape[2] > 1 and (getattr(module, "is_causal", True) if is_causal is None else is_causal):
            causal = "top_left"
        if sliding_window is not None:
            window = (sliding_window - 1, sliding_window - 1)
    if position_bias is not None:
        attention_mask = _biased(attention_mask, position_bias)

    # Rotary embeddings leave float32 behind under autocast.
    if (query.dtype == torch.float32 or key.dtype != value.dtype) and torch.is_autocast_enabled(
        query.device.type
    ):
        dtype = torch.get_autocast_dtype(query.device.type)
        query, key, value = query.to(dtype), key.to(dtype), value.to(dtype)

    out = attention(
        query,
        key,
        value,
        mask=attention_mask,
        causal=causal,
        window=window,
        scale=scaling,
        softcap=softcap,
        sinks=s_aux,
    )
    return out.transpose(1, 2).contiguous(), None


def _biased(mask: torch.Tensor | None, bias: torch.Tensor) -> torch.Tensor:
    if mask is None:
        return bias
    return torch.where(mask, bias, -torch.inf) if mask.dtype == torch.bool else mask + bias
