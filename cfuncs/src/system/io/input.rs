//! Reading bytes, characters and lines.

use lazuli_interp::builtin::Keywords;
use lazuli_interp::{Cx, Encoding, Result, Str, Value, methods, raise, sym};
use lazuli_text::Scan;

use super::globals::set_last_line;
use super::stream::{self, BUFFER_SIZE, Io};

fn encoding_of(cx: &Cx, io: Io) -> Encoding {
    io.encoding.unwrap_or_else(|| crate::text::default_external(cx))
}

fn take(cx: &Cx, io: Io, count: usize, encoding: Encoding) -> Str {
    let text = cx.string_in(&io.unread()[..count.min(io.unread().len())], encoding);
    let stream = io.edit();
    stream.consumed += text.len();
    if stream.consumed == stream.input.len() && stream.input.capacity() > 8 * BUFFER_SIZE {
        (stream.input, stream.consumed) = (Vec::new(), 0);
    }
    text
}

fn decode(cx: &mut Cx, io: Io, text: Str) -> Result<Value> {
    if io.decodes { cx.call_original(io.value(), "decode", &[text.value()]) } else { Ok(text.value()) }
}

/// Buffers `count` bytes, and tells whether there are that many.
fn gather(cx: &mut Cx, io: Io, count: usize) -> Result<bool> {
    while io.unread().len() < count {
        let missing = (count - io.unread().len()).min(4 * io.unread().len());
        if !stream::fill(cx, io, missing.max(BUFFER_SIZE))? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Where the character that starts at `start` ends, reading more if it is cut short.
fn character_end(cx: &mut Cx, io: Io, start: usize, encoding: Encoding) -> Result<usize> {
    loop {
        let rest = io.unread().get(start..).unwrap_or_default();
        match encoding.scan(rest) {
            Scan::Char(len) => return Ok(start + len),
            Scan::Truncated if gather(cx, io, io.unread().len() + 1)? => {}
            Scan::Truncated => return Ok(io.unread().len()),
            _ => return Ok(start + 1),
        }
    }
}

fn skip_newlines(cx: &mut Cx, io: Io) -> Result<()> {
    while gather(cx, io, 1)? && io.unread()[0] == b'\n' {
        io.edit().consumed += 1;
    }
    Ok(())
}

/// Where the next line ends, and whether that is at its separator.
fn line_end(cx: &mut Cx, io: Io, separator: Option<&[u8]>, limit: usize, encoding: Encoding) -> Result<(usize, bool)> {
    let mut searched = 0;
    loop {
        let window = &io.unread()[..limit.min(io.unread().len())];
        let rest = window.get(searched..).unwrap_or_default();
        let found = match separator {
            Some(&[byte]) => memchr::memchr(byte, rest),
            Some(bytes) => memchr::memmem::find(rest, bytes),
            None => None,
        };
        let width = separator.map_or(1, <[u8]>::len);
        match found.map(|at| searched + at) {
            Some(at) if at % encoding.min_char_len() == 0 => return Ok((at + width, true)),
            Some(at) => searched = cx.check_halt().map(|()| at + 1)?,
            None if window.len() == limit => {
                let mut end = encoding.valid_prefix_len(window);
                while end < limit && end < io.unread().len() {
                    end = character_end(cx, io, end, encoding)?;
                }
                return Ok((end, false));
            }
            None => {
                searched = (window.len() + 1).saturating_sub(width);
                if !stream::fill(cx, io, window.len().max(BUFFER_SIZE))? {
                    return Ok((io.unread().len(), false));
                }
            }
        }
    }
}

fn next_line(cx: &mut Cx, io: Io, separator: Option<Str>, limit: i64, chomps: bool) -> Result<Value> {
    stream::for_reading(cx, io)?;
    let encoding = encoding_of(cx, io);
    if limit == 0 {
        return Ok(cx.string_in(b"", encoding).value());
    }
    let is_paragraph = separator.is_some_and(Str::is_empty);
    let (mut wide, mut ending) = (Vec::new(), separator.map(|it| if is_paragraph { b"\n\n" } else { it.bytes() }));
    if let Some(text) = ending.filter(|it| !encoding.is_ascii_compatible() && it.iter().all(|&it| it == b'\n')) {
        encoding.encode_ascii(text, &mut wide);
        ending = Some(&wide);
    }
    if is_paragraph {
        skip_newlines(cx, io)?;
    }
    let limit = usize::try_from(limit).unwrap_or(usize::MAX);
    let (end, is_complete) = line_end(cx, io, ending, limit, encoding)?;
    if end == 0 {
        return Ok(Value::NIL);
    }
    let line = take(cx, io, end, encoding);
    if let Some(ending) = ending.filter(|_| chomps && is_complete) {
        let has_return = ending == b"\n" && line.bytes().ends_with(b"\r\n");
        line.resize(cx, line.len() - ending.len() - usize::from(has_return));
    }
    if is_paragraph {
        skip_newlines(cx, io)?;
    }
    if is_complete || end < limit {
        io.edit().line_number += 1;
        cx.global_entry("$.").edit().value = Value::fixnum(io.line_number);
    }
    decode(cx, io, line)
}

/// The separator and the limit, from the arguments of `gets` and its kin.
fn line_arguments(cx: &mut Cx, first: Option<Value>, second: Option<Value>) -> Result<(Option<Str>, i64)> {
    let standard = cx.global(sym::LINE_SEPARATOR)?.as_str();
    Ok(match (first, second) {
        (None, _) => (standard, -1),
        (Some(Value::NIL), None) => (None, -1),
        (Some(only), None) => match cx.try_to_str(only)? {
            Some(separator) => (Some(separator), -1),
            None => (standard, cx.to_i64(only)?),
        },
        (Some(separator), Some(limit)) => {
            let separator = separator.non_nil().map(|it| cx.to_str(it)).transpose()?;
            (separator, limit.non_nil().map_or(Ok(-1), |it| cx.to_i64(it))?)
        }
    })
}

fn length(cx: &mut Cx, count: i64) -> Result<usize> {
    let Ok(count) = usize::try_from(count) else { raise!(cx, ArgumentError, "negative length {count} given") };
    Ok(count)
}

fn buffer(cx: &mut Cx, given: Option<Value>) -> Result<Option<Str>> {
    let buffer = given.and_then(Value::non_nil).map(|it| cx.to_str(it)).transpose()?;
    buffer.map_or(Ok(()), |it| cx.check_mutable(it.value())).map(|()| buffer)
}

/// Up to `count` buffered bytes, in `buffer` if there is one. There are none at the end of the file.
fn deliver(cx: &mut Cx, io: Io, count: usize, buffer: Option<Str>) -> Option<Str> {
    let bytes = take(cx, io, count, Encoding::BINARY);
    io.edit().was_read_by_count = true;
    buffer.inspect(|buffer| buffer.set_bytes(cx, bytes.bytes()));
    (count == 0 || !bytes.is_empty()).then_some(buffer.unwrap_or(bytes))
}

fn or_end_of_file(cx: &mut Cx, found: Value) -> Result<Value> {
    found.non_nil().map_or_else(|| raise!(cx, EOFError, "end of file reached"), Ok)
}

#[methods("IO")]
impl Reading {
    #[method]
    fn read(cx: &mut Cx, this: Io, count: Option<Value>, into: Option<Value>) -> Result<Option<Str>> {
        let count = count.and_then(Value::non_nil).map(|it| cx.to_i64(it).and_then(|it| length(cx, it))).transpose()?;
        let into = buffer(cx, into)?;
        stream::for_reading(cx, this)?;
        gather(cx, this, count.unwrap_or(usize::MAX))?;
        if let Some(count) = count {
            return Ok(deliver(cx, this, count, into));
        }
        let text = decode(cx, this, take(cx, this, usize::MAX, encoding_of(cx, this)))?.as_str();
        into.zip(text).inspect(|(into, text)| into.replace(cx, *text));
        Ok(into.or(text))
    }

    #[method]
    fn readpartial(cx: &mut Cx, this: Io, count: i64, into: Option<Value>) -> Result<Value> {
        let (count, into) = (length(cx, count)?, buffer(cx, into)?);
        stream::for_reading(cx, this)?;
        if count > 0 && this.unread().is_empty() {
            stream::fill(cx, this, count)?;
        }
        let found = deliver(cx, this, count, into);
        or_end_of_file(cx, found.map_or(Value::NIL, Str::value))
    }

    /// Gives false if it would have to wait, and nil at the end of the file.
    #[method(primitive)]
    fn read_at_once(cx: &mut Cx, this: Io, count: i64, into: Value) -> Result<Value> {
        let (count, into) = (length(cx, count)?, buffer(cx, Some(into))?);
        stream::for_reading(cx, this)?;
        if count > 0 && this.unread().is_empty() && stream::try_fill(cx, this, count)?.is_none() {
            return Ok(Value::FALSE);
        }
        Ok(deliver(cx, this, count, into).map_or(Value::NIL, Str::value))
    }

    #[method(specials)]
    fn gets(cx: &mut Cx, this: Io, first: Option<Value>, second: Option<Value>, options: Keywords) -> Result<Value> {
        let (separator, limit) = line_arguments(cx, first, second)?;
        let line = next_line(cx, this, separator, limit, options.get(cx, "chomp").is_some_and(Value::is_truthy))?;
        set_last_line(cx, line);
        Ok(line)
    }

    #[method(specials)]
    fn readline(
        cx: &mut Cx,
        this: Io,
        first: Option<Value>,
        second: Option<Value>,
        options: Keywords,
    ) -> Result<Value> {
        Reading::gets(cx, this, first, second, options).and_then(|line| or_end_of_file(cx, line))
    }

    #[method(primitive)]
    #[method(primitive, singleton)]
    fn line_arguments(
        cx: &mut Cx,
        _: Value,
        first: Option<Value>,
        second: Option<Value>,
    ) -> Result<(Option<Str>, i64)> {
        line_arguments(cx, first, second)
    }

    #[method(primitive)]
    fn next_line(cx: &mut Cx, this: Io, separator: Value, limit: i64, chomps: bool) -> Result<Value> {
        next_line(cx, this, separator.as_str(), limit, chomps)
    }

    #[method]
    fn getc(cx: &mut Cx, this: Io) -> Result<Value> {
        if Reading::is_at_end(cx, this)? {
            return Ok(Value::NIL);
        }
        let encoding = encoding_of(cx, this);
        let end = character_end(cx, this, 0, encoding)?;
        decode(cx, this, take(cx, this, end, encoding))
    }

    #[method]
    fn readchar(cx: &mut Cx, this: Io) -> Result<Value> {
        Reading::getc(cx, this).and_then(|found| or_end_of_file(cx, found))
    }

    #[method]
    fn getbyte(cx: &mut Cx, this: Io) -> Result<Value> {
        if Reading::is_at_end(cx, this)? {
            return Ok(Value::NIL);
        }
        let byte = this.unread()[0];
        this.edit().consumed += 1;
        Ok(Value::fixnum(byte.into()))
    }

    #[method]
    fn readbyte(cx: &mut Cx, this: Io) -> Result<Value> {
        Reading::getbyte(cx, this).and_then(|found| or_end_of_file(cx, found))
    }

    #[method("eof?", "eof")]
    fn is_at_end(cx: &mut Cx, this: Io) -> Result<bool> {
        stream::for_reading(cx, this)?;
        Ok(!gather(cx, this, 1)?)
    }

    #[method(primitive)]
    fn put_back(cx: &mut Cx, this: Io, text: Str) -> Result<()> {
        stream::for_reading(cx, this)?;
        let (stream, before) = (this.edit(), lazuli_interp::Native::external_bytes(&*this));
        let start = stream.consumed.saturating_sub(text.len());
        stream.input.splice(start..stream.consumed, text.bytes().iter().copied());
        stream.consumed = start;
        stream::note_growth(cx, this, before);
        Ok(())
    }

    #[method]
    fn lineno(cx: &mut Cx, this: Io) -> Result<i64> {
        stream::for_reading(cx, this).map(|_| this.line_number)
    }

    #[method("lineno=")]
    fn set_lineno(cx: &mut Cx, this: Io, number: crate::system::calls::Int) -> Result<i32> {
        stream::for_reading(cx, this)?;
        this.edit().line_number = number.0.into();
        Ok(number.0)
    }
}
