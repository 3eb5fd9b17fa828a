"""Attention under PyTorch's name for it."""

import math
from typing import Literal

import torch
from torch.nn.attention.bias import CausalBias, CausalVariant

import tilewave as tw

_NAME = "tilewave.torch.scaled_dot_product_attention"


def _with_shared_heads(key: torch.Tensor, value: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """PyTorch lets keys and values be grouped differently."""
    heads = math.lcm(int(key.shape[-3]), int(value.shape[-3]))
    key, value = (
        x if x.shape[-3] == heads else x.repeat_interleave(heads // x.shape[-3], -3) for x in (key, value)
    )
    return key, value


def _broadcast(arrays: tuple[torch.Tensor, ...], kept: int) -> list[torch.Tensor]:
    heads = [x.shape[-3] for x in arrays if x.ndim > 2 and x.shape[-3] != 1]
    if kept == 2 and any(count != heads[0] for count in heads):
        raise ValueError(f"{_NAME}: the numbers of heads differ, which needs enable_gqa=True")
    batch = torch.broadcast_shapes(*[x.shape[:-kept] for x in arrays])
    return [x.expand(*batch, *x.shape[-kept:]) for x in arrays]


def scaled_dot_product_attention(
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attn_mask: torch.Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> torch.Tensor:
    """torch.nn.functional.scaled_dot_product_attention, without dropout and without a backward pass."""
    if dropout_p != 0:
        raise ValueError(f"{_NAME}: dropout_p must be 0, but is {dropout_p}")
    causal: bool | Literal["top_left"] = "top_left" if is_causal else False
    if attn_mask is not None and isinstance(attn_mask, CausalBias):
        if is_causal:
            raise ValueError(f"{_NAME}: a CausalBias cannot be given beside is_causal")
        causal = "top_left" if attn_mask.variant == CausalVariant.UPPER_LEFT else True
        attn_mask = None

    device = "cuda" if query.is_cuda else "cpu"
    if torch.is_autocast_enabled(device) and query.dtype != torch.float64:
        dtype = torch.get_autocast_dtype(device)
        query, key, value = query.to(dtype), key.to(dtype), value.to(dtype)
        if attn_mask is not None and attn_mask.is_floating_point():
            attn_mask = attn_mask.to(dtype)

    if enable_gqa and key.shape[-3] != value.shape[-3]:
        key, value = _with_shared_heads(key, value)
    kept = 3 if enable_gqa else 2
    if not query.shape[:-kept] == key.shape[:-kept] == value.shape[:-kept]:
        query, key, value = _broadcast((query, key, value), kept)
    return tw.attention(query, key, value, mask=attn_mask, causal=causal, scale=scale)
