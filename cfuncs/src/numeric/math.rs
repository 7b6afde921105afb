//! The Math module.

use std::f64::consts;
use std::ops::RangeBounds;

use lazuli_interp::{Core, Cx, FromValue, Result, Thrown, Value, methods, raise, sym};
use lazuli_text::big::{Magnitude, to_float};
use num_traits::Signed;

use super::number::scale;

mod libm {
    unsafe extern "C" {
        pub safe fn acosh(x: f64) -> f64;
        pub safe fn asinh(x: f64) -> f64;
        pub safe fn atanh(x: f64) -> f64;
        // Rust links a `cbrt` of its own, whose last digit differs. This is the C library's other name for it.
        #[cfg_attr(target_env = "gnu", link_name = "cbrtf64")]
        pub safe fn cbrt(x: f64) -> f64;
        pub safe fn erf(x: f64) -> f64;
        pub safe fn erfc(x: f64) -> f64;
        pub safe fn tgamma(x: f64) -> f64;
        pub safe fn lgamma_r(x: f64, sign: &mut i32) -> f64;
        pub safe fn frexp(x: f64, exponent: &mut i32) -> f64;
    }
}

pub fn define_constants(cx: &Cx) {
    cx.name_builtin("Math::PI", cx.float(consts::PI));
    cx.name_builtin("Math::E", cx.float(consts::E));
    cx.define_class("Math::DomainError", Core::ArgumentError);
}

pub fn domain_error(cx: &mut Cx, message: String) -> Thrown {
    let class = cx.find_builtin_class("Math::DomainError").unwrap_or(cx.core(Core::ArgumentError));
    cx.error(class, message)
}

pub fn out_of_domain(cx: &mut Cx, function: &str) -> Thrown {
    domain_error(cx, format!("Numerical argument is out of domain - {function}"))
}

#[inline]
fn within(cx: &mut Cx, x: f64, domain: impl RangeBounds<f64>, function: &str) -> Result<f64> {
    if domain.contains(&x) || x.is_nan() { Ok(x) } else { Err(out_of_domain(cx, function)) }
}

/// An argument of a function. Unlike other conversions, this one heeds a script's own `Integer#to_f`.
struct Real(f64);

impl FromValue for Real {
    #[inline]
    fn from_value(cx: &mut Cx, value: Value) -> Result<Real> {
        if value.is_integer() && !cx.is_builtin_method(cx.core(Core::Integer), sym::TO_F) {
            return cx.convert(value, "Float", sym::TO_F, Value::as_float).map(Real);
        }
        cx.to_f64(value).map(Real)
    }
}

/// The argument of a logarithm, and the number of bits that were dropped from an Integer too large for a Float.
fn scaled_down(cx: &mut Cx, value: Value, name: &str) -> Result<(f64, f64)> {
    if let Some(big) = value.as_bignum().filter(|big| big.is_positive() && big.bits() >= f64::MAX_EXP as u64) {
        let dropped = big.bits() - u64::from(f64::MANTISSA_DIGITS);
        return Ok((to_float(&(big >> dropped as usize)), dropped as f64));
    }
    let Real(x) = Real::from_value(cx, value)?;
    Ok((within(cx, x, 0.0.., name)?, 0.0))
}

fn logarithm(cx: &mut Cx, value: Value, name: &str, function: fn(f64) -> f64) -> Result<f64> {
    let (x, dropped) = scaled_down(cx, value, name)?;
    Ok(function(x) + dropped * function(2.0))
}

/// With one step of Newton's method, which makes up for the C library's error on exact cubes.
fn cube_root(x: f64) -> f64 {
    let root = libm::cbrt(x);
    if root.is_finite() && root != 0.0 { (2.0 * root + x / root / root) / 3.0 } else { root }
}

macro_rules! functions {
    ($($name:ident $(as $intrinsic:ident)? => $function:path,)* ; $($rest:tt)*) => {
        #[methods("Math")]
        impl Functions {
            $(
                #[method(module_function $(, intrinsic = $intrinsic)?)]
                fn $name(_: &mut Cx, _: Value, Real(x): Real) -> f64 {
                    $function(x)
                }
            )*
            $($rest)*
        }
    };
}

functions! {
    sin as Sin => f64::sin,
    cos as Cos => f64::cos,
    exp as Exp => f64::exp,
    tan => f64::tan,
    atan => f64::atan,
    sinh => f64::sinh,
    cosh => f64::cosh,
    tanh => f64::tanh,
    asinh => libm::asinh,
    expm1 => f64::exp_m1,
    cbrt => cube_root,
    erf => libm::erf,
    erfc => libm::erfc,
    ;

    #[method(module_function, intrinsic = Sqrt)]
    fn sqrt(cx: &mut Cx, _: Value, number: Value) -> Result<Value> {
        if number.is_cell() && cx.is_a(number, Core::Complex) {
            return cx.call_original(number, "square_root", &[]);
        }
        let Real(x) = Real::from_value(cx, number)?;
        // Adding zero turns -0.0 into 0.0.
        let root = within(cx, x + 0.0, 0.0.., "sqrt")?.sqrt();
        Ok(cx.float(root))
    }

    #[method(module_function)]
    fn asin(cx: &mut Cx, _: Value, Real(x): Real) -> Result<f64> {
        within(cx, x, -1.0..=1.0, "asin").map(f64::asin)
    }

    #[method(module_function)]
    fn acos(cx: &mut Cx, _: Value, Real(x): Real) -> Result<f64> {
        within(cx, x, -1.0..=1.0, "acos").map(f64::acos)
    }

    #[method(module_function)]
    fn acosh(cx: &mut Cx, _: Value, Real(x): Real) -> Result<f64> {
        Ok(libm::acosh(within(cx, x, 1.0.., "acosh")?))
    }

    #[method(module_function)]
    fn atanh(cx: &mut Cx, _: Value, Real(x): Real) -> Result<f64> {
        Ok(libm::atanh(within(cx, x, -1.0..=1.0, "atanh")?))
    }

    #[method(module_function)]
    fn atan2(_: &mut Cx, _: Value, Real(y): Real, Real(x): Real) -> f64 {
        y.atan2(x)
    }

    #[method(module_function)]
    fn hypot(_: &mut Cx, _: Value, Real(x): Real, Real(y): Real) -> f64 {
        x.hypot(y)
    }

    #[method(module_function)]
    fn log(cx: &mut Cx, _: Value, x: Value, base: Option<Value>) -> Result<f64> {
        let Some(base) = base else { return logarithm(cx, x, "log", f64::ln) };
        // Which logarithms are divided decides the last digit, and so what `floor` makes of an exact power.
        let (x, dropped) = scaled_down(cx, x, "log")?;
        let of_base = logarithm(cx, base, "log", f64::log2)?;
        if x == 0.0 && of_base.is_finite() {
            return Ok(f64::NEG_INFINITY);
        }
        Ok(x.log2() / of_base + dropped / of_base)
    }

    #[method(module_function)]
    fn log2(cx: &mut Cx, _: Value, x: Value) -> Result<f64> {
        logarithm(cx, x, "log2", f64::log2)
    }

    #[method(module_function)]
    fn log10(cx: &mut Cx, _: Value, x: Value) -> Result<f64> {
        logarithm(cx, x, "log10", f64::log10)
    }

    #[method(module_function)]
    fn log1p(cx: &mut Cx, _: Value, Real(x): Real) -> Result<f64> {
        within(cx, x, -1.0.., "log1p").map(f64::ln_1p)
    }

    #[method(module_function)]
    fn gamma(cx: &mut Cx, _: Value, Real(x): Real) -> Result<f64> {
        match x == x.floor() {
            true if x < 0.0 => Err(out_of_domain(cx, "gamma")),
            // These factorials are exact as Floats.
            true if (1.0..=23.0).contains(&x) => Ok((1..x as u32).map(f64::from).product()),
            _ => Ok(libm::tgamma(x)),
        }
    }

    #[method(module_function)]
    fn lgamma(cx: &mut Cx, _: Value, Real(x): Real) -> Result<(f64, i32)> {
        let mut sign = 1;
        Ok((libm::lgamma_r(within(cx, x, f64::MIN.., "lgamma")?, &mut sign), sign))
    }

    #[method(module_function)]
    fn frexp(_: &mut Cx, _: Value, Real(x): Real) -> (f64, i32) {
        let mut exponent = 0;
        (libm::frexp(x, &mut exponent), exponent)
    }

    #[method(module_function)]
    fn ldexp(cx: &mut Cx, _: Value, Real(fraction): Real, exponent: i64) -> Result<f64> {
        if i32::try_from(exponent).is_err() {
            let fault = if exponent < 0 { "small" } else { "big" };
            raise!(cx, RangeError, "integer {exponent} too {fault} to convert to 'int'");
        }
        Ok(scale(fraction, exponent))
    }
}
