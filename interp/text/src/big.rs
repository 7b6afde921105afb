//! Integers of any size. They are `dashu`'s, which keeps up to two words in place, with no allocation.

use std::borrow::Cow;

use dashu_int::ops::{BitTest, Gcd, UnsignedAbs};
pub use dashu_int::{IBig as BigInt, Sign, UBig as BigUint};

/// The bits of a number's magnitude.
pub trait Magnitude {
    /// The least significant first. Zero has none.
    fn words(&self) -> &[u64];

    /// Only a negative number is copied.
    fn magnitude(&self) -> Cow<'_, BigUint>;

    #[inline]
    fn bits(&self) -> u64 {
        let words = self.words();
        words.last().map_or(0, |top| 64 * words.len() as u64 - u64::from(top.leading_zeros()))
    }

    /// The least significant first, up to the last that is not zero.
    fn to_u32_digits(&self) -> Vec<u32> {
        let halves = self.words().iter().flat_map(|&word| [word as u32, (word >> 32) as u32]);
        halves.take(self.bits().div_ceil(32) as usize).collect()
    }
}

impl Magnitude for BigUint {
    #[inline]
    fn words(&self) -> &[u64] {
        self.as_words()
    }

    fn magnitude(&self) -> Cow<'_, BigUint> {
        Cow::Borrowed(self)
    }
}

impl Magnitude for BigInt {
    #[inline]
    fn words(&self) -> &[u64] {
        self.as_sign_words().1
    }

    #[inline]
    fn magnitude(&self) -> Cow<'_, BigUint> {
        self.as_ubig().map_or_else(|| Cow::Owned(self.unsigned_abs()), Cow::Borrowed)
    }
}

pub fn with_sign(is_negative: bool, magnitude: BigUint) -> BigInt {
    BigInt::from_parts(if is_negative { Sign::Negative } else { Sign::Positive }, magnitude)
}

/// The least significant digit is first.
pub fn from_u32_digits(digits: &[u32]) -> BigUint {
    let join = |pair: &[u32]| pair.iter().rfold(0, |word, &half| word << 32 | u64::from(half));
    BigUint::from_words(&digits.chunks(2).map(join).collect::<smallvec::SmallVec<[u64; 4]>>())
}

/// The low 64 bits, in two's complement.
#[inline]
pub fn low_word(number: &BigInt) -> u64 {
    let (sign, words) = number.as_sign_words();
    let low = words.first().copied().unwrap_or(0);
    if sign == Sign::Negative { low.wrapping_neg() } else { low }
}

/// One bit, in two's complement.
pub fn bit_at(number: &BigInt, index: usize) -> bool {
    number.bit(index)
}

/// The nearest Float, or an infinity.
pub fn to_float(number: &BigInt) -> f64 {
    number.to_f64().value()
}

/// The whole part of a finite Float.
pub fn from_float(number: f64) -> Option<BigInt> {
    BigInt::try_from(number.trunc()).ok()
}

#[inline]
pub fn gcd_of_words(left: u64, right: u64) -> u64 {
    if left == 0 || right == 0 { left | right } else { left.gcd(right) }
}

/// Digits from the most significant on, in a radix that is a power of two up to 256.
pub(crate) fn from_bit_groups(digits: &[u8], radix: u32) -> BigUint {
    let width = radix.ilog2() as usize;
    let mut words = vec![0_u64; digits.len() * width / 64 + 2];
    for (index, &digit) in digits.iter().rev().enumerate() {
        let (word, placed) = (index * width / 64, u128::from(digit) << (index * width % 64));
        words[word] |= placed as u64;
        words[word + 1] |= (placed >> 64) as u64;
    }
    BigUint::from_words(&words)
}

/// The inverse of `from_bit_groups`. Zero has one digit.
pub(crate) fn to_bit_groups(number: &BigUint, radix: u32) -> Vec<u8> {
    let (width, words) = (radix.ilog2() as usize, number.words());
    let word = |index: usize| u128::from(words.get(index).copied().unwrap_or(0));
    let group_at = |bit: usize| ((word(bit / 64 + 1) << 64 | word(bit / 64)) >> (bit % 64)) as u8 & (radix - 1) as u8;
    (0..(number.bits() as usize).div_ceil(width).max(1)).rev().map(|index| group_at(index * width)).collect()
}
