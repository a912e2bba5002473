//! The loss at each revision.

use itertools::Itertools;
use plotters::prelude::Color;

use super::axis::{Axis, Scale};
use super::canvas::{Point, label};
use super::chart::{Chart, WIDTH, chart, colour};
use super::{Picture, check_count, extent, not_finite};
use crate::api::Operand;
use crate::error::{Error, Result};
use crate::limits::{MAX_PLOTTED, MAX_PLOTTED_LABELS};

/// Losses that differ by this factor get a log scale.
const WIDE_RANGE: f64 = 200.0;

/// The curve of one run's losses: a [`history`](crate::Revision::history), a vector, or any list of numbers.
///
/// ```
/// use little_tensor::{plot, prelude::*};
///
/// let descent = naked_gradient_descent(0.1);
/// let end = descent.revisions(|theta| sqr(&theta[0]), &[8.into()]).with_history().run(50);
/// assert!(plot::loss_curve(end.history().unwrap())?.to_string().contains("log scale"));
/// # Ok::<(), little_tensor::Error>(())
/// ```
///
/// # Errors
/// As [`loss_curves`].
pub fn loss_curve(losses: impl IntoIterator<Item = impl Operand>) -> Result<Picture> {
    Ok(draw(&[(String::new(), read("loss_curve", losses)?)]))
}

/// The losses of several runs, each with its name.
///
/// The scale is logarithmic if no loss is negative and they differ by a factor of 200. A run longer than the
/// picture is wide is drawn as its local mean, over a pale band that reaches every spike.
///
/// ```
/// let picture = little_tensor::plot::loss_curves([("slow", [4.0, 3.0, 2.0]), ("wild", [4.0, 9.0, f64::NAN])])?;
/// assert!(picture.to_string().contains("wild: 1 NaN, first at revision 3"));
/// # Ok::<(), little_tensor::Error>(())
/// ```
///
/// # Errors
/// If a loss is not a scalar, or there are more than the [limits](crate::limits) allow.
pub fn loss_curves(
    runs: impl IntoIterator<Item = (impl AsRef<str>, impl IntoIterator<Item = impl Operand>)>,
) -> Result<Picture> {
    let mut named = Vec::new();
    for (name, losses) in runs {
        check_count("loss_curves", named.len() + 1, MAX_PLOTTED_LABELS, "curves")?;
        named.push((label(name.as_ref(), 220.0), read("loss_curves", losses)?));
    }
    Ok(draw(&named))
}

fn read(op: &'static str, losses: impl IntoIterator<Item = impl Operand>) -> Result<Vec<f64>> {
    let losses = losses.into_iter();
    // `revisions` is endless, and says so.
    check_count(op, losses.size_hint().0, MAX_PLOTTED, "losses")?;
    let number = |(index, loss): (usize, _)| {
        check_count(op, index + 1, MAX_PLOTTED, "losses")?;
        let loss = Operand::as_tensor(&loss);
        if !loss.is_scalar() {
            let cause = format!("loss {index} has shape {}, and is not a scalar", loss.shape());
            return Err(Error::new(op, cause, "give one number for each revision, and each run on its own"));
        }
        Ok(loss.visible(op)?.item())
    };
    losses.enumerate().map(number).collect()
}

fn draw(runs: &[(String, Vec<f64>)]) -> Picture {
    let all = || runs.iter().flat_map(|(_, losses)| losses.iter().copied());
    let longest = runs.iter().map(|(_, losses)| losses.len()).max().unwrap_or(0);
    let wide = extent(all().filter(|&loss| loss != 0.0))
        .filter(|&(low, high)| low > 0.0 && high / low >= WIDE_RANGE);
    let x = Axis::new(Some((1.0, longest.max(1) as f64)), Scale::Counting);
    let y = wide
        .map_or_else(|| Axis::new(extent(all()), Scale::Linear), |wide| Axis::new(Some(wide), Scale::Log));
    let stride = longest.div_ceil(WIDTH as usize / 2);
    let is_thinned = longest > WIDTH as usize;
    let legend = runs.iter().map(|(name, _)| name.as_str()).collect_vec();
    let legend = if legend == [""] { &[] } else { &legend[..] };

    let picture = chart([x, y], legend, |chart| {
        let mut notes = Vec::new();
        // All bands go first, so that none covers a line.
        for (series, (_, losses)) in runs.iter().enumerate().filter(|_| is_thinned) {
            chart.curve(&extremes(losses, stride.div_ceil(4)), colour(series).mix(0.3), 1.0);
        }
        for (series, (name, losses)) in runs.iter().enumerate() {
            // A short run beside a long one keeps its shape.
            let stride = if is_thinned { stride.min(losses.len().div_ceil(32)).max(1) } else { 1 };
            chart.curve(&means(losses, stride), colour(series), 1.75);
            notes.extend(mark_faults(chart, series, name, losses));
        }
        if is_thinned {
            notes.push(format!(
                "A line is the mean of up to {stride} revisions. Its pale band reaches every loss."
            ));
        }
        if wide.is_some() && all().contains(&0.0) {
            notes.push("A loss of 0 is drawn on the bottom edge.".into());
        }
        notes.extend((longest == 0).then(|| "There are no losses.".into()));
        notes
    });
    picture.with_axes("revision", if wide.is_some() { "loss (log scale)" } else { "loss" })
}

fn numbered(losses: &[f64]) -> impl Iterator<Item = Point> {
    losses.iter().enumerate().map(|(index, &loss)| ((index + 1) as f64, loss))
}

fn mark_faults(chart: &mut Chart<'_, '_>, series: usize, name: &str, losses: &[f64]) -> Option<String> {
    let (first, _) = numbered(losses).find(|(_, loss)| !loss.is_finite())?;
    chart.crosses(numbered(losses), colour(series));
    let whose = if name.is_empty() { String::new() } else { format!("{name}: ") };
    Some(format!("× {whose}{}, first at revision {first}", not_finite(losses.iter().copied())?))
}

/// The mean of each `stride` losses. It is not finite if one of them is not, which breaks the line.
fn means(losses: &[f64], stride: usize) -> Vec<Point> {
    let mean = |(index, part): (usize, &[f64])| {
        let count = part.len() as f64;
        ((index * stride) as f64 + (count + 1.0) / 2.0, part.iter().map(|loss| loss / count).sum())
    };
    losses.chunks(stride).enumerate().map(mean).collect()
}

/// The least and the greatest of each `stride` losses, and a break if one is not finite, in their order.
fn extremes(losses: &[f64], stride: usize) -> Vec<Point> {
    let kept = |(index, part): (usize, &[f64])| {
        let finite = numbered(part).filter(|(_, loss)| loss.is_finite());
        let ends = finite.minmax_by(|a, b| a.1.total_cmp(&b.1)).into_option().map(<[Point; 2]>::from);
        let points = ends.into_iter().flatten().chain(numbered(part).find(|(_, loss)| !loss.is_finite()));
        let in_order = points.sorted_by(|a, b| a.0.total_cmp(&b.0)).dedup();
        in_order.map(move |(x, loss)| ((index * stride) as f64 + x, loss))
    };
    losses.chunks(stride).enumerate().flat_map(kept).collect()
}
