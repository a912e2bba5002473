//! Checks `project/src/ext.rs`.

use checks::Verdict;
use checks::kit::{Attempt, Draw, expect, for_all, refuse};
use little_tensor::prelude::*;
use stages::{from_tiny, to_tiny};
use tiny::ext;
use tiny::tensor::Tensor as Tiny;

fn one_tensor(draw: &mut Draw) -> Attempt {
    draw.note("f", "|cell| [cell, -cell]");
    let f = |cell: &Tensor| tensor![cell, -cell];
    let tiny_f = |cell: &Tiny<f64>| to_tiny(&f(&from_tiny(cell)));
    let t = draw.cells("t", 1..=3, &[]);
    expect(tmap(f, &t), || from_tiny(&ext::tmap(&tiny_f, &to_tiny(&t)))).about("tmap(f, t)").and(|| {
        let base = draw.count("base", 0..=t.rank());
        expect(ext1(f, base)(&t), || from_tiny(&ext::ext1(&tiny_f, base, &to_tiny(&t))))
            .about("ext1(f, base, t)")
    })
}

/// Takes cells of any shape, and tells its operands apart.
fn mix(a: &Tensor, b: &Tensor) -> Tensor {
    10 * a + b.sum(..)
}

fn tiny_mix(a: &Tiny<f64>, b: &Tiny<f64>) -> Tiny<f64> {
    to_tiny(&mix(&from_tiny(a), &from_tiny(b)))
}

fn pairs(draw: &mut Draw) -> Attempt {
    draw.note("f", "|a, b| 10 * a + the total of b");
    let [left, right] = draw.lens();
    let (t, u) = (draw.tensor("t", [left]), draw.tensor("u", [right]));
    let paired = || from_tiny(&ext::tmap2(&tiny_mix, &to_tiny(&t), &to_tiny(&u)));
    match t.try_add(&u) {
        Ok(_) => expect(10 * &t + &u, paired),
        Err(_) => refuse(paired),
    }
    .about("tmap2(f, t, u)")
}

fn two_tensors(draw: &mut Draw) -> Attempt {
    draw.note("f", "|a, b| 10 * a + the total of b");
    let (n, m, both) = (draw.count("n", 0..=2), draw.count("m", 0..=2), draw.shape(0..=2, &[]));
    let [t, u] = [("t", n), ("u", m)].map(|(name, base)| {
        let frame = both[draw.size(0..=both.len())..].to_vec();
        let frame: Vec<usize> =
            frame.iter().map(|&len| if draw.size(0..=3) == 3 { 1 } else { len }).collect();
        let cell = draw.shape(base..=base, &[]);
        draw.tensor(name, [frame, cell].concat())
    });
    expect(ext2(mix, n, m)(&t, &u), || from_tiny(&ext::ext2(&tiny_mix, n, m, &to_tiny(&t), &to_tiny(&u))))
        .about("ext2(f, n, m, t, u)")
}

pub fn main() -> Verdict {
    for_all(one_tensor).and(|| for_all(pairs)).and(|| for_all(two_tensors))
}
