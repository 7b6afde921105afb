//! A place in a text, with the steps that all the parsers take. Letters match in either case.

use lazuli_text::calendar::{DAY_NAMES, MONTH_NAMES};

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub text: &'a [u8],
    pub at: usize,
}

pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// Any character beyond ASCII counts as a letter.
pub fn is_letter(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || !byte.is_ascii()
}

fn is_in_word(byte: u8) -> bool {
    is_letter(byte) || byte.is_ascii_digit() || byte == b'_'
}

/// A step that gives `None` stays where it was, unless it is made of several. [`Cursor::attempt`] mends that.
impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8]) -> Cursor<'a> {
        Cursor { text, at: 0 }
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    pub fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    pub fn since(&self, start: usize) -> &'a [u8] {
        &self.text[start..self.at]
    }

    /// Goes back if `steps` fail.
    #[inline]
    pub fn attempt<T>(&mut self, steps: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.at;
        let result = steps(self);
        if result.is_none() {
            self.at = start;
        }
        result
    }

    /// The text that `steps` pass over.
    #[inline]
    pub fn span<T>(&mut self, steps: impl FnOnce(&mut Self) -> Option<T>) -> Option<&'a [u8]> {
        let start = self.at;
        self.attempt(steps).map(|_| self.since(start))
    }

    /// One of these bytes, whose letters are in lower case. It is given so.
    #[inline]
    pub fn one_of(&mut self, bytes: &[u8]) -> Option<u8> {
        let byte = self.peek().map(|byte| byte.to_ascii_lowercase()).filter(|byte| bytes.contains(byte))?;
        self.at += 1;
        Some(byte)
    }

    #[inline]
    pub fn word(&mut self, word: &str) -> Option<()> {
        self.rest().get(..word.len()).filter(|next| next.eq_ignore_ascii_case(word.as_bytes()))?;
        self.at += word.len();
        Some(())
    }

    /// The index of the first of these words that comes next.
    pub fn any_word(&mut self, words: &[&str]) -> Option<usize> {
        words.iter().position(|word| self.word(word).is_some())
    }

    #[inline]
    pub fn run(&mut self, belongs: impl Fn(u8) -> bool) -> &'a [u8] {
        let start = self.at;
        self.at += self.rest().iter().take_while(|&&byte| belongs(byte)).count();
        self.since(start)
    }

    /// A `run` that ends where no name goes on. Searches that try it at many places then stay linear.
    pub fn skip_name(&mut self, belongs: impl Fn(u8) -> bool) {
        self.at += self.rest().iter().take(super::DEFAULT_LIMIT).take_while(|&&byte| belongs(byte)).count();
    }

    pub fn spaces(&mut self) -> usize {
        self.run(is_space).len()
    }

    /// As many digits as there are, up to `most`, if there are `least`.
    #[inline]
    pub fn digits_between(&mut self, least: usize, most: usize) -> Option<&'a [u8]> {
        let len = self.rest().iter().take(most).take_while(|byte| byte.is_ascii_digit()).count();
        let digits = Some(&self.rest()[..len]).filter(|_| len >= least)?;
        self.at += len;
        Some(digits)
    }

    pub fn digits(&mut self) -> Option<&'a [u8]> {
        self.digits_between(1, usize::MAX)
    }

    pub fn exactly(&mut self, count: usize) -> Option<&'a [u8]> {
        self.digits_between(count, count)
    }

    /// Digits, with one of these signs before them if it is there.
    pub fn signed(&mut self, signs: &[u8], least: usize, most: usize) -> Option<&'a [u8]> {
        self.span(|it| {
            it.one_of(signs);
            it.digits_between(least, most)
        })
    }

    /// The digits after one of these separators.
    pub fn digits_after(&mut self, separators: &[u8]) -> Option<&'a [u8]> {
        self.attempt(|it| {
            it.one_of(separators)?;
            it.digits()
        })
    }

    /// Whether a word starts or ends here.
    pub fn boundary(&self) -> Option<()> {
        let is_after_word = self.at > 0 && is_in_word(self.text[self.at - 1]);
        (is_after_word != self.peek().is_some_and(is_in_word)).then_some(())
    }

    fn abbreviation(&mut self, names: &[&str]) -> Option<i64> {
        let next = self.rest().first_chunk::<3>().filter(|next| next[1].is_ascii_alphabetic())?;
        let index = names.iter().position(|name| next.eq_ignore_ascii_case(&name.as_bytes()[..3]))?;
        self.at += 3;
        Some(index as i64)
    }

    /// The first three letters of a month, which counts from 1.
    pub fn month(&mut self) -> Option<i64> {
        self.abbreviation(&MONTH_NAMES).map(|index| index + 1)
    }

    pub fn weekday(&mut self) -> Option<i64> {
        self.abbreviation(&DAY_NAMES)
    }

    /// A zone: an offset, or a name that may end in `Standard Time`, `Daylight Time` or `DST`.
    pub fn zone(&mut self) -> Option<&'a [u8]> {
        self.span(Self::numeric_zone).or_else(|| self.span(Self::long_zone)).or_else(|| self.span(Self::short_zone))
    }

    fn numeric_zone(&mut self) -> Option<()> {
        self.any_word(&["gmt", "utc", "ut"]);
        self.digits_after(b"+-")?;
        if self.digits_after(b",.:").is_some() {
            self.digits_after(b":");
        }
        Some(())
    }

    /// The longest run of words that ends as Windows' names do.
    fn long_zone(&mut self) -> Option<()> {
        let start = self.at;
        self.skip_name(|byte| is_letter(byte) || byte == b'.' || is_space(byte));
        (start + 1..self.at).rev().find_map(|at| {
            self.at = at;
            self.any_word(&["standard", "daylight"])?;
            self.one_of(b" \t\n\x0B\x0C\r")?;
            self.word("time")?;
            self.boundary()
        })
    }

    fn short_zone(&mut self) -> Option<()> {
        self.run(is_letter).first()?;
        self.attempt(|it| it.word(" dst").and(it.boundary()));
        self.boundary()
    }
}

/// The value of at most 18 digits.
pub fn value(digits: &[u8]) -> i64 {
    digits.iter().fold(0, |number, digit| number * 10 + i64::from(digit - b'0'))
}
