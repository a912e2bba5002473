//! `compile` records once, refuses what it cannot see, and survives panics.

use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicUsize, Ordering};

use little_tensor::limits::CACHED_PLANS;
use little_tensor::prelude::*;

use crate::support::*;

#[test]
fn looking_at_a_value_is_refused() {
    let f = compile1(|x| {
        refused!(x.item(), "item:", "`compile` is recording", "`select`", "`prim1`");
        refused!(x.to_vec::<f64>(), "to_vec:", "`select`", "`prim1`");
        refused!(x.map(f64::sin), "map:", "`select`", "`prim1`");
        refused!(x.tref(0) < 0, "compare:", "`select`", "`prim1`");
        refused!(*x == x.clone(), "==:", "`select`", "`prim1`");
        // The standard library compares references, and does not pass on its caller's line.
        refused_inside!(x == x, "==:", "`select`", "`prim1`");
        refused!(assert_close!(x, x), "assert_close:", "`select`", "`prim1`");
        refused_inside!(x.to_string(), "print:", "`select`", "`prim1`");
        assert_eq!(format!("{x:?}"), "<recorded f64 of shape [1]>");
        x + x.tlen()
    });
    assert_eq!(f(&tensor![1]), tensor![2]);
}

#[test]
fn there_is_no_silent_fallback() {
    let branching = ext1(|x| if x < 0 { -x } else { x.clone() }, 0);
    let (compiled, theta) = (compile1(&branching), [tensor![-1, 2]]);
    refused_inside!(compiled(&theta[0]), "compare:", "`select`");
    refused_inside!(gradient_of(|x| compiled(&x[0]), &theta), "compare:", "`select`");
    refused_inside!(plan_of(|x| branching(&x[0]), &theta), "compare:", "`select`");
    refused_inside!(naked_gradient_descent(0.1).compiled().fit(|x| branching(&x[0]), &theta, 1), "compare:");
    assert_eq!(branching(&theta[0]), tensor![1, 2]);
}

#[test]
fn a_function_is_recorded_once_for_each_set_of_shapes_and_types_up_to_a_bound() {
    let recordings = Cell::new(0);
    let total = compile1(|x| {
        recordings.set(recordings.get() + 1);
        x.sum(..)
    });
    for x in forms(&[tensor![[1, 2], [3, 4]]]) {
        assert_eq!(total(&x[0]), 10);
    }
    assert_eq!(recordings.take(), 2 + 2, "each type is checked at its second call");
    for len in (1..=CACHED_PLANS).flat_map(|len| [len; 5]) {
        assert_eq!(total(&Tensor::ones([len])), len);
    }
    assert_eq!(recordings.take(), 2 * CACHED_PLANS);
    for len in (CACHED_PLANS + 1..=2 * CACHED_PLANS).flat_map(|len| [len; 5]) {
        assert_eq!(total(&Tensor::ones([len])), len);
    }
    assert_eq!(recordings.take(), 2 * CACHED_PLANS);
    let recorded = |len: usize| (total(&Tensor::ones([len])) == len, recordings.take());
    assert_eq!(recorded(1), (true, 0), "the first are kept");
    assert_eq!(recorded(CACHED_PLANS + 1), (true, 0), "the latest are kept");
    assert_eq!(recorded(CACHED_PLANS), (true, 1), "one between them was let go");
}

#[test]
fn inputs_that_are_nearly_alike_get_plans_of_their_own() {
    let f = |x: &Tensor, y: &Tensor| x * 3 - y.sum(..);
    let (compiled, square) = (compile2(f), tensor![[1, 2], [3, 4]]);
    let shapes: [&[usize]; 9] = [
        &[4],
        &[1, 4],
        &[4, 1],
        &[0, 4],
        &[1, 1, 1, 4],
        &[1, 1, 1, 1, 4],
        &[1, 0],
        &[1 << 15],
        &[1, 1 << 15],
    ];
    let mut inputs = shapes.map(|shape| Key::new(0).uniform(shape)).to_vec();
    inputs.extend([
        square.t(),
        square.tref(1).broadcast_to([2, 2]),
        square.cast(DType::F32),
        square.cast(DType::I64),
    ]);
    inputs.extend([2.into(), 2.5.into(), square.tref(0).tref(1), square.cast(DType::F32).sum(..), square]);
    for (_again, x, y) in itertools::iproduct!(0..2, &inputs, &inputs[10..13]) {
        let (got, want) = (compiled(x, y), f(x, y));
        assert_eq!(got.dtype(), want.dtype());
        assert_close!(got, want);
    }
}

#[test]
fn a_replay_may_start_another_or_be_cut_short() {
    let inner = compile1(|x| (x + 1).sum(..) * x.tref(0));
    let checked = move |x: f64| if x < 0.0 { panic!("mine") } else { inner(&tensor![x, 10]).item() };
    let nested = prim1(checked, |_, z| z);
    let outer = compile2(|x, y| nested(&(x * y)) + x.sum(..) * y);
    for _ in 0..2 {
        assert_eq!(outer(&tensor![1, 2], &2.into()), tensor![34, 70]);
        assert_eq!(panic_of(|| outer(&tensor![1, 2], &(-2).into())).text, "mine");
    }
}

#[test]
fn results_may_repeat_each_other_and_the_inputs() {
    let all = compile1(|x| {
        let y = x * 2;
        [y.t(), x.clone(), y.clone(), y.tref(1).tref(0), x.sum(..).broadcast_to([2]), y]
    });
    let (x, y) = (tensor![[1, 2], [3, 4]], tensor![[2, 4], [6, 8]]);
    for _ in 0..2 {
        assert_eq!(all(&x), [y.t(), x.clone(), y.clone(), 6.into(), tensor![10, 10], y.clone()]);
    }
}

#[test]
fn the_way_back_does_not_repeat_a_costly_step() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    let counted = |x: f64| {
        CALLS.fetch_add(1, Ordering::Relaxed);
        2.0 * x
    };
    let twice = prim1(counted, |_, z| 2.0 * z);
    let compiled = compile1(|x| (twice(x) + 1).sqr());
    assert_eq!(gradient_of(|x| compiled(&x[0]), &[tensor![1, 2, 3]]), [tensor![12, 20, 28]]);
    assert_eq!(CALLS.load(Ordering::Relaxed), 3);
}

#[test]
fn scalars_and_indices_are_inputs_and_not_constants() {
    let pick = compile(|x| x[0].trefs(&x[1]) * &x[2]);
    assert_eq!(pick(&[tensor![1, 2], [0_i64].into(), 10.into()]), tensor![10]);
    assert_eq!(pick(&[tensor![1, 2], [-1_i64].into(), 100.into()]), tensor![200]);
    refused_inside!(
        pick(&[tensor![1, 2], [2_i64].into(), 1.into()]),
        "index:",
        "index 2 is out of range",
        "-2 to 1"
    );
    let one_bad: Vec<i64> = (0..100_000).map(|k| if k == 77_777 { -31 } else { k % 2 }).collect();
    refused_inside!(pick(&[tensor![1, 2], one_bad.into(), 1.into()]), "index:", "index -31 is out of range");
    assert_eq!(pick(&[tensor![1, 2], tensor![1], 1.into()]), tensor![2]);
    refused_inside!(pick(&[tensor![1, 2], tensor![0.5], 1.into()]), "index:", "not a whole number", "I64");
    let rows = compile1(|labels| Tensor::one_hot(labels, 2));
    assert_eq!(rows(&[1_i64].into()), tensor![[0, 1]]);
    refused_inside!(rows(&[-1_i64].into()), "index:", "label -1 is out of range for 2 classes");
}

#[test]
fn a_captured_parameter_is_never_cached() {
    let scale = RefCell::new(Tensor::from(0));
    let scaled = compile1(|x| x * &*scale.borrow());
    for start in [2, 3] {
        let f = |theta: &[Tensor]| {
            scale.replace(theta[0].sqr());
            scaled(&tensor![1, 10])
        };
        assert_eq!(gradient_of(f, &[start.into()]), [22 * start]);
    }
}

#[test]
fn a_function_that_has_run_before_is_still_read_by_the_recording_around_it() {
    let (scale, x) = (RefCell::new(tensor![1, 2]), tensor![3, 4]);
    let scaled = compile1(|x| x * &*scale.borrow());
    assert_eq!(scaled(&x), tensor![3, 8]);
    let outer = compile1(|p| {
        scale.replace(p.clone());
        scaled(&x)
    });
    assert_eq!(outer(&tensor![10, 20]), tensor![30, 80]);
    assert_eq!(gradient_of(|p| outer(&p[0]), &[tensor![10, 20]]), [tensor![3, 4]]);
}

#[test]
fn a_panic_leaves_later_calls_right() {
    let (fails, calls) = (Cell::new(true), Cell::new(0));
    let square = ext1(
        |x| {
            calls.set(calls.get() + 1);
            assert!(!fails.get(), "mine");
            x.sqr()
        },
        0,
    );
    let (compiled, theta) = (compile1(&square), [tensor![1, 2, 3]]);
    let slope = |x: &[Tensor]| gradient_of(|x| compiled(&x[0]), x);
    let all = compile(slope);
    assert_eq!(panic_of(|| square(&theta[0])).text, "mine");
    assert_eq!(panic_of(|| slope(&theta)).text, "mine");
    assert_eq!(panic_of(|| all(&theta)).text, "mine");
    // A panic that is caught inside a gradient leaves that gradient's tape open.
    let survivor = |x: &[Tensor]| &x[0] * panic_of(|| all(x)).text.len();
    assert_eq!(gradient_of(survivor, &theta), [tensor![4, 4, 4]]);

    fails.set(false);
    calls.set(0);
    assert_eq!((square(&theta[0]), calls.get()), (tensor![1, 4, 9], 3));
    assert_eq!([slope(&theta), all(&theta)], [[tensor![2, 4, 6]], [tensor![2, 4, 6]]]);
}

#[test]
fn a_value_that_escapes_a_recording_is_refused() {
    let kept = RefCell::new(Tensor::from(0));
    let f = compile1(|x| {
        kept.replace(x + 1);
        2 * x
    });
    assert_eq!(f(&tensor![1]), tensor![2]);
    let (escaped, why) = (kept.borrow().clone(), "has no value outside it");
    refused!(&escaped + 1, "add:", why, "return it from the compiled function");
    refused!(escaped.item(), "item:", why);
    refused!(gradient_of(|x| &x[0] * &escaped, &[1.into()]), "mul:", why);
    panic_of(|| f(&escaped)).says(&["", why]);
    panic_of(|| compile1(|x| x + &escaped)(&tensor![1])).says(&["compile:", why]);
    assert_eq!(f(&tensor![5]), tensor![10]);
}

#[test]
fn a_function_of_one_map_replays_rightly_for_each_shape_type_and_tracing() {
    let f = |x: &Tensor, y: &Tensor| if x.tlen().is_multiple_of(2) { y - x } else { 3 / x };
    let compiled = compile2(f);
    for (len, dtype, _again) in itertools::iproduct!(1..5, FLOATS, 0..2) {
        let [x, y] = [0, 1].map(|k| Key::new(k).normal([len]).cast(dtype));
        assert_eq!((compiled(&x, &y).dtype(), compiled(&x, &y)), (dtype, f(&x, &y)));
        let slope =
            |f: &dyn Fn(&Tensor, &Tensor) -> Tensor| gradient_of(|x| f(&x[0], &y), std::slice::from_ref(&x));
        assert_close!(slope(&compiled)[0], slope(&f)[0]);
    }
}
