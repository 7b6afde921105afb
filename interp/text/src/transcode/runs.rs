//! The commonest conversions, to and from UTF-8, for whole runs of characters that need no decision.

use super::SingleByte;
use crate::Encoding;

/// In bytes of UTF-8.
const PIECE: usize = 1024;

#[derive(Clone, Copy, Debug)]
pub(super) enum Runs {
    ToUtf16 { is_big_endian: bool },
    FromUtf16 { is_big_endian: bool },
    ToSingle(&'static SingleByte),
    FromSingle(&'static SingleByte),
}

impl Runs {
    pub(super) fn between(source: Encoding, destination: Encoding) -> Option<Runs> {
        let table = |encoding: Encoding| SingleByte::of(encoding).filter(|_| encoding.is_ascii_compatible());
        match (source, destination) {
            (Encoding::UTF_8, Encoding::UTF_16BE | Encoding::UTF_16LE) => {
                Some(Runs::ToUtf16 { is_big_endian: destination == Encoding::UTF_16BE })
            }
            (Encoding::UTF_16BE | Encoding::UTF_16LE, Encoding::UTF_8) => {
                Some(Runs::FromUtf16 { is_big_endian: source == Encoding::UTF_16BE })
            }
            (Encoding::UTF_8, _) => table(destination).map(Runs::ToSingle),
            (_, Encoding::UTF_8) => table(source).map(Runs::FromSingle),
            _ => None,
        }
    }

    /// Converts some characters from the start of `input`, or none, and gives their length there.
    pub(super) fn convert(self, input: &[u8], out: &mut Vec<u8>) -> usize {
        match self {
            Runs::ToUtf16 { is_big_endian } => to_utf16(input, is_big_endian, out),
            Runs::FromUtf16 { is_big_endian } => {
                let unit_of = if is_big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
                // It stops at a surrogate.
                2 * push_utf8(input.as_chunks().0.iter().map_while(|&it| char::from_u32(unit_of(it).into())), out)
            }
            Runs::ToSingle(table) => to_single(input, table, out),
            Runs::FromSingle(table) => push_utf8(input.iter().map_while(|&byte| table.char(byte)), out),
        }
    }
}

/// Gives the number of characters.
#[inline]
fn push_utf8(chars: impl Iterator<Item = char>, out: &mut Vec<u8>) -> usize {
    let mut count = 0;
    for c in chars {
        Encoding::UTF_8.encode(c.into(), out);
        count += 1;
    }
    count
}

fn to_utf16(input: &[u8], is_big_endian: bool, out: &mut Vec<u8>) -> usize {
    let piece = &input[..input.len().min(PIECE)];
    let valid = &piece[..encoding_rs::Encoding::utf8_valid_up_to(piece)];
    let mut units = [0; PIECE + 1];
    let count = encoding_rs::mem::convert_utf8_to_utf16(valid, &mut units);
    let start = out.len();
    out.resize(start + 2 * count, 0);
    for (bytes, unit) in out[start..].as_chunks_mut().0.iter_mut().zip(&units[..count]) {
        *bytes = if is_big_endian { unit.to_be_bytes() } else { unit.to_le_bytes() };
    }
    valid.len()
}

fn to_single(input: &[u8], table: &SingleByte, out: &mut Vec<u8>) -> usize {
    let mut at = 0;
    while let Some((code, len)) = Encoding::UTF_8.decode(&input[at..]) {
        let mapped = if len == 1 { Some(code) } else { char::from_u32(code).and_then(|c| table.code(c)) };
        let Some(byte) = mapped.and_then(|it| u8::try_from(it).ok()) else { break };
        out.push(byte);
        at += len;
    }
    at
}
