//! The exercises on disk, and their hints.

use std::fs;
use std::path::PathBuf;

use crate::Result;

/// The program `src/bin/01a_rank.rs` has the id `01a`, the chapter `01` and the name `rank`.
pub struct Exercise {
    pub program: String,
    pub id: String,
    pub chapter: String,
    pub name: String,
}

impl Exercise {
    fn of(file_name: &str) -> Option<Exercise> {
        let program = file_name.strip_suffix(".rs")?;
        let (id, name) = program.split_once('_')?;
        let chapter = id.get(..2).filter(|chapter| chapter.bytes().all(|byte| byte.is_ascii_digit()))?;
        Some(Exercise { program: program.into(), id: id.into(), chapter: chapter.into(), name: name.into() })
    }

    pub fn file(&self) -> String {
        format!("src/bin/{}.rs", self.program)
    }
}

pub struct Course {
    pub folder: PathBuf,
    /// In the order of the book.
    pub exercises: Vec<Exercise>,
}

impl Course {
    /// The course in the current folder, or in one above it.
    pub fn here() -> Result<Course> {
        let here = std::env::current_dir()?;
        let folder = here.ancestors().find(|folder| folder.join("src/bin").is_dir());
        let folder = folder.ok_or("there are no exercises here\n  help: run this in book/exercises")?;
        let mut exercises = Vec::new();
        for entry in fs::read_dir(folder.join("src/bin"))? {
            exercises.extend(Exercise::of(&entry?.file_name().to_string_lossy()));
        }
        exercises.sort_by(|a, b| a.program.cmp(&b.program));
        Ok(Course { folder: folder.into(), exercises })
    }

    /// The exercise with this name, id, or both. The book writes the id `01a` as `1a`.
    pub fn find(&self, wanted: &str) -> Result<&Exercise> {
        let is_wanted =
            |it: &&Exercise| [&it.name, &it.id, it.id.trim_start_matches('0'), &it.program].contains(&wanted);
        let unknown = || format!("no exercise is called {wanted:?}\n  help: `cargo progress` lists them");
        Ok(self.exercises.iter().find(is_wanted).ok_or_else(unknown)?)
    }

    /// The hints that the book folds away under the exercise's listing.
    pub fn hints(&self, exercise: &Exercise) -> Result<Vec<String>> {
        let path = self.folder.join(format!("hints/{}.md", exercise.chapter));
        let page = fs::read_to_string(&path).map_err(|error| format!("{}: {error}", path.display()))?;
        let section =
            page.split("### ").find(|section| section.contains(&exercise.file())).unwrap_or_default();
        let hints = section.split("</summary>").skip(1).filter_map(|rest| rest.split_once("</details>"));
        Ok(hints.map(|(hint, _)| hint.trim().to_owned()).collect())
    }
}
