//! `String#succ`: an odometer whose wheels are the alphanumerics or, where there are none, all the characters.

use smallvec::SmallVec;
use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

use crate::transcode::SingleByte;
use crate::{Encoding, Scan};

type Char = SmallVec<[u8; 8]>;

/// What turning one wheel did.
enum Turn {
    /// The character is not a wheel.
    Skipped,
    Done,
    /// It wrapped around. This goes in front of it if no wheel to its left takes the carry.
    Carry(Char),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Digit,
    Letter,
}

pub fn succ(bytes: &[u8], encoding: Encoding) -> Vec<u8> {
    let mut out = bytes.to_vec();
    if !bytes.is_empty() && !turn_wheels(&mut out, encoding, true) && !turn_wheels(&mut out, encoding, false) {
        out.insert(0, 1);
    }
    out
}

/// Returns whether there was any wheel.
fn turn_wheels(text: &mut Vec<u8>, encoding: Encoding, alphanumeric: bool) -> bool {
    // Stepping backwards is slow in the legacy multi-byte encodings, so their lengths are found going forwards.
    let is_legacy = !encoding.is_unicode() && !encoding.is_single_byte();
    let mut lengths: Vec<usize> =
        if is_legacy { encoding.chars(text).map(|c| c.0.len()).collect() } else { Vec::new() };
    let mut carry: Option<(usize, Char)> = None;
    let mut after_gap = false;
    let mut end = text.len();
    while end > 0 {
        let start = lengths.pop().map_or_else(|| encoding.last_char_start(&text[..end]), |len| end - len);
        let range = start..std::mem::replace(&mut end, start);
        if encoding.decode(&text[range.clone()]).is_none() {
            continue;
        }
        // A carry crosses punctuation only between two digits or two letters.
        if after_gap && let Some((at, _)) = carry {
            let (a, b) = (text[start], text[at]);
            if a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric() && a.is_ascii_digit() != b.is_ascii_digit() {
                break;
            }
        }
        let turn = if alphanumeric { turn_alphanumeric } else { turn_any }(&mut text[range], encoding);
        after_gap = matches!(turn, Turn::Skipped);
        match turn {
            Turn::Skipped => {}
            Turn::Done => return true,
            Turn::Carry(first) => carry = Some((start, first)),
        }
    }
    carry.map(|(at, first)| drop(text.splice(at..at, first))).is_some()
}

fn class(unit: &[u8], encoding: Encoding) -> Option<Class> {
    let (code, _) = encoding.decode(unit)?;
    let c = match code < 0x80 || encoding.is_unicode() {
        true => char::from_u32(code)?,
        false => SingleByte::with_letters(encoding)?.char(unit[0])?,
    };
    match c {
        '0'..='9' => Some(Class::Digit),
        _ if c.is_alphabetic() => Some(Class::Letter),
        _ => (!c.is_ascii() && c.general_category() == GeneralCategory::DecimalNumber).then_some(Class::Digit),
    }
}

fn turn_ascii(byte: &mut u8) -> Turn {
    let (next, carry) = match *byte {
        b'z' => (b'a', Some(b'a')),
        b'Z' => (b'A', Some(b'A')),
        b'9' => (b'0', Some(b'1')),
        other => (other + 1, None),
    };
    *byte = next;
    carry.map_or(Turn::Done, |first| Turn::Carry(Char::from_slice(&[first])))
}

fn turn_alphanumeric(unit: &mut [u8], encoding: Encoding) -> Turn {
    if let [byte] = unit
        && byte.is_ascii_alphanumeric()
    {
        return turn_ascii(byte);
    }
    let Some(own) = class(unit, encoding) else { return Turn::Skipped };
    let is_alike = |other: &Char| class(other, encoding) == Some(own);
    let up = |from: &[u8]| neighbour(from, encoding, true);
    // A run may have holes of one character, as Greek capitals and Latin-1 letters do.
    if let Some(next) = up(unit).and_then(|next| if is_alike(&next) { Some(next) } else { up(&next).filter(is_alike) })
    {
        unit.copy_from_slice(&next);
        return Turn::Done;
    }
    let down = |from: &[u8]| neighbour(from, encoding, false).filter(is_alike);
    let Some(first) = std::iter::successors(down(unit), |c| down(c)).last() else { return Turn::Skipped };
    unit.copy_from_slice(&first);
    Turn::Carry(if own == Class::Digit { up(&first).unwrap_or(first) } else { first })
}

fn turn_any(unit: &mut [u8], encoding: Encoding) -> Turn {
    if let Some(next) = neighbour(unit, encoding, true) {
        unit.copy_from_slice(&next);
        return Turn::Done;
    }
    if encoding.min_char_len() == 1 {
        fill(unit, 0, encoding, true);
    }
    Turn::Carry(if encoding.is_ascii_compatible() { Char::from_slice(&[1]) } else { Char::from_slice(unit) })
}

/// The next or the previous character of the same length.
fn neighbour(unit: &[u8], encoding: Encoding, up: bool) -> Option<Char> {
    let step = if up { 1 } else { -1 };
    if encoding.min_char_len() > 1 {
        let mut out = Vec::new();
        encoding.encode(encoding.decode(unit)?.0.checked_add_signed(step.into())?, &mut out);
        return (out.len() == unit.len()).then(|| out.into());
    }
    let mut other = Char::from_slice(unit);
    for at in (0..unit.len()).rev() {
        while let Some(byte) = other[at].checked_add_signed(step) {
            other[at] = byte;
            if fill(&mut other, at + 1, encoding, up) {
                return Some(other);
            }
        }
    }
    None
}

/// Completes `unit[..kept]` to the lowest or the highest character that fills `unit`, if there is one.
fn fill(unit: &mut [u8], kept: usize, encoding: Encoding, lowest: bool) -> bool {
    match encoding.scan(&unit[..kept]) {
        Scan::Char(len) => len == unit.len(),
        Scan::Truncated if kept < unit.len() => (0..=u8::MAX).any(|byte| {
            unit[kept] = if lowest { byte } else { !byte };
            fill(unit, kept + 1, encoding, lowest)
        }),
        _ => false,
    }
}
