//! `strftime`, for Time and for Date.

use crate::big::{BigInt, Magnitude};
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive};

use crate::calendar::{CYCLE_DAYS, Calendar, Civil, DAY_NAMES, MONTH_NAMES, UNIX_EPOCH, weekday};
use crate::{Error, ErrorClass};

/// Whose `strftime` it is. Date has `%Q` and `%+`, copies an unfinished directive, and pads a little differently.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Dialect {
    Time,
    Date,
}

/// A moment, as a clock in its zone shows it.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Time<'a> {
    pub dialect: Dialect,
    pub calendar: Calendar,
    /// The Julian day number.
    pub day: i64,
    /// For a remote moment, the cycles of the calendar that `day` leaves out.
    pub cycles: Option<BigInt>,
    /// Since midnight.
    pub second: u32,
    pub nanosecond: u32,
    /// What is left of a nanosecond, as a numerator and a denominator.
    pub finer: Option<(BigInt, BigInt)>,
    /// Seconds east of UTC.
    pub utc_offset: i32,
    pub is_utc: bool,
    /// The abbreviation for `%Z`, or empty.
    pub zone: &'a [u8],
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

/// Appends `time` as `format` says. An unknown directive is copied. The range error, for a result that is far longer
/// than its format, is an `Errno::ERANGE` in Ruby.
///
/// `has_room_for` is asked for the size of the result before each step that can make it much longer.
pub fn strftime(
    format: &[u8],
    time: &Time,
    has_room_for: &mut dyn FnMut(usize) -> bool,
    out: &mut Vec<u8>,
) -> Result<(), Error> {
    let max_len = match time.dialect {
        Dialect::Time => format.len().saturating_mul(1 << 20),
        Dialect::Date => (format.len() * 1024).next_power_of_two() - 1,
    };
    let mut writer = Writer { time, date: time.calendar.civil(time.day), max_len, has_room_for, out };
    writer.write(format)?;
    if writer.out.len() > max_len { Err(Error::range("result too long")) } else { Ok(()) }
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

fn shorthand(letter: u8, dialect: Dialect) -> Option<&'static str> {
    Some(match letter {
        b'c' => "%a %b %e %H:%M:%S %Y",
        b'D' | b'x' => "%m/%d/%y",
        b'F' => "%Y-%m-%d",
        b'T' | b'X' => "%H:%M:%S",
        b'R' => "%H:%M",
        b'r' => "%I:%M:%S %p",
        b'v' if dialect == Dialect::Time => "%e-%^b-%4Y",
        b'v' => "%e-%^b-%Y",
        b'+' if dialect == Dialect::Date => "%a %b %e %H:%M:%S %Z %Y",
        _ => return None,
    })
}

struct Writer<'a> {
    time: &'a Time<'a>,
    date: Civil,
    max_len: usize,
    has_room_for: &'a mut dyn FnMut(usize) -> bool,
    out: &'a mut Vec<u8>,
}

impl Writer<'_> {
    fn write(&mut self, format: &[u8]) -> Result<(), Error> {
        let mut rest = format;
        while let Some(&byte) = rest.split_off_first() {
            if byte != b'%' {
                self.out.push(byte);
                continue;
            }
            let Some((flags, letter, after)) = read_directive(rest) else {
                if self.time.dialect == Dialect::Time && rest.iter().all(|byte| b"-^#_0123456789".contains(byte)) {
                    return Err(Error::argument(format!("invalid format: {}", String::from_utf8_lossy(format))));
                }
                self.out.push(b'%');
                continue;
            };
            if flags.width.is_some() || letter == b'Z' || self.time.cycles.is_some() {
                self.reserve(flags.width.unwrap_or(0).max(self.time.zone.len()))?;
            }
            if self.directive(letter, flags)? {
                rest = after;
            } else {
                self.out.push(b'%');
            }
        }
        Ok(())
    }

    fn reserve(&mut self, more: usize) -> Result<(), Error> {
        if self.out.len() + more > self.max_len {
            return Err(Error::range("width too big"));
        }
        // With room to spare, lest what follows double a huge buffer.
        if !(self.has_room_for)(self.out.len() + more) || self.out.try_reserve(more + 64).is_err() {
            return Err(Error::new(ErrorClass::NoMemory, "failed to allocate memory"));
        }
        Ok(())
    }

    /// False for an unknown letter.
    fn directive(&mut self, letter: u8, flags: Flags) -> Result<bool, Error> {
        let Time { calendar, day, dialect, .. } = *self.time;
        let second = i64::from(self.time.second);
        let hour = second / 3600;
        match letter {
            b'Y' | b'C' | b'y' => self.year(self.date.year, letter, flags),
            b'G' => self.year(calendar.commercial(day).0, b'Y', flags),
            b'g' => self.year(calendar.commercial(day).0, b'y', flags),
            b'm' => self.number(self.date.month, 2, b'0', flags),
            b'd' => self.number(self.date.day, 2, b'0', flags),
            b'e' => self.number(self.date.day, 2, b' ', flags),
            b'j' => self.number(calendar.day_of_year(day), 3, b'0', flags),
            b'H' => self.number(hour, 2, b'0', flags),
            b'k' => self.number(hour, 2, b' ', flags),
            b'I' => self.number((hour + 11) % 12 + 1, 2, b'0', flags),
            b'l' => self.number((hour + 11) % 12 + 1, 2, b' ', flags),
            b'M' => self.number(second / 60 % 60, 2, b'0', flags),
            b'S' => self.number(second % 60, 2, b'0', flags),
            b'u' => self.number(day.rem_euclid(7) + 1, 1, b'0', flags),
            b'w' => self.number(weekday(day), 1, b'0', flags),
            b'U' => self.number(calendar.week_number(day, 0), 2, b'0', flags),
            b'W' => self.number(calendar.week_number(day, 1), 2, b'0', flags),
            b'V' => self.number(calendar.commercial(day).1, 2, b'0', flags),
            b's' => self.since_epoch(1, flags),
            b'Q' if dialect == Dialect::Date => self.since_epoch(1000, flags),
            b'L' => self.fraction(flags.width.unwrap_or(3))?,
            b'N' => self.fraction(flags.width.unwrap_or(9))?,
            b'z' => return Ok(self.offset(flags)),
            _ => return self.text(letter, flags),
        }
        Ok(true)
    }

    fn text(&mut self, letter: u8, flags: Flags) -> Result<bool, Error> {
        let start = self.out.len();
        let day = DAY_NAMES[weekday(self.time.day) as usize].as_bytes();
        let month = MONTH_NAMES[self.date.month as usize - 1].as_bytes();
        let is_morning = self.time.second < 43_200;
        let expansion = shorthand(letter, self.time.dialect);
        match letter {
            b'A' => self.out.extend(day),
            b'a' => self.out.extend(&day[..3]),
            b'B' => self.out.extend(month),
            b'b' | b'h' => self.out.extend(&month[..3]),
            b'p' => self.out.extend(if is_morning { b"AM" } else { b"PM" }),
            b'P' => self.out.extend(if is_morning { b"am" } else { b"pm" }),
            b'Z' if self.time.zone.is_empty() => return Ok(true),
            b'Z' => self.out.extend(self.time.zone),
            b'n' => self.out.push(b'\n'),
            b't' => self.out.push(b'\t'),
            b'%' => self.out.push(b'%'),
            _ => match expansion {
                Some(format) => self.write(format.as_bytes())?,
                None => return Ok(false),
            },
        }
        if flags.change_case && matches!(letter, b'p' | b'Z') {
            self.out[start..].make_ascii_lowercase();
        } else if flags.upper || (flags.change_case && expansion.is_none()) {
            self.out[start..].make_ascii_uppercase();
        }
        let always_pads = expansion.is_some() && self.time.dialect == Dialect::Time;
        if let Some(width) = flags.width.filter(|_| !flags.unpadded || always_pads) {
            pad(start, width, flags.padding.unwrap_or(b' '), self.out);
        }
        Ok(true)
    }

    #[inline]
    fn number(&mut self, value: i64, width: usize, padding: u8, flags: Flags) {
        let mut buffer = [0; 20];
        self.digits(value < 0, decimal(value.unsigned_abs(), &mut buffer), width, padding, flags);
    }

    fn big_number(&mut self, value: &BigInt, width: usize, flags: Flags) {
        self.digits(value.is_negative(), value.magnitude().to_string().as_bytes(), width, b'0', flags);
    }

    /// `width` and `padding` hold unless the flags say otherwise.
    #[inline]
    fn digits(&mut self, is_negative: bool, digits: &[u8], width: usize, padding: u8, flags: Flags) {
        let width = if flags.unpadded { 0 } else { flags.width.unwrap_or(width) };
        write_signed(is_negative.then_some(b'-'), digits, width, flags.padding.unwrap_or(padding), self.out);
    }

    /// The whole year for `Y`, its century for `C`, and the rest for `y`.
    fn year(&mut self, year: i64, letter: u8, flags: Flags) {
        let Some(cycles) = &self.time.cycles else {
            return match letter {
                b'Y' => self.number(year, if year < 0 { 5 } else { 4 }, b'0', flags),
                b'C' => self.number(year.div_euclid(100), 2, b'0', flags),
                _ => self.number(year.rem_euclid(100), 2, b'0', flags),
            };
        };
        let year = cycles * self.time.calendar.cycle_years(self.time.day) + year;
        match letter {
            b'Y' => self.big_number(&year, 4, flags),
            b'C' => self.big_number(&year.div_floor(&100.into()), 2, flags),
            _ => self.big_number(&year.mod_floor(&100.into()), 2, flags),
        }
    }

    /// The time since 1970, in units of which a second has `per_second`.
    fn since_epoch(&mut self, per_second: u32, flags: Flags) {
        let time = self.time;
        let seconds = i128::from(time.day - UNIX_EPOCH) * 86_400 + i128::from(time.second as i32 - time.utc_offset);
        let units = seconds * i128::from(per_second) + i128::from(time.nanosecond / (1_000_000_000 / per_second));
        match (&time.cycles, i64::try_from(units)) {
            (None, Ok(units)) => self.number(units, 1, b'0', flags),
            (None, Err(_)) => self.big_number(&units.into(), 1, flags),
            (Some(cycles), _) => self.big_number(&(cycles * (CYCLE_DAYS * 86_400) * per_second + units), 1, flags),
        }
    }

    fn fraction(&mut self, digits: usize) -> Result<(), Error> {
        const STEP: usize = 18;
        let (end, mut buffer) = (self.out.len() + digits, [0; 20]);
        write_signed(None, decimal(self.time.nanosecond.into(), &mut buffer), 9, b'0', self.out);
        if let Some((numerator, denominator)) = &self.time.finer {
            let mut rest = numerator.clone();
            while self.out.len() < end && !rest.is_zero() {
                self.reserve(0)?;
                let (quotient, remainder) = (rest * 10u64.pow(STEP as u32)).div_rem(denominator);
                write_signed(None, decimal(quotient.to_u64().unwrap_or(0), &mut buffer), STEP, b'0', self.out);
                rest = remainder;
            }
        }
        self.out.resize(end, b'0');
        Ok(())
    }

    /// False if there are too many colons.
    fn offset(&mut self, flags: Flags) -> bool {
        let offset = self.time.utc_offset.unsigned_abs();
        let (hours, minutes, seconds) = (offset / 3600, offset / 60 % 60, offset % 60);
        let digit = |number: u32| b'0' + number as u8;
        let longest = [b':', digit(minutes / 10), digit(minutes % 10), b':', digit(seconds / 10), digit(seconds % 10)];
        let tail = match flags.colons {
            0 => &longest[1..3],
            3 if minutes == 0 && seconds == 0 => &[],
            1 | 3 if flags.colons == 1 || seconds == 0 => &longest[..3],
            2 | 3 => &longest[..],
            _ => return false,
        };
        // `%-z` of UTC is RFC 3339's "-0000", for an unknown local offset.
        let is_unknown = flags.unpadded && self.time.is_utc;
        let sign = if self.time.utc_offset < 0 || is_unknown { b'-' } else { b'+' };
        let least = if flags.unpadded && self.time.dialect == Dialect::Date { 2 } else { 3 };
        let width = flags.width.unwrap_or(0).saturating_sub(tail.len()).max(least);
        write_signed(Some(sign), decimal(hours.into(), &mut [0; 20]), width, flags.padding.unwrap_or(b'0'), self.out);
        self.out.extend_from_slice(tail);
        true
    }
}

/// Pads what follows `start` to `width`, on the left.
fn pad(start: usize, width: usize, padding: u8, out: &mut Vec<u8>) {
    let missing = width.saturating_sub(out.len() - start);
    out.resize(out.len() + missing, padding);
    out[start..].rotate_right(missing);
}

#[inline]
fn decimal(mut number: u64, buffer: &mut [u8; 20]) -> &[u8] {
    let mut start = buffer.len();
    loop {
        start -= 1;
        buffer[start] = b'0' + (number % 10) as u8;
        number /= 10;
        if number == 0 {
            return &buffer[start..];
        }
    }
}

/// Zeros go after the sign, and spaces before it.
#[inline]
fn write_signed(sign: Option<u8>, digits: &[u8], width: usize, padding: u8, out: &mut Vec<u8>) {
    let fill = std::iter::repeat_n(padding, width.saturating_sub(digits.len() + usize::from(sign.is_some())));
    if padding == b'0' {
        out.extend(sign.into_iter().chain(fill));
    } else {
        out.extend(fill.chain(sign));
    }
    digits.iter().for_each(|&digit| out.push(digit));
}
