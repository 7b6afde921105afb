//! `Time#strftime`, on a time that the caller has already broken down.

use std::io::Write;

use crate::{Error, ErrorClass};

/// A moment in the proleptic Gregorian calendar, as a clock in its zone shows it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Time<'a> {
    pub year: i64,
    /// From 1.
    pub month: u8,
    /// From 1.
    pub day: u8,
    pub hour: u8,
    pub minute: u8,
    pub second: u8,
    /// The fraction of a second, as a numerator and a denominator.
    pub subsecond: (u64, u64),
    /// Seconds east of UTC.
    pub utc_offset: i32,
    pub is_utc: bool,
    /// The abbreviation for `%Z`, or empty.
    pub zone: &'a [u8],
}

const DAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
];

/// The days from 1970-01-01 to a date.
fn epoch_day(year: i128, month: u8, day: u8) -> i128 {
    // Years start in March here, which puts the leap day last.
    let (year, month) = if month <= 2 { (year - 1, i128::from(month) + 9) } else { (year, i128::from(month) - 3) };
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    year * 365 + leap_days + (month * 306 + 5) / 10 + i128::from(day) - 719_469
}

impl Time<'_> {
    fn epoch_day(&self) -> i128 {
        epoch_day(self.year.into(), self.month, self.day)
    }

    /// The days since the last `first`, where Sunday is 0.
    fn weekday(&self, first: i128) -> i128 {
        (self.epoch_day() + 4 - first).rem_euclid(7)
    }

    /// From 0.
    fn day_of_year(&self) -> i128 {
        self.epoch_day() - epoch_day(self.year.into(), 1, 1)
    }

    /// The ISO 8601 year and week, which are those of the week's Thursday.
    fn iso_week(&self) -> (i128, i128) {
        let (thursday, year) = (self.epoch_day() - self.weekday(1) + 3, i128::from(self.year));
        let year = [year + 1, year].into_iter().find(|&year| epoch_day(year, 1, 1) <= thursday).unwrap_or(year - 1);
        (year, (thursday - epoch_day(year, 1, 1)) / 7 + 1)
    }

    fn epoch_second(&self) -> i128 {
        let minutes = (self.epoch_day() * 24 + i128::from(self.hour)) * 60 + i128::from(self.minute);
        minutes * 60 + i128::from(self.second) - i128::from(self.utc_offset)
    }
}

#[derive(Clone, Copy, Default)]
struct Flags {
    /// `-`.
    unpadded: bool,
    padding: Option<u8>,
    /// `^`.
    upper: bool,
    /// `#`.
    change_case: bool,
    width: Option<usize>,
    colons: usize,
}

/// Appends `time` as `format` says. An unknown directive is copied, and an unfinished one is an error. The range
/// error, for widths that add up to millions, is an `Errno::ERANGE` in Ruby.
///
/// `has_room_for` is asked for the size of the result before each directive that can make it much longer.
pub fn strftime(
    mut format: &[u8],
    time: &Time,
    has_room_for: &mut dyn FnMut(usize) -> bool,
    out: &mut Vec<u8>,
) -> Result<(), Error> {
    let whole = format;
    let max_len = format.len().saturating_mul(1 << 20);
    while let Some(at) = memchr::memchr(b'%', format) {
        out.extend_from_slice(&format[..at]);
        format = &format[at + 1..];
        let directive = read_directive(format);
        if let Some((flags, letter, _)) = directive
            && (flags.width.is_some() || letter == b'Z')
        {
            let more = flags.width.unwrap_or(0).max(time.zone.len());
            if out.len() + more > max_len {
                return Err(Error::range("width too big"));
            }
            // With room to spare, lest what follows double a huge buffer.
            if !has_room_for(out.len() + more) || out.try_reserve(more + 64).is_err() {
                return Err(Error::new(ErrorClass::NoMemory, "failed to allocate memory"));
            }
        }
        match directive {
            Some((flags, letter, rest)) if write_directive(letter, flags, time, out).is_some() => format = rest,
            None if format.iter().all(|byte| b"-^#_0123456789".contains(byte)) => {
                return Err(Error::argument(format!("invalid format: {}", String::from_utf8_lossy(whole))));
            }
            _ => out.push(b'%'),
        }
    }
    out.extend_from_slice(format);
    Ok(())
}

fn read_directive(mut rest: &[u8]) -> Option<(Flags, u8, &[u8])> {
    let mut flags = Flags::default();
    loop {
        match *rest.split_off_first()? {
            b'-' => (flags.unpadded, flags.padding) = (true, None),
            b'^' => flags.upper = true,
            b'#' => flags.change_case = true,
            b'_' => flags.padding = Some(b' '),
            first @ b'0'..=b'9' => {
                flags.padding = if first == b'0' { Some(b'0') } else { flags.padding };
                let mut width = i32::from(first - b'0');
                while let [digit @ b'0'..=b'9', after @ ..] = rest {
                    (width, rest) = (width.checked_mul(10)?.checked_add((digit - b'0').into())?, after);
                }
                flags.width = (width > 0).then_some(width as usize);
            }
            b':' => {
                let ([b'z', ..] | [b':', b'z', ..] | [b':', b':', b'z', ..]) = rest else { return None };
                flags.colons += 1;
            }
            b'E' if rest.first().is_some_and(|next| b"cCxXyY".contains(next)) => {}
            b'O' if rest.first().is_some_and(|next| b"deHkIlmMSuUVwWy".contains(next)) => {}
            letter => return Some((flags, letter, rest)),
        }
    }
}

/// `None` for an unknown letter.
fn write_directive(letter: u8, flags: Flags, time: &Time, out: &mut Vec<u8>) -> Option<()> {
    if let Some((value, width, padding)) = number(letter, time) {
        let width = if flags.unpadded { 0 } else { flags.width.unwrap_or(width) };
        write_number(value, width, flags.padding.unwrap_or(padding), out);
        return Some(());
    }
    let start = out.len();
    let day = || DAYS[time.weekday(0) as usize].as_bytes();
    let month = MONTHS[usize::from(time.month.clamp(1, 12) - 1)].as_bytes();
    match letter {
        b'z' => return write_offset(flags, time, out),
        b'L' | b'N' => {
            write_fraction(time.subsecond, flags.width.unwrap_or(if letter == b'L' { 3 } else { 9 }), out);
            return Some(());
        }
        b'A' => out.extend(day()),
        b'a' => out.extend(&day()[..3]),
        b'B' => out.extend(month),
        b'b' | b'h' => out.extend(&month[..3]),
        b'p' => out.extend(if time.hour < 12 { b"AM" } else { b"PM" }),
        b'P' => out.extend(if time.hour < 12 { b"am" } else { b"pm" }),
        b'Z' if time.zone.is_empty() => return Some(()),
        b'Z' => out.extend(time.zone),
        b'n' => out.push(b'\n'),
        b't' => out.push(b'\t'),
        b'%' => out.push(b'%'),
        _ => strftime(shorthand(letter)?.as_bytes(), time, &mut |_| true, out).ok()?,
    }
    let is_shorthand = shorthand(letter).is_some();
    if flags.change_case && matches!(letter, b'p' | b'Z') {
        out[start..].make_ascii_lowercase();
    } else if flags.upper || (flags.change_case && !is_shorthand) {
        out[start..].make_ascii_uppercase();
    }
    if let Some(width) = flags.width.filter(|_| !flags.unpadded || is_shorthand) {
        pad(start, width, flags.padding.unwrap_or(b' '), out);
    }
    Some(())
}

fn shorthand(letter: u8) -> Option<&'static str> {
    Some(match letter {
        b'c' => "%a %b %e %H:%M:%S %Y",
        b'D' | b'x' => "%m/%d/%y",
        b'F' => "%Y-%m-%d",
        b'T' | b'X' => "%H:%M:%S",
        b'R' => "%H:%M",
        b'r' => "%I:%M:%S %p",
        b'v' => "%e-%^b-%4Y",
        _ => return None,
    })
}

/// A numeric directive's value, with its default width and padding.
fn number(letter: u8, time: &Time) -> Option<(i128, usize, u8)> {
    let year = |year: i128| (year, if year < 0 { 5 } else { 4 });
    let (value, width) = match letter {
        b'Y' => year(time.year.into()),
        b'G' => year(time.iso_week().0),
        b'C' => (time.year.div_euclid(100).into(), 2),
        b'y' => (time.year.rem_euclid(100).into(), 2),
        b'g' => (time.iso_week().0.rem_euclid(100), 2),
        b'm' => (time.month.into(), 2),
        b'd' | b'e' => (time.day.into(), 2),
        b'j' => (time.day_of_year() + 1, 3),
        b'H' | b'k' => (time.hour.into(), 2),
        b'I' | b'l' => ((i128::from(time.hour) + 11) % 12 + 1, 2),
        b'M' => (time.minute.into(), 2),
        b'S' => (time.second.into(), 2),
        b's' => (time.epoch_second(), 1),
        b'u' => (time.weekday(1) + 1, 1),
        b'w' => (time.weekday(0), 1),
        b'U' | b'W' => ((time.day_of_year() + 7 - time.weekday((letter == b'W').into())) / 7, 2),
        b'V' => (time.iso_week().1, 2),
        _ => return None,
    };
    Some((value, width, if matches!(letter, b'e' | b'k' | b'l') { b' ' } else { b'0' }))
}

/// Pads what follows `start` to `width`, on the left.
fn pad(start: usize, width: usize, padding: u8, out: &mut Vec<u8>) {
    let missing = width.saturating_sub(out.len() - start);
    out.resize(out.len() + missing, padding);
    out[start..].rotate_right(missing);
}

fn write_number(value: i128, width: usize, padding: u8, out: &mut Vec<u8>) {
    write_signed(if value < 0 { "-" } else { "" }, value.unsigned_abs(), width, padding, out);
}

fn write_signed(sign: &str, magnitude: u128, width: usize, padding: u8, out: &mut Vec<u8>) {
    let places = width.saturating_sub(sign.len());
    if let (b'0', 2 | 4) = (padding, places)
        && magnitude < if places == 2 { 100 } else { 10_000 }
    {
        let digits = [1000, 100, 10, 1].map(|place| b'0' + (magnitude as u16 / place % 10) as u8);
        return out.extend(sign.bytes().chain(digits[4 - places..].iter().copied()));
    }
    let start = out.len();
    let _ = write!(out, "{sign}{magnitude}");
    let before_padding = if padding == b'0' { sign.len() } else { 0 };
    pad(start + before_padding, width.saturating_sub(before_padding), padding, out);
}

fn write_fraction((numerator, denominator): (u64, u64), digits: usize, out: &mut Vec<u8>) {
    let denominator = u128::from(denominator.max(1));
    let mut rest = u128::from(numerator);
    for _ in 0..digits {
        rest = rest % denominator * 10;
        out.push(b'0' + (rest / denominator) as u8);
    }
}

fn write_offset(flags: Flags, time: &Time, out: &mut Vec<u8>) -> Option<()> {
    let offset = time.utc_offset.unsigned_abs();
    let (hours, minutes, seconds) = (offset / 3600, offset / 60 % 60, offset % 60);
    let digit = |number: u32| b'0' + number as u8;
    let longest = [b':', digit(minutes / 10), digit(minutes % 10), b':', digit(seconds / 10), digit(seconds % 10)];
    let tail = match flags.colons {
        0 => &longest[1..3],
        3 if minutes == 0 && seconds == 0 => &[],
        1 | 3 if flags.colons == 1 || seconds == 0 => &longest[..3],
        2 | 3 => &longest[..],
        _ => return None,
    };
    // `%-z` of UTC is RFC 3339's "-0000", for an unknown local offset.
    let is_unknown = flags.unpadded && time.is_utc;
    let padding = flags.padding.unwrap_or(b'0');

    let width = flags.width.unwrap_or(0).saturating_sub(tail.len()).max(3);
    write_signed(if time.utc_offset < 0 || is_unknown { "-" } else { "+" }, hours.into(), width, padding, out);
    out.extend_from_slice(tail);
    Some(())
}
