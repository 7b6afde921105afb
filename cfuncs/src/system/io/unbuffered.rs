//! Transfers that go past a stream's buffers and conversions.

use lazuli_interp::builtin::Keywords;
use lazuli_interp::{Cx, Encoding, Result, Str, Value, methods};

use super::buffer::Buffer;
use super::device::{self, Outcome};
use super::stream::{self, Io};
use super::{input, sink, wait};

/// How much the kernel copies before other threads and signals get their turn.
const COPY_STEP: usize = 4 << 20;

/// Tries until there is an outcome other than EAGAIN. A descriptor that is set not to block gets only one try.
fn persist(
    cx: &mut Cx,
    io: Io,
    events: i16,
    mut transfer: impl FnMut(&Cx, &mut device::Device) -> Outcome,
) -> Result<Outcome> {
    loop {
        let mut device = stream::device(cx, io)?;
        match transfer(cx, &mut device) {
            Err(libc::EAGAIN) if device.blocks() => wait::until_ready(cx, io, events)?,
            Err(libc::EINTR) => cx.poll()?,
            outcome => return Ok(outcome),
        }
    }
}

fn negated(code: i32) -> Value {
    Value::fixnum(-i64::from(code))
}

#[methods("IO")]
impl Unbuffered {
    #[method]
    fn syswrite(cx: &mut Cx, this: Io, text: Value) -> Result<usize> {
        let text = cx.to_s(text)?;
        let io = stream::for_writing(cx, this)?;
        if !io.output.is_empty() {
            cx.warn("syswrite for buffered IO")?;
        }
        let is_whole = stream::device(cx, io)?.blocks();
        sink::write_unbuffered(cx, io, text, is_whole, "rb_io_syswrite")
    }

    #[method]
    fn write_nonblock(cx: &mut Cx, this: Io, text: Value, options: Keywords) -> Result<Value> {
        let (raises, text) = (input::raises(cx, options)?, cx.to_s(text)?);
        let io = stream::for_writing(cx, this)?;
        // A fiber scheduler may call this to carry out the flush itself.
        if io.scheduled.borrow().is_empty() {
            sink::flush(cx, io)?;
        }
        stream::device(cx, io)?.stop_blocking();
        match sink::try_write(cx, io, text)? {
            Some(count) => Ok(Value::fixnum(count as i64)),
            None => cx.call_original(this.value(), "refuse_to_write", &[Value::bool(raises)]),
        }
    }

    /// One read, at `offset` if there is one. It gives the bytes, or a negated errno.
    #[method(primitive)]
    fn read_raw(cx: &mut Cx, this: Io, most: i64, offset: Value) -> Result<Value> {
        let (most, bytes) = (most.max(0) as usize, Buffer::default());
        let offset = offset.non_nil().map(|it| cx.to_i64(it)).transpose()?;
        cx.check_allocation(most)?;
        // SAFETY: either read initializes as many bytes as it reports, within the room.
        let outcome = persist(cx, this, libc::POLLIN, |_, device| unsafe {
            bytes.fill(most, |room| match offset {
                Some(offset) => device::outcome(libc::pread(device.fd, room.as_mut_ptr().cast(), most, offset)),
                None => device.read(room),
            })
        })?;
        Ok(outcome.map_or_else(negated, |_| cx.string_in(&bytes.contents(), Encoding::BINARY).value()))
    }

    /// One write, at `offset` if there is one. It gives the count, or a negated errno.
    #[method(primitive)]
    fn write_raw(cx: &mut Cx, this: Io, text: Str, offset: Value) -> Result<Value> {
        let (io, offset) = (this.writer.get().unwrap_or(this), offset.non_nil().map(|it| cx.to_i64(it)).transpose()?);
        let outcome = persist(cx, io, libc::POLLOUT, |cx, device| match offset {
            Some(at) => {
                // SAFETY: the String is as long as is claimed.
                device::outcome(unsafe { libc::pwrite(device.fd, text.as_bytes(cx).as_ptr().cast(), text.len(), at) })
            }
            None => device.write(text.as_bytes(cx)),
        })?;
        Ok(outcome.map_or_else(negated, |count| Value::fixnum(count as i64)))
    }

    /// Raises the `Errno` for a negated errno, with the stream's path.
    #[method(primitive)]
    fn fail_with(cx: &mut Cx, this: Io, code: i64, step: Str) -> Result<()> {
        let step = step.lossy();
        Err(stream::failure(cx, this, code.unsigned_abs() as i32, &step))
    }

    /// Has the kernel copy from one regular file to another, and tells how much it did. It may be less than there is.
    #[method(primitive)]
    fn copy_on_disk(cx: &mut Cx, this: Io, target: Io, length: Value) -> Result<usize> {
        let length = length.as_fixnum().map_or(usize::MAX, |length| length.max(0) as usize);
        let mut copied = 0;
        this.give_back_input();
        while copied < length && this.input.is_empty() && target.output.is_empty() {
            let (mut from, mut to) = (stream::device(cx, this)?, stream::device(cx, target)?);
            if !from.is_on_disk() || !to.is_on_disk() {
                break;
            }
            match lazuli_linux::descriptors::copy_between(from.fd, to.fd, COPY_STEP.min(length - copied)) {
                Ok(count @ 1..) => copied += count,
                _ => break,
            }
            cx.poll()?;
        }
        Ok(copied)
    }
}
