//! A stream's settings and position, locking it, and closing it.

use lazuli_interp::{Cx, Result, Str, Value, methods, raise};

use super::buffer::Buffer;
use super::stream::{self, Io};
use super::{sink, wait};
use crate::concurrency;
use crate::system::calls::Int;
use crate::system::host::{self, Grant};

fn seek(cx: &mut Cx, io: Io, offset: i64, whence: i32, step: &str) -> Result<i64> {
    sink::flush(cx, io)?;
    stream::device(cx, io)?.seek(offset, whence).map_err(|code| stream::failure(cx, io, code, step))
}

fn move_to(cx: &mut Cx, io: Io, offset: i64, whence: i32, step: &str) -> Result<i64> {
    let ahead = if whence == libc::SEEK_CUR { io.input.len() as i64 } else { 0 };
    let position = seek(cx, io, offset.saturating_sub(ahead), whence, step)?;
    io.input.clear();
    io.decoded.clear();
    Ok(position)
}

fn whence(cx: &mut Cx, given: Option<Value>) -> Result<i32> {
    let Some(given) = given else { return Ok(libc::SEEK_SET) };
    Ok(match given.as_symbol().map(|name| cx.symbol_bytes(name)) {
        Some(b"SET") => libc::SEEK_SET,
        Some(b"CUR") => libc::SEEK_CUR,
        Some(b"END") => libc::SEEK_END,
        Some(b"DATA") => libc::SEEK_DATA,
        Some(b"HOLE") => libc::SEEK_HOLE,
        _ => cx.to_i64(given)? as i32,
    })
}

fn close_descriptor(cx: &mut Cx, io: Io) -> Result<()> {
    [&io.input, &io.decoded, &io.output].into_iter().for_each(Buffer::release);
    io.decoder.take();
    let Some(fd) = io.device.take().map(|device| device.fd) else { return Ok(()) };
    concurrency::forget_descriptor(cx, fd);
    let close = |cx: &mut Cx| {
        if !io.owns(fd) {
            return Ok(());
        }
        if let Some(scheduler) = concurrency::fiber_scheduler_with(cx, "io_close")? {
            host::opened(cx, fd.into());
            if cx.call(scheduler, "io_close", &[Value::fixnum(fd.into())])?.is_truthy() {
                return Ok(());
            }
            if !host::disown(cx, fd) && io.is_sole_owner.get() {
                return Ok(());
            }
        }
        // SAFETY: the stream owned the descriptor.
        let outcome = host::attempt(cx, Grant::Streams, || unsafe { libc::close(fd) }.into())?;
        outcome.map(drop).map_err(|code| stream::failure(cx, io, code, "fptr_finalize_flush"))
    };
    cx.ensure(|cx| wait::interrupt_fibers(cx, io), close)
}

#[methods("IO")]
impl Control {
    /// For a socket that is closed in one direction.
    #[method(primitive)]
    fn set_access(_: &Cx, this: Io, is_readable: bool, is_writable: bool) {
        stream::change_settings(this, |it| (it.is_readable, it.is_writable) = (is_readable, is_writable));
    }

    #[method("buffered?", primitive)]
    fn is_buffered(_: &Cx, this: Io) -> bool {
        this.has_input()
    }

    #[method("path", "to_path")]
    fn path(cx: &Cx, this: Io) -> Option<Str> {
        this.settings.get().path.as_str().map(|path| path.copy(cx))
    }

    #[method(primitive)]
    fn writer(_: &Cx, this: Io) -> Option<Io> {
        this.writer.get()
    }

    #[method("reads?", primitive)]
    fn reads(_: &Cx, this: Io) -> bool {
        this.settings.get().is_readable
    }

    #[method("writes?", primitive)]
    fn writes(_: &Cx, this: Io) -> bool {
        this.settings.get().is_writable
    }

    #[method("initialized?", primitive)]
    fn is_initialized(_: &Cx, this: Io) -> bool {
        this.is_initialized.get()
    }

    #[method(primitive)]
    fn for_reading(cx: &mut Cx, this: Io) -> Result<i32> {
        stream::for_reading_bytes(cx, this)
    }

    #[method(primitive)]
    fn check_readable(cx: &mut Cx, this: Io) -> Result<i32> {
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

    #[method]
    fn pid(cx: &mut Cx, this: Io) -> Result<Value> {
        stream::descriptor(cx, this).map(|_| this.settings.get().pid)
    }

    /// Gives the one from before.
    #[method(primitive)]
    fn swap_pid(_: &Cx, this: Io, pid: Value) -> Value {
        let before = this.settings.get().pid;
        stream::change_settings(this, |it| it.pid = pid);
        before
    }

    #[method]
    fn timeout(_: &Cx, this: Io) -> Value {
        this.settings.get().timeout
    }

    #[method("timeout=")]
    fn set_timeout(cx: &mut Cx, this: Io, seconds: Value) -> Result<Io> {
        if !seconds.is_nil() {
            concurrency::interval(cx, seconds)?;
        }
        for io in [Some(this), this.writer.get()].into_iter().flatten() {
            stream::change_settings(io, |it| it.timeout = seconds);
        }
        Ok(this)
    }

    #[method("autoclose?")]
    fn closes_when_dead(cx: &mut Cx, this: Io) -> Result<bool> {
        stream::descriptor(cx, this).map(|_| this.closes_when_dead.get())
    }

    #[method("autoclose=")]
    fn set_closes_when_dead(cx: &mut Cx, this: Io, closes: bool) -> Result<bool> {
        stream::descriptor(cx, this)?;
        this.closes_when_dead.set(closes);
        Ok(closes)
    }

    #[method("closed?")]
    fn is_closed(cx: &mut Cx, this: Io) -> Result<bool> {
        if !this.is_initialized.get() {
            raise!(cx, IOError, "uninitialized stream");
        }
        Ok(this.device.get().is_none() && this.writer.get().is_none_or(|writer| writer.device.get().is_none()))
    }

    /// Flushes and closes this stream alone.
    #[method(primitive)]
    fn release(cx: &mut Cx, this: Io) -> Result<()> {
        this.end_encoding();
        cx.ensure(|cx| sink::flush_for(cx, this, "fptr_finalize_flush"), |cx| close_descriptor(cx, this))
    }

    #[method(primitive)]
    fn give_advice(cx: &mut Cx, this: Io, offset: i64, length: i64, advice: Int) -> Result<()> {
        let fd = stream::descriptor(cx, this)?;
        // SAFETY: the call takes only numbers.
        match unsafe { libc::posix_fadvise(fd, offset, length, advice.0) } {
            0 | libc::ENOSYS => Ok(()),
            code => Err(stream::failure(cx, this, code, "do_io_advise")),
        }
    }

    #[method("pos", "tell")]
    fn position(cx: &mut Cx, this: Io) -> Result<i64> {
        Ok(seek(cx, this, 0, libc::SEEK_CUR, "rb_io_tell")? - this.input.len() as i64)
    }

    #[method("pos=")]
    fn set_position(cx: &mut Cx, this: Io, offset: i64) -> Result<i64> {
        move_to(cx, this, offset, libc::SEEK_SET, "rb_io_set_pos")
    }

    #[method]
    fn seek(cx: &mut Cx, this: Io, offset: i64, from: Option<Value>) -> Result<i64> {
        let whence = whence(cx, from)?;
        move_to(cx, this, offset, whence, "rb_io_seek").map(|_| 0)
    }

    #[method]
    fn sysseek(cx: &mut Cx, this: Io, offset: i64, from: Option<Value>) -> Result<i64> {
        let whence = whence(cx, from)?;
        stream::descriptor(cx, this)?;
        if this.has_input() {
            raise!(cx, IOError, "sysseek for buffered IO");
        }
        if !this.output.is_empty() {
            cx.warn("sysseek for buffered IO")?;
        }
        seek(cx, this, offset, whence, "rb_io_sysseek")
    }

    #[method]
    fn rewind(cx: &mut Cx, this: Io) -> Result<i64> {
        move_to(cx, this, 0, libc::SEEK_SET, "rb_io_rewind")?;
        this.drop_input();
        stream::change_settings(this, |it| it.line_number = 0);
        Ok(0)
    }
}

#[methods("File")]
impl Locking {
    /// Gives 0, or false if `LOCK_NB` says not to wait.
    #[method]
    fn flock(cx: &mut Cx, this: Io, operation: Int) -> Result<Value> {
        stream::descriptor(cx, this)?;
        sink::flush(cx, this)?;
        let (fd, operation) = (stream::descriptor(cx, this)?, operation.0);
        // SAFETY: the call takes only numbers.
        let lock = move |operation| unsafe { libc::flock(fd, operation) };
        let mut outcome = host::attempt(cx, Grant::Streams, || lock(operation | libc::LOCK_NB).into())?.map(drop);
        if outcome == Err(libc::EAGAIN) {
            if operation & libc::LOCK_NB != 0 {
                return Ok(Value::FALSE);
            }
            outcome = concurrency::offload_call(cx, move || (lock(operation) == 0).then_some(()))?;
            stream::descriptor(cx, this)?;
        }
        outcome.map(|()| Value::fixnum(0)).map_err(|code| stream::failure(cx, this, code, "rb_file_flock"))
    }
}
