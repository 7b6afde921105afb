//! Each recorded operation, written as the VM's builtin would be.

use std::ops::ControlFlow;

use lazuli_text::big::BigInt;
use lazuli_text::case::Mapping;
use lazuli_text::parse::{Complex, Integer, Radix, Rational, Real};
use lazuli_text::sprintf::{Argument, Conversion, Parser, Piece};
use lazuli_text::transcode::{Converter, Newline, Options, Xml};
use lazuli_text::*;
use num_integer::Integer as _;
use num_traits::ToPrimitive;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn word(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}

fn lengths<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    format!("{:?}", parts.into_iter().map(<[u8]>::len).collect::<Vec<_>>())
}

pub fn answer(fields: &[Vec<u8>]) -> Result<Vec<u8>> {
    let [operation, a, b, c, d] = std::array::from_fn(|index| fields.get(index).map_or(&[][..], Vec::as_slice));
    let encoding = Encoding::find(b).unwrap_or(Encoding::UTF_8);
    let set = || -> Result<_> {
        let mut set = tr::CharSet::all();
        fields[3..].iter().try_for_each(|selector| set.intersect(selector, encoding))?;
        Ok(set)
    };
    let map_case = |mapping| {
        let options: Vec<_> = word(c).split_whitespace().map(str::as_bytes).collect();
        let (mapping, rules) = case::parse_options(mapping, &options)?;
        case::map(a, encoding, mapping, rules)
    };
    let radix = || Radix::new(word(b).parse().unwrap());
    Ok(match word(operation) {
        "chars" => {
            let is_valid = encoding.validity(a) != Validity::Broken;
            format!("{is_valid} {}", lengths(encoding.chars(a).map(|(unit, _)| unit))).into()
        }
        "graphemes" => lengths(unicode::graphemes(a, encoding)).into(),
        "inspect" => inspect_string(a, encoding, Encoding::UTF_8),
        "dump" => dump::dump(a, encoding),
        "undump" => dump::undump(a, encoding)?.0,
        "succ" => succ::succ(a, encoding),
        "scrub" => scrub::scrub(a, encoding, &scrub::default_replacement(encoding)),
        "symbol" => is_plain_symbol(a, encoding).to_string().into(),
        "upcase" => map_case(Mapping::Upcase)?,
        "downcase" => map_case(Mapping::Downcase)?,
        "capitalize" => map_case(Mapping::Capitalize)?,
        "swapcase" => map_case(Mapping::Swapcase)?,
        "normalize" => unicode::normalize(a, encoding, unicode::Form::find(c).unwrap())?,
        "casecmp" => (case::compare(a, c, encoding) as i8).to_string().into(),
        "count" => set()?.count(a, encoding)?.to_string().into(),
        "delete" => set()?.delete(a, encoding)?,
        "squeeze" => set()?.squeeze(a, encoding)?,
        "tr" | "tr_s" => tr::translate(a, encoding, c, d, operation == b"tr_s")?,
        "encode" => encode(a, encoding, Encoding::find(c).unwrap(), word(d))?,
        "to_i" => integer(parse::to_i(a, radix()?, Pace::UNSTOPPABLE)).into(),
        "Integer" => parse::strict_integer(a, radix()?, Pace::UNSTOPPABLE).map(integer).unwrap_or_default().into(),
        "to_f" => float_to_s(parse::to_f(a)).into(),
        "Float" => parse::strict_float(a).map(float_to_s).unwrap_or_default().into(),
        "to_r" => rational(parse::to_r(a, Pace::UNSTOPPABLE))?.into(),
        "Rational" => parse::strict_rational(a, Pace::UNSTOPPABLE)
            .and_then(|value| rational(value).ok())
            .unwrap_or_default()
            .into(),
        "to_c" => complex(parse::to_c(a, Pace::UNSTOPPABLE))?.into(),
        "Complex" => parse::strict_complex(a, Pace::UNSTOPPABLE).map(complex).transpose()?.unwrap_or_default().into(),
        "sprintf" => format(a, &word(b).split_whitespace().collect::<Vec<_>>())?,
        "pack" => {
            let mut out = Vec::new();
            let elements = b.split(|&byte| byte == b',').filter(|element| !element.is_empty()).rev().collect();
            pack::pack(a, &mut Elements(elements), &mut out)?;
            out
        }
        "unpack" => unpack(a, b)?.into(),
        "strftime" => format_time(a, word(b))?,
        other => panic!("unknown operation {other}"),
    })
}

fn encode(mut bytes: &[u8], from: Encoding, to: Encoding, words: &str) -> Result<Vec<u8>> {
    let options = Options {
        replace_invalid: words.contains("invalid"),
        replace_undefined: words.contains("undef"),
        replacement: None,
        refers_to_undefined: false,
        newline: words
            .contains("crlf")
            .then_some(Newline::Crlf)
            .or(words.contains("universal").then_some(Newline::Universal)),
        xml: words.contains("text").then_some(Xml::Text).or(words.contains("attr").then_some(Xml::Attribute)),
    };
    let mut out = Vec::new();
    let mut converter = Converter::new(from, to, options).ok_or("no converter")?;
    converter.convert(&mut bytes, &mut out, false).map_err(|failure| failure.message())?;
    Ok(out)
}

fn integer(value: Integer) -> String {
    match value {
        Integer::Small(small) => small.to_string(),
        Integer::Big(big) => big.to_string(),
    }
}

fn rational(Rational { numerator, denominator, exponent }: Rational) -> Result<String> {
    if denominator.is_zero() {
        return Err("divided by 0".into());
    }
    let power = |exponent: i64| BigInt::from(10).pow(exponent.max(0) as usize);
    let (numerator, denominator) = (numerator * power(exponent), denominator * power(-exponent));
    let common = numerator.gcd(&denominator);
    Ok(format!("{}/{}", numerator / &common, denominator / &common))
}

fn complex(value: Complex) -> Result<String> {
    let real = |part| match part {
        Real::Integer(value) => Ok(integer(value)),
        Real::Float(value) => Ok(float_to_s(value)),
        Real::Rational(value) => rational(value),
    };
    let (Complex::Rectangular(first, second) | Complex::Polar(first, second)) = value;
    Ok(format!("{} {}", real(first)?, real(second)?))
}

fn format(template: &[u8], arguments: &[&str]) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    let argument = |index: usize| arguments.get(index).ok_or("too few arguments");
    for piece in Parser::new(template) {
        let directive = match piece? {
            Piece::Directive(directive) => directive,
            Piece::Text(text) => {
                out.extend(text);
                continue;
            }
        };
        let mut spec = directive.spec;
        if let Some(index) = directive.width_from {
            spec.set_width(argument(index)?.parse()?)?;
        }
        if let Some(index) = directive.precision_from {
            spec.set_precision(argument(index)?.parse()?);
        }
        let Argument::Index(index) = directive.value else { return Err("one hash required".into()) };
        let value = argument(index)?;
        match (directive.conversion, value.parse::<BigInt>()) {
            (Conversion::Integer, Ok(big)) => match big.to_i64() {
                Some(small) => spec.write_integer(small, &mut out),
                None => spec.write_big_integer(&big, Pace::UNSTOPPABLE, &mut out),
            },
            (Conversion::Fixed, Ok(big)) => spec.write_rational(&big, &1.into(), Pace::UNSTOPPABLE, &mut out),
            (Conversion::Fixed | Conversion::Float, _) => spec.write_float(value.parse()?, &mut out),
            _ => spec.write_text(value.as_bytes(), Encoding::UTF_8, Validity::Unknown, &mut out),
        }
    }
    Ok(out)
}

/// The elements left to pack, last first. A string starts with `=`.
struct Elements<'a>(Vec<&'a [u8]>);

impl Elements<'_> {
    fn next(&mut self) -> Result<&[u8]> {
        Ok(self.0.pop().ok_or("too few arguments")?)
    }
}

impl pack::Source for Elements<'_> {
    type Error = Box<dyn std::error::Error>;

    fn remaining(&self) -> usize {
        self.0.len()
    }
    fn wrapping_integer(&mut self) -> Result<u64> {
        Ok(word(self.next()?).parse::<i128>()? as u64)
    }
    fn small_integer(&mut self) -> Result<i64> {
        Ok(word(self.next()?).parse()?)
    }
    fn big_integer(&mut self) -> Result<BigInt> {
        Ok(word(self.next()?).parse()?)
    }
    fn float(&mut self) -> Result<f64> {
        Ok(word(self.next()?).parse()?)
    }
    fn bytes(&mut self, _: u8) -> Result<&[u8]> {
        Ok(&self.next()?[1..])
    }
    fn pointer(&mut self, _: Option<usize>) -> Result<usize> {
        Ok(0)
    }
}

fn unpack(template: &[u8], bytes: &[u8]) -> Result<String> {
    let mut words = Vec::new();
    let _ = pack::unpack(template, bytes, 0, |item| {
        words.push(match item {
            pack::Item::Integer(value) => integer(value),
            pack::Item::Float(value) => float_to_s(value),
            pack::Item::String(text, _) => word(&dump::dump(&text, Encoding::BINARY)).into(),
            pack::Item::Missing(count) => vec!["nil"; count].join(" "),
            pack::Item::Pointer(..) => "nil".into(),
        });
        ControlFlow::<()>::Continue(())
    })?;
    Ok(words.join(" "))
}

fn format_time(template: &[u8], fields: &str) -> Result<Vec<u8>> {
    let fields: Vec<i64> = fields.split(' ').map(|field| field.parse().unwrap()).collect();
    let (calendar, utc_offset) = (lazuli_text::calendar::Calendar::GREGORIAN, fields[6] as i32);
    let time = strftime::Time {
        dialect: strftime::Dialect::Time,
        calendar,
        day: calendar.day_number(fields[0], fields[1], fields[2]),
        cycles: None,
        second: (fields[3] * 3600 + fields[4] * 60 + fields[5]) as u32,
        nanosecond: 123_456_789,
        finer: None,
        utc_offset,
        is_utc: utc_offset == 0,
        zone: if utc_offset == 0 { b"UTC" } else { b"" },
    };
    let mut out = Vec::new();
    strftime::strftime(template, &time, &mut |_| true, &mut out)?;
    Ok(out)
}
