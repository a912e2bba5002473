//! A key gives the same numbers on every machine and in every version, and they are spread as promised.

use little_tensor::prelude::*;

#[test]
fn drawn_values_are_pinned() {
    let key = Key::new(42);
    assert_eq!(key.uniform([3]), tensor![0.1801720726281204, 0.5655319182464419, 0.9067919976094666]);
    assert_eq!(key.at(1).normal([3]), tensor![0.6360285161491745, -1.5962782586735393, 0.72402132772583]);
    assert_eq!(key.at(2).integers(-5..100, [6]), tensor![99, 94, 88, 96, 1, 21]);
    assert_eq!(key.at(3).at(4).permutation(8), tensor![6, 4, 5, 3, 0, 2, 7, 1]);
    assert_eq!(key.dropout(&Tensor::ones([12]), 0.5), tensor![0, 2, 2, 2, 2, 2, 0, 2, 2, 2, 2, 2]);
    assert_eq!(key.uniform([10_000]).tref(-1).item(), 0.8564979697337693);
}

#[test]
fn a_draw_is_the_same_eager_and_compiled() {
    let draws = |x: &Tensor| {
        let key = Key::new(3);
        vec![
            x + key.normal([5000]),
            x * key.at(1).uniform([5000]),
            x.trefs(key.permutation(5000)),
            key.dropout(x, 0.2),
        ]
    };
    let x = Tensor::linspace(1, 2, 5000);
    assert_eq!(compile1(draws)(&x), draws(&x));
}

#[test]
fn draws_are_spread_evenly() {
    // Each count is within five deviations of what is expected.
    let is_even = |classes: &Tensor, count: usize| {
        let expected = classes.size() as f64 / count as f64;
        (Tensor::one_hot(classes, count).sum(0) - expected).abs().max(..) < 5.0 * expected.sqrt()
    };
    let key = Key::new(9);
    assert!(is_even(&key.uniform([50_000]).map(|x| (x * 20.0).floor()), 20));
    assert!(is_even(&(key.integers(-3..4, [50_000]) + 3), 7));
    assert!(is_even(&key.normal([50_000]).map(|x| (10.0 * libm::erfc(x / 2_f64.sqrt())).floor()), 20));
    assert!(is_even(&(0..3000).map(|k| key.at(k).permutation(6).tref(k % 6)).collect(), 6));
    assert!(is_even(&key.dropout(&Tensor::full([50_000], 0.5), 0.5), 2));
}

#[test]
fn a_permutation_has_each_position_once() {
    for len in [0, 1, 2, 17, 4097, 20_000] {
        let mut positions = Key::new(len as u64).permutation(len).to_vec::<i64>();
        positions.sort_unstable();
        assert!(positions.into_iter().eq(0..len as i64));
    }
}
