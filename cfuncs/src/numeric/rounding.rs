//! Rounding to a number of decimal digits. Both Integer and Float get this table.

use std::cmp::Ordering;

use lazuli_interp::builtin::Keywords;
use lazuli_interp::{Cx, Result, Str, Value, methods, raise};
use lazuli_text::Pace;
use lazuli_text::big::{BigInt, Magnitude};
use num_integer::Integer as _;
use num_traits::{Float as _, Signed};

use super::Number::{self, Float};
use super::number::quotient_to_float;

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Floor,
    Ceil,
    Truncate,
    HalfUp,
    HalfDown,
    HalfEven,
}

impl Mode {
    fn for_ties(cx: &mut Cx, half: Option<Value>) -> Result<Mode> {
        let Some(half) = half.and_then(Value::non_nil) else { return Ok(Mode::HalfUp) };
        let name = match half.as_symbol() {
            Some(name) => Some(cx.symbol_string(name)),
            None => cx.try_to_str(half)?,
        };
        if let Some(encoding) = name.map(Str::encoding).filter(|it| !it.is_ascii_compatible()) {
            raise!(cx, CompatibilityError, "ASCII incompatible encoding: {}", encoding.name());
        }
        Ok(match name.map(|name| name.as_bytes(cx).to_ascii_lowercase()).as_deref() {
            Some(b"up") => Mode::HalfUp,
            Some(b"down") => Mode::HalfDown,
            Some(b"even") => Mode::HalfEven,
            _ => raise!(cx, ArgumentError, "invalid rounding mode: {}", cx.to_s(half)?.lossy()),
        })
    }

    /// Whether a magnitude that lies between two whole numbers goes to the larger.
    fn goes_outward(self, is_negative: bool, against_half: Ordering, is_inner_odd: bool) -> bool {
        match self {
            Mode::Floor => is_negative,
            Mode::Ceil => !is_negative,
            Mode::Truncate => false,
            Mode::HalfUp => against_half.is_ge(),
            Mode::HalfDown => against_half.is_gt(),
            Mode::HalfEven => against_half.is_gt() || against_half.is_eq() && is_inner_odd,
        }
    }

    /// The divisor is positive.
    fn divide(self, dividend: &BigInt, divisor: &BigInt, pace: Pace) -> BigInt {
        let (inner, rest) = pace.div_rem(dividend, divisor);
        let against_half = (rest.abs() * 2u8).cmp(divisor);
        let goes_outward = rest.bits() > 0 && self.goes_outward(dividend.is_negative(), against_half, inner.is_odd());
        if goes_outward { inner + dividend.signum() } else { inner }
    }

    /// `divide` for fixnums.
    fn divide_words(self, dividend: i64, divisor: i64) -> i64 {
        let (inner, rest) = (dividend / divisor, dividend % divisor);
        let goes_outward = rest != 0 && self.goes_outward(dividend < 0, (2 * rest.abs()).cmp(&divisor), inner % 2 != 0);
        if goes_outward { inner + dividend.signum() } else { inner }
    }

    fn whole(self, number: f64) -> f64 {
        match self {
            Mode::Floor => number.floor(),
            Mode::Ceil => number.ceil(),
            Mode::Truncate => number.trunc(),
            Mode::HalfEven => number.round_ties_even(),
            Mode::HalfDown if number.fract().abs() == 0.5 => number.trunc(),
            Mode::HalfUp | Mode::HalfDown => number.round(),
        }
    }

    /// Scaling is inexact, and each mode makes up for that as far as it does in CRuby: 2.675 counts as a tie.
    fn fraction(self, number: f64, digits: i64) -> f64 {
        let (mantissa, exponent, sign) = number.integer_decode();
        let magnitude = i64::from(exponent) + 53;
        let surely_whole_digits = if magnitude > 0 { magnitude / 4 } else { magnitude / 3 - 1 };
        if !number.is_finite() || number == 0.0 || digits + surely_whole_digits >= 17 {
            return number;
        }
        let most_whole_digits = if magnitude > 0 { magnitude / 3 + 1 } else { magnitude / 4 };
        if digits + most_whole_digits < 0 && !self.goes_outward(number < 0.0, Ordering::Less, false) {
            return 0.0;
        }
        if self == Mode::Truncate {
            return if number < 0.0 { Mode::Ceil } else { Mode::Floor }.fraction(number, digits);
        }
        if digits > 14 {
            let (unit, one) = (BigInt::from(10).pow(digits as usize), BigInt::ONE);
            let scaled = (&unit * mantissa * sign) << exponent.max(0) as usize;
            return quotient_to_float(
                &self.divide(&scaled, &(one << (-exponent).max(0) as usize), Pace::UNSTOPPABLE),
                &unit,
            );
        }
        let unit = 10f64.powi(digits as i32);
        let (size, scaled) = (number.abs(), (number * unit).abs());
        let (inner, nearest) = (scaled.floor(), scaled.round());
        let steps = match self {
            Mode::Ceil => return (number * unit).ceil() / unit,
            Mode::Floor => {
                let above = (number * unit).floor() + 1.0;
                return if above / unit <= number { above } else { above - 1.0 } / unit;
            }
            Mode::HalfDown if (nearest - 0.5) / unit >= size => {
                return (nearest.copysign(number) - number.signum()) / unit;
            }
            Mode::HalfEven => {
                let part = size.fract() * unit;
                let nearest = size.trunc() * unit + part.round();
                let is_tie = part.fract() == 0.5 || (nearest + 0.5) / unit <= size;
                if is_tie { inner + inner % 2.0 } else { nearest }
            }
            Mode::HalfDown => nearest,
            _ => nearest + f64::from((nearest + 0.5) / unit <= size),
        };
        (steps / unit).copysign(number)
    }

    fn apply(self, cx: &mut Cx, this: Value, digits: Option<i64>) -> Result<Value> {
        let digits = digits.unwrap_or(0);
        if i32::try_from(digits).is_err() {
            let fault = if digits < 0 { "small" } else { "big" };
            raise!(cx, RangeError, "integer {digits} too {fault} to convert to 'int'");
        }
        match Number::receiver(this) {
            Float(number) if digits > 0 => Ok(cx.float(self.fraction(number, digits))),
            Float(number) if digits == 0 => cx.float_to_integer(self.whole(number)),
            Float(number) => {
                let first = if matches!(self, Mode::Floor | Mode::Ceil) { self } else { Mode::Truncate };
                let whole = cx.float_to_integer(first.whole(number))?;
                self.apply(cx, whole, Some(digits))
            }
            _ if digits >= 0 => Ok(this),
            Number::Small(number) if digits >= -18 => {
                let unit = 10i64.pow(digits.unsigned_abs() as u32);
                Ok(cx.integer(self.divide_words(number, unit) * unit))
            }
            number => {
                let (number, zeros) = (number.big(), digits.unsigned_abs());
                if zeros > number.bits() && !self.goes_outward(number.is_negative(), Ordering::Less, false) {
                    return Ok(Value::fixnum(0));
                }
                cx.check_allocation(zeros as usize)?;
                let rounded = cx.paced(|pace| {
                    let unit = pace.power(&10.into(), zeros);
                    pace.multiply(&self.divide(&number, &unit, pace), &unit)
                })?;
                Ok(cx.big_integer(rounded))
            }
        }
    }
}

#[methods("Integer")]
impl Rounding {
    #[method(intrinsic = Floor)]
    fn floor(cx: &mut Cx, this: Value, digits: Option<i64>) -> Result<Value> {
        Mode::Floor.apply(cx, this, digits)
    }

    #[method(intrinsic = Ceil)]
    fn ceil(cx: &mut Cx, this: Value, digits: Option<i64>) -> Result<Value> {
        Mode::Ceil.apply(cx, this, digits)
    }

    #[method(intrinsic = Truncate)]
    fn truncate(cx: &mut Cx, this: Value, digits: Option<i64>) -> Result<Value> {
        Mode::Truncate.apply(cx, this, digits)
    }

    #[method]
    fn round(cx: &mut Cx, this: Value, digits: Option<i64>, keywords: Keywords) -> Result<Value> {
        let [half] = if keywords.0.is_some() { keywords.only(cx, ["half"])? } else { [None] };
        Mode::for_ties(cx, half)?.apply(cx, this, digits)
    }

    /// The quotient by a positive Integer, rounded to the nearest.
    #[method(primitive)]
    fn nearest_quotient(cx: &mut Cx, this: Number, divisor: Number, half: Value) -> Result<Value> {
        let mode = Mode::for_ties(cx, Some(half))?;
        if let (Number::Small(dividend), Number::Small(divisor @ 1..)) = (this, divisor) {
            return Ok(cx.integer(mode.divide_words(dividend, divisor)));
        }
        cx.paced(|pace| mode.divide(&this.big(), &divisor.big(), pace)).map(|quotient| cx.big_integer(quotient))
    }
}
