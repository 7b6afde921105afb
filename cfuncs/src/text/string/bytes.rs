//! Strings as bytes.

use lazuli_interp::position::{Extent, Unit, check_boundary, out_of_string};
use lazuli_interp::{Array, Cx, Result, Str, Value, methods, raise};
use lazuli_text::big;

use super::slice::replace_range;
use crate::text::check_writable;

/// The low 64 bits of an Integer, in two's complement.
#[inline]
pub fn low_word(integer: Value) -> u64 {
    let of_bignum = || integer.as_bignum().map(big::low_word);
    integer.as_fixnum().map(|small| small as u64).or_else(of_bignum).unwrap_or_default()
}

pub fn low_byte(integer: Value) -> u8 {
    low_word(integer) as u8
}

/// The arguments of `bytesplice` that name a part of a string.
fn splice_extent(cx: &mut Cx, index: Value, count: Option<Value>) -> Result<Extent> {
    match count {
        Some(_) => Extent::new(cx, index, count),
        None => match cx.try_to_range(index)? {
            Some(range) => Extent::of_range(cx, range),
            None => Err(cx.wrong_type(index, "Range")),
        },
    }
}

fn whole_chars(cx: &mut Cx, text: Str, extent: Extent, index: Value) -> Result<std::ops::Range<usize>> {
    let range = extent.find_or_raise(cx, text, Unit::Byte, index)?;
    check_boundary(cx, text, range.start)?;
    check_boundary(cx, text, range.end)?;
    Ok(range)
}

#[inline(always)]
pub(super) fn bytes_in(cx: &Cx, text: Str, extent: Extent) -> Option<Str> {
    extent.find(cx, text, Unit::Byte).map(|range| text.substring(cx, range))
}

#[methods("String")]
impl Bytes {
    #[method(pure, intrinsic = ByteSize)]
    fn bytesize(_: &Cx, this: Str) -> usize {
        this.len()
    }

    #[method(intrinsic = GetByte)]
    fn getbyte(cx: &Cx, this: Str, index: i64) -> Option<u8> {
        this.as_bytes(cx).get(Unit::Byte.offset(cx, this, index)?).copied()
    }

    #[method(intrinsic = SetByte)]
    fn setbyte(cx: &mut Cx, this: Str, index: i64, value: Value) -> Result<Value> {
        let byte = low_byte(if value.is_fixnum() { value } else { cx.to_integer(value)? });
        let find = |cx: &mut Cx| {
            Unit::Byte.offset(cx, this, index).filter(|&at| at < this.len()).ok_or_else(|| out_of_string(cx, index))
        };
        if this.is_chilled() || this.value().is_frozen() {
            find(cx)?;
            check_writable(cx, this)?;
        }
        let at = find(cx)?;
        this.set_byte(cx, at, byte);
        Ok(value)
    }

    #[method]
    fn byteslice(cx: &mut Cx, this: Str, index: Value, count: Option<Value>) -> Result<Option<Str>> {
        let extent = Extent::to_read(cx, this, Unit::Byte, index, count)?;
        Ok(bytes_in(cx, this, extent))
    }

    #[fast_path(byteslice, pure)]
    fn byte_at(cx: &Cx, this: Str, index: i64) -> Option<Option<Str>> {
        Some(bytes_in(cx, this, Extent::One(index)))
    }

    #[fast_path(byteslice, pure)]
    fn byte_range(cx: &Cx, this: Str, range: Extent) -> Option<Option<Str>> {
        Some(bytes_in(cx, this, range))
    }

    #[fast_path(byteslice, pure)]
    fn byte_slice(cx: &Cx, this: Str, start: i64, count: i64) -> Option<Option<Str>> {
        Some(bytes_in(cx, this, Extent::Count { start, count }))
    }

    #[method]
    fn bytesplice(cx: &mut Cx, this: Str, args: &[Value]) -> Result<Str> {
        let (index, count, source, part) = match *args {
            [range, source] => (range, None, source, None),
            [index, count, source] if index.is_integer() => (index, Some(count), source, None),
            [range, source, part] => (range, None, source, Some((part, None))),
            [index, count, source, from, taken] => (index, Some(count), source, Some((from, Some(taken)))),
            [_, _, _, _] => raise!(cx, ArgumentError, "wrong number of arguments (given 4, expected 2, 3, or 5)"),
            _ => return Err(cx.arity_error(args.len(), 2, Some(5))),
        };
        let extent = splice_extent(cx, index, count)?;
        let mut source = cx.to_str(source)?;
        if let Some((from, taken)) = part {
            let part = splice_extent(cx, from, taken)?;
            let range = whole_chars(cx, source, part, from)?;
            source = source.substring(cx, range);
        }
        check_writable(cx, this)?;
        let range = whole_chars(cx, this, extent, index)?;
        replace_range(cx, this, range, source)
    }

    #[method(primitive)]
    fn byte_array(cx: &mut Cx, this: Str) -> Result<Array> {
        cx.check_array_size(this.len())?;
        Ok(cx.array_from(this.as_bytes(cx).iter().map(|&byte| Value::fixnum(byte.into()))))
    }

    #[method]
    fn sum(cx: &Cx, this: Str, bits: Option<i64>) -> u64 {
        let total: u64 = this.as_bytes(cx).iter().map(|&byte| u64::from(byte)).sum();
        match bits.unwrap_or(16) {
            bits @ 1..64 => total & ((1 << bits) - 1),
            _ => total,
        }
    }
}
