//! The forms of a date that leave much out, or that run its digits together.

use super::super::zone;
use super::dates::ordinal_suffix;
use super::{Cursor, Field, Guess};

impl Guess<'_> {
    fn set_all(&mut self, parts: &[(Field, Option<&[u8]>)]) -> Option<()> {
        for &(field, digits) in parts {
            if let Some(digits) = digits {
                self.findings.number(field, digits);
            }
        }
        Some(())
    }
}

fn short_or_full_year<'a>(it: &mut Cursor<'a>) -> Option<&'a [u8]> {
    it.attempt(|it| it.digits().filter(|digits| matches!(digits.len(), 2 | 4)))
}

/// That many digits, which end a word.
fn last_digits<'a>(it: &mut Cursor<'a>, count: usize) -> Option<&'a [u8]> {
    it.attempt(|it| it.exactly(count).filter(|_| it.boundary().is_some()))
}

/// `2001-W05-6`.
pub fn week(it: &mut Cursor, guess: &mut Guess) -> Option<()> {
    it.boundary()?;
    let year = short_or_full_year(it);
    it.word("-");
    it.word("w")?;
    let week = it.exactly(2)?;
    let day = it.attempt(|it| {
        it.word("-");
        last_digits(it, 1)
    });
    it.boundary()?;
    guess.set_all(&[(Field::CommercialYear, year), (Field::CommercialWeek, Some(week)), (Field::CommercialDay, day)])
}

/// `-W-6`.
pub fn day_of_week(it: &mut Cursor, guess: &mut Guess) -> Option<()> {
    it.word("-w-")?;
    guess.set_all(&[(Field::CommercialDay, Some(last_digits(it, 1)?))])
}

/// `--02-03` or `---03`.
pub fn month_and_day(it: &mut Cursor, guess: &mut Guess) -> Option<()> {
    it.word("--")?;
    let month = it.exactly(2);
    it.word("-")?;
    guess.set_all(&[(Field::Month, month), (Field::DayOfMonth, Some(last_digits(it, 2)?))])
}

/// `--0203` or `--02`.
pub fn compact_month_and_day(it: &mut Cursor, guess: &mut Guess) -> Option<()> {
    it.word("--")?;
    let (month, day) = (it.exactly(2)?, it.exactly(2));
    it.boundary()?;
    guess.set_all(&[(Field::Month, Some(month)), (Field::DayOfMonth, day)])
}

/// `2001-034`. After a point, that is a fraction of a second and a zone.
pub fn ordinal(it: &mut Cursor, guess: &mut Guess) -> Option<()> {
    it.boundary().filter(|()| it.at == 0 || !b",.".contains(&it.text[it.at - 1]))?;
    let year = short_or_full_year(it)?;
    it.word("-")?;
    guess.set_all(&[(Field::Year, Some(year)), (Field::DayOfYear, Some(last_digits(it, 3)?))])
}

/// `'01`.
pub fn year(it: &mut Cursor, guess: &mut Guess) -> Option<()> {
    let digits = it.digits_after(b"'")?;
    it.boundary()?;
    guess.set_all(&[(Field::Year, Some(digits))])
}

/// `February`.
pub fn month(it: &mut Cursor, guess: &mut Guess) -> Option<()> {
    it.boundary()?;
    guess.findings.fields.set_small(Field::Month, it.month()?);
    it.run(|byte| byte != b' ');
    Some(())
}

/// `3rd`.
pub fn day(it: &mut Cursor, guess: &mut Guess) -> Option<()> {
    let digits = it.digits()?;
    ordinal_suffix(it)?;
    guess.set_all(&[(Field::DayOfMonth, Some(digits))])
}

const CLOCK: [(Field, usize); 3] = [(Field::Hour, 2), (Field::Minute, 2), (Field::Second, 2)];

impl Guess<'_> {
    /// Deals digits out to fields of these widths.
    fn deal(&mut self, mut digits: &[u8], layout: impl IntoIterator<Item = (Field, usize)>, is_negative: bool) {
        for (field, width) in layout {
            let Some(part) = digits.split_off(..width) else { return };
            self.set_from_run(field, part, is_negative);
        }
    }

    /// Deals digits out from the last, which are the seconds.
    fn deal_backward(&mut self, mut digits: &[u8], is_negative: bool) {
        use Field::{DayOfMonth, Hour, Minute, Month, Second, Year};
        for field in [Second, Minute, Hour, DayOfMonth, Month, Year] {
            let (rest, part) = digits.split_at(if field == Year { 0 } else { digits.len().saturating_sub(2) });
            if !part.is_empty() {
                self.set_from_run(field, part, is_negative);
            }
            digits = rest;
        }
    }

    fn set_from_run(&mut self, field: Field, digits: &[u8], is_negative: bool) {
        self.findings.number(field, digits);
        if field == Field::Year {
            self.completes_year &= digits.len() == 2;
            if is_negative {
                self.findings.adjust(field, |year| -year);
            }
        }
    }

    /// `[-5:EST]` has an offset in hours, and perhaps a name.
    fn set_bracketed_zone(&mut self, inside: &[u8]) {
        let colon = inside.iter().position(|&byte| byte == b':');
        let hours = &inside[..colon.unwrap_or(inside.len())];
        self.findings.text(Field::Zone, colon.map_or(inside, |at| &inside[at + 1..]));
        let sign: &[u8] = if hours[0].is_ascii_digit() && colon.is_none() { b"+" } else { b"" };
        self.findings.fields.set(Field::Offset, zone::offset(self.findings.cx, &[sign, hours].concat()));
    }
}

/// What a run of digits starts with, by its length.
fn date_layout(len: usize) -> &'static [(Field, usize)] {
    use Field::{DayOfMonth, DayOfYear, Month, Year};
    match len {
        2 => &[(DayOfMonth, 2)],
        3 => &[(DayOfYear, 3)],
        4 => &[(Month, 2), (DayOfMonth, 2)],
        5 => &[(Year, 2), (DayOfYear, 3)],
        6 => &[(Year, 2), (Month, 2), (DayOfMonth, 2)],
        7 => &[(Year, 4), (DayOfYear, 3)],
        _ => &[(Year, 4), (Month, 2), (DayOfMonth, 2)],
    }
}

fn compact_zone<'a>(it: &mut Cursor<'a>) -> Option<&'a [u8]> {
    it.spaces();
    it.span(|it| {
        if it.word("[").is_some() {
            it.signed(b"+-", 1, usize::MAX)?;
            it.skip_name(|byte| byte != b']');
            return it.word("]");
        }
        if it.word("z").is_none() {
            it.one_of(b"+-")?;
            it.digits_between(1, 4)?;
        }
        it.boundary()
    })
}

/// `20010203T040506.5+0700`, and any shorter run. Before a fraction, a run ends with the seconds.
pub fn run_of_digits(it: &mut Cursor, guess: &mut Guess) -> Option<()> {
    it.word("'");
    let is_negative = it.one_of(b"+-") == Some(b'-');
    let date = it.digits_between(2, 14)?;
    it.spaces();
    it.word("t");
    it.spaces();
    let time = it.digits_between(2, 6);
    let fraction = it.one_of(b",.").and_then(|_| it.digits_between(0, usize::MAX));
    let zone = it.attempt(compact_zone);
    if date.len() < 8 || date.len() % 2 == 0 {
        if time.is_none() && fraction.is_some() {
            guess.deal_backward(date, is_negative);
        } else {
            guess.deal(date, date_layout(date.len()).iter().copied().chain(CLOCK), is_negative);
        }
    }
    match time.filter(|time| time.len() % 2 == 0) {
        Some(time) if fraction.is_some() => guess.deal_backward(time, false),
        Some(time) => guess.deal(time, CLOCK, false),
        None => {}
    }
    if let Some(digits) = fraction {
        guess.findings.fraction(digits);
    }
    match zone {
        Some([b'[', inside @ .., b']']) => guess.set_bracketed_zone(inside),
        Some(zone) => guess.findings.text(Field::Zone, zone),
        None => {}
    }
    Some(())
}
