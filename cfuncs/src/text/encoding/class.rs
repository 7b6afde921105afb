//! The methods of Encoding, and those of String that only read or relabel its encoding.

use lazuli_interp::{Array, Cx, Encoding, Gc, Hash, Result, Str, Validity, Value, methods, raise};

use super::{EncodingObject, as_encoding, encoding_value, settings, to_encoding, to_optional_encoding};
use crate::text::check_writable;

fn name_string(cx: &Cx, name: &str) -> Str {
    cx.interned_string(name.as_bytes(), Encoding::US_ASCII)
}

/// The encoding of an object that has one, and its text if it is a String.
fn encoding_of(cx: &mut Cx, value: Value) -> Result<Option<Encoding>> {
    use lazuli_interp::Core::{IO, Regexp};
    if cx.is_a(value, Regexp) {
        return Ok(as_encoding(cx.call_original(value, "encoding", &[])?));
    }
    if cx.is_a(value, IO) {
        let internal = as_encoding(cx.call(value, "internal_encoding", &[])?);
        return Ok(internal.or(as_encoding(cx.call(value, "external_encoding", &[])?)));
    }
    let of_symbol = value.as_symbol().map(|name| cx.symbol_encoding(name));
    Ok(value.as_str().map(Str::encoding).or(of_symbol).or(as_encoding(value)))
}

/// `Encoding.compatible?` where at most one side is a String.
fn compatible(left: Encoding, right: Encoding, left_text: Option<Str>, right_text: Option<Str>) -> Option<Encoding> {
    match () {
        () if left == right || right_text.is_some_and(Str::is_empty) => Some(left),
        () if !left.is_ascii_compatible() || !right.is_ascii_compatible() => None,
        () if right_text.is_none() && right == Encoding::US_ASCII => Some(left),
        () if left_text.is_none() && left == Encoding::US_ASCII => Some(right),
        () => left_text.or(right_text).is_some_and(Str::is_ascii).then_some(right),
    }
}

#[methods("Encoding")]
impl Encodings {
    #[method("name", "to_s")]
    fn name(cx: &Cx, this: Gc<EncodingObject>) -> Str {
        name_string(cx, this.0.name())
    }

    #[method]
    fn names(cx: &Cx, this: Gc<EncodingObject>) -> Array {
        let current = settings(cx).into_iter().filter(|(_, it)| *it == Some(this.0)).map(|(name, _)| name);
        cx.array_from(this.0.names().iter().copied().chain(current).map(|name| name_string(cx, name)))
    }

    #[method]
    fn inspect(cx: &Cx, this: Gc<EncodingObject>) -> Str {
        let note = if this.0.is_dummy() { " (dummy)" } else { "" };
        cx.string_in(format!("#<Encoding:{}{note}>", this.0.display_name()).as_bytes(), Encoding::US_ASCII)
    }

    #[method("dummy?")]
    fn is_dummy(_: &Cx, this: Gc<EncodingObject>) -> bool {
        this.0.is_dummy()
    }

    #[method("ascii_compatible?")]
    fn is_ascii_compatible(_: &Cx, this: Gc<EncodingObject>) -> bool {
        this.0.is_ascii_compatible()
    }

    #[method("_dump")]
    fn dump(cx: &Cx, this: Gc<EncodingObject>, _depth: Option<Value>) -> Str {
        name_string(cx, this.0.name())
    }

    #[method("_load", singleton)]
    fn load(_: &Cx, _: Value, name: Value) -> Value {
        name
    }

    #[method(singleton)]
    fn list(cx: &Cx, _: Value) -> Array {
        cx.array_from(Encoding::all().map(|encoding| encoding_value(cx, encoding)))
    }

    #[method(singleton)]
    fn name_list(cx: &Cx, _: Value) -> Array {
        let names = Encoding::all().flat_map(Encoding::names).copied().chain(settings(cx).map(|(name, _)| name));
        cx.array_from(names.map(|name| name_string(cx, name)))
    }

    #[method(singleton)]
    fn aliases(cx: &mut Cx, _: Value) -> Result<Hash> {
        let aliases = cx.hash();
        let fixed = Encoding::all().flat_map(|it| it.names()[1..].iter().map(move |&alias| (alias, it)));
        for (alias, encoding) in fixed.chain(settings(cx).into_iter().filter_map(|(name, it)| Some((name, it?)))) {
            aliases.insert(cx, name_string(cx, alias).value(), name_string(cx, encoding.name()).value())?;
        }
        Ok(aliases)
    }

    #[method(singleton)]
    fn find(cx: &mut Cx, _: Value, name: Value) -> Result<Option<Value>> {
        Ok(to_optional_encoding(cx, name)?.map(|encoding| encoding_value(cx, encoding)))
    }

    #[method("compatible?", singleton)]
    fn compatible(cx: &mut Cx, _: Value, left: Value, right: Value) -> Result<Option<Value>> {
        let found = match (left.as_str(), right.as_str()) {
            (Some(left), Some(right)) => left.common_encoding(right),
            (left_text, right_text) => {
                let encodings = encoding_of(cx, left)?.zip(encoding_of(cx, right)?);
                encodings.and_then(|(left, right)| compatible(left, right, left_text, right_text))
            }
        };
        Ok(found.map(|encoding| encoding_value(cx, encoding)))
    }

    #[method(singleton)]
    fn default_external(cx: &Cx, _: Value) -> Value {
        encoding_value(cx, super::default_external(cx))
    }

    #[method(singleton)]
    fn default_internal(cx: &Cx, _: Value) -> Option<Value> {
        super::default_internal(cx).map(|encoding| encoding_value(cx, encoding))
    }

    #[method("default_external=", singleton)]
    fn set_default_external(cx: &mut Cx, _: Value, encoding: Value) -> Result<Value> {
        cx.warn_if_verbose("setting Encoding.default_external")?;
        if encoding.is_nil() {
            raise!(cx, ArgumentError, "default external can not be nil");
        }
        cx.state::<super::Encodings>().external.set(to_encoding(cx, encoding)?);
        Ok(encoding)
    }

    #[method("default_internal=", singleton)]
    fn set_default_internal(cx: &mut Cx, _: Value, encoding: Value) -> Result<Value> {
        cx.warn_if_verbose("setting Encoding.default_internal")?;
        let chosen = if encoding.is_nil() { None } else { to_optional_encoding(cx, encoding)? };
        cx.state::<super::Encodings>().internal.set(chosen);
        Ok(encoding)
    }

    #[method(singleton)]
    fn locale_charmap(cx: &Cx, _: Value) -> Str {
        let locale = cx.state::<super::Encodings>().locale.get();
        let name = if locale == Encoding::US_ASCII { "ANSI_X3.4-1968" } else { locale.name() };
        cx.string_in(name.as_bytes(), Encoding::US_ASCII)
    }
}

#[methods("Kernel")]
impl Literals {
    /// `__ENCODING__`.
    #[method(singleton, primitive)]
    fn encoding_literal(cx: &Cx, _: Value, index: i64) -> Option<Value> {
        Encoding::from_index(index as u8).map(|encoding| encoding_value(cx, encoding))
    }
}

#[methods("String")]
impl Strings {
    #[method(pure)]
    fn encoding(cx: &Cx, this: Str) -> Value {
        encoding_value(cx, this.encoding())
    }

    #[method]
    fn force_encoding(cx: &mut Cx, this: Str, encoding: Value) -> Result<Str> {
        let encoding = to_encoding(cx, encoding)?;
        check_writable(cx, this)?;
        if encoding != this.encoding() {
            this.set_encoding(encoding);
        }
        Ok(this)
    }

    #[method]
    fn b(cx: &Cx, this: Str) -> Str {
        let copy = this.copy(cx);
        copy.set_encoding(Encoding::BINARY);
        copy
    }

    #[method("valid_encoding?", pure)]
    fn is_valid(_: &Cx, this: Str) -> bool {
        this.validity() != Validity::Broken
    }

    #[method("ascii_only?", pure)]
    fn is_ascii(_: &Cx, this: Str) -> bool {
        this.is_ascii()
    }
}
