//! Chapter 26: pretrained models.

use little_tensor::prelude::*;

use super::Lent;
use crate::attempt::{expect, require};
use crate::property::{Verdict, for_all};
use crate::secret::on_fresh_data;
use crate::value::Value;

type Named = (&'static str, Tensor);

impl Value for Named {
    fn show(&self) -> String {
        format!("{} is {}", self.0, self.1.show())
    }
}

/// Exercise 26a.
pub fn transplant(answer: fn(&[Named], &[Named]) -> Vec<Tensor>) -> Verdict {
    for_all(|draw| {
        let (mut pretrained, mut fresh, mut expected) = (Vec::new(), Vec::new(), Vec::new());
        for name in
            ["body.weight", "body.bias", "head.weight", "head.bias"].into_iter().take(draw.size(1..=4))
        {
            let (new, old) = (Tensor::zeros([2]), draw.numbers([2]));
            let (entry, chosen) = match draw.size(0..=3) {
                0 | 1 => ((name, old.clone()), old),
                2 => ((name, old.unsqueeze(0)), new.clone()),
                _ => (("other.weight", old), new.clone()),
            };
            pretrained.insert(0, entry);
            fresh.push((name, new));
            expected.push(chosen);
        }
        let (pretrained, fresh) = (draw.note("pretrained", pretrained), draw.note("fresh", fresh));
        expect(expected, || answer(&pretrained, &fresh))
    })
}

/// Exercise 26b.
pub fn low_rank(answer: fn(&Tensor, &Tensor, &[Tensor]) -> Tensor) -> Verdict {
    for_all(|draw| {
        let [outputs, inputs, thin] = draw.lens();
        let (frozen, t) = (draw.tensor("frozen", [outputs, inputs]), draw.cells("t", 0..=1, &[inputs]));
        let theta = draw.theta(&[&[outputs, thin], &[thin, inputs]]);
        expect(dot_2_1(&(&frozen + theta[0].matmul(&theta[1])), &t), || answer(&frozen, &t, &theta))
    })
}

/// Exercise 26c.
pub fn new_head(answer: fn(Lent, &Tensor, &Tensor) -> Vec<Tensor>) -> Verdict {
    let score = |key: Key| {
        let (weights, head) = (key.at(0).normal([8, 20]) / 4, key.at(1).normal([2, 8]));
        let body = |xs: &Tensor| dot_2_1(&weights, xs).tanh();
        let classes = |xs: &Tensor| Tensor::one_hot(argmax(&dot_2_1(&head, &body(xs))), 2);
        let (xs, test) = (key.at(2).normal([60, 20]), key.at(3).normal([500, 20]));
        accuracy(model(linear, &answer(&body, &xs, &classes(&xs))), &body(&test), &classes(&test))
    };
    on_fresh_data(|key| {
        require("an accuracy of 0.85 or more, as a mean over three bodies", || {
            let accuracy = (0..3).map(|n| score(key.at(n))).sum::<f64>() / 3.0;
            (accuracy < 0.85).then(|| format!("{accuracy:.2}"))
        })
    })
}
