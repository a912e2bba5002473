//! The benchmark's workloads in little-tensor. compare.py runs this as a worker, and it also runs alone:
//!
//! ```text
//! cargo bench --bench workloads -- mlp_b32 sum_ 'matmul f32 300x70 70x500'
//! ```

#[cfg(feature = "io")]
mod files;
mod hand;
mod kernels;
mod loops;
mod models;
mod operations;
mod science;
mod serve;
mod spec;
mod training;

use std::process::ExitCode;
use std::time::Instant;

use itertools::Itertools;
use serve::Variant;
use spec::Spec;

const TABLE: &str = include_str!("../workloads.txt");
const USAGE: &str = "\
usage: cargo bench --bench workloads -- [--variant=LABEL] [--seconds=N] [WORKLOAD...]
  WORKLOAD         a name from benches/workloads.txt, part of a name, or such a line without its name
  --variant=LABEL  only the variants whose label starts so, such as eager or compiled
  --seconds=N      how long to time each variant (0.3)";

fn variants(spec: &Spec) -> Vec<Variant> {
    let ours = match spec.operation.as_str() {
        #[cfg(feature = "io")]
        "load_npy" | "load_csv" => vec![files::variant(spec)],
        #[cfg(not(feature = "io"))]
        "load_npy" | "load_csv" => Vec::new(),
        _ if spec.number("steps") > 0 => training::variants(spec),
        _ => kernels::variants(spec),
    };
    ours.into_iter().chain(hand::variant(spec)).collect()
}

/// The names and lines of the workloads that `wanted` means.
fn named(wanted: &str) -> Vec<(&str, &str)> {
    if wanted.contains(' ') {
        return vec![(wanted, wanted)];
    }
    let table = TABLE.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(' '));
    match table.clone().find(|(name, _)| *name == wanted) {
        Some(workload) => vec![workload],
        None => table.filter(|(name, _)| name.contains(wanted)).collect(),
    }
}

fn median_seconds(variant: &mut Variant, budget: f64) -> f64 {
    let mut calls = 1;
    while variant.seconds_for(calls) < 0.002 {
        calls *= 2;
    }
    let (start, mut samples) = (Instant::now(), Vec::new());
    while samples.is_empty() || start.elapsed().as_secs_f64() < budget {
        samples.push(variant.seconds_for(calls) / calls as f64);
    }
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

fn time_alone(args: &[String]) -> Result<(), String> {
    let (mut label, mut budget, mut workloads) = ("", 0.3, Vec::new());
    for arg in args.iter().filter(|arg| *arg != "--bench") {
        match arg.split_once('=') {
            Some(("--variant", value)) => label = value,
            Some(("--seconds", value)) => {
                budget = value.parse().map_err(|_| format!("`{value}` is no number"))?
            }
            _ if named(arg).is_empty() => return Err(format!("no workload or option is called `{arg}`")),
            _ => workloads.extend(named(arg)),
        }
    }
    for (name, line) in if workloads.is_empty() { named("") } else { workloads } {
        let spec = Spec::parse(line);
        if !spec.option("file").is_empty() && !std::path::Path::new(spec.option("file")).exists() {
            println!("{name:28} needs its file, which `python benches/compare.py --only {name}` writes");
            continue;
        }
        let steps = if spec.number("cold") > 0 { 1 } else { spec.number("steps").max(1) } as f64;
        let chosen = variants(&spec).into_iter().filter(|variant| variant.label.starts_with(label));
        let mut times = chosen.map(|mut variant| {
            let microseconds = median_seconds(&mut variant, budget) / steps * 1e6;
            format!("{} {microseconds:11.3} µs", variant.label)
        });
        println!("{name:28} {}", times.join("   "));
    }
    Ok(())
}

fn main() -> ExitCode {
    let args = std::env::args().skip(1).collect_vec();
    if args == ["--serve"] {
        serve::serve(env!("CARGO_PKG_VERSION"), variants);
    } else if args.is_empty() {
        // `cargo test --all-targets` comes here. `cargo bench` always passes `--bench`.
        println!("{USAGE}");
    } else if let Err(cause) = time_alone(&args) {
        eprintln!("{cause}\n{USAGE}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
