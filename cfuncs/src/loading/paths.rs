//! The paths of source files.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Component, Path, PathBuf};

use lazuli_interp::{Array, Core, Cx, Result, Str, Value, raise};

use super::library;
use crate::system::folders::{self, Reached, Use};

pub fn bytes_of(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

pub fn as_path(cx: &Cx, text: Str) -> PathBuf {
    OsStr::from_bytes(text.as_bytes(cx)).into()
}

/// The Array in `$:` or `$"`.
pub fn list(cx: &Cx, name: &str) -> Array {
    cx.global_entry(name).stored().as_array().unwrap_or_else(|| cx.array(&[]))
}

pub fn path_argument(cx: &mut Cx, given: Value) -> Result<Str> {
    let named = if given.as_str().is_some() { None } else { cx.try_call(given, "to_path", &[])? };
    let text = cx.to_str(named.unwrap_or(given))?;
    if text.as_bytes(cx).contains(&0) {
        raise!(cx, ArgumentError, "path name contains null byte");
    }
    Ok(text)
}

pub fn is_searched_for(path: &Path) -> bool {
    !["/", "./", "../", "~"].iter().any(|start| bytes_of(path).starts_with(start.as_bytes()))
}

pub fn is_built_in(path: &Path) -> bool {
    path.starts_with(library::FOLDER)
}

fn is_on_disk(cx: &Cx, path: &Path) -> bool {
    !is_built_in(path) && folders::may_reach_any(cx)
}

/// What is not granted is not there.
fn reach(cx: &Cx, path: &Path) -> Option<Reached> {
    folders::try_reach(cx, path, Use::Read).ok()
}

pub fn is_source(cx: &Cx, path: &Path) -> bool {
    if is_on_disk(cx, path) {
        reach(cx, path).is_some_and(|it| it.as_path().metadata().is_ok_and(|it| !it.is_dir()))
    } else {
        library::find(cx, path).is_some()
    }
}

/// Every source file is read here.
pub fn read_source(cx: &Cx, path: &Path) -> Option<Vec<u8>> {
    if is_on_disk(cx, path) {
        std::fs::read(reach(cx, path)?.as_path()).ok()
    } else {
        library::find(cx, path).map(|it| it.source.into())
    }
}

/// The path with its links resolved. Linux tells it in three calls, where `realpath` makes one for each folder.
pub fn real_path(cx: &Cx, path: &Path) -> PathBuf {
    let Some(reached) = is_on_disk(cx, path).then(|| reach(cx, path)).flatten() else { return path.into() };
    let Ok(file) = std::fs::File::options().read(true).custom_flags(libc::O_PATH).open(reached.as_path()) else {
        return path.into();
    };
    let told = std::fs::read_link(lazuli_linux::descriptors::path_of(&file)).ok().filter(|it| it.is_absolute());
    told.or_else(|| path.canonicalize().ok()).unwrap_or_else(|| path.into())
}

/// `path` from `base`, with no `.` or `..`. Links stay as they are.
pub fn joined(base: &Path, path: &Path) -> PathBuf {
    let mut whole = base.to_path_buf();
    for part in path.components() {
        match part {
            Component::ParentDir => _ = whole.pop(),
            Component::CurDir => {}
            _ => whole.push(part),
        }
    }
    whole
}

/// As `File.expand_path`.
pub fn expand(cx: &mut Cx, path: &Path) -> Result<PathBuf> {
    if bytes_of(path).starts_with(b"~") {
        let text = cx.string(bytes_of(path)).value();
        let expanded = cx.call_original(cx.core(Core::File).value(), "expand_path", &[text])?;
        return cx.to_str(expanded).map(|it| as_path(cx, it));
    }
    let needs_base = path.is_relative() && is_on_disk(cx, path);
    Ok(joined(&if needs_base { std::env::current_dir().unwrap_or_default() } else { PathBuf::new() }, path))
}
