//! What the laws share.

use std::fmt::{Debug, Display};
use std::panic::{AssertUnwindSafe, catch_unwind};

use little_tensor::check::quickcheck::{Arbitrary, Gen, QuickCheck};
use little_tensor::prelude::*;

pub type Verdict = Result<(), String>;

/// `count`, times `LAW_CASES` if that is set.
pub fn cases(count: u64) -> u64 {
    count * std::env::var("LAW_CASES").map_or(1, |times| times.parse().expect("LAW_CASES is a count"))
}

/// Tries `law` on `count` arguments, and shrinks the first on which it fails.
pub fn holds<A: Arbitrary + Debug>(count: u64, seed: u64, law: fn(A) -> Verdict) {
    let count = cases(count);
    QuickCheck::new().rng(Gen::from_size_and_seed(5, seed)).tests(count).max_tests(count).quickcheck(law);
}

/// Names `what` in a failure of `check`, a panic included.
pub fn about(what: impl Display, check: impl FnOnce() -> Verdict) -> Verdict {
    let verdict = catch_unwind(AssertUnwindSafe(check)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str);
        Err(format!("panicked: {}", message.or(panic.downcast_ref().copied()).unwrap_or_default()))
    });
    verdict.map_err(|fault| format!("{what}: {fault}"))
}

/// One shape and element type, and numbers within `tolerance` of the largest wanted, or of 1.
///
/// A sum that cancels is only as accurate as its largest terms, so no number is held to its own size.
pub fn within(tolerance: f64, got: &Tensor, want: &Tensor) -> Verdict {
    if (got.dtype(), got.shape()) != (want.dtype(), want.shape()) {
        let describe = |t: &Tensor| format!("{} {}", t.dtype(), t.shape());
        return Err(format!("got {}, but wanted {}", describe(got), describe(want)));
    }
    let (got, want) = (got.to_vec::<f64>(), want.to_vec::<f64>());
    let scale = want.iter().filter(|x| x.is_finite()).fold(1.0, |largest: f64, x| largest.max(x.abs()));
    let is_near = |a: f64, b: f64| a == b || (a - b).abs() <= tolerance * scale || (a.is_nan() && b.is_nan());
    match (0..got.len()).find(|&at| !is_near(got[at], want[at])) {
        Some(at) => Err(format!("number {at} of {} is {}, but should be {}", got.len(), got[at], want[at])),
        None => Ok(()),
    }
}

pub fn same(got: &Tensor, want: &Tensor) -> Verdict {
    within(0.0, got, want)
}

/// Equal up to the rounding of their element type.
pub fn agree(got: &Tensor, want: &Tensor) -> Verdict {
    within(if want.dtype() == DType::F32 { 2e-5 } else { 1e-12 }, got, want)
}

pub fn all_agree(got: &[Tensor], want: &[Tensor]) -> Verdict {
    assert_eq!(got.len(), want.len());
    (0..got.len()).try_for_each(|k| about(format_args!("tensor {k}"), || agree(&got[k], &want[k])))
}

/// `t`, with each number times a weight of its own, so that its gradient tells the positions apart.
pub fn weighted(t: &Tensor) -> Tensor {
    let dtype = if t.dtype() == DType::F32 { DType::F32 } else { DType::F64 };
    let weights = (0..t.size()).map(|at| 0.5 + (at as f64 * 0.618_033_988_75).fract());
    t * Tensor::from_vec(t.shape(), weights.collect()).cast(dtype)
}

/// The numbers of all `tensors` in one row.
pub fn joined(tensors: &[Tensor]) -> Tensor {
    Tensor::concat(&tensors.iter().map(|t| t.reshape([t.size()])).collect::<Vec<_>>(), 0)
}

/// A stream of choices that does not depend on the library.
#[derive(Clone, Debug)]
pub struct Dice(pub u64);

impl Dice {
    pub fn from_gen(g: &mut Gen) -> Dice {
        // A drawn integer is often one of a few extremes, but a list of drawn bits is not.
        Dice((0..32).fold(0, |bits, _| bits << 1 | u64::from(bool::arbitrary(g))))
    }

    /// SplitMix64.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.bits() % bound as u64) as usize
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (self.bits() >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// Whole numbers from `-most` to `most`.
    pub fn whole(&mut self, count: usize, most: usize) -> Vec<f64> {
        (0..count).map(|_| self.below(2 * most + 1) as f64 - most as f64).collect()
    }

    /// Numbers of either sign, clear of 0.
    pub fn reals(&mut self, shape: &[usize]) -> Tensor {
        Tensor::from_fn(shape, |_| self.between(0.25, 1.75) * self.pick(&[-1.0, 1.0]))
    }

    pub fn shuffled(&mut self, len: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..len).collect();
        (1..len).for_each(|at| order.swap(at, self.below(at + 1)));
        order
    }
}
