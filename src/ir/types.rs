//! Element types, how they combine, and a single typed number.

use std::fmt;

use half::{bf16, f16};
use itertools::Itertools;

use crate::shape::Shape;

/// The type of a tensor's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DType {
    /// Single precision: half the memory of `F64`, and about twice its speed.
    F32,
    /// Double precision, which every literal has.
    F64,
    /// Whole numbers, for indices and labels.
    I64,
    /// Storage in two bytes, with the range of `F32` and under three digits. Whatever is computed from it is `F32`.
    BF16,
    /// IEEE half precision: storage like `BF16`, with a digit more, and no number past 65,504.
    F16,
}

impl DType {
    #[inline]
    pub(crate) fn bytes(self) -> usize {
        match self {
            DType::BF16 | DType::F16 => 2,
            DType::F32 => 4,
            DType::F64 | DType::I64 => 8,
        }
    }

    #[inline]
    pub(crate) fn is_half(self) -> bool {
        matches!(self, DType::BF16 | DType::F16)
    }

    /// The type that a kernel reads it as.
    #[inline]
    pub(crate) fn widened(self) -> DType {
        if self.is_half() { DType::F32 } else { self }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            DType::F32 => "f32",
            DType::F64 => "f64",
            DType::I64 => "i64",
            DType::BF16 => "bf16",
            DType::F16 => "f16",
        })
    }
}

/// An element type, or a plain Rust number that has not adopted one yet. Two kinds combine to the later,
/// where a half float counts as `F32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
// A whole word, because a byte that is stored and then loaded with its padding stalls the processor.
#[repr(u64)]
pub(crate) enum Kind {
    PlainInteger,
    I64,
    BF16,
    F16,
    PlainFloat,
    F32,
    F64,
}

impl Kind {
    #[inline]
    pub fn join(self, other: Kind) -> Kind {
        match (self, other) {
            (Kind::I64, Kind::PlainFloat) | (Kind::PlainFloat, Kind::I64) => Kind::F64,
            _ => self.widened().join_floats(other.widened()),
        }
    }

    /// The kind that it is computed with.
    #[inline]
    pub fn widened(self) -> Kind {
        if matches!(self, Kind::BF16 | Kind::F16) { Kind::F32 } else { self }
    }

    /// `join`, where neither is `I64` or a half float.
    #[inline(always)]
    pub fn join_floats(self, other: Kind) -> Kind {
        if (self as u64) < other as u64 { other } else { self }
    }

    /// The kind of an operation on all of `kinds`, whatever their order.
    #[inline]
    pub fn join_all(kinds: impl IntoIterator<Item = Kind>) -> Kind {
        let (mut latest, mut any_i64) = (Kind::PlainInteger, false);
        for kind in kinds {
            (latest, any_i64) = (latest.max(kind.widened()), any_i64 || kind == Kind::I64);
        }
        match latest {
            Kind::PlainInteger => Kind::PlainFloat,
            Kind::PlainFloat if any_i64 => Kind::F64,
            kind => kind,
        }
    }

    /// `join_all` for numbers that are only moved, so that half floats of one kind stay as they are.
    pub fn join_moved(kinds: impl Iterator<Item = Kind> + Clone) -> Kind {
        match kinds.clone().all_equal_value() {
            Ok(half @ (Kind::BF16 | Kind::F16)) => half,
            _ => Kind::join_all(kinds),
        }
    }

    /// How the number is held. A plain integer is held exactly, in case it meets `I64`.
    #[inline]
    pub fn stored(self) -> DType {
        match self {
            Kind::PlainInteger | Kind::I64 => DType::I64,
            Kind::BF16 => DType::BF16,
            Kind::F16 => DType::F16,
            Kind::F32 => DType::F32,
            Kind::PlainFloat | Kind::F64 => DType::F64,
        }
    }

    /// The type that users see.
    #[inline]
    pub fn dtype(self) -> DType {
        if self == Kind::PlainInteger { DType::F64 } else { self.stored() }
    }

    /// The kind of a result that cannot be an integer.
    #[inline]
    pub fn float(self) -> Kind {
        match self {
            Kind::PlainInteger => Kind::PlainFloat,
            Kind::I64 => Kind::F64,
            kind => kind.widened(),
        }
    }
}

impl From<DType> for Kind {
    #[inline]
    fn from(dtype: DType) -> Kind {
        match dtype {
            DType::F32 => Kind::F32,
            DType::F64 => Kind::F64,
            DType::I64 => Kind::I64,
            DType::BF16 => Kind::BF16,
            DType::F16 => Kind::F16,
        }
    }
}

/// All that `compile` knows about a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Type {
    pub kind: Kind,
    pub shape: Shape,
}

impl Type {
    pub fn new(kind: Kind, shape: Shape) -> Type {
        // Only a scalar can stay a plain number.
        Type { kind: if shape.is_empty() { kind } else { kind.dtype().into() }, shape }
    }
}

/// One number with its element type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    pub(crate) kind: Kind,
    /// An `i64`, or an `f64`, which holds any `f32` exactly.
    bits: u64,
}

impl Scalar {
    pub(crate) const ZERO: Scalar = Scalar { kind: Kind::F64, bits: 0 };

    /// For a half float, `value` must be one already.
    #[inline]
    pub(crate) fn float(kind: Kind, value: f64) -> Scalar {
        let value = if kind == Kind::F32 { value as f32 as f64 } else { value };
        Scalar { kind, bits: value.to_bits() }
    }

    #[inline]
    pub(crate) fn integer(kind: Kind, value: i64) -> Scalar {
        Scalar { kind, bits: value as u64 }
    }

    /// `value`, which must be whole if `dtype` is an integer type.
    pub(crate) fn of(dtype: DType, value: f64) -> Scalar {
        match dtype {
            DType::I64 => Scalar::integer(Kind::I64, value as i64),
            DType::F32 | DType::F64 => Scalar::float(dtype.into(), value),
            DType::BF16 => Scalar::float(Kind::BF16, bf16::from_f32(value as f32).into()),
            DType::F16 => Scalar::float(Kind::F16, f16::from_f32(value as f32).into()),
        }
    }

    #[inline]
    pub(crate) fn as_integer(self) -> Option<i64> {
        (self.kind.stored() == DType::I64).then_some(self.bits as i64)
    }

    /// Its value, if it is a float that needs no widening.
    #[inline(always)]
    pub(crate) fn as_float(self) -> Option<f64> {
        (self.kind as u64 >= Kind::PlainFloat as u64).then_some(f64::from_bits(self.bits))
    }

    #[inline]
    pub(crate) fn to_f64(self) -> f64 {
        self.as_integer().map_or(f64::from_bits(self.bits), |whole| whole as f64)
    }

    /// The nearest number of another kind, unless that is an integer and there is none.
    #[inline]
    pub(crate) fn cast(self, kind: Kind) -> Option<Scalar> {
        match (self.as_integer(), kind.stored()) {
            (Some(whole), DType::I64) => Some(Scalar::integer(kind, whole)),
            (None, DType::I64) => nearest_integer(self.to_f64()).map(|whole| Scalar::integer(kind, whole)),
            (Some(whole), DType::F32) => Some(Scalar::float(kind, (whole as f32).into())),
            (_, DType::F32 | DType::F64) => Some(Scalar::float(kind, self.to_f64())),
            (whole, half @ (DType::BF16 | DType::F16)) => {
                Some(Scalar::of(half, whole.map_or(self.to_f64(), |whole| (whole as f32).into())))
            }
        }
    }

    /// Compares exactly, which converting a large integer to a float would not.
    #[inline]
    pub(crate) fn compare(self, other: Scalar) -> Option<std::cmp::Ordering> {
        let exact = |number: Scalar| number.as_integer().map_or_else(|| number.to_f64() as i128, i128::from);
        let rough = self.to_f64().partial_cmp(&other.to_f64())?;
        let both_floats = self.as_integer().is_none() && other.as_integer().is_none();
        Some(if both_floats { rough } else { rough.then_with(|| exact(self).cmp(&exact(other))) })
    }
}

#[inline]
pub(crate) fn nearest_integer(value: f64) -> Option<i64> {
    (value >= i64::MIN as f64 && value < -(i64::MIN as f64)).then(|| value.round_ties_even() as i64)
}
