//! The polynomials inside the functions of floats. They are fitted here, to as many terms as each type can tell.

use std::f64::consts::{FRAC_PI_4, PI};

use libm::{asin, atan, atanh, cos, erf, erfc, exp, expm1, fma, lgamma, sin, sqrt};

/// The points at which a function is sampled, which is also the most terms.
const POINTS: usize = 32;

/// A name, an interval, and the function there.
type Smooth = (&'static str, [f64; 2], fn(f64) -> f64);

/// An odd function over its argument is a function of the square.
const SMOOTH: [Smooth; 9] = [
    ("expm1_ratio", [-0.35, 0.35], |x| expm1(x) / x),
    ("atanh_ratio", [0.0, 0.03], |square| atanh(sqrt(square)) / sqrt(square)),
    ("sin_ratio", [0.0, FRAC_PI_4 * FRAC_PI_4], |square| sin(sqrt(square)) / sqrt(square)),
    ("versine_ratio", [0.0, FRAC_PI_4 * FRAC_PI_4], |square| {
        2.0 * (sin(sqrt(square) / 2.0) / sqrt(square)).powi(2)
    }),
    ("atan_ratio", [0.0, 1.0], |square| atan(sqrt(square)) / sqrt(square)),
    ("asin_ratio", [0.0, 0.25], |square| asin(sqrt(square)) / sqrt(square)),
    ("erf_ratio", [0.0, 1.0], |square| erf(sqrt(square)) / sqrt(square)),
    ("lgamma_ratio", [1.5, 2.5], |x| lgamma(x) / (x - 2.0)),
    // `(z + 3) exp(z²) erfc(z)`, at `(z - 3) / (z + 3)`.
    ("erfc_ratio", [-1.0, 23.0 / 29.0], |t| {
        let z = 3.0 * (1.0 + t) / (1.0 - t);
        (z + 3.0) * exp(z * z) * (1.0 + fma(z, z, -z * z)) * erfc(z)
    }),
];

pub(super) fn polynomials() -> impl Iterator<Item = String> {
    let types = [("f32", f64::from(f32::EPSILON) / 8.0), ("f64", f64::EPSILON)];
    SMOOTH.into_iter().flat_map(move |(name, [low, high], f)| {
        let (middle, radius) = ((low + high) / 2.0, (high - low) / 2.0);
        let series = chebyshev(|u| f(middle + radius * u));
        types.map(|(ty, smallest)| {
            let terms = series
                .iter()
                .rposition(|term| term.abs() > smallest * series[0].abs())
                .map_or(1, |last| last + 1);
            let mut powers = as_powers(&series[..terms]).into_iter().rev();
            let first = format!("{:e}", powers.next().expect("there is a term"));
            let horner = powers.fold(first, |inner, term| format!("({inner}) * u + {term:e}"));
            format!(
                "fn {name}_{ty}(x: {ty}) -> {ty} {{ let u = (x - {middle:e}) * {:e}; return {horner}; }}\n",
                1.0 / radius
            )
        })
    })
}

/// The weights of the Chebyshev polynomials that make up `f`, from -1 to 1.
fn chebyshev(f: impl Fn(f64) -> f64) -> [f64; POINTS] {
    // The angle is reduced as an integer, where that is exact.
    let wave = |order: usize, point: usize| {
        cos(PI * (order * (2 * point + 1) % (4 * POINTS)) as f64 / (2 * POINTS) as f64)
    };
    let values: [f64; POINTS] = std::array::from_fn(|point| f(wave(1, point)));
    // The rounding of the waves would otherwise carry a share of the mean into every weight.
    let mean = values.iter().sum::<f64>() / POINTS as f64;
    std::array::from_fn(|order| {
        match (0..POINTS).map(|point| (values[point] - mean) * wave(order, point)).sum::<f64>() {
            sum if order == 0 => mean + sum / POINTS as f64,
            sum => 2.0 * sum / POINTS as f64,
        }
    })
}

/// The same polynomial, as a weight for each power.
fn as_powers(series: &[f64]) -> Vec<f64> {
    let (mut sum, mut before, mut current) = (vec![0.0; series.len()], [0.0; POINTS + 1], [0.0; POINTS + 1]);
    // The recurrence starts from the polynomial of order -1, which is that of order 1.
    (before[1], current[0]) = (1.0, 1.0);
    for weight in series {
        sum.iter_mut().zip(current).for_each(|(sum, power)| *sum += weight * power);
        let next = std::array::from_fn(|power| {
            2.0 * power.checked_sub(1).map_or(0.0, |lower| current[lower]) - before[power]
        });
        (before, current) = (current, next);
    }
    sum
}
