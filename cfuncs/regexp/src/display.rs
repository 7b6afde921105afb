//! Regexps as text: `Regexp.escape`, `#to_s` and `#inspect`.

use lazuli_text::Encoding;

use crate::{Options, Regexp};

/// `Regexp.escape`. The result is in the same encoding.
pub fn escape(text: &[u8], encoding: Encoding) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len() + text.len() / 4 + 8);
    if encoding.is_utf8() || encoding == Encoding::US_ASCII {
        for &byte in text {
            match escape_letter(byte) {
                Some(letter) => out.extend([b'\\', letter]),
                None => out.push(byte),
            }
        }
        return out;
    }
    for (bytes, code) in encoding.chars(text) {
        match code.and_then(|code| escape_letter(u8::try_from(code).ok()?)) {
            Some(letter) => encoding.encode_ascii(&[b'\\', letter], &mut out),
            None => out.extend_from_slice(bytes),
        }
    }
    out
}

/// What follows the backslash, for a character that needs one.
fn escape_letter(byte: u8) -> Option<u8> {
    match byte {
        b'\t'..=b'\r' => Some(b"tnvfr"[usize::from(byte - b'\t')]),
        b' ' | b'#' | b'$' | b'('..=b'+' | b'-' | b'.' | b'?' | b'['..=b'^' | b'{'..=b'}' => Some(byte),
        _ => None,
    }
}

/// A source as it is shown between slashes, in `inspect` and in the message of a `RegexpError`.
///
/// Characters beyond ASCII stay as they are only if `encoding` is `shown_in` and nothing else needs escaping.
pub fn escape_source(source: &[u8], encoding: Encoding, shown_in: Encoding) -> Vec<u8> {
    let is_plain = |code: u32| code > 0x7F || (0x20..0x7F).contains(&code) && code != b'/'.into();
    let plain = encoding == shown_in && encoding.chars(source).all(|(_, code)| code.is_some_and(is_plain));
    if plain { source.to_vec() } else { spell(source, encoding, shown_in, Spelling::Narrow) }
}

/// What is escaped besides control characters.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Spelling {
    /// Slashes, and all that is beyond ASCII.
    Narrow,
    Slashes,
    Nothing,
}

fn spell(source: &[u8], encoding: Encoding, shown_in: Encoding, spelling: Spelling) -> Vec<u8> {
    let mut out = Vec::with_capacity(source.len());
    let mut escaped = false;
    for (bytes, code) in encoding.chars(source) {
        let text = match code {
            Some(0x2F) if !escaped && spelling != Spelling::Nothing => r"\/".into(),
            Some(code @ 0..0x80) if escaped || matches!(code, 0x09..=0x0D | 0x20..=0x7E) => {
                shown_in.encode_ascii(&[code as u8], &mut out);
                String::new()
            }
            Some(code @ 0..0x80) => format!(r"\x{code:02X}"),
            Some(_) if spelling != Spelling::Narrow => {
                out.extend_from_slice(bytes);
                String::new()
            }
            Some(code @ ..=0xFFFF) if encoding.is_unicode() => format!(r"\u{code:04X}"),
            Some(code) if encoding.is_unicode() => format!(r"\u{{{code:X}}}"),
            Some(code @ 0x100..) => format!(r"\x{{{code:X}}}"),
            _ => bytes.iter().map(|byte| format!(r"\x{byte:02X}")).collect(),
        };
        shown_in.encode_ascii(text.as_bytes(), &mut out);
        escaped = !escaped && code == Some(b'\\'.into());
    }
    out
}

fn letters(options: Options, on: bool) -> Vec<u8> {
    Options::LETTERS.iter().filter(|entry| options.contains(entry.1) == on).map(|entry| entry.0).collect()
}

impl Regexp {
    /// `Regexp#inspect`, for a VM whose results are in `shown_in`, which must be ASCII-compatible.
    pub fn inspect(&self, shown_in: Encoding) -> Vec<u8> {
        let source = escape_source(self.source(), self.encoding(), shown_in);
        let binary: &[u8] = if self.options().contains(Options::NO_ENCODING) { b"n" } else { b"" };
        [b"/", &source[..], b"/", &letters(self.options(), true), binary].concat()
    }

    /// `Regexp#to_s`, in the regexp's encoding.
    pub fn to_s(&self) -> &[u8] {
        self.as_group.get_or_init(|| self.to_group(Spelling::Slashes).into())
    }

    /// `to_s` as `Regexp.union` has it.
    pub fn to_alternative(&self) -> Vec<u8> {
        self.to_group(Spelling::Nothing)
    }

    fn to_group(&self, spelling: Spelling) -> Vec<u8> {
        let encoding = self.encoding();
        let (source, options) = self.unwrapped().unwrap_or((self.source(), self.options()));
        let off = letters(options, false);
        let dash: &[u8] = if off.is_empty() { b"" } else { b"-" };
        let mut out = Vec::new();
        encoding.encode_ascii(&[b"(?", &letters(options, true)[..], dash, &off, b":"].concat(), &mut out);
        out.extend(spell(source, encoding, encoding, spelling));
        encoding.encode_ascii(b")", &mut out);
        out
    }

    /// The source without the option groups that span all of it, and the options they leave.
    fn unwrapped(&self) -> Option<(&[u8], Options)> {
        let (mut source, mut options) = (self.source(), self.options());
        while let Some(mut rest) = source.strip_prefix(b"(?").filter(|rest| rest.len() >= 2) {
            let mut on = true;
            source = loop {
                match *rest.split_off_first()? {
                    b'-' if on => on = false,
                    b')' => break rest,
                    b':' => {
                        // In `(?:a)(b)`, the last parenthesis is not this group's.
                        let inner = rest.strip_suffix(b")")?;
                        return self.parse_again(inner, self.encoding(), options).ok().map(|_| (inner, options));
                    }
                    letter => options = options.with(Options::from_letter(letter)?, on),
                }
            };
        }
        Some((source, options))
    }
}
