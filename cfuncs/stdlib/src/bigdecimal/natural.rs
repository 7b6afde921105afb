//! The digits of a decimal, as a whole number. Those of everyday amounts need no allocation.

use std::borrow::Cow;
use std::cmp::Ordering;

use lazuli_interp::{Cx, Result, Value};
use lazuli_text::big::{BigInt, BigUint, Magnitude};
use num_integer::Integer;
use num_traits::ToPrimitive;

#[derive(Clone, PartialEq, Eq)]
pub enum Natural {
    Small(u64),
    /// Beyond any `Small`.
    Large(BigUint),
}

use Natural::{Large, Small};

const POWERS_OF_TEN: [u64; 20] = {
    let (mut powers, mut index) = ([1; 20], 1);
    while index < powers.len() {
        powers[index] = powers[index - 1] * 10;
        index += 1;
    }
    powers
};

impl From<BigUint> for Natural {
    fn from(number: BigUint) -> Natural {
        number.to_u64().map_or(Large(number), Small)
    }
}

impl Ord for Natural {
    #[inline(always)]
    fn cmp(&self, other: &Natural) -> Ordering {
        match (self, other) {
            (Small(left), Small(right)) => left.cmp(right),
            _ => self.big().cmp(&other.big()),
        }
    }
}

impl PartialOrd for Natural {
    fn partial_cmp(&self, other: &Natural) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Natural {
    /// The magnitude of an Integer.
    #[inline(always)]
    pub fn of(integer: Value) -> Natural {
        match integer.as_fixnum() {
            Some(number) => Small(number.unsigned_abs()),
            None => integer.as_bignum().map_or(Small(0), |number| number.magnitude().into_owned().into()),
        }
    }

    /// From the values of its digits.
    pub fn from_digits(cx: &mut Cx, digits: &[u8]) -> Result<Natural> {
        if digits.len() < 20 {
            return Ok(Small(digits.iter().fold(0, |number, &digit| number * 10 + u64::from(digit))));
        }
        cx.paced(|pace| pace.magnitude(digits, 10).into())
    }

    #[inline(always)]
    pub fn into_integer(self, cx: &Cx, is_negative: bool) -> Value {
        match self {
            Small(number) if number < 1 << 63 => cx.integer(if is_negative { -(number as i64) } else { number as i64 }),
            _ => {
                let number = BigInt::from(self.big().into_owned());
                cx.big_integer(if is_negative { -number } else { number })
            }
        }
    }

    pub fn big(&self) -> Cow<'_, BigUint> {
        match self {
            Small(number) => Cow::Owned((*number).into()),
            Large(number) => Cow::Borrowed(number),
        }
    }

    #[inline(always)]
    pub fn is_zero(&self) -> bool {
        matches!(self, Small(0))
    }

    pub fn is_odd(&self) -> bool {
        match self {
            Small(number) => number.is_odd(),
            Large(number) => number.is_odd(),
        }
    }

    #[inline(always)]
    pub fn power_of_ten(cx: &mut Cx, exponent: i128) -> Result<Natural> {
        if (0..20).contains(&exponent) {
            Ok(Small(POWERS_OF_TEN[exponent as usize]))
        } else {
            large_power(cx, exponent)
        }
    }

    #[inline(always)]
    pub fn plus(&self, other: &Natural) -> Natural {
        if let (Small(left), Small(right)) = (self, other)
            && let Some(sum) = left.checked_add(*right)
        {
            return Small(sum);
        }
        Large(&*self.big() + &*other.big())
    }

    /// `other` is not larger.
    #[inline(always)]
    pub fn minus(&self, other: &Natural) -> Natural {
        match (self, other) {
            (Small(left), Small(right)) => Small(left - right),
            _ => (&*self.big() - &*other.big()).into(),
        }
    }

    #[inline(always)]
    pub fn times(&self, cx: &mut Cx, other: &Natural) -> Result<Natural> {
        if let (Small(left), Small(right)) = (self, other)
            && let Some(product) = left.checked_mul(*right)
        {
            return Ok(Small(product));
        }
        large_product(cx, &self.big(), &other.big())
    }

    /// With that many zeros after it.
    #[inline(always)]
    pub fn scaled(&self, cx: &mut Cx, zeros: i128) -> Result<Natural> {
        if zeros == 0 || self.is_zero() {
            return Ok(self.clone());
        }
        let power = Natural::power_of_ten(cx, zeros)?;
        self.times(cx, &power)
    }

    /// The divisor is not zero.
    #[inline(always)]
    pub fn div_rem(&self, cx: &mut Cx, divisor: &Natural) -> Result<(Natural, Natural)> {
        match (self, divisor) {
            (Small(dividend), Small(divisor)) => Ok((Small(dividend / divisor), Small(dividend % divisor))),
            _ => large_quotient(cx, &self.big(), &divisor.big()),
        }
    }

    /// Zero has none.
    #[inline(always)]
    pub fn digit_count(&self, cx: &mut Cx) -> Result<i128> {
        match self {
            Small(number) => Ok(number.checked_ilog10().map_or(0, |log| i128::from(log) + 1)),
            Large(number) => large_digit_count(cx, number),
        }
    }

    /// Without the zeros at its end, and their number.
    #[inline(always)]
    pub fn without_zeros(self, cx: &mut Cx) -> Result<(Natural, i128)> {
        let (mut number, mut zeros) = match self {
            Small(number) => (number, 0),
            Large(_) => match strip_while_large(cx, self)? {
                (Small(number), zeros) => (number, zeros),
                stripped => return Ok(stripped),
            },
        };
        while number != 0 && number % 10 == 0 {
            number /= 10;
            zeros += 1;
        }
        Ok((Small(number), zeros))
    }

    /// Gives `use_digits` the digits in ASCII.
    #[inline(always)]
    pub fn with_text<T>(&self, cx: &mut Cx, use_digits: impl FnOnce(&mut Cx, &[u8]) -> Result<T>) -> Result<T> {
        match self {
            Small(number) => use_digits(cx, itoa::Buffer::new().format(*number).as_bytes()),
            Large(number) => {
                cx.check_allocation(number.bits() as usize / 3)?;
                let mut digits = cx.paced(|pace| pace.digits(number, 10))?;
                digits.iter_mut().for_each(|digit| *digit += b'0');
                use_digits(cx, &digits)
            }
        }
    }
}

#[inline(never)]
fn large_power(cx: &mut Cx, exponent: i128) -> Result<Natural> {
    if let Some(power) = u32::try_from(exponent).ok().and_then(|exponent| 10u128.checked_pow(exponent)) {
        return Ok(Large(power.into()));
    }
    cx.check_allocation(usize::try_from(exponent).unwrap_or(usize::MAX).min(isize::MAX as usize))?;
    cx.paced(|pace| pace.power(&10.into(), exponent as u64).into_parts().1.into())
}

#[inline(never)]
fn large_product(cx: &mut Cx, left: &BigUint, right: &BigUint) -> Result<Natural> {
    cx.check_allocation((left.bits() + right.bits()) as usize / 4)?;
    cx.paced(|pace| pace.product(left, right).into())
}

#[inline(never)]
fn large_quotient(cx: &mut Cx, dividend: &BigUint, divisor: &BigUint) -> Result<(Natural, Natural)> {
    let (quotient, remainder) = cx.paced(|pace| pace.quotient(dividend, divisor))?;
    Ok((quotient.into(), remainder.into()))
}

/// The logarithm tells it, unless the number is very close to a power of ten.
#[inline(never)]
fn large_digit_count(cx: &mut Cx, number: &BigUint) -> Result<i128> {
    if let Some(number) = number.to_u128() {
        return Ok(i128::from(number.ilog10()) + 1);
    }
    let dropped = number.bits() - 64;
    let log = (number >> dropped as usize).to_f64().value().log10() + dropped as f64 * std::f64::consts::LOG10_2;
    if (log - log.round()).abs() > log * 1e-14 {
        return Ok(log as i128 + 1);
    }
    let nearest = log.round() as i128;
    Ok(nearest + i128::from(*number >= *Natural::power_of_ten(cx, nearest)?.big()))
}

/// The step doubles while it divides, so that a long run of zeros takes few divisions.
#[inline(never)]
fn strip_while_large(cx: &mut Cx, mut digits: Natural) -> Result<(Natural, i128)> {
    let (mut zeros, mut step) = (0, 1);
    while matches!(&digits, Large(number) if number.is_even() && number % 5u32 == 0) {
        let power = Natural::power_of_ten(cx, step)?;
        match digits.div_rem(cx, &power)? {
            (quotient, Small(0)) => (digits, zeros, step) = (quotient, zeros + step, step * 2),
            _ => step = (step / 4).max(1),
        }
    }
    Ok((digits, zeros))
}
