//! `Kernel#sprintf`.
//!
//! A [`Parser`] splits the format into [`Piece`]s. For each directive the caller fetches the arguments, converts the
//! value as the [`Conversion`] says, and hands it to one of [`Spec`]'s `write_` methods.

mod float;
mod integer;
mod parser;

pub use parser::Parser;

use crate::{Encoding, Error, Validity};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Piece<'a> {
    Text(&'a [u8]),
    Directive(Directive<'a>),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Directive<'a> {
    pub spec: Spec,
    pub conversion: Conversion,
    pub value: Argument<'a>,
    /// The index of the argument to pass to [`Spec::set_width`], for a `*`.
    pub width_from: Option<usize>,
    /// The index of the argument to pass to [`Spec::set_precision`], for a `.*`.
    pub precision_from: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Argument<'a> {
    /// Counted from zero, whether the format numbers it or not.
    Index(usize),
    /// A key of the one hash argument. `is_braced` tells `%{name}` from `%<name>s`.
    Name { name: &'a [u8], is_braced: bool },
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Conversion {
    /// `d`, `i`, `u`, `b`, `B`, `o`, `x` and `X`.
    Integer,
    /// `f`, which shows an Integer or a Rational exactly through [`Spec::write_rational`].
    Fixed,
    /// `e`, `E`, `g`, `G`, `a` and `A`.
    Float,
    /// `c`. The precision does not apply.
    Char,
    /// `s` and `%{name}`.
    String,
    /// `p`.
    Inspect,
}

/// How to lay a value out.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Spec {
    /// The conversion's letter.
    pub letter: u8,
    pub width: usize,
    pub precision: Option<usize>,
    /// The flags `-`, `0`, `+`, space and `#`.
    pub left: bool,
    pub zero: bool,
    pub plus: bool,
    pub space: bool,
    pub alternate: bool,
}

fn repeat(byte: u8, count: usize, out: &mut Vec<u8>) {
    out.resize(out.len() + count, byte);
}

impl Spec {
    /// A negative width aligns to the left.
    pub fn set_width(&mut self, width: i32) -> Result<(), Error> {
        self.width = width.checked_abs().ok_or_else(|| Error::argument("width too big"))? as usize;
        self.left |= width < 0;
        Ok(())
    }

    /// A negative precision is none.
    pub fn set_precision(&mut self, precision: i32) {
        self.precision = usize::try_from(precision).ok();
    }

    /// Writes a string, cut to the precision and padded to the width, both in characters.
    pub fn write_text(&self, mut text: &[u8], encoding: Encoding, validity: Validity, out: &mut Vec<u8>) {
        if let Some(end) = self.precision.and_then(|count| encoding.char_offset(text, validity, count)) {
            text = &text[..end];
        }
        let len = if self.width == 0 { 0 } else { encoding.char_count(text, validity) };
        self.pad(len, out, |out| out.extend_from_slice(text));
    }

    fn sign(&self, negative: bool) -> &'static str {
        match (negative, self.plus, self.space) {
            (true, ..) => "-",
            (_, true, _) => "+",
            (.., true) => " ",
            _ => "",
        }
    }

    /// Puts spaces around the `len` characters that `write` adds.
    fn pad(&self, len: usize, out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
        let spaces = self.width.saturating_sub(len);
        repeat(b' ', if self.left { 0 } else { spaces }, out);
        write(out);
        repeat(b' ', if self.left { spaces } else { 0 }, out);
    }

    /// Writes `prefixes`, then `digits` extended on the left with `fill` to at least `min_digits`.
    fn write_number(&self, prefixes: &[&str], fill: u8, min_digits: usize, digits: &[u8], out: &mut Vec<u8>) {
        let prefix_len: usize = prefixes.iter().map(|prefix| prefix.len()).sum();
        let filled = if self.zero && !self.left { self.width.saturating_sub(prefix_len) } else { 0 };
        let len = digits.len().max(min_digits).max(filled);
        let start = out.len();
        self.pad(prefix_len + len, out, |out| {
            prefixes.iter().for_each(|prefix| out.extend_from_slice(prefix.as_bytes()));
            repeat(fill, len - digits.len(), out);
            out.extend_from_slice(digits);
        });
        if self.letter.is_ascii_uppercase() {
            out[start..].make_ascii_uppercase();
        }
    }
}
