//! Which classes are taken for which.

use itertools::Itertools;

use super::canvas::{CENTRED, FLUSH_RIGHT, Lettering, drawing, label, text_width};
use super::cells::{raster, shade, write_on};
use super::{Picture, check_count, numbers};
use crate::error::{Error, Result};
use crate::learn::marked_classes;
use crate::limits::MAX_PLOTTED_LABELS;
use crate::tensor::Tensor;

const OP: &str = "confusion_matrix";

/// How often each true class (a row) was predicted as each class (a column). A row is shaded by its own shares.
///
/// `predictions` and `ys` each hold a vector or a column of class numbers, or a row of scores for each case, of which
/// the largest counts. Predictions that are NaN get a column of their own.
///
/// ```
/// use little_tensor::{plot, tensor};
///
/// let scores = tensor![[0.9, 0.1], [0.2, 0.8], [0.6, 0.4]];
/// let picture = plot::confusion_matrix(&scores, &tensor![0, 1, 1], ["cat", "dog"])?;
/// assert!(picture.to_string().contains("2 of 3 right"));
/// # Ok::<(), little_tensor::Error>(())
/// ```
///
/// # Errors
/// If the two differ in length, a class has no name, a y is NaN or marks no one class, or they are past the
/// [limits](crate::limits).
pub fn confusion_matrix(
    predictions: &Tensor,
    ys: &Tensor,
    names: impl IntoIterator<Item = impl ToString>,
) -> Result<Picture> {
    let names = names.into_iter().take(MAX_PLOTTED_LABELS + 1).map(|name| label(&name.to_string(), 160.0));
    let names = names.collect_vec();
    check_count(OP, names.len(), MAX_PLOTTED_LABELS, "classes")?;
    let (guesses, truths) =
        (classes(predictions, "predictions", names.len())?, classes(ys, "ys", names.len())?);
    if guesses.len() != truths.len() {
        let cause = format!(
            "the predictions have shape {}, but the ys have shape {}",
            predictions.shape(),
            ys.shape()
        );
        return Err(Error::new(OP, cause, "give one prediction for each y"));
    }
    if matches!(*ys.shape(), [_, width] if width > 1) {
        marked_classes(OP, ys)?;
    }
    let columns = names.len() + usize::from(guesses.contains(&None));
    let mut counts = vec![vec![0; columns]; names.len()];
    for (case, (guess, truth)) in guesses.iter().zip(truths).enumerate() {
        let unknown =
            || Error::new(OP, format!("y {case} is NaN"), "leave out the cases whose class is not known");
        counts[truth.ok_or_else(unknown)?][guess.unwrap_or(names.len())] += 1;
    }
    Ok(if names.is_empty() { Picture::empty("There are no classes.".into()) } else { draw(&counts, &names) })
}

/// The class of each case, or `None` for a NaN.
fn classes(t: &Tensor, name: &str, count: usize) -> Result<Vec<Option<usize>>> {
    let numbered = |&class: &f64| match class {
        _ if class.is_nan() => Ok(None),
        _ if class.fract() == 0.0 && (0.0..count as f64).contains(&class) => Ok(Some(class as usize)),
        _ => {
            let cause = format!("the {name} hold {class}, which is the number of none of {count} classes");
            Err(Error::new(OP, cause, "number the classes from 0, and give a name for each"))
        }
    };
    match *t.shape() {
        [_] | [_, 1] => numbers(OP, t)?.iter().map(numbered).collect(),
        [_, width] if width == count && count > 0 => {
            let largest = t.visible(OP)?.max(-1);
            let winners = numbers(OP, &t.visible(OP)?.argmax(-1))?.into_iter().zip(numbers(OP, &largest)?);
            Ok(winners.map(|(class, score)| (!score.is_nan()).then_some(class as usize)).collect())
        }
        _ => {
            let cause = format!("the {name} have shape {}, and there are {count} names", t.shape());
            Err(Error::new(OP, cause, "give a vector of class numbers, or rows with a score for each name"))
        }
    }
}

fn draw(counts: &[Vec<usize>], names: &[String]) -> Picture {
    let (rows, columns) = (counts.len(), counts[0].len());
    let widest_name = names.iter().map(|name| text_width(name)).fold(text_width("NaN"), f64::max).ceil();
    let widest_count = counts.iter().flatten().max().map_or(0.0, |most| text_width(&most.to_string()));
    let side = (440.0 / rows as f64).clamp(16.0, 84.0).max(widest_count + 6.0).floor();
    let names_fit_across = widest_name + 4.0 <= side;
    let (left, top) = (widest_name + 8.0, 1.0);
    let (right, bottom) = (left + side * columns as f64, top + side * rows as f64);
    let size = (right + 2.0, bottom + if names_fit_across { 24.0 } else { widest_name + 10.0 });
    let middle = |k: usize| side * (k as f64 + 0.5);

    let shades = |row: &Vec<usize>| {
        let cases = row.iter().sum::<usize>().max(1) as f64;
        // The root makes the few mistakes visible beside the many right answers.
        row.iter().map(|&count| shade((count as f64 / cases).sqrt())).collect_vec()
    };
    let colours = counts.iter().flat_map(shades).collect_vec();
    let (words, ()) = drawing(size, |canvas| {
        canvas.outline((left, top), (right, bottom));
        for (row, name) in names.iter().enumerate() {
            canvas.text(name, (left - 6.0, top + middle(row)), FLUSH_RIGHT);
            for (column, count) in counts[row].iter().enumerate().filter(|(_, count)| **count > 0) {
                let at = (left + middle(column), top + middle(row));
                write_on(canvas, &count.to_string(), at, colours[row * columns + column]);
            }
        }
        let upwards = Lettering { reads_upwards: true, ..FLUSH_RIGHT };
        let (drop, lettering) = if names_fit_across { (12.0, CENTRED) } else { (6.0, upwards) };
        for (column, name) in names.iter().map(String::as_str).chain(["NaN"]).take(columns).enumerate() {
            canvas.text(name, (left + middle(column), bottom + drop), lettering);
        }
    });
    let (hits, cases) =
        ((0..rows).map(|k| counts[k][k]).sum::<usize>(), counts.iter().flatten().sum::<usize>());
    let score = match cases {
        0 => "There are no cases.".into(),
        _ => format!("{hits} of {cases} right ({:.1}%)", 100.0 * hits as f64 / cases as f64),
    };
    let body = raster(&colours, columns, (left, top), (side, side)) + &words;
    let centre = ((left + right) / 2.0, (top + bottom) / 2.0);
    Picture::new(body, size, centre, vec![score]).with_axes("predicted", "true")
}
