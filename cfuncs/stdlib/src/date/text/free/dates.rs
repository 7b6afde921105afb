//! The forms of a date that have at least two of year, month and day, and the choice of which is which.

use super::super::era_year_zero;
use super::{Cursor, Field, Guess};

/// A number as it is written, perhaps with an apostrophe or a sign before it, or `st` and the like after it.
#[derive(Clone, Copy)]
struct Part<'a>(&'a [u8]);

impl<'a> Part<'a> {
    fn can_only_be_year(self) -> bool {
        self.0.starts_with(b"'") || self.0.len() > 2
    }

    fn is_ordinal(self) -> bool {
        self.0.last().is_some_and(u8::is_ascii_alphabetic)
    }

    fn signed(self) -> &'a [u8] {
        let text = self.0.strip_prefix(b"'").unwrap_or(self.0);
        &text[..text.len() - if self.is_ordinal() { 2 } else { 0 }]
    }

    fn digits(self) -> &'a [u8] {
        let signed = self.signed();
        &signed[usize::from(!signed[0].is_ascii_digit())..]
    }
}

/// A number with perhaps an apostrophe, and then one of these signs.
fn part<'a>(it: &mut Cursor<'a>, signs: &[u8]) -> Option<Part<'a>> {
    let text = it.span(|it| {
        it.word("'");
        it.signed(signs, 1, usize::MAX)
    });
    text.map(Part)
}

pub fn ordinal_suffix(it: &mut Cursor) -> Option<()> {
    it.attempt(|it| it.any_word(&["st", "nd", "rd", "th"]).and(it.boundary()))
}

impl Guess<'_> {
    fn set_year(&mut self, year: Option<Part>) {
        let Some(year) = year else { return };
        self.findings.number(Field::Year, year.signed());
        self.completes_year &= year.signed().len() <= 2 && year.signed() == year.digits();
    }

    fn set_part(&mut self, field: Field, part: Option<Part>) {
        if let Some(part) = part {
            self.findings.number(field, part.digits());
        }
    }

    /// The year and the day change places if what stands for one must be the other.
    fn set_named_date(&mut self, year: Option<Part>, month: i64, day: Part) {
        let (year, day) = match year {
            Some(year) if year.is_ordinal() => (Some(day), Some(Part(year.digits()))),
            _ => (year, Some(day)),
        };
        let (year, day) = if day.is_some_and(Part::can_only_be_year) { (day, year) } else { (year, day) };
        self.set_year(year);
        self.findings.fields.set_small(Field::Month, month);
        self.set_part(Field::DayOfMonth, day);
    }

    /// They are year, month and day, unless a later one can only be the year. Two are month and day.
    fn set_numeric_date(&mut self, first: Part, second: Part, third: Option<Part>) {
        let (year, month, day) = match third {
            Some(third) => (Some(first), Some(second), Some(third)),
            None if second.can_only_be_year() => (Some(second), Some(first), None),
            None => (None, Some(first), Some(second)),
        };
        let (year, month, day) =
            if month.is_some_and(Part::can_only_be_year) { (month, day, year) } else { (year, month, day) };
        let (year, day) = if day.is_some_and(Part::can_only_be_year) { (day, year) } else { (year, day) };
        self.set_year(year);
        self.set_part(Field::Month, month);
        self.set_part(Field::DayOfMonth, day);
    }
}

/// Passes over the rest of a word, and any punctuation that sticks to it.
fn skip_word(it: &mut Cursor) {
    it.skip_name(|byte| !b"- '".contains(&byte) && !byte.is_ascii_digit());
}

/// A year, perhaps after its era.
fn year_with_era<'a>(it: &mut Cursor<'a>, guess: &mut Guess) -> Option<Part<'a>> {
    it.attempt(|it| {
        it.spaces();
        let era = it.any_word(&["bce", "b.c.e.", "bc", "b.c.", "ce", "c.e.", "ad", "a.d."]);
        it.spaces();
        let year = part(it, b"-")?;
        guess.is_before_christ = era.is_some_and(|index| index < 4);
        Some(year)
    })
}

/// `3rd Feb 2001`.
pub fn day_then_month_name(it: &mut Cursor, guess: &mut Guess) -> Option<()> {
    let day = part(it, b"")?;
    // The name may follow a space, or stick to what follows the number.
    let word_start = it.at;
    it.run(|byte| !b"- ".contains(&byte) && !byte.is_ascii_digit());
    let word_end = it.at;
    it.spaces();
    let month = it.month().or_else(|| {
        (word_start..word_end).rev().find_map(|at| {
            it.at = at;
            it.month()
        })
    })?;
    skip_word(it);
    let year = year_with_era(it, guess).map(|year| {
        let start = it.at - year.0.len();
        ordinal_suffix(it);
        Part(it.since(start))
    });
    guess.set_named_date(year, month, day);
    Some(())
}

/// `Feb 3rd, 2001`.
pub fn month_name_then_day(it: &mut Cursor, guess: &mut Guess) -> Option<()> {
    it.boundary()?;
    let month = it.month()?;
    skip_word(it);
    it.spaces();
    let day = part(it, b"")?;
    skip_word(it);
    let year = it.attempt(|it| {
        it.spaces();
        it.word(",");
        year_with_era(it, guess)
    });
    guess.set_named_date(year, month, day);
    Some(())
}

/// `2001-02-03`.
pub fn dashed(it: &mut Cursor, guess: &mut Guess) -> Option<()> {
    let (first, second) = (part(it, b"+-")?, Part(it.digits_after(b"-")?));
    it.word("-")?;
    guess.set_numeric_date(first, second, Some(part(it, b"-")?));
    Some(())
}

/// `H13.02.03`.
pub fn japanese(it: &mut Cursor, guess: &mut Guess) -> Option<()> {
    it.boundary()?;
    let year_zero = era_year_zero(it.one_of(b"mtshr")?)?;
    let (year, month, day) = (it.digits()?, it.digits_after(b".")?, it.digits_after(b".")?);
    guess.findings.number(Field::Year, year);
    guess.findings.adjust(Field::Year, |year| year + year_zero);
    guess.findings.number(Field::Month, month);
    guess.findings.number(Field::DayOfMonth, day);
    Some(())
}

fn month_name_and_dash(it: &mut Cursor) -> Option<i64> {
    let month = it.month()?;
    it.skip_name(|byte| !b"-.".contains(&byte));
    it.word("-").map(|()| month)
}

/// `03-Feb-2001`.
pub fn dashed_around_month_name(it: &mut Cursor, guess: &mut Guess) -> Option<()> {
    let day = part(it, b"-")?;
    it.word("-")?;
    let (month, year) = (month_name_and_dash(it)?, part(it, b"-")?);
    guess.set_named_date(Some(year), month, day);
    Some(())
}

/// `Feb-03-2001`.
pub fn dashed_after_month_name(it: &mut Cursor, guess: &mut Guess) -> Option<()> {
    it.boundary()?;
    let (month, day) = (month_name_and_dash(it)?, part(it, b"-")?);
    let year = it.attempt(|it| it.word("-").and_then(|()| part(it, b"-")));
    guess.set_named_date(year, month, day);
    Some(())
}

fn part_after<'a>(it: &mut Cursor<'a>, separator: &str, signs: &[u8]) -> Option<Part<'a>> {
    it.word(separator)?;
    it.spaces();
    part(it, signs)
}

/// `2001/02/03` or `02/03`. Any one character may stand for the second slash.
pub fn slashed(it: &mut Cursor, guess: &mut Guess) -> Option<()> {
    let (first, second) = (part(it, b"-")?, part_after(it, "/", b"")?);
    let third = it.attempt(|it| {
        it.peek()?;
        it.at += 1;
        it.run(|byte| byte & 0xC0 == 0x80);
        part_after(it, "", b"-")
    });
    guess.set_numeric_date(first, second, third);
    Some(())
}

/// `2001.02.03`.
pub fn dotted(it: &mut Cursor, guess: &mut Guess) -> Option<()> {
    let (first, second, third) = (part(it, b"-")?, part_after(it, ".", b"")?, part_after(it, ".", b"-")?);
    guess.set_numeric_date(first, second, Some(third));
    Some(())
}
