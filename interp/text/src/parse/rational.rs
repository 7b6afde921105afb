//! `String#to_r`, `String#to_c`, `Rational()` and `Complex()`.

use crate::big::BigInt;

use super::integer::from_digits;
use super::{BarePoint, Cursor, Integer, float};
use crate::Pace;

/// `numerator / denominator * 10 ** exponent`, not reduced. The denominator may be zero, and the power is left to the
/// caller because it can be too large to compute.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Rational {
    pub numerator: BigInt,
    pub denominator: BigInt,
    pub exponent: i64,
}

/// One part of a complex number, in the class that its spelling gives it.
#[derive(Clone, PartialEq, Debug)]
pub enum Real {
    Integer(Integer),
    Float(f64),
    Rational(Rational),
}

#[derive(Clone, PartialEq, Debug)]
pub enum Complex {
    Rectangular(Real, Real),
    Polar(Real, Real),
}

const ZERO: Real = Real::Integer(Integer::Small(0));

pub fn to_r(text: &[u8], pace: Pace) -> Rational {
    let zero = || Rational { numerator: BigInt::ZERO, denominator: 1.into(), exponent: 0 };
    read_rational(&mut Cursor::after_space(text), pace).unwrap_or_else(zero)
}

pub fn strict_rational(text: &[u8], pace: Pace) -> Option<Rational> {
    let mut cursor = Cursor::after_space(text);
    read_rational(&mut cursor, pace).filter(|_| cursor.is_done())
}

pub fn to_c(text: &[u8], pace: Pace) -> Complex {
    read_complex(&mut Cursor::after_space(text), pace).unwrap_or(Complex::Rectangular(ZERO, ZERO))
}

pub fn strict_complex(text: &[u8], pace: Pace) -> Option<Complex> {
    let mut cursor = Cursor::after_space(text);
    read_complex(&mut cursor, pace).filter(|_| cursor.is_done())
}

/// Takes a decimal, as an integer and the power of ten that scales it.
fn read_scaled(cursor: &mut Cursor, pace: Pace) -> Option<(BigInt, i64)> {
    let number = cursor.positional(10, BarePoint::Ends)?;
    let digits: Vec<u8> = number.values().collect();
    Some((pace.magnitude(&digits, 10).into(), number.exponent - number.fraction.values().count() as i64))
}

fn read_rational(cursor: &mut Cursor, pace: Pace) -> Option<Rational> {
    let negative = cursor.minus();
    let (numerator, up) = read_scaled(cursor, pace)?;
    let mut ahead = *cursor;
    let below = ahead.eat(b"/").and_then(|_| read_scaled(&mut ahead, pace)).inspect(|_| *cursor = ahead);
    let (denominator, down) = below.unwrap_or((1.into(), 0));
    Some(Rational { numerator: if negative { -numerator } else { numerator }, denominator, exponent: up - down })
}

fn read_real(cursor: &mut Cursor, pace: Pace) -> Option<Real> {
    let mut start = *cursor;
    let negative = cursor.minus();
    let mut unsigned = *cursor;
    let number = cursor.positional(10, BarePoint::Excluded)?;
    let mut ahead = *cursor;
    if ahead.eat(b"/").is_some() && ahead.digits(10).non_empty().is_some() {
        *cursor = ahead;
        start.0 = &start.0[..start.0.len() - ahead.0.len()];
        read_rational(&mut start, pace).map(Real::Rational)
    } else if number.is_integer {
        Some(Real::Integer(from_digits(number.whole, 10, negative, pace)))
    } else {
        float::read_decimal(&mut unsigned).map(|value| Real::Float(if negative { -value } else { value }))
    }
}

/// Takes a number and says whether an imaginary unit follows. The unit alone stands for one.
fn read_term(cursor: &mut Cursor, pace: Pace) -> Option<(Real, bool)> {
    const UNITS: &[u8] = b"iIjJ";
    let mut ahead = *cursor;
    let negative = ahead.minus();
    if ahead.eat(UNITS).is_some() {
        *cursor = ahead;
        return Some((Real::Integer(Integer::Small(if negative { -1 } else { 1 })), true));
    }
    Some((read_real(cursor, pace)?, cursor.eat(UNITS).is_some()))
}

fn read_complex(cursor: &mut Cursor, pace: Pace) -> Option<Complex> {
    let (first, is_imaginary) = read_term(cursor, pace)?;
    if is_imaginary {
        return Some(Complex::Rectangular(ZERO, first));
    }
    let mut ahead = *cursor;
    if ahead.eat(b"@").is_some() {
        if let Some(angle) = read_real(&mut ahead, pace) {
            *cursor = ahead;
            return Some(Complex::Polar(first, angle));
        }
    } else if let [b'+' | b'-', ..] = ahead.0
        && let Some((second, true)) = read_term(&mut ahead, pace)
    {
        *cursor = ahead;
        return Some(Complex::Rectangular(first, second));
    }
    Some(Complex::Rectangular(first, ZERO))
}
