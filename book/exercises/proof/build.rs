//! Makes every exercise, every stage and every solution a module of the one test program, which links only once.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// An unsolved exercise may leave things unused.
const UNUSED: &str = "#[allow(dead_code, unused_imports, unused_variables)]";

fn main() -> io::Result<()> {
    let mut code = String::new();
    // Cargo passes this on to the tests, so the checks of training get the same data at each run.
    println!("cargo::rustc-env=CHECK_SEED=1");
    code += &module(&format!("{UNUSED} mod given"), "../src/bin")?;
    code += &module("mod solved", "../solutions")?;
    code += &stages()?;
    fs::write(Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("programs.rs"), code)
}

fn programs(folder: &str) -> io::Result<Vec<PathBuf>> {
    println!("cargo::rerun-if-changed={folder}");
    let entries = fs::read_dir(fs::canonicalize(folder)?)?;
    let mut paths: Vec<PathBuf> = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "rs"));
    paths.sort();
    Ok(paths)
}

/// A module with a child `e01a_rank` for each file `01a_rank.rs`, and `ALL`, which lists their `main`s.
fn module(head: &str, folder: &str) -> io::Result<String> {
    let (mut children, mut all) = (String::new(), String::new());
    for path in programs(folder)? {
        let program = path.file_stem().expect("it has an extension").display();
        children += &format!("#[path = {path:?}] pub mod e{program};\n");
        all += &format!("(\"{program}\", e{program}::main),\n");
    }
    Ok(format!("{head} {{\n{children}pub const ALL: &[super::Program] = &[\n{all}];\n}}\n"))
}

/// `GIVEN_STAGES` runs each check with only the earlier stages solved, and `SOLVED_STAGES` with all of them solved.
fn stages() -> io::Result<String> {
    println!("cargo::rerun-if-changed=../project/src\ncargo::rerun-if-changed=../stages/src");
    let child = |folder: &str, name: &str| {
        io::Result::Ok(format!(
            "#[path = {:?}] pub mod {name};\n",
            fs::canonicalize(format!("../{folder}/{name}.rs"))?
        ))
    };
    // The checks name `tiny` and `stages` as crates. Here they are modules, which a last line brings in.
    let bridge = fs::read_to_string("../stages/src/lib.rs")?;
    let project = |name: &str, modules: &str, checks: &str| {
        format!(
            "mod {name} {{\npub mod tiny {{\n{modules}}}\nmod stages {{\n{bridge}use super::tiny;\n}}\n{checks}}}\n"
        )
    };
    let mut modules = child("project/src", "key")? + &child("project/src", "number")?;
    let (mut code, mut checks, mut given, mut solved) =
        (String::new(), String::new(), String::new(), String::new());
    for path in programs("../stages/src/bin")? {
        let program = path.file_stem().expect("it has an extension").to_string_lossy();
        let (name, text) = (&program[4..], fs::read_to_string(&path)?);
        let check = format!("pub mod {program} {{\n{text}{UNUSED} use super::{{stages, tiny}};\n}}\n");
        let so_far = modules.clone() + &child("project/src", name)?;
        code += &format!("{UNUSED} {}", project(&format!("before_{name}"), &so_far, &check));
        modules += &child("solutions/project", name)?;
        checks += &check;
        given += &format!("(\"{program}\", before_{name}::{program}::main),\n");
        solved += &format!("(\"{program}\", finished::{program}::main),\n");
    }
    code += &project("finished", &modules, &checks);
    Ok(format!(
        "{code}const GIVEN_STAGES: &[Program] = &[\n{given}];\nconst SOLVED_STAGES: &[Program] = &[\n{solved}];\n"
    ))
}
