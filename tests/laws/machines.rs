//! The answers do not depend on the instruction set, and their bits do not depend on the threads.

use std::env;
use std::process::Command;

use fearless_simd::Level;
use little_tensor::prelude::*;

use crate::support::{about, same};

/// The level is read once in a process, so the laws that reach the kernels run again in a child.
fn laws_hold_at(level: &str) {
    let child = Command::new(env::current_exe().unwrap())
        .args(["sizes::", "accuracy::", "random::", "oracle::", "operations::f32", "operations::gradients"])
        .args(["science::order", "science::functions", "science::factorisations::eigen"])
        .args(["spread::", "halves::", "layers::", "long_sums::long_f32", "machines::the_level"])
        .env("LITTLE_TENSOR_SIMD", level)
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&child.stdout);
    assert!(child.status.success(), "at level {level}, {}:\n{report}", child.status);
    assert!(report.contains("test sizes::"), "no law ran:\n{report}");
    assert!(
        report.contains("the_level_asked_for_is_the_one_that_runs"),
        "the level was not checked:\n{report}"
    );
}

/// The `f32` numbers in a vector of the kernels that run, or 1 if they compute a number at a time.
fn lanes_in_use() -> usize {
    // Only the loops of single numbers round every `exp` correctly.
    let x = Tensor::linspace(-5, 5, 1000).cast(DType::F32);
    if x.exp() == x.cast(DType::F64).map(f64::exp).cast(DType::F32) {
        return 1;
    }
    // A sum adds vectors first. So a huge number swallows its neighbour, unless it is cancelled in its own lane.
    let shares_a_lane = |&apart: &usize| {
        let mut row = vec![0_f32; 32];
        (row[0], row[1], row[apart]) = (1e30, 1.0, -1e30);
        Tensor::from(row).sum(0) == 1
    };
    [2, 4, 8, 16].into_iter().find(shares_a_lane).expect("a vector has 16 lanes at most")
}

fn most_lanes() -> usize {
    match Level::new() {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512(_) => 16,
        #[cfg(target_arch = "x86_64")]
        Level::Avx2(_) => 8,
        #[cfg(target_arch = "aarch64")]
        Level::Neon(_) => 4,
        _ => 1,
    }
}

#[test]
fn the_level_asked_for_is_the_one_that_runs() {
    let best = most_lanes();
    let asked = match env::var("LITTLE_TENSOR_SIMD").as_deref() {
        Ok("scalar") => 1,
        Ok("avx2") => 8,
        _ => best,
    };
    assert_eq!(lanes_in_use(), asked.min(best));
}

#[test]
fn the_laws_hold_at_each_lesser_level() {
    std::thread::scope(|scope| {
        if most_lanes() > 8 {
            scope.spawn(|| laws_hold_at("avx2"));
        }
        laws_hold_at("scalar");
    });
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
                gradient_of(
                    convolved,
                    &[draw(5, &[7, 23, 24, 40]).permute([0, 3, 1, 2]), draw(6, &[72, 40, 3, 3])],
                ),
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
