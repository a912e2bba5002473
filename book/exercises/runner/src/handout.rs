//! A copy of the repository for students, without the solutions.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::Result;
use crate::course::Course;

/// The solutions, and what needs them.
const WITHHELD: [&str; 3] = ["book/exercises/solutions/", "book/exercises/proof/", ".ci/"];
const MANIFEST: &str = "book/exercises/Cargo.toml";

/// Copies the files that git tracks, so that no build, no history and no private file goes along.
pub fn hand_out(course: &Course, to: &Path) -> Result<String> {
    if to.exists() {
        return Err(format!("{} exists already\n  help: name a new folder", to.display()).into());
    }
    for exercise in &course.exercises {
        let file = exercise.file();
        if !fs::read_to_string(course.folder.join(&file))?.contains("todo!()") {
            return Err(format!("{file} has been solved\n  help: hand out from a fresh clone").into());
        }
    }
    let root = course.folder.join("../..");
    let files = tracked(&root)?;
    let is_given = |file: &&str| !WITHHELD.iter().any(|folder| file.starts_with(folder));
    let mut count = 0;
    for file in files.split_terminator('\0').filter(is_given).filter(|file| root.join(file).exists()) {
        let copy = to.join(file);
        let copied =
            fs::create_dir_all(copy.parent().unwrap_or(to)).and_then(|()| fs::copy(root.join(file), &copy));
        copied.map_err(|error| format!("cannot write {}: {error}", copy.display()))?;
        count += 1;
    }
    fs::write(to.join(MANIFEST), fs::read_to_string(root.join(MANIFEST))?.replace("\"proof\", ", ""))?;
    Ok(format!("Copied {count} files to {}, without the solutions.", to.display()))
}

/// The paths, each ended by a zero byte.
fn tracked(root: &Path) -> Result<String> {
    let listing = Command::new("git").args(["ls-files", "-z"]).current_dir(root).output();
    let listing = listing.map_err(|error| format!("cannot run git: {error}"))?;
    if listing.stdout.is_empty() {
        return Err("git tracks no file here\n  help: hand out from a clone of the repository".into());
    }
    Ok(String::from_utf8(listing.stdout)?)
}
