//! From numbers to places along an axis, and the round numbers to mark on it.
//!
//! plotters' own axes never return from a range that overflows or is only a few roundings wide, and a run
//! that diverges or converges gives just those.

/// Covers any finite range. Differences are taken between halves, which cannot overflow.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    low: f64,
    high: f64,
    scale: Scale,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scale {
    Linear,
    /// Linear, with marks at whole numbers only.
    Counting,
    /// `low` and `high` are then powers of ten.
    Log,
}

/// The share of its range that an axis adds at each end.
const PADDING: f64 = 0.04;

/// How far `value` lies from `low` to `high`, from 0 to 1. If these are equal, it lies half way.
pub(super) fn fraction(value: f64, (low, high): (f64, f64)) -> f64 {
    let shrink = if (high - low).is_finite() { 1.0 } else { 0.5 };
    let span = high * shrink - low * shrink;
    if span > 0.0 { ((value * shrink - low * shrink) / span).clamp(0.0, 1.0) } else { 0.5 }
}

/// The least of 1, 2 or 5 times a power of ten that reaches `least`, and that power.
pub(super) fn round_step(least: f64) -> (f64, i32) {
    let power = least.log10().floor() as i32;
    let steps = [(1.0, power), (2.0, power), (5.0, power), (1.0, power + 1)];
    let steps = steps.map(|(digit, power)| (digit * 10f64.powf(power.into()), power));
    steps.into_iter().find(|&(step, _)| step >= least).unwrap_or(steps[3])
}

impl Axis {
    pub fn new(extent: Option<(f64, f64)>, scale: Scale) -> Axis {
        let (low, high) = extent.unwrap_or((0.0, 1.0));
        let (low, high) = if scale == Scale::Log { (low.log10(), high.log10()) } else { (low, high) };
        let (half_span, size) = (high / 2.0 - low / 2.0, low.abs().max(high.abs()));
        let padding = match size {
            _ if half_span > (1e-13 * size).max(1e-300) => 2.0 * PADDING * half_span,
            0.0 => 1.0,
            _ => (0.1 * size).max(1e-300),
        };
        Axis { low: (low - padding).max(f64::MIN), high: (high + padding).min(f64::MAX), scale }
    }

    /// On a log scale, 0 lies at the low end.
    pub fn place(&self, value: f64) -> f64 {
        fraction(if self.scale == Scale::Log { value.log10() } else { value }, (self.low, self.high))
    }

    /// At most `count + 1` places, each with its label.
    pub fn ticks(&self, count: f64) -> Vec<(f64, String)> {
        let least = (self.high / 2.0 - self.low / 2.0) / (count / 2.0);
        let (step, power) = round_step(if self.scale == Scale::Linear { least } else { least.max(1.0) });
        let size = self.low.abs().max(self.high.abs());
        let name = |value: f64| match self.scale {
            Scale::Log if value.abs() < 4.0 => format!("{:.*}", -value as usize, 10f64.powf(value)),
            Scale::Log => format!("1e{value}"),
            _ if value == 0.0 => "0".into(),
            _ if (1e-3..1e7).contains(&size) => format!("{value:.*}", (-power).max(0) as usize),
            _ => format!("{value:.*e}", (size.log10().floor() as i32 - power).max(0) as usize),
        };
        let multiples = (self.low / step).ceil() as i64..=(self.high / step).floor() as i64;
        multiples.map(|k| k as f64 * step).map(|at| (fraction(at, (self.low, self.high)), name(at))).collect()
    }
}
