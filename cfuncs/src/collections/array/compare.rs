//! Comparing Arrays with each other, and searching them for equal elements.

use lazuli_interp::heap::ClassKey;
use lazuli_interp::{Array, Core, Cx, IntoValue, Result, Sym, Value, methods, sym};

use crate::collections::contents::{digest, guard_unless, hash_contents, is_leaf};

fn is_flat(cx: &Cx, array: Array) -> bool {
    array.len() <= 32 && array.as_slice(cx).iter().copied().all(is_leaf)
}

fn all_pairs(
    cx: &mut Cx,
    name: Sym,
    (this, other): (Array, Array),
    matches: fn(&mut Cx, Value, Value) -> Result<bool>,
) -> Result<bool> {
    if this == other || this.len() != other.len() {
        return Ok(this == other);
    }
    if this.as_slice(cx).iter().zip(other.as_slice(cx)).all(|(left, right)| left == right) {
        return Ok(true);
    }
    guard_unless(cx, is_flat(cx, this), (name, this.value(), other.value()), |cx, is_recursive| {
        for (left, right) in this.iter().zip(other.iter()).take_while(|_| !is_recursive) {
            cx.check_halt()?;
            if !matches(cx, left, right)? {
                return Ok(false);
            }
        }
        Ok(this.len() == other.len())
    })
}

fn find_by_column(cx: &mut Cx, rows: Array, column: usize, wanted: Value) -> Result<Option<Array>> {
    for row in rows.iter() {
        if let Some(row) = cx.try_to_ary(row)?
            && let Some(value) = row.get(column)
            && cx.is_equal(value, wanted)?
        {
            return Ok(Some(row));
        }
    }
    Ok(None)
}

#[methods("Array")]
impl Comparing {
    #[method("==")]
    fn equals(cx: &mut Cx, this: Array, other: Value) -> Result<bool> {
        match other.as_array() {
            Some(other) => all_pairs(cx, sym::EQUAL, (this, other), Cx::is_equal),
            None => Ok(cx.responds_to(other, sym::TO_ARY, false)? && cx.is_equal(other, this.value())?),
        }
    }

    #[method("eql?")]
    fn is_eql(cx: &mut Cx, this: Array, other: Value) -> Result<bool> {
        other.as_array().map_or(Ok(false), |other| all_pairs(cx, sym::EQL, (this, other), Cx::is_eql))
    }

    #[method]
    fn hash(cx: &mut Cx, this: Array) -> Result<i64> {
        hash_contents(cx, this.value(), is_flat(cx, this), |cx| digest(cx, this.len() as u64, this.iter()))
    }

    #[method("<=>")]
    fn compare(cx: &mut Cx, this: Array, other: Value) -> Result<Value> {
        let Some(other) = cx.try_to_ary(other)? else { return Ok(Value::NIL) };
        guard_unless(cx, is_flat(cx, this), (sym::COMPARE, this.value(), other.value()), |cx, is_recursive| {
            for (left, right) in this.iter().zip(other.iter()).take_while(|_| !is_recursive && this != other) {
                let order = match left.as_fixnum().zip(right.as_fixnum()) {
                    Some((left, right)) => left.cmp(&right).into_value(cx),
                    None => cx.call(left, sym::COMPARE, &[right])?,
                };
                if order != Value::fixnum(0) {
                    return Ok(order);
                }
            }
            Ok(this.len().cmp(&other.len()).into_value(cx))
        })
    }

    #[method("include?")]
    fn includes(cx: &mut Cx, this: Array, wanted: Value) -> Result<bool> {
        Ok(Self::index_of(cx, this, wanted)?.is_some())
    }

    #[method(primitive)]
    fn index_of(cx: &mut Cx, this: Array, wanted: Value) -> Result<Option<usize>> {
        let symbols_differ = wanted.as_symbol().is_some() && cx.fast_paths.get().identity;
        if wanted.is_fixnum() && cx.fast_paths.get().integer != 0 {
            let values = this.as_slice(cx);
            match values.iter().position(|&value| value == wanted || !value.is_fixnum()) {
                Some(index) if values[index] != wanted => {}
                settled => return Ok(settled),
            }
        }
        let text = wanted.as_str().filter(|_| cx.is_builtin_method(cx.core(Core::String), sym::EQUAL));
        for (index, value) in this.iter().enumerate() {
            if let Some((own, text)) = value.as_str().zip(text).filter(|_| value.class_key() == ClassKey::STRING) {
                cx.check_halt()?;
                if own.equals(text) {
                    return Ok(Some(index));
                }
                continue;
            }
            let is_other_symbol = symbols_differ && value != wanted && value.as_symbol().is_some();
            if !is_other_symbol && cx.is_equal(value, wanted)? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    #[method]
    fn assoc(cx: &mut Cx, this: Array, key: Value) -> Result<Option<Array>> {
        find_by_column(cx, this, 0, key)
    }

    #[method]
    fn rassoc(cx: &mut Cx, this: Array, value: Value) -> Result<Option<Array>> {
        find_by_column(cx, this, 1, value)
    }
}
