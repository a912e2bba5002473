//! Chapters 15, 20 and 21: dense networks, and those for signals and images.

use little_tensor::prelude::*;

use super::{Binary, Target, Unary};
use crate::attempt::{Attempt, expect};
use crate::draw::Draw;
use crate::property::{Verdict, for_all};

fn shapes_of(block: &Block) -> Vec<Vec<usize>> {
    block.shapes().iter().map(|parameter| parameter.shape().to_vec()).collect()
}

/// The block must have these shapes, and compute what `target` does on an input of shape `input`.
fn is_block(
    draw: &mut Draw,
    (shapes, input): (Vec<Vec<usize>>, &[usize]),
    target: impl Fn(&Tensor, &[Tensor]) -> Tensor,
    answer: impl Fn() -> Block,
) -> Attempt {
    expect(shapes.clone(), || shapes_of(&answer())).about("the shapes of its parameters").and(|| {
        let t = draw.tensor("t", input);
        let theta = draw.theta(&shapes.iter().map(Vec::as_slice).collect::<Vec<_>>());
        expect(target(&t, &theta), || answer().target()(&t, &theta)).about("its result")
    })
}

/// A 3 by 3 convolution that keeps the size of the image, and its bias.
fn convolved(t: &Tensor, theta: &[Tensor]) -> Tensor {
    t.conv2d(&theta[0], [1, 1], [1, 1]) + theta[1].reshape([-1, 1, 1])
}

/// Exercise 15a.
pub fn network(answer: Target) -> Verdict {
    for_all(|draw| {
        let (t, theta, expected) = draw.network();
        expect(expected, || answer(&t, &theta))
    })
}

/// Exercise 15b.
pub fn ramp(answer: fn(f64, f64) -> Vec<Tensor>) -> Verdict {
    for_all(|draw| {
        let low = draw.tensor("low", []).item();
        let high = low + draw.size(1..=5) as f64;
        draw.note("high", high);
        let t =
            draw.note("t", tensor![[low - 20.0], [low], [low + 0.25], [high - 0.5], [high], [high + 20.0]]);
        expect(t.clamp(low, high), || {
            let theta = answer(low, high);
            linear(&relu(&t, &theta[..2]), &theta[2..])
        })
        .about("the network's result")
    })
}

/// Exercise 15c.
pub fn stack(answer: fn(&[usize]) -> Block) -> Verdict {
    for_all(|draw| {
        let widths = draw.shape(2..=5, &[]);
        let (widths, hidden) = (draw.note("widths", widths.clone()), widths.len() - 2);
        let shapes = widths.windows(2).flat_map(|pair| [vec![pair[1], pair[0]], vec![pair[1]]]).collect();
        let target = |t: &Tensor, theta: &[Tensor]| linear(&k_relu(hidden)(t, theta), &theta[2 * hidden..]);
        is_block(draw, (shapes, &widths[..1]), target, || answer(&widths))
    })
}

/// Exercise 20a.
pub fn detector(answer: fn(&Tensor) -> Vec<Tensor>) -> Verdict {
    for_all(|draw| {
        let (reach, extra) = (draw.size(1..=2), draw.size(0..=6));
        let [pattern, rest] =
            [2 * reach + 1, extra].map(|len| draw.numbers([len]).map(|x| x.rem_euclid(2.0)));
        let signal = concat(&pattern, &rest);
        let (pattern, signal) = (draw.note("pattern", pattern), draw.note("signal", signal));
        let padded = signal.pad([[reach, reach]], 0);
        let found = (0..signal.tlen()).map(|i| f64::from(padded.slice(i..i + pattern.tlen()) == pattern));
        expect(found.collect::<Tensor>(), || recu(&signal.unsqueeze(-1), &answer(&pattern)).squeeze(-1))
            .about("what recu finds")
    })
}

/// Exercise 20b.
pub fn correlate(answer: Binary) -> Verdict {
    for_all(|draw| {
        let ([filters, depth, segments], width) = (draw.lens(), 2 * draw.size(0..=2) + 1);
        let bank = draw.tensor("bank", [filters, width, depth]);
        let signal = draw.cells("signal", 0..=1, &[segments, depth]);
        expect(little_tensor::correlate(&bank, &signal), || answer(&bank, &signal))
    })
}

/// Exercise 20c.
pub fn listener(answer: fn(usize, usize) -> Block) -> Verdict {
    for_all(|draw| {
        let (filters, classes) = (draw.count("filters", 1..=3), draw.count("classes", 1..=3));
        let [segments] = draw.lens();
        let input = draw.shape(0..=1, &[segments, 1]);
        let shapes = vec![vec![filters, 3, 1], vec![filters], vec![classes, filters], vec![classes]];
        let target = |t: &Tensor, theta: &[Tensor]| linear(&max(&recu(t, theta).t()), &theta[2..]);
        is_block(draw, (shapes, &input), target, || answer(filters, classes))
    })
}

/// Exercise 21a.
pub fn pool(answer: Unary) -> Verdict {
    for_all(|draw| {
        let image = [2 * draw.size(1..=3), 2 * draw.size(1..=3)];
        let images = draw.cells("images", 0..=2, &image);
        expect(images.max_pool2d([2, 2], [2, 2]), || answer(&images))
    })
}

/// Exercise 21b.
pub fn edges(answer: Unary) -> Verdict {
    for_all(|draw| {
        let shape = [1, draw.size(2..=5), draw.size(2..=5)];
        let image = draw.tensor("image", shape);
        let neighbours = tensor![image.slice((0, ..-1, 1..)), image.slice((0, 1.., ..-1))];
        expect(neighbours - image.slice((0, ..-1, ..-1)), || answer(&image))
    })
}

/// Exercise 21c.
pub fn classifier(answer: fn(usize, usize) -> Block) -> Verdict {
    for_all(|draw| {
        let (half, filters) = (draw.size(1..=3), draw.count("filters", 1..=3));
        let (side, left) = (draw.note("side", 2 * half), filters * half * half);
        let input = draw.shape(1..=1, &[1, side, side]);
        let shapes = vec![vec![filters, 1, 3, 3], vec![filters], vec![2, left], vec![2]];
        let target = |t: &Tensor, theta: &[Tensor]| {
            let pooled = convolved(t, theta).rectify().max_pool2d([2, 2], [2, 2]);
            linear(&pooled.reshape([t.tlen(), left]), &theta[2..])
        };
        is_block(draw, (shapes, &input), target, || answer(side, filters))
    })
}

/// Exercise 21d.
pub fn residual(answer: fn(usize, usize) -> Block) -> Verdict {
    for_all(|draw| {
        let (channels, filters) = (draw.count("channels", 1..=3), draw.count("filters", 1..=3));
        let [height, width] = draw.lens();
        let mut kernels = vec![vec![filters, channels, 3, 3], vec![filters, filters, 3, 3]];
        kernels.extend((channels != filters).then(|| vec![filters, channels, 1, 1]));
        let shapes = kernels.into_iter().flat_map(|kernel| [kernel, vec![filters]]).collect();
        let target = |t: &Tensor, theta: &[Tensor]| {
            let shortcut = match &theta[4..] {
                [kernel, bias] => t.conv2d(kernel, [1, 1], [0, 0]) + bias.reshape([-1, 1, 1]),
                _ => t.clone(),
            };
            (convolved(&convolved(t, theta).rectify(), &theta[2..]) + shortcut).rectify()
        };
        is_block(draw, (shapes, &[channels, height, width]), target, || answer(channels, filters))
    })
}
