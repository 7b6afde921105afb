//! Reading and writing character codes at the two ends of a conversion, where byte order marks and the shift states
//! of ISO-2022-JP live.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{compose, decompose_canonical};

use super::multi_byte::MultiByte;
use crate::{Encoding, Scan, scrub};

/// The character set that an ISO-2022-JP escape sequence selects.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Shift {
    Ascii,
    Kanji,
    Kana,
}

#[derive(Clone, Copy, Debug)]
enum State {
    Plain,
    /// Converters take more lead bytes for Big5 than Strings do.
    Big5,
    /// This one byte, which a String takes for a character or the start of one, is invalid.
    Lacking(u8),
    /// UTF-16 or UTF-32 before the mark, with the big-endian and the little-endian encoding.
    Unmarked([Encoding; 2]),
    /// `microsoft` is for CP50220 and CP50221, which have half-width katakana and use EUC-JP codes.
    Shifting {
        shift: Shift,
        microsoft: bool,
    },
}

pub(super) enum Read {
    Char {
        code: u32,
        len: usize,
    },
    /// A mark or an escape sequence of this length.
    Skip(usize),
    Truncated,
    /// `len` bad bytes, found to be so by looking at `again` more.
    Invalid {
        len: usize,
        again: usize,
    },
}

/// One end of a conversion.
#[derive(Clone, Debug)]
pub(super) struct Stream {
    encoding: Encoding,
    state: State,
    /// A half-width katakana, which CP50220 may join with a sound mark that follows.
    held_kana: Option<u8>,
}

impl Stream {
    pub(super) fn new(encoding: Encoding) -> Self {
        let state = match encoding.name() {
            "UTF-16" => State::Unmarked([Encoding::UTF_16BE, Encoding::UTF_16LE]),
            "UTF-32" => State::Unmarked([Encoding::UTF_32BE, Encoding::UTF_32LE]),
            "ISO-2022-JP" => State::Shifting { shift: Shift::Ascii, microsoft: false },
            "CP50220" | "CP50221" => State::Shifting { shift: Shift::Ascii, microsoft: true },
            "Big5" | "Big5-HKSCS" | "Big5-UAO" | "CP950" | "CP951" => State::Big5,
            "CP949" => State::Lacking(0x80),
            "CP51932" => State::Lacking(0x8F),
            _ => State::Plain,
        };
        Self { encoding, state, held_kana: None }
    }

    pub(super) fn read(&mut self, bytes: &[u8]) -> Read {
        match &mut self.state {
            State::Big5 => match *bytes {
                [0x81..=0xFE] => Read::Truncated,
                [lead @ 0x81..=0xFE, trail @ (0x40..=0x7E | 0xA1..=0xFE), ..] => {
                    Read::Char { code: u16::from_be_bytes([lead, trail]).into(), len: 2 }
                }
                [0x81..=0xFE, ..] => Read::Invalid { len: 1, again: 1 },
                _ => read_plain(bytes, self.encoding),
            },
            State::Lacking(byte) if bytes.first() == Some(byte) => Read::Invalid { len: 1, again: 0 },
            State::Plain | State::Lacking(_) => read_plain(bytes, self.encoding),
            State::Shifting { shift, microsoft } => read_shifting(bytes, shift, *microsoft),
            State::Unmarked(orders) => {
                let len = orders[0].min_char_len();
                match orders.iter().find(|order| order.decode(bytes) == Some((0xFEFF, len))) {
                    Some(&order) => *self = Self::new(order),
                    None if bytes.len() < len => return Read::Truncated,
                    None => return Read::Invalid { len, again: 0 },
                }
                Read::Skip(len)
            }
        }
    }

    pub(super) fn write(&mut self, code: u32, out: &mut Vec<u8>) {
        match self.state {
            State::Plain if self.encoding == Encoding::UTF8_MAC && !stays_composed(code) => {
                let c = char::from_u32(code).unwrap_or_default();
                decompose_canonical(c, |part| _ = self.encoding.encode(part.into(), out));
            }
            State::Plain if self.encoding.is_unicode() => _ = self.encoding.encode(code, out),
            State::Plain | State::Big5 | State::Lacking(_) => write_code(code, out),
            State::Unmarked([big_endian, _]) => {
                *self = Self::new(big_endian);
                self.write(0xFEFF, out);
                self.write(code, out);
            }
            State::Shifting { .. } => self.write_japanese(code, out),
        }
    }

    fn write_japanese(&mut self, code: u32, out: &mut Vec<u8>) {
        if let Some(kana) = self.held_kana.take() {
            // The voiced form of a full-width katakana comes next after it, and then the semi-voiced.
            let marks = match (kana, code) {
                (0xB6..=0xC4 | 0xCA..=0xCE, 0x8EDE) => 1,
                (0xCA..=0xCE, 0x8EDF) => 2,
                _ => 0,
            };
            self.write_widened(kana, marks, out);
            if marks > 0 {
                return;
            }
        }
        match code.to_be_bytes() {
            [_, _, 0, byte] => self.write_shifted(Shift::Ascii, &[byte], out),
            [_, _, 0x8E, byte] if self.encoding.name() != "CP50220" => self.write_shifted(Shift::Kana, &[byte], out),
            [_, _, 0x8E, byte @ (0xB6..=0xC4 | 0xCA..=0xCE)] => self.held_kana = Some(byte),
            [_, _, 0x8E, byte] => self.write_widened(byte, 0, out),
            [_, _, row, cell] => self.write_shifted(Shift::Kanji, &[row, cell], out),
        }
    }

    /// Writes a half-width katakana as the full-width one, or as one that is `offset` codes after that.
    fn write_widened(&mut self, kana: u8, offset: u32, out: &mut Vec<u8>) {
        match widened_kana(kana) {
            Some(wide) => self.write_shifted(Shift::Kanji, &(wide + offset).to_be_bytes()[2..], out),
            None => self.write_shifted(Shift::Kana, &[kana], out),
        }
    }

    fn write_shifted(&mut self, wanted: Shift, bytes: &[u8], out: &mut Vec<u8>) {
        if let State::Shifting { shift, .. } = &mut self.state
            && std::mem::replace(shift, wanted) != wanted
        {
            out.extend(match wanted {
                Shift::Ascii => b"\x1B(B",
                Shift::Kanji => b"\x1B$B",
                Shift::Kana => b"\x1B(I",
            });
        }
        out.extend(bytes.iter().map(|byte| byte & 0x7F));
    }

    /// Returns to the initial shift state.
    pub(super) fn finish(&mut self, out: &mut Vec<u8>) {
        if let Some(kana) = self.held_kana.take() {
            self.write_widened(kana, 0, out);
        }
        self.write_shifted(Shift::Ascii, &[], out);
    }
}

/// Outside Unicode, a code is its bytes.
pub(super) fn write_code(code: u32, out: &mut Vec<u8>) {
    out.extend_from_slice(&code.to_be_bytes()[(code.leading_zeros() as usize / 8).min(3)..]);
}

fn widened_kana(byte: u8) -> Option<u32> {
    let table = MultiByte::of(Encoding::EUC_JP)?;
    match table.char(0x8E00 | u32::from(byte))?.nfkc().next()? {
        '\u{3099}' => table.code('゛'),
        '\u{309A}' => table.code('゜'),
        wide => table.code(wide),
    }
}

/// What UTF8-MAC exempts from decomposition: symbols, compatibility ideographs and all beyond the BMP.
fn stays_composed(code: u32) -> bool {
    matches!(code, 0x2000..=0x2FFF | 0xF900..=0xFAFF | 0x10000..)
}

fn read_plain(bytes: &[u8], encoding: Encoding) -> Read {
    if let Some((mut code, mut len)) = encoding.decode(bytes) {
        while encoding == Encoding::UTF8_MAC
            && let Some((next, next_len)) = encoding.decode(&bytes[len..])
            && let Some(joined) = char::from_u32(code).zip(char::from_u32(next)).and_then(|(a, b)| compose(a, b))
            && !stays_composed(joined.into())
        {
            (code, len) = (joined.into(), len + next_len);
        }
        return Read::Char { code, len };
    }
    if encoding.scan(bytes) == Scan::Truncated {
        return Read::Truncated;
    }
    let len = scrub::broken_len(bytes, encoding);
    let seen = (len..bytes.len()).find(|&seen| encoding.scan(&bytes[..seen]) == Scan::Invalid).unwrap_or(bytes.len());
    Read::Invalid { len, again: seen - len }
}

fn read_shifting(bytes: &[u8], shift: &mut Shift, microsoft: bool) -> Read {
    let (selected, len) = match (bytes, *shift) {
        ([0x1B, b'(', b'B' | b'J', ..], _) => (Shift::Ascii, 3),
        ([0x1B, b'$', b'B' | b'@', ..], _) => (Shift::Kanji, 3),
        ([0x1B, b'(', b'I', ..], _) if microsoft => (Shift::Kana, 3),
        ([0x0E, ..], _) if microsoft => (Shift::Kana, 1),
        ([0x0F, ..], _) if microsoft => (Shift::Ascii, 1),
        ([0x1B] | [0x1B, b'(' | b'$'], _) | ([0x21..=0x7E], Shift::Kanji) => return Read::Truncated,
        ([0x1B, b'(' | b'$', ..], _) => return Read::Invalid { len: 2, again: 1 },
        (&[row @ 0x21..=0x7E, cell @ 0x21..=0x7E, ..], Shift::Kanji) => {
            let set = if microsoft { 0 } else { 0x92 };
            return Read::Char { code: u32::from_be_bytes([0, set, row | 0x80, cell | 0x80]), len: 2 };
        }
        ([0x1B, ..], _) | ([0x21..=0x7E, ..], Shift::Kanji) => return Read::Invalid { len: 1, again: 1 },
        (&[byte @ 0x21..=0x5F, ..], Shift::Kana) | (&[byte @ 0xA1..=0xDF, ..], _) if microsoft => {
            return Read::Char { code: 0x8E80 | u32::from(byte), len: 1 };
        }
        (&[byte @ (0..=0x0D | 0x10..=0x7F), ..], Shift::Ascii) => return Read::Char { code: byte.into(), len: 1 },
        _ => return Read::Invalid { len: 1, again: 0 },
    };
    *shift = selected;
    Read::Skip(len)
}
