//! `texts` holds token numbers, in the shape `[texts, positions]`. Short texts have been filled up
//! with the token 0, which means nothing. Give the mean embedding of each text's real tokens, in the
//! shape `[texts, width]`. Each text has at least one.

use little_tensor::prelude::*;

fn meanings(table: &Tensor, texts: &Tensor) -> Tensor {
    let is_real = texts.greater(0).unsqueeze(-1);
    (table.trefs(texts) * &is_real).sum(1) / is_real.sum(1)
}

pub fn main() -> checks::Verdict {
    checks::meanings(meanings)
}
