//! Reading elements and slices of an Array.

use lazuli_interp::{Array, Core, Cx, Result, Thrown, Value, methods, raise};

use super::{count_of, from_start};
use crate::collections::contents::dig_further;
use crate::collections::range::Span;

/// At most `len` elements from `start`, which may be the end but not past it.
pub fn slice(cx: &Cx, array: Array, start: Option<usize>, len: i64) -> Option<Array> {
    let (start, len) = (start?, usize::try_from(len).ok()?);
    Some(array.part(cx, start..start + array.len().checked_sub(start)?.min(len)))
}

fn is_sequence(cx: &Cx, value: Value) -> bool {
    cx.is_a(value, Core::Enumerator)
        && cx.find_builtin_class("Enumerator::ArithmeticSequence").is_some_and(|class| cx.is_a(value, class))
}

#[cold]
pub fn out_of_range(cx: &mut Cx, range: Value) -> Thrown {
    match cx.inspect(range) {
        Ok(shown) => cx.error(Core::RangeError, format!("{} out of range", shown.lossy())),
        Err(thrown) => thrown,
    }
}

#[methods("Array")]
impl Access {
    #[method("[]", "slice", intrinsic = ArrayAt)]
    fn element_or_slice(cx: &mut Cx, this: Array, index: Value, len: Option<Value>) -> Result<Value> {
        let part = match (index.as_fixnum(), len) {
            (Some(index), None) => return Ok(this.at(index)),
            (_, Some(len)) => {
                let (start, len) = (cx.to_i64(index)?, cx.to_i64(len)?);
                slice(cx, this, from_start(start, this.len()), len)
            }
            // The size comes first, since a `to_int` may change it.
            _ => match (this.len(), Span::of(cx, index)?) {
                (size, Some(span)) => span
                    .locate(size)
                    .and_then(|(start, len)| slice(cx, this, Some(start), len.min(size.checked_sub(start)?) as i64)),
                _ if is_sequence(cx, index) => return cx.call_original(this.value(), "slice_by_steps", &[index]),
                _ => return cx.to_i64(index).map(|index| this.at(index)),
            },
        };
        Ok(part.map_or(Value::NIL, Array::value))
    }

    #[fast_path(element_or_slice, pure)]
    fn part(cx: &Cx, this: Array, start: i64, len: i64) -> Option<Option<Array>> {
        Some(slice(cx, this, from_start(start, this.len()), len))
    }

    #[method(intrinsic = ArrayAt)]
    fn at(_: &mut Cx, this: Array, index: i64) -> Value {
        this.at(index)
    }

    #[method("length", "size", pure, intrinsic = ArraySize)]
    fn length(_: &Cx, this: Array) -> i64 {
        this.len() as i64
    }

    #[method("empty?", pure, intrinsic = ArrayIsEmpty)]
    fn is_empty(_: &Cx, this: Array) -> bool {
        this.is_empty()
    }

    #[method(intrinsic = ArrayFirst)]
    fn first(cx: &mut Cx, this: Array, count: Option<i64>) -> Result<Value> {
        let Some(count) = count else { return Ok(this.at(0)) };
        let count = count_of(cx, count)?.min(this.len());
        Ok(this.part(cx, 0..count).value())
    }

    #[method(intrinsic = ArrayLast)]
    fn last(cx: &mut Cx, this: Array, count: Option<i64>) -> Result<Value> {
        let Some(count) = count else { return Ok(this.at(-1)) };
        let start = this.len().saturating_sub(count_of(cx, count)?);
        Ok(this.part(cx, start..this.len()).value())
    }

    #[method]
    fn take(cx: &mut Cx, this: Array, count: i64) -> Result<Array> {
        slice(cx, this, Some(0), count).ok_or_else(|| cx.error(Core::ArgumentError, "attempt to take negative size"))
    }

    #[method]
    fn drop(cx: &mut Cx, this: Array, count: i64) -> Result<Array> {
        if count < 0 {
            raise!(cx, ArgumentError, "attempt to drop negative size");
        }
        Ok(this.part(cx, this.len().min(count as usize)..this.len()))
    }

    #[method]
    fn dig(cx: &mut Cx, this: Array, index: i64, keys: &[Value]) -> Result<Value> {
        dig_further(cx, this.at(index), keys)
    }

    #[method]
    fn values_at(cx: &mut Cx, this: Array, selectors: &[Value]) -> Result<Array> {
        let values = cx.array_with_capacity(selectors.len());
        for &selector in selectors {
            let Some(span) = Span::of(cx, selector)? else {
                let index = cx.to_i64(selector)?;
                values.push(cx, this.at(index));
                continue;
            };
            let (start, len) = span.locate(this.len()).ok_or_else(|| out_of_range(cx, selector))?;
            cx.check_array_size(values.len() + len)?;
            (start..start + len).for_each(|index| values.push(cx, this.get(index).unwrap_or_default()));
        }
        Ok(values)
    }

    #[method("to_ary", "deconstruct", pure, intrinsic = Itself)]
    fn to_ary(_: &Cx, this: Array) -> Array {
        this
    }

    #[method(pure)]
    fn to_a(cx: &Cx, this: Array) -> Array {
        if cx.class_of(this.value()) == cx.core(Core::Array) { this } else { cx.array(this.as_slice(cx)) }
    }

    /// What `add_up` gives, if all the elements are Floats and `first` is one or a small Integer.
    #[method(primitive, pure)]
    fn float_sum(cx: &Cx, this: Array, first: Value) -> Option<Value> {
        let (mut total, mut error) = (first.as_float().or(first.as_fixnum().map(|it| it as f64))?, 0.0);
        for value in this.as_slice(cx) {
            let item = value.as_float()?;
            let sum = total + item;
            error += if total.abs() >= item.abs() { (total - sum) + item } else { (item - sum) + total };
            total = sum;
        }
        total.is_finite().then(|| cx.float(total + error))
    }

    /// The sum, if all the elements are small Integers.
    #[method(primitive, pure)]
    fn small_sum(cx: &Cx, this: Array) -> Option<Value> {
        const BIAS: u64 = 1 << 63;
        this.get(0).filter(|first| first.is_fixnum())?;
        // Sums of unsigned halves cannot overflow, and so become vector instructions.
        let add = |(tags, high, low): (u64, u64, u64), word: u64| {
            (tags & word, high.wrapping_add(word >> 32), low.wrapping_add(word & 0xFFFF_FFFF))
        };
        let (tags, high, low) = this.as_slice(cx).iter().map(|value| value.bits() ^ BIAS).fold((1, 0, 0), add);
        let doubled = (i128::from(high) << 32) + i128::from(low) - this.len() as i128 * i128::from(BIAS + 1);
        i64::try_from(doubled / 2).ok().filter(|_| tags == 1).map(|sum| cx.integer(sum))
    }

    /// A plain Array with the same elements.
    #[method(primitive, pure)]
    fn copy(cx: &Cx, this: Array) -> Array {
        cx.array(this.as_slice(cx))
    }
}
