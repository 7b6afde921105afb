//! The zones that Time knows by name: those of RFC 2822, and the system's own. Any other name is ignored.

use lazuli_cfuncs::system::time::{local_zone, wall_seconds};
use lazuli_interp::{Cx, Result, Str, Value};

use crate::date::text::{Field, Fields, zone};

/// What the zone in a text comes to.
#[derive(Clone, Copy)]
pub enum Written {
    /// There is none, or it is unknown.
    Local,
    Utc,
    Offset(i64),
}

const NAMES: [&str; 11] = ["ut", "utc", "gmt", "est", "edt", "cst", "cdt", "mst", "mdt", "pst", "pdt"];

/// `+09`, `+0930` or `+09:30`, and with seconds.
fn numeric(name: &[u8]) -> Option<i64> {
    let pair = |tens: u8, units: u8| {
        (tens.is_ascii_digit() && units.is_ascii_digit()).then(|| i64::from((tens - b'0') * 10 + (units - b'0')))
    };
    let [sign @ (b'+' | b'-'), a, b, ref rest @ ..] = *name else { return None };
    let smaller = match *rest {
        [] => 0,
        [c, d] | [b':', c, d] => pair(c, d)? * 60,
        [c, d, e, f] | [b':', c, d, b':', e, f] => pair(c, d)? * 60 + pair(e, f)?,
        _ => return None,
    };
    Some((pair(a, b)? * 3600 + smaller) * if sign == b'-' { -1 } else { 1 })
}

/// `Time.zone_offset`. The system's abbreviations are those of the winter and the summer of `year`.
pub fn offset(cx: &mut Cx, name: Str, year: Value) -> Result<Option<i64>> {
    let text = name.as_bytes(cx);
    if let Some(offset) = numeric(text) {
        return Ok(Some(offset));
    }
    if text.len() == 1 || NAMES.iter().any(|known| text.eq_ignore_ascii_case(known.as_bytes())) {
        return Ok(zone::offset(cx, text).as_fixnum().filter(|_| text[0].is_ascii_alphabetic()));
    }
    for month in [1, 7] {
        let Some(seconds) = year.as_fixnum().and_then(|year| wall_seconds([year, month, 1, 0, 0, 0])) else { break };
        let local = local_zone(cx, seconds)?;
        if local.name.as_str().is_some_and(|own| own.as_bytes(cx).eq_ignore_ascii_case(name.as_bytes(cx))) {
            return Ok(Some(local.offset));
        }
    }
    Ok(None)
}

/// `-00:00` says that the local offset is unknown, so it is UTC, while `+00:00` and `GMT` are offsets like any other.
pub fn is_utc(name: &[u8]) -> bool {
    ["z", "ut", "utc", "-00:00", "-0000", "-00"].iter().any(|utc| name.eq_ignore_ascii_case(utc.as_bytes()))
}

pub fn of(cx: &mut Cx, fields: &Fields) -> Result<Written> {
    let Some(name) = fields.get(Field::Zone).and_then(Value::as_str) else { return Ok(Written::Local) };
    if is_utc(name.as_bytes(cx)) {
        return Ok(Written::Utc);
    }
    let year = fields.get(Field::Year).unwrap_or(Value::fixnum(1970));
    Ok(offset(cx, name, year)?.map_or(Written::Local, Written::Offset))
}
