//! Making Arrays, from nothing or from others.

use lazuli_interp::{Array, Class, Cx, Result, Value, methods, raise};
use rustc_hash::FxHashSet;

use super::count_of;

/// Appends the elements of `array` to `flat`, opening nested Arrays to `depth`, and says whether there were any.
fn flatten_into(cx: &mut Cx, array: Array, depth: i64, flat: Array) -> Result<bool> {
    /// Nesting is rarely this deep unless it is endless, so shallower Arrays are not recorded.
    const SUSPICIOUS_DEPTH: usize = 16;
    let (parents, mut positions, mut open) = (cx.array(&[]), Vec::new(), FxHashSet::default());
    let (mut current, mut position, mut was_nested) = (array, 0, false);
    loop {
        let Some(value) = current.get(position) else {
            open.remove(&current.value());
            let Some(parent) = parents.pop().and_then(Value::as_array).zip(positions.pop()) else {
                return Ok(was_nested);
            };
            (current, position) = parent;
            continue;
        };
        position += 1;
        let may_open = depth < 0 || (parents.len() as i64) < depth;
        let Some(nested) = (if may_open { cx.try_to_ary(value)? } else { None }) else {
            flat.push(cx, value);
            continue;
        };
        if depth < 0 && parents.len() > SUSPICIOUS_DEPTH && !open.insert(nested.value()) {
            raise!(cx, ArgumentError, "tried to flatten recursive array");
        }
        cx.check_halt()?;
        cx.check_memory()?;
        parents.push(cx, current.value());
        positions.push(position);
        (current, position, was_nested) = (nested, 0, true);
    }
}

fn depth_of(cx: &mut Cx, depth: Option<Value>) -> Result<i64> {
    depth.and_then(Value::non_nil).map_or(Ok(-1), |depth| cx.to_i64(depth))
}

#[methods("Array")]
impl Building {
    #[method("[]", singleton)]
    fn of(cx: &mut Cx, this: Class, values: &[Value]) -> Array {
        let array = cx.allocate_array(this);
        array.extend(cx, values);
        array
    }

    #[method(singleton)]
    fn try_convert(cx: &mut Cx, _: Value, value: Value) -> Result<Option<Array>> {
        cx.try_to_ary(value)
    }

    #[method(singleton, primitive)]
    fn implicit(_: &mut Cx, _: Value, value: Array) -> Array {
        value
    }

    /// An empty Array with room for as many elements as another collection has.
    #[method(singleton, primitive, pure)]
    fn with_room(cx: &Cx, _: Value, capacity: Value) -> Array {
        cx.array_with_capacity(capacity.as_fixnum().unwrap_or(0) as usize)
    }

    /// Empties it, makes room for `len` elements, and gives that number.
    #[method(primitive)]
    fn make_room(cx: &mut Cx, this: Array, len: i64) -> Result<usize> {
        let len = count_of(cx, len)?;
        cx.check_array_size(len)?;
        cx.check_mutable(this.value())?;
        this.clear();
        this.reserve(cx, len);
        Ok(len)
    }

    #[method(primitive)]
    fn repeat(cx: &mut Cx, this: Array, len: i64, value: Value) -> Result<Array> {
        let len = Self::make_room(cx, this, len)?;
        this.resize(cx, len, value);
        Ok(this)
    }

    #[method("+")]
    fn plus(cx: &mut Cx, this: Array, other: Array) -> Result<Array> {
        cx.check_array_size(this.len() + other.len())?;
        let sum = cx.array_with_capacity(this.len() + other.len());
        sum.extend(cx, this.as_slice(cx));
        sum.extend(cx, other.as_slice(cx));
        Ok(sum)
    }

    #[method("*")]
    fn times(cx: &mut Cx, this: Array, factor: Value) -> Result<Value> {
        if !factor.is_fixnum()
            && let Some(separator) = cx.try_to_str(factor)?
        {
            return cx.call_original(this.value(), "join", &[separator.value()]);
        }
        let Ok(factor) = usize::try_from(cx.to_i64(factor)?) else { raise!(cx, ArgumentError, "negative argument") };
        let Some(len) = this.len().checked_mul(factor).filter(|&len| len < 1 << 60) else {
            raise!(cx, ArgumentError, "argument too big");
        };
        cx.check_array_size(len)?;
        let product = cx.array_with_capacity(len);
        if this.len() == 1 {
            product.resize(cx, len, this.at(0));
        }
        while product.len() < len {
            product.extend(cx, this.as_slice(cx));
        }
        Ok(product.value())
    }

    #[method(pure)]
    fn compact(cx: &Cx, this: Array) -> Array {
        let (kept, mut len) = (cx.array(this.as_slice(cx)), 0);
        kept.reorder(cx, |values| {
            for at in 0..values.len() {
                values[len] = values[at];
                len += usize::from(!values[at].is_nil());
            }
        });
        kept.truncate(len);
        kept.trim(cx);
        kept
    }

    #[method(pure)]
    fn reverse(cx: &Cx, this: Array) -> Array {
        let reversed = cx.array(this.as_slice(cx));
        reversed.reorder(cx, <[Value]>::reverse);
        reversed
    }

    #[method]
    fn rotate(cx: &mut Cx, this: Array, count: Option<i64>) -> Array {
        let first = count.unwrap_or(1).checked_rem_euclid(this.len() as i64).unwrap_or(0);
        let (front, back) = this.as_slice(cx).split_at(first as usize);
        cx.array_from(back.iter().chain(front).copied())
    }

    #[method]
    fn flatten(cx: &mut Cx, this: Array, depth: Option<Value>) -> Result<Array> {
        let (depth, flat) = (depth_of(cx, depth)?, cx.array_with_capacity(this.len()));
        flatten_into(cx, this, depth, flat).map(|_| flat)
    }

    #[method("flatten!")]
    fn flatten_in_place(cx: &mut Cx, this: Array, depth: Option<Value>) -> Result<Option<Array>> {
        cx.check_mutable(this.value())?;
        let (depth, flat) = (depth_of(cx, depth)?, cx.array_with_capacity(this.len()));
        if !flatten_into(cx, this, depth, flat)? {
            return Ok(None);
        }
        cx.check_mutable(this.value())?;
        this.replace(cx, flat);
        Ok(Some(this))
    }

    #[method]
    fn transpose(cx: &mut Cx, this: Array) -> Result<Array> {
        let columns = cx.array(&[]);
        for (index, row) in this.iter().enumerate() {
            let row = cx.to_ary(row)?;
            if index == 0 {
                cx.check_array_size(row.len().saturating_mul(this.len()))?;
                row.iter().for_each(|_| columns.push(cx, cx.array_with_capacity(this.len()).value()));
            } else if row.len() != columns.len() {
                raise!(cx, IndexError, "element size differs ({} should be {})", row.len(), columns.len());
            }
            columns
                .iter()
                .filter_map(Value::as_array)
                .zip(row.iter())
                .for_each(|(column, value)| column.push(cx, value));
        }
        Ok(columns)
    }

    /// `values` at each of this Array's elements, which are indices.
    #[method(primitive, pure)]
    fn pick_from(cx: &Cx, this: Array, values: Value) -> Option<Array> {
        let values = values.as_array()?;
        Some(cx.array_from(this.as_slice(cx).iter().map(|index| values.at(index.as_fixnum().unwrap_or(0)))))
    }
}
