//! `String#unpack`.

use std::borrow::Cow;
use std::ops::ControlFlow;

use crate::big::{self, BigInt};

use super::mail;
use super::template::{Count, Directive, Number, Template};
use crate::parse::Integer;
use crate::{Encoding, Error};

#[derive(Clone, PartialEq, Debug)]
pub enum Item<'a> {
    Integer(Integer),
    Float(f64),
    String(Cow<'a, [u8]>, Encoding),
    /// This many numbers past the end. They are nils in `unpack`'s array, and nothing to a block or to `unpack1`.
    Missing(usize),
    /// An address, with the length for `P`.
    Pointer(usize, Option<usize>),
}

/// Passes each item from `offset` on to `emit`, until that breaks.
pub fn unpack<'a, B>(
    template: &[u8],
    bytes: &'a [u8],
    offset: usize,
    mut emit: impl FnMut(Item<'a>) -> ControlFlow<B>,
) -> Result<ControlFlow<B>, Error> {
    let mut template = Template::new(template, "unpack");
    let mut rest = bytes.get(offset..).ok_or_else(|| Error::argument("offset outside of string"))?;
    while let Some(directive @ Directive { letter, count, number }) = template.next_directive()? {
        if matches!(letter, b'x' | b'X' | b'@') {
            let (here, distance) = (bytes.len() - rest.len(), count.or_all(rest.len()));
            let target = match letter {
                b'x' => here.checked_add(distance),
                b'X' => here.checked_sub(distance),
                _ => Some(if count == Count::Absent { 0 } else { distance }),
            };
            let outside = || Error::argument(format!("{} outside of string", char::from(letter)));
            rest = target.and_then(|target| bytes.get(target..)).ok_or_else(outside)?;
            continue;
        }
        let repeats = number.is_some() || matches!(letter, b'U' | b'w' | b'p');
        for left in (1..=if repeats { count.or_all(usize::MAX) } else { 1 }).rev() {
            let item = match number {
                Some(number) => rest.split_off(..number.size.into()).map(|bytes| read_number(number, bytes)),
                None => read_other(directive, &mut rest)?,
            };
            let is_last = item.is_none();
            let missing = || (number.is_some() && count != Count::Star).then_some(Item::Missing(left));
            if let Some(stop @ ControlFlow::Break(_)) = item.or_else(missing).map(&mut emit) {
                return Ok(stop);
            }
            if is_last {
                break;
            }
        }
    }
    Ok(ControlFlow::Continue(()))
}

#[inline]
fn read_number(number: Number, bytes: &[u8]) -> Item<'static> {
    let push = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
    let bits = if number.is_big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rfold(0, push) };
    let unused = 64 - 8 * number.size;
    match number {
        Number { is_float: true, size: 4, .. } => Item::Float(f32::from_bits(bits as u32).into()),
        Number { is_float: true, .. } => Item::Float(f64::from_bits(bits)),
        Number { is_signed: true, .. } => Item::Integer(Integer::Small((bits << unused) as i64 >> unused)),
        _ => Item::Integer(i64::try_from(bits).map_or_else(|_| Integer::Big(bits.into()), Integer::Small)),
    }
}

fn take<'a>(rest: &mut &'a [u8], len: usize) -> &'a [u8] {
    rest.split_off(..len.min(rest.len())).unwrap_or_default()
}

fn read_other<'a>(Directive { letter, count, .. }: Directive, rest: &mut &'a [u8]) -> Result<Option<Item<'a>>, Error> {
    let binary = |bytes: Vec<u8>| Item::String(bytes.into(), Encoding::BINARY);
    Ok(Some(match letter {
        b'a' | b'A' | b'Z' => Item::String(read_padded(letter, count, rest).into(), Encoding::BINARY),
        b'b' | b'B' | b'h' | b'H' => Item::String(read_digits(letter, count, rest).into(), Encoding::US_ASCII),
        b'm' if count == Count::Exactly(0) => {
            binary(mail::decode_strict_base64(std::mem::take(rest)).ok_or_else(|| Error::argument("invalid base64"))?)
        }
        b'm' => binary(mail::decode_base64(rest)),
        b'u' => binary(mail::decode_uu(rest)),
        b'M' => binary(mail::decode_quoted_printable(std::mem::take(rest))),
        b'U' if rest.is_empty() => return Ok(None),
        b'U' => Item::Integer(Integer::Small(read_utf8(rest)?)),
        b'w' => return Ok(read_ber(rest).map(Item::Integer)),
        _ => {
            let len = (letter == b'P').then(|| count.or_all(rest.len()));
            let Some((&address, after)) = rest.split_first_chunk() else { return Ok(None) };
            *rest = after;
            Item::Pointer(usize::from_ne_bytes(address), len)
        }
    }))
}

fn read_padded<'a>(letter: u8, count: Count, rest: &mut &'a [u8]) -> &'a [u8] {
    let all = if letter == b'Z' && count == Count::Star { memchr::memchr(0, rest).map(|at| at + 1) } else { None };
    let field = take(rest, count.or_all(all.unwrap_or(rest.len())));
    match letter {
        b'A' => &field[..field.iter().rposition(|byte| !matches!(byte, b' ' | 0)).map_or(0, |last| last + 1)],
        b'Z' => &field[..memchr::memchr(0, field).unwrap_or(field.len())],
        _ => field,
    }
}

fn read_digits(letter: u8, count: Count, rest: &mut &[u8]) -> Vec<u8> {
    let bits = if letter.eq_ignore_ascii_case(&b'b') { 1 } else { 4 };
    let len = count.or_all(usize::MAX).min(rest.len().saturating_mul(8 / bits));
    let field = take(rest, len.div_ceil(8 / bits));
    let digit = |index: usize| {
        let at = index * bits;
        let shift = if letter.is_ascii_uppercase() { 8 - bits - at % 8 } else { at % 8 };
        b"0123456789abcdef"[usize::from(field[at / 8] >> shift) & ((1 << bits) - 1)]
    };
    (0..len).map(digit).collect()
}

/// The original UTF-8, which has surrogates and runs to 31 bits. `rest` is not empty.
fn read_utf8(rest: &mut &[u8]) -> Result<i64, Error> {
    let malformed = |detail: &str| Error::argument(format!("malformed UTF-8 character{detail}"));
    let len = match rest[0].leading_ones() as usize {
        0 => return Ok(take(rest, 1)[0].into()),
        len @ 2..=6 if len > rest.len() => {
            return Err(malformed(&format!(" (expected {len} bytes, given {} bytes)", rest.len())));
        }
        len @ 2..=6 => len,
        _ => return Err(malformed("")),
    };
    let bytes = take(rest, len);
    let push = |code: i64, &byte: &u8| (byte & 0xC0 == 0x80).then_some(code << 6 | i64::from(byte & 0x3F));
    let code = bytes[1..].iter().try_fold(i64::from(bytes[0] & 0x7F >> len), push).ok_or_else(|| malformed(""))?;
    if code < (1 << (5 * len - 4)).max(0x80) { Err(Error::argument("redundant UTF-8 sequence")) } else { Ok(code) }
}

fn read_ber(rest: &mut &[u8]) -> Option<Integer> {
    let last = rest.iter().position(u8::is_ascii);
    let digits = take(rest, last.map_or(usize::MAX, |last| last + 1)).iter().map(|byte| byte & 0x7F);
    if last? < 9 {
        return Some(Integer::Small(digits.fold(0, |value, digit| value << 7 | i64::from(digit))));
    }
    Some(BigInt::from(big::from_bit_groups(&digits.collect::<Vec<_>>(), 128)).into())
}
