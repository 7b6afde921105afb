//! Stepping over characters, counting them, and turning character indexes into byte offsets.
//!
//! Where no character starts, one code unit (a byte, outside UTF-16 and UTF-32) counts as a character. The functions
//! that take a [`Validity`] use it to pick a fast path; a wrong one gives a wrong answer but no panic.

use super::{Encoding, Layout, Scan, Validity};

/// The characters of a string, each as its bytes and its code. A broken one has no code.
#[derive(Clone, Debug)]
pub struct Chars<'a> {
    rest: &'a [u8],
    encoding: Encoding,
}

impl<'a> Chars<'a> {
    /// The bytes not visited yet.
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }
}

impl<'a> Iterator for Chars<'a> {
    type Item = (&'a [u8], Option<u32>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (code, len) = match self.encoding.decode(self.rest) {
            Some((code, len)) => (Some(code), len),
            None if self.rest.is_empty() => return None,
            None => (None, self.encoding.min_char_len().min(self.rest.len())),
        };
        let (bytes, rest) = self.rest.split_at(len);
        self.rest = rest;
        Some((bytes, code))
    }
}

fn is_utf8_lead(byte: u8) -> bool {
    byte & 0xC0 != 0x80
}

/// How many of eight bytes start a UTF-8 character.
#[inline]
fn leads_in_word(word: [u8; 8]) -> usize {
    const LOW_BITS: u64 = u64::from_ne_bytes([1; 8]);
    let word = u64::from_ne_bytes(word);
    // The multiplication sums the bytes; baseline x86-64 has no population count.
    (((!word >> 7 | word >> 6) & LOW_BITS).wrapping_mul(LOW_BITS) >> 56) as usize
}

fn utf8_count(bytes: &[u8]) -> usize {
    // A count that fits a byte lets the compiler use one vector lane for each.
    let leads_in =
        |run: &[u8]| usize::from(run.iter().map(|&byte| u8::from(is_utf8_lead(byte))).fold(0, u8::wrapping_add));
    let (runs, tail) = bytes.as_chunks::<128>();
    runs.iter().map(|run| leads_in(run)).sum::<usize>() + leads_in(tail)
}

fn utf8_offset(bytes: &[u8], mut index: usize) -> Option<usize> {
    let mut start = 0;
    // A character takes at least one byte, so this never goes too far.
    while let Some(run) = bytes.get(start..start + index).filter(|run| run.len() >= 128) {
        (start, index) = (start + run.len(), index - utf8_count(run));
    }
    for &word in bytes[start..].as_chunks().0 {
        let Some(left) = index.checked_sub(leads_in_word(word)) else { break };
        index = left;
        start += 8;
    }
    (start..=bytes.len()).filter(|&at| bytes.get(at).is_none_or(|&byte| is_utf8_lead(byte))).nth(index)
}

impl Encoding {
    pub fn chars(self, bytes: &[u8]) -> Chars<'_> {
        Chars { rest: bytes, encoding: self }
    }

    /// The length of the first character, broken or not. It is zero only where `bytes` is empty.
    #[inline]
    pub fn char_len(self, bytes: &[u8]) -> usize {
        match self.scan(bytes) {
            Scan::Char(len) => len,
            _ => self.min_char_len().min(bytes.len()),
        }
    }

    /// `String#length`.
    #[inline]
    pub fn char_count(self, bytes: &[u8], validity: Validity) -> usize {
        match validity {
            Validity::Ascii => bytes.len(),
            _ if self.is_single_byte() => bytes.len(),
            Validity::Valid if self.is_utf8() => utf8_count(bytes),
            _ if self.min_char_len() == 4 => bytes.len().div_ceil(4),
            _ => self.chars(bytes).count(),
        }
    }

    /// The byte offset of character `index`: the length for one past the last character, and `None` beyond that.
    #[inline]
    pub fn char_offset(self, bytes: &[u8], validity: Validity, index: usize) -> Option<usize> {
        match validity {
            _ if index > bytes.len() => None,
            Validity::Ascii => Some(index),
            _ if self.is_single_byte() => Some(index),
            Validity::Valid if self.is_utf8() => utf8_offset(bytes, index),
            _ if self.min_char_len() == 4 => (index <= bytes.len().div_ceil(4)).then(|| (index * 4).min(bytes.len())),
            _ => (0..index).try_fold(0, |at, _| (at < bytes.len()).then(|| at + self.char_len(&bytes[at..]))),
        }
    }

    /// The offset of the character that holds byte `at`, or the length where `at` is past the end. In the legacy
    /// multi-byte encodings this may scan back a long way, so a loop over a string should step forwards instead.
    pub fn char_start(self, bytes: &[u8], at: usize) -> usize {
        if at >= bytes.len() || self.is_single_byte() {
            return at.min(bytes.len());
        }
        let unit = self.min_char_len();
        if self.is_unicode() {
            // No character starts inside another, so the nearest one that reaches `at` is the one.
            let aligned = at - at % unit;
            let mut candidates = (aligned.saturating_sub(5) / unit..=aligned / unit).map(|index| index * unit);
            return candidates.find(|&start| start + self.char_len(&bytes[start..]) > at).unwrap_or(aligned);
        }
        // Trail bytes can look like lead bytes, so walk forward from after a byte that can only end a character.
        let may_go_on = |&byte: &u8| match self.layout() {
            Layout::ShiftJis => matches!(byte, 0x81..=0x9F | 0xE0..=0xFC),
            Layout::Gb18030 => !byte.is_ascii() || byte.is_ascii_digit(),
            _ => !byte.is_ascii(),
        };
        let mut start = at - bytes[..at].iter().rev().take_while(|byte| may_go_on(byte)).count();
        loop {
            let next = start + self.char_len(&bytes[start..]);
            if next > at {
                return start;
            }
            start = next;
        }
    }

    /// Whether `at` is the start of a character or the end of the string.
    pub fn is_char_boundary(self, bytes: &[u8], at: usize) -> bool {
        self.char_start(bytes, at) == at
    }

    /// The offset of the last character, or 0 where there is none.
    pub fn last_char_start(self, bytes: &[u8]) -> usize {
        self.char_start(bytes, bytes.len().saturating_sub(1))
    }
}
