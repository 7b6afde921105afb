//! Division and its remainders. Both Integer and Float get the first table.

use lazuli_interp::heap::number::{floor_div, floor_mod};
use lazuli_interp::{Cx, IntoValue, Result, Value, methods, raise, sym};
use lazuli_text::big::{BigInt, Magnitude, to_float};

use super::Number::{self, Float, Small};
use super::coerce::coerce_and_apply;
use super::number::{EXACT_IN_FLOAT, quotient_to_float};

pub fn divided_by_zero<T>(cx: &mut Cx) -> Result<T> {
    raise!(cx, ZeroDivisionError, "divided by 0")
}

fn big_div_mod(cx: &mut Cx, dividend: Number, divisor: Number) -> Result<(BigInt, BigInt)> {
    cx.paced(|pace| pace.div_mod(&dividend.big(), &divisor.big()))
}

/// Has the divisor's sign.
fn float_modulo(dividend: f64, divisor: f64) -> f64 {
    let rest = dividend % divisor;
    if rest != 0.0 && (rest < 0.0) != (divisor < 0.0) { rest + divisor } else { rest }
}

fn float_divmod(cx: &mut Cx, dividend: f64, divisor: f64) -> Result<Value> {
    if divisor == 0.0 {
        return divided_by_zero(cx);
    }
    let (truncated_rest, rest) = (dividend % divisor, float_modulo(dividend, divisor));
    let quotient = match dividend.is_infinite() && divisor.is_finite() {
        true => dividend,
        false => ((dividend - truncated_rest) / divisor).round() - f64::from(rest != truncated_rest),
    };
    Ok((cx.float_to_integer(quotient)?, rest).into_value(cx))
}

/// The Float for a quotient of Integers. In lowest terms and with a short divisor, CRuby rounds each term first, which
/// can change the last digit.
fn wide_quotient(cx: &mut Cx, dividend: Number, divisor: Number) -> Result<f64> {
    let (dividend, divisor) = (dividend.big(), divisor.big());
    if divisor.bits() == 0 || dividend.bits().max(divisor.bits()) >= f64::MAX_EXP as u64 {
        return Ok(quotient_to_float(&dividend, &divisor));
    }
    let common = BigInt::from(cx.paced(|pace| pace.gcd(&dividend, &divisor))?);
    let (dividend, divisor) = (&*dividend / &common, &*divisor / &common);
    let is_short = divisor.bits() <= if dividend.bits() > 62 { 62 } else { f64::MANTISSA_DIGITS.into() };
    Ok(if is_short { to_float(&dividend) / to_float(&divisor) } else { quotient_to_float(&dividend, &divisor) })
}

#[methods("Integer")]
impl Division {
    #[method("/", intrinsic = Divide)]
    fn divide(cx: &mut Cx, this: Value, other: Value) -> Result<Value> {
        Ok(match (Number::receiver(this), Number::of(other)) {
            (_, None) => return coerce_and_apply(cx, this, sym::DIVIDE, other),
            (left @ Float(_), Some(right)) | (left, Some(right @ Float(_))) => cx.float(left.float() / right.float()),
            (_, Some(Small(0))) => return divided_by_zero(cx),
            (Small(left), Some(Small(right))) => cx.integer(floor_div(left, right)),
            (_, Some(Small(1))) => this,
            (left, Some(right)) => big_div_mod(cx, left, right)?.0.into_value(cx),
        })
    }

    #[method("%", "modulo", intrinsic = Modulo)]
    fn modulo(cx: &mut Cx, this: Value, other: Value) -> Result<Value> {
        Ok(match (Number::receiver(this), Number::of(other)) {
            (_, None) => return coerce_and_apply(cx, this, sym::MODULO, other),
            (_, Some(Small(0) | Float(0.0))) => return divided_by_zero(cx),
            (Small(left), Some(Small(right))) => Value::fixnum(floor_mod(left, right)),
            (left @ Float(_), Some(right)) | (left, Some(right @ Float(_))) => {
                cx.float(float_modulo(left.float(), right.float()))
            }
            (left, Some(right)) => big_div_mod(cx, left, right)?.1.into_value(cx),
        })
    }

    #[method]
    fn divmod(cx: &mut Cx, this: Value, other: Value) -> Result<Value> {
        Ok(match (Number::receiver(this), Number::of(other)) {
            (_, None) => return coerce_and_apply(cx, this, "divmod", other),
            (_, Some(Small(0))) => return divided_by_zero(cx),
            (Small(left), Some(Small(right))) => (floor_div(left, right), floor_mod(left, right)).into_value(cx),
            (left @ Float(_), Some(right)) | (left, Some(right @ Float(_))) => {
                return float_divmod(cx, left.float(), right.float());
            }
            (left, Some(right)) => big_div_mod(cx, left, right)?.into_value(cx),
        })
    }
}

#[methods("Integer")]
impl Quotients {
    #[method]
    fn fdiv(cx: &mut Cx, this: Value, other: Value) -> Result<Value> {
        let quotient = match (Number::receiver(this), Number::of(other)) {
            (_, None) => return coerce_and_apply(cx, this, "fdiv", other),
            (left, Some(Float(right))) => left.float() / right,
            (Small(left), Some(Small(right))) if left.unsigned_abs().max(right.unsigned_abs()) <= EXACT_IN_FLOAT => {
                left as f64 / right as f64
            }
            (left, Some(right)) => wide_quotient(cx, left, right)?,
        };
        Ok(cx.float(quotient))
    }
}
