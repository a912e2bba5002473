//! The loss is `(y - rectify(w * x + b))²`. Give its slopes by `w`, by `b` and by `x`, with plain
//! numbers and the chain rule. At 0, the slope of `rectify` is 0.

fn neuron_slopes(w: f64, b: f64, x: f64, y: f64) -> [f64; 3] {
    let plane = w * x + b;
    let z_guess = -2.0 * (y - plane.max(0.0));
    let z_plane = if plane > 0.0 { z_guess } else { 0.0 };
    [z_plane * x, z_plane, z_plane * w]
}

pub fn main() -> checks::Verdict {
    checks::neuron_slopes(neuron_slopes)
}
