//! Changing an Array in place.

use lazuli_interp::{Array, Cx, Result, Value, methods, raise};

use super::access::{out_of_range, slice};
use super::{count_of, from_start};
use crate::collections::range::Span;

fn check_index(cx: &mut Cx, index: usize) -> Result<()> {
    if index >= (1 << 60) - 1 {
        raise!(cx, IndexError, "index {index} too big");
    }
    cx.check_array_size(index + 1)
}

fn writable_index(cx: &mut Cx, array: Array, index: i64) -> Result<usize> {
    match from_start(index, array.len()) {
        Some(index) => Ok(index),
        None => raise!(cx, IndexError, "index {index} too small for array; minimum: {}", -(array.len() as i64)),
    }
}

/// Replaces `len` elements from `start`, which may be past the end.
fn splice(cx: &mut Cx, array: Array, start: usize, len: usize, values: Array) -> Result<()> {
    cx.check_mutable(array.value())?;
    check_index(cx, start.max(array.len()) + values.len())?;
    let values = if values == array { cx.array(values.as_slice(cx)) } else { values };
    if start > array.len() {
        array.resize(cx, start, Value::NIL);
    }
    array.splice(cx, start..array.len().min(start.saturating_add(len)), values.as_slice(cx));
    if len > values.len() {
        array.trim(cx);
    }
    Ok(())
}

fn assign_part(cx: &mut Cx, array: Array, start: usize, len: usize, value: Value) -> Result<()> {
    let values = cx.try_to_ary(value)?.unwrap_or_else(|| cx.array(&[value]));
    splice(cx, array, start, len, values)
}

#[methods("Array")]
impl Editing {
    #[method("[]=", intrinsic = ArraySet)]
    #[method("store", primitive, intrinsic = ArraySet)]
    fn assign(cx: &mut Cx, this: Array, index: Value, second: Value, third: Option<Value>) -> Result<Value> {
        cx.check_mutable(this.value())?;
        if let Some(value) = third {
            let (start, len) = (cx.to_i64(index)?, cx.to_i64(second)?);
            if len < 0 {
                raise!(cx, IndexError, "negative length ({len})");
            }
            let start = writable_index(cx, this, start)?;
            return assign_part(cx, this, start, len as usize, value).map(|()| value);
        }
        if let Some(span) = Span::of(cx, index)? {
            let (start, len) = span.locate(this.len()).ok_or_else(|| out_of_range(cx, index))?;
            return assign_part(cx, this, start, len, second).map(|()| second);
        }
        let index = cx.to_i64(index)?;
        let index = writable_index(cx, this, index)?;
        if index > this.len() {
            check_index(cx, index)?;
        }
        cx.check_mutable(this.value())?;
        this.set(cx, index, second);
        Ok(second)
    }

    #[method("<<", intrinsic = ArrayPush)]
    fn push_one(cx: &mut Cx, this: Array, value: Value) -> Result<Array> {
        cx.check_mutable(this.value())?;
        this.push(cx, value);
        Ok(this)
    }

    #[method("push", "append", intrinsic = ArrayPush)]
    fn push(cx: &mut Cx, this: Array, values: &[Value]) -> Result<Array> {
        cx.check_mutable(this.value())?;
        values.iter().for_each(|&value| this.push(cx, value));
        Ok(this)
    }

    #[method("unshift", "prepend")]
    fn unshift(cx: &mut Cx, this: Array, values: &[Value]) -> Result<Array> {
        cx.check_mutable(this.value())?;
        this.splice(cx, 0..0, values);
        Ok(this)
    }

    #[fast_path(unshift)]
    fn unshift_one(cx: &Cx, this: Array, value: Value) -> Option<()> {
        (!this.value().is_frozen()).then(|| this.unshift(cx, value))
    }

    #[method(intrinsic = ArrayPop)]
    fn pop(cx: &mut Cx, this: Array, count: Option<i64>) -> Result<Option<Value>> {
        cx.check_mutable(this.value())?;
        let Some(count) = count else {
            let last = this.pop();
            this.trim_after_removal(cx);
            return Ok(last);
        };
        let kept = this.len().saturating_sub(count_of(cx, count)?);
        let removed = cx.array(&this.as_slice(cx)[kept..]);
        this.truncate(kept);
        this.trim(cx);
        Ok(Some(removed.value()))
    }

    #[method]
    fn shift(cx: &mut Cx, this: Array, count: Option<i64>) -> Result<Option<Value>> {
        cx.check_mutable(this.value())?;
        let Some(count) = count else { return Ok(Self::shift_one(cx, this).flatten()) };
        let count = count_of(cx, count)?.min(this.len());
        let removed = cx.array(&this.as_slice(cx)[..count]);
        this.splice(cx, 0..count, &[]);
        this.trim(cx);
        Ok(Some(removed.value()))
    }

    #[fast_path(shift)]
    fn shift_one(cx: &Cx, this: Array) -> Option<Option<Value>> {
        if this.value().is_frozen() {
            return None;
        }
        let first = this.shift();
        this.trim_after_removal(cx);
        Some(first)
    }

    #[method]
    fn insert(cx: &mut Cx, this: Array, index: i64, values: &[Value]) -> Result<Array> {
        cx.check_mutable(this.value())?;
        if !values.is_empty() {
            let Some(start) = from_start(index, this.len() + 1) else {
                raise!(cx, IndexError, "index {index} too small for array; minimum: -{}", this.len() + 1);
            };
            check_index(cx, start.max(this.len()) + values.len())?;
            this.resize(cx, start.max(this.len()), Value::NIL);
            this.splice(cx, start..start, values);
        }
        Ok(this)
    }

    #[method]
    fn concat(cx: &mut Cx, this: Array, others: &[Value]) -> Result<Array> {
        cx.check_mutable(this.value())?;
        let (original_len, converted) = (this.len(), cx.array_with_capacity(others.len()));
        others.iter().try_for_each(|&other| cx.to_ary(other).map(|other| converted.push(cx, other.value())))?;
        for other in converted.iter().filter_map(Value::as_array) {
            cx.check_mutable(this.value())?;
            cx.check_array_size(this.len() + other.len())?;
            let len = if other == this { original_len.min(this.len()) } else { other.len() };
            this.extend(cx, &other.as_slice(cx)[..len]);
        }
        Ok(this)
    }

    #[method]
    #[method("initialize_copy", private)]
    fn replace(cx: &mut Cx, this: Array, other: Value) -> Result<Array> {
        cx.check_mutable(this.value())?;
        let other = cx.to_ary(other)?;
        cx.check_mutable(this.value())?;
        this.replace(cx, other);
        Ok(this)
    }

    #[method]
    fn clear(cx: &mut Cx, this: Array) -> Result<Array> {
        cx.check_mutable(this.value())?;
        this.clear();
        Ok(this)
    }

    #[fast_path(clear)]
    fn clear_unfrozen(_: &Cx, this: Array) -> Option<()> {
        (!this.value().is_frozen()).then(|| this.clear())
    }

    #[method]
    fn delete_at(cx: &mut Cx, this: Array, index: i64) -> Result<Value> {
        let Some(index) = from_start(index, this.len()).filter(|&at| at < this.len()) else { return Ok(Value::NIL) };
        cx.check_mutable(this.value())?;
        let removed = this.at(index as i64);
        this.splice(cx, index..index + 1, &[]);
        this.trim_after_removal(cx);
        Ok(removed)
    }

    #[method("slice!")]
    fn cut_out(cx: &mut Cx, this: Array, index: Value, len: Option<Value>) -> Result<Value> {
        cx.check_mutable(this.value())?;
        let (start, len) = match len {
            Some(len) => {
                let (start, len) = (cx.to_i64(index)?, cx.to_i64(len)?);
                (from_start(start, this.len()), len)
            }
            None => match Span::of(cx, index)? {
                Some(span) => span.locate(this.len()).map_or((None, 0), |(start, len)| (Some(start), len as i64)),
                None => return cx.to_i64(index).and_then(|index| Self::delete_at(cx, this, index)),
            },
        };
        let Some((start, removed)) = start.zip(slice(cx, this, start, len)) else { return Ok(Value::NIL) };
        cx.check_mutable(this.value())?;
        this.splice(cx, start..start + removed.len(), &[]);
        this.trim(cx);
        Ok(removed.value())
    }

    #[method("compact!")]
    fn compact_in_place(cx: &mut Cx, this: Array) -> Result<Option<Array>> {
        cx.check_mutable(this.value())?;
        let (len, mut kept) = (this.len(), 0);
        for value in this.iter().filter(|value| !value.is_nil()) {
            this.set(cx, kept, value);
            kept += 1;
        }
        this.truncate(kept);
        this.trim(cx);
        Ok((kept < len).then_some(this))
    }

    #[method("reverse!")]
    fn reverse_in_place(cx: &mut Cx, this: Array) -> Result<Array> {
        cx.check_mutable(this.value())?;
        this.reorder(cx, <[Value]>::reverse);
        Ok(this)
    }

    #[method("rotate!")]
    fn rotate_in_place(cx: &mut Cx, this: Array, count: Option<i64>) -> Result<Array> {
        cx.check_mutable(this.value())?;
        let first = count.unwrap_or(1).checked_rem_euclid(this.len() as i64).unwrap_or(0);
        this.reorder(cx, |values| values.rotate_left(first as usize));
        Ok(this)
    }

    /// Where `fill` starts and stops. The Array is grown to reach that far.
    #[method(primitive)]
    fn prepare_fill(cx: &mut Cx, this: Array, start: Value, len: Value) -> Result<(usize, usize)> {
        let span = if len.is_nil() { Span::of(cx, start)? } else { None };
        let (start, len) = match span {
            Some(span) => span.locate(this.len()).ok_or_else(|| out_of_range(cx, start))?,
            None => {
                let start = if start.is_nil() { 0 } else { cx.to_i64(start)? };
                let start = from_start(start, this.len()).unwrap_or(0);
                let len = if len.is_nil() { this.len() as i64 - start as i64 } else { cx.to_i64(len)? };
                (start, len.max(0) as usize)
            }
        };
        cx.check_mutable(this.value())?;
        if len > 0 && start + len > this.len() {
            if start + len >= 1 << 60 {
                raise!(cx, ArgumentError, "argument too big");
            }
            cx.check_array_size(start + len)?;
            this.resize(cx, start + len, Value::NIL);
        }
        Ok((start, start + len))
    }

    #[method(primitive)]
    fn fill_with(cx: &mut Cx, this: Array, value: Value, start: Value, len: Value) -> Result<Array> {
        let (start, end) = Self::prepare_fill(cx, this, start, len)?;
        (start..end).for_each(|index| this.set(cx, index, value));
        Ok(this)
    }
}
