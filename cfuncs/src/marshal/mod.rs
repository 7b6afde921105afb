//! Marshal, in CRuby's format 4.8.
//!
//! `writer` and `reader` know the format's numbers, symbols and links; `dump` and `load` know the objects.

mod dump;
mod load;
mod reader;
mod writer;

use lazuli_interp::builtin::Keywords;
use lazuli_interp::{Class, Core, Cx, Encoding, Kind, Result, Str, Sym, Value, methods, raise};

const VERSION: [u8; 2] = [4, 8];

/// The byte that starts each item.
mod tag {
    pub const NIL: u8 = b'0';
    pub const TRUE: u8 = b'T';
    pub const FALSE: u8 = b'F';
    pub const FIXNUM: u8 = b'i';
    pub const BIGNUM: u8 = b'l';
    pub const FLOAT: u8 = b'f';
    pub const SYMBOL: u8 = b':';
    pub const SYMBOL_LINK: u8 = b';';
    pub const LINK: u8 = b'@';
    pub const STRING: u8 = b'"';
    pub const REGEXP: u8 = b'/';
    pub const ARRAY: u8 = b'[';
    pub const HASH: u8 = b'{';
    pub const HASH_WITH_DEFAULT: u8 = b'}';
    pub const STRUCT: u8 = b'S';
    pub const OBJECT: u8 = b'o';
    pub const CLASS: u8 = b'c';
    pub const MODULE: u8 = b'm';
    pub const CLASS_OR_MODULE: u8 = b'M';
    /// From `_dump_data`, `_dump` and `marshal_dump`.
    pub const DATA: u8 = b'd';
    pub const USER_BYTES: u8 = b'u';
    pub const USER_OBJECT: u8 = b'U';
    /// These three wrap another item.
    pub const WITH_VARIABLES: u8 = b'I';
    pub const EXTENDED: u8 = b'e';
    pub const SUBCLASS: u8 = b'C';
}

/// The hidden variables of exceptions that are dumped under their own names.
const EXCEPTION_DETAILS: [&str; 12] =
    ["cause", "name", "args", "receiver", "matchee", "key", "status", "errno", "signo", "result", "tag", "value"];

pub fn define(cx: &mut Cx) {
    cx.define_module("Marshal");
    cx.name_builtin("Marshal::MAJOR_VERSION", Value::fixnum(VERSION[0].into()));
    cx.name_builtin("Marshal::MINOR_VERSION", Value::fixnum(VERSION[1].into()));
    cx.define_builtins(Marshal::METHODS);
    cx.define_builtins(Attachments::METHODS);
}

fn is_set(cx: &Cx, class: Class) -> bool {
    cx.find_builtin_class("Set").is_some_and(|set| class.inherits(set))
}

fn is_record(cx: &Cx, value: Value) -> bool {
    cx.is_a(value, Core::Struct) || cx.is_a(value, Core::Data)
}

/// Whether `_dump_data` and `_load_data` apply to it.
fn wraps_resource(cx: &Cx, value: Value) -> bool {
    value.kind() == Kind::Native || cx.find_builtin_class("Dir").is_some_and(|dir| cx.is_a(value, dir))
}

/// Checks that `stream` has `methods`, and puts it in binary mode.
fn prepare_stream(cx: &mut Cx, stream: Value, methods: &[&str]) -> Result<()> {
    for &method in methods {
        if !cx.responds_to(stream, method, false)? {
            raise!(cx, TypeError, "instance of IO needed");
        }
    }
    cx.try_call(stream, "binmode", &[]).map(drop)
}

#[methods("Marshal")]
impl Marshal {
    #[method(module_function)]
    fn dump(cx: &mut Cx, _: Value, value: Value, second: Option<Value>, third: Option<Value>) -> Result<Value> {
        let (stream, limit) =
            if third.is_none() && second.is_some_and(Value::is_fixnum) { (None, second) } else { (second, third) };
        let limit = limit.and_then(Value::non_nil).map_or(Ok(-1), |limit| cx.to_i64(limit))?;
        stream.map_or(Ok(()), |stream| prepare_stream(cx, stream, &["write"]))?;
        let mut writer = writer::Writer::new(cx);
        writer.value(value, limit)?;
        let bytes = writer.finish()?;
        let dumped = cx.string_in(&bytes, Encoding::BINARY).value();
        stream.map_or(Ok(dumped), |stream| cx.call(stream, "write", &[dumped]).map(|_| stream))
    }

    #[method("load", "restore", singleton)]
    fn load(cx: &mut Cx, _: Value, source: Value, filter: Option<Value>, keywords: Keywords) -> Result<Value> {
        let freezes = keywords.only(cx, ["freeze"])?[0].is_some_and(Value::is_truthy);
        let dumped = cx.try_to_str(source)?.map(|text| text.snapshot(cx));
        let source = match &dumped {
            Some(bytes) => reader::Source::Bytes(bytes),
            None => prepare_stream(cx, source, &["getbyte", "read"]).map(|()| reader::Source::Stream(source))?,
        };
        reader::Reader::new(cx, source, filter.and_then(Value::non_nil), freezes)?.value()
    }
}

/// What `_dump` returns may carry variables that scripts cannot name.
#[methods("String")]
impl Attachments {
    #[method(primitive)]
    fn attach(cx: &Cx, this: Str, name: Sym, value: Value) {
        cx.init_ivar(this.value(), name, value);
    }

    #[method(primitive)]
    fn attached(cx: &Cx, this: Str, name: Sym) -> Option<Value> {
        cx.ivar(this.value(), name)
    }
}
