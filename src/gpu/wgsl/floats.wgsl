// Functions of floats. Those that WGSL has are too rough for large or tiny arguments, or are missing for `f64`.
// `_T` stands for both float types, and a blank line ends an item. `add_T` and its kin round as the processor does.

fn flag_T(holds: bool) -> T { return select(T(), T(1.0), holds); }

fn equal_T(a: T, b: T) -> bool { return a == b && !nan_T(a) && !nan_T(b); }

fn less_T(a: T, b: T) -> bool { return a < b && !nan_T(a) && !nan_T(b); }

fn add_T(a: T, b: T) -> T { return sealed_T(a + b); }

fn sub_T(a: T, b: T) -> T { return sealed_T(apart_T(a) - b); }

fn mul_T(a: T, b: T) -> T { return sealed_T(a * b); }

fn digits_f32(x: f32) -> u32 { return (top_f32(x) & 0x7fffffu) | 0x800000u; }

// A device may miss a quotient by a few units. What is left over is exact as an integer, and says by how many.
fn div_f32(a: f32, b: f32) -> f32 {
    if tiny_f32(a) || tiny_f32(b) || !finite_f32(a) || !finite_f32(b) { return sealed_f32(apart_f32(a) / b); }
    let below = digits_f32(b);
    let doubles = u32(digits_f32(a) < below);
    let above = digits_f32(a) << doubles;
    let guess = u32(f32(above) / f32(below) * 8388608.0);
    let miss = round(f32(bitcast<i32>((above << 23u) - guess * below)) / f32(below));
    let power = clamp(exponent_f32(a) - exponent_f32(b) - i32(doubles), -200, 200) - 23;
    return negated_if_f32(scaled_f32(f32(i32(guess) + i32(miss)), power), minus_f32(a) != minus_f32(b));
}

fn div_f64(a: f64, b: f64) -> f64 { return sealed_f64(apart_f64(a) / b); }

fn sqrt_f32(x: f32) -> f32 {
    if tiny_f32(x) || !finite_f32(x) || minus_f32(x) { return rough_sqrt_f32(x); }
    let square = digits_f32(x) << u32(exponent_f32(x) & 1);
    let guess = u32(sqrt(f32(square) * 8388608.0));
    let miss = round(f32(bitcast<i32>((square << 23u) - guess * guess)) / f32(2u * guess));
    return sealed_f32(f32(i32(guess) + i32(miss)) * two_to_f32((exponent_f32(x) >> 1u) - 23));
}

fn sqrt_f64(x: f64) -> f64 { return rough_sqrt_f64(x); }

fn rough_sqrt_T(x: T) -> T {
    let root = select(sealed_T(sqrt(x)), x, naught_T(x) || !finite_T(x));
    return select(root, no_number_T(), minus_T(x) && !naught_T(x));
}

// The logarithm of 2, in a part whose multiples are exact, and the rest.
const LN2_HIGH = 0.693145751953125;

const LN2_LOW = 1.4286068203094173e-6;

const PI = 3.141592653589793;

fn exp_T(x: T) -> T {
    let most = T(BIAS_T + FRACTION_BITS_T + 2) * LN2_HIGH;
    let held = select(signed_like_T(most, x), x, less_T(abs_T(x), most));
    let power = floor(held * 1.4426950408889634 + 0.5);
    let rest = sealed_T(held - power * LN2_HIGH) - power * LN2_LOW;
    return select(sealed_T(scaled_T(1.0 + rest * expm1_ratio_T(rest), i32(power))), x, nan_T(x));
}

fn expm1_T(x: T) -> T {
    return sealed_T(select(exp_T(x) - 1.0, x * expm1_ratio_T(x), less_T(abs_T(x), 0.35)));
}

// The magnitude of a finite number that is not 0, as a factor from 1 to 2, and a power of two.
fn split_T(x: T) -> vec2<T> {
    let normal = select(x, in_least_units_T(x), tiny_T(x));
    return vec2(mantissa_T(normal), T(exponent_T(normal) - select(0, BIAS_T + FRACTION_BITS_T - 1, tiny_T(x))));
}

// A logarithm as a power of two, and the logarithm of what is left, which is near 1.
fn log_parts_T(x: T) -> vec2<T> {
    let parts = split_T(x);
    let is_high = parts.x > 1.4142135623730951;
    let near = parts.x * select(T(1.0), T(0.5), is_high);
    let ratio = sealed_T(near - 1.0) / (near + 1.0);
    return vec2(parts.y + flag_T(is_high), 2.0 * ratio * atanh_ratio_T(ratio * ratio));
}

// `usual` is the logarithm of `x`, if that is positive and finite.
fn log_or_edge_T(usual: T, x: T) -> T {
    let beyond = select(select(sealed_T(usual), x, !finite_T(x)), no_number_T(), minus_T(x));
    return select(beyond, neg_T(infinity_T()), naught_T(x));
}

fn log_T(x: T) -> T {
    let parts = log_parts_T(x);
    return log_or_edge_T(parts.x * LN2_HIGH + sealed_T(parts.x * LN2_LOW + parts.y), x);
}

fn log1p_T(x: T) -> T {
    let sum = add_T(x, 1.0);
    let kept = sub_T(sum, 1.0);
    return select(log_T(sum) * select(T(1.0), x / kept, less_T(abs_T(x), 2.0)), x, naught_T(kept));
}

fn tanh_T(x: T) -> T {
    let grown = expm1_T(2.0 * abs_T(x));
    return signed_like_T(select(div_T(grown, grown + 2.0), T(1.0), less_T(20.0, abs_T(x))), x);
}

fn sigmoid_T(x: T) -> T {
    let small = exp_T(neg_T(abs_T(x)));
    return div_T(select(T(1.0), small, minus_T(x)), 1.0 + small);
}

fn softplus_T(x: T) -> T { return add_T(select(x, T(), minus_T(x)), log1p_T(exp_T(neg_T(abs_T(x))))); }

// `erfc(z)`, for `z` from 0 up, whose square is given.
fn tail_T(z: T, square: T) -> T {
    let held = select(T(26.0), z, less_T(z, 26.0));
    let share = 1.0 / (held + 3.0);
    return sealed_T(exp_T(neg_T(square)) * sealed_T(share * erfc_ratio_T((held - 3.0) * share)));
}

fn normal_cdf_T(x: T) -> T {
    let tail = 0.5 * tail_T(abs_T(x) * 0.7071067811865476, 0.5 * x * x);
    return select(sealed_T(select(1.0 - tail, tail, minus_T(x))), T(0.5), naught_T(x));
}

fn pow_T(base: T, power: T) -> T {
    let size = abs_T(base);
    let is_whole = equal_T(floor(power), power) || infinite_T(power);
    var result = T(1.0);
    if is_whole && less_T(abs_T(power), 33.0) {
        // Small whole powers come out exact, where they can.
        var factor = size;
        for (var left = u32(abs_T(power)); left > 0u; left >>= 1u) {
            if (left & 1u) == 1u { result = mul_T(result, factor); }
            factor = mul_T(factor, factor);
        }
        result = select(result, div_T(1.0, result), minus_T(power));
    } else if !equal_T(size, 1.0) || (nan_T(power) && minus_T(base)) {
        result = exp_T(mul_T(power, log_T(size)));
    }
    let is_odd = is_whole && finite_T(power) && !equal_T(floor(power * 0.5), power * 0.5);
    let has_no_root = !is_whole && finite_T(base) && less_T(base, T());
    return select(negated_if_T(result, is_odd && minus_T(base)), no_number_T(), has_no_root);
}

// The binary digits of 1 / (2 pi), after five words of zeros.
const TURNS_PER_RADIAN = array<u32, 41>(
    0u, 0u, 0u, 0u, 0u,
    0x28be60dbu, 0x9391054au, 0x7f09d5f4u, 0x7d4d3770u, 0x36d8a566u, 0x4f10e410u, 0x7f9458eau, 0xf7aef158u, 0x6dc91b8eu,
    0x909374b8u, 0x01924bbau, 0x82746487u, 0x3f877ac7u, 0x2c4a69cfu, 0xba208d7du, 0x4baed121u, 0x3a671c09u, 0xad17df90u,
    0x4e64758eu, 0x60d4ce7du, 0x272117e2u, 0xef7e4a0eu, 0xc7fe25ffu, 0xf7816603u, 0xfbcbc462u, 0xd6829b47u, 0xdb4d9fb3u,
    0xc9f2c26du, 0xd3d18fd9u, 0xa797fa8bu, 0x5d49eeb1u, 0xfaf97c5eu, 0xcf41ce7du, 0xe294a4bau, 0x9afed7ecu, 0x47e35742u);

// The word of those digits that follows the first `skipped` of them.
fn turn_word(skipped: i32) -> u32 {
    let first = u32(skipped + 160);
    let shift = first % 32u;
    return (TURNS_PER_RADIAN[first / 32u] << shift) | ((TURNS_PER_RADIAN[first / 32u + 1u] >> 1u) >> (31u - shift));
}

fn all_digits_f32(x: f32) -> Pair { return Pair(digits_f32(x), 0u); }

fn all_digits_f64(x: f64) -> Pair { return Pair(bits_f64(x).x, (top_f64(x) & 0xfffffu) | 0x100000u); }

// A positive angle as an eighth of a turn at most, beside a count of quarter turns. Whole turns fall off the top of
// an integer product, so a large angle loses nothing.
fn quartered_T(angle: T) -> vec2<T> {
    if !less_T(PI / 4.0, angle) { return vec2(angle, T()); }
    let skipped = min(exponent_T(angle), BIAS_T) - FRACTION_BITS_T;
    let digits = all_digits_T(angle);
    let upper = Pair(turn_word(skipped + 32), turn_word(skipped));
    let lower = Pair(turn_word(skipped + 96), turn_word(skipped + 64));
    let turns = sum_of(product_of(digits, upper), product_above(digits, lower));
    let quarters = (turns.y + 0x20000000u) >> 30u;
    let rest = sealed_T(nearest_T(turns - Pair(0u, quarters << 30u))) + T(product_of(digits, lower).y) * two_to_T(-32);
    return vec2(select(rest * two_to_T(-63) * PI, no_number_T(), !finite_T(angle)), T(quarters));
}

// The sine of a quartered angle, so many quarter turns further on.
fn wave_T(angle: vec2<T>, further: u32) -> T {
    let quarters = u32(angle.y) + further;
    let square = angle.x * angle.x;
    let size = select(angle.x * sin_ratio_T(square), 1.0 - square * versine_ratio_T(square), (quarters & 1u) == 1u);
    return negated_if_T(size, (quarters & 2u) == 2u);
}

fn sin_T(x: T) -> T { return negated_if_T(wave_T(quartered_T(abs_T(x)), 0u), minus_T(x)); }

fn cos_T(x: T) -> T { return wave_T(quartered_T(abs_T(x)), 1u); }
