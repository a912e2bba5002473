//! One number has had these slopes, the latest last. Give what the usual Adam would now multiply by
//! `alpha`: `v / (sqrt(r) + 1e-8)`, where each average has first been divided by how full it is.
//!
//! There is at least one slope. These are plain Rust numbers.

fn corrected(slopes: &[f64], mu: f64, beta: f64) -> f64 {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::corrected(corrected)
}
