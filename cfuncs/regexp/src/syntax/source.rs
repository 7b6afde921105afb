//! The first pass over a source: characters, the escapes that spell a character by number, and the encoding they imply.

use lazuli_text::{Encoding, Scan, Validity};

use super::comments;
use crate::Options;
use crate::error::{Result, fail};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Unit {
    /// A character as written, which may be syntax.
    Char(u32),
    /// A character from a numeric escape, which never is.
    Literal(u32),
    /// A malformed escape. It is an error only outside comments, which this pass cannot see.
    Bad(&'static str),
}

type Escaped<T> = std::result::Result<T, &'static str>;

#[derive(Default)]
pub(super) struct Source {
    pub units: Vec<Unit>,
    /// A character above ASCII was written out.
    has_wide: bool,
    /// The escapes that bear on the encoding, each with the index of its unit.
    escapes: Vec<(usize, Escape)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Escape {
    /// Bytes that spell a character above ASCII.
    Bytes,
    /// A `\u` above ASCII.
    Unicode,
    Property,
    Bad(&'static str),
}

struct Reader<'a> {
    rest: &'a [u8],
    encoding: Encoding,
}

/// The encoding that a regexp is fixed to, if any.
pub(crate) fn encoding_of(bytes: &[u8], given: Encoding, options: Options) -> Result<Option<Encoding>> {
    if given.is_dummy() {
        return fail("can't make regexp with dummy encoding");
    }
    let binary = options.contains(Options::NO_ENCODING);
    if binary && given != Encoding::BINARY && given.validity(bytes) != Validity::Ascii {
        return fail("/.../n has a non escaped non ASCII character in non ASCII-8BIT script");
    }
    let encoding = if binary { Encoding::BINARY } else { given };
    let forced = options.contains(Options::FIXED_ENCODING) || !encoding.is_ascii_compatible();
    if !forced && bytes.is_ascii() && !bytes.contains(&b'\\') {
        return Ok(None);
    }
    match Source::read(bytes, encoding)?.needed_encoding(encoding, options)? {
        Some(needed) if needed != encoding && (forced || binary) => fail("incompatible character encoding"),
        needed => Ok(needed.or(forced.then_some(encoding))),
    }
}

/// Checks the escapes in one part of an interpolated regexp, and gives the encoding that the part needs, if any.
pub fn fragment_encoding(bytes: &[u8], encoding: Encoding, options: Options) -> Result<Option<Encoding>> {
    if !encoding.is_ascii_compatible() {
        return Ok(Some(encoding));
    }
    let is_notable = |at: usize| bytes.get(at + 1).is_none_or(|next| b"uxcCMpP01234567".contains(next));
    if bytes.is_ascii() && !memchr::memchr_iter(b'\\', bytes).any(is_notable) {
        return Ok(None);
    }
    Source::read(bytes, encoding)?.needed_encoding(encoding, options)
}

impl Source {
    /// The encoding that the characters and escapes call for, in a source that was read in `encoding`.
    fn needed_encoding(mut self, encoding: Encoding, options: Options) -> Result<Option<Encoding>> {
        if !self.escapes.is_empty() {
            let in_comment = comments::find(&self.units, options.contains(Options::EXTENDED));
            self.escapes.retain(|&(at, _)| !in_comment[at]);
        }
        let (mut is_native, mut is_unicode, mut has_property) = (self.has_wide, false, false);
        for (_, escape) in self.escapes {
            match escape {
                Escape::Bytes => is_native = true,
                Escape::Unicode => is_unicode = true,
                Escape::Property => has_property = true,
                Escape::Bad(message) => return fail(message),
            }
        }
        if is_unicode && is_native && encoding != Encoding::UTF_8 {
            return fail("escaped non ASCII character in UTF-8 regexp");
        }
        Ok(if is_unicode { Some(Encoding::UTF_8) } else { (is_native || has_property).then_some(encoding) })
    }

    /// Notes an escape whose unit comes next.
    fn note(&mut self, escape: Escape) {
        self.escapes.push((self.units.len(), escape));
    }

    pub fn read(bytes: &[u8], encoding: Encoding) -> Result<Self> {
        let mut source = Self { units: Vec::with_capacity(bytes.len()), ..Self::default() };
        let mut reader = Reader { rest: bytes, encoding };
        while !reader.rest.is_empty() {
            let escaped = reader.eat(b'\\');
            if escaped {
                let before = reader.rest;
                match source.escape(&mut reader) {
                    Ok(true) => continue,
                    Ok(false) => source.units.push(Unit::Char(b'\\'.into())),
                    Err(message) => {
                        source.note(Escape::Bad(message));
                        source.units.push(Unit::Bad(message));
                        reader.rest = before;
                        continue;
                    }
                }
            }
            let Some(code) = reader.next() else { return fail("invalid multibyte character") };
            source.has_wide |= code > 0x7F;
            if escaped && matches!(u8::try_from(code), Ok(b'p' | b'P')) {
                source.note(Escape::Property);
            }
            source.units.push(Unit::Char(code));
        }
        Ok(source)
    }

    /// Reads what follows a backslash, or returns false if it is for the parser.
    fn escape(&mut self, reader: &mut Reader) -> Escaped<bool> {
        if reader.rest.is_empty() {
            return Err("too short escape sequence");
        }
        match reader.peek() {
            Some(b'u') => self.unicode_escape(reader)?,
            Some(b'0' | b'x' | b'c' | b'C' | b'M') => self.byte_escapes(reader)?,
            // A smaller number may be a back-reference.
            Some(b'1'..=b'7') if (Reader { ..*reader }).number(8, 3).0 > 0x7F => self.byte_escapes(reader)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn unicode_escape(&mut self, reader: &mut Reader) -> Escaped<()> {
        reader.next();
        if !reader.eat(b'{') {
            let (code, digits) = reader.number(16, 4);
            return if digits == 4 { self.code_point(code) } else { Err("invalid Unicode escape") };
        }
        let before = self.units.len();
        loop {
            while b" \t\n\x0B\x0C\r".iter().any(|&space| reader.eat(space)) {}
            match reader.number(16, 7) {
                (_, 0) if self.units.len() > before && reader.eat(b'}') => return Ok(()),
                (_, 0) => return Err("invalid Unicode list"),
                (_, 7) => return Err("invalid Unicode range"),
                (code, _) => self.code_point(code)?,
            }
        }
    }

    fn code_point(&mut self, code: u32) -> Escaped<()> {
        char::from_u32(code).ok_or("invalid Unicode range")?;
        if code > 0x7F {
            self.note(Escape::Unicode);
        }
        self.units.push(Unit::Literal(code));
        Ok(())
    }

    /// Reads as many byte escapes as make one character.
    fn byte_escapes(&mut self, reader: &mut Reader) -> Escaped<()> {
        let first = reader.byte(false, false)?;
        if first < 0x80 || reader.encoding == Encoding::US_ASCII {
            self.units.push(Unit::Literal(first.into()));
            return Ok(());
        }
        let mut bytes = vec![first];
        while reader.encoding.scan(&bytes) == Scan::Truncated {
            if !reader.eat(b'\\') {
                return Err("too short escaped multibyte character");
            }
            bytes.push(reader.byte(false, false)?);
        }
        let (code, _) = reader.encoding.decode(&bytes).ok_or("invalid multibyte escape")?;
        self.note(Escape::Bytes);
        self.units.push(Unit::Literal(code));
        Ok(())
    }
}

impl Reader<'_> {
    fn next(&mut self) -> Option<u32> {
        let (code, len) = self.encoding.decode(self.rest)?;
        self.rest = &self.rest[len..];
        Some(code)
    }

    /// The next character, if it is ASCII.
    fn peek(&self) -> Option<u8> {
        u8::try_from(self.encoding.decode(self.rest)?.0).ok().filter(u8::is_ascii)
    }

    fn eat(&mut self, byte: u8) -> bool {
        self.peek() == Some(byte) && self.next().is_some()
    }

    /// The value of up to `limit` digits, and how many there were.
    fn number(&mut self, radix: u32, limit: usize) -> (u32, usize) {
        let (mut value, mut digits) = (0, 0);
        while digits < limit
            && let Some(digit) = self.peek().and_then(|byte| char::from(byte).to_digit(radix))
        {
            self.next();
            (value, digits) = (value * radix + digit, digits + 1);
        }
        (value, digits)
    }

    /// The byte that the escape after a backslash stands for, inside the prefixes already seen.
    fn byte(&mut self, control: bool, meta: bool) -> Escaped<u8> {
        if let Some(b'0'..=b'7') = self.peek() {
            return u8::try_from(self.number(8, 3).0).or(Err("invalid escape code"));
        }
        let letter = self.peek().ok_or("too short escape sequence")?;
        self.next();
        match letter {
            b'x' => match self.number(16, 2) {
                (_, 0) => Err("invalid hex escape"),
                (value, _) => Ok(value as u8),
            },
            b'M' if meta => Err("duplicate meta prefix escape"),
            b'M' if self.eat(b'-') => Ok(self.operand(control, true, "too short meta escape")? | 0x80),
            b'M' => Err("too short meta escape"),
            b'C' if !self.eat(b'-') => Err("too short control escape"),
            b'c' | b'C' if control => Err("duplicate ctrl prefix escape"),
            b'c' | b'C' => Ok(self.operand(true, meta, "too short control escape")? & 0x9F),
            b'\\' => Ok(b'\\'),
            _ => control_letter(letter).ok_or("unexpected escape sequence"),
        }
    }

    fn operand(&mut self, control: bool, meta: bool, missing: &'static str) -> Escaped<u8> {
        let byte = self.peek().ok_or(missing)?;
        self.next();
        if byte == b'\\' { self.byte(control, meta) } else { Ok(byte) }
    }
}

/// The byte of `\n`, `\t` and the like.
pub(super) fn control_letter(letter: u8) -> Option<u8> {
    b"ntrfvae".iter().position(|&known| known == letter).map(|index| b"\n\t\r\x0C\x0B\x07\x1B"[index])
}
