//! The last stage of writing: from bytes to the descriptor.
//!
//! The stream's buffer holds only bytes whose write has returned. A write that has to reach the descriptor takes its
//! turn, writes out the buffer, and then its own bytes from its own String. So writes are never mixed, and one that
//! fails or is interrupted loses nothing but its own rest.

use lazuli_interp::{Cx, Encoding, Result, Str, Thrown, Value};

use super::buffer::BUFFER_SIZE;
use super::device::Outcome;
use super::stream::{self, Io};
use super::{source, wait};
use crate::concurrency::{self, Turnstile};
use crate::system::hosted;

/// What is to be written.
#[derive(Clone, Copy)]
enum Pending {
    Buffer,
    /// A String, from this offset on.
    Text(Str, usize),
}

impl Pending {
    #[inline]
    fn with_bytes<T>(self, cx: &Cx, io: Io, work: impl FnOnce(&[u8]) -> T) -> T {
        match self {
            Pending::Buffer => work(&io.output.contents()),
            Pending::Text(text, offset) => work(&text.as_bytes(cx)[offset..]),
        }
    }
}

/// One try, which never waits by itself.
fn write_once(cx: &mut Cx, io: Io, scheduler: Option<Value>, pending: Pending) -> Result<Outcome> {
    let fd = stream::descriptor(cx, io)?;
    if fd < 0 {
        cx.check_halt()?;
        let outcome = pending.with_bytes(cx, io, |bytes| hosted::write(cx, fd, bytes).map(|()| bytes.len()));
        return hosted::checked(cx, outcome).map(Ok);
    }
    if let Some(scheduler) = scheduler {
        let bytes = pending.with_bytes(cx, io, |bytes| cx.string_in(bytes, Encoding::BINARY));
        let args = [scheduler, bytes.value().freeze()];
        let answer = wait::through(cx, io, scheduler, |cx| cx.call_original(io.value(), "write_through", &args))?;
        return source::hook_outcome(cx, answer);
    }
    Ok(pending.with_bytes(cx, io, |bytes| io.with_device(|device| device.write(bytes))).unwrap_or(Err(libc::EBADF)))
}

fn failure(cx: &mut Cx, io: Io, code: i32, step: &str) -> Thrown {
    let thrown = stream::failure(cx, io, code, step);
    if code != libc::EPIPE || !io.is_standard.get() {
        return thrown;
    }
    // If nothing rescues it, the process ends as if by the signal.
    let exception = cx.take_thrown(thrown);
    cx.init_ivar(exception, cx.intern("signo"), Value::fixnum(libc::SIGPIPE.into()));
    cx.rethrow(exception)
}

/// Waits until a write that failed with `code` is worth another try, or raises.
fn recover(cx: &mut Cx, io: Io, code: i32, step: &str) -> Result<()> {
    match code {
        libc::EAGAIN => wait::until_ready(cx, io, libc::POLLOUT),
        libc::EINTR => cx.poll(),
        _ => Err(failure(cx, io, code, step)),
    }
}

fn write_buffer(cx: &mut Cx, io: Io, step: &str) -> Result<()> {
    while !io.output.is_empty() {
        let scheduler = concurrency::fiber_scheduler_with(cx, "io_write")?;
        match write_once(cx, io, scheduler, Pending::Buffer)? {
            Ok(count) => io.output.consume(count),
            Err(code) => recover(cx, io, code, step)?,
        }
    }
    Ok(())
}

/// Writes some of `text`, or with `is_whole` all of it, and tells how much.
pub fn write_unbuffered(cx: &mut Cx, io: Io, mut text: Str, is_whole: bool, step: &str) -> Result<usize> {
    let (scheduler, mut done) = (concurrency::fiber_scheduler_with(cx, "io_write")?, 0);
    while done < text.len() && (is_whole || done == 0) {
        match write_once(cx, io, scheduler, Pending::Text(text, done))? {
            Ok(count) => done += count,
            Err(code) => {
                // Other threads may change the String meanwhile.
                text = text.copy(cx);
                recover(cx, io, code, step)?;
            }
        }
    }
    Ok(done)
}

/// One try. It gives none if it would have to wait.
pub fn try_write(cx: &mut Cx, io: Io, text: Str) -> Result<Option<usize>> {
    match write_once(cx, io, None, Pending::Text(text, 0))? {
        Ok(count) => Ok(Some(count)),
        Err(libc::EAGAIN | libc::EINTR) => Ok(None),
        Err(code) => Err(failure(cx, io, code, "io_write_nonblock")),
    }
}

fn in_turn(cx: &mut Cx, io: Io, work: impl FnOnce(&mut Cx) -> Result<()>) -> Result<()> {
    Turnstile::pass(cx, io, |stream| &stream.writers, work)
}

#[inline]
pub fn flush(cx: &mut Cx, io: Io) -> Result<()> {
    if io.output.is_empty() { Ok(()) } else { flush_for(cx, io, "rb_io_flush_raw") }
}

/// `step` names the caller in an error.
pub fn flush_for(cx: &mut Cx, io: Io, step: &str) -> Result<()> {
    if io.output.is_empty() {
        return Ok(());
    }
    in_turn(cx, io, |cx| write_buffer(cx, io, step))
}

#[inline]
fn is_buffered(io: Io) -> bool {
    !io.settings.get().is_sync && !io.is_terminal.get() && io.device.get().is_some_and(|device| device.fd >= 0)
}

/// The common write: Strings that need no conversion, and fit the room that the buffer has. It gives their size.
#[inline]
pub fn buffer_plainly(cx: &Cx, io: Io, parts: &[Value]) -> Option<usize> {
    let is_plain = io.settings.get().is_writable
        && io.writer.get().is_none()
        && io.input.is_empty()
        && !io.settings.get().text.encodes();
    if !is_plain || !is_buffered(io) {
        return None;
    }
    let size = parts.iter().try_fold(0, |size, part| Some(size + part.as_str()?.len()))?;
    let mut output = io.output.tail();
    if output.len() + size >= output.capacity().min(BUFFER_SIZE) {
        return None;
    }
    parts.iter().filter_map(|part| part.as_str()).for_each(|text| output.extend_from_slice(text.as_bytes(cx)));
    Some(size)
}

/// Adds the texts to the buffer, if it is in use and they fit.
#[inline]
fn try_buffering(cx: &Cx, io: Io, texts: &[Str]) -> bool {
    let size: usize = texts.iter().map(|text| text.len()).sum();
    if !is_buffered(io) || io.output.len() + size >= BUFFER_SIZE {
        return false;
    }
    stream::grow(cx, io, |stream| {
        let mut output = stream.output.tail();
        texts.iter().for_each(|text| output.extend_from_slice(text.as_bytes(cx)));
    });
    true
}

/// Writes the texts, with no other thread's bytes between them.
pub fn write(cx: &mut Cx, io: Io, texts: &[Str]) -> Result<()> {
    const STEP: &str = "rb_sys_fail_on_write";
    if try_buffering(cx, io, texts) {
        return Ok(());
    }
    in_turn(cx, io, |cx| {
        write_buffer(cx, io, STEP)?;
        if try_buffering(cx, io, texts) {
            return Ok(());
        }
        let size: usize = texts.iter().map(|text| text.len()).sum();
        if texts.len() == 1 || size > 4 * BUFFER_SIZE {
            return texts.iter().try_for_each(|&text| {
                write_unbuffered(cx, io, text, true, STEP)?;
                cx.check_halt()
            });
        }
        // A line and its end take one system call, so that no other process comes between them either.
        let joined = cx.string_with_capacity(size, Encoding::BINARY);
        texts.iter().for_each(|text| joined.append(cx, text.as_bytes(cx)));
        write_unbuffered(cx, io, joined, true, STEP).map(drop)
    })
}
