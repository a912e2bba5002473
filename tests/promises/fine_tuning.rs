//! Descents that freeze, except and clip, that take their batches from outside, or that a user steps.

use std::cell::Cell;
use std::sync::mpsc::channel;

use itertools::Itertools;
use little_tensor::prelude::*;

use crate::support::{NAN, panic_of};

type Batch = (Tensor, Tensor);

fn batch(n: usize) -> Batch {
    let xs = Key::new(n as u64).normal([if n == 6 { 3 } else { 8 }, 2]);
    (xs.clone(), xs.sum(keep(-1)))
}

fn obj(theta: &[Tensor], (xs, ys): &Batch, key: &Key) -> Tensor {
    (linear(&key.dropout(xs, 0.1), theta) - ys).sqr().mean(..)
}

fn start() -> [Tensor; 2] {
    [tensor![[0.5, -1]], tensor![2]]
}

fn adamw(alpha: f64, decay: f64) -> Descent<'static> {
    adamw_gradient_descent(alpha, 0.9, 0.999, decay)
}

fn both(descent: Descent<'static>) -> [Descent<'static>; 2] {
    [descent.compiled(), descent]
}

#[test]
fn groups_and_clipping_follow_pytorch() {
    let theta = [tensor![[1, 2], [3, 4]], tensor![1, -1], tensor![2, 3]];
    let obj = |theta: &[Tensor], x: &Tensor, _: &Key| linear(&(&theta[2] * x), theta).sqr().sum(..) / 100;
    for descent in both(adamw(0.1, 0.1).except([1], adamw(0.2, 0.0)).freezing([2]).clipped(2.0)) {
        let end = descent.fit_batches(obj, &theta, (0..5).map(|n| tensor![n, 1]), &Key::new(1));
        // From torch.optim.AdamW with two groups, and `clip_grad_norm_`, which cuts the last three gradients.
        assert_close!(
            end[0],
            tensor![[0.6152753367735054, 1.4199880230356337], [2.520397172151503, 3.3182790658420815]]
        );
        assert_close!(end[1], tensor![0.016250146586931496, -1.9910843671874792]);
        assert_eq!(end[2], theta[2]);
    }
}

#[test]
fn clipping_keeps_types_and_survives_a_huge_gradient() {
    for descent in both(naked_gradient_descent(1.0).clipped(5.0)) {
        let start = [tensor![0, 0].cast(DType::F32)];
        let end = descent.fit(|theta| &theta[0] * tensor![3e30, 4e30].cast(DType::F32), &start, 1);
        assert_eq!(end[0].dtype(), DType::F32);
        assert_close!(end[0], tensor![-3, -4]);
    }
}

#[test]
fn a_frozen_parameter_has_no_gradient_and_any_type() {
    let guarded = custom_gradient(Tensor::clone, |_, _| panic!("its gradient was asked for"));
    let theta = [tensor![2].cast(DType::BF16), Tensor::from([0_i64]), tensor![3], tensor![0]];
    let obj = |theta: &[Tensor]| (&theta[0] * guarded(&theta[2]).trefs(&theta[1]) - &theta[3]).sqr();
    for descent in both(naked_gradient_descent(0.25).freezing([0, 1, 2]).except([2], adamw(0.1, 0.5))) {
        let end = descent.fit(obj, &theta, 2);
        assert_eq!((&end[..3], end[0].dtype(), &end[3]), (&theta[..3], DType::BF16, &tensor![4.5]));
    }
    refused!(adamw(0.1, 0.0).fit(obj, &theta, 1), "gradient_descent:", "parameter 0", "bf16", "cast");
}

#[test]
fn frozen_statistics_stay_as_they_are() {
    let (net, xs) = (stack_blocks([batch_norm_block(2).called("body"), linear_block(2, 2)]), 5 + batch(0).0);
    let start = init_theta(net.shapes(), &Key::new(1));
    let descent = adamw(0.1, 0.1).freezing(net.places(|name, _| name.starts_with("body.")));
    let end = descent.fit_keyed(epoch_obj(net.training(l2_loss), &xs, &xs, 4), &start, 3, &Key::new(2));
    assert!(end[..4] == start[..4] && end[4] != start[4]);
}

#[test]
fn groups_that_do_not_fit_theta_are_refused() {
    let (adam, start) = (adamw(0.1, 0.0), start());
    refused!(adam.freezing([2]).start(&start), "freezing:", "parameter 2, but theta has 2");
    refused!(adam.except([5], adam.clone()).start(&start), "except:", "parameter 5");
    refused!(adam.except([0], adam.clipped(1.0)), "except:", "clipped");
    refused!(adam.clipped(0.0), "clipped:", "above 0");
    refused!(adam.with_names(["w"]).start(&start), "with_names:", "1 names");
    let saved = adam.freezing([0]).start(&start);
    refused!(adam.freezing([1]).resume(|theta| theta[0].clone(), &saved), "resume:", "1 frozen, 1 adamw");
}

#[test]
fn each_batch_is_asked_for_once_and_the_last_may_be_shorter() {
    let key = Key::new(1);
    let [compiled, eager] = both(adamw(0.1, 0.1)).map(|descent| {
        let asked = Cell::new(0);
        let batches = (0..7).inspect(|&n| assert_eq!(asked.replace(n + 1), n)).map(batch);
        let mut revisions = descent.revisions_batches(obj, &start(), batches, &key).with_history();
        assert_eq!((revisions.nth(2).unwrap().number(), asked.get()), (3, 3));
        let last = revisions.run(100);
        assert_eq!((last.number(), last.history().unwrap().len(), asked.get()), (7, 7, 7));
        assert_eq!(last.theta(), descent.fit_batches(obj, &start(), (0..7).map(batch), &key));
        assert_eq!(descent.fit_batches(obj, &start(), [], &key), start());
        let unknown_count = (0..).take_while(|&n| n < 7).map(batch);
        assert_eq!(
            descent.revisions_batches(obj, &start(), unknown_count, &key).with_progress(50).count(),
            7
        );
        last
    });
    assert_close!(compiled.theta()[0], eager.theta()[0]);
}

#[test]
fn a_compiled_descent_heeds_the_plain_parts_of_a_batch() {
    let obj = |theta: &[Tensor], weight: &f64, _: &Key| *weight * &theta[0];
    let descent = naked_gradient_descent(1.0).compiled();
    assert_eq!(descent.fit_batches(obj, &[tensor![0]], [1.0, 10.0, 1.0], &Key::new(1)), [tensor![-12]]);
}

#[test]
fn a_bad_batch_is_found_without_going_back() {
    for descent in both(adamw(0.1, 0.0).with_names(["w", "b"])) {
        let spoiled = |n| if n == 4 { (batch(n).0 * NAN, batch(n).1) } else { batch(n) };
        let error = descent.try_fit_batches(obj, &start(), (0..9).map(spoiled), &Key::new(1)).unwrap_err();
        assert_eq!(error.theta(), descent.fit_batches(obj, &start(), (0..4).map(batch), &Key::new(1)));
        assert!(error.to_string().contains("the loss is NaN at revision 5"), "{error}");
        let steep = |theta: &[Tensor], x: &Tensor, _: &Key| (&theta[1] * x).sqrt();
        let error =
            descent.try_fit_batches(steep, &start(), [tensor![1], tensor![0]], &Key::new(1)).unwrap_err();
        assert!(error.to_string().contains("parameter \"b\" is no longer finite at revision 2"), "{error}");
    }
}

#[test]
fn a_loop_of_steps_is_the_descent() {
    let (descent, key) =
        (adamw(0.1, 0.1).except([1], velocity_gradient_descent(0.1, 0.5)).clipped(0.5), Key::new(1));
    let end = (0..7).fold(descent.start(&start()), |at, n| {
        let (loss, slopes) = value_and_gradient_of(|theta| obj(theta, &batch(n), &key.at(n)), at.theta());
        descent.step_with(&at, &slopes, loss)
    });
    let want = descent.revisions_batches(obj, &start(), (0..7).map(batch), &key).last().unwrap();
    assert_eq!((end.number(), end.loss(), end.theta()), (7, want.loss(), want.theta()));
    refused!(descent.step(&end, &start()[..1]), "step:", "1 gradients for 2");
    refused!(descent.step(&end, &[tensor![1], tensor![1]]), "step:", "parameter 0 has shape [1, 2]");
}

#[test]
fn prefetch_prepares_the_next_item_on_another_thread() {
    let (made, seen) = channel();
    let mut items = prefetch((0..5).inspect(move |&n| made.send((n, std::thread::current().id())).unwrap()));
    assert_eq!(items.next(), Some(0));
    let (n, thread) = seen.iter().nth(1).unwrap();
    assert!(n == 1 && thread != std::thread::current().id());
    drop(items);
    assert_eq!(seen.iter().count(), 0, "it went on after it was dropped");
    assert_eq!(prefetch(0..5).collect_vec(), [0, 1, 2, 3, 4]);
    let broken = || prefetch((0..5).inspect(|&n| assert!(n < 3, "no such file"))).count();
    assert_eq!(panic_of(broken).text, "no such file");
}
