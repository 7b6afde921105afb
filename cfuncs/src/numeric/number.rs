//! The three representations of Integer and Float, as one type to match on.

use std::borrow::Cow;
use std::cmp::Ordering;

use lazuli_interp::{Cx, FromValue, Result, Value};
use lazuli_text::big::{BigInt, Magnitude, from_float, to_float};
use num_traits::{Signed, ToPrimitive};

#[derive(Clone, Copy)]
pub enum Number {
    Small(i64),
    Big(&'static BigInt),
    Float(f64),
}

/// Every whole number up to this magnitude is a Float too.
pub const EXACT_IN_FLOAT: u64 = 1 << 53;

impl Number {
    #[inline]
    pub fn of(value: Value) -> Option<Number> {
        match value.as_fixnum() {
            Some(small) => Some(Number::Small(small)),
            None => value.as_float().map(Number::Float).or_else(|| value.as_bignum().map(Number::Big)),
        }
    }

    /// For the receiver of one of Integer's or Float's methods.
    #[inline]
    pub fn receiver(value: Value) -> Number {
        Number::of(value).unwrap_or(Number::Small(0))
    }

    #[inline]
    pub fn float(self) -> f64 {
        match self {
            Number::Small(small) => small as f64,
            Number::Big(big) => to_float(big),
            Number::Float(float) => float,
        }
    }

    /// The whole part, which is zero for a Float that has none.
    pub fn big(self) -> Cow<'static, BigInt> {
        match self {
            Number::Small(small) => Cow::Owned(small.into()),
            Number::Big(big) => Cow::Borrowed(big),
            Number::Float(float) => Cow::Owned(from_float(float).unwrap_or_default()),
        }
    }

    #[inline]
    pub fn is_negative(self) -> bool {
        match self {
            Number::Small(small) => small < 0,
            Number::Big(big) => big.is_negative(),
            Number::Float(float) => float < 0.0,
        }
    }

    /// Exact, even where an Integer has no Float of its own.
    #[inline]
    pub fn compare(self, other: Number) -> Option<Ordering> {
        match (self, other) {
            (Number::Small(left), Number::Small(right)) => Some(left.cmp(&right)),
            (Number::Float(left), Number::Float(right)) => left.partial_cmp(&right),
            (_, Number::Float(right)) => self.compare_whole_with(right),
            (Number::Float(left), _) => other.compare_whole_with(left).map(Ordering::reverse),
            _ => Some(self.big().cmp(&other.big())),
        }
    }

    fn compare_whole_with(self, float: f64) -> Option<Ordering> {
        match self {
            Number::Small(small) if small.unsigned_abs() <= EXACT_IN_FLOAT => (small as f64).partial_cmp(&float),
            _ if !float.is_finite() => 0.0.partial_cmp(&float),
            _ => Some(self.big().cmp(&Number::Float(float).big())),
        }
    }
}

/// As a parameter, it is an Integer of any size, through `to_int`.
impl FromValue for Number {
    #[inline]
    fn from_value(cx: &mut Cx, value: Value) -> Result<Number> {
        Ok(Number::receiver(if value.is_fixnum() { value } else { cx.to_integer(value)? }))
    }
}

/// `fraction * 2 ** exponent`.
pub fn scale(fraction: f64, exponent: i64) -> f64 {
    unsafe extern "C" {
        safe fn ldexp(fraction: f64, exponent: i32) -> f64;
    }
    ldexp(fraction, exponent.clamp(i32::MIN.into(), i32::MAX.into()) as i32)
}

/// The Float nearest to a quotient whose terms may be too large for Floats.
pub fn quotient_to_float(dividend: &BigInt, divisor: &BigInt) -> f64 {
    if divisor.bits() == 0 || dividend.bits().max(divisor.bits()) <= 53 {
        return to_float(dividend) / to_float(divisor);
    }
    let shift = 66 + divisor.bits() as i64 - dividend.bits() as i64;
    let top = &*dividend.magnitude() << shift.max(0) as usize;
    let bottom = &*divisor.magnitude() << (-shift).max(0) as usize;
    let (quotient, rest) = num_integer::Integer::div_rem(&top, &bottom);
    // The lowest bit records a remainder, so that an inexact quotient never looks like a tie.
    let size = scale((quotient.to_u128().unwrap_or_default() | u128::from(rest.bits() > 0)) as f64, -shift);
    if dividend.is_negative() == divisor.is_negative() { size } else { -size }
}
