//! Decimals from other numbers and from Strings, and back to other numbers.

use lazuli_cfuncs::exact;
use lazuli_interp::builtin::Keywords;
use lazuli_interp::{Core, Cx, Result, Str, Value, methods, raise};

use super::finite::{Finite, Rounding};
use super::natural::Natural;
use super::settings::{self, Settings, signal};
use super::{FLOAT_DIGITS, Number, This, parse};

#[inline(always)]
fn from_integer(integer: Value) -> Finite {
    let is_negative =
        integer.as_fixnum().map_or_else(|| integer.as_bignum().is_some_and(|it| *it < 0.into()), |it| it < 0);
    Finite { is_negative, digits: Natural::of(integer), exponent: 0 }
}

/// From the shortest digits that read back as the Float. For a `count` of 0, a seventeenth is dropped.
fn from_float(cx: &mut Cx, float: f64, count: i128) -> Result<Number> {
    if !float.is_finite() {
        return Ok(if float.is_nan() { Number::NaN } else { Number::Infinite { is_negative: float < 0.0 } });
    }
    // So near its last digit, what decides a rounding is the Float's exact value.
    if count >= FLOAT_DIGITS - 1 {
        let text = format!("{float:.*e}", count.min(FLOAT_DIGITS) as usize - 1);
        return parse::scan(text.as_bytes()).into_number(cx).map(Number::Finite);
    }
    let shortest = parse::scan(zmij::Buffer::new().format(float).as_bytes()).into_number(cx)?;
    let (count, rounding) = if count == 0 { (FLOAT_DIGITS, Rounding::Down) } else { (count, Rounding::HalfEven) };
    shortest.with_precision(cx, count, rounding).map(Number::Finite)
}

/// A `count` of 0 gives as many digits as `/` would.
fn from_rational(cx: &mut Cx, (numerator, denominator): (Value, Value), count: i128) -> Result<Number> {
    let (numerator, denominator, settings) =
        (from_integer(numerator), from_integer(denominator), Settings::current(cx)?);
    let longest = numerator.magnitude(cx)?.max(denominator.magnitude(cx)?);
    let count = if count == 0 { settings.within_limit(longest.max(FLOAT_DIGITS) + FLOAT_DIGITS) } else { count };
    numerator.divided(cx, &denominator, count)?.with_precision(cx, count, settings.rounding).map(Number::Finite)
}

/// The other operand of `this`, if it is a real number of the core. A Rational gets at least `count` digits.
#[inline(always)]
pub fn operand(cx: &mut Cx, this: This, other: Value, count: i128) -> Result<Option<Number>> {
    let decimal: Option<This> = other.downcast();
    if let Some(decimal) = decimal {
        Ok(Some(decimal.load()))
    } else if other.is_integer() {
        Ok(Some(Number::Finite(from_integer(other))))
    } else if let Some(float) = other.as_float() {
        from_float(cx, float, 0).map(Some)
    } else {
        let count = count.max(2 * FLOAT_DIGITS).max(this.stored_digits());
        exact::parts(other).map(|parts| from_rational(cx, parts, count)).transpose()
    }
}

#[inline(always)]
pub fn to_integer(cx: &mut Cx, number: Finite) -> Result<Value> {
    let whole = number.rounded(cx, 0, Rounding::Down)?;
    Ok(whole.digits.scaled(cx, whole.exponent)?.into_integer(cx, whole.is_negative))
}

/// A number of significant digits.
pub fn to_count(cx: &mut Cx, count: Value) -> Result<i128> {
    let count = cx.to_integer(count)?;
    let count @ 0.. = cx.to_i64(count)? else { raise!(cx, ArgumentError, "negative precision") };
    Ok(count.into())
}

#[inline(always)]
pub fn from_text(cx: &mut Cx, text: Str, is_strict: bool) -> Result<This> {
    if !text.encoding().is_ascii_compatible() {
        raise!(cx, CompatibilityError, "ASCII incompatible encoding: {}", text.encoding().name());
    }
    cx.check_allocation(text.len())?;
    let scanned = parse::scan(text.as_bytes(cx));
    if !scanned.is_whole {
        if let Some(special) = parse::special(text.as_bytes(cx)) {
            return special.store(cx);
        }
        if text.as_bytes(cx).contains(&0) {
            raise!(cx, ArgumentError, "string contains null byte");
        }
        if is_strict {
            return Err(cx.error(
                Core::ArgumentError,
                [b"invalid value for BigDecimal(): \"", text.as_bytes(cx), b"\""].concat(),
            ));
        }
    }
    let number = scanned.into_number(cx)?;
    super::store(cx, number)
}

fn convert(cx: &mut Cx, value: Value, count: Option<Value>) -> Result<This> {
    let count = count.map(|count| to_count(cx, count)).transpose()?;
    if let Some(text) = value.as_str() {
        return from_text(cx, text, true);
    }
    let mut value = value;
    if cx.is_a(value, Core::Complex) {
        let imaginary = cx.call_original(value, "imaginary", &[])?;
        if !cx.is_equal(imaginary, Value::fixnum(0))? {
            raise!(cx, ArgumentError, "Unable to make a BigDecimal from non-zero imaginary number");
        }
        value = cx.call_original(value, "real", &[])?;
    }
    let decimal: Option<This> = value.downcast();
    let number = if let Some(decimal) = decimal {
        match decimal.load() {
            Number::Finite(_) if count.is_none() => return Ok(decimal),
            number => number,
        }
    } else if value.is_integer() {
        Number::Finite(from_integer(value))
    } else if let Some(float) = value.as_float() {
        if count > Some(FLOAT_DIGITS) && float.is_normal() {
            raise!(cx, ArgumentError, "precision too large.");
        }
        from_float(cx, float, count.unwrap_or(0))?
    } else if let Some(parts) = exact::parts(value) {
        let Some(count) = count else { raise!(cx, ArgumentError, "can't omit precision for a Rational.") };
        from_rational(cx, parts, count)?
    } else if let Some(text) = cx.try_to_str(value)? {
        return from_text(cx, text, true);
    } else {
        raise!(cx, TypeError, "can't convert {} into BigDecimal", cx.describe_type(value));
    };
    number.store(cx)
}

#[methods("Kernel")]
impl Function {
    #[method("BigDecimal", module_function)]
    fn big_decimal(
        cx: &mut Cx,
        _: Value,
        value: Value,
        count: Option<Value>,
        options: Keywords,
    ) -> Result<Option<This>> {
        let [raises] = if options.0.is_some() { options.only(cx, ["exception"])? } else { [None] };
        match (convert(cx, value, count), raises) {
            (Err(thrown), Some(Value::FALSE)) => cx.rescue(thrown, Core::StandardError).map(|_| None),
            (result, None | Some(Value::TRUE | Value::FALSE)) => result.map(Some),
            (result, Some(other)) => {
                result?;
                raise!(cx, ArgumentError, "expected true or false as exception: {}", cx.inspect(other)?.lossy())
            }
        }
    }
}

#[methods("BigDecimal")]
impl Conversions {
    #[method(singleton)]
    fn interpret_loosely(cx: &mut Cx, _: Value, text: Str) -> Result<This> {
        from_text(cx, text, false)
    }

    #[method]
    fn coerce(cx: &mut Cx, this: This, other: Value) -> Result<(This, This)> {
        match operand(cx, this, other, 0)? {
            Some(number) => Ok((number.store(cx)?, this)),
            None => {
                let name = lazuli_cfuncs::coerce::describe_operand(cx, other)?;
                raise!(cx, TypeError, "{name} can't be coerced into BigDecimal")
            }
        }
    }

    #[method("to_i", "to_int")]
    fn to_i(cx: &mut Cx, this: This) -> Result<Value> {
        let number = this.load().into_finite(cx)?;
        to_integer(cx, number)
    }

    #[method]
    fn to_r(cx: &mut Cx, this: This) -> Result<Value> {
        let number = this.load().into_finite(cx)?;
        let denominator = Natural::power_of_ten(cx, this.scale())?.into_integer(cx, false);
        let numerator = to_integer(cx, Finite { exponent: number.exponent.max(0), ..number })?;
        if let Some((numerator, denominator)) = numerator.as_fixnum().zip(denominator.as_fixnum()) {
            return Ok(exact::ratio(cx, numerator, denominator));
        }
        let ratio = exact::big_ratio(cx, &exact::to_big(numerator), &exact::to_big(denominator));
        cx.check_pace().map(|()| ratio)
    }

    #[method]
    fn to_f(cx: &mut Cx, this: This) -> Result<f64> {
        let size = match this.load() {
            Number::NaN => return Ok(f64::NAN),
            Number::Infinite { .. } => f64::INFINITY,
            Number::Finite(number) if number.is_zero() => 0.0,
            Number::Finite(number) => {
                let size = nearest_float(cx, &number, this.exponent)?;
                if size == 0.0 || size.is_infinite() {
                    let exception = if size == 0.0 { settings::UNDERFLOW } else { settings::INFINITY };
                    signal(cx, exception, "BigDecimal to Float conversion")?;
                }
                size
            }
        };
        Ok(if this.is_negative { -size } else { size })
    }
}

fn nearest_float(cx: &mut Cx, number: &Finite, magnitude: i64) -> Result<f64> {
    // One division of two exact Floats is correctly rounded.
    if let (Natural::Small(digits @ ..=0x1F_FFFF_FFFF_FFFF), -18..=0) = (&number.digits, number.exponent) {
        return Ok(*digits as f64 / 10u64.pow(-number.exponent as u32) as f64);
    }
    number.digits.with_text(cx, |_, digits| {
        Ok(format!("0.{}e{}", String::from_utf8_lossy(digits), magnitude.clamp(-400, 400)).parse().unwrap_or_default())
    })
}
