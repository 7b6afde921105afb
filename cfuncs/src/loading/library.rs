//! The libraries that are built into the executable, for `require` to find after the load path.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use lazuli_interp::{Cx, Extension, Result, Trace};

/// Where they seem to be.
pub const FOLDER: &str = "<internal:lib>";

/// Defines the native classes of a file, just before its source runs.
pub type Define = fn(&mut Cx) -> Result<()>;

/// When a copy that the user has is loaded in place of the built-in library.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Precedence {
    /// It is pure Ruby. The user's copy wins if it is named, or is no older.
    Fallback,
    /// It is faster than the original. The user's copy wins only if another version is named.
    Preferred,
    /// The original has a native half or is part of the VM, so no copy of it could run.
    Always,
}

/// A library that another crate builds in.
#[derive(Clone, Copy)]
pub struct Library {
    /// The name of its gem, with `_` for `-`.
    pub name: &'static str,
    /// The release that it follows.
    pub version: &'static str,
    pub precedence: Precedence,
    /// Each file's name as it is required, without `.rb`, and its source.
    pub files: &'static [(&'static str, &'static str)],
    /// The files that have a native half.
    pub natives: &'static [(&'static str, Define)],
}

/// One file of a library.
#[derive(Clone, Copy)]
pub struct File {
    pub library: &'static Library,
    pub source: &'static str,
    pub define: Option<Define>,
}

impl File {
    /// Whether it stands in for C, and so is compiled like the core library.
    pub fn is_builtin(&self) -> bool {
        self.source.starts_with("# builtin: true\n")
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The file is about to be loaded, so its gem comes into use.
    Use,
    /// Nothing may change.
    Look,
}

/// Looks for a file among the libraries that the user has installed. Given the built-in file of that name, it gives
/// the user's only if that one wins.
pub type Finder = fn(&mut Cx, &Path, Option<File>, Purpose) -> Option<PathBuf>;

#[derive(Default, Trace)]
struct Offered {
    #[trace(unsafe_skip)]
    libraries: Cell<&'static [Library]>,
    #[trace(unsafe_skip)]
    finder: Cell<Option<Finder>>,
}

impl Extension for Offered {}

/// Lets `require` find these, and whatever the finder does.
pub fn offer(cx: &Cx, libraries: &'static [Library], finder: Finder) {
    cx.state::<Offered>().libraries.set(libraries);
    cx.state::<Offered>().finder.set(Some(finder));
}

/// The library that stands for a gem.
pub fn for_gem(cx: &Cx, gem: &str) -> Option<&'static Library> {
    let name = gem.replace('-', "_");
    cx.state::<Offered>().libraries.get().iter().find(|library| library.name == name)
}

pub(super) fn find_installed(cx: &mut Cx, file: &Path, built_in: Option<File>, purpose: Purpose) -> Option<PathBuf> {
    cx.state::<Offered>().finder.get()?(cx, file, built_in, purpose)
}

/// The file at a path that starts with [`FOLDER`].
pub fn find(cx: &Cx, path: &Path) -> Option<File> {
    let wanted = path.to_str()?.strip_prefix(FOLDER)?.strip_prefix('/')?.strip_suffix(".rb")?;
    cx.state::<Offered>().libraries.get().iter().find_map(|library| {
        let &(_, source) = library.files.iter().find(|(name, _)| *name == wanted)?;
        let define = library.natives.iter().find(|(name, _)| *name == wanted).map(|&(_, define)| define);
        Some(File { library, source, define })
    })
}
