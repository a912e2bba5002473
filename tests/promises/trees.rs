//! Structures of tensors: their names, their gradients, and what does not fit them.

use std::cell::Cell;

use little_tensor::prelude::*;

tree! {
    #[derive(Clone, Copy, Debug, PartialEq)]
    enum Activation { Tanh, Plain }

    /// One layer.
    #[derive(Clone, Debug, PartialEq)]
    pub(crate) struct Layer {
        /// A row for each output.
        pub weight: Tensor,
        bias: Option<Tensor>,
        r#type: Activation,
    }

    #[derive(Clone, Debug, PartialEq)]
    struct Net { layers: Vec<Layer>, scale: f64, title: String, noise: Key }
}

fn net() -> Net {
    let first =
        Layer { weight: tensor![[1, 2], [3, 4]], bias: Some(tensor![1, 1]), r#type: Activation::Plain };
    let second = Layer { weight: tensor![[1, -1]], bias: None, r#type: Activation::Plain };
    Net { layers: vec![first, second], scale: 10.0, title: "net".into(), noise: Key::new(1) }
}

fn output(net: &Net) -> Tensor {
    let through = |x: Tensor, layer: &Layer| {
        let y = layer.bias.iter().fold(dot_2_1(&layer.weight, &x), |y, bias| y + bias);
        if layer.r#type == Activation::Tanh { y.tanh() } else { y }
    };
    net.scale * net.layers.iter().fold(tensor![1, 2], through).sum(..)
}

#[test]
fn leaves_have_the_names_of_their_paths_and_come_back_by_them() {
    let net = net();
    assert_eq!(
        net.names(),
        ["layers.0.weight", "layers.0.bias", "layers.1.weight", "noise.stream", "noise.position"]
    );
    assert_eq!(net.places(|name, leaf| name.starts_with("layers.") && leaf.rank() == 2), [0, 2]);
    let blank = net.map_leaves(Tensor::zeros_like);
    assert_ne!(blank, net);
    assert_eq!(
        [blank.with_leaves(&net.leaves()), blank.with_named(&net.named()).unwrap()],
        [net.clone(), net.clone()]
    );
    assert_eq!(net.named().names(), net.named().keys().cloned().collect::<Vec<_>>());
}

#[test]
fn a_leaf_that_is_missing_extra_or_of_another_shape_is_named() {
    let (net, named) = (net(), net().named());
    refused!(net.with_leaves(&net.leaves()[..2]), "with_leaves:", "\"layers.1.weight\" is missing");
    refused!(net.with_leaves(&[net.leaves(), net.leaves()].concat()), "with_leaves:", "tensor 5 is extra");
    refused!(
        net.with_leaves(&net.leaves()[1..]),
        "with_leaves:",
        "\"layers.0.weight\" has shape [2], not [2, 2]"
    );
    for (wrong, part) in [
        (named.without("layers.0.bias"), "\"layers.0.bias\" is missing"),
        (named.update("layers.1.bias".into(), tensor![0]), "\"layers.1.bias\" is extra"),
        (named.update("layers.0.bias".into(), tensor![0]), "\"layers.0.bias\" has shape [1], not [2]"),
    ] {
        assert!(net.with_named(&wrong).unwrap_err().to_string().contains(part), "{part}");
    }
    refused!(jvp(output, &net, &Net { scale: 1.0, ..net.clone() }), "jvp:", "\"scale\" differs");
}

#[test]
fn the_gradient_of_a_tree_is_a_tree_with_other_values_beside_it() {
    let both = |net: &Net| net.gradient_with(|net| (output(net), (net.layers[1].clone(), 3_usize)));
    for ((value, beside), slopes) in [both(&net()), compile_tree(both)(&net())] {
        assert_eq!((value, beside), ((-60).into(), (net().layers[1].clone(), 3)));
        assert_eq!(
            slopes.layers.leaves(),
            [tensor![[10, 20], [-10, -20]], tensor![10, -10], tensor![[60, 120]]]
        );
        assert_eq!((slopes.noise, slopes.scale), (net().noise, 10.0));
    }
    refused!(
        (tensor![1], Tensor::from(vec![1_i64])).gradient(|(a, b)| a * b),
        "gradient:",
        "\"1\" holds integers"
    );
}

#[test]
fn a_compiled_tree_is_recorded_for_each_structure_and_plain_value_but_not_for_each_key() {
    let recordings = Cell::new(0);
    let f = |net: &Net| (output(net) + net.noise.uniform([]), net.title.clone());
    let compiled = compile_tree(|net| (recordings.replace(recordings.get() + 1), f(net)).1);
    let changes: [fn(&mut Net); 6] = [
        |_| {},
        |net| net.scale = 2.0,
        |net| net.title = "other".into(),
        |net| net.layers[0].r#type = Activation::Tanh,
        |net| net.layers[0].bias = None,
        |net| _ = net.layers.pop(),
    ];
    for (seed, change) in itertools::iproduct!(0..5, changes) {
        let mut net = Net { noise: Key::new(seed), ..net() };
        change(&mut net);
        assert_close!(compiled(&net).0, f(&net).0);
        assert_eq!(compiled(&net).1, net.title);
    }
    assert_eq!(recordings.get(), 2 * changes.len());
}
