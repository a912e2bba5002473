//! The random programs of the laws mean on a GPU what they mean on the CPU.
//!
//! A software device takes seconds to compile each, so few are drawn. `LAW_CASES` asks for more.

#[path = "../laws/programs/program.rs"]
mod program;
#[path = "../laws/programs/run.rs"]
mod run;
#[path = "../laws/programs/trial.rs"]
mod trial;

use little_tensor::Gpu;
use little_tensor::prelude::*;
use program::Program;
use trial::Trial;

use crate::GPUS;
use crate::runner::caught;
use crate::support::{Verdict, about, holds, within};

/// Under two of the orders of combinators, one of them with a `compile` somewhere.
fn agrees(program: Program, gpu: &Gpu, dtype: DType, lengths: &[usize], numbers: usize) -> Verdict {
    let mut dice = program.dice.clone();
    let trial = Trial::new(program, lengths, numbers, dtype);
    let compiled = dice.pick(&["c", "cg", "gc", "ce", "cge", "cj", "jc", "cs", "cgs", "cgg"]);
    [dice.pick(&["", "g", "j"]), compiled].into_iter().try_for_each(|order| {
        let x = if order.contains('e') { tensor![trial.x, trial.x.cos()] } else { trial.x.clone() };
        let want = trial.under(order)(&x, &trial.w);
        about(format_args!("`{order}` on {} and {}", x.shape(), trial.w.shape()), || {
            match caught(|| trial.under(order)(&x.to(gpu), &trial.w.to(gpu))) {
                Err(refusal) if refusal.contains("a Rust function of plain numbers") => Ok(()),
                got => within(if dtype == DType::F32 { 1e-3 } else { 1e-9 }, &got?, &want),
            }
        })
    })
}

#[test]
fn small_programs_agree_in_the_best_type() {
    holds(6, 21, |program| {
        agrees(program, &GPUS[0], *crate::floats(&GPUS[0]).last().unwrap(), &[1, 2, 3, 5], 200)
    });
}

#[test]
fn small_programs_agree_within_the_limits_of_every_device() {
    holds(20, 22, |program| agrees(program, &GPUS[1], DType::F32, &[1, 2, 3, 8, 19], 600));
}

#[test]
fn large_programs_agree() {
    holds(6, 23, |program| agrees(program, &GPUS[0], DType::F32, &[3, 10, 33, 70, 257, 600], 60_000));
}
