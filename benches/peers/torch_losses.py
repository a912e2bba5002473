"""The losses of workloads/models.rs, each in PyTorch's fastest spelling."""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch.nn import functional as F

from .common import NORM_EPSILON, Array
from .spec import HEAD_WIDTH


def transformer(theta: list[Array], t: Array) -> Array:
    tokens, positions, *blocks, head, bias = theta
    x = F.embedding((t * len(tokens)).long(), tokens) + positions
    batch, length, width = x.shape
    for i in range(0, len(blocks), 6):
        first, mix, out, second, up, down = blocks[i : i + 6]
        mixed = F.linear(F.layer_norm(x, (width,), first + 1, None, NORM_EPSILON), mix)
        q, k, v = mixed.view(batch, length, 3, -1, HEAD_WIDTH).permute(2, 0, 3, 1, 4)
        seen = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + F.linear(seen.transpose(1, 2).reshape(batch, length, width), out)
        x = x + F.linear(
            F.gelu(F.linear(F.layer_norm(x, (width,), second + 1, None, NORM_EPSILON), up)), down
        )
    return F.linear(x, head, bias)


def resnet(theta: list[Array], t: Array) -> Array:
    def layer(x: Array, first: int) -> Array:
        filters, gain, shift = theta[first : first + 3]
        return F.batch_norm(
            F.conv2d(x, filters, padding=1), None, None, gain + 1, shift, True, eps=NORM_EPSILON
        )

    x = layer(t.movedim(-1, 1), 0).relu()
    for first in range(3, len(theta) - 2, 6):
        x = F.avg_pool2d((layer(layer(x, first).relu(), first + 3) + x).relu(), 2)
    return F.linear(x.mean((2, 3)), *theta[-2:])


def lstm(theta: list[Array], t: Array) -> Array:
    seeing, bias, recalling, *head = theta
    hidden = cell = t.new_zeros(len(t), recalling.shape[1])
    if torch.compiler.is_compiling():  # It cannot trace the fused kernel.
        for seen in F.linear(t.transpose(0, 1), seeing, bias):
            i, f, g, o = (seen + F.linear(hidden, recalling)).chunk(4, -1)
            cell = f.sigmoid() * cell + i.sigmoid() * g.tanh()
            hidden = o.sigmoid() * cell.tanh()
        return F.linear(hidden, *head)
    weights = [seeing, recalling, bias, torch.zeros_like(bias)]
    _, last, _ = torch.lstm(t, (hidden[None], cell[None]), weights, True, 1, 0.0, True, False, True)
    return F.linear(last[0], *head)


def smooth_layers(theta: list[Array], t: Array) -> Array:
    y = F.linear(t, *theta[:2])
    return y if len(theta) == 2 else smooth_layers(theta[2:], y.tanh())


def embeddings(theta: list[Array], t: Array) -> Array:
    users, items, *layers = theta
    user, seen = (t[:, 0] * len(users)).long(), (t[:, 1:] * len(items)).long()
    is_traced = torch.compiler.is_compiling()
    bag = F.embedding(seen, items).mean(1) if is_traced else F.embedding_bag(seen, items, mode="mean")
    return smooth_layers(layers, torch.cat([F.embedding(user, users), bag], 1))


def poisson(theta: list[Array], x: Array, y: Array) -> Array:
    _, back = torch.func.vjp(torch.func.grad(lambda at: smooth_layers(theta, at).sum()), x)[:2]
    units = torch.eye(x.shape[1], device=x.device)
    return F.mse_loss(sum(back(unit.expand_as(x))[0][:, axis] for axis, unit in enumerate(units)), y)


def charges(theta: list[Array], _: Array, y: Array) -> Array:
    distances = (((theta[0][:, None] - theta[0]) ** 2).sum(-1) + 0.1).sqrt()
    return (y[:, None] * y / distances).mean() + (theta[0] ** 2).mean()


LOSSES: dict[str, Callable[[list[Array], Array, Array], Array]] = {
    "transformer": lambda theta, x, y: F.cross_entropy(transformer(theta, x).flatten(0, 1), y.flatten()),
    "resnet": lambda theta, x, y: F.cross_entropy(resnet(theta, x), y),
    "lstm": lambda theta, x, y: F.cross_entropy(lstm(theta, x), y),
    "embeddings": lambda theta, x, y: F.cross_entropy(embeddings(theta, x), y),
    "logistic": lambda theta, x, y: F.binary_cross_entropy_with_logits(F.linear(x, *theta), y),
    "autoencoder": lambda theta, x, _: F.mse_loss(smooth_layers(theta, x).sigmoid(), x),
    "poisson": poisson,
    "charges": charges,
}
