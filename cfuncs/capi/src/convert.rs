//! Between what C passes and what the functions of the API take. `build/types.rs` says which applies where.

use std::ffi::CString;
use std::sync::LazyLock;

use lazuli_cfuncs::text::{as_encoding, encoding_value};
use lazuli_interp::IntoValue;

use crate::api::types::{self, Type};
use crate::prelude::*;

/// A Symbol's own word or, for an operator of one character, that character.
pub type Id = u64;
/// The result of a function that always raises.
pub type Never = std::convert::Infallible;
/// Values whose count is a `long`.
pub type Values<'a> = &'a [Value];
/// Bytes that are given by their start and their end.
pub type Span<'a> = &'a [u8];
/// A variable of the caller's that holds a value.
pub type Holder = Value;

/// The contents for a new String, which are zeros if C has given only their length.
#[derive(Clone, Copy)]
pub struct Contents<'a> {
    pub bytes: Option<&'a [u8]>,
    pub len: usize,
}

/// `rb_encoding` in the headers.
#[repr(C)]
pub struct EncodingInfo {
    name: *const c_char,
    index: c_int,
    min_len: c_int,
    max_len: c_int,
    is_ascii_compatible: bool,
    is_dummy: bool,
    is_unicode: bool,
}

// SAFETY: the name is never written or freed.
unsafe impl Sync for EncodingInfo {}
// SAFETY: as above.
unsafe impl Send for EncodingInfo {}

static ENCODINGS: LazyLock<Vec<EncodingInfo>> = LazyLock::new(|| {
    let describe = |encoding: Encoding| EncodingInfo {
        name: CString::new(encoding.name()).unwrap_or_default().into_raw(),
        index: encoding.index().into(),
        min_len: encoding.min_char_len() as c_int,
        max_len: if encoding.is_single_byte() { 1 } else { 4 },
        is_ascii_compatible: encoding.is_ascii_compatible(),
        is_dummy: encoding.is_dummy(),
        is_unicode: encoding.is_unicode(),
    };
    Encoding::all().map(describe).collect()
});

pub fn encoding_info(encoding: Option<Encoding>) -> *const EncodingInfo {
    encoding.map_or(std::ptr::null(), |it| &ENCODINGS[usize::from(it.index())])
}

/// # Safety
/// The pointer must be null, or from `encoding_info`.
pub unsafe fn encoding(info: *const EncodingInfo) -> Option<Encoding> {
    // SAFETY: the caller's promise.
    Encoding::from_index(unsafe { info.as_ref() }?.index as u8)
}

/// Collects if that is due. C may allocate for long without running any Ruby, and expects collections where it does.
#[inline]
pub fn safepoint(cx: &mut Cx) {
    if cx.is_due_to_poll() {
        cx.collect_if_due();
    }
}

#[inline]
pub fn checked<T>(cx: &mut Cx, value: Value, cast: impl Fn(Value) -> Option<T>, expected: Type) -> Result<T> {
    cast(value).ok_or_else(|| types::unexpected(cx, value, expected as c_int))
}

/// # Safety
/// It must be an ID.
#[inline]
pub unsafe fn name(cx: &Cx, id: Id) -> Sym {
    // SAFETY: it is only tested for the tag of a Symbol.
    unsafe { Value::from_bits(id) }.as_symbol().unwrap_or_else(|| cx.intern_in(&[id as u8], Encoding::US_ASCII))
}

/// C keeps IDs where the collector cannot see them, so the Symbol stays for good.
#[inline]
pub fn id(cx: &Cx, name: Sym) -> Id {
    cx.pin_symbol(name);
    match cx.symbol_bytes(name) {
        &[operator] if operator.is_ascii_punctuation() && operator != b'_' => operator.into(),
        _ => name.value().bits(),
    }
}

/// # Safety
/// The pointer must be null, or to a C string that outlives the result.
pub unsafe fn optional_c_string<'a>(text: *const c_char) -> Option<&'a CStr> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })
}

/// # Safety
/// As for `optional_c_string`.
pub unsafe fn c_string<'a>(cx: &mut Cx, text: *const c_char) -> Result<&'a CStr> {
    // SAFETY: the caller's promise.
    unsafe { optional_c_string(text) }.ok_or_else(|| cx.error(Core::ArgumentError, "NULL pointer given"))
}

/// # Safety
/// The pointer must be to that many values, which outlive the result.
#[inline]
pub unsafe fn values<'a>(count: impl TryInto<usize>, values: *const Value) -> &'a [Value] {
    match count.try_into() {
        Ok(0) | Err(_) => &[],
        // SAFETY: the caller's promise.
        Ok(count) => unsafe { std::slice::from_raw_parts(values, count) },
    }
}

/// # Safety
/// The pointer must be null, or to that many bytes, which outlive the result.
#[inline]
pub unsafe fn contents<'a>(cx: &mut Cx, start: *const c_char, len: c_long) -> Result<Contents<'a>> {
    let Ok(len) = usize::try_from(len) else { raise!(cx, ArgumentError, "negative string size (or size too big)") };
    // SAFETY: the caller's promise.
    Ok(Contents { bytes: (!start.is_null()).then(|| unsafe { std::slice::from_raw_parts(start.cast(), len) }), len })
}

/// # Safety
/// As for `contents`.
#[inline]
pub unsafe fn bytes<'a>(cx: &mut Cx, start: *const c_char, len: c_long) -> Result<&'a [u8]> {
    // SAFETY: the caller's promise.
    Ok(unsafe { contents(cx, start, len) }?.bytes.unwrap_or_default())
}

/// # Safety
/// The bytes between the two must outlive the result.
pub unsafe fn span<'a>(start: *const c_char, end: *const c_char) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if start < end { unsafe { std::slice::from_raw_parts(start.cast(), end as usize - start as usize) } } else { &[] }
}

/// An argument of a function that is written in Ruby.
pub trait ToRuby {
    fn to_ruby(self, cx: &Cx) -> Value;
}

macro_rules! to_ruby {
    ($($kind:ty => |$cx:pat_param, $this:ident| $convert:expr,)*) => {$(
        impl ToRuby for $kind {
            fn to_ruby(self, $cx: &Cx) -> Value {
                let $this = self;
                $convert
            }
        }
    )*};
}

to_ruby! {
    Value => |_, value| value,
    bool => |_, truth| Value::bool(truth),
    Sym => |_, name| name.value(),
    i32 => |cx, number| number.into_value(cx),
    u32 => |cx, number| number.into_value(cx),
    i64 => |cx, number| number.into_value(cx),
    u64 => |cx, number| number.into_value(cx),
    usize => |cx, number| number.into_value(cx),
    f64 => |cx, number| number.into_value(cx),
    &[Value] => |cx, values| cx.array(values).value(),
    &[u8] => |cx, bytes| cx.string_in(bytes, Encoding::BINARY).value(),
    Option<&CStr> => |cx, text| text.map_or(Value::NIL, |it| cx.string(it.to_bytes()).value()),
    Option<Encoding> => |cx, encoding| encoding.map_or(Value::NIL, |it| encoding_value(cx, it)),
}

/// The result of a function that is written in Ruby.
pub trait FromRuby: Sized {
    fn from_ruby(cx: &mut Cx, value: Value) -> Result<Self>;
}

macro_rules! from_ruby {
    ($($kind:ty => |$cx:pat_param, $value:pat_param| $convert:expr,)*) => {$(
        impl FromRuby for $kind {
            fn from_ruby($cx: &mut Cx, $value: Value) -> Result<Self> {
                $convert
            }
        }
    )*};
}

from_ruby! {
    Value => |_, value| Ok(value),
    () => |_, _| Ok(()),
    Never => |_, _| unreachable!("the method always raises"),
    bool => |_, value| Ok(value.is_truthy()),
    Sym => |cx, value| cx.to_sym(value),
    i32 => |cx, value| cx.to_i64(value).map(|it| it as i32),
    u32 => |cx, value| cx.to_i64(value).map(|it| it as u32),
    i64 => |cx, value| cx.to_i64(value),
    usize => |cx, value| cx.to_i64(value).map(|it| it as usize),
    f64 => |cx, value| cx.to_f64(value),
    Option<Encoding> => |_, value| Ok(as_encoding(value)),
}
