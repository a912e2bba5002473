//! Sorting and scattering, against the standard library's stable sort and plain loops.

use std::cmp::Ordering;

use itertools::{Itertools, iproduct};
use little_tensor::prelude::*;

use crate::support::{Dice, agree};

/// Each kind of row takes another way through the pivots, the ties or the packed keys.
fn rows(dice: &mut Dice, len: usize) -> Vec<Vec<f64>> {
    let awkward = [0.0, -0.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1.0, -1.0, 1e-40, f64::MAX];
    vec![
        Vec::from_fn(len, |_| dice.between(-1e6, 1e6)),
        dice.whole(len, 3),
        Vec::from_fn(len, |_| dice.pick(&awkward)),
        Vec::from_fn(len, |at| at as f64),
        Vec::from_fn(len, |at| -(at.min(len - at) as f64)),
        Vec::from_fn(len, |at| if at == 0 { -1e9 } else { 1.0 + dice.below(64) as f64 * f64::EPSILON }),
        vec![f64::NAN; len],
    ]
}

fn stable_order(row: &[f64], descending: bool) -> Vec<i64> {
    let compare = |&a: &usize, &b: &usize| match row[a].partial_cmp(&row[b]) {
        Some(order) if descending => order.reverse(),
        order => order.unwrap_or(row[a].is_nan().cmp(&row[b].is_nan())),
    };
    (0..row.len()).sorted_by(compare).map(|at| at as i64).collect()
}

#[test]
fn sorting_is_stable_with_nan_last_at_every_length() {
    let mut dice = Dice(1);
    let bits = |t: Tensor| t.to_vec::<f64>().into_iter().map(f64::to_bits).collect_vec();
    for (len, dtype) in
        iproduct!((0..70).chain([127, 128, 129, 257, 1000, 5000, 20_011]), [DType::F32, DType::F64])
    {
        for (kind, row) in rows(&mut dice, len).into_iter().enumerate() {
            let t = Tensor::from(row).cast(dtype);
            let [up, down] = [false, true].map(|descending| stable_order(&t.to_vec::<f64>(), descending));
            let case = format!("row {kind} of {len} in {dtype}");
            assert!(t.argsort(0).to_vec::<i64>() == up, "{case}");
            assert!(t.argsort_descending(0).to_vec::<i64>() == down, "{case}");
            assert!(bits(t.sort(0)) == bits(t.trefs(&up)), "{case}");
            assert!(bits(t.sort_descending(0)) == bits(t.trefs(&down)), "{case}");
            for k in [1, 5, 40, len / 3].into_iter().filter(|&k| k <= len) {
                assert!(t.top_k(k, 0).1.to_vec::<i64>() == down[..k], "the first {k} of {case}");
            }
        }
    }
}

#[test]
fn integers_sort_by_all_their_bits() {
    let mut dice = Dice(2);
    for len in [3, 40, 700, 17_000] {
        let row =
            Vec::from_fn(len, |_| dice.pick(&[i64::MIN, -3, 1 << 60, i64::MAX - 5]) + dice.below(6) as i64);
        let (t, order) = (Tensor::from(row.clone()), |by: fn(&i64, &i64) -> Ordering| {
            (0..len as i64).sorted_by(|&a, &b| by(&row[a as usize], &row[b as usize])).collect_vec()
        });
        assert_eq!(t.sort(0).to_vec::<i64>(), row.iter().copied().sorted().collect_vec());
        assert_eq!(t.argsort(0).to_vec::<i64>(), order(|a, b| a.cmp(b)));
        assert_eq!(t.top_k(3, 0).1.to_vec::<i64>(), order(|a, b| b.cmp(a))[..3]);
    }
}

#[test]
fn searchsorted_counts_what_comes_before() {
    let mut dice = Dice(3);
    for len in (0..20).chain([100, 1025]) {
        let (sorted, values) = (Tensor::from(dice.whole(len, 9)).sort(0), Tensor::from(dice.whole(50, 10)));
        let count = |is_before: Tensor| is_before.sum(-1);
        assert_eq!(sorted.searchsorted(&values), count(sorted.less(values.unsqueeze(1))));
        assert_eq!(sorted.searchsorted_right(&values), count(sorted.less_equal(values.unsqueeze(1))));
    }
    let (singles, far) = (tensor![0.1, 0.7].cast(DType::F32), 1_i64 << 60);
    assert_eq!((singles.searchsorted_right(0.1), singles.searchsorted(0.7)), (1.into(), 1.into()));
    assert_eq!(Tensor::from([far, far + 1, far + 2]).searchsorted(far + 2), 2);
    let (sorted, values) =
        (tensor![-1, 0, 0, f64::INFINITY, f64::NAN], tensor![-0.0, f64::INFINITY, f64::NAN]);
    assert_eq!(sorted.searchsorted(&values), tensor![1, 3, 4]);
    assert_eq!(sorted.searchsorted_right(&values), tensor![3, 4, 5]);
}

#[test]
fn scatter_add_is_the_plain_loop_for_few_places_and_for_many() {
    let mut dice = Dice(4);
    let sizes =
        [(3, 200_000, 1), (5000, 6000, 1), (9000, 300, 1), (2, 3000, 40), (4000, 3000, 40), (50, 700, 3)];
    for ((places, count, width), dtype) in iproduct!(sizes, [DType::F32, DType::F64, DType::I64]) {
        let (indices, updates) = (
            Vec::from_fn(count, |_| dice.below(places)),
            (dice.reals(&[count, width]).abs() * 7).cast(dtype),
        );
        let mut sums = vec![1.0; places * width];
        for (at, x) in updates.to_vec::<f64>().into_iter().enumerate() {
            sums[indices[at / width] * width + at % width] += x;
        }
        let (indices, want) = (Tensor::from(indices), Tensor::from_vec([places, width], sums).cast(dtype));
        let (start, column) = (Tensor::ones_as([places, width], dtype), indices.unsqueeze(1));
        agree(&start.scatter_add(0, &column, &updates), &want).unwrap();
        agree(&start.scatter_add(0, column.tile([1, width]), &updates), &want).unwrap();
        let counted = Tensor::zeros_as([places], DType::I64).scatter_add(0, &indices, &indices.ones_like());
        assert_eq!(indices.bincount(places), counted);
    }
}

#[test]
fn positions_along_an_axis_are_the_plain_loops() {
    let mut dice = Dice(5);
    let sizes =
        [([3, 7, 1], 300), ([700, 40, 1], 2), ([2, 9, 300], 270), ([5, 130, 3], 90), ([2, 2, 2], 20_000)];
    for ((shape @ [before, len, after], count), dtype) in
        iproduct!(sizes, [DType::F32, DType::F64, DType::I64])
    {
        let picked = [before, count, after];
        let indices = Vec::from_fn(before * count * after, |_| dice.below(2 * len) as i64 - len as i64);
        let place = |at: usize| {
            (at / after / count * len + indices[at].rem_euclid(len as i64) as usize) * after + at % after
        };
        let (table, updates) =
            ((dice.reals(&shape) * 9).cast(dtype), (dice.reals(&picked).abs() * 7).cast(dtype));
        let (numbers, mut sums) = (table.to_vec::<f64>(), table.to_vec::<f64>());
        updates.to_vec::<f64>().into_iter().enumerate().for_each(|(at, x)| sums[place(at)] += x);
        let taken =
            Tensor::from_vec(picked, Vec::from_fn(indices.len(), |at| numbers[place(at)])).cast(dtype);
        let (indices, sums) = (Tensor::from_vec(picked, indices), Tensor::from_vec(shape, sums).cast(dtype));
        assert_eq!(table.take_along(1, &indices), taken);
        assert_eq!(table.t().take_along(2, indices.t()), taken.t());
        agree(&table.scatter_add(1, &indices, &updates), &sums).unwrap();
        let spoilt = select(indices.equal(indices.max(..)), len as i64, &indices);
        for refused in [table.try_take_along(1, &spoilt), table.try_scatter_add(1, &spoilt, &updates)] {
            assert!(refused.unwrap_err().to_string().contains(&format!("index {len} is out of range")));
        }
    }
}
