//! The native half of `random/formatter`.

use lazuli_interp::{Cx, Encoding, Result, Str, Value, methods, raise};

use crate::support::hex_digits;

#[methods("Random::Formatter")]
impl Uuids {
    /// Sixteen bytes as a UUID, with its version and its variant in their places.
    #[method(private)]
    fn uuid_from(cx: &mut Cx, _: Value, bytes: Str, version: i64) -> Result<Str> {
        let Some(mut bytes) = bytes.as_bytes(cx).first_chunk::<16>().copied() else {
            raise!(cx, RangeError, "random data too short");
        };
        bytes[6] = bytes[6] & 0x0F | (version as u8) << 4;
        bytes[8] = bytes[8] & 0x3F | 0x80;
        let (mut text, mut at) = ([b'-'; 36], 0);
        for (index, byte) in bytes.into_iter().enumerate() {
            at += usize::from(matches!(index, 4 | 6 | 8 | 10));
            text[at..at + 2].copy_from_slice(&hex_digits(byte));
            at += 2;
        }
        Ok(cx.string_in(&text, Encoding::US_ASCII))
    }
}

pub fn define(cx: &mut Cx) -> Result<()> {
    cx.define_builtins(Uuids::METHODS);
    Ok(())
}
