//! `var`, `std` and the norms are right at every scale and offset that their type can hold.

use itertools::iproduct;
use little_tensor::prelude::*;

use crate::support::{Dice, about, same, weighted, within};

type Function = fn(&Tensor) -> Tensor;

/// Each standardises the rows of a matrix.
const NORMS: [fn(&Tensor, f64) -> Tensor; 3] = [
    |x, eps| x.layer_norm(&row(1.0, x.shape()[1], x), &row(0.0, x.shape()[1], x), eps),
    |x, eps| x.group_norm(1, &row(1.0, x.shape()[1], x), &row(0.0, x.shape()[1], x), eps),
    |x, eps| {
        let [ones, zeros] = [1.0, 0.0].map(|number| row(number, x.tlen(), x));
        x.t().batch_norm_training(&ones, &zeros, &zeros, &ones, 0.1, eps)[0].t()
    },
];

fn row(number: f64, len: usize, like: &Tensor) -> Tensor {
    Tensor::full([len], number).cast(like.dtype())
}

fn slope(f: impl Fn(&Tensor) -> Tensor, x: &Tensor) -> Tensor {
    gradient_of(|theta| weighted(&f(&theta[0])), std::slice::from_ref(x)).remove(0)
}

fn plain_var(x: &Tensor) -> Tensor {
    (x - x.mean(keep(1))).sqr().mean(keep(1))
}

fn plain_norm(x: &Tensor) -> Tensor {
    (x - x.mean(keep(1))) / plain_var(x).sqrt()
}

/// Rows of small whole numbers in `f64`, with a type, a power of two to scale them by, and the tolerance.
fn scaled_rows() -> impl Iterator<Item = (Tensor, DType, f64, f64)> {
    let narrow = [-120, -85, -60, 0, 30, 55, 64, 100, 124].map(|power| (DType::F32, power, 1e-5));
    let wide = [-1010, -600, -500, 0, 500, 600, 1020].map(|power| (DType::F64, power, 1e-12));
    iproduct!([3, 40, 9000], narrow.into_iter().chain(wide)).map(|(len, (dtype, power, tolerance))| {
        let mut numbers = Dice(len as u64).whole(2 * len, 12);
        (numbers[0], numbers[1]) = (-15.0, 15.0);
        (Tensor::from_vec([2, len], numbers), dtype, 2_f64.powi(power), tolerance)
    })
}

#[test]
fn std_and_its_gradient_are_right_at_every_scale() {
    let ways: [Function; 2] = [|x| x.std(keep(1), 0), |x| x.t().std(keep(0), 0).t()];
    for ((rows, dtype, scale, tolerance), std) in iproduct!(scaled_rows(), ways) {
        let (x, plain) = ((&rows * scale).cast(dtype), |x: &Tensor| plain_var(x).sqrt());
        let len = rows.shape()[1];
        about(format_args!("{len} numbers times {scale:e}"), || {
            within(tolerance, &(std(&x).cast(DType::F64) / scale), &plain(&rows))?;
            within(tolerance, &(slope(std, &x).cast(DType::F64) * len), &(slope(plain, &rows) * len))
        })
        .unwrap();
    }
}

#[test]
fn var_is_right_up_to_the_largest_number_of_its_type() {
    for (dtype, size) in [(DType::F32, 1.8e19), (DType::F32, 2e-19), (DType::F64, 1.3e154)] {
        let x = (Tensor::from_fn([5000], |at| if at[0] < 2500 { -1.0 } else { 1.0 }) * size).cast(dtype);
        assert_close!(x.var(0, 0) / size / size, 1);
        assert_close!(slope(|x| x.var(0, 0), &x) / &x * 5000, Tensor::ones([5000]));
    }
    let huge = Tensor::from(vec![f32::MIN, f32::MAX]);
    assert_eq!((huge.var(0, 0).item(), huge.std(0, 0).item()), (f64::INFINITY, f32::MAX.into()));
}

#[test]
fn the_norms_and_their_gradients_are_right_at_every_scale() {
    for ((rows, dtype, scale, tolerance), (k, norm)) in
        iproduct!(scaled_rows(), NORMS.into_iter().enumerate())
    {
        let (x, eps) = ((&rows * scale).cast(dtype), if scale > 1.0 { 1e-5 } else { 0.0 });
        about(format_args!("norm {k} of {} times {scale:e}", rows.shape()), || {
            within(tolerance, &norm(&x, eps).cast(DType::F64), &plain_norm(&rows))?;
            let got = slope(|x| norm(x, eps), &x).cast(DType::F64) * scale;
            within(tolerance, &got, &slope(plain_norm, &rows))
        })
        .unwrap();
    }
}

#[test]
fn an_offset_costs_no_accuracy() {
    for (len, offset) in iproduct!([3, 40, 9000], [16e6, -16e6]) {
        let rows = Tensor::from_vec([2, len], Dice(4).whole(2 * len, 3));
        let x = (&rows + offset).cast(DType::F32);
        within(1e-5, &x.var(keep(1), 0).cast(DType::F64), &plain_var(&rows)).unwrap();
        NORMS
            .iter()
            .for_each(|norm| within(1e-5, &norm(&x, 0.0).cast(DType::F64), &plain_norm(&rows)).unwrap());
    }
}

#[test]
fn equal_numbers_have_no_spread() {
    let numbers = [0.0, 0.1, -12345.6, 1e-42, 7e20, -3.3e38];
    for (number, len, dtype) in iproduct!(numbers, [3, 7, 1000], [DType::F32, DType::F64]) {
        let x = Tensor::from_vec([2, len], vec![number; 2 * len]).cast(dtype);
        about(format_args!("{len} of {number:e} in {dtype}"), || {
            same(&x.var(1, 1), &row(0.0, 2, &x))?;
            same(&x.std(1, 1), &row(0.0, 2, &x))?;
            same(&slope(|x| x.std(1, 1), &x), &x.full_like(0))?;
            NORMS.iter().try_for_each(|norm| {
                same(&norm(&x, 1e-4), &x.full_like(0))?;
                let want = slope(|x| 100 * (x - x.mean(keep(1))), &x);
                within(1e-5, &slope(|x| norm(x, 1e-4), &x), &want)
            })
        })
        .unwrap();
    }
}

#[test]
fn a_number_that_is_not_finite_spoils_only_its_own_row() {
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        let x = tensor![[bad, 1], [1, 3]];
        assert_close!(x.std(1, 0), tensor![f64::NAN, 1]);
        assert_close!(x.var(1, 0), tensor![f64::NAN, 1]);
        NORMS.iter().for_each(|norm| assert_close!(norm(&x, 0.0), tensor![[f64::NAN, f64::NAN], [-1, 1]]));
    }
}
