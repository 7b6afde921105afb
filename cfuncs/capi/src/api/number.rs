//! Between Ruby's numbers and C's.

use lazuli_cfuncs::coerce;
use lazuli_interp::IntoValue;

use crate::prelude::*;

/// The flags of `rb_integer_pack`.
const MSWORD_FIRST: c_int = 0x01;
const MSBYTE_FIRST: c_int = 0x10;
const NATIVE_BYTE_ORDER: c_int = 0x40;
const TWOS_COMPLEMENT: c_int = 0x80;
const NEGATIVE: c_int = 0x200;

/// C: rb_ll2inum, rb_int2big
pub fn rb_int2inum(cx: &Cx, number: c_long) -> Value {
    cx.integer(number)
}

/// C: rb_ull2inum, rb_uint2big
pub fn rb_uint2inum(cx: &Cx, number: c_ulong) -> Value {
    number.into_value(cx)
}

/// C: rb_float_new_in_heap
pub fn rb_float_new(cx: &Cx, number: f64) -> Value {
    cx.float(number)
}

/// C: rb_big2long
pub fn rb_num2long(cx: &mut Cx, value: Value) -> Result<c_long> {
    cx.to_i64(value)
}

/// A number of 64 bits or less, of either sign. `kind` is the C type, for the message.
fn wide(cx: &mut Cx, value: Value, kind: &str) -> Result<i128> {
    if value.is_nil() {
        raise!(cx, TypeError, "no implicit conversion from nil to integer");
    }
    if let Some(number) = value.as_float() {
        let fits = number >= i64::MIN as f64 && number < u64::MAX as f64;
        return if fits { Ok(number as i128) } else { cx.to_i64(value).map(i128::from) };
    }
    let integer = cx.to_integer(value)?;
    match integer.as_fixnum().map(i128::from).or_else(|| i128::try_from(integer.as_bignum()?).ok()) {
        Some(number) if (i64::MIN.into()..=u64::MAX.into()).contains(&number) => Ok(number),
        Some(number) if (-i128::from(u64::MAX)..0).contains(&number) => {
            raise!(cx, RangeError, "bignum out of range of {kind}")
        }
        _ => raise!(cx, RangeError, "bignum too big to convert into '{kind}'"),
    }
}

/// C: rb_big2ulong
pub fn rb_num2ulong(cx: &mut Cx, value: Value) -> Result<c_ulong> {
    wide(cx, value, "unsigned long").map(|it| it as c_ulong)
}

fn refuse_for_long_long(cx: &mut Cx, value: Value) -> Result<()> {
    match value {
        Value::NIL => raise!(cx, TypeError, "no implicit conversion from nil"),
        Value::TRUE | Value::FALSE => raise!(cx, TypeError, "no implicit conversion from boolean"),
        _ if value.as_str().is_some() => raise!(cx, TypeError, "no implicit conversion from string"),
        _ => Ok(()),
    }
}

/// C: rb_big2ull
pub fn rb_num2ull(cx: &mut Cx, value: Value) -> Result<c_ulonglong> {
    refuse_for_long_long(cx, value)?;
    wide(cx, value, "unsigned long long").map(|it| it as c_ulonglong)
}

/// C: rb_big2ll
pub fn rb_num2ll(cx: &mut Cx, value: Value) -> Result<c_longlong> {
    refuse_for_long_long(cx, value)?;
    let number = wide(cx, value, "long long")?;
    number.try_into().map_err(|_| cx.error(Core::RangeError, "bignum too big to convert into 'long long'"))
}

fn within(cx: &mut Cx, number: i128, least: i64, most: i64, kind: &str) -> Result<i64> {
    if !(least.into()..=most.into()).contains(&number) {
        let fault = if number < 0 { "small" } else { "big" };
        raise!(cx, RangeError, "integer {number} too {fault} to convert to '{kind}'");
    }
    Ok(number as i64)
}

/// C: rb_fix2int
pub fn rb_num2int(cx: &mut Cx, value: Value) -> Result<c_long> {
    lazuli_cfuncs::text::to_i32(cx, value).map(c_long::from)
}

/// C: rb_fix2uint
pub fn rb_num2uint(cx: &mut Cx, value: Value) -> Result<c_ulong> {
    let number = wide(cx, value, "unsigned long")?;
    within(cx, number, i32::MIN.into(), u32::MAX.into(), "unsigned int").map(|it| it as c_ulong)
}

/// C: rb_fix2short
pub fn rb_num2short(cx: &mut Cx, value: Value) -> Result<i16> {
    let number = cx.to_i64(value)?;
    within(cx, number.into(), i16::MIN.into(), i16::MAX.into(), "short").map(|it| it as i16)
}

pub fn rb_num2ushort(cx: &mut Cx, value: Value) -> Result<u16> {
    let number = wide(cx, value, "unsigned long")?;
    within(cx, number, i16::MIN.into(), u16::MAX.into(), "unsigned short").map(|it| it as u16)
}

pub fn lazuli_num2chr(cx: &mut Cx, value: Value) -> Result<c_char> {
    match value.as_str().and_then(|text| text.as_bytes(cx).first().copied()) {
        Some(byte) => Ok(byte as c_char),
        None => rb_num2int(cx, value).map(|it| it as c_char),
    }
}

pub fn rb_out_of_int(cx: &mut Cx, number: c_long) -> Result<Never> {
    raise!(cx, RangeError, "integer {number} too {} to convert to 'int'", if number < 0 { "small" } else { "big" })
}

/// C: rb_float_value, rb_big2dbl
pub fn rb_num2dbl(cx: &mut Cx, value: Value) -> Result<f64> {
    if value.as_float().is_some() || value.is_integer() {
        return cx.to_f64(value);
    }
    if value.as_str().is_some() || !value.is_truthy() || value == Value::TRUE {
        let kind = if value.is_cell() { "string".into() } else { cx.describe_type(value) };
        raise!(cx, TypeError, "no implicit conversion to float from {kind}");
    }
    cx.convert(value, "Float", "to_f", Value::as_float)
}

pub fn rb_dbl2big(cx: &mut Cx, number: f64) -> Result<Value> {
    cx.float_to_integer(number)
}

pub fn rb_num_coerce_bin(cx: &mut Cx, left: Value, right: Value, operator: Sym) -> Result<Value> {
    coerce::coerce_and_apply(cx, left, operator, right)
}

pub fn rb_num_coerce_cmp(cx: &mut Cx, left: Value, right: Value, operator: Sym) -> Result<Value> {
    coerce::coerce_and_compare(cx, left, operator, right)
}

pub fn rb_num_coerce_relop(cx: &mut Cx, left: Value, right: Value, operator: Sym) -> Result<Value> {
    coerce::coerce_and_relate(cx, left, operator, right)
}

pub fn rb_num_coerce_bit(cx: &mut Cx, left: Value, right: Value, operator: Sym) -> Result<Value> {
    coerce::coerce_bits(cx, left, operator, right)
}

pub fn rb_absint_size(cx: &mut Cx, value: Value, leading_zeros: Option<&mut c_int>) -> Result<usize> {
    let bits = magnitude_bits(cx, value)?;
    if let Some(zeros) = leading_zeros {
        *zeros = (bits.next_multiple_of(8) - bits) as c_int;
    }
    Ok(bits.div_ceil(8))
}

pub fn rb_absint_numwords(
    cx: &mut Cx,
    value: Value,
    word_bits: usize,
    leading_zeros: Option<&mut usize>,
) -> Result<usize> {
    let (bits, word_bits) = (magnitude_bits(cx, value)?, word_bits.max(1));
    if let Some(zeros) = leading_zeros {
        *zeros = bits.next_multiple_of(word_bits) - bits;
    }
    Ok(bits.div_ceil(word_bits))
}

fn magnitude_bits(cx: &mut Cx, value: Value) -> Result<usize> {
    let integer = cx.to_integer(value)?;
    let bits = ruby::call(cx, ruby::MAGNITUDE_BITS, &[integer])?;
    cx.to_i64(bits).map(|it| it as usize)
}

/// Changes between the order that the flags name and that of the least significant byte first.
fn reorder(bytes: &mut [u8], word_size: usize, flags: c_int) {
    let is_msbyte_first =
        if flags & NATIVE_BYTE_ORDER != 0 { cfg!(target_endian = "big") } else { flags & MSBYTE_FIRST != 0 };
    let is_msword_first = flags & MSWORD_FIRST != 0;
    if is_msword_first {
        bytes.reverse();
    }
    if is_msword_first != is_msbyte_first {
        bytes.chunks_mut(word_size).for_each(<[u8]>::reverse);
    }
}

fn size_of_words(cx: &mut Cx, count: usize, word_size: usize, nails: usize) -> Result<usize> {
    match count.checked_mul(word_size) {
        _ if nails != 0 => cx.not_implemented("packing an Integer with nails"),
        Some(size) if word_size > 0 => Ok(size),
        _ => raise!(cx, ArgumentError, "invalid wordsize: {word_size}"),
    }
}

/// Gives the sign, doubled if the number does not fit.
///
/// # Safety
/// There must be room for the words.
pub unsafe fn rb_integer_pack(
    cx: &mut Cx,
    value: Value,
    words: *mut c_void,
    count: usize,
    word_size: usize,
    nails: usize,
    flags: c_int,
) -> Result<c_int> {
    let (size, integer) = (size_of_words(cx, count, word_size, nails)?, cx.to_integer(value)?);
    let packed =
        ruby::call(cx, ruby::PACK_INTEGER, &[integer, size.into_value(cx), Value::bool(flags & TWOS_COMPLEMENT != 0)])?;
    let packed = cx.to_ary(packed)?;
    let mut bytes = cx.to_str(packed.at(0))?.as_bytes(cx).to_vec();
    bytes.resize(size, 0);
    reorder(&mut bytes, word_size, flags);
    // SAFETY: the caller's promise.
    unsafe { words.cast::<u8>().copy_from(bytes.as_ptr(), size) };
    cx.to_i64(packed.at(1)).map(|sign| sign as c_int)
}

/// # Safety
/// The pointer must be to the words.
pub unsafe fn rb_integer_unpack(
    cx: &mut Cx,
    words: *const c_void,
    count: usize,
    word_size: usize,
    nails: usize,
    flags: c_int,
) -> Result<Value> {
    let size = size_of_words(cx, count, word_size, nails)?;
    // SAFETY: the caller's promise.
    let mut bytes = unsafe { crate::convert::span(words.cast(), words.byte_add(size).cast()) }.to_vec();
    reorder(&mut bytes, word_size, flags);
    let [is_complement, is_negative] = [TWOS_COMPLEMENT, NEGATIVE].map(|flag| Value::bool(flags & flag != 0));
    ruby::call(cx, ruby::UNPACK_INTEGER, &[cx.string_in(&bytes, Encoding::BINARY).value(), is_complement, is_negative])
}
