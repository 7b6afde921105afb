//! Writing a Time as text.

use lazuli_interp::{Cx, Encoding, Object, Result, Str, Validity, Value, methods, raise};
use lazuli_text::calendar::Civil;
use lazuli_text::{ErrorClass, strftime};

use super::{field, names, reading};
use crate::system::errno;
use crate::text::to_i32;

pub fn check_format(cx: &mut Cx, format: Str) -> Result<()> {
    if !format.encoding().is_ascii_compatible() {
        raise!(cx, ArgumentError, "format should have ASCII compatible encoding");
    }
    Ok(())
}

/// `strftime`, within the host's limits.
pub fn render(cx: &mut Cx, format: &[u8], time: &strftime::Time, encoding: Encoding) -> Result<Str> {
    let (mut text, mut room) = (Vec::with_capacity(64), Ok(()));
    let mut has_room_for = |bytes| {
        room = cx.check_halt().and_then(|()| cx.check_allocation(bytes));
        room.is_ok()
    };
    let outcome = strftime::strftime(format, time, &mut has_room_for, &mut text);
    room?;
    let shown = || String::from_utf8_lossy(format);
    match outcome.map_err(|failure| failure.class) {
        Ok(()) => cx.check_allocation(text.len()).map(|()| cx.string_in(&text, encoding)),
        Err(ErrorClass::Range) => Err(errno::error(cx, libc::ERANGE, &format!(" - {}", shown()))),
        Err(ErrorClass::NoMemory) => Err(cx.out_of_memory()),
        Err(_) => raise!(cx, ArgumentError, "invalid format: {}", shown()),
    }
}

/// The forms of ISO 8601 for years of four digits. They are written so often that they do without a format.
pub struct Stamp {
    bytes: [u8; 35],
    len: usize,
}

impl Stamp {
    /// `%F`.
    #[inline(always)]
    pub fn date(time: &strftime::Time) -> Option<Stamp> {
        let Civil { year, month, day } = time.calendar.civil(time.day);
        if !(0..10_000).contains(&year) || time.cycles.is_some() {
            return None;
        }
        let mut stamp = Stamp { bytes: *b"0000-00-00T00:00:00.000000000+00:00", len: 10 };
        stamp.put_pair(0, year as u32 / 100);
        stamp.put_pair(2, year as u32 % 100);
        stamp.put_pair(5, month as u32);
        stamp.put_pair(8, day as u32);
        Some(stamp)
    }

    /// `%FT%T.%N%:z`, with up to nine digits of the fraction, and with `Z` for UTC.
    #[inline(always)]
    pub fn date_time(time: &strftime::Time, digits: usize) -> Option<Stamp> {
        let mut stamp = Stamp::date(time).filter(|_| digits <= 9)?;
        stamp.put_pair(11, time.second / 3600);
        stamp.put_pair(14, time.second / 60 % 60);
        stamp.put_pair(17, time.second % 60);
        if digits > 0 {
            stamp.put_pair(20, time.nanosecond / 10_000_000);
            stamp.put_pair(22, time.nanosecond / 100_000 % 100);
            stamp.put_pair(24, time.nanosecond / 1000 % 100);
            stamp.put_pair(26, time.nanosecond / 10 % 100);
            stamp.put_pair(28, time.nanosecond % 10 * 10);
        }
        let zone = if digits > 0 { 20 + digits } else { 19 };
        if time.is_utc {
            (stamp.bytes[zone], stamp.len) = (b'Z', zone + 1);
        } else {
            let minutes = time.utc_offset.unsigned_abs() / 60;
            stamp.bytes[zone] = if time.utc_offset < 0 { b'-' } else { b'+' };
            stamp.put_pair(zone + 1, minutes / 60);
            stamp.bytes[zone + 3] = b':';
            stamp.put_pair(zone + 4, minutes % 60);
            stamp.len = zone + 6;
        }
        Some(stamp)
    }

    #[inline(always)]
    fn put_pair(&mut self, at: usize, number: u32) {
        self.bytes[at] = b'0' + (number / 10) as u8;
        self.bytes[at + 1] = b'0' + (number % 10) as u8;
    }

    #[inline]
    pub fn to_str(&self, cx: &Cx, encoding: Encoding) -> Str {
        let text = cx.string_in(&self.bytes[..self.len], encoding);
        text.set_validity(Validity::Ascii);
        text
    }
}

fn render_ascii(cx: &mut Cx, format: &str, time: &strftime::Time) -> Result<Str> {
    render(cx, format.as_bytes(), time, Encoding::US_ASCII)
}

#[methods("Time")]
impl Formatting {
    #[method]
    fn strftime(cx: &mut Cx, this: Object, format: Str) -> Result<Str> {
        check_format(cx, format)?;
        let (time, pattern) = (reading(cx, this)?, format.snapshot(cx));
        let name = if this.field(field::KIND) != names(cx).custom.get() {
            this.field(field::ZONE)
        } else if pattern.contains(&b'Z') {
            cx.call_original(this.value(), "abbreviation", &[])?
        } else {
            Value::NIL
        };
        let name = name.as_str().map(|name| name.snapshot(cx));
        let time = strftime::Time { zone: name.as_deref().unwrap_or_default(), ..time };
        render(cx, &pattern, &time, format.encoding())
    }

    #[method]
    fn to_s(cx: &mut Cx, this: Object) -> Result<Str> {
        let time = reading(cx, this)?;
        render_ascii(cx, if time.is_utc { "%Y-%m-%d %H:%M:%S UTC" } else { "%Y-%m-%d %H:%M:%S %z" }, &time)
    }

    #[method("ctime", "asctime")]
    fn ctime(cx: &mut Cx, this: Object) -> Result<Str> {
        let time = reading(cx, this)?;
        render_ascii(cx, "%c", &time)
    }

    #[method]
    fn inspect(cx: &mut Cx, this: Object) -> Result<Str> {
        let time = reading(cx, this)?;
        let fraction = if time.finer.is_some() {
            let exact = cx.call_original(this.value(), "subsec", &[])?;
            format!(" {}", cx.to_s(exact)?.lossy())
        } else {
            format!(".{:09}", time.nanosecond).trim_end_matches('0').trim_end_matches('.').to_owned()
        };
        let zone = match time.utc_offset.abs() % 60 {
            _ if time.is_utc => "UTC".to_owned(),
            0 => "%z".to_owned(),
            seconds => format!("%z{seconds:02}"),
        };
        render_ascii(cx, &format!("%Y-%m-%d %H:%M:%S{fraction} {zone}"), &time)
    }

    #[method("xmlschema", "iso8601")]
    fn xmlschema(cx: &mut Cx, this: Object, digits: Option<Value>) -> Result<Str> {
        let digits = digits.map_or(Ok(0), |digits| to_i32(cx, digits))?.max(0) as usize;
        let time = reading(cx, this)?;
        if let Some(stamp) = Stamp::date_time(&time, digits) {
            return Ok(stamp.to_str(cx, Encoding::US_ASCII));
        }
        let fraction = if digits > 0 { format!(".%{digits}N") } else { String::new() };
        render_ascii(cx, &format!("%Y-%m-%dT%H:%M:%S{fraction}{}", if time.is_utc { "Z" } else { "%:z" }), &time)
    }
}
