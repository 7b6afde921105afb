//! Splitting a format into text and directives, with CRuby's errors for malformed ones.

use super::{Argument, Conversion, Directive, Piece, Spec};
use crate::Error;

/// How a format refers to its arguments. It must keep to one way.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Style {
    /// In order, with this many taken.
    Sequential(usize),
    Numbered,
    Named,
}

/// Iterates over the pieces of a format in an ASCII-compatible encoding. It ends after an error.
#[derive(Clone, Debug)]
pub struct Parser<'a> {
    rest: &'a [u8],
    style: Style,
}

impl<'a> Iterator for Parser<'a> {
    type Item = Result<Piece<'a>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if *self.rest.first()? == b'%' {
            self.rest = &self.rest[1..];
            return Some(self.directive().inspect_err(|_| self.rest = &[]));
        }
        let len = memchr::memchr(b'%', self.rest).unwrap_or(self.rest.len());
        self.rest.split_off(..len).map(|text| Ok(Piece::Text(text)))
    }
}

fn fail<T>(message: impl Into<Vec<u8>>) -> Result<T, Error> {
    Err(Error::argument(message))
}

impl<'a> Parser<'a> {
    pub fn new(format: &'a [u8]) -> Self {
        Self { rest: format, style: Style::Sequential(0) }
    }

    /// How many arguments were taken, for the warning about unused ones. `None` if they are numbered or named.
    pub fn arguments_taken(&self) -> Option<usize> {
        if let Style::Sequential(count) = self.style { Some(count) } else { None }
    }

    fn eat(&mut self, byte: u8) -> bool {
        self.rest.first() == Some(&byte) && self.rest.split_off_first().is_some()
    }

    fn directive(&mut self) -> Result<Piece<'a>, Error> {
        if self.rest.is_empty() {
            return fail("incomplete format specifier; use %% (double %) instead");
        }
        let mut spec = Spec::default();
        let (mut value, mut width_from, mut precision_from) = (None, None, None);
        let conversion = loop {
            let has_width = spec.width > 0 || width_from.is_some();
            let has_precision = spec.precision.is_some() || precision_from.is_some();
            let check_width = || match (has_width, has_precision) {
                (true, _) => fail("width given twice"),
                (_, true) => fail("width after precision"),
                _ => Ok(()),
            };
            if let [b'1'..=b'9', ..] = self.rest {
                let number = self.number("width")?;
                if !self.eat(b'$') {
                    check_width()?;
                    spec.width = number;
                } else if value.is_some() {
                    return fail(format!("value given twice - {number}$"));
                } else {
                    value = Some(Argument::Index(self.numbered(number)?));
                }
                continue;
            }
            let letter = self.rest.split_off_first().copied().unwrap_or(0);
            match letter {
                b' ' | b'#' | b'+' | b'-' | b'0' if has_width => return fail("flag after width"),
                b' ' | b'#' | b'+' | b'-' | b'0' if has_precision => return fail("flag after precision"),
                b' ' => spec.space = true,
                b'#' => spec.alternate = true,
                b'+' => spec.plus = true,
                b'-' => spec.left = true,
                b'0' => spec.zero = true,
                b'*' => width_from = Some(check_width().and_then(|()| self.star("width"))?),
                b'.' if has_precision => return fail("precision given twice"),
                b'.' if self.eat(b'*') => precision_from = Some(self.star("prec")?),
                b'.' => spec.precision = Some(self.number("precision")?),
                b'<' => value = Some(self.named(false, value)?),
                b'{' => {
                    value = Some(self.named(true, value)?);
                    break Conversion::String;
                }
                b'%' if spec == Spec::default() && !has_width && !has_precision => return Ok(Piece::Text(b"%")),
                b'%' => return fail("invalid format character - %"),
                _ => {
                    spec.letter = letter;
                    break conversion(letter)?;
                }
            }
        };
        let value = value.map_or_else(|| self.sequential().map(Argument::Index), Ok)?;
        Ok(Piece::Directive(Directive { spec, conversion, value, width_from, precision_from }))
    }

    fn number(&mut self, what: &str) -> Result<usize, Error> {
        let mut number = 0_i32;
        while let [digit @ b'0'..=b'9', rest @ ..] = self.rest {
            let next = number.checked_mul(10).and_then(|tens| tens.checked_add((digit - b'0').into()));
            number = next.ok_or_else(|| Error::argument(format!("{what} too big")))?;
            self.rest = rest;
        }
        if self.rest.is_empty() { fail("malformed format string - %*[0-9]") } else { Ok(number as usize) }
    }

    fn star(&mut self, what: &str) -> Result<usize, Error> {
        let before = self.rest;
        let number = self.number(what)?;
        if self.eat(b'$') {
            return self.numbered(number);
        }
        self.rest = before;
        self.sequential()
    }

    fn sequential(&mut self) -> Result<usize, Error> {
        match &mut self.style {
            Style::Sequential(taken) => Ok(std::mem::replace(taken, *taken + 1)),
            Style::Numbered => fail("unnumbered(1) mixed with numbered"),
            Style::Named => fail("unnumbered(1) mixed with named"),
        }
    }

    fn numbered(&mut self, number: usize) -> Result<usize, Error> {
        match std::mem::replace(&mut self.style, Style::Numbered) {
            Style::Sequential(taken @ 1..) => fail(format!("numbered({number}) after unnumbered({taken})")),
            Style::Named => fail(format!("numbered({number}) after named")),
            _ if number == 0 => fail("invalid index - 0$"),
            _ => Ok(number - 1),
        }
    }

    fn named(&mut self, is_braced: bool, earlier: Option<Argument>) -> Result<Argument<'a>, Error> {
        let (open, close) = if is_braced { (b'{', b'}') } else { (b'<', b'>') };
        let Some(len) = memchr::memchr(close, self.rest) else {
            return fail("malformed name - unmatched parenthesis");
        };
        let name = &self.rest[..len];
        self.rest = &self.rest[len + 1..];
        let after = match (earlier, std::mem::replace(&mut self.style, Style::Named)) {
            (Some(Argument::Name { name, .. }), _) => [b"<", name, b">"].concat(),
            (_, Style::Sequential(taken @ 1..)) => format!("unnumbered({taken})").into(),
            (_, Style::Numbered) => "numbered".into(),
            _ => return Ok(Argument::Name { name, is_braced }),
        };
        fail([&b"named"[..], &[open], name, &[close], b" after ", &after].concat())
    }
}

fn conversion(letter: u8) -> Result<Conversion, Error> {
    Ok(match letter {
        b'd' | b'i' | b'u' | b'b' | b'B' | b'o' | b'x' | b'X' => Conversion::Integer,
        b'f' => Conversion::Fixed,
        b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => Conversion::Float,
        b'c' => Conversion::Char,
        b's' => Conversion::String,
        b'p' => Conversion::Inspect,
        b' '..=b'~' => return fail(format!("malformed format string - %{}", char::from(letter))),
        _ => return fail("malformed format string"),
    })
}
