//! Printing: aligned columns, with the middle of a large tensor left out.

use std::fmt::{self, Write};

use crate::error::OrPanic;
use crate::ir::{DType, Scalar};
use crate::tensor::Tensor;

/// A tensor of more numbers shows only `EDGE` positions at each end of each axis.
const MOST_SHOWN: usize = 1000;
const EDGE: usize = 3;
const LINE_WIDTH: usize = 80;

/// The positions shown along an axis. `None` stands for those left out.
fn shown(len: usize, edge: usize) -> Vec<Option<usize>> {
    match len > edge.saturating_mul(2) {
        true => (0..edge).map(Some).chain([None]).chain((len - edge..len).map(Some)).collect(),
        false => (0..len).map(Some).collect(),
    }
}

fn gather(t: &Tensor, edge: usize, numbers: &mut Vec<Scalar>) {
    match t {
        Tensor::Scalar(number) => numbers.push(*number),
        _ => shown(t.tlen(), edge)
            .into_iter()
            .flatten()
            .for_each(|index| gather(&t.tref(index), edge, numbers)),
    }
}

/// The shortest text that reads back as the same number.
fn exact(number: Scalar, scientific: bool) -> String {
    match (number.as_integer(), number.kind.widened().stored(), number.to_f64()) {
        (Some(whole), ..) => whole.to_string(),
        (_, DType::F32, x) if scientific => format!("{:e}", x as f32),
        (_, DType::F32, x) => (x as f32).to_string(),
        (.., x) if scientific => format!("{x:e}"),
        (.., x) => x.to_string(),
    }
}

/// All numbers with the same count of decimals: `precision`, or as many as any needs, up to `most`.
fn texts(numbers: &[Scalar], precision: Option<usize>, most: usize) -> Vec<String> {
    let mut sizes =
        numbers.iter().map(|number| number.to_f64().abs()).filter(|size| size.is_finite() && *size > 0.0);
    let scientific = sizes.any(|size| size >= 1e16 || (size < 1e-4 && precision.is_none()));
    let decimals = |text: &str| {
        text.split(['.', 'e'])
            .nth(1)
            .filter(|_| text.contains('.'))
            .map_or(0, |part| part.trim_end_matches('0').len())
    };
    let rounded =
        |x: f64, digits: usize| if scientific { format!("{x:.digits$e}") } else { format!("{x:.digits$}") };
    // Going through the shortest text keeps the digits of an `f32` from growing a tail.
    let shortest = |number: Scalar| exact(number, true).parse().unwrap_or(f64::NAN);
    let needed = |&number: &Scalar| {
        decimals(&exact(number, scientific)).min(decimals(&rounded(shortest(number), most)))
    };
    let digits = precision.unwrap_or_else(|| numbers.iter().map(needed).max().unwrap_or(0));
    let text = |&number: &Scalar| match number.kind.dtype() {
        DType::I64 => exact(number, false),
        _ => rounded(if precision.is_none() { shortest(number) } else { number.to_f64() }, digits),
    };
    numbers.iter().map(text).collect()
}

struct Printer<I> {
    texts: I,
    width: usize,
    edge: usize,
}

impl<I: Iterator<Item = String>> Printer<I> {
    fn list(&mut self, f: &mut fmt::Formatter<'_>, shape: &[usize], depth: usize) -> fmt::Result {
        let (inner, width) = (&shape[1..], self.width);
        let per_line = (LINE_WIDTH.saturating_sub(depth) / (width + 2)).max(1);
        f.write_char('[')?;
        for (place, index) in shown(shape[0], self.edge).into_iter().enumerate() {
            match inner.len() {
                _ if place == 0 => {}
                0 if place % per_line != 0 => f.write_str(", ")?,
                gaps => write!(f, ",{}{:depth$}", "\n".repeat(gaps.clamp(1, 2)), "")?,
            }
            match index {
                None => f.write_str("...")?,
                Some(_) if inner.is_empty() => {
                    write!(f, "{:>width$}", self.texts.next().unwrap_or_default())?
                }
                Some(_) => self.list(f, inner, depth + 1)?,
            }
        }
        f.write_char(']')
    }
}

fn print(t: &Tensor, f: &mut fmt::Formatter<'_>, most_decimals: Option<usize>) -> fmt::Result {
    let shape = t.shape();
    match t {
        Tensor::Scalar(number) => {
            let size = number.to_f64().abs();
            let text = match f.precision() {
                None => exact(*number, size >= 1e16 || (size > 0.0 && size < 1e-6)),
                precision => texts(&[*number], precision, 0).remove(0),
            };
            return f.pad_integral(!text.starts_with('-'), "", text.trim_start_matches('-'));
        }
        _ if shape == [0] => return f.write_str("[]"),
        _ if shape.size() == 0 => return write!(f, "[] of shape {shape}"),
        _ => {}
    }
    let count = |edge: usize| shape.iter().map(|&len| len.min(2 * edge)).product::<usize>();
    let edge = if shape.size() <= MOST_SHOWN {
        Some(usize::MAX)
    } else {
        [EDGE, 1].into_iter().find(|&edge| count(edge) <= 8 * MOST_SHOWN)
    };
    let Some(edge) = edge else { return write!(f, "[...] of shape {shape}") };
    let mut numbers = Vec::new();
    gather(t, edge, &mut numbers);
    let texts = match (f.precision(), most_decimals) {
        (None, None) => numbers.iter().map(|&number| Tensor::Scalar(number).to_string()).collect(),
        (precision, most) => texts(&numbers, precision, most.unwrap_or(0)),
    };
    let width = texts.iter().map(String::len).max().unwrap_or(0).max(f.width().unwrap_or(0));
    Printer { texts: texts.into_iter(), width, edge }.list(f, &shape, 1)
}

/// Aligned, with up to 8 decimals unless a precision such as `{:.3}` is given.
impl fmt::Display for Tensor {
    #[track_caller]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        print(&self.at_hand("print").or_panic(), f, Some(8))
    }
}

/// Every digit of each number shown, and the element type unless it is `f64`.
impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Ok(value) = self.visible("print") else {
            return write!(f, "<recorded {} of shape {}>", self.dtype(), self.shape());
        };
        print(&value.at_hand("print").or_panic(), f, None)?;
        if self.dtype() == DType::F64 { Ok(()) } else { write!(f, " as {}", self.dtype()) }
    }
}

impl Tensor {
    /// Shows it in an evcxr notebook, which calls this by itself.
    ///
    /// ```
    /// use little_tensor::prelude::*;
    ///
    /// let t = tensor![[1, 2.5], [30, 4]];
    /// t.evcxr_display(); // The text below, and then "f64 of shape [2, 2]".
    /// assert_eq!(t.to_string(), "[[ 1.0,  2.5],\n [30.0,  4.0]]");
    /// ```
    pub fn evcxr_display(&self) {
        println!(
            "EVCXR_BEGIN_CONTENT text/plain\n{self}\n{} of shape {}\nEVCXR_END_CONTENT",
            self.dtype(),
            self.shape()
        );
    }
}
