//! Why a pattern is refused, and why a match has no answer.

use std::borrow::Cow;
use std::fmt;

/// The message of a `RegexpError`, without the `: /source/` that follows it.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Error(Cow<'static, str>);

pub(crate) type Result<T> = std::result::Result<T, Error>;

pub(crate) fn fail<T>(message: impl Into<Cow<'static, str>>) -> Result<T> {
    Err(Error(message.into()))
}

impl Error {
    /// Whether the pattern is beyond its [`Allowance`](crate::Allowance) of memory.
    pub fn is_too_large(&self) -> bool {
        self.0 == crate::allowance::TOO_LARGE
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// Why a search ended with neither a match nor a miss.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum MatchError {
    /// The poll returned false.
    Interrupted,
    /// The subject is not valid in its encoding: `ArgumentError`.
    BrokenSubject,
    /// The regexp cannot be used with the subject's encoding: `Encoding::CompatibilityError`.
    IncompatibleEncoding,
    /// The source is not a valid pattern when read in the subject's encoding.
    Pattern(Box<Error>),
    /// There is no memory left for backtracking.
    OutOfMemory,
}

impl fmt::Display for MatchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Interrupted => f.write_str("regexp match interrupted"),
            Self::BrokenSubject => f.write_str("invalid byte sequence"),
            Self::IncompatibleEncoding => f.write_str("incompatible encoding regexp match"),
            Self::Pattern(error) => error.fmt(f),
            Self::OutOfMemory => f.write_str("match-stack limit over"),
        }
    }
}

impl std::error::Error for MatchError {}
