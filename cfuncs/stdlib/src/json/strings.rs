//! JSON's strings and numbers, on bytes.

use crate::support::hex_digit;

const ONES: u64 = u64::MAX / 255;

/// The first eight bytes, filled up with zeros. Overlapping reads spare a loop over a short text.
#[inline(always)]
fn leading_word(bytes: &[u8]) -> u64 {
    if let Some(word) = bytes.first_chunk() {
        return u64::from_le_bytes(*word);
    }
    if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        return u64::from(u32::from_le_bytes(*first)) | u64::from(u32::from_le_bytes(*last)) << (8 * (bytes.len() - 4));
    }
    let placed = |at: usize| u64::from(bytes[at]) << (8 * at);
    if bytes.is_empty() { 0 } else { placed(0) | placed(bytes.len() / 2) | placed(bytes.len() - 1) }
}

/// How many bytes of the word come before a quote, a backslash or a control character.
#[inline(always)]
fn plain_bytes(word: u64) -> usize {
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES << 7);
    let special = below(word, b' ') | below(word ^ (ONES * 0x22), 1) | below(word ^ (ONES * 0x5C), 1);
    special.trailing_zeros() as usize / 8
}

/// The first quote, backslash or control character at or after `at`, or else the end.
#[inline]
pub fn next_special(bytes: &[u8], mut at: usize) -> usize {
    loop {
        match plain_bytes(leading_word(&bytes[at..])) {
            8 => at += 8,
            plain => return at + plain,
        }
    }
}

fn code_unit(bytes: &[u8]) -> Option<u32> {
    bytes.strip_prefix(b"\\u")?.get(..4)?.iter().try_fold(0, |code, &byte| Some(code << 4 | hex_digit(byte)?))
}

/// Decodes the `\u` escape that `bytes` start with, and returns its length.
pub fn unescape_unicode(bytes: &[u8], out: &mut Vec<u8>) -> Result<usize, &'static str> {
    let first = code_unit(bytes).ok_or("incomplete unicode character escape sequence at %s")?;
    let (code, len) = match (first, code_unit(&bytes[6..])) {
        (0xD800..0xDC00, Some(second @ 0xDC00..0xE000)) => (0x10000 + ((first & 0x3FF) << 10 | second & 0x3FF), 12),
        (0xD800..0xDC00, Some(_)) => return Err("invalid surrogate pair at %s"),
        // The malformed escape that follows is the one to report.
        (0xD800..0xDC00, None) if bytes[6..].starts_with(b"\\u") => (first, 6),
        (0xD800..0xDC00, None) => return Err("incomplete surrogate pair at %s"),
        _ => (first, 6),
    };
    match char::from_u32(code) {
        Some(character) => out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        None => out.extend([0xED, 0x80 | (code >> 6 & 0x3F) as u8, 0x80 | (code & 0x3F) as u8]),
    }
    Ok(len)
}

fn escape(character: char, out: &mut Vec<u8>) {
    let letter = match character {
        '"' | '\\' | '/' => character as u8,
        '\n' => b'n',
        '\r' => b'r',
        '\t' => b't',
        '\x0C' => b'f',
        '\x08' => b'b',
        _ => {
            for &mut unit in character.encode_utf16(&mut [0; 2]) {
                out.extend_from_slice(b"\\u");
                out.extend([12, 8, 4, 0].map(|shift| b"0123456789abcdef"[usize::from(unit >> shift & 15)]));
            }
            return;
        }
    };
    out.extend_from_slice(&[b'\\', letter]);
}

/// Writes UTF-8 text in quotes.
#[inline]
pub fn quote(mut bytes: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    loop {
        // Writing a whole word and taking some back is cheaper than a copy of a varying length.
        let (word, start) = (leading_word(bytes), out.len());
        out.extend_from_slice(&word.to_le_bytes());
        let plain = plain_bytes(word);
        if plain == 8 {
            bytes = &bytes[8..];
            continue;
        }
        out.truncate(start + plain);
        let Some((&special, rest)) = bytes[plain..].split_first() else { return out.push(b'"') };
        escape(special.into(), out);
        bytes = rest;
    }
}

/// `quote`, which also escapes the characters that `is_unsafe` picks.
pub fn quote_more(bytes: &[u8], out: &mut Vec<u8>, is_unsafe: impl Fn(char) -> bool) {
    out.push(b'"');
    for character in String::from_utf8_lossy(bytes).chars() {
        if matches!(character, ..' ' | '"' | '\\') || is_unsafe(character) {
            escape(character, out);
        } else {
            out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        }
    }
    out.push(b'"');
}

/// The shortest digits of a finite number. JSON switches to an exponent at other sizes than `Float#to_s` does.
pub fn write_float(number: f64, out: &mut Vec<u8>) {
    let (mut buffer, size) = (zmij::Buffer::new(), number.abs());
    if size == 0.0 || (size >= 1e-4 && (size < 1e15 || size.fract() != 0.0)) {
        return out.extend_from_slice(buffer.format_finite(number).as_bytes());
    }
    let text = match size {
        1e-9..1.0 => format!("{number}"),
        ..1.0 => format!("{number:e}"),
        _ => format!("{number:e}").replace('e', "e+"),
    };
    out.extend_from_slice(text.as_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_special_byte_is_found_at_each_place_of_each_length() {
        for (len, special) in (0..20).flat_map(|len| [0, b'\n', 0x1F, b'"', b'\\'].map(|special| (len, special))) {
            for at in 0..=len {
                let text: Vec<u8> = (0..len).map(|it| if it == at { special } else { b'a' + it as u8 }).collect();
                assert_eq!(next_special(&text, 0), at);
                let (mut by_words, mut by_characters) = (Vec::new(), Vec::new());
                quote(&text, &mut by_words);
                quote_more(&text, &mut by_characters, |_| false);
                assert_eq!(by_words, by_characters);
            }
        }
    }
}
