//! The answers do not depend on the instruction set, and their bits do not depend on the threads.

use std::env;
use std::process::Command;

use little_tensor::prelude::*;

use crate::support::{about, same};

/// The level is read once in a process, so the laws that reach the kernels run again in a child.
fn laws_hold_at(level: &str) {
    let child = Command::new(env::current_exe().unwrap())
        .args(["sizes::", "accuracy::", "random::", "oracle::", "operations::f32", "operations::gradients"])
        .env("LITTLE_TENSOR_SIMD", level)
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&child.stdout);
    assert!(child.status.success(), "at level {level}, {}:\n{report}", child.status);
    assert!(report.contains("test sizes::"), "no law ran:\n{report}");
}

#[test]
fn the_laws_hold_without_vectors() {
    laws_hold_at("scalar");
}

/// On a processor that lacks it, this is the best level once more.
#[cfg(target_arch = "x86_64")]
#[test]
fn the_laws_hold_with_avx2() {
    laws_hold_at("avx2");
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    let results = |threads: usize| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let draw = |k: usize, shape: &[usize]| Key::new(5).at(k).normal(shape).cast(DType::F32);
            let (x, w, images) = (draw(0, &[1501, 403]), draw(1, &[67, 403]), draw(2, &[9, 3, 40, 40]));
            let (long, kernel) = (x.reshape([-1]), draw(3, &[8, 3, 3, 3]));
            let layer = |t: &[Tensor]| dot_2_1(&t[1], &t[0]).tanh().log_softmax();
            let convolved =
                |t: &[Tensor]| sqr(&t[0].conv2d(&t[1], [1, 1], [1, 1]).max_pool2d([2, 2], [2, 2]));
            let rows = Key::new(6).integers(0..67, [3000]);
            [
                vec![x.sum(..), x.sum(0), x.sum(1), x.var(0, 1), x.cumsum(0), x.softmax(), dot(&long, &long)],
                vec![x.t().matmul(&x), long.reshape([-1, 13]).t().matmul(&long.reshape([-1, 13]))],
                gradient_of(layer, &[x.clone(), w.clone()]),
                compile(|t| gradient_of(layer, t))(&[x.clone(), w.clone()]),
                gradient_of(convolved, &[images, kernel]),
                gradient_of(|t| t[0].trefs(&rows) * draw(4, &[3000, 403]), &[w]),
                vec![Key::new(7).dropout(&x, 0.3), Key::new(8).permutation(300_000), x],
            ]
            .concat()
        })
    };
    let alone = results(1);
    for threads in [2, 5] {
        for (k, (got, want)) in results(threads).iter().zip(&alone).enumerate() {
            about(format_args!("result {k} on {threads} threads"), || same(got, want)).unwrap();
        }
    }
}
