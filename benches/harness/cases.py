"""The inputs that each operation is given in the wide and growth runs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from peers.spec import Shape, shape_text


@dataclass(frozen=True)
class Size:
    rows: int
    columns: int
    inner: int
    batch: int
    channels: int
    side: int

    @property
    def matrix(self) -> Shape:
        return self.rows, self.columns

    @property
    def squares(self) -> Shape:
        return 2, self.inner, self.inner

    @property
    def images(self) -> Shape:
        return self.batch, self.channels, self.side, self.side

    @property
    def signals(self) -> Shape:
        return self.batch, self.columns, self.channels


SIZES = {
    "small": Size(4, 6, 5, 2, 2, 6),
    "odd": Size(37, 131, 53, 3, 6, 19),
    "large": Size(600, 1100, 120, 20, 24, 36),
}

SOLVERS = "solve solve_lower solve_upper lstsq"
FACTORISATIONS = (
    "inverse pseudo_inverse det log_abs_det cholesky qr_r eigh_values eigh_rebuilt svd_values svd_rebuilt"
)

FAMILIES: dict[str, Callable[[Size], list[Shape]]] = {
    """neg abs sqr sqrt exp log sin cos tanh sigmoid softplus silu rectify gelu gelu_tanh clamp scale cube
    pow_number cast sum_all sum_axis0 sum_axis1 mean_all mean_axis0 mean_axis1 max_all max_axis0 max_axis1
    min_axis1 argmax_axis0 argmax_axis1 argmin_axis1 cumsum_axis0 cumsum_axis1 var_axis1 std_axis1
    logsumexp_axis0 logsumexp_axis1 transpose_copy reshape_copy broadcast_copy slice_copy split_copy tref_copy
    trefs take_axis1 pad softmax log_softmax""": lambda s: [s.matrix],
    """add sub mul div pow maximum minimum equal not_equal less less_equal greater greater_equal select
    concat_axis0 concat_axis1 stack_axis0 stack_axis2 dot softmax_cross_entropy l2_loss cross_entropy_loss
    kl_loss""": lambda s: [s.matrix] * 2,
    "updated star_2_1": lambda s: [s.matrix, (s.columns,)],
    "layer_norm": lambda s: [s.matrix, (s.columns,), (s.columns,)],
    "matmul": lambda s: [s.matrix, (s.columns, s.inner)],
    "dot_2_1": lambda s: [s.matrix, (s.inner, s.columns)],
    "linear relu": lambda s: [s.matrix, (s.inner, s.columns), (s.inner,)],
    "signal_avg": lambda s: [s.signals],
    "correlate": lambda s: [s.signals, (s.side, 3, s.channels)],
    "recu": lambda s: [s.signals, (s.side, 3, s.channels), (s.side,)],
    "permute_copy max_pool2d avg_pool2d": lambda s: [s.images],
    "group_norm batch_norm": lambda s: [s.images, (s.channels,), (s.channels,)],
    "conv2d conv2d_stride2": lambda s: [s.images, (s.channels + 1, s.channels, 3, 3)],
    """floor ceil round sign tan atan sinh cosh log1p expm1 log2 log10 erf lgamma is_nan is_finite asin
    acos leaky_relu elu prod_axis0 prod_axis1 cumprod_axis0 cumprod_axis1 any_axis1 all_axis1
    norm1_axis1 norm2_axis1 norm_max_axis1 sort_axis0 sort_last argsort_last top_3 median_axis1
    quantile_axis1 masked flip_copy roll tile repeat diagonal_copy diag trace tril triu pad_edge
    pad_reflect take_along_axis0 take_along_axis1 bincount""": lambda s: [s.matrix],
    "atan2 logaddexp rem floor_div scatter_add_axis0 scatter_add_axis1": lambda s: [s.matrix] * 2,
    "searchsorted outer": lambda s: [s.matrix, (s.columns,)],
    "einsum_chain": lambda s: [s.matrix, (s.inner, s.columns), (s.inner,)],
    SOLVERS: lambda s: [s.squares, (*s.squares[:-1], s.channels)],
    FACTORISATIONS: lambda s: [s.squares],
}
SHAPES = {operation: shapes for operations, shapes in FAMILIES.items() for operation in operations.split()}

POSITIVE: tuple[str, ...] = (
    "sqrt",
    "log",
    "pow",
    "pow_number",
    "div",
    "batch_norm",
    "cross_entropy_loss",
    "kl_loss",
)
POSITIVE += ("log1p", "log2", "log10", "rem", "floor_div")
WITHOUT_GRADIENT: tuple[str, ...] = (
    "arg",
    "equal",
    "not_equal",
    "less",
    "greater",
    "is_",
    "any_",
    "all_",
    "floor_div",
)
WITHOUT_GRADIENT += ("searchsorted", "bincount")


def operations() -> Iterator[tuple[str, str]]:
    """Each operation, with each direction that it has."""
    for operation in SHAPES:
        yield operation, "forward"
        if not operation.startswith(WITHOUT_GRADIENT):
            yield operation, "backward"


def line(operation: str, direction: str, precision: str, layout: str, size: Size) -> str:
    shapes = " ".join(map(shape_text, SHAPES[operation](size)))
    flags = f"backward={int(direction == 'backward')} positive={int(operation in POSITIVE)}"
    flags += " matrix=dominant" * (operation in f"{SOLVERS} {FACTORISATIONS}".split())
    return f"{operation} {precision} {shapes} layout={layout} {flags}"


def matching(names: list[str], wanted: list[str]) -> list[str]:
    """The names that hold every word of one of the filters, each at the start of a word."""
    return [
        name for name in names if any(all(f" {word}" in f" {name}" for word in w.split()) for w in wanted)
    ]
