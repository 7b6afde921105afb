//! Reading a decimal from text.

use lazuli_interp::{Cx, Result};
use smallvec::SmallVec;

use super::Number;
use super::finite::Finite;
use super::natural::Natural;

/// The longest start of a text that is a number, and what follows it.
pub struct Scanned {
    is_negative: bool,
    /// Their values.
    digits: SmallVec<[u8; 32]>,
    exponent: i128,
    /// Whether it is all of the text, as `BigDecimal()` demands.
    pub is_whole: bool,
}

fn trimmed(text: &[u8]) -> &[u8] {
    let is_space = |byte: &&u8| matches!(byte, b' ' | b'\t'..=b'\r');
    let text = &text[text.iter().take_while(is_space).count()..];
    &text[..text.len() - text.iter().rev().take_while(is_space).count()]
}

pub fn special(text: &[u8]) -> Option<Number> {
    match trimmed(text) {
        b"NaN" => Some(Number::NaN),
        b"Infinity" | b"+Infinity" => Some(Number::Infinite { is_negative: false }),
        b"-Infinity" => Some(Number::Infinite { is_negative: true }),
        _ => None,
    }
}

fn sign(text: &mut &[u8]) -> bool {
    matches!(text, [b'+' | b'-', ..]) && text.split_off_first() == Some(&b'-')
}

/// Digits, with single underscores between them. It gives how many there were.
fn digits(text: &mut &[u8], mut take: impl FnMut(u8)) -> usize {
    let mut count = 0;
    loop {
        *text = match *text {
            [digit @ b'0'..=b'9', rest @ ..] => {
                take(digit - b'0');
                count += 1;
                rest
            }
            [b'_', b'0'..=b'9', ..] if count > 0 => &text[1..],
            _ => return count,
        };
    }
}

pub fn scan(text: &[u8]) -> Scanned {
    let mut rest = trimmed(text);
    let (is_negative, mut found) = (sign(&mut rest), SmallVec::new());
    digits(&mut rest, |digit| found.push(digit));
    if rest == b"_" {
        rest = b"";
    }
    let mut exponent = 0;
    if let [b'.', after @ ..] = rest {
        rest = after;
        exponent -= digits(&mut rest, |digit| found.push(digit)) as i128;
    }
    if let [b'e' | b'E' | b'd' | b'D', after @ ..] = rest {
        // Far beyond any exponent that can be stored.
        const HUGE: i128 = 1 << 80;
        let (mut after, mut size) = (after, 0);
        let is_fraction = sign(&mut after);
        if digits(&mut after, |digit| size = HUGE.min(size * 10 + i128::from(digit))) > 0 {
            exponent += if is_fraction { -size } else { size };
            rest = after;
        }
    }
    Scanned {
        is_whole: rest.is_empty() && !found.is_empty(),
        is_negative: is_negative && !found.is_empty(),
        digits: found,
        exponent,
    }
}

impl Scanned {
    pub fn into_number(self, cx: &mut Cx) -> Result<Finite> {
        // An exponent too long to be read as a number gives zero without an underflow.
        if self.exponent < -10_000_000_000_000_000_000 {
            return Ok(Finite::zero(self.is_negative));
        }
        let zeros = self.digits.iter().rev().take_while(|&&digit| digit == 0).count();
        let digits = Natural::from_digits(cx, &self.digits[..self.digits.len() - zeros])?;
        Ok(Finite { is_negative: self.is_negative, digits, exponent: self.exponent + zeros as i128 })
    }
}
