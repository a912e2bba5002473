//! Loops on a few numbers, and attention at its plainest. peers/jax_loops.py has the same loops.

use little_tensor::prelude::*;

/// The size of a step, of the solver and of the sampler.
const STEP: f64 = 0.01;
const LEAPS: usize = 10;

pub fn named(name: &str) -> Option<fn(&[Tensor]) -> Tensor> {
    Some(match name {
        "solver_gradient" => |x| gradient_of(|rates| misfit(&rates[0], &x[1]), &x[..1]).remove(0),
        "sampler" => |x| sample(&x[0], &x[1]),
        "roots" => |x| ext1(root, 0)(&x[0]),
        "causal_attention" => |x| causal_attention(&x[0], &x[1], &x[2]),
        _ => return None,
    })
}

/// How far the prey of Lotka and Volterra's equations is from what was `seen`, by Runge and Kutta's steps.
fn misfit(rates: &Tensor, seen: &Tensor) -> Tensor {
    let [a, b, c, d] = [0, 1, 2, 3].map(|k| rates.tref(k));
    let slope = |[x, y]: &[Tensor; 2]| [x * (&a - &b * y), y * (&c * x - &d)];
    let turn = |now: &[Tensor; 2], seen: &Tensor| {
        let ahead = |by: f64, slope: &[Tensor; 2]| [0, 1].map(|k| &now[k] + by * &slope[k]);
        let first = slope(now);
        let second = slope(&ahead(STEP / 2.0, &first));
        let third = slope(&ahead(STEP / 2.0, &second));
        let fourth = slope(&ahead(STEP, &third));
        let next =
            ahead(STEP / 6.0, &[0, 1].map(|k| &first[k] + 2.0 * (&second[k] + &third[k]) + &fourth[k]));
        let miss = (&next[0] - seen).sqr();
        (next, miss)
    };
    scan(turn, &[a.ones_like(), a.ones_like()], seen).1.mean(..)
}

/// Hamiltonian Monte Carlo in a quartic well, with a given push and a given slack for each proposal.
fn sample(pushes: &Tensor, slacks: &Tensor) -> Tensor {
    let energy = |x: &Tensor, p: &Tensor| (x.sqr().sqr() / 4.0 + p.sqr() / 2.0).sum(..);
    let leap = |[x, p]: &[Tensor; 2], step: &Tensor| {
        let half = p - step / 2.0 * x * x * x;
        let x = x + step * &half;
        ([x.clone(), half - step / 2.0 * &x * &x * &x], ())
    };
    let steps = Tensor::full([LEAPS], 10.0 * STEP);
    let propose = |x: &Tensor, [push, slack]: &[Tensor; 2]| {
        let ([far, p], ()) = scan(leap, &[x.clone(), push.clone()], &steps);
        let next = select((energy(&far, &p) - energy(x, push)).less(slack), far, x);
        (next.clone(), next)
    };
    scan(propose, &pushes.tref(0), &[pushes.clone(), slacks.clone()]).1
}

/// By Newton's method, until it has settled.
fn root(a: &Tensor) -> Tensor {
    let square = a.exp();
    repeat_while(|x| (x.sqr() - &square).abs().greater(1e-9), |x| (x + &square / x) / 2.0, &square)
}

fn causal_attention(queries: &Tensor, keys: &Tensor, values: &Tensor) -> Tensor {
    let [.., len, width] = queries.shape()[..] else { panic!("each query is a row") };
    let places = Tensor::arange_as(0, len, 1, queries.dtype());
    let scores = queries.matmul(&keys.t()) / (width as f64).sqrt();
    select(places.less_equal(places.unsqueeze(1)), scores, f64::NEG_INFINITY).softmax().matmul(values)
}
