//! Where a tensor lives, what is refused, and when a fault shows.

use little_tensor::Gpu;
use little_tensor::prelude::*;

use crate::runner::caught;
use crate::{GPUS, moved};

fn single(t: Tensor) -> Tensor {
    t.cast(DType::F32)
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(words: &[&str], f: impl FnOnce() -> T) {
    let message = caught(f).unwrap_err();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

#[test]
fn an_operation_runs_where_any_operand_is() {
    let (gpu, here) = (&GPUS[0], single(tensor![[1, 2], [3, 4]]));
    let there = here.to(gpu);
    let rows = ext1(|row| row * 2, 1);
    for result in [&here + &there, there.tref(1).tref(0), tensor![here, there], rows(&there), there.sum(..)] {
        assert!(result.is_on(gpu) && !result.to_cpu().is_on(gpu));
    }
    assert!(compile1(|x| x + &there)(&here).is_on(gpu));
    assert_eq!(format!("{there} {there:?}"), format!("{here} {here:?}"));
    assert!(there.max(..) > 3.5 && there.t().to_vec::<f32>() == [1.0, 3.0, 2.0, 4.0]);
}

#[test]
fn an_operand_is_copied_once() {
    let gpu = GPUS[0].portable().unwrap();
    let (table, x) = (single(Tensor::arange(0, 1000, 1)), single(tensor![1]).to(&gpu));
    let sums = [0, 1, 2].map(|start| (table.slice(start..) * &x).sum(..));
    assert_eq!(gpu.moved_bytes(), [4004, 0]);
    assert_eq!(sums[2], 499_499);
}

#[test]
fn a_bad_index_spoils_only_what_came_from_it() {
    let gpu = &GPUS[1];
    let table = single(tensor![10, 20, 30]).to(gpu);
    let [bad, good] = [[0_i64, 5], [-1, 1]].map(|picks| table.trefs(Tensor::from(picks.to_vec()).to(gpu)));
    let later = (&bad + &good).sum(..);
    assert_eq!(good, tensor![30, 20]);
    for spoilt in [&later, &bad, &(&bad * 0.0)] {
        assert!(
            spoilt
                .try_to_cpu()
                .unwrap_err()
                .to_string()
                .contains("index 5 is out of range for a length of 3")
        );
    }
    assert_refused(&["overflows i64"], || Tensor::from(vec![i64::MAX, 1]).to(gpu).sum(..).item());
}

#[test]
fn what_a_device_cannot_do_is_refused_by_name() {
    let (gpu, x) = (&GPUS[1], single(tensor![[2, 0], [0, 2]]));
    let cube = prim1(|x| x * x * x, |x, z| 3.0 * x * x * z);
    assert_refused(&["prim1", "to_cpu"], || cube(&x.to(gpu)));
    assert_refused(&["inverse", "to_cpu"], || x.to(gpu).inverse());
    assert_refused(&["exp", "f64", "cast"], || tensor![1].to(gpu).exp());
    assert_refused(&["recording", "before the call"], || compile1(|x| x.to(gpu))(&x));
    assert_refused(&["opened apart"], || x.to(gpu) + x.to(&GPUS[0]));
    let column = Tensor::from(vec![1.0_f32; 8192]).to(gpu);
    assert_refused(&["268435456 bytes", "134217728", "to_cpu"], || column.unsqueeze(1) + &column);
    assert_eq!(compile1(|x| (x.unsqueeze(1) + x).max(..))(&column), 2);
}

#[test]
fn a_gradient_follows_a_value_to_the_cpu_and_back() {
    let (gpu, cube) = (&GPUS[1], prim1(|x| x * x * x, |x, z| 3.0 * x * x * z));
    let x = single(tensor![[2, 0], [0, 4]]);
    let f = |x: &[Tensor]| (cube(&(2 * &x[0]).to_cpu()) + x[0].to_cpu().inverse()) * &x[0];
    assert_close!(gradient_of(f, &[x.to(gpu)])[0], gradient_of(f, std::slice::from_ref(&x))[0]);
    let ahead = |x: Tensor| jvp(|x| f(x), &vec![x.clone()], &vec![x]).1;
    assert_close!(ahead(x.to(gpu)), ahead(x));
}

#[test]
fn doubles_that_do_not_touch_the_device_are_computed_beside_it() {
    let turned = compile2(|x, positions| {
        x.rotary(&rotary_angles(positions, 4, 100.0)) * (positions.max(..) * 0.5).cos().cast(DType::F32)
    });
    let (x, positions) = (single(Key::new(1).normal([3, 4])), Tensor::from(vec![0_i64, 7, 90_000]));
    assert_close!(turned(&x.to(&GPUS[1]), &positions), turned(&x, &positions));
}

#[test]
fn a_loop_stops_at_its_own_turn() {
    let picks = single(Tensor::arange(0, 21, 1));
    // One turn more would look past the end of `picks`.
    let walk = compile2(|start, picks| {
        repeat_while(
            |(at, _)| at.less(21),
            |(at, total)| (at + 1, total + picks.tref(at)),
            &(start.clone(), picks.tref(0)),
        )
        .1
    });
    let halve = compile1(ext1(|x| repeat_while(|x| x.greater(1), |x| x / 2, x), 0));
    for gpu in &*GPUS {
        for start in [0_i64, 14, 21] {
            assert_eq!(walk(&Tensor::full([], start), &picks.to(gpu)), (start..21).sum::<i64>());
        }
        assert_refused(&["index -30"], || walk(&Tensor::full([], -30_i64), &picks.to(gpu)).item());
        assert_eq!(halve(&single(tensor![1, 3, 1024]).to(gpu)), tensor![1, 0.75, 1]);
    }
}

#[test]
fn a_lost_device_gives_an_error() {
    let gpu = Gpu::open().unwrap();
    let x = single(tensor![1, 2]).to(&gpu) * 2;
    gpu.clone().close();
    assert!(x.try_to_cpu().unwrap_err().to_string().contains("open it again"));
    assert_refused(&["no longer works"], || (x.exp() + single(tensor![1, 2]).to(&gpu)).to_cpu());
}

#[test]
fn devices_can_be_listed_and_chosen() {
    let gpu = Gpu::named("#0:").unwrap();
    assert_eq!(Gpu::names()[0], format!("#0: {gpu}"));
    assert_eq!(gpu.is_software(), gpu.to_string().contains("software"));
    assert!(Gpu::named("abacus").unwrap_err().to_string().contains(&gpu.to_string()));
}

#[test]
fn threads_share_a_device() {
    let theta = moved(&[single(Key::new(1).normal([40, 40]))], &GPUS[0]);
    let slope = || gradient_of(|theta| theta[0].matmul(&theta[0]).softmax().sqr(), &theta)[0].to_cpu();
    let want = slope();
    std::thread::scope(|scope| {
        (0..4).for_each(|_| _ = scope.spawn(|| (0..20).for_each(|_| assert_eq!(slope(), want))))
    });
}
