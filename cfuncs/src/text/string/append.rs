//! Joining and repeating strings.

use lazuli_interp::{Cx, Encoding, Result, Str, Validity, Value, methods, raise};

use super::bytes::low_byte;
use super::slice::replace_range;
use crate::text::check_writable;
use crate::text::checks::common_encoding;

/// The bytes of the character `code`. US-ASCII takes any byte, and then has to be relabelled.
pub fn encode_char(cx: &mut Cx, code: Value, encoding: Encoding) -> Result<Vec<u8>> {
    let Some(code) = code.as_fixnum() else { raise!(cx, RangeError, "bignum out of char range") };
    let Some(code) = u32::try_from(code).ok().filter(|&code| code < 0x100 || !encoding.is_single_byte()) else {
        raise!(cx, RangeError, "{code} out of char range");
    };
    let mut bytes = Vec::new();
    if !(if encoding == Encoding::US_ASCII { Encoding::BINARY } else { encoding }).encode(code, &mut bytes) {
        raise!(cx, RangeError, "invalid codepoint 0x{code:X} in {}", encoding.name());
    }
    Ok(bytes)
}

fn append_char(cx: &mut Cx, text: Str, code: Value) -> Result<()> {
    let (encoding, before) = (text.encoding(), text.known_validity());
    let is_ascii = match code.as_fixnum() {
        Some(byte @ 0..0x100) if encoding == Encoding::BINARY || byte < 0x80 && encoding.is_ascii_compatible() => {
            text.append(cx, &[byte as u8]);
            byte < 0x80
        }
        _ => {
            let bytes = encode_char(cx, code, encoding)?;
            let becomes_binary = encoding == Encoding::US_ASCII && text.is_ascii();
            text.append(cx, &bytes);
            if becomes_binary {
                text.set_encoding(Encoding::BINARY);
            }
            false
        }
    };
    if matches!(before, Validity::Ascii | Validity::Valid) {
        text.set_validity(if is_ascii { before } else { Validity::Valid });
    }
    Ok(())
}

#[inline]
fn append(cx: &mut Cx, text: Str, other: Value) -> Result<Str> {
    if other.is_integer() {
        check_writable(cx, text)?;
        append_char(cx, text, other)?;
    } else {
        let other = cx.to_str(other)?;
        check_writable(cx, text)?;
        text.concat(cx, other)?;
    }
    Ok(text)
}

/// False if their encodings do not go together.
#[inline(never)]
fn grow_and_append(cx: &mut Cx, this: Str, other: Str) -> bool {
    let can_concat = this.can_concat(cx, other);
    if can_concat {
        _ = this.concat(cx, other);
    }
    can_concat
}

#[methods("String")]
impl Append {
    #[method("+")]
    fn plus(cx: &mut Cx, this: Str, other: Str) -> Result<Str> {
        let encoding = common_encoding(cx, this, other)?;
        cx.check_allocation(this.len() + other.len())?;
        let sum = cx.string_with_capacity(this.len() + other.len(), encoding);
        sum.append(cx, this.as_bytes(cx));
        sum.append(cx, other.as_bytes(cx));
        if [this, other].iter().all(|part| part.known_validity() == Validity::Ascii) {
            sum.set_validity(Validity::Ascii);
        }
        Ok(sum)
    }

    #[method("*")]
    fn times(cx: &mut Cx, this: Str, count: i64) -> Result<Str> {
        if count < 0 {
            raise!(cx, ArgumentError, "negative argument");
        }
        let Some(len) = count.checked_mul(this.len() as i64).map(|len| len as usize) else {
            raise!(cx, ArgumentError, "argument too big");
        };
        cx.check_allocation(len)?;
        let result = cx.string_with_capacity(len, this.encoding());
        result.append(cx, &this.as_bytes(cx)[..this.len().min(len)]);
        while result.len() < len {
            result.append(cx, &result.as_bytes(cx)[..result.len().min(len - result.len())]);
        }
        if len > 0 && this.validity() != Validity::Broken {
            result.set_validity(this.validity());
        }
        Ok(result)
    }

    #[method("<<", intrinsic = StringAppend)]
    fn append(cx: &mut Cx, this: Str, other: Value) -> Result<Str> {
        append(cx, this, other)
    }

    #[fast_path(append)]
    fn append_string(cx: &mut Cx, this: Str, other: Str) -> Option<()> {
        let is_writable = !this.value().is_frozen() && !this.is_chilled();
        (is_writable && (this.concat_in_place(other) || grow_and_append(cx, this, other))).then_some(())
    }

    /// An ASCII code, or a byte of a binary String.
    #[fast_path(append)]
    fn append_code(cx: &Cx, this: Str, code: i64) -> Option<()> {
        let is_ascii = (0..0x80).contains(&code) && this.encoding().is_ascii_compatible();
        let is_byte = (0..0x100).contains(&code) && this.encoding() == Encoding::BINARY;
        if this.value().is_frozen() || this.is_chilled() || !(is_ascii || is_byte) {
            return None;
        }
        let before = this.known_validity();
        this.append(cx, &[code as u8]);
        if !is_ascii {
            this.set_validity(Validity::Valid);
        } else if before != Validity::Broken {
            this.set_validity(before);
        }
        Some(())
    }

    #[fast_path(append)]
    fn append_either(cx: &mut Cx, this: Str, other: Value) -> Option<()> {
        match other.as_str() {
            Some(other) => Self::append_string(cx, this, other),
            None => Self::append_code(cx, this, other.as_fixnum()?),
        }
    }

    #[method]
    fn concat(cx: &mut Cx, this: Str, parts: &[Value]) -> Result<Str> {
        check_writable(cx, this)?;
        if let &[only] = parts {
            return append(cx, this, only);
        }
        // The receiver may be one of the parts.
        let joined = parts.iter().try_fold(cx.string_in(&[], this.encoding()), |all, &part| append(cx, all, part))?;
        append(cx, this, joined.value())
    }

    #[method]
    fn prepend(cx: &mut Cx, this: Str, parts: &[Value]) -> Result<Str> {
        check_writable(cx, this)?;
        let joined = cx.string_in(&[], this.encoding());
        for &part in parts {
            let part = cx.to_str(part)?;
            joined.concat(cx, part)?;
        }
        cx.check_mutable(this.value())?;
        replace_range(cx, this, 0..0, joined)
    }

    #[method]
    fn append_as_bytes(cx: &mut Cx, this: Str, parts: &[Value]) -> Result<Str> {
        check_writable(cx, this)?;
        if let Some(&odd) = parts.iter().find(|part| !part.is_integer() && part.as_str().is_none()) {
            raise!(cx, TypeError, "wrong argument type {} (expected String or Integer)", cx.type_name(odd));
        }
        let own_len = this.len();
        for &part in parts {
            match part.as_str() {
                Some(text) if text == this => this.append(cx, &this.as_bytes(cx)[..own_len]),
                Some(text) => this.append(cx, text.as_bytes(cx)),
                None => this.append(cx, &[low_byte(part)]),
            }
        }
        Ok(this)
    }
}
