//! `ext` descends by the rule, composes, and is honest about its calls.

use std::cell::RefCell;

use little_tensor::check::{AtLeast, Broadcastable, check_law};
use little_tensor::prelude::*;

use crate::support::same;

/// The pairs of cells that the descent rule visits, in order.
fn pairs(t: &Tensor, u: &Tensor, bases: [usize; 2]) -> Vec<(Tensor, Tensor)> {
    let (left, right) = (t.rank() - bases[0], u.rank() - bases[1]);
    let element = |t: &Tensor, index: usize| t.tref(if t.tlen() == 1 { 0 } else { index });
    if left > right {
        t.iter().flat_map(|t| pairs(&t, u, bases)).collect()
    } else if right > left {
        u.iter().flat_map(|u| pairs(t, &u, bases)).collect()
    } else if left > 0 {
        let len = if t.tlen() == 1 { u.tlen() } else { t.tlen() };
        (0..len).flat_map(|index| pairs(&element(t, index), &element(u, index), bases)).collect()
    } else {
        vec![(t.clone(), u.clone())]
    }
}

#[test]
fn extending_the_identity_gives_the_identity() {
    check_law(|t: Tensor| {
        (0..=t.rank()).try_for_each(|base| {
            same(&ext1(Tensor::clone, base)(&t), &t)?;
            same(&compile1(ext1(Tensor::clone, base))(&t), &t)
        })
    });
}

#[test]
fn extending_a_composition_composes_the_extensions() {
    check_law(|AtLeast::<2>(t)| {
        let (f, g) = (|m: &Tensor| m.sum(0).cumsum(0), |row: &Tensor| row - row.max(..));
        same(&ext1(|m| g(&f(m)), 2)(&t), &ext1(g, 1)(&ext1(f, 2)(&t)))
    });
}

#[test]
fn extending_twice_is_extending_once() {
    check_law(|AtLeast::<1>(t)| {
        let running = ext1(|row| row.cumsum(0), 1);
        (1..=t.rank()).try_for_each(|base| same(&ext1(&running, base)(&t), &running(&t)))
    });
}

#[test]
fn ext1_calls_its_function_once_for_each_cell_in_order() {
    check_law(|t: Tensor| {
        for base in 0..=t.rank() {
            let seen = RefCell::new(Vec::new());
            let count = |cell: &Tensor| {
                seen.borrow_mut().push(cell.clone());
                Tensor::from(seen.borrow().len())
            };
            let counts = ext1(count, base)(&t);
            let shape = t.shape();
            let (frame, cell) = shape.split_at(t.rank() - base);
            let cells: Vec<Tensor> =
                pairs(&t, &0.into(), [base, 0]).into_iter().map(|(cell, _)| cell).collect();
            assert_eq!(counts, Tensor::arange(1, cells.len() + 1, 1).reshape(frame));
            assert_eq!(seen.take(), if cells.is_empty() { vec![Tensor::zeros(cell)] } else { cells });
        }
    });
}

#[test]
fn ext2_visits_the_pairs_of_the_descent_rule_eager_and_lifted() {
    check_law(|(Broadcastable(t, u), deepen): (Broadcastable, (bool, bool))| {
        let deepened = |t: Tensor, is_deep| if is_deep { Tensor::stack(&[-&t, t], -1) } else { t };
        let (t, u, bases) =
            (deepened(t, deepen.0), deepened(u, deepen.1), [deepen.0.into(), deepen.1.into()]);
        let f = |a: &Tensor, b: &Tensor| 100 * a.unsqueeze(-1) + b;
        let seen = RefCell::new(Vec::new());
        let noting = |a: &Tensor, b: &Tensor| {
            seen.borrow_mut().push((a.clone(), b.clone()));
            f(a, b)
        };
        let (got, visits) = (ext2(noting, bases[0], bases[1])(&t, &u), pairs(&t, &u, bases));
        let numbers: Vec<f64> = visits.iter().flat_map(|(a, b)| f(a, b).to_vec::<f64>()).collect();
        assert_eq!(got.to_vec::<f64>(), numbers);
        assert!(*seen.borrow() == visits || (visits.is_empty() && seen.borrow().len() == 1));
        same(&compile2(ext2(f, bases[0], bases[1]))(&t, &u), &got)
    });
}

#[test]
fn a_function_may_branch_on_its_cell_also_under_a_gradient() {
    check_law(|t: Tensor| {
        let leaky = ext1(|x| if *x > 0 { x.clone() } else { 0.5 * x }, 0);
        same(&leaky(&t), &select(t.greater(0), &t, 0.5 * &t))?;
        same(&gradient_of(|x| leaky(&x[0]), std::slice::from_ref(&t))[0], &(0.5 + 0.5 * t.greater(0)))
    });
}

#[test]
fn a_lifted_function_is_recorded_once() {
    check_law(|AtLeast::<1>(t)| {
        let calls = RefCell::new(0);
        let counted = compile1(ext1(|row| (calls.replace_with(|calls| *calls + 1), row * 0.0).1, 1));
        // The second call checks that it is pure.
        [(&t, 1), (&-&t, 2), (&t, 2)]
            .iter()
            .all(|(t, recordings)| counted(t) == zeroes(t) && *calls.borrow() == *recordings)
    });
}
