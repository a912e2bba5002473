//! What `compile` does not allocate, as a counting allocator sees it.
//!
//! The library reuses freed blocks, which the allocator never hears of. So each test also shows that the eager
//! form is seen to allocate.

use std::alloc::System;
use std::sync::{Mutex, PoisonError};

use little_tensor::prelude::*;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// The allocator counts for all threads, so the tests take turns.
static TURN: Mutex<()> = Mutex::new(());

fn bytes_allocated<T>(work: impl FnOnce() -> T) -> (usize, T) {
    let region = Region::new(ALLOCATOR);
    let result = work();
    (region.change().bytes_allocated, result)
}

fn draw(seed: u64, shape: &[usize]) -> Tensor {
    Key::new(seed).normal(shape).cast(DType::F32)
}

type Function<'a> = &'a dyn Fn(&[Tensor]) -> Tensor;

/// Compiled in any order, `lifted` allocates a fraction of the `temporary` numbers that `broadcast` does,
/// and gives the value and gradient of `built_in`.
fn needs_no_temporary(temporary: usize, [lifted, broadcast, built_in]: [Function; 3], x: &[Tensor]) {
    let temporary = temporary * size_of::<f32>();
    // Through `tanh`, each result has a gradient of its own, which cannot be folded away.
    let slopes = |f: Function, x: &[Tensor]| gradient_of(|x| (f(x) / 100).tanh(), x);
    let (value, gradient) = (vec![built_in(x)], slopes(built_in, x));
    for (name, (bytes, got), want) in [
        ("forward", bytes_allocated(|| vec![compile(lifted)(x)]), &value),
        ("gradient_of over compile", bytes_allocated(|| slopes(&compile(lifted), x)), &gradient),
        ("compile over gradient_of", bytes_allocated(|| compile(|x| slopes(lifted, x))(x)), &gradient),
    ] {
        assert!(bytes < temporary / 4, "{name} allocated {bytes} bytes, and the temporary has {temporary}");
        got.iter().zip(want).for_each(|(got, want)| assert_close!(got, want, 1e-3));
    }
    // This comes last, since the pool may keep its block.
    assert!(bytes_allocated(|| broadcast(x)).0 >= temporary, "the pool hid a temporary of this size");
}

#[test]
fn all_pairs_of_distances_need_no_temporary() {
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let all_pairs = ext2(ext2(|p, q| sum(&sqr(&(p - q))), 1, 1), 1, 2);
    let expanded = |x: &[Tensor]| sqr(&x[0]).sum(keep(1)) + sum(&sqr(&x[1])) - 2 * x[0].matmul(&x[1].t());
    needs_no_temporary(
        1000 * 1000 * 64,
        [&|x| all_pairs(&x[0], &x[1]), &|x| sum(&(x[0].unsqueeze(1) - &x[1])), &expanded],
        &[draw(0, &[1000, 64]), draw(1, &[1000, 64])],
    );
}

#[test]
fn a_dense_layer_written_with_ext_needs_no_temporary() {
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let dots = ext2(ext2(|w, t| sum(&(w * t)), 1, 1), 2, 1);
    needs_no_temporary(
        256 * 256 * 784,
        [&|x| dots(&x[1], &x[0]) + &x[2], &|x| sum(&star_2_1(&x[1], &x[0])), &|x| linear(&x[0], &x[1..])],
        &[draw(0, &[256, 784]), draw(1, &[256, 784]), draw(2, &[256])],
    );
}

#[test]
fn a_replay_allocates_only_its_results() {
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    // More layers are alive at once than the pool has blocks for.
    let deep = |x: &[Tensor]| {
        let layers = std::iter::successors(Some(x[0].clone()), |t| Some(t.matmul(&x[1]).softmax()));
        let layers: Vec<Tensor> = layers.take(40).collect();
        layers.iter().rev().fold(x[0].clone(), |product, layer| product.matmul(layer))
    };
    let (compiled, x) = (compile(deep), [draw(0, &[24, 24]), draw(1, &[24, 24])]);
    // The results are kept, so that the pool soon has no block left for the next.
    let usual = |f: Function| {
        let call = |_| {
            let region = Region::new(ALLOCATOR);
            let result = f(&x);
            (region.change(), result)
        };
        let mut calls: Vec<_> = (0..41).map(call).collect();
        calls.sort_by_key(|(stats, _)| stats.bytes_allocated);
        calls[20].0
    };
    let (eager, replay, result) = (usual(&deep), usual(&compiled), x[0].bytes());
    assert!(eager.allocations > 20, "{eager:?}");
    assert!(replay.allocations == 1 && (result..2 * result).contains(&replay.bytes_allocated), "{replay:?}");
}

#[test]
fn attention_written_by_hand_stores_no_scores() {
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let (heads, len) = (9, 2000);
    let attend = |x: &[Tensor]| {
        let places = Tensor::arange_as(0, len, 1, DType::F32);
        let scores =
            select(places.less_equal(places.unsqueeze(1)), x[0].matmul(&x[1].t()), f64::NEG_INFINITY);
        scores.softmax().matmul(&x[2])
    };
    let (x, scores) =
        ([0, 1, 2].map(|seed| draw(seed, &[heads, len, 8])), heads * len * len * size_of::<f32>());
    // Each thread has a megabyte or so of scratch memory, so their number must not depend on the machine.
    let two = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let (bytes, got) = bytes_allocated(|| two.install(|| compile(attend)(&x)));
    assert!(bytes < scores / 4, "it allocated {bytes} bytes, and the scores have {scores}");
    assert_close!(
        got,
        x[0].attention(&x[1], &x[2], Attention { causal: true, scale: Some(1.0), mask: None }),
        1e-3
    );
}

#[test]
fn a_large_step_keeps_the_arguments_of_its_activations_and_not_their_results() {
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let (layers, rows, width) = (7, 1500, 1100);
    let loss = |x: &[Tensor]| (0..layers).fold(x[0].clone(), |t, _| t.matmul(&x[1]).gelu()).sqr().mean(..);
    let (slopes, x) =
        (|x: &[Tensor]| gradient_of(loss, x), [draw(0, &[rows, width]), draw(1, &[width, width]) / 20]);
    let two = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let (bytes, got) = bytes_allocated(|| two.install(|| compile(slopes)(&x)));
    // Each layer has an argument, a share of the normal distribution, and a result.
    let all = 3 * layers * x[0].bytes();
    assert!(bytes < all * 3 / 4, "it allocated {bytes} bytes, and the activations have {all}");
    for (got, want) in got.iter().zip(slopes(&x)) {
        assert_close!(got / want.abs().max(..), &want / want.abs().max(..), 1e-4);
    }
}

#[test]
fn the_gradient_of_a_loop_over_a_large_batch_stacks_only_its_states() {
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let (turns, x) = (70, [draw(0, &[3000, 40]), draw(1, &[40, 40]) / 300]);
    let loss = |x: &[Tensor]| {
        scan(|at, _| (at + at.matmul(&x[1]), ()), &x[0], &Tensor::zeros([turns])).0.sqr().mean(..)
    };
    let two = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let (bytes, _) = bytes_allocated(|| two.install(|| compile(|x| gradient_of(loss, x))(&x)));
    let stack = turns * x[0].bytes();
    assert!((stack..stack * 3 / 2).contains(&bytes), "it allocated {bytes} bytes, and a stack has {stack}");
}
