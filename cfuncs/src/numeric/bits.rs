//! Integers as strings of bits, in two's complement with the sign repeated forever.

use lazuli_interp::{Cx, FromValue, Range, Result, Value, methods, raise, sym};
use lazuli_text::big::{self, Magnitude};

use super::Number::{self, Float, Small};
use super::coerce::coerce_bits;

const WIDEST_SHIFT: i64 = 1 << 40;

macro_rules! bitwise {
    ($cx:ident, $this:ident $operator:tt $other:ident, $name:expr) => {
        match (Number::receiver($this), Number::of($other)) {
            (Small(left), Some(Small(right))) => Ok(Value::fixnum(left $operator right)),
            (_, None | Some(Float(_))) => coerce_bits($cx, $this, $name, $other),
            (left, Some(right)) => Ok($cx.big_integer(&*left.big() $operator &*right.big())),
        }
    };
}

/// A bit's position or a distance. Any that needs a bignum is as good as the largest.
fn position(number: Number) -> i64 {
    match number {
        Small(small) => small,
        _ if number.is_negative() => Value::MIN_FIXNUM,
        _ => Value::MAX_FIXNUM,
    }
}

fn shift_left(cx: &mut Cx, number: Number, distance: i64) -> Result<Value> {
    Ok(match number {
        Small(0) => Value::fixnum(0),
        Small(small) if distance <= 0 => Value::fixnum(small >> (-distance).min(63)),
        Small(small) if distance < 64 => cx.wide_integer(i128::from(small) << distance),
        _ if distance <= 0 => cx.big_integer(&*number.big() >> distance.unsigned_abs() as usize),
        _ if distance > WIDEST_SHIFT => raise!(cx, RangeError, "shift width too big"),
        _ => {
            cx.check_allocation(distance as usize / 8)?;
            cx.big_integer(&*number.big() << distance as usize)
        }
    })
}

/// A negative `len` takes every bit from `start` on.
fn bit_field(cx: &mut Cx, number: Number, start: i64, len: i64) -> Result<Value> {
    let shifted = shift_left(cx, number, -start)?;
    Ok(match Number::receiver(shifted) {
        _ if len < 0 => shifted,
        Small(small) if len < 63 => Value::fixnum(small & ((1 << len) - 1)),
        bits if !bits.is_negative() && bits.big().bits() <= len as u64 => shifted,
        bits => {
            let limit = Number::receiver(shift_left(cx, Small(1), len)?);
            cx.big_integer(&*bits.big() & (&*limit.big() - 1))
        }
    })
}

fn bits_in_range(cx: &mut Cx, number: Number, range: Range) -> Result<Value> {
    let mut read = |end: Value| end.non_nil().map(|it| Number::from_value(cx, it).map(position)).transpose();
    let (start, last) = (read(range.begin)?, read(range.end)?);
    let len_from = |start: i64, last: i64| (last - start).saturating_add(i64::from(!range.excludes_end));
    match (start, last) {
        (Some(start), Some(last)) if start <= last => bit_field(cx, number, start, len_from(start, last)),
        (Some(start), _) => bit_field(cx, number, start, -1),
        (None, Some(last)) if bit_field(cx, number, 0, len_from(0, last).max(0))? == Value::fixnum(0) => {
            Ok(Value::fixnum(0))
        }
        _ => raise!(cx, ArgumentError, "The beginless range for Integer#[] results in infinity"),
    }
}

#[methods("Integer")]
impl Bits {
    #[method("&", intrinsic = BitAnd)]
    fn and(cx: &mut Cx, this: Value, other: Value) -> Result<Value> {
        // Masking a product back to a word is the most common use of a bignum.
        if let (Some(number), Some(mask @ 0..)) = (this.as_bignum(), other.as_fixnum()) {
            return Ok(Value::fixnum(mask & big::low_word(number) as i64));
        }
        bitwise!(cx, this & other, sym::AND)
    }

    #[method("|", intrinsic = BitOr)]
    fn or(cx: &mut Cx, this: Value, other: Value) -> Result<Value> {
        bitwise!(cx, this | other, sym::OR)
    }

    #[method("^", intrinsic = BitXor)]
    fn xor(cx: &mut Cx, this: Value, other: Value) -> Result<Value> {
        bitwise!(cx, this ^ other, sym::XOR)
    }

    #[method("~", pure, intrinsic = BitNot)]
    fn not(cx: &Cx, this: Value) -> Value {
        match Number::receiver(this) {
            Small(small) => Value::fixnum(!small),
            number => cx.big_integer(!&*number.big()),
        }
    }

    #[method("<<", intrinsic = ShiftLeft)]
    fn shift_left(cx: &mut Cx, this: Number, distance: Number) -> Result<Value> {
        shift_left(cx, this, position(distance))
    }

    #[method(">>", intrinsic = ShiftRight)]
    fn shift_right(cx: &mut Cx, this: Number, distance: Number) -> Result<Value> {
        shift_left(cx, this, -position(distance))
    }

    #[method("[]", intrinsic = BitAt)]
    fn bit_at(cx: &mut Cx, this: Number, index: Value, len: Option<Number>) -> Result<Value> {
        if len.is_none()
            && let Some(range) = cx.try_to_range(index)?
        {
            return bits_in_range(cx, this, range);
        }
        Ok(match (this, position(Number::from_value(cx, index)?), len) {
            (_, start, Some(len)) => bit_field(cx, this, start, position(len))?,
            (_, ..0, _) => Value::fixnum(0),
            (Small(small), index, _) => Value::fixnum(small >> index.min(63) & 1),
            (_, index, _) => Value::fixnum(big::bit_at(&this.big(), index as usize).into()),
        })
    }

    #[method(pure)]
    fn bit_length(_: &Cx, this: Value) -> u64 {
        match Number::receiver(this) {
            Small(small) => (64 - (small ^ (small >> 63)).leading_zeros()).into(),
            number if number.is_negative() => (!&*number.big()).bits(),
            number => number.big().bits(),
        }
    }

    #[method(pure)]
    fn size(_: &Cx, this: Value) -> u64 {
        this.as_bignum().map_or(8, |big| big.bits().div_ceil(8))
    }
}
