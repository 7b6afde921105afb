//! Reading bytes, characters and lines.

use lazuli_cfuncs::system::{errno, line_arguments, set_last_line};
use lazuli_cfuncs::text::check_writable;
use lazuli_interp::builtin::Keywords;
use lazuli_interp::{Args, Array, Core, Cx, Encoding, Result, Str, Value, methods, raise, sym};
use lazuli_text::Scan;

use super::{Shared, This, readable};

/// How much of the text a line takes, and how much of that it shows when it is chomped.
struct Line {
    len: usize,
    without_separator: usize,
}

/// Drops a carriage return before `end`.
fn before_return(text: &[u8], end: usize) -> usize {
    end - usize::from(text[..end].ends_with(b"\r"))
}

/// A paragraph ends at an empty line, and takes all the empty lines that follow.
fn find_paragraph(text: &[u8]) -> Option<Line> {
    let blank_len = |at: usize| match text[at..] {
        [b'\n', ..] => 1,
        [b'\r', b'\n', ..] => 2,
        _ => 0,
    };
    let end = memchr::memchr_iter(b'\n', text).find(|&at| blank_len(at + 1) > 0)?;
    let mut len = end + 1;
    while blank_len(len) > 0 {
        len += blank_len(len);
    }
    Some(Line { len, without_separator: before_return(text, end) })
}

/// A separator counts only at a multiple of `unit` bytes.
fn find_line(text: &[u8], separator: &[u8], unit: usize) -> Option<Line> {
    let end = match separator {
        [] => return find_paragraph(text),
        [byte] => memchr::memchr(*byte, text)?,
        _ if unit == 1 => memchr::memmem::find(text, separator)?,
        _ => (0..text.len()).step_by(unit).find(|&at| text[at..].starts_with(separator))?,
    };
    let without_separator = if separator == b"\n" { before_return(text, end) } else { end };
    Some(Line { len: end + separator.len(), without_separator })
}

/// The start of `text` up to `limit`, and on to the end of the character there.
fn within_limit(text: &[u8], limit: usize, encoding: Encoding) -> &[u8] {
    if limit >= text.len() {
        return text;
    }
    let start = encoding.char_start(text, limit - 1);
    let end = match encoding.scan(&text[start..]) {
        Scan::Char(len) => start + len,
        Scan::Truncated => text.len(),
        _ => limit,
    };
    &text[..end.max(limit)]
}

/// The separator in the stream's encoding.
#[inline]
fn adapt_separator(cx: &mut Cx, separator: Str, encoding: Encoding) -> Result<Str> {
    let is_plain = encoding.is_ascii_compatible() && (separator.is_ascii() || separator.is_empty());
    if is_plain || separator.encoding() == encoding || separator.is_empty() {
        return Ok(separator);
    }
    if cx.global(sym::LINE_SEPARATOR)? != separator.value() {
        raise!(cx, ArgumentError, "encoding mismatch: {} IO with {} RS", encoding.name(), separator.encoding().name());
    }
    let mut wide = Vec::new();
    encoding.encode_ascii(separator.as_bytes(cx), &mut wide);
    Ok(cx.string_in(&wide, encoding))
}

/// A negative `limit` is none.
fn next_line(cx: &mut Cx, this: This, separator: Option<Str>, limit: i64, chomps: bool) -> Result<Option<Str>> {
    let stream = readable(cx, this)?;
    let encoding = stream.external_encoding();
    let separator = separator.map(|it| adapt_separator(cx, it, encoding)).transpose()?;
    if limit == 0 {
        return Ok(stream.text().map(|_| cx.string_in(&[], encoding)));
    }
    let mut text = within_limit(stream.rest(cx), usize::try_from(limit).unwrap_or(usize::MAX), encoding);
    if separator.is_some_and(Str::is_empty) {
        let blank = text.iter().take_while(|&&byte| byte == b'\n').count();
        if blank < text.len() {
            stream.advance(blank);
        }
        text = &text[blank..];
    }
    if text.is_empty() {
        return Ok(None);
    }
    let found = separator.and_then(|it| find_line(text, it.as_bytes(cx), encoding.min_char_len()));
    let line = found.unwrap_or(Line { len: text.len(), without_separator: text.len() });
    let shown = part(cx, &stream, stream.position.get(), if chomps { line.without_separator } else { line.len })?;
    stream.advance(line.len);
    stream.line_number.set(stream.line_number.get().wrapping_add(1));
    Ok(Some(shown))
}

/// Up to `len` bytes from `start`, in the stream's encoding.
#[inline]
fn part(cx: &mut Cx, stream: &Shared, start: usize, len: usize) -> Result<Str> {
    let (encoding, len) = (stream.external_encoding(), len.min(stream.len().saturating_sub(start)));
    let Some(text) = stream.text().filter(|_| len > 0) else { return Ok(cx.string_in(&[], encoding)) };
    cx.check_allocation(len)?;
    let part = text.substring(cx, start..start + len);
    if part.encoding() != encoding {
        part.set_encoding(encoding);
    }
    Ok(part)
}

fn output_buffer(cx: &mut Cx, given: Option<Value>) -> Result<Option<Str>> {
    let Some(given) = given.and_then(Value::non_nil) else { return Ok(None) };
    let buffer = cx.to_str(given)?;
    check_writable(cx, buffer)?;
    Ok(Some(buffer))
}

/// Hands over bytes that were read by count. A buffer keeps its encoding.
fn deliver_bytes(cx: &mut Cx, bytes: Str, buffer: Option<Str>) -> Str {
    bytes.set_encoding(buffer.map_or(Encoding::BINARY, Str::encoding));
    buffer.inspect(|buffer| buffer.replace(cx, bytes)).unwrap_or(bytes)
}

fn is_set(cx: &Cx, options: Keywords, name: &str) -> Option<bool> {
    options.0?;
    options.get(cx, name).map(Value::is_truthy)
}

/// Calls a method that a subclass may have replaced, and takes its nil for the end of the file.
fn or_end_of_file(cx: &mut Cx, this: Value, name: &str, args: Args) -> Result<Value> {
    let result = cx.send(this, cx.intern(name), args, None)?;
    result.non_nil().ok_or_else(|| cx.error(Core::EOFError, "end of file reached"))
}

#[methods("StringIO")]
impl Reading {
    #[method("eof?", "eof")]
    fn is_at_end(cx: &mut Cx, this: This) -> Result<bool> {
        Ok(readable(cx, this)?.rest(cx).is_empty())
    }

    #[method]
    #[method(primitive)]
    fn getbyte(cx: &mut Cx, this: This) -> Result<Option<u8>> {
        let stream = readable(cx, this)?;
        Ok(stream.rest(cx).first().copied().inspect(|_| stream.advance(1)))
    }

    #[method]
    #[method(primitive)]
    fn getc(cx: &mut Cx, this: This) -> Result<Option<Str>> {
        let stream = readable(cx, this)?;
        let (rest, encoding) = (stream.rest(cx), stream.external_encoding());
        let len = match rest.first() {
            None => return Ok(None),
            Some(..0x80) if encoding.is_utf8() => 1,
            Some(_) => encoding.char_len(rest),
        };
        stream.advance(len);
        Ok(Some(cx.string_in(&rest[..len], encoding)))
    }

    #[method(primitive)]
    fn next_codepoint(cx: &mut Cx, this: This) -> Result<Option<u32>> {
        let stream = readable(cx, this)?;
        if stream.rest(cx).is_empty() {
            return Ok(None);
        }
        let Some((code, len)) = stream.external_encoding().decode(stream.rest(cx)) else {
            raise!(cx, ArgumentError, "invalid byte sequence in {}", stream.external_encoding().name());
        };
        stream.advance(len);
        Ok(Some(code))
    }

    #[method]
    fn read(cx: &mut Cx, this: This, len: Option<Value>, buffer: Option<Value>) -> Result<Option<Str>> {
        readable(cx, this)?;
        let buffer = output_buffer(cx, buffer)?;
        let len = len.and_then(Value::non_nil).map(|it| cx.to_i64(it)).transpose()?;
        if let Some(len @ ..0) = len {
            raise!(cx, ArgumentError, "negative length {len} given");
        }
        buffer.map_or(Ok(()), |it| cx.check_mutable(it.value()))?;
        let stream = readable(cx, this)?;
        let text = part(cx, &stream, stream.position.get(), len.map_or(usize::MAX, |len| len as usize))?;
        stream.advance(text.len());
        Ok(match len {
            Some(len) => Some(deliver_bytes(cx, text, buffer)).filter(|_| len == 0 || !text.is_empty()),
            None => stream.text().map(|_| buffer.inspect(|buffer| buffer.replace(cx, text)).unwrap_or(text)),
        })
    }

    #[method]
    fn pread(cx: &mut Cx, this: This, len: i64, offset: Value, buffer: Option<Value>) -> Result<Value> {
        super::shared(cx, this)?;
        let Ok(len) = usize::try_from(len) else {
            raise!(cx, ArgumentError, "negative string size (or size too big): {len}");
        };
        if len == 0 {
            let empty = || cx.string_in(&[], Encoding::BINARY).value();
            return Ok(buffer.and_then(Value::non_nil).unwrap_or_else(empty));
        }
        let offset = cx.to_i64(offset)?;
        let Ok(start) = usize::try_from(offset) else {
            return Err(errno::error(cx, libc::EINVAL, &format!(" - pread: Invalid offset argument: {offset}")));
        };
        if start >= readable(cx, this)?.len() {
            raise!(cx, EOFError, "end of file reached");
        }
        let buffer = output_buffer(cx, buffer)?;
        let stream = readable(cx, this)?;
        let bytes = part(cx, &stream, start, len)?;
        Ok(deliver_bytes(cx, bytes, buffer).value())
    }

    #[method]
    fn gets(cx: &mut Cx, this: This, first: Option<Value>, second: Option<Value>, options: Keywords) -> Result<Value> {
        readable(cx, this)?;
        let (separator, limit) = line_arguments(cx, first, second)?;
        let line = next_line(cx, this, separator, limit, is_set(cx, options, "chomp") == Some(true))?;
        let line = line.map_or(Value::NIL, Str::value);
        set_last_line(cx, line);
        Ok(line)
    }

    #[method]
    fn readlines(
        cx: &mut Cx,
        this: This,
        first: Option<Value>,
        second: Option<Value>,
        options: Keywords,
    ) -> Result<Array> {
        let (separator, limit) = Self::line_arguments(cx, this, first, second)?;
        if limit == 0 {
            raise!(cx, ArgumentError, "invalid limit: 0 for readlines");
        }
        let (lines, chomps) = (cx.array(&[]), is_set(cx, options, "chomp") == Some(true));
        while let Some(line) = next_line(cx, this, separator, limit, chomps)? {
            lines.push(cx, line.value());
            cx.check_halt()?;
            cx.check_memory()?;
        }
        Ok(lines)
    }

    #[method(primitive)]
    fn line_arguments(
        cx: &mut Cx,
        this: This,
        first: Option<Value>,
        second: Option<Value>,
    ) -> Result<(Option<Str>, i64)> {
        readable(cx, this)?;
        line_arguments(cx, first, second)
    }

    #[method(primitive)]
    fn next_line(cx: &mut Cx, this: This, separator: Value, limit: i64, chomps: bool) -> Result<Option<Str>> {
        next_line(cx, this, separator.as_str(), limit, chomps)
    }

    #[method]
    fn readchar(cx: &mut Cx, this: Value) -> Result<Value> {
        or_end_of_file(cx, this, "getc", Args::new(&[]))
    }

    #[method]
    fn readbyte(cx: &mut Cx, this: Value) -> Result<Value> {
        or_end_of_file(cx, this, "getbyte", Args::new(&[]))
    }

    #[method]
    fn readline(cx: &mut Cx, this: Value, args: Args) -> Result<Value> {
        or_end_of_file(cx, this, "gets", args)
    }

    #[method("sysread", "readpartial")]
    fn sysread(cx: &mut Cx, this: Value, args: Args) -> Result<Value> {
        or_end_of_file(cx, this, "read", args)
    }

    #[method]
    fn read_nonblock(
        cx: &mut Cx,
        this: This,
        len: Value,
        buffer: Option<Value>,
        options: Keywords,
    ) -> Result<Option<Str>> {
        let text = Self::read(cx, this, Some(len), buffer)?;
        if text.is_none() && is_set(cx, options, "exception") != Some(false) {
            raise!(cx, EOFError, "end of file reached");
        }
        Ok(text)
    }
}
