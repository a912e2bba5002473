//! Half floats are storage: whatever is computed from them is what `F32` gives for the same numbers.

use little_tensor::check::Representation;
use little_tensor::prelude::*;

const HALVES: [DType; 2] = [DType::BF16, DType::F16];

fn single(t: &Tensor) -> Tensor {
    t.cast(DType::F32)
}

/// `f` of two operands in each layout and mixture of types, eager and compiled.
#[track_caller]
fn computes_as_f32(shapes: [&[usize]; 2], f: impl Fn(&Tensor, &Tensor) -> Tensor) {
    let compiled = compile2(&f);
    for (half, layout) in HALVES.into_iter().flat_map(|half| Representation::ALL.map(|layout| (half, layout)))
    {
        let [a, b] = [0, 1].map(|k| layout.of(&(0.25 * Key::new(k as u64).normal(shapes[k])).cast(half)));
        let want = f(&single(&a), &single(&b));
        for (a, b) in [(a.clone(), b.clone()), (single(&a), b.clone()), (a.clone(), single(&b))] {
            for got in [f(&a, &b), compiled(&a, &b)] {
                assert_eq!(got.dtype(), want.dtype(), "{half}, {layout:?}");
                assert_close!(got, want);
            }
        }
    }
}

#[test]
fn maps_and_folds_widen_as_they_read() {
    for shape in [&[][..], &[5], &[3, 37], &[70, 300]] {
        computes_as_f32([shape, shape], |a, b| (a * b).exp() + a.abs() - 1);
        computes_as_f32([shape, &[]], |a, b| select(a, a.maximum(b), b).gelu());
        computes_as_f32([shape, shape], |a, b| a.sum(..) + b.max(..) + a.mean(..));
        computes_as_f32([shape, shape], |a, b| a.cast(DType::F64) + b.cast(DType::I64));
    }
    computes_as_f32([&[9, 70], &[70]], |a, b| a.softmax() + b.cumsum(0) + a.layer_norm(b, b, 0.1));
    computes_as_f32([&[9, 70], &[9]], |a, b| a.argmax(1) + b.argmin(0));
    computes_as_f32([&[9, 70], &[9, 1]], |a, b| a.trefs([8, 0, 8]) + b.take(0, [1, 2, 3]));
    computes_as_f32([&[2, 5], &[5]], |a, b| a.pad([[1, 0], [0, 0]], 2).updated(1, b));
}

#[test]
fn products_widen_as_they_read() {
    let sizes = [[1, 1, 1], [1, 70, 33], [2, 64, 48], [3, 19, 130], [7, 600, 21], [50, 33, 70], [5, 2100, 3]];
    for [rows, depth, columns] in sizes {
        computes_as_f32([&[rows, depth], &[depth, columns]], Tensor::matmul);
        computes_as_f32([&[columns, depth], &[2, rows, depth]], dot_2_1);
    }
    computes_as_f32([&[2, 3, 9, 9], &[20, 3, 3, 3]], |x, bank| x.conv2d(bank, [1, 2], [1, 0]));
}

#[test]
fn a_product_makes_no_wide_copy() {
    let args = [Tensor::ones([512, 256]).cast(DType::BF16), single(&Tensor::ones([8, 256]))];
    assert_eq!(plan_of(|args| dot_2_1(&args[0], &args[1]), &args).steps().len(), 1);
    assert_eq!(args[0].bytes(), 2 * 512 * 256);
}

#[test]
fn moving_numbers_keeps_their_type() {
    let moves: [fn(&Tensor) -> Tensor; 6] = [
        |t| t.t().reshape([-1]),
        |t| t.tref(1).tref(2),
        |t| t.t().contiguous(),
        |t| Tensor::concat(&[t.clone(), t.slice(..2)], 0),
        |t| t.iter().rev().collect(),
        |t| ext1(|row| row.slice(step(.., -1)), 1)(t),
    ];
    for half in HALVES {
        let t = Key::new(1).normal([11, 20]).cast(half);
        for f in moves {
            for got in [f(&t), compile1(f)(&t)] {
                assert_eq!((got.dtype(), &got), (half, &f(&single(&t))));
            }
        }
    }
    let mixed = HALVES.map(|half| tensor![1].cast(half));
    assert_eq!(Tensor::concat(&mixed, 0).dtype(), DType::F32);
}

#[test]
fn a_cast_rounds_to_the_nearest_and_ties_to_even() {
    let (inf, tiny) = (f64::INFINITY, 2f64.powi(-24));
    let cases = [
        (DType::BF16, tensor![257, 259, 258.9, 3.4e38, -inf], tensor![256, 260, 258, inf, -inf]),
        (DType::F16, tensor![2049, 2051, 65519, 65520, 0.6 * tiny], tensor![2048, 2052, 65504, inf, tiny]),
    ];
    for (half, given, want) in cases {
        let [given, want] = [given, want].map(|t| t.broadcast_to([20, 5]).reshape([-1]));
        assert_eq!(given.cast(half), want);
        assert_eq!(compile1(|t| t.cast(half) + 0)(&given), want);
        assert_eq!(ext1(|x| x.cast(half), 0)(&given), want);
        assert!(tensor![f64::NAN].cast(half).item().is_nan());
        assert!(Tensor::from([2049_i64]).try_cast(half).is_err());
    }
}

#[test]
fn a_gradient_passes_half_floats_in_single_precision() {
    for half in HALVES {
        let (weights, x) = (Key::new(1).normal([6, 20]).cast(half), single(&Key::new(2).normal([3, 20])));
        let slopes = |weights: &Tensor| x.gradient(|x| dot_2_1(weights, x).tanh());
        assert_close!(slopes(&weights), slopes(&single(&weights)));
        let rounded = |x: &Tensor| x.cast(half).t().tref(0) * 1.001e-9;
        assert_eq!(x.gradient(rounded).max(..), 1.001e-9_f32);
        assert_eq!(compile1(|x| x.gradient(rounded))(&x).max(..), 1.001e-9_f32);
    }
}

#[test]
#[should_panic(expected = "holds bf16, which is too coarse to learn in")]
fn a_half_parameter_is_refused() {
    gradient_of(|theta| theta[0].sqr(), &[tensor![1].cast(DType::BF16)]);
}

#[test]
fn a_loop_goes_along_half_floats() {
    let layers = (0.3 * Key::new(1).normal([4, 20, 20])).cast(DType::BF16);
    let through = |layers: &Tensor, x: &Tensor| scan(|x, w| (dot_2_1(w, x).tanh(), ()), x, layers).0;
    let x = single(&Key::new(2).normal([3, 20]));
    assert_close!(compile2(through)(&layers, &x), through(&single(&layers), &x));
}
