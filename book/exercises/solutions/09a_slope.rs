//! Estimate the slope of `f` at `x`. Go a distance `h` to each side, and divide the change in `f`
//! by the change in `x`.

fn slope(f: fn(f64) -> f64, x: f64, h: f64) -> f64 {
    (f(x + h) - f(x - h)) / (2.0 * h)
}

pub fn main() -> checks::Verdict {
    checks::slope(slope)
}
