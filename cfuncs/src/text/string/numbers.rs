//! Reading numbers from strings, and making a character from its number.

use lazuli_interp::{Cx, Encoding, Result, Str, Value, methods, raise};
use lazuli_text::parse::{self, Radix};

use crate::numeric::{parsed_complex, parsed_integer, parsed_rational};
use crate::text::OrRaise;
use crate::text::checks::{check_ascii_compatible, to_i32};

fn to_i(cx: &mut Cx, text: Str, radix: Radix) -> Result<Value> {
    check_ascii_compatible(cx, text)?;
    let parsed = parse::to_i(text.as_bytes(cx), radix, cx.pace());
    cx.check_pace()?;
    Ok(parsed_integer(cx, parsed))
}

#[methods("String")]
impl Numbers {
    #[method]
    fn to_i(cx: &mut Cx, this: Str, base: Option<Value>) -> Result<Value> {
        let radix = match base.map(|base| to_i32(cx, base)).transpose()? {
            None => Radix::DECIMAL,
            Some(base @ ..0) => raise!(cx, ArgumentError, "invalid radix {base}"),
            Some(base) => Radix::new(base.into()).or_raise(cx)?,
        };
        to_i(cx, this, radix)
    }

    #[method]
    fn hex(cx: &mut Cx, this: Str) -> Result<Value> {
        to_i(cx, this, Radix::HEX)
    }

    #[method]
    fn oct(cx: &mut Cx, this: Str) -> Result<Value> {
        to_i(cx, this, Radix::OCT)
    }

    #[method]
    fn to_f(cx: &mut Cx, this: Str) -> Result<f64> {
        check_ascii_compatible(cx, this)?;
        Ok(parse::to_f(this.as_bytes(cx)))
    }

    #[method]
    fn to_r(cx: &mut Cx, this: Str) -> Result<Value> {
        check_ascii_compatible(cx, this)?;
        let parsed = parse::to_r(this.as_bytes(cx), cx.pace());
        cx.check_pace()?;
        parsed_rational(cx, parsed)
    }

    #[method]
    fn to_c(cx: &mut Cx, this: Str) -> Result<Value> {
        check_ascii_compatible(cx, this)?;
        let parsed = parse::to_c(this.as_bytes(cx), cx.pace());
        cx.check_pace()?;
        parsed_complex(cx, parsed)
    }
}

#[methods("Integer")]
impl Characters {
    #[method]
    fn chr(cx: &mut Cx, this: Value, encoding: Option<Value>) -> Result<Str> {
        let Some(code) = this.as_fixnum() else { raise!(cx, RangeError, "bignum out of char range") };
        let encoding = match (u32::try_from(code), encoding) {
            (Ok(_), Some(encoding)) => Some(crate::text::to_encoding(cx, encoding)?),
            (Ok(..0x80), None) => return Ok(cx.string_in(&[code as u8], Encoding::US_ASCII)),
            (Ok(..0x100), None) => return Ok(cx.string_in(&[code as u8], Encoding::BINARY)),
            (Ok(_), None) => crate::text::default_internal(cx),
            (Err(_), _) => None,
        };
        let mut bytes = Vec::new();
        match encoding {
            Some(encoding) if encoding.encode(code as u32, &mut bytes) => Ok(cx.string_in(&bytes, encoding)),
            Some(encoding)
                if encoding != Encoding::US_ASCII
                    && encoding != Encoding::BINARY
                    && (code <= 0x10_ffff || !encoding.is_unicode()) =>
            {
                raise!(cx, RangeError, "invalid codepoint 0x{code:X} in {}", encoding.name())
            }
            _ => raise!(cx, RangeError, "{code} out of char range"),
        }
    }
}
