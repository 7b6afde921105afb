//! What string methods check before they act, and the errors of `lazuli-text` as exceptions.

use lazuli_interp::error::field;
use lazuli_interp::{Core, Cx, Encoding, Result, Str, Thrown, Validity, raise};
use lazuli_text::{Error, ErrorClass};

pub use crate::object::warn_if_chilled;

pub trait OrRaise<T> {
    fn or_raise(self, cx: &mut Cx) -> Result<T>;
}

impl<T> OrRaise<T> for Result<T, Error> {
    #[inline]
    fn or_raise(self, cx: &mut Cx) -> Result<T> {
        self.map_err(|Error { class, message }| {
            let class = match class {
                ErrorClass::Argument => Core::ArgumentError,
                ErrorClass::Range => Core::RangeError,
                ErrorClass::NoMemory => Core::NoMemoryError,
                ErrorClass::Runtime => Core::RuntimeError,
                ErrorClass::Compatibility => Core::CompatibilityError,
            };
            cx.error(class, message)
        })
    }
}

/// Gives the message of the exception that is being raised the encoding of the text that it quotes.
pub fn quoting(cx: &mut Cx, thrown: Thrown, encoding: Encoding) -> Thrown {
    let exception = cx.take_thrown(thrown);
    if let Some(message) = exception.as_object().and_then(|it| it.field(field::MESSAGE).as_str()) {
        message.set_encoding(encoding);
    }
    cx.rethrow(exception)
}

/// `Cx::check_mutable` for a String. A warning may run Ruby, so read the string afterwards.
#[inline]
pub fn check_writable(cx: &mut Cx, text: Str) -> Result<()> {
    warn_if_chilled(cx, text)?;
    cx.check_mutable(text.value())
}

/// The encoding of the two joined.
#[inline]
pub fn common_encoding(cx: &mut Cx, left: Str, right: Str) -> Result<Encoding> {
    left.common_encoding(right).ok_or_else(|| cx.incompatible_encodings(left.encoding(), right.encoding()))
}

pub fn check_ascii_compatible(cx: &mut Cx, text: Str) -> Result<()> {
    if !text.encoding().is_ascii_compatible() {
        raise!(cx, CompatibilityError, "ASCII incompatible encoding: {}", text.encoding().name());
    }
    Ok(())
}

#[inline]
pub fn check_unbroken(cx: &mut Cx, text: Str) -> Result<()> {
    if text.validity() == Validity::Broken { Err(broken_error(cx, text.encoding())) } else { Ok(()) }
}

#[cold]
pub fn broken_error(cx: &mut Cx, encoding: Encoding) -> Thrown {
    cx.error(Core::ArgumentError, format!("invalid byte sequence in {}", encoding.name()))
}

/// An index or a count that CRuby keeps in 32 bits.
pub fn to_i32(cx: &mut Cx, value: lazuli_interp::Value) -> Result<i32> {
    let number = cx.to_i64(value)?;
    let fault = if number < 0 { "small" } else { "big" };
    i32::try_from(number)
        .map_err(|_| cx.error(Core::RangeError, format!("integer {number} too {fault} to convert to 'int'")))
}
