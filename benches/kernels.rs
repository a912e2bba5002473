//! A few kernels under criterion, which tells whether a change made them slower: `cargo bench --bench kernels`.

use criterion::{Criterion, Throughput};
use little_tensor::prelude::*;

fn normal(seed: u64, shape: [usize; 2]) -> Tensor {
    Key::new(seed).normal(shape).cast(DType::F32)
}

fn products(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("matmul");
    for n in [16, 256, 1024] {
        let (a, b) = (normal(0, [n, n]), normal(1, [n, n]));
        group.throughput(Throughput::Elements(2 * (n as u64).pow(3)));
        group.bench_function(n.to_string(), |bencher| bencher.iter(|| a.matmul(&b)));
    }
    group.finish();
}

fn sweeps(criterion: &mut Criterion) {
    let t = normal(0, [2000, 2000]);
    let centre = compile1(ext1(|row| row - row.mean(..), 1));
    let mut group = criterion.benchmark_group("2000x2000");
    group.throughput(Throughput::Bytes(t.bytes() as u64));
    group.bench_function("add", |bencher| bencher.iter(|| &t + &t));
    group.bench_function("exp", |bencher| bencher.iter(|| t.exp()));
    group.bench_function("sum_axis0", |bencher| bencher.iter(|| t.sum(0)));
    group.bench_function("sum_axis1", |bencher| bencher.iter(|| t.sum(1)));
    group.bench_function("compiled_ext1", |bencher| bencher.iter(|| centre(&t)));
    group.finish();
}

fn gradients(criterion: &mut Criterion) {
    let net = stack_blocks([dense_block(784, 256), linear_block(256, 10)]);
    let theta = cast_theta(&init_theta(net.shapes(), &Key::new(2)), DType::F32);
    let obj = l2_loss(net.target())(&normal(0, [32, 784]), &normal(1, [32, 10]));
    let eager = |theta: &[Tensor]| gradient_of(&obj, theta);
    let compiled = compile(eager);
    let mut group = criterion.benchmark_group("gradient");
    group.bench_function("eager", |bencher| bencher.iter(|| eager(&theta)));
    group.bench_function("compiled", |bencher| bencher.iter(|| compiled(&theta)));
    group.finish();
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    products(&mut criterion);
    sweeps(&mut criterion);
    gradients(&mut criterion);
    criterion.final_summary();
}
