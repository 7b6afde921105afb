//! The directives of a pack template.

use crate::Error;
use crate::parse::is_space;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Count {
    Absent,
    Star,
    Exactly(usize),
}

impl Count {
    /// The count, which is one where it is absent and `all` for a star.
    pub(super) fn or_all(self, all: usize) -> usize {
        match self {
            Self::Absent => 1,
            Self::Star => all,
            Self::Exactly(count) => count,
        }
    }
}

/// A number of fixed size.
#[derive(Clone, Copy, Debug)]
pub(super) struct Number {
    pub size: u8,
    pub is_big_endian: bool,
    pub is_signed: bool,
    pub is_float: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Directive {
    pub letter: u8,
    pub count: Count,
    pub number: Option<Number>,
}

pub(super) struct Template<'a> {
    whole: &'a [u8],
    rest: &'a [u8],
    /// `pack` or `unpack`, for messages.
    verb: &'static str,
}

impl<'a> Template<'a> {
    pub(super) fn new(template: &'a [u8], verb: &'static str) -> Self {
        Self { whole: template, rest: template, verb }
    }

    #[inline(always)]
    pub(super) fn next_directive(&mut self) -> Result<Option<Directive>, Error> {
        // The commonest kind is a number with nothing after its letter but another letter.
        if let [letter, rest @ ..] = self.rest
            && rest.first().is_none_or(u8::is_ascii_alphabetic)
            && let Some(number) = PLAIN_NUMBERS[usize::from(*letter)]
        {
            self.rest = rest;
            return Ok(Some(Directive { letter: *letter, count: Count::Absent, number: Some(number) }));
        }
        if self.rest.is_empty() { Ok(None) } else { self.parse_directive() }
    }

    fn parse_directive(&mut self) -> Result<Option<Directive>, Error> {
        let letter = loop {
            match self.rest.split_off_first() {
                None => return Ok(None),
                Some(b'#') => self.rest = memchr::memchr(b'\n', self.rest).map_or(&[], |end| &self.rest[end..]),
                Some(&byte) if is_space(byte) => {}
                Some(&letter) => break letter,
            }
        };
        let (mut is_native, mut is_big_endian) = (false, None);
        while let [modifier @ (b'_' | b'!' | b'<' | b'>'), rest @ ..] = self.rest {
            self.rest = rest;
            if !b"sSiIlLqQjJ".contains(&letter) {
                return Err(Error::argument(format!(
                    "'{}' allowed only after types sSiIlLqQjJ",
                    char::from(*modifier)
                )));
            } else if matches!(modifier, b'_' | b'!') {
                is_native = true;
            } else if is_big_endian.replace(*modifier == b'>').is_some() {
                return Err(Error::range("Can't use both '<' and '>'"));
            }
        }
        let count = self.count()?;
        let number = number(letter, is_native, is_big_endian.unwrap_or(cfg!(target_endian = "big")));
        if number.is_none() && !takes_no_number(letter) {
            return Err(self.unknown(letter));
        }
        Ok(Some(Directive { letter, count, number }))
    }

    fn count(&mut self) -> Result<Count, Error> {
        if let [b'*', rest @ ..] = self.rest {
            self.rest = rest;
            return Ok(Count::Star);
        }
        let (digits, rest) = self.rest.split_at(self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
        self.rest = rest;
        match digits.iter().try_fold(0_isize, |count, digit| count.checked_mul(10)?.checked_add((digit - b'0').into()))
        {
            _ if digits.is_empty() => Ok(Count::Absent),
            Some(count) => Ok(Count::Exactly(count as usize)),
            None => Err(Error::range("pack length too big")),
        }
    }

    fn unknown(&self, letter: u8) -> Error {
        if letter == b'%' {
            return Error::argument("% is not supported");
        }
        let shown = if letter.is_ascii_graphic() { char::from(letter).into() } else { format!("\\x{letter:02X}") };
        let mut template = String::new();
        for c in String::from_utf8_lossy(self.whole).chars() {
            match crate::inspect::escape_letter(c.into()) {
                _ if !c.is_control() => template.push(c),
                _ if c == '\0' => template.push_str("\\0"),
                Some(letter) => template.extend(['\\', letter.into()]),
                None => template += &format!("\\u{:04X}", u32::from(c)),
            }
        }
        Error::argument(format!("unknown {} directive '{shown}' in '{template}'", self.verb))
    }
}

fn takes_no_number(letter: u8) -> bool {
    matches!(letter.to_ascii_lowercase(), b'a' | b'b' | b'h' | b'm' | b'p' | b'u' | b'x')
        || matches!(letter, b'Z' | b'w' | b'@')
}

/// What each letter means with no modifier.
static PLAIN_NUMBERS: [Option<Number>; 256] = {
    let (mut table, mut letter) = ([None; 256], 0);
    while letter < table.len() {
        table[letter] = number(letter as u8, false, cfg!(target_endian = "big"));
        letter += 1;
    }
    table
};

const fn number(letter: u8, is_native: bool, chosen_order: bool) -> Option<Number> {
    let (size, is_big_endian) = match letter {
        b'c' | b'C' => (1, chosen_order),
        b's' | b'S' => (2, chosen_order),
        b'l' | b'L' if is_native => (size_of::<std::ffi::c_long>(), chosen_order),
        b'i' | b'I' | b'l' | b'L' | b'f' | b'F' => (4, chosen_order),
        b'q' | b'Q' | b'd' | b'D' => (8, chosen_order),
        b'j' | b'J' => (size_of::<usize>(), chosen_order),
        b'n' => (2, true),
        b'v' => (2, false),
        b'N' | b'g' => (4, true),
        b'V' | b'e' => (4, false),
        b'G' => (8, true),
        b'E' => (8, false),
        _ => return None,
    };
    let is_signed = matches!(letter, b'c' | b's' | b'i' | b'l' | b'q' | b'j');
    Some(Number {
        size: size as u8,
        is_big_endian,
        is_signed,
        is_float: matches!(letter.to_ascii_lowercase(), b'd'..=b'g'),
    })
}
