//! After stage 8, times your nested network beside your flat one.
//!
//! `cargo run --release --package tiny --example race`

use std::hint::black_box;
use std::time::Instant;

use tiny::flat::{self, pack};
use tiny::key::Key;
use tiny::layers::{init_theta, network};
use tiny::tensor::Tensor;

fn main() {
    let theta = init_theta(&[64, 64, 10], Key::new(1));
    let numbers: Vec<f64> = (0..1000 * 64).map(|n| Key::new(2).at(n).signed()).collect();
    let xs = Tensor::from_numbers(&[1000, 64], &numbers);

    let start = Instant::now();
    black_box(network(&xs, &theta));
    println!("nested: {:.1?}", start.elapsed());

    let start = Instant::now();
    black_box(flat::network(&pack(&xs), &theta.iter().map(pack).collect::<Vec<_>>()));
    println!("flat, with the packing: {:.1?}", start.elapsed());
}
