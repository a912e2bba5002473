//! The numbers that random tensors hold, and the plainer ones that they shrink to.

use itertools::Itertools;

use crate::api::Key;

/// Fills a tensor: so many numbers, drawn with a key.
pub(super) type Numbers = fn(&Key, usize) -> Vec<f64>;

/// Like all exact numbers, these are multiples of 2⁻⁶ up to 2⁷. So a product of three has at most 40 bits, and
/// `F64` adds thousands of such products without rounding.
const EXACT_EDGES: [f64; 8] = [0.0, 1.0, 0.5, 1.0 / 64.0, 63.0 / 64.0, 65.0 / 64.0, 100.5, 128.0];

const AWKWARD_EDGES: [f64; 16] = [
    f64::NAN,
    f64::INFINITY,
    f64::MAX,
    f64::MIN_POSITIVE,
    0_f64.next_up(),
    1_f64.next_up(),
    1_f64.next_down(),
    0.1,
    1.0 / 3.0,
    // `exp` overflows.
    710.0,
    // The square overflows, or underflows.
    1e160,
    1e-170,
    // `F32` overflows, or rounds.
    1e39,
    16_777_217.0,
    // Adding 1 changes nothing.
    9_007_199_254_740_992.0,
    0.0,
];

fn integers(key: &Key, range: std::ops::Range<i32>, count: usize) -> Vec<f64> {
    key.integers(range, [count]).to_vec()
}

/// `numbers`, with about one in `rarity` replaced by one of the `edges`, of either sign.
fn sprinkled(mut numbers: Vec<f64>, edges: &[f64], rarity: usize, key: &Key) -> Vec<f64> {
    let choices: Vec<f64> = edges.iter().flat_map(|&edge| [edge, -edge]).collect();
    let picks = key.integers(0..rarity * choices.len(), [numbers.len()]).to_vec::<i64>();
    for (number, pick) in numbers.iter_mut().zip(picks) {
        *number = choices.get(pick as usize).copied().unwrap_or(*number);
    }
    numbers
}

/// Numbers whose sums and products do not round. A third of all tensors get small whole ones, which often tie.
pub(super) fn exact(key: &Key, count: usize) -> Vec<f64> {
    if key.at(0).integers(0..3, []) == 0 {
        return integers(&key.at(1), -9..10, count);
    }
    let eighths = integers(&key.at(1), -72..73, count).into_iter().map(|number| number / 8.0);
    sprinkled(eighths.collect(), &EXACT_EDGES, 4, &key.at(2))
}

/// Numbers that round, overflow, underflow or are not finite, among exact ones.
pub(super) fn awkward(key: &Key, count: usize) -> Vec<f64> {
    // Where they are many, nearly every row holds a NaN, which hides the rest.
    let rarity = if key.at(0).integers(0..2, []) == 0 { 2 } else { 10 };
    sprinkled(exact(&key.at(1), count), &AWKWARD_EDGES, rarity, &key.at(2))
}

/// Numbers that are easier to work with on paper than `x`. Shrinking by them comes to an end.
pub(super) fn plainer_than(x: f64) -> impl Iterator<Item = f64> {
    let difficulty = |x: f64| (!x.is_finite(), x.fract() != 0.0, x.abs(), x.is_sign_negative());
    let sign = 1_f64.copysign(x);
    let (whole, root) = (x.trunc(), sign * x.abs().min(f64::MAX).sqrt().trunc());
    [0.0, sign, whole, whole + sign, root, (x / 2.0).round(), sign / 2.0]
        .into_iter()
        .filter(move |&plainer| plainer.is_finite() && difficulty(plainer) < difficulty(x))
        .unique_by(|plainer| plainer.to_bits())
}
