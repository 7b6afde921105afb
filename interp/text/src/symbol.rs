//! Which symbols can be written without quotes.

use crate::Encoding;
use crate::inspect::is_printable;

const OPERATORS: [&str; 28] = [
    "+", "-", "*", "/", "%", "**", "+@", "-@", "~", "!", "&", "|", "^", "<<", ">>", "<", "<=", ">", ">=", "<=>", "==",
    "===", "!=", "=~", "!~", "[]", "[]=", "`",
];

/// What follows the identifier that `bytes` starts with, or `None` if it starts with none.
fn after_identifier(bytes: &[u8], encoding: Encoding) -> Option<&[u8]> {
    let mut rest = bytes;
    while let Some((code, len)) = encoding.decode(rest) {
        let fits = match code {
            0..0x80 => rest[0] == b'_' || rest[0].is_ascii_alphanumeric(),
            _ => is_printable(code, encoding),
        };
        if !fits {
            break;
        }
        rest = &rest[len..];
    }
    (rest.len() < bytes.len() && !bytes[0].is_ascii_digit()).then_some(rest)
}

/// Whether `Symbol#inspect` needs no quotes. It also quotes a name outside ASCII whose encoding is not the result's,
/// which is for the caller to check.
pub fn is_plain_symbol(bytes: &[u8], encoding: Encoding) -> bool {
    let is_identifier = |name| matches!(after_identifier(name, encoding), Some([]));
    match bytes {
        _ if !encoding.is_ascii_compatible() => false,
        [b'$', special] if b"~*$?!@/\\;,.=:<>\"&`'+0".contains(special) => true,
        [b'$', b'1'..=b'9', digits @ ..] => digits.iter().all(u8::is_ascii_digit),
        [b'$', b'-', b'0'..=b'9'] => true,
        [b'$', b'-', option @ ..] => encoding.char_len(option) == option.len() && is_identifier(option),
        [b'@', b'@', name @ ..] | [b'@' | b'$', name @ ..] => is_identifier(name),
        _ => match after_identifier(bytes, encoding) {
            Some(suffix) => matches!(suffix, [] | [b'?' | b'!' | b'=']),
            None => OPERATORS.iter().any(|operator| operator.as_bytes() == bytes),
        },
    }
}
