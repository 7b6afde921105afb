//! A regexp's option bits.

use std::ops::BitOr;

/// Options, with the values of `Regexp::IGNORECASE` and its siblings.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Options(u8);

impl Options {
    pub const NONE: Self = Self(0);
    pub const IGNORECASE: Self = Self(1);
    pub const EXTENDED: Self = Self(2);
    pub const MULTILINE: Self = Self(4);
    /// `/u`, `/e` and `/s` are this, with the source given in that encoding.
    pub const FIXED_ENCODING: Self = Self(16);
    /// `/n`.
    pub const NO_ENCODING: Self = Self(32);

    /// The options that can be switched inside a pattern, in the order Ruby prints them.
    pub(crate) const LETTERS: [(u8, Self); 3] =
        [(b'm', Self::MULTILINE), (b'i', Self::IGNORECASE), (b'x', Self::EXTENDED)];

    /// Drops the bits that mean nothing.
    pub const fn from_bits(bits: u32) -> Self {
        Self((bits & 0b11_0111) as u8)
    }

    pub const fn bits(self) -> u32 {
        self.0 as u32
    }

    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub(crate) fn from_letter(letter: u8) -> Option<Self> {
        Self::LETTERS.iter().find(|entry| entry.0 == letter).map(|entry| entry.1)
    }

    pub(crate) fn with(self, other: Self, on: bool) -> Self {
        Self(if on { self.0 | other.0 } else { self.0 & !other.0 })
    }
}

impl BitOr for Options {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
