//! The arithmetic and comparisons that Integer and Float have in common. Both classes get this table.

use std::cmp::Ordering;

use lazuli_interp::{Core, Cx, IntoValue, Result, Sym, Value, methods, sym};

use super::Number::{self, Big, Float, Small};
use super::coerce::{coerce_and_apply, coerce_and_compare, coerce_and_relate};
use super::{order_from, power};

macro_rules! arithmetic {
    ($cx:ident, $this:ident $operator:tt $other:ident, $name:expr) => {
        Ok(match (Number::receiver($this), Number::of($other)) {
            (Small(left), Some(Small(right))) => $cx.wide_integer(i128::from(left) $operator i128::from(right)),
            (_, None) => return with_other_kind($cx, $this, $name, $other),
            (left @ Float(_), Some(right)) | (left, Some(right @ Float(_))) => {
                $cx.float(left.float() $operator right.float())
            }
            (Big(left), Some(Small(right))) => $cx.big_integer(left $operator right),
            (left, Some(right)) => $cx.big_integer(&*left.big() $operator &*right.big()),
        })
    };
}

/// Coercing an Integer to a Complex would give it a zero part, and turn the other's exact parts into Floats.
#[cold]
fn with_other_kind(cx: &mut Cx, this: Value, operator: Sym, other: Value) -> Result<Value> {
    if this.is_integer() && operator != sym::MINUS && cx.is_a(other, Core::Complex) {
        return cx.call_original(other, operator, &[this]);
    }
    coerce_and_apply(cx, this, operator, other)
}

#[inline]
fn relate(cx: &mut Cx, this: Value, name: Sym, other: Value, holds: fn(Ordering) -> bool) -> Result<Value> {
    match Number::of(other) {
        Some(right) => Ok(Value::bool(Number::receiver(this).compare(right).is_some_and(holds))),
        None => coerce_and_relate(cx, this, name, other),
    }
}

#[methods("Integer")]
impl Operators {
    #[method("+", intrinsic = Add)]
    fn add(cx: &mut Cx, this: Value, other: Value) -> Result<Value> {
        arithmetic!(cx, this + other, sym::PLUS)
    }

    #[method("-", intrinsic = Subtract)]
    fn subtract(cx: &mut Cx, this: Value, other: Value) -> Result<Value> {
        arithmetic!(cx, this - other, sym::MINUS)
    }

    #[method("*", intrinsic = Multiply)]
    fn multiply(cx: &mut Cx, this: Value, other: Value) -> Result<Value> {
        if let (Some(left), Some(right)) = (this.as_bignum(), other.as_bignum()) {
            return cx.paced(|pace| pace.multiply(left, right)).map(|product| cx.big_integer(product));
        }
        arithmetic!(cx, this * other, sym::TIMES)
    }

    #[method("**", intrinsic = Power)]
    fn power(cx: &mut Cx, this: Value, exponent: Value) -> Result<Value> {
        power::raise_to(cx, this, exponent)
    }

    #[method("-@", pure, intrinsic = Negate)]
    fn negate(cx: &Cx, this: Value) -> Value {
        match Number::receiver(this) {
            Small(small) => cx.integer(-small),
            Big(big) => cx.big_integer(-big),
            Float(float) => cx.float(-float),
        }
    }

    #[method("abs", "magnitude", pure, intrinsic = Abs)]
    fn abs(cx: &Cx, this: Value) -> Value {
        match Number::receiver(this) {
            Float(float) => cx.float(float.abs()),
            whole if whole.is_negative() => Self::negate(cx, this),
            _ => this,
        }
    }

    #[method("<", intrinsic = Less)]
    fn is_less(cx: &mut Cx, this: Value, other: Value) -> Result<Value> {
        relate(cx, this, sym::LESS, other, Ordering::is_lt)
    }

    #[method("<=", intrinsic = LessOrEqual)]
    fn is_at_most(cx: &mut Cx, this: Value, other: Value) -> Result<Value> {
        relate(cx, this, sym::LESS_OR_EQUAL, other, Ordering::is_le)
    }

    #[method(">", intrinsic = Greater)]
    fn is_greater(cx: &mut Cx, this: Value, other: Value) -> Result<Value> {
        relate(cx, this, sym::GREATER, other, Ordering::is_gt)
    }

    #[method(">=", intrinsic = GreaterOrEqual)]
    fn is_at_least(cx: &mut Cx, this: Value, other: Value) -> Result<Value> {
        relate(cx, this, sym::GREATER_OR_EQUAL, other, Ordering::is_ge)
    }

    #[method("==", "===", intrinsic = Equal)]
    fn equals(cx: &mut Cx, this: Value, other: Value) -> Result<bool> {
        match Number::of(other) {
            Some(right) => Ok(Number::receiver(this).compare(right) == Some(Ordering::Equal)),
            None => Ok(cx.call(other, sym::EQUAL, &[this])?.is_truthy()),
        }
    }

    #[method("<=>", intrinsic = Compare)]
    fn compare(cx: &mut Cx, this: Value, other: Value) -> Result<Value> {
        let left = Number::receiver(this);
        if let Some(right) = Number::of(other) {
            return Ok(left.compare(right).into_value(cx));
        }
        if this.as_float().is_some_and(f64::is_infinite)
            && let Some(answer) = cx.try_call(other, "infinite?", &[])?
        {
            let infinity = if answer.is_truthy() { order_from(cx, answer, this, other)? as i64 } else { 0 };
            return Ok((left.float().signum() as i64).cmp(&infinity).into_value(cx));
        }
        coerce_and_compare(cx, this, sym::COMPARE, other)
    }

    #[method("zero?", pure, intrinsic = IsZero)]
    fn is_zero(_: &Cx, this: Value) -> bool {
        Number::receiver(this).float() == 0.0
    }

    #[method("positive?", pure, intrinsic = IsPositive)]
    fn is_positive(_: &Cx, this: Value) -> bool {
        Number::receiver(this).float() > 0.0
    }

    #[method("negative?", pure, intrinsic = IsNegative)]
    fn is_negative(_: &Cx, this: Value) -> bool {
        Number::receiver(this).is_negative()
    }

    #[method(pure, intrinsic = ToFloat)]
    fn to_f(cx: &Cx, this: Value) -> Value {
        if this.is_integer() { cx.float(Number::receiver(this).float()) } else { this }
    }

    #[method("to_i", "to_int", intrinsic = Truncate)]
    fn to_i(cx: &mut Cx, this: Value) -> Result<Value> {
        this.as_float().map_or(Ok(this), |float| cx.float_to_integer(float))
    }

    #[method(pure)]
    fn hash(cx: &Cx, this: Value) -> Value {
        // A Hash tells NaNs apart by their serial numbers, so that many of them do not collide. Scripts see none.
        let is_nan = this.as_float().is_some_and(f64::is_nan);
        cx.hash_from_code(cx.plain_hash_code(this).filter(|_| !is_nan).unwrap_or_default())
    }

    #[method("eql?", pure)]
    fn is_eql(_: &Cx, this: Value, other: Value) -> bool {
        this.is_integer() == other.is_integer()
            && Number::of(other).is_some_and(|right| Number::receiver(this).compare(right) == Some(Ordering::Equal))
    }
}
