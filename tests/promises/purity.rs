//! A compiled function that reads something that changes is refused, and a pure one never is.

use std::cell::{Cell, RefCell};

use little_tensor::prelude::*;

use crate::support::*;

const WHY: &str = "reads something that changes";

#[test]
fn each_kind_of_change_is_refused_at_the_second_call_and_after() {
    let changing: [fn(&Tensor, usize) -> Tensor; 6] = [
        |x, n| x + n,
        |x, n| x + Tensor::full([2], n).contiguous(),
        |x, n| x + tensor![0, n],
        |x, n| Key::new(1).at(n).dropout(x, 0.5),
        |x, n| if n == 0 { x.sin() } else { x.cos() },
        |x, n| if n == 0 { prim1(f64::sin, |_, z| z)(x) } else { prim1(f64::cos, |_, z| z)(x) },
    ];
    for f in changing {
        let (round, x) = (Cell::new(0), tensor![1, 2]);
        let compiled = compile1(|x| f(x, round.get()));
        assert_close!(compiled(&x), f(&x, 0));
        round.set(1);
        refused_inside!(compiled(&x), "compile:", WHY);
        refused_inside!(compiled(&x), "compile:", WHY);
        refused_inside!(gradient_of(|x| compiled(&x[0]), &[tensor![1, 2]]), "compile:", WHY);
    }
}

#[test]
fn a_late_change_is_noticed_within_eight_times_as_many_calls() {
    for changes_at in [5, 100, 3000, 20_000] {
        let (scale, x) = (RefCell::new(tensor![1, 2]), tensor![3, 4]);
        let compiled = compile1(|x| x * &*scale.borrow());
        (0..changes_at).for_each(|_| assert_eq!(compiled(&x), tensor![3, 8]));
        scale.replace(tensor![1, 3]);
        refused_inside!((0..7 * changes_at).for_each(|_| _ = compiled(&x)), "compile:", WHY);
    }
}

#[test]
fn a_compiled_descent_that_reads_its_own_batches_is_refused_however_short() {
    for revs in [2, 10, 300] {
        let read = Cell::new(0);
        let obj = |theta: &[Tensor]| sqr(&(&theta[0] - read.replace(read.get() + 1)));
        let descent = naked_gradient_descent(0.1).compiled();
        refused_inside!(descent.fit(obj, &[0.into()], revs), "compile:", WHY);
        refused_inside!(descent.revisions(obj, &[0.into()]).take(revs).count(), "compile:", WHY);
    }
}

#[test]
fn what_a_function_builds_afresh_is_no_change() {
    let calls = Cell::new(0);
    let compiled = compile1(|x| {
        calls.set(calls.get() + 1);
        let same = custom_gradient(prim1(|x| x, |_, z| z), |_, z| z.clone());
        // Steps come in another order each time, and one that no result needs changes.
        let _unused = x * calls.get();
        let terms = if calls.get() % 2 == 0 { [1, 2] } else { [2, 1] }.map(|k| (k, x + k));
        let [a, b] = [1, 2].map(|wanted| &terms.iter().find(|(k, _)| *k == wanted).unwrap().1);
        same(&(a * b)) + tensor![NAN, 1] * Key::new(1).uniform([2]).less(2)
    });
    (0..200).for_each(|_| assert_close!(compiled(&tensor![1, 2]), tensor![NAN, 13]));
    assert_eq!(calls.get(), 4, "at calls 1, 2, 16 and 128");
}
