//! Sums of products: `dot`, `dot_2_1`, `correlate` and `matmul`. Each is one primitive, with no temporary.

use crate::engine::{bind, bind_named};
use crate::error::{Error, OrPanic, Result};
use crate::ir::{Kind, Op, Product};
use crate::shape::{AxisMap, MappedAxis, Shape, frame};
use crate::tensor::Tensor;

/// One loop of a product: its length, and the axis that it walks in a cell of each operand and of the result.
#[derive(Clone, Copy)]
pub(crate) struct ProductAxis {
    pub len: usize,
    pub walks: [Option<usize>; 3],
    /// How far it moves in the left operand at each turn.
    pub stride: usize,
}

impl ProductAxis {
    pub fn new(len: usize, walks: [Option<usize>; 3]) -> ProductAxis {
        ProductAxis { len, walks, stride: 1 }
    }
}

/// Descends both operands to their base ranks, and sums products over the loops that the result does not walk.
/// Those that it does walk come in the order of its axes.
pub(crate) fn contract(
    op: &'static str,
    operands: [&Tensor; 2],
    bases: [usize; 2],
    loops: &[ProductAxis],
) -> Result<Tensor> {
    bind_in_one_type(op, product_of(op, operands.map(Tensor::shape), bases, loops)?, operands)
}

/// A product that its name and its operands' shapes decide.
#[inline]
fn named(op: &'static str, operands: [&Tensor; 2], describe: impl Fn() -> Result<Op>) -> Result<Tensor> {
    if operands[0].kind() == operands[1].kind() {
        bind_named(op, operands, &describe).map_err(|error| error.named(op))
    } else {
        bind_in_one_type(op, describe()?, operands)
    }
}

pub(crate) fn bind_in_one_type(op: &'static str, product: Op, operands: [&Tensor; 2]) -> Result<Tensor> {
    let kind = Kind::join_all(operands.map(Tensor::kind));
    let (a, b) = (operands[0].stored_as(kind)?, operands[1].stored_as(kind)?);
    bind(product, &[&a, &b]).map_err(|error| error.named(op))
}

fn product_of(op: &'static str, shapes: [Shape; 2], bases: [usize; 2], loops: &[ProductAxis]) -> Result<Op> {
    let outer = frame(op, &[(&shapes[0], bases[0]), (&shapes[1], bases[1])])?;
    let shape: Shape =
        outer.iter().copied().chain(loops.iter().filter(|l| l.walks[2].is_some()).map(|l| l.len)).collect();
    let map = |k: usize, whole: &[usize], excess: usize| {
        let mut map = AxisMap::broadcast(&whole[..excess], &outer);
        map.start.resize(whole.len(), 0);
        map.axes.extend(loops.iter().map(|pass| match pass.walks[k] {
            Some(axis) => {
                MappedAxis::along(excess + axis, pass.len, if k == 0 { pass.stride as isize } else { 1 })
            }
            None => MappedAxis::repeat(pass.len),
        }));
        map
    };
    let [left, right] = [0, 1].map(|k| map(k, &shapes[k], shapes[k].len() - bases[k]));
    let maps = [left, right, map(2, &shape, outer.len())];
    Ok(Op::Product(Product { shape, maps }.into()))
}

/// The shapes of two operands that reach their base ranks, and whose rows are equally long.
pub(super) fn with_equal_rows(
    op: &'static str,
    operands: [&Tensor; 2],
    bases: [usize; 2],
) -> Result<[Shape; 2]> {
    let [a, b] = operands.map(Tensor::shape);
    if a.len() < bases[0] || b.len() < bases[1] {
        frame(op, &[(&a, bases[0]), (&b, bases[1])])?;
    }
    let (left, right) = (a[a.len() - 1], b[b.len() - 1]);
    if left != right {
        let cause = format!(
            "cannot combine shapes {a} and {b}\n  rows of {left} on the left meet rows of {right} on the right"
        );
        return Err(Error::new(op, cause, format!("give the right side rows of {left}")));
    }
    Ok([a, b])
}

impl Tensor {
    pub(crate) fn try_dot(&self, other: &Tensor) -> Result<Tensor> {
        named("dot", [self, other], || {
            let shapes = with_equal_rows("dot", [self, other], [1, 1])?;
            let row = ProductAxis::new(shapes[0][shapes[0].len() - 1], [Some(0), Some(0), None]);
            product_of("dot", shapes, [1, 1], &[row])
        })
    }

    pub(crate) fn try_dot_2_1(&self, other: &Tensor) -> Result<Tensor> {
        named("dot_2_1", [self, other], || {
            let shapes = with_equal_rows("dot_2_1", [self, other], [2, 1])?;
            let [.., m, n] = shapes[0][..] else { unreachable!("its rank was checked") };
            let loops = [
                ProductAxis::new(m, [Some(0), None, Some(0)]),
                ProductAxis::new(n, [Some(1), Some(0), None]),
            ];
            product_of("dot_2_1", shapes, [2, 1], &loops)
        })
    }

    /// `self` is the bank of filters.
    pub(crate) fn try_correlate(&self, signal: &Tensor) -> Result<Tensor> {
        let [bank, shape] = with_equal_rows("correlate", [self, signal], [3, 2])?;
        frame("correlate", &[(&bank, 3), (&shape, 2)])?;
        let [.., filters, width, depth] = bank[..] else { unreachable!("its rank was checked") };
        if width.is_multiple_of(2) {
            let cause = format!(
                "the filters of a bank of shape {bank} have an even width, {width}, and so no middle"
            );
            return Err(Error::new(
                "correlate",
                cause,
                "use an odd width; a bank is [filters, width, depth]",
            ));
        }
        let segments = shape.len() - 2;
        let pads: Vec<_> =
            (0..shape.len()).map(|axis| [if axis == segments { width / 2 } else { 0 }; 2]).collect();
        let loops = [
            ProductAxis::new(shape[segments], [None, Some(0), Some(0)]),
            ProductAxis::new(filters, [Some(0), None, Some(1)]),
            ProductAxis::new(width, [Some(1), Some(0), None]),
            ProductAxis::new(depth, [Some(2), Some(1), None]),
        ];
        contract("correlate", [self, &signal.padded(&pads, &0.into())?], [3, 2], &loops)
    }

    /// The matrix product, by NumPy's rules: a vector is a row on the left and a column on the right,
    /// and leading axes broadcast.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let m = tensor![[1, 2], [3, 4]];
    /// assert_eq!(m.matmul(&m.t()), tensor![[5, 11], [11, 25]]);
    /// assert_eq!(m.matmul(&tensor![10, 1]), tensor![12, 34]);
    /// ```
    ///
    /// # Panics
    /// If either is a scalar, the inner lengths differ, or the leading axes do not broadcast.
    #[doc(alias("mm", "bmm", "mv", "@"))]
    #[track_caller]
    pub fn matmul(&self, other: &Tensor) -> Tensor {
        self.try_matmul(other).or_panic()
    }

    /// [`matmul`](Tensor::matmul), with an error in place of a panic.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// assert!(tensor![[1, 2]].try_matmul(&tensor![[1, 2]]).is_err());
    /// ```
    ///
    /// # Errors
    /// If either is a scalar, the inner lengths differ, or the leading axes do not broadcast.
    pub fn try_matmul(&self, other: &Tensor) -> Result<Tensor> {
        named("matmul", [self, other], || matrix_product(self.shape(), other.shape()))
    }
}

fn matrix_product(a: Shape, b: Shape) -> Result<Op> {
    let refuse = |why: &str, help: &str| {
        Err(Error::new("matmul", format!("cannot multiply shapes {a} and {b}\n  {why}"), help))
    };
    let bases = [a.len().min(2), b.len().min(2)];
    if bases.contains(&0) {
        return refuse("a scalar is not a matrix", "scale by a scalar with `*`");
    }
    let (rows, cols) = (a[a.len() - 1], b[b.len() - bases[1]]);
    if rows != cols {
        let why = format!("rows of {rows} on the left meet columns of {cols} on the right");
        return refuse(&why, &format!("give the right side columns of {rows}; `t()` swaps rows and columns"));
    }
    let mut loops = smallvec::SmallVec::<ProductAxis, 3>::new();
    loops.extend((bases[0] == 2).then(|| ProductAxis::new(a[a.len() - 2], [Some(0), None, Some(0)])));
    loops.extend(
        (bases[1] == 2).then(|| ProductAxis::new(b[b.len() - 1], [None, Some(1), Some(bases[0] - 1)])),
    );
    loops.push(ProductAxis::new(rows, [Some(bases[0] - 1), Some(0), None]));
    product_of("matmul", [a, b], bases, &loops)
}
