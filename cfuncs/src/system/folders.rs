//! The folders that a host has granted, for a VM that may not reach all files.
//!
//! A path is looked up beneath its folder by `cap-std`, so that no link or `..` leaves that, whatever is renamed meanwhile.
//! The system call then names the descriptor of what was found, through `/proc/self/fd`.

use std::cell::OnceCell;
use std::ffi::{CString, OsStr};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};

use cap_std::fs::{Dir, File, OpenOptions, OpenOptionsExt};
use lazuli_interp::{Core, Cx, Extension, Result, Thrown, Trace};

use super::host::{self, Grant};

pub struct Folder {
    root: Dir,
    /// As the host has named it, and with its links resolved.
    names: [PathBuf; 2],
    is_writable: bool,
}

impl Folder {
    pub fn open(path: &Path, is_writable: bool) -> io::Result<Folder> {
        let root = Dir::open_ambient_dir(path, cap_std::ambient_authority())?;
        let real = std::fs::read_link(lazuli_linux::descriptors::path_of(&root))?;
        Ok(Folder { root, names: [std::path::absolute(path)?, real], is_writable })
    }

    fn look_up(&self, path: &Path, flags: i32) -> Result<File, Refusal> {
        let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
        let found = self.root.open_with(path, OpenOptions::new().read(true).custom_flags(libc::O_PATH | flags));
        // An attempt to leave the folder is the one error that does not come from the system.
        found.map_err(|failure| failure.raw_os_error().map_or(Refusal::NotGranted, Refusal::Failed))
    }
}

#[derive(Default, Trace)]
struct Granted(#[trace(unsafe_skip)] OnceCell<Vec<Folder>>);

impl Extension for Granted {}

pub(super) fn grant(cx: &Cx, folders: Vec<Folder>) {
    _ = cx.state::<Granted>().0.set(folders);
}

fn granted(cx: &Cx) -> &[Folder] {
    cx.state::<Granted>().0.get().map_or(&[], Vec::as_slice)
}

pub fn may_reach_any(cx: &Cx) -> bool {
    host::is_granted(cx, Grant::Files) || !granted(cx).is_empty()
}

/// For what any grant of files allows, such as knowing the current folder.
pub fn require_any(cx: &mut Cx) -> Result<()> {
    if may_reach_any(cx) { Ok(()) } else { host::require(cx, Grant::Files) }
}

/// What a call does with a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
    /// Of the name itself, even if that is a link or is not there yet.
    ReadEntry,
    WriteEntry,
}

#[derive(Clone, Copy)]
pub enum Refusal {
    NotGranted,
    /// With this errno, on the way there.
    Failed(i32),
}

/// A path that is safe to give to the system for the use that it was asked for, while this lives.
pub struct Reached {
    pub text: CString,
    held: Option<File>,
}

impl Reached {
    pub fn as_path(&self) -> &Path {
        OsStr::from_bytes(self.text.as_bytes()).as_ref()
    }

    fn new(path: PathBuf, held: Option<File>) -> Result<Reached, Refusal> {
        let text = CString::new(path.into_os_string().into_vec()).or(Err(Refusal::Failed(libc::EINVAL)))?;
        Ok(Reached { text, held })
    }
}

/// Rights add up, so of several folders that a path is in, the outermost that has the right is the one.
fn folder_for<'a>(cx: &'a Cx, whole: &'a Path, writes: bool) -> Option<(&'a Folder, &'a Path)> {
    let allowed = granted(cx).iter().filter(|folder| folder.is_writable || !writes);
    let inside = allowed
        .flat_map(|folder| folder.names.iter().filter_map(move |name| Some((folder, whole.strip_prefix(name).ok()?))));
    inside.max_by_key(|(_, rest)| rest.as_os_str().len())
}

pub fn try_reach(cx: &Cx, path: &Path, purpose: Use) -> Result<Reached, Refusal> {
    if host::is_granted(cx, Grant::Files) {
        return Reached::new(path.into(), None);
    }
    let whole = std::path::absolute(path).unwrap_or_default();
    let writes = matches!(purpose, Use::Write | Use::WriteEntry);
    let (folder, rest) = folder_for(cx, &whole, writes).ok_or(Refusal::NotGranted)?;
    let is_folder = [&b"/"[..], b"/."].iter().any(|end| path.as_os_str().as_bytes().ends_with(end));
    match rest.parent().zip(rest.file_name()) {
        Some((parent, name)) if purpose == Use::WriteEntry || purpose == Use::ReadEntry && !is_folder => {
            let parent = folder.look_up(parent, libc::O_DIRECTORY)?;
            Reached::new(lazuli_linux::descriptors::path_of(&parent).join(name), Some(parent))
        }
        _ if matches!(purpose, Use::ReadEntry | Use::WriteEntry) => {
            let found = folder.look_up(rest, libc::O_DIRECTORY)?;
            Reached::new(lazuli_linux::descriptors::path_of(&found).join("."), Some(found))
        }
        _ => {
            let found = folder.look_up(rest, if is_folder { libc::O_DIRECTORY } else { 0 })?;
            Reached::new(lazuli_linux::descriptors::path_of(&found), Some(found))
        }
    }
}

fn not_granted(cx: &mut Cx, path: &Path, writes: bool) -> Thrown {
    if let Err(refusal) = require_any(cx) {
        return refusal;
    }
    let what = if writes { "changing" } else { "reading" };
    cx.error(Core::SecurityError, format!("the host does not grant {what} {}", path.display()))
}

/// It gives an errno if the way there fails, and raises if that is not granted.
pub fn reach(cx: &mut Cx, path: &[u8], purpose: Use) -> Result<Result<Reached, i32>> {
    let path = Path::new(OsStr::from_bytes(path));
    let mut outcome = try_reach(cx, path, purpose);
    if matches!(outcome, Err(Refusal::Failed(libc::EMFILE | libc::ENFILE))) {
        // Dead objects may hold descriptors.
        cx.collect_garbage(true);
        outcome = try_reach(cx, path, purpose);
    }
    match outcome {
        Ok(reached) => Ok(Ok(reached)),
        Err(Refusal::Failed(code)) => Ok(Err(code)),
        Err(Refusal::NotGranted) => Err(not_granted(cx, path, matches!(purpose, Use::Write | Use::WriteEntry))),
    }
}

/// `host::attempt`, for a call that takes one path.
pub fn attempt(
    cx: &mut Cx,
    path: &[u8],
    purpose: Use,
    mut call: impl FnMut(*const libc::c_char) -> i64,
) -> Result<Result<i64, i32>> {
    match reach(cx, path, purpose)? {
        Ok(reached) => host::attempt(cx, Grant::Streams, || call(reached.text.as_ptr())),
        Err(code) => Ok(Err(code)),
    }
}

/// `reach` for `open`, with the flags to use in place of these.
pub fn reach_to_open(cx: &mut Cx, path: &[u8], flags: i32) -> Result<Result<(Reached, i32), i32>> {
    let writes = flags & (libc::O_ACCMODE | libc::O_CREAT | libc::O_TRUNC) != libc::O_RDONLY;
    let (to_file, to_entry) = if writes { (Use::Write, Use::WriteEntry) } else { (Use::Read, Use::ReadEntry) };
    if flags & libc::O_NOFOLLOW == 0 {
        match reach(cx, path, to_file)? {
            Err(libc::ENOENT) if flags & libc::O_CREAT != 0 => {}
            outcome => return Ok(outcome.map(|reached| (reached, flags))),
        }
    }
    let entry = reach(cx, path, to_entry)?;
    Ok(entry.map(|reached| {
        let flags = if reached.held.is_some() { flags | libc::O_NOFOLLOW } else { flags };
        (reached, flags)
    }))
}

/// A descriptor that is only for reading would do to change its file's mode and owner.
pub fn check_changeable(cx: &mut Cx, fd: i32) -> Result<()> {
    if host::is_granted(cx, Grant::Files) || granted(cx).is_empty() {
        return Ok(());
    }
    let path = std::fs::read_link(lazuli_linux::descriptors::path_of(&fd)).unwrap_or_default();
    if folder_for(cx, &path, true).is_some() { Ok(()) } else { Err(not_granted(cx, &path, true)) }
}

/// The script could not follow a link that leads out, but its host might.
pub fn check_link_target(cx: &mut Cx, target: &[u8]) -> Result<()> {
    let target = Path::new(OsStr::from_bytes(target));
    let leads_down = target.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    if leads_down { Ok(()) } else { host::require(cx, Grant::Files) }
}
