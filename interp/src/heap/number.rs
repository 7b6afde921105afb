//! The numbers that do not fit a word.

use num_bigint::BigInt;
use num_traits::ToPrimitive;

use super::{ClassKey, Header, Kind, Native};
use crate::{Cx, Trace, Value};

/// An Integer outside the 63-bit range; never one inside it.
#[derive(Trace)]
pub struct Bignum(#[trace(skip)] pub BigInt);

impl Native for Bignum {
    const KIND: Kind = Kind::Bignum;

    fn external_bytes(&self) -> usize {
        self.0.bits() as usize / 8
    }
}

pub const FLOAT_VALUE_OFFSET: i32 = 8;

impl Value {
    #[inline]
    pub fn as_float(self) -> Option<f64> {
        self.as_flonum().or_else(|| {
            // SAFETY: a Float cell holds its number after the header.
            (self.kind() == Kind::Float).then(|| unsafe { *(self.bits() as *const f64).add(1) })
        })
    }

    pub fn as_bignum<'a>(self) -> Option<&'a BigInt> {
        self.downcast::<Bignum>().map(|big| &big.get().0)
    }

    pub fn is_integer(self) -> bool {
        self.is_fixnum() || self.kind() == Kind::Bignum
    }
}

impl Cx {
    #[inline]
    pub fn integer(&self, number: i64) -> Value {
        Value::try_fixnum(number).unwrap_or_else(|| self.big_integer(number.into()))
    }

    /// The Integer for `number`, immediate where it fits.
    #[inline(never)]
    pub fn big_integer(&self, number: BigInt) -> Value {
        number.to_i64().and_then(Value::try_fixnum).unwrap_or_else(|| {
            self.heap.note_external(number.bits() as usize / 8);
            self.new_keyed(ClassKey::BIGNUM, Bignum(number)).value().freeze()
        })
    }

    #[inline]
    pub fn float(&self, number: f64) -> Value {
        Value::try_flonum(number).unwrap_or_else(|| self.float_cell(number))
    }

    #[cold]
    fn float_cell(&self, number: f64) -> Value {
        let cell = self.new_cell(ClassKey::FLOAT, Header::FROZEN, 16);
        // SAFETY: the cell is fresh and two words long.
        unsafe { (cell.bits() as *mut f64).add(1).write(number) };
        cell
    }
}

/// Ruby's `/` on fixnums, which rounds toward minus infinity. `divisor` is not zero.
#[inline]
pub fn floor_div(dividend: i64, divisor: i64) -> i64 {
    let rest = dividend % divisor;
    dividend / divisor - i64::from(rest != 0 && (rest ^ divisor) < 0)
}

/// Ruby's `%` on fixnums, whose result has the divisor's sign. `divisor` is not zero.
#[inline]
pub fn floor_mod(dividend: i64, divisor: i64) -> i64 {
    let rest = dividend % divisor;
    if rest != 0 && (rest ^ divisor) < 0 { rest + divisor } else { rest }
}
