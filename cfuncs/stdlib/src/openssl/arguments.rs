//! The types of the primitives' parameters and results. Each owns its data, so no later conversion can change it.

use std::ffi::{CStr, CString, c_char, c_int};
use std::ops::Deref;

use lazuli_interp::{Array, Cx, Encoding, FromValue, IntoValue, Result, Value, raise};
use lazuli_text::big::{self, BigInt, BigUint, Magnitude, Sign};
use openssl::bn::BigNum;
use openssl::stack::{Stack, StackRef};
use openssl::x509::X509;

use super::raising;

/// A binary String. OpenSSL counts most lengths in an `int`, so a longer one is refused.
pub struct Bytes(pub Vec<u8>);

impl Bytes {
    pub fn length(&self) -> c_int {
        self.0.len() as c_int
    }
}

impl FromValue for Bytes {
    fn from_value(cx: &mut Cx, value: Value) -> Result<Bytes> {
        let text = cx.to_str(value)?;
        if c_int::try_from(text.len()).is_err() {
            raise!(cx, RangeError, "a string of {} bytes is too long for OpenSSL", text.len());
        }
        Ok(Bytes(text.as_bytes(cx).to_vec()))
    }
}

impl IntoValue for Bytes {
    fn into_value(self, cx: &Cx) -> Value {
        cx.string_in(&self.0, Encoding::BINARY).value()
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

/// A String without null bytes.
pub struct Text(CString);

impl FromValue for Text {
    fn from_value(cx: &mut Cx, value: Value) -> Result<Text> {
        match CString::new(Bytes::from_value(cx, value)?.0) {
            Ok(text) => Ok(Text(text)),
            Err(_) => raise!(cx, ArgumentError, "string contains null byte"),
        }
    }
}

impl Text {
    /// With anything else escaped.
    pub fn to_ascii(&self) -> String {
        self.to_bytes()
            .iter()
            .map(|&byte| if byte.is_ascii() { char::from(byte).into() } else { format!("\\x{byte:02X}") })
            .collect()
    }
}

impl Deref for Text {
    type Target = CStr;

    fn deref(&self) -> &CStr {
        &self.0
    }
}

impl std::fmt::Display for Text {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.0.to_string_lossy())
    }
}

/// A `T` or nil.
pub struct Maybe<T>(pub Option<T>);

impl<T: FromValue> FromValue for Maybe<T> {
    fn from_value(cx: &mut Cx, value: Value) -> Result<Maybe<T>> {
        Ok(Maybe(if value.is_nil() { None } else { Some(T::from_value(cx, value)?) }))
    }
}

impl Maybe<Text> {
    pub fn as_ptr(&self) -> *const c_char {
        self.0.as_ref().map_or(std::ptr::null(), |text| text.as_ptr())
    }
}

/// An Array of a type that holds no Ruby values.
pub struct List<T>(pub Vec<T>);

impl<T: FromValue> FromValue for List<T> {
    fn from_value(cx: &mut Cx, value: Value) -> Result<List<T>> {
        let items = Array::from_value(cx, value)?;
        items.iter().map(|item| T::from_value(cx, item)).collect::<Result<_>>().map(List)
    }
}

#[derive(Clone, Copy)]
pub struct Int(pub c_int);

impl FromValue for Int {
    fn from_value(cx: &mut Cx, value: Value) -> Result<Int> {
        let number = cx.to_i64(value)?;
        let side = if number < 0 { "small" } else { "big" };
        match c_int::try_from(number) {
            Ok(number) => Ok(Int(number)),
            Err(_) => raise!(cx, RangeError, "integer {number} too {side} to convert to 'int'"),
        }
    }
}

/// The size of a String to be made, for which there is room.
pub struct Length(pub usize);

impl FromValue for Length {
    fn from_value(cx: &mut Cx, value: Value) -> Result<Length> {
        let Ok(length) = usize::try_from(Int::from_value(cx, value)?.0) else {
            raise!(cx, ArgumentError, "negative string size (or size too big)");
        };
        cx.check_allocation(length)?;
        Ok(Length(length))
    }
}

/// An Integer.
pub struct Big(pub BigNum);

impl FromValue for Big {
    fn from_value(cx: &mut Cx, value: Value) -> Result<Big> {
        const MOST_BITS: u64 = 1 << 28;
        let integer = cx.to_integer(value)?;
        let number = match integer.as_bignum() {
            Some(number) => number.clone(),
            None => BigInt::from(cx.to_i64(integer)?),
        };
        if number.bits() > MOST_BITS {
            raise!(cx, RangeError, "bignum too big for OpenSSL");
        }
        let (sign, digits) = (number.sign(), number.magnitude().to_be_bytes());
        let mut number = raising(cx, "BNError", "BN_bin2bn", BigNum::from_slice(&digits))?;
        number.set_negative(sign == Sign::Negative);
        Ok(Big(number))
    }
}

impl IntoValue for Big {
    fn into_value(self, cx: &Cx) -> Value {
        cx.big_integer(big::with_sign(self.0.is_negative(), BigUint::from_be_bytes(&self.0.to_vec())))
    }
}

/// The DER of a certificate.
pub struct Certificate(pub X509);

impl FromValue for Certificate {
    fn from_value(cx: &mut Cx, value: Value) -> Result<Certificate> {
        let der = Bytes::from_value(cx, value)?;
        raising(cx, "X509::CertificateError", "d2i_X509", X509::from_der(&der)).map(Certificate)
    }
}

/// An Array of those.
pub struct Certificates(pub Stack<X509>);

impl FromValue for Certificates {
    fn from_value(cx: &mut Cx, value: Value) -> Result<Certificates> {
        let List(all) = List::<Certificate>::from_value(cx, value)?;
        let stack = Stack::new().and_then(|mut stack| {
            all.into_iter().try_for_each(|certificate| stack.push(certificate.0))?;
            Ok(stack)
        });
        raising(cx, "X509::CertificateError", "sk_X509_push", stack).map(Certificates)
    }
}

/// The DER of each certificate.
pub fn encode_chain(chain: &StackRef<X509>) -> Vec<Bytes> {
    chain.iter().filter_map(|certificate| certificate.to_der().ok()).map(Bytes).collect()
}
