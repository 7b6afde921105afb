//! The folders of `$LOAD_PATH`, and looking for a file in them.
//!
//! An application has a hundred gems there, and requires thousands of files. Asking the system about each file in each
//! folder would be most of its start, so the names at the top of an installed gem's folder are read once. Those may
//! be out of date, so the folders that they ruled out are tried after all before a `require` gives up.

use std::cell::RefCell;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use lazuli_interp::{Cx, Extension, Result, Trace, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::library::{self, FolderKind};
use super::paths::{as_path, bytes_of, expand, joined, list, path_argument, real_path};

struct Folder {
    /// As `$LOAD_PATH` has it, made absolute.
    entry: PathBuf,
    real_path: PathBuf,
    kind: FolderKind,
    names: RefCell<Option<FxHashSet<OsString>>>,
}

impl Folder {
    fn new(cx: &Cx, entry: PathBuf) -> Folder {
        let real_path = real_path(cx, &entry);
        Folder { kind: library::folder_kind(cx, &real_path), entry, real_path, names: RefCell::default() }
    }

    fn may_have(&self, file: &Path) -> bool {
        let (FolderKind::Gem, Some(Component::Normal(first))) = (self.kind, file.components().next()) else {
            return true;
        };
        let read = || self.real_path.read_dir().into_iter().flatten().flatten().map(|it| it.file_name()).collect();
        self.names.borrow_mut().get_or_insert_with(read).contains(first)
    }
}

#[derive(Clone, Default)]
pub struct LoadPath(Rc<[Rc<Folder>]>);

#[derive(Default, Trace)]
struct Latest(#[trace(unsafe_skip)] RefCell<LoadPath>);

impl Extension for Latest {}

impl LoadPath {
    /// As it was at the last search.
    pub fn latest(cx: &Cx) -> LoadPath {
        cx.state::<Latest>().0.borrow().clone()
    }

    /// Only an entry that is new is resolved.
    pub fn current(cx: &mut Cx) -> Result<LoadPath> {
        let (given, latest) = (list(cx, "$:"), LoadPath::latest(cx));
        let is_same = |(entry, known): (Value, &Rc<Folder>)| {
            entry.as_str().is_some_and(|it| it.as_bytes(cx) == bytes_of(&known.entry))
        };
        if given.len() == latest.0.len() && given.iter().zip(&*latest.0).all(is_same) {
            return Ok(latest);
        }
        let known: FxHashMap<_, _> = latest.0.iter().map(|folder| (folder.entry.as_os_str(), folder)).collect();
        let mut folders = Vec::new();
        for entry in given.iter() {
            let entry = path_argument(cx, entry).map(|it| as_path(cx, it))?;
            let entry = expand(cx, &entry)?;
            folders.push(match known.get(entry.as_os_str()) {
                Some(&folder) => folder.clone(),
                None => Rc::new(Folder::new(cx, entry)),
            });
        }
        let current = LoadPath(folders.into());
        cx.state::<Latest>().0.replace(current.clone());
        Ok(current)
    }

    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(|folder| &*folder.real_path)
    }

    /// The name that a file is required by, if it is in a gem that a built-in library stands for.
    pub fn name_in_replaced_gem<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        let mut replaced = self.0.iter().filter(|folder| folder.kind == FolderKind::ReplacedGem);
        replaced.find_map(|folder| path.strip_prefix(&folder.real_path).ok())
    }

    /// Where the file may be, among the folders that come before the built-in libraries.
    pub fn early_places(&self, file: &Path) -> impl Iterator<Item = PathBuf> {
        let folders = self.0.iter().filter(|it| !it.kind.is_deferred() && it.may_have(file));
        folders.map(|folder| joined(&folder.real_path, file))
    }

    /// Where else it may be: in a deferred folder, or in a gem that has changed since it was listed.
    pub fn late_places(&self, file: &Path) -> impl Iterator<Item = PathBuf> {
        let folders = self.0.iter().filter(|it| it.kind.is_deferred() || !it.may_have(file));
        folders.map(|folder| joined(&folder.real_path, file))
    }
}
