//! Reading the text that `Time.new` takes, such as `2024-02-29 12:30:45.5 +01:00`.

use lazuli_interp::{Array, Core, Cx, Result, Str, Thrown, Value, methods, raise};
use lazuli_text::big::BigInt;

use crate::numeric::exact;

struct Reader<'a> {
    text: &'a [u8],
    at: usize,
}

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

fn invalid(cx: &mut Cx, complaint: &str, text: &[u8]) -> Thrown {
    cx.error(Core::ArgumentError, [complaint.as_bytes(), text].concat())
}

/// For the digits after a second's point. Only more than nine make a Rational.
fn nanoseconds(cx: &mut Cx, digits: &[u8]) -> Result<Value> {
    let (whole, finer) = digits.split_at(digits.len().min(9));
    let padded = whole.iter().chain([&b'0'; 9]).take(9);
    let whole = Value::fixnum(padded.fold(0, |number, digit| 10 * number + i64::from(digit - b'0')));
    if finer.is_empty() {
        return Ok(whole);
    }
    let fraction = exact::from_decimals(cx, finer);
    cx.check_pace()?;
    exact::add(cx, whole, fraction)
}

impl<'a> Reader<'a> {
    fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.text.get(self.at) == Some(&byte);
        self.at += usize::from(is_next);
        is_next
    }

    fn run(&mut self, belongs: impl Fn(u8) -> bool) -> &'a [u8] {
        let start = self.at;
        self.at += self.text[start..].iter().take_while(|&&byte| belongs(byte)).count();
        &self.text[start..self.at]
    }

    fn digits(&mut self) -> &'a [u8] {
        self.run(|byte| byte.is_ascii_digit())
    }

    /// The field after a separator that has just been read.
    fn two_digits(&mut self, cx: &mut Cx, name: &str) -> Result<Value> {
        let start = self.at - 1;
        if let digits @ [_, _] = self.digits() {
            return Ok(exact::from_digits(cx, digits));
        }
        let place = if name == "hour" { String::new() } else { format!(" after '{}'", char::from(self.text[start])) };
        let shown = &self.text[start..self.text.len().min(start + 11)];
        Err(invalid(cx, &format!("two digits {name} is expected{place}: "), shown))
    }

    /// What has been read from `start`, and one more byte.
    fn so_far(&self, start: usize) -> &'a [u8] {
        &self.text[start..self.text.len().min(self.at + 1)]
    }

    /// The hour, the minute, the second and the exact nanoseconds. Of the fraction, `precision` digits count.
    fn clock(&mut self, cx: &mut Cx, precision: usize) -> Result<[Value; 4]> {
        let start = self.at;
        let mut fields = [self.two_digits(cx, "hour")?, Value::NIL, Value::NIL, Value::fixnum(0)];
        for (index, previous, name) in [(1, "hour", "min"), (2, "min", "sec")] {
            if self.text.get(self.at) == Some(&b'.') {
                return Err(invalid(cx, &format!("fraction {previous} is not supported: "), self.so_far(start)));
            }
            if !self.eat(b':') {
                return Err(invalid(cx, &format!("missing {name} part: "), self.so_far(start)));
            }
            fields[index] = self.two_digits(cx, name)?;
        }
        if self.eat(b'.') {
            let digits = self.digits();
            if digits.is_empty() {
                return Err(invalid(cx, "subsecond expected after dot: ", self.so_far(start)));
            }
            fields[3] = nanoseconds(cx, &digits[..digits.len().min(precision)])?;
        }
        Ok(fields)
    }
}

#[methods("Time")]
impl Stamps {
    /// The fields from the year to the nanoseconds, and then the zone. Those that are left out are nil.
    #[method(primitive)]
    fn read_stamp(cx: &mut Cx, _: Value, stamp: Str, precision: Value) -> Result<Array> {
        if !stamp.encoding().is_ascii_compatible() {
            raise!(cx, ArgumentError, "time string should have ASCII compatible encoding");
        }
        let precision = precision.non_nil().map_or(Ok(-1), |it| cx.to_i64(it))?;
        let text = stamp.snapshot(cx);
        let mut reader = Reader { text: &text, at: 0 };
        let is_negative = reader.eat(b'-');
        let signed = usize::from(is_negative || reader.eat(b'+'));
        let year = reader.digits();
        let is_short = usize::from(is_negative) + year.len() < 4;
        if year.is_empty() || text.last().is_some_and(|&byte| is_space(byte)) || is_short && reader.at == text.len() {
            raise!(cx, ArgumentError, "can't parse: {}", cx.inspect(stamp.value())?.lossy());
        }
        if is_short {
            return Err(invalid(cx, "year must be 4 or more digits: ", &text[..signed + year.len()]));
        }
        let mut fields = [Value::NIL; 8];
        fields[0] = exact::from_digits(cx, year);
        cx.check_pace()?;
        if is_negative {
            fields[0] = cx.big_integer(BigInt::ZERO - exact::to_big(fields[0]));
        }
        if reader.eat(b'-') {
            fields[1] = reader.two_digits(cx, "mon")?;
            if reader.eat(b'-') {
                fields[2] = reader.two_digits(cx, "mday")?;
                if matches!(text[reader.at..], [gap, b'0'..=b'9', ..] if gap == b'T' || is_space(gap)) {
                    reader.at += 1;
                    let clock = reader.clock(cx, usize::try_from(precision).unwrap_or(usize::MAX))?;
                    fields[3..7].copy_from_slice(&clock);
                }
            }
        }
        reader.run(is_space);
        let zone = reader.run(|byte| !is_space(byte));
        reader.run(is_space);
        if reader.at < text.len() {
            return Err(invalid(cx, "can't parse at: ", &text[reader.at..]));
        }
        if !zone.is_empty() {
            fields[7] = cx.string_in(zone, stamp.encoding()).value();
        } else if !fields[1].is_nil() && fields[3].is_nil() {
            raise!(cx, ArgumentError, "no time information");
        }
        Ok(cx.array(&fields))
    }

    /// The seconds of a sign and up to three pairs of digits, with colons between all of them or none.
    #[method(primitive, pure)]
    fn read_offset(cx: &Cx, _: Value, text: Value) -> Option<i64> {
        let [sign @ (b'+' | b'-'), rest @ ..] = text.as_str()?.as_bytes(cx) else { return None };
        let pairs = match *rest {
            [a, b] => [[a, b], *b"00", *b"00"],
            [a, b, c, d] | [a, b, b':', c, d] => [[a, b], [c, d], *b"00"],
            [a, b, c, d, e, f] | [a, b, b':', c, d, b':', e, f] => [[a, b], [c, d], [e, f]],
            _ => return None,
        };
        pairs.as_flattened().iter().all(u8::is_ascii_digit).then_some(())?;
        let [hours, minutes, seconds] = pairs.map(|[tens, ones]| i64::from(10 * (tens - b'0') + (ones - b'0')));
        let offset = 3600 * hours + 60 * minutes + seconds;
        (minutes < 60 && seconds < 60).then_some(if *sign == b'-' { -offset } else { offset })
    }
}
