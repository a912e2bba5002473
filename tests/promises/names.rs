//! Blocks take their weights by name, and mean by them what PyTorch does.

use little_tensor::prelude::*;

fn net() -> Block {
    let stage = skip_block(
        conv2d_block(2, 4, [3, 3], [1, 1], [1, 1]),
        conv2d_block(2, 4, [1, 1], [1, 1], [0, 0]).called("down"),
    );
    stack_blocks([stage.called("body"), residual_block(layer_norm_block(4)), block(line, &[&[], &[]])])
}

#[test]
fn parameters_are_named_by_their_paths() {
    let body = ["body.main.weight", "body.main.bias", "body.down.weight", "body.down.bias"];
    assert_eq!(net().names(), [body, ["1.weight", "1.bias", "2.0", "2.1"]].concat());
    assert_eq!(net().called("net").names()[0], "net.body.main.weight");
    assert!(
        net().to_string().starts_with("body.main  conv2d      76  weight [4, 2, 3, 3], bias [4]\n"),
        "{}",
        net()
    );
    refused!(stack_blocks([linear_block(1, 1).called("1"), linear_block(1, 1)]), "block:", "\"1.weight\"");
    refused!(linear_block(1, 1).described("linear", ["w"]), "described:", "1 names for 2");
}

#[test]
fn weights_that_do_not_fit_are_all_listed() {
    let theta = init_theta(net().shapes(), &Key::new(1));
    let weights = net().named(&theta);
    assert_eq!(net().theta_from(&weights).unwrap(), theta);
    let wrong = weights
        .without("1.bias")
        .without("2.0")
        .update("head".into(), tensor![1])
        .update("2.1".into(), tensor![1]);
    let error = net().theta_from(&wrong).unwrap_err().to_string();
    for part in
        ["\"1.bias\" is missing", "\"2.0\" is missing", "\"head\" is extra", "\"2.1\" has shape [1], not []"]
    {
        assert!(error.contains(part), "{error}");
    }
}

#[test]
fn sequence_blocks_give_pytorchs_values_and_gradients() {
    // From torch.nn in float64: one position's result, the sum of all squares, and the 1-norm of each gradient of that.
    let cases = [
        (
            lstm_block(4, 2),
            tensor![-0.10092133848410699, -0.10004369323683653],
            0.4549369014797502,
            tensor![2.6125648106826636, 0.376857993814141, 1.44389438307722, 1.4438943830772202],
        ),
        (
            gru_block(4, 2),
            tensor![-0.3439324643121482, -0.608566297449648],
            3.4143684371500775,
            tensor![7.712199942392627, 2.4053317674055803, 5.534988272474001, 3.1906943543055495],
        ),
        (
            attention_block(4, 2, true),
            tensor![-0.21661841151330863, -0.2037365766008905, -0.3039157620897445, -0.847997127017955],
            6.06273590649541,
            tensor![24.423754518005794, 16.400341743993472, 25.388943043316974, 17.516862814444842],
        ),
    ];
    let counted = |shape: &[usize]| {
        Tensor::arange(0, shape.iter().product::<usize>(), 1).cast(DType::F64).reshape(shape)
    };
    let xs = counted(&[2, 3, 4]).cos();
    for (layer, row, squares, norms) in cases {
        let theta = Vec::from_fn(4, |k| 0.5 * (0.7 * counted(layer.shapes()[k].shape()) + k).sin());
        assert_close!(layer.target()(&xs, &theta).slice((1, 1)), row);
        assert_close!(layer.target()(&xs.tref(1), &theta).tref(1), row);
        let both =
            |theta: &[Tensor]| value_and_gradient_of(|theta| layer.target()(&xs, theta).sqr().sum(..), theta);
        for (value, slopes) in [both(&theta), compile(both)(&theta)] {
            assert_close!(value, squares);
            assert_close!(slopes.iter().map(|g| g.abs().sum(..)).collect::<Tensor>(), norms);
        }
        assert_eq!(layer.target()(&xs.cast(DType::F32), &cast_theta(&theta, DType::F32)).dtype(), DType::F32);
    }
}

#[test]
fn a_descent_does_not_skip_dropout_in_silence() {
    let (net, xs) = (stack_blocks([dropout_block(0.5), linear_block(2, 2)]), tensor![[1, 2]]);
    let start = init_theta(net.shapes(), &Key::new(1));
    for descent in [naked_gradient_descent(0.1), naked_gradient_descent(0.1).compiled()] {
        let through = |net: &Block| descent.fit(l2_loss(net.target())(&xs, &xs), &start, 2);
        refused_inside!(through(&net), "block:", "net.training(loss)", "at_inference");
        assert_eq!(through(&net.at_inference()), through(&linear_block(2, 2)));
        // A net that is not being trained may take part, and a gradient is no training.
        let critic = model(net.target(), &start);
        assert_ne!(descent.fit(|theta| critic(&theta[0]), std::slice::from_ref(&xs), 1)[0], xs);
    }
    assert_eq!(gradient_of(|theta| net.target()(&xs, theta), &start)[1], tensor![1, 1]);
}
