//! Encodings, and characters in them.

use lazuli_cfuncs::text::{
    as_encoding, check_writable, default_external, default_internal, encoding_value, find_encoding, to_encoding,
};
use lazuli_interp::Validity;
use lazuli_text::Scan;

use crate::prelude::*;

fn index_of(encoding: Option<Encoding>) -> c_int {
    encoding.map_or(-1, |it| it.index().into())
}

// The numbers of a Validity are those of `ruby_coderange_type`.
const _: () = assert!(Validity::Ascii as c_int == 1 && Validity::Valid as c_int == 2 && Validity::Broken as c_int == 3);

pub fn rb_ascii8bit_encoding() -> Encoding {
    Encoding::BINARY
}

pub fn rb_utf8_encoding() -> Encoding {
    Encoding::UTF_8
}

pub fn rb_usascii_encoding() -> Encoding {
    Encoding::US_ASCII
}

pub fn rb_locale_encoding(cx: &Cx) -> Encoding {
    find_encoding(cx, b"locale").unwrap_or(Encoding::US_ASCII)
}

/// C: rb_filesystem_encoding
pub fn rb_default_external_encoding(cx: &Cx) -> Encoding {
    default_external(cx)
}

pub fn rb_default_internal_encoding(cx: &Cx) -> Option<Encoding> {
    default_internal(cx)
}

pub fn rb_ascii8bit_encindex() -> c_int {
    rb_enc_to_index(Encoding::BINARY)
}

pub fn rb_utf8_encindex() -> c_int {
    rb_enc_to_index(Encoding::UTF_8)
}

pub fn rb_usascii_encindex() -> c_int {
    rb_enc_to_index(Encoding::US_ASCII)
}

pub fn rb_locale_encindex(cx: &Cx) -> c_int {
    rb_enc_to_index(rb_locale_encoding(cx))
}

pub fn rb_filesystem_encindex(cx: &Cx) -> c_int {
    rb_enc_to_index(default_external(cx))
}

pub fn rb_enc_to_index(encoding: Encoding) -> c_int {
    encoding.index().into()
}

pub fn rb_enc_from_index(index: c_int) -> Option<Encoding> {
    Encoding::from_index(index.try_into().ok()?)
}

pub fn rb_enc_from_encoding(cx: &Cx, encoding: Option<Encoding>) -> Option<Value> {
    encoding.map(|it| encoding_value(cx, it))
}

pub fn rb_enc_find_index(cx: &mut Cx, name: &CStr) -> c_int {
    index_of(find_encoding(cx, name.to_bytes()))
}

pub fn rb_enc_find(cx: &mut Cx, name: &CStr) -> Encoding {
    find_encoding(cx, name.to_bytes()).unwrap_or(Encoding::BINARY)
}

pub fn rb_to_encoding(cx: &mut Cx, name: Value) -> Result<Encoding> {
    to_encoding(cx, name)
}

pub fn rb_find_encoding(cx: &mut Cx, name: Value) -> Result<Option<Encoding>> {
    if let Some(encoding) = as_encoding(name) {
        return Ok(Some(encoding));
    }
    Ok(cx.try_to_str(name)?.and_then(|name| find_encoding(cx, name.as_bytes(cx))))
}

pub fn rb_to_encoding_index(cx: &mut Cx, name: Value) -> Result<c_int> {
    rb_find_encoding(cx, name).map(index_of)
}

#[inline]
pub fn rb_enc_get(cx: &mut Cx, object: Value) -> Result<Option<Encoding>> {
    match object.as_str() {
        Some(text) => Ok(Some(text.encoding())),
        None => ruby::call(cx, ruby::ENCODING_OF, &[object]).map(as_encoding),
    }
}

pub fn rb_enc_get_index(cx: &mut Cx, object: Value) -> Result<c_int> {
    rb_enc_get(cx, object).map(index_of)
}

pub fn rb_enc_associate(cx: &mut Cx, object: Value, encoding: Encoding) -> Result<Value> {
    let Some(text) = object.as_str() else {
        cx.check_mutable(object)?;
        if cx.is_a(object, Core::Regexp) {
            return cx.not_implemented("changing the encoding of a Regexp");
        }
        raise!(cx, ArgumentError, "cannot set encoding on non-encoding capable object");
    };
    check_writable(cx, text)?;
    text.set_encoding(encoding);
    Ok(object)
}

pub fn rb_enc_associate_index(cx: &mut Cx, object: Value, index: c_int) -> Result<Value> {
    let Some(encoding) = rb_enc_from_index(index) else {
        raise!(cx, EncodingError, "encoding index out of bound: {index}")
    };
    rb_enc_associate(cx, object, encoding)
}

pub fn rb_enc_set_index(cx: &mut Cx, object: Value, index: c_int) -> Result<()> {
    rb_enc_associate_index(cx, object, index).map(drop)
}

pub fn rb_enc_copy(cx: &mut Cx, object: Value, model: Value) -> Result<()> {
    let Some(encoding) = rb_enc_get(cx, model)? else { raise!(cx, ArgumentError, "unknown encoding") };
    rb_enc_associate(cx, object, encoding).map(drop)
}

pub fn rb_enc_str_coderange(_: &mut Cx, text: Str) -> c_int {
    text.validity() as c_int
}

pub fn lazuli_known_coderange(_: &mut Cx, text: Str) -> c_int {
    text.known_validity() as c_int
}

pub fn lazuli_forget_coderange(_: &mut Cx, text: Str) {
    text.set_validity(Validity::Unknown);
}

pub fn rb_enc_str_asciionly_p(_: &mut Cx, text: Str) -> bool {
    text.is_ascii()
}

pub fn rb_enc_strlen(bytes: Span, encoding: Encoding) -> c_long {
    encoding.char_count(bytes, Validity::Unknown) as c_long
}

fn pointer_into(bytes: &[u8], at: usize) -> *mut c_char {
    bytes[at..].as_ptr().cast_mut().cast()
}

pub fn rb_enc_nth(bytes: Span, index: c_long, encoding: Encoding) -> *mut c_char {
    pointer_into(bytes, encoding.char_offset(bytes, Validity::Unknown, index as usize).unwrap_or(bytes.len()))
}

/// # Safety
/// The three must point into one text, in order.
pub unsafe fn rb_enc_left_char_head(
    start: *const c_char,
    at: *const c_char,
    end: *const c_char,
    encoding: Encoding,
) -> *mut c_char {
    // SAFETY: the caller's promise.
    let (bytes, offset) = unsafe { (crate::convert::span(start, end), at.offset_from(start)) };
    match usize::try_from(offset) {
        Ok(offset) if offset < bytes.len() => pointer_into(bytes, encoding.char_start(bytes, offset)),
        _ => at.cast_mut(),
    }
}

pub fn rb_enc_precise_mbclen(bytes: Span, encoding: Encoding) -> c_int {
    match encoding.scan(bytes) {
        Scan::Char(len) => len as c_int,
        Scan::Invalid => -1,
        Scan::Truncated => -2,
    }
}

pub fn rb_enc_mbclen(bytes: Span, encoding: Encoding) -> c_int {
    if bytes.is_empty() { 0 } else { encoding.char_len(bytes) as c_int }
}

pub fn rb_enc_mbc_to_codepoint(bytes: Span, encoding: Encoding) -> c_uint {
    encoding.decode(bytes).map_or_else(|| bytes.first().copied().unwrap_or(0).into(), |(code, _)| code)
}

pub fn rb_enc_codepoint_len(cx: &mut Cx, bytes: Span, len: Option<&mut c_int>, encoding: Encoding) -> Result<c_uint> {
    if bytes.is_empty() {
        raise!(cx, ArgumentError, "empty string");
    }
    let Some((code, used)) = encoding.decode(bytes) else {
        raise!(cx, ArgumentError, "invalid byte sequence in {}", encoding.name());
    };
    if let Some(len) = len {
        *len = used as c_int;
    }
    Ok(code)
}

fn encoded(code: c_uint, encoding: Encoding) -> Vec<u8> {
    let mut bytes = Vec::new();
    encoding.encode(code, &mut bytes);
    bytes
}

pub fn rb_enc_codelen(code: c_int, encoding: Encoding) -> c_int {
    encoded(code as c_uint, encoding).len() as c_int
}

/// # Safety
/// There must be room for the bytes.
unsafe fn put(out: *mut c_void, bytes: &[u8]) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { out.cast::<u8>().copy_from(bytes.as_ptr(), bytes.len()) };
    bytes.len() as c_int
}

/// # Safety
/// There must be room for a character.
pub unsafe fn rb_enc_mbcput(code: c_uint, out: *mut c_void, encoding: Encoding) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { put(out, &encoded(code, encoding)) }
}

/// # Safety
/// There must be room for six bytes.
pub unsafe fn rb_uv_to_utf8(cx: &mut Cx, out: *mut c_char, code: c_ulong) -> Result<c_int> {
    let text = ruby::call(cx, ruby::PACK_CHARACTER, &[super::number::rb_uint2inum(cx, code)])?;
    // SAFETY: the caller's promise.
    Ok(unsafe { put(out.cast(), cx.to_str(text)?.as_bytes(cx)) })
}

/// Folds the character at `position`, and moves past it.
///
/// # Safety
/// `position` must point to a pointer before `end`, and there must be room for what a character folds to.
pub unsafe fn lazuli_fold_case(
    cx: &mut Cx,
    encoding: Encoding,
    position: *mut c_void,
    end: *const u8,
    out: *mut u8,
) -> Result<c_int> {
    // SAFETY: the caller's promise.
    unsafe {
        let position = &mut *position.cast::<*const c_char>();
        let bytes = crate::convert::span(*position, end.cast());
        let character = cx.string_in(&bytes[..rb_enc_mbclen(bytes, encoding) as usize], encoding);
        *position = position.add(character.len());
        let folded = cx.call_original(character.value(), "downcase", &[cx.intern("fold").value()])?;
        Ok(put(out.cast(), cx.to_str(folded)?.as_bytes(cx)))
    }
}
