//! Encoding objects, the default encodings, and conversion between encodings.

mod class;
mod converter;
mod encode;
mod failure;
mod options;
mod state;

use std::cell::{Cell, RefCell};

pub use encode::transcode;
pub use failure::conversion_error;
use lazuli_interp::{Allocator, Class, Core, Cx, Encoding, Extension, Gc, Native, Result, Trace, Value, raise};
pub use options::{End, conversion_options, no_converter};

#[derive(Trace)]
pub struct EncodingObject(Encoding);

impl Native for EncodingObject {}

#[derive(Trace)]
struct Encodings {
    objects: Vec<Cell<Value>>,
    /// The classes that `failure::CLASSES` names.
    errors: RefCell<Vec<Class>>,
    locale: Cell<Encoding>,
    external: Cell<Encoding>,
    internal: Cell<Option<Encoding>>,
}

impl Extension for Encodings {}

impl Default for Encodings {
    fn default() -> Self {
        let (objects, locale) = (vec![Cell::default(); Encoding::COUNT], Encoding::UTF_8);
        Encodings {
            objects,
            errors: RefCell::default(),
            locale: Cell::new(locale),
            external: Cell::new(locale),
            internal: Cell::new(None),
        }
    }
}

/// Reads the environment, since `setlocale` would change the whole process.
fn locale_encoding() -> Encoding {
    let setting = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(setting).unwrap_or_default();
    match locale.split(['.', '@']).nth(1) {
        Some(charset) => Encoding::find(charset.as_bytes()).unwrap_or(Encoding::UTF_8),
        None => Encoding::US_ASCII,
    }
}

fn name_encodings(cx: &Cx, class: Class) {
    for (encoding, slot) in Encoding::all().zip(&cx.state::<Encodings>().objects) {
        for name in encoding.names().iter().filter(|name| name.starts_with(char::is_alphabetic)) {
            let mut constant = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            for capitals in [1, constant.len()] {
                constant[..capitals].make_ascii_uppercase();
                cx.init_constant(class, cx.intern(&constant), slot.get());
            }
        }
    }
}

pub fn define(cx: &mut Cx) {
    let class = cx.core(Core::Encoding);
    cx.set_allocator(class, Allocator::None);
    cx.name_builtin("Encoding::UNICODE_VERSION", cx.string_in(b"17.0.0", Encoding::US_ASCII).value().freeze());
    // A guest's locale is always UTF-8, like its host's strings.
    if !cx.halting.is_possible {
        let state = cx.state::<Encodings>();
        state.locale.set(locale_encoding());
        state.external.set(state.locale.get());
    }
    for (encoding, slot) in Encoding::all().zip(&cx.state::<Encodings>().objects) {
        slot.set(cx.new_native(class, EncodingObject(encoding)).value().freeze());
    }
    cx.promise_constants(class, name_encodings);
    cx.define_builtins(class::Encodings::METHODS);
    cx.define_builtins(class::Literals::METHODS);
    cx.define_builtins(class::Strings::METHODS);
    cx.define_builtins(encode::Encode::METHODS);
    let errors = failure::CLASSES.map(|name| cx.define_class(&format!("Encoding::{name}"), Core::EncodingError));
    cx.state::<Encodings>().errors.replace(errors.into());
    converter::define(cx);
}

pub fn encoding_value(cx: &Cx, encoding: Encoding) -> Value {
    cx.state::<Encodings>().objects[usize::from(encoding.index())].get()
}

pub fn default_external(cx: &Cx) -> Encoding {
    cx.state::<Encodings>().external.get()
}

pub fn default_internal(cx: &Cx) -> Option<Encoding> {
    cx.state::<Encodings>().internal.get()
}

/// The encoding of what `inspect` returns.
pub fn inspect_encoding(cx: &Cx) -> Encoding {
    let encoding = default_internal(cx).unwrap_or_else(|| default_external(cx));
    if encoding.is_ascii_compatible() { encoding } else { Encoding::US_ASCII }
}

pub fn as_encoding(value: Value) -> Option<Encoding> {
    value.downcast().map(|object: Gc<EncodingObject>| object.0)
}

/// The names whose meaning depends on the VM's settings.
fn settings(cx: &Cx) -> [(&'static str, Option<Encoding>); 4] {
    let state = cx.state::<Encodings>();
    let external = Some(state.external.get());
    [
        ("locale", Some(state.locale.get())),
        ("external", external),
        ("filesystem", external),
        ("internal", state.internal.get()),
    ]
}

pub fn find_encoding(cx: &Cx, name: &[u8]) -> Option<Encoding> {
    Encoding::find(name)
        .or_else(|| settings(cx).iter().find(|(known, _)| known.as_bytes().eq_ignore_ascii_case(name))?.1)
}

/// An Encoding or the name of one. `"internal"` gives `None` while there is no default internal encoding.
fn to_optional_encoding(cx: &mut Cx, value: Value) -> Result<Option<Encoding>> {
    if let Some(encoding) = as_encoding(value) {
        return Ok(Some(encoding));
    }
    let name = cx.to_str(value)?;
    match find_encoding(cx, name.as_bytes(cx)) {
        _ if !name.encoding().is_ascii_compatible() => raise!(cx, ArgumentError, "invalid encoding name (non ASCII)"),
        _ if name.as_bytes(cx).contains(&0) => raise!(cx, ArgumentError, "invalid encoding name (NUL byte)"),
        None if !name.as_bytes(cx).eq_ignore_ascii_case(b"internal") => {
            raise!(cx, ArgumentError, "unknown encoding name - {}", name.lossy())
        }
        found => Ok(found),
    }
}

/// An Encoding or the name of one.
pub fn to_encoding(cx: &mut Cx, value: Value) -> Result<Encoding> {
    Ok(to_optional_encoding(cx, value)?.unwrap_or(Encoding::BINARY))
}
