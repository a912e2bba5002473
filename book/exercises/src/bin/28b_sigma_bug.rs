//! σ is here a list with a slope for each parameter. `suspect` is the link of a product of the
//! parameters at the positions `a` and `b`. Its gradient of `w * b` is right, and of `w * w` wrong.
//!
//! Make `mended` call `suspect`, and look at the case that fails. Then mend it.

pub fn suspect(theta: &[f64], [a, b]: [usize; 2], z: f64, sigma: &[f64]) -> Vec<f64> {
    let mut sigma = sigma.to_vec();
    sigma[a] = z * theta[b];
    sigma[b] = z * theta[a];
    sigma
}

fn mended(theta: &[f64], [a, b]: [usize; 2], z: f64, sigma: &[f64]) -> Vec<f64> {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::sigma_bug(mended)
}
