//! Conversion between encodings, for `String#encode`, `Encoding::Converter` and IO.
//!
//! A [`Converter`] reads a character, passes its code along a chain of encodings and writes it, so it holds back
//! only what depends on the next one, such as a CR. It stops just after a character that it cannot convert; the caller may [`Converter::insert`] a fallback and
//! go on. Runs of ASCII are copied whole where they need no change, and the commonest conversions go by runs too.

mod differences;
mod failure;
mod multi_byte;
mod route;
mod runs;
mod single_byte;
mod stream;
mod tables;

pub use failure::{Failure, FailureKind};
use route::{Step, route};
use runs::Runs;
pub use single_byte::SingleByte;
use stream::{Read, Stream, write_code};

use crate::Encoding;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Newline {
    /// CRLF and CR become LF. This is also `lf_newline`.
    Universal,
    Crlf,
    Cr,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Xml {
    Text,
    /// Escaped for an attribute, without the quotes around it.
    AttributeContent,
    Attribute,
    /// Only ampersands are escaped.
    Ampersand,
    /// Nothing is escaped, but there are quotes around the text.
    Quotes,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `invalid: :replace`.
    pub replace_invalid: bool,
    /// `undef: :replace`.
    pub replace_undefined: bool,
    /// `replace:`, as bytes and their encoding. The default is U+FFFD towards Unicode and `?` elsewhere.
    pub replacement: Option<(Vec<u8>, Encoding)>,
    /// Undefined characters become character references.
    pub refers_to_undefined: bool,
    pub newline: Option<Newline>,
    /// Also turns undefined characters into character references.
    pub xml: Option<Xml>,
}

#[derive(Clone, Debug)]
pub struct Converter {
    pub options: Options,
    source: Encoding,
    destination: Encoding,
    steps: Vec<Step>,
    reader: Stream,
    writer: Stream,
    /// The start of a character that the last input ended in.
    pending: Vec<u8>,
    /// A CR has been read, and the newline that it starts not yet written.
    after_cr: bool,
    quote_is_open: bool,
}

impl Converter {
    /// `None` means `Encoding::ConverterNotFoundError`. From an encoding to itself, only the options have an effect.
    pub fn new(source: Encoding, destination: Encoding, options: Options) -> Option<Self> {
        let is_same = source == destination;
        let is_opaque = is_same && source.is_dummy() && options.xml.is_none();
        let stream = |encoding: Encoding| Stream::new(if is_opaque { Encoding::BINARY } else { encoding });
        Some(Self {
            options,
            source,
            destination,
            steps: if is_same { Vec::new() } else { route(source, destination)? },
            reader: stream(source),
            writer: stream(destination),
            pending: Vec::new(),
            after_cr: false,
            quote_is_open: false,
        })
    }

    /// The encoding pairs of `convpath`.
    pub fn path(&self) -> impl Iterator<Item = (Encoding, Encoding)> {
        self.steps.iter().map(|step| (step.from, step.to))
    }

    /// `Encoding::Converter#replacement`.
    pub fn replacement(&self) -> (&[u8], Encoding) {
        let is_unicode =
            self.destination.is_unicode() || matches!(self.destination, Encoding::UTF_16 | Encoding::UTF_32);
        match &self.options.replacement {
            Some((bytes, encoding)) => (bytes, *encoding),
            None if is_unicode => ("\u{FFFD}".as_bytes(), Encoding::UTF_8),
            None => (b"?", Encoding::US_ASCII),
        }
    }

    /// How much input gives no huge output, even if all of it is replaced.
    pub fn bounded_input(&self) -> usize {
        ((256 << 10) / self.replacement().0.len().max(1)).max(1)
    }

    /// Converts `input` onto `out`, leaving in it what follows a failure. With `is_partial` more input may come, so a
    /// character cut short is kept for the next call and the output is not finished.
    pub fn convert(&mut self, input: &mut &[u8], out: &mut Vec<u8>, is_partial: bool) -> Result<(), Box<Failure>> {
        self.convert_until(usize::MAX, input, out, is_partial)
    }

    /// `convert`, which pauses after the character that makes `out` at least `enough` bytes long.
    pub fn convert_until(
        &mut self,
        enough: usize,
        input: &mut &[u8],
        out: &mut Vec<u8>,
        is_partial: bool,
    ) -> Result<(), Box<Failure>> {
        let is_quoted = matches!(self.options.xml, Some(Xml::Attribute | Xml::Quotes));
        let has_started = !input.is_empty() || !is_partial;
        if is_quoted && has_started && !std::mem::replace(&mut self.quote_is_open, true) {
            self.write_ascii("\"", out);
        }
        while !self.pending.is_empty() {
            // Borrow one byte at a time, and give it back if it turns out to start the next character.
            let mut joined = std::mem::take(&mut self.pending);
            let borrowed = input.len().min(1);
            joined.extend(input.first());
            let mut rest = &joined[..];
            let result = self.convert_char(&mut rest, out, is_partial || input.len() > 1);
            if rest.is_empty() {
                *input = &input[borrowed..];
            } else {
                self.pending = rest[..rest.len() - borrowed].to_vec();
            }
            result?;
            if borrowed == 0 && is_partial {
                break;
            }
        }
        let is_plain = self.options.newline.is_none() && self.options.xml.is_none();
        let copies_ascii = is_plain
            && [self.source, self.destination].iter().all(|&e| e.is_ascii_compatible() && e != Encoding::UTF8_MAC);
        let runs = Runs::between(self.source, self.destination).filter(|_| is_plain && enough == usize::MAX);
        out.reserve((input.len() + input.len() / 4).min(enough));
        while let Some(first) = input.first() {
            if let Some(len @ 1..) = runs.map(|runs| runs.convert(input, out)) {
                *input = &input[len..];
            } else if copies_ascii && first.is_ascii() {
                let most = enough.saturating_sub(out.len()).clamp(1, input.len());
                let (ascii, rest) = input.split_at(encoding_rs::Encoding::ascii_valid_up_to(&input[..most]));
                out.extend_from_slice(ascii);
                *input = rest;
            } else {
                self.convert_char(input, out, is_partial)?;
            }
            if out.len() >= enough {
                return Ok(());
            }
        }
        if !is_partial {
            self.end_newline(out);
            if std::mem::take(&mut self.quote_is_open) {
                self.write_ascii("\"", out);
            }
            self.writer.finish(out);
        }
        Ok(())
    }

    /// Writes `text`, which is in `encoding`, at the current place in the output. Returns false, having written
    /// nothing, if the destination cannot hold it.
    pub fn insert(&mut self, mut text: &[u8], encoding: Encoding, out: &mut Vec<u8>) -> bool {
        if encoding == self.destination {
            out.extend_from_slice(text);
            return true;
        }
        let encoding = if encoding.is_ascii_compatible() && text.is_ascii() { Encoding::US_ASCII } else { encoding };
        let Some(mut inner) = Self::new(encoding, self.destination, Options::default()) else {
            return encoding == Encoding::US_ASCII && self.insert(text, self.destination, out);
        };
        inner.writer = self.writer.clone();
        let mut converted = Vec::new();
        let fits = inner.convert(&mut text, &mut converted, true).is_ok() && inner.pending.is_empty();
        if fits {
            self.writer = inner.writer;
            out.append(&mut converted);
        }
        fits
    }

    fn convert_char(&mut self, input: &mut &[u8], out: &mut Vec<u8>, is_partial: bool) -> Result<(), Box<Failure>> {
        let bytes = *input;
        let (kind, len, again) = match self.reader.read(bytes) {
            Read::Char { code, len } => {
                *input = &bytes[len..];
                return self.decorate(code, out);
            }
            Read::Skip(len) => {
                *input = &bytes[len..];
                return Ok(());
            }
            Read::Truncated if is_partial => {
                self.pending = std::mem::take(input).to_vec();
                return Ok(());
            }
            Read::Truncated => (FailureKind::Incomplete, bytes.len(), 0),
            Read::Invalid { len, again } => (FailureKind::Invalid, len, again),
        };
        *input = &bytes[len..];
        self.end_newline(out);
        if self.options.replace_invalid && self.replace(out) {
            return Ok(());
        }
        if self.steps.is_empty() {
            out.extend_from_slice(&bytes[..len]);
            return Ok(());
        }
        Err(Failure::new(kind, &self.steps, 0, &bytes[..len], &input[..again]))
    }

    /// Applies the newline and XML options to a character of the source.
    fn decorate(&mut self, code: u32, out: &mut Vec<u8>) -> Result<(), Box<Failure>> {
        if self.options.newline.is_none() && self.options.xml.is_none() {
            return self.write(code, out);
        }
        // EBCDIC is the one source whose codes differ from ASCII's, so look after the first link.
        let c = self.steps.first().map_or(Some(code), |step| step.apply(code)).and_then(char::from_u32);
        let after_cr = self.end_newline(out);
        let text = match (c, self.options.newline, self.options.xml.filter(|&xml| xml != Xml::Quotes)) {
            (Some('\n'), ..) if after_cr => "",
            (Some('\r'), Some(Newline::Universal), _) => {
                self.after_cr = true;
                ""
            }
            (Some('\n'), Some(Newline::Crlf), _) => "\r\n",
            (Some('\n'), Some(Newline::Cr), _) => "\r",
            (Some('&'), _, Some(_)) => "&amp;",
            (_, _, Some(Xml::Ampersand)) => return self.write(code, out),
            (Some('<'), _, Some(_)) => "&lt;",
            (Some('>'), _, Some(_)) => "&gt;",
            (Some('"'), _, Some(Xml::Attribute | Xml::AttributeContent)) => "&quot;",
            (Some('\''), _, Some(Xml::Attribute | Xml::AttributeContent)) => "&apos;",
            _ => return self.write(code, out),
        };
        self.write_ascii(text, out);
        Ok(())
    }

    /// Writes the newline that a CR has started, and tells whether there was one.
    fn end_newline(&mut self, out: &mut Vec<u8>) -> bool {
        let after_cr = std::mem::take(&mut self.after_cr);
        if after_cr {
            self.write_ascii("\n", out);
        }
        after_cr
    }

    fn write_ascii(&mut self, text: &str, out: &mut Vec<u8>) {
        let last = self.steps.last();
        for code in text.bytes().map(u32::from) {
            self.writer.write(last.and_then(|step| step.apply(code)).unwrap_or(code), out);
        }
    }

    fn write(&mut self, mut code: u32, out: &mut Vec<u8>) -> Result<(), Box<Failure>> {
        let mut code_point = None;
        for (at, step) in self.steps.iter().enumerate() {
            if step.from == Encoding::UTF_8 {
                code_point = Some(code);
            }
            match step.apply(code) {
                Some(next) => code = next,
                None => return self.undefined(code, code_point, at, out),
            }
        }
        self.writer.write(code, out);
        Ok(())
    }

    #[cold]
    fn undefined(
        &mut self,
        code: u32,
        code_point: Option<u32>,
        at: usize,
        out: &mut Vec<u8>,
    ) -> Result<(), Box<Failure>> {
        let encoding = self.steps[at].from;
        if (self.options.xml.is_some() || self.options.refers_to_undefined)
            && let Some(code) = code_point
        {
            self.write_ascii(&format!("&#x{code:X};"), out);
        } else if !(self.options.replace_undefined && self.replace(out)) {
            let mut bytes = Vec::new();
            if !encoding.encode(code, &mut bytes) {
                write_code(code, &mut bytes);
            }
            return Err(Failure::new(FailureKind::Undefined, &self.steps, at, &bytes, &[]));
        }
        Ok(())
    }

    fn replace(&mut self, out: &mut Vec<u8>) -> bool {
        let (text, encoding) = self.replacement();
        self.insert(&smallvec::SmallVec::<[u8; 16]>::from_slice(text), encoding, out)
    }
}

/// `Encoding::Converter.asciicompat_encoding`.
pub fn ascii_compatible_counterpart(encoding: Encoding) -> Option<Encoding> {
    let steps = route(encoding, Encoding::UTF_8).filter(|_| !encoding.is_ascii_compatible())?;
    steps.first().map(|step| step.to)
}
