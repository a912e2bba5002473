//! Why a function of numbers had no right answer, in the same words on every back end.

use super::{Among, Func};
use crate::error::Error;

/// Without `func`, it was a sum. `index` is what a `Position` was given.
#[cold]
pub(crate) fn failure(func: Option<&Func>, index: i64) -> Error {
    match func {
        Some(Func::Position(among)) => out_of_range(*among, index),
        Some(Func::Whole) => {
            Error::new("index", "an index is not a whole number", "round it with `cast(DType::I64)`")
        }
        Some(Func::Cast(_)) => Error::new(
            "cast",
            "a number is NaN, infinite or too large for i64",
            "replace such numbers first, with `select` or `clamp`",
        ),
        Some(func @ (Func::FloorDiv | Func::Rem)) => Error::new(
            func.name(),
            "an integer is divided by 0, or the quotient overflows i64",
            "replace the zeros with `select`, or cast to a float type first",
        ),
        _ => Error::new(
            func.map_or("sum", Func::name),
            "the result overflows i64",
            "cast to a float type first",
        ),
    }
}

fn out_of_range(among: Among, bad: i64) -> Error {
    let (cause, help) = match among {
        Among::Elements(0) => (
            format!("index {bad} is out of range for a length of 0"),
            "check the axis's length first".to_owned(),
        ),
        Among::Elements(len) => (
            format!("index {bad} is out of range for a length of {len}"),
            format!("use an index from -{len} to {}", len - 1),
        ),
        Among::Classes(count) => (
            format!("label {bad} is out of range for {count} classes"),
            "number the classes from 0, and give the model an output for each, or `one_hot` their count"
                .to_owned(),
        ),
    };
    Error::new("index", cause, help)
}
