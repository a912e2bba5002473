//! Whole losses of larger models, written as a user would. peers/torch_losses.py and peers/jax_losses.py have the same.

use little_tensor::prelude::*;

use crate::spec::NORM_EPSILON;

const HEAD_WIDTH: usize = 64;

/// From xs, ys and theta.
pub type Loss = fn(&Tensor, &Tensor, &[Tensor]) -> Tensor;

pub fn loss_of(model: &str) -> Option<Loss> {
    Some(match model {
        "transformer" => |xs, ys, theta| transformer(xs, theta).cross_entropy(ys).mean(..),
        "resnet" => |xs, ys, theta| resnet(xs, theta).cross_entropy(ys).mean(..),
        "lstm" => |xs, ys, theta| lstm(xs, theta).cross_entropy(ys).mean(..),
        "embeddings" => |xs, ys, theta| embeddings(xs, theta).cross_entropy(ys).mean(..),
        "logistic" => |xs, ys, theta| linear(xs, theta).binary_cross_entropy(ys).mean(..),
        "autoencoder" => |xs, _, theta| (smooth_layers(xs, theta).sigmoid() - xs).sqr().mean(..),
        "poisson" => |xs, ys, theta| (laplacian(|xs| smooth_layers(xs, theta), xs) - ys).sqr().mean(..),
        "charges" => |_, ys, theta| energy(&theta[0], ys),
        _ => return None,
    })
}

/// The rows of `table` that some shares of its length name.
fn looked_up(table: &Tensor, shares: &Tensor) -> Tensor {
    table.trefs((shares * table.tlen()).floor().cast(DType::I64))
}

/// A causal language model. Each block has a gain before its attention, and one before its two dense layers.
fn transformer(t: &Tensor, theta: &[Tensor]) -> Tensor {
    let [tokens, positions, blocks @ .., head, bias] = theta else {
        panic!("a transformer has four tensors or more")
    };
    let normed = |x: &Tensor, gain: &Tensor| x.layer_norm(&(gain + 1), &gain.zeros_like(), NORM_EPSILON);
    let mut x = looked_up(tokens, t) + positions;
    let [batch, len, width] = x.shape()[..] else { panic!("each x is a row of tokens") };
    for [first, mix, out, second, up, down] in blocks.as_chunks().0 {
        let all = normed(&x, first)
            .matmul(&mix.t())
            .reshape([batch, len, 3, width / HEAD_WIDTH, HEAD_WIDTH])
            .permute([2, 0, 3, 1, 4]);
        let seen = all.tref(0).attention(
            &all.tref(1),
            &all.tref(2),
            Attention { causal: true, ..Attention::default() },
        );
        x = &x + seen.permute([0, 2, 1, 3]).reshape([batch, len, width]).matmul(&out.t());
        x = &x + normed(&x, second).matmul(&up.t()).gelu().matmul(&down.t());
    }
    x.matmul(&head.t()) + bias
}

/// A stem, and then pooled blocks of two layers. Each layer is a convolution, a gain and a shift.
fn resnet(t: &Tensor, theta: &[Tensor]) -> Tensor {
    let layer = |x: &Tensor, theta: &[Tensor]| {
        let [filters, gain, shift] = theta else { panic!("a layer has three tensors") };
        let unused = shift.zeros_like();
        let [y, ..] = x.conv2d(filters, [1, 1], [1, 1]).batch_norm_training(
            &(gain + 1),
            shift,
            &unused,
            &unused,
            0.1,
            NORM_EPSILON,
        );
        y
    };
    let block = |x: Tensor, theta: &[Tensor]| {
        (layer(&layer(&x, &theta[..3]).rectify(), &theta[3..]) + x).rectify().avg_pool2d([2, 2], [2, 2])
    };
    let (layers, head) = theta.split_at(theta.len() - 2);
    linear(&layers[3..].chunks(6).fold(layer(t, &layers[..3]).rectify(), block).mean([2, 3]), head)
}

/// Each x is a sequence, whose last state is classified.
fn lstm(t: &Tensor, theta: &[Tensor]) -> Tensor {
    let [.., width] = theta[2].shape()[..] else { panic!("the third tensor is a matrix") };
    let turn = |[hidden, cell]: &[Tensor; 2], seen: &Tensor| {
        let gates = (seen + hidden.matmul(&theta[2].t())).split([width; 4], -1);
        let cell = gates[1].sigmoid() * cell + gates[0].sigmoid() * gates[2].tanh();
        ([gates[3].sigmoid() * cell.tanh(), cell], ())
    };
    let start = Tensor::zeros_as([t.tlen(), width], t.dtype());
    let ([hidden, _], ()) = scan(turn, &[start.clone(), start], &linear(&t.transpose(0, 1), theta));
    linear(&hidden, &theta[3..])
}

/// The first number of each x names a user, and the others the items that it has seen.
fn embeddings(t: &Tensor, theta: &[Tensor]) -> Tensor {
    let (user, items) = (looked_up(&theta[0], &t.slice((.., 0))), looked_up(&theta[1], &t.slice((.., 1..))));
    smooth_layers(&Tensor::concat(&[user, items.mean(1)], 1), &theta[2..])
}

/// Dense layers, with `tanh` between them.
fn smooth_layers(t: &Tensor, theta: &[Tensor]) -> Tensor {
    let y = linear(t, theta);
    if theta.len() == 2 { y } else { smooth_layers(&y.tanh(), &theta[2..]) }
}

/// For each row of `points`, the sum of the second derivatives of `f`, which treats the rows apart.
fn laplacian(f: impl Fn(&Tensor) -> Tensor, points: &Tensor) -> Tensor {
    let slopes = |at: &[Tensor]| gradient_of(|at| f(&at[0]), at).remove(0);
    let (_, back) = vjp(|at: &Vec<Tensor>| slopes(at), &vec![points.clone()]);
    let axes = Tensor::eye_as(points.shape()[1], points.dtype());
    axes.iter()
        .enumerate()
        .map(|(axis, unit)| back(&unit.broadcast_to(points.shape()))[0].slice((.., axis)))
        .sum()
}

/// Of softened charges in a bowl.
fn energy(places: &Tensor, charges: &Tensor) -> Tensor {
    let distances = ((places.unsqueeze(1) - places).sqr().sum(-1) + 0.1).sqrt();
    (charges.unsqueeze(1) * charges / distances).mean(..) + places.sqr().mean(..)
}
