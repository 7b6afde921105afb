//! The first stage of reading: from the descriptor into the stream's bytes.

use lazuli_interp::{Cx, Encoding, Result, Str, Value, raise};

use super::buffer::BUFFER_SIZE;
use super::device::Outcome;
use super::stream::{self, Io};
use super::wait;
use crate::concurrency;
use crate::system::hosted;

/// A count may be far more than there is to read, so room beyond this is made only as it is filled.
const FIRST_ROOM: usize = 1 << 20;

/// A file's bytes skip the buffer if more than this are asked for.
const LONGEST_BUFFERED: usize = 4 * BUFFER_SIZE;

fn append(cx: &Cx, io: Io, bytes: &[u8]) -> Outcome {
    stream::grow(cx, io, |stream| stream.input.tail().extend_from_slice(bytes));
    Ok(bytes.len())
}

/// What a fiber scheduler's hook answers for a transfer: a count, or a negated errno.
pub fn hook_outcome(cx: &mut Cx, answer: Value) -> Result<Outcome> {
    let answer = cx.to_i64(answer)?;
    Ok(usize::try_from(answer).map_err(|_| answer.unsigned_abs() as i32))
}

fn read_once(cx: &mut Cx, io: Io, most: usize) -> Result<Outcome> {
    if stream::descriptor(cx, io)? < 0 {
        let mut room = vec![0; most.min(BUFFER_SIZE)];
        let count = hosted::read(cx, &mut room)?;
        return Ok(append(cx, io, &room[..count]));
    }
    if let Some(scheduler) = concurrency::fiber_scheduler_with(cx, "io_read")? {
        let args = [scheduler, Value::fixnum(most as i64)];
        let answer = wait::through(cx, io, scheduler, |cx| cx.call_original(io.value(), "read_through", &args))?;
        return match answer.as_str() {
            Some(bytes) => Ok(append(cx, io, bytes.as_bytes(cx))),
            None => hook_outcome(cx, answer),
        };
    }
    Ok(stream::grow(cx, io, |stream| {
        // SAFETY: a read initializes as many bytes as it reports.
        stream
            .with_device(|device| unsafe { stream.input.fill(most, |room| device.read(room)) })
            .unwrap_or(Err(libc::EBADF))
    }))
}

/// Reads at most `most` more bytes into the buffer, and tells how many. It gives none if it would have to wait.
pub fn try_fill(cx: &mut Cx, io: Io, most: usize, step: &str) -> Result<Option<usize>> {
    let most = most.min(io.input.len().max(FIRST_ROOM));
    loop {
        cx.check_halt()?;
        if io.input.len() + most > io.input.capacity() {
            cx.check_allocation(io.input.len() + most)?;
        }
        match read_once(cx, io, most)? {
            Ok(count) => return Ok(Some(count)),
            Err(libc::EAGAIN) => return Ok(None),
            Err(libc::EINTR) => cx.poll()?,
            Err(code) => return Err(stream::failure(cx, io, code, step)),
        }
    }
}

/// Like `try_fill`, but waits. It is false at the end of the file.
pub fn fill(cx: &mut Cx, io: Io, most: usize, step: &str) -> Result<bool> {
    concurrency::before_blocking(cx)?;
    loop {
        if let Some(count) = try_fill(cx, io, most, step)? {
            return Ok(count > 0);
        }
        let before = io.input.len();
        wait::until_ready(cx, io, libc::POLLIN)?;
        // Another thread may have read ahead meanwhile.
        if io.input.len() > before {
            return Ok(true);
        }
    }
}

/// Reads as much as is there, up to the size of a buffer or of what is buffered already.
pub fn read_ahead(cx: &mut Cx, io: Io) -> Result<bool> {
    // An endless line, as from /dev/zero, must not keep signals and other threads out.
    if io.input.len() > FIRST_ROOM {
        cx.poll()?;
    }
    fill(cx, io, io.input.len().max(BUFFER_SIZE), "io_fillbuf")
}

/// Takes up to `count` buffered bytes.
pub fn take(cx: &Cx, io: Io, count: usize, encoding: Encoding) -> Str {
    let text = cx.string_in(&io.input.contents()[..count.min(io.input.len())], encoding);
    io.input.consume(text.len());
    text
}

/// Buffers `count` bytes, or all up to the end of the file, and reads no further.
pub fn gather(cx: &mut Cx, io: Io, count: usize) -> Result<()> {
    while io.input.len() < count {
        let missing = (count - io.input.len()).min(io.input.len().max(LONGEST_BUFFERED));
        if !fill(cx, io, missing, "io_fread")? {
            break;
        }
        if io.input.len() > FIRST_ROOM {
            cx.poll()?;
        }
    }
    Ok(())
}

/// Reads what a regular file has left, up to `count` bytes, straight into a String of that size.
fn read_from_disk(cx: &mut Cx, io: Io, count: usize) -> Result<Option<Str>> {
    if count <= LONGEST_BUFFERED || concurrency::fiber_scheduler_with(cx, "io_read")?.is_some() {
        return Ok(None);
    }
    let Some(left) = io.with_device(|device| device.bytes_left()).flatten() else { return Ok(None) };
    let (mut device, size) = (stream::device(cx, io)?, count.min(io.input.len().saturating_add(left)));
    if size <= io.input.len() {
        return Ok(None);
    }
    cx.check_allocation(size)?;
    let text = cx.string_with_capacity(size, Encoding::BINARY);
    text.append(cx, &io.input.contents());
    io.input.clear();
    while text.len() < size {
        match text.append_with(cx, size - text.len(), |room| device.read_into(room)) {
            Ok(0) | Err(libc::EINTR) => break,
            Ok(_) => {}
            Err(code) => return Err(stream::failure(cx, io, code, "io_fread")),
        }
    }
    // The files of /sys claim more than they have.
    text.shrink_to_fit(cx);
    Ok(Some(text))
}

/// `count` bytes, or fewer at the end of the file.
pub fn read(cx: &mut Cx, io: Io, count: usize) -> Result<Str> {
    let Some(text) = read_from_disk(cx, io, count)? else {
        gather(cx, io, count)?;
        return Ok(take(cx, io, count, Encoding::BINARY));
    };
    // The file may have grown.
    gather(cx, io, count - text.len())?;
    if !io.input.is_empty() {
        text.append(cx, take(cx, io, count - text.len(), Encoding::BINARY).as_bytes(cx));
    }
    Ok(text)
}

pub fn end_of_file<T>(cx: &mut Cx) -> Result<T> {
    raise!(cx, EOFError, "end of file reached")
}
