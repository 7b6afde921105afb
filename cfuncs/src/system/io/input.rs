//! Reading bytes.

use lazuli_interp::builtin::Keywords;
use lazuli_interp::{Cx, Encoding, Result, Str, Value, methods, raise};

use super::buffer::BUFFER_SIZE;
use super::stream::{self, Io};
use super::{lines, source};
use crate::system::host::{self, Grant};

fn length(cx: &mut Cx, count: i64) -> Result<usize> {
    let Ok(count) = usize::try_from(count) else { raise!(cx, ArgumentError, "negative length {count} given") };
    Ok(count)
}

/// The String that a caller gives to be read into.
fn destination(cx: &mut Cx, given: Option<Value>) -> Result<Option<Str>> {
    let Some(given) = given.and_then(Value::non_nil) else { return Ok(None) };
    let text = cx.to_str(given)?;
    cx.check_mutable(text.value())?;
    Ok(Some(text))
}

/// Up to `count` buffered bytes, in `into` if there is one. There are none at the end of the file.
fn deliver(cx: &mut Cx, io: Io, count: usize, into: Option<Str>) -> Result<Option<Str>> {
    let text = match into {
        None => source::take(cx, io, count, Encoding::BINARY),
        Some(into) => {
            cx.check_mutable(into.value())?;
            into.set_bytes(cx, &io.input.contents()[..count.min(io.input.len())]);
            io.input.consume(into.len());
            into
        }
    };
    Ok((count == 0 || !text.is_empty()).then_some(text))
}

fn read_some(cx: &mut Cx, io: Io, count: usize, into: Option<Str>, step: &str) -> Result<Str> {
    if count > 0 && io.input.is_empty() {
        source::fill(cx, io, count, step)?;
    }
    deliver(cx, io, count, into)?.map_or_else(|| source::end_of_file(cx), Ok)
}

/// The `exception:` keyword of the methods that do not wait.
pub fn raises(cx: &mut Cx, options: Keywords) -> Result<bool> {
    let [Some(flag)] = options.only(cx, ["exception"])? else { return Ok(true) };
    crate::system::calls::flag(cx, flag, "exception")
}

#[methods("IO")]
impl Reading {
    #[method]
    fn read(cx: &mut Cx, this: Io, count: Option<Value>, into: Option<Value>) -> Result<Option<Str>> {
        let count = count.and_then(Value::non_nil).map(|it| cx.to_i64(it).and_then(|it| length(cx, it))).transpose()?;
        let into = destination(cx, into)?;
        let Some(count) = count else {
            stream::for_reading(cx, this)?;
            let text = lines::read_to_end(cx, this)?;
            let Some(into) = into else { return Ok(Some(text)) };
            cx.check_mutable(into.value())?;
            into.replace(cx, text);
            return Ok(Some(into));
        };
        stream::for_reading_bytes(cx, this)?;
        if into.is_some() {
            source::gather(cx, this, count)?;
            return deliver(cx, this, count, into);
        }
        Ok(Some(source::read(cx, this, count)?).filter(|text| count == 0 || !text.is_empty()))
    }

    #[method]
    fn readpartial(cx: &mut Cx, this: Io, count: i64, into: Option<Value>) -> Result<Str> {
        let (count, into) = (length(cx, count)?, destination(cx, into)?);
        stream::for_reading_bytes(cx, this)?;
        read_some(cx, this, count, into, "io_getpartial")
    }

    #[method]
    fn sysread(cx: &mut Cx, this: Io, count: i64, into: Option<Value>) -> Result<Str> {
        let Ok(count) = usize::try_from(count) else { raise!(cx, ArgumentError, "negative length") };
        let into = destination(cx, into)?;
        if count == 0 {
            return Ok(into.unwrap_or_else(|| cx.string_in(b"", Encoding::BINARY)));
        }
        stream::for_reading_bytes(cx, this)?;
        if !this.input.is_empty() {
            raise!(cx, IOError, "sysread for buffered IO");
        }
        read_some(cx, this, count, into, "rb_io_sysread")
    }

    #[method]
    fn read_nonblock(cx: &mut Cx, this: Io, count: i64, into: Option<Value>, options: Keywords) -> Result<Value> {
        let (raises, count, into) = (raises(cx, options)?, length(cx, count)?, destination(cx, into)?);
        stream::for_reading_bytes(cx, this)?;
        if count > 0 && this.input.is_empty() {
            stream::device(cx, this)?.stop_blocking();
            if source::try_fill(cx, this, count, "io_read_nonblock")?.is_none() {
                return cx.call_original(this.value(), "refuse_to_read", &[Value::bool(raises)]);
            }
        }
        match deliver(cx, this, count, into)? {
            None if raises => source::end_of_file(cx),
            text => Ok(text.map_or(Value::NIL, Str::value)),
        }
    }

    /// Up to `count` bytes at `offset`, past the buffer.
    #[method(primitive)]
    fn read_at(cx: &mut Cx, this: Io, count: i64, offset: i64) -> Result<Str> {
        let (fd, count, mut bytes) = (stream::for_reading_bytes(cx, this)?, count.max(0) as usize, Vec::new());
        // The count may be far more than there is, so room is made only as it is filled.
        while bytes.len() < count {
            let start = bytes.len();
            let wanted = (count - start).min(start.max(4 * BUFFER_SIZE));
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

    #[method]
    fn getbyte(cx: &mut Cx, this: Io) -> Result<Option<u8>> {
        stream::for_reading_bytes(cx, this)?;
        if this.input.is_empty() {
            source::read_ahead(cx, this)?;
        }
        let byte = this.input.contents().first().copied();
        this.input.consume(1);
        Ok(byte)
    }

    #[method]
    fn readbyte(cx: &mut Cx, this: Io) -> Result<u8> {
        Reading::getbyte(cx, this)?.map_or_else(|| source::end_of_file(cx), Ok)
    }

    #[method]
    fn ungetbyte(cx: &mut Cx, this: Io, given: Value) -> Result<()> {
        stream::for_reading_bytes(cx, this)?;
        if given.is_integer() {
            let byte = cx.call_original(given, "&", &[Value::fixnum(255)]).and_then(|it| cx.to_i64(it))? as u8;
            stream::grow(cx, this, |stream| stream.input.put_back(&[byte]));
        } else if !given.is_nil() {
            let text = cx.to_str(given)?;
            stream::grow(cx, this, |stream| stream.input.put_back(text.as_bytes(cx)));
        }
        Ok(())
    }

    #[method("eof?", "eof")]
    fn is_at_end(cx: &mut Cx, this: Io) -> Result<bool> {
        stream::for_reading(cx, this)?;
        Ok(!this.has_input() && !source::read_ahead(cx, this)?)
    }
}
