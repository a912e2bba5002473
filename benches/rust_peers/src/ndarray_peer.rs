//! The kernels that ndarray has. Where it can use rayon, both spellings are timed.

use ndarray::linalg::general_mat_mul;
use ndarray::parallel::prelude::*;
use ndarray::prelude::*;
use ndarray::{NdFloat, Zip};

use crate::serve::{Digest, Variant};
use crate::spec::Spec;

/// The shape's rank picks the dimension type: ndarray is slower when the rank is dynamic.
fn input<T: NdFloat, D: Dimension>(spec: &Spec, seed: usize) -> Array<T, D> {
    let numbers = spec.kernel_input(seed, &spec.shapes[seed]).map(|x| T::from(x).expect("a float"));
    let array = ArrayD::from_shape_vec(spec.shapes[seed].clone(), numbers.collect());
    array.and_then(Array::into_dimensionality).expect("the rank fits the operation")
}

fn unary<T: NdFloat + Into<f64>, D: Dimension + 'static, E: Dimension>(
    label: &str,
    spec: &Spec,
    f: impl Fn(&Array<T, D>) -> Array<T, E> + 'static,
) -> Variant {
    let a = input(spec, 0);
    let digests = |out: Array<T, E>| vec![Digest::new(out.shape(), &out.iter().copied().collect::<Vec<_>>())];
    Variant::plain(label, move || f(&a), digests)
}

fn binary<T: NdFloat + Into<f64>, D: Dimension + 'static, E: Dimension + 'static, F: Dimension>(
    label: &str,
    spec: &Spec,
    f: impl Fn(&Array<T, D>, &Array<T, E>) -> Array<T, F> + 'static,
) -> Variant {
    let b = input(spec, 1);
    unary(label, spec, move |a| f(a, &b))
}

fn map<T: NdFloat + Into<f64>>(
    spec: &Spec,
    f: impl Fn(T) -> T + Copy + Send + Sync + 'static,
) -> Vec<Variant> {
    vec![
        unary("plain", spec, move |a: &Array1<T>| a.mapv(f)),
        unary("rayon", spec, move |a: &Array1<T>| Zip::from(a).par_map_collect(|&a| f(a))),
    ]
}

fn zip<T: NdFloat + Into<f64>, D: Dimension + 'static>(
    spec: &Spec,
    f: impl Fn(&T, &T) -> T + Copy + Send + Sync + 'static,
) -> Vec<Variant> {
    vec![
        binary("plain", spec, move |a: &Array<T, D>, b: &Array1<T>| {
            Zip::from(a).and_broadcast(b).map_collect(f)
        }),
        binary("rayon", spec, move |a: &Array<T, D>, b: &Array1<T>| {
            Zip::from(a).and_broadcast(b).par_map_collect(f)
        }),
    ]
}

fn rows<T: NdFloat + Into<f64>>(
    spec: &Spec,
    f: impl Fn(ArrayView1<T>) -> T + Copy + Send + Sync + 'static,
) -> Vec<Variant> {
    vec![
        unary("plain", spec, move |a: &Array2<T>| a.map_axis(Axis(1), f)),
        unary("rayon", spec, move |a: &Array2<T>| Zip::from(a.rows()).par_map_collect(f)),
    ]
}

fn batched_product<T: NdFloat>(a: &Array3<T>, b: &Array3<T>) -> Array3<T> {
    let mut out = Array3::zeros((a.dim().0, a.dim().1, b.dim().2));
    let matrices = Zip::from(out.outer_iter_mut()).and(a.outer_iter()).and(b.outer_iter());
    matrices.par_for_each(|mut out, a, b| general_mat_mul(T::one(), &a, &b, T::zero(), &mut out));
    out
}

/// The loop that `ext1(|row| row - row.mean(..), 1)` stands for.
fn centred_rows<T: NdFloat>(a: &Array2<T>) -> Array2<T> {
    let (mut out, len) = (Array2::zeros(a.dim()), T::from(a.ncols()).expect("a float"));
    for (mut out, row) in out.rows_mut().into_iter().zip(a.rows()) {
        out.assign(&(&row - row.sum() / len));
    }
    out
}

fn variants_in<T: NdFloat + Into<f64>>(spec: &Spec) -> Vec<Variant> {
    let ranks: Vec<usize> = spec.shapes.iter().map(Vec::len).collect();
    let half = T::from(0.5).expect("a float");
    match (spec.operation.as_str(), &ranks[..]) {
        ("matmul", [2, 2]) => vec![binary("plain", spec, |a: &Array2<T>, b: &Array2<T>| a.dot(b))],
        ("matmul", [2, 1]) => vec![binary("plain", spec, |a: &Array2<T>, b: &Array1<T>| a.dot(b))],
        ("matmul", [3, 3]) => vec![binary("rayon", spec, batched_product::<T>)],
        ("add", [1, 1]) => zip::<T, Ix1>(spec, |&a, &b| a + b),
        ("add", [2, 1]) => zip::<T, Ix2>(spec, |&a, &b| a + b),
        ("chain", [1, 1]) => zip::<T, Ix1>(spec, move |&a, &b| (a * a + b * b).sqrt() * half + a),
        ("exp", [1]) => map(spec, T::exp),
        ("tanh", [1]) => map(spec, T::tanh),
        ("sum_all", [2]) => vec![
            unary("plain", spec, |a: &Array2<T>| arr0(a.sum())),
            unary("rayon", spec, |a: &Array2<T>| {
                arr0(a.outer_iter().into_par_iter().map(|row| row.sum()).reduce(T::zero, |a, b| a + b))
            }),
        ],
        ("sum_axis0", [2]) => vec![unary("plain", spec, |a: &Array2<T>| a.sum_axis(Axis(0)))],
        ("sum_axis1", [2]) => rows::<T>(spec, |row| row.sum()),
        ("max_axis1", [2]) => rows(spec, |row| row.fold(T::neg_infinity(), |a, &b| a.max(b))),
        ("transpose_copy", [2]) => {
            vec![unary("plain", spec, |a: &Array2<T>| a.t().as_standard_layout().into_owned())]
        }
        ("ext1_rows", [2]) => vec![unary("rows", spec, centred_rows::<T>)],
        _ => Vec::new(),
    }
}

pub fn variants(spec: &Spec) -> Vec<Variant> {
    if spec.is_f64 { variants_in::<f64>(spec) } else { variants_in::<f32>(spec) }
}
