//! One number has had these slopes, the latest last. Give what the usual Adam would now multiply by
//! `alpha`: `v / (sqrt(r) + 1e-8)`, where each average has first been divided by how full it is.
//!
//! There is at least one slope. These are plain Rust numbers.

fn corrected(slopes: &[f64], mu: f64, beta: f64) -> f64 {
    let v = slopes.iter().fold(0.0, |v, g| mu * v + (1.0 - mu) * g);
    let r = slopes.iter().fold(0.0, |r, g| beta * r + (1.0 - beta) * g * g);
    let filled = |decay: f64| 1.0 - decay.powi(slopes.len() as i32);
    v / filled(mu) / ((r / filled(beta)).sqrt() + 1e-8)
}

pub fn main() -> checks::Verdict {
    checks::corrected(corrected)
}
