//! Dates in the forms that standards give them.
//!
//! A standard is a list of layouts, of which the first that fits the whole text holds. Spaces around the text are
//! ignored. In a layout, a letter matches in either case, and the following are special. Nothing backtracks, but for
//! what is in brackets.
//!
//! | | Matches |
//! |---|---|
//! | `[…]` | what is inside, or nothing |
//! | a space, `_`, `~` | one or more spaces, any number of them, and a `T` or one space |
//! | `%m` `%d` `%V` `%H` `%M` `%S`, `%j`, `%u` | as in `strftime`: two digits, three, and one |
//! | `%e` | a day of one or two digits |
//! | `%a` `%A` `%b` | the short and the full name of a weekday, and the short name of a month |
//! | `%Y` `%y`, `%G` `%g` | four digits of a year, and two, which are completed; the same of a commercial year |
//! | `%F` `%L` | a year with perhaps a minus: of four digits, and of four or more |
//! | `%X` | a year of two or more digits, with any sign. A short one is completed. |
//! | `%R` `%r` | as `%X` and `%y`, but the 1900s start at 50 |
//! | `%K` | a year of any length with perhaps a minus, as it is |
//! | `%J` | a Japanese era and its year |
//! | `%f` `%N` | a fraction of a second: after a point or a comma, and after a point |
//! | `%z` `%:` `%Z` `%U` | a zone: of ISO 8601, of RFC 3339, of mail, and `GMT` |
//! | `%*` | all the rest |

use lazuli_interp::{Cx, Result, Str};
use lazuli_text::calendar::DAY_NAMES;
use smallvec::SmallVec;

use super::cursor::{Cursor, value};
use super::{Field, Fields, Findings, era_year_zero, full_year};

/// Each of its entries is layouts for the date, and what follows any of them.
pub type Standard = &'static [(&'static [&'static str], &'static str)];

const ISO_EXTENDED: (&[&str], &str) = (
    &["%X-%m[-%d]", "%X--%d", "--%m[-%d]", "---%d", "%X-%j", "-%j", "%G-W%V-%u", "[%g]-W%V-%u", "-W-%u"],
    "[T%H:%M[:%S[%f]][%z]]",
);
const ISO_BASIC: (&[&str], &str) = (
    &[
        "%Y%m%d", "%Y-%d", "%y%m%d", "%y-%d", "--%m%d", "---%d", "%Y%j", "%y%j", "-%j", "%GW%V%u", "%gW%V%u", "-W%V%u",
        "-W-%u",
    ],
    "[[T]%H%M[%S[%f]][%z]]",
);
const ISO_TIME: (&[&str], &str) = (&["%H:%M[:%S[%f]]", "%H%M[%S[%f]]"], "[%z]");

pub const ISO_8601: Standard = &[ISO_EXTENDED, ISO_BASIC, ISO_TIME];
pub const RFC_3339: Standard = &[(&["%F-%m-%d"], "~%H:%M:%S[%N]%:")];
pub const XML_SCHEMA: Standard =
    &[(&["%L-%m-%d", "%L-%m", "%L"], "[T%H:%M:%S[%N]][%:]"), (&["%H:%M:%S[%N]", "--%m-%d", "--%m", "---%d"], "[%:]")];
pub const RFC_2822: Standard = &[(&["[%a_, ]%e %b %R"], " %H:%M[:%S]_%Z")];
pub const HTTP: Standard =
    &[(&["%a_, %d %b %F", "%A_, %d_-_%b_-_%y"], " %H:%M:%S %U"), (&["%a %b %e"], " %H:%M:%S %Y")];
pub const JIS_X_0301: Standard = &[(&["%J.%m.%d"], "[T[%H:%M[:%S[%f]][%z]]]"), ISO_EXTENDED, ISO_BASIC, ISO_TIME];

/// What matched, by the letter of its directive.
type Captures<'a> = SmallVec<[(u8, &'a [u8]); 10]>;

pub fn read(cx: &mut Cx, standard: Standard, text: Str) -> Result<Option<Fields>> {
    let fields = find_layout(standard, text.as_bytes(cx)).map(|captures| {
        let mut findings = Findings::new(cx, text);
        captures.iter().for_each(|&(letter, part)| store(&mut findings, letter, part));
        findings.fields
    });
    cx.check_pace().map(|()| fields)
}

fn find_layout(standard: Standard, text: &[u8]) -> Option<Captures<'_>> {
    let mut start = Cursor::new(text);
    start.spaces();
    let mut layouts = standard.iter().flat_map(|&(dates, rest)| dates.iter().map(move |&date| [date, rest, "_"]));
    layouts.find_map(|parts| {
        let (mut cursor, mut captures) = (start, Captures::new());
        for part in parts {
            follow(&mut part.as_bytes(), &mut cursor, &mut captures)?;
        }
        cursor.rest().is_empty().then_some(captures)
    })
}

/// Follows the layout to its end, or past the bracket that closes it.
fn follow<'a>(layout: &mut &[u8], cursor: &mut Cursor<'a>, captures: &mut Captures<'a>) -> Option<()> {
    while let Some(&next) = layout.split_off_first() {
        match next {
            b']' => break,
            b'[' => {
                let (inside, captured) = (*layout, captures.len());
                if cursor.attempt(|cursor| follow(layout, cursor, captures)).is_none() {
                    captures.truncate(captured);
                    *layout = after_brackets(inside);
                }
            }
            b'%' => {
                let letter = *layout.split_off_first()?;
                captures.push((letter, cursor.span(|cursor| directive(letter, cursor))?));
            }
            b' ' => (cursor.spaces() > 0).then_some(())?,
            b'_' => _ = cursor.spaces(),
            b'~' => _ = cursor.one_of(b"t \t\n\x0B\x0C\r")?,
            literal => _ = cursor.one_of(&[literal.to_ascii_lowercase()])?,
        }
    }
    Some(())
}

/// What follows the bracket that closes `inside`.
fn after_brackets(mut inside: &[u8]) -> &[u8] {
    let mut depth = 1;
    while let Some(&byte) = inside.split_off_first() {
        depth += i32::from(byte == b'[') - i32::from(byte == b']');
        if depth == 0 {
            break;
        }
    }
    inside
}

fn directive(letter: u8, it: &mut Cursor) -> Option<()> {
    const ANY: usize = usize::MAX;
    match letter {
        b'u' => _ = it.exactly(1)?,
        b'j' => _ = it.exactly(3)?,
        b'Y' | b'G' => _ = it.exactly(4)?,
        b'e' => _ = it.digits_between(1, 2)?,
        b'F' => _ = it.signed(b"-", 4, 4)?,
        b'L' => _ = it.signed(b"-", 4, ANY)?,
        b'X' => _ = it.signed(b"+-", 2, ANY)?,
        b'R' => _ = it.signed(b"-", 2, ANY)?,
        b'K' => _ = it.signed(b"-", 1, ANY)?,
        b'J' => _ = it.signed(b"mtshr", 2, 2)?,
        b'a' => _ = it.weekday()?,
        b'A' => _ = it.any_word(&DAY_NAMES)?,
        b'b' => _ = it.month()?,
        b'f' => _ = it.digits_after(b",.")?,
        b'N' => _ = it.digits_after(b".")?,
        b'U' => it.word("gmt")?,
        b'*' => it.at = it.text.len(),
        b'z' | b':' if it.word("z").is_some() => {}
        b':' => _ = (it.one_of(b"+-")?, it.exactly(2)?, it.word(":")?, it.exactly(2)?),
        b'z' => {
            _ = (it.one_of(b"+-")?, it.exactly(2)?);
            it.signed(b":", 2, 2);
        }
        b'Z' if it.one_of(b"+-").is_some() => _ = it.exactly(4)?,
        b'Z' => {
            let names = ["ut", "gmt", "est", "edt", "cst", "cdt", "mst", "mdt", "pst", "pdt"];
            if it.any_word(&names).is_none() {
                it.one_of(b"abcdefghiklmnopqrstuvwxyz")?;
            }
        }
        _ => _ = it.exactly(2)?,
    }
    Some(())
}

fn store(findings: &mut Findings, letter: u8, part: &[u8]) {
    let field = match letter {
        b'm' | b'b' => Field::Month,
        b'd' | b'e' => Field::DayOfMonth,
        b'j' => Field::DayOfYear,
        b'a' | b'A' => Field::Weekday,
        b'G' | b'g' => Field::CommercialYear,
        b'V' => Field::CommercialWeek,
        b'u' => Field::CommercialDay,
        b'H' => Field::Hour,
        b'M' => Field::Minute,
        b'S' => Field::Second,
        b'f' | b'N' => return findings.fraction(&part[1..]),
        b'z' | b':' | b'Z' | b'U' => return findings.zone_and_offset(part),
        b'*' => return,
        _ => Field::Year,
    };
    let short = || findings.integer(part).as_fixnum().unwrap_or_default();
    let number = match letter {
        b'a' | b'A' => Cursor::new(part).weekday(),
        b'b' => Cursor::new(part).month(),
        b'y' | b'g' | b'X' if part.len() < 4 => Some(full_year(short(), 69)),
        b'R' | b'r' if part.len() < 4 => Some(full_year(short(), 50)),
        b'J' => {
            era_year_zero(if part.len() == 3 { part[0] } else { b'H' }).map(|it| it + value(&part[part.len() - 2..]))
        }
        _ => None,
    };
    match number {
        Some(number) => findings.fields.set_small(field, number),
        None => findings.number(field, part),
    }
}
