// The generators of `cpu/random.rs`, bit for bit: SplitMix64 to seed, and xoshiro256++ to draw.

const GOLDEN = Pair(0x7f4a7c15u, 0x9e3779b9u);

fn scrambled(seed: Pair) -> Pair {
    var bits = sum_of(seed, GOLDEN);
    bits = product_of(bits ^ shifted_down(bits, 30u), Pair(0x1ce4e5b9u, 0xbf58476du));
    bits = product_of(bits ^ shifted_down(bits, 27u), Pair(0x133111ebu, 0x94d049bbu));
    return bits ^ shifted_down(bits, 31u);
}

fn mixed(stream: Pair, position: Pair) -> Pair { return scrambled(sum_of(scrambled(stream), position)); }

var<private> generator: array<Pair, 4>;

fn seed_with(seed: Pair) {
    let later = sum_of(sum_of(seed, GOLDEN), GOLDEN);
    generator = array(scrambled(seed), scrambled(sum_of(seed, GOLDEN)), scrambled(later), scrambled(sum_of(later, GOLDEN)));
}

fn rotated(x: Pair, places: u32) -> Pair { return (x << Pair(places)) | (x.yx >> Pair(32u - places)); }

fn next_bits() -> Pair {
    let state = generator;
    let third = state[2] ^ state[0];
    let fourth = state[3] ^ state[1];
    generator = array(state[0] ^ fourth, state[1] ^ third, third ^ shifted_up(state[1], 17u), rotated(fourth.yx, 13u));
    return sum_of(rotated(sum_of(state[0], state[3]), 23u), state[0]);
}

// Moves on as many draws as the polynomial at `first` among the words stands for. A step is linear in the state's bits.
fn jump_by(first: u32) {
    var sum: array<Pair, 4>;
    for (var word = 0u; word < 8u; word++) {
        let terms = word_at(first + word);
        for (var bit = 0u; bit < 32u; bit++) {
            let mask = Pair(0u - ((terms >> bit) & 1u));
            sum = array(sum[0] ^ (generator[0] & mask), sum[1] ^ (generator[1] & mask), sum[2] ^ (generator[2] & mask), sum[3] ^ (generator[3] & mask));
            next_bits();
        }
    }
    generator = sum;
}

var<private> drew_again: bool;

// A range, and how many products are unfair to it. Dividing at each draw would take more turns than a driver allows.
var<private> last_unfair: vec4<u32>;

// An integer below `range`. The few products that would favour some are drawn again.
fn below(range: Pair) -> Pair {
    var bits = next_bits();
    if is_below(product_of(bits, range), range) {
        if any(last_unfair.xy != range) { last_unfair = vec4(range, divided(negated(range), range).zw); }
        while is_below(product_of(bits, range), last_unfair.zw) { bits = next_bits(); drew_again = true; }
    }
    return product_above(bits, range);
}

fn uniform_f32() -> f32 { return f32(next_bits().y >> 8u) * two_to_f32(-24); }

// The leading 53 bits as a fraction.
fn uniform_stored() -> Pair {
    var digits = shifted_down(next_bits(), 11u);
    if naught_i64(digits) { return digits; }
    var power = 1021u;
    for (; digits.y < 0x100000u; power--) { digits = shifted_up(digits, 1u); }
    return Pair(digits.x, digits.y + (power << 20u));
}

fn uniform_f64() -> f64 { let bits = uniform_stored(); return from_words_f64(bits.x, bits.y); }

fn fraction_T(bits: Pair, count: u32) -> T { return nearest_T(shifted_down(bits, 64u - count)) * two_to_T(-i32(count)); }

fn exponential_T() -> T { return -log_T(fraction_T(next_bits(), 52u) + two_to_T(-53)); }

fn edge_T(edges: u32, layer: u32) -> T {
    return from_words_T(word_at(edges + 2u * layer), word_at(edges + 2u * layer + 1u));
}

fn density_T(x: T) -> T { return exp_T(-0.5 * x * x); }

// The ziggurat of `cpu/normal.rs`, whose `edges` are among the words.
fn normal_T(edges: u32) -> T {
    var x: T;
    loop {
        let bits = next_bits();
        let layer = bits.x & 0xffu;
        let outer = edge_T(edges, layer);
        let inner = edge_T(edges, layer + 1u);
        x = nearest_T(sum_of(shifted_down(bits, 12u), Pair(0u, 0xfff80000u))) * two_to_T(-51) * outer;
        if abs(x) < inner { break; }
        if layer == 0u {
            var beyond = exponential_T() / inner;
            while 2.0 * exponential_T() < beyond * beyond { beyond = exponential_T() / inner; }
            x = signed_like_T(inner + beyond, x);
            break;
        }
        let top = density_T(inner);
        if top + (density_T(outer) - top) * fraction_T(next_bits(), 53u) < density_T(x) { break; }
    }
    return x;
}

// After `batches` of `len` and `index` more, in shuffles of `rows`: the number of the shuffle, and the place in it.
fn turn_of(batches: Pair, len: u32, index: u32, rows: u32) -> vec3<u32> {
    let whole = divided(batches, Pair(rows, 0u));
    let rest = divided(sum_of(wide_product(whole.z, len), Pair(index, 0u)), Pair(rows, 0u));
    return vec3(sum_of(product_of(whole.xy, Pair(len, 0u)), rest.xy), rest.z);
}

fn row_among_few(place: u32, rows: u32, seed: Pair) -> u32 {
    var order: array<u32, 256>;
    seed_with(seed);
    for (var row = 0u; row < rows; row++) {
        let other = below(Pair(row + 1u, 0u)).x;
        order[row] = order[other];
        order[other] = row;
    }
    return order[place];
}

fn row_among_many(place: u32, rows: u32, seed: Pair) -> u32 {
    let half_bits = (33u - countLeadingZeros(rows - 1u)) / 2u;
    let half = (1u << half_bits) - 1u;
    var row = place;
    loop {
        for (var round = 0u; round < 6u; round++) {
            let noise = mixed(seed ^ Pair(round, 0u), Pair(row & half, 0u)).x;
            row = ((row & half) << half_bits) | (((row >> half_bits) ^ noise) & half);
        }
        if row < rows { break; }
    }
    return row;
}

// The rejection of `cpu/random.rs`, where `low` is no further from 0 than `high`.
fn normal_between_T(edges: u32, low: T, high: T) -> T {
    let width = high - low;
    let peak = select(low, T(), minus_T(low));
    let rate = select(peak, peak / 2.0 + sqrt(peak * peak / 4.0 + 1.0), peak < 1e9);
    var x = low;
    // Where the type cannot tell the bounds apart, no candidate may ever be kept.
    for (var tries = 0u; tries < 256u; tries++) {
        let place = fraction_T(next_bits(), 53u);
        let chance = fraction_T(next_bits(), 53u);
        var log_odds = T();
        if less_T(low, T()) && less_T(2.0, width) {
            x = normal_T(edges);
        } else if less_T(low, T()) || less_T(width * rate, 1.0) {
            x = low + width * place;
            log_odds = (peak - x) * (peak / 2.0 + x / 2.0);
        } else {
            x = low - log1p_T(-place) / rate;
            log_odds = -(x - rate) * (x - rate) / 2.0;
        }
        if !less_T(x, low) && !less_T(high, x) && less_T(chance, exp_T(log_odds)) { return x; }
    }
    return peak;
}
