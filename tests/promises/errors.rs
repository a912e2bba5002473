//! Each mistake panics at the caller's line, and says what happened and what to do.

use little_tensor::prelude::*;

use crate::support::*;

fn operands() -> (Tensor, Tensor, Tensor) {
    (Tensor::ones([2, 3]), Tensor::ones([4]), Tensor::from(1))
}

#[test]
fn arithmetic() {
    let (m, v, s) = operands();
    refused!(&m + &v, "add: cannot combine shapes [2, 3] and [4]", "3 meets a length of 4");
    refused!(v.clone() - m.clone(), "sub:", "[4] and [2, 3]");
    refused!(mul(&m, &v), "mul:", "[2, 3] and [4]");
    refused!(m.cast(DType::F32) / &v, "div:", "[2, 3] and [4]");
    refused!(pow(&m, &v), "pow:", "[2, 3] and [4]");
    refused!(m.greater(&v), "greater:", "[2, 3] and [4]");
    refused!(m.maximum(&v), "maximum:", "[2, 3] and [4]");
    refused!(m.clamp(0, &v), "clamp:", "[2, 3] and [4]");
    refused!(select(&m, &s, &v), "select:", "[2, 3] and [] and [4]");
    refused!(smooth(0.5, &m, &v), "add:", "[2, 3] and [4]");
}

#[test]
fn products() {
    let (m, v, s) = operands();
    refused!(m.matmul(&m), "matmul:", "[2, 3] and [2, 3]", "rows of 3", "columns of 2", "`t()`");
    refused!(m.matmul(&s), "matmul:", "[2, 3] and []", "`*`");
    refused!(Tensor::ones([2, 1, 1]).matmul(&Tensor::ones([3, 1, 1])), "matmul:", "[2, 1, 1] and [3, 1, 1]");
    refused!(dot(&s, &v), "dot:", "needs rank 1", "[] and [4]");
    refused!(dot(&m, &Tensor::ones([5, 3])), "dot:", "[2, 3] and [5, 3]");
    refused!(dot_2_1(&v, &v), "dot_2_1:", "needs rank 2");
    refused!(correlate(&m, &m), "correlate:", "needs rank 3");
}

#[test]
fn construction() {
    refused!(Tensor::from_vec([2, 2], vec![1, 2, 3]), "from_vec:", "holds 4 numbers, but the vector has 3");
    refused!(Tensor::arange(0, 5, 0), "arange:", "from 0 to 5 in steps of 0");
    refused!(Tensor::arange(0.0, INF, 1.0), "arange:", "inf");
    refused!(Tensor::one_hot([1, 3], 3), "one_hot:", "from 1 to 3, but there are 3 classes");
    refused!(Tensor::one_hot([-1], 3), "one_hot:", "from -1");
    refused!(Tensor::one_hot(tensor![0.5], 3), "one_hot:", "whole numbers", "0.5");
    refused!(Tensor::from([1_i64]).full_like(NAN), "cast:", "NaN");
    let key = Key::new(1);
    refused!(key.integers(3..3, [1]), "integers:", "3..3 is empty");
    refused!(key.dropout(&tensor![1], 1.5), "dropout:", "1.5");
    refused!(samples(0, 1, &key), "samples:", "nothing to draw");
}

#[test]
fn indexing() {
    let (m, v, s) = operands();
    refused!(m.tref(2), "tref:", "index 2", "[2, 3]", "from -2 to 1");
    refused!(tensor![].tref(0), "tref:", "the axis is empty");
    refused!(tref(&s, 0), "tref:", "a scalar");
    refused!(s.tlen(), "tlen:", "a scalar");
    refused!(s.iter(), "iter:", "a scalar");
    refused!(s.trefs([0]), "trefs:", "a scalar");
    refused!(m.trefs([0, -3]), "trefs:", "index -3", "[2, 3]");
    refused!(m.trefs(tensor![0.5]), "index:", "whole numbers", "0.5");
    refused!(m.take(1, [3]), "take:", "index 3", "axis 1");
    refused!(m.take(2, [0]), "take:", "no axis 2");
    refused!(m.slice((0, 0, 0)), "slice:", "3 slices are too many for shape [2, 3]");
    refused!(m.slice((.., 3)), "slice:", "index 3", "axis 1");
    refused!(m.slice(step(.., 0)), "slice:", "step on axis 0");
    refused!(m.updated(0, &v), "updated:", "[4] to [3]");
    refused!(m.item(), "item:", "[2, 3]", "`to_vec`");
    refused!(tmap(sqr, &s), "tmap:", "needs rank 1");
    refused!(tmap2(add, &m, &v), "tmap2:", "[2, 3] and [4]");
}

#[test]
fn shapes() {
    let (m, v, _) = operands();
    refused!(m.reshape([4]), "reshape:", "[2, 3] into [4]", "6 numbers, not 4");
    refused!(m.reshape([4, -1]), "reshape:", "no single length");
    refused!(reshape([-1, -1], &m), "reshape:", "one length may be -1");
    refused!(m.transpose(0, 2), "transpose:", "no axis 2 for shape [2, 3]");
    refused!(m.permute([0]), "permute:", "leaves out");
    refused!(m.permute([0, -2]), "permute:", "twice");
    refused!(m.squeeze(0), "squeeze:", "length 2, not 1");
    refused!(m.unsqueeze(3), "unsqueeze:", "from -3 to 2");
    refused!(m.broadcast_to([3]), "broadcast_to:", "[2, 3] to [3]");
    refused!(m.pad([[1, 1]], 0), "pad:", "[2, 3]", "for each axis");
    refused!(m.split([1, 1], 1), "split:", "add up to 3");
    refused!(flatten(&v), "flatten:", "needs rank 2");
    refused!(concat(&m, &Tensor::ones([3, 1])), "concat:", "[2, 3] and [3, 1]");
    refused!(Tensor::concat(&[m.clone(), v], 0), "concat:", "[2, 3] and [4] (part 1)");
    refused!(Tensor::concat(&[], 0), "concat:", "no tensors");
    refused!(Tensor::stack(&[m], 3), "stack:", "no axis 3");
}

#[test]
fn reductions() {
    let (m, v, s) = operands();
    refused!(sum(&s), "sum:", "a scalar has no axes");
    refused!(sum_cols(&v), "sum_cols:", "needs rank 2");
    refused!(m.mean([1, -1]), "mean:", "axis 1 of shape [2, 3] twice");
    refused!(m.var(2, 0), "var:", "no axis 2");
    refused!(m.std(keep(2), 0), "std:", "no axis 2");
    refused!(m.logsumexp(-3), "logsumexp:", "no axis -3");
    refused!(m.cumsum(2), "cumsum:", "no axis 2");
    refused!(max(&tensor![]), "max:", "an empty axis of shape [0]");
    refused!(Tensor::ones([2, 0]).argmin(1), "argmin:", "an empty axis of shape [2, 0]");
}

#[test]
fn network_operations() {
    let (m, v, s) = operands();
    let (row, image) = (m.tref(0), Tensor::ones([1, 2, 2]));
    refused!(s.softmax(), "softmax:", "needs rank 1");
    refused!(s.log_softmax(), "log_softmax:", "needs rank 1");
    refused!(m.layer_norm(&row, &v, 1e-5), "layer_norm:", "beta has shape [4]", "give it shape [3]");
    refused!(m.group_norm(2, &row, &row, 1e-5), "group_norm:", "3 channels", "2 groups");
    refused!(m.batch_norm(&row, &row, &row, &v, 1e-5), "batch_norm:", "var has shape [4]");
    let one_row = m.slice(..1);
    refused!(
        one_row.batch_norm_training(&row, &row, &row, &row, 0.1, 1e-5),
        "batch_norm:",
        "[1, 3]",
        "two or more"
    );
    refused!(image.conv2d(&Tensor::ones([1, 1, 3, 3]), [1, 1], [0, 0]), "conv2d:", "[3, 3] does not fit");
    refused!(image.avg_pool2d([1, 1], [0, 1]), "avg_pool2d:", "stride of [0, 1]");
    refused!(v.max_pool2d([1, 1], [1, 1]), "max_pool2d:", "needs rank 2");
}

#[test]
fn targets_and_blocks() {
    let (m, v, s) = operands();
    refused!(quad(&v, &[s.clone(), s.clone()]), "quad:", "needs 3 parameters, but theta has 2");
    refused!(relu(&v, &[m.clone(), v.clone()]), "dot_2_1:", "[2, 3] and [4]");
    refused!(signal_avg(&v, &[]), "signal_avg:", "needs rank 2");
    refused!(dropout_block(50.0), "dropout_block:", "50");
    refused_inside!(k_relu(2)(&v, &[m.clone(), v.clone()]), "k_relu:", "needs 4 parameters");
    refused_inside!(l2_loss(line)(&s, &s)(&[1.into(), 0.into()]), "l2_loss:", "needs rank 1");
    refused_inside!(l2_loss(plane)(&m, &v)(&[v.clone(), s]), "dot:", "in the l2_loss", "[2, 3] and [4]");
    refused_inside!(flatten_block(3).target()(&m, &[]), "flatten_block:", "needs rank 3");

    let (misfit, place) = (linear_block(5, 1), format!("in the block built at {}:{}:", file!(), line!()));
    let net = stack_blocks([dense_block(3, 4), misfit]);
    let theta = init_theta(net.shapes(), &Key::new(1));
    refused_inside!(net.target()(&m, &theta), "dot_2_1:", "[1, 5] and [2, 4]", &place);
    refused_inside!(net.target()(&m, &theta[1..]), "block:", "4 parameters, but theta has 3");
    refused_inside!(
        net.target()(&m, &vec![v; 4]),
        "block:",
        "parameter 0 has shape [4, 3], but theta's has [4]"
    );
    let stray = training_block(|t, _| t.clone(), |t, _, _| (t.clone(), vec![(0, t.clone())]), []);
    let obj = sampling_obj(stray.training(l2_loss), &m, &m, 1);
    refused_inside!(obj(&[], &Key::new(1)), "training_block:", "parameter 0, but has only 0");
}

#[test]
fn training() {
    let (m, v, s) = operands();
    refused!(sampling_obj(l2_loss(line), &m, &v, 1), "sampling_obj:", "[2, 3]", "[4]");
    refused!(epoch_obj(l2_loss(line), &m, &m, 0), "epoch_obj:", "0 rows");
    refused!(accuracy(Tensor::clone, &s, &s), "accuracy:", "needs rank 1");
    refused!(accuracy(Tensor::clone, &m.slice(..0), &m.slice(..0)), "accuracy:", "[0, 3]");
    refused!(cosine_schedule(0.1, 0), "cosine_schedule:", "0 revisions");
    refused!(step_schedule(0.1, 0.5, 0), "step_schedule:", "0 revisions");
    refused!(warmup_schedule(0, 0.1), "warmup_schedule:", "0 revisions");
    refused!(velocity_gradient_descent(0.1, 9.0), "velocity_gradient_descent:", "mu is 9");
    refused!(rms_gradient_descent(0.1, NAN), "rms_gradient_descent:", "beta is NaN");
    refused!(adam_gradient_descent(0.1, -0.9, 0.9), "adam_gradient_descent:", "mu is -0.9");
    refused!(adamw_gradient_descent(0.1, 0.9, 1.0, 0.0), "adamw_gradient_descent:", "beta is 1");

    let (theta, obj, naked) = ([v], |x: &[Tensor]| sqr(&x[0]), naked_gradient_descent(0.1));
    let shrinking = gradient_descent(|p| [p.clone()], |[p]| p.clone(), |[p], g| [sum(&(p - g))]);
    refused_inside!(shrinking.fit(obj, &theta, 1), "gradient_descent:", "shape [4] of parameter 0 into []");
    let from = naked.revisions(obj, &theta).run(1);
    refused!(rms_gradient_descent(0.1, 0.9).resume(obj, &from), "resume:", "keeps 2");
    let stray =
        |x: &[Tensor], _: &Key| little_tensor::Outcome { loss: obj(x), statistics: vec![(1, s.clone())] };
    refused_inside!(naked.fit_keyed(stray, &theta, 1, &Key::new(1)), "gradient_descent:", "parameter 1");
}

#[test]
fn a_try_form_gives_the_text_of_the_panic() {
    let (m, v, _) = operands();
    let both = [m.clone(), v.clone()];
    let pairs = [
        (m.try_add(&v), panic_of(|| &m + &v)),
        (m.try_matmul(&v), panic_of(|| m.matmul(&v))),
        (m.try_reshape([5]), panic_of(|| m.reshape([5]))),
        (m.try_tref(5), panic_of(|| m.tref(5))),
        (m.try_trefs([5]), panic_of(|| m.trefs([5]))),
        (m.try_slice(5), panic_of(|| m.slice(5))),
        (Tensor::try_concat(&both, 0), panic_of(|| Tensor::concat(&both, 0))),
        (Tensor::try_stack(&both, 0), panic_of(|| Tensor::stack(&both, 0))),
        (Tensor::try_one_hot([5], 2), panic_of(|| Tensor::one_hot([5], 2))),
        (Tensor::try_from_vec([2], vec![1]), panic_of(|| Tensor::from_vec([2], vec![1]))),
    ];
    for (tried, panic) in pairs {
        assert_eq!(tried.unwrap_err().to_string(), panic.text);
    }
}

#[test]
fn an_error_has_a_kind_and_a_source() {
    use little_tensor::ErrorKind::{Argument, Format, Io, Numerical};
    use little_tensor::io;
    use std::error::Error as _;

    let (matrix, vector, _) = operands();
    let misfit = matrix.try_add(&vector).unwrap_err();
    assert_eq!((misfit.kind(), misfit.source().is_none()), (Argument, true));
    assert_eq!(Tensor::ones([2, 2]).try_inverse().unwrap_err().kind(), Numerical);

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("weights.npy");
    let missing = io::load(&path).unwrap_err();
    let source = missing.source().and_then(|source| source.downcast_ref::<std::io::Error>());
    assert_eq!((missing.kind(), source.map(std::io::Error::kind)), (Io, Some(std::io::ErrorKind::NotFound)));
    std::fs::write(&path, "not an array").unwrap();
    assert_eq!(io::load(&path).unwrap_err().kind(), Format);
}
