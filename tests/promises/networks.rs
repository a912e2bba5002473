//! Blocks, in training and at inference.

use itertools::Itertools;
use little_tensor::prelude::*;

/// A block that changes nothing, and panics if it meets another type than `F32`.
fn stays_f32() -> Block {
    activation_block(|t| {
        assert_eq!(t.dtype(), DType::F32);
        t.clone()
    })
}

#[test]
fn a_network_with_dropout_and_batch_norm_trains_in_f32() {
    let key = Key::new(3);
    let classes = (0..90).map(|row| row % 3).collect_vec();
    let centres = tensor![[12, 10, 10], [10, 12, 10], [10, 10, 12]];
    let xs = (centres.trefs(&classes) + 0.3 * key.at(0).normal([90, 3])).cast(DType::F32);
    let ys = Tensor::one_hot_as(&classes, 3, DType::F32);
    let layers = [batch_norm_block(3), dense_block(3, 16), dropout_block(0.2), linear_block(16, 3)];
    let net = stack_blocks(layers.into_iter().flat_map(|layer| [layer, stays_f32()]));
    let start = cast_theta(&init_theta(net.shapes(), &key.at(1)), DType::F32);
    let obj = sampling_obj(net.training(softmax_cross_entropy_loss), &xs, &ys, 16);
    assert_eq!(obj(&start, &key).loss.dtype(), DType::F32);

    let adamw = adamw_gradient_descent(0.01, 0.9, 0.999, 0.1);
    let [eager, compiled] = [adamw.clone(), adamw.compiled()].map(|descent| {
        let theta = descent.fit_keyed(&obj, &start, 200, &key.at(2));
        assert!(theta.iter().all(|parameter| parameter.dtype() == DType::F32));
        assert_close!(theta[2], xs.mean(0), 0.03);
        assert_close!(theta[3], xs.var(0, 1), 0.15);

        // Inference uses the running statistics and drops nothing, so a row needs no batch.
        let normal = xs.batch_norm(&theta[0], &theta[1], &theta[2], &theta[3], 1e-5);
        let predict = model(net.target(), &theta);
        assert_eq!(predict(&xs), linear(&relu(&normal, &theta[4..]), &theta[6..]));
        assert_close!(predict(&xs.slice(..1)), predict(&xs).slice(..1));
        assert!(accuracy(predict, &xs, &ys) > 0.95);
        descent.fit_keyed(&obj, &start, 5, &key.at(2))
    });
    eager.iter().zip(compiled).for_each(|(eager, compiled)| assert_close!(eager, compiled));
}

#[test]
fn each_revision_and_each_dropout_block_has_a_fresh_mask() {
    // The loss spells out the mask in binary.
    let bits = (Tensor::from(2).pow(Tensor::arange(0, 20, 1)).sqrt() / 2).cast(DType::F32).unsqueeze(0);
    let losses = |net: Block, descent: &Descent| {
        let obj = sampling_obj(net.training(l2_loss), &bits, &zeroes(&bits), 1);
        descent
            .revisions_keyed(obj, &[], &Key::new(1))
            .take(20)
            .map(|r| r.loss().round() as i64)
            .collect_vec()
    };
    let naked = naked_gradient_descent(0.1);
    let masks = losses(dropout_block(0.5), &naked);
    assert!(masks.iter().all_unique());
    assert_eq!(losses(dropout_block(0.5), &naked.compiled()), masks);
    let difference =
        skip_block(dropout_block(0.5), stack_blocks([dropout_block(0.5), activation_block(|t| -t)]));
    assert!(!losses(difference, &naked).contains(&0));
}

#[test]
fn batch_norm_hands_back_pytorchs_statistics_at_their_places_in_theta() {
    let (xs, key) = (tensor![[1, 2], [3, -1], [0.5, 4]], Key::new(1));
    let net = skip_block(linear_block(2, 2), residual_block(batch_norm_block(2)));
    let start = init_theta(net.shapes(), &key);
    let obj = epoch_obj(net.training(l2_loss), &xs, &xs, 3);
    let theta = adamw_gradient_descent(0.1, 0.9, 0.99, 0.5).fit_keyed(obj, &start, 1, &key);
    // From torch.nn.BatchNorm1d 2.13, after this one batch.
    assert_close!(theta[4], tensor![0.15, 0.16666666666666669]);
    assert_close!(theta[5], tensor![1.075, 1.5333333333333334]);
}

#[test]
fn theta_starts_as_each_block_says() {
    let net = stack_blocks([
        conv2d_block(8, 200, [5, 5], [1, 1], [0, 0]),
        group_norm_block(2, 200),
        layer_norm_block(3),
    ]);
    let theta = init_theta(net.shapes(), &Key::new(1));
    assert_close!(theta[0].var(.., 0) * (8 * 5 * 5), 2, 0.02);
    let (zeros, ones) = (Tensor::zeros([200]), Tensor::ones([200]));
    assert_eq!(theta[1..], [zeros.clone(), ones, zeros, tensor![1, 1, 1], tensor![0, 0, 0]]);
    let twins = init_theta(stack_blocks([dense_block(2, 2), dense_block(2, 2)]).shapes(), &Key::new(1));
    assert_ne!(twins[0], twins[2]);
}

#[test]
fn a_network_of_image_blocks_learns_which_way_stripes_run() {
    let key = Key::new(4);
    let stripes = Tensor::from_fn([1, 6, 6], |at| at[1] % 2);
    let classes = (0..32).map(|row| row % 2).collect_vec();
    let xs =
        (tensor![stripes, stripes.t()].trefs(&classes) + 0.2 * key.normal([32, 1, 6, 6])).cast(DType::F32);
    let ys = Tensor::one_hot_as(classes, 2, DType::F32);
    let net = stack_blocks([
        conv2d_block(1, 4, [3, 3], [1, 1], [1, 1]),
        batch_norm_block(4),
        activation_block(Tensor::gelu),
        max_pool2d_block([2, 2], [2, 2]),
        group_norm_block(2, 4),
        avg_pool2d_block([3, 3], [1, 1]),
        flatten_block(3),
        layer_norm_block(4),
        linear_block(4, 2),
        stays_f32(),
    ]);
    let start = cast_theta(&init_theta(net.shapes(), &key.at(0)), DType::F32);
    let obj = epoch_obj(net.training(softmax_cross_entropy_loss), &xs, &ys, 8);
    let adamw = adamw_gradient_descent(0.02, 0.9, 0.999, 0.0);
    for descent in [adamw.compiled(), adamw] {
        assert_eq!(
            accuracy(model(net.target(), &descent.fit_keyed(&obj, &start, 80, &key.at(1))), &xs, &ys),
            1.0
        );
    }
}
