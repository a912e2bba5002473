//! Values, gradients and refusals, against those of PyTorch and NumPy. README.md describes the cases.

mod case;
mod layers;
mod operations;
mod science;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::{env, fs};

use case::Case;
use little_tensor::check::Representation;
use little_tensor::prelude::*;
use operations::apply;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mode {
    Eager,
    /// `gradient_of` over `compile`.
    Compiled,
    /// `compile` over `gradient_of`.
    CompiledGradient,
}

/// The result of `f`, or the message that it panics with.
fn caught<T>(f: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(f)).map_err(|panic| match panic.downcast::<String>() {
        Ok(message) => *message,
        Err(panic) => panic.downcast_ref::<&str>().unwrap_or(&"a panic").to_string(),
    })
}

fn output(case: &Case, inputs: &[Tensor], mode: Mode) -> Tensor {
    match mode {
        Mode::Compiled if case.op != "descend" => compile(|inputs| apply(case, inputs, true))(inputs),
        _ => apply(case, inputs, mode == Mode::Compiled),
    }
}

fn check(case: &Case, way: Representation, mode: Mode) -> Result<(), String> {
    let inputs: Vec<Tensor> = case.inputs.iter().map(|input| way.of(input)).collect();
    if mode != Mode::Eager && case.output.is_some() && science::SHAPED_BY_VALUES.contains(&&*case.op) {
        return match caught(|| output(case, &inputs, Mode::Compiled)) {
            Err(message) if message.contains("depends on values") && message.contains("\n  help: ") => Ok(()),
            _ => Err("`compile` should refuse it, with the fix".into()),
        };
    }
    match (caught(|| output(case, &inputs, mode)), &case.output) {
        (Ok(got), Some(want)) => want.fault(&got).map_or(Ok(()), Err)?,
        (Ok(got), None) => return Err(format!("it should be refused, but gave shape {}", got.shape())),
        // Only the library's own errors offer help: a stray index does not, nor does this runner.
        (Err(message), None) if message.contains("\n  help: ") => return Ok(()),
        (Err(message), _) => return Err(format!("it panicked: {message}")),
    }
    let Some(cotangent) = case.cotangent.as_ref().map(|cotangent| way.of(cotangent)) else { return Ok(()) };
    let is_label = |k: usize| inputs[k].dtype() == DType::I64;
    let slopes = |given: &[Tensor]| {
        let typed = |floats: &[Tensor]| {
            Vec::from_fn(given.len(), |k| if is_label(k) { &given[k] } else { &floats[k] }.clone())
        };
        gradient_of(|floats| output(case, &typed(floats), mode) * &cotangent, &cast_theta(given, case.dtype))
    };
    let found =
        caught(|| if mode == Mode::CompiledGradient { compile(slopes)(&inputs) } else { slopes(&inputs) })?;
    let fault =
        found.iter().zip(&case.grads).enumerate().find_map(|(index, (got, want))| {
            Some(format!("gradient {index}: {}", want.as_ref()?.fault(got)?))
        });
    fault.map_or(Ok(()), Err)
}

/// The first way in which the case on this line fails.
fn failure(line: &str) -> Option<String> {
    let case = match caught(|| Case::parse(line)) {
        Ok(case) => case,
        Err(message) => return Some(format!("cannot read {line:.60}: {message}")),
    };
    let modes = [Mode::Eager, Mode::Compiled, Mode::CompiledGradient];
    let modes = &modes[..if case.cotangent.is_some() { 3 } else { 2 }];
    let mut runs = modes.iter().flat_map(|&mode| Representation::ALL.map(|way| (mode, way)));
    runs.find_map(|(mode, way)| {
        check(&case, way, mode).err().map(|fault| format!("{} ({way:?}, {mode:?}): {fault}", case.id))
    })
}

/// How many cases the folder has, if it has some and all pass.
fn run_folder(folder: &Path) -> Result<usize, String> {
    let entries = fs::read_dir(folder).map_err(|error| format!("{}: {error}", folder.display()))?;
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
    paths.sort();
    let files: Vec<String> = paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect();
    let lines: Vec<&str> =
        files.iter().flat_map(|file| file.lines()).filter(|line| !line.trim().is_empty()).collect();
    let failures: Vec<String> = lines.iter().filter_map(|line| failure(line)).collect();
    match (lines.len(), failures.len()) {
        (0, _) => Err(format!("{} has no cases", folder.display())),
        (count, 0) => Ok(count),
        (count, failed) => Err(format!("{}\n{failed} of {count} cases failed", failures.join("\n"))),
    }
}

fn own_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/conformance")
}

#[test]
fn every_case_passes_in_every_representation_eager_and_compiled() {
    let given = env::var_os("CONFORMANCE_DIR").map(PathBuf::from);
    let folder = given.clone().unwrap_or_else(|| own_folder().join("cases"));
    let count = run_folder(&folder).unwrap_or_else(|report| panic!("{report}"));
    println!("{count} cases passed");
    assert!(given.is_some() || count == 1946, "{count} cases were found, not 1,946");
}

#[test]
fn a_folder_with_no_cases_fails() {
    assert!(run_folder(&own_folder()).unwrap_err().ends_with("has no cases"));
}

#[test]
fn a_case_that_is_not_met_fails() {
    let fault = |op: &str, rest: &str| {
        let inputs = r#""dtype":"f64","inputs":[{"shape":[1],"data":[3]}],"attrs":{}"#;
        failure(&format!(r#"{{"id":"a","op":"{op}",{inputs},{rest}}}"#)).unwrap_or_default()
    };
    let nine = r#""output":{"shape":[1],"data":[9]}"#;
    assert_eq!(fault("sqr", nine), "");
    assert!(fault("neg", nine).contains("should be 9"));
    assert!(fault("sum_1", nine).contains("wanted f64 [1]"));
    assert!(fault("cube", nine).contains("unknown operation cube"));
    assert!(fault("cube", r#""error":true"#).contains("unknown operation cube"));
    assert!(fault("sqr", r#""error":true"#).contains("should be refused"));
    let slope = r#""cotangent":{"shape":[1],"data":[1]},"grads":[{"shape":[1],"data":[5]}]"#;
    assert!(fault("sqr", &format!("{nine},{slope}")).contains("gradient 0"));
}
