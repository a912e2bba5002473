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

fn course(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let write = |path: &str, text: &str| {
        fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
        fs::write(folder.join(path), text).unwrap();
    };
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
