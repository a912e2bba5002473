//! One line of workloads.txt, and its inputs. peers/common.py makes the same ones, bit for bit.

use std::collections::BTreeMap;

pub const RATE: f64 = 0.0005;
pub const MU: f64 = 0.9;
pub const BETA: f64 = 0.999;
pub const NORM_EPSILON: f64 = 1e-5;
pub const CHECKED_STEPS: usize = 3;

#[derive(Clone)]
pub struct Spec {
    pub operation: String,
    pub is_f64: bool,
    pub shapes: Vec<Vec<usize>>,
    options: BTreeMap<String, String>,
}

impl Spec {
    pub fn parse(line: &str) -> Spec {
        let words: Vec<&str> = line.split_whitespace().collect();
        let [operation, precision @ ("f32" | "f64"), ref rest @ ..] = words[..] else {
            panic!("expected `OPERATION f32|f64 SHAPE... OPTION=VALUE...`, but got `{line}`")
        };
        let shape = |word: &str| match word {
            "scalar" => Vec::new(),
            _ => word.split('x').map(|len| len.parse().expect("a shape reads like 2x3")).collect(),
        };
        let options = rest.iter().filter_map(|word| word.split_once('='));
        Spec {
            operation: operation.into(),
            is_f64: precision == "f64",
            shapes: rest.iter().filter(|word| !word.contains('=')).map(|word| shape(word)).collect(),
            options: options.map(|(name, value)| (name.into(), value.into())).collect(),
        }
    }

    pub fn option(&self, name: &str) -> &str {
        self.options.get(name).map_or("", String::as_str)
    }

    /// An option that is absent is 0.
    pub fn number(&self, name: &str) -> usize {
        match self.option(name) {
            "" => 0,
            value => value.parse().unwrap_or_else(|_| panic!("`{name}={value}` is not a whole number")),
        }
    }

    /// Otherwise the descent is naked.
    pub fn uses_adam(&self) -> bool {
        !["line", "plane", "dense"].contains(&self.operation.as_str())
    }

    /// Otherwise the loss is l2.
    pub fn is_classifier(&self) -> bool {
        self.operation.ends_with("classifier")
    }

    /// Whether the ys are class numbers.
    pub fn has_labels(&self) -> bool {
        self.is_classifier()
            || ["transformer", "resnet", "lstm", "embeddings"].contains(&self.operation.as_str())
    }

    pub fn kernel_input(&self, seed: usize, shape: &[usize]) -> impl Iterator<Item = f64> + use<> {
        uniform(seed, shape, if self.number("positive") > 0 { 0.5 } else { -2.0 }, 2.0)
    }

    /// The xs, the ys (a classifier's are class numbers), or a member of theta.
    pub fn task_input(&self, seed: usize) -> impl Iterator<Item = f64> + use<> {
        let (shape, is_labels) = (&self.shapes[seed], seed == 1 && self.has_labels());
        let (low, high) = match (seed, shape.split_last()) {
            _ if is_labels => (0.0, self.shapes[self.shapes.len() - 1][0] as f64),
            (0 | 1, _) => (0.0, 1.0),
            (_, None | Some((_, []))) => (0.0, 0.0),
            (_, Some((_, fan_in))) => {
                let bound = (6.0 / fan_in.iter().product::<usize>() as f64).sqrt();
                (-bound, bound)
            }
        };
        uniform(seed, shape, low, high).map(move |x| if is_labels { x.floor() } else { x })
    }
}

/// A hash of each position. Every library can compute it, so no inputs travel between workers.
pub fn uniform(seed: usize, shape: &[usize], low: f64, high: f64) -> impl Iterator<Item = f64> + use<> {
    (0..shape.iter().product::<usize>()).map(move |position| {
        let h = (position as u32).wrapping_add((seed as u32).wrapping_add(1).wrapping_mul(0x9E37_79B9));
        let h = (h ^ h >> 16).wrapping_mul(0x85EB_CA6B);
        let h = (h ^ h >> 13).wrapping_mul(0xC2B2_AE35);
        low + (high - low) * (f64::from((h ^ h >> 16) >> 8) / f64::from(1 << 24))
    })
}
