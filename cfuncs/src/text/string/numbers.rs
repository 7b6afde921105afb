//! Reading numbers from strings.

use lazuli_interp::{Core, Cx, Result, Str, Value, methods, raise};
use lazuli_text::parse::{self, Complex, Integer, Radix, Rational, Real};

use crate::text::OrRaise;
use crate::text::checks::{check_ascii_compatible, to_i32};

pub fn integer_value(cx: &Cx, integer: Integer) -> Value {
    match integer {
        Integer::Small(small) => cx.integer(small),
        Integer::Big(big) => cx.big_integer(big),
    }
}

fn rational_value(cx: &mut Cx, Rational { numerator, denominator, exponent }: Rational) -> Result<Value> {
    let power = Value::fixnum(exponent.clamp(-Value::MAX_FIXNUM, Value::MAX_FIXNUM).abs());
    let scale = cx.call_original(Value::fixnum(10), "**", &[power])?;
    let mut parts = [numerator, denominator].map(|part| cx.big_integer(part));
    let scaled = usize::from(exponent < 0);
    parts[scaled] = cx.call_original(parts[scaled], "*", &[scale])?;
    cx.call_original(cx.core(Core::Kernel).value(), "Rational", &parts)
}

fn real_value(cx: &mut Cx, real: Real) -> Result<Value> {
    match real {
        Real::Integer(integer) => Ok(integer_value(cx, integer)),
        Real::Float(number) => Ok(cx.float(number)),
        Real::Rational(rational) => rational_value(cx, rational),
    }
}

fn to_i(cx: &mut Cx, text: Str, radix: Radix) -> Result<Value> {
    check_ascii_compatible(cx, text)?;
    Ok(integer_value(cx, parse::to_i(text.bytes(), radix)))
}

#[methods("String")]
impl Numbers {
    #[method]
    fn to_i(cx: &mut Cx, this: Str, base: Option<Value>) -> Result<Value> {
        let radix = match base.map(|base| to_i32(cx, base)).transpose()? {
            None => Radix::DECIMAL,
            Some(base @ ..0) => raise!(cx, ArgumentError, "invalid radix {base}"),
            Some(base) => Radix::new(base.into()).or_raise(cx)?,
        };
        to_i(cx, this, radix)
    }

    #[method]
    fn hex(cx: &mut Cx, this: Str) -> Result<Value> {
        to_i(cx, this, Radix::HEX)
    }

    #[method]
    fn oct(cx: &mut Cx, this: Str) -> Result<Value> {
        to_i(cx, this, Radix::OCT)
    }

    #[method]
    fn to_f(cx: &mut Cx, this: Str) -> Result<f64> {
        check_ascii_compatible(cx, this)?;
        Ok(parse::to_f(this.bytes()))
    }

    #[method]
    fn to_r(cx: &mut Cx, this: Str) -> Result<Value> {
        check_ascii_compatible(cx, this)?;
        rational_value(cx, parse::to_r(this.bytes()))
    }

    #[method]
    fn to_c(cx: &mut Cx, this: Str) -> Result<Value> {
        check_ascii_compatible(cx, this)?;
        let (maker, first, second) = match parse::to_c(this.bytes()) {
            Complex::Rectangular(real, imaginary) => ("rectangular", real, imaginary),
            Complex::Polar(radius, angle) => ("polar", radius, angle),
        };
        let parts = [real_value(cx, first)?, real_value(cx, second)?];
        cx.call_original(cx.core(Core::Complex).value(), maker, &parts)
    }
}
