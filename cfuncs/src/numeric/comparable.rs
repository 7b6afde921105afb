//! Comparable, and the reading of what `<=>` returns.

use std::cmp::Ordering;

use lazuli_interp::heap::ClassKey;
use lazuli_interp::{Core, Cx, Result, Thrown, Value, methods, raise, sym};

use super::Number;
use super::coerce::{describe_class, describe_operand};
use crate::base::guard_recursion;

#[cold]
pub fn comparison_failed(cx: &mut Cx, left: Value, right: Value) -> Thrown {
    match describe_class(cx, left).and_then(|left| Ok((left, describe_operand(cx, right)?))) {
        Ok((left, right)) => cx.error(Core::ArgumentError, format!("comparison of {left} with {right} failed")),
        Err(thrown) => thrown,
    }
}

/// The order that `result` stands for, as the outcome of comparing `left` with `right`.
#[inline]
pub fn order_from(cx: &mut Cx, result: Value, left: Value, right: Value) -> Result<Ordering> {
    const ZERO: Value = Value::fixnum(0);
    Ok(match result.as_fixnum() {
        Some(sign) => sign.cmp(&0),
        None if result.is_nil() => return Err(comparison_failed(cx, left, right)),
        None if cx.call(result, sym::GREATER, &[ZERO])?.is_truthy() => Ordering::Greater,
        None if cx.call(result, sym::LESS, &[ZERO])?.is_truthy() => Ordering::Less,
        None => Ordering::Equal,
    })
}

/// Compares with `<=>`, and raises where that gives nil.
#[inline]
pub fn order(cx: &mut Cx, left: Value, right: Value) -> Result<Ordering> {
    let is_builtin = |class| cx.is_builtin_method(cx.core(class), sym::COMPARE);
    let known = match (left.class_key(), right.class_key()) {
        (ClassKey::FIXNUM, ClassKey::FIXNUM) if is_builtin(Core::Integer) => {
            left.as_fixnum().partial_cmp(&right.as_fixnum())
        }
        (ClassKey::FLOAT, ClassKey::FLOAT) if is_builtin(Core::Float) => {
            Number::receiver(left).compare(Number::receiver(right))
        }
        (ClassKey::STRING, ClassKey::STRING) if is_builtin(Core::String) => {
            left.as_str().zip(right.as_str()).map(|(left, right)| crate::base::compare_strings(left, right))
        }
        _ => None,
    };
    match known {
        Some(order) => Ok(order),
        None => cx.call(left, sym::COMPARE, &[right]).and_then(|result| order_from(cx, result, left, right)),
    }
}

#[methods("Comparable")]
impl Comparisons {
    #[method("==")]
    fn equals(cx: &mut Cx, this: Value, other: Value) -> Result<bool> {
        if this == other {
            return Ok(true);
        }
        let result = guard_recursion(cx, sym::COMPARE, this, other, |cx, is_recursive| {
            if is_recursive { Ok(Value::NIL) } else { cx.call(this, sym::COMPARE, &[other]) }
        })?;
        Ok(!result.is_nil() && order_from(cx, result, this, other)?.is_eq())
    }

    #[method(primitive)]
    fn sign_of(cx: &mut Cx, this: Value, result: Value, other: Value) -> Result<Ordering> {
        order_from(cx, result, this, other)
    }

    #[method(primitive)]
    fn clamp_to_range(cx: &mut Cx, this: Value, bounds: Value) -> Result<Value> {
        let range = cx.try_to_range(bounds)?.ok_or_else(|| cx.wrong_type(bounds, "Range"))?;
        if range.excludes_end && !range.end.is_nil() {
            raise!(cx, ArgumentError, "cannot clamp with an exclusive range");
        }
        Self::clamp_between(cx, this, range.begin, range.end)
    }

    #[method(primitive)]
    fn clamp_between(cx: &mut Cx, this: Value, least: Value, most: Value) -> Result<Value> {
        if !least.is_nil() && !most.is_nil() && order(cx, least, most)?.is_gt() {
            raise!(cx, ArgumentError, "min argument must be less than or equal to max argument");
        }
        Ok(match least.non_nil().map(|least| order(cx, this, least)).transpose()? {
            Some(Ordering::Less) => least,
            Some(Ordering::Equal) => this,
            _ if !most.is_nil() && order(cx, this, most)?.is_gt() => most,
            _ => this,
        })
    }
}
