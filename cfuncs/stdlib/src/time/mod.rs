//! `time`: Times from text, by the parsers of `date`, and the forms that mail and HTTP use.

mod assemble;
mod zone;

use assemble::{assemble, fill_in, shown_in};
use lazuli_cfuncs::exact;
use lazuli_cfuncs::system::time::{reading, render};
use lazuli_interp::{Block, Class, Core, Cx, Encoding, Object, Result, Str, Value, methods, raise};

use crate::date::complete::to_civil;
use crate::date::text::standard::{self, Standard};
use crate::date::text::{self, DEFAULT_LIMIT, Field, Fields};

const XML_SCHEMA: Standard = &[(&["%K-%m-%d"], "T%H:%M:%S[%N][%z]")];
/// A comment may follow the zone.
const RFC_2822: Standard = &[(&["[%a_,_]%e %b %R"], " %H_:_%M[_:_%S] %Z%*")];
const HTTP: Standard = &[(&["%a, %d %b %Y", "%A, %d-%b-%r"], " %H:%M:%S %U"), (&["%a %b %e"], " %H:%M:%S %Y")];

pub fn define(cx: &mut Cx) -> Result<()> {
    cx.define_builtins(Extensions::METHODS);
    Ok(())
}

/// `None` if it is not in that form, or no String.
fn read_standard(cx: &mut Cx, standard: Standard, text: Value) -> Result<Option<Fields>> {
    if text.is_nil() {
        return Ok(None);
    }
    let text = text.as_symbol().map_or(text, |name| cx.symbol_string(name).value());
    let text = text::checked(cx, text, usize::MAX)?;
    standard::read(cx, standard, text)
}

fn refuse<T>(cx: &mut Cx, complaint: &str, text: Value) -> Result<T> {
    raise!(cx, ArgumentError, "{complaint} {}", cx.inspect(text)?.lossy())
}

/// Lets a block turn the year that is written into the one that is meant.
fn ask_year(cx: &mut Cx, fields: &mut Fields, block: Option<Block>) -> Result<()> {
    if let Some((block, year)) = block.zip(fields.get(Field::Year)) {
        let meant = cx.yield_to(block, &[year])?;
        fields.set(Field::Year, cx.to_integer(meant)?);
    }
    Ok(())
}

fn complete(cx: &mut Cx, class: Class, text: Value, mut fields: Fields, now: Option<Value>) -> Result<Value> {
    if !fill_in(cx, class, &mut fields, now)? {
        return refuse(cx, "no time information in", text);
    }
    assemble(cx, class, &fields)
}

/// Turns a week and a day in it into a date. For a commercial week, CRuby drops the time and the zone.
fn by_weeks(cx: &mut Cx, class: Class, mut fields: Fields, now: Option<Value>) -> Result<Fields> {
    let has_any = |wanted: [Field; 2]| wanted.iter().any(|&field| fields.has(field));
    let has_day = fields.has(Field::Month) && fields.has(Field::DayOfMonth);
    let is_commercial = fields.has(Field::CommercialYear) && !fields.has(Field::Year)
        || has_any([Field::CommercialWeek, Field::CommercialDay]) && !has_day;
    let is_numbered = has_any([Field::SundayWeek, Field::MondayWeek]) && !has_any([Field::Month, Field::DayOfYear]);
    if !is_commercial && !is_numbered {
        return Ok(fields);
    }
    if !is_commercial && !fields.has(Field::Year) {
        let now = now.and_then(Value::non_nil).map_or_else(|| cx.call(class.value(), "now", &[]), Ok)?;
        let year = cx.call(now, "year", &[])?;
        fields.set(Field::Year, cx.to_integer(year)?);
    }
    let civil = to_civil(cx, fields)?;
    let mut dated = if is_commercial { Fields::default() } else { fields };
    for (field, value) in [Field::Year, Field::Month, Field::DayOfMonth].into_iter().zip(civil) {
        dated.set(field, value);
    }
    Ok(dated)
}

#[methods("Time")]
impl Extensions {
    #[method(singleton)]
    fn parse(cx: &mut Cx, this: Class, text: Value, now: Option<Value>, block: Option<Block>) -> Result<Value> {
        let mut fields = text::guess(cx, text, block.is_none(), DEFAULT_LIMIT)?;
        ask_year(cx, &mut fields, block)?;
        complete(cx, this, text, fields, now)
    }

    #[method(singleton)]
    fn strptime(
        cx: &mut Cx,
        this: Class,
        text: Str,
        format: Str,
        now: Option<Value>,
        block: Option<Block>,
    ) -> Result<Value> {
        let Some(mut fields) = text::strptime(cx, text, format)? else {
            raise!(cx, ArgumentError, "invalid date or strptime format - '{}' '{}'", text.lossy(), format.lossy());
        };
        if let Some(seconds) = fields.get(Field::Seconds) {
            let (whole, fraction) = (exact::multiply(cx, seconds, 1_000_000_000)?, fields.nanoseconds(cx)?);
            let is_negative = exact::to_big(exact::split(cx, whole)?.0) < 0.into();
            let total =
                if is_negative { exact::subtract(cx, whole, fraction)? } else { exact::add(cx, whole, fraction)? };
            let (whole, finer) = exact::split(cx, total)?;
            let (seconds, nanoseconds) = exact::div_mod(cx, whole, 1_000_000_000);
            let nanoseconds = exact::add(cx, Value::fixnum(nanoseconds), finer)?;
            let zone = zone::of(cx, &fields)?;
            return shown_in(cx, this, seconds, nanoseconds, zone);
        }
        ask_year(cx, &mut fields, block)?;
        let fields = by_weeks(cx, this, fields, now)?;
        complete(cx, this, text.value(), fields, now)
    }

    #[method("xmlschema", "iso8601", singleton)]
    fn xmlschema(cx: &mut Cx, this: Class, text: Value) -> Result<Value> {
        match read_standard(cx, XML_SCHEMA, text)? {
            Some(fields) => assemble(cx, this, &fields),
            None => refuse(cx, "invalid xmlschema format:", text),
        }
    }

    #[method("rfc2822", "rfc822", singleton)]
    fn from_rfc2822(cx: &mut Cx, this: Class, text: Value) -> Result<Value> {
        match read_standard(cx, RFC_2822, text)? {
            Some(fields) => assemble(cx, this, &fields),
            None => refuse(cx, "not RFC 2822 compliant date:", text),
        }
    }

    #[method("httpdate", singleton)]
    fn from_httpdate(cx: &mut Cx, this: Class, text: Value) -> Result<Value> {
        let Some(mut fields) = read_standard(cx, HTTP, text)? else {
            return refuse(cx, "not RFC 2616 compliant date:", text);
        };
        fields.set(Field::Zone, cx.string("UTC").value());
        assemble(cx, this, &fields)
    }

    #[method(singleton)]
    fn zone_offset(cx: &mut Cx, this: Class, name: Str, year: Option<Value>) -> Result<Option<i64>> {
        let year = match year {
            Some(year) => year,
            None => cx.call(this.value(), "now", &[]).and_then(|now| cx.call(now, "year", &[]))?,
        };
        zone::offset(cx, name, year)
    }

    #[method("names_utc?", singleton, primitive)]
    fn names_utc(cx: &mut Cx, _: Value, name: Str) -> bool {
        zone::is_utc(name.as_bytes(cx))
    }

    #[method("rfc2822", "rfc822")]
    fn rfc2822(cx: &mut Cx, this: Object) -> Result<Str> {
        let time = reading(cx, this)?;
        let format = if time.is_utc { "%a, %d %b %Y %T -0000" } else { "%a, %d %b %Y %T %z" };
        render(cx, format.as_bytes(), &time, Encoding::UTF_8)
    }

    #[method]
    fn httpdate(cx: &mut Cx, this: Value) -> Result<Str> {
        let utc = cx.call_original(this, "getutc", &[])?;
        let Some(utc) = utc.as_object() else { return Err(cx.error(Core::TypeError, "uninitialized Time")) };
        let time = reading(cx, utc)?;
        render(cx, b"%a, %d %b %Y %T GMT", &time, Encoding::UTF_8)
    }
}
