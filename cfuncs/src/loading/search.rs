//! Finding the file for a name.

use std::cell::RefCell;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use lazuli_interp::{Cx, Extension, Result, Str, Trace};
use rustc_hash::FxHashMap;

use super::features::{self, is_listed};
use super::library::{self, Purpose};
use super::load_path::LoadPath;
use super::native;
use super::paths::{self, as_path, bytes_of, expand, is_searched_for, is_source, real_path};

/// Where each name that is not on the load path was found.
#[derive(Default, Trace)]
struct Located(#[trace(unsafe_skip)] RefCell<FxHashMap<PathBuf, PathBuf>>);

impl Extension for Located {}

fn with_suffix(path: &[u8], suffix: &str) -> PathBuf {
    OsStr::from_bytes(&[path, suffix.as_bytes()].concat()).into()
}

fn source_name(name: &[u8]) -> PathBuf {
    with_suffix(name.strip_suffix(b".rb").unwrap_or(name), ".rb")
}

/// A name that is required, and the places where its file may be.
pub struct Wanted {
    given: PathBuf,
    /// The name with `.rb`. It is absolute, unless it is searched for.
    file: PathBuf,
    /// The same with `.so`, unless the name asks for Ruby.
    extension: Option<PathBuf>,
    /// The load path, if it is searched for.
    folders: Option<LoadPath>,
}

impl Wanted {
    pub fn new(cx: &mut Cx, given: PathBuf, file: PathBuf) -> Result<Wanted> {
        if is_searched_for(&file) && !paths::is_built_in(&file) {
            Ok(Wanted { given, file, extension: None, folders: Some(LoadPath::current(cx)?) })
        } else {
            Ok(Wanted { given, file: expand(cx, &file)?, extension: None, folders: None })
        }
    }

    pub fn feature(cx: &mut Cx, name: Str) -> Result<Wanted> {
        let mut given = as_path(cx, name);
        // A cache of the load path finds files by itself, and knows nothing of what is built in.
        if given.is_absolute()
            && let Some(name) = LoadPath::latest(cx).name_in_replaced_gem(&given)
        {
            given = name.into();
        }
        let file = source_name(bytes_of(&given));
        let mut wanted = Wanted::new(cx, given, file)?;
        if !bytes_of(&wanted.given).ends_with(b".rb") {
            let stem = bytes_of(&wanted.file).strip_suffix(b".rb").unwrap_or_default();
            let stem = stem.strip_suffix(b".so").or_else(|| stem.strip_suffix(b".o")).unwrap_or(stem);
            wanted.extension = Some(with_suffix(stem, ".so"));
        }
        Ok(wanted)
    }

    /// Where it would be among the built-in libraries. One of those stands for an extension of its name too.
    pub fn built_in_place(&self) -> PathBuf {
        let extension = bytes_of(&self.given).strip_suffix(b".so").map(|stem| with_suffix(stem, ".rb"));
        Path::new(library::FOLDER).join(extension.as_ref().unwrap_or(&self.file))
    }

    fn is_extension(&self) -> bool {
        bytes_of(&self.given).ends_with(b".so")
    }

    fn located(&self, cx: &Cx) -> Option<PathBuf> {
        cx.state::<Located>().0.borrow().get(&self.file).cloned()
    }

    /// It asks the system nothing.
    pub fn is_loaded(&self, cx: &Cx) -> bool {
        let Some(folders) = &self.folders else {
            return is_listed(cx, &self.file) || is_listed(cx, &source_name(bytes_of(&self.given)));
        };
        let is_in_folder =
            |feature: &[u8]| folders.folders().any(|it| bytes_of(&paths::joined(it, &self.file)) == feature);
        let last_part = Path::new(self.file.file_name().unwrap_or_default());
        let may_match = |feature: &[u8]| feature.ends_with(bytes_of(&self.file)) || !self.is_plain();
        is_listed(cx, &self.file)
            || self.is_extension() && is_listed(cx, &self.given)
            || is_listed(cx, &self.built_in_place())
            || self.located(cx).is_some_and(|it| is_listed(cx, &it))
            || features::any_namesake(cx, last_part, |feature| may_match(feature) && is_in_folder(feature))
    }

    pub fn is_loaded_as_extension(&self, cx: &Cx) -> bool {
        is_listed(cx, &self.given) || is_listed(cx, &with_suffix(bytes_of(&self.given), ".so"))
    }

    /// Whether the name has no `.`, `..` or empty part, and so is the end of its file's path.
    fn is_plain(&self) -> bool {
        bytes_of(&self.file).split(|&byte| byte == b'/').all(|part| !matches!(part, b"" | b"." | b".."))
    }

    /// The Ruby file, where no built-in library can come before it.
    pub fn on_load_path(&self, cx: &Cx) -> Option<PathBuf> {
        let is_there = |path: &PathBuf| is_source(cx, path);
        match &self.folders {
            Some(folders) if self.is_plain() => folders.early_places(&self.file).find(is_there),
            Some(folders) => folders.folders().map(|it| paths::joined(it, &self.file)).find(is_there),
            None => Some(self.file.clone()).filter(is_there),
        }
    }

    /// An extension, a built-in file, or the user's installed one.
    pub fn elsewhere(&self, cx: &mut Cx, purpose: Purpose) -> Result<Option<PathBuf>> {
        let Some(folders) = &self.folders else { return Ok(self.by_absolute_path(cx)) };
        if let Some(known) = self.located(cx).filter(|it| is_source(cx, it)) {
            return Ok(Some(known));
        }
        let place = self.built_in_place();
        let built_in = library::find(cx, &place);
        if built_in.is_none()
            && let Some(extension) = &self.extension
            && let Some(found) = first_loadable(cx, folders.early_places(extension))
        {
            return Ok(Some(found));
        }
        let Some(found) = self.installed(cx, built_in, purpose)?.or(built_in.and(Some(place))) else {
            let source = folders.late_places(&self.file).find(|it| is_source(cx, it));
            return Ok(source.or_else(|| first_loadable(cx, folders.late_places(self.extension.as_ref()?))));
        };
        if purpose == Purpose::Use {
            cx.state::<Located>().0.borrow_mut().insert(self.file.clone(), found.clone());
        }
        Ok(Some(found))
    }

    fn installed(&self, cx: &mut Cx, built_in: Option<library::File>, purpose: Purpose) -> Result<Option<PathBuf>> {
        let Some(finder) = library::finder(cx) else { return Ok(None) };
        let mut found = if self.is_extension() { None } else { finder.find(cx, &self.file, built_in, purpose)? };
        if let (None, None, Some(extension)) = (&found, built_in, &self.extension) {
            found = finder.find(cx, extension, None, purpose)?;
        }
        Ok(found.map(|path| real_path(cx, &path)))
    }

    fn by_absolute_path(&self, cx: &Cx) -> Option<PathBuf> {
        let source = other_places(cx, &self.file).into_iter().find(|it| is_source(cx, it));
        source.or_else(|| first_loadable(cx, self.extension.iter().cloned()))
    }

    pub fn find(&self, cx: &mut Cx, purpose: Purpose) -> Result<Option<PathBuf>> {
        self.on_load_path(cx).map_or_else(|| self.elsewhere(cx, purpose), |found| Ok(Some(found)))
    }
}

fn other_places(cx: &Cx, path: &Path) -> Vec<PathBuf> {
    library::finder(cx).map(|finder| finder.other_places(path)).unwrap_or_default()
}

/// Lazuli's build of an extension stands for the one that CRuby has at any of these places.
fn first_loadable(cx: &Cx, places: impl Iterator<Item = PathBuf>) -> Option<PathBuf> {
    let with_others = |place: PathBuf| {
        let others = other_places(cx, &place);
        std::iter::once(place).chain(others)
    };
    places.flat_map(with_others).find(|it| native::is_loadable(cx, it))
}

/// Whether a file that a `require` has found is an extension.
pub fn is_native(path: &Path) -> bool {
    bytes_of(path).ends_with(b".so")
}
