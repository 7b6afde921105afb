//! Dates to and from Times, each other, and what Marshal keeps of them.

use lazuli_cfuncs::exact;
use lazuli_cfuncs::system::time::{self, Zone};
use lazuli_interp::{Array, Class, Core, Cx, Object, Result, Value, methods, raise};
use lazuli_text::calendar::{CYCLE_DAYS, UNIX_EPOCH};

use super::arithmetic::{plus, to_exact};
use super::create::{checked_offset, to_offset, to_start};
use super::moment::{DAY, Date, Day, ITALY, SECOND, ZERO};
use super::{Kind, This};

/// The DateTime that a Time shows.
fn from_time(cx: &mut Cx, time: Object) -> Result<Date> {
    let reading = time::reading(cx, time)?;
    let cycles = reading.cycles.map_or(ZERO, |cycles| cx.big_integer(cycles));
    Ok(Date {
        day: Day::new(cx, cycles, reading.day)?,
        time: i64::from(reading.second) * SECOND + i64::from(reading.nanosecond),
        finer: reading
            .finer
            .map_or(ZERO, |(top, bottom)| exact::from_parts(cx, cx.big_integer(top), cx.big_integer(bottom))),
        start: ITALY,
        offset: reading.utc_offset,
        kind: Kind::DateTime,
    })
}

/// By the system's clock, whatever a script has made of `Time.now`.
pub fn now(cx: &mut Cx) -> Result<Date> {
    let time = time::now(cx)?;
    from_time(cx, time)
}

fn wrap(cx: &Cx, date: Date) -> This {
    cx.new_mutable(date.kind.class(cx), date)
}

/// The seconds from the epoch to the whole second that the clock shows, were it in UTC.
fn wall_seconds(cx: &mut Cx, date: Date) -> Result<Value> {
    let number = date.day.number(cx)?;
    exact::multiply_add(cx, number, 86_400, date.time / SECOND - UNIX_EPOCH * 86_400)
}

/// Each version of Ruby has dumped other fields.
fn from_dump(cx: &mut Cx, kind: Kind, fields: Array) -> Result<Date> {
    let origin = Date::origin(kind);
    let (utc, offset, start) = match *fields.as_slice(cx) {
        [cycles, day, seconds, nanoseconds, offset, start] => {
            let (cycles, day, seconds) = (cx.to_integer(cycles)?, cx.to_integer(day)?, cx.to_integer(seconds)?);
            let days = exact::multiply(cx, cycles, CYCLE_DAYS)?;
            let days = exact::add(cx, days, day)?;
            let (seconds, nanoseconds) = (exact::multiply(cx, seconds, SECOND)?, to_exact(cx, nanoseconds)?);
            let time = exact::add(cx, seconds, nanoseconds)?;
            let (date, offset) = (plus(cx, origin, days)?.plus_nanoseconds(cx, time)?, cx.to_i64(offset)?);
            (date, checked_offset(cx, Some(offset))?, start)
        }
        [astronomical, offset, start] => {
            (plus(cx, Date { time: DAY / 2, ..origin }, astronomical)?, to_offset(cx, offset)?, start)
        }
        [day, start] if cx.is_a(start, Core::Numeric) => (plus(cx, origin, day)?, 0, start),
        [day, is_gregorian] => {
            let start = if is_gregorian.is_truthy() { f64::NEG_INFINITY } else { f64::INFINITY };
            (plus(cx, origin, day)?, 0, cx.float(start))
        }
        _ => raise!(cx, TypeError, "invalid size"),
    };
    Date { start: to_start(cx, Some(start))?, ..utc }.with_offset(cx, offset)
}

#[methods("Date")]
impl Conversions {
    #[method]
    fn to_date(_: &Cx, this: Value) -> Value {
        this
    }

    #[method]
    fn to_datetime(cx: &Cx, this: This) -> This {
        let date = this.read(cx);
        wrap(cx, Date::midnight(Kind::DateTime, date.day, date.start))
    }

    #[method]
    fn to_time(cx: &mut Cx, this: This) -> Result<Value> {
        let wall = wall_seconds(cx, Date { time: 0, ..*this.read(cx) })?;
        let offset = time::offset_for_reading(cx, time::saturated(wall), false)?;
        let seconds = exact::add(cx, wall, Value::fixnum(-offset))?;
        time::new_time(cx, cx.core(Core::Time), seconds, ZERO, Zone::Local)
    }

    #[method]
    fn marshal_dump(cx: &mut Cx, this: This) -> Result<Array> {
        let date = *this.read(cx);
        let utc = date.with_offset(cx, 0)?;
        let (number, nanoseconds) = (utc.day.number(cx)?, utc.time_within(cx, SECOND)?);
        let (cycles, day) = exact::div_mod(cx, number, CYCLE_DAYS);
        let [day, seconds, offset] = [day, utc.time / SECOND, date.offset.into()].map(Value::fixnum);
        let fields = cx.array(&[cycles, day, seconds, nanoseconds, offset, cx.float(date.start)]);
        cx.copy_ivars(this.value(), fields.value());
        Ok(fields)
    }

    #[method]
    fn marshal_load(cx: &mut Cx, this: This, fields: Value) -> Result<This> {
        cx.check_mutable(this.value())?;
        let Some(fields) = fields.as_array() else { raise!(cx, TypeError, "expected an array") };
        let date = from_dump(cx, this.read(cx).kind, fields)?;
        *this.write(cx) = date;
        for (name, value) in cx.ivars(fields.value()) {
            cx.init_ivar(this.value(), name, value);
        }
        Ok(this)
    }

    #[method("_load", singleton)]
    fn load(cx: &mut Cx, this: Class, dumped: Value) -> Result<This> {
        let (marshal, _) = cx.scoped_constant(cx.core(Core::Object), cx.intern("Marshal"))?;
        let fields = cx.call(marshal, "load", &[dumped])?;
        Self::marshal_load(cx, cx.new_mutable(this, Date::origin(Kind::of(cx, this))), fields)
    }
}

#[methods("DateTime")]
impl DateTimeConversions {
    #[method]
    fn to_date(cx: &Cx, this: This) -> This {
        let date = this.read(cx);
        wrap(cx, Date::midnight(Kind::Date, date.day, date.start))
    }

    #[method]
    fn to_datetime(_: &Cx, this: Value) -> Value {
        this
    }

    #[method]
    fn to_time(cx: &mut Cx, this: This) -> Result<Value> {
        let date = *this.read(cx);
        let (wall, nanoseconds) = (wall_seconds(cx, date)?, date.time_within(cx, SECOND)?);
        let seconds = exact::add(cx, wall, Value::fixnum((-date.offset).into()))?;
        time::new_time(cx, cx.core(Core::Time), seconds, nanoseconds, Zone::Fixed(date.offset.into()))
    }
}

#[methods("Time")]
impl TimeConversions {
    #[method]
    fn to_time(_: &Cx, this: Value) -> Value {
        this
    }

    #[method]
    fn to_date(cx: &mut Cx, this: Object) -> Result<This> {
        from_time(cx, this).map(|date| wrap(cx, Date::midnight(Kind::Date, date.day, ITALY)))
    }

    #[method]
    fn to_datetime(cx: &mut Cx, this: Object) -> Result<This> {
        from_time(cx, this).map(|date| wrap(cx, date))
    }
}
