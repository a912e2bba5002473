//! Chapters 1 to 4: recursion, `tmap`, `ext1` and `ext2`.

use little_tensor::prelude::*;

use super::{Binary, Unary};
use crate::attempt::expect;
use crate::property::{Verdict, for_all};

/// Exercise 1a.
pub fn rank(answer: fn(&Tensor) -> usize) -> Verdict {
    for_all(|draw| {
        let t = draw.cells("t", 0..=5, &[]);
        expect(t.rank(), || answer(&t))
    })
}

/// Exercise 1b.
pub fn shape(answer: fn(&Tensor) -> Vec<usize>) -> Verdict {
    for_all(|draw| {
        let t = draw.cells("t", 0..=4, &[]);
        expect(t.shape().to_vec(), || answer(&t))
    })
}

/// Exercise 1c.
pub fn total(answer: fn(&Tensor) -> f64) -> Verdict {
    for_all(|draw| {
        let t = draw.cells("t", 0..=4, &[]);
        expect(t.sum(..).item(), || answer(&t))
    })
}

/// Exercise 2a.
pub fn column(answer: fn(&Tensor, usize) -> Tensor) -> Verdict {
    for_all(|draw| {
        let [rows, columns] = draw.lens();
        let (matrix, index) = (draw.tensor("matrix", [rows, columns]), draw.count("index", 0..=columns - 1));
        expect(matrix.take(1, [index]).squeeze(1), || answer(&matrix, index))
    })
}

/// Exercise 2b.
pub fn no_negatives(answer: Unary) -> Verdict {
    for_all(|draw| {
        let t = draw.cells("t", 0..=4, &[]);
        expect(t.rectify(), || answer(&t))
    })
}

/// Exercise 2c.
pub fn larger(answer: Binary) -> Verdict {
    for_all(|draw| {
        let shape = draw.shape(0..=4, &[]);
        let (t, u) = (draw.tensor("t", &shape), draw.tensor("u", &shape));
        expect(t.maximum(&u), || answer(&t, &u))
    })
}

/// Exercise 3a.
pub fn from_start(answer: Unary) -> Verdict {
    for_all(|draw| {
        let t = draw.cells("t", 1..=4, &[]);
        expect(&t - t.take(-1, [0]), || answer(&t))
    })
}

/// Exercise 3b.
pub fn diagonals(answer: Unary) -> Verdict {
    for_all(|draw| {
        let [side] = draw.lens();
        let t = draw.cells("t", 0..=2, &[side, side]);
        expect((&t * Tensor::eye(side)).sum(-1), || answer(&t))
    })
}

/// Exercise 3c.
pub fn at_depth(answer: fn(Unary, usize, &Tensor) -> Tensor) -> Verdict {
    for_all(|draw| {
        let functions: [(&str, Unary); 2] = [
            ("|cell| tensor![cell, -cell]", |cell| tensor![cell, -cell]),
            ("|cell| cell.sum(..)", |cell| cell.sum(..)),
        ];
        let (name, f) = functions[draw.size(0..=1)];
        draw.note("f", name);
        let depth = draw.count("depth", 0..=3);
        let t = draw.cells("t", depth..=depth + 2, &[]);
        expect(ext1(f, t.rank() - depth)(&t), || answer(f, depth, &t))
    })
}

/// Exercise 4a.
pub fn scale_rows(answer: Binary) -> Verdict {
    for_all(|draw| {
        let ([len], outer) = (draw.lens(), draw.shape(0..=2, &[]));
        let (t, factors) = (draw.tensor("t", [&outer[..], &[len]].concat()), draw.tensor("factors", outer));
        expect(&t * factors.unsqueeze(-1), || answer(&t, &factors))
    })
}

/// Exercise 4b.
pub fn outer(answer: Binary) -> Verdict {
    for_all(|draw| {
        let [m, n] = draw.lens();
        let (a, b) = (draw.tensor("a", [m]), draw.tensor("b", [n]));
        expect(a.unsqueeze(1) * &b, || answer(&a, &b))
    })
}

/// Exercise 4c.
pub fn bias_bug(answer: Binary) -> Verdict {
    for_all(|draw| {
        let [rows, width] = draw.lens();
        let (batch, bias) = (draw.tensor("batch", [rows, width]), draw.tensor("bias", [width]));
        expect(&batch + &bias, || answer(&batch, &bias))
    })
}

/// Exercise 4d.
pub fn broadcast(answer: fn(Binary, &Tensor, &Tensor) -> Tensor) -> Verdict {
    for_all(|draw| {
        draw.note("f", "|a, b| 10 * a + b");
        let both = draw.shape(0..=3, &[]);
        let [t, u] = ["t", "u"].map(|name| {
            let own = &both[draw.size(0..=both.len())..];
            let shape: Vec<usize> =
                own.iter().map(|&len| if draw.size(0..=2) == 2 { 1 } else { len }).collect();
            draw.tensor(name, shape)
        });
        expect(10 * &t + &u, || answer(|a, b| 10 * a + b, &t, &u))
    })
}
