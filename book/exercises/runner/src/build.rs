//! Builds exercises, each on its own, so that a broken one blocks no other.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Deserializer, Value};

use crate::Result;
use crate::course::Exercise;

/// The reader's library, whose faults are those of every stage.
const PROJECT: &str = "tiny";

pub struct Built {
    /// Absent if the exercise does not compile.
    pub executable: Option<PathBuf>,
    /// The compiler's errors and warnings.
    pub messages: String,
}

/// A result for each exercise, in order.
pub fn build(folder: &Path, exercises: &[&Exercise]) -> Result<Vec<Built>> {
    let output = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()))
        .args(["build", "--workspace", "--keep-going", "--message-format=json"])
        .args(exercises.iter().flat_map(|exercise| ["--bin", &exercise.program]))
        .current_dir(folder)
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| format!("cannot run cargo: {error}"))?;
    let events: Vec<Value> =
        Deserializer::from_slice(&output.stdout).into_iter().collect::<serde_json::Result<_>>()?;

    let built = |exercise: &&Exercise| {
        let is_own = |target: &Value| {
            *target == exercise.program.as_str() || (exercise.is_stage() && target == PROJECT)
        };
        let own = events.iter().filter(|event| is_own(&event["target"]["name"]));
        let executable = own.clone().find_map(|event| event["executable"].as_str()).map(PathBuf::from);
        let messages: String = own.filter_map(|event| event["message"]["rendered"].as_str()).collect();
        if executable.is_none() && messages.is_empty() {
            let help = "the fault is outside the exercise; `cargo build --package checks` shows it";
            return Err(format!("cargo did not get as far as {}\n  help: {help}", exercise.file()).into());
        }
        Ok(Built { executable, messages })
    };
    exercises.iter().map(built).collect()
}
