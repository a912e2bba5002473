//! The algebra that users expect. The generators hold numbers that do not round, so `==` is fair.

use little_tensor::Slice;
use little_tensor::check::{AtLeast, Broadcastable, Multipliable, SameShape, check_law};
use little_tensor::prelude::*;

use crate::support::Dice;

#[test]
fn shapes_broadcast_from_the_right() {
    check_law(|(t, u): (Tensor, Tensor)| {
        let rank = t.rank().max(u.rank());
        let [a, b] = [&t, &u].map(|t| [&vec![1; rank - t.rank()][..], &t.shape()].concat());
        let length =
            |(&a, &b): (&usize, &usize)| if a == 1 { Some(b) } else { (b == 1 || a == b).then_some(a) };
        t.try_add(&u).ok().map(|both| both.shape().to_vec()) == a.iter().zip(&b).map(length).collect()
    });
}

#[test]
fn broadcasting_first_changes_nothing() {
    check_law(|Broadcastable(t, u)| {
        let shape = (&t - &u).shape();
        t.broadcast_to(&shape).contiguous() - u.broadcast_to(&shape).contiguous() == t - u
    });
}

#[test]
fn add_and_mul_commute_and_distribute() {
    check_law(|Broadcastable(t, u)| &t + &u == &u + &t && &t * &u == &u * &t);
    check_law(|Broadcastable(t, u)| (&t + &u) * (&t - &u) == sqr(&t) - sqr(&u));
    check_law(|t: Tensor| &t + 0 == t && 1 * &t == t && &t - &t == zeroes(&t));
}

#[test]
fn comparisons_split_every_pair_three_ways() {
    check_law(|Broadcastable(t, u)| {
        t.less(&u) + t.equal(&u) + t.greater(&u) == (&t + &u).ones_like()
            && t.less_equal(&u) == 1 - t.greater(&u)
            && t.maximum(&u) == select(t.greater_equal(&u), &t, &u)
            && t.maximum(&u) + t.minimum(&u) == t + u
    });
}

#[test]
fn sums_distribute_over_add_and_go_in_any_order() {
    check_law(|SameShape(t, u)| (0..t.rank()).all(|axis| (&t + &u).sum(axis) == t.sum(axis) + u.sum(axis)));
    check_law(|AtLeast::<2>(t)| t.sum(0).sum(-1) == t.sum([-1, 0]) && t.sum(1).sum(..) == t.sum(..));
    check_law(|AtLeast::<1>(t)| t.cumsum(0).tref(-1) == t.sum(0) && t.min(0) == -(-&t).max(0));
}

#[test]
fn a_permutation_is_undone_by_its_inverse() {
    check_law(|(t, seed): (Tensor, u8)| {
        let order = Dice(seed.into()).shuffled(t.rank());
        let inverse: Vec<usize> =
            (0..t.rank()).map(|axis| order.iter().position(|&a| a == axis).unwrap()).collect();
        t.permute(&order).contiguous().permute(inverse) == t && t.t().t() == t
    });
}

#[test]
fn reshaping_keeps_row_major_order() {
    check_law(|t: Tensor| {
        let reversed: Vec<usize> = t.shape().iter().rev().copied().collect();
        t.reshape(&reversed) == Tensor::from_vec(&reversed, t.to_vec::<f64>())
    });
}

#[test]
fn joining_undoes_splitting() {
    check_law(|(AtLeast::<1>(t), at): (AtLeast<1>, usize)| {
        (0..t.rank()).all(|axis| {
            let (len, cut) = (t.shape()[axis], at % (t.shape()[axis] + 1));
            let entries: Vec<Tensor> =
                t.split(vec![1; len], axis).iter().map(|part| part.squeeze(axis)).collect();
            Tensor::concat(&t.split([cut, len - cut], axis), axis) == t && Tensor::stack(&entries, axis) == t
        })
    });
}

#[test]
fn slicing_undoes_padding_and_reads_an_update() {
    check_law(|AtLeast::<1>(t)| {
        let inside: Vec<Slice> = vec![Slice::Range { start: Some(1), stop: Some(-2), step: 1 }; t.rank()];
        let updated = t.updated(0, 50);
        t.pad(vec![[1, 2]; t.rank()], 7).slice(inside) == t
            && updated.tref(0) == t.tref(0).full_like(50)
            && updated.slice(1..) == t.slice(1..)
            && t.slice(step(.., -1)) == t.iter().rev().collect::<Tensor>()
    });
}

#[test]
fn matmul_has_an_identity_associates_and_transposes() {
    check_law(|Multipliable(a, b)| {
        let depth = a.shape()[a.rank() - 1];
        a.matmul(&Tensor::eye(depth)) == a && Tensor::eye(depth).matmul(&b) == b
    });
    check_law(|Multipliable(a, b)| a.matmul(&b).matmul(&b.t()) == a.matmul(&b.matmul(&b.t())));
    check_law(|Multipliable(a, b)| a.matmul(&b).t() == b.t().matmul(&a.t()));
    check_law(|Multipliable(a, b)| (&a + sqr(&a)).matmul(&b) == a.matmul(&b) + sqr(&a).matmul(&b));
}

#[test]
fn softmax_adds_up_to_one_and_ignores_a_shift() {
    check_law(|AtLeast::<1>(t)| {
        assert_close!(sum(&t.softmax()), sum(&t).ones_like());
        assert_close!((&t + 1000).softmax(), t.softmax());
        assert_close!(t.log_softmax(), &t - t.logsumexp(keep(-1)));
    });
}
