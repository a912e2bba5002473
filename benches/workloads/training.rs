//! Training, written as a user would: a target, a loss, `sampling_obj` and a descent.

use std::sync::Arc;

use itertools::Itertools;
use little_tensor::prelude::*;
use little_tensor::{Objective, Revisions};

use crate::kernels::{digest, tensor_of};
use crate::models::{Loss, loss_of};
use crate::serve::{Digest, Variant};
use crate::spec::{BETA, CHECKED_STEPS, MU, RATE, Spec};

type Target = fn(&Tensor, &[Tensor]) -> Tensor;

fn ext_linear(t: &Tensor, theta: &[Tensor]) -> Tensor {
    ext2(ext2(|w, t| sum(&(w * t)), 1, 1), 2, 1)(&theta[0], t) + &theta[1]
}

/// Pooled convolutions for as long as the weights are filters, then dense layers. The last gives logits.
fn classifier(dense: Target, t: &Tensor, theta: &[Tensor]) -> Tensor {
    let (w, b) = (&theta[0], &theta[1]);
    let z = match (w.rank(), t.rank()) {
        (4, _) => (t.conv2d(w, [1, 1], [1, 1]) + b.reshape([-1, 1, 1])).max_pool2d([2, 2], [2, 2]),
        (_, 4) => dense(&t.permute([0, 2, 3, 1]).reshape([t.tlen(), w.shape()[1]]), theta),
        _ => dense(t, theta),
    };
    if theta.len() == 2 { z } else { classifier(dense, &z.rectify(), &theta[2..]) }
}

fn residual_morse(t: &Tensor, theta: &[Tensor]) -> Tensor {
    let skip = |t: Tensor, theta: &[Tensor]| k_recu(2)(&t, theta) + correlate(&theta[4], &t);
    signal_avg(&theta.chunks(5).fold(t.clone(), skip), &[])
}

fn target(model: &str) -> Target {
    match model {
        "line" => line,
        "plane" => plane,
        "dense" => |t, theta| k_relu(theta.len() / 2)(t, theta),
        "morse" => |t, theta| signal_avg(&k_recu(theta.len() / 2)(t, theta), &[]),
        "residual_morse" => residual_morse,
        "classifier" => |t, theta| classifier(linear, t, theta),
        "ext_classifier" => |t, theta| classifier(ext_linear, t, theta),
        _ => panic!("no model is called `{model}`"),
    }
}

/// For weights of each rank, the axes of `[window..., inputs, outputs]` in the order that the library has them.
fn native_axes(rank: usize) -> &'static [usize] {
    [&[][..], &[0], &[1, 0], &[2, 0, 1], &[3, 2, 0, 1]][rank]
}

/// With `gpu=1`, on the best GPU.
fn placed(spec: &Spec, t: &Tensor) -> Tensor {
    match spec.number("gpu") {
        0 => t.clone(),
        #[cfg(feature = "gpu")]
        _ => t.to(&GPU),
        #[cfg(not(feature = "gpu"))]
        _ => panic!("`gpu=1` needs `--features gpu`"),
    }
}

#[cfg(feature = "gpu")]
static GPU: std::sync::LazyLock<little_tensor::Gpu> = std::sync::LazyLock::new(|| {
    let gpu = little_tensor::Gpu::open().unwrap();
    eprintln!("on {gpu}");
    gpu
});

struct Task {
    spec: Spec,
    xs: Tensor,
    ys: Tensor,
    theta: Vec<Tensor>,
}

impl Task {
    fn new(spec: &Spec) -> Task {
        let mut inputs =
            spec.shapes.iter().enumerate().map(|(seed, shape)| tensor_of(spec, shape, spec.task_input(seed)));
        let (mut xs, mut ys) = inputs.next_tuple().expect("training needs xs and ys");
        let theta = inputs.map(|p| p.permute(native_axes(p.rank())).contiguous()).collect_vec();
        if xs.rank() == 4 {
            xs = xs.permute([0, 3, 1, 2]);
        }
        if spec.has_labels() && !spec.is_classifier() {
            ys = ys.cast(DType::I64);
        } else if spec.is_classifier() {
            ys = Tensor::one_hot_as(ys.cast(DType::I64), theta[theta.len() - 1].tlen(), xs.dtype());
        }
        let (xs, ys, theta) = (xs, ys, theta).map_leaves(|t| placed(spec, t));
        Task { spec: spec.clone(), xs, ys, theta }
    }

    /// With a batch of 0, each revision sees all of `xs`.
    fn revisions(&self, way: Way, xs: &Tensor, ys: &Tensor, batch: usize) -> Revisions<'static> {
        let is_classifier = self.spec.is_classifier();
        let expectant = move |xs: &Tensor, ys: &Tensor| -> Objective<'static> {
            match way.model {
                Model::Whole(loss) => {
                    let (xs, ys) = (xs.clone(), ys.clone());
                    Box::new(move |theta| loss(&xs, &ys, theta))
                }
                Model::Target(target) if is_classifier => {
                    let losses = softmax_cross_entropy_loss(target)(xs, ys);
                    Box::new(move |theta| losses(theta).mean(..))
                }
                Model::Target(target) => l2_loss(target)(xs, ys),
            }
        };
        let descent = if self.spec.uses_adam() {
            adam_gradient_descent(RATE, MU, BETA)
        } else {
            naked_gradient_descent(RATE)
        };
        let descent = if way.is_compiled { descent.compiled() } else { descent };
        match batch {
            0 => descent.revisions(expectant(xs, ys), &self.theta),
            _ => descent.revisions_keyed(sampling_obj(expectant, xs, ys, batch), &self.theta, &Key::new(1)),
        }
    }

    fn sampled(&self, way: Way) -> Revisions<'static> {
        self.revisions(way, &self.xs, &self.ys, self.spec.number("batch"))
    }

    /// How far theta moves on the first rows, which does not depend on anyone's random numbers.
    fn check(&self, way: Way) -> Vec<Digest> {
        let rows = match self.spec.number("batch") {
            0 => 0..self.xs.tlen(),
            batch => 0..batch,
        };
        let last = self.revisions(way, &self.xs.trefs(&rows), &self.ys.trefs(&rows), 0).run(CHECKED_STEPS);
        let moved = last.theta().iter().zip(&self.theta).map(|(p, start)| {
            let axes = native_axes(p.rank());
            digest(&(p - start).permute((0..p.rank()).sorted_by_key(|&axis| axes[axis]).collect_vec()))
        });
        moved.collect()
    }
}

#[derive(Clone, Copy)]
enum Model {
    Target(Target),
    Whole(Loss),
}

#[derive(Clone, Copy)]
struct Way {
    model: Model,
    is_compiled: bool,
}

fn variant(label: &str, task: &Arc<Task>, way: Way) -> Variant {
    let (steps, task, checked) = (task.spec.number("steps"), task.clone(), task.clone());
    let check = move || checked.check(way);
    if task.spec.number("cold") > 0 {
        // Each thread keeps the plans of its eager operations, so only a new one starts cold.
        let fit = move || std::thread::scope(|scope| _ = scope.spawn(|| task.sampled(way).run(steps)));
        return Variant::new(label, fit, check);
    }
    let mut revisions = task.sampled(way);
    Variant::new(label, move || revisions.nth(steps - 1), check)
}

pub fn variants(spec: &Spec) -> Vec<Variant> {
    let task = Arc::new(Task::new(spec));
    let way = |model, is_compiled| Way {
        model: loss_of(model).map_or_else(|| Model::Target(target(model)), Model::Whole),
        is_compiled,
    };
    let other = match spec.operation.as_str() {
        "ext_classifier" => variant("linear", &task, way("classifier", true)),
        model => variant("eager", &task, way(model, false)),
    };
    vec![other, variant("compiled", &task, way(&spec.operation, true))]
}
