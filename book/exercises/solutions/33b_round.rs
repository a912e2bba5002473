//! The chapter's `total` needs a power of two. Write the kernel of one round for any count of
//! `numbers`. Half as many threads are launched, rounded up. Each adds its pair of neighbours, and
//! the last may find only one.

fn round(numbers: &[f64], thread: usize) -> f64 {
    numbers[2 * thread] + numbers.get(2 * thread + 1).unwrap_or(&0.0)
}

pub fn main() -> checks::Verdict {
    checks::round(round)
}
