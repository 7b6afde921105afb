//! The methods that read a date from text. Those that start with `_` give the fields.

use lazuli_interp::builtin::Keywords;
use lazuli_interp::{Class, Cx, Hash, Result, Str, Value, methods};

use super::complete::to_date;
use super::create::to_start;
use super::moment::Date;
use super::text::standard::{self, Standard};
use super::text::{self, DEFAULT_LIMIT, Fields};
use super::{Kind, This, invalid_date};

/// The most bytes that a text may have.
fn limit(cx: &mut Cx, options: Keywords) -> Result<usize> {
    match options.0.and_then(|_| options.get(cx, "limit")) {
        None => Ok(DEFAULT_LIMIT),
        Some(Value::NIL) => Ok(usize::MAX),
        Some(limit) => Ok(cx.to_i64(limit)? as usize),
    }
}

/// Without a text, it is the first day of all.
fn create(
    cx: &mut Cx,
    class: Class,
    text: Option<Value>,
    start: Option<Value>,
    read: impl FnOnce(&mut Cx, Value) -> Result<Fields>,
) -> Result<This> {
    let kind = Kind::of(cx, class);
    let fields = text.map(|text| read(cx, text)).transpose()?;
    let start = to_start(cx, start)?;
    let date = fields.map_or(Ok(Date { start, ..Date::origin(kind) }), |fields| to_date(cx, fields, kind, start))?;
    Ok(cx.new_mutable(class, date))
}

fn guess(cx: &mut Cx, text: Value, completes_year: Option<bool>, options: Keywords) -> Result<Fields> {
    let limit = limit(cx, options)?;
    text::guess(cx, text, completes_year.unwrap_or(true), limit)
}

fn by_format(cx: &mut Cx, class: Class, text: Value, format: Option<Value>) -> Result<Option<Fields>> {
    let text = cx.to_str(text)?;
    let default = if Kind::of(cx, class) == Kind::Date { "%F" } else { "%FT%T%z" };
    let format: Str = cx.to_str(format.unwrap_or_else(|| cx.string(default).value()))?;
    text::strptime(cx, text, format)
}

fn by_standard(cx: &mut Cx, standard: Standard, text: Value, options: Keywords) -> Result<Fields> {
    if text.is_nil() {
        return Ok(Fields::default());
    }
    let limit = limit(cx, options)?;
    let text = text::checked(cx, text, limit)?;
    Ok(standard::read(cx, standard, text)?.unwrap_or_default())
}

fn fields_by(cx: &mut Cx, standard: Standard, text: Value, options: Keywords) -> Result<Hash> {
    Ok(by_standard(cx, standard, text, options)?.to_hash(cx))
}

fn date_by(
    cx: &mut Cx,
    class: Class,
    standard: Standard,
    [text, start]: [Option<Value>; 2],
    options: Keywords,
) -> Result<This> {
    create(cx, class, text, start, |cx, text| by_standard(cx, standard, text, options))
}

#[methods("Date")]
impl Readers {
    #[method("_parse", singleton)]
    fn guess_fields(cx: &mut Cx, _: Class, text: Value, completes: Option<bool>, options: Keywords) -> Result<Hash> {
        Ok(guess(cx, text, completes, options)?.to_hash(cx))
    }

    #[method(singleton)]
    fn parse(
        cx: &mut Cx,
        this: Class,
        text: Option<Value>,
        completes: Option<bool>,
        start: Option<Value>,
        options: Keywords,
    ) -> Result<This> {
        create(cx, this, text, start, |cx, text| guess(cx, text, completes, options))
    }

    #[method("_strptime", singleton)]
    fn strptime_fields(cx: &mut Cx, this: Class, text: Value, format: Option<Value>) -> Result<Option<Hash>> {
        Ok(by_format(cx, this, text, format)?.map(|fields| fields.to_hash(cx)))
    }

    #[method(singleton)]
    fn strptime(
        cx: &mut Cx,
        this: Class,
        text: Option<Value>,
        format: Option<Value>,
        start: Option<Value>,
    ) -> Result<This> {
        create(cx, this, text, start, |cx, text| by_format(cx, this, text, format)?.ok_or_else(|| invalid_date(cx)))
    }

    #[method("_iso8601", singleton)]
    fn iso8601_fields(cx: &mut Cx, _: Class, text: Value, options: Keywords) -> Result<Hash> {
        fields_by(cx, standard::ISO_8601, text, options)
    }

    #[method(singleton)]
    fn iso8601(cx: &mut Cx, this: Class, text: Option<Value>, start: Option<Value>, options: Keywords) -> Result<This> {
        date_by(cx, this, standard::ISO_8601, [text, start], options)
    }

    #[method("_rfc3339", singleton)]
    fn rfc3339_fields(cx: &mut Cx, _: Class, text: Value, options: Keywords) -> Result<Hash> {
        fields_by(cx, standard::RFC_3339, text, options)
    }

    #[method(singleton)]
    fn rfc3339(cx: &mut Cx, this: Class, text: Option<Value>, start: Option<Value>, options: Keywords) -> Result<This> {
        date_by(cx, this, standard::RFC_3339, [text, start], options)
    }

    #[method("_xmlschema", singleton)]
    fn xmlschema_fields(cx: &mut Cx, _: Class, text: Value, options: Keywords) -> Result<Hash> {
        fields_by(cx, standard::XML_SCHEMA, text, options)
    }

    #[method(singleton)]
    fn xmlschema(
        cx: &mut Cx,
        this: Class,
        text: Option<Value>,
        start: Option<Value>,
        options: Keywords,
    ) -> Result<This> {
        date_by(cx, this, standard::XML_SCHEMA, [text, start], options)
    }

    #[method("_rfc2822", "_rfc822", singleton)]
    fn rfc2822_fields(cx: &mut Cx, _: Class, text: Value, options: Keywords) -> Result<Hash> {
        fields_by(cx, standard::RFC_2822, text, options)
    }

    #[method("rfc2822", "rfc822", singleton)]
    fn rfc2822(cx: &mut Cx, this: Class, text: Option<Value>, start: Option<Value>, options: Keywords) -> Result<This> {
        date_by(cx, this, standard::RFC_2822, [text, start], options)
    }

    #[method("_httpdate", singleton)]
    fn httpdate_fields(cx: &mut Cx, _: Class, text: Value, options: Keywords) -> Result<Hash> {
        fields_by(cx, standard::HTTP, text, options)
    }

    #[method(singleton)]
    fn httpdate(
        cx: &mut Cx,
        this: Class,
        text: Option<Value>,
        start: Option<Value>,
        options: Keywords,
    ) -> Result<This> {
        date_by(cx, this, standard::HTTP, [text, start], options)
    }

    #[method("_jisx0301", singleton)]
    fn jisx0301_fields(cx: &mut Cx, _: Class, text: Value, options: Keywords) -> Result<Hash> {
        fields_by(cx, standard::JIS_X_0301, text, options)
    }

    #[method(singleton)]
    fn jisx0301(
        cx: &mut Cx,
        this: Class,
        text: Option<Value>,
        start: Option<Value>,
        options: Keywords,
    ) -> Result<This> {
        date_by(cx, this, standard::JIS_X_0301, [text, start], options)
    }
}
