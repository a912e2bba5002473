//! Makes every exercise and every solution a module of the one test program, which links only once.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let mut code = String::new();
    // As in the package of exercises, an unsolved one may leave things unused.
    code += &module("#[allow(dead_code, unused_imports, unused_variables)] mod given", "../src/bin")?;
    code += &module("mod solved", "../solutions")?;
    fs::write(Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("programs.rs"), code)
}

/// A module with a child `e01a_rank` for each file `01a_rank.rs`, and `ALL`, which lists their `main`s.
fn module(head: &str, folder: &str) -> io::Result<String> {
    println!("cargo::rerun-if-changed={folder}");
    let entries = fs::read_dir(fs::canonicalize(folder)?)?;
    let mut paths: Vec<PathBuf> = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "rs"));
    paths.sort();
    let (mut children, mut all) = (String::new(), String::new());
    for path in &paths {
        let program = path.file_stem().expect("it has an extension").display();
        children += &format!("#[path = {path:?}] pub mod e{program};\n");
        all += &format!("(\"{program}\", e{program}::main),\n");
    }
    Ok(format!("{head} {{\n{children}pub const ALL: &[super::Program] = &[\n{all}];\n}}\n"))
}
