//! Kinds of descriptors, and what can be done with any.

use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::path::PathBuf;

use rustix::event::{EventfdFlags, eventfd};
use rustix::fs::{MemfdFlags, memfd_create};

/// A descriptor that is readable from when it is rung until it is silenced.
pub struct Bell(OwnedFd);

impl Bell {
    pub fn new() -> io::Result<Bell> {
        Ok(Bell(eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?))
    }

    pub fn ring(&self) {
        _ = rustix::io::write(&self.0, &1u64.to_ne_bytes());
    }

    pub fn silence(&self) {
        _ = rustix::io::read(&self.0, &mut [0; 8]);
    }
}

impl AsRawFd for Bell {
    fn as_raw_fd(&self) -> RawFd {
        self.0.as_raw_fd()
    }
}

/// An empty file that is in no folder.
pub fn file_in_memory(name: &CStr) -> io::Result<File> {
    Ok(memfd_create(name, MemfdFlags::CLOEXEC)?.into())
}

/// A link to what is open, wherever that has been moved to.
pub fn path_of(file: &impl AsRawFd) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// Has the kernel copy between two regular files, at their positions, and tells how many bytes it did.
pub fn copy_between(from: RawFd, to: RawFd, most: usize) -> io::Result<usize> {
    let here = std::ptr::null_mut();
    // SAFETY: the call takes only numbers, and no offsets.
    usize::try_from(unsafe { libc::copy_file_range(from, here, to, here, most, 0) })
        .map_err(|_| io::Error::last_os_error())
}

/// Marks all but the standard streams, and tells whether the kernel could. It is safe after a `fork`.
pub fn close_others_on_exec() -> bool {
    // SAFETY: the call takes only numbers.
    unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) == 0 }
}
