//! Reads an equation, and checks it against the shapes of the operands.

use itertools::Itertools;
use smallvec::SmallVec;

use crate::error::{Error, Result};
use crate::limits::MAX_RANK;
use crate::shape::Shape;

/// An ASCII letter, or below `MAX_RANK` an axis of `...`, counted from its end. So a set of them fits a `u128`.
pub(super) type Label = u8;
pub(super) type Term = SmallVec<Label, 8>;

const _: () = assert!(MAX_RANK <= b'A' as usize);

/// A label for each axis of each operand and of the result.
pub(super) struct Equation {
    pub inputs: Vec<Term>,
    pub output: Term,
    /// The length of each label, after stretching.
    pub lengths: [usize; 128],
}

/// The letters before `...`, and if it is there, those after it.
fn letters(term: &str) -> Option<(&[u8], Option<&[u8]>)> {
    let (before, after) =
        term.split_once("...").map_or((term, None), |(before, after)| (before, Some(after)));
    let are_letters =
        before.bytes().chain(after.unwrap_or_default().bytes()).all(|byte| byte.is_ascii_alphabetic());
    are_letters.then(|| (before.as_bytes(), after.map(str::as_bytes)))
}

fn spelled(before: &[u8], unnamed: usize, after: Option<&[u8]>) -> Term {
    before
        .iter()
        .copied()
        .chain((0..unnamed as Label).rev())
        .chain(after.unwrap_or_default().iter().copied())
        .collect()
}

fn name_of(label: Label) -> String {
    if label.is_ascii_alphabetic() { format!("`{}`", char::from(label)) } else { "an axis of `...`".into() }
}

impl Equation {
    pub fn read(text: &str, shapes: &[Shape]) -> Result<Equation> {
        let refuse = |why: String, help: &str| {
            Error::new("einsum", format!("cannot apply \"{text}\" to shapes {shapes:?}\n  {why}"), help)
        };
        let letters = |term| {
            letters(term).ok_or_else(|| {
                refuse(
                    format!("\"{term}\" is no term"),
                    "write a letter for each axis, and `...` at most once",
                )
            })
        };
        let packed = text.replace(' ', "");
        let (left, right) =
            packed.split_once("->").map_or((&*packed, None), |(left, right)| (left, Some(right)));
        if left.split(',').count() != shapes.len() {
            let why = format!("it has {} terms for {} operands", left.split(',').count(), shapes.len());
            return Err(refuse(why, "write a term for each operand, with commas between"));
        }
        let (mut inputs, mut lengths, mut most_unnamed) = (Vec::new(), [1; 128], 0);
        for (term, shape) in left.split(',').zip(shapes) {
            let (before, after) = letters(term)?;
            let unnamed = shape.len().checked_sub(before.len() + after.map_or(0, <[u8]>::len));
            let Some(unnamed) = unnamed.filter(|&count| count == 0 || after.is_some()) else {
                let why = format!("\"{term}\" does not name the axes of shape {shape}");
                return Err(refuse(why, "write a letter for each axis, or `...` for any number of them"));
            };
            let labels = spelled(before, unnamed, after);
            for (&label, &len) in labels.iter().zip(&shape[..]) {
                let first = shape[labels.iter().position(|&other| other == label).expect("it is there")];
                let known = &mut lengths[usize::from(label)];
                if len != first || (len != *known && len != 1 && *known != 1) {
                    let why = format!(
                        "{} has lengths {} and {len}",
                        name_of(label),
                        if len == first { *known } else { first }
                    );
                    return Err(refuse(
                        why,
                        "give a letter one length; only between operands does a 1 stretch",
                    ));
                }
                *known = if len == 1 { *known } else { len };
            }
            most_unnamed = most_unnamed.max(unnamed);
            inputs.push(labels);
        }
        let all = || inputs.iter().flatten().copied();
        let output = match right.map(letters).transpose()? {
            Some((_, None)) if most_unnamed > 0 => {
                return Err(refuse(
                    "the result lacks the axes of `...`".into(),
                    "write `...` after `->` too",
                ));
            }
            Some((before, after)) => spelled(before, most_unnamed, after),
            None => {
                let is_lone = |label: &Label| {
                    label.is_ascii_alphabetic() && all().filter(|other| other == label).count() == 1
                };
                spelled(&[], most_unnamed, Some(&all().filter(is_lone).sorted().collect_vec()))
            }
        };
        for (place, &label) in output.iter().enumerate() {
            if output[..place].contains(&label) || !all().contains(&label) {
                let why = format!("the result has {} twice, or no operand has it", name_of(label));
                return Err(refuse(why, "name each axis of the result once, with a letter of an operand"));
            }
        }
        Ok(Equation { inputs, output, lengths })
    }
}
