//! A setting that makes no sense is refused, with what it was and what to give.

use little_tensor::check::try_check_gradient;
use little_tensor::prelude::*;

#[test]
fn settings_of_operations() {
    let (m, v, key) = (Tensor::ones([1, 3]), Tensor::ones([3]), Key::new(1));
    let (low, high) = (5, 2);
    refused!(key.dropout(&v, 1.5), "dropout:", "1.5 is no probability");
    refused!(key.integers(low..high, [1]), "integers:", "5..2 is empty");
    refused!(v.split([1, 1], 0), "split:", "[1, 1]", "add up to 3");
    refused!(m.permute([0]), "permute:", "every axis once");
    refused!(m.squeeze(1), "squeeze:", "has length 3");
    refused!(tmap2(add, &m, &v), "tmap2:", "[1, 3] and [3]");
    refused!(m.group_norm(2, &v, &v, 1e-5), "group_norm:", "3 channels", "2 groups");
    refused!(m.batch_norm_training(&v, &v, &v, &v, 0.1, 1e-5), "batch_norm:", "too few numbers");
}

#[test]
fn settings_of_training() {
    let (none, obj) = (Tensor::zeros([0, 2]), |theta: &[Tensor]| sqr(&theta[0]));
    refused!(samples(0, 1, &Key::new(1)), "samples:", "nothing to draw from");
    refused!(accuracy(Tensor::clone, &none, &none), "accuracy:", "[0, 2]");
    refused!(cosine_schedule(0.1, 0), "cosine_schedule:", "0 revisions");
    refused!(velocity_gradient_descent(0.1, 1.0), "velocity_gradient_descent:", "mu is 1");
    let naked = naked_gradient_descent(0.1).revisions(obj, &[1.into()]).run(1);
    refused!(rms_gradient_descent(0.1, 0.9).resume(obj, &naked), "resume:", "keeps 2");
}

#[test]
fn a_gradient_check_says_why_it_failed() {
    let wrong = prim1(|x| x * x, |_, z| z);
    let fault = |f: &dyn Fn(&Tensor) -> Tensor| {
        try_check_gradient(|x| f(&x[0]), &[tensor![-3]]).unwrap_err().to_string()
    };
    assert!(fault(&wrong).contains("is not what finite differences find"));
    assert!(fault(&sqrt).contains("no finite slope"));
}
