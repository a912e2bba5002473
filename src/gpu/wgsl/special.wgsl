// The functions of floats that science needs more often than networks do.

fn tan_T(x: T) -> T {
    let angle = quartered_T(abs_T(x));
    return negated_if_T(div_T(wave_T(angle, 0u), wave_T(angle, 1u)), minus_T(x));
}

// The arcsine of the root of `square`, which is at most a quarter.
fn small_asin_T(square: T) -> T { return sealed_T(rough_sqrt_T(square) * asin_ratio_T(square)); }

fn asin_T(x: T) -> T {
    let steep = PI / 2.0 - 2.0 * small_asin_T(0.5 * sub_T(1.0, abs_T(x)));
    return signed_like_T(select(steep, x * asin_ratio_T(x * x), less_T(abs_T(x), 0.5)), x);
}

fn acos_T(x: T) -> T {
    let steep = 2.0 * small_asin_T(0.5 * sub_T(1.0, abs_T(x)));
    return sealed_T(select(select(steep, PI - steep, minus_T(x)), PI / 2.0 - asin_T(x), less_T(abs_T(x), 0.5)));
}

fn atan2_T(y: T, x: T) -> T {
    let is_steep = less_T(abs_T(x), abs_T(y));
    var ratio = div_T(abs_T(select(y, x, is_steep)), abs_T(select(x, y, is_steep)));
    if equal_T(abs_T(x), abs_T(y)) { ratio = flag_T(!naught_T(x)); }
    var angle = sealed_T(ratio * atan_ratio_T(ratio * ratio));
    angle = select(angle, PI / 2.0 - angle, is_steep);
    return signed_like_T(select(angle, PI - angle, minus_T(x)), y);
}

// Half of `exp(x)`, where that alone would overflow.
fn half_exp_T(x: T) -> T { let root = exp_T(0.5 * x); return mul_T(mul_T(0.5, root), root); }

fn sinh_T(x: T) -> T {
    let grown = expm1_T(abs_T(x));
    let near = 0.5 * (grown + div_T(grown, grown + 1.0));
    return signed_like_T(select(half_exp_T(abs_T(x)), near, less_T(abs_T(x), 20.0)), x);
}

fn cosh_T(x: T) -> T {
    let grown = exp_T(abs_T(x));
    return select(half_exp_T(abs_T(x)), sealed_T(0.5 * (grown + div_T(1.0, grown))), less_T(abs_T(x), 20.0));
}

fn log2_T(x: T) -> T {
    let parts = log_parts_T(x);
    return log_or_edge_T(parts.x + parts.y * 1.4426950408889634, x);
}

fn log10_T(x: T) -> T { return div_T(log_T(x), 2.302585092994046); }

fn erf_T(x: T) -> T {
    return signed_like_T(select(1.0 - tail_T(abs_T(x), x * x), x * erf_ratio_T(x * x), less_T(abs_T(x), 1.0)), x);
}

// For a positive number: Stirling's series if it is large, and else whole steps to within a half of 2.
fn positive_lgamma_T(x: T) -> T {
    if !less_T(x, 12.0) {
        let r = 1.0 / (x * x);
        let series = 1.0 / 12.0 - r * (1.0 / 360.0 - r * (1.0 / 1260.0 - r * (1.0 / 1680.0 - r * (1.0 / 1188.0 - r * (691.0 / 360360.0)))));
        return (x - 0.5) * sealed_T(log_T(x) - 1.0) + (0.4189385332046727 + series / x);
    }
    let steps = round_T(x);
    let rest = sub_T(x, steps);
    var product = select(x, x * (x + 1.0), steps == 0.0);
    if steps >= 2.0 {
        product = T(1.0);
        for (var step = 2; step < i32(steps); step++) { product *= rest + T(step); }
    }
    return rest * lgamma_ratio_T(rest + 2.0) + negated_if_T(log_T(product), steps < 2.0);
}

fn lgamma_T(x: T) -> T {
    let size = abs_T(x);
    var value = positive_lgamma_T(size);
    if minus_T(x) { value = log_T(PI / abs_T(sin_T(PI * sub_T(size, round_T(size))))) - log_T(size) - value; }
    let is_pole = infinite_T(x) || naught_T(x) || (minus_T(x) && equal_T(floor(x), x));
    return select(select(sealed_T(value), infinity_T(), is_pole), x, nan_T(x));
}

// `whole` is `x` rounded in some way. A driver may have lost the sign of a zero, or a NaN.
fn rounded_T(whole: T, x: T) -> T { return select(signed_like_T(whole, x), x, !finite_T(x)); }

fn floor_T(x: T) -> T { return rounded_T(floor(x), x); }

fn ceil_T(x: T) -> T { return rounded_T(ceil(x), x); }

// Some drivers' own `round` leaves an `f64` as it is.
fn round_T(x: T) -> T {
    let below = floor(abs_T(x));
    let rest = sub_T(abs_T(x), below);
    let goes_up = rest > 0.5 || (rest == 0.5 && floor(below * 0.5) != below * 0.5);
    return rounded_T(below + flag_T(goes_up), x);
}

// The quotient and the remainder of `ir/division.rs`. Long division is exact, since each step takes away at least half.
fn floored_T(a: T, b: T) -> vec2<T> {
    if naught_T(b) { return vec2(div_T(a, b), no_number_T()); }
    if !finite_T(a) || nan_T(b) { return vec2(no_number_T()); }
    let above = split_T(a);
    let below = split_T(b);
    var rest = a;
    var wrapped = add_T(a, b);
    var is_exact = naught_T(a);
    if finite_T(b) && !is_exact && above.y >= below.y {
        // It works near 1, so that a device which flushes denormal numbers loses nothing on the way.
        var left = above.x;
        for (var places = i32(above.y - below.y); places >= 0; places--) {
            if left >= below.x { left = sub_T(left, below.x); }
            if places > 0 { left = add_T(left, left); }
        }
        is_exact = naught_T(left);
        rest = signed_like_T(scaled_T(left, i32(below.y)), a);
        wrapped = signed_like_T(scaled_T(sub_T(below.x, left), i32(below.y)), b);
    }
    let quotient = round_T(div_T(sub_T(a, rest), b));
    return select(vec2(quotient, rest), vec2(sub_T(quotient, 1.0), wrapped), !is_exact && minus_T(a) != minus_T(b));
}

fn floor_div_T(a: T, b: T) -> T { return floored_T(a, b).x; }

fn rem_T(a: T, b: T) -> T { return floored_T(a, b).y; }
