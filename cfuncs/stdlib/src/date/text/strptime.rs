//! Reading a date by a format.

use std::ops::RangeInclusive;

use lazuli_cfuncs::exact;
use lazuli_interp::{Cx, Str, Value};
use lazuli_text::calendar::{DAY_NAMES, MONTH_NAMES};

use super::cursor::{Cursor, is_space, value};
use super::{Field, Fields, Findings, full_year};

struct Reader<'a> {
    cursor: Cursor<'a>,
    findings: Findings<'a>,
    /// These two change other fields, wherever in the text those are.
    century: Option<Value>,
    is_afternoon: Option<bool>,
}

pub fn read(cx: &Cx, text: Str, format: &[u8]) -> Option<Fields> {
    let (cursor, findings) = (Cursor::new(text.as_bytes(cx)), Findings::new(cx, text));
    let mut reader = Reader { cursor, findings, century: None, is_afternoon: None };
    reader.follow(format)?;
    let Reader { cursor, mut findings, century, is_afternoon } = reader;
    if !cursor.rest().is_empty() {
        findings.text(Field::Leftover, cursor.rest());
    }
    if let Some(century) = century {
        for field in [Field::CommercialYear, Field::Year] {
            findings.adjust(field, |year| year + exact::to_big(century) * 100);
        }
    }
    if let Some((is_afternoon, hour)) = is_afternoon.zip(findings.fields.small(Field::Hour)) {
        findings.fields.set_small(Field::Hour, hour % 12 + if is_afternoon { 12 } else { 0 });
    }
    Some(findings.fields)
}

/// Whether a format starts with what reads digits, so that a number before it must keep to its usual width.
fn starts_with_number(format: &[u8]) -> bool {
    match format {
        [b'%', b'E' | b'O', letter, ..] | [b'%', letter, ..] => b"CDdeFGgHIjkLlMmNQRrSsTUuVvWwXxYy".contains(letter),
        [first, ..] => first.is_ascii_digit(),
        [] => false,
    }
}

impl Reader<'_> {
    fn follow(&mut self, mut format: &[u8]) -> Option<()> {
        while let Some(&next) = format.split_off_first() {
            let (letter, rest) = match (next, format) {
                _ if is_space(next) => {
                    self.cursor.spaces();
                    continue;
                }
                (b'%', [b'E', letter, rest @ ..]) if b"cCxXyY".contains(letter) => (*letter, rest),
                (b'%', [b'O', letter, rest @ ..]) if b"deHImMSuUVwWy".contains(letter) => (*letter, rest),
                (
                    b'%',
                    [b':', b'z', rest @ ..] | [b':', b':', b'z', rest @ ..] | [b':', b':', b':', b'z', rest @ ..],
                ) => (b'z', rest),
                (b'%', [letter, rest @ ..]) => (*letter, rest),
                _ => {
                    self.literal(next)?;
                    continue;
                }
            };
            format = rest;
            self.directive(letter, starts_with_number(rest))?;
        }
        Some(())
    }

    fn literal(&mut self, byte: u8) -> Option<()> {
        (self.cursor.peek()? == byte).then(|| self.cursor.at += 1)
    }

    fn directive(&mut self, letter: u8, is_before_number: bool) -> Option<()> {
        let most = |usual| if is_before_number { usual } else { usize::MAX };
        match letter {
            b'A' | b'a' => {
                let day = self.cursor.any_word(&DAY_NAMES).map(|day| day as i64).or_else(|| self.cursor.weekday())?;
                self.findings.fields.set_small(Field::Weekday, day);
            }
            b'B' | b'b' | b'h' => {
                let month =
                    self.cursor.any_word(&MONTH_NAMES).map(|it| it as i64 + 1).or_else(|| self.cursor.month())?;
                self.findings.fields.set_small(Field::Month, month);
            }
            b'C' => self.century = Some(self.findings.integer(self.cursor.signed(b"+-", 1, most(2))?)),
            b'Y' | b'G' => {
                let field = if letter == b'Y' { Field::Year } else { Field::CommercialYear };
                self.findings.number(field, self.cursor.signed(b"+-", 1, most(4))?);
            }
            b'y' | b'g' => {
                let year = self.bounded(if letter == b'y' { Field::Year } else { Field::CommercialYear }, 2, 0..=99)?;
                self.century.get_or_insert(Value::fixnum(full_year(year, 69) / 100));
            }
            b'm' => _ = self.bounded(Field::Month, 2, 1..=12)?,
            b'd' | b'e' => self.padded(Field::DayOfMonth, 1..=31)?,
            b'j' => _ = self.bounded(Field::DayOfYear, 3, 1..=366)?,
            b'U' => self.padded(Field::SundayWeek, 0..=53)?,
            b'W' => self.padded(Field::MondayWeek, 0..=53)?,
            b'V' => _ = self.bounded(Field::CommercialWeek, 2, 1..=53)?,
            b'u' => _ = self.bounded(Field::CommercialDay, 1, 1..=7)?,
            b'w' => _ = self.bounded(Field::Weekday, 1, 0..=6)?,
            b'H' | b'k' => self.padded(Field::Hour, 0..=24)?,
            b'I' | b'l' => self.padded(Field::Hour, 1..=12)?,
            b'M' => _ = self.bounded(Field::Minute, 2, 0..=59)?,
            b'S' => _ = self.bounded(Field::Second, 2, 0..=60)?,
            b'L' | b'N' => self.fraction(most(if letter == b'L' { 3 } else { 9 }))?,
            b'P' | b'p' => self.is_afternoon = Some(self.cursor.any_word(&["am", "a.m.", "pm", "p.m."])? >= 2),
            b's' => self.findings.number(Field::Seconds, self.cursor.signed(b"-", 1, usize::MAX)?),
            b'Q' => {
                let milliseconds = exact::to_big(self.findings.integer(self.cursor.signed(b"-", 1, usize::MAX)?));
                self.findings
                    .fields
                    .set(Field::Seconds, exact::big_ratio(self.findings.cx, &milliseconds, &1000.into()));
            }
            b'Z' | b'z' => self.findings.zone_and_offset(self.cursor.zone()?),
            b'n' | b't' => (self.cursor.spaces() > 0 || !self.cursor.rest().is_empty()).then_some(())?,
            b'%' => self.literal(b'%')?,
            b'c' => self.follow(b"%a %b %e %H:%M:%S %Y")?,
            b'D' | b'x' => self.follow(b"%m/%d/%y")?,
            b'F' => self.follow(b"%Y-%m-%d")?,
            b'R' => self.follow(b"%H:%M")?,
            b'r' => self.follow(b"%I:%M:%S %p")?,
            b'T' | b'X' => self.follow(b"%H:%M:%S")?,
            b'v' => self.follow(b"%e-%b-%Y")?,
            b'+' => self.follow(b"%a %b %e %H:%M:%S %Z %Y")?,
            unknown => self.literal(b'%').and_then(|()| self.literal(unknown))?,
        }
        Some(())
    }

    fn bounded(&mut self, field: Field, width: usize, range: RangeInclusive<i64>) -> Option<i64> {
        let number = Some(value(self.cursor.digits_between(1, width)?)).filter(|number| range.contains(number))?;
        self.findings.fields.set_small(field, number);
        Some(number)
    }

    /// Two digits, of which the first may be a space.
    fn padded(&mut self, field: Field, range: RangeInclusive<i64>) -> Option<()> {
        let width = if self.literal(b' ').is_some() { 1 } else { 2 };
        self.bounded(field, width, range).map(drop)
    }

    fn fraction(&mut self, most: usize) -> Option<()> {
        let is_negative = self.cursor.one_of(b"+-") == Some(b'-');
        self.findings.fraction(self.cursor.digits_between(1, most)?);
        if is_negative {
            let (cx, (top, bottom)) = (self.findings.cx, exact::parts(self.findings.fields.get(Field::Fraction)?)?);
            self.findings
                .fields
                .set(Field::Fraction, exact::from_parts(cx, cx.big_integer(-exact::to_big(top)), bottom));
        }
        Some(())
    }
}
