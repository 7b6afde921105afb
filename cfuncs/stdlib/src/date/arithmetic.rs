//! Moving dates, and comparing them.

use std::cmp::Ordering;

use lazuli_cfuncs::exact;
use lazuli_interp::{Core, Cx, IntoValue, Result, Value, methods, raise, sym};
use lazuli_text::calendar::{CYCLE_DAYS, Civil};

use super::attributes::Attributes;
use super::create::to_start;
use super::moment::{DAY, Date, ENGLAND, ITALY, SECOND, find_in_year};
use super::{This, invalid_date};

const ONE: Value = Value::fixnum(1);

/// A date of the same class.
#[inline]
pub fn like(cx: &Cx, model: This, date: Date) -> This {
    cx.new_mutable(cx.class_of(model.value()), date)
}

fn check_numeric(cx: &mut Cx, value: Value) -> Result<()> {
    if !cx.is_a(value, Core::Numeric) {
        raise!(cx, TypeError, "expected numeric");
    }
    Ok(())
}

/// Any number as an Integer or a Rational.
pub fn to_exact(cx: &mut Cx, number: Value) -> Result<Value> {
    check_numeric(cx, number)?;
    let number = if exact::is_exact(number) { number } else { cx.call(number, "to_r", &[])? };
    if !exact::is_exact(number) {
        raise!(cx, TypeError, "expected numeric");
    }
    Ok(number)
}

/// A Float of days is rounded to a nanosecond.
#[inline]
pub fn plus(cx: &mut Cx, date: Date, days: Value) -> Result<Date> {
    if days.is_integer() {
        return Ok(Date { day: date.day.plus(cx, days)?, ..date });
    }
    let nanoseconds = if let Some(days) = days.as_float() {
        let whole = cx.float_to_integer(days.trunc())?;
        let seconds = days.fract() * 86_400.0;
        exact::multiply_add(cx, whole, DAY, seconds as i64 * SECOND + (seconds.fract() * 1e9).round() as i64)?
    } else {
        let days = to_exact(cx, days)?;
        exact::multiply(cx, days, DAY)?
    };
    date.plus_nanoseconds(cx, nanoseconds)
}

#[inline]
fn negated(cx: &mut Cx, number: Value) -> Result<Value> {
    match number.as_fixnum() {
        Some(number) => Ok(cx.integer(-number)),
        None => check_numeric(cx, number).and_then(|()| cx.call(number, "-@", &[])),
    }
}

/// A Rational of days.
fn difference(cx: &mut Cx, date: Date, earlier: Date) -> Result<Value> {
    let ((day, time), (earlier_day, earlier_time)) = (date.utc(), earlier.utc());
    if date.is_plain() && earlier.is_plain() && time == earlier_time {
        return Ok(exact::to_rational(cx, Value::fixnum(day - earlier_day)));
    }
    let (later, earlier) = (date.instant(cx)?, earlier.instant(cx)?);
    let nanoseconds = exact::subtract(cx, later, earlier)?;
    if let Some(nanoseconds) = nanoseconds.as_fixnum() {
        return Ok(exact::ratio(cx, nanoseconds, DAY));
    }
    exact::divide(cx, nanoseconds, DAY).map(|days| exact::to_rational(cx, days))
}

/// The same day of another month, or the last one before it that the month has.
fn plus_months(cx: &mut Cx, date: Date, months: Value) -> Result<Date> {
    let (Civil { year, month, day }, calendar) = (date.civil(), date.calendar());
    let year = date.full_year(cx, year)?;
    let own = exact::multiply_add(cx, year, 12, month - 1)?;
    let total = if months.is_integer() {
        exact::add(cx, own, months)?
    } else {
        let total = cx.call(own, sym::PLUS, &[months])?;
        let whole = cx.call(total, "floor", &[])?;
        cx.to_integer(whole)?
    };
    let (year, month) = exact::div_mod(cx, total, 12);
    let find = |year| (1..=day).rev().find_map(|day| calendar.find_civil(year, month + 1, day));
    let day = find_in_year(cx, year, calendar, find)?.ok_or_else(|| invalid_date(cx))?;
    Ok(Date { day, ..date })
}

/// Applies an operator to what `other.coerce` gives. It is nil if there is no such method.
fn coerced(cx: &mut Cx, this: This, operator: lazuli_interp::Sym, other: Value) -> Result<Value> {
    let Some(pair) = cx.try_call(other, sym::COERCE, &[this.value()])?.and_then(Value::non_nil) else {
        return Ok(Value::NIL);
    };
    let Some(pair) = pair.as_array().filter(|pair| pair.len() == 2) else {
        raise!(cx, TypeError, "coerce must return [x, y]");
    };
    cx.call(pair.at(0), operator, &[pair.at(1)])
}

fn with_start(cx: &Cx, this: This, start: f64) -> This {
    like(cx, this, Date { start, ..*this.read(cx) })
}

#[methods("Date")]
impl Arithmetic {
    #[method("+")]
    #[method(primitive)]
    fn plus(cx: &mut Cx, this: This, days: Value) -> Result<This> {
        plus(cx, *this.read(cx), days).map(|date| like(cx, this, date))
    }

    #[method("-")]
    fn minus(cx: &mut Cx, this: This, other: Value) -> Result<Value> {
        let earlier: Option<This> = other.downcast();
        if let Some(earlier) = earlier {
            return difference(cx, *this.read(cx), *earlier.read(cx));
        }
        let days = negated(cx, other)?;
        Self::plus(cx, this, days).map(This::value)
    }

    #[method(">>")]
    fn months_later(cx: &mut Cx, this: This, months: Value) -> Result<This> {
        plus_months(cx, *this.read(cx), months).map(|date| like(cx, this, date))
    }

    #[method("<<")]
    fn months_earlier(cx: &mut Cx, this: This, months: Value) -> Result<This> {
        let months = negated(cx, months)?;
        Self::months_later(cx, this, months)
    }

    #[method("succ", "next")]
    fn succ(cx: &mut Cx, this: This) -> Result<This> {
        Self::plus(cx, this, ONE)
    }

    #[method]
    fn next_day(cx: &mut Cx, this: This, days: Option<Value>) -> Result<This> {
        Self::plus(cx, this, days.unwrap_or(ONE))
    }

    #[method]
    fn prev_day(cx: &mut Cx, this: This, days: Option<Value>) -> Result<Value> {
        Self::minus(cx, this, days.unwrap_or(ONE))
    }

    #[method]
    fn next_month(cx: &mut Cx, this: This, months: Option<Value>) -> Result<This> {
        Self::months_later(cx, this, months.unwrap_or(ONE))
    }

    #[method]
    fn prev_month(cx: &mut Cx, this: This, months: Option<Value>) -> Result<This> {
        Self::months_earlier(cx, this, months.unwrap_or(ONE))
    }

    #[method]
    fn next_year(cx: &mut Cx, this: This, years: Option<Value>) -> Result<This> {
        let months = cx.call(years.unwrap_or(ONE), sym::TIMES, &[Value::fixnum(12)])?;
        Self::months_later(cx, this, months)
    }

    #[method]
    fn prev_year(cx: &mut Cx, this: This, years: Option<Value>) -> Result<This> {
        let months = cx.call(years.unwrap_or(ONE), sym::TIMES, &[Value::fixnum(12)])?;
        Self::months_earlier(cx, this, months)
    }

    #[method]
    fn new_start(cx: &mut Cx, this: This, start: Option<Value>) -> Result<This> {
        to_start(cx, start).map(|start| with_start(cx, this, start))
    }

    #[method]
    fn italy(cx: &Cx, this: This) -> This {
        with_start(cx, this, ITALY)
    }

    #[method]
    fn england(cx: &Cx, this: This) -> This {
        with_start(cx, this, ENGLAND)
    }

    #[method]
    fn julian(cx: &Cx, this: This) -> This {
        with_start(cx, this, f64::INFINITY)
    }

    #[method]
    fn gregorian(cx: &Cx, this: This) -> This {
        with_start(cx, this, f64::NEG_INFINITY)
    }

    /// A number stands for an astronomical Julian day.
    #[method("<=>")]
    fn compare(cx: &mut Cx, this: This, other: Value) -> Result<Value> {
        let date: Option<This> = other.downcast();
        if let Some(other) = date {
            let (own, other) = (*this.read(cx), *other.read(cx));
            return Ok(own.compare(cx, &other)?.into_value(cx));
        }
        if !cx.is_a(other, Core::Numeric) {
            return coerced(cx, this, sym::COMPARE, other);
        }
        let own = Attributes::ajd(cx, this)?;
        cx.call(own, sym::COMPARE, &[other])
    }

    /// `<=>`, for the ends of a loop.
    #[method(primitive)]
    fn order(cx: &mut Cx, this: This, other: Value) -> Result<Ordering> {
        let order = Self::compare(cx, this, other)?;
        match order.as_fixnum() {
            Some(order) => Ok(order.cmp(&0)),
            None => raise!(
                cx,
                ArgumentError,
                "comparison of {} with {} failed",
                cx.type_name(this.value()),
                cx.type_name(other)
            ),
        }
    }

    /// Whether it is the same local day.
    #[method("===")]
    fn is_same_day(cx: &mut Cx, this: This, other: Value) -> Result<Value> {
        let date: Option<This> = other.downcast();
        if date.is_none() && !cx.is_a(other, Core::Numeric) {
            return coerced(cx, this, sym::EQUAL, other);
        }
        let (own, theirs) = (Attributes::jd(cx, this)?, date.map_or(Ok(other), |it| Attributes::jd(cx, it))?);
        cx.is_equal(own, theirs).map(Value::bool)
    }

    #[method("eql?")]
    fn is_eql(cx: &mut Cx, this: This, other: Value) -> Result<bool> {
        let date: Option<This> = other.downcast();
        Ok(date.is_some() && Self::order(cx, this, other)?.is_eq())
    }

    #[method]
    fn hash(cx: &Cx, this: This) -> Value {
        let (day, time) = this.read(cx).utc();
        cx.hash_from_code(cx.hash_word(cx.hash_word(day.rem_euclid(CYCLE_DAYS) as u64) ^ time as u64))
    }
}
