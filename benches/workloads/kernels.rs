//! One operation, forward or backward, eager and compiled.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use itertools::Itertools;
use little_tensor::prelude::*;

use crate::operations::spellings;
use crate::science;
use crate::serve::{Digest, Variant};
use crate::spec::{Spec, uniform};

const COTANGENT_SEED: usize = 99;

pub fn tensor_of(spec: &Spec, shape: &[usize], numbers: impl Iterator<Item = f64>) -> Tensor {
    match spec.is_f64 {
        true => Tensor::from_vec(shape, numbers.collect_vec()),
        false => Tensor::from_vec(shape, numbers.map(|x| x as f32).collect_vec()),
    }
}

pub fn digest(t: &Tensor) -> Digest {
    Digest::new(&t.shape(), &t.to_vec::<f64>())
}

fn nested(t: &Tensor) -> Tensor {
    if t.is_scalar() { t.clone() } else { Tensor::from_nested(t.iter().map(|row| nested(&row)).collect()) }
}

/// Nesting a large input takes far longer than timing it, so the last few are kept.
fn nested_input(spec: &Spec, seed: usize, flat: Tensor) -> Tensor {
    thread_local!(static KEPT: RefCell<VecDeque<(String, Tensor)>> = RefCell::default());
    let name = format!("{seed} {} {:?} {}", flat.shape(), flat.dtype(), spec.option("positive"));
    KEPT.with_borrow_mut(|kept| {
        if let Some((_, t)) = kept.iter().find(|(known, _)| *known == name) {
            return t.clone();
        }
        kept.truncate(7);
        kept.push_front((name, nested(&flat)));
        kept[0].1.clone()
    })
}

/// `layout` nests every input, or rearranges the first.
fn input(spec: &Spec, seed: usize, shape: &[usize]) -> Tensor {
    let flat = |shape: &[usize]| tensor_of(spec, shape, spec.kernel_input(seed, shape));
    match (spec.option("layout"), seed, shape) {
        (_, 0, _) if spec.option("matrix") == "dominant" => {
            let (root, side) = (flat(shape), shape[shape.len() - 1]);
            let dominant = (&root + root.t() + Tensor::eye_as(side, root.dtype()) * (4 * side)).contiguous();
            match (spec.option("layout"), shape) {
                ("nested", _) => nested(&dominant),
                ("transposed", _) => dominant.t(),
                ("broadcast", [_, _, _]) => dominant.tref(0).broadcast_to(shape),
                _ => dominant,
            }
        }
        _ if seed > 0 && seed == spec.number("indices") => {
            let len = spec.shapes[0][0] as f64;
            Tensor::from_vec(shape, uniform(seed, shape, 0.0, len).map(|x| x as i64).collect_vec())
        }
        ("nested", ..) => nested_input(spec, seed, flat(shape)),
        ("transposed", 0, &[ref outer @ .., rows, columns]) => flat(&[outer, &[columns, rows]].concat()).t(),
        ("broadcast", 0, [_, rest @ ..]) => flat(rest).broadcast_to(shape),
        _ => flat(shape),
    }
}

fn eager_and_compiled<R: Tree + 'static>(
    spelling: &str,
    f: impl Fn(&[Tensor]) -> R + Clone + 'static,
    inputs: &Rc<[Tensor]>,
    digests: impl Fn(R) -> Vec<Digest> + Copy + 'static,
) -> [Variant; 2] {
    let (compiled, inputs, same_inputs) = (compile(f.clone()), inputs.clone(), inputs.clone());
    [
        Variant::plain(&format!("eager{spelling}"), move || f(&inputs), digests),
        Variant::plain(&format!("compiled{spelling}"), move || compiled(&same_inputs), digests),
    ]
}

pub fn variants(spec: &Spec) -> Vec<Variant> {
    let mut inputs =
        spec.shapes.iter().enumerate().map(|(seed, shape)| input(spec, seed, shape)).collect_vec();
    let is_channels_last = spec.operation == "conv2d_channels_last";
    if is_channels_last {
        inputs = vec![inputs[0].permute([0, 3, 1, 2]), inputs[1].permute([3, 2, 0, 1]).contiguous()];
    }
    let inputs: Rc<[Tensor]> = inputs.into();
    if let Some(f) = science::with_several_results(spec) {
        let digests = |results: Vec<Tensor>| results.iter().map(|t| digest(&t.abs())).collect();
        return eager_and_compiled("", f, &inputs, digests).into();
    }
    // The shapes of their results depend on values, so they are only eager.
    let ways = if ["masked", "bincount"].contains(&spec.operation.as_str()) { 1 } else { 2 };
    let variants = spellings(spec).into_iter().flat_map(|(spelling, f)| {
        if spec.number("backward") == 0 {
            let digests =
                move |t: Tensor| vec![digest(&if is_channels_last { t.permute([0, 2, 3, 1]) } else { t })];
            return eager_and_compiled(spelling, move |x| f(x), &inputs, digests);
        }
        let shape = f(&inputs).shape();
        let cotangent = tensor_of(spec, &shape, uniform(COTANGENT_SEED, &shape, -2.0, 2.0));
        let gradients = move |x: &[Tensor]| gradient_of(|x| (f(x) * &cotangent).sum(..), x);
        eager_and_compiled(spelling, gradients, &inputs, |gradients| gradients.iter().map(digest).collect())
    });
    variants.take(ways * spellings(spec).len()).collect()
}
