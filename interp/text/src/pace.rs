//! Computations that take more than linear time, in steps between which they can be stopped.
//!
//! One that is stopped returns at once, with a result that means nothing. The flag stays set, so the caller looks at it
//! afterwards and throws the result away. Without a flag, all is left to the libraries, which are somewhat faster.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use dashu_int::fast_div::ConstDivisor;
use dashu_int::monty::MontgomeryRepr;
use dashu_int::ops::{BitTest, DivRem, Gcd, SquareRoot};

use crate::big::{self, BigInt, BigUint, Magnitude};

/// The products of two words that one step may take: about a millisecond's worth.
const STEP: u64 = if cfg!(test) { 16 } else { 1 << 20 };

/// Answers for a flag that is set. It may take its time, and clear the flag.
pub trait Pacer {
    fn must_stop(&self) -> bool;
}

#[derive(Clone, Copy)]
pub struct Pace<'a>(pub Option<(&'a AtomicU8, &'a dyn Pacer)>);

fn words(bits: u64) -> u64 {
    bits / 64 + 1
}

fn split(number: &BigUint, bits: usize) -> (BigUint, BigUint) {
    let (low, high) = number.clone().split_bits(bits);
    (high, low)
}

fn is_odd(number: &BigUint) -> bool {
    number.bit(0)
}

/// A later pair in Euclid's sequence of remainders, by as many quotients as the leading bits decide, if any.
fn skip_remainders(larger: &BigUint, smaller: &BigUint) -> Option<(BigUint, BigUint)> {
    let shift = larger.bit_len().checked_sub(62)?;
    let leading = |number: &BigUint| i64::try_from(number >> shift).ok();
    // Each is the leading bits of a remainder, and the factors of `larger` and `smaller` that sum to it.
    let (mut this, mut next) = ([leading(larger)?, 1, 0], [leading(smaller)?, 0, 1]);
    let bound = |this: [i64; 3], next: [i64; 3], at: usize| (this[0] + this[at]).checked_div(next[0] + next[at]);
    while let Some(quotient) = bound(this, next, 1).filter(|&it| bound(this, next, 2) == Some(it)) {
        (this, next) = (next, [0, 1, 2].map(|at| this[at] - quotient * next[at]));
    }
    // The two factors have opposite signs.
    let remainder = |[_, of_larger, of_smaller]: [i64; 3]| {
        let (left, right) = (larger * of_larger.unsigned_abs(), smaller * of_smaller.unsigned_abs());
        if left > right { left - right } else { right - left }
    };
    (this[2] != 0).then(|| (remainder(this), remainder(next)))
}

impl Pace<'_> {
    pub const UNSTOPPABLE: Pace<'static> = Pace(None);

    #[inline]
    pub fn is_stopped(self) -> bool {
        self.0.is_some_and(|(flag, pacer)| flag.load(Relaxed) != 0 && pacer.must_stop())
    }

    /// Whether work that is proportional to both lengths can be done in one go.
    #[inline]
    fn is_step(self, bits: u64, other_bits: u64) -> bool {
        self.0.is_none() || bits.min(other_bits) <= 256 || words(bits).saturating_mul(words(other_bits)) <= STEP
    }

    pub fn multiply(self, left: &BigInt, right: &BigInt) -> BigInt {
        if self.is_step(left.bits(), right.bits()) {
            return left * right;
        }
        BigInt::from_parts(left.sign() * right.sign(), self.product(&left.magnitude(), &right.magnitude()))
    }

    /// Karatsuba's method.
    pub fn product(self, left: &BigUint, right: &BigUint) -> BigUint {
        if self.is_stopped() {
            return BigUint::ZERO;
        }
        if self.is_step(left.bits(), right.bits()) {
            return left * right;
        }
        let (long, short) = if left.bits() >= right.bits() { (left, right) } else { (right, left) };
        let half = long.bit_len() / 128 * 64;
        let (high, low) = split(long, half);
        if short.bit_len() <= half {
            return (self.product(&high, short) << half) + self.product(&low, short);
        }
        let (short_high, short_low) = split(short, half);
        let (top, bottom) = (self.product(&high, &short_high), self.product(&low, &short_low));
        let sums = self.product(&(high + low), &(short_high + short_low));
        if self.is_stopped() {
            return BigUint::ZERO;
        }
        let middle = sums - &top - &bottom;
        (((top << half) + middle) << half) + bottom
    }

    /// The quotient and the remainder. The divisor is not zero.
    pub fn quotient(self, dividend: &BigUint, divisor: &BigUint) -> (BigUint, BigUint) {
        let bits = dividend.bit_len().saturating_sub(divisor.bit_len());
        if self.is_stopped() {
            return Default::default();
        }
        if self.is_step(bits as u64, divisor.bits()) {
            return dividend.div_rem(divisor);
        }
        if divisor.bit_len() <= bits + 128 {
            let (high, low) = split(dividend, bits / 2);
            let (upper, carried) = self.quotient(&high, divisor);
            let (lower, rest) = self.quotient(&((carried << (bits / 2)) + low), divisor);
            return ((upper << (bits / 2)) + lower, rest);
        }
        // The leading bits alone give the quotient, or one more.
        let dropped = divisor.bit_len() - bits - 64;
        let (estimate, _) = self.quotient(&(dividend >> dropped), &(divisor >> dropped));
        match self.product(&estimate, divisor) {
            _ if self.is_stopped() => Default::default(),
            product if product > *dividend => (estimate - 1_u8, dividend + divisor - product),
            product => (estimate, dividend - product),
        }
    }

    /// Rounds toward zero.
    pub fn div_rem(self, dividend: &BigInt, divisor: &BigInt) -> (BigInt, BigInt) {
        if !self.is_stopped() && self.is_step(dividend.bits(), divisor.bits()) {
            return dividend.div_rem(divisor);
        }
        let (quotient, rest) = self.quotient(&dividend.magnitude(), &divisor.magnitude());
        (BigInt::from_parts(dividend.sign() * divisor.sign(), quotient), BigInt::from_parts(dividend.sign(), rest))
    }

    /// Rounds toward minus infinity.
    pub fn div_mod(self, dividend: &BigInt, divisor: &BigInt) -> (BigInt, BigInt) {
        match self.div_rem(dividend, divisor) {
            (quotient, rest) if !rest.is_zero() && rest.sign() != divisor.sign() => (quotient - 1, rest + divisor),
            exact => exact,
        }
    }

    pub fn power(self, base: &BigInt, exponent: u64) -> BigInt {
        let half_bits = base.bits().saturating_mul(exponent) / 2;
        if exponent < 2 || self.is_step(half_bits, half_bits) {
            return base.pow(exponent as usize);
        }
        if let Some(zeros @ 1..) = base.trailing_zeros() {
            return self.power(&(base >> zeros), exponent) << (zeros * exponent as usize);
        }
        let root = self.power(base, exponent / 2);
        let square = self.multiply(&root, &root);
        if exponent % 2 == 1 { self.multiply(&square, base) } else { square }
    }

    /// It has the sign of the modulus, which is not zero. The exponent is not negative.
    pub fn modular_power(self, base: &BigInt, exponent: &BigInt, modulus: &BigInt) -> BigInt {
        let reduce = |number: &BigInt| self.div_mod(number, modulus).1;
        if self.0.is_none() || words(modulus.bits()).saturating_pow(2).saturating_mul(exponent.bits()) <= 2 * STEP {
            let (base, exponent, size) = (reduce(base), exponent.magnitude(), modulus.magnitude().into_owned());
            let residue = match size {
                _ if size.is_one() => BigUint::ZERO,
                _ if is_odd(&size) => MontgomeryRepr::new(size).reduce(base).pow(&exponent).residue(),
                _ => ConstDivisor::new(size).reduce(base).pow(&exponent).residue(),
            };
            return reduce(&residue.into());
        }
        let (base, mut result) = (reduce(base), reduce(&BigInt::ONE));
        for bit in (0..exponent.bit_len()).rev().take_while(|_| !self.is_stopped()) {
            result = reduce(&self.multiply(&result, &result));
            if exponent.bit(bit) {
                result = reduce(&self.multiply(&result, &base));
            }
        }
        result
    }

    /// Newton's method, from just above the root.
    pub fn square_root(self, number: &BigUint) -> BigUint {
        if self.is_step(number.bits(), number.bits()) {
            return number.sqrt();
        }
        let shift = number.bit_len() / 4;
        let mut root = (self.square_root(&(number >> (2 * shift))) + 1_u8) << shift;
        loop {
            let next = (&root + self.quotient(number, &root).0) >> 1;
            if next >= root || self.is_stopped() {
                return root;
            }
            root = next;
        }
    }

    /// Lehmer's method.
    pub fn gcd(self, left: &BigInt, right: &BigInt) -> BigUint {
        let (left, right) = (left.magnitude(), right.magnitude());
        let (mut larger, mut smaller) = ((&*left).max(&right).clone(), (&*left).min(&right).clone());
        while !smaller.is_zero() && !self.is_stopped() {
            if self.is_step(larger.bits(), smaller.bits()) {
                return larger.gcd(smaller);
            }
            let next = skip_remainders(&larger, &smaller);
            (larger, smaller) = next.unwrap_or_else(|| (smaller.clone(), self.quotient(&larger, &smaller).1));
        }
        larger
    }

    /// The most significant first, in a radix of at most 256.
    pub fn digits(self, number: &BigUint, radix: u32) -> Vec<u8> {
        if radix.is_power_of_two() {
            return big::to_bit_groups(number, radix);
        }
        if radix <= 36 && self.is_step(number.bits(), number.bits()) {
            let text = number.in_radix(radix as u8).to_string();
            return text.bytes().map(|digit| if digit <= b'9' { digit - b'0' } else { digit - b'a' + 10 }).collect();
        }
        // For a larger radix, the library's is quadratic.
        if number.bits() <= 512 {
            return number.to_digits(radix.into()).into_iter().map(|digit| digit as u8).collect();
        }
        let count = (number.bits() as f64 / f64::from(radix).log2()) as usize / 2;
        let (high, low) = self.quotient(number, &self.power(&radix.into(), count as u64).magnitude());
        let (mut digits, low) = (self.digits(&high, radix), self.digits(&low, radix));
        if !self.is_stopped() {
            digits.extend(std::iter::repeat_n(0, count - low.len()).chain(low));
        }
        digits
    }

    /// The least significant first, in any radix from 2 up. Zero has none.
    pub fn wide_digits(self, number: &BigUint, radix: &BigUint) -> Vec<BigUint> {
        let mut powers = vec![radix.clone()];
        while let Some(last) = powers.last().filter(|last| 2 * last.bits() <= number.bits() + 1 && !self.is_stopped()) {
            powers.push(self.product(last, last));
        }
        // Each round halves every piece.
        let mut pieces = vec![number.clone()];
        for power in powers.iter().rev() {
            pieces =
                pieces.iter().map(|piece| self.quotient(piece, power)).flat_map(|(high, low)| [low, high]).collect();
            while pieces.pop_if(|last| last.is_zero()).is_some() {}
        }
        pieces
    }

    /// In a radix of at most 36.
    pub fn to_text(self, number: &BigInt, radix: u32) -> String {
        if self.is_step(number.bits(), number.bits()) {
            return number.in_radix(radix as u8).to_string();
        }
        let digits =
            self.digits(&number.magnitude(), radix).into_iter().filter_map(|it| char::from_digit(it.into(), radix));
        (*number < BigInt::ZERO).then_some('-').into_iter().chain(digits).collect()
    }

    /// The inverse of `digits`, in a radix of at most 36 or a power of two.
    pub fn magnitude(self, digits: &[u8], radix: u32) -> BigUint {
        if self.is_stopped() {
            return BigUint::ZERO;
        }
        // Twelve digits of any radix fit a word.
        if digits.len() <= 12 && radix <= 36 {
            return digits.iter().fold(0, |number, &digit| number * u64::from(radix) + u64::from(digit)).into();
        }
        if radix.is_power_of_two() {
            return big::from_bit_groups(digits, radix);
        }
        let most_bits = 6 * digits.len() as u64;
        if self.is_step(most_bits, most_bits) {
            let text: String = digits.iter().filter_map(|&digit| char::from_digit(digit.into(), radix)).collect();
            return BigUint::from_str_radix(&text, radix).unwrap_or_default();
        }
        let (high, low) = digits.split_at(digits.len() / 2);
        let scale = self.power(&radix.into(), low.len() as u64);
        self.product(&self.magnitude(high, radix), &scale.magnitude()) + self.magnitude(low, radix)
    }

    /// Sorts by `key`, where one comparison may read `bytes`. If it is stopped, the items are in some order.
    pub fn sort<T: Copy, K: Ord>(self, items: &mut [T], bytes: usize, key: impl Copy + Fn(&T) -> K) {
        if self.0.is_none() || items.len() <= (4 * STEP as usize / (bytes + 256)).max(1) {
            return items.sort_unstable_by_key(key);
        }
        let middle = items.len() / 2;
        for half in [0..middle, middle..items.len()].into_iter().take_while(|_| !self.is_stopped()) {
            self.sort(&mut items[half], bytes, key);
        }
        if self.is_stopped() {
            return;
        }
        let (earlier, mut left, mut right) = (items[..middle].to_vec(), 0, middle);
        while left < middle && right < items.len() && !self.is_stopped() {
            let takes_right = key(&items[right]) < key(&earlier[left]);
            items[left + right - middle] = if takes_right { items[right] } else { earlier[left] };
            (left, right) = (left + usize::from(!takes_right), right + usize::from(takes_right));
        }
        items[left + right - middle..right].copy_from_slice(&earlier[left..]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of both signs and of lengths around each threshold, with long runs of ones and of zeros among them.
    struct Patient;

    impl Pacer for Patient {
        fn must_stop(&self) -> bool {
            false
        }
    }

    /// A flag that is set stops nothing unless the pacer says so.
    static FLAG: AtomicU8 = AtomicU8::new(1);
    const IN_STEPS: Pace = Pace(Some((&FLAG, &Patient)));

    fn samples() -> Vec<BigInt> {
        let mixed = [1, 40, 161, 163, 400, 900, 2500].map(|exponent| BigInt::from(-3).pow(exponent) + exponent);
        let runs = [64, 257, 700, 3000].into_iter().flat_map(|bits| [0, 1].map(|less| (BigInt::ONE << bits) - less));
        mixed.into_iter().chain(runs).chain([BigInt::from(10).pow(700), BigInt::from(7)]).collect()
    }

    #[test]
    fn steps_give_what_the_library_gives() {
        let (pace, whole) = (IN_STEPS, Pace::UNSTOPPABLE);
        for left in &samples() {
            assert_eq!(pace.power(left, 11), left.pow(11));
            assert_eq!(pace.square_root(&left.magnitude()), left.magnitude().sqrt());
            assert_eq!(pace.to_text(left, 10), left.to_string());
            assert_eq!(pace.to_text(left, 32), whole.to_text(left, 32));
            assert_eq!(pace.to_text(left, 36), whole.to_text(left, 36));
            let long = left.magnitude().pow(9);
            for radix in [7, 8, 128] {
                assert_eq!(pace.magnitude(&pace.digits(&long, radix), radix), long);
            }
            let wide = pace.wide_digits(&long, &200_u8.into());
            assert!(wide.into_iter().rev().eq(pace.digits(&long, 200).into_iter().map(BigUint::from)));
            for right in &samples() {
                assert_eq!(pace.multiply(left, right), left * right);
                assert_eq!(pace.gcd(left, right), left.gcd(right));
                let exponent = BigInt::from(1001);
                assert_eq!(pace.modular_power(left, &exponent, right), whole.modular_power(left, &exponent, right));
                for dividend in [left.clone(), left * right, left * right - 1] {
                    assert_eq!(pace.div_rem(&dividend, right), (&dividend).div_rem(right));
                    assert_eq!(pace.div_mod(&dividend, right), num_integer::Integer::div_mod_floor(&dividend, right));
                }
            }
        }
    }

    #[test]
    fn gcd_finds_a_planted_factor() {
        let (mut fibonacci, mut next) = (BigInt::ONE, BigInt::ONE);
        for round in 0..600 {
            (next, fibonacci) = (&fibonacci + &next, next);
            let factor = BigInt::from(7).pow(round % 90) << (round % 3);
            let mixed = BigInt::from(11).pow(round) + round;
            for (left, right) in
                [(&fibonacci, &next), (&mixed, &next), (&mixed, &(&mixed + 1)), (&mixed, &BigInt::ZERO)]
            {
                let (left, right) = (left * &factor, right * &factor);
                assert_eq!(IN_STEPS.gcd(&left, &right), left.gcd(right));
            }
        }
    }

    #[test]
    fn sorting_in_steps_sorts() {
        let mut items: Vec<u32> = (0..1000).map(|it| it * 7919 % 503).collect();
        let mut expected = items.clone();
        expected.sort();
        IN_STEPS.sort(&mut items, 8, |&it| it);
        assert_eq!(items, expected);
    }
}
