//! No sum of many `f32` numbers drifts. Alike numbers are the hard case, since they all round the same way.

use little_tensor::prelude::*;

use crate::support::{Dice, about, within};

/// A stored tensor of one number, which is no sum of a few powers of two.
fn tenths(shape: &[usize], dtype: DType) -> Tensor {
    Tensor::from_vec(shape, vec![0.1_f32; shape.iter().product()]).cast(dtype)
}

/// `f` gives the same in both float types, eager and compiled.
#[track_caller]
fn does_not_drift(shape: &[usize], f: impl Fn(&Tensor) -> Tensor) {
    let (x, want) = (tenths(shape, DType::F32), f(&tenths(shape, DType::F64)));
    let largest = want.abs().max(..);
    for (way, got) in [("eager", f(&x)), ("compiled", compile1(&f)(&x))] {
        assert_eq!(got.dtype(), DType::F32);
        about(way, || within(1e-5, &(got / &largest), &(&want / &largest))).unwrap();
    }
}

fn slope(f: impl Fn(&Tensor) -> Tensor) -> impl Fn(&Tensor) -> Tensor {
    move |x| gradient_of(|theta| 0.3 * f(&theta[0]), std::slice::from_ref(x)).remove(0)
}

#[test]
fn long_f32_sums_do_not_drift() {
    let mut dice = Dice(1);
    let numbers: Vec<f32> = (0..3 << 19).map(|_| dice.between(0.0, 1.0) as f32).collect();
    let total = |first: usize, step: usize, len: usize| -> f64 {
        numbers[first..].iter().step_by(step).take(len).map(|&x| f64::from(x)).sum()
    };
    let (t, len) = (Tensor::from(numbers.clone()), numbers.len() / 3);
    assert_close!(t.sum(..), total(0, 1, 3 * len), 1e-6);
    assert_close!(t.reshape([3, len]).sum(1), Tensor::from([0, 1, 2].map(|k| total(k * len, 1, len))), 1e-6);
    assert_close!(t.reshape([len, 3]).sum(0), Tensor::from([0, 1, 2].map(|k| total(k, 3, len))), 1e-6);
}

#[test]
fn folds_and_running_sums_do_not_drift() {
    does_not_drift(&[1_000_000], |x| x.cumsum(0));
    does_not_drift(&[100_000, 3, 5], |x| x.sum([0, 2]));
    does_not_drift(&[3], slope(|bias| bias * tenths(&[300_000, 3], bias.dtype())));
    does_not_drift(&[3], slope(|bias| bias.broadcast_to([300_000, 3]).sqr()));
}

#[test]
fn products_with_a_long_inner_axis_do_not_drift() {
    does_not_drift(&[2_000_000], |x| dot(x, x));
    does_not_drift(&[1_000_000, 3], |x| x.t().matmul(x));
    does_not_drift(&[20, 100_000], |x| x.matmul(&x.t()));
    does_not_drift(&[2, 1, 2, 2], slope(|w| tenths(&[8, 1, 300, 300], w.dtype()).conv2d(w, [1, 1], [0, 0])));
}

#[test]
fn the_gradient_of_many_lookups_does_not_drift() {
    // Most name one of two entries, and the rest are spread thinly.
    let ids = |count: i64| -> Tensor {
        (0..count)
            .map(|k| if k % 100 == 0 { k / 100 % 50 } else { 7 + 30 * (k % 2) })
            .collect::<Vec<_>>()
            .into()
    };
    let (many, fewer) = (ids(1_000_000), ids(20_000));
    does_not_drift(&[50], slope(|table| table.trefs(&many)));
    does_not_drift(&[50, 19], slope(|table| table.trefs(&fewer)));
    does_not_drift(&[50, 19], slope(|table| table.trefs(fewer.reshape([400, 50])).mean(1)));
    does_not_drift(
        &[4, 50, 3],
        slope(|table| table.take(1, &fewer) * table.detach().cumsum(0).slice((.., ..1))),
    );
}

#[test]
fn the_gradient_of_many_views_does_not_drift() {
    does_not_drift(
        &[3, 2],
        slope(|x| Tensor::stack(&(0..6000).map(|k| x.tref(k % 2)).collect::<Vec<_>>(), 0)),
    );
    does_not_drift(
        &[2, 3],
        slope(|x| Tensor::stack(&(0..3000).map(|_| x.slice((.., 1..))).collect::<Vec<_>>(), 0)),
    );
}

#[test]
fn the_gradient_of_long_windows_does_not_drift() {
    does_not_drift(&[1, 8000], slope(|x| x.avg_pool2d([1, 4000], [1, 1])));
    for channels in [1, 2] {
        let convolved = |x: &Tensor| x.conv2d(&tenths(&[1, channels, 1, 4000], x.dtype()), [1, 1], [0, 0]);
        does_not_drift(&[channels, 1, 8000], slope(|x| convolved(x).sqr()));
    }
}
