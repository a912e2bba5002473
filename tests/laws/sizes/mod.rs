//! Awkward sizes and strides, past each threshold of vectors, tiles and threads, against plain Rust loops.
//!
//! The numbers are small and whole, so every order of adding them gives the same bits.

mod maps;
mod products;
mod reductions;

use little_tensor::check::Representation;
use little_tensor::prelude::*;

use crate::support::{Dice, Verdict, about, same};

/// Row-major numbers that the library has not touched.
#[derive(Clone)]
struct Plain {
    shape: Vec<usize>,
    numbers: Vec<f64>,
}

impl Plain {
    fn full(shape: &[usize], number: f64) -> Plain {
        Plain { shape: shape.to_vec(), numbers: vec![number; shape.iter().product()] }
    }

    fn random(dice: &mut Dice, shape: &[usize], most: usize) -> Plain {
        Plain { shape: shape.to_vec(), numbers: dice.whole(shape.iter().product(), most) }
    }

    fn tensor(&self, dtype: DType) -> Tensor {
        let numbers = self.numbers.iter().copied();
        match dtype {
            DType::F32 => Tensor::from_vec(&self.shape, numbers.map(|x| x as f32).collect()),
            DType::F64 => Tensor::from_vec(&self.shape, numbers.collect()),
            DType::I64 => Tensor::from_vec(&self.shape, numbers.map(|x| x as i64).collect()),
            DType::BF16 | DType::F16 => self.tensor(DType::F32).cast(dtype),
        }
    }

    /// In a random representation. Nested ones are packed before a kernel sees them, so they add nothing here.
    fn held(&self, dice: &mut Dice, dtype: DType) -> Tensor {
        use Representation::{Flat, Offset, Strided, Transposed};
        dice.pick(&[Flat, Flat, Offset, Offset, Transposed, Transposed, Strided]).of(&self.tensor(dtype))
    }

    /// For each position of `whole`, in row-major order, the index of the number that broadcasts to it.
    fn spread(&self, whole: &[usize]) -> Vec<usize> {
        let own = [&vec![1; whole.len() - self.shape.len()][..], &self.shape].concat();
        own.iter().zip(whole).fold(vec![0], |outer, (&own, &len)| {
            outer.iter().flat_map(|outer| (0..len).map(move |at| outer * own + at % own)).collect()
        })
    }
}

fn all_same(got: &[Tensor], want: &[Plain], dtype: DType) -> Verdict {
    assert_eq!(got.len(), want.len());
    (0..got.len())
        .try_for_each(|k| about(format_args!("tensor {k}"), || same(&got[k], &want[k].tensor(dtype))))
}

/// `f` gives `want`, eager and compiled.
fn gives(f: &dyn Fn(&[Tensor]) -> Vec<Tensor>, x: &[Tensor], want: &[Plain]) -> Verdict {
    about("eager", || all_same(&f(x), want, x[0].dtype()))?;
    about("compiled", || all_same(&compile(f)(x), want, x[0].dtype()))
}

/// A length up to `most`: as often small as large, and often next to a multiple of a vector.
fn awkward(dice: &mut Dice, most: usize) -> usize {
    let any = (most as f64 + 1.0).powf(dice.between(0.0, 1.0)) as usize;
    let len = if any > 6 && dice.one_in(2) { any.next_multiple_of(8) + dice.below(3) - 1 } else { any };
    len.clamp(1, most)
}

/// Awkward lengths, none above `longest`, whose product is at most `budget`.
fn lengths(dice: &mut Dice, rank: usize, longest: usize, mut budget: usize) -> Vec<usize> {
    let mut lengths = vec![1; rank];
    for (turn, axis) in dice.shuffled(rank).into_iter().enumerate() {
        let most = budget.min(longest);
        // The last often spends what is left, or few shapes would come near the budget.
        let is_greedy = turn + 1 == rank && dice.one_in(2);
        lengths[axis] = if is_greedy { most - dice.below(most.div_ceil(4)) } else { awkward(dice, most) };
        budget /= lengths[axis];
    }
    lengths
}

/// Tries `law` with `count` seeds, and both float types by turns.
fn for_seeds(count: u64, law: impl Fn(&mut Dice, DType, u64) -> Verdict) {
    for seed in 0..crate::support::cases(count) {
        let (mut dice, dtype) = (Dice(seed), [DType::F32, DType::F64, DType::F32][seed as usize % 3]);
        about(format_args!("seed {seed}, {dtype}"), || law(&mut dice, dtype, seed)).unwrap();
    }
}

/// Most cases are small, so that many shapes are tried. Every eighth is large enough for threads.
fn budget(seed: u64, large: usize) -> usize {
    large / [1, 400, 40, 400, 10, 400, 40, 100][seed as usize % 8]
}
