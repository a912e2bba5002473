"""The losses of workloads/models.rs in JAX. Weights are [window..., inputs, outputs]."""

from __future__ import annotations

from collections.abc import Callable

import jax
from jax import lax
from jax import numpy as jnp

from .common import NORM_EPSILON, Array
from .spec import HEAD_WIDTH

TABLES = {"transformer": (0, 1), "embeddings": (0, 1), "charges": (0,)}
"""The parameters that are kept transposed, so that their rows lie together."""


def looked_up(table: Array, shares: Array) -> Array:
    return table[(shares * len(table)).astype(jnp.int32)]


def cross_entropy(scores: Array, labels: Array) -> Array:
    return (jax.nn.logsumexp(scores, -1) - jnp.take_along_axis(scores, labels[..., None], -1)[..., 0]).mean()


def transformer(theta: list[Array], t: Array) -> Array:
    def normed(x: Array, gain: Array) -> Array:
        return jax.nn.standardize(x, epsilon=NORM_EPSILON) * (gain + 1)

    tokens, positions, *blocks, head, bias = theta
    x = looked_up(tokens, t) + positions
    for i in range(0, len(blocks), 6):
        first, mix, out, second, up, down = blocks[i : i + 6]
        q, k, v = jnp.moveaxis((normed(x, first) @ mix).reshape(*t.shape, 3, -1, HEAD_WIDTH), 2, 0)
        x = x + jax.nn.dot_product_attention(q, k, v, is_causal=True).reshape(x.shape) @ out
        x = x + jax.nn.gelu(normed(x, second) @ up, approximate=False) @ down
    return x @ head + bias


def resnet(theta: list[Array], t: Array) -> Array:
    def layer(x: Array, first: int) -> Array:
        filters, gain, shift = theta[first : first + 3]
        y = lax.conv_general_dilated(x, filters, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
        return jax.nn.standardize(y, (0, 1, 2), epsilon=NORM_EPSILON) * (gain + 1) + shift

    x = jax.nn.relu(layer(t, 0))
    for first in range(3, len(theta) - 2, 6):
        x = jax.nn.relu(layer(jax.nn.relu(layer(x, first)), first + 3) + x)
        x = x.reshape(len(x), x.shape[1] // 2, 2, x.shape[2] // 2, 2, -1).mean((2, 4))
    return x.mean((1, 2)) @ theta[-2] + theta[-1]


def lstm(theta: list[Array], t: Array) -> Array:
    seeing, bias, recalling, head, head_bias = theta

    def turn(state: tuple[Array, Array], seen: Array) -> tuple[tuple[Array, Array], None]:
        i, f, g, o = jnp.split(seen + state[0] @ recalling, 4, -1)
        cell = jax.nn.sigmoid(f) * state[1] + jax.nn.sigmoid(i) * jnp.tanh(g)
        return (jax.nn.sigmoid(o) * jnp.tanh(cell), cell), None

    start = jnp.zeros((len(t), len(recalling)), t.dtype)
    return lax.scan(turn, (start, start), t.swapaxes(0, 1) @ seeing + bias)[0][0] @ head + head_bias


def smooth_layers(theta: list[Array], t: Array) -> Array:
    y = t @ theta[0] + theta[1]
    return y if len(theta) == 2 else smooth_layers(theta[2:], jnp.tanh(y))


def embeddings(theta: list[Array], t: Array) -> Array:
    both = [looked_up(theta[0], t[:, 0]), looked_up(theta[1], t[:, 1:]).mean(1)]
    return smooth_layers(theta[2:], jnp.concatenate(both, 1))


def logistic(theta: list[Array], x: Array, y: Array) -> Array:
    scores = x @ theta[0] + theta[1]
    return (jax.nn.softplus(scores) - y * scores).mean()


def poisson(theta: list[Array], x: Array, y: Array) -> Array:
    _, back = jax.vjp(jax.grad(lambda at: smooth_layers(theta, at).sum()), x)
    units = jnp.eye(x.shape[1], dtype=x.dtype)
    curvature = sum(back(jnp.broadcast_to(unit, x.shape))[0][:, axis] for axis, unit in enumerate(units))
    return ((curvature - y) ** 2).mean()


def charges(theta: list[Array], _: Array, y: Array) -> Array:
    distances = jnp.sqrt(((theta[0][:, None] - theta[0]) ** 2).sum(-1) + 0.1)
    return (y[:, None] * y / distances).mean() + (theta[0] ** 2).mean()


LOSSES: dict[str, Callable[[list[Array], Array, Array], Array]] = {
    "transformer": lambda theta, x, y: cross_entropy(transformer(theta, x), y),
    "resnet": lambda theta, x, y: cross_entropy(resnet(theta, x), y),
    "lstm": lambda theta, x, y: cross_entropy(lstm(theta, x), y),
    "embeddings": lambda theta, x, y: cross_entropy(embeddings(theta, x), y),
    "logistic": logistic,
    "autoencoder": lambda theta, x, _: ((jax.nn.sigmoid(smooth_layers(theta, x)) - x) ** 2).mean(),
    "poisson": poisson,
    "charges": charges,
}
