//! Adds up one matrix in several ways, to show what the order of reading memory costs.
//!
//! `cargo run --release --example layout [SIDE]`. The book's chapter on flat buffers explains the results.

use std::hint::black_box;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use little_tensor::prelude::*;

/// The nested copy of a larger matrix takes gigabytes.
const MAX_SIDE: usize = 4096;

/// The numbers are small and whole, so every order of adding gives exactly the same total.
fn number_at(position: usize) -> f64 {
    (position % 7) as f64
}

/// One loop for both orders, so that only the strides differ.
fn strided_total(numbers: &[f64], side: usize, [outer, inner]: [usize; 2]) -> f64 {
    (0..side).map(|i| (0..side).map(|j| numbers[i * outer + j * inner]).sum::<f64>()).sum()
}

fn recursive_total(t: &Tensor) -> f64 {
    match t.view() {
        View::Scalar(number) => number.item(),
        View::Nested(elements) => elements.iter().map(recursive_total).sum(),
    }
}

/// Prints the best of several runs, since whatever else the machine does can only slow one down.
fn time(name: &str, side: usize, expected: f64, total: impl Fn() -> f64) {
    let (began, mut best, mut runs) = (Instant::now(), Duration::MAX, 0);
    while runs < 3 || began.elapsed() < Duration::from_millis(200) {
        let start = Instant::now();
        assert_eq!(black_box(&total)(), expected, "{name}");
        (best, runs) = (best.min(start.elapsed()), runs + 1);
    }
    println!("  {name:<28}{:8.2}", best.as_secs_f64() * 1e9 / (side * side) as f64);
}

fn main() -> ExitCode {
    let argument = std::env::args().nth(1).unwrap_or_else(|| "2000".into());
    let Ok(side @ 1..=MAX_SIDE) = argument.parse() else {
        eprintln!("layout: the side must be a whole number from 1 to {MAX_SIDE}, not {argument:?}");
        return ExitCode::FAILURE;
    };
    if cfg!(debug_assertions) {
        eprintln!("layout: this is a debug build, so its times mean little; add --release");
    }

    let numbers: Vec<f64> = (0..side * side).map(number_at).collect();
    let expected = numbers.iter().sum();
    let flat = Tensor::from_vec([side, side], numbers.clone());
    let scalars = |row: &[f64]| Tensor::from_nested(row.iter().map(|&x| Tensor::from(x)).collect());
    let nested = Tensor::from_nested(numbers.chunks(side).map(scalars).collect());

    println!("nanoseconds for each number of a {side} by {side} matrix ({} kB)", flat.bytes() / 1000);
    println!("rows against columns, in plain Rust");
    time("along rows", side, expected, || strided_total(&numbers, side, black_box([side, 1])));
    time("down columns", side, expected, || strided_total(&numbers, side, black_box([1, side])));
    println!("nested against flat");
    time("nested, by recursion", side, expected, || recursive_total(&nested));
    time("flat, by sum(..)", side, expected, || flat.sum(..).item());
    println!("rows against columns, in the library");
    time("each row, by sum(1)", side, expected, || flat.sum(1).sum(0).item());
    time("each column, by sum(0)", side, expected, || flat.sum(0).sum(0).item());
    ExitCode::SUCCESS
}
