//! The numbers that do not fit a word, and the identity of NaNs.
//!
//! Collections compare by identity before they call `==`, so it shows whether two NaNs are one object. Here each is an
//! immediate, a *signalling* NaN with a serial number as its payload. Copying the bits keeps the identity, so compiled
//! code can hold one unboxed, while any arithmetic on it gives a *quiet* NaN, which gets the next number when it is boxed.
//! Builtins see none of this: `as_float` gives them the standard NaN.

use std::cell::Cell;

use lazuli_text::big::{self, BigInt, Magnitude};

use super::{ClassKey, Header, Kind, NATIVE_DATA_OFFSET, Native};
use crate::{Cx, Extension, Trace, Value};

/// An Integer outside the 63-bit range; never one inside it.
#[derive(Trace)]
#[repr(C)]
pub struct Bignum {
    /// In two's complement, for compiled code.
    low_word: u64,
    #[trace(unsafe_skip)]
    number: BigInt,
}

impl Native for Bignum {
    const KIND: Kind = Kind::Bignum;

    fn external_bytes(&self) -> usize {
        size_of_val(self.number.words())
    }
}

pub const LOW_WORD_OFFSET: i32 = NATIVE_DATA_OFFSET as i32;
/// The Bignum is negative, or has more than 64 bits.
pub const EXCEEDS_WORD: u32 = Header::FIRST_OWN_FLAG;
/// A `BigInt` of up to this many words owns no memory.
const INLINE_WORDS: usize = 2;

pub const FLOAT_VALUE_OFFSET: i32 = 8;

const QUIET_BIT: u64 = 1 << 51;
const PAYLOAD_MASK: u64 = QUIET_BIT - 1;

#[derive(Default, Trace)]
struct NansMade(Cell<u64>);

impl Extension for NansMade {}

/// An unboxed Float as arithmetic knows it: a NaN loses its serial number.
#[inline]
pub fn without_identity(number: f64) -> f64 {
    if number.is_nan() { f64::NAN } else { number }
}

impl Value {
    #[inline]
    pub fn as_float(self) -> Option<f64> {
        self.as_flonum().map(without_identity).or_else(|| self.float_in_cell())
    }

    /// The inverse of `Cx::box_float`.
    pub fn unbox_float(self) -> Option<f64> {
        self.as_flonum().or_else(|| self.float_in_cell())
    }

    #[inline]
    fn float_in_cell(self) -> Option<f64> {
        // SAFETY: a Float cell holds its number after the header.
        (self.kind() == Kind::Float).then(|| unsafe { *(self.bits() as *const f64).add(1) })
    }

    pub fn as_bignum<'a>(self) -> Option<&'a BigInt> {
        self.downcast::<Bignum>().map(|big| &big.get().number)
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

    #[inline]
    pub fn wide_integer(&self, number: i128) -> Value {
        i64::try_from(number).ok().and_then(Value::try_fixnum).unwrap_or_else(|| self.big_integer(number.into()))
    }

    /// The Integer for `number`, immediate where it fits.
    #[inline(never)]
    pub fn big_integer(&self, number: BigInt) -> Value {
        let (len, low_word) = (number.words().len(), big::low_word(&number));
        let is_negative = number.sign() == big::Sign::Negative;
        if len <= 1
            && is_negative == ((low_word as i64) < 0)
            && let Some(small) = Value::try_fixnum(low_word as i64)
        {
            return small;
        }
        let state = Header::FROZEN | if len > 1 || is_negative { EXCEEDS_WORD } else { 0 };
        let cell = self.new_undropped(ClassKey::BIGNUM, state, Bignum { low_word, number }).value();
        if len > INLINE_WORDS {
            self.heap.note_external(8 * len);
            self.roots.drop_when_dead(cell);
        }
        cell
    }

    /// A Float. Each NaN is a new object.
    #[inline]
    pub fn float(&self, number: f64) -> Value {
        if number.is_nan() {
            return self.new_nan(number);
        }
        self.encode_float(number)
    }

    /// The Float for an unboxed one, or for the result of arithmetic on those. A NaN that has an identity keeps it.
    #[inline]
    pub fn box_float(&self, number: f64) -> Value {
        self.encode_float(if number.is_nan() { self.identify_nan(number) } else { number })
    }

    /// Gives an unboxed NaN a serial number, unless it has one.
    #[cold]
    pub fn identify_nan(&self, nan: f64) -> f64 {
        if nan.to_bits() & QUIET_BIT == 0 {
            return nan;
        }
        let made = &self.state::<NansMade>().0;
        made.set(made.get() % PAYLOAD_MASK + 1);
        f64::from_bits(f64::INFINITY.to_bits() | made.get())
    }

    /// One with a payload of its own, as `unpack` may give, needs a cell to keep it.
    #[cold]
    fn new_nan(&self, nan: f64) -> Value {
        if nan.to_bits() & PAYLOAD_MASK == 0 { self.box_float(nan) } else { self.float_cell(nan) }
    }

    #[inline]
    fn encode_float(&self, number: f64) -> Value {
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
