//! The kinds of value that C tells apart, and conversions between them.

use lazuli_cfuncs::system::stream::Stream;
use lazuli_interp::model::class::ClassData;
use lazuli_interp::{Kind, Thrown};

use crate::prelude::*;
use crate::wrapped::Data;

macro_rules! types {
    ($($name:ident = $number:literal $shown:literal,)*) => {
        /// `ruby_value_type` in the headers.
        #[derive(Clone, Copy, PartialEq)]
        pub enum Type { $($name = $number,)* }

        const NAMES: &[(c_int, &str)] = &[$(($number, $shown)),*];
    };
}

types! {
    Object = 1 "Object", Class = 2 "Class", Module = 3 "Module", Float = 4 "Float", String = 5 "String",
    Regexp = 6 "Regexp", Array = 7 "Array", Hash = 8 "Hash", Struct = 9 "Struct", Bignum = 10 "Integer", File = 11 "File",
    Data = 12 "Data", Match = 13 "MatchData", Complex = 14 "Complex", Rational = 15 "Rational", Nil = 17 "nil",
    True = 18 "true", False = 19 "false", Symbol = 20 "Symbol", Fixnum = 21 "Integer", Undefined = 22 "undef",
}

/// The classes whose instances are plain objects or native cells here, and of another kind on CRuby.
const BY_CLASS: [(Core, Type); 9] = [
    (Core::Struct, Type::Struct),
    (Core::Data, Type::Struct),
    (Core::Range, Type::Struct),
    (Core::Rational, Type::Rational),
    (Core::Complex, Type::Complex),
    (Core::Regexp, Type::Regexp),
    (Core::MatchData, Type::Match),
    (Core::Time, Type::Data),
    (Core::Enumerator, Type::Data),
];

#[inline]
pub fn type_of(cx: &Cx, value: Value) -> Type {
    let by_class = || BY_CLASS.iter().find(|&&(class, _)| cx.is_a(value, class)).map(|&(_, kind)| kind);
    match value.kind() {
        Kind::String => Type::String,
        Kind::Array => Type::Array,
        Kind::Hash => Type::Hash,
        Kind::Float => Type::Float,
        Kind::Bignum => Type::Bignum,
        Kind::Class if value.downcast::<ClassData>().is_some_and(|it| it.is_module()) => Type::Module,
        Kind::Class => Type::Class,
        Kind::Object => by_class().unwrap_or(Type::Object),
        Kind::Immediate => match value {
            Value::NIL => Type::Nil,
            Value::TRUE => Type::True,
            Value::FALSE => Type::False,
            Value::UNSET => Type::Undefined,
            _ if value.is_fixnum() => Type::Fixnum,
            _ if value.is_flonum() => Type::Float,
            _ => Type::Symbol,
        },
        _ if value.downcast::<Data>().is_some() => Type::Data,
        _ if value.downcast::<Stream>().is_some() => Type::File,
        _ => by_class().unwrap_or(Type::Data),
    }
}

pub fn unexpected(cx: &mut Cx, value: Value, expected: c_int) -> Thrown {
    if value == Value::UNSET {
        return cx.error(Core::TypeError, "undef leaked to the Ruby space");
    }
    cx.wrong_type(value, NAMES.iter().find(|&&(number, _)| number == expected).map_or("unknown", |&(_, name)| name))
}

pub fn lazuli_type(cx: &Cx, value: Value) -> c_int {
    type_of(cx, value) as c_int
}

pub fn rb_unexpected_type(cx: &mut Cx, value: Value, expected: c_int) -> Result<Never> {
    Err(unexpected(cx, value, expected))
}

/// Typed data is not of the type Data, since it has to be checked for its own.
pub fn rb_check_type(cx: &mut Cx, value: Value, expected: c_int) -> Result<()> {
    let is_typed = value.downcast::<Data>().is_some_and(|it| it.read().kind.is_some());
    if lazuli_type(cx, value) != expected || is_typed { Err(unexpected(cx, value, expected)) } else { Ok(()) }
}

pub fn rb_convert_type(cx: &mut Cx, value: Value, kind: c_int, name: &CStr, method: &CStr) -> Result<Value> {
    if lazuli_type(cx, value) == kind {
        return Ok(value);
    }
    let (name, method) = (name.to_string_lossy(), cx.intern(&method.to_string_lossy()));
    let is_converted = std::cell::Cell::new(false);
    // The first look is at the value itself, and whatever the method then gives is taken.
    let result = cx.convert(value, &name, method, |it| is_converted.replace(true).then_some(it))?;
    if lazuli_type(cx, result) == kind { Ok(result) } else { Err(cx.conversion_mismatch(value, &name, method, result)) }
}

pub fn rb_check_convert_type(cx: &mut Cx, value: Value, kind: c_int, name: &CStr, method: &CStr) -> Result<Value> {
    if lazuli_type(cx, value) == kind && kind != Type::Data as c_int {
        return Ok(value);
    }
    let method = cx.intern(&method.to_string_lossy());
    let result = cx.try_call(value, method, &[])?.unwrap_or(Value::NIL);
    if result.is_nil() || lazuli_type(cx, result) == kind {
        return Ok(result);
    }
    Err(cx.conversion_mismatch(value, &name.to_string_lossy(), method, result))
}

pub fn rb_check_array_type(cx: &mut Cx, value: Value) -> Result<Option<Value>> {
    Ok(cx.try_to_ary(value)?.map(Array::value))
}

pub fn rb_check_string_type(cx: &mut Cx, value: Value) -> Result<Option<Value>> {
    Ok(cx.try_to_str(value)?.map(Str::value))
}

pub fn rb_check_hash_type(cx: &mut Cx, value: Value) -> Result<Option<Value>> {
    Ok(cx.try_to_hash(value)?.map(Hash::value))
}

pub fn rb_check_to_integer(cx: &mut Cx, value: Value, method: &CStr) -> Result<Option<Value>> {
    if value.is_integer() {
        return Ok(Some(value));
    }
    Ok(cx.try_call(value, &*method.to_string_lossy(), &[])?.filter(|it| it.is_integer()))
}

pub fn rb_check_to_int(cx: &mut Cx, value: Value) -> Result<Option<Value>> {
    rb_check_to_integer(cx, value, c"to_int")
}

pub fn rb_to_int(cx: &mut Cx, value: Value) -> Result<Value> {
    cx.to_integer(value)
}

pub fn rb_to_float(cx: &mut Cx, value: Value) -> Result<Value> {
    cx.to_f64(value).map(|number| cx.float(number))
}

pub fn rb_str_to_str(cx: &mut Cx, value: Value) -> Result<Str> {
    cx.to_str(value)
}

pub fn rb_ary_to_ary(cx: &mut Cx, value: Value) -> Result<Array> {
    Ok(cx.try_to_ary(value)?.unwrap_or_else(|| cx.array(&[value])))
}
