"""NumPy has no autodiff, so its gradients are derived by hand."""

from __future__ import annotations

from functools import partial

import numpy as np

from . import numpy_science
from .common import (
    MODELS,
    NORM_EPSILON,
    Array,
    Spellings,
    Variant,
    Variants,
    fixed_draws,
    kernel_inputs,
    movement,
    plain,
    task_inputs,
    update,
)
from .spec import SCIENCE, Spec

VERSION = np.__version__


def patches(x: Array) -> Array:
    dims = x.ndim - 2
    padded = np.zeros((len(x), *(n + 2 for n in x.shape[1:-1]), x.shape[-1]), x.dtype)
    padded[(slice(None), *[slice(1, -1)] * dims)] = x
    shape = (*x.shape[:-1], *[3] * dims, x.shape[-1])
    view = np.ndarray(shape, x.dtype, padded, 0, padded.strides[:-1] + padded.strides[1:])
    return view.reshape(-1, 3**dims * x.shape[-1])


def conv(x: Array, w: Array) -> Array:
    return (patches(x) @ w.reshape(-1, w.shape[-1])).reshape(*x.shape[:-1], -1)


def softmax(x: Array) -> Array:
    e = np.exp(x - x.max(1, keepdims=True))
    return e / e.sum(1, keepdims=True)


def normalize(x: Array) -> Array:
    centred = x - x.mean(1, keepdims=True)
    return centred / np.sqrt((centred * centred).mean(1, keepdims=True) + NORM_EPSILON)


KERNELS: dict[str, Spellings] = {
    "matmul": {"plain": np.matmul},
    "add": {"plain": np.add},
    "exp": {"plain": np.exp},
    "tanh": {"plain": np.tanh},
    "any_gelu": {"tanh": lambda x: 0.5 * x * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))},
    "chain": {"plain": lambda a, b: np.sqrt(a * a + b * b) * 0.5 + a},
    "sum_all": {"plain": np.sum, "einsum": partial(np.einsum, "ij->")},
    "sum_axis0": {"plain": lambda x: x.sum(0), "einsum": partial(np.einsum, "ij->j")},
    "sum_axis1": {"plain": lambda x: x.sum(1), "einsum": partial(np.einsum, "ij->i")},
    "max_axis1": {"plain": lambda x: x.max(1)},
    "argmax_axis1": {"plain": lambda x: x.argmax(1)},
    "transpose_copy": {"plain": lambda x: x.T.copy()},
    "softmax": {"plain": softmax},
    "layer_norm": {"plain": lambda x, gain, bias: normalize(x) * gain + bias},
    "conv2d_channels_last": {"patches": conv},
    "lifted_normalize": {"plain": normalize},
    "lifted_sqdist": {"plain": lambda a, b: ((a[:, None] - b) ** 2).sum(-1)},
    "lifted_dot": {"plain": lambda a, b: (a[:, None] * b).sum(-1)},
}


def gradient(spec: Spec, theta: list[Array], x: Array, y: Array) -> list[Array]:
    if spec.operation in ("line", "plane"):
        g = 2 * (x.dot(theta[0]) + theta[1] - y)
        return [g.dot(x), g.sum()]
    tape = []
    for i in range(0, len(theta), 2):
        w, relu = theta[i], not spec.cross_entropy or i + 2 < len(theta)
        rows = patches(x) if w.ndim > 2 else x.reshape(len(x), -1)
        z = rows @ w.reshape(-1, w.shape[-1]) + theta[i + 1]
        x = z = z.reshape(*x.shape[: w.ndim - 1], -1)
        if w.ndim == 4:
            z = z.reshape(len(z), z.shape[1] // 2, 2, z.shape[2] // 2, 2, -1)
            x = np.maximum(z[:, :, 0], z[:, :, 1])
            x = np.maximum(x[:, :, :, 0], x[:, :, :, 1])
        x = np.maximum(x, 0) if relu else x
        tape.append((w, relu, rows, z, x))
    if spec.cross_entropy:
        g = softmax(x)
        g[np.arange(len(y)), y] -= 1
        g /= len(y)
    elif spec.operation == "morse":
        g = np.broadcast_to((x.mean(1) - y)[:, None] * (2 / x.shape[1]), x.shape)
    else:
        g = 2 * (x - y)
    grads: list[Array] = []
    while tape:
        w, relu, rows, z, out = tape.pop()
        g = g.reshape(out.shape) * (out > 0) if relu else g
        if w.ndim == 4:
            g = (z == out[:, :, None, :, None]) * g[:, :, None, :, None]
            g = g.reshape(len(g), 2 * out.shape[1], 2 * out.shape[2], -1)
        flat = g.reshape(-1, w.shape[-1])
        grads[:0] = [(rows.T @ flat).reshape(w.shape), flat.sum(0)]
        if tape:
            g = g @ w.T if w.ndim == 2 else conv(g, np.flip(w, range(w.ndim - 2)).swapaxes(-1, -2))
    return grads


def training(spec: Spec) -> Variant:
    xs, ys, theta = task_inputs(spec)
    rng, batch = np.random.default_rng(1), spec.batch

    def train(draws: Array) -> list[Array]:
        state = [(p, np.zeros_like(p), np.zeros_like(p)) for p in theta]
        for picks in draws:
            x, y = (xs[picks], ys[picks]) if batch else (xs, ys)
            state = update(spec, state, gradient(spec, [s[0] for s in state], x, y), np.sqrt)
        return [s[0] for s in state]

    return Variant(
        "hand-gradient",
        lambda: train(rng.integers(len(xs), size=(spec.steps, batch))),
        lambda: movement(train(fixed_draws(spec)), theta),
    )


def variants(spec: Spec) -> Variants:
    if spec.operation in MODELS:
        yield training(spec)
    elif spec.operation == "load_npy":
        yield plain("plain", partial(np.load, spec.options["file"]))
    elif spec.operation == "load_csv":
        import pandas as pd

        read = partial(pd.read_csv, spec.options["file"])
        yield Variant("pandas", read, lambda: [read().to_numpy()])
    elif spec.operation in SCIENCE:
        yield from numpy_science.variants(spec)
    elif spec.operation in KERNELS:
        inputs = kernel_inputs(spec)
        yield from (plain(label, partial(f, *inputs)) for label, f in KERNELS[spec.operation].items())
