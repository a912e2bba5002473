//! Draws have the distributions that they are named for.

use std::f64::consts::SQRT_2;

use little_tensor::prelude::*;

const COUNT: usize = 40_000;

/// The largest gap between `shares`, in order, and an even spread. By chance it passes 0.01 once in 1,500 times.
fn unevenness(shares: &Tensor) -> f64 {
    (shares.sort(0) - Tensor::linspace(0, 1, COUNT)).abs().max(..).item()
}

#[test]
fn a_uniform_f32_is_its_f64_cut_short_and_so_never_1() {
    let key = Key::new(1);
    let single = key.uniform_as([COUNT], DType::F32);
    assert_eq!(single.dtype(), DType::F32);
    assert_eq!(single, (key.uniform([COUNT]) * (1 << 24)).floor() / (1 << 24));
}

#[test]
fn a_truncated_normal_is_the_normal_between_its_bounds() {
    let tail = |x: f64| libm::erfc(x / SQRT_2);
    let infinity = f64::INFINITY;
    for (low, high) in [
        (-2.0, 2.0),
        (-0.3, 1.0),
        (-infinity, infinity),
        (0.0, infinity),
        (1.0, 1.2),
        (8.0, 9.0),
        (-3.0, -1.0),
    ] {
        let t = Key::new(2).truncated_normal(low, high, [COUNT]);
        assert!(t.min(..) >= low && t.max(..) <= high);
        let gap = unevenness(&t.map(|x| (tail(low) - tail(x)) / (tail(low) - tail(high))));
        assert!(gap < 0.01, "{gap} from {low} to {high}");
    }
    assert_eq!(Key::new(2).truncated_normal(1e300, infinity, [2]), tensor![1e300, 1e300]);
}

#[test]
fn choices_come_as_often_as_their_chances_say() {
    for dtype in [DType::F32, DType::F64] {
        let chances = tensor![0, 0.1, 0.6, 0.3].cast(dtype).broadcast_to([COUNT, 4]);
        let (tosses, classes) = (Key::new(3).bernoulli(&chances), Key::new(3).categorical(&chances.log()));
        assert_eq!((tosses.dtype(), classes.dtype()), (dtype, DType::I64));
        for shares in [tosses.mean(0), classes.bincount(4) / COUNT] {
            assert!((&shares - chances.tref(0)).abs().max(..) < 0.01 && shares.tref(0) == 0, "{shares}");
        }
    }
}

#[test]
fn a_compiled_draw_is_the_eager_one() {
    let draws = |(key, t): &(Key, Tensor)| {
        [
            key.bernoulli(t),
            key.categorical(t),
            key.truncated_normal_as(-1, 2, [9], DType::F32),
            key.uniform_as([9], DType::F32),
        ]
    };
    let args = (Key::new(4), Key::new(5).uniform([20, 3]));
    assert_eq!(compile_tree(draws)(&args), draws(&args));
}
