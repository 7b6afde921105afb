//! The middle stage of reading and writing: converting between the file's encoding and the program's.
//!
//! A reader converts no further than its caller is likely to take. The rest stays bytes, so that `pos`, `readpartial`
//! and `set_encoding` go on from the last character that was handed out.

use lazuli_interp::builtin::Keywords;
use lazuli_interp::{Cx, Encoding, Hash, Result, Str, Trace, Value};
use lazuli_text::transcode::{Converter, Failure, Newline, Options, Xml, ascii_compatible_counterpart};

use super::source;
use super::stream::{self, Io};
use crate::text::{conversion_error, conversion_options, default_external, no_converter};

#[derive(Clone, Copy, Default, Trace)]
pub struct TextMode {
    /// Without it, reads are in the default external encoding and writes are not converted.
    pub external: Option<Encoding>,
    /// What reads are converted to. It differs from `external`, which is then set too.
    pub internal: Option<Encoding>,
    pub is_binary: bool,
    /// Reads turn CRLF and CR into LF.
    pub has_universal_newlines: bool,
    /// Writes change line ends or escape XML.
    pub decorates: bool,
    /// The keywords for `String#encode`, apart from universal newlines.
    pub options: Option<Hash>,
}

impl TextMode {
    #[inline]
    pub fn decodes(&self) -> bool {
        self.internal.is_some() || self.has_universal_newlines
    }

    #[inline]
    pub fn encodes(&self) -> bool {
        self.decorates || self.target().is_some()
    }

    #[inline]
    fn target(&self) -> Option<Encoding> {
        self.external.filter(|&encoding| encoding != Encoding::BINARY)
    }

    /// The encoding of the text that reads give.
    #[inline]
    pub fn read_encoding(&self, cx: &Cx) -> Encoding {
        self.internal.or(self.external).unwrap_or_else(|| default_external(cx))
    }
}

fn converter(cx: &mut Cx, from: Encoding, to: Encoding, options: Options) -> Result<Converter> {
    Converter::new(from, to, options.clone()).ok_or_else(|| no_converter(cx, &from.into(), &to.into(), &options))
}

/// How much converted text a reader can use.
#[derive(Clone, Copy)]
pub enum Demand {
    Character,
    /// Up to this ASCII character, or about this many bytes.
    Until(u8, usize),
    Everything,
}

pub struct Decoder {
    converter: Converter,
    /// The bytes that an ASCII character takes in the file.
    unit: usize,
}

impl Decoder {
    fn new(cx: &mut Cx, mode: TextMode) -> Result<Decoder> {
        let (from, to) = mode.external.zip(mode.internal).unwrap_or((Encoding::BINARY, Encoding::BINARY));
        let newline = mode.has_universal_newlines.then_some(Newline::Universal);
        let options = Options { newline, xml: None, ..conversion_options(cx, Keywords(mode.options))? };
        let unit = match from {
            Encoding::UTF_16 => 2,
            Encoding::UTF_32 => 4,
            _ => from.min_char_len(),
        };
        Ok(Decoder { converter: converter(cx, from, to, options)?, unit })
    }

    /// How many of the bytes to convert next.
    fn portion(&self, bytes: &[u8], demand: Demand) -> usize {
        let is_universal = self.converter.options.newline.is_some();
        let wanted = match demand {
            Demand::Everything => return bytes.len(),
            Demand::Character => 1,
            Demand::Until(last, limit) => {
                // A byte of the file may become four.
                let window = &bytes[..bytes.len().min(limit.div_ceil(4).max(1))];
                memchr::memchr2(last, if is_universal { b'\r' } else { last }, window).map_or(window.len(), |at| at + 1)
            }
        };
        let end = wanted.next_multiple_of(self.unit).min(bytes.len());
        let has_at = |start: usize, byte| bytes.get(start..start + self.unit).is_some_and(|it| it.contains(&byte));
        let splits_line_end = is_universal && has_at(end.saturating_sub(self.unit), b'\r') && has_at(end, b'\n');
        if splits_line_end { end + self.unit } else { end }
    }
}

/// Adds to the stream's converted text. It is false at the end of the file.
pub fn decode_more(cx: &mut Cx, io: Io, demand: Demand) -> Result<bool> {
    loop {
        let has_more = !io.input.is_empty() || source::read_ahead(cx, io)?;
        let mut decoder = match io.decoder.take() {
            Some(decoder) => decoder,
            None => Box::new(Decoder::new(cx, io.settings.get().text)?),
        };
        let before = io.decoded.len();
        let outcome = stream::grow(cx, io, |stream| {
            let input = stream.input.contents();
            let size = decoder.portion(&input, demand).min(decoder.converter.bounded_input());
            let mut rest = &input[..size];
            let outcome = decoder.converter.convert(&mut rest, &mut stream.decoded.tail(), has_more);
            let used = size - rest.len();
            drop(input);
            stream.input.consume(used);
            stream.decoder.replace(Some(decoder));
            outcome
        });
        if let Err(failure) = outcome {
            // As in CRuby, the read that fails loses the text before the failure, and the next goes on after it.
            io.decoded.clear();
            return Err(cx.raise(conversion_error(cx, &failure)));
        }
        cx.check_halt()?;
        cx.check_allocation(io.decoded.len())?;
        if io.decoded.len() > before || !has_more {
            return Ok(io.decoded.len() > before);
        }
    }
}

/// The part of a writer's conversion that has a state: a byte order mark, a shift, or an open quote.
///
/// Each String comes in an encoding of its own, so it is first converted by itself to the encoding that this takes.
pub struct Encoder {
    takes: Option<Encoding>,
    converter: Option<Converter>,
    is_quoted: bool,
}

impl Encoder {
    fn new(cx: &mut Cx, mode: TextMode) -> Result<Encoder> {
        let options = conversion_options(cx, Keywords(mode.options))?;
        let is_quoted = options.xml == Some(Xml::Attribute);
        let Some((takes, target)) = mode.target().and_then(|it| Some((ascii_compatible_counterpart(it)?, it))) else {
            return Ok(Encoder { takes: mode.target(), converter: None, is_quoted });
        };
        let converter = converter(cx, takes, target, Options { newline: None, xml: None, ..options })?;
        Ok(Encoder { takes: Some(takes), converter: Some(converter), is_quoted })
    }

    /// Takes a String in the encoding that it `takes`, and gives the bytes for the file.
    fn pass(&mut self, cx: &Cx, text: Str, is_first: bool) -> Result<Str, Box<Failure>> {
        if !self.is_quoted && self.converter.is_none() {
            return Ok(text);
        }
        let mut bytes = text.as_bytes(cx);
        if self.is_quoted {
            // Each String comes in quotes, and the file gets one pair.
            bytes = bytes.get(usize::from(!is_first)..bytes.len().saturating_sub(1)).unwrap_or_default();
        }
        let Some(converter) = &mut self.converter else { return Ok(cx.string_in(bytes, Encoding::BINARY)) };
        let mut out = Vec::new();
        converter.convert(&mut bytes, &mut out, true)?;
        Ok(cx.string_in(&out, Encoding::BINARY))
    }

    pub fn finish(self, out: &mut Vec<u8>) {
        let mut ending: &[u8] = if self.is_quoted { b"\"" } else { b"" };
        match self.converter {
            Some(mut converter) => _ = converter.convert(&mut ending, out, false),
            None => out.extend_from_slice(ending),
        }
    }
}

/// The bytes that the file gets for `text`.
#[inline]
pub fn encode(cx: &mut Cx, io: Io, text: Str) -> Result<Str> {
    let mode = io.settings.get().text;
    let is_as_wanted = |target: Encoding| {
        target.is_ascii_compatible() && (text.encoding() == target && mode.options.is_none() || text.is_ascii())
    };
    if !mode.decorates && mode.target().is_none_or(is_as_wanted) { Ok(text) } else { convert(cx, io, text) }
}

fn convert(cx: &mut Cx, io: Io, text: Str) -> Result<Str> {
    let mode = io.settings.get().text;
    let is_new = io.encoder.borrow().is_none();
    let fresh = if is_new { Some(Box::new(Encoder::new(cx, mode)?)) } else { None };
    let takes = fresh.as_ref().or(io.encoder.borrow().as_ref()).and_then(|it| it.takes).unwrap_or(text.encoding());
    let args = [text.value(), crate::text::encoding_value(cx, takes), mode.options.map_or(Value::NIL, Hash::value)];
    let text = cx.call_original(io.value(), "transcode", &args).and_then(|it| cx.to_str(it))?;
    let started = io.encoder.take();
    let is_first = started.is_none();
    let Some(mut encoder) = started.or(fresh) else { return Ok(text) };
    let outcome = encoder.pass(cx, text, is_first);
    io.encoder.replace(Some(encoder));
    outcome.map_err(|failure| cx.raise(conversion_error(cx, &failure)))
}
