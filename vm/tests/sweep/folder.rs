//! The only files that calls get.

use std::cell::Cell;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

/// A folder for one child process. It is removed when the test drops it.
pub struct Folder {
    pub path: PathBuf,
    fillings: Cell<usize>,
}

/// Calls may have taken the rights to a folder away.
fn remove(path: &Path) -> io::Result<()> {
    if !path.symlink_metadata()?.is_dir() {
        return fs::remove_file(path);
    }
    fs::set_permissions(path, Permissions::from_mode(0o700))?;
    path.read_dir()?.try_for_each(|entry| remove(&entry?.path()))?;
    fs::remove_dir(path)
}

impl Folder {
    pub fn new(number: usize) -> Folder {
        let path = std::env::temp_dir().join(format!("lazuli-sweep-{}-{number}", std::process::id()));
        fs::create_dir(&path).expect("the folder can be made");
        Folder { path, fillings: Cell::new(0) }
    }

    /// Moves this process to a new subfolder with the sample files. So even `..` is the test's own.
    pub fn refill(&self) {
        let place = self.path.join(self.fillings.replace(self.fillings.get() + 1).to_string());
        // SAFETY: the call takes only a number.
        unsafe { libc::umask(0o022) };
        let fill = || {
            fs::create_dir_all(place.join("folder"))?;
            std::env::set_current_dir(&place)?;
            ["file", "folder/inner", "script.rb"].iter().try_for_each(|name| fs::write(name, "1\n:é\n"))?;
            symlink("file", "link").and_then(|()| symlink("circle", "circle"))
        };
        fill().expect("the sample files can be made");
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        _ = remove(&self.path);
    }
}
