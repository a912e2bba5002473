//! A grid of images.

use itertools::Itertools;
use plotters::prelude::RGBColor;

use super::axis::fraction;
use super::canvas::{CENTRED, drawing, label, text_width};
use super::cells::{raster, warning, warning_note};
use super::{Picture, brief, check_count, extent, numbers};
use crate::error::{Error, Result};
use crate::limits::{MAX_PLOTTED_LABELS, MAX_PLOTTED_PIXELS};
use crate::tensor::Tensor;

/// Small images are enlarged to about this many pixels.
const SIDE: usize = 84;
const GAP: f64 = 8.0;
const LINE: f64 = 15.0;
const CAPTION_LINES: usize = 3;

/// A grid of images, of shape `[count, height, width]` or `[count, channels, height, width]`. A matrix is one image.
///
/// One channel is grey, and three are red, green and blue. All images share a scale, from the least number
/// (black) to the greatest (white).
///
/// ```
/// use little_tensor::{Key, plot};
///
/// let picture = plot::images(&Key::new(1).integers(0..256, [12, 28, 28]))?;
/// assert!(picture.to_string().contains("Black is 0, and white is 255."));
/// # Ok::<(), little_tensor::Error>(())
/// ```
///
/// # Errors
/// If `t` has another shape, or is past the [limits](crate::limits).
#[doc(alias("imshow", "make_grid"))]
pub fn images(t: &Tensor) -> Result<Picture> {
    draw("images", t, None)
}

/// [`images`], each over a caption of up to three lines.
///
/// ```
/// use little_tensor::{plot, tensor};
///
/// let picture = plot::captioned_images(&tensor![[[0, 1], [0, 1]], [[1, 1], [0, 0]]], ["upright", "level"])?;
/// assert!(picture.to_string().contains("upright"));
/// # Ok::<(), little_tensor::Error>(())
/// ```
///
/// # Errors
/// As `images`, or unless there is one caption for each image.
pub fn captioned_images(t: &Tensor, captions: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Picture> {
    let lines = |caption: &str| caption.splitn(CAPTION_LINES, '\n').map(|line| label(line, 150.0)).collect();
    let captions = captions.into_iter().take(MAX_PLOTTED_LABELS + 1).map(|caption| lines(caption.as_ref()));
    draw("captioned_images", t, Some(captions.collect()))
}

fn draw(op: &'static str, t: &Tensor, captions: Option<Vec<Vec<String>>>) -> Result<Picture> {
    let [count, channels, height, width] = match *t.shape() {
        [height, width] => [1, 1, height, width],
        [count, height, width] => [count, 1, height, width],
        [count, channels @ (1 | 3), height, width] => [count, channels, height, width],
        _ => {
            let help =
                "give [count, height, width], or [count, 1 or 3, height, width]; `permute` moves channels";
            return Err(Error::new(op, format!("cannot read shape {} as images", t.shape()), help));
        }
    };
    check_count(op, count, MAX_PLOTTED_LABELS, "images")?;
    check_count(op, t.size() / channels, MAX_PLOTTED_PIXELS, "pixels")?;
    let captions = captions.unwrap_or_else(|| vec![Vec::new(); count]);
    if captions.len() != count {
        let cause = format!("got {} captions for {count} images", captions.len());
        return Err(Error::new(op, cause, "give one for each"));
    }
    let values = numbers(op, t)?;
    if values.is_empty() {
        return Ok(Picture::empty(format!("A tensor of shape {} holds no pixels.", t.shape())));
    }

    let range = extent(values.iter().copied());
    let zoom = (if count == 1 { 3 * SIDE } else { SIDE } / height.max(width)).max(1) as f64;
    let image = (zoom * width as f64, zoom * height as f64);
    let slot = (
        captions.iter().flatten().map(|line| text_width(line).ceil()).fold(image.0, f64::max) + GAP,
        image.1 + LINE * captions.iter().map(Vec::len).max().unwrap_or(0) as f64 + GAP,
    );
    let most_columns = ((760.0 / slot.0) as usize).max(count.isqrt());
    let rows = count.div_ceil(most_columns);
    let columns = count.div_ceil(rows);
    let corner = |k: usize| {
        (
            slot.0 * (k % columns) as f64 + ((slot.0 - image.0) / 2.0).floor(),
            slot.1 * (k / columns) as f64 + 1.0,
        )
    };
    let size = (slot.0 * columns as f64, slot.1 * rows as f64);

    let mut body = String::new();
    for (k, planes) in values.chunks(channels * height * width).enumerate() {
        let pixel = |at: usize| {
            let levels = [0, 1, 2].map(|channel| planes[channel % channels * height * width + at]);
            let [red, green, blue] =
                levels.map(|level| (255.0 * fraction(level, range.unwrap_or_default())).round() as u8);
            levels.into_iter().find_map(warning).unwrap_or(RGBColor(red, green, blue))
        };
        body += &raster(&(0..height * width).map(pixel).collect_vec(), width, corner(k), (zoom, zoom));
    }
    let (words, ()) = drawing(size, |canvas| {
        for (k, caption) in captions.iter().enumerate() {
            let (left, top) = corner(k);
            canvas.outline((left - 0.5, top - 0.5), (left + image.0 + 0.5, top + image.1 + 0.5));
            for (row, line) in caption.iter().enumerate() {
                canvas.text(
                    line,
                    (left + image.0 / 2.0, top + image.1 + LINE * (row as f64 + 0.65)),
                    CENTRED,
                );
            }
        }
    });
    let scale = range.map(|(low, high)| match low < high {
        true => format!("Black is {}, and white is {}.", brief(low), brief(high)),
        false => format!("Grey is {}.", brief(low)),
    });
    let notes = warning_note(&values).into_iter().chain(scale).collect();
    Ok(Picture::new(body + &words, size, (size.0 / 2.0, size.1 / 2.0), notes))
}
