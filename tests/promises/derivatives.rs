//! Forwards, backwards, and whole matrices of derivatives.

use std::cell::Cell;

use little_tensor::prelude::*;

use crate::support::*;

#[test]
fn a_jacobian_has_the_results_shape_and_then_the_arguments_in_either_direction() {
    let at = [tensor![[1, 2, 3], [4, 5, 6]]];
    let by_row = tensor![[[2, 4, 6], [0, 0, 0]], [[0, 0, 0], [8, 10, 12]]];
    gives(|x| jacobian_of(|x| x.sqr().sum(1), &x[0]), &at, by_row.clone());
    gives(
        |x| jacobian_of(|x| x.sqr().sum(1).broadcast_to([4, 2]), &x[0]),
        &at,
        by_row.broadcast_to([4, 2, 2, 3]),
    );
    gives(|x| jacobian_of(|x| tensor![x, x.sqr()], &x[0]), &[3.into()], tensor![1, 6]);
    gives(|x| jacobian_of(|_| tensor![1, 2], &x[0]), &[tensor![7]], tensor![[0], [0]]);
    gives(|x| jacobian_of(|x| x.sum(keep(0)), &x[0]), &[Tensor::zeros([0])], Tensor::zeros([1, 0]));
    gives(|x| jacobian_of(|x| x.slice(..0), &x[0]), &[tensor![1, 2]], Tensor::zeros([0, 2]));
    gives(
        |x| hessian_of(|x| x * x.sum(..), &x[0]),
        &[tensor![1, 2]],
        tensor![[[2, 1], [1, 0]], [[0, 1], [1, 2]]],
    );
    assert_eq!(jacobian_of(sqr, &at[0].cast(DType::F32)).dtype(), DType::F32);
}

#[test]
fn a_jacobian_takes_the_direction_with_fewer_passes() {
    let (passes, times) = (Cell::new(0), Tensor::linspace(0, 1, 5000));
    let curve = |p: &Tensor| {
        (passes.replace(passes.get() + 1), p.tref(0) + p.tref(1) * &times + p.tref(2) * times.sqr()).1
    };
    let powers = Tensor::stack(&[times.ones_like(), times.clone(), times.sqr()], 1);
    assert_eq!((jacobian_of(curve, &tensor![1, 2, 3]), passes.take()), (powers.clone(), 3));
    let moments = |w: &Tensor| (passes.replace(passes.get() + 1), w.matmul(&powers)).1;
    assert_eq!((jacobian_of(moments, &times), passes.take()), (powers.t(), 2));
}

#[test]
fn a_users_rules_serve_in_both_directions() {
    let atan = prim1(f64::atan, |x, z| z / (1.0 + x * x));
    gives(|x| jvp(&atan, &x[0], &x[1]).1, &[tensor![0, 1], tensor![3, 4]], tensor![3, 2]);
    // The rule, and not the function's own slope, is followed.
    let total = custom_gradient(|x| x.sum(..), |x, z| z * x);
    gives(|x| jvp(&total, &x[0], &x[1]).1, &[tensor![1, 2], tensor![3, 4]], 11);
    gives(|x| hessian_of(&total, &x[0]), &[tensor![1, 2]], Tensor::eye(2));
    let scaled = |p: &Tensor| {
        let w = p.tref(1);
        let own = w.clone();
        custom_gradient(|x| x.sqr() * &w, move |x, z| 2 * z * x * &own)(&p.tref(0))
    };
    gives(
        |x| jacobian_of(|p| jacobian_of(|p| tensor![scaled(p), 0], p).tref(0), &x[0]),
        &[tensor![3, 5]],
        tensor![[10, 6], [6, 0]],
    );
    gives(|x| hessian_of(compile1(scaled), &x[0]), &[tensor![3, 5]], tensor![[10, 6], [6, 0]]);
}

#[test]
fn two_directions_at_once_are_not_confused() {
    let one = Tensor::from(1.0);
    gives(|x| jvp(|x| x * jvp(|y| x + y, &one, &one).1, &x[0], &one).1, &[2.into()], 1);
    gives(|x| jvp(|x| jvp(|y| x * y.sqr(), x, &one).1, &x[0], &one).1, &[3.into()], 12);
}

#[test]
fn the_way_back_serves_many_times_and_checks_what_it_is_given() {
    let ((product, sum), back) = vjp(|[a, b]| (a * b, a + b), &[tensor![2], tensor![5]]);
    assert_eq!((product, sum), (tensor![10], tensor![7]));
    assert_eq!(back(&(tensor![1], tensor![0])), [tensor![5], tensor![2]]);
    assert_eq!(back(&(tensor![0], tensor![3])), [tensor![3], tensor![3]]);
    panic_of(|| back(&(tensor![1], tensor![1, 2]))).says(&["vjp:", "\"1\" has shape [2], not [1]"]);
    refused!(jvp(sqr, &tensor![1, 2], &tensor![1]), "jvp:", "shape [1], not [2]");
    panic_of(|| jvp(|x| Tensor::from(x.item()), &Tensor::from(1.0), &Tensor::from(1.0)))
        .says(&["item:", "lost"]);
}
