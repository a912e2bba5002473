//! Runs one case in one way, and finds the cases of a folder.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::{env, fs};

use little_tensor::prelude::*;

use crate::case::Case;
use crate::operations::apply;
use crate::science;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Eager,
    /// `gradient_of` over `compile`.
    Compiled,
    /// `compile` over `gradient_of`.
    CompiledGradient,
}

/// The result of `f`, or the message that it panics with.
pub fn caught<T>(f: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(f)).map_err(|panic| match panic.downcast::<String>() {
        Ok(message) => *message,
        Err(panic) => panic.downcast_ref::<&str>().unwrap_or(&"a panic").to_string(),
    })
}

/// A GPU reports a fault only when numbers are read.
fn finished(result: Tensor) -> Tensor {
    #[cfg(feature = "gpu")]
    let result = result.to_cpu();
    result
}

fn output(case: &Case, inputs: &[Tensor], mode: Mode) -> Tensor {
    match mode {
        Mode::Compiled if case.op != "descend" => compile(|inputs| apply(case, inputs, true))(inputs),
        _ => apply(case, inputs, mode == Mode::Compiled),
    }
}

pub fn modes_of(case: &Case) -> &'static [Mode] {
    &[Mode::Eager, Mode::Compiled, Mode::CompiledGradient][..if case.cotangent.is_some() { 3 } else { 2 }]
}

/// `way` gives each input its representation, and its place.
pub fn check(case: &Case, way: impl Fn(&Tensor) -> Tensor, mode: Mode) -> Result<(), String> {
    let inputs: Vec<Tensor> = case.inputs.iter().map(&way).collect();
    if mode != Mode::Eager && case.output.is_some() && science::SHAPED_BY_VALUES.contains(&&*case.op) {
        return match caught(|| output(case, &inputs, Mode::Compiled)) {
            Err(message) if message.contains("depends on values") && message.contains("\n  help: ") => Ok(()),
            _ => Err("`compile` should refuse it, with the fix".into()),
        };
    }
    match (caught(|| finished(output(case, &inputs, mode))), &case.output) {
        (Ok(got), Some(want)) => want.fault(&got).map_or(Ok(()), Err)?,
        (Ok(got), None) => return Err(format!("it should be refused, but gave shape {}", got.shape())),
        // Only the library's own errors offer help: a stray index does not, nor does this runner.
        (Err(message), None) if message.contains("\n  help: ") => return Ok(()),
        (Err(message), _) => return Err(format!("it panicked: {message}")),
    }
    let Some(cotangent) = case.cotangent.as_ref().map(way) else { return Ok(()) };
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

/// The cases of a folder, one on each line.
pub fn lines_in(folder: &Path) -> Result<Vec<String>, String> {
    let entries = fs::read_dir(folder).map_err(|error| format!("{}: {error}", folder.display()))?;
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
    paths.sort();
    let files: Vec<String> = paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect();
    let lines = files.iter().flat_map(|file| file.lines()).filter(|line| !line.trim().is_empty());
    let lines: Vec<String> = lines.map(str::to_owned).collect();
    if lines.is_empty() { Err(format!("{} has no cases", folder.display())) } else { Ok(lines) }
}

pub fn own_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/conformance")
}

pub fn given_folder() -> Option<PathBuf> {
    env::var_os("CONFORMANCE_DIR").map(PathBuf::from)
}
