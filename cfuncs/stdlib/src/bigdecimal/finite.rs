//! Arithmetic on finite decimals. It is exact, and has no bounds on the exponent, until a result is rounded and stored.

use std::cmp::Ordering;

use lazuli_interp::{Cx, Result};

use super::natural::Natural::{self, Small};

/// By the numbers of the `ROUND_` constants.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    Up = 1,
    Down,
    HalfUp,
    HalfDown,
    Ceiling,
    Floor,
    HalfEven,
}

/// `digits` × 10^`exponent`. Zero has a sign too.
#[derive(Clone)]
pub struct Finite {
    pub is_negative: bool,
    pub digits: Natural,
    pub exponent: i128,
}

impl Finite {
    pub fn zero(is_negative: bool) -> Finite {
        Finite { is_negative, digits: Small(0), exponent: 0 }
    }

    pub fn is_zero(&self) -> bool {
        self.digits.is_zero()
    }

    /// The least power of ten that is larger.
    #[inline(always)]
    pub fn magnitude(&self, cx: &mut Cx) -> Result<i128> {
        Ok(self.exponent + self.digits.digit_count(cx)?)
    }

    /// The digits of both in the same unit, and the exponent of that.
    #[inline(always)]
    fn aligned(&self, cx: &mut Cx, other: &Finite) -> Result<(Natural, Natural, i128)> {
        let exponent = self.exponent.min(other.exponent);
        let own = self.digits.scaled(cx, self.exponent - exponent)?;
        Ok((own, other.digits.scaled(cx, other.exponent - exponent)?, exponent))
    }

    /// Compares the absolute values of two that are not zero.
    pub fn compare_size(&self, cx: &mut Cx, other: &Finite) -> Result<Ordering> {
        match self.magnitude(cx)?.cmp(&other.magnitude(cx)?) {
            Ordering::Equal => self.aligned(cx, other).map(|(own, theirs, _)| own.cmp(&theirs)),
            order => Ok(order),
        }
    }

    /// The sum. If it is to be rounded to `count` digits, it is only exact enough for that.
    #[inline(always)]
    pub fn plus(mut self, cx: &mut Cx, mut other: Finite, count: i128) -> Result<Finite> {
        match (self.is_zero(), other.is_zero()) {
            (true, true) => return Ok(Finite::zero(self.is_negative && other.is_negative)),
            (true, false) => return Ok(other),
            (false, true) => return Ok(self),
            (false, false) => {}
        }
        if count > 0 {
            other.shrink_beside(cx, &self, count)?;
            self.shrink_beside(cx, &other, count)?;
        }
        let (own, theirs, exponent) = self.aligned(cx, &other)?;
        let (is_negative, digits) = match own.cmp(&theirs) {
            _ if self.is_negative == other.is_negative => (self.is_negative, own.plus(&theirs)),
            Ordering::Greater => (self.is_negative, own.minus(&theirs)),
            Ordering::Less => (other.is_negative, theirs.minus(&own)),
            Ordering::Equal => (false, Small(0)),
        };
        Ok(Finite { is_negative, digits, exponent })
    }

    /// A term far below all the digits that count only decides the rounding, so any other that small will do.
    fn shrink_beside(&mut self, cx: &mut Cx, larger: &Finite, count: i128) -> Result<()> {
        let floor = larger.exponent.min(larger.magnitude(cx)? - count) - 3;
        if self.magnitude(cx)? < floor {
            (self.digits, self.exponent) = (Small(1), floor);
        }
        Ok(())
    }

    #[inline(always)]
    pub fn times(&self, cx: &mut Cx, other: &Finite) -> Result<Finite> {
        let digits = self.digits.times(cx, &other.digits)?;
        Ok(Finite {
            is_negative: self.is_negative != other.is_negative,
            digits,
            exponent: self.exponent + other.exponent,
        })
    }

    /// The quotient, exact enough to be rounded to `count` digits. The divisor is not zero.
    pub fn divided(&self, cx: &mut Cx, divisor: &Finite, count: i128) -> Result<Finite> {
        let zeros = (count + 1 + divisor.digits.digit_count(cx)? - self.digits.digit_count(cx)?).max(0);
        let (digits, remainder) = self.digits.scaled(cx, zeros)?.div_rem(cx, &divisor.digits)?;
        let exponent = self.exponent - divisor.exponent - zeros;
        Finite { is_negative: self.is_negative != divisor.is_negative, digits, exponent }
            .marked(cx, remainder.is_zero())
    }

    /// The square root of one that is not negative, exact enough to be rounded to `count` digits.
    pub fn square_root(&self, cx: &mut Cx, count: i128) -> Result<Finite> {
        let zeros = (2 * count + 2 - self.digits.digit_count(cx)?).max(0);
        let zeros = zeros + (self.exponent - zeros).rem_euclid(2);
        let square = self.digits.scaled(cx, zeros)?;
        let digits: Natural = cx.paced(|pace| pace.square_root(&square.big()))?.into();
        let is_exact = digits.times(cx, &digits)? == square;
        Finite { is_negative: false, digits, exponent: (self.exponent - zeros) / 2 }.marked(cx, is_exact)
    }

    /// Appends a 1 to digits that were cut short, so that they round as the whole would.
    fn marked(self, cx: &mut Cx, is_exact: bool) -> Result<Finite> {
        if is_exact {
            return Ok(self);
        }
        Ok(Finite { digits: self.digits.scaled(cx, 1)?.plus(&Small(1)), exponent: self.exponent - 1, ..self })
    }

    /// The magnitude of the quotient, cut to a whole number, and the remainder, which has the dividend's sign.
    pub fn div_rem(&self, cx: &mut Cx, divisor: &Finite) -> Result<(Natural, Finite)> {
        if self.is_zero() || self.magnitude(cx)? < divisor.magnitude(cx)? {
            return Ok((Small(0), self.clone()));
        }
        let (own, theirs, exponent) = self.aligned(cx, divisor)?;
        let (quotient, digits) = own.div_rem(cx, &theirs)?;
        Ok((quotient, Finite { is_negative: self.is_negative, digits, exponent }))
    }

    /// To a multiple of 10^`exponent`.
    #[inline(always)]
    pub fn rounded(self, cx: &mut Cx, exponent: i128, rounding: Rounding) -> Result<Finite> {
        if exponent <= self.exponent || self.is_zero() {
            return Ok(self);
        }
        // How what is dropped compares with half a unit. It is `None` if nothing is.
        let (kept, dropped) = if exponent > self.magnitude(cx)? {
            (Small(0), Some(Ordering::Less))
        } else {
            let unit = Natural::power_of_ten(cx, exponent - self.exponent)?;
            let (kept, rest) = self.digits.div_rem(cx, &unit)?;
            (kept, (!rest.is_zero()).then(|| rest.cmp(&unit.minus(&rest))))
        };
        let grows = dropped.is_some_and(|dropped| match rounding {
            Rounding::Up => true,
            Rounding::Down => false,
            Rounding::Ceiling => !self.is_negative,
            Rounding::Floor => self.is_negative,
            Rounding::HalfUp => dropped.is_ge(),
            Rounding::HalfDown => dropped.is_gt(),
            Rounding::HalfEven => dropped.is_gt() || dropped.is_eq() && kept.is_odd(),
        });
        Ok(Finite { digits: if grows { kept.plus(&Small(1)) } else { kept }, exponent, ..self })
    }

    /// To `count` significant digits, or as it is for 0.
    #[inline(always)]
    pub fn with_precision(self, cx: &mut Cx, count: i128, rounding: Rounding) -> Result<Finite> {
        if count == 0 {
            return Ok(self);
        }
        let magnitude = self.magnitude(cx)?;
        self.rounded(cx, magnitude - count, rounding)
    }
}
