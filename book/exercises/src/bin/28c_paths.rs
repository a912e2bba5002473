//! Dual 0 is a parameter. Entry `k` of `operations` makes dual `k + 1`, from the two earlier duals
//! that it names. The link of the last dual is called once. How often is the parameter's called?
//!
//! `[[0, 0], [1, 1]]` gives 4. There may be 40 operations, so do not follow each path.

fn paths(operations: &[[usize; 2]]) -> usize {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::paths(paths)
}
