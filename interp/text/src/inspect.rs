//! `String#inspect`, and which characters it counts as printable.

use std::io::Write;
use std::sync::OnceLock;

use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

use crate::Encoding;
use crate::encoding::push_char;
use crate::transcode::SingleByte;

/// Finding a category takes a long search, so the answers are kept, for 64 characters of the first plane at a time.
fn is_printable_in_unicode(code: u32) -> bool {
    use GeneralCategory::*;
    static PRINTABLE: [OnceLock<u64>; 0x1_0000 / 64] = [const { OnceLock::new() }; _];
    let look_up = |code| {
        char::from_u32(code)
            .is_some_and(|c| !matches!(c.general_category(), Control | Unassigned | LineSeparator | ParagraphSeparator))
    };
    let Some(known) = PRINTABLE.get(code as usize / 64) else { return look_up(code) };
    let bits = known.get_or_init(|| (0..64).map(|bit| u64::from(look_up(code / 64 * 64 + bit)) << bit).sum());
    bits >> (code % 64) & 1 == 1
}

pub(crate) fn is_printable(code: u32, encoding: Encoding) -> bool {
    match code {
        _ if encoding.is_dummy() => false,
        0..0x80 => (0x20..0x7F).contains(&code),
        _ if encoding.is_unicode() => is_printable_in_unicode(code),
        _ if encoding.is_single_byte() => {
            let is_classified =
                ["ISO-8859", "Windows", "KOI8", "TIS"].iter().any(|family| encoding.name().starts_with(family));
            is_classified
                && SingleByte::of(encoding).and_then(|table| table.char(code as u8)).is_some_and(|c| !c.is_control())
        }
        _ => true,
    }
}

/// The characters that have a one-letter escape, with that letter.
pub(crate) const ESCAPES: [(u8, u8); 10] = [
    (b'"', b'"'),
    (b'\\', b'\\'),
    (b'\n', b'n'),
    (b'\r', b'r'),
    (b'\t', b't'),
    (0x0C, b'f'),
    (0x0B, b'v'),
    (0x08, b'b'),
    (0x07, b'a'),
    (0x1B, b'e'),
];

pub(crate) fn escape_letter(code: u32) -> Option<u8> {
    ESCAPES.iter().find(|&&(byte, _)| u32::from(byte) == code).map(|&(_, letter)| letter)
}

/// Whether a `#` followed by `next` would begin an interpolation.
pub(crate) fn starts_interpolation(next: u32) -> bool {
    matches!(u8::try_from(next), Ok(b'$' | b'@' | b'{'))
}

pub(crate) fn push_numeric_escape(code: u32, unicode: bool, out: &mut Vec<u8>) {
    let _ = match (unicode, code) {
        (true, 0..=0xFFFF) => write!(out, "\\u{code:04X}"),
        (true, _) => write!(out, "\\u{{{code:X}}}"),
        (false, 0..=0xFF) => write!(out, "\\x{code:02X}"),
        (false, _) => write!(out, "\\x{{{code:X}}}"),
    };
}

/// `String#inspect`, quotes included. Characters outside ASCII are escaped unless `encoding` is `result_encoding`,
/// which must be ASCII-compatible.
pub fn inspect_string(bytes: &[u8], encoding: Encoding, result_encoding: Encoding) -> Vec<u8> {
    let mut out = Vec::with_capacity(bytes.len() + 2);
    out.push(b'"');
    let has_ascii = !encoding.is_dummy();
    let mut chars = encoding.chars(bytes);
    while let Some((char_bytes, code)) = chars.next() {
        let Some(code) = code else {
            char_bytes.iter().for_each(|&byte| push_numeric_escape(byte.into(), false, &mut out));
            continue;
        };
        match char::from_u32(code) {
            Some('#')
                if has_ascii && encoding.decode(chars.rest()).is_some_and(|next| starts_interpolation(next.0)) =>
            {
                out.extend(b"\\#");
            }
            Some('"' | '\\') if has_ascii => out.extend([b'\\', code as u8]),
            Some(' '..='~') if has_ascii => out.push(code as u8),
            _ if encoding == result_encoding && is_printable(code, encoding) => push_char(char_bytes, &mut out),
            _ => match escape_letter(code) {
                Some(letter) if code < 0x20 => out.extend([b'\\', letter]),
                _ => push_numeric_escape(code, encoding.is_unicode(), &mut out),
            },
        }
    }
    out.push(b'"');
    out
}
