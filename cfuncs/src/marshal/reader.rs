//! Reading numbers, symbols, variables and links.

use lazuli_interp::heap::ClassKey;
use lazuli_interp::{Array, Core, Cx, Encoding, Kind, Result, Str, Sym, Validity, Value, raise, sym};
use lazuli_text::big::{self, BigUint};
use rustc_hash::FxHashSet;

use super::{VERSION, tag};

pub enum Source<'a> {
    Bytes(&'a [u8]),
    /// Read no further than the value goes, since another may follow.
    Stream(Value),
}

pub struct Reader<'a> {
    pub cx: &'a mut Cx,
    source: Source<'a>,
    /// Called with each value once it is whole; what it returns stands in for the value.
    filter: Option<Value>,
    freezes: bool,
    /// Nil while one is being read.
    symbols: Array,
    /// What links can refer to, and which of those the filter is not shown, such as any still being read.
    objects: Array,
    unfiltered: FxHashSet<usize>,
}

impl<'a> Reader<'a> {
    pub fn new(cx: &'a mut Cx, source: Source<'a>, filter: Option<Value>, freezes: bool) -> Result<Self> {
        let (symbols, objects) = (cx.array(&[]), cx.array(&[]));
        let mut reader = Reader { cx, source, filter, freezes, symbols, objects, unfiltered: FxHashSet::default() };
        let [major, minor] = [reader.byte()?, reader.byte()?];
        if major != VERSION[0] || minor > VERSION[1] {
            let fault = format!("format version {}.{} required; {major}.{minor} given", VERSION[0], VERSION[1]);
            raise!(reader.cx, TypeError, "incompatible marshal file format (can't be read)\n\t{fault}");
        }
        Ok(reader)
    }

    pub fn byte(&mut self) -> Result<u8> {
        let Source::Stream(stream) = self.source else { return self.take(1, |_, bytes| bytes[0]) };
        let Some(byte) = self.cx.call(stream, "getbyte", &[])?.non_nil() else {
            raise!(self.cx, EOFError, "end of file reached");
        };
        Ok(self.cx.to_i64(byte)? as u8)
    }

    /// What `convert` makes of the next `len` bytes.
    fn take<T>(&mut self, len: usize, convert: impl FnOnce(&Cx, &[u8]) -> T) -> Result<T> {
        let taken = match &mut self.source {
            Source::Bytes(rest) => rest.split_off(..len),
            Source::Stream(_) if len == 0 => Some(&[][..]),
            Source::Stream(stream) => {
                let read = self.cx.call(*stream, "read", &[Value::fixnum(len as i64)])?.non_nil();
                let text = read.map(|it| self.cx.to_str(it)).transpose()?;
                text.filter(|text| text.len() == len).map(|text| text.as_bytes(self.cx))
            }
        };
        let Some(bytes) = taken else { raise!(self.cx, ArgumentError, "marshal data too short") };
        Ok(convert(self.cx, bytes))
    }

    pub fn number(&mut self) -> Result<i64> {
        Ok(match i64::from(self.byte()? as i8) {
            small @ 5.. => small - 5,
            small @ ..-4 => small + 5,
            len => {
                let mut bytes = [if len < 0 { 0xFF } else { 0 }; 8];
                for byte in &mut bytes[..len.unsigned_abs() as usize] {
                    *byte = self.byte()?;
                }
                i64::from_le_bytes(bytes)
            }
        })
    }

    pub fn count(&mut self) -> Result<usize> {
        usize::try_from(self.number()?).map_err(|_| self.cx.error(Core::ArgumentError, "negative size in marshal data"))
    }

    /// A binary String.
    pub fn text(&mut self) -> Result<Str> {
        let len = self.count()?;
        self.take(len, |cx, bytes| cx.string_in(bytes, Encoding::BINARY))
    }

    pub fn float(&mut self) -> Result<Value> {
        let number = match self.text()?.as_bytes(self.cx) {
            b"nan" => f64::NAN,
            b"inf" => f64::INFINITY,
            b"-inf" => f64::NEG_INFINITY,
            digits => lazuli_text::parse::to_f(digits),
        };
        Ok(self.cx.float(number))
    }

    pub fn big_integer(&mut self) -> Result<Value> {
        let is_negative = self.byte()? == b'-';
        let len = self.count()? * 2;
        self.take(len, |cx, bytes| cx.big_integer(big::with_sign(is_negative, BigUint::from_le_bytes(bytes))))
    }

    /// A symbol where nothing else may stand.
    pub fn symbol(&mut self) -> Result<Sym> {
        self.cx.check_stack()?;
        match self.byte()? {
            tag::SYMBOL => self.new_symbol(false),
            tag::SYMBOL_LINK => self.linked_symbol(),
            tag::WITH_VARIABLES if self.byte()? == tag::SYMBOL => self.new_symbol(true),
            other => raise!(self.cx, ArgumentError, "dump format error for symbol(0x{other:x})"),
        }
    }

    pub fn new_symbol(&mut self, has_variables: bool) -> Result<Sym> {
        let (text, index) = (self.text()?, self.symbols.len());
        self.symbols.push(self.cx, Value::NIL);
        if has_variables {
            self.text_variables(text)?;
        }
        if text.validity() == Validity::Broken {
            let shown = self.cx.inspect(text.value())?.lossy();
            raise!(self.cx, EncodingError, "invalid symbol in encoding {} :{shown}", text.encoding().name());
        }
        let name = self.cx.intern_in(text.as_bytes(self.cx), text.encoding());
        self.symbols.set(self.cx, index, name.value());
        Ok(name)
    }

    pub fn linked_symbol(&mut self) -> Result<Sym> {
        let index = self.number()? as usize;
        self.symbols
            .get(index)
            .and_then(Value::as_symbol)
            .ok_or_else(|| self.cx.error(Core::ArgumentError, "bad symbol"))
    }

    pub fn variables(&mut self, mut set: impl FnMut(&mut Cx, Sym, Value) -> Result<()>) -> Result<()> {
        for _ in 0..self.count()? {
            let (name, value) = (self.symbol()?, self.value()?);
            set(self.cx, name, value)?;
        }
        Ok(())
    }

    /// Reads the variables of a fresh String, which may name its encoding.
    pub fn text_variables(&mut self, text: Str) -> Result<()> {
        self.variables(|cx, name, value| {
            match cx.symbol_bytes(name) {
                b"E" => text.set_encoding(if value.is_truthy() { Encoding::UTF_8 } else { Encoding::US_ASCII }),
                b"encoding" => {
                    let name = cx.to_str(value)?;
                    let Some(encoding) = Encoding::find(name.as_bytes(cx)) else {
                        raise!(cx, ArgumentError, "encoding \"{}\" is not registered", name.lossy());
                    };
                    text.set_encoding(encoding);
                }
                _ => cx.init_ivar(text.value(), name, value),
            }
            Ok(())
        })
    }

    /// Takes the next link number for a value that is about to be read.
    pub fn begin(&mut self, value: Value) -> usize {
        self.objects.push(self.cx, value);
        self.hide_links_to(self.objects.len() - 1);
        self.objects.len() - 1
    }

    pub fn hide_links_to(&mut self, index: usize) {
        if self.filter.is_some() {
            self.unfiltered.insert(index);
        }
    }

    /// Ends what `begin` began, with the value as it turned out.
    pub fn end(&mut self, index: usize, mut value: Value) -> Result<Value> {
        if self.freezes && value.kind() != Kind::Class {
            let is_plain =
                |text: &Str| text.value().class_key() == ClassKey::STRING && self.cx.ivars(text.value()).is_empty();
            value = match value.as_str().filter(is_plain) {
                Some(text) => self.cx.interned_string(text.as_bytes(self.cx), text.encoding()).value(),
                None => self.cx.freeze(value),
            };
        }
        self.objects.set(self.cx, index, value);
        self.unfiltered.remove(&index);
        self.filtered(value)
    }

    pub fn filtered(&mut self, value: Value) -> Result<Value> {
        self.filter.map_or(Ok(value), |filter| self.cx.call(filter, sym::CALL, &[value]))
    }

    pub fn link(&mut self) -> Result<Value> {
        let index = self.number()? as usize;
        let Some(value) = self.objects.get(index) else {
            raise!(self.cx, ArgumentError, "dump format error (unlinked)")
        };
        if self.unfiltered.contains(&index) { Ok(value) } else { self.filtered(value) }
    }
}
