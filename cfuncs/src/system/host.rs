//! The one door to the operating system. Whatever reaches outside the VM names its [`Grant`] here first.

use std::cell::Cell;
use std::ffi::CString;

use lazuli_interp::{Cx, Encoding, Extension, FromValue, Result, Str, Trace, Value, raise};

use super::errno;

#[derive(Clone, Copy, Debug)]
pub enum Grant {
    /// Naming files and folders.
    Files,
    /// Using descriptors that are open already, the standard streams among them.
    Streams,
    Processes,
    Environment,
    Clock,
}

#[derive(Default, Trace)]
struct Revoked(Cell<u32>);

impl Extension for Revoked {}

/// From now on, whatever needs `grant` raises SecurityError.
pub fn revoke(cx: &Cx, grant: Grant) {
    let revoked = &cx.state::<Revoked>().0;
    revoked.set(revoked.get() | 1 << grant as u32);
}

pub fn is_granted(cx: &Cx, grant: Grant) -> bool {
    cx.state::<Revoked>().0.get() & 1 << grant as u32 == 0
}

pub fn require(cx: &mut Cx, grant: Grant) -> Result<()> {
    if !is_granted(cx, grant) {
        raise!(cx, SecurityError, "the host does not grant {grant:?}");
    }
    Ok(())
}

/// Makes a system call that fails with -1, and gives its result or its errno. Signals are handled between tries.
pub fn attempt(cx: &mut Cx, grant: Grant, mut call: impl FnMut() -> i64) -> Result<Result<i64, i32>> {
    require(cx, grant)?;
    let mut has_collected = false;
    loop {
        match (call(), errno::last()) {
            (-1, libc::EINTR) => cx.poll()?,
            // Dead objects may hold descriptors.
            (-1, libc::EMFILE | libc::ENFILE) if !std::mem::replace(&mut has_collected, true) => {
                cx.collect_garbage(true)
            }
            (-1, code) => return Ok(Err(code)),
            (result, _) => return Ok(Ok(result)),
        }
    }
}

/// Like `attempt`, but a failure is raised, with `detail` after its description.
pub fn call(cx: &mut Cx, grant: Grant, detail: impl FnOnce() -> String, call: impl FnMut() -> i64) -> Result<i64> {
    attempt(cx, grant, call)?.map_err(|code| errno::error(cx, code, &detail()))
}

/// An argument that names a file: a String, or anything with `to_path`.
pub struct FilePath {
    pub text: CString,
    pub encoding: Encoding,
}

impl FilePath {
    pub fn string(cx: &mut Cx, value: Value) -> Result<Str> {
        let value = if value.as_str().is_some() { value } else { cx.try_call(value, "to_path", &[])?.unwrap_or(value) };
        let path = cx.to_str(value)?;
        if !path.encoding().is_ascii_compatible() {
            raise!(cx, CompatibilityError, "incompatible character encoding: {}", path.encoding().name());
        }
        if path.bytes().contains(&0) {
            raise!(cx, ArgumentError, "path name contains null byte");
        }
        Ok(path)
    }

    pub fn bytes(&self) -> &[u8] {
        self.text.as_bytes()
    }
}

impl FromValue for FilePath {
    fn from_value(cx: &mut Cx, value: Value) -> Result<FilePath> {
        let path = FilePath::string(cx, value)?;
        Ok(FilePath { text: CString::new(path.bytes()).unwrap_or_default(), encoding: path.encoding() })
    }
}

impl std::fmt::Display for FilePath {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.text.to_string_lossy())
    }
}
