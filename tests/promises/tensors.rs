//! The tensor as a value.

use little_tensor::prelude::*;
use little_tensor::{Error, Revision};

use crate::support::*;

#[test]
fn values_can_be_shared_between_threads() {
    fn shared<T: Send + Sync + Clone>(value: T) -> T {
        std::thread::scope(|scope| scope.spawn(|| value.clone()).join().unwrap())
    }
    let last: Revision = shared(naked_gradient_descent(0.5)).revisions(|x| x[0].clone(), &[1.into()]).run(1);
    assert_eq!(shared(last).theta(), [0.5]);
    assert_eq!(shared(Key::new(1)), Key::new(1));
    assert_eq!(shared(dense_block(1, 2)).shapes().len(), 2);
    let error: Error = tensor![1].try_tref(1).unwrap_err();
    assert_eq!(shared(error.clone()), error);
}

#[test]
fn every_layout_reads_as_the_same_recursion() {
    fn leaves(t: &Tensor) -> Vec<f64> {
        match t.view() {
            View::Scalar(number) => vec![number.item()],
            View::Nested(elements) => elements.iter().flat_map(leaves).collect(),
        }
    }
    let plain = Key::new(1).normal([2, 3, 70]);
    let all = layouts(&plain);
    assert!(matches!((&all[0], &all[1]), (Tensor::Nested { .. }, Tensor::Flat { .. })));
    for t in &all {
        assert_eq!((t.rank(), t.shape(), t.tlen(), t.size(), t.bytes()), (3, plain.shape(), 2, 420, 3360));
        assert_eq!(leaves(t), plain.to_vec::<f64>());
        assert_eq!(format!("{t} {t:?}"), format!("{plain} {plain:?}"));
        assert_eq!(t.into_iter().rev().nth(1), Some(plain.tref(0)));
    }
    let work = |t: &Tensor| t.exp().sum(0).matmul(&t.tref(1).t()).softmax();
    assert_eq!(work(&all[0]), work(&all[1]), "nested and flat give the same bits");
}

#[test]
fn equality_is_exact_and_never_broadcasts() {
    let t = tensor![[1, 2]];
    assert!(t == t.cast(DType::F32) && t == t.cast(DType::I64));
    assert!(t != tensor![1, 2] && tensor![1] != 1 && Tensor::zeros([0, 2]) != Tensor::zeros([0, 3]));
    assert_ne!(tensor![0.1], tensor![0.1].cast(DType::F32));
    assert_ne!(Tensor::from([(1_i64 << 53) + 1]), tensor![2_f64.powi(53)]);
    assert_ne!(tensor![NAN], tensor![NAN]);
    assert_eq!(tensor![0.0], tensor![-0.0]);
}

#[test]
fn order_is_for_scalars_with_a_number_on_either_side() {
    let (two, row) = (tensor![2].tref(0), tensor![2]);
    let borrowed = &two;
    assert!(two < 3 && two >= 2.0 && two > row.min(..) - 1);
    assert!(1 < two && 2.5 > two && 2 == two && 2.0 == two);
    assert!(borrowed < 2.5 && borrowed > 1 && borrowed == 2 && 1.5 < borrowed && 3 != borrowed);
    assert_eq!(two.partial_cmp(&NAN), None);
    refused!(row < 3, "compare:", "for scalars, but got shape [1]", "`less`");
    refused!(two >= row, "compare:", "shape [1]");
    refused!(0.0 < row, "compare:", "shape [1]");
}

#[test]
fn assert_close_has_its_tolerances() {
    assert_close!(tensor![1.0 + 0.9e-9, 0.9e-11, NAN, INF], tensor![1, 0, NAN, INF]);
    assert_close!(tensor![1.000_09, 0.9e-5].cast(DType::F32), tensor![1, 0]);
    assert_close!(1.05, 1, 0.1);
    refused!(assert_close!(tensor![[1, 1.0 + 2e-9]], tensor![[1, 1]]), "assert_close:", "at [0, 1]");
    refused!(assert_close!(tensor![2e-11], tensor![0]), "assert_close:", "1e-11");
    refused!(assert_close!(tensor![1.0002].cast(DType::F32), tensor![1]), "assert_close:", "1e-4");
    refused!(assert_close!(tensor![NAN], tensor![1], 1e9), "assert_close:", "got NaN");
    refused!(assert_close!(tensor![1e300], tensor![INF]), "assert_close:", "wanted inf");
    refused!(assert_close!(tensor![1, 1], 1), "assert_close:", "shape [2]", "shape []");
    let large = Tensor::from([1_i64 << 60]);
    refused!(assert_close!(&large + 1, large), "assert_close:", "at [0]");
}

#[test]
fn t_swaps_the_last_two_axes_and_nothing_below_rank_two() {
    assert_eq!(Tensor::zeros([2, 3, 4]).t().shape(), [2, 4, 3]);
    assert_eq!((tensor![1, 2].t(), Tensor::from(3).t()), (tensor![1, 2], 3.into()));
}

#[test]
fn operators_take_anything_on_either_side() {
    let t = tensor![2, 4];
    for got in [t.clone() - t.clone(), t.clone() - &t, &t - t.clone(), &t + -&t, 0.0 * t.clone(), 0.0 / &t] {
        assert_eq!(got, tensor![0, 0]);
    }
    assert_eq!((8 / &t, 8.0 - &t, &t / 2_f32), (tensor![4, 2], tensor![6, 4], tensor![1, 2]));
    assert_eq!([&t, &t].into_iter().sum::<Tensor>(), tensor![4, 8]);
}

#[test]
fn slices_with_extreme_bounds_and_steps_are_clamped() {
    let t = [tensor![[1, 2], [3, 4], [5, 6]]];
    gives(|x| x[0].slice(i64::MIN..i64::MAX), &t, &t[0]);
    gives(|x| x[0].slice(step(.., i64::MAX)), &t, [[1, 2]]);
    gives(|x| x[0].slice(step(.., i64::MIN)), &t, [[5, 6]]);
    #[expect(clippy::reversed_empty_ranges, reason = "a negative bound counts from the end")]
    gives(|x| x[0].slice(1..=-1), &t, [[3, 4], [5, 6]]);
    gives(|x| x[0].max_pool2d([2, 2], [usize::MAX; 2]), &t, [[4]]);
    gives(|x| x[0].unsqueeze(0).conv2d(&Tensor::ones([1, 1, 2, 2]), [1 << 62; 2], [0, 0]), &t, [[[10]]]);
    slopes(|x| x[0].slice(step(.., i64::MIN)), &t, &[tensor![[0, 0], [0, 0], [1, 1]]]);
}
