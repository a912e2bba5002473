//! The operations that README.md lists under Numbers, Order, Indexing and Algebra.

use little_tensor::prelude::*;

use crate::case::{Case, float, integer, length, list, text};
use crate::operations::pair;

/// The shapes of their results depend on values.
pub const SHAPED_BY_VALUES: [&str; 2] = ["masked", "bincount"];

/// `None` for an operation of another family.
pub fn apply(case: &Case, inputs: &[Tensor]) -> Option<Tensor> {
    let attrs = &case.attrs;
    let (axis, offset) = (|| integer(&attrs["axis"]), || integer(&attrs["offset"]));
    // A method whose last argument is `axes`, which are `null` for all, with or without `keep`.
    macro_rules! along_axes {
        ($t:ident.$method:ident($($first:expr)?)) => {
            match ((!attrs["axes"].is_null()).then(|| list(&attrs["axes"], integer)), attrs["keepdims"] == true) {
                (None, false) => $t.$method($($first,)? ..),
                (None, true) => $t.$method($($first,)? keep(..)),
                (Some(axes), false) => $t.$method($($first,)? axes),
                (Some(axes), true) => $t.$method($($first,)? keep(axes)),
            }
        };
    }
    Some(match (case.op.as_str(), inputs) {
        ("floor", [x]) => x.floor(),
        ("ceil", [x]) => x.ceil(),
        ("round", [x]) => x.round(),
        ("sign", [x]) => x.sign(),
        ("tan", [x]) => x.tan(),
        ("asin", [x]) => x.asin(),
        ("acos", [x]) => x.acos(),
        ("atan", [x]) => x.atan(),
        ("sinh", [x]) => x.sinh(),
        ("cosh", [x]) => x.cosh(),
        ("log1p", [x]) => x.log1p(),
        ("expm1", [x]) => x.expm1(),
        ("log2", [x]) => x.log2(),
        ("log10", [x]) => x.log10(),
        ("erf", [x]) => x.erf(),
        ("lgamma", [x]) => x.lgamma(),
        ("is_nan", [x]) => x.is_nan(),
        ("is_finite", [x]) => x.is_finite(),
        ("leaky_relu", [x]) => x.leaky_relu(float(&attrs["slope"])),
        ("elu", [x]) => x.elu(float(&attrs["alpha"])),
        ("atan2", [y, x]) => y.atan2(x),
        ("logaddexp", [a, b]) => a.logaddexp(b),
        ("rem", [a, b]) => a % b,
        ("floor_div", [a, b]) => a.floor_div(b),
        ("prod", [x]) => along_axes!(x.prod()),
        ("cumprod", [x]) => x.cumprod(axis()),
        ("any", [x]) => along_axes!(x.any()),
        ("all", [x]) => along_axes!(x.all()),
        ("norm", [x]) => along_axes!(x.norm(float(&attrs["p"]))),

        ("sort", [x]) if attrs["descending"] == true => x.sort_descending(axis()),
        ("sort", [x]) => x.sort(axis()),
        ("argsort", [x]) if attrs["descending"] == true => x.argsort_descending(axis()),
        ("argsort", [x]) => x.argsort(axis()),
        ("top_k_values", [x]) => x.top_k(length(&attrs["k"]), axis()).0,
        ("top_k_indices", [x]) => x.top_k(length(&attrs["k"]), axis()).1,
        ("quantile", [x]) => along_axes!(x.quantile(float(&attrs["q"]))),
        ("median", [x]) => along_axes!(x.median()),
        ("searchsorted", [sorted, values]) if attrs["side"] == "right" => sorted.searchsorted_right(values),
        ("searchsorted", [sorted, values]) => sorted.searchsorted(values),

        ("take_along", [x, indices]) => x.take_along(axis(), indices),
        ("scatter_add", [x, indices, updates]) => x.scatter_add(axis(), indices, updates),
        ("masked", [x, mask]) => x.masked(mask),
        ("bincount", [x]) => x.bincount(length(&attrs["min_length"])),
        ("flip", [x]) => along_axes!(x.flip()),
        ("roll", [x]) => x.roll(integer(&attrs["shift"]), axis()),
        ("tile", [x]) => x.tile(list(&attrs["reps"], length)),
        ("repeat", [x]) => x.repeat(length(&attrs["count"]), axis()),
        ("diagonal", [x]) => x.diagonal(offset()),
        ("diag", [x]) => x.diag(),
        ("trace", [x]) => x.trace(),
        ("tril", [x]) => x.tril(offset()),
        ("triu", [x]) => x.triu(offset()),
        ("outer", [a, b]) => a.outer(b),
        ("pad_edge", [x]) => x.pad_edge(list(&attrs["pads"], pair)),
        ("pad_reflect", [x]) => x.pad_reflect(list(&attrs["pads"], pair)),
        ("einsum", operands) => einsum(text(&attrs["equation"]), &operands.iter().collect::<Vec<_>>()),

        ("solve", [a, b]) => a.solve(b),
        ("solve_triangular", [a, b]) if attrs["lower"] == true => a.solve_lower(b),
        ("solve_triangular", [a, b]) => a.solve_upper(b),
        ("inverse", [a]) => a.inverse(),
        ("det", [a]) => a.det(),
        ("log_abs_det", [a]) => a.log_abs_det(),
        ("cholesky", [a]) => a.cholesky(),
        ("lstsq", [a, b]) => a.lstsq(b),
        ("qr_q", [a]) => a.qr().0,
        ("qr_r", [a]) => a.qr().1,
        ("eigh_values", [a]) => a.eigh_values(),
        ("eigh_vectors", [a]) => a.eigh().1,
        ("svd_u", [a]) => a.svd().0,
        ("svd_s", [a]) => a.svd_values(),
        ("svd_vt", [a]) => a.svd().2,

        _ => return None,
    })
}
