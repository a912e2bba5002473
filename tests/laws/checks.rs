//! The `check` module finds faults, and reports them small.

use little_tensor::check::quickcheck::{Arbitrary, Gen};
use little_tensor::check::*;
use little_tensor::prelude::*;

use crate::support::{about, same};

fn drawn<A: Arbitrary>(size: usize) -> Vec<A> {
    let mut g = Gen::from_size_and_seed(size, 0);
    (0..200).map(|_| A::arbitrary(&mut g)).collect()
}

/// Where shrinking ends, for each drawn argument that `fails`.
fn smallest<A: Arbitrary>(fails: impl Fn(&A) -> bool) -> Vec<A> {
    let shrunk = |first| std::iter::successors(Some(first), |known: &A| known.shrink().find(&fails)).last();
    let found: Vec<A> = drawn(5).into_iter().filter(&fails).take(20).filter_map(shrunk).collect();
    assert_eq!(found.len(), 20);
    found
}

#[test]
fn every_representation_holds_the_same_numbers() {
    check_law(|(t, way): (Tensor, Representation)| {
        [DType::F32, DType::F64, DType::I64]
            .iter()
            .try_for_each(|&dtype| same(&way.of(&t.cast(dtype)), &t.cast(dtype)))
    });
    let t = tensor![[1, 2, 3], [4, 5, 6]];
    for way in Representation::ALL {
        assert_eq!(matches!(way.of(&t), Tensor::Nested { .. }), way == Representation::Nested);
        // A reshape needs a kernel only if the numbers do not lie in row-major order.
        let is_packed = plan_of(|x| x[0].reshape([-1]), &[way.of(&t)]).steps().is_empty();
        assert_eq!(is_packed, ![Representation::Transposed, Representation::Strided].contains(&way));
    }
}

#[test]
fn tensors_come_in_every_rank_and_stay_small_at_any_size() {
    let tensors = drawn::<Tensor>(5);
    assert!((0..=4).all(|rank| tensors.iter().any(|t| t.rank() == rank)));
    assert!(
        tensors.iter().any(|t| t.size() == 0) && tensors.iter().any(|t| matches!(t, Tensor::Nested { .. }))
    );
    assert!(
        drawn::<Broadcastable>(5).iter().any(|Broadcastable(t, u)| (t + u).size() > t.size().max(u.size()))
    );
    assert!(
        [0, 100, usize::MAX]
            .iter()
            .all(|&size| drawn::<AtLeast<3>>(size).iter().all(|t| (1..=600).contains(&t.0.size())))
    );
}

#[test]
fn a_failure_shrinks_to_the_least_that_fails_and_still_fits() {
    assert!(smallest(|t: &Tensor| t.greater(0).sum(..) > 0).iter().all(|t| t.size() <= 2 && t.sum(..) == 1));
    assert!(smallest(|_: &AtLeast<2>| true).iter().all(|t| t.0 == tensor![[0]]));
    assert!(smallest(|_: &Distinct<1>| true).iter().all(|t| t.0.shape() == [1] && t.0.item() != 0.0));
    assert!(
        smallest(|pair: &SameShape| pair.0.rank() > 0)
            .iter()
            .all(|pair| pair.0.size() <= 1 && pair.0 == pair.1)
    );
    assert!(
        smallest(|pair: &Broadcastable| (&pair.0 + &pair.1).size() > 1)
            .iter()
            .all(|pair| (&pair.0 + &pair.1).size() == 2)
    );
    assert!(
        smallest(|pair: &Multipliable| pair.0.matmul(&pair.1).size() > 0)
            .iter()
            .all(|pair| pair.0.matmul(&pair.1) == tensor![[0]])
    );
}

fn is_refuted<A: Arbitrary + std::fmt::Debug>(law: fn(A) -> bool) -> bool {
    std::panic::catch_unwind(|| check_law(law)).is_err()
}

#[test]
fn a_law_that_holds_only_of_small_whole_numbers_fails() {
    assert!(is_refuted(|t: Tensor| t.map(f64::floor) == t));
    assert!(is_refuted(|AtLeast::<2>(t)| t.map(f64::floor) == t));
    assert!(is_refuted(|SameShape(_, u)| u.map(f64::floor) == u));
    assert!(is_refuted(|Broadcastable(t, _)| t.map(f64::floor) == t));
    assert!(is_refuted(|Multipliable(a, _)| a.map(f64::floor) == a));
    assert!(is_refuted(|t: Tensor| t.clamp(-100, 100) == t));
    assert!(is_refuted(|t: Tensor| t.map(f64::signum) == select(t.less(0), -1, 1)));
}

#[test]
fn a_law_that_holds_only_without_rounding_fails_on_awkward_numbers() {
    assert!(is_refuted(|Awkward::<Tensor>(t)| &t - &t == zeroes(&t)));
    let numbers: Vec<f64> = drawn::<Awkward>(5).iter().flat_map(|t| t.0.to_vec::<f64>()).collect();
    let kinds: [fn(&f64) -> bool; 5] = [
        |x| x.is_nan(),
        |x| *x == f64::NEG_INFINITY,
        |x| x.is_subnormal(),
        |x| x.is_finite() && (x * x).is_infinite(),
        |x| (0.01..1.0).contains(x) && x + 1.0 - 1.0 != *x,
    ];
    assert!(kinds.iter().all(|kind| numbers.iter().any(kind)));
}

#[test]
fn every_representation_keeps_awkward_numbers() {
    check_law(|(Awkward(t), way): (Awkward, Representation)| {
        same(&way.of(&t), &t)?;
        same(&(1 / way.of(&t)), &(1 / t))
    });
}

#[test]
fn fractions_and_awkward_numbers_shrink_to_plain_ones() {
    let only = |t: &Tensor| t.sum(..).item().abs();
    assert!(smallest(|t: &Tensor| t.map(f64::floor) != *t).iter().all(|t| only(t) <= 0.5));
    assert!(smallest(|t: &Awkward| t.0.abs().greater(1).sum(..) > 0).iter().all(|t| only(&t.0) == 2.0));
}

#[test]
fn a_false_law_fails_with_its_argument() {
    let verdict = about("law", || {
        check_law(|t: Tensor| abs(&t) == t);
        Ok(())
    });
    assert!(verdict.unwrap_err().contains("-1"));
}

#[test]
fn check_gradient_finds_a_wrong_rule() {
    let fault = |f: &dyn Fn(&Tensor) -> Tensor, t: Tensor| {
        try_check_gradient(|theta| f(&theta[0]), &[t])
            .map_or_else(|error| error.to_string(), |()| String::new())
    };
    let reversed = |t: &Tensor| t.slice(step(.., -1));
    assert_eq!(
        fault(&custom_gradient(reversed, move |_, z| reversed(z)), tensor![1, 2].cast(DType::F32)),
        ""
    );
    // The gradient of a plain sum would not show this one.
    assert!(fault(&custom_gradient(reversed, |_, z| z.clone()), tensor![1, 2]).contains("parameter 0"));
    assert!(fault(&prim1(f64::exp, |x, z| 1.0001 * z * x.exp()), tensor![1]).contains("finite differences"));
    assert!(fault(&prim1(f64::exp, |_, _| f64::NAN), tensor![1]).contains("finite differences"));
    let faint = |sign: f64| prim1(|x| 1e-9 * x.sin(), move |x, z| sign * 1e-9 * z * x.cos());
    assert!(fault(&faint(-1.0), tensor![1, 2]).contains("finite differences"));
    assert_eq!(fault(&faint(1.0), tensor![1, 2]), "");
    // Here finite differences find only their own error.
    assert_eq!(fault(&|t| t.pow(3), tensor![0]) + &fault(&|t| 1 - t.tanh(), tensor![12, 15]), "");
    assert!(fault(&log, tensor![-1]).contains("no finite slope"));
    assert!(fault(&sqr, tensor![1].cast(DType::I64)).contains("integers"));
}
