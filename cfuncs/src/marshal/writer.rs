//! Writing numbers, symbols, variables and links.

use lazuli_interp::{Array, Cx, Encoding, Result, Str, Sym, Value};
use lazuli_text::big::{BigInt, Magnitude, Sign};
use rustc_hash::FxHashMap;

use super::{VERSION, tag};

const CHECK_INTERVAL: usize = 256 << 10;

pub struct Writer<'a> {
    pub cx: &'a mut Cx,
    out: Vec<u8>,
    /// The length of `out` at which the limits are looked at again.
    next_check: usize,
    /// The index of each Symbol that has been written.
    symbols: lazuli_interp::Hash,
    /// What links can refer to, in order. It also keeps the keys of `links` alive.
    written: Array,
    links: FxHashMap<u64, usize>,
    /// The objects whose `_dump` is being written, to which there can be no link yet. The stack keeps them alive.
    pub unfinished: Vec<Value>,
}

/// The shortest digits, with an exponent where plain notation would need padding.
fn float_text(number: f64) -> String {
    if !number.is_finite() || number == 0.0 {
        return number.to_string().to_lowercase();
    }
    let scientific = format!("{number:e}");
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or_default();
    let digits = mantissa.bytes().filter(u8::is_ascii_digit).count() as i32;
    if (-4..digits).contains(&exponent.parse().unwrap_or(0)) { number.to_string() } else { scientific }
}

pub fn needs_label(encoding: Encoding) -> bool {
    encoding != Encoding::BINARY
}

impl<'a> Writer<'a> {
    pub fn new(cx: &'a mut Cx) -> Self {
        let (symbols, written) = (cx.hash(), cx.array(&[]));
        Writer {
            cx,
            out: VERSION.into(),
            next_check: CHECK_INTERVAL,
            symbols,
            written,
            links: FxHashMap::default(),
            unfinished: Vec::new(),
        }
    }

    pub fn finish(mut self) -> Result<Vec<u8>> {
        self.check_size().map(|()| self.out)
    }

    /// Strings that share their bytes make a dump that is far larger than its objects.
    #[inline]
    pub fn check_size(&mut self) -> Result<()> {
        if self.out.len() < self.next_check {
            return Ok(());
        }
        self.next_check = self.out.len() + CHECK_INTERVAL.max(self.out.len() / 16);
        self.cx.check_halt()?;
        self.cx.check_allocation(self.out.len())
    }

    pub fn byte(&mut self, byte: u8) {
        self.out.push(byte);
    }

    pub fn number(&mut self, number: i64) {
        match number {
            0 => self.byte(0),
            1..123 => self.byte(number as u8 + 5),
            -123..0 => self.byte((number - 5) as u8),
            _ => {
                let len = 8 - (if number < 0 { !number } else { number }).leading_zeros() as i64 / 8;
                self.byte((len * number.signum()) as u8);
                self.out.extend(&number.to_le_bytes()[..len as usize]);
            }
        }
    }

    pub fn count(&mut self, count: usize) {
        self.number(count as i64);
    }

    pub fn text(&mut self, text: Str) {
        self.count(text.len());
        self.out.extend_from_slice(text.as_bytes(self.cx));
    }

    pub fn float(&mut self, number: f64) {
        self.byte(tag::FLOAT);
        let text = float_text(number);
        self.count(text.len());
        self.out.extend_from_slice(text.as_bytes());
    }

    pub fn big_integer(&mut self, number: &BigInt) {
        let mut bytes = number.magnitude().to_le_bytes().into_vec();
        bytes.resize(bytes.len().next_multiple_of(2), 0);
        self.out.extend([tag::BIGNUM, if number.sign() == Sign::Negative { b'-' } else { b'+' }]);
        self.count(bytes.len() / 2);
        self.out.extend(bytes);
    }

    pub fn symbol(&mut self, name: Sym) -> Result<()> {
        if let Some(index) = self.symbols.get_immediate(self.cx, name.value()).and_then(Value::as_fixnum) {
            self.byte(tag::SYMBOL_LINK);
            self.count(index as usize);
            return Ok(());
        }
        self.symbols.append_immediate(self.cx, name.value(), Value::fixnum(self.symbols.len() as i64));
        let text = self.cx.symbol_string(name);
        self.name(tag::SYMBOL, text)
    }

    /// A symbol or the path of a module, with its encoding unless it is ASCII.
    pub fn name(&mut self, tag: u8, text: Str) -> Result<()> {
        let encoding = text.encoding();
        let is_labelled =
            needs_label(encoding) && !(text.as_bytes(self.cx).is_ascii() && encoding.is_ascii_compatible());
        self.out.extend(is_labelled.then_some(tag::WITH_VARIABLES));
        self.byte(tag);
        self.text(text);
        if is_labelled {
            self.count(1);
            self.encoding(encoding)?;
        }
        Ok(())
    }

    pub fn word(&mut self, word: &str) -> Result<()> {
        self.symbol(self.cx.intern(word))
    }

    /// The variable that names an encoding.
    pub fn encoding(&mut self, encoding: Encoding) -> Result<()> {
        if matches!(encoding, Encoding::UTF_8 | Encoding::US_ASCII) {
            self.word("E")?;
            return self.value(Value::bool(encoding == Encoding::UTF_8), -1);
        }
        self.word("encoding")?;
        self.value(self.cx.interned_string(encoding.name().as_bytes(), Encoding::BINARY).value(), -1)
    }

    /// Gives the next link number to `value`.
    pub fn remember(&mut self, value: Value) {
        self.links.insert(value.bits(), self.written.len());
        self.written.push(self.cx, value);
    }

    /// Writes a link if `value` has been written before.
    pub fn link(&mut self, value: Value) -> bool {
        let Some(&index) = self.links.get(&value.bits()) else { return false };
        self.byte(tag::LINK);
        self.count(index);
        true
    }
}
