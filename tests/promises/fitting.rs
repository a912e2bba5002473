//! Descents, schedules, divergence, history and resuming: each eager and compiled.

use std::cell::RefCell;

use itertools::Itertools;
use little_tensor::prelude::*;
use little_tensor::{Objective, Schedule};

use crate::support::*;

fn both(descent: Descent<'_>) -> [Descent<'_>; 2] {
    [descent.compiled(), descent]
}

fn a_line() -> (Objective<'static>, [Tensor; 2]) {
    (l2_loss(line)(&tensor![2, 1, 4, 3], &tensor![1.8, 1.2, 4.2, 3.3]), [0.into(), 0.into()])
}

#[test]
fn adamw_is_pytorchs() {
    // From torch.optim.AdamW 2.13 in float64: 25 steps, betas (0.9, 0.99), and CosineAnnealingLR(40) for the last.
    let adamw = |decay| adamw_gradient_descent(0.05, 0.9, 0.99, decay);
    let annealed = adamw_gradient_descent(cosine_schedule(0.05, 40), 0.9, 0.99, 0.1);
    let cases = [
        (adamw(0.1), [-0.6435886207508345, 0.1689113943321539, 1.2285309071903148]),
        (adamw(0.0), [-0.6625566197371706, 0.12680066401247936, 1.330462601759933]),
        (annealed, [-0.39707650262117083, -0.07409247066986202, 1.0440270994398826]),
    ];
    for ((descent, want), dtype) in cases.into_iter().cartesian_product(FLOATS) {
        let (xs, ys) = (tensor![[1, 2], [3, -1], [0.5, 4]].cast(dtype), tensor![1, -2, 3].cast(dtype));
        let start = cast_theta(&[tensor![0.5, -1], 0.25.into()], dtype);
        for descent in both(descent) {
            let theta = descent.fit(l2_loss(plane)(&xs, &ys), &start, 25);
            assert_close!(concat(&theta[0], &tensor![theta[1]]), Tensor::from(want));
        }
    }
}

#[test]
fn each_revision_gets_its_scheduled_rate() {
    #[track_caller]
    fn check(schedule: impl Schedule, want: [f64; 6]) {
        // With a slope of -1, theta is the sum of the rates so far.
        for descent in both(naked_gradient_descent(schedule)) {
            for start in [0.into(), tensor![0]] {
                let revisions = descent.revisions(|theta| -&theta[0], &[start]);
                let sums: Tensor = revisions.take(6).map(|revision| revision.theta()[0].item()).collect();
                assert_close!(sums, Tensor::from(want).cumsum(0));
            }
        }
    }
    check(0.5, [0.5; 6]);
    check(cosine_schedule(4.0, 3), [4.0, 3.0, 1.0, 0.0, 0.0, 0.0]);
    check(exponential_schedule(8.0, 0.5), [8.0, 4.0, 2.0, 1.0, 0.5, 0.25]);
    check(step_schedule(8.0, 0.5, 1), [8.0, 4.0, 2.0, 1.0, 0.5, 0.25]);
    check(step_schedule(8.0, 0.5, 2), [8.0, 8.0, 4.0, 4.0, 2.0, 2.0]);
    check(warmup_schedule(2, cosine_schedule(4.0, 3)), [2.0, 4.0, 4.0, 3.0, 1.0, 0.0]);
    check(|revision: &Tensor| select(revision.less(2), 1, revision), [1.0, 1.0, 2.0, 3.0, 4.0, 5.0]);
}

#[test]
fn a_users_own_descent_compiles_and_is_recorded_only_at_the_start() {
    // Its velocity starts as a plain 0, and takes its shape from the first gradient.
    let own = gradient_descent(
        |p| [p.clone(), 0.into()],
        |[p, _]| p.clone(),
        |[p, v], g| [p + (0.9 * v - 0.01 * g), 0.9 * v - 0.01 * g],
    );
    let (calls, start) = (RefCell::new(0), [tensor![1, 2], 3.into()]);
    let obj = |theta: &[Tensor]| {
        *calls.borrow_mut() += 1;
        sqr(&(&theta[0] - &theta[1]))
    };
    let got = own.compiled().fit(obj, &start, 50);
    assert!(calls.take() <= 4, "for each of the two shapes of its state, once and then as a check");
    for want in [own.fit(obj, &start, 50), velocity_gradient_descent(0.01, 0.9).fit(obj, &start, 50)] {
        assert_close!(got[0], want[0]);
        assert_close!(got[1], want[1]);
    }
}

#[test]
fn each_revision_gets_its_own_key() {
    let key = Key::new(5);
    let want = (0..4).map(|n| key.at(n).uniform([]).item()).collect_vec();
    for descent in both(naked_gradient_descent(0.1)) {
        let revisions = descent.revisions_keyed(|_, key| key.uniform([]), &[0.into()], &key);
        assert_eq!(revisions.take(4).map(|revision| revision.loss()).collect_vec(), want);
    }
}

#[test]
fn an_epoch_meets_each_row_once_in_a_fresh_order() {
    // The loss spells out the batch's three rows as digits, and is infinite if an x has left its y.
    let spell = |xs: &Tensor, ys: &Tensor| {
        let digits = dot(xs, &tensor![100, 10, 1]) / xs.equal(-ys).min(..);
        move |_: &[Tensor]| digits.clone()
    };
    let rows = Tensor::arange(0, 10, 1);
    let obj = epoch_obj(spell, &rows, &-&rows, 3);
    let [compiled, eager] = both(naked_gradient_descent(0.1)).map(|descent| {
        let revisions = descent.revisions_keyed(&obj, &[], &Key::new(1));
        revisions.take(20).map(|revision| format!("{:03}", revision.loss())).join("").into_bytes()
    });
    assert_eq!(compiled, eager);
    assert_eq!(eager.chunks(10).unique().count(), 6);
    assert!(eager.chunks(10).all(|epoch| epoch.iter().sorted().eq(b"0123456789")));
}

#[test]
fn divergence_names_its_revision_and_keeps_the_last_finite_theta() {
    let (obj, start) = a_line();
    for descent in both(naked_gradient_descent(0.1)) {
        let first_bad =
            descent.revisions(&obj, &start).find(|revision| !revision.loss().is_finite()).unwrap();
        let named = format!("at revision {}", first_bad.number());
        refused!(descent.fit(&obj, &start, 1000), "fit:", &named, "smaller alpha");
        let error = descent.try_fit(&obj, &start, 1000).unwrap_err();
        assert_eq!(error.revision(), first_bad.number());
        assert_eq!(error.theta(), descent.fit(&obj, &start, error.revision() - 1));
        assert!(error.theta().iter().all(|parameter| parameter.item().is_finite()));
    }
}

#[test]
fn a_theta_that_overflows_under_a_finite_loss_is_caught() {
    let (obj, start) = (|theta: &[Tensor]| -theta[1].minimum(f32::MAX), [0.into(), Tensor::from([0_f32])]);
    for descent in both(naked_gradient_descent(1e36)) {
        refused!(descent.fit(obj, &start, 1000), "fit: parameter 1 is no longer finite at revision 341");
        refused!(descent.fit(obj, &start, 341), "fit:", "revision 341");
    }
}

#[test]
fn a_fault_at_the_start_is_not_blamed_on_alpha() {
    let bad_data = l2_loss(line)(&tensor![1, NAN], &tensor![1, 2]);
    let (obj, start) = a_line();
    for descent in both(naked_gradient_descent(0.01)) {
        let panics = [
            (panic_of(|| descent.fit(&bad_data, &start, 9)), "the loss is NaN at revision 1"),
            (panic_of(|| descent.fit(|theta| sqrt(&theta[0]), &start, 9)), "no finite slope"),
            (panic_of(|| descent.fit(&obj, &[0.into(), INF.into()], 0)), "parameter 1 of the starting theta"),
        ];
        for (panic, cause) in panics {
            assert!(!panic.says(&["fit:", cause]).text.contains("alpha"));
        }
    }
}

#[test]
fn a_loss_of_nan_says_whether_the_data_holds_nan() {
    let (whole, gappy, start) = (tensor![1, 2, 3], tensor![1, NAN, NAN], [0.into(), 0.into()]);
    let (rooted, key) = (|xs: &Tensor, theta: &[Tensor]| sqrt(&(line(xs, theta) - 1)), Key::new(1));
    let late = Tensor::ones([200]).updated(7, NAN);
    for descent in both(naked_gradient_descent(0.01)) {
        let holds = "fit: the loss is NaN at revision 1, and the data holds NaN: 2 in a tensor of shape [3]";
        refused!(descent.fit(l2_loss(line)(&gappy, &whole), &start, 9), holds, "drop_missing");
        refused!(descent.fit(l2_loss(line)(&whole, &gappy), &start, 9), holds);
        refused!(
            descent.fit(l2_loss(rooted)(&whole, &whole), &start, 9),
            "fit:",
            "but the data holds no NaN"
        );
        let batches = epoch_obj(l2_loss(line), &late, &Tensor::ones([200]), 2);
        refused!(
            descent.fit_keyed(&batches, &start, 100, &key),
            "fit:",
            "holds NaN: 1 in a tensor of shape [200]"
        );
        refused!(descent.fit(|theta| &theta[0] * NAN, &start, 9), "fit:", "look for NaN in the data");
    }
    let looks = |theta: &[Tensor]| (&gappy * &theta[0]).sum(..) * theta[1].detach().item();
    refused!(naked_gradient_descent(0.01).fit(looks, &start, 9), "fit:", "look for NaN in the data");
}

#[test]
fn grid_search_moves_past_divergence_and_stops_at_the_first_good_theta() {
    let ((obj, start), tried) = (a_line(), RefCell::new(Vec::new()));
    let train = |h: &little_tensor::Hyperparameters| {
        tried.borrow_mut().push((h["alpha"], h["revs"]));
        naked_gradient_descent(h["alpha"]).try_fit(&obj, &start, h["revs"] as usize)
    };
    let grid: [(&str, &[f64]); 2] = [("alpha", &[0.1, 0.01, 0.001]), ("revs", &[1.0, 1000.0])];
    let (_, theta) = grid_search(&grid, train, |theta| obj(theta) < 0.2).unwrap();
    assert_eq!(tried.take(), [(0.1, 1.0), (0.1, 1000.0), (0.01, 1.0), (0.01, 1000.0)]);
    assert_close!(theta[0], 1.05, 1e-4);
    assert_eq!((grid_search(&grid, train, |_| false), tried.take().len()), (None, 6));
}

#[test]
fn history_is_kept_only_on_request_and_earlier_revisions_keep_theirs() {
    let (obj, start) = a_line();
    for descent in both(naked_gradient_descent(0.01)) {
        assert_eq!(descent.revisions(&obj, &start).run(5).history(), None);
        let all = descent.revisions(&obj, &start).with_history().take(300).collect_vec();
        assert!(all[299].history().unwrap().iter().copied().eq(all.iter().map(|revision| revision.loss())));
        assert_eq!(all[9].history().unwrap().len(), 10);
        assert_close!(all[10].loss(), obj(all[9].theta()));
    }
}

#[test]
fn a_resumed_run_has_the_bits_of_an_unbroken_one() {
    let key = Key::new(2);
    let obj = epoch_obj(l2_loss(plane), &key.at(0).normal([10, 3]), &key.at(1).normal([10]), 4);
    let start = [Tensor::zeros([3]), 0.into()];
    for descent in both(adamw_gradient_descent(cosine_schedule(0.1, 30), 0.9, 0.99, 0.01)) {
        let run = |revs| descent.revisions_keyed(&obj, &start, &key).with_history().run(revs);
        for pause in [0, 13] {
            let (resumed, unbroken) =
                (descent.resume_keyed(&obj, &run(pause), &key).run(30 - pause), run(30));
            assert_eq!((resumed.number(), resumed.theta()), (30, unbroken.theta()));
            assert_eq!(resumed.history(), unbroken.history());
        }
    }
}

#[test]
fn only_an_optimisers_averages_flush_denormals() {
    let tiny = Tensor::full([40], 1e-40_f32);
    gives(|x| (&x[0] * 0.5 + 0).greater(0), std::slice::from_ref(&tiny), Tensor::ones([40]));
    for descent in both(adam_gradient_descent(0.1, 0.9, 0.99)) {
        assert_eq!(descent.fit(|theta| 0.0 * &theta[0], std::slice::from_ref(&tiny), 3)[0], tiny);
    }
}

#[test]
fn what_no_gradient_reaches_is_left_alone() {
    let start = [tensor![1, 2], tensor![3, 4], 5.into(), tensor![6]];
    let through = compile2(|reached, frozen| sqr(reached) + frozen.detach());
    let obj = |theta: &[Tensor]| through(&theta[0], &theta[1]) + theta[2].less(0);
    for descent in both(adamw_gradient_descent(0.01, 0.9, 0.999, 0.1)) {
        let theta = descent.fit(obj, &start, 300);
        assert!(theta[0].max(..) < 1);
        assert_eq!(theta[1..], start[1..]);
    }
    // Momentum does not carry a parameter on once it is frozen.
    for descent in both(velocity_gradient_descent(0.01, 0.9)) {
        let moving = descent.revisions(|theta| sqr(&theta[0]) + sqr(&theta[1]), &start).run(5);
        assert_eq!(descent.resume(obj, &moving).run(5).theta()[1], moving.theta()[1]);
    }
}

#[test]
fn a_fault_that_does_not_come_again_is_still_reported() {
    // The loss is NaN, or only its gradient, at one call.
    let faults: [Unary; 2] = [|p| p * NAN, |p| (p - p.detach()).sqrt()];
    for (fault, bad) in faults.into_iter().cartesian_product([1, 2, 200, 256, 257, 300]) {
        let calls = RefCell::new(0);
        let obj = |theta: &[Tensor]| match calls.replace_with(|calls| *calls + 1) + 1 == bad {
            true => fault(&theta[0]),
            false => sqr(&theta[0]),
        };
        let revisions = || naked_gradient_descent(0.01).revisions(obj, &[1.into()]);
        for watched in [false, true] {
            calls.take();
            let run =
                if watched { revisions().with_progress(300).try_run() } else { revisions().try_run(300) };
            let error = run.unwrap_err();
            assert!((bad..=bad + 1).contains(&error.revision()) && error.theta()[0].item().is_finite());
            assert!(error.to_string().contains("reads something that changes"), "{error}");
        }
    }
}
