//! From Ruby values to serde's data model.

use lazuli_interp::{Core, Encoding, Value as Raw};
use serde::de::value::{MapAccessDeserializer, SeqDeserializer};
use serde::de::{DeserializeSeed, Deserializer, Error as _, IntoDeserializer, MapAccess, SeqAccess, Visitor};

use super::{Fault, Step};
use crate::{Bytes, FromRuby, Value, Vm};

const MOST_LEVELS: u32 = 128;

/// What a value may well take on the host's side, beyond its text.
const NODE_BYTES: usize = 24;

pub(super) struct Reader<'a> {
    vm: &'a Vm,
    value: Value,
    level: u32,
}

impl<'a> Reader<'a> {
    pub(super) fn new(vm: &'a Vm, value: Value) -> Reader<'a> {
        Reader { vm, value, level: 0 }
    }

    fn inner(&self, value: Value) -> Reader<'a> {
        Reader { vm: self.vm, value, level: self.level + 1 }
    }

    fn read<T: FromRuby>(&self) -> Result<T, Fault> {
        Ok(T::from_ruby(self.value.clone(), self.vm)?)
    }

    /// To be called once for each value, since a type can recurse without end on data that does.
    fn visit(&self) -> Result<Raw, Fault> {
        if self.level > MOST_LEVELS {
            return Err(Fault { path: None, ..Fault::custom("the data is nested too deeply") });
        }
        self.vm.charge(NODE_BYTES)?;
        Ok(self.vm.enter(|_| Ok(self.vm.raw(&self.value)?))?)
    }

    fn is_a(&self, raw: Raw, class: &str) -> bool {
        let cx = self.vm.cx();
        cx.find_builtin_class(class).is_some_and(|class| cx.is_a(raw, class))
    }

    /// Calls the core library's method of that name, whatever a script has defined.
    fn ask(&self, name: &str, argument: Option<Raw>) -> Result<Reader<'a>, Fault> {
        let answer = self.vm.enter(|cx| {
            let answer = cx.call_original(self.vm.raw(&self.value)?, name, argument.as_slice())?;
            Ok(self.vm.wrap(answer))
        });
        Ok(Reader { value: answer?, ..*self })
    }

    fn entries(&self) -> Result<Entries<'a>, Fault> {
        let pairs = self.vm.pairs(&self.value)?.into_iter();
        Ok(Entries { pairs, next: None, hash: Reader { value: self.value.clone(), ..*self } })
    }

    fn visit_elements<'de, V: Visitor<'de>>(&self, visitor: V) -> Result<V::Value, Fault> {
        let mut elements = Elements(self.vm.elements(&self.value)?.map(|it| self.inner(it)).enumerate());
        let result = visitor.visit_seq(&mut elements)?;
        match elements.0.len() {
            0 => Ok(result),
            left => Err(Fault::custom(format!("too many elements, by {left}"))),
        }
    }

    /// For what is none of Ruby's plain data.
    fn visit_object<'de, V: Visitor<'de>>(&self, raw: Raw, visitor: V) -> Result<V::Value, Fault> {
        if self.vm.cx().is_a(raw, Core::Struct) || self.vm.cx().is_a(raw, Core::Data) {
            visitor.visit_map(self.ask("to_h", None)?.entries()?)
        } else if self.is_a(raw, "Set") {
            self.ask("to_a", None)?.visit_elements(visitor)
        } else if self.is_a(raw, "Time") {
            let digits = if self.ask("nsec", None)?.read::<u32>()? == 0 { 0 } else { 9 };
            visitor.visit_string(self.ask("xmlschema", Some(Raw::fixnum(digits)))?.read()?)
        } else if self.is_a(raw, "BigDecimal") {
            visitor.visit_string(self.vm.call(&self.value, "to_s", "F")?)
        } else {
            Err(self.vm.wrong_type(raw, "plain data").into())
        }
    }
}

struct Elements<I>(I);

impl<'de, 'a, I: ExactSizeIterator<Item = (usize, Reader<'a>)>> SeqAccess<'de> for Elements<I> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        let Some((index, element)) = self.0.next() else { return Ok(None) };
        seed.deserialize(element).map(Some).map_err(|fault| fault.at(|| Step::Index(index)))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.0.len())
    }
}

struct Entries<'a> {
    hash: Reader<'a>,
    pairs: std::vec::IntoIter<(Value, Value)>,
    /// The pair whose key has been read.
    next: Option<(Value, Value)>,
}

impl<'de> MapAccess<'de> for Entries<'_> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        self.next = self.pairs.next();
        self.next.as_ref().map(|(key, _)| seed.deserialize(self.hash.inner(key.clone()))).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        let (key, value) = self.next.take().ok_or_else(|| Fault::custom("a value was asked for before its key"))?;
        seed.deserialize(self.hash.inner(value)).map_err(|fault| fault.at(|| Step::key(self.hash.vm, &key)))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.pairs.len())
    }
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.visit()? {
            Raw::NIL => visitor.visit_unit(),
            raw @ (Raw::TRUE | Raw::FALSE) => visitor.visit_bool(raw.is_truthy()),
            raw if raw.is_integer() => match (self.read::<i128>(), raw.as_fixnum()) {
                (_, Some(small)) => visitor.visit_i64(small),
                (Ok(wide), _) if let Ok(number) = i64::try_from(wide) => visitor.visit_i64(number),
                (Ok(wide), _) if let Ok(number) = u64::try_from(wide) => visitor.visit_u64(number),
                (Ok(wide), _) => visitor.visit_i128(wide),
                (Err(_), _) => visitor.visit_u128(self.read()?),
            },
            raw if let Some(number) = raw.as_float() => visitor.visit_f64(number),
            raw if raw.as_str().is_some_and(|it| it.encoding() == Encoding::BINARY && !it.is_ascii()) => {
                visitor.visit_byte_buf(self.read::<Bytes>()?.0)
            }
            raw if raw.as_str().is_some() || raw.as_symbol().is_some() => visitor.visit_string(self.read()?),
            raw if raw.as_array().is_some() => self.visit_elements(visitor),
            raw if raw.as_hash().is_some() => visitor.visit_map(self.entries()?),
            raw => self.visit_object(raw, visitor),
        }
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_f64(visitor)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let raw = self.vm.raw(&self.value)?;
        let is_decimal = raw.is_cell() && self.is_a(raw, "BigDecimal");
        if is_decimal {
            visitor.visit_f64(self.vm.call(&self.value, "to_f", ())?)
        } else {
            self.deserialize_any(visitor)
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(self, name: &str, _: &[&str], visitor: V) -> Result<V::Value, Fault> {
        if name != "SystemTime" || !self.is_a(self.vm.raw(&self.value)?, "Time") {
            return self.deserialize_any(visitor);
        }
        let parts: [i64; 2] = [self.ask("to_i", None)?.read()?, self.ask("nsec", None)?.read()?];
        SeqDeserializer::new(parts.into_iter()).deserialize_any(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        if self.visit()?.is_nil() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Fault> {
        match self.visit()?.as_hash().map(|hash| hash.len()) {
            Some(1) => visitor.visit_enum(MapAccessDeserializer::new(self.entries()?)),
            Some(_) => Err(Fault::custom("expected a Hash of one entry")),
            None => visitor.visit_enum(self.read::<String>()?.into_deserializer()),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 char str string bytes byte_buf unit unit_struct seq tuple
        tuple_struct map identifier
    }
}
