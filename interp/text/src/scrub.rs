//! `String#scrub`: splitting a string into what is well formed and what is not.

use crate::{Encoding, Scan};

/// Well-formed text, then the broken bytes that one replacement stands for. Either may be empty.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Chunk<'a> {
    pub valid: &'a [u8],
    pub broken: &'a [u8],
}

pub fn chunks(mut bytes: &[u8], encoding: Encoding) -> impl Iterator<Item = Chunk<'_>> {
    std::iter::from_fn(move || {
        if bytes.is_empty() {
            return None;
        }
        let (valid, rest) = bytes.split_at(encoding.valid_prefix_len(bytes));
        let (broken, rest) = rest.split_at(broken_len(rest, encoding));
        bytes = rest;
        Some(Chunk { valid, broken })
    })
}

/// The length of the longest prefix that could have begun a character, and at least one code unit.
pub(crate) fn broken_len(bytes: &[u8], encoding: Encoding) -> usize {
    if encoding.scan(bytes) == Scan::Truncated {
        return bytes.len();
    }
    let unit = encoding.min_char_len();
    let prefixes = (2..).map_while(|units| bytes.get(..units * unit));
    let hopeful = prefixes.take_while(|prefix| encoding.scan(prefix) == Scan::Truncated);
    hopeful.last().map_or(unit.min(bytes.len()), <[u8]>::len)
}

/// U+FFFD in the standard Unicode encodings, and `?` elsewhere.
pub fn default_replacement(encoding: Encoding) -> Vec<u8> {
    let mut out = Vec::new();
    let is_standard = encoding == Encoding::UTF_8 || encoding.min_char_len() > 1;
    encoding.encode(if is_standard { 0xFFFD } else { b'?'.into() }, &mut out);
    out
}

/// `String#scrub` without a block.
pub fn scrub(bytes: &[u8], encoding: Encoding, replacement: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(bytes.len());
    for chunk in chunks(bytes, encoding) {
        out.extend_from_slice(chunk.valid);
        if !chunk.broken.is_empty() {
            out.extend_from_slice(replacement);
        }
    }
    out
}
