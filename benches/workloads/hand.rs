//! Hand-written loops, which `ext` and a fused chain are held against.

use fearless_simd::{Level, dispatch};
use itertools::{Itertools, izip};
use rayon::prelude::*;

use crate::serve::{Digest, Variant};
use crate::spec::Spec;

/// On every thread and the widest vectors, which the compiler makes of the loop once it may use them.
fn chain(out: &mut [f32], a: &[f32], b: &[f32]) {
    #[inline(always)]
    fn run(out: &mut [f32], a: &[f32], b: &[f32]) {
        for (out, a, b) in izip!(out, a, b) {
            *out = (a * a + b * b).sqrt() * 0.5 + a;
        }
    }
    const CHUNK: usize = 1 << 16;
    let level = Level::new();
    let chunks = (out.par_chunks_mut(CHUNK), a.par_chunks(CHUNK), b.par_chunks(CHUNK));
    chunks.into_par_iter().for_each(|(out, a, b)| dispatch!(level, _simd => run(out, a, b)));
}

pub fn variant(spec: &Spec) -> Option<Variant> {
    let input = |seed: usize| spec.kernel_input(seed, &spec.shapes[seed]);
    let shape = spec.shapes[0].clone();
    match (spec.operation.as_str(), spec.is_f64, spec.number("backward")) {
        ("ext1_scalars", true, 0) => {
            let a = input(0).collect_vec();
            let call = move || a.iter().map(|a| a * 2.0 + 1.0).collect_vec();
            Some(Variant::plain("hand", call, move |out| vec![Digest::new(&shape, &out)]))
        }
        ("ext2_scalars", true, 0) => {
            let [a, b] = [0, 1].map(|seed| input(seed).collect_vec());
            let call = move || a.iter().zip(&b).map(|(a, b)| a * b + 1.0).collect_vec();
            Some(Variant::plain("hand", call, move |out| vec![Digest::new(&shape, &out)]))
        }
        ("chain", false, 0) => {
            let [a, b] = [0, 1].map(|seed| input(seed).map(|x| x as f32).collect_vec());
            // The timed loop writes over its last result, so it pays for no page faults.
            let (mut out, same_a, same_b) = (vec![0.0; a.len()], a.clone(), b.clone());
            let check = move || {
                let mut out = vec![0.0; a.len()];
                chain(&mut out, &a, &b);
                vec![Digest::new(&shape, &out)]
            };
            Some(Variant::new("hand", move || chain(&mut out, &same_a, &same_b), check))
        }
        _ => None,
    }
}
