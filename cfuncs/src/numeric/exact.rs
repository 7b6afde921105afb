//! Arithmetic on Integers and Rationals of any size, for the rare cases of code that mostly counts in machine words.
//!
//! A whole result is always an Integer, except from the functions that say that they make a Rational.

use lazuli_interp::{Core, Cx, Result, Value};
use lazuli_text::big::{BigInt, gcd_of_words};
use num_integer::Integer;

/// The numerator and the denominator of a Rational.
#[inline]
pub fn parts(value: Value) -> Option<(Value, Value)> {
    let number = value.as_object().filter(|_| value.class_key().class_index() == Core::Rational as u32)?;
    Some((number.field(0), number.field(1)))
}

pub fn is_exact(value: Value) -> bool {
    value.is_integer() || parts(value).is_some()
}

/// Zero for what is not an Integer.
pub fn to_big(integer: Value) -> BigInt {
    integer.as_fixnum().map(BigInt::from).or_else(|| integer.as_bignum().cloned()).unwrap_or_default()
}

/// The Rational with these parts, which are in lowest terms.
pub fn from_parts(cx: &Cx, numerator: Value, denominator: Value) -> Value {
    let number = cx.new_object(cx.core(Core::Rational));
    number.set_field(0, numerator);
    number.set_field(1, denominator);
    number.value().freeze()
}

/// A Rational. The denominator is positive.
pub fn ratio(cx: &Cx, numerator: i64, denominator: i64) -> Value {
    let divisor = gcd_of_words(numerator.unsigned_abs(), denominator as u64) as i64;
    from_parts(cx, cx.integer(numerator / divisor), cx.integer(denominator / divisor))
}

/// As `ratio`. It is [paced](Cx::pace), so the caller checks the pace afterwards.
pub fn big_ratio(cx: &Cx, numerator: &BigInt, denominator: &BigInt) -> Value {
    let pace = cx.pace();
    let divisor = BigInt::from(pace.gcd(numerator, denominator));
    if pace.is_stopped() {
        return ratio(cx, 0, 1);
    }
    let [numerator, denominator] = [numerator, denominator].map(|it| cx.big_integer(pace.div_rem(it, &divisor).0));
    from_parts(cx, numerator, denominator)
}

/// An Integer as a Rational.
pub fn to_rational(cx: &Cx, number: Value) -> Value {
    if number.is_integer() { from_parts(cx, number, Value::fixnum(1)) } else { number }
}

/// A whole Rational as an Integer.
pub fn simplest(number: Value) -> Value {
    parts(number).filter(|&(_, denominator)| denominator == Value::fixnum(1)).map_or(number, |(numerator, _)| numerator)
}

fn apply(cx: &mut Cx, left: Value, operator: &str, right: Value) -> Result<Value> {
    cx.call_original(left, operator, &[right]).map(simplest)
}

pub fn add(cx: &mut Cx, left: Value, right: Value) -> Result<Value> {
    match left.as_fixnum().zip(right.as_fixnum()) {
        Some((left, right)) => Ok(cx.integer(left + right)),
        None => apply(cx, left, "+", right),
    }
}

pub fn subtract(cx: &mut Cx, left: Value, right: Value) -> Result<Value> {
    match left.as_fixnum().zip(right.as_fixnum()) {
        Some((left, right)) => Ok(cx.integer(left - right)),
        None => apply(cx, left, "-", right),
    }
}

pub fn multiply(cx: &mut Cx, number: Value, factor: i64) -> Result<Value> {
    match number.as_fixnum() {
        Some(number) => Ok(cx.wide_integer(i128::from(number) * i128::from(factor))),
        None => apply(cx, number, "*", cx.integer(factor)),
    }
}

/// `number * factor + addend`.
pub fn multiply_add(cx: &mut Cx, number: Value, factor: i64, addend: i64) -> Result<Value> {
    let product = multiply(cx, number, factor)?;
    add(cx, product, cx.integer(addend))
}

pub fn divide(cx: &mut Cx, number: Value, divisor: i64) -> Result<Value> {
    apply(cx, number, "quo", cx.integer(divisor))
}

/// The floor of a number, and the fraction that is left.
pub fn split(cx: &mut Cx, number: Value) -> Result<(Value, Value)> {
    if number.is_integer() {
        return Ok((number, Value::fixnum(0)));
    }
    let whole = cx.call_original(number, "floor", &[])?;
    Ok((whole, subtract(cx, number, whole)?))
}

/// An Integer's quotient, rounded down, and its remainder. The divisor is positive.
pub fn div_mod(cx: &Cx, integer: Value, divisor: i64) -> (Value, i64) {
    if let Some(number) = integer.as_fixnum() {
        return (Value::fixnum(number.div_euclid(divisor)), number.rem_euclid(divisor));
    }
    let (quotient, remainder) = to_big(integer).div_mod_floor(&divisor.into());
    (cx.big_integer(quotient), i64::try_from(remainder).unwrap_or_default())
}

/// The Integer that ASCII digits spell. It is paced.
#[inline]
pub fn from_digits(cx: &Cx, digits: &[u8]) -> Value {
    if digits.len() <= 18 {
        return Value::fixnum(digits.iter().fold(0, |number, digit| number * 10 + i64::from(digit - b'0')));
    }
    let values: Vec<u8> = digits.iter().map(|digit| digit - b'0').collect();
    cx.big_integer(cx.pace().magnitude(&values, 10).into())
}

/// The Rational that ASCII digits spell after a decimal point. It is paced.
pub fn from_decimals(cx: &Cx, digits: &[u8]) -> Value {
    let numerator = from_digits(cx, digits);
    match numerator.as_fixnum() {
        Some(numerator) if digits.len() <= 18 => ratio(cx, numerator, 10i64.pow(digits.len() as u32)),
        _ => big_ratio(cx, &to_big(numerator), &cx.pace().power(&10.into(), digits.len() as u64)),
    }
}
