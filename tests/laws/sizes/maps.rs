//! Maps, fused chains, and operations that only move numbers.

use little_tensor::Slice;
use little_tensor::prelude::*;

use super::{Plain, budget, for_seeds, gives, lengths};
use crate::support::{Dice, about};

fn any_shape(dice: &mut Dice, least_rank: usize, seed: u64) -> Vec<usize> {
    let rank = least_rank + dice.below(5 - least_rank);
    lengths(dice, rank, usize::MAX, budget(seed, 500_000))
}

/// The tensor of `shape` whose number at each position is `f` of it.
fn built(shape: &[usize], f: impl Fn(&[usize]) -> f64) -> Plain {
    let (mut plain, mut position) = (Plain::full(shape, 0.0), shape.to_vec());
    for (mut index, number) in plain.numbers.iter_mut().enumerate() {
        for (at, len) in position.iter_mut().zip(shape).rev() {
            (*at, index) = (index % len, index / len);
        }
        *number = f(&position);
    }
    plain
}

/// Where the position whose entry on each axis is `at(axis)` lies.
fn index_in(shape: &[usize], at: impl Fn(usize) -> usize) -> usize {
    shape.iter().enumerate().fold(0, |index, (axis, len)| index * len + at(axis))
}

#[test]
fn every_short_length_reaches_its_last_number() {
    for (len, dtype) in
        (0..=140).flat_map(|len| [DType::F32, DType::F64, DType::I64].map(|dtype| (len, dtype)))
    {
        let mut dice = Dice(len as u64);
        let [a, b] = [0; 2].map(|_| Plain::random(&mut dice, &[len], 50));
        let each = |f: fn(f64, f64) -> f64| built(&[len], |at| f(a.numbers[at[0]], b.numbers[at[0]]));
        let total = |plain: Plain| Plain::full(&[], plain.numbers.iter().sum());
        let want = [
            each(|a, b| a + b),
            each(|a, _| -a),
            each(f64::max),
            total(a.clone()),
            total(each(|a, b| a * b)),
        ];
        let f =
            |x: &[Tensor]| vec![&x[0] + &x[1], -&x[0], x[0].maximum(&x[1]), sum(&x[0]), dot(&x[0], &x[1])];
        let x = [a.held(&mut dice, dtype), b.held(&mut dice, dtype)];
        about(format_args!("{len} of {dtype}"), || gives(&f, &x, &want)).unwrap();
    }
}

#[test]
fn a_chain_of_broadcasts_and_its_gradient_are_what_a_loop_finds() {
    for_seeds(80, |dice, dtype, seed| {
        let whole = any_shape(dice, 1, seed);
        let operands = [0, 1, 2].map(|k| {
            let dropped = if k > 0 && dice.one_in(2) { dice.below(whole.len() + 1) } else { 0 };
            let shape: Vec<usize> =
                whole[dropped..].iter().map(|&len| if k > 0 && dice.one_in(3) { 1 } else { len }).collect();
            Plain::random(dice, &shape, 3)
        });
        let [i, j, k] = operands.each_ref().map(|operand| operand.spread(&whole));
        let mut want = [&operands[0].shape, &operands[1].shape, &operands[2].shape, &whole]
            .map(|shape| Plain::full(shape, 0.0));
        for at in 0..i.len() {
            let (a, b, c) =
                (operands[0].numbers[i[at]], operands[1].numbers[j[at]], operands[2].numbers[k[at]]);
            let (open, less) = (f64::from(a * b + c > 0.0), f64::from(a < c));
            want[0].numbers[i[at]] += open * b - (1.0 - less) * 2.0 * a;
            want[1].numbers[j[at]] += open * a - less;
            want[2].numbers[k[at]] += open;
            want[3].numbers[at] = open * (a * b + c) - if a < c { b } else { a * a };
        }
        let chain =
            |x: &[Tensor]| rectify(&(&x[0] * &x[1] + &x[2])) - select(x[0].less(&x[2]), &x[1], sqr(&x[0]));
        let x = operands.each_ref().map(|operand| operand.held(dice, dtype));
        about(format_args!("{:?}", x.each_ref().map(shape)), || {
            gives(&|x| [gradient_of(chain, x), vec![chain(x)]].concat(), &x, &want)
        })
    });
}

/// A function of up to three tensors, and of as many numbers. Each rounds once.
type Step = (fn(&[Tensor]) -> Tensor, fn(f64, f64, f64) -> f64);

const STEPS: [Step; 18] = [
    (|x| x[0].maximum(&x[1]).minimum(&x[2]), |a, b, c| a.max(b).min(c)),
    (|x| -&x[0], |a, _, _| -a),
    (|x| x[0].abs(), |a, _, _| a.abs()),
    (|x| x[0].sqr(), |a, _, _| a * a),
    (|x| x[0].abs().sqrt(), |a, _, _| a.abs().sqrt()),
    (|x| x[0].less(1).pow(3) - 2, |a, _, _| f64::from(a < 1.0) - 2.0),
    (|x| x[0].rectify(), |a, _, _| a.max(0.0)),
    (|x| &x[0] + &x[1], |a, b, _| a + b),
    (|x| &x[0] - &x[1], |a, b, _| a - b),
    (|x| &x[0] * &x[1], |a, b, _| a * b),
    (|x| &x[0] / x[1].abs().maximum(1), |a, b, _| a / b.abs().max(1.0)),
    (|x| x[0].minimum(&x[1]), |a, b, _| a.min(b)),
    (|x| x[0].equal(&x[1]), |a, b, _| f64::from(a == b)),
    (|x| x[0].not_equal(&x[1]), |a, b, _| f64::from(a != b)),
    (|x| x[0].less(&x[1]), |a, b, _| f64::from(a < b)),
    (|x| x[0].less_equal(&x[1]), |a, b, _| f64::from(a <= b)),
    (|x| select(&x[0], &x[1], &x[2]), |a, b, c| if a != 0.0 { b } else { c }),
    (|x| 2 * &x[0] + &x[1] * 0.5, |a, b, _| 2.0 * a + b * 0.5),
];

#[test]
fn a_random_chain_of_cheap_steps_has_the_bits_of_a_loop() {
    for_seeds(400, |dice, dtype, seed| {
        let rank = 1 + dice.below(3);
        let whole = lengths(dice, rank, usize::MAX, budget(seed, 100_000));
        let operands = [0, 1, 2].map(|k| {
            let shape: Vec<usize> =
                whole.iter().map(|&len| if k > 0 && dice.one_in(3) { 1 } else { len }).collect();
            Plain::random(dice, &shape, 3)
        });
        // Each step reads the one before, in any place, and any earlier values.
        let program: Vec<(Step, Vec<usize>)> = (3..5 + dice.below(4))
            .map(|count| {
                let args = [count - 1, dice.below(count), dice.below(count)];
                (dice.pick(&STEPS), dice.shuffled(3).into_iter().map(|k| args[k]).collect())
            })
            .collect();
        let spread = |plain: &Plain| plain.spread(&whole).into_iter().map(|at| plain.numbers[at]).collect();
        let mut values: Vec<Vec<f64>> = operands.iter().map(spread).collect();
        for ((_, f), args) in &program {
            let exact = |at: usize| f(values[args[0]][at], values[args[1]][at], values[args[2]][at]);
            let rounded = |at| if dtype == DType::F32 { f64::from(exact(at) as f32) } else { exact(at) };
            values.push((0..values[0].len()).map(rounded).collect());
        }
        let shown = [values.len() - 1, 3 + dice.below(program.len())];
        let f = |x: &[Tensor]| {
            let mut values = x.to_vec();
            for ((f, _), args) in &program {
                values.push(f(&args.iter().map(|&arg| values[arg].clone()).collect::<Vec<_>>()));
            }
            shown.map(|k| values[k].broadcast_to(&whole)).to_vec()
        };
        let want = shown.map(|k| Plain { shape: whole.clone(), numbers: values[k].clone() });
        gives(&f, &operands.each_ref().map(|operand| operand.held(dice, dtype)), &want)
    });
}

#[test]
fn a_map_too_large_for_any_cache_is_still_right() {
    // Odd rows start at every alignment.
    for (dtype, shape) in [(DType::F32, [1401, 4099]), (DType::F64, [1400, 2048])] {
        let mut dice = Dice(shape[1] as u64);
        let (a, b) = (Plain::random(&mut dice, &shape, 50), Plain::random(&mut dice, &shape[1..], 50));
        let numbers = a.numbers.iter().zip(b.numbers.iter().cycle()).map(|(a, b)| (a + b).abs()).collect();
        let f = |x: &[Tensor]| vec![(&x[0] + &x[1]).abs()];
        gives(&f, &[a.tensor(dtype), b.tensor(dtype)], &[Plain { shape: shape.to_vec(), numbers }]).unwrap();
    }
}

#[test]
fn an_update_changes_its_part_and_nothing_else() {
    for_seeds(64, |dice, dtype, seed| {
        let shape = any_shape(dice, 1, seed);
        let part = |&len: &usize| {
            let start = dice.below(len);
            (start..start + 1 + dice.below(len - start), dice.pick(&[1, 1, 1, 1, 2, 3, 4]))
        };
        let parts: Vec<_> = shape.iter().map(part).collect();
        let is_inside = |at: &[usize]| {
            at.iter().zip(&parts).all(|(at, (range, by))| range.contains(at) && (at - range.start) % by == 0)
        };
        let plain = Plain::random(dice, &shape, 9);
        let own = |at: &[usize]| plain.numbers[index_in(&shape, |axis| at[axis])];
        let want = [
            built(&shape, |at| if is_inside(at) { -own(at) } else { own(at) }),
            built(&shape, |at| if is_inside(at) { -1.0 } else { 1.0 }),
        ];
        let slices: Vec<Slice> = parts.iter().map(|(range, by)| step(range.clone(), *by as i64)).collect();
        let f = |x: &[Tensor]| x[0].updated(&slices[..], -x[0].slice(&slices[..]));
        about(format_args!("{parts:?} of {shape:?}"), || {
            gives(&|x| [vec![f(x)], gradient_of(f, x)].concat(), &[plain.held(dice, dtype)], &want)
        })
    });
}

#[test]
fn a_chain_too_long_for_one_kernel_is_still_right() {
    for_seeds(6, |dice, dtype, _| {
        let shape = lengths(dice, 2, 300, 3000);
        let operands: Vec<Plain> = (0..150).map(|_| Plain::random(dice, &shape, 9)).collect();
        let mut want = vec![operands[0].clone()];
        for operand in &operands[1..] {
            let before = want.last().unwrap().numbers.iter();
            let numbers = before.zip(&operand.numbers).map(|(y, x)| (x - y).abs().min(20.0) - x).collect();
            want.push(Plain { shape: shape.clone(), numbers });
        }
        let steps = |x: &[Tensor]| {
            let mut steps = vec![x[0].clone()];
            x[1..].iter().for_each(|x| steps.push(abs(&(x - steps.last().unwrap())).minimum(20) - x));
            steps
        };
        let x: Vec<Tensor> = operands.iter().map(|operand| operand.held(dice, dtype)).collect();
        gives(&steps, &x, &want)?;
        gives(&|x| steps(x).split_off(149), &x, &want[149..])
    });
}

#[test]
fn permuting_and_casting_move_each_number_to_its_place() {
    for_seeds(80, |dice, dtype, seed| {
        let shape = any_shape(dice, 2, seed);
        let (plain, order) = (Plain::random(dice, &shape, 1000), dice.shuffled(shape.len()));
        let inverse: Vec<usize> =
            (0..shape.len()).map(|axis| order.iter().position(|&a| a == axis).unwrap()).collect();
        let moved: Vec<usize> = order.iter().map(|&axis| shape[axis]).collect();
        let mut want = built(&moved, |at| plain.numbers[index_in(&shape, |axis| at[inverse[axis]])]);
        want.shape = vec![want.numbers.len()];
        let [dtype, between] =
            [dice.pick(&[dtype, dtype, DType::I64]), dice.pick(&[DType::F32, DType::F64, DType::I64])];
        let f = |x: &[Tensor]| vec![x[0].cast(between).permute(&order).cast(dtype).reshape([-1])];
        about(format_args!("{shape:?} by {order:?}"), || gives(&f, &[plain.held(dice, dtype)], &[want]))
    });
}

#[test]
fn taking_slicing_and_joining_move_each_number_to_its_place() {
    for_seeds(64, |dice, dtype, seed| {
        let shape = any_shape(dice, 1, seed);
        let (plain, axis) = (Plain::random(dice, &shape, 9), dice.below(shape.len()));
        let (len, by) = (shape[axis], 1 + dice.below(3));
        let chosen: Vec<usize> = (0..1 + dice.below(len)).map(|_| dice.below(len)).collect();
        let sources: Vec<usize> = chosen.iter().copied().chain((0..len).rev().step_by(by)).collect();
        let mut longer = shape.clone();
        longer[axis] = sources.len();
        let source = |at: &[usize]| index_in(&shape, |a| if a == axis { sources[at[a]] } else { at[a] });
        let (origins, weights) = (built(&longer, |at| source(at) as f64), Plain::random(dice, &longer, 3));
        let (mut moved, mut slopes) = (Plain::full(&longer, 0.0), Plain::full(&shape, 0.0));
        for (at, &origin) in origins.numbers.iter().enumerate() {
            moved.numbers[at] = plain.numbers[origin as usize];
            slopes.numbers[origin as usize] += weights.numbers[at];
        }
        let slices: Vec<Slice> =
            (0..=axis).map(|a| step(.., if a == axis { -(by as i64) } else { 1 })).collect();
        let f = |t: &Tensor| Tensor::concat(&[t.take(axis, &chosen), t.slice(&slices[..])], axis);
        let both = |x: &[Tensor]| [vec![f(&x[0])], gradient_of(|t| f(&t[0]) * &x[1], &x[..1])].concat();
        let x = [plain.held(dice, dtype), weights.held(dice, dtype)];
        about(format_args!("axis {axis} of {shape:?}"), || gives(&both, &x, &[moved, slopes]))
    });
}
