//! A random program with inputs, under any combinators.

use little_tensor::check::Representation;
use little_tensor::prelude::*;

use super::program::Program;
use super::run::{Room, run};
use crate::support::{joined, weighted};

pub type Function<'a> = Box<dyn Fn(&Tensor, &Tensor) -> Tensor + 'a>;

/// A program on inputs of some size.
pub struct Trial {
    pub program: Program,
    pub room: Room,
    pub x: Tensor,
    pub w: Tensor,
}

impl Trial {
    /// Lengths come from a few, so that they often coincide.
    pub fn new(program: Program, lengths: &[usize], numbers: usize, dtype: DType) -> Trial {
        let mut dice = program.dice.clone();
        let few = [0; 3].map(|_| dice.pick(lengths));
        let [x, w] = [1, 0].map(|least_rank| {
            let mut shape: Vec<usize> = (0..least_rank + dice.below(3)).map(|_| dice.pick(&few)).collect();
            while shape.iter().product::<usize>() > numbers {
                shape.remove(0);
            }
            dice.pick(&Representation::ALL).of(&dice.reals(&shape).cast(dtype))
        });
        Trial {
            program,
            room: Room { numbers, cells: 24, gradients: 0, goes_backwards: false, unrolls: false },
            x,
            w,
        }
    }

    /// The program under combinators, outermost first: `g` is `gradient_of`, `j` is `jvp`, `e` is `ext2`, `s` is a
    /// `scan` of two turns, and `c` is `compile2`.
    pub fn under(&self, combinators: &str) -> Function<'_> {
        let (gradients, goes_backwards) =
            (combinators.matches(['g', 'j']).count(), combinators.contains('g'));
        let room = Room { gradients, goes_backwards, ..self.room };
        let plain: Function = Box::new(move |x, w| run(&self.program.steps, &[w.clone(), x.clone()], room));
        combinators.chars().rev().fold(plain, |f, combinator| match combinator {
            'c' => Box::new(compile2(f)),
            'e' => Box::new(ext2(f, self.x.rank(), self.w.rank())),
            'j' => Box::new(move |x, w| {
                jvp(|[x, w]| f(x, w).tanh(), &[x.clone(), w.clone()], &[x.cos(), w.sin()]).1
            }),
            's' => Box::new(move |x, w| {
                let turn = |w: &Tensor, x: &Tensor| (w + f(x, w).mean(..).tanh(), f(x, w));
                scan(turn, w, &tensor![x, x.cos()]).1
            }),
            _ => Box::new(move |x, w| {
                joined(&gradient_of(|t| weighted(&f(&t[0], &t[1]).tanh()), &[x.clone(), w.clone()]))
            }),
        })
    }
}
