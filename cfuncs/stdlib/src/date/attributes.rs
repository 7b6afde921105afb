//! The fields of a date.

use lazuli_cfuncs::exact;
use lazuli_interp::{Cx, Encoding, Hash, Result, Str, Value, methods, raise};
use lazuli_text::calendar::{is_gregorian_leap, weekday};

use super::arithmetic::like;
use super::create::to_offset;
use super::moment::{DAY, SECOND, ZERO};
use super::{Kind, This};

fn day_plus(cx: &mut Cx, this: This, days: i64) -> Result<Value> {
    let number = Attributes::jd(cx, this)?;
    exact::add(cx, number, Value::fixnum(days))
}

/// A Rational of the days in UTC since `origin`, which is in half days from the start of day 0.
fn days_since(cx: &mut Cx, this: This, origin: i64) -> Result<Value> {
    let date = *this.read(cx);
    let (instant, origin) = (date.instant(cx)?, exact::multiply(cx, Value::fixnum(origin), DAY / 2)?);
    let nanoseconds = exact::subtract(cx, instant, origin)?;
    exact::divide(cx, nanoseconds, DAY).map(|days| exact::to_rational(cx, days))
}

fn is_on(cx: &Cx, this: This, day: i64) -> bool {
    weekday(this.read(cx).day.twin) == day
}

/// The fields that a pattern asks for, of those that are `known`.
fn deconstruct(cx: &mut Cx, this: This, keys: Value, known: &[&str]) -> Result<Hash> {
    let all = cx.array_from(known.iter().map(|name| cx.intern(name)));
    let Some(wanted) = (if keys.is_nil() { Some(all) } else { keys.as_array() }) else {
        raise!(cx, TypeError, "wrong argument type {} (expected Array or nil)", cx.type_name(keys));
    };
    let fields = cx.hash();
    for key in wanted.iter() {
        if let Some(name) = key.as_symbol().filter(|_| all.as_slice(cx).contains(&key)) {
            let value = cx.call(this.value(), name, &[])?;
            fields.insert(cx, key, value)?;
        }
    }
    Ok(fields)
}

/// `+HH:MM`.
pub fn zone_name(offset: i32) -> [u8; 6] {
    let minutes = offset.unsigned_abs() / 60;
    let digit = |number: u32| b'0' + (number % 10) as u8;
    let sign = if offset < 0 { b'-' } else { b'+' };
    [sign, digit(minutes / 600), digit(minutes / 60), b':', digit(minutes % 60 / 10), digit(minutes)]
}

#[methods("Date")]
impl Attributes {
    #[method]
    pub fn jd(cx: &mut Cx, this: This) -> Result<Value> {
        this.read(cx).day.number(cx)
    }

    #[method]
    fn mjd(cx: &mut Cx, this: This) -> Result<Value> {
        day_plus(cx, this, -2_400_001)
    }

    #[method]
    fn ld(cx: &mut Cx, this: This) -> Result<Value> {
        day_plus(cx, this, -2_299_160)
    }

    #[method]
    pub fn ajd(cx: &mut Cx, this: This) -> Result<Value> {
        days_since(cx, this, 1)
    }

    #[method]
    fn amjd(cx: &mut Cx, this: This) -> Result<Value> {
        days_since(cx, this, 2 * 2_400_001)
    }

    #[method]
    fn year(cx: &mut Cx, this: This) -> Result<Value> {
        let date = *this.read(cx);
        date.full_year(cx, date.civil().year)
    }

    #[method("month", "mon")]
    fn month(cx: &Cx, this: This) -> i64 {
        this.read(cx).civil().month
    }

    #[method("day", "mday")]
    fn day(cx: &Cx, this: This) -> i64 {
        this.read(cx).civil().day
    }

    #[method]
    fn yday(cx: &Cx, this: This) -> i64 {
        let date = this.read(cx);
        date.calendar().day_of_year(date.day.twin)
    }

    #[method]
    fn wday(cx: &Cx, this: This) -> i64 {
        weekday(this.read(cx).day.twin)
    }

    #[method]
    fn cwyear(cx: &mut Cx, this: This) -> Result<Value> {
        let date = *this.read(cx);
        date.full_year(cx, date.calendar().commercial(date.day.twin).0)
    }

    #[method]
    fn cweek(cx: &Cx, this: This) -> i64 {
        let date = this.read(cx);
        date.calendar().commercial(date.day.twin).1
    }

    #[method]
    fn cwday(cx: &Cx, this: This) -> i64 {
        this.read(cx).day.twin.rem_euclid(7) + 1
    }

    #[method]
    fn day_fraction(cx: &mut Cx, this: This) -> Result<Value> {
        let date = *this.read(cx);
        let is_whole = date.kind == Kind::Date && date.time == 0 && date.finer == ZERO;
        if is_whole { Ok(ZERO) } else { date.fraction_of(cx, DAY) }
    }

    #[method("sunday?")]
    fn is_sunday(cx: &Cx, this: This) -> bool {
        is_on(cx, this, 0)
    }

    #[method("monday?")]
    fn is_monday(cx: &Cx, this: This) -> bool {
        is_on(cx, this, 1)
    }

    #[method("tuesday?")]
    fn is_tuesday(cx: &Cx, this: This) -> bool {
        is_on(cx, this, 2)
    }

    #[method("wednesday?")]
    fn is_wednesday(cx: &Cx, this: This) -> bool {
        is_on(cx, this, 3)
    }

    #[method("thursday?")]
    fn is_thursday(cx: &Cx, this: This) -> bool {
        is_on(cx, this, 4)
    }

    #[method("friday?")]
    fn is_friday(cx: &Cx, this: This) -> bool {
        is_on(cx, this, 5)
    }

    #[method("saturday?")]
    fn is_saturday(cx: &Cx, this: This) -> bool {
        is_on(cx, this, 6)
    }

    #[method]
    fn start(cx: &Cx, this: This) -> f64 {
        this.read(cx).start
    }

    #[method("julian?")]
    fn is_julian(cx: &Cx, this: This) -> bool {
        let date = this.read(cx);
        date.calendar().is_julian(date.day.twin)
    }

    #[method("gregorian?")]
    fn is_gregorian(cx: &Cx, this: This) -> bool {
        !Self::is_julian(cx, this)
    }

    #[method("leap?")]
    fn is_leap(cx: &Cx, this: This) -> bool {
        let (calendar, year) = (this.read(cx).calendar(), this.read(cx).civil().year);
        if Self::is_julian(cx, this) { calendar.find_civil(year, 2, 29).is_some() } else { is_gregorian_leap(year) }
    }

    #[method("hour", "min", "minute", "sec", "second", private)]
    fn midnight(_: &Cx, _: Value) -> i64 {
        0
    }

    #[method]
    fn deconstruct_keys(cx: &mut Cx, this: This, keys: Value) -> Result<Hash> {
        deconstruct(cx, this, keys, &["year", "month", "day", "yday", "wday"])
    }
}

#[methods("DateTime")]
impl Clock {
    #[method]
    fn hour(cx: &Cx, this: This) -> i64 {
        this.read(cx).time / (3600 * SECOND)
    }

    #[method("min", "minute")]
    fn min(cx: &Cx, this: This) -> i64 {
        this.read(cx).time / (60 * SECOND) % 60
    }

    #[method("sec", "second")]
    fn sec(cx: &Cx, this: This) -> i64 {
        this.read(cx).time / SECOND % 60
    }

    #[method("sec_fraction", "second_fraction")]
    fn sec_fraction(cx: &mut Cx, this: This) -> Result<Value> {
        let date = *this.read(cx);
        date.fraction_of(cx, SECOND)
    }

    #[method]
    fn offset(cx: &Cx, this: This) -> Value {
        exact::ratio(cx, this.read(cx).offset.into(), 86_400)
    }

    #[method]
    fn zone(cx: &Cx, this: This) -> Str {
        cx.string_in(&zone_name(this.read(cx).offset), Encoding::US_ASCII)
    }

    #[method]
    fn new_offset(cx: &mut Cx, this: This, offset: Option<Value>) -> Result<This> {
        let offset = offset.map_or(Ok(0), |offset| to_offset(cx, offset))?;
        this.read(cx).with_offset(cx, offset).map(|date| like(cx, this, date))
    }

    #[method]
    fn deconstruct_keys(cx: &mut Cx, this: This, keys: Value) -> Result<Hash> {
        let known = ["year", "month", "day", "yday", "wday", "hour", "min", "sec", "sec_fraction", "zone"];
        deconstruct(cx, this, keys, &known)
    }
}
