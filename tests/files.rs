//! Files in and out. Set `SAMPLE_FILES_DIR` to check another folder's `expected.json` in place of `tests/files`.

// Without the path, rustfmt looks for the module among the samples.
#[path = "io/mod.rs"]
mod io;
