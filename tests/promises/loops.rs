//! `scan`, `repeat_while` and `tmap_tree`: each eager and compiled.

use std::cell::Cell;

use little_tensor::prelude::*;

use crate::support::*;

#[test]
fn a_scan_carries_its_state_and_stacks_its_values() {
    let xs = [tensor![[1, 2], [3, 4], [5, 6]], tensor![10, 20]];
    let running = |x: &[Tensor]| scan(|total, x| (total + x, 2 * total), &x[1], &x[0]);
    gives(|x| running(x).0, &xs, tensor![19, 32]);
    gives(|x| running(x).1, &xs, tensor![[20, 40], [22, 44], [28, 52]]);
    slopes(|x| running(x).0, &xs, &[Tensor::ones([3, 2]), tensor![1, 1]]);
    slopes(|x| running(x).1, &xs, &[tensor![[4, 4], [2, 2], [0, 0]], tensor![6, 6]]);
}

#[test]
fn states_may_swap_repeat_or_stay_and_values_may_be_constant() {
    for turns in 0..5 {
        let f = |x: &[Tensor]| {
            let turn = |[a, b, _, same]: &[Tensor; 4], _: &Tensor| {
                ([b.t(), a + b, a + b, same.clone()], (Tensor::from(7), a.clone()))
            };
            let (last, (sevens, firsts)) =
                scan(turn, &[0, 1, 0, 1].map(|k| x[k].clone()), &Tensor::zeros([turns]));
            [last.to_vec(), vec![sevens, firsts]].concat()
        };
        let x = [tensor![[1, 2], [3, 4]], tensor![[5, 6], [7, 8]]];
        assert_eq!(compile(f)(&x), f(&x));
        assert_eq!(x, [tensor![[1, 2], [3, 4]], tensor![[5, 6], [7, 8]]], "the start is not overwritten");
    }
}

#[test]
fn a_scan_of_no_turns_gives_its_start() {
    let empty = |x: &[Tensor]| scan(|s, x| (s * x.sum(..), tensor![x, x]), &x[0], &x[1]);
    let x = [tensor![1, 2], Tensor::zeros([0, 3])];
    gives(|x| empty(x).0, &x, tensor![1, 2]);
    gives(|x| empty(x).1, &x, Tensor::zeros([0, 2, 3]));
    slopes(|x| empty(x).0, &x, &[tensor![1, 1], Tensor::zeros([0, 3])]);
}

#[test]
fn a_plain_number_settles_to_the_type_that_the_body_gives_it() {
    for dtype in [DType::F32, DType::F64, DType::I64] {
        let total = |xs: &Tensor| {
            scan(|[a, _]: &[Tensor; 2], x| ([a + x, a.clone()], a + 1), &[0.into(), 0.into()], xs)
        };
        for ([all, before], counts) in
            [total(&tensor![1, 2, 3].cast(dtype)), compile1(total)(&tensor![1, 2, 3].cast(dtype))]
        {
            assert_eq!((all.dtype(), before.dtype()), (dtype, dtype));
            assert_eq!((all, before, counts), (6.into(), 3.into(), tensor![1, 2, 4]));
        }
    }
}

#[test]
fn a_plan_does_not_grow_with_the_turns() {
    let plan = |turns: usize| {
        let spring = |t: &[Tensor]| {
            scan(|x, dt| (x + dt * (&t[0] * x).sin(), ()), &1.0.into(), &Tensor::full([turns], 0.1)).0
        };
        plan_of(|t| gradient_of(spring, t), &[2.0.into()]).to_string().replace(&turns.to_string(), "n")
    };
    assert_eq!(plan(5000), plan(7_000_000));
}

#[test]
fn a_long_f32_gradient_does_not_drift_and_an_idle_state_does_not_spoil_it() {
    let xs = Tensor::full([300_000], 0.1).cast(DType::F32);
    let f = |w: &[Tensor]| {
        let turn =
            |(total, _): &(Tensor, Tensor), x: &Tensor| ((total + x * &w[0], (0.0 * &w[0]).sqrt()), ());
        scan(turn, &(0.into(), 0.into()), &xs).0.0
    };
    assert_close!(compile(|w| gradient_of(f, w))(&[Tensor::from(1).cast(DType::F32)])[0], 30_000, 2e-6);
}

#[test]
fn a_wide_recurrent_network_has_the_gradient_of_its_unrolled_loop() {
    let key = Key::new(1);
    let theta = [key.at(0).normal([16, 70]), 0.1 * key.at(1).normal([70, 70]), key.at(2).normal([5, 16, 70])];
    let rnn = |t: &[Tensor]| scan(|h, x| ((h.matmul(&t[1]) + x).tanh(), h.max(1)), &t[0], &t[2]);
    let slopes = |t: &[Tensor]| gradient_of(|t| rnn(t).0.sum(..) + rnn(t).1.sqr().sum(..), t);
    let second = |t: &[Tensor]| gradient_of(|t| slopes(t)[1].sqr(), t);
    for f in [&slopes as &dyn Fn(&[Tensor]) -> Vec<Tensor>, &second] {
        compile(f)(&theta).iter().zip(f(&theta)).for_each(|(got, want)| assert_close!(got, want));
    }
}

#[test]
fn each_cell_of_a_while_stops_at_its_own_turn_and_reads_no_further() {
    // A cell that went on after it had stopped would index past the end.
    let table = tensor![5, 3, 8];
    let total = |n: &Tensor| {
        repeat_while(
            |(k, _)| k.less(n),
            |(k, sum)| (k + 1, sum + table.tref(k)),
            &(Tensor::from(0), Tensor::from(0)),
        )
        .1
    };
    gives(|x| ext1(total, 0)(&x[0]), &[tensor![[0, 3], [1, 2]]], tensor![[0, 16], [5, 8]]);
}

#[test]
fn cells_that_go_side_by_side_keep_the_state_at_which_they_stopped() {
    let bounds = tensor![3, 40];
    let grown = |row: &Tensor| {
        let turn = |(x, turns): &(Tensor, Tensor)| (x * 1.5 + bounds.tref(0), turns + 1.0);
        let (last, turns) =
            repeat_while(|(x, _)| x.max(0).less(bounds.tref(1)), turn, &(row.clone(), 0.0.into()));
        last * turns
    };
    for count in [16, 256, 700] {
        let rows = Key::new(1).uniform([count, 2]) * 50;
        let (each, ones) = (ext1(grown, 1), rows.ones_like());
        assert_eq!(compile1(&each)(&rows), each(&rows));
        assert_eq!(jvp(compile1(&each), &rows, &ones), jvp(&each, &rows, &ones));
    }
}

#[test]
fn a_while_has_derivatives_but_for_a_compiled_one_backwards() {
    let root = |a: &Tensor| repeat_while(|x| (x.sqr() - a).abs().greater(1e-12), |x| (x + a / x) / 2, a);
    let (at, one) = (Tensor::from(4.0), Tensor::from(1.0));
    for slope in [
        at.gradient(root),
        jvp(root, &at, &one).1,
        jvp(compile1(root), &at, &one).1,
        compile1(|a| jvp(root, a, &one).1)(&at),
    ] {
        assert_close!(slope, 0.25, 1e-6);
    }
    panic_of(|| at.gradient(compile1(root))).says(&["repeat_while:", "`scan`"]);
    panic_of(|| compile1(|a| a.gradient(root))(&at)).says(&["repeat_while:", "`scan`"]);
    assert_eq!(compile1(|a| a.gradient(|a| a * root(a).detach()))(&at), root(&at));
}

#[test]
fn a_tensor_is_an_index_of_tref_updated_and_at() {
    let (t, key) = (tensor![[1, 2], [3, 4], [5, 6]], Key::new(3));
    gives(|x| x[0].tref(&x[1]), &[t.clone(), (-1).into()], tensor![5, 6]);
    gives(|x| x[0].updated(&x[1], 9), &[t.clone(), 1.into()], tensor![[1, 2], [9, 9], [5, 6]]);
    let moved = |x: &[Tensor]| x[0].updated(&x[1], x[0].tref(&x[1] + 1) * 2);
    slopes(moved, &[t.clone(), 1.into()], &[tensor![[1, 1], [0, 0], [3, 3]], 0.into()]);
    let draws = ext1(|n| key.at(n).at(1).normal([2]), 0);
    gives(
        |x| draws(&x[0]),
        &[tensor![4, 9]],
        tensor![key.at(4).at(1).normal([2]), key.at(9).at(1).normal([2])],
    );
    refused!(t.tref(tensor![1]), "tref:", "shape [1]");
    refused!(t.tref(Tensor::from(0.5)), "tref:", "whole");
    refused_inside!(compile1(|n| t.updated(n, 0))(&3.into()), "index:", "index 3");
    refused_inside!(compile1(|n| t.tref(n))(&0.5.into()), "index:", "whole");
    assert_eq!(t.reshape((t.tlen() - 1, -1)).shape(), [2, 3]);
}

#[test]
fn a_key_may_be_a_state_or_a_stack() {
    let walk = |key: &Key| {
        scan(|key, _| (key.at(0), (key.at(1), key.at(1).uniform([]))), key, &Tensor::zeros([4])).1
    };
    let (keys, steps) = walk(&Key::new(1));
    assert_eq!(compile_tree(walk)(&Key::new(1)), (keys.clone(), steps.clone()));
    let again = |keys: &Key| tmap_tree(|key| key.uniform([]), keys);
    assert_eq!([again(&keys), compile_tree(again)(&keys)], [steps.clone(), steps]);
    refused!(keys.uniform([]), "uniform:", "stack of keys");
}

#[test]
fn a_loop_that_reads_something_that_changes_is_refused() {
    let round = Cell::new(0);
    let f = compile1(|xs| scan(|s: &Tensor, x| (s + x * round.get(), ()), &0.into(), xs).0);
    (0..3).for_each(|_| assert_eq!(f(&tensor![1, 2]), 0));
    round.set(1);
    refused_inside!((0..20).for_each(|_| _ = f(&tensor![1, 2])), "compile:", "reads something that changes");
}

#[test]
fn a_loop_that_does_not_keep_its_form_is_refused_with_the_leafs_name() {
    let mistakes: [(Unary, &[&str]); 7] = [
        (
            |x| scan(|(a, b), _| ((a.clone(), tensor![b]), ()), &(x.clone(), x.clone()), x).0.0,
            &["scan:", "\"1\"", "[1, 2], not [2]"],
        ),
        (
            |x| {
                scan(|s, x| ([&s[..], std::slice::from_ref(x)].concat(), ()), &vec![x.clone()], x).0.remove(0)
            },
            &["scan:", "\"1\" is extra"],
        ),
        (
            |x| scan(|[s], _| ([s.cast(DType::F32)], ()), &[x + 0], x).0[0].clone(),
            &["scan:", "\"0\" is f32, not f64"],
        ),
        (
            |x| tmap_tree(|(a, _)| a.clone(), &(x.clone(), tensor![1, 2, 3])),
            &["tmap_tree:", "\"1\" has shape [3]", "\"0\" has shape [2]"],
        ),
        (|x| scan(|s, _| (s.clone(), ()), x, &[x.sum(..)]).0, &["scan:", "\"0\" has shape []"]),
        (
            |x| repeat_while(|_| 1.into(), |(s, _)| (s.clone(), None), &(x.clone(), Some(x.clone()))).0,
            &["repeat_while:", "\"1\" is missing"],
        ),
        (|x| repeat_while(|s| s.less(5), |s| s + 1, x), &["repeat_while:", "shape [2]", "scalar"]),
    ];
    for (f, parts) in mistakes {
        assert_eq!(panic_of(|| f(&tensor![1, 2])).says(parts).file, file!());
        panic_of(|| compile1(f)(&tensor![1, 2])).says(parts);
    }
}

#[test]
fn a_loop_on_a_few_numbers_has_the_bits_of_plain_arithmetic() {
    macro_rules! turn {
        ($a:expr, $b:expr, $c:expr, $x:expr) => {
            [$b * 1.0, $a * $x + $c * -0.25, -($a - $b * $b) / 3.0]
        };
    }
    macro_rules! holds_for {
        ($float:ty) => {
            for start in [[0.3, -0.7, 0.1], [-0.0, -0.0, 0.0], [<$float>::INFINITY, 0.0, 1e-40]] {
                let xs: Vec<$float> = (0..7).map(|k| 0.1 * k as $float - 0.2).collect();
                let want = xs.iter().fold(start, |[a, b, c], x| turn!(a, b, c, x));
                let turn = |[a, b, c]: &[Tensor; 3], x: &Tensor| (turn!(a, b, c, x), ());
                let last = compile(|x| scan(turn, &[0, 1, 2].map(|k| x[0].tref(k)), &x[1]).0);
                let got = last(&[Tensor::from(start.to_vec()), Tensor::from(xs)]);
                for (got, want) in got.iter().map(|t| t.to_vec::<$float>()[0]).zip(want) {
                    assert!(
                        got.to_bits() == want.to_bits() || got.is_nan() && want.is_nan(),
                        "{got} is not {want}"
                    );
                }
            }
        };
    }
    holds_for!(f32);
    holds_for!(f64);
}

#[test]
fn turns_that_hand_nothing_on_may_run_on_several_threads() {
    let root = |a: &Tensor| repeat_while(|x| (x.sqr() - a).abs().greater(1e-9), |x| (x + a / x) / 2.0, a);
    let squares = Tensor::linspace(1, 50, 20_011);
    assert_close!(compile1(ext1(root, 0))(&squares), squares.sqrt(), 1e-9);
    let rows = Key::new(3).normal([301, 700]);
    assert_close!(
        compile1(|t| scan(|(): &(), row: &Tensor| ((), row.tanh().cumsum(0)), &(), t).1)(&rows),
        rows.tanh().cumsum(1)
    );
}
