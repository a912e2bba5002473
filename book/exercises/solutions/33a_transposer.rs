//! `buffer` holds a matrix of `rows` by `columns`, in row-major order. A thread is launched for each
//! number of its transpose, also in row-major order. Give the number of this `thread`, with no loop.

fn transposer(buffer: &[f64], [rows, columns]: [usize; 2], thread: usize) -> f64 {
    let (column, row) = (thread / rows, thread % rows);
    buffer[row * columns + column]
}

pub fn main() -> checks::Verdict {
    checks::transposer(transposer)
}
