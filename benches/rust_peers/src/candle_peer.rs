//! The kernels that candle has, and its training steps.

use std::rc::Rc;

use candle_core::{D, DType, Device, Result, Tensor, Var};
use candle_nn::{AdamW, Linear, Module, Optimizer, ParamsAdamW, SGD, loss, ops};

use crate::serve::{Digest, Variant};
use crate::spec::{BETA, CHECKED_STEPS, MU, NORM_EPSILON, RATE, Spec, uniform};

const EPSILON: f64 = 1e-8;

type Operation = fn(&[Tensor]) -> Result<Tensor>;

fn tensor_of(spec: &Spec, shape: &[usize], numbers: impl Iterator<Item = f64>) -> Result<Tensor> {
    match spec.is_f64 {
        true => Tensor::from_vec(numbers.collect(), shape, &Device::Cpu),
        false => Tensor::from_vec(numbers.map(|x| x as f32).collect(), shape, &Device::Cpu),
    }
}

fn digest(t: &Tensor) -> Result<Digest> {
    Ok(Digest::new(t.dims(), &t.to_dtype(DType::F64)?.flatten_all()?.to_vec1::<f64>()?))
}

/// From `[window..., inputs, outputs]` to outputs, inputs, window.
fn native(w: Tensor) -> Result<Tensor> {
    match w.rank() {
        2 | 3 => w.transpose(0, D::Minus1)?.contiguous(),
        4 => w.permute((3, 2, 0, 1))?.contiguous(),
        _ => Ok(w),
    }
}

fn canonical(w: &Tensor) -> Result<Tensor> {
    match w.rank() {
        2 | 3 => w.transpose(0, D::Minus1),
        4 => w.permute((2, 3, 1, 0)),
        _ => Ok(w.clone()),
    }
}

fn channels_first(x: Tensor) -> Result<Tensor> {
    match x.rank() {
        3 => x.permute((0, 2, 1))?.contiguous(),
        4 => x.permute((0, 3, 1, 2))?.contiguous(),
        _ => Ok(x),
    }
}

fn spellings(spec: &Spec) -> Vec<(&'static str, Operation)> {
    let is_by_vector = spec.shapes.get(1).is_some_and(|shape| shape.len() == 1);
    let plain: Operation = match spec.operation.as_str() {
        "any_gelu" => return vec![("erf", |x| x[0].gelu_erf()), ("tanh", |x| x[0].gelu())],
        "matmul" if is_by_vector => |x| x[0].matmul(&x[1].unsqueeze(1)?)?.squeeze(1),
        "matmul" => |x| x[0].matmul(&x[1]),
        "add" if spec.shapes[0] == spec.shapes[1] => |x| x[0].add(&x[1]),
        "add" => |x| x[0].broadcast_add(&x[1]),
        "exp" => |x| x[0].exp(),
        "tanh" => |x| x[0].tanh(),
        "chain" => |x| ((x[0].sqr()? + x[1].sqr()?)?.sqrt()? * 0.5)? + &x[0],
        "sum_all" => |x| x[0].sum_all(),
        "sum_axis0" => |x| x[0].sum(0),
        "sum_axis1" => |x| x[0].sum(1),
        "max_axis1" => |x| x[0].max(1),
        "argmax_axis1" => |x| x[0].argmax(1),
        "transpose_copy" => |x| x[0].t()?.contiguous(),
        "softmax" => |x| ops::softmax_last_dim(&x[0]),
        "layer_norm" => |x| ops::layer_norm(&x[0], &x[1], &x[2], NORM_EPSILON as f32),
        "conv2d_channels_last" => |x| x[0].conv2d(&x[1], 1, 1, 1, 1)?.permute((0, 2, 3, 1)),
        _ => return Vec::new(),
    };
    vec![("plain", plain)]
}

fn kernel(spec: &Spec, label: &str, f: Operation) -> Result<Variant> {
    let input = |(seed, shape): (usize, &Vec<usize>)| tensor_of(spec, shape, spec.kernel_input(seed, shape));
    let mut inputs = spec.shapes.iter().enumerate().map(input).collect::<Result<Vec<_>>>()?;
    if spec.operation == "conv2d_channels_last" {
        inputs = vec![channels_first(inputs[0].clone())?, native(inputs[1].clone())?];
    }
    Ok(Variant::plain(label, move || f(&inputs).unwrap(), |out| vec![digest(&out).unwrap()]))
}

/// candle 0.11's `conv1d` gives its filters a wrong gradient: it reads a strided kernel as contiguous.
fn conv1d(x: &Tensor, w: &Tensor) -> Result<Tensor> {
    x.pad_with_zeros(2, 1, 1)?.unsqueeze(2)?.conv2d(&w.unsqueeze(2)?, 0, 1, 1, 1)?.squeeze(2)
}

struct Task {
    spec: Spec,
    xs: Tensor,
    ys: Tensor,
    start: Vec<Tensor>,
}

impl Task {
    fn new(spec: &Spec) -> Result<Task> {
        let input = |seed: usize| tensor_of(spec, &spec.shapes[seed], spec.task_input(seed));
        let ys = if spec.is_classifier() { input(1)?.to_dtype(DType::U32)? } else { input(1)? };
        let start = (2..spec.shapes.len()).map(|seed| native(input(seed)?)).collect::<Result<_>>()?;
        Ok(Task { spec: spec.clone(), xs: channels_first(input(0)?)?, ys, start })
    }

    fn loss(&self, theta: &[Var], picks: &Tensor) -> Result<Tensor> {
        let (mut x, y) = (self.xs.index_select(picks, 0)?, self.ys.index_select(picks, 0)?);
        for (position, layer) in theta.chunks(2).enumerate() {
            let (w, b) = (layer[0].as_tensor(), layer[1].as_tensor());
            let dense = Linear::new(w.clone(), Some(b.clone()));
            x = match (w.rank(), x.rank()) {
                (4, _) => x.conv2d(w, 1, 1, 1, 1)?.broadcast_add(&b.reshape(((), 1, 1))?)?.max_pool2d(2)?,
                (3, _) => conv1d(&x, w)?.broadcast_add(&b.reshape(((), 1))?)?,
                (_, 4) => dense.forward(&x.permute((0, 2, 3, 1))?.flatten_from(1)?)?,
                _ => dense.forward(&x)?,
            };
            if self.spec.is_classifier() && 2 * position + 2 == theta.len() {
                return loss::cross_entropy(&x, &y);
            }
            x = x.relu()?;
        }
        (if x.rank() == 3 { x.mean(2)? } else { x } - y)?.sqr()?.sum_all()
    }
}

struct Trainer {
    task: Rc<Task>,
    theta: Vec<Var>,
    adam: AdamW,
    naked: SGD,
    revisions: i32,
}

impl Trainer {
    fn new(task: &Rc<Task>) -> Result<Trainer> {
        let theta = task.start.iter().map(Var::from_tensor).collect::<Result<Vec<_>>>()?;
        let (adam, naked) = (AdamW::new_lr(theta.clone(), RATE)?, SGD::new(theta.clone(), RATE)?);
        Ok(Trainer { task: task.clone(), theta, adam, naked, revisions: 0 })
    }

    fn revise(&mut self, picks: impl Iterator<Item = u32>) -> Result<()> {
        let loss = self.task.loss(&self.theta, &Tensor::from_iter(picks, &Device::Cpu)?)?;
        self.revisions += 1;
        if !self.task.spec.uses_adam() {
            return self.naked.backward_step(&loss);
        }
        // These undo the bias correction, which the book's Adam lacks.
        let (first, second) = (1.0 - MU.powi(self.revisions), (1.0 - BETA.powi(self.revisions)).sqrt());
        let (lr, eps) = (RATE * first / second, EPSILON / second);
        self.adam.set_params(ParamsAdamW { lr, eps, beta1: MU, beta2: BETA, weight_decay: 0.0 });
        self.adam.backward_step(&loss)
    }
}

fn training(spec: &Spec) -> Result<Variant> {
    let (task, steps, batch) = (Rc::new(Task::new(spec)?), spec.number("steps"), spec.number("batch"));
    let (mut trainer, rows) = (Trainer::new(&task)?, spec.shapes[0][0] as f64);
    let call = move || {
        for _ in 0..steps {
            trainer
                .revise(uniform(trainer.revisions as usize, &[batch], 0.0, rows).map(|x| x as u32))
                .unwrap();
        }
    };
    let check = move || -> Result<Vec<Digest>> {
        let mut trainer = Trainer::new(&task)?;
        (0..CHECKED_STEPS).try_for_each(|_| trainer.revise(0..batch as u32))?;
        trainer.theta.iter().zip(&task.start).map(|(p, start)| digest(&canonical(&p.sub(start)?)?)).collect()
    };
    Ok(Variant::new("plain", call, move || check().unwrap()))
}

pub fn variants(spec: &Spec) -> Vec<Variant> {
    match spec.operation.as_str() {
        "dense" | "morse" | "classifier" => vec![training(spec).unwrap()],
        _ => spellings(spec).into_iter().map(|(label, f)| kernel(spec, label, f).unwrap()).collect(),
    }
}
