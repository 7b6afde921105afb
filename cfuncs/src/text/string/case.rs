//! Upper and lower case.

use std::cmp::Ordering;

use lazuli_interp::{Cx, Result, Str, Validity, Value, methods};
use lazuli_text::case::{self, Mapping, Rules};

use super::update;
use crate::text::OrRaise;

fn mapped(cx: &mut Cx, text: Str, mapping: Mapping, options: &[Value]) -> Result<Str> {
    // What is not a Symbol is an invalid option like any other.
    let name_of = |option: &Value| option.as_symbol().map_or(&[][..], |name| cx.symbol_bytes(name));
    let (mapping, rules) = match options {
        [] => (mapping, Rules::Full),
        _ => case::parse_options(mapping, &options.iter().map(name_of).collect::<Vec<_>>()).or_raise(cx)?,
    };
    if text.is_ascii() && rules != Rules::Turkic {
        let result = cx.changed_string(text.as_bytes(cx), text.encoding(), |bytes| _ = case::map_ascii(bytes, mapping));
        result.set_validity(Validity::Ascii);
        return Ok(result);
    }
    let bytes = case::map(text.as_bytes(cx), text.encoding(), mapping, rules).or_raise(cx)?;
    Ok(cx.string_in(&bytes, text.encoding()))
}

#[methods("String")]
impl Case {
    #[method]
    fn upcase(cx: &mut Cx, this: Str, options: &[Value]) -> Result<Str> {
        mapped(cx, this, Mapping::Upcase, options)
    }

    #[method]
    fn downcase(cx: &mut Cx, this: Str, options: &[Value]) -> Result<Str> {
        mapped(cx, this, Mapping::Downcase, options)
    }

    #[method]
    fn capitalize(cx: &mut Cx, this: Str, options: &[Value]) -> Result<Str> {
        mapped(cx, this, Mapping::Capitalize, options)
    }

    #[method]
    fn swapcase(cx: &mut Cx, this: Str, options: &[Value]) -> Result<Str> {
        mapped(cx, this, Mapping::Swapcase, options)
    }

    #[method("upcase!")]
    fn upcase_in_place(cx: &mut Cx, this: Str, options: &[Value]) -> Result<Option<Str>> {
        update(cx, this, |cx| mapped(cx, this, Mapping::Upcase, options))
    }

    #[method("downcase!")]
    fn downcase_in_place(cx: &mut Cx, this: Str, options: &[Value]) -> Result<Option<Str>> {
        update(cx, this, |cx| mapped(cx, this, Mapping::Downcase, options))
    }

    #[method("capitalize!")]
    fn capitalize_in_place(cx: &mut Cx, this: Str, options: &[Value]) -> Result<Option<Str>> {
        update(cx, this, |cx| mapped(cx, this, Mapping::Capitalize, options))
    }

    #[method("swapcase!")]
    fn swapcase_in_place(cx: &mut Cx, this: Str, options: &[Value]) -> Result<Option<Str>> {
        update(cx, this, |cx| mapped(cx, this, Mapping::Swapcase, options))
    }

    #[method]
    fn casecmp(cx: &mut Cx, this: Str, other: Value) -> Result<Option<Ordering>> {
        let Some(other) = cx.try_to_str(other)? else { return Ok(None) };
        Ok(this.common_encoding(other).map(|encoding| case::compare(this.as_bytes(cx), other.as_bytes(cx), encoding)))
    }

    #[method("casecmp?")]
    fn equals_folded(cx: &mut Cx, this: Str, other: Value) -> Result<Option<bool>> {
        let Some(other) = cx.try_to_str(other)?.filter(|&it| this.common_encoding(it).is_some()) else {
            return Ok(None);
        };
        if this.is_ascii() && other.is_ascii() {
            return Ok(Some(this.as_bytes(cx).eq_ignore_ascii_case(other.as_bytes(cx))));
        }
        // Folding an ASCII character gives one, so a difference before the first wide character settles it.
        if [this, other].iter().all(|it| it.encoding().is_utf8() && it.validity() != Validity::Broken) {
            let pairs = this.as_bytes(cx).iter().zip(other.as_bytes(cx));
            if pairs.take_while(|&(left, right)| (left | right).is_ascii()).any(|(a, b)| !a.eq_ignore_ascii_case(b)) {
                return Ok(Some(false));
            }
        }
        Ok(Some(mapped(cx, this, Mapping::Fold, &[])?.equals(mapped(cx, other, Mapping::Fold, &[])?)))
    }
}
