//! Values that other tensor libraries have got wrong.

use little_tensor::prelude::*;

use crate::support::*;

#[test]
fn a_rows_result_never_depends_on_its_batch() {
    let square = tensor![[1, 2], [3, 4]];
    gives(|x| plane(&x[0], &x[1..]), &[square.clone(), tensor![10, 1], 0.into()], [12, 34]);
    gives(|x| &x[0] + &x[1], &[square, tensor![10, 20]], [[11, 22], [13, 24]]);

    // Every length is 3, so any axis could be paired with any other.
    type Target = fn(&Tensor, &[Tensor]) -> Tensor;
    let targets: [(Target, usize, [usize; 2]); 8] = [
        (line, 1, [1, 1]),
        (plane, 1, [1, 0]),
        (linear, 1, [2, 1]),
        (relu, 1, [2, 1]),
        (corr, 2, [3, 1]),
        (recu, 2, [3, 1]),
        (softmax, 1, [0, 0]),
        (signal_avg, 2, [0, 0]),
    ];
    let cube = |seed: usize, rank: usize| Key::new(1).at(seed).normal(vec![3; rank]);
    for (target, rank, [w, b]) in targets {
        let inputs = [cube(0, rank + 1), cube(1, w), cube(2, b)];
        gives(|x| target(&x[0], &x[1..]), &inputs, tmap(|row| target(row, &inputs[1..]), &inputs[0]));
    }
}

#[test]
fn a_view_of_a_view_keeps_both_offsets() {
    let cube = [Tensor::arange(0, 8, 1).reshape([2, 2, 2])];
    gives(|x| x[0].tref(1).tref(1), &cube, [6, 7]);
    gives(|x| x[0].slice(1..).slice((0, 1..)).reshape([-1]), &cube, [6, 7]);
    gives(|x| x[0].slice(step(.., -1)).tref(0).t().tref(1), &cube, [5, 7]);
    gives(|x| x[0].tref(1).split([1, 1], 0)[1].broadcast_to([2, 2]).trefs([1]), &cube, [[6, 7]]);
}

#[test]
fn a_transpose_reads_in_its_own_order() {
    let (t, want) = ([tensor![[1, 2, 3], [4, 5, 6]]], tensor![1, 4, 2, 5, 3, 6]);
    gives(|x| flatten(&x[0].t()), &t, &want);
    gives(|x| x[0].t().reshape([6]), &t, &want);
    gives(|x| (x[0].t() + 0).contiguous().reshape([6]), &t, &want);
    for x in forms(&t) {
        assert_eq!(x[0].t().to_vec::<f64>(), want.to_vec::<f64>());
        assert_eq!(x[0].t().map(|x| x), want.reshape([3, 2]));
        assert_eq!(x[0].t().to_string(), want.reshape([3, 2]).to_string());
    }
}

#[test]
fn the_largest_of_negative_numbers_is_negative() {
    let t = [tensor![-3, -1, -2]];
    gives(|x| max(&x[0]), &t, -1);
    gives(|x| argmax(&x[0]), &t, 1);
    gives(|x| (-&x[0]).min(..), &t, 1);
    gives(|x| (-&x[0]).argmin(0), &t, 1);
    gives(|x| x[0].unsqueeze(0).max_pool2d([1, 3], [1, 1]), &t, [[-1]]);
    assert_eq!((t[0].cast(DType::I64).max(..), t[0].cast(DType::I64).argmax(0)), ((-1).into(), 1.into()));
    for len in [2, 67] {
        gives(|x| argmax(&x[0]), &[Tensor::full([len], -INF)], 0);
        gives(|x| x[0].argmin(0), &[Tensor::full([len, 2], INF)], [0, 0]);
        gives(|x| max(&x[0]), &[Tensor::full([len], -INF)], -INF);
    }
}

#[test]
fn nan_is_never_dropped() {
    // Within a short row, a whole vector, and the tail after one.
    for (len, at) in [(3, 1), (67, 0), (67, 21), (67, 66)] {
        let t = [Tensor::linspace(2, 5, len).updated(at, NAN)];
        gives(|x| tensor![x[0].max(0), x[0].min(0), x[0].sum(0), x[0].logsumexp(0)], &t, [NAN; 4]);
        gives(|x| tensor![x[0].argmax(0), x[0].argmin(0)], &t, [at, at]);
        gives(|x| (x[0].unsqueeze(1) * Tensor::ones([2])).max(0), &t, [NAN; 2]);
        gives(|x| x[0].unsqueeze(0).max_pool2d([1, len], [1, 1]), &t, [[NAN]]);
        gives(|x| x[0].rectify(), &t, &t[0]);
        gives(|x| x[0].maximum(0).minimum(9), &t, &t[0]);
        gives(|x| x[0].zeros_like().maximum(&x[0]).clamp(0, 9), &t, &t[0]);
    }
    gives(|x| rectify(&x[0]), &[NAN.into()], NAN);
}

#[test]
fn every_loss_refuses_to_broadcast() {
    let (xs, ys) = (tensor![[1], [2]], tensor![1, 2]);
    let same = |t: &Tensor, _: &[Tensor]| t.clone();
    let both = "the predictions have shape [2, 1], but the ys have shape [2]";
    refused_inside!(l2_loss(same)(&xs, &ys)(&[]), "l2_loss:", both, "one_hot");
    refused_inside!(kl_loss(same)(&xs, &ys)(&[]), "kl_loss:", both);
    refused_inside!(cross_entropy_loss(same)(&xs, &ys)(&[]), "cross_entropy_loss:", both);
    refused_inside!(softmax_cross_entropy_loss(same)(&xs, &ys)(&[]), "softmax_cross_entropy_loss:", both);
    refused!(xs.softmax_cross_entropy(&ys), "softmax_cross_entropy:", both);
    refused!(accuracy(Tensor::clone, &xs, &ys), "accuracy:", both);
    let in_training = sampling_obj(dropout_block(0.0).training(l2_loss), &xs, &ys, 2);
    refused_inside!(in_training(&[], &Key::new(1)), "l2_loss:", both);
}

#[test]
fn a_summed_axis_never_stretches() {
    let (one, three) = (tensor![1], tensor![1, 2, 3]);
    refused!(dot(&one, &three), "dot:", "[1] and [3]", "rows of 1 on the left meet rows of 3");
    refused!(dot(&three, &one), "dot:", "[3] and [1]");
    refused!(dot_2_1(&tensor![one, one], &three), "dot_2_1:", "[2, 1] and [3]");
    refused!(star_2_1(&tensor![three], &one), "star_2_1:", "[1, 3] and [1]");
    refused!(one.matmul(&three), "matmul:", "[1] and [3]");
    refused!(plane(&three, &[one.clone(), 0.into()]), "dot:", "[1] and [3]");
    refused!(three.layer_norm(&one, &three, 1e-5), "layer_norm:", "gamma has shape [1]", "shape [3]");
}

#[test]
fn empty_axes_are_ordinary() {
    let empty = |shape: &[usize]| Tensor::zeros(shape);
    gives(|x| x[0].matmul(&x[1]), &[empty(&[2, 0]), empty(&[0, 3])], empty(&[2, 3]));
    gives(|x| concat(&x[0], &x[1]), &[tensor![[1], [2]], empty(&[2, 0])], [[1], [2]]);
    gives(
        |x| tensor![x[0].sum(1), x[0].mean(1), x[0].logsumexp(1)],
        &[empty(&[1, 0])],
        [[0.0], [NAN], [-INF]],
    );
    gives(|x| x[0].softmax().cumsum(0).t(), &[empty(&[2, 0])], empty(&[0, 2]));
    gives(|x| x[0].trefs(0..0), &[empty(&[2, 3])], empty(&[0, 3]));
    gives(|x| x[0].pad([[1, 0], [0, 1]], 7), &[empty(&[0, 1])], [[7, 7]]);
    gives(|x| ext1(|row| tensor![row, row], 1)(&x[0]), &[empty(&[0, 3])], empty(&[0, 2, 3]));
    gives(|x| correlate(&x[0], &x[1]), &[empty(&[4, 3, 2]), empty(&[0, 2])], empty(&[0, 4]));
    let no_rows = [empty(&[0, 3]), Tensor::ones([2, 3]), Tensor::ones([2])];
    slopes(|x| relu(&x[0], &x[1..]), &no_rows, &[empty(&[0, 3]), empty(&[2, 3]), empty(&[2])]);
    assert_eq!(Key::new(1).normal([0, 2]).shape(), [0, 2]);
    assert_eq!(Key::new(1).permutation(0).shape(), [0]);
}

#[test]
fn long_sums_do_not_drift() {
    const LEN: usize = 1_000_000;
    let tenths = |shape: &[usize]| Tensor::full(shape, 0.1_f32);
    let sums: [(Tensor, Unary); 12] = [
        (tenths(&[LEN]), sum),
        (tenths(&[2, LEN]), sum),
        (tenths(&[LEN, 2]), sum_cols),
        (tenths(&[LEN, 17]), sum_cols),
        (tenths(&[LEN, 2]).t(), sum),
        (tenths(&[1000, 2, 1000]), |t| t.sum([0, 2])),
        (tenths(&[1]).broadcast_to([LEN]), sum),
        (tenths(&[LEN]), |t| t.mean(..) * LEN),
        (tenths(&[LEN]), |t| t.cumsum(0).tref(-1)),
        (tenths(&[LEN]), |t| dot(t, &t.ones_like())),
        (tenths(&[LEN, 2]), |t| t.t().matmul(&t.ones_like())),
        (tenths(&[LEN]), |t| gradient_of(|scale| &scale[0] * t, &[Tensor::full([], 1_f32)]).remove(0)),
    ];
    for (case, (t, total)) in sums.iter().enumerate() {
        for got in [total(t), compile1(total)(t)] {
            assert_eq!(got.dtype(), DType::F32);
            assert!((got.cast(DType::F64) / 1e5 - 1).abs().max(..) <= 1e-6, "case {case} gave {got}");
        }
    }
}

#[test]
fn ragged_input_names_its_element() {
    let (ragged, cause) =
        ([tensor![1], tensor![2, 3]], "element 1 has shape [2], but element 0 has shape [1]");
    refused!(tensor![[1], [2, 3]], "tensor:", cause);
    refused!(Tensor::from(ragged.clone()), "tensor:", cause);
    refused!(Tensor::from_iter(&ragged), "tensor:", cause);
    refused!(Tensor::stack(&ragged, 0), "stack:", cause);
    refused!(tmap(|len| Tensor::ones([len.item() as usize]), &tensor![1, 2]), "tmap:", cause);
    refused!(tensor![1, tensor![2]], "tensor:", "element 1 has shape [1], but element 0 has shape []");
    let deep = Tensor::try_from(vec![vec![vec![1], vec![2]], vec![vec![1], vec![2, 3]]]).unwrap_err();
    assert!(deep.to_string().starts_with("tensor: element 1 ") && deep.to_string().contains(cause), "{deep}");
}

#[test]
fn filters_have_an_odd_width_and_the_signals_depth() {
    let signal = Tensor::ones([5, 2]);
    let bank = |width: usize, depth: usize| [Tensor::ones([4, width, depth]), Tensor::ones([4])];
    refused!(correlate(&bank(2, 2)[0], &signal), "correlate:", "[4, 2, 2]", "even width");
    refused!(recu(&signal, &bank(0, 2)), "correlate:", "even width");
    refused!(corr(&signal, &bank(3, 1)), "correlate:", "[4, 3, 1] and [5, 2]");
    let kernel = Tensor::ones([4, 1, 3, 3]);
    refused!(Tensor::ones([2, 5, 5]).conv2d(&kernel, [1, 1], [0, 0]), "conv2d:", "[2, 5, 5]", "[4, 1, 3, 3]");
}

/// A share of a million draws is within five standard errors of its probability.
#[track_caller]
fn happens(events: Tensor, probability: f64) {
    let share = events.mean(..).item();
    assert!((share - probability).abs() < 5.0 * (probability * (1.0 - probability) / 1e6).sqrt(), "{share}");
}

#[test]
fn random_numbers_follow_their_distributions() {
    let (key, many) = (Key::new(1), [1_000_000]);
    let x = key.normal(many);
    assert!(x.mean(..).abs() < 0.005 && (x.var(.., 0) - 1).abs() < 0.007);
    for (bound, tail) in [(1, 0.158_655_25), (2, 0.022_750_13), (3, 0.001_349_9), (4, 0.000_031_67)] {
        happens(x.greater(bound), tail);
        happens(x.less(-bound), tail);
    }
    happens(key.uniform(many).less(0.3), 0.3);
    happens(key.integers(-2..5, many).equal(-2), 1.0 / 7.0);
    happens(samples(3, many[0], &key).equal(2), 1.0 / 3.0);
    happens(key.dropout(&Tensor::ones(many), 0.2).equal(1.25), 0.8);
    happens(key.permutation(many[0]).less(Tensor::arange(0, many[0], 1)), 0.5);
}

#[test]
fn different_keys_are_independent() {
    let key = Key::new(0);
    let keys = [Key::new(1), key.at(0), key.at(1), key.at(0).at(1), key.at(1).at(0), Key::new(1).at(0), key];
    let draws: Tensor = keys.iter().map(|key| key.normal([40_000])).collect();
    assert_close!(draws.matmul(&draws.t()) / 40_000, Tensor::eye(keys.len()), 0.025);
    let shifted = draws.slice((.., 1..)).matmul(&draws.slice((.., ..-1)).t());
    assert!(shifted.abs().max(..) / 40_000 < 0.025);
}
