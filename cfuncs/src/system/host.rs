//! The one door to the operating system. Whatever reaches outside the VM names its [`Grant`] here first.

use std::cell::{Cell, RefCell};
use std::ffi::CString;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

use lazuli_interp::{Cx, Encoding, Extension, FromValue, Result, Str, Thrown, Trace, Value, raise};

use super::errno;

#[derive(Clone, Copy, Debug)]
pub enum Grant {
    /// Naming files and folders.
    Files,
    /// Using the descriptors that the VM has. It is never withheld.
    Streams,
    /// Starting and signalling processes, and what is shared by all of this one, such as its folder and its user.
    Processes,
    /// Making sockets and resolving names.
    Network,
    /// Trapping signals.
    Signals,
    /// It is never withheld.
    Clock,
    /// What would pull the ground from under a host: `fork`, `exec`, ending the process, changing its environment,
    /// `ioctl`, and descriptors that the VM did not open. Only the command has it.
    WholeProcess,
}

#[derive(Default, Trace)]
struct Access {
    withheld: Cell<u32>,
    /// The descriptors that a guest has opened and that no stream owns yet.
    #[trace(unsafe_skip)]
    loose: RefCell<Vec<OwnedFd>>,
}

impl Extension for Access {}

/// From now on, whatever needs another grant raises SecurityError.
pub(super) fn grant_only(cx: &Cx, grants: &[Grant]) {
    let granted = grants.iter().chain(&[Grant::Streams, Grant::Clock]).fold(0, |bits, &it| bits | 1 << it as u32);
    cx.state::<Access>().withheld.set(!granted);
}

pub fn is_granted(cx: &Cx, grant: Grant) -> bool {
    cx.state::<Access>().withheld.get() & 1 << grant as u32 == 0
}

pub fn require(cx: &mut Cx, grant: Grant) -> Result<()> {
    match grant {
        _ if is_granted(cx, grant) => Ok(()),
        Grant::WholeProcess => raise!(cx, SecurityError, "not available in an embedded VM"),
        _ => raise!(cx, SecurityError, "the host does not grant {grant:?}"),
    }
}

/// To be called with each new descriptor that Ruby code gets as a number. A guest's is closed with the VM.
pub fn opened(cx: &Cx, fd: i64) -> i64 {
    if !is_granted(cx, Grant::WholeProcess) {
        // SAFETY: the descriptor is new, and `disown` comes before any other owner.
        cx.state::<Access>().loose.borrow_mut().push(unsafe { OwnedFd::from_raw_fd(fd as i32) });
    }
    fd
}

/// To be called when a descriptor gets a stream, or is about to be closed. It tells whether a guest had it loose.
pub fn disown(cx: &Cx, fd: i32) -> bool {
    let mut loose = cx.state::<Access>().loose.borrow_mut();
    loose.extract_if(.., |it| it.as_raw_fd() == fd).map(std::mem::forget).count() > 0
}

/// To be called with a descriptor whose number a script chose.
pub fn check_descriptor(cx: &mut Cx, fd: i32) -> Result<()> {
    if is_granted(cx, Grant::WholeProcess) && crate::concurrency::is_reserved_descriptor(cx, fd) {
        raise!(cx, ArgumentError, "The given fd is not accessible because RubyVM reserves it");
    }
    let is_own = cx.state::<Access>().loose.borrow().iter().any(|it| it.as_raw_fd() == fd);
    if is_own { Ok(()) } else { require(cx, Grant::WholeProcess) }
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
