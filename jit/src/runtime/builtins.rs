//! The parts of builtins that intrinsics call, with no frame and no conversion of arguments.

use lazuli_interp::heap::number::without_identity;
use lazuli_interp::heap::{ClassKey, Header};
use lazuli_interp::position::{Extent, Unit};
use lazuli_interp::{Array, Cx, Hash, Str, Validity, Value};

pub extern "C" fn is_a(cx: &mut Cx, value: Value, class: lazuli_interp::Class) -> Value {
    Value::bool(cx.is_a(value, class))
}

#[inline(always)]
fn bytes_of(cx: &Cx, text: Str, extent: Extent) -> Value {
    extent.find(cx, text, Unit::Byte).map_or(Value::NIL, |range| text.substring(cx, range).value())
}

pub extern "C" fn byte_slice(cx: &mut Cx, text: Str, start: i64, count: i64) -> Value {
    bytes_of(cx, text, Extent::Count { start, count })
}

pub extern "C" fn byte_at(cx: &mut Cx, text: Str, index: i64) -> Value {
    bytes_of(cx, text, Extent::One(index))
}

/// Quick: the ends must be small Integers or nil.
pub extern "C" fn byte_range(cx: &mut Cx, text: Str, begin: Value, end: Value, excludes_end: Value) -> Value {
    let index = |bound: Value, if_nil| if bound.is_nil() { Some(if_nil) } else { bound.as_fixnum() };
    let (Some(first), Some(last)) = (index(begin, 0), index(end, i64::MAX)) else { return Value::UNSET };
    bytes_of(cx, text, Extent::Between { first, last, excludes_last: excludes_end.is_truthy() })
}

/// Quick: `text[index]` where characters are bytes.
pub extern "C" fn character_at(cx: &mut Cx, text: Str, index: i64) -> Value {
    if text.is_ascii() { byte_at(cx, text, index) } else { Value::UNSET }
}

pub extern "C" fn strings_equal(_: &mut Cx, left: Str, right: Str) -> Value {
    Value::bool(left.equals(right))
}

/// Quick: `text << value` for a String that can be joined, or an ASCII code.
pub extern "C" fn string_append(cx: &mut Cx, text: Str, value: Value) -> Value {
    if text.value().is_frozen() || text.is_chilled() {
        return Value::UNSET;
    }
    if value.as_str().is_some_and(|other| text.concat_in_place(other)) {
        text.value()
    } else {
        append_slowly(cx, text, value)
    }
}

#[inline(never)]
fn append_slowly(cx: &mut Cx, text: Str, value: Value) -> Value {
    match (value.as_str(), value.as_fixnum()) {
        (Some(other), _) if text.can_concat(cx, other) => _ = text.concat(cx, other),
        (_, Some(code @ 0..0x80)) if text.encoding().is_ascii_compatible() => {
            let before = text.known_validity();
            text.append(cx, &[code as u8]);
            text.set_validity(if before == Validity::Broken { Validity::Unknown } else { before });
        }
        (_, Some(code @ 0x80..0x100)) if text.encoding() == lazuli_interp::Encoding::BINARY => {
            text.append(cx, &[code as u8])
        }
        _ => return Value::UNSET,
    }
    text.value()
}

/// Quick: `dup` of a plain String or Array with no instance variables.
pub extern "C" fn duplicate(cx: &mut Cx, original: Value) -> Value {
    if original.header().is_none_or(|header| header.has(Header::HAS_IVARS)) {
        return Value::UNSET;
    }
    let text = original.as_str().map(|text| text.copy(cx).value());
    text.or_else(|| original.as_array().map(|array| array.copy(cx).value())).unwrap_or(Value::UNSET)
}

pub extern "C" fn array_grow(cx: &mut Cx, array: Array) -> Value {
    array.reserve(cx, 1);
    array.value()
}

pub extern "C" fn array_unshare(cx: &mut Cx, array: Array) -> Value {
    array.unshare(cx);
    array.value()
}

pub extern "C" fn array_trim(cx: &mut Cx, array: Array) -> Value {
    array.trim(cx);
    array.value()
}

pub extern "C" fn array_shift(cx: &mut Cx, array: Array) -> Value {
    let first = array.shift();
    array.trim_after_removal(cx);
    first.unwrap_or(Value::NIL)
}

pub extern "C" fn array_unshift(cx: &mut Cx, array: Array, value: Value) -> Value {
    array.unshift(cx, value);
    Value::NIL
}

pub extern "C" fn array_clear(_: &mut Cx, array: Array) -> Value {
    array.clear();
    Value::NIL
}

/// Whether looking `key` up calls no method.
fn is_plain_key(hash: Hash, key: Value) -> bool {
    !key.is_cell() || key.class_key() == ClassKey::STRING || hash.compares_by_identity()
}

/// None if that would call a method.
#[inline(always)]
fn find(cx: &mut Cx, hash: Hash, key: Value) -> Option<Option<Value>> {
    match key.is_cell() {
        false => Some(hash.get_immediate(cx, key)),
        true => is_plain_key(hash, key).then(|| hash.get(cx, key).unwrap_or_default()),
    }
}

/// Quick. The caller has seen that `default` is the builtin.
pub extern "C" fn hash_at(cx: &mut Cx, hash: Hash, key: Value) -> Value {
    hash_lookup(cx, hash, key, if hash.has_default_proc() { Value::UNSET } else { hash.default() })
}

/// Quick.
pub extern "C" fn hash_lookup(cx: &mut Cx, hash: Hash, key: Value, fallback: Value) -> Value {
    find(cx, hash, key).map_or(Value::UNSET, |found| found.unwrap_or(fallback))
}

/// Quick.
pub extern "C" fn hash_has_key(cx: &mut Cx, hash: Hash, key: Value) -> Value {
    find(cx, hash, key).map_or(Value::UNSET, |found| Value::bool(found.is_some()))
}

/// Quick.
pub extern "C" fn hash_set(cx: &mut Cx, hash: Hash, key: Value, value: Value) -> Value {
    if hash.value().is_frozen() {
        return Value::UNSET;
    }
    if !key.is_cell() && hash.replace_immediate(cx, key, value) {
        return value;
    }
    if hash.is_iterating() || !is_plain_key(hash, key) {
        return Value::UNSET;
    }
    hash.insert(cx, key, value).map_or(Value::UNSET, |()| value)
}

pub extern "C" fn power(base: f64, exponent: f64) -> f64 {
    without_identity(base).powf(without_identity(exponent))
}

pub extern "C" fn sin(angle: f64) -> f64 {
    angle.sin()
}

pub extern "C" fn cos(angle: f64) -> f64 {
    angle.cos()
}

pub extern "C" fn exp(exponent: f64) -> f64 {
    exponent.exp()
}
