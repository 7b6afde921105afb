//! Reading and writing a descriptor without ever blocking the VM.
//!
//! Whether a descriptor blocks is a flag that it shares with other processes, so it can be neither trusted nor set.
//! Instead each call asks not to block. Where the kernel cannot do that, the descriptor is polled first.

use std::mem::MaybeUninit;

use crate::concurrency::{self, Watch};
use crate::system::errno;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    /// Not looked at yet.
    Unknown,
    /// A regular file, a folder or a disk, which is never waited for.
    Direct,
    /// A pipe or a socket, which takes `RWF_NOWAIT`.
    Flagged,
    /// A terminal, a named pipe, or anything on an older kernel.
    Polled,
}

#[derive(Clone, Copy)]
pub struct Device {
    pub fd: i32,
    /// See `Watch::serial`.
    serial: u64,
    style: Style,
}

/// A count of bytes, or an errno.
pub type Outcome = Result<usize, i32>;

pub fn outcome(count: isize) -> Outcome {
    usize::try_from(count).map_err(|_| errno::last())
}

impl Device {
    pub fn new(fd: i32, serial: u64) -> Device {
        Device { fd, serial, style: Style::Unknown }
    }

    pub fn watch(&self, events: i16) -> Watch {
        Watch { fd: self.fd, serial: self.serial, events }
    }

    /// Saves a system call where the `st_mode` is known already.
    pub fn note_type(&mut self, mode: libc::mode_t) {
        let is_on_disk = matches!(mode & libc::S_IFMT, libc::S_IFREG | libc::S_IFDIR | libc::S_IFBLK);
        self.style = if is_on_disk { Style::Direct } else { Style::Flagged };
    }

    fn status(&self) -> Option<libc::stat> {
        let mut status = MaybeUninit::uninit();
        // SAFETY: the call writes one `stat` if it succeeds.
        unsafe { (libc::fstat(self.fd, status.as_mut_ptr()) == 0).then(|| status.assume_init()) }
    }

    pub fn is_on_disk(&mut self) -> bool {
        if self.style == Style::Unknown {
            self.note_type(self.status().map_or(0, |it| it.st_mode));
        }
        self.style == Style::Direct
    }

    pub fn is_terminal(&self) -> bool {
        // SAFETY: the call takes only a number.
        self.style != Style::Direct && unsafe { libc::isatty(self.fd) } == 1
    }

    /// How many bytes a regular file has after the position.
    pub fn bytes_left(&mut self) -> Option<usize> {
        let status = self.is_on_disk().then(|| self.status())??;
        let position = self.seek(0, libc::SEEK_CUR).ok().filter(|_| status.st_mode & libc::S_IFMT == libc::S_IFREG)?;
        usize::try_from(status.st_size - position).ok()
    }

    pub fn seek(&self, offset: i64, whence: i32) -> Result<i64, i32> {
        // SAFETY: the call takes only numbers.
        let position = unsafe { libc::lseek(self.fd, offset, whence) };
        if position == -1 { Err(errno::last()) } else { Ok(position) }
    }

    fn flags(&self) -> i32 {
        // SAFETY: the call takes only numbers.
        unsafe { libc::fcntl(self.fd, libc::F_GETFL) }
    }

    pub fn blocks(&self) -> bool {
        self.flags() & libc::O_NONBLOCK == 0
    }

    /// Only for a script that asks for it, as with `read_nonblock`.
    pub fn stop_blocking(&self) {
        let flags = self.flags();
        if flags & libc::O_NONBLOCK == 0 {
            // SAFETY: the call takes only numbers.
            unsafe { libc::fcntl(self.fd, libc::F_SETFL, flags | libc::O_NONBLOCK) };
        }
    }

    pub fn is_ready(&self, events: i16) -> bool {
        let mut wanted = [libc::pollfd { fd: self.fd, events, revents: 0 }];
        concurrency::poll_now(&mut wanted);
        wanted[0].revents != 0
    }

    /// Makes a call with `RWF_NOWAIT`, unless that is of no use here.
    fn flagged(&mut self, call: impl FnOnce(i32) -> isize) -> Option<Outcome> {
        if self.is_on_disk() || self.style == Style::Polled {
            return None;
        }
        let result = outcome(call(self.fd));
        if result == Err(libc::EOPNOTSUPP) {
            self.style = Style::Polled;
            return None;
        }
        Some(result)
    }

    /// It fails with EAGAIN rather than wait. On success, that many bytes of `room` are initialized.
    pub fn read(&mut self, room: &mut [MaybeUninit<u8>]) -> Outcome {
        let part = libc::iovec { iov_base: room.as_mut_ptr().cast(), iov_len: room.len() };
        // SAFETY: the room is as long as is claimed.
        if let Some(result) = self.flagged(|fd| unsafe { libc::preadv2(fd, &part, 1, -1, libc::RWF_NOWAIT) }) {
            return result;
        }
        if self.style == Style::Polled && !self.is_ready(libc::POLLIN) && self.blocks() {
            return Err(libc::EAGAIN);
        }
        // SAFETY: as above.
        outcome(unsafe { libc::read(self.fd, part.iov_base, part.iov_len) })
    }

    /// Like `read`, for room that is initialized.
    pub fn read_into(&mut self, room: &mut [u8]) -> Outcome {
        // SAFETY: the types have the same layout, and a read writes only initialized bytes.
        self.read(unsafe { &mut *(std::ptr::from_mut(room) as *mut [MaybeUninit<u8>]) })
    }

    /// It fails with EAGAIN rather than wait.
    pub fn write(&mut self, bytes: &[u8]) -> Outcome {
        let mut part = libc::iovec { iov_base: bytes.as_ptr().cast_mut().cast(), iov_len: bytes.len() };
        // SAFETY: the bytes are as many as is claimed, and are only read.
        if let Some(result) = self.flagged(|fd| unsafe { libc::pwritev2(fd, &part, 1, -1, libc::RWF_NOWAIT) }) {
            return result;
        }
        if self.style == Style::Polled && self.blocks() {
            if !self.is_ready(libc::POLLOUT) {
                return Err(libc::EAGAIN);
            }
            // A pipe that is ready has room for this much.
            part.iov_len = part.iov_len.min(libc::PIPE_BUF);
        }
        // SAFETY: as above.
        outcome(unsafe { libc::write(self.fd, part.iov_base, part.iov_len) })
    }
}
