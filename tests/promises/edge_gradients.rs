//! Gradients that other tensor libraries have got wrong.

use little_tensor::prelude::*;

use crate::support::*;

#[test]
fn a_broadcast_sums_its_gradient() {
    let theta = [tensor![[1], [2]], tensor![[10, 20, 30]]];
    slopes(|x| &x[0] + &x[1], &theta, &[tensor![[3], [3]], tensor![[2, 2, 2]]]);
    slopes(|x| ext2(sub, 0, 0)(&x[0], &x[1]), &theta, &[tensor![[3], [3]], tensor![[-2, -2, -2]]]);
    slopes(|x| &x[0] * &x[1], &theta, &[tensor![[60], [60]], tensor![[3, 3, 3]]]);
    slopes(|x| x[0].maximum(&x[1]), &theta, &[tensor![[0], [0]], tensor![[2, 2, 2]]]);
    slopes(|x| select(tensor![1, 0, 1], &x[0], &x[1]), &theta, &[tensor![[2], [2]], tensor![[0, 2, 0]]]);
    slopes(|x| x[0].broadcast_to([4, 2, 3]), &theta[..1], &[tensor![[12], [12]]]);
    slopes(|x| concat(&x[0], &x[1]), &theta, &[tensor![[1], [1]], tensor![[2, 2, 2]]]);
}

#[test]
fn the_gradient_of_a_scalar_is_a_scalar() {
    slopes(|x| &x[0] * tensor![1, 2, 4], &[3.into()], &[7.into()]);
    slopes(|x| tensor![1].pad([[2, 5]], &x[0]), &[3.into()], &[7.into()]);
    assert_eq!(gradient_of(|x| &x[0] * tensor![1, 2, 4], &[3.into()]), [7]);
}

#[test]
fn a_value_used_twice_gets_both_gradients() {
    let twice = |x: &[Tensor]| {
        let y = 2 * &x[0];
        &y * &y + &y
    };
    slopes(twice, &[3.into()], &[26.into()]);
    slopes(twice, &[tensor![3, 3]], &[tensor![26, 26]]);
    slopes(|x| x[0].matmul(&x[0]), &[tensor![[1, 2], [3, 4]]], &[tensor![[7, 11], [9, 13]]]);
}

#[test]
fn an_index_used_twice_gets_both_gradients() {
    let (x, want) = ([tensor![5, 6]], [tensor![3, 2]]);
    slopes(|x| sum(&x[0].trefs([0, 0, 1])) + sum(&x[0]), &x, &want);
    slopes(|x| x[0].tref(0) + x[0].tref(0) + x[0].tref(-1) + sum(&x[0]), &x, &want);
    slopes(|x| x[0].take(1, [0, 0, 1, -2, -1]), &[tensor![[5, 6]]], &[tensor![[3, 2]]]);
    slopes(|x| 2 * x[0].avg_pool2d([1, 2], [1, 1]), &[tensor![[1, 2, 3]]], &[tensor![[1, 2, 1]]]);
}

#[test]
fn gradients_pass_through_every_view() {
    let views: [fn(&Tensor) -> Tensor; 14] = [
        |x| x.tref(1),
        |x| x.trefs([1, 0]),
        |x| x.reshape([3, 2]),
        |x| tensor![x.tref(1), x.tref(0)],
        |x| tensor![[x.tref(0).tref(2), 1], [2, x.tref(1).tref(0)]],
        |x| flatten(&x.t()),
        |x| x.unsqueeze(0).permute([2, 0, 1]).squeeze(1),
        |x| x.slice((step(.., -1), step(.., 2))),
        |x| x.split([1, 2], 1).remove(1),
        |x| x.pad([[1, 0], [0, 2]], 9),
        |x| x.updated((0, 1..), x.slice((1, ..2))),
        |x| Tensor::stack(&[x.clone(), x.contiguous()], 1),
        |x| x.iter().rev().collect(),
        |x| tmap(|row| row.tref(0), x),
    ];
    let x = [tensor![[1, 2, 3], [4, 5, 6]]];
    for view in views {
        let weights = 1 + Tensor::arange(0, view(&x[0]).size(), 1).reshape(view(&x[0]).shape());
        let f = |x: &[Tensor]| view(&x[0]) * &weights;
        // The function is linear with whole slopes, so rounding makes the estimate exact.
        let want = nabla(f, &x)[0].map(f64::round);
        assert!(want.sum(..) > 0);
        slopes(f, &x, &[want]);
    }
}

#[test]
fn sharing_does_not_multiply_the_work() {
    let doubled = |x: &[Tensor]| revise(|y| &y + &y, 60, x[0].clone());
    slopes(doubled, &[1.into()], &[2_f64.powi(60).into()]);
    slopes(doubled, &[tensor![1, 2]], &[Tensor::full([2], 2_f64.powi(60))]);
    slopes(|x| ext1(|cell| doubled(&[cell.into()]), 0)(&x[0]), &[tensor![1]], &[tensor![2_f64.powi(60)]]);
}

#[test]
fn nothing_recurses_on_the_length_of_a_computation() {
    let chain = |len: usize| move |x: &[Tensor]| revise(|y| y + 1, len, x[0].clone());
    assert_eq!(value_and_gradient_of(chain(1_000_000), &[0.into()]), (1_000_000.into(), vec![1.into()]));
    // A tape that is dropped unread, and one that is itself differentiated.
    assert_eq!(gradient_of(|x| chain(200_000)(x).detach(), &[0.into()]), [0]);
    assert_eq!(gradient_of(|x| gradient_of(|x| chain(100_000)(x).sqr(), x).remove(0), &[0.into()]), [2]);
    let compiled = compile(chain(50_000));
    assert_eq!(
        value_and_gradient_of(compiled, &[tensor![0, 1]]),
        (tensor![50_000, 50_001], vec![tensor![1, 1]])
    );
}

#[test]
fn gradients_nest_to_any_order() {
    fn derivative(order: usize, f: fn(&Tensor) -> Tensor, x: &[Tensor]) -> Tensor {
        if order == 0 { f(&x[0]) } else { gradient_of(|x| derivative(order - 1, f, x), x).remove(0) }
    }
    let cubes: [fn(&Tensor) -> Tensor; 4] = [
        |x| x.pow(3),
        |x| x * x * x,
        |x| (3 * x.log()).exp(),
        |x| ext1(|x| x.sqr() * x, 0)(&tensor![x]).tref(0),
    ];
    for cube in cubes {
        for (order, want) in [8, 12, 12, 6, 0].into_iter().enumerate() {
            gives(|x| derivative(order, cube, x), &[2.into()], want);
        }
    }
    // The inner gradient must not mistake the outer variable for its own.
    slopes(|x| &x[0] * &gradient_of(|y| &x[0] + &y[0], x)[0], &[5.into()], &[1.into()]);
}

#[test]
fn an_unused_parameter_gets_zeros_of_its_shape() {
    let theta = [tensor![1, 2], Tensor::ones([2, 3]), 4.into()];
    let zeros = theta.each_ref().map(zeroes);
    slopes(|x| x[0].clone(), &theta, &[tensor![1, 1], zeros[1].clone(), zeros[2].clone()]);
    slopes(|_| 5.into(), &theta, &zeros);
    slopes(|x| x[0].greater(1) + argmax(&x[1]) + x[2].detach(), &theta, &zeros);
}

#[test]
fn powers_have_slopes_at_zero_and_below() {
    let x = [tensor![-3, 0]];
    for (power, want) in [(0, tensor![0, 0]), (1, tensor![1, 1]), (2, tensor![-6, 0]), (4, tensor![-108, 0])]
    {
        slopes(|x| x[0].pow(power), &x, std::slice::from_ref(&want));
        slopes(|x| x[0].pow(x[0].full_like(power)), &x, &[want]);
    }
    slopes(|x| sqr(&x[0]), &x, &[tensor![-6, 0]]);
    slopes(|x| pow(&x[0], &x[1]), &[0.into(), 2.into()], &[0.into(), 0.into()]);
}

#[test]
fn saturated_activations_stay_finite() {
    let activations: [(Unary, _, _); 6] = [
        (Tensor::tanh, [-1, 1], [0, 0]),
        (Tensor::sigmoid, [0, 1], [0, 0]),
        (Tensor::gelu, [0, 1000], [0, 1]),
        (Tensor::gelu_tanh, [0, 1000], [0, 1]),
        (Tensor::silu, [0, 1000], [0, 1]),
        (Tensor::softplus, [0, 1000], [0, 1]),
    ];
    for (f, values, gradients) in activations {
        gives(|x| f(&x[0]), &[tensor![-1000, 1000]], values);
        slopes(|x| f(&x[0]), &[tensor![-1000, 1000]], &[gradients.into()]);
        slopes(|x| f(&x[0]), &[(-1000).into()], &[gradients[0].into()]);
    }
}

#[test]
fn a_perfect_prediction_has_no_loss_and_a_finite_gradient() {
    let (ys, own) = ([tensor![[0, 1], [1, 0]]], |_: &Tensor, theta: &[Tensor]| theta[0].clone());
    let (entropy, kl) = (cross_entropy_loss(own)(&ys[0], &ys[0]), kl_loss(own)(&ys[0], &ys[0]));
    gives(&entropy, &ys, [0, 0]);
    gives(&kl, &ys, [0, 0]);
    slopes(&entropy, &ys, &[-0.5 * &ys[0]]);
    slopes(&kl, &ys, &ys);
}

#[test]
fn large_logits_are_exact() {
    let scores = [tensor![1000, 0]];
    let loss = |x: &[Tensor]| x[0].softmax_cross_entropy(&Tensor::one_hot([1], 2).tref(0));
    gives(loss, &scores, 1000);
    slopes(loss, &scores, &[tensor![1, -1]]);
    slopes(|x| x[0].logsumexp(0) - x[0].tref(1), &scores, &[tensor![1, -1]]);
    slopes(|x| -x[0].log_softmax().tref(1), &scores, &[tensor![1, -1]]);
    slopes(|x| x[0].softmax().tref(0), &scores, &[tensor![0, 0]]);
}

#[test]
fn a_nan_in_a_row_shows_in_the_gradient_of_its_extreme() {
    let rows = [tensor![[1, NAN, 3], [4, 6, 6]]];
    slopes(|x| x[0].max(1), &rows, &[tensor![[NAN, NAN, NAN], [0, 0.5, 0.5]]]);
    slopes(|x| x[0].min(1), &rows, &[tensor![[NAN, NAN, NAN], [1, 0, 0]]]);
}

#[test]
fn the_extreme_is_found_again_even_if_a_function_does_not_repeat_its_last_bit() {
    use std::sync::atomic::{AtomicU64, Ordering};
    static CALLS: AtomicU64 = AtomicU64::new(0);
    let unsteady = prim1(|x| x + 1e-12 * (CALLS.fetch_add(1, Ordering::Relaxed) % 7) as f64, |_, z| z);
    // All pairs are far more than their sources, so a plan would rather compute them twice than store them.
    let nearest = |x: &[Tensor]| (2 * unsteady(&(&x[0] - &x[1]))).max(0).sum(..);
    let theta = [Tensor::arange(0, 64, 1).unsqueeze(1), Tensor::arange(0, 1000, 1)];
    for got in [compile(|x| gradient_of(nearest, x))(&theta), gradient_of(compile(nearest), &theta)] {
        assert_eq!(got[1], Tensor::full([1000], -2));
    }
}

#[test]
fn many_f32_shares_of_one_gradient_do_not_drift() {
    let tenths = Tensor::full([300_000], 0.1).cast(DType::F32);
    let scale = [Tensor::from(1).cast(DType::F32)];
    assert_close!(gradient_of(|w| ext1(|x| x * &w[0], 0)(&tenths), &scale)[0], 30_000, 2e-6);
}
