//! Fits a differential equation to noisy counts, by descending through its solver.
//!
//! `cargo run --release --example predators`

use little_tensor::prelude::*;
use little_tensor::{Error, plot};

const STEP: f64 = 0.1;
const STEPS: usize = 150;

/// Lotka and Volterra's equations: prey breed and are eaten, and predators eat and die.
fn slope(rates: &Tensor, animals: &Tensor) -> Tensor {
    let [breeding, eaten, feeding, dying] = [0, 1, 2, 3].map(|k| rates.tref(k));
    animals * tensor![breeding - eaten * animals.tref(1), feeding * animals.tref(0) - dying]
}

/// The prey and the predators after each of Runge and Kutta's steps.
fn course(rates: &Tensor) -> Tensor {
    let turn = |now: &Tensor, step: &Tensor| {
        let first = slope(rates, now);
        let second = slope(rates, &(now + step / 2 * &first));
        let third = slope(rates, &(now + step / 2 * &second));
        let fourth = slope(rates, &(now + step * &third));
        let next = now + step / 6 * (first + 2 * (second + third) + fourth);
        (next.clone(), next)
    };
    scan(turn, &tensor![2, 1], &Tensor::full([STEPS], STEP)).1
}

/// The true rates, the counts, and the rates that fit those.
fn experiment() -> [Tensor; 3] {
    let truth = tensor![1.1, 0.9, 0.7, 0.8];
    let counts = course(&truth) * (0.05 * Key::new(1).normal([STEPS, 2])).exp();
    // Theta holds the logarithms of the rates, so that no rate can fall below 0.
    let misfit = |theta: &[Tensor]| (course(&theta[0].exp()).log() - counts.log()).sqr().mean(..);
    let adam = adamw_gradient_descent(cosine_schedule(0.02, 1000), 0.9, 0.999, 0.0).compiled();
    let fitted = adam.fit(misfit, &[Tensor::zeros([4])], 1000)[0].exp();
    [truth, counts, fitted]
}

fn main() -> Result<(), Error> {
    let [truth, counts, fitted] = experiment();
    println!("  true rates: {truth:.3}\nfitted rates: {fitted:.3}");
    let (times, prey) = (STEP * Tensor::arange(1, STEPS + 1, 1), course(&fitted).slice((.., 0)));
    let between_steps = |at: &Tensor| {
        let place = (at / STEP - 1).clamp(0, STEPS - 1);
        let [before, after] = [place.floor(), place.ceil()].map(|step| prey.trefs(step));
        &before + (after - &before) * (place % 1.0)
    };
    let picture = plot::fitted_line(&times, &counts.slice((.., 0)), between_steps)?;
    picture
        .titled("Counts of prey, and the fitted equation")
        .with_axes("time", "prey")
        .save("predators.svg")?;
    println!("saved predators.svg");
    Ok(())
}

#[test]
fn it_finds_the_rates() {
    let [truth, _, fitted] = experiment();
    assert_close!(fitted, truth, 0.02);
}
