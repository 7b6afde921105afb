//! What a Date holds.
//!
//! Dates have no bounds, but the calendar counts in machine words. So a remote day or year is kept as a number of whole
//! cycles and a *twin*, which is near, has the same date and weekday, and lies on the same side of any reform.

use std::cmp::Ordering;

use lazuli_cfuncs::exact;
use lazuli_interp::{Cx, Native, Result, Trace, Value};
use lazuli_text::calendar::{CYCLE_DAYS, Calendar, Civil};

use super::Kind;

pub const ITALY: f64 = 2_299_161.0;
pub const ENGLAND: f64 = 2_361_222.0;
/// In nanoseconds.
pub const SECOND: i64 = 1_000_000_000;
pub const DAY: i64 = 86_400 * SECOND;
pub const ZERO: Value = Value::fixnum(0);

/// `start` is the day of the reform, or infinite.
#[inline]
pub fn calendar(start: f64) -> Calendar {
    let whole = start as i64;
    Calendar { reform: whole.saturating_add(i64::from((whole as f64) < start)) }
}

fn is_negative(integer: Value) -> bool {
    integer.as_fixnum().map_or_else(|| exact::to_big(integer) < 0.into(), |number| number < 0)
}

/// Splits an Integer into whole periods and a twin of the same sign, which is one or two periods from zero.
fn split_remote(cx: &mut Cx, number: Value, period: i64) -> Result<(Value, i64)> {
    let kept = if is_negative(number) { -2 } else { 1 };
    let (periods, rest) = exact::div_mod(cx, number, period);
    Ok((exact::add(cx, periods, Value::fixnum(-kept))?, rest + kept * period))
}

/// A Julian day number. Each has one form only, and `cycles` is 0 unless it is remote.
#[derive(Clone, Copy, Trace)]
pub struct Day {
    pub cycles: Value,
    pub twin: i64,
}

impl Day {
    const NEAR: u64 = 1 << 44;

    pub fn near(twin: i64) -> Day {
        Day { cycles: ZERO, twin }
    }

    /// From any Integer.
    pub fn numbered(cx: &mut Cx, number: Value) -> Result<Day> {
        match number.as_fixnum() {
            Some(number) if number.unsigned_abs() <= Day::NEAR => Ok(Day::near(number)),
            _ => split_remote(cx, number, CYCLE_DAYS).map(|(cycles, twin)| Day { cycles, twin }),
        }
    }

    #[inline]
    pub fn new(cx: &mut Cx, cycles: Value, twin: i64) -> Result<Day> {
        if cycles == ZERO && twin.unsigned_abs() <= Day::NEAR {
            return Ok(Day::near(twin));
        }
        let number = Day { cycles, twin }.number(cx)?;
        Day::numbered(cx, number)
    }

    #[inline]
    pub fn number(self, cx: &mut Cx) -> Result<Value> {
        if self.cycles == ZERO {
            Ok(cx.integer(self.twin))
        } else {
            exact::multiply_add(cx, self.cycles, CYCLE_DAYS, self.twin)
        }
    }

    /// `days` is an Integer.
    #[inline]
    pub fn plus(self, cx: &mut Cx, days: Value) -> Result<Day> {
        if let Some(days) = days.as_fixnum() {
            return Day::new(cx, self.cycles, self.twin + days);
        }
        let number = self.number(cx)?;
        let sum = exact::add(cx, number, days)?;
        Day::numbered(cx, sum)
    }
}

/// Finds a day by a year of any size. `find` is given the year's twin.
#[inline]
pub fn find_in_year(
    cx: &mut Cx,
    year: Value,
    calendar: Calendar,
    find: impl FnOnce(i64) -> Option<i64>,
) -> Result<Option<Day>> {
    let (cycles, twin) = match year.as_fixnum() {
        Some(year) if year.unsigned_abs() < 1 << 34 => (ZERO, year),
        _ => split_remote(cx, year, calendar.cycle_years(if is_negative(year) { -CYCLE_DAYS } else { CYCLE_DAYS }))?,
    };
    find(twin).map(|day| Day::new(cx, cycles, day)).transpose()
}

/// The day and the time are local.
#[derive(Clone, Copy, Trace)]
pub struct Date {
    pub day: Day,
    /// Nanoseconds since midnight.
    pub time: i64,
    /// What is left of a nanosecond: 0 or a Rational.
    pub finer: Value,
    pub start: f64,
    /// Seconds east of UTC, at most a day.
    pub offset: i32,
    pub kind: Kind,
}

impl Native for Date {}

impl Date {
    pub fn origin(kind: Kind) -> Date {
        Date::midnight(kind, Day::near(0), ITALY)
    }

    #[inline]
    pub fn midnight(kind: Kind, day: Day, start: f64) -> Date {
        Date { day, time: 0, finer: ZERO, start, offset: 0, kind }
    }

    #[inline]
    pub fn calendar(&self) -> Calendar {
        calendar(self.start)
    }

    /// The year in it is a twin.
    #[inline]
    pub fn civil(&self) -> Civil {
        self.calendar().civil(self.day.twin)
    }

    /// The year that `twin` stands for, near this date.
    #[inline]
    pub fn full_year(&self, cx: &mut Cx, twin: i64) -> Result<Value> {
        if self.day.cycles == ZERO {
            return Ok(Value::fixnum(twin));
        }
        exact::multiply_add(cx, self.day.cycles, self.calendar().cycle_years(self.day.twin), twin)
    }

    /// The twin of the day in UTC, and the nanoseconds since midnight there.
    #[inline]
    pub fn utc(&self) -> (i64, i64) {
        if self.offset == 0 {
            return (self.day.twin, self.time);
        }
        let time = self.time - i64::from(self.offset) * SECOND;
        (self.day.twin + time.div_euclid(DAY), time.rem_euclid(DAY))
    }

    /// The exact nanoseconds from the start of day 0 in UTC.
    pub fn instant(&self, cx: &mut Cx) -> Result<Value> {
        let number = self.day.number(cx)?;
        let whole = exact::multiply_add(cx, number, DAY, self.time - i64::from(self.offset) * SECOND)?;
        exact::add(cx, whole, self.finer)
    }

    /// Whether `utc` tells the whole instant.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.day.cycles == ZERO && self.finer == ZERO
    }

    #[inline]
    pub fn compare(&self, cx: &mut Cx, other: &Date) -> Result<Ordering> {
        if self.is_plain() && other.is_plain() {
            return Ok(self.utc().cmp(&other.utc()));
        }
        let (own, theirs) = (self.instant(cx)?, other.instant(cx)?);
        let order = cx.call_original(own, "<=>", &[theirs])?;
        Ok(cx.to_i64(order)?.cmp(&0))
    }

    /// Later by an exact number of nanoseconds.
    pub fn plus_nanoseconds(self, cx: &mut Cx, nanoseconds: Value) -> Result<Date> {
        let total = exact::add(cx, nanoseconds, Value::fixnum(self.time))?;
        let total = exact::add(cx, total, self.finer)?;
        let (whole, finer) = exact::split(cx, total)?;
        let (days, time) = exact::div_mod(cx, whole, DAY);
        Ok(Date { day: self.day.plus(cx, days)?, time, finer, ..self })
    }

    /// The same instant on another clock.
    pub fn with_offset(self, cx: &mut Cx, offset: i32) -> Result<Date> {
        Date { offset, ..self }.plus_nanoseconds(cx, Value::fixnum(i64::from(offset - self.offset) * SECOND))
    }

    /// The exact nanoseconds since the last whole `unit` of the day.
    pub fn time_within(&self, cx: &mut Cx, unit: i64) -> Result<Value> {
        exact::add(cx, Value::fixnum(self.time % unit), self.finer)
    }

    /// `time_within`, as a Rational part of the unit.
    pub fn fraction_of(&self, cx: &mut Cx, unit: i64) -> Result<Value> {
        if self.finer == ZERO {
            return Ok(exact::ratio(cx, self.time % unit, unit));
        }
        let time = self.time_within(cx, unit)?;
        exact::divide(cx, time, unit)
    }
}
