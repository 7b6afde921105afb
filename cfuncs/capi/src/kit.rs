//! What it takes to build an extension: the headers, and the library to link against. The executable carries both.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

include!(concat!(env!("OUT_DIR"), "/kit.rs"));

/// The shared library that exports the API.
pub(crate) fn library() -> &'static [u8] {
    FILES[0].1
}

/// The folder that has them, once `unpack` has run. Its name changes with their contents, so it is never stale.
pub fn folder_in(cache: &Path) -> PathBuf {
    cache.join(format!("kit-{DIGEST}"))
}

/// Writes them, unless they are there. A folder appears whole or not at all, so builds may run side by side.
pub fn unpack(folder: &Path) -> io::Result<()> {
    let cache = folder.parent().unwrap_or(folder);
    DirBuilder::new().recursive(true).mode(0o700).create(cache)?;
    // SAFETY: the call takes nothing, and cannot fail.
    if fs::symlink_metadata(cache)?.uid() != unsafe { libc::geteuid() } {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    if folder.is_dir() {
        return Ok(());
    }
    let draft = folder.with_extension(std::process::id().to_string());
    for (name, contents) in FILES {
        let path = draft.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&draft))?;
        fs::write(path, contents)?;
    }
    match fs::rename(&draft, folder) {
        Err(_) if folder.is_dir() => fs::remove_dir_all(draft),
        outcome => outcome,
    }
}
