//! The integer conversions.
//!
//! Without a sign flag, a negative number in a binary radix is shown in two's complement: `..`, then one digit that
//! stands for the endless ones on the left, then the rest.

use crate::big::{BigInt, Magnitude};
use num_traits::Signed;

use super::Spec;
use crate::Pace;

const DIGITS: &[u8; 16] = b"0123456789abcdef";

impl Spec {
    fn radix(&self) -> u32 {
        match self.letter {
            b'b' | b'B' => 2,
            b'o' => 8,
            b'x' | b'X' => 16,
            _ => 10,
        }
    }

    fn complements(&self, negative: bool) -> bool {
        negative && self.radix() != 10 && !self.plus && !self.space
    }

    pub fn write_integer(&self, value: i64, out: &mut Vec<u8>) {
        let mut rest = if self.complements(value < 0) { !value as u64 } else { value.unsigned_abs() };
        let radix = self.radix();
        let mut buffer = [0; 65];
        let mut start = buffer.len();
        while rest != 0 {
            // Spelled apart so that neither needs a division instruction.
            let higher = if radix == 10 { rest / 10 } else { rest >> radix.trailing_zeros() };
            start -= 1;
            buffer[start] = (rest - higher * u64::from(radix)) as u8;
            rest = higher;
        }
        self.write_digits(value < 0, &mut buffer[start - 1..], out);
    }

    pub fn write_big_integer(&self, value: &BigInt, pace: Pace, out: &mut Vec<u8>) {
        let radix = self.radix();
        let shown = if self.complements(value.is_negative()) { &!value } else { value };
        let mut digits = pace.digits(&shown.magnitude(), radix);
        if digits != [0] {
            digits.insert(0, 0);
        }
        self.write_digits(value.is_negative(), &mut digits, out);
    }

    /// `digits` holds one zero and then the significant digits: of the magnitude, or of the inverted bits where the
    /// number is complemented. That zero becomes the sign digit, the octal prefix or the number zero.
    fn write_digits(&self, negative: bool, digits: &mut [u8], out: &mut Vec<u8>) {
        let radix = self.radix();
        let complements = self.complements(negative);
        let invert = if complements { radix as u8 - 1 } else { 0 };
        digits.iter_mut().for_each(|digit| *digit = DIGITS[usize::from(*digit ^ invert)]);
        let is_zero = !negative && digits.len() == 1;
        let prefix = match radix {
            2 if self.alternate && !is_zero => "0b",
            16 if self.alternate && !is_zero => "0x",
            _ => "",
        };
        let spec = Self { zero: self.zero && self.precision.is_none(), ..*self };
        let precision = self.precision.unwrap_or(1);
        if complements {
            spec.write_number(&[prefix, ".."], digits[0], precision.saturating_sub(2), digits, out);
        } else {
            let digits = if radix == 8 && self.alternate { digits } else { &digits[1..] };
            spec.write_number(&[self.sign(negative), prefix], b'0', precision, digits, out);
        }
    }
}
