"""The scientist's workloads in JAX, always under `jit`."""

from __future__ import annotations

from functools import partial

import jax
from jax import lax
from jax import numpy as jnp

from .common import SEVERAL_RESULTS, Array, Spellings, Variants, by_size, kernel_inputs, plain
from .spec import Spec


def surprise(logs: Array, xs: Array, ys: Array) -> Array:
    length, size, noise = jnp.exp(logs)
    distances = ((xs[:, None] - xs) ** 2).sum(-1)
    lower = jnp.linalg.cholesky(jnp.exp(distances / (-2 * length**2)) * size + jnp.eye(len(xs)) * noise)
    whitened = jax.scipy.linalg.solve_triangular(lower, ys, lower=True)
    return 0.5 * (whitened**2).sum() + jnp.log(lower.diagonal()).sum()


def variants(spec: Spec) -> Variants:
    operations: Spellings = {
        "solve": jnp.linalg.solve,
        "cholesky": jnp.linalg.cholesky,
        "eigh": jnp.linalg.eigh,
        "svd": partial(jnp.linalg.svd, full_matrices=False),
        "inverse": jnp.linalg.inv,
        "sort_last": partial(jnp.sort, stable=False),
        "top_k": lambda x: lax.top_k(x, spec.number("k"))[0],
        "scatter_add": lambda x, positions, updates: x.at[positions].add(updates),
        "einsum": lambda *operands: jnp.einsum(spec.options["equation"], *operands, optimize="optimal"),
        "gaussian_process": lambda xs, ys, logs: [jax.grad(surprise)(logs, xs, ys)],
    }
    jitted, inputs = jax.jit(operations[spec.operation]), jax.device_put(kernel_inputs(spec))
    variant = by_size if spec.operation in SEVERAL_RESULTS else plain
    yield variant("plain", lambda: jax.block_until_ready(jitted(*inputs)))
