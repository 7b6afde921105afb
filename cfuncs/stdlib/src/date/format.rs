//! Writing a date as text.

use lazuli_cfuncs::exact;
use lazuli_cfuncs::system::time::{Stamp, check_format, render};
use lazuli_interp::{Cx, Encoding, Result, Str, methods};
use lazuli_text::strftime::{self, Dialect};

use super::This;
use super::attributes::zone_name;
use super::moment::{Date, SECOND, ZERO};
use super::text::ERAS;

#[inline]
fn reading<'a>(date: &Date, zone: &'a [u8]) -> strftime::Time<'a> {
    strftime::Time {
        dialect: Dialect::Date,
        calendar: date.calendar(),
        day: date.day.twin,
        cycles: (date.day.cycles != ZERO).then(|| exact::to_big(date.day.cycles)),
        second: (date.time / SECOND) as u32,
        nanosecond: (date.time % SECOND) as u32,
        finer: exact::parts(date.finer).map(|(top, bottom)| (exact::to_big(top), exact::to_big(bottom))),
        utc_offset: date.offset,
        is_utc: false,
        zone,
    }
}

fn ascii(cx: &mut Cx, date: Date, format: &str) -> Result<Str> {
    render(cx, format.as_bytes(), &reading(&date, &zone_name(date.offset)), Encoding::US_ASCII)
}

fn strftime(cx: &mut Cx, date: Date, format: Str) -> Result<Str> {
    check_format(cx, format)?;
    if format.is_empty() {
        return cx
            .warn_if_verbose("strftime called with empty format string")
            .map(|()| cx.string_in(b"", Encoding::US_ASCII));
    }
    let pattern = format.snapshot(cx);
    render(cx, &pattern, &reading(&date, &zone_name(date.offset)), format.encoding())
}

/// The format for the day by its Japanese era, or by ISO 8601 before those.
fn era_format(cx: &mut Cx, date: Date) -> Result<String> {
    let number = exact::to_big(date.day.number(cx)?);
    let Some(era) = ERAS.iter().rfind(|era| number >= era.first_day.into()) else { return Ok("%F".into()) };
    let year = exact::to_big(date.full_year(cx, date.civil().year)?) - era.year_zero;
    Ok(format!("{}{year:02}.%m.%d", char::from(era.letter)))
}

fn clock_format(digits: Option<i64>) -> String {
    match digits {
        Some(digits @ 1..) => format!("T%H:%M:%S.%{digits}N%:z"),
        _ => "T%H:%M:%S%:z".into(),
    }
}

#[methods("Date")]
impl DateFormats {
    #[method]
    fn strftime(cx: &mut Cx, this: This, format: Option<Str>) -> Result<Str> {
        match format {
            Some(format) => strftime(cx, *this.read(cx), format),
            None => Self::to_s(cx, this),
        }
    }

    #[method("to_s")]
    #[method("iso8601", "xmlschema")]
    fn to_s(cx: &mut Cx, this: This) -> Result<Str> {
        match Stamp::date(&reading(this.read(cx), b"")) {
            Some(stamp) => Ok(stamp.to_str(cx, Encoding::US_ASCII)),
            None => ascii(cx, *this.read(cx), "%Y-%m-%d"),
        }
    }

    #[method]
    fn rfc3339(cx: &mut Cx, this: This) -> Result<Str> {
        DateTimeFormats::iso8601(cx, this, None)
    }

    #[method("rfc2822", "rfc822")]
    fn rfc2822(cx: &mut Cx, this: This) -> Result<Str> {
        ascii(cx, *this.read(cx), "%a, %-d %b %Y %T %z")
    }

    #[method]
    fn httpdate(cx: &mut Cx, this: This) -> Result<Str> {
        let utc = this.read(cx).with_offset(cx, 0)?;
        ascii(cx, utc, "%a, %d %b %Y %T GMT")
    }

    #[method("ctime", "asctime")]
    fn ctime(cx: &mut Cx, this: This) -> Result<Str> {
        ascii(cx, *this.read(cx), "%a %b %e %H:%M:%S %Y")
    }

    #[method]
    fn jisx0301(cx: &mut Cx, this: This) -> Result<Str> {
        let format = era_format(cx, *this.read(cx))?;
        ascii(cx, *this.read(cx), &format)
    }

    #[method]
    fn inspect(cx: &mut Cx, this: This) -> Result<Str> {
        let date = *this.read(cx);
        let utc = date.with_offset(cx, 0)?;
        let (number, nanoseconds) = (utc.day.number(cx)?, utc.time_within(cx, SECOND)?);
        let (class, shown) = (cx.type_name(this.value()), cx.to_s(this.value())?.lossy());
        let (number, nanoseconds) = (cx.inspect(number)?.lossy(), cx.inspect(nanoseconds)?.lossy());
        let (seconds, start) = (utc.time / SECOND, format!("{:.0}", date.start).replace("inf", "Inf"));
        let text = format!("#<{class}: {shown} (({number}j,{seconds}s,{nanoseconds}n),{:+}s,{start}j)>", date.offset);
        Ok(cx.string_in(text.as_bytes(), if text.is_ascii() { Encoding::US_ASCII } else { Encoding::UTF_8 }))
    }
}

#[methods("DateTime")]
impl DateTimeFormats {
    #[method]
    fn strftime(cx: &mut Cx, this: This, format: Option<Str>) -> Result<Str> {
        match format {
            Some(format) => strftime(cx, *this.read(cx), format),
            None => Self::to_s(cx, this),
        }
    }

    #[method]
    fn to_s(cx: &mut Cx, this: This) -> Result<Str> {
        Self::iso8601(cx, this, None)
    }

    #[method("iso8601", "xmlschema", "rfc3339")]
    fn iso8601(cx: &mut Cx, this: This, digits: Option<i64>) -> Result<Str> {
        match Stamp::date_time(&reading(this.read(cx), b""), digits.unwrap_or(0).max(0) as usize) {
            Some(stamp) => Ok(stamp.to_str(cx, Encoding::US_ASCII)),
            None => ascii(cx, *this.read(cx), &format!("%Y-%m-%d{}", clock_format(digits))),
        }
    }

    #[method]
    fn jisx0301(cx: &mut Cx, this: This, digits: Option<i64>) -> Result<Str> {
        let format = era_format(cx, *this.read(cx))? + &clock_format(digits);
        ascii(cx, *this.read(cx), &format)
    }
}
