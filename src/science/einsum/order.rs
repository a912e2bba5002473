//! Which two operands to multiply first.

use itertools::Itertools;

/// A set of labels, one bit each.
pub(super) type Labels = u128;

/// Up to so many operands, every order is tried. With more, the cheapest product comes first.
const FEW: usize = 5;

/// The labels of the product of two operands that the others or the result still need.
pub(super) fn kept(operands: &[Labels], [a, b]: [usize; 2], result: Labels) -> Labels {
    let others = operands.iter().enumerate().filter(|&(k, _)| k != a && k != b);
    (operands[a] | operands[b]) & others.fold(result, |needed, (_, labels)| needed | labels)
}

/// The pair to start with, the earlier first, and how many multiplications the order that starts so takes.
pub(super) fn first_pair(operands: &[Labels], result: Labels, lengths: &[usize; 128]) -> ([usize; 2], f64) {
    let cost = |[a, b]: [usize; 2]| {
        let (mut left, mut own) = (operands[a] | operands[b], 1.0);
        while left != 0 {
            (left, own) = (left & (left - 1), own * lengths[left.trailing_zeros() as usize] as f64);
        }
        if !(3..=FEW).contains(&operands.len()) {
            return own;
        }
        let mut after = operands.to_vec();
        after[a] = kept(operands, [a, b], result);
        after.remove(b);
        own + first_pair(&after, result, lengths).1
    };
    let pairs = (0..operands.len()).array_combinations().map(|pair| (pair, cost(pair)));
    pairs.min_by(|a, b| a.1.total_cmp(&b.1)).expect("there are two operands or more")
}
