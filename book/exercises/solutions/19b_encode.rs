//! Turn `words` into one-hot rows, with a column for each of `known`, in order. Add one last column,
//! which is 1 for any word that is not among them.

use little_tensor::prelude::*;

fn encode(known: &[&str], words: &[&str]) -> Tensor {
    let column = |word| known.iter().position(|other| other == word).unwrap_or(known.len());
    Tensor::one_hot(words.iter().map(column).collect::<Vec<usize>>(), known.len() + 1)
}

pub fn main() -> checks::Verdict {
    checks::encode(encode)
}
