//! The commands behind `cargo exercise`, `cargo hint`, `cargo progress` and `cargo handout`.

mod build;
mod course;
mod handout;
mod progress;
mod run;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use build::build;
use course::Course;
use handout::hand_out;
use progress::Progress;
use run::{Status, run};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "\
cargo exercise NAME [--limit SECONDS]      check one exercise
cargo hint NAME [NUMBER]                   show its first hint, or a later one
cargo progress [--json] [--limit SECONDS]  check them all, and name the next
cargo handout FOLDER                       copy the repository, without the solutions";

const DEFAULT_LIMIT: Duration = Duration::from_secs(10);

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args_os().skip(1).map(|it| it.to_string_lossy().into()).collect();
    let printed = command(arguments.iter().map(String::as_str).collect()).and_then(|(text, code)| {
        writeln!(io::stdout(), "{text}")?;
        Ok(code)
    });
    printed.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}

/// What to print, and how to exit.
fn command(mut words: Vec<&str>) -> Result<(String, ExitCode)> {
    let limit = take_limit(&mut words)?;
    let text = match words[..] {
        [.., "--help" | "-h"] => USAGE.into(),
        ["exercise", name] => return exercise(&Course::here()?, name, limit),
        ["hint", name] => hint(&Course::here()?, name, "1")?,
        ["hint", name, number] => hint(&Course::here()?, name, number)?,
        ["progress"] => progress(&Course::here()?, limit)?.table(),
        ["progress", "--json"] => progress(&Course::here()?, limit)?.json(),
        ["handout", folder] => hand_out(&Course::here()?, Path::new(folder))?,
        _ => return Err(format!("`cargo {}` is none of these:\n{USAGE}", words.join(" ")).into()),
    };
    Ok((text, ExitCode::SUCCESS))
}

fn take_limit(words: &mut Vec<&str>) -> Result<Duration> {
    let Some(at) = words.iter().position(|word| *word == "--limit") else { return Ok(DEFAULT_LIMIT) };
    let seconds = words.drain(at..words.len().min(at + 2)).nth(1).unwrap_or_default();
    let limit = seconds.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let refusal = || format!("--limit takes a number of seconds above 0, not {seconds:?}");
    Ok(limit.filter(|limit| !limit.is_zero()).ok_or_else(refusal)?)
}

fn exercise(course: &Course, name: &str, limit: Duration) -> Result<(String, ExitCode)> {
    let exercise = course.find(name)?;
    let outcome = run(&build(&course.folder, &[exercise])?[0], limit)?;
    let (advice, code) = match outcome.status {
        Status::Passed => {
            let advice = course.solution(exercise).map(|file| format!("Compare yours with {file}."));
            (advice.unwrap_or("For the next: cargo progress".into()), ExitCode::SUCCESS)
        }
        _ => (format!("For a hint: cargo hint {}", exercise.name), ExitCode::FAILURE),
    };
    Ok((format!("\n{}\n\n{advice}", outcome.output), code))
}

fn hint(course: &Course, name: &str, number: &str) -> Result<String> {
    let exercise = course.find(name)?;
    let (hints, name) = (course.hints(exercise)?, &exercise.name);
    let known = number.parse().ok().filter(|number| (1..=hints.len()).contains(number));
    let number = known.ok_or_else(|| format!("{name} has hints 1 to {}, not {number:?}", hints.len()))?;
    let further = if number < hints.len() {
        format!("For another: cargo hint {name} {}", number + 1)
    } else {
        let solution = course.solution(exercise).map(|file| format!(" The solution is {file}."));
        format!("That was the last.{}", solution.unwrap_or_default())
    };
    Ok(format!("{}\n\n{further}", hints[number - 1]))
}

fn progress(course: &Course, limit: Duration) -> Result<Progress<'_>> {
    let exercises: Vec<_> = course.exercises.iter().collect();
    let built = build(&course.folder, &exercises)?;
    let outcomes: Vec<_> = built.iter().map(|built| run(built, limit)).collect::<io::Result<_>>()?;
    Ok(Progress(exercises.into_iter().zip(outcomes).collect()))
}
