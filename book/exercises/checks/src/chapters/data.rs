//! Chapters 16 to 19: classes, test sets, generalisation and tables.

use little_tensor::prelude::*;

use super::{Binary, Objective, Unary};
use crate::attempt::{expect, require};
use crate::flowers::learns_the_irises;
use crate::property::{Verdict, for_all, for_cases};
use crate::secret::on_fresh_data;

/// Exercise 16a.
pub fn softmax(answer: Unary) -> Verdict {
    for_all(|draw| {
        let ([classes], outer) = (draw.lens(), draw.shape(0..=2, &[]));
        let levels = draw.numbers(&outer).unsqueeze(-1) * (1000 * draw.size(0..=1));
        let scores = levels + draw.numbers([&outer[..], &[classes]].concat());
        let scores = draw.note("scores", scores);
        expect(scores.softmax(), || answer(&scores))
    })
}

/// Exercise 16b.
pub fn confusion(answer: Binary) -> Verdict {
    for_all(|draw| {
        let (examples, classes) = (draw.size(1..=6), draw.size(2..=4));
        let scores = draw.tensor("scores", [examples, classes]);
        let labels: Vec<usize> = (0..examples).map(|_| draw.size(0..=classes - 1)).collect();
        let ys = draw.note("ys", Tensor::one_hot(&labels, classes));
        let count = |at: &[usize]| {
            (0..examples).filter(|&n| labels[n] == at[0] && argmax(&scores.tref(n)) == at[1]).count()
        };
        expect(Tensor::from_fn([classes, classes], count), || answer(&scores, &ys))
    })
}

/// Exercise 16c.
pub fn surprise(answer: Binary) -> Verdict {
    for_all(|draw| {
        let (scores, ys) = draw.scores_and_classes();
        expect(scores.softmax_cross_entropy(&ys), || answer(&scores, &ys))
    })
}

/// Exercise 17a.
pub fn hold_out(answer: fn(&[usize]) -> Vec<usize>) -> Verdict {
    for_all(|draw| {
        let len = draw.size(1..=16);
        let labels = draw.below(len, 3);
        let labels = &draw.note("labels", labels);
        let of_class = |class| (0..len).filter(move |&row| labels[row] == class).step_by(3);
        let mut rows: Vec<usize> = (0..3).flat_map(of_class).collect();
        rows.sort();
        expect(rows, || answer(labels))
    })
}

/// Exercise 17b.
pub fn scaling_bug(answer: Binary) -> Verdict {
    for_all(|draw| {
        let [rows, tested, features] = draw.lens();
        // The last row keeps every column from being constant.
        let train = Tensor::concat(&[draw.numbers([rows, features]), Tensor::full([1, features], 11.0)], 0);
        let (train, test) = (draw.note("train", train), draw.tensor("test", [tested, features]));
        expect((&test - train.mean(0)) / train.var(0, 0).sqrt(), || answer(&train, &test))
    })
}

/// Exercise 17c.
pub fn iris(answer: fn(&Tensor, &Tensor, &Key) -> (Block, Vec<Tensor>)) -> Verdict {
    learns_the_irises(|xs, ys, key| {
        let (net, theta) = answer(xs, ys, key);
        model(net.target(), &theta)
    })
}

/// Exercise 18a.
pub fn stop_early(answer: fn(&[f64], usize) -> usize) -> Verdict {
    for_all(|draw| {
        let len = draw.size(1..=10);
        let errors = draw.numbers([len]).abs();
        let (list, patience) = (draw.note("errors", errors.to_vec::<f64>()), draw.count("patience", 1..=3));
        let best_of = |count: usize| errors.slice(..count).argmin(0).item() as usize;
        let read = (1..=len).find(|&count| count - best_of(count) > patience).unwrap_or(len);
        expect(best_of(read), || answer(&list, patience))
    })
}

/// Exercise 18b.
pub fn penalty(answer: fn(f64, &[Tensor]) -> Tensor) -> Verdict {
    for_all(|draw| {
        let strength = draw.one_of("strength", &[1.0, 0.1]);
        let shapes: Vec<_> = (0..draw.size(1..=3)).map(|_| draw.shape(0..=3, &[])).collect();
        let theta = draw.theta(&shapes.iter().map(Vec::as_slice).collect::<Vec<_>>());
        let slopes: Vec<Tensor> =
            theta.iter().map(|p| 2.0 * strength * f64::from(p.rank() > 1) * p).collect();
        let value = slopes.iter().zip(&theta).map(|(g, p)| (g * p).sum(..) / 2).sum();
        expect(value, || answer(strength, &theta)).and(|| {
            expect(slopes, || gradient_of(|theta| answer(strength, theta), &theta)).about("the gradient")
        })
    })
}

/// Exercise 18c.
pub fn search(answer: Search) -> Verdict {
    for_cases(30, |draw| {
        let steepness = [1.0, 30.0, 1000.0][draw.size(0..=2)];
        draw.note("obj", format!("|theta| {steepness} * sqr(&theta[0])"));
        let theta = draw.theta(&[&[]]);
        let alphas = (0..draw.size(1..=4)).map(|_| [100.0, 0.1, 0.005, 0.0001][draw.size(0..=3)]).collect();
        let alphas: Vec<f64> = draw.note("alphas", alphas);
        // Each revision multiplies the parameter by the same factor.
        let loss = |alpha: f64| {
            steepness * (0..200).fold(theta[0].item(), |p, _| p * (1.0 - 2.0 * alpha * steepness)).powi(2)
        };
        let expected = alphas.iter().copied().find(|&alpha| loss(alpha) < 0.01);
        expect(expected, || answer(&|theta| steepness * sqr(&theta[0]), &theta, &alphas))
    })
}

type Search = fn(Objective, &[Tensor], &[f64]) -> Option<f64>;

/// Exercise 18d.
pub fn generalise(answer: fn(&Tensor, &Tensor) -> Vec<Tensor>) -> Verdict {
    let error = |key: Key| {
        let w = key.at(0).normal([30]);
        let hidden = [&w * (2 / dot(&w, &w)).sqrt(), 0.into()];
        let data = |rows: usize, key: Key| {
            let xs = key.at(0).normal([rows, 30]);
            let ys = plane(&xs, &hidden) + key.at(1).normal([rows]);
            (xs, ys)
        };
        let ((xs, ys), (test_xs, test_ys)) = (data(36, key.at(1)), data(1000, key.at(2)));
        l2_loss(plane)(&test_xs, &test_ys)(&answer(&xs, &ys)).item() / 1000.0
    };
    on_fresh_data(|key| {
        require("a mean squared error below 2.5 on new rows", || {
            let error = (0..8).map(|n| error(key.at(n))).sum::<f64>() / 8.0;
            (error.is_nan() || error >= 2.5).then(|| format!("{error:.2}"))
        })
    })
}

/// Exercise 19a.
pub fn fill_gaps(answer: Binary) -> Verdict {
    for_all(|draw| {
        let [rows, tested, columns] = draw.lens();
        let mut gappy =
            |rows| draw.numbers([rows, columns]).map(|x| if x % 3.0 == 0.0 { f64::NAN } else { x });
        let (train, test) = (gappy(rows), gappy(tested));
        let train = Tensor::concat(&[train, draw.numbers([1, columns])], 0);
        let (train, test) = (draw.note("train", train), draw.note("test", test));
        let filled = |at: &[usize]| match test.tref(at[0]).tref(at[1]).item() {
            gap if gap.is_nan() => {
                train.t().tref(at[1]).iter().filter(|x| !x.item().is_nan()).collect::<Tensor>().mean(0).item()
            }
            known => known,
        };
        expect(Tensor::from_fn([tested, columns], filled), || answer(&train, &test))
    })
}

/// Exercise 19b.
pub fn encode(answer: fn(&[&str], &[&str]) -> Tensor) -> Verdict {
    const DISTRICTS: [&str; 5] = ["hills", "centre", "marsh", "harbour", "airport"];
    for_all(|draw| {
        let ([count, len], first) = (draw.lens(), draw.size(0..=1));
        let known = draw.note("known", DISTRICTS[first..first + count].to_vec());
        let words: Vec<&str> = (0..len).map(|_| DISTRICTS[draw.size(0..=4)]).collect();
        let words = draw.note("words", words);
        let matches = Tensor::from_fn([len, count], |at| f64::from(words[at[0]] == known[at[1]]));
        expect(concat(&matches, &(1 - matches.sum(keep(-1)))), || answer(&known, &words))
    })
}

/// Exercise 19c.
pub fn rents(answer: fn(&Tensor, &Tensor, &Tensor) -> Tensor) -> Verdict {
    on_fresh_data(|key| {
        // No line through the districts' numbers comes near these.
        let districts = tensor![300, 0, 450, 150] + 50 * key.at(0).normal([4]) + 600 * key.at(1).uniform([]);
        let rate = 6 + 2 * key.at(2).uniform([]);
        let flats = |key: Key| {
            let (area, district) = (30 + 80 * key.at(0).uniform([300]), key.at(1).integers(0..4, [300]));
            let rents = &rate * &area + districts.trefs(&district) + 30 * key.at(2).normal([300]);
            let area = select(key.at(3).uniform([300]).less(0.1), f64::NAN, area);
            (Tensor::stack(&[area, district.cast(DType::F64)], 1), rents)
        };
        let ((flats, rents), (others, truth)) = (flats(key.at(3)), flats(key.at(4)));
        require("300 rents that are within 60 on average", || {
            let guesses = answer(&flats, &rents, &others);
            if guesses.shape() != truth.shape() {
                return Some(format!("the shape {}", guesses.shape()));
            }
            let miss = abs(&(guesses - &truth)).mean(..).item();
            (miss.is_nan() || miss > 60.0).then(|| format!("an average miss of {miss:.0}"))
        })
    })
}
