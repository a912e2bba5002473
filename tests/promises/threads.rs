//! Many threads at once, and the same bits with any number of them.

use little_tensor::prelude::*;
use rayon::prelude::*;

use crate::support::*;

fn in_pool<R: Send>(threads: usize, work: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

/// Work for each of 16 callers, on one nested tensor and one compiled function that none has used before.
fn shared_work() -> impl Fn(usize) -> Vec<Tensor> + Sync {
    let w: Tensor = Key::new(1).normal([200, 300]).iter().collect();
    let layer = compile2(ext2(|w, t| dot_2_1(w, t).tanh(), 2, 1));
    move |caller| {
        let xs = Key::new(2).at(caller).normal([40 + caller % 3, 300]);
        gradient_of(|theta| layer(&theta[0], &theta[1]).softmax().sqr(), &[w.clone(), xs])
    }
}

#[test]
fn sixteen_threads_share_a_tensor_and_a_compiled_function() {
    let want: Vec<_> = (0..16).map(shared_work()).collect();
    let (work, start) = (shared_work(), std::sync::Barrier::new(16));
    std::thread::scope(|scope| {
        for (caller, want) in want.iter().enumerate() {
            let (work, start) = (&work, &start);
            scope.spawn(move || {
                start.wait();
                (0..3).for_each(|_| assert!(work(caller) == *want));
            });
        }
    });
}

#[test]
fn a_users_own_pool_can_call_the_library() {
    let want: Vec<_> = (0..16).map(shared_work()).collect();
    for threads in [1, 4] {
        assert!(in_pool(threads, || (0..16).into_par_iter().map(shared_work()).collect::<Vec<_>>()) == want);
    }
}

#[test]
fn one_gradient_or_recording_can_span_threads() {
    let spread = |x: &[Tensor]| (0..8).into_par_iter().map(|k| k * &x[0]).reduce(|| 0.into(), |a, b| a + b);
    in_pool(4, || slopes(spread, &[tensor![1, 2]], &[tensor![28, 28]]));
}

#[test]
fn a_panic_on_another_thread_reaches_the_caller_and_leaves_the_pool_sound() {
    let root = prim1(|x| if x < 0.0 { panic!("negative") } else { x.sqrt() }, |x, z| 0.5 * z / x.sqrt());
    let fours = Tensor::full([400_000], 4);
    in_pool(4, || {
        for at in [0, -1] {
            assert_eq!(panic_of(|| root(&fours.updated(at, -1))).text, "negative");
            assert!(root(&fours) == &fours / 2);
        }
    });
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    let work = || {
        let key = Key::new(1);
        let x = key.normal([1100, 784]).cast(DType::F32);
        let images = x.slice(..64).reshape([16, 4, 28, 28]);
        let kernel = x.slice((..16, ..36)).reshape([16, 4, 3, 3]);
        let mut results = vec![x.sum(..), x.sum(0), x.var(1, 0), x.softmax(), x.cumsum(0), x.argmax(0)];
        results.extend([
            x.slice(..200).matmul(&x.t()),
            x.slice((.., ..8)).t().matmul(&x),
            dot(&flatten(&x), &flatten(&x)),
        ]);
        results.extend([key.permutation(300_000), key.dropout(&x, 0.5)]);
        let features = |t: &[Tensor]| t[0].conv2d(&t[1], [1, 1], [1, 1]).max_pool2d([3, 3], [2, 2]).sqr();
        results.extend(gradient_of(features, &[images, kernel]));
        results.extend(gradient_of(|t| t[0].trefs(samples(50, 2000, &key)).sin(), std::slice::from_ref(&x)));

        let net = stack_blocks([
            dense_block(784, 256),
            batch_norm_block(256),
            dropout_block(0.1),
            linear_block(256, 10),
        ]);
        let ys = Tensor::one_hot_as(samples(10, 1100, &key), 10, DType::F32);
        let obj = sampling_obj(net.training(softmax_cross_entropy_loss), &x, &ys, 128);
        let start = cast_theta(&init_theta(net.shapes(), &key), DType::F32);
        let adam = adam_gradient_descent(0.001, 0.9, 0.999);
        results.extend(
            [adam.compiled(), adam].iter().flat_map(|descent| descent.fit_keyed(&obj, &start, 3, &key)),
        );
        results
    };
    let want = in_pool(1, work);
    for threads in [2, 8] {
        let differing = in_pool(threads, work).iter().zip(&want).position(|(got, want)| got != want);
        assert_eq!(differing, None, "with {threads} threads");
    }
}

#[test]
fn a_job_that_a_recording_thread_takes_up_is_no_part_of_the_recording() {
    let leaky = || ext1(|x| if *x < 0 { 0.1 * x } else { x.clone() }, 0)(&tensor![-10, 5]);
    let looking = compile1(|x| x * x.item());
    let mut found = None;
    in_pool(1, || {
        rayon::scope(|scope| {
            scope.spawn(|_| found = Some((leaky(), panic_of(|| looking(&1.into())).text)));
            let yielding = compile1(|x| {
                assert_eq!(rayon::yield_now(), Some(rayon::Yield::Executed));
                2 * x
            });
            assert_eq!(yielding(&tensor![1]), tensor![2]);
        });
    });
    let (result, refusal) = found.unwrap();
    assert_eq!(result, tensor![-1, 5]);
    assert!(refusal.starts_with("item:"), "{refusal}");
}
