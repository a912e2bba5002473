//! A save replaces a file whole, or not at all.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use little_tensor::io;
use little_tensor::prelude::*;

use super::scratch::{Scratch, assert_refused};

/// Set in a copy of this program that runs one test, which then saves to this path.
const SAVE_TO: &str = "LITTLE_TENSOR_TEST_SAVE_TO";

fn theta(revision: usize) -> Vec<Tensor> {
    vec![Tensor::full([100_000], revision as f64); 4]
}

#[test]
fn a_save_killed_at_any_moment_leaves_a_whole_file() {
    if let Some(path) = std::env::var_os(SAVE_TO) {
        for revision in 1..10_000 {
            eprintln!("saving");
            io::save_theta(&path, &theta(revision)).unwrap();
        }
        return;
    }
    let scratch = Scratch::new();
    let path = scratch.path("theta.safetensors");
    io::save_theta(&path, &theta(0)).unwrap();
    for kill in 0..40 {
        let mut saver = Command::new(std::env::current_exe().unwrap())
            .args(["a_save_killed_at_any_moment", "--nocapture"])
            .env(SAVE_TO, &path)
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(saver.stderr.take().unwrap()).lines();
        assert_eq!(lines.nth(kill % 2).unwrap().unwrap(), "saving");
        std::thread::sleep(Duration::from_micros(kill as u64 * 7919 % 10_000));
        saver.kill().unwrap();
        saver.wait().unwrap();
        let loaded = io::load_theta(&path).unwrap();
        assert!(loaded == theta(loaded[0].tref(0).item() as usize));
    }
}

#[cfg(unix)]
#[test]
fn a_save_that_runs_out_of_room_leaves_the_old_file_and_nothing_else() {
    if let Some(path) = std::env::var_os(SAVE_TO) {
        let (t, path) = (Key::new(1).normal([100_000]), std::path::Path::new(&path));
        let saved = match path.extension().unwrap().to_str() {
            Some("npz" | "safetensors") => io::save_named(path, [("t", t)]),
            _ => io::save(path, &t),
        };
        return assert_refused(saved, &["room on the disk"]);
    }
    for name in ["t.npy", "t.idx.gz", "t.csv", "t.npz", "t.safetensors"] {
        let scratch = Scratch::new();
        let path = scratch.file(name, "old");
        // A cap on the size of files fails a write as a full disk does.
        let saver = Command::new("sh")
            .args(["-c", "trap '' XFSZ; ulimit -f 64; exec \"$0\" a_save_that_runs_out_of_room"])
            .arg(std::env::current_exe().unwrap())
            .env(SAVE_TO, &path)
            .output()
            .unwrap();
        assert!(String::from_utf8_lossy(&saver.stdout).contains("ok. 1 passed"), "{saver:?}");
        assert_eq!(std::fs::read(path).unwrap(), b"old");
        assert_eq!(scratch.folder().read_dir().unwrap().count(), 1);
    }
}

#[cfg(unix)]
#[test]
fn a_save_gives_ordinary_permissions_and_keeps_old_ones_and_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let scratch = Scratch::new();
    let mode = |name| scratch.path(name).metadata().unwrap().permissions().mode() & 0o777;
    let set_mode =
        |mode| std::fs::set_permissions(scratch.path("t.npy"), PermissionsExt::from_mode(mode)).unwrap();
    scratch.file("ordinary", "");
    io::save(scratch.path("t.npy"), &tensor![1]).unwrap();
    assert_eq!(mode("t.npy"), mode("ordinary"));

    set_mode(0o640);
    symlink("t.npy", scratch.path("latest.npy")).unwrap();
    io::save(scratch.path("latest.npy"), &tensor![2]).unwrap();
    assert!(scratch.path("latest.npy").is_symlink());
    assert_eq!(mode("t.npy"), 0o640);

    set_mode(0o444);
    assert_refused(io::save(scratch.path("t.npy"), &tensor![3]), &["overwritten"]);
    assert_eq!(io::load(scratch.path("t.npy")).unwrap(), tensor![2]);
}

#[cfg(unix)]
#[test]
fn a_save_follows_links_to_a_file_that_does_not_exist_yet() {
    let scratch = Scratch::new();
    let link = |target: &str, name| std::os::unix::fs::symlink(target, scratch.path(name)).unwrap();
    std::fs::create_dir_all(scratch.path("runs/7")).unwrap();
    link("runs/7", "current");
    link("current/best.npy", "latest.npy");
    // From the folder that really holds the link, `..` is `runs`.
    link("../kept.npy", "runs/7/best.npy");
    io::save(scratch.path("latest.npy"), &tensor![1, 2]).unwrap();
    assert_eq!(io::load(scratch.path("runs/kept.npy")).unwrap(), tensor![1, 2]);

    link("loop.npy", "loop.npy");
    link("absent/t.npy", "lost.npy");
    assert_refused(io::save(scratch.path("loop.npy"), &tensor![1]), &["loop"]);
    assert_refused(io::save(scratch.path("lost.npy"), &tensor![1]), &["folder does not exist"]);
    for name in ["latest.npy", "runs/7/best.npy", "loop.npy", "lost.npy"] {
        assert!(scratch.path(name).is_symlink(), "{name}");
    }
}

#[test]
fn every_name_that_is_saved_loads_again() {
    let scratch = Scratch::new();
    let names = ["", " ", "__MACOSX/w", "__MACOSX/._w", "w", "w.npy", "W", "a/", "/a", "../a", "a\\b", "a/b"];
    let names = names.into_iter().chain(["a\0b", "a\n\"", "é", "e\u{301}", "C:\\w", "PK\u{5}\u{6}"]);
    let named: io::OrdMap<String, Tensor> =
        names.zip(0..).map(|(name, size)| (name.to_owned(), Tensor::full([size], 0.5))).collect();
    for path in ["t.npz", "t.safetensors"].map(|name| scratch.path(name)) {
        io::save_named(&path, &named).unwrap();
        assert_eq!(io::load_named(&path).unwrap(), named);
    }
    assert_refused(io::save_named(scratch.path("t.npz"), [("w".repeat(65_532), tensor![1])]), &["too long"]);
}

#[test]
fn a_matrix_whose_first_row_looks_like_a_header_loads_again() {
    let scratch = Scratch::new();
    let years = tensor![[2019, 2020], [3, 4]].cast(DType::I64);
    let positions = Tensor::from_fn([12, 3], |at| (at[1] * (at[0] * at[1] + 1)) as i64).cast(DType::I64);
    for t in [years, positions, tensor![[400, 402, 404], [0.5, 0.7, 0.1], [0.2, 0.9, 0.3]]] {
        for path in ["t.csv", "t.tsv", "t.txt"].map(|name| scratch.path(name)) {
            io::save(&path, &t).unwrap();
            assert_eq!(io::load_as(&path, t.dtype()).unwrap(), t);
        }
    }
}
