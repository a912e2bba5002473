//! Draws the book's plots, and compares them with those in `book/src/plots`.

use std::error::Error;
use std::fs;
use std::path::Path;

use itertools::{EitherOrBoth, Itertools};
use little_tensor::plot::{self, Picture};
use little_tensor::{io, prelude::*};

type Drawn = Result<Picture, little_tensor::Error>;

fn rides() -> (Tensor, Tensor) {
    (tensor![1, 2, 3, 4, 5], tensor![4.9, 7.2, 8.8, 11.1, 13.0])
}

fn fare_loss(theta: &[Tensor]) -> Tensor {
    let (xs, ys) = rides();
    l2_loss(line)(&xs, &ys)(theta)
}

fn losses(descent: &Descent, obj: impl Fn(&[Tensor]) -> Tensor, start: &[Tensor], revs: usize) -> Vec<f64> {
    descent.revisions(obj, start).take(revs).map(|revision| revision.loss()).collect()
}

fn fares(theta: &[Tensor]) -> Drawn {
    let (xs, ys) = rides();
    let title = format!("w = {:.2} and b = {:.2}: a loss of {:.2}", theta[0], theta[1], fare_loss(theta));
    Ok(plot::fitted_line(&xs, &ys, model(line, theta))?.titled(title).with_axes("kilometres", "fare"))
}

fn valley() -> Drawn {
    let loss = ext1(|w| fare_loss(&[w.clone(), 3.into()]), 0);
    let steps = naked_gradient_descent(0.015).revisions(|w| loss(&w[0]), &[0.into()]).take(8);
    let ws: Tensor = [0.into()].into_iter().chain(steps.map(|step| step.theta()[0].clone())).collect();
    let picture = plot::fitted_line(&ws, &loss(&ws), &loss)?;
    Ok(picture.titled("Eight steps from w = 0, each landing lower").with_axes("w", "loss"))
}

fn alphas() -> Drawn {
    let run = |alpha: f64| {
        let descent = naked_gradient_descent(alpha);
        (format!("alpha {alpha}"), losses(&descent, fare_loss, &[0.into(), 0.into()], 100))
    };
    Ok(plot::loss_curves([0.0001, 0.01, 0.017].map(run))?.titled("Too small, about right, and too large"))
}

fn sampling() -> Drawn {
    let key = Key::new(1);
    let xs = key.at(0).at(0).normal([1000, 2]);
    let ys = plane(&xs, &[tensor![2, 0.5], 3.into()]) + 0.3 * key.at(0).at(1).normal([1000]);
    let (obj, whole) = (sampling_obj(l2_loss(plane), &xs, &ys, 8), l2_loss(plane)(&xs, &ys));
    let run = naked_gradient_descent(0.002).revisions_keyed(obj, &[tensor![0, 0], 0.into()], &key.at(2));
    let (batch, all): (Vec<f64>, Vec<f64>) =
        run.take(250).map(|at| (at.loss() / 8.0, whole(at.theta()).item() / 1000.0)).unzip();
    Ok(plot::loss_curves([("the batch", batch), ("all rows", all)])?.titled("The loss for each row"))
}

fn optimisers() -> Drawn {
    let valley = |theta: &[Tensor]| dot(&tensor![1, 25], &sqr(&theta[0]));
    let descents = [
        ("naked", naked_gradient_descent(0.01)),
        ("momentum", velocity_gradient_descent(0.01, 0.75)),
        ("RMS", rms_gradient_descent(0.1, 0.9)),
        ("Adam", adam_gradient_descent(0.1, 0.75, 0.9)),
    ];
    let runs = descents.map(|(name, descent)| (name, losses(&descent, valley, &[tensor![-4, 1]], 50)));
    Ok(plot::loss_curves(runs)?.titled("Four ways down the same valley"))
}

fn wave() -> Drawn {
    let xs = Tensor::linspace(-3, 3, 40).unsqueeze(-1);
    let net = stack_blocks([dense_block(1, 16), dense_block(16, 16), linear_block(16, 1)]);
    let (obj, start) = (l2_loss(net.target())(&xs, &xs.sin()), init_theta(net.shapes(), &Key::new(1)));
    let theta = adam_gradient_descent(cosine_schedule(0.01, 1000), 0.9, 0.99).fit(obj, &start, 1000);
    Ok(plot::fitted_line(&xs, &xs.sin(), model(net.target(), &theta))?.titled("A wave from straight pieces"))
}

fn iris() -> Drawn {
    let table = io::load_table("examples/data/iris.csv")?;
    let picture = plot::scatter(&table.column("petal_length")?, &table.column("petal_width")?)?;
    Ok(picture.titled("150 irises").with_axes("petal length (cm)", "petal width (cm)"))
}

fn overfitted() -> Drawn {
    let powers = |km: &Tensor| km.unsqueeze(-1).pow(tensor![0, 1, 2, 3, 4]);
    let (xs, ys) = rides();
    let coefficients = powers(&xs).solve(&ys.unsqueeze(-1)).squeeze(-1);
    let (xs, ys) = (concat(&xs, &tensor![6, 7]), concat(&ys, &tensor![15.1, 16.9]));
    let picture = plot::fitted_line(&xs, &ys, |km| dot(&coefficients, &powers(km)))?;
    Ok(picture.titled("Fitted to the first five rides").with_axes("kilometres", "fare"))
}

fn validation() -> Drawn {
    let key = Key::new(3);
    let net = stack_blocks([dense_block(10, 32), linear_block(32, 1)]);
    let [train, validation] = [(50, key.at(0)), (500, key.at(1))].map(|(count, key)| {
        let xs = key.at(0).normal([count, 10]);
        let (ys, target) = (xs.slice((.., ..1)) + 0.5 * key.at(1).normal([count, 1]), net.target());
        move |theta: &[Tensor]| sqr(&(target(&xs, theta) - &ys)).mean(..)
    });
    let run = adamw_gradient_descent(0.01, 0.9, 0.999, 0.0)
        .revisions(&train, &init_theta(net.shapes(), &key.at(2)));
    let (seen, unseen): (Vec<f64>, Vec<f64>) =
        run.take(120).map(|at| (at.loss(), validation(at.theta()).item())).unzip();
    Ok(plot::loss_curves([("training", seen), ("validation", unseen)])?.titled("The mean squared error"))
}

fn edges() -> Drawn {
    let squares = Tensor::linspace(-13.5, 13.5, 28).sqr();
    let from_middle = &squares + squares.unsqueeze(-1);
    let ring = (from_middle.greater(36) * from_middle.less(121)).unsqueeze(0);
    let upright = tensor![[-1, 0, 1], [-1, 0, 1], [-1, 0, 1]];
    let found = ring.conv2d(&tensor![[upright], [upright.t()]], [1, 1], [1, 1]);
    plot::captioned_images(&Tensor::concat(&[3 * ring, found], 0), ["picture", "upright", "level"])
}

/// Another processor may round a coordinate the other way.
fn look_alike(a: &str, b: &str) -> bool {
    let separators = [' ', ',', '"', '\r', '\n'];
    let [a, b] = [a, b].map(|svg| svg.split(separators).filter(|word| !word.is_empty()));
    a.zip_longest(b).all(|pair| match pair {
        EitherOrBoth::Both(a, b) => match (a.parse::<i32>(), b.parse::<i32>()) {
            (Ok(a), Ok(b)) => a.abs_diff(b) <= 1,
            _ => a == b,
        },
        _ => false,
    })
}

#[test]
fn the_plots_are_what_the_library_draws() -> Result<(), Box<dyn Error>> {
    let plots = [
        ("lines.svg", fares(&[3.into(), 1.into()])?),
        ("fitted.svg", fares(&naked_gradient_descent(0.01).fit(fare_loss, &[0.into(), 0.into()], 1000))?),
        ("valley.svg", valley()?),
        ("alphas.svg", alphas()?),
        ("sampling.svg", sampling()?),
        ("optimisers.svg", optimisers()?),
        ("wave.svg", wave()?),
        ("iris.svg", iris()?),
        ("overfitted.svg", overfitted()?),
        ("validation.svg", validation()?),
        ("edges.svg", edges()?),
    ];
    let (kept, fresh) = (Path::new("book/src/plots"), Path::new(env!("CARGO_TARGET_TMPDIR")).join("plots"));
    fs::create_dir_all(&fresh)?;
    let mut stale = Vec::new();
    for (name, picture) in plots {
        picture.save(fresh.join(name))?;
        if !fs::read_to_string(kept.join(name)).is_ok_and(|svg| look_alike(&svg, &picture.to_string())) {
            stale.push(name);
        }
    }
    let (kept, fresh) = (kept.display(), fresh.display());
    assert!(stale.is_empty(), "{stale:?} have changed. If the new ones look right: cp {fresh}/*.svg {kept}");
    Ok(())
}
