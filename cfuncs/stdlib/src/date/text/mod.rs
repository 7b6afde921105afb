//! The parsers of dates. Each finds [`Fields`] in a text, and leaves it to others whether those name a day.
//!
//! They only read the VM, so they can borrow the text. Numbers may have any size, and are converted at its pace.

mod cursor;
mod free;
pub mod standard;
mod strptime;
pub mod zone;

use lazuli_cfuncs::exact;
use lazuli_cfuncs::system::time::check_format;
use lazuli_cfuncs::text::check_unbroken;
use lazuli_interp::{Cx, Encoding, Hash, Result, Str, Value, raise};
use lazuli_text::big::BigInt;

pub const DEFAULT_LIMIT: usize = 128;

/// A Japanese era.
pub struct Era {
    pub letter: u8,
    /// The Gregorian year before its first.
    pub year_zero: i64,
    /// The first day that is written by it.
    pub first_day: i64,
}

pub const ERAS: [Era; 5] = [
    Era { letter: b'M', year_zero: 1867, first_day: 2_405_160 },
    Era { letter: b'T', year_zero: 1911, first_day: 2_419_614 },
    Era { letter: b'S', year_zero: 1925, first_day: 2_424_875 },
    Era { letter: b'H', year_zero: 1988, first_day: 2_447_535 },
    Era { letter: b'R', year_zero: 2018, first_day: 2_458_605 },
];

fn era_year_zero(letter: u8) -> Option<i64> {
    ERAS.iter().find(|era| era.letter == letter.to_ascii_uppercase()).map(|era| era.year_zero)
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Field {
    #[default]
    Year,
    Month,
    DayOfMonth,
    DayOfYear,
    Weekday,
    CommercialYear,
    CommercialWeek,
    CommercialDay,
    SundayWeek,
    MondayWeek,
    Hour,
    Minute,
    Second,
    /// Of a second.
    Fraction,
    /// Since the epoch.
    Seconds,
    Zone,
    Offset,
    Leftover,
}

/// The keys in a Hash of fields, in the order of [`Field`].
#[rustfmt::skip]
const KEYS: [&str; 18] = [
    "year", "mon", "mday", "yday", "wday", "cwyear", "cweek", "cwday", "wnum0", "wnum1",
    "hour", "min", "sec", "sec_fraction", "seconds", "zone", "offset", "leftover",
];

/// What a parser has found, in that order. The collector sees it only on the stack.
#[derive(Clone, Copy, Default)]
pub struct Fields {
    values: [Value; KEYS.len()],
    order: [Field; KEYS.len()],
    len: usize,
}

impl Fields {
    pub fn get(&self, field: Field) -> Option<Value> {
        self.values[field as usize].non_nil()
    }

    pub fn has(&self, field: Field) -> bool {
        self.get(field).is_some()
    }

    /// A field that is small if it is right. A huge one is still out of range in the result.
    pub fn small(&self, field: Field) -> Option<i64> {
        const HUGE: i64 = 1 << 31;
        Some(self.get(field)?.as_fixnum().unwrap_or(HUGE).clamp(-HUGE, HUGE))
    }

    pub fn set(&mut self, field: Field, value: Value) {
        if !self.has(field) && !self.order[..self.len].contains(&field) {
            self.order[self.len] = field;
            self.len += 1;
        }
        self.values[field as usize] = value;
    }

    pub fn set_small(&mut self, field: Field, number: i64) {
        self.set(field, Value::fixnum(number));
    }

    /// The fraction of a second, in exact nanoseconds.
    pub fn nanoseconds(&self, cx: &mut Cx) -> Result<Value> {
        const SECOND: i64 = 1_000_000_000;
        let Some(fraction) = self.get(Field::Fraction) else { return Ok(Value::fixnum(0)) };
        match exact::parts(fraction).and_then(|(top, bottom)| top.as_fixnum().zip(bottom.as_fixnum())) {
            Some((top, bottom)) if SECOND % bottom == 0 => Ok(Value::fixnum(top * (SECOND / bottom))),
            _ => exact::multiply(cx, fraction, SECOND),
        }
    }

    pub fn to_hash(self, cx: &Cx) -> Hash {
        let hash = cx.hash_with_capacity(self.len);
        for &field in &self.order[..self.len] {
            hash.append_immediate(cx, cx.intern(KEYS[field as usize]).value(), self.values[field as usize]);
        }
        hash
    }
}

/// Fields, with what it takes to make their values from parts of a text.
struct Findings<'a> {
    cx: &'a Cx,
    encoding: Encoding,
    fields: Fields,
}

impl<'a> Findings<'a> {
    fn new(cx: &'a Cx, text: Str) -> Findings<'a> {
        Findings { cx, encoding: text.encoding(), fields: Fields::default() }
    }

    /// `text` is digits, perhaps after a sign.
    fn integer(&self, text: &[u8]) -> Value {
        match text {
            [b'-', digits @ ..] => self.cx.big_integer(-exact::to_big(exact::from_digits(self.cx, digits))),
            [b'+', digits @ ..] | digits => exact::from_digits(self.cx, digits),
        }
    }

    fn number(&mut self, field: Field, text: &[u8]) {
        self.fields.set(field, self.integer(text));
    }

    /// Changes an Integer field, if it is there.
    fn adjust(&mut self, field: Field, change: impl FnOnce(BigInt) -> BigInt) {
        if let Some(number) = self.fields.get(field) {
            self.fields.set(field, self.cx.big_integer(change(exact::to_big(number))));
        }
    }

    fn fraction(&mut self, digits: &[u8]) {
        self.fields.set(Field::Fraction, exact::from_decimals(self.cx, digits));
    }

    fn text(&mut self, field: Field, text: &[u8]) {
        self.fields.set(field, self.cx.string_in(text, self.encoding).value());
    }

    fn zone_and_offset(&mut self, name: &[u8]) {
        self.text(Field::Zone, name);
        self.fields.set(Field::Offset, zone::offset(self.cx, name));
    }
}

/// The year that two digits stand for, where `pivot` is the first of the 1900s.
fn full_year(year: i64, pivot: i64) -> i64 {
    year + if year >= pivot { 1900 } else { 2000 }
}

fn check_encoding(cx: &mut Cx, text: Str) -> Result<()> {
    if !text.encoding().is_ascii_compatible() {
        raise!(cx, ArgumentError, "string should have ASCII compatible encoding");
    }
    Ok(())
}

/// A String that is fit to be parsed.
pub fn checked(cx: &mut Cx, text: Value, limit: usize) -> Result<Str> {
    let text = cx.to_str(text)?;
    if text.len() > limit {
        raise!(cx, ArgumentError, "string length ({}) exceeds the limit {limit}", text.len());
    }
    check_encoding(cx, text)?;
    check_unbroken(cx, text)?;
    Ok(text)
}

/// `Date._parse`.
pub fn guess(cx: &mut Cx, text: Value, completes_year: bool, limit: usize) -> Result<Fields> {
    let text = checked(cx, text, limit)?;
    cx.check_allocation(text.len())?;
    let fields = free::read(cx, text, completes_year);
    cx.check_pace().map(|()| fields)
}

/// `Date._strptime`.
pub fn strptime(cx: &mut Cx, text: Str, format: Str) -> Result<Option<Fields>> {
    check_encoding(cx, text)?;
    check_format(cx, format)?;
    let fields = strptime::read(cx, text, format.as_bytes(cx));
    cx.check_pace().map(|()| fields)
}
