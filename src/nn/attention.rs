//! Attention, and the rotary positions that often go with it.

use super::fused;
use crate::api::{Operand, select};
use crate::error::{Error, OrPanic, Result};
use crate::ir::{DType, Fold, Kind};
use crate::shape::{AxisMap, AxisSet, Shape, broadcast};
use crate::tensor::Tensor;

/// Which keys each query of [`Tensor::attention`] sees, and how sharply. By default it sees them all.
#[derive(Clone, Debug, Default)]
pub struct Attention {
    /// A query sees a key only where this is not 0. It stretches to `[.., queries, keys]`.
    pub mask: Option<Tensor>,
    /// A query sees no later key, where the last query is level with the last key.
    pub causal: bool,
    /// What the scores are multiplied by, if not one over the root of a query's length.
    pub scale: Option<f64>,
}

/// How many heads of queries share each head of `shared`, if there are several of each.
fn sharing(queries: &[usize], shared: &[usize]) -> Option<usize> {
    let ([.., heads, _, _], [.., groups @ (2..), _, _]) = (queries, shared) else { return None };
    (heads > groups && heads.is_multiple_of(*groups)).then(|| heads / groups)
}

/// `matmul`, where each run of heads on the left may share one head on the right.
fn by_heads(left: &Tensor, right: &Tensor) -> Tensor {
    let shape = left.shape();
    let Some(run) = sharing(&shape, &right.shape()) else { return left.matmul(right) };
    let (outer, &[heads, rows, len]) = shape.split_last_chunk().expect("it has heads");
    let grouped =
        left.reshape(Shape::joined(outer, &[heads / run, run, rows, len])).matmul(&right.unsqueeze(-3));
    let shape = grouped.shape();
    grouped.reshape(Shape::joined(&shape[..shape.len() - 4], &[heads, rows, shape[shape.len() - 1]]))
}

fn check_shapes([q, k, v]: [Shape; 3], mask: Option<Shape>) -> Result<()> {
    let refusal = |why: &str, help: &str| {
        let cause = format!(
            "cannot combine queries of shape {q}, keys of shape {k} and values of shape {v}\n  {why}"
        );
        Error::new("attention", cause, help)
    };
    let shapes = "give [.., queries, width], [.., keys, width] and [.., keys, any width]";
    let lengths = match (&q[..], &k[..], &v[..]) {
        (&[.., queries, width], &[.., keys, same], &[.., values, _]) if width == same && keys == values => {
            [queries, keys]
        }
        _ => return Err(refusal("their last two axes do not fit", shapes)),
    };
    let leading = |shape: &Shape| {
        let mut leading = Shape::of(&shape[..shape.len() - 2]);
        leading.0.last_mut().into_iter().for_each(|heads| *heads *= sharing(&q, shape).unwrap_or(1));
        leading
    };
    let outer =
        broadcast("attention", [&q, &k, &v].map(leading).iter().map(|shape| &shape[..])).map_err(|_| {
            refusal(
                "their leading axes do not broadcast",
                "make the queries' heads a multiple of the others'",
            )
        })?;
    let scores = Shape::joined(&outer, &lengths);
    match mask.filter(|mask| !broadcast("attention", [&mask[..], &scores]).is_ok_and(|both| both == scores)) {
        Some(mask) => Err(refusal(
            &format!("a mask of shape {mask} does not stretch to {scores}"),
            "give it the shape [.., queries, keys]",
        )),
        None => Ok(()),
    }
}

/// Causal queries go in blocks, each with only the keys that it can see. That saves nearly half of the work.
fn attend([q, k, v]: [&Tensor; 3], mask: Option<&Tensor>, causal: bool, scale: f64) -> Tensor {
    const FEWEST_QUERIES: usize = 96;
    const MOST_BLOCKS: usize = 12;
    let [queries, keys] = [q, k].map(|t| t.shape()[t.rank() - 2]);
    let blocks = (queries / FEWEST_QUERIES).min(MOST_BLOCKS);
    if !causal || blocks < 2 || keys < queries {
        return attend_at_once([q, k, v], mask, causal, scale);
    }
    // An axis that a mask lacks, or that it has once, stretches.
    let part = |t: &Tensor, from_end: usize, start: usize, end: usize| match t.rank().checked_sub(from_end) {
        Some(axis) if t.shape()[axis] > 1 => {
            t.viewed(AxisMap::range(&t.shape(), axis, start, end - start)).or_panic()
        }
        _ => t.clone(),
    };
    let block = |block: usize| {
        let [start, end] = [block, block + 1].map(|edge| queries * edge / blocks);
        let seen = keys - queries + end;
        let mask = mask.map(|mask| part(&part(mask, 2, start, end), 1, 0, seen));
        attend_at_once(
            [&part(q, 2, start, end), &part(k, 2, 0, seen), &part(v, 2, 0, seen)],
            mask.as_ref(),
            true,
            scale,
        )
    };
    Tensor::concat(&(0..blocks).map(block).collect::<Vec<_>>(), -2)
}

fn attend_at_once([q, k, v]: [&Tensor; 3], mask: Option<&Tensor>, causal: bool, scale: f64) -> Tensor {
    let mut scores = by_heads(&(q * scale), &k.t());
    let [.., queries, keys] = scores.shape()[..] else { unreachable!("the ranks were checked") };
    if causal && queries > 1 {
        let counted =
            |shape: &[usize], first: f64| Tensor::from_fn(shape, |at| first + at[0] as f64).cast(q.dtype());
        let last_seen = counted(&[queries, 1], keys as f64 - queries as f64);
        scores = select(counted(&[keys], 0.0).less_equal(last_seen), scores, f64::NEG_INFINITY);
    }
    if let Some(mask) = mask {
        scores = select(mask, scores, f64::NEG_INFINITY);
    }
    // This is `softmax`, except that a query that sees no key gets zeros, and not NaN.
    let fold = |t: &Tensor, how: Fold| t.fold(how, AxisSet::from_iter([t.rank() - 1]), true).or_panic();
    let largest = fold(&scores.detach(), Fold::Max);
    let weights = (&scores - select(largest.equal(f64::NEG_INFINITY), 0, &largest)).exp();
    let total = fold(&weights, Fold::Sum);
    by_heads(&weights, v) * (1.0 / select(&total, &total, 1))
}

/// The angles by which [`Tensor::rotary`] turns rows of `width` at these `positions`, as `F64`.
///
/// Pair `i` turns by `position / base^(2i / width)`. The result has one more axis than `positions`.
///
/// ```
/// use little_tensor::prelude::*;
///
/// assert_close!(rotary_angles(tensor![0, 3], 4, 100.0), tensor![[0, 0], [3, 0.3]]);
/// ```
#[track_caller]
pub fn rotary_angles(positions: impl Operand, width: usize, base: f64) -> Tensor {
    let frequencies = Tensor::from_fn([width / 2], |at| base.powf(-2.0 * at[0] as f64 / width as f64));
    positions.as_tensor().cast(DType::F64).unsqueeze(-1) * frequencies
}

impl Tensor {
    /// For each of its rows, a query, the mean of the `values` weighted by `softmax(scale * dot(query, key))`.
    ///
    /// The shapes are `[.., queries, width]`, `[.., keys, width]` and `[.., keys, any width]`, and leading axes
    /// broadcast. On the third axis from the end, each run of heads may also share one head of keys and values.
    /// A query that sees no key gets zeros.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let (same, values) = (Tensor::ones([3, 4]), tensor![[2], [4], [9]]);
    /// assert_close!(same.attention(&same, &values, Attention::default()), tensor![[5], [5], [5]]);
    /// let causal = Attention { causal: true, ..Attention::default() };
    /// assert_close!(same.attention(&same, &values, causal), tensor![[2], [3], [5]]);
    /// ```
    ///
    /// # Panics
    /// If the shapes do not fit so.
    #[doc(alias("scaled_dot_product_attention", "sdpa"))]
    #[track_caller]
    pub fn attention(&self, keys: &Tensor, values: &Tensor, how: Attention) -> Tensor {
        let (Attention { mask, causal, scale }, args) = (how, [self, keys, values]);
        check_shapes(args.map(Tensor::shape), mask.as_ref().map(Tensor::shape)).or_panic();
        let scale = scale.unwrap_or_else(|| (self.shape()[self.rank() - 1] as f64).sqrt().recip());
        let settings = [causal.into(), scale.to_bits()];
        let Some(mask) = mask else {
            return fused!(settings, args, |[q, k, v]| attend([&q, &k, &v], None, causal, scale));
        };
        // A mask of another type must neither widen the result, nor round to 0.
        let kind = Kind::join_all(args.map(Tensor::kind)).float();
        let mask = if mask.kind() == kind { mask.detach() } else { mask.not_equal(0).cast(kind.dtype()) };
        fused!(settings, [self, keys, values, &mask], |[q, k, v, mask]| attend(
            [&q, &k, &v],
            Some(&mask),
            causal,
            scale
        ))
    }

    /// Turns each number in the first half of a row, together with its partner in the second half, by an angle.
    ///
    /// `angles` has rows half as long, and broadcasts: see [`rotary_angles`]. Its type does not change the result's.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let quarter_turn = tensor![std::f64::consts::FRAC_PI_2, 0];
    /// assert_close!(tensor![1, 2, 3, 4].rotary(&quarter_turn), tensor![-3, 2, 1, 4]);
    /// ```
    ///
    /// # Panics
    /// Unless its rows are twice as long as those of `angles`, and the other axes broadcast.
    #[doc(alias("rope", "apply_rotary_pos_emb"))]
    #[track_caller]
    pub fn rotary(&self, angles: &Tensor) -> Tensor {
        let (shape, turns) = (self.shape(), angles.shape());
        let fits = matches!((&shape[..], &turns[..]), ([outer @ .., len], [other @ .., half])
            if *len == 2 * half && broadcast("rotary", [outer, other]).is_ok());
        if !fits {
            let cause = format!("cannot turn shape {shape} by angles of shape {turns}");
            Error::new("rotary", cause, "give [.., positions, width] and angles of [positions, width / 2]")
                .raise();
        }
        let [cos, sin] = [angles.cos(), angles.sin()].map(|t| t.cast(self.kind().float().dtype()));
        fused!([], [self, &cos, &sin], |[x, cos, sin]| {
            let halves = x.split([turns[turns.len() - 1]; 2], -1);
            let (a, b) = (&halves[0], &halves[1]);
            Tensor::concat(&[a * &cos - b * &sin, b * &cos + a * &sin], -1)
        })
    }
}
