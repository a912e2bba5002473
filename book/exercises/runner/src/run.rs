//! Runs one built exercise, under a time limit.

use std::io::{self, Read};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crate::build::Built;

/// The verdict comes last, so it is the end of a flood of output that is kept.
const KEPT_BYTES: usize = 6000;
const POLL: Duration = Duration::from_millis(2);

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Passed,
    Todo,
    Failed,
    DoesNotCompile,
    TimedOut,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Status::Passed => "passed",
            Status::Todo => "todo",
            Status::Failed => "failed",
            Status::DoesNotCompile => "does not compile",
            Status::TimedOut => "timed out",
        }
    }
}

pub struct Outcome {
    pub status: Status,
    pub output: String,
    pub time: Duration,
}

pub fn run(built: &Built, limit: Duration) -> io::Result<Outcome> {
    let Some(executable) = &built.executable else {
        let output = built.messages.trim_end().into();
        return Ok(Outcome { status: Status::DoesNotCompile, output, time: Duration::ZERO });
    };
    let start = Instant::now();
    let (exit, printed) = run_until(executable, limit)?;
    let last_line = printed.lines().last().unwrap_or_default();
    let (status, remark) = match exit {
        None => {
            let seconds = limit.as_secs_f64();
            (Status::TimedOut, format!("Stopped after {seconds} s. Is there a loop that never ends?"))
        }
        Some(exit) if exit.success() && last_line.contains("Passed all") => (Status::Passed, String::new()),
        Some(exit) if exit.success() => {
            (Status::Failed, "The check did not run. Does `main` return it?".into())
        }
        Some(_) if last_line.contains("To do: ") => (Status::Todo, String::new()),
        Some(_) if printed.contains("overflowed its stack") => {
            (Status::Failed, "Is there a recursion that never reaches its base case?".into())
        }
        Some(_) => (Status::Failed, String::new()),
    };
    let output = format!("{}{printed}{remark}", built.messages).trim_end().into();
    Ok(Outcome { status, output, time: start.elapsed() })
}

/// How it ended, or `None` if it had to be killed, and what it printed.
fn run_until(executable: &Path, limit: Duration) -> io::Result<(Option<ExitStatus>, String)> {
    let (reader, writer) = io::pipe()?;
    let mut child =
        Command::new(executable).stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
    let (start, printed) = (Instant::now(), thread::spawn(|| tail(reader)));
    let exit = loop {
        if let Some(exit) = child.try_wait()? {
            break Some(exit);
        }
        if start.elapsed() >= limit {
            child.kill()?;
            child.wait()?;
            break None;
        }
        thread::sleep(POLL);
    };
    Ok((exit, printed.join().expect("reading does not panic")?))
}

fn tail(mut reader: impl Read) -> io::Result<String> {
    let (mut kept, mut dropped) = (Vec::new(), 0);
    while reader.by_ref().take(KEPT_BYTES as u64).read_to_end(&mut kept)? > 0 {
        dropped += kept.drain(..kept.len().saturating_sub(KEPT_BYTES)).len();
    }
    let notice =
        if dropped > 0 { format!("[{dropped} earlier bytes are not shown]\n") } else { String::new() };
    Ok(notice + &String::from_utf8_lossy(&kept))
}
