//! Attaching, positioning, waiting on and closing descriptors.

use lazuli_interp::{Array, Cx, Encoding, Result, Str, Value, methods, raise};

use super::stream::{self, Io};
use crate::concurrency;
use crate::system::calls::Int;
use crate::system::host::{self, Grant};
use crate::system::hosted;

fn seek(cx: &mut Cx, io: Io, offset: i64, whence: i32) -> Result<i64> {
    let fd = stream::descriptor(cx, io)?;
    stream::flush(cx, io)?;
    // SAFETY: the call takes only numbers.
    let outcome = host::attempt(cx, Grant::Streams, || unsafe { libc::lseek(fd, offset, whence) })?;
    outcome.map_err(|code| stream::failure(cx, io, code, "rb_io_seek"))
}

#[methods("IO")]
impl Control {
    #[method(primitive)]
    fn attach(cx: &mut Cx, this: Io, fd: Int, is_readable: bool, is_writable: bool) -> Result<Io> {
        host::disown(cx, fd.0);
        let stream = this.edit();
        (stream.fd, stream.is_initialized, stream.closes_when_dead) = (Some(fd.0), true, true);
        (stream.is_readable, stream.is_writable, stream.line_number) = (is_readable, is_writable, 0);
        // SAFETY: the call takes only a number.
        stream.is_line_buffered = is_writable && unsafe { libc::isatty(fd.0) } == 1;
        stream.consumed = stream.input.len();
        Ok(this)
    }

    /// For a socket that is closed in one direction.
    #[method(primitive)]
    fn set_access(_: &mut Cx, this: Io, is_readable: bool, is_writable: bool) {
        let stream = this.edit();
        (stream.is_readable, stream.is_writable) = (is_readable, is_writable);
    }

    #[method("buffered?", primitive)]
    fn is_buffered(_: &mut Cx, this: Io) -> bool {
        !this.unread().is_empty()
    }

    #[method(primitive)]
    fn set_conversions(_: &mut Cx, this: Io, encoding: Value, decodes: bool, encodes: bool) {
        let stream = this.edit();
        stream.encoding = encoding.as_str().and_then(|name| Encoding::find(name.bytes()));
        (stream.decodes, stream.encodes) = (decodes, encodes);
    }

    #[method(primitive)]
    fn set_path(_: &mut Cx, this: Io, path: Value) {
        this.edit().path = path;
    }

    #[method("path", "to_path")]
    fn path(cx: &mut Cx, this: Io) -> Option<Str> {
        this.path.as_str().map(|path| path.copy(cx))
    }

    #[method(primitive)]
    fn set_writer(_: &mut Cx, this: Io, writer: Value) {
        this.edit().writer = writer.downcast();
    }

    #[method(primitive)]
    fn writer(_: &mut Cx, this: Io) -> Option<Io> {
        this.writer
    }

    #[method("reads?", primitive)]
    fn reads(_: &mut Cx, this: Io) -> bool {
        this.is_readable
    }

    #[method("writes?", primitive)]
    fn writes(_: &mut Cx, this: Io) -> bool {
        this.is_writable
    }

    #[method("initialized?", primitive)]
    fn is_initialized(_: &mut Cx, this: Io) -> bool {
        this.is_initialized
    }

    #[method("reads_by_line?", primitive)]
    fn reads_by_line(_: &mut Cx, this: Io) -> bool {
        !this.unread().is_empty() && !this.was_read_by_count
    }

    #[method("unwritten?", primitive)]
    fn has_unwritten(_: &mut Cx, this: Io) -> bool {
        !this.unwritten.is_empty()
    }

    #[method(primitive)]
    fn for_reading(cx: &mut Cx, this: Io) -> Result<i32> {
        stream::for_reading(cx, this)
    }

    #[method(primitive)]
    fn for_writing(cx: &mut Cx, this: Io) -> Result<Io> {
        stream::for_writing(cx, this)
    }

    #[method("fileno", "to_i")]
    fn fileno(cx: &mut Cx, this: Io) -> Result<i32> {
        stream::descriptor(cx, this)
    }

    #[method("autoclose?")]
    fn closes_when_dead(cx: &mut Cx, this: Io) -> Result<bool> {
        stream::descriptor(cx, this).map(|_| this.closes_when_dead)
    }

    #[method("autoclose=")]
    fn set_closes_when_dead(cx: &mut Cx, this: Io, closes: bool) -> Result<bool> {
        stream::descriptor(cx, this)?;
        this.edit().closes_when_dead = closes;
        Ok(closes)
    }

    #[method("closed?")]
    fn is_closed(cx: &mut Cx, this: Io) -> Result<bool> {
        if !this.is_initialized {
            raise!(cx, IOError, "uninitialized stream");
        }
        Ok(this.fd.is_none() && this.writer.is_none_or(|writer| writer.fd.is_none()))
    }

    /// Flushes and closes this stream alone. The standard descriptors stay open underneath.
    #[method(primitive)]
    fn release(cx: &mut Cx, this: Io) -> Result<()> {
        let close = |cx: &mut Cx| {
            let stream = this.edit();
            (stream.input, stream.consumed, stream.unwritten, stream.flushed) = Default::default();
            let Some(fd) = stream.fd.take() else { return Ok(()) };
            concurrency::descriptor_closed(cx, fd);
            if fd > 2 && (this.closes_when_dead || this.is_sole_owner) {
                // SAFETY: the stream owned the descriptor.
                host::call(cx, Grant::Streams, String::new, || unsafe { libc::close(fd) }.into())?;
            }
            Ok(())
        };
        cx.ensure(|cx| stream::flush(cx, this), close)
    }

    #[method("pos", "tell")]
    fn position(cx: &mut Cx, this: Io) -> Result<i64> {
        Ok(seek(cx, this, 0, libc::SEEK_CUR)? - this.unread().len() as i64)
    }

    #[method(primitive)]
    fn move_to(cx: &mut Cx, this: Io, offset: i64, whence: Int) -> Result<i64> {
        stream::give_back_input(this);
        let position = seek(cx, this, offset, whence.0)?;
        this.edit().consumed = this.input.len();
        Ok(position)
    }

    #[method]
    fn rewind(cx: &mut Cx, this: Io) -> Result<i64> {
        Control::move_to(cx, this, 0, Int(libc::SEEK_SET))?;
        this.edit().line_number = 0;
        Ok(0)
    }

    /// One unbuffered write, at `offset` if there is one. It gives nil if it would have to wait.
    #[method(primitive)]
    fn write_at_once(cx: &mut Cx, this: Io, text: Str, offset: Option<i64>) -> Result<Option<i64>> {
        let fd = stream::descriptor(cx, this)?;
        if fd < 0 && offset.is_none() {
            return hosted::write(cx, fd, text.bytes()).map(|()| Some(text.len() as i64));
        }
        // SAFETY: the string is as long as is claimed.
        let write = || unsafe {
            let (bytes, len) = (text.bytes().as_ptr().cast(), text.len());
            offset.map_or_else(|| libc::write(fd, bytes, len), |offset| libc::pwrite(fd, bytes, len, offset)) as i64
        };
        match host::attempt(cx, Grant::Streams, write)? {
            Err(libc::EAGAIN) => Ok(None),
            outcome => outcome.map(Some).map_err(|code| stream::failure(cx, this, code, "io_write")),
        }
    }

    #[method(primitive)]
    fn read_at(cx: &mut Cx, this: Io, count: i64, offset: i64) -> Result<Str> {
        let (fd, count, mut bytes) = (stream::for_reading(cx, this)?, count.max(0) as usize, Vec::new());
        // The count may be far more than there is, so room is made only as it is filled.
        while bytes.len() < count {
            let start = bytes.len();
            let wanted = (count - start).min(start.max(4 * stream::BUFFER_SIZE));
            cx.check_halt()?;
            cx.check_allocation(start + wanted)?;
            bytes.resize(start + wanted, 0u8);
            let (room, offset) = (bytes[start..].as_mut_ptr().cast(), offset.saturating_add(start as i64));
            // SAFETY: the room is as long as is claimed.
            let read = || unsafe { libc::pread(fd, room, wanted, offset) as i64 };
            let got =
                host::attempt(cx, Grant::Streams, read)?.map_err(|it| stream::failure(cx, this, it, "rb_io_pread"))?;
            if (got as usize) < wanted {
                bytes.truncate(start + got as usize);
                break;
            }
        }
        Ok(cx.string_in(&bytes, Encoding::BINARY))
    }

    /// Waits for any of `events` on the stream at the same index, and gives what has happened to each.
    #[method(primitive, singleton)]
    fn poll(cx: &mut Cx, _: Value, streams: Array, events: Array, timeout: Value) -> Result<Vec<i64>> {
        let mut timeout = timeout.non_nil().map(|it| concurrency::interval(cx, it)).transpose()?;
        let mut wanted = Vec::new();
        for (io, events) in streams.iter().filter_map(Value::downcast).zip(events.iter()) {
            let (fd, events) = (stream::descriptor(cx, io)?, cx.to_i64(events)? as i16);
            let is_buffered = events & libc::POLLIN != 0 && !io.unread().is_empty();
            timeout = if is_buffered { Some(Default::default()) } else { timeout };
            wanted.push((libc::pollfd { fd, events, revents: 0 }, if is_buffered { libc::POLLIN } else { 0 }));
        }
        let (mut wanted, buffered): (Vec<_>, Vec<_>) = wanted.into_iter().unzip();
        concurrency::wait_for_descriptors(cx, &mut wanted, timeout)?;
        if streams.iter().filter_map(Value::downcast).any(|io: Io| io.fd.is_none()) {
            raise!(cx, IOError, "stream closed in another thread");
        }
        let happened = |it: &libc::pollfd| {
            let has_ended = it.revents & (libc::POLLHUP | libc::POLLERR) != 0;
            it.events & (it.revents | if has_ended { libc::POLLIN | libc::POLLOUT } else { 0 })
        };
        Ok(wanted.iter().zip(buffered).map(|(it, buffered)| (happened(it) | buffered).into()).collect())
    }
}
