//! What the native halves share.

use lazuli_interp::{Class, Core, Cx, Thrown};

/// An exception class that a library's Ruby half defines, and that a script may have removed since.
pub fn error_class(cx: &Cx, path: &str) -> Class {
    let is_exception = |class: &Class| class.inherits(cx.core(Core::Exception));
    cx.find_builtin_class(path).filter(is_exception).unwrap_or(cx.core(Core::RuntimeError))
}

#[cold]
pub fn error(cx: &mut Cx, path: &str, message: impl AsRef<[u8]>) -> Thrown {
    let class = error_class(cx, path);
    cx.error(class, message)
}

pub fn hex_digit(byte: u8) -> Option<u32> {
    char::from(byte).to_digit(16)
}

pub fn hex_digits(byte: u8) -> [u8; 2] {
    [byte >> 4, byte & 0xF].map(|digit| b"0123456789abcdef"[usize::from(digit)])
}
