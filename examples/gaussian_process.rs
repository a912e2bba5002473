//! Gaussian process regression, whose three scales are learned from the likelihood of the data.
//!
//! `cargo run --release --example gaussian_process`

use little_tensor::prelude::*;
use little_tensor::{Error, plot};

/// Theta holds the logarithms of a length, a height and the noise.
fn covariance(a: &Tensor, b: &Tensor, theta: &[Tensor]) -> Tensor {
    let gaps = (a.unsqueeze(1) - b) / theta[0].exp();
    (2 * &theta[1] - gaps.sqr() / 2).exp()
}

/// The Cholesky factor of the covariance of the noisy ys.
fn factor(xs: &Tensor, theta: &[Tensor]) -> Tensor {
    (covariance(xs, xs, theta) + (2 * &theta[2]).exp() * Tensor::eye(xs.tlen())).cholesky()
}

/// Minus the logarithm of the likelihood, but for a constant.
fn surprise(xs: &Tensor, ys: &Tensor, theta: &[Tensor]) -> Tensor {
    let lower = factor(xs, theta);
    lower.solve_lower(ys).sqr().sum(..) / 2 + lower.diagonal(0).log().sum(..)
}

/// The mean and the standard deviation of the curve at some new places.
fn predict(xs: &Tensor, ys: &Tensor, theta: &[Tensor], at: &Tensor) -> [Tensor; 2] {
    let lower = factor(xs, theta);
    let shares = lower.solve_lower(&covariance(xs, at, theta));
    [lower.solve_lower(ys).matmul(&shares), ((2 * &theta[1]).exp() - shares.sqr().sum(0)).sqrt()]
}

fn truth(xs: &Tensor) -> Tensor {
    xs.sin() + 0.4 * (2.7 * xs).cos()
}

/// Noisy points of the true curve, and the theta that explains them best.
fn experiment() -> (Tensor, Tensor, Vec<Tensor>) {
    let xs = 10 * Key::new(1).uniform([120]);
    let ys = truth(&xs) + 0.15 * Key::new(2).normal([120]);
    let adam = adamw_gradient_descent(0.05, 0.9, 0.999, 0.0).compiled();
    let theta = adam.fit(|theta| surprise(&xs, &ys, theta), &[0.into(), 0.into(), 0.into()], 300);
    (xs, ys, theta)
}

fn main() -> Result<(), Error> {
    let (xs, ys, theta) = experiment();
    println!("length {:.2}, height {:.2}, noise {:.2}", theta[0].exp(), theta[1].exp(), theta[2].exp());
    let at = tensor![5, 10.5, 14];
    let [mean, deviation] = predict(&xs, &ys, &theta, &at);
    println!("at {at:.1} it expects {mean:.2}, give or take {deviation:.2}; the truth is {:.2}", truth(&at));
    let picture = plot::fitted_line(&xs, &ys, |at| predict(&xs, &ys, &theta, at)[0].clone())?;
    picture.titled("The mean of a Gaussian process").save("gaussian_process.svg")?;
    println!("saved gaussian_process.svg");
    Ok(())
}

#[test]
fn it_finds_the_noise_and_knows_what_it_does_not_know() {
    let ((xs, ys, theta), at) = (experiment(), Tensor::linspace(0.5, 14.0, 28));
    let [mean, deviation] = predict(&xs, &ys, &theta, &at);
    assert_close!(theta[2].exp(), 0.15, 0.02);
    assert!(((mean - truth(&at)) / &deviation).abs().max(..) < 4);
    assert!(deviation.tref(9) < 0.1 && deviation.tref(-1) > 0.5);
}
