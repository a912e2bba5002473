"""JAX, always under `jit`. Training compiles the whole loop."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
from jax import lax
from jax import numpy as jnp

from . import jax_loops, jax_science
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
from .jax_losses import LOSSES, TABLES
from .spec import SCIENCE, Spec

VERSION = jax.__version__

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_cpu_enable_async_dispatch", False)


def conv_native(x: Array, w: Array) -> Array:
    layout = ("NHWC", "HWIO", "NHWC") if w.ndim == 4 else ("NWC", "WIO", "NWC")
    return lax.conv_general_dilated(x, w, [1] * (w.ndim - 2), "SAME", dimension_numbers=layout)


def conv_patches(x: Array, w: Array) -> Array:
    space = x.shape[1:-1]
    padded = jnp.pad(x, [(0, 0), *[(1, 1)] * len(space), (0, 0)])
    shifts = itertools.product(*([slice(k, k + n) for k in range(3)] for n in space))
    rows = jnp.concatenate([padded[(slice(None), *shift)] for shift in shifts], -1)
    return (rows.reshape(-1, rows.shape[-1]) @ w.reshape(-1, w.shape[-1])).reshape(*x.shape[:-1], -1)


def pairs(f: Callable[..., Array]) -> Any:
    return jax.vmap(jax.vmap(f, (None, 0)), (0, None))


def normalize(row: Array) -> Array:
    centred = row - row.mean()
    return centred / jnp.sqrt((centred * centred).mean() + NORM_EPSILON)


CONVS: Spellings = {"native": conv_native, "patches": conv_patches}
KERNELS: dict[str, Spellings] = {
    **jax_loops.KERNELS,
    "matmul": {"plain": jnp.matmul},
    "add": {"plain": jnp.add},
    "exp": {"plain": jnp.exp},
    "tanh": {"plain": jnp.tanh},
    "any_gelu": {"erf": partial(jax.nn.gelu, approximate=False), "tanh": jax.nn.gelu},
    "chain": {"plain": lambda a, b: jnp.sqrt(a * a + b * b) * 0.5 + a},
    "sum_all": {"plain": jnp.sum},
    "sum_axis0": {"plain": lambda x: x.sum(0)},
    "sum_axis1": {"plain": lambda x: x.sum(1)},
    "max_axis1": {"plain": lambda x: x.max(1)},
    "argmax_axis1": {"plain": lambda x: lax.argmax(x, 1, jnp.int32)},
    "transpose_copy": {"plain": jnp.transpose},
    "softmax": {"plain": jax.nn.softmax},
    "layer_norm": {"plain": lambda x, gain, bias: jax.vmap(normalize)(x) * gain + bias},
    "conv2d_channels_last": CONVS,
    "lifted_normalize": {"vmap": jax.vmap(normalize)},
    "lifted_sqdist": {"vmap": pairs(lambda a, b: ((a - b) ** 2).sum())},
    "lifted_dot": {"vmap": pairs(lambda a, b: (a * b).sum())},
}


def loss(theta: list[Array], x: Array, y: Array, spec: Spec, conv: Callable[..., Array]) -> Array:
    if spec.operation in ("line", "plane"):
        x = x * theta[0] if spec.operation == "line" else (x * theta[0]).sum(1)
        return ((x + theta[1] - y) ** 2).sum()
    if spec.operation in LOSSES:
        return LOSSES[spec.operation](theta, x, y)
    for i in range(0, len(theta), 2):
        w, b = theta[i : i + 2]
        x = (conv(x, w) if w.ndim > 2 else x.reshape(len(x), -1) @ w) + b
        if w.ndim == 4:
            x = x.reshape(len(x), x.shape[1] // 2, 2, x.shape[2] // 2, 2, -1).max((2, 4))
        x = x if spec.cross_entropy and i + 2 == len(theta) else jax.nn.relu(x)
    if spec.cross_entropy:
        return -jnp.take_along_axis(jax.nn.log_softmax(x), y[:, None], 1).mean()
    return (((x.mean(1) if spec.operation == "morse" else x) - y) ** 2).sum()


def turned(spec: Spec, theta: list[Array]) -> list[Array]:
    return [p.T.copy() if place in TABLES.get(spec.operation, ()) else p for place, p in enumerate(theta)]


def training(label: str, spec: Spec, conv: Callable[..., Array], inputs: Any) -> Variant:
    def train(xs: Array, ys: Array, theta: list[Array], draws: Array) -> list[Array]:
        def step(state: list[Any], picks: Array) -> tuple[list[Any], None]:
            x, y = (xs[picks], ys[picks]) if spec.batch else (xs, ys)
            return update(
                spec, state, jax.grad(loss)([s[0] for s in state], x, y, spec, conv), jnp.sqrt
            ), None

        state = [(p, jnp.zeros_like(p), jnp.zeros_like(p)) for p in theta]
        return [s[0] for s in lax.scan(step, state, draws)[0]]

    def sample_and_train(xs: Array, ys: Array, theta: list[Array], key: Array) -> list[Array]:
        return train(xs, ys, theta, jax.random.randint(key, (spec.steps, spec.batch), 0, len(xs), jnp.int32))

    jitted, key = jax.jit(sample_and_train), jax.random.key(1)

    def warm() -> object:
        return jax.block_until_ready(jitted(*inputs, key))

    def cold() -> object:
        jax.clear_caches()
        return warm()

    def check() -> list[Array]:
        return turned(spec, movement(jax.jit(train)(*inputs, fixed_draws(spec)), inputs[2]))

    return Variant(label, cold if spec.cold else warm, check)


def kernel(label: str, f: Callable[..., Array], inputs: list[Array]) -> Variant:
    jitted = jax.jit(f)
    return plain(label, lambda: jitted(*inputs).block_until_ready())


def variants(spec: Spec) -> Variants:
    if spec.operation in MODELS:
        xs, ys, theta = task_inputs(spec)
        inputs = jax.device_put((xs, ys, turned(spec, theta)))
        convs = (
            CONVS if len(spec.shapes[2]) > 2 and spec.operation not in LOSSES else {"whole-loop": conv_native}
        )
        yield from (training(label, spec, conv, inputs) for label, conv in convs.items())
    elif spec.operation in SCIENCE:
        yield from jax_science.variants(spec)
    elif spec.operation in KERNELS:
        inputs = jax.device_put(kernel_inputs(spec))
        yield from (kernel(label, f, inputs) for label, f in KERNELS[spec.operation].items())
