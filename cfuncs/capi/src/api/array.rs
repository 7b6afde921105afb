//! Arrays.

use crate::prelude::*;

/// Negative for what is not an Array.
pub fn lazuli_array_length(array: Value) -> c_long {
    array.as_array().map_or(-1, |it| it.len() as c_long)
}

pub fn rb_array_const_ptr(cx: &mut Cx, array: Array) -> *const Value {
    array.as_slice(cx).as_ptr()
}

/// C may write through it, so from now on every collection looks at the elements.
pub fn lazuli_array_elements(cx: &mut Cx, array: Array) -> *mut Value {
    array.unshare(cx);
    super::gc::rb_gc_writebarrier_unprotect(cx, array.value());
    array.as_slice(cx).as_ptr().cast_mut()
}

pub fn rb_ary_new(cx: &mut Cx) -> Array {
    rb_ary_new_from_values(cx, &[])
}

pub fn rb_ary_new_capa(cx: &mut Cx, capacity: c_long) -> Result<Array> {
    let Ok(capacity) = capacity.try_into() else { raise!(cx, ArgumentError, "negative array size (or size too big)") };
    safepoint(cx);
    cx.check_array_size(capacity)?;
    Ok(cx.array_with_capacity(capacity))
}

pub fn rb_ary_new_from_values(cx: &mut Cx, values: Values) -> Array {
    let array = cx.array(values);
    safepoint(cx);
    array
}

pub fn rb_assoc_new(cx: &mut Cx, first: Value, second: Value) -> Array {
    rb_ary_new_from_values(cx, &[first, second])
}

/// C: rb_ary_resurrect
pub fn rb_ary_dup(cx: &mut Cx, array: Array) -> Array {
    array.copy(cx)
}

pub fn rb_ary_entry(array: Value, index: c_long) -> Option<Value> {
    array.as_array().map(|it| it.at(index))
}

pub fn rb_ary_store(cx: &mut Cx, array: Array, index: c_long, value: Value) -> Result<()> {
    let Ok(at) = usize::try_from(if index < 0 { index + array.len() as c_long } else { index }) else {
        raise!(cx, IndexError, "index {index} too small for array; minimum: -{}", array.len());
    };
    cx.check_mutable(array.value())?;
    if at >= array.len() {
        cx.check_array_size(at + 1)?;
    }
    array.set(cx, at, value);
    Ok(())
}

pub fn rb_ary_push(cx: &mut Cx, array: Array, value: Value) -> Result<Array> {
    cx.check_mutable(array.value())?;
    array.push(cx, value);
    Ok(array)
}

/// # Safety
/// The pointer must be to that many values.
pub unsafe fn rb_ary_cat(cx: &mut Cx, array: Array, values: *const Value, count: c_long) -> Result<Array> {
    cx.check_mutable(array.value())?;
    // SAFETY: the caller's promise.
    array.extend(cx, unsafe { crate::convert::values(count, values) });
    Ok(array)
}

pub fn rb_ary_pop(cx: &mut Cx, array: Array) -> Result<Option<Value>> {
    cx.check_mutable(array.value()).map(|()| array.pop())
}

pub fn rb_ary_shift(cx: &mut Cx, array: Array) -> Result<Option<Value>> {
    cx.check_mutable(array.value()).map(|()| array.shift())
}

pub fn rb_ary_resize(cx: &mut Cx, array: Array, len: c_long) -> Result<Array> {
    cx.check_mutable(array.value())?;
    cx.check_array_size(len as usize)?;
    array.resize(cx, len as usize, Value::NIL);
    Ok(array)
}
