//! From the fields that a parser has found to a date.
//!
//! The text is taken to be in the notation that most of its fields belong to. That notation's fields above the first
//! given one are today's, and those below it are the first possible.

use lazuli_cfuncs::exact;
use lazuli_interp::{Cx, Result, Value};
use lazuli_text::calendar::{UNIX_EPOCH, weekday};

use super::create::{checked_offset, time_of_day};
use super::moment::{Date, Day, SECOND, ZERO, calendar, find_in_year};
use super::text::Field::{self, *};
use super::text::Fields;
use super::{Kind, convert, invalid_date};

/// Of two with as many fields, the earlier wins. Those that mix two ways to count weekdays are not completed.
const NOTATIONS: [(&[Field], bool); 9] = [
    (&[Year, DayOfYear], true),
    (&[Year, Month, DayOfMonth], true),
    (&[CommercialYear, CommercialWeek, CommercialDay], true),
    (&[Weekday], true),
    (&[Year, SundayWeek, Weekday], true),
    (&[Year, MondayWeek, Weekday], true),
    (&[CommercialYear, CommercialWeek, Weekday], false),
    (&[Year, SundayWeek, CommercialDay], false),
    (&[Year, MondayWeek, CommercialDay], false),
];

fn field_of(today: &Date, field: Field) -> i64 {
    let (calendar, day) = (today.calendar(), today.day.twin);
    match field {
        Year => today.civil().year,
        Month => today.civil().month,
        CommercialYear => calendar.commercial(day).0,
        CommercialWeek => calendar.commercial(day).1,
        SundayWeek => calendar.week_number(day, 0),
        _ => calendar.week_number(day, 1),
    }
}

/// Fills in the fields of the notation, or finds the day at once if the text names only a weekday or a time.
fn complete(cx: &mut Cx, fields: &mut Fields, kind: Kind) -> Result<Option<Day>> {
    let given = |notation: &[Field]| notation.iter().filter(|&&field| fields.has(field)).count();
    let best = NOTATIONS.into_iter().rev().max_by_key(|(notation, _)| given(notation));
    let Some((notation, is_completed)) = best.filter(|(notation, _)| given(notation) > 0) else {
        let is_time = kind == Kind::DateTime && given(&[Hour, Minute, Second]) > 0;
        return Ok(if is_time { Some(convert::now(cx)?.day) } else { None });
    };
    // As in CRuby, a weekday beside a whole clock counts as complete, and so names no day.
    if notation == [Weekday] && given(&[Hour, Minute, Second]) < 3 {
        let today = convert::now(cx)?.day.twin;
        return Ok(fields.small(Weekday).map(|day| Day::near(today - weekday(today) + day)));
    }
    if !is_completed {
        return Ok(None);
    }
    let first = notation.iter().position(|&field| fields.has(field)).unwrap_or(0);
    if first > 0 {
        let today = convert::now(cx)?;
        notation[..first].iter().for_each(|&field| fields.set_small(field, field_of(&today, field)));
    }
    for &field in &notation[first..] {
        let least = match field {
            SundayWeek | MondayWeek => 0,
            Weekday if notation.contains(&SundayWeek) => 0,
            Weekday if fields.has(CommercialDay) => continue,
            _ => 1,
        };
        if !fields.has(field) {
            fields.set_small(field, least);
        }
    }
    Ok(None)
}

/// Finds a day in a year.
type Way<'a> = &'a dyn Fn(i64) -> Option<i64>;

/// The first day that exists of those that the fields name.
fn find_day(cx: &mut Cx, fields: &Fields, start: f64) -> Result<Option<Day>> {
    let (calendar, small) = (calendar(start), |field| fields.small(field));
    let day_of_week = small(Weekday).or(small(CommercialDay).map(|day| day % 7));
    let mut find = |year, find: Way| match fields.get(year) {
        Some(year) => find_in_year(cx, year, calendar, find),
        None => Ok(None),
    };
    let by_week = |year, week, first: i64| {
        calendar.find_week_number(year, small(week)?, (day_of_week? - first).rem_euclid(7), first)
    };
    let commercial_day = small(CommercialDay).or(small(Weekday).map(|day| if day == 0 { 7 } else { day }));
    let ways: [(Field, Way); 5] = [
        (Year, &|year| calendar.find_ordinal(year, small(DayOfYear)?)),
        (Year, &|year| calendar.find_civil(year, small(Month)?, small(DayOfMonth)?)),
        (CommercialYear, &|year| calendar.find_commercial(year, small(CommercialWeek)?, commercial_day?)),
        (Year, &|year| by_week(year, SundayWeek, 0)),
        (Year, &|year| by_week(year, MondayWeek, 1)),
    ];
    for (year, way) in ways {
        if let Some(day) = find(year, way)? {
            return Ok(Some(day));
        }
    }
    Ok(None)
}

pub(super) fn to_date(cx: &mut Cx, mut fields: Fields, kind: Kind, start: f64) -> Result<Date> {
    let offset = fields.get(Offset).unwrap_or(ZERO);
    let mut date = if let Some(seconds) = fields.get(Seconds) {
        let seconds = exact::add(cx, seconds, offset)?;
        let nanoseconds = exact::multiply(cx, seconds, SECOND)?;
        Date::midnight(kind, Day::near(UNIX_EPOCH), start).plus_nanoseconds(cx, nanoseconds)?
    } else {
        let day = match complete(cx, &mut fields, kind)? {
            None => find_day(cx, &fields, start)?,
            found => found,
        };
        let date = Date::midnight(kind, day.ok_or_else(|| invalid_date(cx))?, start);
        if kind == Kind::Date { date } else { with_clock(cx, date, &fields)? }
    };
    if kind == Kind::Date {
        return Ok(Date::midnight(kind, date.day, start));
    }
    let offset = cx.to_integer(offset)?;
    date.offset = checked_offset(cx, offset.as_fixnum())?;
    Ok(date)
}

/// A leap second counts as the second before it.
fn with_clock(cx: &mut Cx, date: Date, fields: &Fields) -> Result<Date> {
    let [hour, minute, second] = [Hour, Minute, Second].map(|field| fields.small(field).unwrap_or(0));
    let time = time_of_day([hour, minute, if second == 60 { 59 } else { second }]).ok_or_else(|| invalid_date(cx))?;
    let fraction = fields.nanoseconds(cx)?;
    let time = exact::add(cx, Value::fixnum(time), fraction)?;
    date.plus_nanoseconds(cx, time)
}

/// The year, month and day of the date that the fields name.
pub fn to_civil(cx: &mut Cx, fields: Fields) -> Result<[Value; 3]> {
    let date = to_date(cx, fields, Kind::Date, super::moment::ITALY)?;
    let civil = date.civil();
    Ok([date.full_year(cx, civil.year)?, Value::fixnum(civil.month), Value::fixnum(civil.day)])
}
