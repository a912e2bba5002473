//! Random programs mean the same eager and compiled, in every order of `gradient_of`, `jvp`, `ext`, loops and `compile`.

mod program;
mod run;
mod trial;

use little_tensor::prelude::*;
use program::Program;
use run::{Room, run};
use trial::Trial;

use crate::support::{Verdict, about, holds, weighted, within};

impl Trial {
    /// A `compile` in any place among the combinators changes nothing, on the first call or a later one.
    fn compiles_anywhere(&self, combinators: &str, tolerance: f64) -> Verdict {
        let x =
            if combinators.contains('e') { tensor![self.x, self.x.cos(), -&self.x] } else { self.x.clone() };
        let (eager, other) = (self.under(combinators), 0.75 * &x);
        let want = [&x, &other].map(|x| eager(x, &self.w));
        (0..=combinators.len()).try_for_each(|place| {
            let order = format!("{}c{}", &combinators[..place], &combinators[place..]);
            about(format_args!("{order} on {} and {}", x.shape(), self.w.shape()), || {
                let compiled = self.under(&order);
                within(tolerance, &compiled(&x, &self.w), &want[0])?;
                about("called again", || within(tolerance, &compiled(&other, &self.w), &want[1]))
            })
        })
    }
}

fn small(program: Program, dtype: DType) -> Trial {
    Trial::new(program, &[1, 2, 2, 3, 3, 4, 5], 200, dtype)
}

#[test]
fn compiled_equals_eager_in_values_and_gradients() {
    holds(400, 11, |program| {
        let trial = small(program, DType::F64);
        ["", "g"].iter().try_for_each(|combinators| trial.compiles_anywhere(combinators, 1e-9))
    });
}

#[test]
fn compile_goes_anywhere_among_ext_and_gradient_of() {
    holds(100, 12, |program| {
        let trial = small(program, DType::F64);
        ["e", "ge", "eg", "gg"].iter().try_for_each(|combinators| trial.compiles_anywhere(combinators, 1e-9))
    });
}

#[test]
fn compile_goes_anywhere_among_scan_and_jvp_too() {
    const ORDERS: [&str; 13] = ["j", "s", "jj", "jg", "gj", "je", "ej", "js", "sj", "gs", "sg", "es", "se"];
    holds(130, 17, |program: Program| {
        let mut dice = program.dice.clone();
        let trial = small(program, DType::F64);
        [dice.pick(&ORDERS), dice.pick(&ORDERS)]
            .iter()
            .try_for_each(|order| trial.compiles_anywhere(order, 1e-9))
    });
}

#[test]
fn a_loop_equals_its_turns_written_out() {
    holds(200, 18, |program: Program| {
        let trial = small(program.clone(), DType::F64);
        let unrolled = Trial { room: Room { unrolls: true, ..trial.room }, ..small(program, DType::F64) };
        [("", ""), ("c", ""), ("cg", "g")].iter().try_for_each(|(looped, plain)| {
            about(looped, || {
                within(
                    1e-9,
                    &trial.under(looped)(&trial.x, &trial.w),
                    &unrolled.under(plain)(&trial.x, &trial.w),
                )
            })
        })
    });
}

#[test]
fn jvp_agrees_with_vjp_and_foretells_a_small_move() {
    holds(300, 19, |program: Program| {
        let mut dice = program.dice.clone();
        let trial = small(program, DType::F64);
        let at = vec![trial.w.clone(), trial.x.clone()];
        let direction = at.map_leaves(|t| dice.reals(&t.shape()));
        let f = |at: &Vec<Tensor>, goes_backwards: bool| {
            run(&trial.program.steps, at, Room { gradients: 1, goes_backwards, ..trial.room })
        };
        let (slope, (value, back)) = (jvp(|at| f(at, false), &at, &direction).1, vjp(|at| f(at, true), &at));
        let z = dice.reals(&value.shape());
        let by_parts: Tensor = back(&z).iter().zip(&direction).map(|(g, d)| (g * d).sum(..)).sum();
        about("vjp", || within(1e-9, &(&slope * z).sum(..), &by_parts))?;
        let moved = |by: f64| f(&vec![&at[0] + by * &direction[0], &at[1] + by * &direction[1]], false);
        about("differences", || within(1e-5, &slope, &((moved(1e-7) - moved(-1e-7)) / 2e-7)))
    });
}

#[test]
fn compiled_equals_eager_in_f32() {
    holds(150, 13, |program| {
        let trial = Trial::new(program, &[1, 2, 3, 8, 16, 19], 600, DType::F32);
        ["", "g"].iter().try_for_each(|combinators| trial.compiles_anywhere(combinators, 1e-3))
    });
}

/// The largest difference between two tensors, over the largest size in `want` or 1. It is NaN if any number is.
fn distance(got: &Tensor, want: &Tensor) -> f64 {
    ((got - want).abs().max(..) / want.abs().max(..).maximum(1)).item()
}

#[test]
fn f32_follows_f64_on_widely_spread_numbers() {
    holds(300, 16, |program: Program| {
        let mut dice = program.dice.clone();
        let trial = Trial::new(program, &[1, 2, 3, 8, 16, 19], 600, DType::F32);
        let narrow = [&trial.x, &trial.w].map(|t| {
            let sizes = Tensor::from_fn(t.shape(), |_| 10_f64.powf(dice.between(-4.0, 2.5)));
            (t * sizes).cast(DType::F32)
        });
        let wide = narrow.each_ref().map(|t| t.cast(DType::F64));
        [("", "c"), ("g", "cg"), ("g", "gc")].into_iter().try_for_each(|(eager, compiled)| {
            let f = trial.under(eager);
            let want = f(&wide[0], &wide[1]);
            // No `f32` program can be more accurate than the rounding of its inputs lets it be.
            let shaken = [0; 3].map(|_| {
                let [x, w] =
                    wide.each_ref().map(|t| t * (1 + f64::from(f32::EPSILON) * dice.reals(&t.shape())));
                distance(&f(&x, &w), &want)
            });
            let tolerance = 1e-4 + 100.0 * shaken.into_iter().fold(0.0, f64::max);
            [eager, compiled].into_iter().try_for_each(|order| {
                let got = trial.under(order)(&narrow[0], &narrow[1]).cast(DType::F64);
                about(format_args!("under `{order}`"), || within(tolerance, &got, &want))
            })
        })
    });
}

#[test]
fn compiled_equals_eager_past_a_tile_and_on_threads() {
    holds(40, 14, |program| {
        let trial = Trial::new(program, &[3, 10, 33, 64, 70, 257, 600], 150_000, DType::F64);
        ["", "g"].iter().try_for_each(|combinators| trial.compiles_anywhere(combinators, 1e-9))
    });
}

#[test]
fn a_gradient_foretells_a_small_move() {
    holds(300, 15, |program: Program| {
        let mut dice = program.dice.clone();
        let trial = small(program, DType::F64);
        let (dx, dw) = (dice.reals(&trial.x.shape()), dice.reals(&trial.w.shape()));
        let room = Room { gradients: 1, goes_backwards: true, ..trial.room };
        let moved = |by: &[Tensor]| {
            weighted(&run(&trial.program.steps, &[&trial.w + &by[0] * &dw, &trial.x + &by[0] * &dx], room))
                .sum(..)
        };
        let at = |by: f64| moved(&[by.into()]);
        within(1e-5, &gradient_of(moved, &[0.0.into()])[0], &((at(1e-7) - at(-1e-7)) / 2e-7))
    });
}
