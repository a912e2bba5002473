//! Under a cap on memory and time: what is too large is refused, and what is merely long takes no more than its share.

use little_tensor::limits::MAX_RANK;
use little_tensor::prelude::*;

use crate::support::*;

#[test]
fn a_shape_past_the_limits_is_refused() {
    in_own_process(|| {
        let (limit, key) = ("past the limit", Key::new(1));
        for shape in [[usize::MAX, 2, 1], [1 << 32, 1 << 32, 1], [1 << 40, 0, 1 << 40]] {
            refused!(Tensor::zeros(shape), "zeros:", limit);
            refused!(Tensor::from_fn(shape, |_| 0), "from_fn:", limit);
            refused!(Tensor::from_vec(shape, vec![0.0; 0]), "from_vec:", limit);
            refused!(key.normal(shape), "normal:", limit);
            refused!(tensor![1].broadcast_to(shape), "broadcast_to:", limit);
            refused!(tensor![].reshape(shape), "reshape:", limit);
        }
        refused!(Tensor::eye(usize::MAX), "eye:", limit);
        refused!(Tensor::arange(0.0, 1e300, 1.0), "arange:", limit);
        refused!(Tensor::arange(i64::MIN, i64::MAX, 1), "arange:", limit);
        refused!(Tensor::one_hot([0], usize::MAX), "one_hot:", limit);
        refused!(key.permutation(usize::MAX), "permutation:", limit);
        refused!(tensor![1].trefs(0..usize::MAX), "index:", limit);
        refused!(tensor![1].pad([[usize::MAX, 2]], 0), "pad:", limit);
        let pixel = Tensor::ones([1, 1, 1, 1]);
        refused!(pixel.conv2d(&pixel, [1, 1], [usize::MAX; 2]), "conv2d:", limit);
        let (row, column) = (Tensor::ones([1, 1 << 20]), Tensor::ones([1 << 20, 1]));
        refused!(&row + &column, "add:", limit);
        refused!(column.matmul(&row), "matmul:", limit);
        refused_inside!(ext2(add, 0, 0)(&row, &column), "ext2:", limit);
        refused_inside!(compile2(mul)(&row, &column), "mul:", limit);
    });
}

#[test]
fn what_memory_cannot_hold_is_refused() {
    in_own_process(|| {
        let (full, shape) = ("no room for", [100_000, 100_000]);
        let (row, column) = (Tensor::ones([1, 100_000]), Tensor::ones([100_000, 1]));
        let (wide, long) = (row.broadcast_to(shape), Tensor::from(1).broadcast_to([10_000_000_000]));
        refused!(Tensor::zeros(shape), "zeros:", full);
        refused!(Key::new(1).uniform(shape), "uniform:", full);
        refused!(&row + &column, "add:", full);
        refused!(column.matmul(&row), "matmul:", full);
        let narrow = row.cast(DType::F32).broadcast_to(shape);
        refused!(tensor![narrow, narrow].matmul(&row), "matmul:", "cannot multiply shapes");
        refused!(wide.to_vec::<f32>(), "to_vec:", full);
        refused!(wide.contiguous(), "contiguous:", full);
        refused!(wide.map(f64::sin), "map:", full);
        refused!(wide.cumsum(0), "cumsum:", full);
        refused!(wide.reshape([-1]), "reshape:", full);
        refused!(tensor![wide, wide].sum(0), "sum:", full);
        refused!(Tensor::one_hot(0..100_000, 100_000), "one_hot:", full);
        refused!(long.view(), "view:", full);
        refused!(tmap(sqr, &long), "tmap:", full);
        refused_inside!(ext2(add, 0, 0)(&row, &column), "ext2:", full);
        refused_inside!(ext1(|_| 1.into(), 0)(&long), "ext1:", full);
        refused_inside!(compile2(mul)(&row, &column), "", full);
        assert!(row.try_mul(&column).is_err() && Tensor::try_ones(shape).is_err());
        assert_eq!(dot(&row, &row), tensor![100_000]);
    });
}

#[test]
fn nesting_stops_at_the_limit_of_rank() {
    in_own_process(|| {
        let too_deep = "a rank of 33 is past the limit of 32";
        let deepest = revise(|t| tensor![t], MAX_RANK, Tensor::from(3));
        assert_eq!(gradient_of(|x| ext1(sqr, 0)(&x[0]), std::slice::from_ref(&deepest))[0], 2 * &deepest);
        refused!(revise(|t| tensor![t], 100_000, Tensor::from(3)), "tensor:", too_deep);
        refused!(deepest.unsqueeze(0), "unsqueeze:", too_deep);
        refused!(Tensor::stack(std::slice::from_ref(&deepest), 0), "stack:", too_deep);
        refused!(deepest.trefs(tensor![[0]]), "trefs:", too_deep);
        refused!(Tensor::zeros(vec![1; 100_000]), "zeros:", "a rank of 100000");
        refused_inside!(ext1(|x| tensor![x], 0)(&deepest), "ext1:", too_deep);
    });
}

#[test]
fn views_and_clones_copy_nothing() {
    in_own_process(|| {
        let (w, x) = (Tensor::ones([4000, 4000]), Tensor::ones([8, 4000]));
        let nested: Tensor = w.iter().collect();
        let before = peak();
        let views = (0..2000).map(|k| {
            let shapes =
                [w.t(), w.permute([1, 0]), w.reshape([2, -1]), w.unsqueeze(0).squeeze(0), flatten(&w)];
            let parts =
                [w.tref(k), nested.tref(k), w.slice((k.., step(.., -2))), w.split([1, 3999], 1).remove(1)];
            (shapes, parts, [w.clone(), nested.clone(), w.contiguous(), w.broadcast_to([9, 4000, 4000])])
        });
        let kept: Vec<_> = views.collect();
        assert_eq!(x.matmul(&kept[0].0[0]), 4000 * &x);
        assert!(peak() < before + w.bytes() / 1024 / 8, "{} kB more", peak() - before);
    });
}

fn a_million_revisions_take_flat_memory(descent: Descent<'_>) {
    in_own_process(|| {
        let obj = sampling_obj(l2_loss(line), &tensor![0, 1, 2], &tensor![1, 3, 5], 2);
        let (start, key) = ([0.into(), tensor![0]], Key::new(1));
        descent.fit_keyed(&obj, &start, 1000, &key);
        let before = peak();
        assert_close!(descent.fit_keyed(&obj, &start, 1_000_000, &key)[0], 2);
        assert!(peak() < before + 1000, "{} kB more", peak() - before);
    });
}

#[test]
fn a_million_eager_revisions_take_flat_memory() {
    a_million_revisions_take_flat_memory(velocity_gradient_descent(0.01, 0.5));
}

#[test]
fn a_million_compiled_revisions_take_flat_memory() {
    a_million_revisions_take_flat_memory(velocity_gradient_descent(0.01, 0.5).compiled());
}

/// At this length, a whole gradient for each part would be 80 GB of additions.
#[test]
fn reading_a_tensor_part_by_part_is_linear() {
    in_own_process(|| {
        const LEN: usize = 100_000;
        let readers: [fn(&Tensor) -> Tensor; 4] = [
            |x| ext1(sqr, 0)(x),
            |x| x.iter().map(|part| part.sqr()).sum(),
            |x| (0..LEN).map(|k| x.trefs([k]).sqr()).sum(),
            |x| (0..LEN).map(|k| x.slice(k..=k).sqr()).sum(),
        ];
        let x = [Tensor::arange(0.0, LEN as f64, 1.0)];
        for read in readers {
            assert!(gradient_of(|x| read(&x[0]), &x)[0] == 2 * &x[0]);
        }
    });
}
