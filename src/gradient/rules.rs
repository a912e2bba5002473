//! The table of derivatives. Each is written with ordinary operations, so it has derivatives of its own.
//!
//! Throughout, `y` is a step's result, and `z` the gradient that has reached it.

use std::borrow::Cow;
use std::f64::consts::{FRAC_2_SQRT_PI, LOG2_E, LOG10_E, TAU};
use std::sync::Arc;

use super::custom::CustomRule;
use super::matrices::of_matrix;
use super::rows::{of_recurrence, origins};
use super::special::digamma;
use crate::api::{apply, select, step};
use crate::engine::bind;
use crate::error::{Error, Result};
use crate::ir::{Fold, Func, Op, Product};
use crate::shape::{AxisMap, AxisSet, MappedAxis, Shape};
use crate::tensor::{Held, Share, Tensor};

/// What a step hands back to its argument `k`. `None` stands for zeros.
pub(super) fn share_of(op: &Op, k: usize, args: &[Held], y: &Held, z: &Tensor) -> Result<Option<Share>> {
    let (shape, arg) = (args[k].shape(), |k: usize| args[k].value());
    // What no GPU can do ran on the processor, and so must its derivative.
    let z = &*if op.needs_the_cpu() { z.beside(arg(0))? } else { Cow::Borrowed(z) };
    let whole = match op {
        Op::Map(Func::Cast(_)) => z.to_kind(args[k].kind().widened())?.into_owned(),
        Op::Map(func) => match times_slope(func, k, args.len(), arg, || y.value(), z)? {
            Some(stretched) => summed_to(stretched, shape)?,
            None => return Ok(None),
        },
        Op::Reduce { how: Fold::Sum, axes, keep } => z.viewed(spreading(&shape, *axes, *keep))?,
        Op::Reduce { axes, keep, .. } => {
            let spread = |t: Tensor| t.viewed(spreading(&shape, *axes, *keep));
            let (is_extreme, ties) = extremes(arg(0), y.value(), *axes, *keep)?;
            // Nothing equals a NaN, so its row has no ties, and gets 0 / 0 throughout.
            select(is_extreme, spread(z / &ties)?, spread(0.0 / ties)?)
        }
        Op::Cumsum { axis } => {
            let backwards: Vec<_> = (0..=*axis).map(|a| step(.., if a == *axis { -1 } else { 1 })).collect();
            z.slice(&backwards[..]).cumsum(*axis).slice(backwards)
        }
        Op::Recurrence { start } => of_recurrence(*start, k, arg(1), y.value(), z)?,
        Op::Sort(how) => z.put_along(shape.len() - 1, &origins(*how, arg(0))?, shape[shape.len() - 1])?,
        Op::Matrix(op) => of_matrix(*op, k, &args.iter().map(Held::value).collect::<Vec<_>>(), y.value(), z)?,
        Op::View(map) => return of_view(map, shape, z).map(Some),
        Op::Reshape(_) => z.with_shape(shape)?,
        Op::Place(placement) => bind(Op::View(placement.maps[k].clone()), &[z])?,
        Op::Product(product) => {
            let (product, factors) = of_product(product, k, args, z);
            bind(Op::Product(product.into()), &factors)?
        }
        Op::Take { axis } => {
            return Ok(Some(Share::Taken { shape, axis: *axis, positions: arg(1).clone(), z: z.clone() }));
        }
        Op::Put { axis, .. } => bind(Op::Take { axis: *axis }, &[z, arg(1)])?,
        Op::TakeAlong { axis } => z.put_along(*axis, arg(1), shape[*axis])?,
        Op::PutAlong { axis, .. } => z.taken_along(*axis, arg(1))?,
        Op::Custom(_) if k == 0 => z.clone(),
        Op::Custom(rule) if k > CustomRule::of(rule).arity => return Ok(None),
        Op::Custom(rule) => {
            CustomRule::of(rule).gradient(k - 1, &(1..args.len()).map(arg).cloned().collect::<Vec<_>>(), z)?
        }
        Op::Arg { .. } | Op::Search { .. } | Op::Draw(_) | Op::Detach => return Ok(None),
    };
    Ok(Some(Share::Whole(whole)))
}

/// The product that gives the share of a product's argument `k`, with its operands.
pub(super) fn of_product<'a>(
    product: &Product,
    k: usize,
    args: &'a [Held],
    z: &'a Tensor,
) -> (Product, [&'a Tensor; 2]) {
    let (mut maps, other) = (product.maps.clone(), args[1 - k].value());
    maps.swap(k, 2);
    (Product { shape: args[k].shape(), maps }, if k == 0 { [z, other] } else { [other, z] })
}

/// `z` times the slope of a function of `count` numbers by its argument `k`. It serves in both directions.
/// An argument or the result is there to be read only if the function's `reads` says so.
#[inline]
pub(super) fn times_slope<'a>(
    func: &Func,
    k: usize,
    count: usize,
    arg: impl Fn(usize) -> &'a Tensor,
    y: impl Fn() -> &'a Tensor,
    z: &Tensor,
) -> Result<Option<Tensor>> {
    let (x, other) = (|| arg(k), || arg(1 - k));
    let gate = |opening: &Tensor| apply(Func::Gate, [z, opening]);
    Ok(Some(match (func, k) {
        (Func::Add | Func::Flush | Func::Cast(_) | Func::Whole, _) | (Func::Sub | Func::Rem, 0) => z.clone(),
        (Func::Neg | Func::Sub, _) => -z,
        (Func::Mul, _) => z * other(),
        (Func::Div, 0) => z / other(),
        (Func::Div, _) => -(z * y() / x()),
        (Func::Abs, _) => gate(x())? - gate(&-x())?,
        (Func::Sqr, _) => 2.0 * z * x(),
        (Func::Cube, _) => 3.0 * z * x().sqr(),
        (Func::Sqrt, _) => 0.5 * z / y(),
        (Func::Exp, _) => z * y(),
        (Func::Log, _) => z / x(),
        (Func::Sin, _) => z * x().cos(),
        (Func::Cos, _) => -(z * x().sin()),
        (Func::Tanh, _) => z * (1.0 - y().sqr()),
        (Func::Sigmoid, _) => z * (y() * (1.0 - y())),
        (Func::Softplus, _) => z * x().sigmoid(),
        (Func::NormalCdf, _) => z * ((-0.5 * x().sqr()).exp() * TAU.sqrt().recip()),
        (Func::Tan, _) => z * (1.0 + y().sqr()),
        (Func::Asin, _) => z / ((1.0 - x()) * (1.0 + x())).sqrt(),
        (Func::Acos, _) => -z / ((1.0 - x()) * (1.0 + x())).sqrt(),
        (Func::Atan, _) => z / (1.0 + x().sqr()),
        (Func::Atan2, _) => (if k == 0 { z * other() } else { -z * other() }) / (x().sqr() + other().sqr()),
        (Func::Sinh, _) => z * x().cosh(),
        (Func::Cosh, _) => z * x().sinh(),
        (Func::Log1p, _) => z / (1.0 + x()),
        (Func::Expm1, _) => z * x().exp(),
        (Func::Log2, _) => z * LOG2_E / x(),
        (Func::Log10, _) => z * LOG10_E / x(),
        (Func::Erf, _) => z * ((-x().sqr()).exp() * FRAC_2_SQRT_PI),
        (Func::Lgamma, _) => z * digamma(x()),
        (Func::Rem, _) => -(z * other().floor_div(x())),
        (Func::Rectify, _) => gate(y())?,
        (Func::Gate, 0) => gate(other())?,
        (Func::Pow, 0) => match (x(), other()) {
            (_, Tensor::Scalar(power)) if power.to_f64() == 0.0 => return Ok(None),
            (x, power @ Tensor::Scalar(_)) => z * (power * x.pow(power - 1)),
            (x, power) => {
                // 0 · 0⁻¹ would be NaN, where the slope of x⁰ is 0.
                let is_flat = select(x.abs().greater(f32::MIN_POSITIVE), 0, power.equal(0));
                z * (power * x.pow(select(is_flat, 0, power - 1)))
            }
        },
        (Func::Pow, _) => z * (y() * select(other().equal(0) * x().greater_equal(0), 1, other()).log()),
        (Func::Max | Func::Min, _) => {
            let loses = if *func == Func::Max { x().less(other()) } else { x().greater(other()) };
            select(loses, 0, select(x().equal(other()), 0.5 * z, z))
        }
        (Func::Select, 1) => select(arg(0), z, 0),
        (Func::Select, 2) => select(arg(0), 0, z),
        (Func::Prim(prim), _) => match prim.0.gradients.get(k) {
            Some(slope) if count == 1 => apply(Func::Prim(slope.clone()), [arg(0), z])?,
            Some(slope) => apply(Func::Prim(slope.clone()), [arg(0), arg(1), z])?,
            None => {
                let cause = "it was given one derivative, so it has no second";
                let help =
                    "write the function with tensor operations, or its derivative with `custom_gradient`";
                return Err(Error::new(prim.0.name, cause, help).built_at(prim.0.built_at));
            }
        },
        (Func::Gate | Func::Select | Func::Mix | Func::Position(_), _) => return Ok(None),
        (Func::Floor | Func::Ceil | Func::Round | Func::Sign | Func::FloorDiv, _) => return Ok(None),
        (Func::Equal | Func::NotEqual | Func::Less | Func::LessEqual, _) => return Ok(None),
    }))
}

/// Where `x` equals its extreme `y`, and at how many places for each. Those share the derivative evenly.
pub(super) fn extremes(x: &Tensor, y: &Tensor, axes: AxisSet, keep: bool) -> Result<(Tensor, Tensor)> {
    let is_extreme = x.equal(y.viewed(spreading(&x.shape(), axes, keep))?);
    let ties = is_extreme.fold(Fold::Sum, axes, keep)?;
    Ok((is_extreme, ties))
}

/// Undoes a broadcast.
fn summed_to(z: Tensor, shape: Shape) -> Result<Tensor> {
    if z.has_shape(&shape) {
        return Ok(z);
    }
    let whole = z.shape();
    let added = whole.len() - shape.len();
    let stretched = (0..whole.len()).filter(|&axis| axis < added || shape[axis - added] != whole[axis]);
    z.fold(Fold::Sum, stretched.collect(), added == 0)?.with_shape(shape)
}

/// The view that repeats a reduction's result along the axes that it folded.
fn spreading(shape: &[usize], folded: AxisSet, keep: bool) -> AxisMap {
    let source = |axis: usize| (0..axis).filter(|&before| keep || !folded.has(before)).count();
    let mapped = |(axis, &len): (usize, &usize)| {
        if folded.has(axis) { MappedAxis::repeat(len) } else { MappedAxis::along(source(axis), len, 1) }
    };
    AxisMap::new(source(shape.len()), shape.iter().enumerate().map(mapped))
}

pub(super) fn of_view(map: &Arc<AxisMap>, shape: Shape, z: &Tensor) -> Result<Share> {
    let repeats = |axis: &MappedAxis| axis.source.is_none() && axis.len != 1;
    let (mut map, mut z) = (map.clone(), z.clone());
    if map.axes.iter().any(repeats) {
        z =
            z.fold(Fold::Sum, (0..map.axes.len()).filter(|&axis| repeats(&map.axes[axis])).collect(), true)?;
        Arc::make_mut(&mut map).axes.iter_mut().filter(|axis| repeats(axis)).for_each(|axis| axis.len = 1);
    }
    Ok(match map.inverse(&shape) {
        Some(inverse) => Share::Whole(z.viewed(inverse)?),
        None => Share::Viewed { shape, map, z },
    })
}
