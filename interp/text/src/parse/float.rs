//! `String#to_f` and `Float()`.

use super::{BarePoint, Cursor, Positional};

pub fn to_f(text: &[u8]) -> f64 {
    let mut cursor = Cursor::after_space(text);
    let negative = cursor.minus();
    read_decimal(&mut cursor).map_or(0.0, |value| if negative { -value } else { value })
}

/// Unlike `to_f`, this reads hexadecimal too.
pub fn strict_float(text: &[u8]) -> Option<f64> {
    let mut cursor = Cursor::after_space(text);
    let negative = cursor.minus();
    let value = match cursor.0 {
        [b'0', b'x' | b'X', rest @ ..] => {
            cursor.0 = rest;
            hexadecimal(cursor.positional(16, BarePoint::Continues)?)
        }
        _ => read_decimal(&mut cursor)?,
    };
    cursor.is_done().then_some(if negative { -value } else { value })
}

pub(super) fn read_decimal(cursor: &mut Cursor) -> Option<f64> {
    let start = cursor.0;
    cursor.positional(10, BarePoint::Continues)?;
    let text = str::from_utf8(&start[..start.len() - cursor.0.len()]).ok()?;
    text.parse().or_else(|_| text.replace('_', "").parse()).ok()
}

fn hexadecimal(number: Positional) -> f64 {
    let mut exponent = number.exponent - 4 * number.fraction.values().count() as i64;
    let mut bits = 0_u128;
    for digit in number.values() {
        if bits >> 64 == 0 {
            bits = bits << 4 | u128::from(digit);
        } else {
            // Far below the rounding position, only whether a digit is zero matters.
            bits |= u128::from(digit != 0);
            exponent += 4;
        }
    }
    if bits == 0 {
        return 0.0;
    }
    // Round once, to the last place of the result, which is fixed for subnormals.
    let last_place = (exponent + i64::from(bits.ilog2()) - 52).max(-1074);
    let mantissa = match last_place - exponent {
        dropped @ ..=0 => bits << -dropped,
        dropped @ 1..100 => (bits + (1 << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped,
        _ => 0,
    };
    // The mantissa's leading bit, and a carry out of it, add to the exponent field.
    let encoded = (((last_place + 1074).min(2047) as u64) << 52) + mantissa as u64;
    f64::from_bits(encoded.min(f64::INFINITY.to_bits()))
}
