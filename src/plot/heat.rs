//! A matrix as a heat map.

use itertools::Itertools;
use plotters::prelude::RGBColor;

use super::axis::{fraction, round_step};
use super::canvas::{CENTRED, FLUSH_LEFT, FLUSH_RIGHT, drawing, text_width};
use super::cells::{raster, shade, warning, warning_note, write_on};
use super::{Picture, brief, extent, numbers};
use crate::error::{Error, Result};
use crate::tensor::Tensor;

/// The most cells along a side, and about the most pixels.
const SIDE: usize = 512;
const TOP: f64 = 8.0;
const KEY_STEPS: usize = 65;

/// A matrix as coloured cells, which show their numbers if there is room. A vector is one row.
///
/// With numbers of both signs, white is 0, red is negative and blue positive. Past 512 rows or columns, a cell
/// stands for several numbers, and shows the one furthest from 0.
///
/// ```
/// use little_tensor::{plot, tensor};
///
/// let picture = plot::matrix(&tensor![[1, -0.25], [f64::NAN, 2]])?;
/// assert!(picture.to_string().contains("1 NaN"));
/// # Ok::<(), little_tensor::Error>(())
/// ```
///
/// # Errors
/// Unless `t` has rank 1 or 2, and is within the [limits](crate::limits).
#[doc(alias("heatmap", "matshow"))]
pub fn matrix(t: &Tensor) -> Result<Picture> {
    let shape = match *t.shape() {
        [columns] => [1, columns],
        [rows, columns] => [rows, columns],
        _ => {
            let cause = format!("needs a matrix or a vector, but got shape {}", t.shape());
            return Err(Error::new("matrix", cause, "pick one with `tref`, or draw several with `images`"));
        }
    };
    let values = numbers("matrix", t)?;
    if values.is_empty() {
        return Ok(Picture::empty(format!("A tensor of shape {} holds no numbers.", t.shape())));
    }
    let block = shape.map(|len| len.div_ceil(SIDE));
    let [rows, columns] = [0, 1].map(|axis| shape[axis].div_ceil(block[axis]));
    let shown = pooled(&values, shape, block);
    let range = extent(values.iter().copied());
    let colour = |value: f64| warning(value).unwrap_or_else(|| coloured(value, range.unwrap_or_default()));

    let has_numbers = columns <= 12 && rows <= 24;
    let cell = if has_numbers {
        (shown.iter().map(|&value| text_width(&brief(value)) + 12.0).fold(44.0, f64::max).ceil(), 32.0)
    } else {
        // Cells are square, unless that would leave the picture a sliver.
        let side = |len: usize| (SIDE / rows.max(columns)).max(96usize.div_ceil(len).min(24)) as f64;
        (side(columns), side(rows))
    };
    let left = (text_width(&shape[0].to_string()) + 8.0).ceil();
    let (right, bottom) = (left + cell.0 * columns as f64, TOP + cell.1 * rows as f64);
    let key = range.filter(|_| !has_numbers);
    let size = (right + if key.is_some() { 100.0 } else { 16.0 }, bottom + 22.0);

    let mut body =
        raster(&shown.iter().map(|&value| colour(value)).collect_vec(), columns, (left, TOP), cell);
    if let Some((low, high)) = key {
        let shares = (0..KEY_STEPS).map(|k| k as f64 / (KEY_STEPS - 1) as f64);
        let colours = shares.map(|share| colour((high * (1.0 - share) + low * share).clamp(low, high)));
        body += &raster(
            &colours.collect_vec(),
            1,
            (right + 14.0, TOP),
            (14.0, (bottom - TOP) / KEY_STEPS as f64),
        );
    }
    let (words, ()) = drawing(size, |canvas| {
        canvas.outline((left, TOP), (right, bottom));
        for (index, y) in indices(shape[0], cell.1 / block[0] as f64, 24.0) {
            canvas.text(&index, (left - 6.0, TOP + y), FLUSH_RIGHT);
        }
        for (index, x) in
            indices(shape[1], cell.0 / block[1] as f64, text_width(&shape[1].to_string()) + 24.0)
        {
            canvas.text(&index, (left + x, bottom + 12.0), CENTRED);
        }
        for (k, &value) in shown.iter().enumerate().filter(|_| has_numbers) {
            let at =
                (left + cell.0 * ((k % columns) as f64 + 0.5), TOP + cell.1 * ((k / columns) as f64 + 0.5));
            write_on(canvas, &brief(value), at, colour(value));
        }
        if let Some((low, high)) = key {
            canvas.outline((right + 14.0, TOP), (right + 28.0, bottom));
            canvas.text(&brief(high), (right + 33.0, TOP + 4.0), FLUSH_LEFT);
            canvas.text(&brief(low), (right + 33.0, bottom - 4.0), FLUSH_LEFT);
        }
    });
    let pooling = (block != [1, 1]).then(|| {
        format!("A cell stands for {} × {} numbers, and shows the one furthest from 0.", block[0], block[1])
    });
    let notes = warning_note(&values).into_iter().chain(pooling).collect();
    Ok(Picture::new(body + &words, size, ((left + right) / 2.0, (TOP + bottom) / 2.0), notes))
}

fn coloured(value: f64, (low, high): (f64, f64)) -> RGBColor {
    shade(match value {
        0.0 => 0.0,
        _ if low >= 0.0 => fraction(value, (low, high)),
        _ if high <= 0.0 => fraction(value, (low, high)) - 1.0,
        _ => value / high.max(-low),
    })
}

/// The number furthest from 0 in each block. A NaN is further than any.
fn pooled(values: &[f64], [rows, columns]: [usize; 2], [height, width]: [usize; 2]) -> Vec<f64> {
    let furthest = |(top, left): (usize, usize)| {
        let parts = (top..rows.min(top + height))
            .map(|row| &values[row * columns..][left..columns.min(left + width)]);
        parts.flatten().copied().max_by(|a, b| a.abs().total_cmp(&b.abs())).expect("no block is empty")
    };
    (0..rows).step_by(height).cartesian_product((0..columns).step_by(width)).map(furthest).collect()
}

/// Round indices at least `gap` pixels apart, each with the pixel of its middle.
fn indices(len: usize, pixels_each: f64, gap: f64) -> impl Iterator<Item = (String, f64)> {
    let (step, _) = round_step((gap / pixels_each).max(1.0));
    (0..len).step_by(step as usize).map(move |index| (index.to_string(), (index as f64 + 0.5) * pixels_each))
}
