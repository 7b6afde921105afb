//! Reaching the operating system with a [`Grant`]: calls that may block, descriptors and paths.

use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use lazuli_interp::{Cx, Encoding, FromValue, Result, Str, Thrown, Value, raise};

use super::errno;
pub use crate::base::grants::*;

/// To be called with a descriptor whose number a script chose.
pub fn check_descriptor(cx: &mut Cx, fd: i32) -> Result<()> {
    if is_granted(cx, Grant::WholeProcess) && crate::concurrency::is_reserved_descriptor(cx, fd) {
        raise!(cx, ArgumentError, "The given fd is not accessible because RubyVM reserves it");
    }
    if is_loose(cx, fd) { Ok(()) } else { require(cx, Grant::WholeProcess) }
}

/// Runs a call that blocks and cannot be polled, while the VM's other threads and its timeouts go on.
pub fn in_background<T: Send + 'static>(
    cx: &mut Cx,
    grant: Grant,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    require(cx, grant)?;
    crate::concurrency::offload(cx, work)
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
        if path.as_bytes(cx).contains(&0) {
            raise!(cx, ArgumentError, "path name contains null byte");
        }
        Ok(path)
    }

    /// Raises the `Errno` for `code`. `step` is CRuby's name for what failed.
    pub fn error(&self, cx: &mut Cx, code: i32, step: &str) -> Thrown {
        errno::error_on(cx, code, step, self.bytes(), self.encoding)
    }

    pub fn as_path(&self) -> &Path {
        OsStr::from_bytes(self.bytes()).as_ref()
    }

    pub fn bytes(&self) -> &[u8] {
        self.text.as_bytes()
    }
}

impl FromValue for FilePath {
    fn from_value(cx: &mut Cx, value: Value) -> Result<FilePath> {
        let path = FilePath::string(cx, value)?;
        Ok(FilePath { text: CString::new(path.as_bytes(cx)).unwrap_or_default(), encoding: path.encoding() })
    }
}

impl std::fmt::Display for FilePath {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.text.to_string_lossy())
    }
}
