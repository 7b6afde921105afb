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
    pub message: String,
}

impl Error {
    #[cold]
    pub(crate) fn new(class: ErrorClass, message: impl Into<String>) -> Self {
        Self { class, message: message.into() }
    }

    pub(crate) fn argument(message: impl Into<String>) -> Self {
        Self::new(ErrorClass::Argument, message)
    }

    pub(crate) fn range(message: impl Into<String>) -> Self {
        Self::new(ErrorClass::Range, message)
    }

    pub(crate) fn broken(encoding: Encoding) -> Self {
        Self::argument(format!("invalid byte sequence in {}", encoding.name()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
