//! The time of day in free text: `4:05:06.5`, `4h 5m 6s` or `4 pm`, and then perhaps a zone.

use super::{Cursor, Field, Guess};

#[derive(Default)]
struct Smaller<'a> {
    minute: Option<&'a [u8]>,
    second: Option<&'a [u8]>,
    fraction: Option<&'a [u8]>,
}

fn after_colon<'a>(it: &mut Cursor<'a>) -> Option<&'a [u8]> {
    it.attempt(|it| {
        it.spaces();
        it.word(":")?;
        it.spaces();
        it.digits()
    })
}

fn after_spaces<'a>(it: &mut Cursor<'a>) -> Option<&'a [u8]> {
    it.attempt(|it| {
        it.spaces();
        it.digits()
    })
}

fn with_colons<'a>(it: &mut Cursor<'a>) -> Option<Smaller<'a>> {
    let (minute, second) = (after_colon(it)?, after_colon(it));
    Some(Smaller { minute: Some(minute), second, fraction: second.and_then(|_| it.digits_after(b",.")) })
}

fn with_letters<'a>(it: &mut Cursor<'a>) -> Option<Smaller<'a>> {
    let is_apart = it.spaces() > 0;
    it.word("h")?;
    let Some(minute) = after_spaces(it) else { return Some(Smaller::default()) };
    let second = if it.word("m").is_some() { after_spaces(it) } else { after_colon(it).or_else(|| after_spaces(it)) };
    let fraction = second.and_then(|_| it.digits_after(b",."));
    second.and_then(|_| it.word("s"));
    if is_apart {
        return Some(Smaller::default());
    }
    Some(Smaller { minute: Some(minute), second, fraction })
}

/// Whether it says that the time is in the afternoon.
fn meridiem(it: &mut Cursor) -> Option<bool> {
    it.spaces();
    let half = it.one_of(b"ap")?;
    it.word(".m.").or_else(|| it.word("m").and(it.boundary()))?;
    Some(half == b'p')
}

pub fn time(it: &mut Cursor, guess: &mut Guess) -> Option<()> {
    let hour = it.digits()?;
    let smaller = it.attempt(with_colons).or_else(|| it.attempt(with_letters));
    let is_afternoon = it.attempt(meridiem);
    let Smaller { minute, second, fraction } = smaller.or(is_afternoon.map(|_| Smaller::default()))?;
    let findings = &mut guess.findings;
    let zone = it.attempt(|it| {
        it.spaces();
        it.zone()
    });
    if let Some(zone) = zone {
        findings.text(Field::Zone, zone);
    }
    findings.number(Field::Hour, hour);
    if let Some(is_afternoon) = is_afternoon {
        findings.adjust(Field::Hour, |hour| (hour % 12_i32 + if is_afternoon { 12 } else { 0 }).into());
    }
    for (field, digits) in [(Field::Minute, minute), (Field::Second, second)] {
        if let Some(digits) = digits {
            findings.number(field, digits);
        }
    }
    if let Some(digits) = fraction {
        findings.fraction(digits);
    }
    Some(())
}
