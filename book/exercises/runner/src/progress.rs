//! How far the reader has come: as a table, or as JSON.

use serde_json::json;

use crate::course::Exercise;
use crate::run::{Outcome, Status};

pub struct Progress<'a>(pub Vec<(&'a Exercise, Outcome)>);

impl Progress<'_> {
    fn passed(&self) -> usize {
        self.0.iter().filter(|(_, outcome)| outcome.status == Status::Passed).count()
    }

    fn next(&self) -> Option<&Exercise> {
        self.0.iter().find(|(_, outcome)| outcome.status != Status::Passed).map(|(exercise, _)| *exercise)
    }

    /// A line for each chapter, and a few for the project.
    pub fn table(&self) -> String {
        let cell = |(exercise, outcome): &(&Exercise, Outcome)| match outcome.status {
            Status::Passed => format!("[x] {}", exercise.name),
            Status::Todo => format!("[ ] {}", exercise.name),
            status => format!("[!] {} ({})", exercise.name, status.name()),
        };
        let line = |chapter: &[(&Exercise, Outcome)]| {
            let cells: Vec<_> = chapter.iter().map(|row| format!("{:22}", cell(row))).collect();
            let label = if chapter[0].0.is_stage() { " p" } else { &chapter[0].0.chapter };
            cells
                .chunks(4)
                .map(|cells| format!("{label}  {}\n", cells.join(" ").trim_end()))
                .collect::<String>()
        };
        let lines: String = self.0.chunk_by(|(a, _), (b, _)| a.chapter == b.chapter).map(line).collect();
        let next = self.next().map_or("That is all of them.".into(), |next| {
            format!("Next: edit {}, then run `cargo exercise {}`.", next.file(), next.name)
        });
        format!("{lines}\n{} of {} passed. {next}", self.passed(), self.0.len())
    }

    pub fn json(&self) -> String {
        let exercises = self.0.iter().map(|(exercise, outcome)| {
            json!({
                "id": exercise.id,
                "name": exercise.name,
                "file": exercise.file(),
                "status": outcome.status.name(),
                "seconds": outcome.time.as_millis() as f64 / 1000.0,
                "output": outcome.output,
            })
        });
        let report = json!({
            "passed": self.passed(),
            "total": self.0.len(),
            "next": self.next().map(|next| &next.name),
            "exercises": exercises.collect::<Vec<_>>(),
        });
        format!("{report:#}")
    }
}
