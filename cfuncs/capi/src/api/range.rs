//! Ranges, arithmetic sequences and times.

use libc::{timespec, timeval};

use crate::prelude::*;

/// `rb_arithmetic_sequence_components_t` in the headers.
#[derive(Default)]
#[repr(C)]
pub struct Sequence {
    begin: Value,
    end: Value,
    step: Value,
    excludes_end: c_int,
}

pub fn rb_range_values(
    cx: &mut Cx,
    range: Value,
    begin: &mut Value,
    end: &mut Value,
    excludes_end: &mut c_int,
) -> Result<bool> {
    let mut found = Sequence::default();
    let is_range = !is_sequence(cx, range) && rb_arithmetic_sequence_extract(cx, range, &mut found)?;
    if is_range {
        (*begin, *end, *excludes_end) = (found.begin, found.end, found.excludes_end);
    }
    Ok(is_range)
}

fn is_sequence(cx: &Cx, value: Value) -> bool {
    cx.is_a(value, cx.builtin_class("Enumerator::ArithmeticSequence"))
}

pub fn rb_arithmetic_sequence_extract(cx: &mut Cx, value: Value, out: &mut Sequence) -> Result<bool> {
    let Some(parts) = ruby::call(cx, ruby::SEQUENCE_PARTS, &[value])?.as_array() else { return Ok(false) };
    *out = Sequence {
        begin: parts.at(0),
        end: parts.at(1),
        step: parts.at(2),
        excludes_end: parts.at(3).is_truthy().into(),
    };
    Ok(true)
}

/// The start and the length that it selects out of `total`. `strictness` 1 lets both lie past the end.
fn selection(cx: &mut Cx, range: &Sequence, total: c_long, strictness: c_int) -> Result<Option<(c_long, c_long)>> {
    let mut index = |bound: Value, if_nil| {
        let index = bound.non_nil().map_or(Ok(if_nil), |it| cx.to_i64(it))?;
        Ok(if index < 0 { index + total } else { index })
    };
    let (start, last) = (index(range.begin, 0)?, index(range.end, -1)?);
    let end = last.saturating_add((range.excludes_end == 0 || range.end.is_nil()).into());
    if start < 0 || (strictness != 1 && start > total) {
        return Ok(None);
    }
    Ok(Some((start, (if strictness == 1 { end } else { end.min(total) }).saturating_sub(start).max(0))))
}

/// Gives false for what is not a Range, and nil for one that is out of range, unless `strictness` asks for an error.
pub fn rb_range_beg_len(
    cx: &mut Cx,
    range: Value,
    start: &mut c_long,
    len: &mut c_long,
    total: c_long,
    strictness: c_int,
) -> Result<Value> {
    let mut parts = Sequence::default();
    if !rb_range_values(cx, range, &mut parts.begin, &mut parts.end, &mut parts.excludes_end)? {
        return Ok(Value::FALSE);
    }
    match selection(cx, &parts, total, strictness)? {
        Some(found) => (*start, *len) = found,
        None if strictness == 0 => return Ok(Value::NIL),
        None => raise!(cx, RangeError, "{} out of range", cx.inspect(range)?.lossy()),
    }
    Ok(Value::TRUE)
}

pub fn rb_arithmetic_sequence_beg_len_step(
    cx: &mut Cx,
    value: Value,
    start: &mut c_long,
    len: &mut c_long,
    step: &mut c_long,
    total: c_long,
    strictness: c_int,
) -> Result<Value> {
    let mut parts = Sequence::default();
    if !rb_arithmetic_sequence_extract(cx, value, &mut parts)? {
        return Ok(Value::FALSE);
    }
    *step = cx.to_i64(parts.step)?;
    if *step < 0 {
        if parts.excludes_end != 0 && !parts.end.is_nil() {
            let first = cx.to_i64(parts.end)?.saturating_add(1);
            (parts.end, parts.excludes_end) = (cx.integer(first), 0);
        }
        std::mem::swap(&mut parts.begin, &mut parts.end);
    }
    let is_sparse = strictness == 0 && step.unsigned_abs() > 1;
    let found = selection(cx, &parts, total, if is_sparse { 1 } else { strictness })?;
    if is_sparse && found.is_none_or(|(start, len)| start > total || len > total) {
        raise!(cx, RangeError, "{} out of range", cx.inspect(value)?.lossy());
    }
    let Some(found) = found else { return Ok(Value::NIL) };
    (*start, *len) = found;
    Ok(Value::TRUE)
}

/// Seconds, and the rest in `units` of a second.
fn time_parts(cx: &mut Cx, time: Value, units: i64, is_interval: bool) -> Result<(i64, i64)> {
    let parts = ruby::call(cx, ruby::TIME_PARTS, &[time, Value::fixnum(units), Value::bool(is_interval)])?;
    let parts = cx.to_ary(parts)?;
    Ok((cx.to_i64(parts.at(0))?, cx.to_i64(parts.at(1))?))
}

pub fn rb_time_timeval(cx: &mut Cx, time: Value) -> Result<timeval> {
    time_parts(cx, time, 1_000_000, false).map(|(tv_sec, tv_usec)| timeval { tv_sec, tv_usec })
}

pub fn rb_time_interval(cx: &mut Cx, time: Value) -> Result<timeval> {
    time_parts(cx, time, 1_000_000, true).map(|(tv_sec, tv_usec)| timeval { tv_sec, tv_usec })
}

pub fn rb_time_timespec(cx: &mut Cx, time: Value) -> Result<timespec> {
    time_parts(cx, time, 1_000_000_000, false).map(|(tv_sec, tv_nsec)| timespec { tv_sec, tv_nsec })
}

pub fn rb_time_timespec_interval(cx: &mut Cx, time: Value) -> Result<timespec> {
    time_parts(cx, time, 1_000_000_000, true).map(|(tv_sec, tv_nsec)| timespec { tv_sec, tv_nsec })
}

pub fn rb_time_timespec_new(cx: &mut Cx, time: &timespec, offset: c_int) -> Result<Value> {
    ruby::call(cx, ruby::TIME_WITH_OFFSET, &[time.tv_sec, time.tv_nsec, offset.into()].map(|it| cx.integer(it)))
}
