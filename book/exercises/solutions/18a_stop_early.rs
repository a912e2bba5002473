//! `errors` are the validation errors of one revision after another. Read them in order, and give
//! up as soon as `patience` revisions in a row have been no lower than the best before them. Give
//! the position of the best that you have read. `patience` is at least 1.
//!
//! For `[5, 3, 4, 3, 1]`, a patience of 2 gives 1, and a patience of 3 gives 4.

fn stop_early(errors: &[f64], patience: usize) -> usize {
    let mut best = 0;
    for (position, &error) in errors.iter().enumerate() {
        if error < errors[best] {
            best = position;
        } else if position - best >= patience {
            break;
        }
    }
    best
}

pub fn main() -> checks::Verdict {
    checks::stop_early(stop_early)
}
