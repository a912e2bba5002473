"""Eager PyTorch."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
import torch
from torch.nn import functional as F

from .common import (
    COTANGENT_SEED,
    MODELS,
    RATE,
    Array,
    Variant,
    Variants,
    dominant,
    fixed_draws,
    movement,
    task_inputs,
    uniform,
)
from .spec import Shape, Spec
from .torch_losses import LOSSES
from .torch_operations import OPERATIONS

VERSION = torch.__version__

Trainer = Callable[[Array], list[Array]]

torch.set_flush_denormal(True)  # As JAX does; Adam's averages decay into denormals.
torch.backends.cudnn.allow_tf32 = False  # By default its convolutions keep only 10 bits of an f32.
torch.backends.cudnn.benchmark = True


def native(w: Array) -> Array:
    """Outputs first, then inputs, then the window; 2-D filters stay channels-last in memory."""
    if w.ndim == 4:
        return w.permute(3, 2, 0, 1).contiguous(memory_format=torch.channels_last)
    return w.permute(*range(w.ndim)[::-1]).contiguous() if w.ndim > 1 else w


def canonical(w: Array) -> Array:
    return w.permute(2, 3, 1, 0) if w.ndim == 4 else w.permute(tuple(range(w.ndim))[::-1])


@lru_cache(maxsize=16)
def numbers(seed: int, shape: Shape, dtype: str, positive: bool = False) -> Array:
    return torch.tensor(uniform(seed, shape, dtype, 0.5 if positive else -2, 2))


def laid_out(spec: Spec, seed: int, shape: Shape) -> Array:
    """`layout` rearranges the first input. PyTorch has no nested form, so that one stays flat."""
    make = partial(numbers, seed, dtype=spec.dtype, positive=bool(spec.number("positive")))
    layout = spec.options.get("layout") if seed == 0 else None
    if seed == 0 and spec.options.get("matrix") == "dominant":
        a = torch.tensor(dominant(make(shape).numpy()))
        return (
            a.mT
            if layout == "transposed"
            else a[0].expand(shape)
            if layout == "broadcast" and a.ndim > 2
            else a
        )
    if layout == "transposed":
        return make((*shape[:-2], shape[-1], shape[-2])).mT
    return make(shape[1:]).expand(shape) if layout == "broadcast" else make(shape)


def backward(spec: Spec, label: str, f: Callable[..., Array], inputs: list[Array]) -> Variant:
    leaves = [x.detach().requires_grad_() for x in inputs]
    cotangent = numbers(COTANGENT_SEED, tuple(f(*inputs).shape), spec.dtype)

    def call() -> list[Array]:
        return list(torch.autograd.grad((f(*leaves) * cotangent).sum(), leaves, materialize_grads=True))

    return Variant(label, call, call)


def kernels(spec: Spec, prepare: Callable[..., Callable[..., Array]] = lambda f: f) -> Variants:
    inputs = [laid_out(spec, seed, shape) for seed, shape in enumerate(spec.shapes)]
    channels_last = spec.operation == "conv2d_channels_last"
    if channels_last:
        inputs = [inputs[0].permute(0, 3, 1, 2), native(inputs[1])]

    def check(call: Callable[[], Array]) -> list[Array]:
        return [call().permute(0, 2, 3, 1) if channels_last else call()]

    spellings = OPERATIONS[spec.operation]
    for label, f in (spellings if isinstance(spellings, dict) else {"plain": spellings}).items():
        if spec.number("backward"):
            yield backward(spec, label, f, inputs)
        else:
            call = partial(prepare(f), *inputs)
            yield Variant(label, call, partial(check, call))


class Task:
    """A training problem in PyTorch's own layouts."""

    def __init__(self, spec: Spec) -> None:
        xs, ys, self.start = task_inputs(spec)
        self.spec, self.device = spec, "cuda" if spec.number("gpu") else "cpu"
        self.xs, self.ys = (torch.from_numpy(array).to(self.device) for array in (xs, ys))
        self.model, self.sampled, self.cross_entropy = spec.operation, spec.batch > 0, spec.cross_entropy

    def theta(self) -> list[Array]:
        return [native(torch.tensor(p, device=self.device)) for p in self.start]

    def draws(self) -> Array:
        return torch.randint(len(self.xs), (self.spec.steps, self.spec.batch), device=self.device)

    def check(self, train: Trainer) -> list[Array]:
        theta = train(torch.tensor(fixed_draws(self.spec).astype(np.int64), device=self.device))
        return movement([canonical(p.detach().cpu()) for p in theta], self.start)

    def loss(self, theta: list[Array], picks: Array) -> Array:
        x, y = self.xs, self.ys
        if self.sampled:
            x, y = x.index_select(0, picks), y.index_select(0, picks)
        if self.model in ("line", "plane"):
            x = (x * theta[0] if self.model == "line" else x @ theta[0]) + theta[1]
            return F.mse_loss(x, y, reduction="sum")
        if self.model in LOSSES:
            return LOSSES[self.model](theta, x, y)
        x = x.movedim(-1, 1) if x.ndim > 2 else x
        for i in range(0, len(theta), 2):
            w, b = theta[i : i + 2]
            if w.ndim == 4:
                x = F.max_pool2d(F.conv2d(x, w, b, padding=1), 2)
            elif w.ndim == 3:
                x = F.conv1d(x, w, b, padding=1)
            else:
                x = F.linear(x.movedim(1, -1).flatten(1) if x.ndim > 2 else x, w, b)
            x = x if self.cross_entropy and i + 2 == len(theta) else x.relu()
        if self.cross_entropy:
            return F.cross_entropy(x, y)
        return F.mse_loss(x.mean(2) if self.model == "morse" else x, y, reduction="sum")


def trainer(task: Task, onednn: bool) -> Trainer:
    """Each call of the result trains on from where the last one stopped."""
    theta = [p.requires_grad_() for p in task.theta()]
    adam = torch.optim.Adam(theta, RATE, fused=True) if task.spec.adam else None
    if adam is not None:
        # So late a step has no bias correction left, which makes this the book's Adam.
        for p in theta:
            averages = {name: torch.zeros_like(p) for name in ("exp_avg", "exp_avg_sq")}
            adam.state[p] = {"step": torch.tensor(1e6, device=task.device), **averages}

    def train(draws: Array) -> list[Array]:
        torch.backends.mkldnn.enabled = onednn
        for picks in draws:
            grads = torch.autograd.grad(task.loss(theta, picks), theta, materialize_grads=True)
            if adam is not None:
                for p, g in zip(theta, grads, strict=True):
                    # The fused step reads a gradient as if it had its parameter's strides.
                    p.grad = g if g.stride() == p.stride() else torch.empty_like(p).copy_(g)
                adam.step()
            else:
                with torch.no_grad():
                    torch._foreach_add_(theta, grads, alpha=-RATE)
        torch.backends.mkldnn.enabled = True
        if task.device == "cuda":
            torch.cuda.synchronize()
        return theta

    return train


def training(label: str, task: Task, onednn: bool) -> Variant:
    warm = trainer(task, onednn)
    return Variant(
        label,
        lambda: (trainer(task, onednn) if task.spec.cold else warm)(task.draws()),
        lambda: task.check(trainer(task, onednn)),
    )


def variants(spec: Spec) -> Variants:
    if spec.operation in MODELS:
        task = Task(spec)
        yield training("plain", task, onednn=True)
        if spec.operation == "morse" and not spec.number("gpu"):
            yield training("no-onednn", task, onednn=False)
    elif spec.operation in OPERATIONS:
        yield from kernels(spec)
