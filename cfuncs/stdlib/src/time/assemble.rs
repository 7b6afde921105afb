//! From the fields of a text to a Time.

use lazuli_cfuncs::exact;
use lazuli_cfuncs::system::time::{self, Zone, local_zone, new_time};
use lazuli_interp::{Class, Core, Cx, Result, Value, raise};
use lazuli_text::calendar::Calendar;

use super::zone::{self, Written};
use crate::date::text::{Field, Fields};

/// From the largest, each with the method that reads it from a Time, and its value if nothing tells it.
const WALL: [(Field, &str, i64); 6] = [
    (Field::Year, "year", 1970),
    (Field::Month, "mon", 1),
    (Field::DayOfMonth, "day", 1),
    (Field::Hour, "hour", 0),
    (Field::Minute, "min", 0),
    (Field::Second, "sec", 0),
];

/// Takes the fields above the first that is given from `now`, which is the present unless the caller has named another
/// moment, or nil. It is false if no field is given.
pub fn fill_in(cx: &mut Cx, class: Class, fields: &mut Fields, now: Option<Value>) -> Result<bool> {
    let by_day_of_year = fields.has(Field::DayOfYear) && !(fields.has(Field::Month) && fields.has(Field::DayOfMonth));
    let first = WALL.iter().position(|&(field, ..)| fields.has(field) || field == Field::Month && by_day_of_year);
    let Some(first) = first.or(fields.has(Field::Fraction).then_some(WALL.len())) else { return Ok(false) };
    if first > 0 {
        let now = now.map_or_else(|| cx.call(class.value(), "now", &[]), Ok)?;
        if !now.is_nil() {
            take_from(cx, fields, now, first)?;
        }
    }
    if let Some(day) = fields.small(Field::DayOfYear).filter(|_| by_day_of_year) {
        let year = cx.to_integer(fields.get(Field::Year).unwrap_or(Value::fixnum(1970)))?;
        let Some(found) = Calendar::GREGORIAN.find_ordinal(exact::div_mod(cx, year, 400).1, day) else {
            raise!(cx, ArgumentError, "yday {day} out of range");
        };
        let civil = Calendar::GREGORIAN.civil(found);
        fields.set_small(Field::Month, civil.month);
        fields.set_small(Field::DayOfMonth, civil.day);
    }
    Ok(true)
}

/// `now` may be any object with the methods. A Time is first moved to the zone of the text.
fn take_from(cx: &mut Cx, fields: &mut Fields, mut now: Value, count: usize) -> Result<()> {
    if cx.responds_to(now, "getlocal", false)? {
        let mut dated = *fields;
        dated.set(Field::Year, cx.call(now, "year", &[])?);
        let offset = match zone::of(cx, &dated)? {
            Written::Local => Value::NIL,
            Written::Utc => Value::fixnum(0),
            Written::Offset(offset) => Value::fixnum(offset),
        };
        now = cx.call(now, "getlocal", offset.non_nil().as_slice())?;
    }
    for &(field, method, _) in &WALL[..count] {
        let value = cx.call(now, method, &[])?;
        fields.set(field, value);
    }
    Ok(())
}

/// The seconds from the epoch to the reading, were it in UTC.
fn wall_seconds(cx: &mut Cx, fields: &Fields) -> Result<Value> {
    let values = WALL.map(|(field, _, least)| fields.get(field).unwrap_or(Value::fixnum(least)));
    if let Some(seconds) = time::wall_seconds(values.map(|it| it.as_fixnum().unwrap_or(i64::MAX))) {
        return Ok(Value::fixnum(seconds));
    }
    // Time knows the rare readings that are right, and what to say of the others.
    let utc = cx.call_original(cx.core(Core::Time).value(), "utc", &values)?;
    cx.call_original(utc, "to_i", &[])
}

pub fn assemble(cx: &mut Cx, class: Class, fields: &Fields) -> Result<Value> {
    let (zone, wall, nanoseconds) = (zone::of(cx, fields)?, wall_seconds(cx, fields)?, fields.nanoseconds(cx)?);
    if fields.get(Field::Fraction).and_then(exact::parts).is_some_and(|(top, _)| exact::to_big(top) < 0.into()) {
        raise!(cx, ArgumentError, "subsecx out of range");
    }
    let offset = match zone {
        Written::Local => time::offset_for_reading(cx, time::saturated(wall), false)?,
        Written::Utc => 0,
        Written::Offset(offset) => offset,
    };
    let seconds = exact::add(cx, wall, Value::fixnum(-offset))?;
    shown_in(cx, class, seconds, nanoseconds, zone)
}

/// An offset that the system's zone has at that moment gives a local Time.
pub fn shown_in(cx: &mut Cx, class: Class, seconds: Value, nanoseconds: Value, zone: Written) -> Result<Value> {
    let zone = match zone {
        Written::Utc => Zone::Utc,
        Written::Offset(offset) if local_zone(cx, time::saturated(seconds))?.offset != offset => Zone::Fixed(offset),
        _ => Zone::Local,
    };
    new_time(cx, class, seconds, nanoseconds, zone)
}
