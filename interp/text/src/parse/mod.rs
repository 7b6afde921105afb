//! Numbers from text in an ASCII-compatible encoding.
//!
//! Each kind has a lenient reading (`to_i`, `to_f`, `to_r`, `to_c`) that takes the longest prefix and falls back to
//! zero, and a strict one (`Integer()` and its kin) that allows only white space around the number.

mod float;
mod integer;
mod rational;

pub use float::{strict_float, to_f};
pub use integer::{Integer, Radix, strict_integer, to_i};
pub use rational::{Complex, Rational, Real, strict_complex, strict_rational, to_c, to_r};

pub(crate) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// The text not read yet. A copy is a point to go back to.
#[derive(Clone, Copy)]
struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn after_space(text: &'a [u8]) -> Self {
        Self(&text[text.iter().take_while(|&&byte| is_space(byte)).count()..])
    }

    fn is_done(self) -> bool {
        self.0.iter().all(|&byte| is_space(byte))
    }

    /// Takes the next byte if it is one of `choices`.
    #[inline]
    fn eat(&mut self, choices: &[u8]) -> Option<u8> {
        let (&first, rest) = self.0.split_first().filter(|(first, _)| choices.contains(first))?;
        self.0 = rest;
        Some(first)
    }

    /// Takes a sign if there is one, and says whether it is a minus.
    fn minus(&mut self) -> bool {
        self.eat(b"+-") == Some(b'-')
    }

    /// Takes digits, with single underscores between them.
    #[inline]
    fn digits(&mut self, radix: u32) -> Digits<'a> {
        let is_digit = |at: usize| self.0.get(at).is_some_and(|&byte| char::from(byte).is_digit(radix));
        let mut len = 0;
        while is_digit(len) || (len > 0 && self.0.get(len) == Some(&b'_') && is_digit(len + 1)) {
            len += 1;
        }
        let (digits, rest) = self.0.split_at(len);
        self.0 = rest;
        Digits(digits)
    }

    /// Takes one of `markers` with a signed decimal after it, or nothing. The value saturates.
    fn exponent(&mut self, markers: &[u8]) -> Option<i64> {
        let mut ahead = *self;
        ahead.eat(markers)?;
        let (negative, digits) = (ahead.minus(), ahead.digits(10).non_empty()?);
        *self = ahead;
        let value = digits.values().fold(0, |value, digit| (value * 10 + i64::from(digit)).min(1 << 48));
        Some(if negative { -value } else { value })
    }

    /// Takes an unsigned number with an optional point and exponent, or nothing.
    fn positional(&mut self, radix: u32, bare_point: BarePoint) -> Option<Positional<'a>> {
        let mut ahead = *self;
        let whole = ahead.digits(radix);
        let before_point = ahead;
        let mut fraction = ahead.eat(b".").map(|_| ahead.digits(radix));
        let stops = fraction.is_some_and(|digits| digits.0.is_empty()) && bare_point != BarePoint::Continues;
        if stops && bare_point == BarePoint::Excluded {
            (ahead, fraction) = (before_point, None);
        }
        whole.non_empty().or(fraction.and_then(Digits::non_empty))?;
        let exponent = if stops { None } else { ahead.exponent(if radix == 16 { b"pP" } else { b"eE" }) };
        *self = ahead;
        let is_integer = fraction.is_none() && exponent.is_none();
        Some(Positional {
            whole,
            fraction: fraction.unwrap_or(Digits(b"")),
            exponent: exponent.unwrap_or(0),
            is_integer,
        })
    }
}

/// What a point with no digit after it, as in `1.e2`, does to a number.
#[derive(Clone, Copy, PartialEq, Eq)]
enum BarePoint {
    /// An exponent may follow.
    Continues,
    /// It is the last character.
    Ends,
    /// The number ends before it.
    Excluded,
}

/// Digits, underscores included.
#[derive(Clone, Copy)]
struct Digits<'a>(&'a [u8]);

impl Digits<'_> {
    fn non_empty(self) -> Option<Self> {
        (!self.0.is_empty()).then_some(self)
    }

    fn values(self) -> impl Iterator<Item = u8> {
        self.0.iter().filter_map(|&byte| char::from(byte).to_digit(36)).map(|digit| digit as u8)
    }
}

#[derive(Clone, Copy)]
struct Positional<'a> {
    whole: Digits<'a>,
    fraction: Digits<'a>,
    exponent: i64,
    is_integer: bool,
}

impl Positional<'_> {
    fn values(self) -> impl Iterator<Item = u8> {
        self.whole.values().chain(self.fraction.values())
    }
}
