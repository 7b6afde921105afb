//! From serde's data model to Ruby values.

use serde::{Serialize, ser};

use super::{Fault, Step};
use crate::{Bytes, IntoRuby, Symbol, Value, Vm};

type Result<T = Value> = std::result::Result<T, Fault>;

#[derive(Clone, Copy)]
pub(super) struct Writer<'a>(pub &'a Vm);

/// An Array or a Hash in the making.
pub(super) struct Collection<'a> {
    writer: Writer<'a>,
    /// For a Hash, keys and values in turn.
    items: Vec<Value>,
    variant: Option<&'static str>,
}

impl<'a> Writer<'a> {
    fn write(self, data: impl IntoRuby) -> Result {
        Ok(data.into_ruby(self.0)?)
    }

    fn symbol(self, name: &str) -> Result {
        self.write(Symbol(name.into()))
    }

    fn tag(self, variant: Option<&str>, value: Value) -> Result {
        let Some(variant) = variant else { return Ok(value) };
        Ok(self.0.new_hash(vec![(self.symbol(variant)?, value)])?)
    }

    fn start(self, variant: Option<&'static str>) -> Result<Collection<'a>> {
        Ok(Collection { writer: self, items: Vec::new(), variant })
    }
}

impl Collection<'_> {
    fn push_element(&mut self, item: &(impl Serialize + ?Sized)) -> Result<()> {
        self.push(item, |items| Step::Index(items.len()))
    }

    /// Adds a key, or its value.
    fn push_to_hash(&mut self, item: &(impl Serialize + ?Sized)) -> Result<()> {
        let vm = self.writer.0;
        self.push(item, |items| Step::key(vm, items.as_chunks::<2>().1.first().unwrap_or(&Value::NIL)))
    }

    fn push(&mut self, item: &(impl Serialize + ?Sized), step: impl FnOnce(&[Value]) -> Step) -> Result<()> {
        let value =
            item.serialize(self.writer).map_err(|fault| fault.at(|| step(&self.items)).in_variant(self.variant))?;
        self.items.push(value);
        Ok(())
    }

    fn into_array(self) -> Result {
        self.writer.tag(self.variant, self.writer.write(self.items)?)
    }

    fn into_hash(self) -> Result {
        let pairs = self.items.as_chunks().0.iter().map(|[key, value]| (key.clone(), value.clone())).collect();
        self.writer.tag(self.variant, self.writer.0.new_hash(pairs)?)
    }
}

macro_rules! scalars {
    ($($method:ident $type:ty),*) => {$(
        fn $method(self, data: $type) -> Result {
            self.write(data)
        }
    )*};
}

impl<'a> ser::Serializer for Writer<'a> {
    type Ok = Value;
    type Error = Fault;
    type SerializeSeq = Collection<'a>;
    type SerializeTuple = Collection<'a>;
    type SerializeTupleStruct = Collection<'a>;
    type SerializeTupleVariant = Collection<'a>;
    type SerializeMap = Collection<'a>;
    type SerializeStruct = Collection<'a>;
    type SerializeStructVariant = Collection<'a>;

    scalars! {
        serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64, serialize_i128 i128,
        serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64, serialize_u128 u128,
        serialize_f32 f32, serialize_f64 f64, serialize_bool bool, serialize_char char, serialize_str &str
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result {
        self.write(Bytes(bytes.into()))
    }

    fn serialize_none(self) -> Result {
        Ok(Value::NIL)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, data: &T) -> Result {
        data.serialize(self)
    }

    fn serialize_unit(self) -> Result {
        Ok(Value::NIL)
    }

    fn serialize_unit_struct(self, _: &str) -> Result {
        Ok(Value::NIL)
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result {
        self.symbol(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, data: &T) -> Result {
        data.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, _: &str, _: u32, variant: &str, data: &T) -> Result {
        self.tag(Some(variant), data.serialize(self).map_err(|fault| fault.in_variant(Some(variant)))?)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Collection<'a>> {
        self.start(None)
    }

    fn serialize_tuple(self, _: usize) -> Result<Collection<'a>> {
        self.start(None)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Collection<'a>> {
        self.start(None)
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, variant: &'static str, _: usize) -> Result<Collection<'a>> {
        self.start(Some(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Collection<'a>> {
        self.start(None)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Collection<'a>> {
        self.start(None)
    }

    fn serialize_struct_variant(self, _: &str, _: u32, variant: &'static str, _: usize) -> Result<Collection<'a>> {
        self.start(Some(variant))
    }
}

macro_rules! collections {
    ($($trait:ident $push:ident $end:ident [$($add:ident $($name:ident)?),*];)*) => {$(
        impl ser::$trait for Collection<'_> {
            type Ok = Value;
            type Error = Fault;

            $(fn $add<T: Serialize + ?Sized>(&mut self, $($name: &str,)? item: &T) -> Result<()> {
                $(self.items.push(self.writer.symbol($name)?);)?
                self.$push(item)
            })*

            fn end(self) -> Result {
                self.$end()
            }
        }
    )*};
}

collections! {
    SerializeSeq push_element into_array [serialize_element];
    SerializeTuple push_element into_array [serialize_element];
    SerializeTupleStruct push_element into_array [serialize_field];
    SerializeTupleVariant push_element into_array [serialize_field];
    SerializeMap push_to_hash into_hash [serialize_key, serialize_value];
    SerializeStruct push_to_hash into_hash [serialize_field name];
    SerializeStructVariant push_to_hash into_hash [serialize_field name];
}
