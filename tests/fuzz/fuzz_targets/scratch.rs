//! The file that holds one input.

use std::path::PathBuf;

/// Calls `read` with the path of a file that holds `bytes`, and whose name ends with `ending`.
pub fn with_file(ending: &str, bytes: &[u8], read: impl FnOnce(&PathBuf)) {
    let path = std::env::temp_dir().join(format!("little-tensor-fuzz-{}{ending}", std::process::id()));
    std::fs::write(&path, bytes).unwrap();
    read(&path);
    std::fs::remove_file(path).unwrap();
}
