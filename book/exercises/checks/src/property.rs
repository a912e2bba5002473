//! Tries a property on seeded random cases, and shrinks the first that fails.
//!
//! quickcheck's own loop takes no closures and would print the raw choices, so this one drives its generator
//! and its shrinker.

use std::collections::BTreeSet;
use std::fmt;
use std::process::{ExitCode, Termination};

use quickcheck::{Arbitrary, Gen};

use crate::attempt::{Attempt, Got};
use crate::draw::{Choices, Draw};
use crate::value::labelled;

const SEED: u64 = 1;

/// How an exercise did. Returned from `main`, it prints itself.
#[derive(Debug)]
#[must_use]
pub enum Verdict {
    /// Every case was right.
    Passed {
        /// How many cases were tried.
        cases: usize,
        /// How many different answers they called for. Above 1, no constant passes.
        answers: usize,
    },
    /// The smallest failing input that was found, what was expected, and what came.
    Failed(String),
    /// The place of a `todo!()` that was reached.
    Todo(String),
}

impl Verdict {
    /// Whether every case was right.
    pub fn is_passed(&self) -> bool {
        matches!(self, Verdict::Passed { .. })
    }

    /// This verdict unless it is a pass, and otherwise the next, with their counts added up.
    pub fn and(self, next: impl FnOnce() -> Verdict) -> Verdict {
        let Verdict::Passed { cases, answers } = self else { return self };
        match next() {
            Verdict::Passed { cases: more, answers: others } => {
                Verdict::Passed { cases: cases + more, answers: answers + others }
            }
            verdict => verdict,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Verdict::Passed { cases: 1, .. } => write!(f, "Passed all that was asked."),
            Verdict::Passed { cases, .. } => write!(f, "Passed all {cases} cases."),
            Verdict::Failed(report) => write!(f, "Not yet. Here is what fails:\n\n{report}"),
            Verdict::Todo(place) => write!(f, "To do: replace the todo!() at {place}"),
        }
    }
}

impl Termination for Verdict {
    fn report(self) -> ExitCode {
        println!("{self}");
        if self.is_passed() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }
}

/// Tries `property` on a hundred cases.
pub fn for_all(property: impl Fn(&mut Draw) -> Attempt) -> Verdict {
    for_cases(100, property)
}

/// For a property that is slow, and so can afford fewer cases.
pub fn for_cases(cases: usize, property: impl Fn(&mut Draw) -> Attempt) -> Verdict {
    let run = |choices: &Choices| {
        let mut draw = Draw::new(choices);
        let attempt = property(&mut draw);
        Case { choices: draw.taken, inputs: draw.inputs, attempt }
    };
    let (mut generator, mut answers) = (Gen::from_size_and_seed(100, SEED), BTreeSet::new());
    for _ in 0..cases {
        let case = run(&Choices::arbitrary(&mut generator));
        match case.attempt.got {
            Got::Right => answers.insert(case.attempt.expected),
            Got::Todo(place) => return Verdict::Todo(place),
            Got::Wrong(_) => return Verdict::Failed(shrunk(case, run).to_string()),
        };
    }
    Verdict::Passed { cases, answers: answers.len() }
}

struct Case {
    choices: Choices,
    inputs: Vec<(&'static str, String)>,
    attempt: Attempt,
}

fn shrunk(mut case: Case, run: impl Fn(&Choices) -> Case) -> Case {
    // A list that was cut short is filled up with zeros again, so not every candidate is simpler.
    let is_progress = |next: &Case, case: &Case| {
        matches!(next.attempt.got, Got::Wrong(_)) && next.choices.is_simpler_than(&case.choices)
    };
    while let Some(next) = case.choices.shrink().map(|less| run(&less)).find(|next| is_progress(next, &case))
    {
        case = next;
    }
    // Run last, so that whatever the reader's code prints for this case stands just above the report.
    // With nothing simpler to try, it was the last already.
    if case.choices.shrink().next().is_some() {
        run(&case.choices);
    }
    case
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.inputs.iter().map(|(name, _)| name.len()).fold("expected".len(), usize::max);
        let row = |name: &str, text: &str| labelled(&format!("  {name:>width$}  "), text);
        for (name, value) in &self.inputs {
            writeln!(f, "{}", row(name, value))?;
        }
        write!(f, "\n{}", row("expected", &self.attempt.expected))?;
        match &self.attempt.got {
            Got::Wrong(got) => write!(f, "\n{}", row("got", got)),
            Got::Right | Got::Todo(_) => Ok(()),
        }
    }
}
