//! The last stage of reading: finding lines and characters in the converted text.

use lazuli_interp::builtin::Keywords;
use lazuli_interp::{Array, Cx, Encoding, Result, Str, Value, methods, raise, sym};
use lazuli_text::Scan;
use smallvec::SmallVec;

use super::buffer::Buffer;
use super::conversion::{self, Demand};
use super::globals::{self, set_last_line};
use super::source;
use super::stream::{self, Io, Stream};
use crate::system::calls::Int;

impl Stream {
    /// Where there is nothing to convert, the bytes are the text.
    #[inline]
    fn newline_position(&self) -> Option<usize> {
        memchr::memchr(b'\n', &self.text().contents())
    }

    #[inline]
    fn text(&self) -> &Buffer {
        if self.settings.get().text.decodes() { &self.decoded } else { &self.input }
    }
}

/// It is false at the end of the file.
fn more_text(cx: &mut Cx, io: Io, demand: Demand) -> Result<bool> {
    if io.settings.get().text.decodes() { conversion::decode_more(cx, io, demand) } else { source::read_ahead(cx, io) }
}

/// Takes `len` bytes of text, and drops the `extra` ones after them.
fn take(cx: &Cx, io: Io, len: usize, extra: usize, encoding: Encoding) -> Str {
    let text = cx.string_in(&io.text().contents()[..len.min(io.text().len())], encoding);
    io.text().consume(text.len() + extra);
    text
}

/// All the text up to the end of the file.
pub fn read_to_end(cx: &mut Cx, io: Io) -> Result<Str> {
    let encoding = io.settings.get().text.read_encoding(cx);
    if !io.settings.get().text.decodes() {
        return source::read(cx, io, usize::MAX).inspect(|text| text.set_encoding(encoding));
    }
    while more_text(cx, io, Demand::Everything)? {
        cx.poll()?;
    }
    Ok(take(cx, io, usize::MAX, 0, encoding))
}

/// Where the character that starts at `start` ends, reading more if it is cut short.
fn character_end(cx: &mut Cx, io: Io, start: usize, encoding: Encoding) -> Result<usize> {
    loop {
        let scan = encoding.scan(io.text().contents().get(start..).unwrap_or_default());
        match scan {
            Scan::Char(len) => return Ok(start + len),
            Scan::Truncated if more_text(cx, io, Demand::Character)? => {}
            Scan::Truncated if !io.settings.get().text.decodes() => return Ok(io.text().len()),
            _ => return Ok(start + 1),
        }
    }
}

/// What ends a line, in the encoding of the text.
struct Separator {
    bytes: SmallVec<[u8; 8]>,
    demand: Demand,
    is_paragraph: bool,
}

impl Separator {
    fn new(cx: &mut Cx, given: Option<Str>, encoding: Encoding, limit: usize) -> Result<Separator> {
        let Some(given) = given else {
            let demand = if limit == usize::MAX { Demand::Everything } else { Demand::Until(b'\n', limit) };
            return Ok(Separator { bytes: SmallVec::new(), demand, is_paragraph: false });
        };
        let is_paragraph = given.is_empty();
        let ascii = SmallVec::from_slice(if is_paragraph { b"\n\n" } else { given.as_bytes(cx) });
        let demand = match ascii.last() {
            Some(&last) if is_paragraph || given.is_ascii() => Demand::Until(last, limit),
            _ => Demand::Character,
        };
        let fits = given.encoding() == encoding && !is_paragraph
            || encoding.is_ascii_compatible() && (is_paragraph || given.is_ascii());
        if fits {
            return Ok(Separator { bytes: ascii, demand, is_paragraph });
        }
        let is_default = *ascii == *b"\n" && cx.global(sym::LINE_SEPARATOR)? == given.value();
        if !is_default && !is_paragraph {
            raise!(cx, ArgumentError, "encoding mismatch: {} IO with {} RS", encoding.name(), given.encoding().name());
        }
        let mut wide = Vec::new();
        encoding.encode_ascii(if is_paragraph { b"\n\n" } else { b"\n" }, &mut wide);
        Ok(Separator { bytes: wide.into(), demand, is_paragraph })
    }

    #[inline]
    fn find(&self, text: &[u8]) -> Option<usize> {
        match self.bytes[..] {
            [] => None,
            [byte] => memchr::memchr(byte, text),
            _ => memchr::memmem::find(text, &self.bytes),
        }
    }

    /// Between paragraphs, any number of newlines counts as one separator.
    fn skip_blank_lines(&self, cx: &mut Cx, io: Io) -> Result<()> {
        if !self.is_paragraph {
            return Ok(());
        }
        let newline = &self.bytes[..self.bytes.len() / 2];
        loop {
            if io.text().contents().starts_with(newline) {
                io.text().consume(newline.len());
                cx.check_halt()?;
            } else if io.text().len() >= newline.len() || !more_text(cx, io, Demand::Character)? {
                return Ok(());
            }
        }
    }
}

/// The first start of a character at or after `at`, given an earlier `start`.
#[inline]
fn next_boundary(text: &[u8], mut start: usize, at: usize, encoding: Encoding) -> usize {
    if encoding.is_utf8() || encoding.is_single_byte() {
        return at;
    }
    while start < at {
        start += match encoding.scan(&text[start..]) {
            Scan::Char(len) => len,
            _ => encoding.min_char_len(),
        };
    }
    start
}

/// A line that is cut at `limit` goes on to the end of the character there, or for a few bytes if that never comes.
fn end_after_limit(cx: &mut Cx, io: Io, limit: usize, encoding: Encoding) -> Result<usize> {
    const MOST_EXTRA: usize = 16;
    let (mut start, mut end) = (encoding.valid_prefix_len(&io.text().contents()[..limit]), limit);
    while end < limit + MOST_EXTRA {
        let scan = io.text().contents().get(start..end).filter(|rest| !rest.is_empty()).map(|rest| encoding.scan(rest));
        match scan {
            None => break,
            Some(Scan::Char(len)) => start += len,
            Some(Scan::Truncated) if end < io.text().len() || more_text(cx, io, Demand::Character)? => end += 1,
            Some(Scan::Truncated) => break,
            Some(_) => start += encoding.min_char_len(),
        }
    }
    Ok(end)
}

/// Where the next line ends, and whether that is at its separator.
fn line_end(cx: &mut Cx, io: Io, separator: &Separator, limit: usize, encoding: Encoding) -> Result<(usize, bool)> {
    let (mut searched, mut boundary) = (0, 0);
    loop {
        let len = limit.min(io.text().len());
        let found = separator.find(io.text().contents().get(searched..len).unwrap_or_default());
        if let Some(at) = found.map(|at| searched + at) {
            boundary = next_boundary(&io.text().contents()[..len], boundary, at, encoding);
            if boundary == at {
                return Ok((at + separator.bytes.len(), true));
            }
            searched = boundary;
            cx.check_halt()?;
        } else if len == limit {
            return Ok((end_after_limit(cx, io, limit, encoding)?, false));
        } else {
            searched = searched.max((len + 1).saturating_sub(separator.bytes.len().max(1)));
            let generation = io.text().generation();
            if !more_text(cx, io, separator.demand)? {
                return Ok((io.text().len().min(limit), false));
            }
            if io.text().generation() != generation {
                (searched, boundary) = (0, 0);
            }
        }
    }
}

/// Takes the line that ends at `end`. `separator` is what to chomp off it.
#[inline]
fn take_line(cx: &Cx, io: Io, end: usize, separator: &[u8], encoding: Encoding) -> Value {
    let cut = if separator == b"\n" && io.text().contents()[..end].ends_with(b"\r\n") { 2 } else { separator.len() };
    take(cx, io, end - cut, cut, encoding).value()
}

#[inline]
fn count_line(cx: &Cx, io: Io) {
    stream::change_settings(io, |it| it.line_number += 1);
    globals::set_line_count(cx, io.settings.get().line_number);
}

#[inline]
fn next_line(cx: &mut Cx, io: Io, separator: Option<Str>, limit: i64, chomps: bool) -> Result<Value> {
    stream::for_reading(cx, io)?;
    let encoding = io.settings.get().text.read_encoding(cx);
    // The common line: it ends in a newline, which is part of no other character, and is buffered already.
    if limit < 0
        && encoding.is_ascii_compatible()
        && separator.is_some_and(|it| it.as_bytes(cx) == b"\n" && it.encoding().is_ascii_compatible())
        && let Some(at) = io.newline_position()
    {
        count_line(cx, io);
        return Ok(take_line(cx, io, at + 1, if chomps { b"\n" } else { b"" }, encoding));
    }
    search_line(cx, io, separator, usize::try_from(limit).unwrap_or(usize::MAX), chomps, encoding)
}

fn search_line(
    cx: &mut Cx,
    io: Io,
    separator: Option<Str>,
    limit: usize,
    chomps: bool,
    encoding: Encoding,
) -> Result<Value> {
    if limit == 0 {
        return Ok(cx.string_in(b"", encoding).value());
    }
    let separator = Separator::new(cx, separator, encoding, limit)?;
    separator.skip_blank_lines(cx, io)?;
    let (end, is_complete) = line_end(cx, io, &separator, limit, encoding)?;
    if end == 0 {
        return Ok(Value::NIL);
    }
    let line = take_line(cx, io, end, if chomps && is_complete { &separator.bytes } else { b"" }, encoding);
    separator.skip_blank_lines(cx, io)?;
    if is_complete || end < limit {
        count_line(cx, io);
    }
    Ok(line)
}

/// The separator and the limit, from the arguments of `gets` and its kin.
pub fn line_arguments(cx: &mut Cx, first: Option<Value>, second: Option<Value>) -> Result<(Option<Str>, i64)> {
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

fn chomps(cx: &Cx, options: Keywords) -> bool {
    options.0.is_some() && options.get(cx, "chomp").is_some_and(Value::is_truthy)
}

#[methods("IO")]
impl Lines {
    #[method]
    fn gets(cx: &mut Cx, this: Io, first: Option<Value>, second: Option<Value>, options: Keywords) -> Result<Value> {
        let (separator, limit) = line_arguments(cx, first, second)?;
        let line = next_line(cx, this, separator, limit, chomps(cx, options))?;
        set_last_line(cx, line);
        Ok(line)
    }

    #[method]
    fn readline(
        cx: &mut Cx,
        this: Io,
        first: Option<Value>,
        second: Option<Value>,
        options: Keywords,
    ) -> Result<Value> {
        Lines::gets(cx, this, first, second, options)?.non_nil().map_or_else(|| source::end_of_file(cx), Ok)
    }

    #[method]
    fn readlines(
        cx: &mut Cx,
        this: Io,
        first: Option<Value>,
        second: Option<Value>,
        options: Keywords,
    ) -> Result<Array> {
        let (separator, limit) = line_arguments(cx, first, second)?;
        if limit == 0 {
            raise!(cx, ArgumentError, "invalid limit: 0 for readlines");
        }
        let (lines, chomps) = (cx.array(&[]), chomps(cx, options));
        while let Some(line) = next_line(cx, this, separator, limit, chomps)?.non_nil() {
            lines.push(cx, line);
            cx.poll()?;
        }
        Ok(lines)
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
    fn getc(cx: &mut Cx, this: Io) -> Result<Option<Str>> {
        stream::for_reading(cx, this)?;
        if this.text().is_empty() && !more_text(cx, this, Demand::Character)? {
            return Ok(None);
        }
        let encoding = this.settings.get().text.read_encoding(cx);
        let end = character_end(cx, this, 0, encoding)?;
        Ok(Some(take(cx, this, end, 0, encoding)))
    }

    #[method]
    fn readchar(cx: &mut Cx, this: Io) -> Result<Str> {
        Lines::getc(cx, this)?.map_or_else(|| source::end_of_file(cx), Ok)
    }

    #[method]
    fn ungetc(cx: &mut Cx, this: Io, character: Value) -> Result<()> {
        stream::for_reading(cx, this)?;
        let character = if character.is_integer() {
            let encoding = crate::text::encoding_value(cx, this.settings.get().text.read_encoding(cx));
            cx.call_original(character, "chr", &[encoding])?
        } else {
            character
        };
        let text = cx.to_str(character)?;
        stream::grow(cx, this, |stream| stream.text().put_back(text.as_bytes(cx)));
        Ok(())
    }

    #[method]
    fn lineno(cx: &mut Cx, this: Io) -> Result<i64> {
        stream::for_reading(cx, this).map(|_| this.settings.get().line_number)
    }

    #[method("lineno=")]
    fn set_lineno(cx: &mut Cx, this: Io, number: Int) -> Result<i32> {
        stream::for_reading(cx, this)?;
        stream::change_settings(this, |it| it.line_number = number.0.into());
        Ok(number.0)
    }
}
