//! `fcntl` and `ioctl`, with a script's own commands and buffers.

use lazuli_interp::{Cx, Result, Value, methods, raise};

use crate::system::calls::Int;
use crate::system::errno;
use crate::system::host::{self, Grant};

/// `fcntl` or `ioctl`. A String is passed as a buffer, and gets what the call writes to it.
fn control(cx: &mut Cx, fd: Int, command: Int, argument: Value, is_ioctl: bool) -> Result<i64> {
    /// More than a command's size field can ask for.
    const ROOM: usize = 1 << 14;
    /// No address below this is mapped.
    const FIRST_ADDRESS: i64 = 1 << 16;
    let text = if argument.is_fixnum() { None } else { cx.try_to_str(argument)? };
    let mut buffer = text.map_or(Vec::new(), |text| [text.as_bytes(cx), &[0; ROOM]].concat());
    let word = match text {
        Some(text) => cx.check_mutable(text.value()).map(|()| buffer.as_mut_ptr() as i64)?,
        None if argument == Value::TRUE || !argument.is_truthy() => argument.is_truthy().into(),
        None => cx.to_i64(argument)?,
    };
    let takes_number = [libc::F_DUPFD, libc::F_DUPFD_CLOEXEC, libc::F_SETFL, libc::F_SETPIPE_SZ].contains(&command.0);
    if text.is_none() && word >= FIRST_ADDRESS && (is_ioctl || !takes_number) {
        raise!(cx, ArgumentError, "{word} may be taken for an address; pass a String as the buffer");
    }
    // As with every other new descriptor, a program that this one starts does not inherit it.
    let command = if !is_ioctl && command.0 == libc::F_DUPFD { Int(libc::F_DUPFD_CLOEXEC) } else { command };
    // SAFETY: the word is a number, an address that is not mapped, or that of a buffer with room for any command.
    let call = || unsafe {
        if is_ioctl { libc::ioctl(fd.0, command.0 as u32 as _, word) } else { libc::fcntl(fd.0, command.0, word) }
    };
    let is_plain = takes_number || [libc::F_GETFD, libc::F_SETFD, libc::F_GETFL].contains(&command.0);
    let grant = if is_plain && !is_ioctl { Grant::Streams } else { Grant::WholeProcess };
    if !is_ioctl && text.is_some() && [libc::F_SETLKW, libc::F_OFD_SETLKW].contains(&command.0) {
        host::require(cx, grant)?;
        // SAFETY: the call only reads a `flock`, for which the buffer has room.
        let lock = move || (unsafe { libc::fcntl(fd.0, command.0, buffer.as_ptr()) } == 0).then_some(0);
        return crate::concurrency::offload_call(cx, lock)?.map_err(|code| errno::error(cx, code, ""));
    }
    let result = host::call(cx, grant, String::new, || call().into())?;
    if !is_ioctl && command.0 == libc::F_DUPFD_CLOEXEC {
        host::opened(cx, result);
    }
    if let Some(text) = text {
        let least = if is_ioctl { (command.0 as usize >> 16 & (ROOM - 1)).max(256) } else { 256 };
        text.set_bytes(cx, &buffer[..(buffer.len() - ROOM).max(least)]);
    }
    Ok(result)
}

#[methods("Kernel")]
impl Commands {
    #[method(primitive)]
    fn sys_fcntl(cx: &mut Cx, _: Value, fd: Int, command: Int, argument: Value) -> Result<i64> {
        control(cx, fd, command, argument, false)
    }

    #[method(primitive)]
    fn sys_ioctl(cx: &mut Cx, _: Value, fd: Int, command: Int, argument: Value) -> Result<i64> {
        control(cx, fd, command, argument, true)
    }
}
