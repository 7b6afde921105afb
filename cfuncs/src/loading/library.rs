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
    /// The original has a native half or is part of the VM. No copy of it is ever built or loaded.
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

/// How a folder on the load path is searched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FolderKind {
    Plain,
    /// It belongs to an installed gem, and so seldom changes.
    Gem,
    /// It belongs to a gem that a built-in library stands for.
    ReplacedGem,
    /// It is the library of the user's Ruby.
    RubyLibrary,
}

impl FolderKind {
    /// Whether it is searched last, since its files would hide built-in ones that they cannot replace.
    pub fn is_deferred(self) -> bool {
        matches!(self, FolderKind::ReplacedGem | FolderKind::RubyLibrary)
    }
}

/// Knows the libraries that the user has installed.
pub trait Finder {
    /// Looks for a file that is not on the load path. Given the built-in file of that name, it gives the user's only if
    /// that one wins.
    fn find(&self, cx: &mut Cx, file: &Path, built_in: Option<File>, purpose: Purpose) -> Result<Option<PathBuf>>;

    /// Where else a file may be that is not at this path, or is there only for CRuby.
    fn other_places(&self, path: &Path) -> Vec<PathBuf>;

    fn folder_kind(&self, cx: &Cx, folder: &Path) -> FolderKind;

    /// Whether the folder is Ruby's own library, or that of a gem that a built-in library follows.
    fn is_standard(&self, cx: &Cx, folder: &Path) -> bool;

    /// Whether the name is one for the real RubyGems to find, and that is not loaded yet.
    fn needs_rubygems(&self, cx: &Cx, name: &Path) -> bool;

    fn load_rubygems(&self, cx: &mut Cx) -> Result<()>;

    fn after_require(&self, cx: &mut Cx, path: &Path) -> Result<()>;
}

#[derive(Default, Trace)]
struct Offered {
    #[trace(unsafe_skip)]
    libraries: Cell<&'static [Library]>,
    #[trace(unsafe_skip)]
    finder: Cell<Option<&'static dyn Finder>>,
}

impl Extension for Offered {}

/// Lets `require` find these, and whatever the finder does.
pub fn offer(cx: &Cx, libraries: &'static [Library], finder: &'static dyn Finder) {
    cx.state::<Offered>().libraries.set(libraries);
    cx.state::<Offered>().finder.set(Some(finder));
}

/// The library that stands for a gem.
pub fn for_gem(cx: &Cx, gem: &str) -> Option<&'static Library> {
    let name = gem.replace('-', "_");
    cx.state::<Offered>().libraries.get().iter().find(|library| library.name == name)
}

pub(super) fn finder(cx: &Cx) -> Option<&'static dyn Finder> {
    cx.state::<Offered>().finder.get()
}

pub(super) fn folder_kind(cx: &Cx, folder: &Path) -> FolderKind {
    finder(cx).map_or(FolderKind::Plain, |finder| finder.folder_kind(cx, folder))
}

/// Whether the file is of the user's copy of the standard library.
pub fn is_standard(cx: &Cx, file: &Path) -> bool {
    finder(cx).is_some_and(|finder| file.ancestors().skip(1).any(|folder| finder.is_standard(cx, folder)))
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
