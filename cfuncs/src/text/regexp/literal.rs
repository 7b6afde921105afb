//! Regexp literals: checking them as a source is compiled, and making them as it runs.

use lazuli_interp::compile::{RegexpLiteral, Warning};
use lazuli_interp::{Array, Core, Cx, Encoding, Result, Str, Value, methods, raise};
use lazuli_regexp::{Options, fragment_encoding};

use super::{Definition, complaint, new_regexp, pattern_error, read, warning_text};

/// Gives the message of the SyntaxError, if there is one.
pub fn check(literal: RegexpLiteral, warnings: &mut Vec<Warning>) -> Result<(), String> {
    let (source, encoding) = (&literal.source.bytes[..], literal.source.encoding);
    let (options, mut found) = (Options::from_bits(literal.options), Vec::new());
    let outcome = if literal.is_fragment {
        fragment_encoding(source, encoding, options).map(drop)
    } else {
        read(source, encoding, options, &mut found, literal.host_limits).map(drop)
    };
    warnings.extend(found.iter().map(|warning| Warning {
        line: literal.line,
        message: warning_text(warning, source, encoding),
        is_verbose: warning.is_verbose,
    }));
    outcome.map_err(|error| complaint(error, source, encoding, options, Encoding::UTF_8))
}

/// The encoding that one part of an interpolated regexp needs, if any.
fn needed_encoding(cx: &mut Cx, part: Str, options: Options) -> Result<Option<Encoding>> {
    let is_binary = options.contains(Options::NO_ENCODING);
    if is_binary && part.encoding() != Encoding::BINARY && !part.is_ascii() {
        raise!(cx, RegexpError, "/.../n has a non escaped non ASCII character in non ASCII-8BIT script");
    }
    let encoding = if is_binary { Encoding::BINARY } else { part.encoding() };
    fragment_encoding(part.as_bytes(cx), encoding, options)
        .map_err(|error| cx.error(Core::ArgumentError, error.to_string()))
}

#[methods("Kernel")]
impl Literals {
    /// The compiler has given its warnings.
    #[method(singleton, primitive, hidden)]
    fn regexp_literal(cx: &mut Cx, _: Value, source: Str, options: i64) -> Result<Value> {
        let (encoding, options) = (source.encoding(), Options::from_bits(options as u32));
        match Definition::with_warnings(cx, source.as_bytes(cx), encoding, options, &mut Vec::new()) {
            Ok(definition) => Ok(definition.into_regexp(cx).value().freeze()),
            Err(error) => Err(pattern_error(cx, &error, &source.snapshot(cx), encoding, options)),
        }
    }

    /// `parts` are Strings. The first has the encoding that the regexp gets unless a part needs another.
    #[method(singleton, primitive, hidden)]
    fn interpolated_regexp(cx: &mut Cx, _: Value, parts: Array, options: i64) -> Result<Value> {
        let options = Options::from_bits(options as u32);
        let strings = || parts.iter().filter_map(Value::as_str);
        cx.check_allocation(strings().map(Str::len).sum())?;
        let (mut source, mut fixed) = (Vec::new(), None::<Encoding>);
        for part in strings() {
            match (fixed, needed_encoding(cx, part, options)?) {
                (Some(earlier), Some(needed)) if earlier != needed => {
                    let (earlier, needed) = (earlier.display_name(), needed.display_name());
                    raise!(cx, RegexpError, "encoding mismatch in dynamic regexp : {earlier} and {needed}");
                }
                (_, needed) => fixed = fixed.or(needed),
            }
            source.extend_from_slice(part.as_bytes(cx));
        }
        let encoding = fixed.or(strings().next().map(Str::encoding)).unwrap_or(Encoding::US_ASCII);
        Ok(new_regexp(cx, &source, encoding, options)?.value().freeze())
    }
}
