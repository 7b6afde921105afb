//! Writing, and pushing back what was read.

use lazuli_cfuncs::exact;
use lazuli_cfuncs::system::{errno, print, puts};
use lazuli_cfuncs::text::{format, warn_if_chilled};
use lazuli_interp::builtin::Keywords;
use lazuli_interp::{Core, Cx, Encoding, Gc, Result, Str, Value, methods, raise, sym};

use super::{Shared, This, readable, writable};

/// The stream's String, ready to be changed.
#[inline]
fn modifiable(cx: &mut Cx, stream: Gc<Shared>) -> Result<Option<Str>> {
    if let Some(text) = stream.text() {
        warn_if_chilled(cx, text)?;
    }
    if stream.text().is_some_and(|text| text.value().is_frozen()) {
        raise!(cx, IOError, "not modifiable string");
    }
    Ok(stream.text())
}

fn is_raw(encoding: Encoding) -> bool {
    encoding == Encoding::BINARY || encoding == Encoding::US_ASCII
}

/// `text` in another encoding, or as it is if that cannot be done.
fn converted(cx: &mut Cx, text: Str, encoding: Encoding) -> Result<Option<Str>> {
    if text.encoding() == encoding || text.is_ascii() && encoding.is_ascii_compatible() {
        return Ok(Some(text));
    }
    match cx.call_original(text.value(), "encode", &[lazuli_cfuncs::text::encoding_value(cx, encoding)]) {
        Ok(result) => Ok(result.as_str()),
        Err(thrown) => cx.rescue(thrown, Core::EncodingError).map(|_| None),
    }
}

/// Makes `string` at least `len` bytes long, with zeros.
fn extend(cx: &mut Cx, string: Str, len: usize) -> Result<()> {
    if len > string.len() {
        cx.check_allocation(len)?;
        string.resize(cx, len);
    }
    Ok(())
}

fn end_of(cx: &mut Cx, start: usize, len: usize) -> Result<usize> {
    let end = start.checked_add(len).filter(|&end| isize::try_from(end).is_ok());
    end.ok_or_else(|| cx.error(Core::ArgumentError, "string size too big"))
}

#[inline]
fn write(cx: &mut Cx, this: This, value: Value) -> Result<usize> {
    let stream = writable(cx, this)?;
    let text = cx.to_s(value)?;
    // Most writes go to the end of a String that has room.
    if let Some(string) = stream.text()
        && stream.position.get() == string.len()
        && stream.external_encoding() == string.encoding()
        && !string.value().is_frozen()
        && !string.is_chilled()
    {
        let len = text.len();
        if string.concat_in_place(text) {
            stream.advance(len);
            return Ok(len);
        }
    }
    convert_and_write(cx, stream, text)
}

fn convert_and_write(cx: &mut Cx, stream: Gc<Shared>, mut text: Str) -> Result<usize> {
    let encoding = stream.external_encoding();
    if !is_raw(encoding) {
        match converted(cx, text, encoding)? {
            Some(result) => text = result,
            None if is_raw(text.encoding()) || text.is_empty() => {}
            None => return Err(cx.incompatible_encodings(encoding, text.encoding())),
        }
    }
    if text.is_empty() {
        return Ok(0);
    }
    let Some(string) = modifiable(cx, stream)? else { return Ok(0) };
    let (start, len) = (if stream.appends.get() { string.len() } else { stream.position.get() }, text.len());
    let end = end_of(cx, start, len)?;
    if start == string.len() && string.encoding() != Encoding::BINARY && text.encoding() != Encoding::BINARY {
        string.concat(cx, text)?;
    } else {
        overwrite(cx, string, start, text)?;
    }
    stream.position.set(end);
    Ok(len)
}

fn overwrite(cx: &mut Cx, string: Str, start: usize, text: Str) -> Result<()> {
    let end = end_of(cx, start, text.len())?;
    if start == string.len() {
        cx.check_allocation(end)?;
        string.append(cx, text.as_bytes(cx));
        return Ok(());
    }
    let bytes = text.snapshot(cx);
    extend(cx, string, end)?;
    string.as_bytes_mut(cx)[start..end].copy_from_slice(&bytes);
    Ok(())
}

/// Puts `text` before the position, over what was there. At the start of the String, that grows.
fn push_back(cx: &mut Cx, stream: Gc<Shared>, text: Str) -> Result<()> {
    let Some(string) = modifiable(cx, stream)?.filter(|_| !text.is_empty()) else { return Ok(()) };
    let (position, len) = (stream.position.get(), text.len());
    if len <= position {
        overwrite(cx, string, position - len, text)?;
    } else {
        cx.check_allocation(string.len() + len)?;
        string.splice(cx, 0..position.min(string.len()), text);
    }
    stream.position.set(position.saturating_sub(len));
    Ok(())
}

/// Whether calling `write` would reach the method here, so that the call can be saved.
#[inline]
fn has_own_write(cx: &Cx, this: This) -> bool {
    cx.method_of(this.value(), sym::WRITE).is_some_and(|it| it.is_builtin() && it.original_name == sym::WRITE)
}

#[inline]
fn send_write(cx: &mut Cx, this: This, value: Value) -> Result<()> {
    if has_own_write(cx, this) {
        write(cx, this, value).map(drop)
    } else {
        cx.call(this.value(), sym::WRITE, &[value]).map(drop)
    }
}

/// The lowest byte of an Integer, as a String.
fn low_byte(cx: &Cx, integer: Value) -> Str {
    cx.string_in(&[exact::div_mod(cx, integer, 256).1 as u8], Encoding::BINARY)
}

#[methods("StringIO")]
impl Writing {
    #[method]
    fn write(cx: &mut Cx, this: This, values: &[Value]) -> Result<usize> {
        writable(cx, this)?;
        values.iter().try_fold(0, |sum, &value| Ok(sum + write(cx, this, value)?))
    }

    #[method]
    fn syswrite(cx: &mut Cx, this: Value, value: Value) -> Result<Value> {
        cx.call(this, sym::WRITE, &[value])
    }

    #[method]
    fn write_nonblock(cx: &mut Cx, this: Value, value: Value, _: Keywords) -> Result<Value> {
        Self::syswrite(cx, this, value)
    }

    #[method("<<")]
    fn append(cx: &mut Cx, this: This, value: Value) -> Result<This> {
        send_write(cx, this, value).map(|()| this)
    }

    #[method]
    fn puts(cx: &mut Cx, this: This, values: &[Value]) -> Result<()> {
        match *values {
            [value] if (value.is_fixnum() || value.as_str().is_some_and(Str::is_ascii)) && has_own_write(cx, this) => {
                let line = cx.to_s(value)?;
                let ends_line = line.as_bytes(cx).ends_with(b"\n");
                write(cx, this, line.value())?;
                if ends_line { Ok(()) } else { write(cx, this, newline(cx).value()).map(drop) }
            }
            _ => puts(cx, this.value(), values),
        }
    }

    #[method]
    fn print(cx: &mut Cx, this: Value, values: &[Value]) -> Result<()> {
        print(cx, this, values)
    }

    #[method]
    fn printf(cx: &mut Cx, this: This, values: &[Value]) -> Result<()> {
        let Some((&template, values)) = values.split_first() else { return Ok(()) };
        let template = cx.to_str(template)?;
        let text = format(cx, template, values)?;
        send_write(cx, this, text.value())
    }

    #[method]
    fn putc(cx: &mut Cx, this: This, character: Value) -> Result<Value> {
        let stream = writable(cx, this)?;
        modifiable(cx, stream)?;
        let text = match character.as_str() {
            Some(text) if text.is_empty() => text,
            Some(text) => text.substring(cx, 0..text.encoding().char_len(text.as_bytes(cx))),
            None => cx.to_i64(character).map(|code| low_byte(cx, Value::fixnum(code & 0xFF)))?,
        };
        write(cx, this, text.value()).map(|_| character)
    }

    #[method]
    fn truncate(cx: &mut Cx, this: This, len: Value) -> Result<i64> {
        let stream = writable(cx, this)?;
        let Ok(len) = usize::try_from(cx.to_i64(len)?) else {
            return Err(errno::error(cx, libc::EINVAL, " - negative length"));
        };
        if let Some(string) = modifiable(cx, stream)? {
            extend(cx, string, len)?;
            string.resize(cx, len);
        }
        Ok(0)
    }

    #[method]
    fn ungetc(cx: &mut Cx, this: This, character: Value) -> Result<()> {
        let stream = readable(cx, this)?;
        let Some(string) = modifiable(cx, stream)?.filter(|_| !character.is_nil()) else { return Ok(()) };
        let encoding = string.encoding();
        let text = if character.is_integer() {
            cx.call_original(character, "chr", &[lazuli_cfuncs::text::encoding_value(cx, encoding)])?
        } else {
            character
        };
        let text = cx.to_str(text)?;
        let text = if encoding == Encoding::BINARY { text } else { converted(cx, text, encoding)?.unwrap_or(text) };
        push_back(cx, stream, text)
    }

    #[method]
    fn ungetbyte(cx: &mut Cx, this: This, byte: Value) -> Result<()> {
        let stream = readable(cx, this)?;
        if modifiable(cx, stream)?.is_none() || byte.is_nil() {
            return Ok(());
        }
        let text = if byte.is_integer() { low_byte(cx, byte) } else { cx.to_str(byte)? };
        push_back(cx, stream, text)
    }
}

#[inline]
fn newline(cx: &Cx) -> Str {
    let text = cx.string("\n");
    text.set_validity(lazuli_interp::Validity::Ascii);
    text
}
