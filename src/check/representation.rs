//! The ways in which one tensor can lie in memory.

use quickcheck::{Arbitrary, Gen};

use crate::api::{Slice, step};
use crate::cpu::with_element;
use crate::ir::DType;
use crate::tensor::Tensor;

/// Lies around and between the numbers of a view, so that a kernel which strays gives a wrong answer.
const FILLER: i32 = 7777;

/// A way to hold a tensor. No operation may tell them apart, except by speed and by rounding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Representation {
    /// One buffer, in row-major order.
    Flat,
    /// Lists of lists, as `tensor!` builds them.
    Nested,
    /// Row-major, but in the middle of a longer buffer.
    Offset,
    /// Column-major, as a transpose is.
    Transposed,
    /// With gaps between the numbers, and the first axis running backwards.
    Strided,
}

impl Representation {
    /// Every representation.
    pub const ALL: [Representation; 5] =
        [Self::Flat, Self::Nested, Self::Offset, Self::Transposed, Self::Strided];

    /// The shape, element type and numbers of `t`, held in this way.
    ///
    /// ```
    /// use little_tensor::{check::Representation, tensor};
    ///
    /// let t = tensor![[1, 2], [3, 4]];
    /// assert!(Representation::ALL.iter().all(|way| way.of(&t).sum(0) == tensor![4, 6]));
    /// ```
    pub fn of(self, t: &Tensor) -> Tensor {
        if t.is_scalar() {
            return t.clone();
        }
        match self {
            Self::Nested if t.tlen() > 0 => t.iter().map(|element| self.of(&element)).collect(),
            Self::Flat | Self::Nested => packed(t),
            Self::Offset => {
                packed(&t.reshape([-1]).pad([[3, 2]], FILLER)).slice(3..3 + t.size()).reshape(t.shape())
            }
            Self::Transposed => {
                let reversed: Vec<usize> = (0..t.rank()).rev().collect();
                packed(&t.permute(&reversed)).permute(&reversed)
            }
            Self::Strided => {
                let spaced = t.slice(step(.., -1)).unsqueeze(-1);
                let pads: Vec<_> =
                    (0..=t.rank()).map(|axis| [usize::from(axis + 1 >= t.rank()), 0]).collect();
                let mut picks: Vec<Slice> = vec![(..).into(); t.rank() - 1];
                picks.extend([Slice::from(1..), Slice::from(1)]);
                packed(&spaced.pad(pads, FILLER)).slice(picks).slice(step(.., -1))
            }
        }
    }

    /// The one that is most like the way in which `t` is held.
    pub(super) fn nearest(t: &Tensor) -> Representation {
        match t {
            Tensor::Nested(_) => Self::Nested,
            Tensor::Flat(flat) if flat.layout.strides[0] < 0 => Self::Strided,
            Tensor::Flat(flat) if flat.offset > 0 => Self::Offset,
            Tensor::Flat(flat) if !flat.layout.is_row_major => Self::Transposed,
            _ => Self::Flat,
        }
    }
}

/// A copy that fills a buffer of its own.
fn packed(t: &Tensor) -> Tensor {
    with_element!(t.dtype(), T => Tensor::from_vec(t.shape(), t.to_vec::<T>()), half => packed(&t.cast(DType::F32)).cast(half))
}

impl Arbitrary for Representation {
    fn arbitrary(g: &mut Gen) -> Representation {
        *g.choose(&Self::ALL).expect("there are some")
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Representation>> {
        Box::new((*self != Self::Flat).then_some(Self::Flat).into_iter())
    }
}
