//! Pictures of data and of training, as SVG.
//!
//! | To see | Call |
//! |---|---|
//! | How the loss fell | [`loss_curve`], [`loss_curves`] |
//! | Points, and a model through them | [`scatter`], [`fitted_line`] |
//! | The numbers of a matrix | [`matrix`] |
//! | A grid of images | [`images`], [`captioned_images`] |
//! | Which classes are taken for which | [`confusion_matrix`] |
//!
//! Each gives a [`Picture`], to be titled and saved. A NaN or an infinity never sets a scale and is never
//! drawn as a number: it gets a mark of its own, and a note under the picture counts it.

mod axis;
mod canvas;
mod cells;
mod chart;
mod confusion;
mod curves;
mod grid;
mod heat;
mod picture;
mod points;

pub use confusion::confusion_matrix;
pub use curves::{loss_curve, loss_curves};
pub use grid::{captioned_images, images};
pub use heat::matrix;
pub use picture::Picture;
pub use points::{fitted_line, scatter};

use itertools::Itertools;

use crate::error::{Error, Result};
use crate::limits::MAX_PLOTTED;
use crate::tensor::Tensor;

fn check_count(op: &'static str, count: usize, limit: usize, things: &str) -> Result<()> {
    if count <= limit {
        return Ok(());
    }
    let cause = format!("a picture holds at most {limit} {things}, but got {count}");
    Err(Error::new(op, cause, "draw a part: `slice` a tensor, or `take` from an iterator"))
}

/// Like printing, drawing loses no gradient, so it works under `gradient_of`.
fn numbers(op: &'static str, t: &Tensor) -> Result<Vec<f64>> {
    check_count(op, t.size(), MAX_PLOTTED, "numbers")?;
    t.visible(op)?.with_values(op, <[f64]>::to_vec)
}

/// The least and the greatest of those that are finite.
fn extent(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    values.into_iter().filter(|value| value.is_finite()).minmax().into_option()
}

/// Such as "2 NaN and 1 infinite", unless all are finite.
fn not_finite(values: impl IntoIterator<Item = f64>) -> Option<String> {
    let counts = values.into_iter().filter(|value| !value.is_finite()).counts_by(f64::is_nan);
    let parts = [(true, "NaN"), (false, "infinite")]
        .into_iter()
        .filter_map(|(is_nan, name)| Some(format!("{} {name}", counts.get(&is_nan)?)));
    (!counts.is_empty()).then(|| parts.format(" and ").to_string())
}

/// A number with three or more significant digits, in few characters.
fn brief(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        100.0..1e6 => format!("{value:.0}"),
        0.001..100.0 => format!("{value:.*}", (2.0 - value.abs().log10().floor()) as usize)
            .trim_end_matches('0')
            .trim_end_matches('.')
            .into(),
        _ => format!("{value:.2e}").replace(".00e", "e"),
    }
}
