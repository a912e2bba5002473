//! Chapters 22 to 25: loops, embeddings, attention and writing.

use little_tensor::prelude::*;

use super::{Binary, Lent, Target, Unary};
use crate::attempt::{expect, require};
use crate::property::{Verdict, for_all};
use crate::secret::on_fresh_data;

/// Exercise 22a.
pub fn below_peak(answer: Unary) -> Verdict {
    for_all(|draw| {
        let len = draw.size(1..=7);
        let prices = draw.tensor("prices", [len]);
        let peaks: Tensor = (1..=len).map(|count| max(&prices.slice(..count))).collect();
        expect(peaks - &prices, || answer(&prices))
    })
}

/// Exercise 22b.
pub fn recurrent(answer: Target) -> Verdict {
    for_all(|draw| {
        let [segments, depth, width] = draw.lens();
        let signal = draw.tensor("signal", [segments, depth]);
        // Small weights keep `tanh` off its flat ends, where mistakes would not show.
        let theta = [&[width, depth][..], &[width, width], &[width]].map(|shape| draw.numbers(shape) / 20);
        let theta = draw.note("theta", theta.to_vec());
        let layer = [concat(&theta[0], &theta[1]), theta[2].clone()];
        let after = |count: usize| {
            signal
                .slice(..count)
                .iter()
                .fold(Tensor::zeros([width]), |state, x| linear(&concat(&x, &state), &layer).tanh())
        };
        expect((1..=segments).map(after).collect(), || answer(&signal, &theta))
    })
}

/// Exercise 22c.
pub fn growth(answer: fn(&Tensor) -> f64) -> Verdict {
    let learns = |third: usize| {
        on_fresh_data(|key| {
            let key = key.at(third);
            let k = 0.5 * (1.0 + third as f64 + key.at(0).uniform([]).item());
            let shares: Tensor = std::iter::successors(Some(0.1), |x| Some(x + 0.2 * k * x * (1.0 - x)))
                .skip(1)
                .take(20)
                .collect();
            require(format!("about {k:.2}"), || {
                let found = answer(&(shares + 0.01 * key.at(1).normal([20])));
                (found.is_nan() || (found - k).abs() > 0.1).then(|| format!("{found:.2}"))
            })
        })
    };
    learns(0).and(|| learns(1)).and(|| learns(2))
}

/// Exercise 23a.
pub fn meanings(answer: Binary) -> Verdict {
    for_all(|draw| {
        let [texts, positions, width] = draw.lens();
        let table = draw.tensor("table", [4, width]);
        let text = |_| {
            let len = draw.size(1..=positions);
            1 + Tensor::from(draw.below(len, 3))
        };
        let texts: Vec<Tensor> = (0..texts).map(text).collect();
        let padded: Tensor = texts.iter().map(|text| text.pad([[0, positions - text.tlen()]], 0)).collect();
        let padded = draw.note("texts", padded);
        expect(texts.iter().map(|text| table.trefs(text).mean(0)).collect(), || answer(&table, &padded))
    })
}

/// Exercise 23b.
pub fn likeness(answer: Unary) -> Verdict {
    for_all(|draw| {
        let shape = draw.lens::<2>();
        let table = draw.numbers(shape).map(|x| if x == 0.0 { 1.0 } else { x });
        let table = draw.note("table", table);
        let cosine = ext2(|a, b| dot(a, b) / sqrt(&(dot(a, a) * dot(b, b))), 1, 1);
        expect(ext2(cosine, 1, 2)(&table, &table), || answer(&table))
    })
}

/// Exercise 23c.
pub fn next_token(answer: Unary) -> Verdict {
    on_fresh_data(|key| {
        // Each word has a favourite to follow it, and they form one ring, so that none is rare.
        let ring = key.at(0).permutation(6);
        let favourites =
            Tensor::one_hot(&ring, 6).t().matmul(&Tensor::one_hot(ring.trefs([1, 2, 3, 4, 5, 0]), 6));
        let rule = 2.5 * favourites + 0.5 * key.at(1).normal([6, 6]);
        let text = |key: Key| {
            // For each place, the word that would follow each of the six.
            let draws = key.categorical(&rule.broadcast_to([3000, 6, 6])).to_vec::<i64>();
            let follow = |word: &mut i64, followers: &[i64]| {
                *word = followers[*word as usize];
                Some(*word)
            };
            Tensor::from(draws.chunks(6).scan(0, follow).collect::<Vec<i64>>())
        };
        let test = text(key.at(3));
        let loss =
            |scores: &Tensor| scores.trefs(test.slice(..-1)).cross_entropy(test.slice(1..)).mean(..).item();
        let most = loss(&rule) + 0.1;
        require(format!("a cross-entropy below {most:.2}"), || {
            let loss = loss(&answer(&text(key.at(2))));
            (loss.is_nan() || loss >= most).then(|| format!("{loss:.2}"))
        })
    })
}

/// Exercise 24a.
pub fn nearby(answer: fn(&Tensor, &Tensor, usize) -> Tensor) -> Verdict {
    for_all(|draw| {
        let [positions, width] = draw.lens();
        let [queries, keys] = ["queries", "keys"].map(|name| {
            let rows = draw.numbers([positions, width]) / 4;
            draw.note(name, rows)
        });
        let reach = draw.count("reach", 0..=2);
        let band = Tensor::ones([positions; 2]).tril(0).triu(-(reach as i64));
        let how = Attention { mask: Some(band), ..Attention::default() };
        expect(queries.attention(&keys, &Tensor::eye(positions), how), || answer(&queries, &keys, reach))
    })
}

/// Exercise 24b.
pub fn mask_bug(answer: Unary) -> Verdict {
    for_all(|draw| {
        let [len] = draw.lens();
        let scores = draw.tensor("scores", [len, len]);
        let shares = |row: usize| scores.slice((row, ..row + 1)).softmax().pad([[0, len - row - 1]], 0);
        expect((0..len).map(shares).collect(), || answer(&scores))
    })
}

/// Exercise 24c.
pub fn heads(answer: fn(&Tensor, usize) -> Tensor) -> Verdict {
    for_all(|draw| {
        let ([positions, part], count) = (draw.lens(), draw.count("count", 1..=3));
        let t = draw.cells("t", 0..=2, &[positions, count * part]);
        expect(Tensor::stack(&t.split(vec![part; count], -1), -3), || answer(&t, count))
    })
}

/// Exercise 25a.
pub fn passages(answer: fn(&Tensor, &[usize], usize) -> [Tensor; 2]) -> Verdict {
    for_all(|draw| {
        let ([count, room], context) = (draw.lens(), draw.count("context", 1..=4));
        let text = Tensor::from(draw.below(context + room, 10));
        let starts: Vec<usize> = (0..count).map(|_| draw.size(0..=room - 1)).collect();
        let (text, starts) = (draw.note("text", text), draw.note("starts", starts));
        let places = Tensor::from_fn([count, context], |at| starts[at[0]] + at[1]);
        expect(vec![text.trefs(&places), text.trefs(&places + 1)], || {
            answer(&text, &starts, context).to_vec()
        })
    })
}

/// Exercise 25b.
pub fn write_on(answer: fn(Lent, usize, &[usize], usize) -> Vec<usize>) -> Verdict {
    for_all(|draw| {
        draw.note("model", "favours the total of the tokens that it has seen so far, % 7");
        let ([len], context, count) = (draw.lens(), draw.count("context", 1..=4), draw.count("count", 0..=5));
        let prompt = draw.below(len, 7);
        let prompt = draw.note("prompt", prompt);
        let model = |tokens: &Tensor| {
            assert!(tokens.tlen() <= context, "the model was given {} tokens", tokens.tlen());
            Tensor::one_hot(tokens.cast(DType::F64).cumsum(0).map(|total| total % 7.0), 7)
        };
        let longer = |text: Vec<usize>| {
            let next = text.iter().rev().take(context).sum::<usize>() % 7;
            [text, vec![next]].concat()
        };
        expect(revise(longer, count, prompt.clone()), || answer(&model, context, &prompt, count))
    })
}

/// Exercise 25c.
pub fn shortlist(answer: fn(&Tensor, f64, f64) -> Tensor) -> Verdict {
    for_all(|draw| {
        let scores = draw.cells("scores", 1..=3, &[]);
        let (margin, temperature) =
            (draw.one_of("margin", &[1.0, 4.0]), draw.one_of("temperature", &[1.0, 0.5, 2.0]));
        let of_row = |row: &Tensor| {
            let odds = exp(&(row / temperature)) * row.greater_equal(max(row) - margin);
            &odds / sum(&odds)
        };
        expect(ext1(of_row, 1)(&scores), || answer(&scores, margin, temperature))
    })
}
