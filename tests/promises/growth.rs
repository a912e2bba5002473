//! Work that is merely long takes memory and time in proportion. Each case would pass the caps on its process many
//! times over if it grew with the square of its size.

use std::sync::Arc;

use little_tensor::prelude::*;

use crate::support::*;

/// Runs `work` in a process of its own, which must stay under so many megabytes.
fn within(megabytes: usize, work: impl FnOnce()) {
    in_own_process(|| {
        work();
        assert!(peak() < megabytes << 10, "it took {} MB", peak() >> 10);
    });
}

#[test]
fn a_compiled_descent_takes_thousands_of_parameters() {
    within(600, || {
        let theta: Vec<_> = (0..12_000).map(|k| Tensor::full([8], f64::from(k)).contiguous()).collect();
        let obj = |theta: &[Tensor]| theta.iter().map(|p| p.sqr().sum(..)).sum();
        assert_eq!(
            naked_gradient_descent(0.25).compiled().fit(obj, &theta, 2)[11_996],
            Tensor::full([8], 2999)
        );
    });
}

#[test]
fn small_views_and_lookups_have_small_gradients() {
    within(400, || {
        let (count, wide) = (40_000, [Tensor::ones([100, 40_000]).contiguous()]);
        let parts: [fn(&Tensor, usize) -> Tensor; 4] = [
            |m, k| m.t().tref(k),
            |m, k| m.slice((.., k..)).slice((.., 0)),
            |m, k| m.reshape([-1, 100]).tref(k),
            |m, k| m.t().trefs([k]),
        ];
        for part in parts {
            assert_eq!(gradient_of(|m| (0..count).map(|k| part(&m[0], k).sum(..)).sum(), &wide), wide);
        }
        let (table, ids) = ([wide[0].reshape([count, 100])], Tensor::from_fn([count], |at| at[0]));
        let cell = compile2(|table, id| table.tref(id).sum(..) + table.tref(0).sum(..) * 0.0);
        assert_eq!(gradient_of(|t| ext1(|id| cell(&t[0], id), 0)(&ids), &table), table);
        let looped = |t: &[Tensor]| scan(|total, id| (total + t[0].tref(id).sum(..), ()), &0.into(), &ids).0;
        assert_eq!(compile(|t| gradient_of(looped, t))(&table), table);
    });
}

#[test]
fn a_captured_weight_has_one_gradient_however_often_it_is_used() {
    within(200, || {
        let theta = [Tensor::ones([256]), Tensor::eye(256)];
        let slopes =
            gradient_of(|t| compile1(|h| (0..1000).fold(h.clone(), |h, _| h.matmul(&t[1])))(&t[0]), &theta);
        assert_eq!(slopes[1], Tensor::full([256, 256], 1000));
    });
}

#[test]
fn a_dropped_primitive_frees_what_it_captured() {
    for x in [1.into(), Tensor::ones([3]), Tensor::ones([100, 100]).contiguous()] {
        let table = Arc::new(2.0);
        let own = table.clone();
        let add = prim1(move |x| x + *own, |_, z| z);
        assert_eq!(value_and_gradient_of(|x| add(&x[0]), std::slice::from_ref(&x)).0, x + 2);
        drop(add);
        assert_eq!(Arc::strong_count(&table), 1);
    }
}

#[test]
fn plans_keep_few_large_constants_but_share_captured_ones_freely() {
    within(700, || {
        let masked =
            compile1(|x| (x * Tensor::from_fn([x.tlen(); 2], |at| f64::from(at[1] <= at[0]))).sum(..));
        (2000..2040).for_each(|len| assert_eq!(masked(&Tensor::ones([len])), len * (len + 1) / 2));
        drop(masked);
        let (weights, recordings) = (Tensor::ones([20_000_000]).contiguous(), std::cell::Cell::new(0));
        let model = compile1(|x| (recordings.replace(recordings.get() + 1), x * weights.slice(..x.tlen())).1);
        (0..5).flat_map(|_| 1..=3).for_each(|len| assert_eq!(model(&Tensor::ones([len])).sum(..), len));
        assert_eq!(recordings.get(), 2 * 3);
    });
}

#[test]
fn a_compiled_result_that_grows_reuses_its_memory() {
    within(200, || {
        let grow = |row: &Tensor| {
            (0..4000).fold(Tensor::zeros([0, 16]), |all, k| Tensor::concat(&[all, row * k], 0))
        };
        assert_eq!(compile1(grow)(&Tensor::ones([1, 16])).sum(..), 16 * 3999 * 2000);
    });
}

#[test]
fn the_tape_keeps_only_what_its_rules_read() {
    within(200, || {
        let fill = |row: &[Tensor]| {
            (0..2000).fold(Tensor::zeros([2000, 16]), |all, k| (all + 0).updated(k, &row[0] * k))
        };
        assert_eq!(gradient_of(fill, &[Tensor::ones([16])])[0], Tensor::full([16], 1999 * 1000));
    });
}

#[test]
fn nested_vectors_are_read_in_little_memory() {
    within(250, || assert_eq!((Tensor::from_nested(vec![vec![1.0; 2]; 2_000_000]) + 1).sum(..), 8_000_000));
}

#[test]
fn a_million_turns_need_memory_only_for_their_states() {
    within(100, || {
        let decay =
            |t: &[Tensor]| scan(|x, dt| (x - dt * &t[1] * x, ()), &t[0], &Tensor::full([1_000_000], 1e-6)).0;
        let slopes = compile(|t| gradient_of(decay, t))(&[tensor![1, 2], 1.0.into()]);
        assert_close!(slopes[1], -3.0 / std::f64::consts::E, 1e-5);
        let (_, slope) = jvp(|t| decay(t), &vec![1.0.into(), 1.0.into()], &vec![1.into(), 0.into()]);
        assert_close!(slope, 1.0 / std::f64::consts::E, 1e-5);
    });
}

#[test]
fn fixed_labels_are_not_kept_as_a_mask() {
    // The scores take 80 MB, and so would each such mask.
    within(150, || {
        let labels = Tensor::arange(0, 1000, 1).cast(DType::I64);
        let [xs, start] = [[1000, 4], [20_000, 4]].map(|shape| Key::new(1).normal_as(shape, DType::F32));
        let obj = |theta: &[Tensor]| xs.matmul(&theta[0].t()).cross_entropy(&labels).mean(..);
        let revisions = naked_gradient_descent(10.0).compiled().revisions(obj, &[start]);
        let losses: Vec<_> = revisions.take(2).map(|revision| revision.loss()).collect();
        assert!(losses[1] < losses[0]);
    });
}

/// Dense layers with 50 MB of parameters in all, and a small batch.
fn heavy_model() -> (Vec<Tensor>, impl Fn(&[Tensor]) -> Tensor) {
    let draw = |k: usize, shape: [usize; 2]| Key::new(4).at(k).normal_as(shape, DType::F32);
    let xs = draw(99, [3, 512]);
    let obj = move |theta: &[Tensor]| {
        theta.iter().fold(xs.clone(), |x, w| (x.matmul(&w.t()) / 16).tanh()).sqr().mean(..)
    };
    (Vec::from_fn(48, |k| draw(k, [512, 512])), obj)
}

#[test]
fn a_heavy_state_is_revised_in_place() {
    // The caller's theta and one state take 200 MB. A list of gradients would add 50, and a second state 150.
    within(245, || {
        let (theta, obj) = heavy_model();
        let adam = adam_gradient_descent(1e-3, 0.9, 0.999).compiled();
        assert!(obj(&adam.fit(&obj, &theta, 4)) < obj(&theta));
        let losses: Vec<_> = adam.revisions(&obj, &theta).take(4).map(|revision| revision.loss()).collect();
        assert!(losses[3] < losses[0]);
    });
}

#[test]
fn revising_in_place_changes_nothing_that_anyone_holds() {
    let (theta, obj) = heavy_model();
    let (theta, copy) = (&theta[..8], |theta: &[Tensor]| Vec::from_iter(theta.iter().map(|p| p + 0)));
    let (adam, start) = (adam_gradient_descent(1e-3, 0.9, 0.999).compiled(), copy(theta));
    let kept: Vec<_> = adam.revisions(&obj, theta).take(5).collect();
    let mut revisions = adam.revisions(&obj, theta);
    let view = revisions.nth(1).unwrap().theta()[2].tref(7);
    assert_eq!(revisions.next().unwrap().loss(), kept[2].loss());
    assert_eq!(revisions.nth(1).unwrap().theta(), kept[4].theta());
    assert_eq!(view, kept[1].theta()[2].tref(7));
    let streamed =
        adam.fit_batches(|theta, _: &Tensor, _| obj(theta), theta, vec![Tensor::from(0); 5], &Key::new(0));
    streamed.iter().zip(kept[4].theta()).for_each(|(got, want)| assert_close!(got, want));
    assert_eq!(theta, start);
}

#[test]
fn a_heavy_run_that_diverges_late_gives_its_last_finite_theta() {
    // Each revision multiplies theta by -1.25, so the square of one of its numbers overflows in the second stretch.
    let theta = [Tensor::full([1 << 22], 1e-9).cast(DType::F32).contiguous()];
    let obj = |theta: &[Tensor]| theta[0].tref(0).sqr();
    let descent = naked_gradient_descent(1.125).compiled();
    let light = descent.try_fit(obj, &[theta[0].slice(..2)], 400).unwrap_err();
    let heavy = descent.try_fit(obj, &theta, 400).unwrap_err();
    assert!(light.revision() > 256);
    assert_eq!((heavy.revision(), heavy.theta()[0].slice(..2)), (light.revision(), light.theta()[0].clone()));
}
