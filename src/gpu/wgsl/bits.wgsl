// What can be known of a number only from its bits. A driver may assume that no float is NaN or infinite, and may
// rearrange arithmetic as if it were exact. It can assume nothing of bits.

// 64 bits, the low word first.
alias Pair = vec2<u32>;

fn word_at(index: u32) -> u32 { return words[index / 4u][index % 4u]; }

var<private> went_wrong: bool;

fn wrong_if(condition: bool) { went_wrong |= condition; }

// The first thread to fail leaves its fault in the launch's cell.
fn report(func: u32, culprit: Pair) {
    let cell = 4u * words[0].y;
    if went_wrong {
        if atomicOr(&cells[cell], 1u) == 0u {
            atomicStore(&cells[cell + 1u], func);
            atomicStore(&cells[cell + 2u], culprit.x);
            atomicStore(&cells[cell + 3u], culprit.y);
        }
    }
    went_wrong = false;
}

fn from_words_f32(low: u32, high: u32) -> f32 { return bitcast<f32>(low); }

fn from_words_f64(low: u32, high: u32) -> f64 { return bitcast<f64>(u64(low) | (u64(high) << 32u)); }

fn from_words_i64(low: u32, high: u32) -> Pair { return Pair(low, high); }

fn from_words_stored(low: u32, high: u32) -> Pair { return Pair(low, high); }

fn from_words_bf16(low: u32, high: u32) -> u32 { return low; }

fn from_words_f16(low: u32, high: u32) -> u32 { return low; }

fn bits_f64(x: f64) -> Pair { let bits = bitcast<u64>(x); return Pair(u32(bits), u32(bits >> 32u)); }

// The word with the sign and the exponent.
fn top_f32(x: f32) -> u32 { return bitcast<u32>(x); }

fn top_f64(x: f64) -> u32 { return bits_f64(x).y; }

fn with_top_f32(x: f32, top: u32) -> f32 { return bitcast<f32>(top); }

fn with_top_f64(x: f64, top: u32) -> f64 { return from_words_f64(bits_f64(x).x, top); }

// The bits of the fraction in that word, and in all.
const TOP_BITS_f32 = 23u;

const TOP_BITS_f64 = 20u;

const FRACTION_BITS_f32 = 23;

const FRACTION_BITS_f64 = 52;

const BIAS_f32 = 127;

const BIAS_f64 = 1023;

// The same number, which the driver must round here, because it cannot know that word 0 is 0.
fn sealed_T(x: T) -> T { return with_top_T(x, top_T(x) ^ words[0].x); }

// The same number, which the driver cannot take for any other. Else it would make `x - x` 0, and `x / x` 1.
fn apart_T(x: T) -> T { return with_top_T(x, top_T(x) + words[0].x); }

// Its magnitude, as an integer that is in the same order. That of an `f64` only keeps whether its low word is 0.
fn size_f32(x: f32) -> u32 { return top_f32(x) & 0x7fffffffu; }

fn size_f64(x: f64) -> u32 { return (top_f64(x) & 0x7fffffffu) | u32(bits_f64(x).x != 0u); }

const INFINITE_T = u32(2 * BIAS_T + 1) << TOP_BITS_T;

fn nan_T(x: T) -> bool { return size_T(x) > INFINITE_T; }

fn finite_T(x: T) -> bool { return size_T(x) < INFINITE_T; }

fn infinite_T(x: T) -> bool { return size_T(x) == INFINITE_T; }

fn naught_T(x: T) -> bool { return size_T(x) == 0u; }

fn tiny_T(x: T) -> bool { return size_T(x) < (1u << TOP_BITS_T); }

fn minus_T(x: T) -> bool { return top_T(x) >= 0x80000000u; }

fn infinity_T() -> T { return with_top_T(T(), INFINITE_T ^ words[0].x); }

fn no_number_T() -> T { return with_top_T(T(), 0x7fffffffu ^ words[0].x); }

fn negated_if_T(x: T, condition: bool) -> T { return with_top_T(x, top_T(x) ^ (u32(condition) << 31u)); }

fn neg_T(x: T) -> T { return with_top_T(x, top_T(x) ^ 0x80000000u ^ words[0].x); }

fn abs_T(x: T) -> T { return with_top_T(x, top_T(x) & 0x7fffffffu); }

fn signed_like_T(size: T, x: T) -> T { return negated_if_T(abs_T(size), minus_T(x)); }

// Of a normal number: the power of two at or below it, and what is left, from 1 to 2.
fn exponent_T(x: T) -> i32 { return i32(size_T(x) >> TOP_BITS_T) - BIAS_T; }

fn mantissa_T(x: T) -> T {
    return with_top_T(x, (top_T(x) & ((1u << TOP_BITS_T) - 1u)) | (u32(BIAS_T) << TOP_BITS_T));
}

fn two_to_T(power: i32) -> T { return with_top_T(T(), u32(power + BIAS_T) << TOP_BITS_T); }

// In two steps, since the power alone may not fit.
fn scaled_T(x: T, power: i32) -> T {
    let half = power >> 1u;
    return sealed_T(x * two_to_T(half)) * two_to_T(power - half);
}

// Many devices take a denormal `f32` for 0 in arithmetic. This is its magnitude over the least of them.
fn in_least_units_T(x: T) -> T {
    return scaled_T(mantissa_T(x) - 1.0, FRACTION_BITS_T);
}

fn half_in(word: u32, index: u32) -> u32 { return (word >> (16u * (index & 1u))) & 0xffffu; }

// `bits >> places`, to the nearest, with a tie going to the even neighbour.
fn rounded_off(bits: u32, places: u32) -> u32 {
    return (bits + (1u << (places - 1u)) - 1u + ((bits >> places) & 1u)) >> places;
}

fn f32_from_bf16(bits: u32) -> f32 { return bitcast<f32>(bits << 16u); }

fn bf16_from_f32(x: f32) -> u32 {
    return select(rounded_off(top_f32(x), 16u), (top_f32(x) >> 16u) | 0x40u, nan_f32(x));
}

fn f32_from_f16(bits: u32) -> f32 {
    let size = bits & 0x7fffu;
    let normal = bitcast<f32>((size << 13u) + select(0x38000000u, 0x70000000u, size >= 0x7c00u));
    return negated_if_f32(select(normal, f32(size) * two_to_f32(-24), size < 0x400u), bits != size);
}

fn f16_from_f32(x: f32) -> u32 {
    let size = size_f32(x);
    var bits = min(rounded_off(size - 0x38000000u, 13u), 0x7c00u);
    if size < 0x38800000u { bits = u32(round(abs_f32(x) * two_to_f32(24))); }
    return select(bits, 0x7e00u, nan_f32(x)) | (u32(minus_f32(x)) << 15u);
}

// An `f64` that the device can only store.
fn stored_from_f32(x: f32) -> Pair {
    var size = size_f32(x);
    var bias = select(0x38000000u, 0x70000000u, !finite_f32(x));
    if tiny_f32(x) {
        bias = select(0x38000000u - (149u << 20u), 0u, size == 0u);
        size = top_f32(f32(size));
    }
    return Pair(size << 29u, ((size >> 3u) + bias) | (top_f32(x) & 0x80000000u));
}

fn f32_from_stored(x: Pair) -> f32 {
    let power = i32((x.y >> 20u) & 0x7ffu) - 896;
    // The leading 1, 23 bits, and 3 more, the last of which says whether anything follows.
    let digits = 0x4000000u | ((x.y & 0xfffffu) << 6u) | (x.x >> 26u) | u32((x.x & 0x3ffffffu) != 0u);
    var size = rounded_off(digits, u32(clamp(4 - power, 3, 30))) + (u32(clamp(power - 1, 0, 254)) << 23u);
    size = select(min(size, 0x7f800000u), 0x7fc00000u, power == 1151 && digits != 0x4000000u);
    return bitcast<f32>(size | (x.y & 0x80000000u));
}

fn f64_from_f32(x: f32) -> f64 { let bits = stored_from_f32(x); return from_words_f64(bits.x, bits.y); }

fn f32_from_f64(x: f64) -> f32 { return f32_from_stored(bits_f64(x)); }
