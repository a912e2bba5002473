//! `f` takes a vector and gives a vector. Give its Jacobian at `at`, in the shape
//! `[results, inputs]`. Use `jvp`, and do without `jacobian_of`.

use little_tensor::prelude::*;

fn jacobian(f: &dyn Fn(&Tensor) -> Tensor, at: &Tensor) -> Tensor {
    let column = |input: usize| jvp(f, at, &zeroes(at).updated(input, 1)).1;
    (0..at.tlen()).map(column).collect::<Tensor>().t()
}

pub fn main() -> checks::Verdict {
    checks::jacobian(jacobian)
}
