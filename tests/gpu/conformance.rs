//! The conformance cases, with their inputs on a device.

use little_tensor::Gpu;
use little_tensor::check::Representation;
use little_tensor::prelude::*;
use rayon::prelude::*;

use crate::GPUS;
use crate::case::Case;
use crate::runner::{check, given_folder, lines_in, modes_of, own_folder};

/// A device may refuse a factorisation, and arithmetic in a type that it lacks.
fn is_refused_by_rule(case: &Case, fault: &str, gpu: &Gpu) -> bool {
    let lacks_type = fault.contains("cannot compute in f64") && !gpu.has_f64() && case.dtype != DType::F32;
    lacks_type || fault.contains("factorisations and solvers do not run on a GPU")
}

fn run_cases(gpu: &Gpu) {
    let lines = lines_in(&given_folder().unwrap_or_else(|| own_folder().join("cases"))).unwrap();
    // Each case takes one representation, since each of those needs shaders of its own.
    let verdict = |(index, line): (usize, &String)| {
        let (case, way) = (Case::parse(line), Representation::ALL[index % Representation::ALL.len()]);
        let fault = |&mode| Some((mode, check(&case, |t| way.of(t).to(gpu), mode).err()?));
        match modes_of(&case).iter().find_map(fault) {
            None => Ok(true),
            Some((_, fault)) if is_refused_by_rule(&case, &fault, gpu) => Ok(false),
            Some((mode, fault)) => Err(format!("{} ({way:?}, {mode:?}): {fault}", case.id)),
        }
    };
    let verdicts: Vec<_> = lines.par_iter().enumerate().map(verdict).collect();
    let [passed, refused] =
        [true, false].map(|passed| verdicts.iter().filter(|&verdict| *verdict == Ok(passed)).count());
    let failures: Vec<_> = verdicts.into_iter().filter_map(Result::err).collect();
    println!("{passed} cases passed, and {refused} were refused by rule");
    assert!(
        failures.is_empty(),
        "{}\n{} of {} cases failed",
        failures.join("\n"),
        failures.len(),
        lines.len()
    );
}

#[test]
fn every_case_passes_or_is_refused_by_rule() {
    run_cases(&GPUS[0]);
}

#[test]
fn so_it_does_within_the_limits_of_every_device() {
    run_cases(&GPUS[1]);
}
