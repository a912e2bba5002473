"""The scientist's workloads in NumPy. The Gaussian process's gradient is derived by hand."""

from __future__ import annotations

from functools import partial

import numpy as np

from .common import SEVERAL_RESULTS, Array, Spellings, Variants, by_size, kernel_inputs, plain
from .spec import Spec


def top_k(x: Array, k: int) -> Array:
    """It finds the positions, as the others do."""
    values = np.take_along_axis(x, np.argpartition(x, -k)[..., -k:], -1)
    return np.take_along_axis(values, np.argsort(-values), -1)


def add_at(x: Array, positions: Array, updates: Array) -> Array:
    result = x.copy()
    np.add.at(result, positions, updates)
    return result


def by_bincount(x: Array, positions: Array, updates: Array) -> Array:
    return x + np.bincount(positions, updates, len(x)).astype(x.dtype)


def gaussian_process(xs: Array, ys: Array, logs: Array) -> list[Array]:
    length, size, noise = np.exp(logs)
    squares = (xs * xs).sum(1)
    distances = (squares[:, None] + squares - 2 * xs @ xs.T) / length**2
    kernel = size * np.exp(-0.5 * distances)
    inverse = np.linalg.inv(kernel + noise * np.eye(len(xs)))
    weights = inverse @ ys
    by_kernel = 0.5 * (inverse - np.outer(weights, weights))
    return [
        np.array(
            [np.vdot(by_kernel, kernel * distances), np.vdot(by_kernel, kernel), noise * by_kernel.trace()]
        )
    ]


def spellings(spec: Spec) -> Spellings:
    if spec.operation == "einsum":
        return {"optimal": partial(np.einsum, spec.options["equation"], optimize="optimal")}
    if spec.operation == "scatter_add":
        return {"add-at": add_at} | ({"bincount": by_bincount} if len(spec.shapes[0]) == 1 else {})
    plainly: Spellings = {
        "solve": np.linalg.solve,
        "cholesky": np.linalg.cholesky,
        "eigh": np.linalg.eigh,
        "svd": partial(np.linalg.svd, full_matrices=False),
        "inverse": np.linalg.inv,
        "sort_last": np.sort,
        "top_k": partial(top_k, k=spec.number("k")),
        "gaussian_process": gaussian_process,
    }
    return {"plain": plainly[spec.operation]}


def variants(spec: Spec) -> Variants:
    inputs, variant = kernel_inputs(spec), by_size if spec.operation in SEVERAL_RESULTS else plain
    yield from (variant(label, partial(f, *inputs)) for label, f in spellings(spec).items())
