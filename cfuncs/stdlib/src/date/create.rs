//! Making a Date or a DateTime from numbers.

use lazuli_cfuncs::exact;
use lazuli_cfuncs::text::to_i32;
use lazuli_interp::{Class, Core, Cx, Result, Value, methods, raise, sym};
use lazuli_text::calendar::is_gregorian_leap;

use super::moment::{Date, Day, ITALY, SECOND, ZERO, calendar, find_in_year};
use super::text::zone;
use super::{Kind, This, arithmetic, convert, invalid_date};

/// A way to name a day.
#[derive(Clone, Copy, PartialEq)]
enum Notation {
    JulianDay,
    Ordinal,
    Civil,
    Commercial,
}

impl Notation {
    fn fields(self) -> &'static [&'static str] {
        match self {
            Notation::JulianDay => &["jd"],
            Notation::Ordinal => &["year", "yday"],
            Notation::Civil => &["year", "month", "day"],
            Notation::Commercial => &["year", "cweek", "cwday"],
        }
    }

    /// `first` is an Integer, and `rest` has the other fields.
    #[inline]
    fn find(self, cx: &mut Cx, first: Value, rest: [i64; 2], start: f64) -> Result<Option<Day>> {
        let calendar = calendar(start);
        match self {
            Notation::JulianDay => Day::numbered(cx, first).map(Some),
            Notation::Ordinal => find_in_year(cx, first, calendar, |year| calendar.find_ordinal(year, rest[0])),
            Notation::Civil => find_in_year(cx, first, calendar, |year| calendar.find_civil(year, rest[0], rest[1])),
            Notation::Commercial => {
                find_in_year(cx, first, calendar, |year| calendar.find_commercial(year, rest[0], rest[1]))
            }
        }
    }
}

/// The day of a reform. One outside the years in which there were any is ignored.
#[inline]
pub fn to_start(cx: &mut Cx, given: Option<Value>) -> Result<f64> {
    let Some(given) = given else { return Ok(ITALY) };
    if given.is_nil() || given.as_str().is_some() {
        raise!(cx, TypeError, "no implicit conversion to float from {}", if given.is_nil() { "nil" } else { "string" });
    }
    let start = cx.to_f64(given)?;
    if start.is_infinite() || (2_298_874.0..=2_426_355.0).contains(&start) {
        return Ok(start);
    }
    cx.warn_if_verbose("invalid start is ignored").map(|()| ITALY)
}

/// An offset in seconds is ignored if it is more than a day, or missing.
pub fn checked_offset(cx: &mut Cx, seconds: Option<i64>) -> Result<i32> {
    match seconds {
        Some(seconds @ -86_400..=86_400) => Ok(seconds as i32),
        _ => cx.warn_if_verbose("invalid offset is ignored").map(|()| 0),
    }
}

/// From the name of a zone, or a fraction of a day.
pub fn to_offset(cx: &mut Cx, given: Value) -> Result<i32> {
    let seconds = if let Some(name) = given.as_str() {
        zone::offset(cx, name.as_bytes(cx)).as_fixnum()
    } else if let Some(days) = given.as_float() {
        Some((days * 86_400.0).round() as i64).filter(|_| !days.is_nan())
    } else {
        let days = arithmetic::to_exact(cx, given)?;
        let seconds = exact::multiply(cx, days, 86_400)?;
        if !seconds.is_integer() {
            cx.warn_if_verbose("fraction of offset is ignored")?;
        }
        cx.call_original(seconds, "round", &[])?.as_fixnum()
    };
    checked_offset(cx, seconds)
}

#[inline]
fn check_numeric(cx: &mut Cx, value: Value, name: &str) -> Result<()> {
    if !value.is_fixnum() && !cx.is_a(value, Core::Numeric) {
        raise!(cx, TypeError, "invalid {name} (not numeric)");
    }
    Ok(())
}

/// The floor of any number, and its fraction if it has one.
#[inline]
fn split(cx: &mut Cx, number: Value) -> Result<(Value, Option<Value>)> {
    if number.is_integer() {
        return Ok((number, None));
    }
    let whole = cx.call(number, "div", &[Value::fixnum(1)])?;
    let fraction = cx.call(number, sym::MODULO, &[Value::fixnum(1)])?;
    Ok((cx.to_integer(whole)?, (!cx.is_equal(fraction, ZERO)?).then_some(fraction)))
}

/// The nanoseconds from midnight to a time, whose negative fields count from the end. 24:00:00 is the next midnight.
pub fn time_of_day(clock: [i64; 3]) -> Option<i64> {
    let from_end = |field: i64, count: i64| if field < 0 { field + count } else { field };
    let (hour, minute, second) = (from_end(clock[0], 24), from_end(clock[1], 60), from_end(clock[2], 60));
    let is_valid = (0..24).contains(&hour) && (0..60).contains(&minute) && (0..60).contains(&second);
    (is_valid || (hour, minute, second) == (24, 0, 0)).then(|| (hour * 3600 + minute * 60 + second) * SECOND)
}

/// The arguments are the notation's fields, for a DateTime the clock's and the offset, and then the start. The last
/// field of the day, or one of the clock, may have a fraction if no smaller field follows.
#[inline]
fn construct(cx: &mut Cx, kind: Kind, notation: Notation, args: &[Value]) -> Result<Date> {
    const CLOCK: [(&str, i64); 3] = [("hour", 24), ("minute", 1440), ("second", 86_400)];
    let names = notation.fields();
    let most = names.len() + if kind == Kind::Date { 1 } else { 5 };
    if args.len() > most {
        return Err(cx.arity_error(args.len(), 0, Some(most)));
    }
    let start = to_start(cx, args.get(most - 1).copied())?;
    let mut first = Value::fixnum(if notation == Notation::JulianDay { 0 } else { -4712 });
    let (mut rest, mut clock, mut fraction) = ([1; 2], [0; 3], None);
    let count = names.len() + if kind == Kind::Date { 0 } else { CLOCK.len() };
    for (index, &value) in args.iter().enumerate().take(count).rev() {
        let (name, per_day) = names.get(index).map_or_else(|| CLOCK[index - names.len()], |&name| (name, 1));
        check_numeric(cx, value, name)?;
        let (whole, part) = if index + 1 < names.len() { (value, None) } else { split(cx, value)? };
        if let Some(part) = part {
            if index + 1 < count.min(args.len()) {
                return Err(crate::support::error(cx, "Date::Error", "invalid fraction"));
            }
            fraction = Some(cx.call(part, "quo", &[Value::fixnum(per_day)])?);
        }
        match index {
            0 => first = split(cx, whole)?.0,
            _ if index < names.len() => rest[index - 1] = to_i32(cx, whole)?.into(),
            _ => clock[index - names.len()] = to_i32(cx, whole)?.into(),
        }
    }
    let Some(day) = notation.find(cx, first, rest, start)? else { return Err(invalid_date(cx)) };
    let mut date = Date::midnight(kind, day, start);
    if kind == Kind::DateTime {
        date.offset = args.get(count).map_or(Ok(0), |&offset| to_offset(cx, offset))?;
        let time = time_of_day(clock).ok_or_else(|| invalid_date(cx))?;
        date = date.plus_nanoseconds(cx, Value::fixnum(time))?;
    }
    fraction.map_or(Ok(date), |days| arithmetic::plus(cx, date, days))
}

fn create(cx: &mut Cx, class: Class, notation: Notation, args: &[Value]) -> Result<This> {
    let date = construct(cx, Kind::of(cx, class), notation, args)?;
    Ok(cx.new_mutable(class, date))
}

fn exists(cx: &mut Cx, notation: Notation, fields: &[Value], start: Option<Value>) -> Result<bool> {
    for &field in fields {
        if !field.is_fixnum() && !cx.responds_to(field, sym::TO_INT, false)? {
            return Ok(false);
        }
    }
    let (start, mut rest) = (to_start(cx, start)?, [1; 2]);
    for (number, &field) in rest.iter_mut().zip(&fields[1..]) {
        *number = to_i32(cx, field)?.into();
    }
    let first = cx.to_integer(fields[0])?;
    Ok(notation.find(cx, first, rest, start)?.is_some())
}

/// A year, less a multiple of 400.
fn year_in_era(cx: &mut Cx, year: Value) -> Result<i64> {
    check_numeric(cx, year, "year")?;
    let year = split(cx, year)?.0;
    Ok(exact::div_mod(cx, year, 400).1)
}

#[methods("Date")]
impl Dates {
    /// Unlike `civil`, it drops a fraction of the day.
    #[method(private)]
    fn initialize(cx: &mut Cx, this: This, args: &[Value]) -> Result<This> {
        let date = construct(cx, this.read(cx).kind, Notation::Civil, args)?;
        *this.write(cx) = if date.kind == Kind::Date { Date::midnight(date.kind, date.day, date.start) } else { date };
        Ok(this)
    }

    #[method(private)]
    fn initialize_copy(cx: &mut Cx, this: This, original: This) -> Result<This> {
        cx.check_mutable(this.value())?;
        let (kind, original) = (this.read(cx).kind, *original.read(cx));
        if kind == Kind::Date && original.kind == Kind::DateTime {
            raise!(cx, ArgumentError, "cannot load complex into simple");
        }
        *this.write(cx) = Date { kind, ..original };
        Ok(this)
    }

    #[method(singleton)]
    fn civil(cx: &mut Cx, this: Class, args: &[Value]) -> Result<This> {
        create(cx, this, Notation::Civil, args)
    }

    #[method(singleton)]
    fn ordinal(cx: &mut Cx, this: Class, args: &[Value]) -> Result<This> {
        create(cx, this, Notation::Ordinal, args)
    }

    #[method(singleton)]
    fn commercial(cx: &mut Cx, this: Class, args: &[Value]) -> Result<This> {
        create(cx, this, Notation::Commercial, args)
    }

    #[method(singleton)]
    fn jd(cx: &mut Cx, this: Class, args: &[Value]) -> Result<This> {
        create(cx, this, Notation::JulianDay, args)
    }

    #[method(singleton)]
    fn today(cx: &mut Cx, this: Class, start: Option<Value>) -> Result<This> {
        let (start, now) = (to_start(cx, start)?, convert::now(cx)?);
        Ok(cx.new_mutable(this, Date::midnight(Kind::of(cx, this), now.day, start)))
    }

    #[method("valid_civil?", "valid_date?", singleton)]
    fn is_civil(cx: &mut Cx, _: Value, year: Value, month: Value, day: Value, start: Option<Value>) -> Result<bool> {
        exists(cx, Notation::Civil, &[year, month, day], start)
    }

    #[method("valid_ordinal?", singleton)]
    fn is_ordinal(cx: &mut Cx, _: Value, year: Value, day: Value, start: Option<Value>) -> Result<bool> {
        exists(cx, Notation::Ordinal, &[year, day], start)
    }

    #[method("valid_commercial?", singleton)]
    fn is_commercial(
        cx: &mut Cx,
        _: Value,
        year: Value,
        week: Value,
        day: Value,
        start: Option<Value>,
    ) -> Result<bool> {
        exists(cx, Notation::Commercial, &[year, week, day], start)
    }

    #[method("valid_jd?", singleton)]
    fn is_day_number(cx: &mut Cx, _: Value, number: Value, _: Option<Value>) -> Result<bool> {
        cx.responds_to(number, sym::TO_INT, false)
    }

    #[method("gregorian_leap?", "leap?", singleton)]
    fn is_gregorian_leap(cx: &mut Cx, _: Value, year: Value) -> Result<bool> {
        year_in_era(cx, year).map(is_gregorian_leap)
    }

    #[method("julian_leap?", singleton)]
    fn is_julian_leap(cx: &mut Cx, _: Value, year: Value) -> Result<bool> {
        Ok(year_in_era(cx, year)? % 4 == 0)
    }
}

#[methods("DateTime")]
impl DateTimes {
    #[method(singleton)]
    fn new(cx: &mut Cx, this: Class, args: &[Value]) -> Result<This> {
        create(cx, this, Notation::Civil, args)
    }

    #[method(singleton)]
    fn now(cx: &mut Cx, this: Class, start: Option<Value>) -> Result<This> {
        let (start, now) = (to_start(cx, start)?, convert::now(cx)?);
        Ok(cx.new_mutable(this, Date { start, ..now }))
    }
}
