//! Tells ten kinds of clothing apart in Zalando Research's Fashion-MNIST pictures.
//!
//! `cargo run --release --example fashion_mnist DIR [mlp|cnn] [--gpu]`

mod place;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use itertools::Itertools;
use little_tensor::prelude::*;
use little_tensor::{Revision, io, plot};
use place::Place;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str = "usage: fashion_mnist DIR [mlp|cnn] [--gpu]
  DIR holds the four idx files, plain or gzipped. `apt install dataset-fashion-mnist` puts them in
  /usr/share/datasets/fashion-mnist, and they are also at https://github.com/zalandoresearch/fashion-mnist";
const CLASSES: [&str; 10] = [
    "T-shirt/top",
    "Trouser",
    "Pullover",
    "Dress",
    "Coat",
    "Sandal",
    "Shirt",
    "Sneaker",
    "Bag",
    "Ankle boot",
];
const BATCH: usize = 64;
const MISTAKES_SHOWN: usize = 32;

/// The network of this name, and how many epochs it needs.
fn network(name: &str) -> Option<(Block, usize)> {
    // Scaling each batch, and not the whole set, saves a second copy of the pictures.
    let scaled = activation_block(|pixels| (pixels.unsqueeze(-3) - 73) * (1.0 / 90.0));
    let convolution = |channels, filters| {
        stack_blocks([
            conv2d_block(channels, filters, [3, 3], [1, 1], [1, 1]),
            max_pool2d_block([2, 2], [2, 2]),
            activation_block(rectify),
        ])
    };
    let (layers, epochs) = match name {
        "mlp" => ([flatten_block(3), dense_block(784, 256), dense_block(256, 128), linear_block(128, 10)], 8),
        "cnn" => {
            ([convolution(1, 16), convolution(16, 32), flatten_block(3), linear_block(32 * 7 * 7, 10)], 5)
        }
        _ => return None,
    };
    Some((stack_blocks([scaled, stack_blocks(layers)]), epochs))
}

/// The files of the pictures and of the labels in one part of the set.
fn files(dir: &Path, part: &str) -> Result<[PathBuf; 2]> {
    let find = |name: String| {
        let found = [dir.join(&name), dir.join(name.clone() + ".gz")].into_iter().find(|path| path.is_file());
        found.ok_or_else(|| format!("there is no {name} or {name}.gz in {}\n{USAGE}", dir.display()))
    };
    Ok([find(format!("{part}-images-idx3-ubyte"))?, find(format!("{part}-labels-idx1-ubyte"))?])
}

/// The pictures, and their classes as one-hot rows.
fn load([images, labels]: &[PathBuf; 2]) -> Result<(Tensor, Tensor)> {
    // `BF16` holds a byte exactly, in half the room of `F32`. So all the pictures fit one buffer of any GPU.
    let (xs, classes) = (io::load_as(images, DType::BF16)?, io::load_as(labels, DType::I64)?);
    let (count, images, labels) = (classes.size(), images.display(), labels.display());
    if classes.rank() != 1 || count == 0 || classes.min(..) < 0 || classes.max(..) >= CLASSES.len() {
        return Err(format!("{labels} is not a list of classes from 0 to 9").into());
    }
    if xs.shape() != [count, 28, 28] {
        return Err(format!("{images} has shape {}, but {labels} needs [{count}, 28, 28]", xs.shape()).into());
    }
    Ok((xs, Tensor::one_hot_as(classes, CLASSES.len(), DType::F32)))
}

fn train(net: &Block, epochs: usize, (xs, ys): (Tensor, Tensor), place: &Place) -> Result<Revision> {
    let (key, revs) = (Key::new(1), (epochs * xs.tlen()).div_ceil(BATCH));
    println!("training on {} pictures for {epochs} epochs", xs.tlen());
    let start = cast_theta(&init_theta(net.shapes(), &key.at(0)), DType::F32).map_leaves(place);
    let obj = epoch_obj(softmax_cross_entropy_loss(net.target()), &xs, &ys, BATCH);
    let mean_obj = |theta: &[Tensor], key: &Key| obj(theta, key).mean(..);
    let adam = adamw_gradient_descent(cosine_schedule(0.002, revs), 0.9, 0.999, 0.05).compiled();
    Ok(adam.revisions_keyed(mean_obj, &start, &key.at(1)).with_history().with_progress(revs).try_run()?)
}

/// The model's scores, a batch at a time: a convolution of all pictures at once would take gigabytes.
fn scores(model: impl Fn(&Tensor) -> Tensor, xs: &Tensor) -> Tensor {
    let model = compile1(model);
    let batches = (0..xs.tlen()).step_by(BATCH).map(|first| model(&xs.slice(first..first + BATCH)));
    Tensor::concat(&batches.collect_vec(), 0)
}

fn mistakes(scores: &Tensor, xs: &Tensor, ys: &Tensor) -> Result<plot::Picture> {
    let [guesses, truths] = [scores, ys].map(|rows| argmax(rows).to_vec::<i64>());
    let wrong = (0..xs.tlen()).filter(|&k| guesses[k] != truths[k]).take(MISTAKES_SHOWN).collect_vec();
    let caption = |&k: &usize| format!("{}\n{}?", CLASSES[truths[k] as usize], CLASSES[guesses[k] as usize]);
    let picture = plot::captioned_images(&xs.trefs(&wrong), wrong.iter().map(caption))?;
    Ok(picture.titled("The first mistakes: what each is, and the guess"))
}

fn run() -> Result<()> {
    let (args, place) = place::arguments()?;
    let (dir, name) = match &args[..] {
        [dir] if dir != "--help" => (Path::new(dir), "mlp".into()),
        [dir, name] => (Path::new(dir), name.to_string_lossy()),
        _ => return Err(format!("needs a folder, and perhaps a network\n{USAGE}").into()),
    };
    let (net, epochs) = network(&name).ok_or_else(|| format!("there is no network {name:?}\n{USAGE}"))?;
    let (training_files, test_files) = (files(dir, "train")?, files(dir, "t10k")?);
    let out = Path::new("target/fashion_mnist").join(&*name);
    std::fs::create_dir_all(&out).map_err(|error| format!("cannot create {}: {error}", out.display()))?;

    let end = train(&net, epochs, load(&training_files)?, &place)?;
    io::save_checkpoint(out.join("checkpoint.safetensors"), &end)?;
    plot::loss_curve(end.history().into_iter().flatten())?.titled("Training").save(out.join("loss.svg"))?;

    // The training pictures are gone by now, so the two sets are never in memory together.
    let (xs, ys) = load(&test_files)?;
    let scores = scores(model(net.target(), end.theta()), &xs);
    plot::confusion_matrix(&scores, &ys, CLASSES)?.titled("The test set").save(out.join("confusion.svg"))?;
    mistakes(&scores, &xs, &ys)?.save(out.join("mistakes.svg"))?;
    println!("saved a checkpoint and three pictures in {}", out.display());
    println!("test accuracy: {:.4}", accuracy(Tensor::clone, &scores, &ys));
    Ok(())
}

fn main() -> ExitCode {
    run()
        .inspect_err(|error| eprintln!("fashion_mnist: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
