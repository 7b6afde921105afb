//! Symbols and IDs.

use std::cell::RefCell;
use std::ffi::CString;

use lazuli_interp::{Extension, Trace};
use rustc_hash::FxHashSet;

use super::types::Type;
use crate::convert;
use crate::prelude::*;

/// The names that C has been given pointers to.
#[derive(Default, Trace)]
struct Names(#[trace(unsafe_skip)] RefCell<FxHashSet<CString>>);

impl Extension for Names {}

/// A C string that lasts as long as the VM.
pub fn lasting(cx: &Cx, text: &[u8]) -> *const c_char {
    let text = CString::new(text.split(|&byte| byte == 0).next().unwrap_or_default()).unwrap_or_default();
    let mut names = cx.state::<Names>().0.borrow_mut();
    if let Some(known) = names.get(&text) {
        return known.as_ptr();
    }
    let start = text.as_ptr();
    names.insert(text);
    start
}

pub fn intern(cx: &Cx, name: &CStr) -> Sym {
    cx.intern_in(name.to_bytes(), Encoding::UTF_8)
}

pub fn rb_intern(cx: &mut Cx, name: &CStr) -> Sym {
    intern(cx, name)
}

pub fn rb_intern2(cx: &mut Cx, name: &[u8]) -> Sym {
    cx.intern_in(name, Encoding::UTF_8)
}

pub fn rb_intern3(cx: &mut Cx, name: &[u8], encoding: Encoding) -> Result<Sym> {
    cx.to_sym(cx.string_in(name, encoding).value())
}

/// C: rb_intern_str
pub fn rb_to_id(cx: &mut Cx, name: Value) -> Result<Sym> {
    cx.to_sym(name)
}

/// C: rb_str_intern
pub fn rb_to_symbol(cx: &mut Cx, name: Value) -> Result<Value> {
    cx.to_sym(name).map(Sym::value)
}

pub fn rb_id2sym(name: Sym) -> Value {
    name.value()
}

pub fn rb_sym2id(cx: &mut Cx, symbol: Value) -> Result<Sym> {
    symbol.as_symbol().ok_or_else(|| cx.wrong_type(symbol, "symbol"))
}

/// # Safety
/// It must be an ID, or 0.
pub unsafe fn rb_id2name(cx: &Cx, id: Id) -> *const c_char {
    // SAFETY: the caller's promise.
    if id == 0 { std::ptr::null() } else { lasting(cx, cx.symbol_bytes(unsafe { convert::name(cx, id) })) }
}

/// # Safety
/// It must be an ID, or 0.
pub unsafe fn rb_id2str(cx: &mut Cx, id: Id) -> Result<Value> {
    // SAFETY: the caller's promise.
    if id == 0 { Ok(Value::FALSE) } else { rb_sym2str(cx, unsafe { convert::name(cx, id) }.value()) }
}

/// The String lives as long as its Symbol, as C expects.
pub fn rb_sym2str(cx: &mut Cx, symbol: Value) -> Result<Value> {
    convert::checked(cx, symbol, Value::as_symbol, Type::Symbol)?;
    cx.call_original(symbol, "name", &[])
}

pub fn rb_sym_to_s(cx: &mut Cx, symbol: Value) -> Result<Str> {
    convert::checked(cx, symbol, Value::as_symbol, Type::Symbol).map(|name| cx.symbol_string(name))
}

pub fn rb_check_symbol_cstr(cx: &mut Cx, name: &[u8], encoding: Encoding) -> Option<Value> {
    cx.existing_symbol(name, encoding).map(Sym::value)
}

pub fn rb_check_id_cstr(cx: &mut Cx, name: &[u8], encoding: Encoding) -> Option<Sym> {
    cx.existing_symbol(name, encoding)
}

pub fn rb_check_id(cx: &mut Cx, name: &mut Holder) -> Result<Option<Sym>> {
    if let Some(symbol) = name.as_symbol() {
        return Ok(Some(symbol));
    }
    let text = super::string::rb_string_value(cx, name)?;
    Ok(cx.existing_symbol(text.as_bytes(cx), text.encoding()))
}

pub fn rb_check_symbol(cx: &mut Cx, name: &mut Holder) -> Result<Option<Value>> {
    Ok(rb_check_id(cx, name)?.map(Sym::value))
}
