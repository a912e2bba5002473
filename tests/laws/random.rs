//! A key gives the same numbers on every machine and in every version, and they are spread as promised.

use itertools::Itertools;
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

#[test]
fn normal_numbers_are_pinned_in_the_tails_too() {
    let bits = Key::new(42).normal([200_000]).to_vec::<f64>().into_iter().map(f64::to_bits);
    assert_eq!(bits.fold(0, u64::wrapping_add), 5_844_930_862_630_113_745);
}

/// The orders of the rows in so many epochs.
fn epochs(rows: usize, count: usize) -> Vec<i64> {
    let shown = |_: &Tensor, ys: &Tensor| {
        let ys = ys.clone();
        move |_: &[Tensor]| ys.clone()
    };
    let ys = Tensor::from((0..rows).collect_vec());
    epoch_obj(shown, &ys, &ys, rows * count)(&[], &Key::new(0).at(0)).to_vec()
}

#[test]
fn the_orders_of_an_epoch_are_equally_likely() {
    const EPOCHS: usize = 120_000;
    // Pearson's statistic is within five deviations of what is expected.
    let is_even = |counts: Vec<usize>, kinds: usize| {
        let (expected, freedom) = (EPOCHS as f64 / kinds as f64, (kinds - 1) as f64);
        let statistic: f64 = counts.iter().map(|&count| (count as f64 - expected).powi(2) / expected).sum();
        counts.len() == kinds && statistic < freedom + 5.0 * (2.0 * freedom).sqrt()
    };
    for rows in [2, 3, 4, 5, 6, 15, 16, 17] {
        let orders = epochs(rows, EPOCHS);
        let shown = rows.min(if rows > 6 { 3 } else { 6 });
        let starts = orders.chunks(rows).map(|order| &order[..shown]).counts().into_values().collect();
        assert!(is_even(starts, (rows + 1 - shown..=rows).product()), "the starts of {rows} rows");
        let is_odd = |order: &[i64]| {
            (1..rows).map(|k| order[..k].iter().filter(|&&row| row > order[k]).count()).sum::<usize>() % 2
        };
        assert!(is_even(orders.chunks(rows).map(is_odd).counts().into_values().collect(), 2), "{rows} rows");
    }
}

#[test]
fn an_epoch_has_each_row_once() {
    for rows in [1, 3, 255, 256, 257, 5000] {
        for order in epochs(rows, 20).chunks(rows) {
            assert!(order.iter().copied().sorted().eq(0..rows as i64));
        }
    }
}
