//! Our side of `benches/models.py`: a worker that runs real models, as `benches/peers/torch_models_peer.py` does.

#[path = "../../../benches/workloads/serve.rs"]
#[allow(dead_code, reason = "it is shared with other workers")]
mod serve;
#[path = "../../../benches/workloads/spec.rs"]
#[allow(dead_code, reason = "it is shared with other workers")]
mod spec;

use std::cell::RefCell;

use little_tensor::prelude::*;
use pretrained::folder::Folder;
use pretrained::gpt2::Gpt2;
use pretrained::language::{Cache, LanguageModel, generate, reader};
use pretrained::llama::Llama;
use pretrained::resnet::ResNet;
use serve::{Digest, Variant};
use spec::Spec;
use tokenizers::EncodeOptions;

const PROMPT: &str = "The best way to learn a new language is to";

/// Every number, in pieces that are short enough not to be sampled.
fn whole(t: Tensor) -> Vec<Digest> {
    t.to_vec::<f64>().chunks(256).map(|piece| Digest::new(&[piece.len()], piece)).collect()
}

fn tokens(shape: &[usize], seed: usize) -> Tensor {
    Tensor::from_fn(shape, |at| 100 + (seed * 7919 + at[0] * 4001 + at[1] * at[1] * 31) % 9000)
}

fn waves(shape: &[usize], seed: usize) -> Tensor {
    let wave = Tensor::from_fn([shape.iter().product()], |at| (at[0] as f64 * 0.37 + seed as f64).sin());
    wave.cast(DType::F32).reshape(shape)
}

fn checked(results: impl Fn() -> Tensor + 'static) -> Variant {
    Variant::plain("ours", results, whole)
}

/// The losses of AdamW on all weights but running statistics, with decay on matrices only.
fn tuning<M: Tree, B: Tree>(
    model: &M,
    spec: &Spec,
    batch: impl Fn(usize) -> B,
    loss: impl Fn(&M, &B) -> Tensor,
) -> Tensor {
    let rate: f64 = spec.option("rate").parse().expect("a rate is a number");
    let adamw = |decay| adamw_gradient_descent(rate, 0.9, 0.999, decay);
    let descent = adamw(0.1)
        .except(model.places(|_, leaf| leaf.rank() == 1), adamw(0.0))
        .freezing(model.places(|name, _| name.contains(".running_")))
        .clipped(1.0);
    let obj = |theta: &[Tensor], batch: &B, _: &Key| loss(&model.with_leaves(theta), batch);
    let (theta, batches) = (cast_theta(&model.leaves(), DType::F32), (0..spec.number("steps")).map(batch));
    descent.compiled().revisions_batches(obj, &theta, batches, &Key::new(0)).map(|at| at.loss()).collect()
}

fn of_language(model: impl LanguageModel, folder: &Folder, spec: Spec) -> Variant {
    // A reader borrows its model. Each workload has a worker of its own, so nothing piles up.
    let model = &*Box::leak(Box::new(model));
    let encoded = folder.tokenizer().unwrap().encode(PROMPT, &EncodeOptions::default()).wait().unwrap();
    let (prompt, shape) = (encoded[0].ids().to_vec(), spec.shapes[0].clone());
    match spec.operation.as_str() {
        "scores" => checked(move || model.of(&Tensor::from(&prompt[..]).unsqueeze(0))),
        "greedy" => {
            checked(move || generate(model, &prompt, shape[0], |scores, _| scores.argmax(0)).collect())
        }
        "tune" => checked(move || {
            let loss = |model: &_, text: &Tensor| {
                LanguageModel::of(model, &text.slice((.., ..-1)))
                    .cross_entropy(text.slice((.., 1..)))
                    .mean(..)
            };
            tuning(model, &spec, |n| tokens(&shape, n % 4), loss)
        }),
        "prefill" => {
            let read = reader(model);
            checked(move || read(Cache::new(model.sizes(), shape[0], shape[1]), &tokens(&shape, 0)).1)
        }
        "decode" => {
            let read = reader(model);
            let (cache, first) =
                read(Cache::new(model.sizes(), shape[0], spec.number("places")), &tokens(&shape, 0));
            let kept = RefCell::new(Some(cache));
            checked(move || {
                let start = (kept.take().unwrap().rewound(shape[1]), first.clone());
                let (cache, scores) = revise(
                    |(cache, scores)| read(cache, &scores.argmax(1).unsqueeze(1)),
                    spec.number("steps"),
                    start,
                );
                kept.replace(Some(cache));
                scores
            })
        }
        other => panic!("a language model has no workload `{other}`"),
    }
}

fn of_resnet(net: ResNet, spec: Spec) -> Variant {
    let shape = spec.shapes[0].clone();
    if spec.operation == "tune" {
        let batch = move |n: usize| {
            (waves(&shape, n % 4), Tensor::from_fn([shape[0]], |at| (n % 4 * 100 + at[0]) % 1000))
        };
        return checked(move || {
            tuning(&net, &spec, &batch, |net, (images, ys)| net.of(images).cross_entropy(ys).mean(..))
        });
    }
    let (images, compiled) = (waves(&shape, 0), compile1(move |images| net.of(images)));
    checked(move || compiled(&images))
}

fn of_convolution(spec: &Spec) -> Vec<Variant> {
    let [stride, pad, dilation] = ["stride", "pad", "dilation"].map(|name| [spec.number(name); 2]);
    let (how, is_transposed) = (
        Convolution { stride, pad, dilation, groups: spec.number("groups") },
        spec.operation == "conv_transpose",
    );
    let layer = move |x: &Tensor, kernel: &Tensor| {
        if is_transposed { x.conv_transpose2d(kernel, how, [0, 0]) } else { x.conv2d_with(kernel, how) }
    };
    // Both libraries get their channels last in memory, as they lie between two layers.
    let (x, kernel) = (
        waves(&spec.shapes[0], 0).permute([0, 2, 3, 1]).contiguous().permute([0, 3, 1, 2]),
        waves(&spec.shapes[1], 1),
    );
    let sampled = |t: Tensor| vec![Digest::new(&t.shape(), &t.to_vec::<f32>())];
    let (same_x, same_kernel) = (x.clone(), kernel.clone());
    let compiled = compile1(move |x| layer(x, &same_kernel));
    vec![
        Variant::plain("eager", move || layer(&x, &kernel), sampled),
        Variant::plain("compiled", move || compiled(&same_x), sampled),
    ]
}

fn variants(spec: &Spec) -> Vec<Variant> {
    if spec.operation.starts_with("conv") {
        return of_convolution(spec);
    }
    let folder = Folder::open(spec.option("model")).unwrap();
    vec![match folder.architecture() {
        "gpt2" => of_language(Gpt2::load(&folder).unwrap(), &folder, spec.clone()),
        "llama" => of_language(Llama::load(&folder).unwrap(), &folder, spec.clone()),
        _ => of_resnet(ResNet::load(&folder).unwrap(), spec.clone()),
    }]
}

fn main() {
    serve::serve("(this checkout)", variants);
}
