"""The loops of workloads/loops.rs in JAX."""

from __future__ import annotations

import jax
from jax import lax
from jax import numpy as jnp

from .common import Array, Spellings

STEP, LEAPS = 0.01, 10

Pair = tuple[Array, Array]


def misfit(rates: Array, seen: Array) -> Array:
    a, b, c, d = rates

    def slope(x: Array, y: Array) -> Pair:
        return x * (a - b * y), y * (c * x - d)

    def turn(now: Pair, wanted: Array) -> tuple[Pair, Array]:
        def ahead(by: float, pace: Pair) -> Pair:
            return now[0] + by * pace[0], now[1] + by * pace[1]

        first = slope(*now)
        second = slope(*ahead(STEP / 2, first))
        third = slope(*ahead(STEP / 2, second))
        fourth = slope(*ahead(STEP, third))
        x, y = (first[k] + 2 * (second[k] + third[k]) + fourth[k] for k in (0, 1))
        following = ahead(STEP / 6, (x, y))
        return following, (following[0] - wanted) ** 2

    return lax.scan(turn, (jnp.ones_like(a), jnp.ones_like(a)), seen)[1].mean()


def sample(pushes: Array, slacks: Array) -> Array:
    def energy(x: Array, p: Array) -> Array:
        return (x**4 / 4 + p**2 / 2).sum()

    def leap(state: Pair, step: Array) -> tuple[Pair, None]:
        half = state[1] - step / 2 * state[0] ** 3
        x = state[0] + step * half
        return (x, half - step / 2 * x**3), None

    def propose(x: Array, given: Pair) -> Pair:
        far, p = lax.scan(leap, (x, given[0]), jnp.full(LEAPS, 10 * STEP))[0]
        following = jnp.where(energy(far, p) - energy(x, given[0]) < given[1], far, x)
        return following, following

    return lax.scan(propose, pushes[0], (pushes, slacks))[1]


def root(a: Array) -> Array:
    square = jnp.exp(a)
    return lax.while_loop(lambda x: jnp.abs(x**2 - square) > 1e-9, lambda x: (x + square / x) / 2, square)


def roots_at_once(squares: Array) -> Array:
    return jax.vmap(root)(squares)


def roots_in_turn(squares: Array) -> Array:
    return lax.map(root, squares)


KERNELS: dict[str, Spellings] = {
    "solver_gradient": {"scan": jax.grad(misfit)},
    "sampler": {"scan": sample},
    "roots": {"vmap": roots_at_once, "map": roots_in_turn},
}
