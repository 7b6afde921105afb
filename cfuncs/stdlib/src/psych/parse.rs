//! `Psych::Parser`: sends the events of a String, or of an IO as it is read, to a handler.

use std::ffi::CString;

use lazuli_cfuncs::text::{default_internal, encoding_value, to_encoding};
use lazuli_interp::{Array, Core, Cx, Encoding, IntoValue, Object, Result, Str, Value, methods, raise};

use super::libyaml::{self, Buffer, Event, Name, SyntaxError};

/// For each token, libyaml looks at every bracket that is open.
const MOST_LEVELS: usize = 10_000;

pub fn define(cx: &Cx) {
    let class = cx.define_class("Psych::Parser", Core::Object);
    cx.declare_fields(class, &["index", "line", "column"]);
    cx.define_builtins(Parsing::METHODS);
}

enum Source {
    /// A copy that nothing else can write to, and how much of it has been read.
    Text(Str, usize),
    Io(Value),
}

impl Source {
    /// With libyaml's number for its encoding. A String in another encoding than libyaml's three is converted.
    fn open(cx: &mut Cx, yaml: Value) -> Result<(Source, u32)> {
        let numbered = |encoding| match encoding {
            Encoding::UTF_8 | Encoding::US_ASCII => 1,
            Encoding::UTF_16LE => 2,
            Encoding::UTF_16BE => 3,
            _ => 0,
        };
        if yaml.class_key() != lazuli_interp::heap::ClassKey::STRING && cx.responds_to(yaml, "read", false)? {
            let encoding = cx.try_call(yaml, "external_encoding", &[])?.and_then(Value::non_nil);
            let encoding = encoding.map(|it| to_encoding(cx, it)).transpose()?;
            return Ok((Source::Io(yaml), encoding.map_or(0, numbered)));
        }
        let mut text = cx.to_str(yaml)?;
        if numbered(text.encoding()) == 0 && text.encoding() != Encoding::BINARY {
            text = converted(cx, text, Encoding::UTF_8)?;
        }
        Ok((Source::Text(text.copy(cx), 0), numbered(text.encoding()).max(1)))
    }

    fn read(&mut self, cx: &mut Cx, buffer: &mut Buffer) -> Result<()> {
        cx.check_halt()?;
        match self {
            Source::Text(text, start) => *start += buffer.fill(&text.as_bytes(cx)[*start..]),
            Source::Io(io) => {
                let Some(part) = cx.call(*io, "read", &[buffer.capacity().into_value(cx)])?.non_nil() else {
                    return Ok(());
                };
                let part = cx.to_str(part)?;
                if buffer.fill(part.as_bytes(cx)) < part.len() {
                    raise!(cx, IOError, "read returned more than the {} bytes that were asked for", buffer.capacity());
                }
            }
        }
        Ok(())
    }
}

/// It stays as it is if it cannot be converted.
fn converted(cx: &mut Cx, text: Str, encoding: Encoding) -> Result<Str> {
    match cx.call_original(text.value(), "encode", &[encoding_value(cx, encoding)]) {
        Ok(result) => cx.to_str(result),
        Err(thrown) => cx.rescue(thrown, Core::EncodingError).map(|_| text),
    }
}

/// In the default internal encoding, if there is one.
fn text_value(cx: &mut Cx, bytes: &[u8]) -> Result<Value> {
    let text = cx.string(bytes);
    match default_internal(cx) {
        None | Some(Encoding::UTF_8) => Ok(text.value()),
        Some(internal) => converted(cx, text, internal).map(Str::value),
    }
}

fn name_value(cx: &mut Cx, name: &Name) -> Result<Value> {
    name.as_ref().map_or(Ok(Value::NIL), |name| text_value(cx, name.to_bytes()))
}

fn directives_value(cx: &mut Cx, directives: &[[CString; 2]]) -> Result<Value> {
    let pairs = cx.array(&[]);
    for [handle, prefix] in directives {
        let pair = (text_value(cx, handle.as_bytes())?, text_value(cx, prefix.as_bytes())?);
        pairs.push(cx, pair.into_value(cx));
    }
    Ok(pairs.value())
}

fn deliver(cx: &mut Cx, handler: Value, event: &Event) -> Result<Value> {
    let number = |number: u32| Value::fixnum(number.into());
    match *event {
        Event::StreamStart { encoding } => cx.call(handler, "start_stream", &[number(encoding)]),
        Event::StreamEnd => cx.call(handler, "end_stream", &[]),
        Event::DocumentStart { version, ref directives, is_implicit } => {
            let version = version.map_or(Vec::new(), Vec::from).into_value(cx);
            let args = [version, directives_value(cx, directives)?, Value::bool(is_implicit)];
            cx.call(handler, "start_document", &args)
        }
        Event::DocumentEnd { is_implicit } => cx.call(handler, "end_document", &[Value::bool(is_implicit)]),
        Event::Alias(ref anchor) => name_value(cx, anchor).and_then(|anchor| cx.call(handler, "alias", &[anchor])),
        Event::Scalar { text, ref anchor, ref tag, is_plain, is_quoted, style } => {
            let (text, anchor, tag) = (text_value(cx, text)?, name_value(cx, anchor)?, name_value(cx, tag)?);
            let args = [text, anchor, tag, Value::bool(is_plain), Value::bool(is_quoted), number(style)];
            cx.call(handler, "scalar", &args)
        }
        Event::Start { is_mapping, ref anchor, ref tag, is_implicit, style } => {
            let args = [name_value(cx, anchor)?, name_value(cx, tag)?, Value::bool(is_implicit), number(style)];
            cx.call(handler, if is_mapping { "start_mapping" } else { "start_sequence" }, &args)
        }
        Event::End { is_mapping } => cx.call(handler, if is_mapping { "end_mapping" } else { "end_sequence" }, &[]),
    }
}

fn count_levels(levels: &mut usize, event: &Event, [line, column, ..]: [u64; 4]) -> Result<(), SyntaxError> {
    match event {
        Event::Start { .. } if *levels == MOST_LEVELS => {
            let problem = Some(c"nesting too deep".into());
            return Err(SyntaxError { line: line + 1, column: column + 1, offset: 0, problem, context: None });
        }
        Event::Start { .. } => *levels += 1,
        Event::End { .. } => *levels -= 1,
        _ => {}
    }
    Ok(())
}

fn error_fields(cx: &Cx, error: SyntaxError) -> Array {
    let numbers = [error.line, error.column, error.offset].map(|it| it.into_value(cx));
    let texts = [error.problem, error.context].map(|text| text.map(|it| cx.string(it.to_bytes())).into_value(cx));
    cx.array_from(numbers.into_iter().chain(texts))
}

#[methods("Psych::Parser")]
impl Parsing {
    /// Returns nil, or the line, column, offset, problem and context of a syntax error.
    #[method(private)]
    fn send_events(cx: &mut Cx, this: Object, yaml: Value, handler: Value) -> Result<Option<Array>> {
        let (mut source, encoding) = Source::open(cx, yaml)?;
        let (mut parser, mut levels) = (libyaml::Parser::new(encoding), 0);
        let event_location = cx.intern("event_location");
        loop {
            let mut reading = Ok(());
            let next = parser.next(&mut |buffer| {
                reading = source.read(cx, buffer);
                reading.is_ok()
            });
            reading?;
            for (index, number) in parser.mark().into_iter().enumerate() {
                this.set_field(index, Value::fixnum(number as i64));
            }
            let event = parser.current();
            let place = match next.and_then(|place| count_levels(&mut levels, &event, place).map(|()| place)) {
                Ok(place) => place,
                Err(error) => return Ok(Some(error_fields(cx, error))),
            };
            let number = |index: usize| Value::fixnum(place[index] as i64);
            cx.call(handler, event_location, &[number(0), number(1), number(2), number(3)])?;
            deliver(cx, handler, &event)?;
            if matches!(event, Event::StreamEnd) {
                return Ok(None);
            }
        }
    }

    /// The index, the line and the column.
    #[method(private)]
    fn position(_: &Cx, this: Object) -> Vec<i64> {
        (0..3).map(|index| this.field(index).as_fixnum().unwrap_or(0)).collect()
    }
}
