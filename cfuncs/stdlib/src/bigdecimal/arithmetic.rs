//! The operators, and rounding.

use std::cmp::Ordering;

use lazuli_cfuncs::coerce::{coerce_and_apply, coerce_and_compare, coerce_and_relate};
use lazuli_interp::{Cx, IntoValue, Result, Sym, Value, methods, raise, sym};

use super::convert::{operand, to_count, to_integer};
use super::finite::{Finite, Rounding};
use super::natural::Natural::{self, Small};
use super::settings::{self, Settings, half_rounding, signal, to_rounding};
use super::{FLOAT_DIGITS, Number, This, store};

/// The result of an operation on infinities, whose errors are worded a little differently.
#[cold]
fn undefined(cx: &mut Cx, result: Number) -> Result<Number> {
    let name = match result {
        Number::NaN => "NaN",
        _ if result.is_negative() => "-Infinity",
        _ => "Infinity",
    };
    let exception = result.complaint().map_or(0, |it| it.0);
    signal(cx, exception, &format!("Computation results to '{name}'")).map(|()| result)
}

#[inline(always)]
fn sum(cx: &mut Cx, left: Number, right: Number, count: i128) -> Result<Number> {
    match (left, right) {
        (Number::Finite(left), Number::Finite(right)) => left.plus(cx, right, count).map(Number::Finite),
        (Number::NaN, _) | (_, Number::NaN) => undefined(cx, Number::NaN),
        (infinite, Number::Finite(_)) | (Number::Finite(_), infinite) => undefined(cx, infinite),
        (left, right) => undefined(cx, if left.is_negative() == right.is_negative() { left } else { Number::NaN }),
    }
}

#[inline(always)]
fn product(cx: &mut Cx, left: Number, right: Number) -> Result<Number> {
    match (&left, &right) {
        (Number::Finite(left), Number::Finite(right)) => left.times(cx, right).map(Number::Finite),
        (Number::NaN, _) | (_, Number::NaN) => undefined(cx, Number::NaN),
        _ if left.is_zero() || right.is_zero() => undefined(cx, Number::NaN),
        _ => undefined(cx, Number::Infinite { is_negative: left.is_negative() != right.is_negative() }),
    }
}

fn quotient(cx: &mut Cx, left: Number, right: Number, count: i128) -> Result<Number> {
    let is_negative = left.is_negative() != right.is_negative();
    match (&left, &right) {
        (Number::NaN, _) | (_, Number::NaN) | (Number::Infinite { .. }, Number::Infinite { .. }) => {
            undefined(cx, Number::NaN)
        }
        (Number::Infinite { .. }, _) => undefined(cx, Number::Infinite { is_negative }),
        (_, Number::Infinite { .. }) => Ok(Number::Finite(Finite::zero(is_negative))),
        _ if left.is_zero() && right.is_zero() => undefined(cx, Number::NaN),
        _ if right.is_zero() => {
            signal(cx, settings::ZERO_DIVIDE, "Divide by zero").map(|()| Number::Infinite { is_negative })
        }
        (Number::Finite(left), Number::Finite(right)) => left.divided(cx, right, count).map(Number::Finite),
    }
}

#[inline(always)]
fn store_rounded(cx: &mut Cx, number: Number, count: i128, settings: Settings) -> Result<Value> {
    let number = match number {
        Number::Finite(number) => Number::Finite(number.with_precision(cx, count, settings.rounding)?),
        special => special,
    };
    number.store(cx).map(This::value)
}

/// `+`, `-` or `*`, to `count` digits.
#[inline(always)]
fn apply(cx: &mut Cx, this: This, operator: Sym, other: Value, count: i128) -> Result<Value> {
    let Some(right) = operand(cx, this, other, count)? else {
        let result = coerce_and_apply(cx, this.value(), operator, other)?;
        return round_coerced(cx, result, count);
    };
    let settings = Settings::current(cx)?;
    let count = settings.digits_or_limit(count);
    let result = match operator {
        sym::TIMES => product(cx, this.load(), right)?,
        sym::MINUS => sum(cx, this.load(), right.negated(), count)?,
        _ => sum(cx, this.load(), right, count)?,
    };
    store_rounded(cx, result, count, settings)
}

fn round_coerced(cx: &mut Cx, result: Value, count: i128) -> Result<Value> {
    let decimal: Option<This> = result.downcast();
    let Some(decimal) = decimal.filter(|_| count > 0) else { return Ok(result) };
    let settings = Settings::current(cx)?;
    store_rounded(cx, decimal.load(), count, settings)
}

/// For a `count` of 0, it has some more digits than either operand.
fn divide(cx: &mut Cx, this: This, name: &str, other: Value, count: i128) -> Result<Value> {
    let Some(right) = operand(cx, this, other, count)? else {
        let result = coerce_and_apply(cx, this.value(), name, other)?;
        return round_coerced(cx, result, count);
    };
    let settings = Settings::current(cx)?;
    let count = match &right {
        Number::Finite(divisor) if count == 0 => {
            let precision = store(cx, divisor.clone())?.precision().max(this.precision());
            settings.within_limit(precision.max(FLOAT_DIGITS) + FLOAT_DIGITS)
        }
        _ => count,
    };
    let result = quotient(cx, this.load(), right, count)?;
    store_rounded(cx, result, count, settings)
}

/// The whole quotient and the remainder. The quotient is rounded down, or else toward zero.
fn div_mod(cx: &mut Cx, left: Number, right: Number, rounds_down: bool) -> Result<(Number, Number)> {
    let is_negative = left.is_negative() != right.is_negative();
    let whole = |digits: Natural| Number::Finite(Finite { is_negative, digits, exponent: 0 });
    match (&left, &right) {
        (Number::NaN, _) | (_, Number::NaN) | (Number::Infinite { .. }, Number::Infinite { .. }) => {
            Ok((Number::NaN, Number::NaN))
        }
        _ if right.is_zero() => raise!(cx, ZeroDivisionError, "divided by 0"),
        (Number::Infinite { .. }, _) => Ok((Number::Infinite { is_negative }, Number::NaN)),
        (_, Number::Infinite { .. }) if rounds_down && is_negative && !left.is_zero() => Ok((whole(Small(1)), right)),
        (_, Number::Infinite { .. }) => Ok((whole(Small(0)), left)),
        (Number::Finite(dividend), Number::Finite(divisor)) => {
            let (quotient, remainder) = dividend.div_rem(cx, divisor)?;
            if rounds_down && is_negative && !remainder.is_zero() {
                return Ok((whole(quotient.plus(&Small(1))), Number::Finite(remainder.plus(cx, divisor.clone(), 0)?)));
            }
            let remainder = if remainder.is_zero() && !dividend.is_zero() { Finite::zero(false) } else { remainder };
            Ok((whole(quotient), Number::Finite(remainder)))
        }
    }
}

fn remainder(cx: &mut Cx, this: This, name: &str, other: Value, rounds_down: bool) -> Result<Value> {
    let Some(right) = operand(cx, this, other, 0)? else { return coerce_and_apply(cx, this.value(), name, other) };
    div_mod(cx, this.load(), right, rounds_down)?.1.store(cx).map(This::value)
}

fn number_to_integer(cx: &mut Cx, number: Number) -> Result<Value> {
    let number = number.into_finite(cx)?;
    to_integer(cx, number)
}

/// `None` if either is NaN.
#[inline(always)]
fn order(cx: &mut Cx, left: Number, right: Number) -> Result<Option<Ordering>> {
    let rank = |number: &Number| {
        let size = match number {
            Number::NaN => return None,
            Number::Infinite { .. } => 2,
            Number::Finite(number) => i32::from(!number.is_zero()),
        };
        Some(if number.is_negative() { -size } else { size })
    };
    Ok(match (&left, &right, rank(&left).zip(rank(&right))) {
        (Number::Finite(left), Number::Finite(right), Some((1, 1))) => Some(left.compare_size(cx, right)?),
        (Number::Finite(left), Number::Finite(right), Some((-1, -1))) => Some(right.compare_size(cx, left)?),
        (_, _, ranks) => ranks.map(|(left, right)| left.cmp(&right)),
    })
}

fn relate(cx: &mut Cx, this: This, operator: Sym, other: Value, holds: fn(Ordering) -> bool) -> Result<Value> {
    let Some(right) = operand(cx, this, other, 0)? else { return coerce_and_relate(cx, this.value(), operator, other) };
    Ok(Value::bool(order(cx, this.load(), right)?.is_some_and(holds)))
}

/// To that many places after the point, or to an Integer.
#[inline(always)]
fn round(cx: &mut Cx, this: This, places: i64, rounding: Rounding, gives_integer: bool) -> Result<Value> {
    let rounded = match this.load() {
        Number::Finite(number) => Number::Finite(number.rounded(cx, -i128::from(places), rounding)?),
        special => special,
    };
    if gives_integer { number_to_integer(cx, rounded) } else { rounded.store(cx).map(This::value) }
}

#[methods("BigDecimal")]
impl Arithmetic {
    #[method("+")]
    fn plus(cx: &mut Cx, this: This, other: Value) -> Result<Value> {
        apply(cx, this, sym::PLUS, other, 0)
    }

    #[method("-")]
    fn minus(cx: &mut Cx, this: This, other: Value) -> Result<Value> {
        apply(cx, this, sym::MINUS, other, 0)
    }

    #[method("*")]
    fn times(cx: &mut Cx, this: This, other: Value) -> Result<Value> {
        apply(cx, this, sym::TIMES, other, 0)
    }

    #[method("/")]
    fn divide(cx: &mut Cx, this: This, other: Value) -> Result<Value> {
        divide(cx, this, "/", other, 0)
    }

    #[method]
    fn add(cx: &mut Cx, this: This, other: Value, count: Value) -> Result<Value> {
        to_count(cx, count).and_then(|count| apply(cx, this, sym::PLUS, other, count))
    }

    #[method]
    fn sub(cx: &mut Cx, this: This, other: Value, count: Value) -> Result<Value> {
        to_count(cx, count).and_then(|count| apply(cx, this, sym::MINUS, other, count))
    }

    #[method]
    fn mult(cx: &mut Cx, this: This, other: Value, count: Value) -> Result<Value> {
        to_count(cx, count).and_then(|count| apply(cx, this, sym::TIMES, other, count))
    }

    #[method]
    fn quo(cx: &mut Cx, this: This, other: Value, count: Option<Value>) -> Result<Value> {
        let count = count.map_or(Ok(0), |count| to_count(cx, count))?;
        divide(cx, this, "quo", other, count)
    }

    /// An Integer, unless there is a `count`.
    #[method]
    fn div(cx: &mut Cx, this: This, other: Value, count: Option<Value>) -> Result<Value> {
        if let Some(count) = count.and_then(Value::non_nil) {
            return to_count(cx, count).and_then(|count| divide(cx, this, "/", other, count));
        }
        let Some(right) = operand(cx, this, other, 0)? else { return coerce_and_apply(cx, this.value(), "div", other) };
        let quotient = div_mod(cx, this.load(), right, true)?.0;
        number_to_integer(cx, quotient)
    }

    #[method]
    fn divmod(cx: &mut Cx, this: This, other: Value) -> Result<Value> {
        let Some(right) = operand(cx, this, other, 0)? else {
            return coerce_and_apply(cx, this.value(), "divmod", other);
        };
        let (quotient, modulus) = div_mod(cx, this.load(), right, true)?;
        Ok((number_to_integer(cx, quotient)?, modulus.store(cx)?).into_value(cx))
    }

    #[method("%", "modulo")]
    fn modulo(cx: &mut Cx, this: This, other: Value) -> Result<Value> {
        remainder(cx, this, "%", other, true)
    }

    #[method]
    fn remainder(cx: &mut Cx, this: This, other: Value) -> Result<Value> {
        remainder(cx, this, "remainder", other, false)
    }

    #[method("-@")]
    fn negated(cx: &mut Cx, this: This) -> Result<This> {
        this.load().negated().store(cx)
    }

    #[method]
    fn abs(cx: &mut Cx, this: This) -> Result<This> {
        this.load().with_sign(false).store(cx)
    }

    #[method]
    fn sqrt(cx: &mut Cx, this: This, count: Value) -> Result<Value> {
        let count = cx.to_integer(count).and_then(|count| cx.to_i64(count))?;
        let settings = Settings::current(cx)?;
        let count = match count {
            ..0 => raise!(cx, ArgumentError, "Negative precision for sqrt"),
            0 => settings.within_limit(i128::from(this.digit_count) + FLOAT_DIGITS),
            _ => count.into(),
        };
        let root = match this.load() {
            Number::NaN => raise!(cx, FloatDomainError, "sqrt of 'NaN'(Not a Number)"),
            zero if zero.is_zero() => zero,
            _ if this.is_negative => raise!(cx, FloatDomainError, "sqrt of negative value"),
            Number::Finite(number) => Number::Finite(number.square_root(cx, count)?),
            infinite => infinite,
        };
        store_rounded(cx, root, count, settings)
    }

    /// Times a power of ten, whatever the limit.
    #[method("_decimal_shift")]
    fn shifted(cx: &mut Cx, this: This, places: Value) -> Result<This> {
        let places =
            lazuli_cfuncs::exact::to_big(cx.to_integer(places)?).clamp((-1i128 << 80).into(), (1i128 << 80).into());
        match this.load() {
            Number::Finite(number) => {
                store(cx, Finite { exponent: number.exponent + i128::try_from(places).unwrap_or(0), ..number })
            }
            special => special.store(cx),
        }
    }

    #[method("<=>")]
    fn compare(cx: &mut Cx, this: This, other: Value) -> Result<Value> {
        match operand(cx, this, other, 0)? {
            Some(right) => Ok(order(cx, this.load(), right)?.into_value(cx)),
            None => coerce_and_compare(cx, this.value(), sym::COMPARE, other),
        }
    }

    #[method("==", "===", "eql?")]
    fn equals(cx: &mut Cx, this: This, other: Value) -> Result<bool> {
        match operand(cx, this, other, 0)? {
            Some(right) => Ok(order(cx, this.load(), right)? == Some(Ordering::Equal)),
            None => coerce_and_compare(cx, this.value(), sym::EQUAL, other).map(Value::is_truthy),
        }
    }

    #[method("<")]
    fn is_less(cx: &mut Cx, this: This, other: Value) -> Result<Value> {
        relate(cx, this, sym::LESS, other, Ordering::is_lt)
    }

    #[method("<=")]
    fn is_at_most(cx: &mut Cx, this: This, other: Value) -> Result<Value> {
        relate(cx, this, sym::LESS_OR_EQUAL, other, Ordering::is_le)
    }

    #[method(">")]
    fn is_greater(cx: &mut Cx, this: This, other: Value) -> Result<Value> {
        relate(cx, this, sym::GREATER, other, Ordering::is_gt)
    }

    #[method(">=")]
    fn is_at_least(cx: &mut Cx, this: This, other: Value) -> Result<Value> {
        relate(cx, this, sym::GREATER_OR_EQUAL, other, Ordering::is_ge)
    }

    /// It gives an Integer if it keeps no places and is told no mode.
    #[method]
    fn round(cx: &mut Cx, this: This, first: Option<Value>, second: Option<Value>) -> Result<Value> {
        let (places, mode) = if second.is_none() && first.is_some_and(|it| it.as_hash().is_some()) {
            (None, first)
        } else {
            (first, second)
        };
        let places = places.map_or(Ok(0), |places| cx.to_i64(places))?;
        let rounding = match mode {
            None => Settings::current(cx)?.rounding,
            Some(mode) => match mode.as_hash() {
                Some(options) => half_rounding(cx, options)?,
                None => to_rounding(cx, mode)?,
            },
        };
        round(cx, this, places, rounding, mode.is_none() && places < 1)
    }

    #[method]
    fn truncate(cx: &mut Cx, this: This, places: Option<i64>) -> Result<Value> {
        round(cx, this, places.unwrap_or(0), Rounding::Down, places.is_none())
    }

    #[method]
    fn floor(cx: &mut Cx, this: This, places: Option<i64>) -> Result<Value> {
        round(cx, this, places.unwrap_or(0), Rounding::Floor, places.is_none())
    }

    #[method]
    fn ceil(cx: &mut Cx, this: This, places: Option<i64>) -> Result<Value> {
        round(cx, this, places.unwrap_or(0), Rounding::Ceiling, places.is_none())
    }

    #[method]
    fn fix(cx: &mut Cx, this: This) -> Result<Value> {
        round(cx, this, 0, Rounding::Down, false)
    }

    #[method]
    fn frac(cx: &mut Cx, this: This) -> Result<This> {
        match this.load() {
            Number::Finite(_) if this.scale() == 0 => store(cx, Finite::zero(this.is_negative)),
            Number::Finite(number) => {
                let (_, fraction) =
                    number.div_rem(cx, &Finite { is_negative: false, digits: Small(1), exponent: 0 })?;
                store(cx, fraction)
            }
            special => special.store(cx),
        }
    }
}
