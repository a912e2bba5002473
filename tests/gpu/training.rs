//! Descents whose theta is on a GPU.

use little_tensor::prelude::*;

use crate::{GPUS, moved};

/// Points, their classes, a network and its first theta.
fn problem() -> (Tensor, Tensor, Block, Vec<Tensor>) {
    let xs = Key::new(1).normal([256, 2]).cast(DType::F32);
    let net = stack_blocks([dense_block(2, 16), linear_block(16, 2)]);
    let start = cast_theta(&init_theta(net.shapes(), &Key::new(2)), DType::F32);
    (xs.clone(), Tensor::one_hot_as(argmax(&xs), 2, DType::F32), net, start)
}

#[test]
fn a_descent_follows_that_on_the_cpu_and_repeats_to_the_bit() {
    let (xs, ys, net, start) = problem();
    let obj = sampling_obj(softmax_cross_entropy_loss(net.target()), &xs, &ys, 32);
    let eager = adamw_gradient_descent(warmup_schedule(5, cosine_schedule(0.02, 70)), 0.9, 0.999, 0.01);
    for descent in [eager.compiled(), eager] {
        let fit = |start: &[Tensor]| descent.fit_keyed(&obj, start, 70, &Key::new(3));
        let here = fit(&start);
        for gpu in &*GPUS {
            let there = fit(&moved(&start, gpu));
            assert!(there.iter().all(|parameter| parameter.is_on(gpu)));
            there.iter().zip(&here).for_each(|(got, want)| assert_close!(got, want, 1e-3));
            assert_eq!(there, fit(&moved(&start, gpu)));
            assert!(accuracy(model(net.target(), &there), &xs, &ys) > 0.95);
        }
    }
}

#[test]
fn a_compiled_descent_moves_only_its_clocks_and_losses() {
    let ((xs, ys, net, start), gpu) = (problem(), GPUS[0].portable().unwrap());
    let obj = sampling_obj(softmax_cross_entropy_loss(net.target()), &xs, &ys, 32);
    let mut revisions = adam_gradient_descent(0.01, 0.9, 0.999).compiled().revisions_keyed(
        obj,
        &moved(&start, &gpu),
        &Key::new(3),
    );
    revisions.nth(255);
    let before = gpu.moved_bytes();
    revisions.nth(255);
    let [up, down] = [0, 1].map(|way| gpu.moved_bytes()[way] - before[way]);
    // One parameter has 128 bytes, and a batch has 512.
    assert!(up <= 256 * 24 && down <= 256 * 17, "{up} bytes went up, and {down} came down");
}

#[test]
fn a_long_descent_stays_in_flat_memory() {
    let gpu = GPUS[0].portable().unwrap();
    let [xs, ys] = [tensor![0, 1, 2], tensor![1, 3, 5]].map(|t| t.cast(DType::F32));
    let start = moved(&cast_theta(&[0.into(), 0.into()], DType::F32), &gpu);
    let mut revisions = naked_gradient_descent(0.01).compiled().revisions(l2_loss(line)(&xs, &ys), &start);
    revisions.nth(2047);
    let (held, count) = (gpu.held_bytes(), if gpu.is_software() { 8192 } else { 102_400 });
    assert_close!(revisions.nth(count - 1).unwrap().theta()[0], 2);
    assert_eq!(gpu.held_bytes(), held);
}

#[test]
fn divergence_is_found_at_the_same_revision() {
    let (descent, start) = (naked_gradient_descent(3.0).compiled(), [tensor![1].cast(DType::F32)]);
    let revision =
        |start: &[Tensor]| descent.try_fit(|theta| theta[0].sqr(), start, 300).unwrap_err().revision();
    assert_eq!(revision(&moved(&start, &GPUS[1])), revision(&start));
}

#[test]
fn a_checkpoint_from_a_gpu_resumes_on_it() {
    let ((xs, ys, net, start), gpu) = (problem(), &GPUS[0]);
    let (xs, path) = (xs.to(gpu), std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("gpu.safetensors"));
    let (obj, adam) = (
        softmax_cross_entropy_loss(net.target())(&xs, &ys),
        adam_gradient_descent(0.01, 0.9, 0.999).compiled(),
    );
    little_tensor::io::save_checkpoint(&path, &adam.revisions(&obj, &moved(&start, gpu)).run(16)).unwrap();
    let resumed = adam.resume(&obj, &little_tensor::io::load_checkpoint(&path).unwrap().to(gpu)).run(16);
    assert!(resumed.theta()[0].is_on(gpu));
    assert_eq!(resumed.theta(), adam.fit(&obj, &moved(&start, gpu), 32));
}
