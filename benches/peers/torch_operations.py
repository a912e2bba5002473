"""Each operation in PyTorch. workloads/operations.rs is the same table for little-tensor."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import torch
from torch.nn import functional as F

from . import torch_science
from .common import NORM_EPSILON, Array, Spellings


def pairs(f: Callable[..., Array]) -> Any:
    return torch.vmap(torch.vmap(f, (None, 0)), (0, None))


def normalize(row: Array) -> Array:
    centred = row - row.mean()
    return centred / ((centred * centred).mean() + NORM_EPSILON).sqrt()


@cache
def scattered(length: int) -> Array:
    return torch.arange(length) * 7 % length


def updated(x: Array, value: Array) -> Array:
    result = x.clone()
    result[1] = value
    return result


def correlate(signal: Array, bank: Array) -> Array:
    return F.conv1d(signal.mT, bank.mT, padding=1).mT


OPERATIONS: dict[str, Callable[..., Array] | Spellings] = {
    # One number at a time.
    "neg": torch.neg,
    "abs": torch.abs,
    "sqr": torch.square,
    "sqrt": torch.sqrt,
    "exp": torch.exp,
    "log": torch.log,
    "sin": torch.sin,
    "cos": torch.cos,
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
    "softplus": F.softplus,
    "silu": F.silu,
    "rectify": torch.relu,
    "gelu": F.gelu,
    "gelu_tanh": partial(F.gelu, approximate="tanh"),
    "any_gelu": {"erf": F.gelu, "tanh": partial(F.gelu, approximate="tanh")},
    "clamp": lambda x: x.clamp(-1, 1),
    "scale": lambda x: x * 0.5,
    "cube": lambda x: x**3,
    "pow_number": lambda x: x**1.7,
    "cast": lambda x: x.to(torch.float64 if x.dtype == torch.float32 else torch.float32),
    "add": torch.add,
    "sub": torch.sub,
    "mul": torch.mul,
    "div": torch.div,
    "pow": torch.pow,
    "maximum": torch.maximum,
    "minimum": torch.minimum,
    "equal": torch.eq,
    "not_equal": torch.ne,
    "less": torch.lt,
    "less_equal": torch.le,
    "greater": torch.gt,
    "greater_equal": torch.ge,
    "select": lambda a, b: torch.where(a > 0, a, b),
    "chain": lambda a, b: (a * a + b * b).sqrt() * 0.5 + a,
    # Reductions.
    "sum_all": torch.sum,
    "sum_axis0": lambda x: x.sum(0),
    "sum_axis1": lambda x: x.sum(1),
    "mean_all": torch.mean,
    "mean_axis0": lambda x: x.mean(0),
    "mean_axis1": lambda x: x.mean(1),
    "max_all": torch.amax,
    "max_axis0": lambda x: x.amax(0),
    "max_axis1": lambda x: x.amax(1),
    "min_axis1": lambda x: x.amin(1),
    "argmax_axis0": lambda x: x.argmax(0),
    "argmax_axis1": lambda x: x.argmax(1),
    "argmin_axis1": lambda x: x.argmin(1),
    "cumsum_axis0": lambda x: x.cumsum(0),
    "cumsum_axis1": lambda x: x.cumsum(1),
    "var_axis1": lambda x: x.var(1),
    "std_axis1": lambda x: x.std(1),
    "logsumexp_axis0": lambda x: x.logsumexp(0),
    "logsumexp_axis1": lambda x: x.logsumexp(1),
    # Moving numbers. A view costs nothing, so each is timed with the copy that reads it.
    "transpose_copy": lambda x: x.T.contiguous(),
    "permute_copy": lambda x: x.permute(0, 2, 3, 1).contiguous(),
    "reshape_copy": lambda x: x.reshape(-1).contiguous(),
    "broadcast_copy": lambda x: x.expand(2, *x.shape).contiguous(),
    "slice_copy": lambda x: x[1:, ::2].contiguous(),
    "split_copy": lambda x: x.split([1, x.shape[1] - 1], 1)[1].contiguous(),
    "tref_copy": lambda x: x[1].contiguous(),
    "trefs": lambda x: x.index_select(0, scattered(x.shape[0])),
    "take_axis1": lambda x: x.index_select(1, scattered(x.shape[1])),
    "pad": lambda x: F.pad(x, (2, 1, 1, 2)),
    "updated": updated,
    "concat_axis0": lambda a, b: torch.cat([a, b]),
    "concat_axis1": lambda a, b: torch.cat([a, b], 1),
    "stack_axis0": lambda a, b: torch.stack([a, b]),
    "stack_axis2": lambda a, b: torch.stack([a, b], 2),
    # Products.
    "matmul": torch.matmul,
    "dot": torch.linalg.vecdot,
    "star_2_1": torch.mul,
    "dot_2_1": F.linear,
    "correlate": correlate,
    # Networks.
    "linear": F.linear,
    "relu": lambda x, w, b: F.linear(x, w, b).relu(),
    "recu": lambda signal, bank, b: (correlate(signal, bank) + b).relu(),
    "signal_avg": lambda x: x.mean(-2),
    "softmax": lambda x: x.softmax(1),
    "log_softmax": lambda x: x.log_softmax(1),
    "softmax_cross_entropy": partial(F.cross_entropy, reduction="none"),
    "l2_loss": lambda pred, ys: (ys - pred).square().sum(-1),
    "cross_entropy_loss": lambda pred, ys: torch.linalg.vecdot(ys, pred.log()) / -ys.shape[-1],
    "kl_loss": lambda pred, ys: torch.linalg.vecdot(pred, (pred / ys).log()),
    "layer_norm": lambda x, gain, bias: F.layer_norm(x, gain.shape, gain, bias),
    "group_norm": lambda x, gain, bias: F.group_norm(x, 2, gain, bias),
    "batch_norm": lambda x, gain, bias: F.batch_norm(x, bias.detach(), gain.detach(), gain, bias),
    "conv2d": partial(F.conv2d, padding=1),
    "conv2d_stride2": partial(F.conv2d, stride=2),
    "conv2d_channels_last": partial(F.conv2d, padding=1),
    "max_pool2d": lambda x: F.max_pool2d(x, 2),
    "avg_pool2d": lambda x: F.avg_pool2d(x, 2),
    "causal_attention": lambda q, k, v: F.scaled_dot_product_attention(
        q[None], k[None], v[None], is_causal=True
    )[0],
    **torch_science.OPERATIONS,
    # Written for one row, and lifted.
    "lifted_normalize": {"vmap": torch.vmap(normalize)},
    "lifted_sqdist": {"vmap": pairs(lambda a, b: ((a - b) ** 2).sum())},
    "lifted_dot": {"vmap": pairs(lambda a, b: (a * b).sum())},
}
