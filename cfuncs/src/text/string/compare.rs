//! Equality, order and hash codes of strings.

use std::cmp::Ordering;

use lazuli_interp::{Cx, Result, Str, Value, methods, sym};

use crate::base::{compare_strings as compare, guard_recursion};

/// Asks `other` for the comparison, and turns its answer round.
fn compare_inversely(cx: &mut Cx, this: Value, other: Value) -> Result<Option<Ordering>> {
    let answer = guard_recursion(cx, sym::COMPARE, this, other, |cx, is_recursive| {
        if is_recursive { Ok(None) } else { cx.try_call(other, sym::COMPARE, &[this]) }
    })?;
    let Some(answer) = answer.and_then(Value::non_nil) else { return Ok(None) };
    for (operator, order) in [(sym::GREATER, Ordering::Less), (sym::LESS, Ordering::Greater)] {
        if cx.call(answer, operator, &[Value::fixnum(0)])?.is_truthy() {
            return Ok(Some(order));
        }
    }
    Ok(Some(Ordering::Equal))
}

#[methods("String")]
impl Compare {
    #[method("==", "===")]
    fn equals(cx: &mut Cx, this: Str, other: Value) -> Result<bool> {
        match other.as_str() {
            Some(other) => Ok(this.equals(other)),
            None => Ok(cx.responds_to(other, sym::TO_STR, false)? && cx.is_equal(other, this.value())?),
        }
    }

    #[fast_path(equals, pure)]
    fn equals_string(_: &Cx, this: Str, other: Str) -> Option<bool> {
        Some(this.equals(other))
    }

    #[fast_path(equals, pure)]
    fn equals_anything(cx: &Cx, this: Str, other: Value) -> Option<bool> {
        other.as_str().map(|other| this.equals(other)).or_else(|| cx.surely_lacks(other, sym::TO_STR).then_some(false))
    }

    #[method("eql?", pure)]
    fn is_eql(_: &Cx, this: Str, other: Value) -> bool {
        other.as_str().is_some_and(|other| this.equals(other))
    }

    #[method(pure)]
    fn hash(cx: &Cx, this: Str) -> Value {
        cx.hash_from_code(this.hash_code(cx))
    }

    #[method("<=>")]
    fn compare(cx: &mut Cx, this: Str, other: Value) -> Result<Option<Ordering>> {
        match cx.try_to_str(other)? {
            Some(other) => Ok(Some(compare(this, other))),
            None => compare_inversely(cx, this.value(), other),
        }
    }
}
