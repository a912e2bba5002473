//! Data as points, and a model as a line through them.

use itertools::Itertools;

use super::axis::{Axis, Scale};
use super::canvas::Point;
use super::chart::{chart, colour};
use super::{Picture, extent, not_finite, numbers};
use crate::error::{Error, Result};
use crate::ir::DType;
use crate::tensor::Tensor;

/// At how many places the model is asked.
const SAMPLES: usize = 281;

/// A dot for each x and its y. Both are vectors, or matrices of one column.
///
/// ```
/// use little_tensor::{plot, tensor};
///
/// let picture = plot::scatter(&tensor![2, 1, 4, 3], &tensor![1.8, 1.2, 4.2, 3.3])?;
/// assert_eq!(picture.to_string().matches("<circle").count(), 4);
/// # Ok::<(), little_tensor::Error>(())
/// ```
///
/// # Errors
/// If they have another shape, differ in length, or are past the [limits](crate::limits).
pub fn scatter(xs: &Tensor, ys: &Tensor) -> Result<Picture> {
    Ok(draw(&paired("scatter", xs, ys, "ys")?, &[]))
}

/// [`scatter`], with the line of a model across the range of the xs.
///
/// The model is called once, on many xs of the given rank. They are `F32` if the given ones are, or else `F64`.
///
/// ```
/// use little_tensor::{plot, prelude::*};
///
/// let (xs, ys) = (tensor![2, 1, 4, 3], tensor![1.8, 1.2, 4.2, 3.3]);
/// let theta = naked_gradient_descent(0.01).fit(l2_loss(line)(&xs, &ys), &[0.into(), 0.into()], 1000);
/// let picture = plot::fitted_line(&xs, &ys, model(line, &theta))?.titled("A line through four points");
/// assert!(picture.to_string().contains("four points"));
/// # Ok::<(), little_tensor::Error>(())
/// ```
///
/// # Errors
/// As `scatter`, or unless the model gives one number for each x.
pub fn fitted_line(xs: &Tensor, ys: &Tensor, model: impl FnOnce(&Tensor) -> Tensor) -> Result<Picture> {
    let points = paired("fitted_line", xs, ys, "ys")?;
    let (low, high) = match extent(points.iter().map(|point| point.0)) {
        Some((low, high)) if low < high => (low, high),
        Some((only, _)) => (only - 1.0, only + 1.0),
        None => (0.0, 1.0),
    };
    let share = |k: usize| k as f64 / (SAMPLES - 1) as f64;
    let places = (0..SAMPLES).map(|k| (low * (1.0 - share(k)) + high * share(k)).clamp(low, high));
    let places = Tensor::try_from_vec(&[SAMPLES, 1][..xs.rank()], places.collect())?;
    let places = if xs.dtype() == DType::F32 { places.try_cast(DType::F32)? } else { places };
    Ok(draw(&points, &paired("fitted_line", &places, &model(&places), "the model's predictions")?))
}

fn paired(op: &'static str, xs: &Tensor, ys: &Tensor, name: &str) -> Result<Vec<Point>> {
    match (&*xs.shape(), &*ys.shape()) {
        ([rows] | [rows, 1], [also] | [also, 1]) if rows == also => {
            Ok(numbers(op, xs)?.into_iter().zip(numbers(op, ys)?).collect())
        }
        (left, right) => {
            let cause = format!("cannot pair xs of shape {left:?} with {name}, of shape {right:?}");
            Err(Error::new(op, cause, "give one y for each x, as [n] or [n, 1]; pick a column with `slice`"))
        }
    }
}

fn draw(points: &[Point], line: &[Point]) -> Picture {
    let all = || points.iter().chain(line).filter(|point| point.0.is_finite());
    let axes = [extent(all().map(|point| point.0)), extent(all().map(|point| point.1))];
    let picture = chart(axes.map(|extent| Axis::new(extent, Scale::Linear)), &[], |chart| {
        chart.dots(points, colour(0));
        chart.crosses(points.iter().copied(), colour(0));
        chart.curve(line, colour(1), 2.0);
        chart.crosses(line.iter().copied(), colour(1));
        let placed = points.iter().filter(|point| point.0.is_finite());
        let notes = [
            not_finite(points.iter().map(|point| point.0))
                .map(|count| format!("Not drawn: {count} among the xs")),
            not_finite(placed.map(|point| point.1)).map(|count| format!("× {count} among the ys")),
            not_finite(line.iter().map(|point| point.1))
                .map(|count| format!("× {count} among the model's {SAMPLES} predictions")),
            points.is_empty().then(|| "There are no points.".into()),
        ];
        notes.into_iter().flatten().collect_vec()
    });
    picture.with_axes("x", "y")
}
