//! Strings. `interp/src/heap/string/exposure.rs` tells how C gets at their bytes.

use lazuli_cfuncs::text::{check_writable, default_external};
use lazuli_interp::Validity;

use super::encoding::rb_locale_encoding;
use crate::library::is_vm_thread;
use crate::prelude::*;

/// Null for what is not a String. It may be called without the lock.
#[inline]
pub fn lazuli_string_bytes(cx: &Cx, string: Value) -> *mut c_char {
    #[inline(never)]
    fn expose(cx: &Cx, text: Str) -> *mut u8 {
        let word = text.value().bits();
        // SAFETY: the word is that String, which the helper's Ruby thread keeps alive.
        let errand = move |cx: &mut Cx| Ok(lazuli_string_bytes(cx, unsafe { Value::from_bits(word) }) as Word);
        let by_errand = if is_vm_thread() { None } else { crate::blocking::ask_vm(errand) };
        by_errand.map_or_else(|| text.expose(cx), |address| address as *mut u8)
    }
    string.as_str().map_or(std::ptr::null_mut(), |text| text.exposed_bytes().unwrap_or_else(|| expose(cx, text)).cast())
}

/// Negative for what is not a String.
pub fn lazuli_string_length(string: Value) -> c_long {
    string.as_str().map_or(-1, |it| it.len() as c_long)
}

pub fn rb_string_value(cx: &mut Cx, holder: &mut Holder) -> Result<Str> {
    let text = cx.to_str(*holder)?;
    *holder = text.value();
    Ok(text)
}

pub fn rb_string_value_ptr(cx: &mut Cx, holder: &mut Holder) -> Result<*mut c_char> {
    rb_string_value(cx, holder).map(|text| lazuli_string_bytes(cx, text.value()))
}

pub fn rb_string_value_cstr(cx: &mut Cx, holder: &mut Holder) -> Result<*mut c_char> {
    let text = rb_string_value(cx, holder)?;
    let (bytes, width) = (text.as_bytes(cx), text.encoding().min_char_len());
    if width == 1 && bytes.contains(&0) {
        raise!(cx, ArgumentError, "string contains null byte");
    }
    if width > 1 && bytes.chunks_exact(width).any(|unit| unit.iter().all(|&byte| byte == 0)) {
        raise!(cx, ArgumentError, "string contains null char");
    }
    Ok(text.expose(cx).cast())
}

/// The collection comes last, since the bytes may be those of a String that nothing else refers to.
///
/// C: rb_enc_str_new_static
pub fn rb_enc_str_new(cx: &mut Cx, contents: Contents, encoding: Encoding) -> Result<Str> {
    cx.check_allocation(contents.len)?;
    let text = cx.string_with_capacity(contents.len + encoding.min_char_len(), encoding);
    match contents.bytes {
        Some(bytes) => text.append(cx, bytes),
        None => text.set_exposed_len(cx, contents.len),
    }
    safepoint(cx);
    Ok(text)
}

/// C: rb_str_new_static
pub fn rb_str_new(cx: &mut Cx, contents: Contents) -> Result<Str> {
    rb_enc_str_new(cx, contents, Encoding::BINARY)
}

/// C: rb_usascii_str_new_static
pub fn rb_usascii_str_new(cx: &mut Cx, contents: Contents) -> Result<Str> {
    rb_enc_str_new(cx, contents, Encoding::US_ASCII)
}

/// C: rb_utf8_str_new_static
pub fn rb_utf8_str_new(cx: &mut Cx, contents: Contents) -> Result<Str> {
    rb_enc_str_new(cx, contents, Encoding::UTF_8)
}

fn contents_of(text: &CStr) -> Contents<'_> {
    Contents { bytes: Some(text.to_bytes()), len: text.count_bytes() }
}

pub fn rb_enc_str_new_cstr(cx: &mut Cx, text: &CStr, encoding: Encoding) -> Result<Str> {
    rb_enc_str_new(cx, contents_of(text), encoding)
}

/// C: rb_str_buf_new_cstr
pub fn rb_str_new_cstr(cx: &mut Cx, text: &CStr) -> Result<Str> {
    rb_str_new(cx, contents_of(text))
}

pub fn rb_usascii_str_new_cstr(cx: &mut Cx, text: &CStr) -> Result<Str> {
    rb_usascii_str_new(cx, contents_of(text))
}

pub fn rb_utf8_str_new_cstr(cx: &mut Cx, text: &CStr) -> Result<Str> {
    rb_utf8_str_new(cx, contents_of(text))
}

/// Text from outside the program, which is converted to the default internal encoding if there is one.
pub fn rb_external_str_new_with_enc(cx: &mut Cx, contents: Contents, encoding: Encoding) -> Result<Value> {
    let text = rb_enc_str_new(cx, contents, encoding)?;
    if encoding == Encoding::US_ASCII && !text.is_ascii() {
        text.set_encoding(Encoding::BINARY);
    }
    match lazuli_cfuncs::text::default_internal(cx).filter(|_| text.encoding() != Encoding::BINARY) {
        Some(_) => ruby::call(cx, ruby::TO_INTERNAL, &[text.value()]),
        None => Ok(text.value()),
    }
}

/// C: rb_filesystem_str_new
pub fn rb_external_str_new(cx: &mut Cx, contents: Contents) -> Result<Value> {
    rb_external_str_new_with_enc(cx, contents, default_external(cx))
}

/// C: rb_filesystem_str_new_cstr
pub fn rb_external_str_new_cstr(cx: &mut Cx, text: &CStr) -> Result<Value> {
    rb_external_str_new(cx, contents_of(text))
}

pub fn rb_locale_str_new(cx: &mut Cx, contents: Contents) -> Result<Value> {
    rb_external_str_new_with_enc(cx, contents, rb_locale_encoding(cx))
}

pub fn rb_locale_str_new_cstr(cx: &mut Cx, text: &CStr) -> Result<Value> {
    rb_locale_str_new(cx, contents_of(text))
}

pub fn rb_enc_interned_str(cx: &mut Cx, bytes: &[u8], encoding: Encoding) -> Str {
    let text = cx.interned_string(bytes, encoding);
    safepoint(cx);
    text
}

pub fn rb_enc_interned_str_cstr(cx: &mut Cx, text: &CStr, encoding: Encoding) -> Str {
    rb_enc_interned_str(cx, text.to_bytes(), encoding)
}

pub fn rb_interned_str(cx: &mut Cx, bytes: &[u8]) -> Str {
    rb_enc_interned_str(cx, bytes, if bytes.is_ascii() { Encoding::US_ASCII } else { Encoding::BINARY })
}

pub fn rb_interned_str_cstr(cx: &mut Cx, text: &CStr) -> Str {
    rb_interned_str(cx, text.to_bytes())
}

pub fn rb_str_to_interned_str(cx: &mut Cx, text: Str) -> Str {
    cx.interned_string(text.as_bytes(cx), text.encoding())
}

pub fn rb_str_buf_new(cx: &mut Cx, capacity: c_long) -> Result<Str> {
    let capacity = capacity.max(0) as usize;
    safepoint(cx);
    cx.check_allocation(capacity)?;
    let text = cx.string_with_capacity(capacity + 1, Encoding::BINARY);
    text.expose_room(cx, capacity);
    Ok(text)
}

pub fn rb_str_new_with_class(cx: &mut Cx, model: Value, bytes: &[u8]) -> Str {
    let text = cx.allocate_string(cx.class_of(model));
    text.append(cx, bytes);
    text
}

/// C: rb_str_new_shared
pub fn rb_str_dup(cx: &mut Cx, text: Str) -> Str {
    safepoint(cx);
    if cx.class_of(text.value()) == cx.core(Core::String) {
        return text.copy(cx);
    }
    let copy = cx.allocate_string(cx.class_of(text.value()));
    copy.replace(cx, text);
    copy
}

pub fn rb_str_resurrect(cx: &mut Cx, text: Str) -> Str {
    text.copy(cx)
}

/// C: rb_str_dup_frozen
pub fn rb_str_new_frozen(cx: &mut Cx, string: Value) -> Result<Value> {
    if string.is_frozen() {
        return Ok(string);
    }
    cx.to_str(string).map(|text| rb_str_dup(cx, text).value().freeze())
}

pub fn rb_str_modify(cx: &mut Cx, text: Str) -> Result<()> {
    rb_str_modify_expand(cx, text, 0)
}

pub fn rb_str_modify_expand(cx: &mut Cx, text: Str, extra: c_long) -> Result<()> {
    let Ok(extra) = usize::try_from(extra) else { raise!(cx, ArgumentError, "negative expanding string size") };
    check_writable(cx, text)?;
    cx.check_allocation(extra)?;
    text.expose_room(cx, extra);
    Ok(())
}

pub fn rb_str_locktmp(cx: &mut Cx, text: Str) -> Result<Str> {
    cx.check_mutable(text.value())?;
    if text.is_locked() {
        raise!(cx, RuntimeError, "temporal locking already locked string");
    }
    text.set_locked(true);
    Ok(text)
}

pub fn rb_str_unlocktmp(cx: &mut Cx, text: Str) -> Result<Str> {
    cx.check_mutable(text.value())?;
    if !text.is_locked() {
        raise!(cx, RuntimeError, "temporal unlocking already unlocked string");
    }
    text.set_locked(false);
    Ok(text)
}

pub fn rb_str_capacity(_: &mut Cx, text: Str) -> usize {
    text.exposed_capacity()
}

pub fn rb_str_set_len(cx: &mut Cx, text: Str, len: c_long) -> Result<()> {
    rb_str_resize(cx, text, len).map(drop)
}

pub fn rb_str_resize(cx: &mut Cx, text: Str, len: c_long) -> Result<Str> {
    let Ok(len) = usize::try_from(len) else { raise!(cx, ArgumentError, "negative string size (or size too big)") };
    if len != text.len() {
        check_writable(cx, text)?;
        cx.check_allocation(len.saturating_sub(text.len()))?;
    }
    if !text.value().is_frozen() {
        text.set_exposed_len(cx, len);
    }
    Ok(text)
}

/// C: rb_str_buf_cat
pub fn rb_str_cat(cx: &mut Cx, text: Str, bytes: &[u8]) -> Result<Str> {
    if !bytes.is_empty() {
        check_writable(cx, text)?;
        text.append(cx, bytes);
    }
    Ok(text)
}

/// C: rb_str_buf_cat_ascii
pub fn rb_str_cat_cstr(cx: &mut Cx, text: Str, more: &CStr) -> Result<Str> {
    rb_str_cat(cx, text, more.to_bytes())
}

pub fn rb_enc_str_buf_cat(cx: &mut Cx, text: Str, bytes: &[u8], encoding: Encoding) -> Result<Str> {
    rb_str_append(cx, text, cx.string_in(bytes, encoding).value())
}

/// C: rb_str_buf_append
pub fn rb_str_append(cx: &mut Cx, text: Str, more: Value) -> Result<Str> {
    let more = cx.to_str(more)?;
    check_writable(cx, text)?;
    text.concat(cx, more).map(|()| text)
}

/// A formatted String that has been binary takes the encoding of a value in it.
pub fn lazuli_append_formatted(cx: &mut Cx, text: Str, more: Str) {
    if text.encoding() == Encoding::BINARY && text.is_ascii() && more.encoding().is_ascii_compatible() {
        text.set_encoding(more.encoding());
    }
    text.append(cx, more.as_bytes(cx));
}

/// By bytes.
pub fn rb_str_subseq(cx: &mut Cx, text: Str, start: c_long, len: c_long) -> Str {
    let start = (start.max(0) as usize).min(text.len());
    safepoint(cx);
    text.substring(cx, start..text.len().min(start + len.max(0) as usize))
}

pub fn rb_str_sublen(cx: &mut Cx, text: Str, bytes: c_long) -> c_long {
    let part = &text.as_bytes(cx)[..(bytes.max(0) as usize).min(text.len())];
    text.encoding().char_count(part, Validity::Unknown) as c_long
}

pub fn rb_str_strlen(cx: &mut Cx, text: Str) -> c_long {
    text.encoding().char_count(text.as_bytes(cx), text.validity()) as c_long
}

/// The bytes before a character.
pub fn rb_str_offset(cx: &mut Cx, text: Str, index: c_long) -> c_long {
    text.encoding().char_offset(text.as_bytes(cx), text.validity(), index as usize).unwrap_or(text.len()) as c_long
}

/// Where some characters are. `len` goes in as their number, and comes out as their bytes.
pub fn rb_str_subpos(cx: &mut Cx, text: Str, start: c_long, len: &mut c_long) -> *mut c_char {
    let count = rb_str_strlen(cx, text);
    let start = if start < 0 { start + count } else { start };
    if *len < 0 || !(0..=count).contains(&start) {
        return std::ptr::null_mut();
    }
    let first = rb_str_offset(cx, text, start);
    *len = rb_str_offset(cx, text, start.saturating_add(*len)) - first;
    lazuli_string_bytes(cx, text.value()).wrapping_offset(first as isize)
}

pub fn rb_str_cmp(_: &mut Cx, left: Str, right: Str) -> c_int {
    left.compare_bytes(right) as c_int
}

pub fn rb_str_hash(cx: &mut Cx, text: Str) -> c_ulong {
    text.hash_code(cx)
}

pub fn rb_str_hash_cmp(_: &mut Cx, left: Str, right: Str) -> bool {
    !left.equals(right)
}

pub fn rb_get_path(cx: &mut Cx, path: Value) -> Result<Str> {
    lazuli_cfuncs::system::host::FilePath::string(cx, path)
}
