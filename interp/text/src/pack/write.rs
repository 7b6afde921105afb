//! `Array#pack`.

use crate::big::{self, BigInt, Magnitude};
use num_traits::Signed;

use super::mail;
use super::template::{Count, Directive, Number, Template};
use crate::{Encoding, Error, ErrorClass};

/// The array being packed. Each method but `remaining` takes the next element and converts it. The source raises
/// "too few arguments" where there is none.
pub trait Source {
    type Error: From<Error>;

    fn remaining(&self) -> usize;
    /// Comes before each directive, with the size of the result so far plus the padding that it asks for.
    fn expect_size(&mut self, _bytes: usize) -> Result<(), Self::Error> {
        Ok(())
    }
    /// The low 64 bits of an integer of any size, in two's complement.
    fn wrapping_integer(&mut self) -> Result<u64, Self::Error>;
    /// For `U`: an integer that must fit.
    fn small_integer(&mut self) -> Result<i64, Self::Error>;
    /// For `w`.
    fn big_integer(&mut self) -> Result<BigInt, Self::Error>;
    fn float(&mut self) -> Result<f64, Self::Error>;
    /// A string for the directive `letter`: `M` uses `to_s`, `m` and `u` use `to_str`, and the rest also take nil as
    /// an empty string.
    fn bytes(&mut self, letter: u8) -> Result<&[u8], Self::Error>;
    /// For `p`, and for `P` with the length that the string must have: its address, or zero for nil.
    fn pointer(&mut self, min_len: Option<usize>) -> Result<usize, Self::Error>;
}

/// Appends to `out`, which `@` and `X` treat as part of the result. Returns the result's encoding.
pub fn pack<S: Source>(template: &[u8], source: &mut S, out: &mut Vec<u8>) -> Result<Encoding, S::Error> {
    let mut template = Template::new(template, "pack");
    let mut encoding = Encoding::US_ASCII;
    while let Some(Directive { letter, count, number }) = template.next_directive()? {
        if encoding == Encoding::US_ASCII && !matches!(letter, b'm' | b'M' | b'u') {
            encoding = if letter == b'U' { Encoding::UTF_8 } else { Encoding::BINARY };
        }
        let padding = match letter {
            b'a' | b'A' | b'Z' | b'x' | b'@' => count.or_all(0),
            b'b' | b'B' | b'h' | b'H' => count.or_all(0) / 2,
            _ => 0,
        };
        // `fill` refuses far more than 2 GiB with an error of its own.
        source.expect_size(out.len() + if padding > u32::MAX as usize { 0 } else { padding })?;
        match letter {
            b'a' | b'A' | b'Z' => write_padded(letter, count, source.bytes(letter)?, out)?,
            b'b' | b'B' | b'h' | b'H' => write_digits(letter, count, source.bytes(letter)?, out)?,
            b'm' => mail::encode_base64(source.bytes(letter)?, count.or_all(1), out),
            b'M' => mail::encode_quoted_printable(source.bytes(letter)?, count.or_all(1), out),
            b'u' => mail::encode_uu(source.bytes(letter)?, count.or_all(1), out),
            b'x' => fill(0, count.or_all(0), out)?,
            b'X' => out.truncate(
                out.len().checked_sub(count.or_all(0)).ok_or_else(|| Error::argument("X outside of string"))?,
            ),
            b'@' => {
                out.truncate(count.or_all(0));
                fill(0, count.or_all(0) - out.len(), out)?;
            }
            b'P' => out.extend(source.pointer(Some(count.or_all(1)))?.to_ne_bytes()),
            _ => {
                for _ in 0..count.or_all(source.remaining()) {
                    match (number, letter) {
                        (Some(number), _) => write_number(number, source, out)?,
                        (_, b'U') => write_utf8(source.small_integer()?, out)?,
                        (_, b'w') => write_ber(&source.big_integer()?, out)?,
                        _ => out.extend(source.pointer(None)?.to_ne_bytes()),
                    }
                }
            }
        }
    }
    Ok(encoding)
}

fn fill(byte: u8, count: usize, out: &mut Vec<u8>) -> Result<(), Error> {
    if count > i32::MAX as usize {
        return Err(Error::argument("string sizes too big"));
    }
    // With room to spare, lest the next small directive double a huge buffer.
    out.try_reserve(count + 64).map_err(|_| Error::new(ErrorClass::NoMemory, "failed to allocate memory"))?;
    out.resize(out.len() + count, byte);
    Ok(())
}

fn write_number<S: Source>(number: Number, source: &mut S, out: &mut Vec<u8>) -> Result<(), S::Error> {
    let bits = match (number.is_float, number.size) {
        (false, _) => source.wrapping_integer()?,
        (true, 4) => (source.float()? as f32).to_bits().into(),
        (true, _) => source.float()?.to_bits(),
    };
    let ordered = if number.is_big_endian { (bits << (64 - 8 * number.size)).swap_bytes() } else { bits };
    // A copy of fixed size is one store.
    out.extend_from_slice(&ordered.to_le_bytes());
    out.truncate(out.len() - 8 + usize::from(number.size));
    Ok(())
}

fn write_padded(letter: u8, count: Count, text: &[u8], out: &mut Vec<u8>) -> Result<(), Error> {
    let len = count.or_all(text.len() + usize::from(letter == b'Z'));
    out.extend_from_slice(&text[..len.min(text.len())]);
    fill(if letter == b'A' { b' ' } else { 0 }, len.saturating_sub(text.len()), out)
}

/// Bits and nibbles. An upper-case letter puts the first digit in the high end of a byte.
fn write_digits(letter: u8, count: Count, text: &[u8], out: &mut Vec<u8>) -> Result<(), Error> {
    let bits = if letter.eq_ignore_ascii_case(&b'b') { 1 } else { 4 };
    let wanted = count.or_all(text.len());
    let text = &text[..wanted.min(text.len())];
    out.extend(text.chunks(8 / bits).map(|digits| {
        digits.iter().enumerate().fold(0, |byte, (index, &digit)| {
            let value = if bits == 4 && digit.is_ascii_alphabetic() { digit + 9 } else { digit } & ((1 << bits) - 1);
            byte | value << if letter.is_ascii_uppercase() { 8 - bits * (index + 1) } else { bits * index }
        })
    }));
    // Ruby pads missing bits as if they were nibbles.
    let missing =
        if bits == 1 { (wanted - text.len()).div_ceil(2) } else { wanted.div_ceil(2) - text.len().div_ceil(2) };
    fill(0, missing, out)
}

/// The original UTF-8, which has surrogates and runs to 31 bits.
fn write_utf8(code: i64, out: &mut Vec<u8>) -> Result<(), Error> {
    match code {
        0..0x80 => out.push(code as u8),
        0x80..=0x7FFF_FFFF => {
            let trail = (code.ilog2() - 1) / 5;
            out.push(!(0x7F >> trail) | (code >> (6 * trail)) as u8);
            out.extend((0..trail).rev().map(|index| 0x80 | (code >> (6 * index)) as u8 & 0x3F));
        }
        _ => return Err(Error::range("pack(U): value out of range")),
    }
    Ok(())
}

fn write_ber(value: &BigInt, out: &mut Vec<u8>) -> Result<(), Error> {
    if value.is_negative() {
        return Err(Error::argument("can't compress negative numbers"));
    }
    if let Some((last, leading)) = big::to_bit_groups(&value.magnitude(), 128).split_last() {
        out.extend(leading.iter().map(|digit| digit | 0x80));
        out.push(*last);
    }
    Ok(())
}
