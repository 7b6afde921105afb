//! Finds a library's Ruby files in the source tree. The build script uses this too.

use std::path::{Path, PathBuf};

/// Each Ruby file under `library`, with the name that it is required by.
pub fn ruby_files(library: &Path) -> Vec<(String, PathBuf)> {
    let (mut files, mut folders) = (Vec::new(), vec![library.to_path_buf()]);
    while let Some(folder) = folders.pop() {
        for path in folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
            let inside = path.strip_prefix(library).unwrap_or(&path).to_string_lossy().into_owned();
            if let Some(name) = inside.strip_suffix(".rb") {
                files.push((name.to_owned(), path));
            } else if path.is_dir() {
                folders.push(path);
            }
        }
    }
    files.sort();
    files
}
