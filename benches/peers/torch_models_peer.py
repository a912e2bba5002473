"""Real models in PyTorch, as transformers and timm run them. examples/pretrained/benches/models.rs is ours.

The option `way` picks a type and a mode, such as `bf16-compiled`.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import timm
import torch
import transformers
from safetensors.torch import load_file
from torch.nn import functional

from .common import Array, Variant, Variants
from .spec import Shape, Spec

VERSION = f"{torch.__version__}, transformers {transformers.__version__}, timm {timm.__version__}"
PROMPT = "The best way to learn a new language is to"

transformers.logging.disable_progress_bar()
# Lets the compiler fold batch norms and pack weights once.
torch._inductor.config.freezing = True


def whole(t: Array) -> list[Array]:
    return [piece.numpy() for piece in t.detach().double().flatten().split(256)]


def tokens(shape: Shape, seed: int) -> Array:
    rows, places = torch.arange(shape[0])[:, None], torch.arange(shape[1])
    return 100 + (seed * 7919 + rows * 4001 + places * places * 31) % 9000


def waves(shape: Shape, seed: int) -> Array:
    counted = torch.arange(torch.Size(shape).numel(), dtype=torch.float64)
    return (counted * 0.37 + seed).sin().float().reshape(shape)


def tuning(model: Any, spec: Spec, loss: Callable[[int], Array]) -> Array:
    groups = [
        {"params": [p for p in model.parameters() if (p.dim() == 1) == is_row], "weight_decay": decay}
        for is_row, decay in ((False, 0.1), (True, 0.0))
    ]
    optimiser, losses = torch.optim.AdamW(groups, lr=float(spec.options["rate"])), []
    with torch.enable_grad():
        for step in range(spec.steps):
            optimiser.zero_grad()
            (value := loss(step % 4)).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
            losses.append(value.item())
    return torch.tensor(losses)


def of_language(spec: Spec, dtype: Any, prepared: Callable[[Any], Any]) -> Callable[[], Array]:
    folder, shape = spec.options["model"], spec.shapes[0]
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=dtype).eval()
    prompt = transformers.AutoTokenizer.from_pretrained(folder)(PROMPT, return_tensors="pt").input_ids
    forward = prepared(model)

    def greedy() -> Array:
        text = prompt
        for _ in range(shape[0]):
            text = torch.cat([text, model(text, logits_to_keep=1).logits.argmax(-1)], 1)
        return text[0, prompt.shape[1] :]

    def loss(seed: int) -> Array:
        text = tokens(shape, seed)
        return functional.cross_entropy(model(text[:, :-1]).logits.flatten(0, 1), text[:, 1:].flatten())

    if spec.operation != "decode":
        return {
            "scores": lambda: model(prompt).logits,
            "greedy": greedy,
            "tune": lambda: tuning(model, spec, loss),
            "prefill": lambda: forward(tokens(shape, 0), logits_to_keep=1).logits,
        }[spec.operation]

    # A compiled step needs a cache of one size, and an eager one is quicker with one that grows.
    is_static = forward is not model
    static = transformers.StaticCache(model.config, max_cache_len=int(spec.options["places"]))
    cache = static if is_static else transformers.DynamicCache()
    first = model(tokens(shape, 0), cache=cache, logits_to_keep=1).logits

    def decode() -> Array:
        scores = first
        for _ in range(spec.steps):
            scores = forward(scores.argmax(-1), cache=cache).logits
        for layer in cache.layers:
            if is_static:
                layer.cumulative_length.fill_(shape[1])
            else:
                layer.crop(-spec.steps)
        return scores

    return decode


def of_resnet(spec: Spec, name: str, dtype: Any, prepared: Callable[[Any], Any]) -> Callable[[], Array]:
    net, shape = timm.create_model(name).eval(), spec.shapes[0]
    net.load_state_dict(load_file(Path(spec.options["model"], "model.safetensors")))

    def loss(seed: int) -> Array:
        return functional.cross_entropy(net(waves(shape, seed)), (seed * 100 + torch.arange(shape[0])) % 1000)

    if spec.operation == "tune":
        return lambda: tuning(net, spec, loss)
    images = waves(shape, 0).to(dtype, memory_format=torch.channels_last)
    forward = prepared(net.to(dtype, memory_format=torch.channels_last))
    return lambda: forward(images)


def of_convolution(spec: Spec, dtype: Any, prepared: Callable[[Any], Any]) -> Callable[[], Array]:
    x, kernel = (waves(spec.shapes[k], k).to(dtype, memory_format=torch.channels_last) for k in (0, 1))
    stride, pad, dilation, groups = (int(spec.options[n]) for n in ("stride", "pad", "dilation", "groups"))
    layer = functional.conv_transpose2d if spec.operation == "conv_transpose" else functional.conv2d
    forward = prepared(
        lambda x: layer(x, kernel, stride=stride, padding=pad, dilation=dilation, groups=groups)
    )
    return lambda: forward(x)


def variants(spec: Spec) -> Variants:
    torch.set_grad_enabled(False)
    way = spec.options["way"]
    dtype = torch.bfloat16 if way.startswith("bf16") else torch.float32
    prepared = torch.compile if way.endswith("compiled") else lambda f: f
    if spec.operation.startswith("conv"):
        convolve = of_convolution(spec, dtype, prepared)
        yield Variant(way, convolve, lambda: [convolve().float().contiguous().numpy()])
        return
    name = json.loads(Path(spec.options["model"], "config.json").read_text()).get("architecture")
    call = of_resnet(spec, name, dtype, prepared) if name else of_language(spec, dtype, prepared)
    yield Variant(way, call, lambda: whole(call()))
