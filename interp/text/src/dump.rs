//! `String#dump` and `String#undump`.

use crate::inspect::{ESCAPES, escape_letter, push_numeric_escape, starts_interpolation};
use crate::{Encoding, Error, ErrorClass};

/// `String#dump`. The result is ASCII.
pub fn dump(bytes: &[u8], encoding: Encoding) -> Vec<u8> {
    let mut out = Vec::with_capacity(bytes.len() + 2);
    out.push(b'"');
    let unit_encoding = if encoding == Encoding::UTF_8 { encoding } else { Encoding::BINARY };
    let mut chars = unit_encoding.chars(bytes);
    while let Some((unit, code)) = chars.next() {
        let code = code.unwrap_or(unit[0].into());
        match (unit[0], escape_letter(code)) {
            (_, Some(letter)) => out.extend([b'\\', letter]),
            (b'#', _) if chars.rest().first().is_some_and(|&next| starts_interpolation(next.into())) => {
                out.extend(b"\\#")
            }
            (byte @ b' '..=b'~', _) => out.push(byte),
            _ => push_numeric_escape(code, unit.len() > 1, &mut out),
        }
    }
    out.push(b'"');
    if !encoding.is_ascii_compatible() {
        out.extend(format!(".dup.force_encoding(\"{}\")", encoding.name()).bytes());
    }
    out
}

/// `String#undump` of text in `encoding`: the bytes, and the encoding they have.
pub fn undump(dumped: &[u8], encoding: Encoding) -> Result<(Vec<u8>, Encoding), Error> {
    if !encoding.is_ascii_compatible() {
        return Err(Error::new(ErrorClass::Compatibility, format!("ASCII incompatible encoding: {}", encoding.name())));
    }
    let mut reader = Reader { rest: dumped, out: Vec::new(), has_unicode: false, has_binary: false };
    match reader.read() {
        Ok(found) => Ok((reader.out, found.unwrap_or(encoding))),
        Err(message) => Err(Error::new(ErrorClass::Runtime, message)),
    }
}

const NOT_WRAPPED: &str = r#"invalid dumped string; not wrapped with '"' nor '"...".force_encoding("...")' form"#;
const BAD_UNICODE: &str = "invalid Unicode escape";

struct Reader<'a> {
    rest: &'a [u8],
    out: Vec<u8>,
    has_unicode: bool,
    has_binary: bool,
}

impl Reader<'_> {
    fn next(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    fn read(&mut self) -> Result<Option<Encoding>, &'static str> {
        if !self.rest.is_ascii() {
            return Err("non-ASCII character detected");
        }
        if self.rest.contains(&0) {
            return Err("string contains null byte");
        }
        if self.rest.len() < 2 || !self.eat("\"") {
            return Err(NOT_WRAPPED);
        }
        loop {
            match self.next().ok_or("unterminated dumped string")? {
                b'"' => return self.suffix(),
                b'\\' => self.escape()?,
                byte => self.out.push(byte),
            }
        }
    }

    fn suffix(&mut self) -> Result<Option<Encoding>, &'static str> {
        if self.rest.is_empty() {
            return Ok(self.has_unicode.then_some(Encoding::UTF_8));
        }
        self.eat(".dup");
        let opened = self.eat(".force_encoding(\"");
        let name = self.rest.strip_suffix(b"\")").filter(|name| opened && !name.contains(&b'"')).ok_or(NOT_WRAPPED)?;
        if self.has_unicode {
            return Err("dumped string contained Unicode escape but used force_encoding");
        }
        Encoding::find(name).map(Some).ok_or("dumped string has unknown encoding name")
    }

    fn escape(&mut self) -> Result<(), &'static str> {
        match self.next().ok_or("invalid escape")? {
            b'u' if self.eat("{") => {
                self.has_unicode = true;
                loop {
                    self.rest = self.rest.trim_ascii_start();
                    if self.rest.is_empty() {
                        return Err(BAD_UNICODE);
                    }
                    if self.eat("}") {
                        break;
                    }
                    let len = self.rest.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
                    self.code_point(if len <= 6 { len } else { 0 })?;
                }
            }
            b'u' => self.code_point(4)?,
            b'x' => {
                let byte = self.hex(2).ok_or("invalid hex escape")? as u8;
                self.has_binary |= !byte.is_ascii();
                self.out.push(byte);
            }
            b'#' => self.out.push(b'#'),
            other => match ESCAPES.iter().find(|&&(_, letter)| letter == other) {
                Some(&(byte, _)) => self.out.push(byte),
                None => self.out.extend([b'\\', other]),
            },
        }
        if self.has_binary && self.has_unicode { Err("hex escape and Unicode escape are mixed") } else { Ok(()) }
    }

    fn hex(&mut self, len: usize) -> Option<u32> {
        let digits = self.rest.split_off(..len).filter(|digits| !digits.is_empty())?;
        digits.iter().try_fold(0, |code, &digit| Some(code << 4 | char::from(digit).to_digit(16)?))
    }

    fn code_point(&mut self, len: usize) -> Result<(), &'static str> {
        let code = self.hex(len).ok_or(BAD_UNICODE)?;
        self.has_unicode |= code >= 0x80;
        match code {
            _ if Encoding::UTF_8.encode(code, &mut self.out) => Ok(()),
            0x11_0000.. => Err("invalid Unicode codepoint (too large)"),
            _ => Err("invalid Unicode codepoint"),
        }
    }
}
