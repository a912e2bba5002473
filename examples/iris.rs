//! Tells three species of iris apart by four measurements.
//!
//! `cargo run --release --example iris [SEED]`. The table's credit is in `data/README.md`.

use std::process::ExitCode;

use little_tensor::prelude::*;

const TABLE: &str = include_str!("data/iris.csv");
const SPECIES: [&str; 3] = ["setosa", "versicolor", "virginica"];

/// The measurements, and each flower's species as a one-hot row.
fn flowers() -> (Tensor, Tensor) {
    let (mut measurements, mut species) = (Vec::new(), Vec::new());
    for line in TABLE.lines().skip(1) {
        let (numbers, name) = line.rsplit_once(',').expect("each line ends with a species");
        measurements
            .push(numbers.split(',').map(|cell| cell.parse().expect("a number")).collect::<Vec<f64>>());
        species.push(SPECIES.iter().position(|known| *known == name).expect("a known species"));
    }
    (Tensor::from_nested(measurements), Tensor::one_hot(species, SPECIES.len()))
}

fn test_accuracy(seed: u64) -> f64 {
    let (xs, ys) = flowers();
    let (test, train): (Vec<usize>, Vec<usize>) = (0..xs.tlen()).partition(|row| row % 5 == 0);
    // Only the training flowers decide the scale, so the others stay unseen.
    let xs = (&xs - xs.trefs(&train).mean(0)) / xs.trefs(&train).std(0, 0);

    let key = Key::new(seed);
    let net = stack_blocks([dense_block(4, 16), linear_block(16, 3)]);
    let obj =
        sampling_obj(softmax_cross_entropy_loss(net.target()), &xs.trefs(&train), &ys.trefs(&train), 16);
    let adam = adam_gradient_descent(cosine_schedule(0.003, 2000), 0.9, 0.999).compiled();
    let theta = adam.fit_keyed(obj, &init_theta(net.shapes(), &key.at(0)), 2000, &key.at(1));

    accuracy(model(net.target(), &theta), &xs.trefs(&test), &ys.trefs(&test))
}

fn main() -> ExitCode {
    let argument = std::env::args().nth(1).unwrap_or_else(|| "1".into());
    let Ok(seed) = argument.parse() else {
        eprintln!("iris: the seed must be a whole number from 0 to {}, not {argument:?}", u64::MAX);
        return ExitCode::FAILURE;
    };
    println!("training a 4-16-3 network on 120 flowers, and testing it on the other 30");
    println!("test accuracy: {:.3}", test_accuracy(seed));
    ExitCode::SUCCESS
}

#[test]
fn no_start_is_dead() {
    for seed in (0..30).chain([u64::MAX]) {
        assert!(test_accuracy(seed) >= 0.9, "seed {seed}");
    }
}
