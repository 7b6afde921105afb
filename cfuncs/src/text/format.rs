//! `Kernel#format` and `String#%`: fetching and converting what each directive shows.

use lazuli_interp::{Core, Cx, Encoding, Hash, Result, Str, Validity, Value, methods, raise, sym};
use lazuli_text::big::BigInt;
use lazuli_text::sprintf::{Argument, Conversion, Directive, Parser, Piece, Spec};

use super::OrRaise;
use super::checks::{check_ascii_compatible, quoting, to_i32};

/// Room for what a number needs besides its width and precision.
const FLOAT_DIGITS: usize = 330;

struct Formatter<'a> {
    args: &'a [Value],
    /// The one argument as a Hash, once a directive has named a key.
    named: Option<Hash>,
    template_encoding: Encoding,
    encoding: Encoding,
    out: Vec<u8>,
}

pub fn format(cx: &mut Cx, template: Str, args: &[Value]) -> Result<Str> {
    check_ascii_compatible(cx, template)?;
    // A conversion may write to the template.
    let (source, encoding) = (template.snapshot(cx), template.encoding());
    let out = Vec::with_capacity(template.len() + 2 * FLOAT_DIGITS);
    let mut formatter = Formatter { args, named: None, template_encoding: encoding, encoding, out };
    let mut parser = Parser::new(&source);
    for piece in &mut parser {
        match piece.or_raise(cx).map_err(|thrown| quoting(cx, thrown, encoding))? {
            Piece::Text(text) => {
                if formatter.encoding != encoding && !text.is_ascii() {
                    formatter.admit(cx, cx.string_in(text, encoding))?;
                }
                formatter.out.extend_from_slice(text);
            }
            Piece::Directive(directive) => formatter.directive(cx, directive)?,
        }
    }
    let is_one_hash = matches!(args, [only] if only.as_hash().is_some());
    if parser.arguments_taken().is_some_and(|taken| taken < args.len()) && !is_one_hash {
        if cx.global("$DEBUG")?.is_truthy() {
            raise!(cx, ArgumentError, "too many arguments for format string");
        }
        cx.warn_if_verbose("too many arguments for format string")?;
    }
    cx.check_allocation(formatter.out.len())?;
    Ok(cx.string_in(&formatter.out, formatter.encoding))
}

pub fn big(integer: Value) -> BigInt {
    integer.as_bignum().cloned().unwrap_or_else(|| integer.as_fixnum().unwrap_or_default().into())
}

/// Calls `Integer()` or `Float()`.
fn coerce(cx: &mut Cx, function: &str, value: Value) -> Result<Value> {
    cx.call_original(cx.core(Core::Kernel).value(), function, &[value])
}

impl Formatter<'_> {
    fn positional(&self, cx: &mut Cx, index: usize) -> Result<Value> {
        self.args.get(index).copied().ok_or_else(|| cx.error(Core::ArgumentError, "too few arguments"))
    }

    fn small(&self, cx: &mut Cx, index: usize) -> Result<i32> {
        let value = self.positional(cx, index)?;
        to_i32(cx, value)
    }

    fn named(&mut self, cx: &mut Cx, name: &[u8], is_braced: bool) -> Result<Value> {
        if let (None, &[only]) = (self.named, self.args) {
            self.named = cx.try_to_hash(only)?;
        }
        let Some(hash) = self.named else { raise!(cx, ArgumentError, "one hash required") };
        let key = cx.intern_in(name, self.template_encoding).value();
        if let Some(value) = hash.get(cx, key)? {
            return Ok(value);
        }
        cx.call(hash.value(), sym::DEFAULT, &[key])?.non_nil().ok_or_else(|| {
            let (open, close) = if is_braced { ("key{", "} not found") } else { ("key<", "> not found") };
            let message = [open.as_bytes(), name, close.as_bytes()].concat();
            let thrown = cx.error_with(Core::KeyError, message, &[("receiver", hash.value()), ("key", key)]);
            quoting(cx, thrown, self.template_encoding)
        })
    }

    fn directive(&mut self, cx: &mut Cx, directive: Directive) -> Result<()> {
        let mut spec = directive.spec;
        if let Some(index) = directive.width_from {
            spec.set_width(self.small(cx, index)?).or_raise(cx)?;
        }
        if let Some(index) = directive.precision_from {
            spec.set_precision(self.small(cx, index)?);
        }
        let value = match directive.value {
            Argument::Index(index) => self.positional(cx, index)?,
            Argument::Name { name, is_braced } => self.named(cx, name, is_braced)?,
        };
        let is_text = matches!(directive.conversion, Conversion::String | Conversion::Inspect | Conversion::Char);
        let precision = spec.precision.filter(|_| !is_text).unwrap_or(0);
        cx.check_halt()?;
        // Decimals are written on their own first, and then copied.
        cx.check_allocation(self.out.len() + spec.width + 2 * precision)?;
        if self.out.try_reserve(spec.width + precision + FLOAT_DIGITS).is_err() {
            raise!(cx, NoMemoryError, "failed to allocate memory");
        }
        match directive.conversion {
            Conversion::Integer => self.integer(cx, spec, value),
            Conversion::Fixed if value.is_integer() || cx.is_a(value, Core::Rational) => self.exact(cx, spec, value),
            Conversion::Fixed | Conversion::Float => {
                let value = if value.as_float().is_some() { value } else { coerce(cx, "Float", value)? };
                spec.write_float(cx.to_f64(value)?, &mut self.out);
                Ok(())
            }
            Conversion::Char => self.char(cx, spec, value),
            Conversion::String => cx.to_s(value).and_then(|text| self.text(cx, spec, text)),
            Conversion::Inspect => cx.inspect(value).and_then(|text| self.text(cx, spec, text)),
        }
    }

    fn integer(&mut self, cx: &mut Cx, spec: Spec, value: Value) -> Result<()> {
        let integer = match value.as_float() {
            Some(number) => cx.float_to_integer(number)?,
            None if value.is_integer() => value,
            None => coerce(cx, "Integer", value)?,
        };
        match integer.as_fixnum() {
            Some(small) => spec.write_integer(small, &mut self.out),
            None => cx.paced(|pace| spec.write_big_integer(&big(integer), pace, &mut self.out))?,
        }
        Ok(())
    }

    fn exact(&mut self, cx: &mut Cx, spec: Spec, value: Value) -> Result<()> {
        let (numerator, denominator) = match value.is_integer() {
            true => (value, Value::fixnum(1)),
            false => (cx.call_original(value, "numerator", &[])?, cx.call_original(value, "denominator", &[])?),
        };
        cx.paced(|pace| spec.write_rational(&big(numerator), &big(denominator), pace, &mut self.out))
    }

    fn char(&mut self, cx: &mut Cx, spec: Spec, value: Value) -> Result<()> {
        if let Some(text) = cx.try_to_str(value)? {
            return self.text(cx, Spec { precision: Some(1), ..spec }, text);
        }
        let Ok(code) = u32::try_from(to_i32(cx, value)?) else { raise!(cx, ArgumentError, "invalid character") };
        let mut bytes = Vec::new();
        if self.encoding == Encoding::US_ASCII && (0x80..0x100).contains(&code) {
            self.encoding = Encoding::BINARY;
        }
        match self.encoding.encode(code, &mut bytes) {
            true => spec.write_text(&bytes, self.encoding, Validity::Unknown, &mut self.out),
            false if self.encoding.is_single_byte() => raise!(cx, RangeError, "{code} out of char range"),
            false => raise!(cx, ArgumentError, "invalid character"),
        }
        Ok(())
    }

    fn text(&mut self, cx: &mut Cx, spec: Spec, text: Str) -> Result<()> {
        self.admit(cx, text)?;
        spec.write_text(text.as_bytes(cx), text.encoding(), text.known_validity(), &mut self.out);
        Ok(())
    }

    /// Settles the result's encoding before `text` joins it.
    fn admit(&mut self, cx: &mut Cx, text: Str) -> Result<()> {
        if text.encoding() == self.encoding || text.is_empty() || text.is_ascii() {
            return Ok(());
        }
        if !self.out.is_ascii() || !text.encoding().is_ascii_compatible() && !self.out.is_empty() {
            return Err(cx.incompatible_encodings(self.encoding, text.encoding()));
        }
        self.encoding = text.encoding();
        Ok(())
    }
}

#[methods("Kernel")]
impl Kernel {
    #[method("format", "sprintf", module_function)]
    fn format(cx: &mut Cx, _: Value, args: &[Value]) -> Result<Str> {
        let Some((&template, args)) = args.split_first() else { raise!(cx, ArgumentError, "too few arguments") };
        let template = cx.to_str(template)?;
        format(cx, template, args)
    }
}

#[methods("String")]
impl Strings {
    #[method("%")]
    fn format(cx: &mut Cx, this: Str, argument: Value) -> Result<Str> {
        let Some(list) = cx.try_to_ary(argument)? else { return format(cx, this, &[argument]) };
        cx.with_elements(list, |cx, args| format(cx, this, args))
    }
}
