//! `String#to_i`, `hex`, `oct` and `Integer()`.

use crate::big::BigInt;
use num_traits::ToPrimitive;

use super::{Cursor, Digits};
use crate::{Error, Pace};

/// An integer, which is `Big` only if it does not fit in an `i64`.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Integer {
    Small(i64),
    Big(BigInt),
}

impl From<BigInt> for Integer {
    fn from(value: BigInt) -> Self {
        value.to_i64().map_or(Self::Big(value), Self::Small)
    }
}

/// A radix from 2 to 36, and whether a prefix such as `0x` may choose another.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Radix {
    value: u32,
    follows_prefix: bool,
}

impl Radix {
    pub const DECIMAL: Self = Self { value: 10, follows_prefix: false };
    /// For `String#hex`.
    pub const HEX: Self = Self { value: 16, follows_prefix: false };
    /// For `String#oct`.
    pub const OCT: Self = Self { value: 8, follows_prefix: true };
    /// For `Integer()` without a base.
    pub const LITERAL: Self = Self { value: 10, follows_prefix: true };

    /// Ruby's base argument: zero or a negative base follows a prefix. `to_i` must refuse negative ones itself.
    pub fn new(base: i64) -> Result<Self, Error> {
        match base.unsigned_abs() {
            _ if base == 0 || base == -1 => Ok(Self::LITERAL),
            value @ 2..=36 => Ok(Self { value: value as u32, follows_prefix: base < 0 }),
            value => Err(Error::argument(format!("invalid radix {value}"))),
        }
    }
}

pub fn to_i(text: &[u8], radix: Radix, pace: Pace) -> Integer {
    read(&mut Cursor::after_space(text), radix, pace).unwrap_or(Integer::Small(0))
}

pub fn strict_integer(text: &[u8], radix: Radix, pace: Pace) -> Option<Integer> {
    let mut cursor = Cursor::after_space(text);
    read(&mut cursor, radix, pace).filter(|_| cursor.is_done())
}

fn read(cursor: &mut Cursor, Radix { mut value, follows_prefix }: Radix, pace: Pace) -> Option<Integer> {
    let negative = cursor.minus();
    if let [b'0', letter, rest @ ..] = cursor.0 {
        let named =
            [(b'x', 16), (b'b', 2), (b'o', 8), (b'd', 10)].into_iter().find(|n| letter.eq_ignore_ascii_case(&n.0));
        match named {
            Some((_, named)) if follows_prefix || named == value => (value, cursor.0) = (named, rest),
            _ if follows_prefix => value = 8,
            _ => {}
        }
    }
    Some(from_digits(cursor.digits(value).non_empty()?, value, negative, pace))
}

pub(super) fn from_digits(digits: Digits, radix: u32, negative: bool, pace: Pace) -> Integer {
    let small = digits.values().try_fold(0_i64, |sum, digit| sum.checked_mul(radix.into())?.checked_add(digit.into()));
    if let Some(small) = small {
        return Integer::Small(if negative { -small } else { small });
    }
    let big = BigInt::from(pace.magnitude(&digits.values().collect::<Vec<_>>(), radix));
    Integer::from(if negative { -big } else { big })
}
