//! `Integer()` and `Float()`, and the reading of Rationals and Complexes from text.

use lazuli_interp::builtin::Keywords;
use lazuli_interp::{Core, Cx, Result, Str, Value, methods, raise, sym};
use lazuli_text::Pace;
use lazuli_text::parse::{self, Radix};

use super::{Number, exact};

/// Gives nil in place of an error if the keywords say `exception: false`. It tells `convert`, which may spare itself
/// the raising.
fn leniently(cx: &mut Cx, keywords: Keywords, convert: impl FnOnce(&mut Cx, bool) -> Result<Value>) -> Result<Value> {
    match if keywords.0.is_some() { keywords.only(cx, ["exception"])? } else { [None] } {
        [None | Some(Value::TRUE)] => convert(cx, false),
        [Some(Value::FALSE)] => {
            convert(cx, true).or_else(|thrown| cx.rescue(thrown, Core::StandardError).map(|_| Value::NIL))
        }
        [Some(other)] => {
            raise!(cx, ArgumentError, "expected true or false as exception: {}", cx.inspect(other)?.lossy())
        }
    }
}

fn check_ascii_compatible(cx: &mut Cx, text: Str) -> Result<()> {
    if !text.encoding().is_ascii_compatible() {
        raise!(cx, CompatibilityError, "ASCII incompatible encoding: {}", text.encoding().name());
    }
    Ok(())
}

/// What `parser` makes of a text, within the host's limits.
fn parse_text<T>(cx: &mut Cx, text: Str, parser: impl FnOnce(&[u8], Pace) -> T) -> Result<T> {
    check_ascii_compatible(cx, text)?;
    let parsed = parser(text.as_bytes(cx), cx.pace());
    cx.paced(|_| parsed)
}

fn invalid_value<T>(cx: &mut Cx, function: &str, text: Str) -> Result<T> {
    if text.as_bytes(cx).contains(&0) {
        let subject = if function == "Float" { "string for Float" } else { "string" };
        raise!(cx, ArgumentError, "{subject} contains null byte");
    }
    raise!(cx, ArgumentError, "invalid value for {function}(): {}", cx.inspect(text.value())?.lossy())
}

pub fn parsed_integer(cx: &Cx, integer: parse::Integer) -> Value {
    match integer {
        parse::Integer::Small(small) => cx.integer(small),
        parse::Integer::Big(big) => cx.big_integer(big),
    }
}

pub fn parsed_rational(cx: &mut Cx, parsed: parse::Rational) -> Result<Value> {
    let terms = [cx.big_integer(parsed.numerator), cx.big_integer(parsed.denominator), cx.integer(parsed.exponent)];
    cx.call_original(cx.core(Core::Rational).value(), "from_decimal", &terms)
}

fn parsed_real(cx: &mut Cx, real: parse::Real) -> Result<Value> {
    match real {
        parse::Real::Integer(integer) => Ok(parsed_integer(cx, integer)),
        parse::Real::Float(float) => Ok(cx.float(float)),
        parse::Real::Rational(rational) => parsed_rational(cx, rational),
    }
}

pub fn parsed_complex(cx: &mut Cx, parsed: parse::Complex) -> Result<Value> {
    let (constructor, first, second) = match parsed {
        parse::Complex::Rectangular(real, imaginary) => ("from_parts", real, imaginary),
        parse::Complex::Polar(length, angle) => ("polar", length, angle),
    };
    let parts = [parsed_real(cx, first)?, parsed_real(cx, second)?];
    cx.call_original(cx.core(Core::Complex).value(), constructor, &parts)
}

fn integer_from_text(cx: &mut Cx, text: Str, radix: Radix, is_lenient: bool) -> Result<Value> {
    match parse_text(cx, text, |bytes, pace| parse::strict_integer(bytes, radix, pace))? {
        Some(integer) => Ok(parsed_integer(cx, integer)),
        None if is_lenient => Ok(Value::NIL),
        None => invalid_value(cx, "Integer", text),
    }
}

/// `Integer(value)`, for what is not a String.
fn explicit_integer(cx: &mut Cx, value: Value) -> Result<Value> {
    match Number::of(value) {
        Some(Number::Float(float)) => return cx.float_to_integer(float),
        Some(_) => return Ok(value),
        _ if value.is_nil() => raise!(cx, TypeError, "can't convert nil into Integer"),
        _ => {}
    }
    match cx.try_call(value, sym::TO_INT, &[]) {
        Ok(Some(integer)) if integer.is_integer() => return Ok(integer),
        Ok(_) => {}
        Err(thrown) => _ = cx.rescue(thrown, Core::Exception)?,
    }
    match cx.try_to_str(value)? {
        Some(text) => integer_from_text(cx, text, Radix::LITERAL, false),
        None => cx.convert(value, "Integer", "to_i", |it| it.is_integer().then_some(it)),
    }
}

/// `Float(value)`.
fn explicit_float(cx: &mut Cx, value: Value) -> Result<f64> {
    if let Some(number) = Number::of(value) {
        return Ok(number.float());
    }
    if matches!(value, Value::NIL | Value::TRUE | Value::FALSE) {
        raise!(cx, TypeError, "can't convert {value:?} into Float");
    }
    match cx.try_to_str(value)? {
        Some(text) => parse_text(cx, text, |bytes, _| parse::strict_float(bytes))?
            .map_or_else(|| invalid_value(cx, "Float", text), Ok),
        None => cx.convert(value, "Float", sym::TO_F, Value::as_float),
    }
}

#[methods("Kernel")]
impl Conversions {
    #[method("Integer", module_function)]
    fn integer(cx: &mut Cx, _: Value, value: Value, base: Option<Value>, keywords: Keywords) -> Result<Value> {
        let base = base.and_then(Value::non_nil).map(|base| cx.to_i64(base)).transpose()?;
        leniently(cx, keywords, |cx, is_lenient| {
            let Some(base) = base.filter(|&base| base != 0) else {
                return match value.as_str() {
                    Some(text) => integer_from_text(cx, text, Radix::LITERAL, is_lenient),
                    None if is_lenient && value.is_nil() => Ok(value),
                    None => explicit_integer(cx, value),
                };
            };
            let Some(text) = cx.try_to_str(value)? else {
                raise!(cx, ArgumentError, "base specified for non string value");
            };
            let radix = Radix::new(base).map_err(|error| cx.error(Core::ArgumentError, error.message))?;
            integer_from_text(cx, text, radix, is_lenient)
        })
    }

    #[method("Float", module_function)]
    fn float(cx: &mut Cx, _: Value, value: Value, keywords: Keywords) -> Result<Value> {
        leniently(cx, keywords, |cx, is_lenient| match value.as_str() {
            _ if value.as_float().is_some() || is_lenient && value.is_nil() => Ok(value),
            Some(text) if is_lenient => {
                let parsed = parse_text(cx, text, |bytes, _| parse::strict_float(bytes))?;
                Ok(parsed.map_or(Value::NIL, |float| cx.float(float)))
            }
            _ => explicit_float(cx, value).map(|float| cx.float(float)),
        })
    }

    #[method("Rational", module_function)]
    fn rational(cx: &mut Cx, _: Value, top: Value, bottom: Option<Value>, keywords: Keywords) -> Result<Value> {
        let terms = [top, bottom.unwrap_or(Value::fixnum(1)), Value::bool(bottom.is_some())];
        let class = cx.core(Core::Rational).value();
        leniently(cx, keywords, |cx, _| cx.call_original(class, "explicit", &terms))
    }

    #[fast_path(rational, pure)]
    fn small_rational(cx: &Cx, _: Value, top: i64, bottom: i64) -> Option<Value> {
        (bottom != 0).then(|| exact::ratio(cx, top * bottom.signum(), bottom.abs()))
    }

    #[method("Complex", module_function, intrinsic = NewComplex)]
    fn complex(cx: &mut Cx, _: Value, real: Value, imaginary: Option<Value>, keywords: Keywords) -> Result<Value> {
        let parts = [real, imaginary.unwrap_or(Value::fixnum(0)), Value::bool(imaginary.is_some())];
        let class = cx.core(Core::Complex).value();
        // These two mistakes raise even with `exception: false`.
        real.as_str().map(|text| check_ascii_compatible(cx, text)).transpose()?;
        let is_foreign = !cx.is_a(real, Core::Numeric) && real.as_str().is_none() && !real.is_nil();
        if is_foreign && imaginary.is_some_and(|part| cx.is_a(part, Core::Numeric)) {
            raise!(cx, TypeError, "not a real");
        }
        leniently(cx, keywords, |cx, _| cx.call_original(class, "explicit", &parts))
    }

    #[method(singleton, primitive)]
    fn parse_rational(cx: &mut Cx, _: Value, text: Str) -> Result<Value> {
        match parse_text(cx, text, parse::strict_rational)? {
            Some(parsed) => parsed_rational(cx, parsed),
            None => invalid_value(cx, "convert", text),
        }
    }

    #[method(singleton, primitive)]
    fn parse_complex(cx: &mut Cx, _: Value, text: Str) -> Result<Value> {
        match parse_text(cx, text, parse::strict_complex)? {
            Some(parsed) => parsed_complex(cx, parsed),
            None => invalid_value(cx, "convert", text),
        }
    }
}
