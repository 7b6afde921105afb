//! Ruby's regular expressions on PCRE2.
//!
//! A [`Regexp`] is parsed to a tree in which options, case folding and classes are already resolved. For each kind of
//! subject it meets, the tree becomes a plain string search or a PCRE2 program. A memoizing backtracker of our own
//! takes over where PCRE2 would run too long or would not give Ruby's answer. A [`Matcher`] owns all the scratch space.
//!
//! ```
//! use lazuli_regexp::{Matcher, Options, Regexp, Search, Subject};
//! use lazuli_text::Encoding;
//!
//! let regexp = Regexp::new(br"(?<key>\w+)=\h+", Encoding::UTF_8, Options::NONE).unwrap();
//! let subject = Subject::new(b"set mask=ff", Encoding::UTF_8);
//! let mut matcher = Matcher::new();
//! let found = matcher.search(&regexp, subject, Search::Forward(0), &mut || true).unwrap().unwrap();
//! assert_eq!(found.get(1), Some(4..8));
//! ```

mod allowance;
mod backtrack;
mod display;
mod error;
mod matcher;
mod opening;
mod options;
mod pcre;
mod program;
mod regexp;
mod required;
mod subject;
mod syntax;
mod watch;

pub use allowance::Allowance;
pub use display::{escape, escape_source};
pub use error::{Error, MatchError};
pub use matcher::{Captures, Matcher, Search};
pub use options::Options;
pub use regexp::Regexp;
pub use subject::Subject;
pub use syntax::{Name, Warning, fragment_encoding};

/// The offset of a group that took no part in a match. PCRE2 uses the same value.
const UNSET: usize = pcre2_sys::PCRE2_UNSET;

/// Called now and then during a long match. Returning false abandons the match.
pub type Poll<'a> = &'a mut dyn FnMut() -> bool;
