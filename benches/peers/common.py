"""What the Python peers share. workloads/spec.rs makes the same inputs, bit for bit."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from .spec import Shape, Spec

Array = Any
Spellings = dict[str, Callable[..., Array]]

WHOLE_LOSSES = (
    "transformer",
    "resnet",
    "lstm",
    "embeddings",
    "logistic",
    "autoencoder",
    "poisson",
    "charges",
)
MODELS = ("line", "plane", "dense", "morse", "classifier", *WHOLE_LOSSES)
SEVERAL_RESULTS = ("eigh", "svd", "gaussian_process")
RATE, MU, BETA, EPSILON, NORM_EPSILON = 0.0005, 0.9, 0.999, 1e-8, 1e-5
CHECKED_STEPS = 3
COTANGENT_SEED = 99


@dataclass(frozen=True)
class Variant:
    """One spelling of a workload: the call to time, and the arrays that it must agree on."""

    label: str
    call: Callable[[], object]
    check: Callable[[], list[Array]]


Variants = Iterator[Variant]


def plain(label: str, call: Callable[[], Array]) -> Variant:
    return Variant(label, call, lambda: [call()])


def by_size(label: str, call: Callable[[], list[Array]]) -> Variant:
    """Several results, which are compared by size, because the sign of a vector is a convention."""
    return Variant(label, call, lambda: [abs(result) for result in call()])


@lru_cache(maxsize=8)
def uniform_run(seed: int, size: int) -> Array:
    out, chunk = np.empty(size, np.float32), 1 << 15
    for start in range(0, size, chunk):
        h = np.arange(start, min(start + chunk, size), dtype=np.uint32)
        h += np.uint32((seed + 1) * 0x9E3779B9 % 2**32)
        h = (h ^ h >> 16) * np.uint32(0x85EBCA6B)
        h = (h ^ h >> 13) * np.uint32(0xC2B2AE35)
        out[start : start + chunk] = (h ^ h >> 16) >> 8
    out /= 2**24
    return out


def uniform(seed: int, shape: Shape, dtype: str, low: float = 0, high: float = 1) -> Array:
    """A hash of each position. Every library can compute it, so no inputs travel between workers."""
    run = uniform_run(seed, math.prod(shape))
    scaled = run if (low, high) == (0, 1) else low + (high - low) * run.astype(np.float64)
    return scaled.astype(dtype).reshape(shape)


def dominant(root: Array) -> Array:
    """Symmetric matrices whose diagonals outweigh the rest, so they are positive definite."""
    side = root.shape[-1]
    return root + root.mT + np.eye(side, dtype=root.dtype) * (4 * side)


def kernel_input(spec: Spec, seed: int, shape: Shape) -> Array:
    if seed > 0 and seed == spec.number("indices"):
        return uniform(seed, shape, "int64", 0, spec.shapes[0][0])
    numbers = uniform(seed, shape, spec.dtype, 0.5 if spec.number("positive") else -2, 2)
    return dominant(numbers) if seed == 0 and spec.options.get("matrix") == "dominant" else numbers


def kernel_inputs(spec: Spec) -> list[Array]:
    return [kernel_input(spec, seed, shape) for seed, shape in enumerate(spec.shapes)]


def task_inputs(spec: Spec) -> tuple[Array, Array, list[Array]]:
    xs, ys = (uniform(seed, spec.shapes[seed], spec.dtype) for seed in (0, 1))
    if spec.cross_entropy:
        ys = (ys.astype(np.float64) * spec.shapes[-1][0]).astype(np.int64)
    theta = []
    for seed, shape in enumerate(spec.shapes[2:], 2):
        bound = math.sqrt(6 / math.prod(shape[:-1])) if len(shape) > 1 else 0.0
        theta.append(uniform(seed, shape, spec.dtype, -bound, bound))
    return xs, ys, theta


def fixed_draws(spec: Spec) -> Array:
    """The check trains on the first rows, so that it does not depend on anyone's random numbers."""
    return np.tile(np.arange(spec.batch), (CHECKED_STEPS, 1))


def movement(theta: list[Array], start: list[Array]) -> list[Array]:
    return [np.asarray(p) - np.asarray(p0) for p, p0 in zip(theta, start, strict=True)]


def update(spec: Spec, state: list[Any], grads: list[Array], sqrt: Callable[..., Array]) -> list[Any]:
    """One revision of each (parameter, velocity, smoothed square); Adam as the book has it."""
    pairs = list(zip(state, grads, strict=True))
    if not spec.adam:
        return [(p - RATE * g, v, r) for (p, v, r), g in pairs]
    moved = [(p, MU * v + (1 - MU) * g, BETA * r + (1 - BETA) * g * g) for (p, v, r), g in pairs]
    return [(p - RATE * v / (sqrt(r) + EPSILON), v, r) for p, v, r in moved]
