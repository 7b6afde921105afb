//! From a pattern's source to a tree, with CRuby's errors.
//!
//! The tree is in terms of one encoding's character codes, and has no options left in it: case folding, `.`, `\R` and
//! every kind of class are plain sets. Both engines therefore agree on what a character matches.

mod charset;
mod class;
mod comments;
mod deep;
mod escape;
mod fold;
mod group;
mod parser;
mod recursion;
mod resolve;
mod set;
mod single_byte;
mod source;
mod tree;
mod unicode;
mod warnings;

pub(crate) use charset::Charset;
pub(crate) use parser::parse;
pub(crate) use set::Set;
pub(crate) use source::encoding_of;
pub use source::fragment_encoding;
pub use tree::Name;
pub(crate) use tree::{Anchor, Node, Reference, Tree};
pub(crate) use unicode::new_in_17;
pub use warnings::Warning;
