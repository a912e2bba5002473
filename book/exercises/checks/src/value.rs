//! How inputs and answers are shown and compared.

use little_tensor::prelude::*;

/// Leaves room for a different order of operations, and for finite differences.
const TOLERANCE: f64 = 1e-7;

/// An input or an answer.
pub trait Value {
    /// As it stands in a report.
    fn show(&self) -> String;

    /// Whether it counts as right.
    fn matches(&self, expected: &Self) -> bool {
        self.show() == expected.show()
    }
}

macro_rules! shown_as_written {
    ($($type:ty),*) => {$(
        impl Value for $type {
            fn show(&self) -> String {
                self.to_string()
            }
        }
    )*};
}

shown_as_written!(usize, bool, &str, String);

impl Value for f64 {
    fn show(&self) -> String {
        Tensor::from(*self).to_string()
    }

    fn matches(&self, expected: &f64) -> bool {
        (self - expected).abs() <= TOLERANCE * (1.0 + expected.abs())
    }
}

impl Value for Tensor {
    fn show(&self) -> String {
        if self.is_scalar() { self.to_string() } else { format!("{self}   (shape {})", self.shape()) }
    }

    fn matches(&self, expected: &Tensor) -> bool {
        self.shape() == expected.shape() && self.to_vec::<f64>().matches(&expected.to_vec())
    }
}

impl<V: Value> Value for Vec<V> {
    fn show(&self) -> String {
        let members: Vec<String> = self.iter().map(V::show).collect();
        if !members.iter().any(|member| member.contains(' ')) {
            return format!("[{}]", members.join(", "));
        }
        let lines = members.iter().enumerate().map(|(index, member)| labelled(&format!("{index}: "), member));
        lines.collect::<Vec<_>>().join("\n")
    }

    fn matches(&self, expected: &Vec<V>) -> bool {
        self.len() == expected.len() && self.iter().zip(expected).all(|(got, expected)| got.matches(expected))
    }
}

impl<V: Value> Value for Option<V> {
    fn show(&self) -> String {
        self.as_ref().map_or("None".into(), |value| format!("Some({})", value.show()))
    }

    fn matches(&self, expected: &Option<V>) -> bool {
        match (self, expected) {
            (Some(got), Some(expected)) => got.matches(expected),
            _ => self.is_none() && expected.is_none(),
        }
    }
}

/// `text` after `label`, with its later lines under its first.
pub(crate) fn labelled(label: &str, text: &str) -> String {
    let indent = " ".repeat(label.len());
    let lines =
        text.lines().enumerate().map(|(n, line)| [if n == 0 { label } else { &indent }, line].concat());
    lines.map(|line| line.trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}
