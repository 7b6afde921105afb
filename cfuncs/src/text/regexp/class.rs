//! Making regexps, and asking about them.

use std::time::Duration;

use lazuli_interp::builtin::Keywords;
use lazuli_interp::{Args, Array, Class, Cx, Encoding, Gc, Hash, Result, Str, Value, methods, raise, sym};
use lazuli_regexp::{Options, Regexp as Compiled};

use super::{Definition, Regexp, as_regexp, escape};
use crate::text::encoding::{encoding_value, inspect_encoding};

/// A String or a Symbol, as regexps take either.
#[inline]
pub fn to_operand(cx: &mut Cx, value: Value) -> Result<Str> {
    match value.as_symbol() {
        Some(name) => Ok(cx.symbol_string(name)),
        None => cx.to_str(value),
    }
}

pub fn try_to_regexp(cx: &mut Cx, value: Value) -> Result<Option<Gc<Regexp>>> {
    cx.try_convert(value, "Regexp", "to_regexp", as_regexp)
}

pub fn group_name(cx: &Cx, compiled: &Compiled, name: &[u8]) -> Str {
    cx.string_in(name, compiled.encoding())
}

fn to_options(cx: &mut Cx, value: Value) -> Result<Options> {
    if let Some(bits) = value.as_fixnum() {
        return Ok(Options::from_bits(bits as u32));
    }
    if let Some(letters) = value.non_nil().map(|it| cx.try_to_str(it)).transpose()?.flatten() {
        return letters.snapshot(cx).iter().try_fold(Options::NONE, |options, letter| match letter {
            b'i' => Ok(options | Options::IGNORECASE),
            b'm' => Ok(options | Options::MULTILINE),
            b'x' => Ok(options | Options::EXTENDED),
            _ => raise!(cx, ArgumentError, "unknown regexp option: {}", letters.lossy()),
        });
    }
    if value.is_truthy() && value != Value::TRUE {
        let shown = cx.inspect(value)?.lossy();
        cx.warn_if_verbose(&format!("expected true or false as ignorecase: {shown}"))?;
    }
    Ok(if value.is_truthy() { Options::IGNORECASE } else { Options::NONE })
}

fn to_timeout(cx: &mut Cx, value: Value) -> Result<Option<Duration>> {
    if value.is_nil() {
        return Ok(None);
    }
    if value.as_str().is_some() {
        raise!(cx, TypeError, "no implicit conversion to float from string");
    }
    let seconds = cx.to_f64(value)?;
    if seconds <= 0.0 {
        raise!(cx, ArgumentError, "invalid timeout: {}", cx.to_s(value)?.lossy());
    }
    Ok(Some(Duration::from_nanos((seconds * 1e9).round() as u64)).filter(|it| !it.is_zero()))
}

fn seconds(timeout: Option<Duration>) -> Option<f64> {
    timeout.map(|it| it.as_nanos() as f64 / 1e9)
}

/// What `Regexp.new` makes of its arguments.
fn build(cx: &mut Cx, source: Value, options: Option<Value>, keywords: Keywords) -> Result<Definition> {
    let [timeout] = keywords.only(cx, ["timeout"])?;
    let regexp = if let Some(model) = as_regexp(source) {
        let definition = model.definition(cx)?.clone();
        if options.is_some_and(|it| !it.is_nil()) {
            cx.warn("flags ignored")?;
        }
        definition
    } else {
        let options = to_options(cx, options.unwrap_or_default())?;
        let source = cx.to_str(source)?;
        Definition::new(cx, &source.snapshot(cx), source.encoding(), options)?
    };
    Ok(Definition { timeout: to_timeout(cx, timeout.unwrap_or_default())?, ..regexp })
}

fn initialize(cx: &mut Cx, this: Gc<Regexp>, definition: Definition) -> Result<Gc<Regexp>> {
    cx.check_mutable(this.value())?;
    this.touch();
    if this.0.set(definition).is_err() {
        raise!(cx, TypeError, "already initialized regexp");
    }
    Ok(this)
}

/// What `==` and `hash` go by, besides the source and the encoding.
fn significant_options(compiled: &Compiled) -> u32 {
    compiled.options().bits() & !Options::NO_ENCODING.bits()
}

pub fn are_equal(cx: &mut Cx, left: Gc<Regexp>, right: Gc<Regexp>) -> Result<bool> {
    if left == right {
        return Ok(true);
    }
    let (left, right) = (left.compiled(cx)?, right.compiled(cx)?);
    let traits = |it: &Compiled| (significant_options(it), it.encoding());
    Ok(left.source() == right.source() && traits(left) == traits(right))
}

#[methods("Regexp")]
impl Regexps {
    #[method(singleton)]
    fn compile(cx: &mut Cx, this: Class, args: Args) -> Result<Value> {
        let regexp = cx.allocate(this)?;
        cx.send(regexp, sym::INITIALIZE, args, None)?;
        Ok(regexp)
    }

    #[method(private)]
    fn initialize(
        cx: &mut Cx,
        this: Gc<Regexp>,
        source: Value,
        options: Option<Value>,
        keywords: Keywords,
    ) -> Result<Gc<Regexp>> {
        let regexp = build(cx, source, options, keywords)?;
        initialize(cx, this, regexp)
    }

    #[method(private)]
    fn initialize_copy(cx: &mut Cx, this: Gc<Regexp>, model: Gc<Regexp>) -> Result<Gc<Regexp>> {
        let definition = model.definition(cx)?.clone();
        if this == model { Ok(this) } else { initialize(cx, this, definition) }
    }

    #[method("linear_time?", singleton)]
    fn is_linear_time(
        cx: &mut Cx,
        _: Value,
        source: Value,
        options: Option<Value>,
        keywords: Keywords,
    ) -> Result<bool> {
        Ok(build(cx, source, options, keywords)?.compiled.is_linear_time())
    }

    #[method("escape", "quote", singleton)]
    fn escape(cx: &mut Cx, _: Value, text: Value) -> Result<Str> {
        to_operand(cx, text).map(|text| escape(cx, text))
    }

    #[method(singleton)]
    fn try_convert(cx: &mut Cx, _: Value, value: Value) -> Result<Option<Gc<Regexp>>> {
        try_to_regexp(cx, value)
    }

    #[method("timeout", singleton)]
    fn default_timeout(cx: &Cx, _: Value) -> Option<f64> {
        seconds(cx.state::<super::Regexps>().timeout.get())
    }

    #[method("timeout=", singleton)]
    fn set_default_timeout(cx: &mut Cx, _: Value, timeout: Value) -> Result<Value> {
        cx.state::<super::Regexps>().timeout.set(to_timeout(cx, timeout)?);
        Ok(timeout)
    }

    #[method]
    fn timeout(cx: &mut Cx, this: Gc<Regexp>) -> Result<Option<f64>> {
        Ok(seconds(this.definition(cx)?.timeout))
    }

    #[method]
    fn source(cx: &mut Cx, this: Gc<Regexp>) -> Result<Value> {
        Ok(this.definition(cx)?.source.value())
    }

    #[method]
    fn options(cx: &mut Cx, this: Gc<Regexp>) -> Result<u32> {
        Ok(this.compiled(cx)?.options().bits())
    }

    #[method("casefold?")]
    fn ignores_case(cx: &mut Cx, this: Gc<Regexp>) -> Result<bool> {
        Ok(this.compiled(cx)?.options().contains(Options::IGNORECASE))
    }

    #[method]
    fn encoding(cx: &Cx, this: Gc<Regexp>) -> Value {
        encoding_value(cx, this.compiled_if_any().map_or(Encoding::BINARY, |it| it.encoding()))
    }

    #[method("fixed_encoding?")]
    fn is_fixed_encoding(_: &Cx, this: Gc<Regexp>) -> bool {
        this.compiled_if_any().is_some_and(|it| it.is_fixed_encoding())
    }

    #[method]
    pub fn names(cx: &mut Cx, this: Gc<Regexp>) -> Result<Array> {
        let compiled = this.compiled(cx)?;
        Ok(cx.array_from(compiled.names().iter().map(|it| group_name(cx, compiled, &it.name))))
    }

    #[method]
    fn named_captures(cx: &mut Cx, this: Gc<Regexp>) -> Result<Hash> {
        let (compiled, captures) = (this.compiled(cx)?, cx.hash());
        for entry in compiled.names() {
            let numbers = cx.array_from(entry.groups.iter().map(|&group| Value::fixnum(group as i64)));
            captures.insert(cx, group_name(cx, compiled, &entry.name).value(), numbers.value())?;
        }
        Ok(captures)
    }

    #[method("==", "eql?")]
    fn equals(cx: &mut Cx, this: Gc<Regexp>, other: Value) -> Result<bool> {
        as_regexp(other).map_or(Ok(false), |other| are_equal(cx, this, other))
    }

    #[method]
    pub fn hash(cx: &mut Cx, this: Gc<Regexp>) -> Result<i64> {
        let compiled = this.compiled(cx)?;
        let options = significant_options(compiled) & !Options::FIXED_ENCODING.bits();
        Ok(cx.hash_word(cx.hash_bytes(compiled.source()) ^ u64::from(options)) as i64 >> 1)
    }

    #[method]
    fn to_s(cx: &mut Cx, this: Gc<Regexp>) -> Result<Str> {
        let compiled = this.compiled(cx)?;
        Ok(cx.string_in(compiled.to_s(), compiled.encoding()))
    }

    #[method]
    fn inspect(cx: &Cx, this: Gc<Regexp>) -> Str {
        let Some(compiled) = this.compiled_if_any() else { return cx.string(cx.default_to_s(this.value())) };
        let shown = compiled.inspect(inspect_encoding(cx));
        let own = compiled.encoding();
        cx.string_in(&shown, if own.is_ascii_compatible() { own } else { Encoding::US_ASCII })
    }
}
