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
