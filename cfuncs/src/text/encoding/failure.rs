//! The exceptions of conversions. `errors.rb` reads their details.

use lazuli_interp::{Class, Core, Cx, Encoding, Object, Value};
use lazuli_text::transcode::{Failure, FailureKind};

use super::{Encodings, encoding_value};

pub const CLASSES: [&str; 3] = ["ConverterNotFoundError", "InvalidByteSequenceError", "UndefinedConversionError"];

pub fn error_class(cx: &Cx, name: &str) -> Class {
    let classes = cx.state::<Encodings>().errors.borrow();
    CLASSES.iter().position(|&known| known == name).map_or(cx.core(Core::EncodingError), |index| classes[index])
}

pub fn conversion_error(cx: &Cx, failure: &Failure) -> Object {
    let is_undefined = failure.kind == FailureKind::Undefined;
    let class = error_class(cx, if is_undefined { "UndefinedConversionError" } else { "InvalidByteSequenceError" });
    let exception = cx.new_exception(class, failure.message());
    let bytes = cx.string_in(&failure.bytes, if is_undefined { failure.source } else { Encoding::BINARY });
    let again = (!failure.read_again.is_empty()).then(|| cx.string_in(&failure.read_again, Encoding::BINARY).value());
    for (name, value) in [
        ("source", encoding_value(cx, failure.source)),
        ("destination", encoding_value(cx, failure.destination)),
        ("bytes", bytes.value()),
        ("read_again", again.unwrap_or_default()),
        ("incomplete", Value::bool(failure.kind == FailureKind::Incomplete)),
    ] {
        cx.init_ivar(exception.value(), cx.intern(name), value);
    }
    exception
}
