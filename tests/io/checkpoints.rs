//! Parameters and descents, saved and brought back.

use little_tensor::prelude::*;
use little_tensor::{Revision, io};

use super::scratch::{Scratch, assert_refused, safetensors};

/// Saved by the first release. Every later one must open them, so they are never written again.
const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/io/format-1");

fn mixed_theta() -> Vec<Tensor> {
    vec![
        tensor![[1, 2, 3], [4, 5, 6]].cast(DType::F32).t(),
        tensor![0.1, -0.0],
        Tensor::from(0.1),
        Tensor::from(7),
        Tensor::from(0.1).cast(DType::F64),
        Tensor::from(vec![i64::MAX]),
        Tensor::zeros([0, 2]),
    ]
}

#[track_caller]
fn assert_is_mixed_theta(theta: &[Tensor]) {
    assert_eq!(theta, mixed_theta());
    let types_beside = |theta: &[Tensor], dtype| {
        theta.iter().map(|t| (t * tensor![1].cast(dtype)).dtype()).collect::<Vec<_>>()
    };
    for dtype in [DType::F32, DType::I64] {
        assert_eq!(types_beside(theta, dtype), types_beside(&mixed_theta(), dtype));
    }
}

#[test]
fn theta_comes_back_with_its_types_and_its_plain_numbers() {
    let scratch = Scratch::new();
    io::save_theta(scratch.path("run.ckpt"), &mixed_theta()).unwrap();
    assert_is_mixed_theta(&io::load_theta(scratch.path("run.ckpt")).unwrap());
    io::save_theta(scratch.path("none.safetensors"), &[]).unwrap();
    assert!(io::load_theta(scratch.path("none.safetensors")).unwrap().is_empty());
}

#[test]
fn theta_of_format_1_still_opens() {
    assert_is_mixed_theta(&io::load_theta(format!("{FORMAT_1}/theta.safetensors")).unwrap());
}

#[test]
fn a_foreign_newer_or_incomplete_file_is_refused() {
    let scratch = Scratch::new();
    let load = |metadata: &str| {
        let entry = r#""theta.1":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}"#;
        let header = format!(r#"{{"__metadata__":{{{metadata}}},{entry}}}"#);
        io::load_theta(scratch.file("t.safetensors", safetensors(&header, &[1])))
    };
    assert_refused(load(r#""format":"pt""#), &["load_named"]);
    assert_refused(load(r#""little-tensor.format":"2""#), &["\"2\"", "update"]);
    assert_refused(load(r#""little-tensor.format":"1""#), &["theta.0", "missing"]);
    assert_refused(load(r#""little-tensor.format":"1","little-tensor.plain.theta.1":"float""#), &["plain"]);
    assert_refused(io::save_theta(scratch.path("theta.npz"), &[]), &[".safetensors"]);
}

/// A line through noisy points, with an `F32` slope and a plain intercept.
fn noisy_loss(theta: &[Tensor], key: &Key) -> Tensor {
    let xs = key.normal([8, 3]).cast(DType::F32);
    sqr(&((&xs * &theta[0]).sum(-1) + &theta[1] - xs.sum(-1))).sum(..)
}

fn start() -> [Tensor; 2] {
    [tensor![0.5, -1, 2].cast(DType::F32), 0.25.into()]
}

fn bits(revision: &Revision) -> impl PartialEq + std::fmt::Debug + use<> {
    let of = |t: &Tensor| (t.dtype(), t.to_vec::<f64>().into_iter().map(f64::to_bits).collect::<Vec<_>>());
    let theta: Vec<_> = revision.theta().iter().map(of).collect();
    (revision.number(), revision.loss().to_bits(), theta, revision.history().cloned())
}

#[test]
fn a_resumed_run_gives_the_same_bits_as_an_unbroken_one() {
    let (scratch, key) = (Scratch::new(), Key::new(3));
    let path = scratch.path("run.safetensors");
    for descent in
        [adam_gradient_descent(0.05, 0.9, 0.999), adam_gradient_descent(0.05, 0.9, 0.999).compiled()]
    {
        let run = descent.revisions_keyed(noisy_loss, &start(), &key).with_history();
        let unbroken: Vec<_> = run.take(20).collect();
        for stop in [0, 7] {
            io::save_checkpoint(&path, &unbroken[stop]).unwrap();
            assert_eq!(io::load_theta(&path).unwrap(), unbroken[stop].theta());
            let mut resumed = descent.resume_keyed(noisy_loss, &io::load_checkpoint(&path).unwrap(), &key);
            for expected in &unbroken[stop + 1..] {
                assert_eq!(bits(&resumed.next().unwrap()), bits(expected));
            }
        }
    }
}

#[test]
fn a_checkpoint_of_format_1_still_resumes() {
    let obj = |theta: &[Tensor]| (sqr(&theta[0]) + sqr(&theta[1])).sum(..);
    let descent = adam_gradient_descent(0.05, 0.9, 0.999);
    let saved = io::load_checkpoint(format!("{FORMAT_1}/checkpoint.safetensors")).unwrap();
    assert_eq!((saved.number(), saved.history().unwrap().len()), (5, 5));
    let resumed = descent.resume(obj, &saved).nth(4).unwrap();
    let unbroken = descent.revisions(obj, &start()).nth(9).unwrap();
    for (resumed, unbroken) in resumed.theta().iter().zip(unbroken.theta()) {
        assert_close!(resumed, unbroken);
    }
    assert_refused(io::load_checkpoint(format!("{FORMAT_1}/theta.safetensors")), &["load_theta"]);
}

#[test]
fn a_checkpoint_resumes_only_under_its_own_kind_of_descent() {
    let (scratch, obj) = (Scratch::new(), |theta: &[Tensor]| sqr(&theta[0]));
    let kinds = |alpha: f64| {
        [
            velocity_gradient_descent(alpha, 0.9),
            rms_gradient_descent(alpha, 0.9),
            gradient_descent(
                |p| [p.clone(), p.clone()],
                |[p, _]| p.clone(),
                move |[p, q], g| [p - alpha * g, q + p],
            ),
            adam_gradient_descent(alpha, 0.9, 0.99),
            adamw_gradient_descent(alpha, 0.9, 0.99, 0.1),
        ]
    };
    for (made_by, descent) in kinds(0.01).into_iter().enumerate() {
        io::save_checkpoint(scratch.path("run.ckpt"), &descent.revisions(obj, &start()).run(3)).unwrap();
        let saved = io::load_checkpoint(scratch.path("run.ckpt")).unwrap();
        for (resumed_by, descent) in kinds(0.001).into_iter().enumerate() {
            let resume =
                std::panic::AssertUnwindSafe(|| descent.compiled().resume(obj, &saved).run(1).number());
            assert_eq!(std::panic::catch_unwind(resume).ok(), (made_by == resumed_by).then_some(4));
        }
    }
}

#[test]
fn a_checkpoint_keeps_names_and_holds_a_frozen_parameter_once() {
    let (scratch, key) = (Scratch::new(), Key::new(3));
    let path = scratch.path("run.safetensors");
    let theta = [tensor![1, 2].cast(DType::BF16), tensor![0, 0].cast(DType::F32)];
    let obj = |theta: &[Tensor], x: &Tensor, key: &Key| (&theta[0] * x - &theta[1] + key.normal([2])).sqr();
    let batches = |first: usize| (first..9).map(|n| tensor![n]);
    let adam = adam_gradient_descent(0.05, 0.9, 0.999).freezing([0]).clipped(1.0).compiled();
    let run = || adam.with_names(["body", "head"]).revisions_batches(obj, &theta, batches(0), &key);
    io::save_checkpoint(&path, &run().run(4)).unwrap();
    assert_eq!(io::load_named(&path).unwrap().keys().filter(|name| name.starts_with("state.")).count(), 3);

    let saved = io::load_checkpoint(&path).unwrap();
    let resumed = adam.resume_batches(obj, &saved, batches(saved.number()), &key).last().unwrap();
    assert_eq!(bits(&resumed), bits(&run().last().unwrap()));
    assert_eq!(resumed.named()["body"], theta[0]);
    let swapped = || drop(adam.with_names(["head", "body"]).resume_batches(obj, &saved, [], &key));
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(swapped)).is_err());
}
