"""PyTorch's kernels and whole training steps, under `torch.compile`."""

from __future__ import annotations

from functools import partial
from typing import Any

import torch

from . import torch_peer
from .common import MODELS, Array, Variant, Variants, update
from .spec import Spec
from .torch_operations import OPERATIONS

VERSION = torch.__version__

prepare = partial(torch.compile, fullgraph=True, dynamic=False)


def training(spec: Spec) -> Variant:
    task = torch_peer.Task(spec)
    loss = task.loss

    def whole_step(state: list[Any], picks: Array) -> list[Any]:
        return update(spec, state, torch.func.grad(loss)([s[0] for s in state], picks), torch.sqrt)

    step, start = prepare(whole_step), task.theta()

    def train(draws: Array) -> list[Array]:
        if spec.cold:
            torch.compiler.reset()  # The cache on disk stays, which flatters it.
        state = [(p, torch.zeros_like(p), torch.zeros_like(p)) for p in start]
        for picks in draws:
            state = step(state, picks)
        return [s[0] for s in state]

    return Variant("whole-step", lambda: train(task.draws()), lambda: task.check(train))


def variants(spec: Spec) -> Variants:
    torch.compiler.reset()
    if spec.operation in MODELS:
        yield training(spec)
    elif spec.operation in OPERATIONS:
        yield from torch_peer.kernels(spec, prepare)
