//! Powers and roots.

use lazuli_interp::{Core, Cx, Result, Value, methods, raise};
use lazuli_text::big::Magnitude;
use num_integer::Integer as _;

use super::Number::{self, Float, Small};
use super::coerce::coerce_and_apply;
use super::division::divided_by_zero;

/// CRuby's limit on the bits of a base times its exponent.
const MAX_BITS: u64 = 1 << 34;
const HALF_WORD: i64 = 1 << 32;

pub fn raise_to(cx: &mut Cx, this: Value, other: Value) -> Result<Value> {
    match (Number::receiver(this), Number::of(other)) {
        (_, None) => coerce_and_apply(cx, this, "**", other),
        (Float(base), Some(Small(2))) => Ok(cx.float(base * base)),
        (base, Some(Float(exponent))) if base.is_negative() && exponent != exponent.round() && !exponent.is_nan() => {
            let args = [cx.float((-base.float()).powf(exponent)), other];
            cx.call_original(cx.core(Core::Complex).value(), "from_half_turns", &args)
        }
        (base @ Float(_), Some(exponent)) | (base, Some(exponent @ Float(_))) => {
            Ok(cx.float(base.float().powf(exponent.float())))
        }
        (Small(0), Some(exponent)) if exponent.is_negative() => divided_by_zero(cx),
        (base, Some(exponent)) => {
            let power = whole_power(cx, base, exponent)?;
            if !exponent.is_negative() || matches!(base, Small(-1 | 1)) {
                return Ok(power);
            }
            cx.call_original(cx.core(Core::Rational).value(), "reduced", &[Value::fixnum(1), power])
        }
    }
}

fn small_power(base: i64, exponent: u32) -> Option<i128> {
    if base == 2 {
        return (exponent < 127).then(|| 1 << exponent);
    }
    base.checked_pow(exponent).map(i128::from).or_else(|| i128::from(base).checked_pow(exponent))
}

/// Ignores the exponent's sign.
fn whole_power(cx: &mut Cx, base: Number, exponent: Number) -> Result<Value> {
    if let (Small(base), Small(exponent)) = (base, exponent)
        && let Ok(exponent) = u32::try_from(exponent.abs())
        && let Some(power) = small_power(base, exponent)
    {
        return Ok(cx.wide_integer(power));
    }
    match (base, exponent) {
        (Small(-1), _) if exponent.big().is_even() => Ok(Value::fixnum(1)),
        (Small(unit @ -1..=1), _) => Ok(Value::fixnum(unit)),
        (_, Small(exponent)) if base.big().bits().saturating_mul(exponent.unsigned_abs()) <= MAX_BITS => {
            cx.check_allocation((base.big().bits() * exponent.unsigned_abs() / 2) as usize)?;
            cx.paced(|pace| pace.power(&base.big(), exponent.unsigned_abs())).map(|power| cx.big_integer(power))
        }
        _ => raise!(cx, ArgumentError, "exponent is too large"),
    }
}

/// The modulus is less than `HALF_WORD`, so each product fits a word. Barrett's reduction spares it a division.
fn small_modular_power(base: i64, mut exponent: i64, modulus: i64) -> i64 {
    let (base, modulus) = (base.rem_euclid(modulus) as u64, modulus as u64);
    let reciprocal = u128::from(u64::MAX / modulus);
    let reduce = |product: u64| {
        let rest = product - ((u128::from(product) * reciprocal) >> 64) as u64 * modulus;
        rest.min(rest.wrapping_sub(modulus))
    };
    let (mut square, mut result) = (base, 1 % modulus);
    while exponent > 0 {
        if exponent & 1 == 1 {
            result = reduce(result * square);
        }
        square = reduce(square * square);
        exponent >>= 1;
    }
    result as i64
}

#[methods("Integer")]
impl Powers {
    #[method]
    fn pow(cx: &mut Cx, this: Value, exponent: Value, modulus: Option<Value>) -> Result<Value> {
        let Some(modulus) = modulus else { return raise_to(cx, this, exponent) };
        if !exponent.is_integer() {
            raise!(cx, TypeError, "Integer#pow() 2nd argument not allowed unless a 1st argument is integer");
        }
        if Number::receiver(exponent).is_negative() {
            raise!(cx, RangeError, "Integer#pow() 1st argument cannot be negative when 2nd argument specified");
        }
        if !modulus.is_integer() {
            raise!(cx, TypeError, "Integer#pow() 2nd argument not allowed unless all arguments are integers");
        }
        match [this, exponent, modulus].map(Number::receiver) {
            [_, _, Small(0)] => divided_by_zero(cx),
            [Small(base), Small(exponent), Small(modulus @ 1..HALF_WORD)] => {
                Ok(Value::fixnum(small_modular_power(base, exponent, modulus)))
            }
            [base, exponent, modulus] => cx
                .paced(|pace| pace.modular_power(&base.big(), &exponent.big(), &modulus.big()))
                .map(|power| cx.big_integer(power)),
        }
    }

    #[method(singleton)]
    fn sqrt(cx: &mut Cx, _: Value, number: Number) -> Result<Value> {
        match number {
            _ if number.is_negative() => Err(super::math::out_of_domain(cx, "\"isqrt\"")),
            Small(small) => Ok(Value::fixnum(small.isqrt())),
            _ => cx.paced(|pace| pace.square_root(&number.big().magnitude())).map(|root| cx.big_integer(root.into())),
        }
    }
}
