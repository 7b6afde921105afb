//! A Ruby value in one word.
//!
//! | Low bits   | Meaning                                              |
//! |------------|------------------------------------------------------|
//! | `1`        | a 63-bit Integer                                     |
//! | `10`       | a Float: its own bits, offset and rotated            |
//! | `00001100` | a Symbol                                             |
//! | `0100`     | nil, true, and the VM's own markers                  |
//! | `000`      | false (all zero), or a pointer to a cell on the heap |
//!
//! A Float tags itself: two of its exponent bits become the tag, so boxing is an add and a rotation.
//! That covers magnitudes from 2^-127 to 2^129, both zeros, the infinities and NaN; `heap::number` tells how each NaN
//! gets an identity of its own.

use crate::heap::{ClassKey, Header, Kind};
use crate::{Sym, Thrown};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(u64);

impl Value {
    pub const FALSE: Value = Value(0);
    pub const NIL: Value = Value(0x04);
    pub const TRUE: Value = Value(0x14);
    /// Stands for an argument that was not given, or a slot that is empty. Ruby code never sees it.
    pub const UNSET: Value = Value(0x24);
    /// The reserved return value: the reason is in the context.
    pub const THROWN: Value = Value(0x34);
    /// Returned by a compiled loop that hands its frame back to the interpreter.
    pub const RESUME: Value = Value(0x44);

    pub const MIN_FIXNUM: i64 = i64::MIN >> 1;
    pub const MAX_FIXNUM: i64 = i64::MAX >> 1;
    pub const SYMBOL_TAG: u64 = 0x0c;
    pub const FLOAT_OFFSET: u64 = (1 << 59) + (2 << 60);
    pub const FLOAT_ROTATION: u32 = 4;
    pub(crate) const FLOAT_ZERO: Value = Value::try_flonum(0.0).unwrap();
    pub(crate) const NEGATIVE_ZERO: Value = Value::try_flonum(-0.0).unwrap();

    /// # Safety
    /// `bits` must be an immediate, or point to a live cell.
    pub const unsafe fn from_bits(bits: u64) -> Value {
        Value(bits)
    }

    #[inline]
    pub const fn bits(self) -> u64 {
        self.0
    }

    #[inline]
    pub const fn bool(truth: bool) -> Value {
        if truth { Value::TRUE } else { Value::FALSE }
    }

    /// An Integer known to fit 63 bits, such as a length. `Cx::integer` takes any.
    #[inline]
    pub const fn fixnum(number: i64) -> Value {
        debug_assert!(number >= Value::MIN_FIXNUM && number <= Value::MAX_FIXNUM);
        Value(((number << 1) | 1) as u64)
    }

    #[inline]
    pub const fn try_fixnum(number: i64) -> Option<Value> {
        match number.checked_add(number) {
            Some(doubled) => Some(Value(doubled as u64 | 1)),
            None => None,
        }
    }

    #[inline]
    pub const fn try_flonum(number: f64) -> Option<Value> {
        let bits = number.to_bits().wrapping_add(Value::FLOAT_OFFSET).rotate_left(Value::FLOAT_ROTATION);
        if bits & 3 == 2 { Some(Value(bits)) } else { None }
    }

    #[inline]
    pub const fn symbol(name: Sym) -> Value {
        Value((name.index() as u64) << 8 | Value::SYMBOL_TAG)
    }

    #[inline]
    pub const fn is_truthy(self) -> bool {
        self.0 & !Value::NIL.0 != 0
    }

    #[inline]
    pub const fn is_nil(self) -> bool {
        self.0 == Value::NIL.0
    }

    #[inline]
    pub const fn is_fixnum(self) -> bool {
        self.0 & 1 == 1
    }

    #[inline]
    pub const fn is_flonum(self) -> bool {
        self.0 & 3 == 2
    }

    #[inline]
    pub const fn is_cell(self) -> bool {
        self.0 & 7 == 0 && self.0 != 0
    }

    /// `None` for nil.
    #[inline]
    pub const fn non_nil(self) -> Option<Value> {
        if self.is_nil() { None } else { Some(self) }
    }

    #[inline]
    pub const fn as_fixnum(self) -> Option<i64> {
        if self.is_fixnum() { Some(self.0 as i64 >> 1) } else { None }
    }

    #[inline]
    pub const fn as_flonum(self) -> Option<f64> {
        if !self.is_flonum() {
            return None;
        }
        Some(f64::from_bits(self.0.rotate_right(Value::FLOAT_ROTATION).wrapping_sub(Value::FLOAT_OFFSET)))
    }

    #[inline]
    pub const fn as_symbol(self) -> Option<Sym> {
        if self.0 & 0xff == Value::SYMBOL_TAG { Some(Sym::from_index((self.0 >> 8) as u32)) } else { None }
    }

    #[inline]
    pub fn header(self) -> Option<&'static Header> {
        // SAFETY: a value with this tag points to a live cell, and every cell starts with a header.
        self.is_cell().then(|| unsafe { &*(self.0 as *const Header) })
    }

    #[inline]
    pub fn kind(self) -> Kind {
        self.header().map_or(Kind::Immediate, Header::kind)
    }

    /// What method lookup depends on: the class, singleton classes included, and the representation.
    #[inline]
    pub fn class_key(self) -> ClassKey {
        match self.header() {
            Some(header) => header.key(),
            None if self.is_fixnum() => ClassKey::FIXNUM,
            None if self.is_flonum() => ClassKey::FLOAT,
            None if self == Value::NIL => ClassKey::NIL,
            None if self == Value::TRUE => ClassKey::TRUE,
            None if self == Value::FALSE => ClassKey::FALSE,
            None => ClassKey::SYMBOL,
        }
    }

    #[inline]
    pub fn is_frozen(self) -> bool {
        self.header().is_none_or(|header| header.has(Header::FROZEN))
    }

    /// Freezes this object alone. `Cx::freeze` also freezes its singleton class.
    pub fn freeze(self) -> Value {
        if let Some(header) = self.header() {
            header.set(Header::FROZEN, true);
        }
        self
    }

    /// Turns a result into the native convention's return value.
    #[inline]
    pub fn from_result(result: Result<Value, Thrown>) -> Value {
        result.unwrap_or(Value::THROWN)
    }

    #[inline]
    pub fn into_result(self) -> Result<Value, Thrown> {
        if self == Value::THROWN { Err(Thrown::already()) } else { Ok(self) }
    }
}

impl Default for Value {
    fn default() -> Value {
        Value::NIL
    }
}

impl std::fmt::Debug for Value {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (*self, self.as_fixnum(), self.as_float()) {
            (_, Some(number), _) => write!(out, "{number}"),
            (_, _, Some(number)) => write!(out, "{number:?}"),
            (Value::NIL, ..) => out.write_str("nil"),
            (Value::TRUE, ..) => out.write_str("true"),
            (Value::FALSE, ..) => out.write_str("false"),
            (Value::UNSET, ..) => out.write_str("unset"),
            _ if self.as_symbol().is_some() => out.write_str("<Symbol>"),
            _ => write!(out, "<{:?}>", self.kind()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_floats_are_immediate_and_keep_their_bits() {
        for number in [0.0, -0.0, 1.5, -1e30, 1e-30, f64::INFINITY, f64::NAN, f64::MIN_POSITIVE] {
            let value = Value::try_flonum(number).unwrap();
            assert_eq!(value.as_flonum().unwrap().to_bits(), number.to_bits());
        }
        assert!(Value::try_flonum(1e100).is_none());
    }

    #[test]
    fn fixnums_end_at_63_bits() {
        assert_eq!(Value::try_fixnum(Value::MIN_FIXNUM).unwrap().as_fixnum(), Some(-(1 << 62)));
        assert!(Value::try_fixnum(1 << 62).is_none());
    }
}
