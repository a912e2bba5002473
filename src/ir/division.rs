//! Division that rounds down, as Python's does, so that a remainder has the sign of its divisor.

/// The quotient and the remainder.
pub(crate) fn floored(a: f64, b: f64) -> [f64; 2] {
    if b == 0.0 {
        return [a / b, f64::NAN];
    }
    // `%` is exact, where `a / b` may round up to a whole number.
    let rest = a % b;
    let quotient = ((a - rest) / b).round();
    if rest != 0.0 && (rest < 0.0) != (b < 0.0) { [quotient - 1.0, rest + b] } else { [quotient, rest] }
}

/// The quotient and the remainder, each with whether there is no such integer.
#[inline]
pub(crate) fn floored_integers(a: i64, b: i64) -> [(i64, bool); 2] {
    if b == 0 {
        return [(0, true); 2];
    }
    let ((quotient, overflows), rest) = (a.overflowing_div(b), a.wrapping_rem(b));
    let is_past = rest != 0 && (rest < 0) != (b < 0);
    [(quotient - i64::from(is_past), overflows), (if is_past { rest + b } else { rest }, false)]
}
