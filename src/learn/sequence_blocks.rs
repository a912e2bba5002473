//! Blocks for sequences, of shape `[.., positions, width]`. Their parameters are laid out and named as PyTorch's.

use super::blocks::Block;
use super::init::Parameter;
use super::targets::linear;
use crate::api::shape_from_rank;
use crate::error::{Error, OrPanic};
use crate::loops::scan;
use crate::nn::Attention;
use crate::shape::Shape;
use crate::tensor::Tensor;

/// A row of `width` numbers for each of `count` tokens. It takes token numbers in any shape.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let table = tensor![[1, 2], [3, 4], [5, 6]];
/// assert_eq!(embedding_block(3, 2).target()(&tensor![2, 0], &[table]), tensor![[5, 6], [1, 2]]);
/// ```
#[doc(alias = "Embedding")]
#[track_caller]
pub fn embedding_block(count: usize, width: usize) -> Block {
    Block::new(|tokens, theta| theta[0].trefs(tokens), [Parameter::normal([count, width], 1.0)])
        .described("embedding", ["weight"])
}

/// Multi-head self-[`attention`](Tensor::attention). If it is `causal`, no position sees a later one.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let layer = attention_block(8, 2, true);
/// let theta = init_theta(layer.shapes(), &Key::new(1));
/// assert_eq!(layer.target()(&Tensor::ones([5, 3, 8]), &theta).shape(), [5, 3, 8]);
/// ```
///
/// # Panics
/// Unless `heads` divides `width`.
#[doc(alias = "MultiheadAttention")]
#[track_caller]
pub fn attention_block(width: usize, heads: usize, causal: bool) -> Block {
    if heads == 0 || !width.is_multiple_of(heads) {
        let cause = format!("a width of {width} does not split into {heads} heads");
        Error::new("attention_block", cause, "give a count of heads that divides the width").raise();
    }
    let layer = move |t: &Tensor, theta: &[Tensor]| {
        let shape = shape_from_rank("attention_block", t, 2);
        let by_head = Shape::joined(&shape[..shape.len() - 1], &[heads, width / heads]);
        let [q, k, v] = cut(&linear(t, theta)).map(|part| part.reshape(&by_head).transpose(-3, -2));
        let mixed = q.attention(&k, &v, Attention { causal, ..Attention::default() });
        linear(&mixed.transpose(-3, -2).reshape(&shape), &theta[2..])
    };
    let weight = |outputs: usize| Parameter::normal([outputs, width], (width as f64).sqrt().recip());
    Block::new(
        layer,
        [weight(3 * width), Parameter::new([3 * width]), weight(width), Parameter::new([width])],
    )
    .described("attention", ["in_proj_weight", "in_proj_bias", "out_proj.weight", "out_proj.bias"])
}

/// A long short-term memory, from zeros. It gives its `hidden` numbers at each position.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let layer = lstm_block(4, 8);
/// let theta = init_theta(layer.shapes(), &Key::new(1));
/// assert_eq!(layer.target()(&Tensor::ones([5, 3, 4]), &theta).shape(), [5, 3, 8]);
/// ```
#[doc(alias = "LSTM")]
#[track_caller]
pub fn lstm_block(inputs: usize, hidden: usize) -> Block {
    recurrent("lstm", [inputs, hidden, 4], |[_, cell]: &[Tensor; 2], seen, recalled| {
        let [input, forget, candidate, output] = cut(&(seen + recalled));
        let cell = forget.sigmoid() * cell + input.sigmoid() * candidate.tanh();
        [output.sigmoid() * cell.tanh(), cell]
    })
}

/// A gated recurrent unit, from zeros. It gives its `hidden` numbers at each position.
///
/// ```
/// use little_tensor::prelude::*;
///
/// let layer = gru_block(4, 8);
/// let theta = init_theta(layer.shapes(), &Key::new(1));
/// assert_eq!(layer.target()(&Tensor::ones([5, 3, 4]), &theta).shape(), [5, 3, 8]);
/// ```
#[doc(alias = "GRU")]
#[track_caller]
pub fn gru_block(inputs: usize, hidden: usize) -> Block {
    recurrent("gru", [inputs, hidden, 3], |[before]: &[Tensor; 1], seen, recalled| {
        let (seen, recalled) = (cut::<3>(seen), cut::<3>(recalled));
        let [reset, update] = [0, 1].map(|gate| (&seen[gate] + &recalled[gate]).sigmoid());
        let candidate = (&seen[2] + reset * &recalled[2]).tanh();
        [&candidate + update * (before - &candidate)]
    })
}

/// Each innermost row, in equal parts.
fn cut<const N: usize>(t: &Tensor) -> [Tensor; N] {
    let len = t.shape()[t.rank() - 1] / N;
    t.split([len; N], -1).try_into().expect("there is a part for each length")
}

/// `cell` gives the next state from this one, and what the gates get from the input and from the state's first part.
#[track_caller]
fn recurrent<const N: usize>(
    kind: &'static str,
    [inputs, hidden, gates]: [usize; 3],
    cell: fn(&[Tensor; N], &Tensor, &Tensor) -> [Tensor; N],
) -> Block {
    let layer = move |t: &Tensor, theta: &[Tensor]| {
        let shape = shape_from_rank(kind, t, 2);
        let (outer, positions) = (&shape[..shape.len() - 2], shape.len() - 2);
        let [from_input, from_state] = [0, 1].map(|k| [theta[k].clone(), theta[k + 2].clone()]);
        let seen = linear(t, &from_input).with_axis_moved(positions, 0).or_panic();
        let zeros = Tensor::from(0).cast(seen.dtype()).broadcast_to(Shape::joined(outer, &[hidden]));
        let turn = |state: &[Tensor; N], seen: &Tensor| {
            let next = cell(state, seen, &linear(&state[0], &from_state));
            (next.clone(), next[0].clone())
        };
        scan(turn, &std::array::from_fn(|_| zeros.clone()), &seen).1.with_axis_moved(0, positions).or_panic()
    };
    // The variance of PyTorch's uniform numbers.
    let start = |shape: &[usize]| Parameter::normal(shape, (3.0 * hidden as f64).sqrt().recip());
    let rows = gates * hidden;
    Block::new(layer, [start(&[rows, inputs]), start(&[rows, hidden]), start(&[rows]), start(&[rows])])
        .described(kind, ["weight_ih_l0", "weight_hh_l0", "bias_ih_l0", "bias_hh_l0"])
}
