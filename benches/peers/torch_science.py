"""Order, indexing, linear algebra and the wider mathematics, as in workloads/science.rs."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

import torch
from torch.nn import functional as F

from .common import Array, uniform
from .spec import Shape

POSITIONS_SEED = 7


def near_one(x: Array) -> Array:
    return x * 0.01 + 1


@cache
def positions(shape: Shape, axis: int) -> Array:
    return torch.tensor(uniform(POSITIONS_SEED, tuple(shape), "int64", 0, shape[axis]))


def eigh_rebuilt(a: Array) -> Array:
    values, vectors = torch.linalg.eigh(a)
    return (vectors * values.sqrt()[..., None, :]) @ vectors.mT


def svd_rebuilt(a: Array) -> Array:
    u, s, vt = torch.linalg.svd(a, full_matrices=False)
    return (u * s.sqrt()[..., None, :]) @ vt


OPERATIONS: dict[str, Callable[..., Array]] = {
    "floor": torch.floor,
    "ceil": torch.ceil,
    "round": torch.round,
    "sign": torch.sign,
    "tan": torch.tan,
    "atan": torch.atan,
    "sinh": torch.sinh,
    "cosh": torch.cosh,
    "log1p": torch.log1p,
    "expm1": torch.expm1,
    "log2": torch.log2,
    "log10": torch.log10,
    "erf": torch.erf,
    "lgamma": torch.lgamma,
    "is_nan": torch.isnan,
    "is_finite": torch.isfinite,
    "asin": lambda x: (x * 0.4).asin(),
    "acos": lambda x: (x * 0.4).acos(),
    "leaky_relu": lambda x: F.leaky_relu(x, 0.1),
    "elu": F.elu,
    "atan2": torch.atan2,
    "logaddexp": torch.logaddexp,
    "rem": torch.remainder,
    "floor_div": torch.floor_divide,
    "prod_axis0": lambda x: near_one(x).prod(0),
    "prod_axis1": lambda x: near_one(x).prod(1),
    "cumprod_axis0": lambda x: near_one(x).cumprod(0),
    "cumprod_axis1": lambda x: near_one(x).cumprod(1),
    "any_axis1": lambda x: x.any(1),
    "all_axis1": lambda x: x.all(1),
    "norm1_axis1": lambda x: torch.linalg.vector_norm(x, 1, 1),
    "norm2_axis1": lambda x: torch.linalg.vector_norm(x, 2, 1),
    "norm_max_axis1": lambda x: torch.linalg.vector_norm(x, torch.inf, 1),
    "sort_axis0": lambda x: x.sort(dim=0, stable=True)[0],
    "sort_last": lambda x: x.sort(stable=True)[0],
    "argsort_last": lambda x: x.argsort(stable=True),
    "top_3": lambda x: x.topk(3)[0],
    "median_axis1": lambda x: x.quantile(0.5, 1),
    "quantile_axis1": lambda x: x.quantile(0.3, 1),
    "searchsorted": lambda x, edges: torch.searchsorted(edges.sort()[0], x.contiguous()),
    "masked": lambda x: x[x > 0],
    "flip_copy": lambda x: x.flip(1),
    "roll": lambda x: x.roll(2, 1),
    "tile": lambda x: x.tile(2, 2),
    "repeat": lambda x: x.repeat_interleave(2, 1),
    "diagonal_copy": lambda x: x.diagonal(1).contiguous(),
    "diag": lambda x: x[0].diag(),
    "trace": torch.trace,
    "tril": torch.tril,
    "triu": torch.triu,
    "outer": lambda x, row: x[:, 0].outer(row),
    "pad_edge": lambda x: F.pad(x[None], (2, 1, 1, 2), "replicate")[0],
    "pad_reflect": lambda x: F.pad(x[None], (2, 1, 1, 2), "reflect")[0],
    "einsum_chain": partial(torch.einsum, "ij,kj,k->i"),
    "take_along_axis0": lambda x: x.gather(0, positions(x.shape, 0)),
    "take_along_axis1": lambda x: x.gather(1, positions(x.shape, 1)),
    "scatter_add_axis0": lambda x, updates: x.scatter_add(0, positions(x.shape, 0), updates),
    "scatter_add_axis1": lambda x, updates: x.scatter_add(1, positions(x.shape, 1), updates),
    "bincount": lambda x: positions(x.shape, 1).view(-1).bincount(),
    "solve": torch.linalg.solve,
    "solve_lower": partial(torch.linalg.solve_triangular, upper=False),
    "solve_upper": partial(torch.linalg.solve_triangular, upper=True),
    "lstsq": lambda a, b: torch.linalg.lstsq(a, b)[0],
    "pseudo_inverse": torch.linalg.pinv,
    "inverse": torch.linalg.inv,
    "det": lambda a: (a / (4 * a.shape[1])).det(),
    "log_abs_det": lambda a: a.slogdet()[1],
    "cholesky": torch.linalg.cholesky,
    "qr_r": lambda a: torch.linalg.qr(a)[1].abs(),
    "eigh_values": torch.linalg.eigvalsh,
    "svd_values": torch.linalg.svdvals,
    "eigh_rebuilt": eigh_rebuilt,
    "svd_rebuilt": svd_rebuilt,
}
