"""One line of workloads.txt. The driver imports this too, so it needs no array library."""

from __future__ import annotations

from dataclasses import dataclass

Shape = tuple[int, ...]

HEAD_WIDTH = 64

SCIENCE = (
    "solve",
    "cholesky",
    "eigh",
    "svd",
    "inverse",
    "sort_last",
    "top_k",
    "scatter_add",
    "einsum",
    "gaussian_process",
)
"""The operations that are judged against NumPy and JAX."""


def shape_text(shape: Shape) -> str:
    return "x".join(map(str, shape)) or "scalar"


@dataclass(frozen=True)
class Spec:
    operation: str
    precision: str
    shapes: list[Shape]
    options: dict[str, str]

    @staticmethod
    def parse(line: str) -> Spec:
        operation, precision, *words = line.split()
        shapes = [() if w == "scalar" else tuple(map(int, w.split("x"))) for w in words if "=" not in w]
        return Spec(operation, precision, shapes, dict(w.split("=") for w in words if "=" in w))

    def number(self, option: str) -> int:
        return int(self.options.get(option, 0))

    @property
    def dtype(self) -> str:
        return {"f32": "float32", "f64": "float64"}[self.precision]

    @property
    def steps(self) -> int:
        return self.number("steps")

    @property
    def batch(self) -> int:
        return self.number("batch")

    @property
    def cold(self) -> bool:
        return bool(self.number("cold"))

    @property
    def adam(self) -> bool:
        """Otherwise the descent is naked."""
        return self.operation not in ("line", "plane", "dense")

    @property
    def cross_entropy(self) -> bool:
        """Whether the ys are class numbers."""
        return self.operation in ("classifier", "transformer", "resnet", "lstm", "embeddings")
