// 64-bit integers as pairs of words, which every device has. A name that ends in `_i64` is of signed numbers, and
// notes an overflow. The others wrap around.

fn sum_of(a: Pair, b: Pair) -> Pair { let low = a.x + b.x; return Pair(low, a.y + b.y + u32(low < a.x)); }

fn negated(x: Pair) -> Pair { return sum_of(~x, Pair(1u, 0u)); }

fn is_below(a: Pair, b: Pair) -> bool { return a.y < b.y || (a.y == b.y && a.x < b.x); }

// The places are from 1 to 31.
fn shifted_up(x: Pair, places: u32) -> Pair { return Pair(x.x << places, (x.y << places) | (x.x >> (32u - places))); }

fn shifted_down(x: Pair, places: u32) -> Pair { return Pair((x.x >> places) | (x.y << (32u - places)), x.y >> places); }

fn wide_product(a: u32, b: u32) -> Pair {
    let parts = vec4(a & 0xffffu, a >> 16u, b & 0xffffu, b >> 16u);
    let inner = parts.y * parts.z + ((parts.x * parts.z) >> 16u);
    let outer = parts.x * parts.w + (inner & 0xffffu);
    return Pair(a * b, parts.y * parts.w + (inner >> 16u) + (outer >> 16u));
}

fn product_of(a: Pair, b: Pair) -> Pair { return wide_product(a.x, b.x) + Pair(0u, a.x * b.y + a.y * b.x); }

// The 64 bits that `product_of` loses.
fn product_above(a: Pair, b: Pair) -> Pair {
    let inner = sum_of(wide_product(a.y, b.x), Pair(wide_product(a.x, b.x).y, 0u));
    let outer = sum_of(wide_product(a.x, b.y), Pair(inner.x, 0u));
    return sum_of(sum_of(wide_product(a.y, b.y), Pair(inner.y, 0u)), Pair(outer.y, 0u));
}

// The quotient, and then the remainder, by a divisor that is not 0.
fn divided(dividend: Pair, divisor: Pair) -> vec4<u32> {
    if dividend.y == 0u && divisor.y == 0u {
        let by = max(divisor.x, 1u);
        return vec4(dividend.x / by, 0u, dividend.x % by, 0u);
    }
    var quotient = dividend;
    var rest = Pair();
    for (var bit = 0u; bit < 64u; bit++) {
        let carries = minus_i64(rest);
        rest = shifted_up(rest, 1u) | Pair(quotient.y >> 31u, 0u);
        quotient = shifted_up(quotient, 1u);
        if carries || !is_below(rest, divisor) {
            rest = sum_of(rest, negated(divisor));
            quotient.x |= 1u;
        }
    }
    return vec4(quotient, rest);
}

fn minus_i64(x: Pair) -> bool { return x.y >= 0x80000000u; }

fn nan_i64(x: Pair) -> bool { return false; }

fn naught_i64(x: Pair) -> bool { return (x.x | x.y) == 0u; }

fn flag_i64(holds: bool) -> Pair { return Pair(u32(holds), 0u); }

fn equal_i64(a: Pair, b: Pair) -> bool { return all(a == b); }

fn less_i64(a: Pair, b: Pair) -> bool { return is_below(a ^ Pair(0u, 0x80000000u), b ^ Pair(0u, 0x80000000u)); }

fn magnitude(x: Pair) -> Pair { return select(x, negated(x), minus_i64(x)); }

fn neg_i64(x: Pair) -> Pair { return sub_i64(Pair(), x); }

fn abs_i64(x: Pair) -> Pair { wrong_if(minus_i64(magnitude(x))); return magnitude(x); }

fn add_i64(a: Pair, b: Pair) -> Pair {
    let sum = sum_of(a, b);
    wrong_if(less_i64(sum, a) != minus_i64(b));
    return sum;
}

fn sub_i64(a: Pair, b: Pair) -> Pair {
    let gap = sum_of(a, negated(b));
    wrong_if(less_i64(gap, a) != less_i64(Pair(), b));
    return gap;
}

fn mul_i64(a: Pair, b: Pair) -> Pair {
    let size = product_of(magnitude(a), magnitude(b));
    let most = select(Pair(0xffffffffu, 0x7fffffffu), Pair(0u, 0x80000000u), minus_i64(a) != minus_i64(b));
    wrong_if(!naught_i64(product_above(magnitude(a), magnitude(b))) || is_below(most, size));
    return product_of(a, b);
}

// A bad index names position 0, so that what follows stays in its buffer.
fn position_among(index: Pair, len: Pair) -> Pair {
    wrong_if(!is_below(index, len));
    return select(Pair(), index, is_below(index, len));
}

fn position_from_end(index: Pair, len: Pair) -> Pair {
    return position_among(select(index, sum_of(index, len), minus_i64(index)), len);
}

fn f32_from_i64(x: Pair) -> f32 {
    var size = magnitude(x);
    let extra = 32u - countLeadingZeros(size.y);
    if extra == 32u {
        size.x = size.y;
    } else if extra > 0u {
        // The last bit says whether any was lost, so that it rounds only once.
        size.x = shifted_down(size, extra).x | u32((size.x << (32u - extra)) != 0u);
    }
    let high = sealed_f32(f32(size.x >> 16u) * 65536.0);
    return negated_if_f32(sealed_f32(high + f32(size.x & 0xffffu)) * two_to_f32(i32(extra)), minus_i64(x));
}

fn f64_from_i64(x: Pair) -> f64 { return sealed_f64(f64(bitcast<i32>(x.y)) * 4294967296.0) + f64(x.x); }

fn i64_from_T(x: T) -> Pair {
    let size = round_T(abs_T(x));
    let is_least = minus_T(x) && equal_T(size, two_to_T(63));
    wrong_if(!less_T(size, two_to_T(63)) && !is_least);
    let high = floor(size * two_to_T(-32));
    let bits = Pair(u32(size - high * two_to_T(32)), u32(high));
    return select(bits, negated(bits), minus_T(x));
}

fn whole_T(x: T) -> T { wrong_if(!finite_T(x) || !equal_T(floor(x), x)); return x; }

fn nearest_f32(x: Pair) -> f32 { return f32_from_i64(x); }

fn nearest_f64(x: Pair) -> f64 { return f64_from_i64(x); }

fn stored_from_i64(x: Pair) -> Pair {
    var digits = magnitude(x);
    if naught_i64(x) { return x; }
    var power = 1085u;
    for (; !minus_i64(digits); power--) { digits = shifted_up(digits, 1u); }
    // The last 11 bits are rounded off, and the leading 1 adds to the exponent.
    let carry = rounded_off(digits.x & 0xfffu, 11u) - ((digits.x >> 11u) & 1u);
    return sum_of(shifted_down(digits, 11u), Pair(carry, power << 20u)) | Pair(0u, x.y & 0x80000000u);
}

fn floor_i64(x: Pair) -> Pair { return x; }

fn ceil_i64(x: Pair) -> Pair { return x; }

fn round_i64(x: Pair) -> Pair { return x; }

fn floored_i64(a: Pair, b: Pair) -> vec4<u32> {
    wrong_if(naught_i64(b));
    let sizes = divided(magnitude(a), magnitude(b));
    let rest = select(sizes.zw, negated(sizes.zw), minus_i64(a));
    if minus_i64(a) == minus_i64(b) { return vec4(sizes.xy, rest); }
    return select(vec4(~sizes.xy, sum_of(rest, b)), vec4(negated(sizes.xy), rest), naught_i64(rest));
}

fn floor_div_i64(a: Pair, b: Pair) -> Pair {
    let quotient = floored_i64(a, b).xy;
    wrong_if(minus_i64(a) && minus_i64(b) && minus_i64(quotient));
    return quotient;
}

fn rem_i64(a: Pair, b: Pair) -> Pair { return floored_i64(a, b).zw; }
