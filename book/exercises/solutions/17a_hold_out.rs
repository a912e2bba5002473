//! Choose a test set in which each class has its share, however the table is sorted. Of the rows of
//! each class, hold back the first, the fourth, the seventh and so on. Give those rows, in order.
//!
//! For the labels `[0, 0, 1, 0, 0]` they are `[0, 2, 4]`.

fn hold_out(labels: &[usize]) -> Vec<usize> {
    let earlier = |row: usize| labels[..row].iter().filter(|&&label| label == labels[row]).count();
    (0..labels.len()).filter(|&row| earlier(row) % 3 == 0).collect()
}

pub fn main() -> checks::Verdict {
    checks::hold_out(hold_out)
}
