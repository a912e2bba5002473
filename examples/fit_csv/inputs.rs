//! From a column of a table to inputs for a model.

use little_tensor::io::Table;
use little_tensor::prelude::*;

use crate::Result;

/// Only so many of a column's labels, the commonest, get an input of their own.
const MOST_LABELS: usize = 64;
/// Inputs are cut off at this many deviations, so that one wild cell cannot swamp the rest.
const FURTHEST: f64 = 10.0;

/// The inputs that a table of one column gives, as a matrix, and what was done to it.
/// Only the training rows decide them, so the others stay unseen.
pub fn inputs(column: &Table, training: &[usize]) -> Result<(Option<Tensor>, String)> {
    let dated = column.with_days()?;
    let summary = dated.rows(training)?.summary();
    if let Some(labels) = &summary.column(0)?.labels {
        let telling = labels.iter().filter(|(_, count)| (2..training.len()).contains(count));
        let kept = Vec::from_iter(telling.map(|(label, _)| label).take(MOST_LABELS));
        if kept.is_empty() {
            return Ok((None, "left out, as its labels are all the same or never repeat".into()));
        }
        let note = format!("an input for each of {} of its {} labels", kept.len(), labels.len());
        return Ok((Some(column.keeping_labels(0, kept)?.one_hot()?.data().clone()), note));
    }
    let numbers = Table::new(&dated.data().map(|x| if x.is_finite() { x } else { f64::NAN }))?;
    let (mut inputs, mut notes) = (Vec::new(), Vec::new());
    if summary.column(0)?.deviation > 0.0 {
        inputs.push(numbers.filled(&summary)?.standardised(&summary)?.data().clamp(-FURTHEST, FURTHEST));
        notes.push(if column.labels(0)?.is_some() { "dates as days, standardised" } else { "standardised" });
    }
    if (1..training.len()).contains(&numbers.rows(training)?.missing_counts()[0]) {
        inputs.push(numbers.data().map(|x| f64::from(x.is_nan())));
        notes.push("an input marks its gaps");
    }
    if inputs.is_empty() {
        return Ok((None, "left out, as it is constant in the training rows".into()));
    }
    let gaps = numbers.missing_counts()[0];
    let filling =
        if gaps > 0 { format!("; {gaps} missing or infinite, filled by the mean") } else { String::new() };
    Ok((Some(Tensor::concat(&inputs, 1)), notes.join("; ") + &filling))
}
