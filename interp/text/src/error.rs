//! A failure that becomes a Ruby exception with no more than a class and a message.

use std::fmt;

use crate::Encoding;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ErrorClass {
    Argument,
    Range,
    NoMemory,
    Runtime,
    /// `Encoding::CompatibilityError`.
    Compatibility,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Error {
    pub class: ErrorClass,
    /// What it quotes is in the input's encoding.
    pub message: Vec<u8>,
}

impl Error {
    #[cold]
    pub(crate) fn new(class: ErrorClass, message: impl Into<Vec<u8>>) -> Self {
        Self { class, message: message.into() }
    }

    pub(crate) fn argument(message: impl Into<Vec<u8>>) -> Self {
        Self::new(ErrorClass::Argument, message)
    }

    pub(crate) fn range(message: impl Into<Vec<u8>>) -> Self {
        Self::new(ErrorClass::Range, message)
    }

    pub(crate) fn broken(encoding: Encoding) -> Self {
        Self::argument(format!("invalid byte sequence in {}", encoding.name()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.message))
    }
}

impl std::error::Error for Error {}
