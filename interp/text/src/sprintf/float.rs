//! The floating-point conversions.

use std::io::Write;

use crate::big::{BigInt, Magnitude};
use num_traits::Signed;

use super::{Spec, repeat};
use crate::Pace;

/// No `f64` has a non-zero digit this far to the right, and Rust limits a precision to 16 bits.
const MAX_DIGITS: usize = 1100;

const POWERS: [f64; 16] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// A rounded magnitude. Digits beyond both ends are zeros.
struct Decimal {
    digits: Vec<u8>,
    /// The power of ten of the first digit.
    exponent: i64,
}

impl Decimal {
    /// `scaled / 10 ** decimals`.
    fn from_scaled(scaled: String, decimals: i64) -> Self {
        Self { exponent: scaled.len() as i64 - 1 - decimals, digits: scaled.into_bytes() }
    }

    fn with_decimals(value: f64, decimals: usize) -> Self {
        Self::estimate(value, |exponent| exponent + 1 + decimals as i64).unwrap_or_else(|| {
            let decimals = decimals.min(MAX_DIGITS);
            Self::from_scaled(format!("{value:.decimals$}").replace('.', ""), decimals as i64)
        })
    }

    fn with_significant(value: f64, count: usize) -> Self {
        Self::estimate(value, |_| count as i64).unwrap_or_else(|| {
            let text = format!("{value:.*e}", count.min(MAX_DIGITS) - 1);
            let (digits, exponent) = text.split_once('e').unwrap_or_default();
            Self { digits: digits.replace('.', "").into_bytes(), exponent: exponent.parse().unwrap_or_default() }
        })
    }

    /// Rounds to a few digits in floating point. Besides being fast, this is what CRuby does, and it shows: a value
    /// within the method's error of a tie goes to the even digit, so 2.675, which is a little less, becomes 2.68.
    fn estimate(value: f64, count_for: impl Fn(i64) -> i64) -> Option<Self> {
        let exponent = value.is_normal().then(|| value.log10().floor() as i64)?;
        let power = POWERS.get(exponent.unsigned_abs() as usize)?;
        let mut rest = if exponent < 0 { value * power } else { value / power };
        let count = count_for(exponent);
        if !(1..=14).contains(&count) || !(1.0..10.0).contains(&rest) {
            return None;
        }
        let error = (2.0 * rest + 7.0) * f64::EPSILON * POWERS[count as usize - 1];
        let mut scaled = 0;
        for place in 1..=count {
            let digit = rest as i64;
            scaled = scaled * 10 + digit;
            rest = (rest - digit as f64) * if place < count { 10.0 } else { 1.0 };
        }
        scaled += if (rest - 0.5).abs() <= error { scaled & 1 } else { i64::from(rest > 0.5) };
        Some(Self::from_scaled(scaled.to_string(), count - 1 - exponent))
    }

    /// Writes the digits with the point after the one whose power of ten is `unit`.
    fn positional(&self, unit: i64, decimals: usize, force_point: bool) -> Vec<u8> {
        let digit = |power: i64| {
            usize::try_from(self.exponent - power).ok().and_then(|at| self.digits.get(at)).unwrap_or(&b'0')
        };
        let mut text = Vec::with_capacity(decimals + 24);
        text.extend((unit..=self.exponent.max(unit)).rev().map(digit));
        text.extend((decimals > 0 || force_point).then_some(b'.'));
        text.extend((unit - decimals as i64..unit).rev().map(digit));
        text
    }

    fn scientific(&self, decimals: usize, force_point: bool) -> Vec<u8> {
        let mut text = self.positional(self.exponent, decimals, force_point);
        let _ = write!(text, "e{:+03}", self.exponent);
        text
    }
}

impl Spec {
    pub fn write_float(&self, value: f64, out: &mut Vec<u8>) {
        let sign = self.sign(value.is_sign_negative() && !value.is_nan());
        if !value.is_finite() {
            let word = if value.is_nan() { "NaN" } else { "Inf" };
            return self.pad(sign.len() + word.len(), out, |out| out.extend(sign.bytes().chain(word.bytes())));
        }
        let (value, precision) = (value.abs(), self.precision.unwrap_or(6));
        let (prefix, text) = match self.letter.to_ascii_lowercase() {
            b'a' => ("0x", self.hexadecimal(value)),
            b'e' => ("", Decimal::with_significant(value, precision + 1).scientific(precision, self.alternate)),
            b'g' => ("", self.general(value, precision.max(1))),
            _ => ("", Decimal::with_decimals(value, precision).positional(0, precision, self.alternate)),
        };
        self.write_number(&[sign, prefix], b'0', 0, &text, out);
    }

    /// `%f` of an exact number, with halves rounded away from zero. It writes nothing for a zero denominator.
    pub fn write_rational(&self, numerator: &BigInt, denominator: &BigInt, pace: Pace, out: &mut Vec<u8>) {
        if denominator.is_zero() {
            return;
        }
        let (decimals, below) = (self.precision.unwrap_or(6), denominator.magnitude());
        // An integer's decimals are all zeros, which need no power of ten.
        let scale = if below.is_one() { 0 } else { decimals };
        let widened = pace.multiply(numerator, &pace.power(&10.into(), scale as u64));
        let (scaled, _) = pace.quotient(&(&*widened.magnitude() + &*below / 2_u8), &below);
        let text = Decimal::from_scaled(pace.to_text(&scaled.into(), 10), scale as i64).positional(0, decimals, false);
        self.write_number(&[self.sign(numerator.is_negative() != denominator.is_negative())], b'0', 0, &text, out);
    }

    fn general(&self, value: f64, significant: usize) -> Vec<u8> {
        let decimal = Decimal::with_significant(value, significant);
        let last_non_zero = decimal.digits.iter().rposition(|&digit| digit != b'0').unwrap_or(0);
        let after_first = if self.alternate { significant - 1 } else { last_non_zero };
        if (-4..significant as i64).contains(&decimal.exponent) {
            decimal.positional(0, (after_first as i64 - decimal.exponent).max(0) as usize, self.alternate)
        } else {
            decimal.scientific(after_first, self.alternate)
        }
    }

    fn hexadecimal(&self, value: f64) -> Vec<u8> {
        const FRACTION: u64 = (1 << 52) - 1;
        // Subnormals are shown with a leading one too.
        let (normal, bias) = if value.is_subnormal() { (value * 2_f64.powi(64), 1023 + 64) } else { (value, 1023) };
        let mut bits = normal.to_bits();
        if let Some(precision @ ..13) = self.precision {
            let dropped = 52 - 4 * precision;
            let is_odd = if precision == 0 { 1 } else { bits >> dropped & 1 };
            bits = (bits + (1 << (dropped - 1)) - 1 + is_odd) >> dropped << dropped;
        }
        let fraction = format!("{:013x}", bits & FRACTION);
        let fraction = fraction.trim_end_matches('0');
        let decimals = self.precision.unwrap_or(fraction.len());
        let mut text = vec![if value == 0.0 { b'0' } else { b'1' }];
        text.extend((decimals > 0 || self.alternate).then_some(b'.'));
        text.extend(fraction.bytes());
        repeat(b'0', decimals.saturating_sub(fraction.len()), &mut text);
        let _ = write!(text, "p{:+}", if value == 0.0 { 0 } else { (bits >> 52) as i64 - bias });
        text
    }
}
