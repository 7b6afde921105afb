//! Starting a child without copying the parent, and the title that `ps` shows. A failure is -1, with `errno` set.

use std::ffi::c_void;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;

/// Runs `child` in a new process, and suspends this thread until that has ended or has started a program.
///
/// # Safety
/// `stack_top` ends memory that the child can use. `child` is safe after a `vfork`, and to call with `argument`.
pub unsafe fn start_child(
    child: extern "C" fn(*mut c_void) -> i32,
    argument: *mut c_void,
    stack_top: *mut c_void,
    borrows_memory: bool,
) -> i32 {
    let flags = libc::CLONE_VFORK | libc::SIGCHLD | if borrows_memory { libc::CLONE_VM } else { 0 };
    // SAFETY: the caller's promise.
    unsafe { libc::clone(child, stack_top, flags, argument) }
}

/// For such a child. The C library's `setuid` would signal the threads that it believes are still there.
pub fn set_own_user(id: libc::uid_t) -> libc::c_long {
    // SAFETY: the call takes only a number.
    unsafe { libc::syscall(libc::SYS_setuid, id) }
}

/// As `set_own_user`.
pub fn set_own_group(id: libc::gid_t) -> libc::c_long {
    // SAFETY: the call takes only a number.
    unsafe { libc::syscall(libc::SYS_setgid, id) }
}

/// Writes over the arguments that the process was started with, which is what `ps` shows. A longer title goes on over
/// the environment that follows them, once that has been moved.
///
/// # Safety
/// No other thread is using the environment.
pub unsafe fn set_title(title: &[u8]) -> Option<()> {
    const FIELDS_BEFORE_ARGUMENTS: usize = 45;
    let status = std::fs::read("/proc/self/stat").ok()?;
    let after_name = std::str::from_utf8(status.rsplit(|&byte| byte == b')').next()?).ok()?;
    let mut bounds = after_name.split_whitespace().skip(FIELDS_BEFORE_ARGUMENTS).map(|it| it.parse::<u64>().ok());
    let (start, arguments_end) = (bounds.next()??, bounds.next()??);
    let (environment_start, environment_end) = (bounds.next()??, bounds.next()??);
    let mut end = arguments_end;
    if start + title.len() as u64 >= end && environment_start == end {
        for (name, value) in std::env::vars_os().filter(|(name, _)| !name.as_bytes().contains(&b'=')) {
            // SAFETY: the caller's promise. The C library keeps a copy of what it is given.
            unsafe { std::env::set_var(name, value) };
        }
        end = environment_end.min(start + title.len() as u64 + 1);
    }
    let room = end.checked_sub(start + 1)? as usize;
    let mut padded = title[..title.len().min(room)].to_vec();
    padded.resize(room + 1, 0);
    std::fs::File::options().write(true).open("/proc/self/mem").ok()?.write_all_at(&padded, start).ok()
}
