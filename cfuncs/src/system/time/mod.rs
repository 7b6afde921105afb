//! Time. Its arithmetic is written in Ruby, where the JIT removes the objects in between. Zones, and reading and writing
//! text, are written here, on the same hidden variables.

mod format;
mod local;
mod stamp;

use std::cell::Cell;

pub use format::{Stamp, check_format, render};
use lazuli_interp::{Class, Core, Cx, Extension, Object, Result, Trace, Value, methods, raise};
use lazuli_text::calendar::{CYCLE_DAYS, Calendar, UNIX_EPOCH};
use lazuli_text::strftime::{self, Dialect};
pub use local::{LocalZone, OwnZone, local_zone, note_environment_change, offset_for_reading, use_zone};

use super::clock;
use crate::numeric::exact;

/// The indexes of the hidden variables, which `time.rb` describes.
mod field {
    pub const SECONDS: usize = 0;
    pub const NANOSECONDS: usize = 1;
    pub const OFFSET: usize = 2;
    pub const ZONE: usize = 3;
    pub const KIND: usize = 4;
    pub const IS_DST: usize = 5;
}

/// Where a Time shows its clock.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Zone {
    Utc,
    Local,
    /// Seconds east of UTC.
    Fixed(i64),
}

/// The Symbols for the kinds of zone, and the name of UTC.
#[derive(Default, Trace)]
struct Names {
    utc: Cell<Value>,
    local: Cell<Value>,
    fixed: Cell<Value>,
    custom: Cell<Value>,
    utc_name: Cell<Value>,
}

impl Extension for Names {}

#[inline]
fn names(cx: &Cx) -> &Names {
    let names = cx.state::<Names>();
    if names.utc.get().is_nil() {
        names.utc.set(cx.intern("utc").value());
        names.local.set(cx.intern("local").value());
        names.fixed.set(cx.intern("fixed").value());
        names.custom.set(cx.intern("custom").value());
        names.utc_name.set(cx.symbol_string(cx.intern("UTC")).value().freeze());
    }
    names
}

/// An instance of `class`, which is Time or a subclass. `nanoseconds` is exact, and less than a second.
pub fn new_time(cx: &mut Cx, class: Class, seconds: Value, nanoseconds: Value, zone: Zone) -> Result<Value> {
    let time = cx.allocate(class)?;
    let Some(object) = time.as_object() else { return Err(cx.wrong_type(time, "Time")) };
    object.set_field(field::SECONDS, seconds);
    object.set_field(field::NANOSECONDS, nanoseconds);
    show_in(cx, object, zone)?;
    Ok(time)
}

/// The present, in the local zone.
pub fn now(cx: &mut Cx) -> Result<Object> {
    let time = cx.new_object(cx.core(Core::Time));
    Primitives::set_to_now(cx, time)?;
    show_in(cx, time, Zone::Local).map(|()| time)
}

#[inline]
fn show_in(cx: &mut Cx, time: Object, zone: Zone) -> Result<()> {
    let (offset, is_dst, name, kind) = match zone {
        Zone::Utc => (0, false, names(cx).utc_name.get(), names(cx).utc.get()),
        Zone::Fixed(offset) if offset.abs() >= 86_400 => raise!(cx, ArgumentError, "utc_offset out of range"),
        Zone::Fixed(offset) => (offset, false, Value::NIL, names(cx).fixed.get()),
        Zone::Local => {
            let local = local_zone(cx, saturated(time.field(field::SECONDS)))?;
            (local.offset, local.is_dst, local.name, names(cx).local.get())
        }
    };
    time.set_field(field::OFFSET, Value::fixnum(offset));
    time.set_field(field::IS_DST, Value::bool(is_dst));
    time.set_field(field::ZONE, name);
    time.set_field(field::KIND, kind);
    Ok(())
}

/// An Integer of seconds, brought within the range for which the system knows zones.
pub fn saturated(seconds: Value) -> i64 {
    const FURTHEST: i64 = 1 << 55;
    match seconds.as_fixnum() {
        Some(seconds) => seconds.clamp(-FURTHEST, FURTHEST),
        None if exact::to_big(seconds) < 0.into() => -FURTHEST,
        None => FURTHEST,
    }
}

/// The seconds from the epoch to a reading of the clock in UTC, from its year down to its second. `None` if a field
/// is out of range, or the year is remote.
#[inline]
pub fn wall_seconds([year, month, day, hour, minute, second]: [i64; 6]) -> Option<i64> {
    let is_date = year.unsigned_abs() < 1 << 30 && (1..=12).contains(&month) && (1..=31).contains(&day);
    let is_clock = (0..24).contains(&hour) && (0..60).contains(&minute) && (0..=60).contains(&second);
    (is_date && is_clock).then(|| {
        (Calendar::GREGORIAN.day_number(year, month, day) - UNIX_EPOCH) * 86_400 + hour * 3600 + minute * 60 + second
    })
}

/// What the clock of a Time shows, without the name of its zone.
#[inline(always)]
pub fn reading(cx: &mut Cx, time: Object) -> Result<strftime::Time<'static>> {
    let mut reading = strftime::Time {
        dialect: Dialect::Time,
        calendar: Calendar::GREGORIAN,
        day: UNIX_EPOCH,
        cycles: None,
        second: 0,
        nanosecond: 0,
        finer: None,
        utc_offset: 0,
        is_utc: time.field(field::KIND) == names(cx).utc.get(),
        zone: b"",
    };
    let word = |index| time.field(index).as_fixnum();
    match (word(field::SECONDS), word(field::NANOSECONDS), word(field::OFFSET)) {
        (Some(seconds), Some(nanoseconds), Some(offset)) if seconds.unsigned_abs() < 1 << 56 => {
            reading.day += (seconds + offset).div_euclid(86_400);
            reading.second = (seconds + offset).rem_euclid(86_400) as u32;
            (reading.nanosecond, reading.utc_offset) = (nanoseconds as u32, offset as i32);
        }
        _ => read_exactly(cx, time, &mut reading)?,
    }
    Ok(reading)
}

#[cold]
fn read_exactly(cx: &mut Cx, time: Object, reading: &mut strftime::Time) -> Result<()> {
    if time.field(field::OFFSET).is_nil() {
        raise!(cx, TypeError, "uninitialized {}", cx.type_name(time.value()));
    }
    let wall = cx.call_original(time.value(), "wall", &[])?;
    let (days, second) = exact::div_mod(cx, wall, 86_400);
    let (cycles, days) = exact::div_mod(cx, days, CYCLE_DAYS);
    let (nanosecond, finer) = exact::split(cx, time.field(field::NANOSECONDS))?;
    let offset = cx.call_original(time.field(field::OFFSET), "round", &[])?;
    match cycles.as_fixnum().filter(|cycles| cycles.abs() < 1 << 10) {
        Some(cycles) => reading.day += cycles * CYCLE_DAYS + days,
        None => (reading.day, reading.cycles) = (reading.day + days, Some(exact::to_big(cycles))),
    }
    (reading.second, reading.nanosecond) = (second as u32, cx.to_i64(nanosecond)? as u32);
    reading.finer = exact::parts(finer).map(|(top, bottom)| (exact::to_big(top), exact::to_big(bottom)));
    reading.utc_offset = cx.to_i64(offset)? as i32;
    Ok(())
}

#[methods("Time")]
impl Primitives {
    #[method(primitive)]
    fn set_to_now(cx: &mut Cx, this: Object) -> Result<Object> {
        cx.check_mutable(this.value())?;
        let total = clock::nanoseconds(cx, libc::clock_gettime, libc::CLOCK_REALTIME)?;
        this.set_field(field::SECONDS, Value::fixnum(total.div_euclid(1_000_000_000)));
        this.set_field(field::NANOSECONDS, Value::fixnum(total.rem_euclid(1_000_000_000)));
        Ok(this)
    }

    #[method(primitive)]
    fn show_in_local_zone(cx: &mut Cx, this: Object) -> Result<Object> {
        cx.check_mutable(this.value())?;
        show_in(cx, this, Zone::Local).map(|()| this)
    }

    #[method(primitive)]
    fn offset_for_reading(cx: &mut Cx, _: Value, wall: Value, is_dst: bool) -> Result<i64> {
        offset_for_reading(cx, saturated(wall), is_dst)
    }

    /// `utc` or `local` for up to six small Integers that are in range, and otherwise nil.
    #[method(singleton, primitive)]
    fn from_plain_fields(cx: &mut Cx, this: Class, is_utc: bool, given: &[Value]) -> Result<Option<Value>> {
        let mut fields = [0, 1, 1, 0, 0, 0];
        if !(1..=fields.len()).contains(&given.len()) {
            return Ok(None);
        }
        for (field, value) in fields.iter_mut().zip(given) {
            let Some(number) = value.as_fixnum() else { return Ok(None) };
            *field = number;
        }
        let Some(wall) = wall_seconds(fields) else { return Ok(None) };
        let (offset, zone) = if is_utc { (0, Zone::Utc) } else { (offset_for_reading(cx, wall, false)?, Zone::Local) };
        new_time(cx, this, Value::fixnum(wall - offset), Value::fixnum(0), zone).map(Some)
    }
}

pub(super) fn define(cx: &Cx) {
    cx.declare_fields(Core::Time, &["seconds", "nanoseconds", "offset", "zone", "kind", "is_dst"]);
    for methods in [Primitives::METHODS, format::Formatting::METHODS, stamp::Stamps::METHODS] {
        cx.define_builtins(methods);
    }
}
