//! The one door to the operating system. Whatever reaches outside the VM names its [`Grant`] here first.

use std::cell::{Cell, RefCell};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

use lazuli_interp::{Cx, Extension, Result, Trace, raise};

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
    /// Loading C extensions.
    NativeCode,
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
pub(crate) fn grant_only(cx: &Cx, grants: &[Grant]) {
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

/// Whether a guest has opened the descriptor, and no stream owns it yet.
pub(crate) fn is_loose(cx: &Cx, fd: i32) -> bool {
    cx.state::<Access>().loose.borrow().iter().any(|it| it.as_raw_fd() == fd)
}
