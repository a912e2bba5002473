"""`python -m peers.fashion_mnist DIR mlp|cnn` is the `fashion_mnist` example in PyTorch, for its peak memory.

It trains for one epoch, since later ones cannot lower the peak.
"""

import gzip
import sys
from pathlib import Path

import numpy as np
import torch
from torch import nn

from .common import Array

BATCH, TEST_BATCH = 64, 500


def idx(name: str, header: int) -> Array:
    with gzip.open(Path(sys.argv[1], f"{name}-ubyte.gz")) as file:
        return torch.tensor(np.frombuffer(file.read(), np.uint8, offset=header))


def data(part: str) -> tuple[Array, Array]:
    images = idx(f"{part}-images-idx3", 16).reshape(-1, 1, 28, 28).float().div_(255)
    return images, idx(f"{part}-labels-idx1", 8).long()


def dense(inputs: int, outputs: int) -> list[Array]:
    return [nn.Linear(inputs, outputs), nn.ReLU()]


def pooled(channels: int, filters: int) -> list[Array]:
    return [nn.Conv2d(channels, filters, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)]


layers = {
    "mlp": [nn.Flatten(), *dense(784, 256), *dense(256, 128), nn.Linear(128, 10)],
    "cnn": [*pooled(1, 16), *pooled(16, 32), nn.Flatten(), nn.Linear(7 * 7 * 32, 10)],
}
net = nn.Sequential(*layers[sys.argv[2]])
(xs, ys), (test_xs, test_ys) = data("train"), data("t10k")
batches = torch.randperm(len(xs)).split(BATCH)
adam = torch.optim.Adam(net.parameters(), 0.002)
schedule = torch.optim.lr_scheduler.CosineAnnealingLR(adam, len(batches))
for picks in batches:
    adam.zero_grad()
    nn.functional.cross_entropy(net(xs[picks]), ys[picks]).backward()
    adam.step()
    schedule.step()
with torch.no_grad():
    guesses = torch.cat([net(images).argmax(1) for images in test_xs.split(TEST_BATCH)])
print(f"test accuracy: {(guesses == test_ys).float().mean():.3f}")
