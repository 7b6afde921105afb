//! How each family of encodings lays a character out in bytes.
//!
//! Outside Unicode, a character's code is its bytes read as a big-endian number.

use std::ops::RangeInclusive;

/// What a run of bytes starts with.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Scan {
    /// A character of this many bytes.
    Char(usize),
    /// The bytes end before the character does, or there are none.
    Truncated,
    /// No character starts this way.
    Invalid,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Layout {
    SingleByte,
    Ascii,
    Dummy,
    Utf8,
    Cesu8,
    Utf16Be,
    Utf16Le,
    Utf32Be,
    Utf32Le,
    EucJp,
    EucKr,
    EucTw,
    ShiftJis,
    Big5,
    Cp949,
    Gbk,
    Gb18030,
    EmacsMule,
}

/// The values that one byte of a character may take.
type ByteSet = &'static [RangeInclusive<u8>];

const CONTINUATION: ByteSet = &[0x80..=0xBF];
const EUC: ByteSet = &[0xA1..=0xFE];
const MULE: ByteSet = &[0xA0..=0xFF];
const DIGIT: ByteSet = &[0x30..=0x39];
const ANY: ByteSet = &[0..=0xFF];

/// Checks the bytes after the first against `trail`.
#[inline(always)]
fn expect(bytes: &[u8], trail: &[ByteSet]) -> Scan {
    for (i, set) in trail.iter().enumerate() {
        match bytes.get(i + 1) {
            None => return Scan::Truncated,
            Some(byte) if set.iter().any(|range| range.contains(byte)) => {}
            Some(_) => return Scan::Invalid,
        }
    }
    Scan::Char(trail.len() + 1)
}

#[inline]
fn scan_utf8(first: u8, bytes: &[u8]) -> Scan {
    match first {
        0..=0x7F => Scan::Char(1),
        0xC2..=0xDF => expect(bytes, &[CONTINUATION]),
        0xE0 => expect(bytes, &[&[0xA0..=0xBF], CONTINUATION]),
        0xED => expect(bytes, &[&[0x80..=0x9F], CONTINUATION]),
        0xE1..=0xEF => expect(bytes, &[CONTINUATION; 2]),
        0xF0 => expect(bytes, &[&[0x90..=0xBF], CONTINUATION, CONTINUATION]),
        0xF1..=0xF3 => expect(bytes, &[CONTINUATION; 3]),
        0xF4 => expect(bytes, &[&[0x80..=0x8F], CONTINUATION, CONTINUATION]),
        _ => Scan::Invalid,
    }
}

fn big_endian(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0, |code, &byte| code << 8 | u32::from(byte))
}

fn little_endian(bytes: &[u8]) -> u32 {
    bytes.iter().rfold(0, |code, &byte| code << 8 | u32::from(byte))
}

fn utf8_code(bytes: &[u8]) -> u32 {
    let lead_bits = if bytes.len() == 1 { 0x7F } else { 0x7F >> bytes.len() };
    bytes[1..].iter().fold(u32::from(bytes[0]) & lead_bits, |code, &byte| code << 6 | u32::from(byte & 0x3F))
}

fn join_surrogates(high: u32, low: u32) -> u32 {
    0x10000 + ((high & 0x3FF) << 10 | low & 0x3FF)
}

impl Layout {
    #[inline]
    pub(super) fn scan(self, bytes: &[u8]) -> Scan {
        match bytes.first() {
            None => Scan::Truncated,
            Some(&first) if self == Self::Utf8 => scan_utf8(first, bytes),
            Some(&first) => self.scan_other(first, bytes),
        }
    }

    fn scan_other(self, first: u8, bytes: &[u8]) -> Scan {
        use Layout::*;
        let second = bytes.get(1).copied();
        let trail: &[ByteSet] = match (self, first) {
            (Utf32Be | Utf32Le, _) => match bytes.get(..4) {
                Some(unit) if char::from_u32(self.code(unit)).is_none() => return Scan::Invalid,
                _ => &[ANY; 3],
            },
            (Utf16Be, 0xD8..=0xDB) => &[ANY, &[0xDC..=0xDF], ANY],
            (Utf16Be, 0xDC..=0xDF) if second.is_some() => return Scan::Invalid,
            (Utf16Be, _) => &[ANY],
            (Utf16Le, _) if matches!(second, Some(0xD8..=0xDB)) => &[ANY, ANY, &[0xDC..=0xDF]],
            (Utf16Le, _) => &[&[0..=0xDB, 0xE0..=0xFF]],
            (SingleByte | Dummy, _) | (_, 0..=0x7F) | (ShiftJis, 0xA1..=0xDF) | (Cp949 | Gbk, 0x80) => &[],
            (Cesu8, 0xED) if matches!(second, Some(0xA0..=0xAF)) => {
                &[ANY, CONTINUATION, &[0xED..=0xED], &[0xB0..=0xBF], CONTINUATION]
            }
            (Cesu8, ..=0xEF) => return scan_utf8(first, bytes),
            (EucJp, 0x8E) | (EucJp | EucKr | EucTw, 0xA1..=0xFE) => &[EUC],
            (EucJp, 0x8F) => &[EUC; 2],
            (EucTw, 0x8E) => &[&[0xA1..=0xB0], EUC, EUC],
            (ShiftJis, 0x81..=0x9F | 0xE0..=0xFC) => &[&[0x40..=0x7E, 0x80..=0xFC]],
            (Big5, 0xA1..=0xFE) => &[&[0x40..=0x7E, 0xA1..=0xFE]],
            (Cp949, 0x81..=0xFE) => &[&[0x41..=0x5A, 0x61..=0x7A, 0x81..=0xFE]],
            (Gb18030, 0x81..=0xFE) if matches!(second, Some(0x30..=0x39)) => {
                if bytes.get(..4).is_some_and(|all| matches!(big_endian(all), 0x8431_A43A..0x9000_0000 | 0xE332_9A36..))
                {
                    return Scan::Invalid;
                }
                &[DIGIT, &[0x81..=0xFE], DIGIT]
            }
            (Gbk | Gb18030, 0x81..=0xFE) => &[&[0x40..=0x7E, 0x80..=0xFE]],
            (EmacsMule, 0x81..=0x8F) => &[MULE],
            (EmacsMule, 0x90..=0x99) => &[MULE; 2],
            (EmacsMule, 0x9A..=0x9B) => &[&[0xE0..=0xEF], MULE],
            (EmacsMule, 0x9C) => &[&[0xF0..=0xF4], MULE, MULE],
            (EmacsMule, 0x9D) => &[&[0xF5..=0xFE], MULE, MULE],
            _ => return Scan::Invalid,
        };
        expect(bytes, trail)
    }

    /// The code of the one whole character in `bytes`.
    #[inline]
    pub(super) fn code(self, bytes: &[u8]) -> u32 {
        match (self, bytes.len()) {
            (Self::Cesu8, 6) => join_surrogates(utf8_code(&bytes[..3]), utf8_code(&bytes[3..])),
            (Self::Utf8 | Self::Cesu8, _) => utf8_code(bytes),
            (Self::Utf16Be, 4) => join_surrogates(big_endian(&bytes[..2]), big_endian(&bytes[2..])),
            (Self::Utf16Le, 4) => join_surrogates(little_endian(&bytes[..2]), little_endian(&bytes[2..])),
            (Self::Utf16Le | Self::Utf32Le, _) => little_endian(bytes),
            _ => big_endian(bytes),
        }
    }

    pub(super) fn encode(self, code: u32, out: &mut Vec<u8>) -> bool {
        use Layout::*;
        let mut units = [0; 2];
        match (self, char::from_u32(code)) {
            (Utf8 | Cesu8 | Utf16Be | Utf16Le | Utf32Be | Utf32Le, None) => return false,
            (Cesu8, Some(c @ '\u{10000}'..)) => {
                for &mut unit in c.encode_utf16(&mut units) {
                    out.extend([0xED, 0x80 | (unit >> 6 & 0x3F) as u8, 0x80 | (unit & 0x3F) as u8]);
                }
            }
            (Utf8 | Cesu8, Some(c)) => super::push_char(c.encode_utf8(&mut [0; 4]).as_bytes(), out),
            (Utf16Be, Some(c)) => out.extend(c.encode_utf16(&mut units).iter().flat_map(|unit| unit.to_be_bytes())),
            (Utf16Le, Some(c)) => out.extend(c.encode_utf16(&mut units).iter().flat_map(|unit| unit.to_le_bytes())),
            (Utf32Be, _) => out.extend(code.to_be_bytes()),
            (Utf32Le, _) => out.extend(code.to_le_bytes()),
            _ => {
                let bytes = &code.to_be_bytes()[(code.leading_zeros() as usize / 8).min(3)..];
                if self.scan(bytes) != Scan::Char(bytes.len()) {
                    return false;
                }
                out.extend_from_slice(bytes);
            }
        }
        true
    }
}
