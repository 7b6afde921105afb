//! Guessing at a date in free text.
//!
//! The weekday, the time and the date are each searched for and cut out, in that order, so that what one has taken cannot
//! mislead the next. The date has many forms, of which the first in a list that occurs anywhere holds.

mod clock;
mod dates;
mod fragments;

use lazuli_interp::{Cx, Encoding, Str};
use smallvec::SmallVec;

use super::cursor::{Cursor, value};
use super::{Field, Fields, Findings, full_year, zone};

/// What the forms fill in. One does so only once it has matched.
struct Guess<'a> {
    findings: Findings<'a>,
    /// Whether a year below 100 stands for one near the present.
    completes_year: bool,
    is_before_christ: bool,
}

/// Tries one form at one place.
type Form = fn(&mut Cursor, &mut Guess) -> Option<()>;

type Text = SmallVec<[u8; 64]>;

const DATES: [Form; 17] = [
    dates::day_then_month_name,
    dates::month_name_then_day,
    dates::dashed,
    dates::japanese,
    dates::dashed_around_month_name,
    dates::dashed_after_month_name,
    dates::slashed,
    dates::dotted,
    fragments::week,
    fragments::day_of_week,
    fragments::month_and_day,
    fragments::compact_month_and_day,
    fragments::ordinal,
    fragments::year,
    fragments::month,
    fragments::day,
    fragments::run_of_digits,
];

pub fn read(cx: &Cx, text: Str, completes_year: bool) -> Fields {
    let mut guess = Guess { findings: Findings::new(cx, text), completes_year, is_before_christ: false };
    let mut rest = without_noise(text.as_bytes(cx), text.encoding());
    if rest.windows(3).any(|letters| letters.iter().all(u8::is_ascii_alphabetic)) {
        guess.take(&mut rest, weekday);
    }
    guess.take(&mut rest, clock::time);
    DATES.iter().any(|&form| guess.take(&mut rest, form));
    guess.take(&mut rest, before_christ);
    guess.place_lone_number(&rest);
    guess.finish()
}

/// The text with one space for each run of characters that mean nothing in a date.
fn without_noise(text: &[u8], encoding: Encoding) -> Text {
    let mut kept = Text::new();
    let mut rest = text;
    while let Some(&first) = rest.first() {
        let (character, after) = rest.split_at(if first.is_ascii() { 1 } else { encoding.char_len(rest) });
        let has_meaning = match str::from_utf8(character) {
            _ if first.is_ascii() => first.is_ascii_alphanumeric() || b"-+',./:@[]".contains(&first),
            Ok(character) if encoding.is_utf8() => character.starts_with(char::is_alphanumeric),
            _ => encoding != Encoding::BINARY,
        };
        if has_meaning {
            kept.extend(character.iter().copied());
        } else if kept.last() != Some(&b' ') {
            kept.push(b' ');
        }
        rest = after;
    }
    kept
}

impl Guess<'_> {
    /// Cuts out the first place where the form matches. None starts within a number, which keeps the search linear.
    #[inline]
    fn take(&mut self, text: &mut Text, form: Form) -> bool {
        for start in 0..text.len() {
            if text[start] == b' ' || start > 0 && text[start - 1].is_ascii_digit() && text[start].is_ascii_digit() {
                continue;
            }
            let mut cursor = Cursor { text, at: start };
            if form(&mut cursor, self).is_some() {
                let end = cursor.at;
                text[start] = b' ';
                text.drain(start + 1..end);
                return true;
            }
        }
        false
    }

    /// A short number that is all that is left is the day beside a time, or the hour beside a day.
    fn place_lone_number(&mut self, rest: &[u8]) {
        let digits = rest.trim_ascii();
        if !(1..=2).contains(&digits.len()) || !digits.iter().all(u8::is_ascii_digit) {
            return;
        }
        let fields = &mut self.findings.fields;
        match (fields.has(Field::Hour), fields.has(Field::DayOfMonth), value(digits)) {
            (true, false, day @ 1..=31) => fields.set_small(Field::DayOfMonth, day),
            (false, true, hour @ 0..=24) => fields.set_small(Field::Hour, hour),
            _ => {}
        }
    }

    fn finish(self) -> Fields {
        let Guess { mut findings, completes_year, is_before_christ } = self;
        for field in [Field::CommercialYear, Field::Year] {
            if is_before_christ {
                findings.adjust(field, |year| 1 - year);
            }
            if let Some(year @ 0..=99) = findings.fields.small(field).filter(|_| completes_year) {
                findings.fields.set_small(field, full_year(year, 69));
            }
        }
        let Findings { cx, mut fields, .. } = findings;
        if let Some(name) = fields.get(Field::Zone).and_then(|it| it.as_str()).filter(|_| !fields.has(Field::Offset)) {
            fields.set(Field::Offset, zone::offset(cx, name.as_bytes(cx)));
        }
        fields
    }
}

fn weekday(it: &mut Cursor, guess: &mut Guess) -> Option<()> {
    it.boundary()?;
    guess.findings.fields.set_small(Field::Weekday, it.weekday()?);
    it.run(|byte| !b"-/ ".contains(&byte) && !byte.is_ascii_digit());
    Some(())
}

fn before_christ(it: &mut Cursor, guess: &mut Guess) -> Option<()> {
    it.boundary()?;
    if it.word("b.c.").is_none() {
        it.any_word(&["bce", "bc"])?;
        it.boundary()?;
    }
    guess.is_before_christ = true;
    Some(())
}
