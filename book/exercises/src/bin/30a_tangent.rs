//! The numbers `a` and `b` are moving, and each comes as `[real, tangent]`. Give the same pair for
//! `exp(a / b)`. `b` is never 0.

fn tangent([a, a_speed]: [f64; 2], [b, b_speed]: [f64; 2]) -> [f64; 2] {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::tangent(tangent)
}
