//! No gradient is lost in silence.

use little_tensor::prelude::*;

use crate::support::*;

#[test]
fn comparing_printing_and_viewing_work_under_a_gradient() {
    fn positives(t: &Tensor) -> Tensor {
        match t.view() {
            View::Scalar(x) if x > 0 => x.sqr(),
            View::Scalar(_) => 0.into(),
            View::Nested(elements) => elements.iter().map(positives).sum(),
        }
    }
    for theta in forms(&[tensor![[1, -2], [3, 4]]]) {
        let f = |x: &[Tensor]| {
            assert_eq!((&x[0], x[0].to_string()), (&theta[0], theta[0].to_string()));
            assert_close!(x[0], theta[0]);
            positives(&x[0])
        };
        assert_eq!(gradient_of(f, &theta), [tensor![[2, 0], [6, 8]]]);
    }
}

#[test]
fn taking_numbers_out_is_refused_until_they_are_detached() {
    let f = |x: &[Tensor]| {
        refused!(x[0].item(), "item:", "gradient would be lost", "`detach`", "`prim1`");
        refused!((&x[0] + 1).to_vec::<f64>(), "to_vec:", "`detach`", "`prim1`");
        refused!(tensor![x[0]].map(f64::sin), "map:", "`detach`", "`prim1`");
        refused!(nabla(|y| sqr(&y[0]), x), "nabla:", "`detach`");
        assert_eq!(argmax(&x[0]).item(), 0.0, "a position has no gradient to lose");
        &x[0] * x[0].detach().item()
    };
    assert_eq!(gradient_of(f, &[tensor![3]]), [tensor![3]]);
}

#[test]
fn a_primitive_has_one_derivative_and_refuses_a_second() {
    let (atan, times) =
        (prim1(f64::atan, |x, z| z / (1.0 + x * x)), prim2(|a, b| a * b, |a, b, z| (z * b, z * a)));
    slopes(|x| ext1(&atan, 0)(&x[0]), &[tensor![0, 1]], &[tensor![1, 0.5]]);
    slopes(|x| times(&x[0], &x[1]), &[tensor![1, 2], 5.into()], &[tensor![5, 5], 3.into()]);
    let second =
        |f: &dyn Fn(&Tensor) -> Tensor| gradient_of(|x| gradient_of(|x| f(&x[0]), x).remove(0), &[1.into()]);
    refused_inside!(second(&atan), "prim1:", "no second", "custom_gradient");
    refused_inside!(second(&|x| times(x, x)), "prim2:", "no second");
    refused_inside!(second(&compile1(&atan)), "prim1:", "no second");
    refused_inside!(times(&tensor![1, 2], &tensor![1, 2, 3]), "prim2:", "[2] and [3]");
}

#[test]
fn a_custom_gradient_is_used_at_every_order_and_checked() {
    let square = custom_gradient(sqr, |x, z| 10 * x * z);
    slopes(|x| ext1(&square, 0)(&x[0]), &[tensor![1, 2]], &[tensor![10, 20]]);
    slopes(|x| gradient_of(|x| square(&x[0]), x).remove(0), &[3.into()], &[10.into()]);
    // A parameter that the function captures keeps its own gradient.
    let captures = |x: &[Tensor]| custom_gradient(|t| t * &x[1], |_, z| -z)(&x[0]);
    slopes(captures, &[2.into(), 3.into()], &[(-1).into(), 2.into()]);
    let wrong = custom_gradient(sum, |_, z| z.clone());
    refused_inside!(
        gradient_of(|x| wrong(&x[0]), &[tensor![1, 2]]),
        "custom_gradient:",
        "shape []",
        "shape [2]"
    );
}

#[test]
fn the_combinators_nest_in_every_order() {
    type Function = Box<dyn Fn(&Tensor) -> Tensor>;
    let combinators: [fn(Function) -> Function; 3] = [
        |f| Box::new(ext1(f, 0)),
        |f| Box::new(move |t| gradient_of(|x| f(&x[0]), &[t.into()]).remove(0)),
        |f| Box::new(compile1(f)),
    ];
    let x = tensor![[1, 2], [3, -1]];
    for order in itertools::Itertools::multi_cartesian_product((0..4).map(|_| 0..3)) {
        let f =
            order.iter().fold(Box::new(|x: &Tensor| (2 * x).exp()) as Function, |f, &k| combinators[k](f));
        let derivatives = order.iter().filter(|&&k| k == 1).count();
        assert_close!(f(&x), (1 << derivatives) * (2 * &x).exp());
    }
}

#[test]
fn training_itself_has_a_gradient() {
    // Two steps on p² from 1 end at (1 - 2 alpha)².
    let trained = |alpha: &[Tensor]| {
        let descent = naked_gradient_descent(|_: &Tensor| alpha[0].clone());
        descent.fit(|p| sqr(&p[0]), &[tensor![1]], 2)[0].clone()
            + descent.compiled().fit(|p| sqr(&p[0]), &[tensor![1]], 2)[0].clone()
    };
    assert_close!(gradient_of(trained, &[0.1.into()])[0], 2.0 * -4.0 * 0.8);
}

#[test]
fn a_value_that_escapes_a_gradient_is_an_ordinary_tensor() {
    let mut kept = Vec::new();
    let keep = |x: &[Tensor]| {
        kept.push(2 * &x[0]);
        x[0].clone()
    };
    gradient_of(keep, &[tensor![1, 2]]);
    panic_of(|| {
        let fail = |x: &[Tensor]| {
            kept.push(2 * &x[0]);
            panic!("halfway")
        };
        gradient_of(fail, &[tensor![1, 2]])
    });
    assert_eq!(kept.len(), 2);
    for t in &kept {
        assert_eq!((t + 1).to_vec::<f64>(), [3.0, 5.0]);
        assert_eq!(
            (t.map(|x| x), ext1(sqr, 0)(t), tensor![t].tref(0)),
            (t.clone(), tensor![4, 16], t.clone())
        );
        slopes(|x| &x[0] * t, &[tensor![0, 0]], &[tensor![2, 4]]);
        assert_eq!(gradient_of(|x| &x[0] * t, std::slice::from_ref(t)), [tensor![2, 4]]);
    }
}

/// `sin(w x)`, with a rule for `x` that captures `w`, as does the function.
fn wave(x: &Tensor, w: &Tensor) -> Tensor {
    let own = 2 * w;
    custom_gradient(|x| (w * x).sin(), move |x, z| z * (&own / 2) * (&own * x / 2).cos())(x)
}

#[test]
fn a_custom_gradient_that_captures_a_parameter_has_every_mixed_derivative() {
    type Function<'a> = Box<dyn Fn(&[Tensor]) -> Tensor + 'a>;
    fn by<'a>(k: usize, f: Function<'a>) -> Function<'a> {
        Box::new(move |theta| gradient_of(&f, theta).remove(k))
    }
    let forms: [fn(&[Tensor]) -> Tensor; 4] = [
        |t| wave(&t[0], &t[1]),
        |t| compile(|t| wave(&t[0], &t[1]))(t),
        |t| compile1(|w| wave(&t[0], w))(&t[1]),
        |t| compile(|t| ext2(wave, 0, 0)(&t[0], &t[1]))(t),
    ];
    let orders = [&[0][..], &[1], &[0, 0], &[0, 1], &[1, 0], &[1, 1], &[1, 0, 0], &[0, 1, 0], &[1, 1, 0]];
    for (form, order, theta) in
        itertools::iproduct!(forms, orders, [[tensor![0.5, 2], tensor![3, 0.7]], [tensor![0.5, 2], 3.into()]])
    {
        let derived = |f: Function<'static>| order.iter().fold(f, |f, &k| by(k, f));
        let (got, want) = (derived(Box::new(form)), derived(Box::new(|t| (&t[0] * &t[1]).sin()))(&theta));
        assert_close!(got(&theta), want);
        assert_close!(compile(&got)(&theta), want);
    }
}

#[test]
fn a_rule_that_cannot_be_recorded_or_never_ends_does_not_stop_compile() {
    fn growth(x: &Tensor, rate: f64) -> Tensor {
        custom_gradient(|x| (rate * x).exp(), move |x, z| z * rate * growth(x, rate))(x)
    }
    slopes(|x| growth(&x[0], 2.0), &[tensor![0]], &[tensor![2]]);
    let looking = |x: &Tensor, limit: f64| custom_gradient(sqr, move |_, z| z.map(|z| z.min(limit)))(x);
    assert_eq!(compile1(|x| looking(x, 1.0))(&tensor![3]), tensor![9]);
}
