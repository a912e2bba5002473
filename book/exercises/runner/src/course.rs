//! The exercises on disk, and their hints.

use std::fs;
use std::path::PathBuf;

use crate::Result;

/// Where the checks of the project's stages are.
const STAGES: &str = "stages/src/bin";

/// The program `src/bin/01a_rank.rs` has the id `01a`, the chapter `01` and the name `rank`.
/// The stage `p01_tensor.rs` has the id `p01` and the chapter `project`.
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
        let chapter = match id.as_bytes() {
            [b'p', b'0'..=b'9', b'0'..=b'9'] => "project",
            [b'0'..=b'9', b'0'..=b'9', ..] => &id[..2],
            _ => return None,
        };
        Some(Exercise { program: program.into(), id: id.into(), chapter: chapter.into(), name: name.into() })
    }

    pub fn is_stage(&self) -> bool {
        self.chapter == "project"
    }

    /// The file that the reader edits.
    pub fn file(&self) -> String {
        if self.is_stage() {
            format!("project/src/{}.rs", self.name)
        } else {
            format!("src/bin/{}.rs", self.program)
        }
    }

    /// The book writes `01a` as `1a`, and `p01` as `p1`.
    fn short_id(&self) -> String {
        self.id.trim_start_matches('0').replace("p0", "p")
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
        let folder = here.ancestors().find(|folder| folder.join("hints").is_dir());
        let folder = folder.ok_or("there are no exercises here\n  help: run this in book/exercises")?;
        let mut exercises = Vec::new();
        for programs in
            ["src/bin", STAGES].map(|programs| folder.join(programs)).iter().filter(|it| it.is_dir())
        {
            for entry in fs::read_dir(programs)? {
                exercises.extend(Exercise::of(&entry?.file_name().to_string_lossy()));
            }
        }
        exercises.sort_by(|a, b| a.program.cmp(&b.program));
        Ok(Course { folder: folder.into(), exercises })
    }

    /// The exercise with this name, id, or both.
    pub fn find(&self, wanted: &str) -> Result<&Exercise> {
        let is_wanted = |it: &&Exercise| {
            [&it.name, &it.id, &it.short_id(), &it.program].iter().any(|known| *known == wanted)
        };
        let unknown = || format!("no exercise is called {wanted:?}\n  help: `cargo progress` lists them");
        Ok(self.exercises.iter().find(is_wanted).ok_or_else(unknown)?)
    }

    /// The file with its solution, which a handout does not have.
    pub fn solution(&self, exercise: &Exercise) -> Option<String> {
        let name =
            if exercise.is_stage() { format!("project/{}", exercise.name) } else { exercise.program.clone() };
        Some(format!("solutions/{name}.rs")).filter(|file| self.folder.join(file).is_file())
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
