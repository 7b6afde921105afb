//! From Ruby values to serde's data model.

use lazuli_interp::{Encoding, Value as Raw};
use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, Error as _, IntoDeserializer, Visitor};

use super::Fault;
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
            return Err(Fault::custom("the data is nested too deeply"));
        }
        self.vm.charge(NODE_BYTES)?;
        Ok(self.vm.enter(|_| Ok(self.vm.raw(&self.value)?))?)
    }

    fn entries<'de>(&self) -> Result<MapDeserializer<'de, impl Iterator<Item = (Self, Self)>, Fault>, Fault> {
        let pairs = self.vm.pairs(&self.value)?.into_iter();
        Ok(MapDeserializer::new(pairs.map(|(key, value)| (self.inner(key), self.inner(value)))))
    }
}

impl IntoDeserializer<'_, Fault> for Reader<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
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
            raw if raw.as_array().is_some() => {
                SeqDeserializer::new(self.vm.elements(&self.value)?.map(|it| self.inner(it))).deserialize_any(visitor)
            }
            raw if raw.as_hash().is_some() => self.entries()?.deserialize_any(visitor),
            raw => Err(self.vm.wrong_type(raw, "plain data").into()),
        }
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
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit unit_struct seq tuple
        tuple_struct map struct identifier
    }
}
