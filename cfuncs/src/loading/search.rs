//! Finding the file for a name.

use std::cell::RefCell;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use lazuli_interp::{Cx, Extension, Result, Str, Trace};
use rustc_hash::FxHashMap;

use super::features::{self, is_listed};
use super::library::{self, Purpose};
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
    /// The load path, if it is searched for.
    folders: Option<Rc<[PathBuf]>>,
}

impl Wanted {
    pub fn new(cx: &mut Cx, given: PathBuf, file: PathBuf) -> Result<Wanted> {
        if is_searched_for(&file) && !paths::is_built_in(&file) {
            Ok(Wanted { given, file, folders: Some(paths::load_path(cx)?) })
        } else {
            Ok(Wanted { given, file: expand(cx, &file)?, folders: None })
        }
    }

    pub fn feature(cx: &mut Cx, name: Str) -> Result<Wanted> {
        Wanted::new(cx, as_path(cx, name), source_name(name.as_bytes(cx)))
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
            |feature: &[u8]| folders.iter().any(|it| bytes_of(&paths::joined(it, &self.file)) == feature);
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

    pub fn on_load_path(&self, cx: &Cx) -> Option<PathBuf> {
        match &self.folders {
            Some(folders) => folders.iter().map(|it| paths::joined(it, &self.file)).find(|it| is_source(cx, it)),
            None => is_source(cx, &self.file).then(|| self.file.clone()),
        }
    }

    /// The built-in file, or the user's installed one.
    pub fn off_load_path(&self, cx: &mut Cx, purpose: Purpose) -> Option<PathBuf> {
        self.folders.as_ref()?;
        if let Some(known) = self.located(cx).filter(|it| is_source(cx, it)) {
            return Some(known);
        }
        let place = self.built_in_place();
        let built_in = library::find(cx, &place);
        let installed =
            if self.is_extension() { None } else { library::find_installed(cx, &self.file, built_in, purpose) };
        let found = match installed {
            Some(installed) => real_path(cx, &installed),
            None => built_in.and(Some(place))?,
        };
        if purpose == Purpose::Use {
            cx.state::<Located>().0.borrow_mut().insert(self.file.clone(), found.clone());
        }
        Some(found)
    }

    pub fn find(&self, cx: &mut Cx, purpose: Purpose) -> Option<PathBuf> {
        self.on_load_path(cx).or_else(|| self.off_load_path(cx, purpose))
    }
}
