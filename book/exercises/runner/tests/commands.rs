//! The commands, on a small course with one exercise in each state.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

const PROGRAMS: [(&str, &str); 8] = [
    ("01a_done", r#"fn main() { println!("Passed all 3 cases.") }"#),
    ("01b_broken", "fn main() { nonsense }"),
    ("01c_endless", r#"fn main() { loop { println!("again") } }"#),
    ("02a_open", r#"fn main() { println!("To do: replace the todo!()"); std::process::exit(1) }"#),
    ("02b_wrong", r#"fn main() { println!("Not yet. \"quoted\""); std::process::exit(1) }"#),
    ("02c_unchecked", "fn main() {}"),
    ("02d_bottomless", "#[allow(unconditional_recursion)] fn main() { main() }"),
    ("03a_chatty", r#"fn main() { println!("{}\nPassed all 3 cases.", "é".repeat(100_000)) }"#),
];
const MANIFEST: &str = "[package]\nname = 'course'\nedition = '2024'\n[workspace]\n";
const HINTS: &str = "### 1a\nsrc/bin/01a_done.rs\n<summary>Hint 1</summary>Not this.</details>\n\
    ### 1b\nsrc/bin/01b_broken.rs\n<summary>Hint 1</summary>First.</details><summary>Hint 2</summary>Second.</details>";

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn course(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let write = |path: &str, text: &str| write(&folder.join(path), text);
    write("Cargo.toml", MANIFEST);
    write("hints/01.md", HINTS);
    PROGRAMS.iter().for_each(|(program, code)| write(&format!("src/bin/{program}.rs"), code));
    folder
}

/// The exit code, and what was printed to standard output and to standard error.
fn runner(folder: &Path, words: &str) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_runner"));
    command.args(words.split(' ')).current_dir(folder).env("CARGO_TARGET_DIR", folder.join("target"));
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

#[test]
fn progress_reports_every_exercise_whatever_the_others_do() {
    let folder = course("progress");
    let report: Value = serde_json::from_str(&runner(&folder, "progress --json --limit 2").1).unwrap();
    let field = |name: &str| -> Vec<&str> {
        report["exercises"].as_array().unwrap().iter().map(|it| it[name].as_str().unwrap()).collect()
    };
    let statuses =
        ["passed", "does not compile", "timed out", "todo", "failed", "failed", "failed", "passed"];
    assert_eq!(field("status"), statuses);
    let clues =
        ["Passed", "`nonsense`", "after 2 s", "To do", "\"quoted\"", "not run", "base case", "not shown"];
    for (output, clue) in field("output").into_iter().zip(clues) {
        assert!(output.contains(clue) && output.len() < 7000, "{clue}: {output}");
    }
    assert_eq!([&report["passed"], &report["total"]], [2, 8]);
    assert_eq!(report["next"], "broken");

    let (code, table, _) = runner(&folder, "progress --limit 2");
    assert_eq!(code, 0);
    for part in
        ["[x] done", "[ ] open", "[!] endless (timed out)", "2 of 8 passed", "`cargo exercise broken`"]
    {
        assert!(table.contains(part), "{part}: {table}");
    }
}

#[test]
fn one_exercise_is_checked_by_any_of_its_names() {
    let folder = course("exercise");
    let passing = ["done", "01a", "1a", "01a_done"].map(|name| (name, 0));
    for (name, code) in passing.into_iter().chain([("broken", 1), ("open", 1), ("wrong", 1)]) {
        assert_eq!(runner(&folder, &format!("exercise {name}")).0, code, "{name}");
    }
    assert!(runner(&folder.join("src"), "exercise endless --limit 0.1").1.contains("Stopped after 0.1 s"));
}

#[test]
fn hints_come_one_at_a_time() {
    let folder = course("hints");
    assert_eq!(runner(&folder, "hint broken").1, "First.\n\nFor another: cargo hint broken 2\n");
    assert!(runner(&folder, "hint broken 2").1.starts_with("Second.\n\nThat was the last."));
}

#[test]
fn mistakes_are_refused_with_their_cause() {
    let folder = course("mistakes");
    fs::write(folder.join("Cargo.toml"), "not a manifest").unwrap();
    for (words, cause) in [
        ("exercise", "cargo exercise NAME"),
        ("exercise nothing", "no exercise is called \"nothing\""),
        ("hint broken 3", "has hints 1 to 2"),
        ("hint broken 0", "has hints 1 to 2"),
        ("progress --limit", "seconds above 0"),
        ("progress --limit 0", "seconds above 0"),
        ("progress --limit -1", "seconds above 0"),
        ("progress --limit inf", "seconds above 0"),
        ("progress --json", "the fault is outside the exercise"),
    ] {
        let (code, printed, error) = runner(&folder, words);
        assert!(code == 2 && printed.is_empty() && error.contains(cause), "{words}: {error}");
    }
}

/// A repository with one exercise, one stage, and their solutions.
fn repository(name: &str) -> PathBuf {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    if root.exists() {
        fs::remove_dir_all(&root).unwrap();
    }
    let folder = root.join("book/exercises");
    let package = |name: &str| format!("[package]\nname = '{name}'\nedition = '2024'\n");
    let passes = r#"fn main() { println!("Passed all 3 cases.") } // todo!()"#;
    for (path, text) in [
        ("Cargo.toml", format!("{MANIFEST}members = [\"project\", \"proof\", \"stages\"]")),
        (
            "hints/project.md",
            "### 1\nproject/src/tensor.rs\n<summary>Hint 1</summary>Recur.</details>".into(),
        ),
        ("src/bin/01a_done.rs", passes.into()),
        ("solutions/01a_done.rs", "the answer".into()),
        ("solutions/project/tensor.rs", "the answer".into()),
        ("proof/Cargo.toml", package("proof")),
        ("proof/src/lib.rs", String::new()),
        ("project/Cargo.toml", package("tiny")),
        ("project/src/lib.rs", "pub mod tensor;".into()),
        ("project/src/tensor.rs", "// todo!()".into()),
        ("stages/Cargo.toml", package("stages") + "[dependencies]\ntiny.path = '../project'"),
        ("stages/src/bin/p01_tensor.rs", passes.into()),
    ] {
        write(&folder.join(path), &text);
    }
    for words in [["init", "--quiet"], ["add", "."]] {
        assert!(Command::new("git").args(words).current_dir(&root).status().unwrap().success());
    }
    folder
}

#[test]
fn a_project_that_does_not_compile_stops_only_its_stages() {
    let folder = repository("project");
    for name in ["tensor", "p1", "p01"] {
        assert!(
            runner(&folder, &format!("exercise {name}")).1.contains("solutions/project/tensor.rs"),
            "{name}"
        );
    }
    assert!(runner(&folder.join("stages"), "hint p1").1.starts_with("Recur."));

    write(&folder.join("project/src/tensor.rs"), "pub fn f() { nonsense }");
    assert!(runner(&folder, "exercise p1").1.contains("`nonsense`"));
    let table = runner(&folder, "progress").1;
    for part in ["[x] done", "[!] tensor (does not compile)", "edit project/src/tensor.rs"] {
        assert!(table.contains(part), "{part}: {table}");
    }
}

#[test]
fn a_handout_works_and_holds_no_solution() {
    let folder = repository("handout");
    write(&folder.join("marks.txt"), "private");
    assert_eq!(runner(&folder, "handout ../../copy").0, 0);

    let copy = folder.join("../../copy/book/exercises");
    for withheld in ["solutions", "proof", "marks.txt", "../../.git"] {
        assert!(folder.join(withheld).exists() && !copy.join(withheld).exists(), "{withheld}");
    }
    for words in ["exercise done", "exercise p1", "hint p1"] {
        let (code, printed, error) = runner(&copy, words);
        assert!(code == 0 && !printed.contains("solutions"), "{words}: {printed}{error}");
    }

    assert!(runner(&folder, "handout ../../copy").2.contains("exists already"));
    write(&folder.join("project/src/tensor.rs"), "// solved");
    assert!(runner(&folder, "handout ../../other").2.contains("project/src/tensor.rs has been solved"));
    assert!(!folder.join("../../other").exists());
}
