//! Psych's parser and emitter, which deal in events. Nodes and Ruby objects are made in Ruby.

mod libyaml;
mod parse;

use std::ffi::CString;

use lazuli_interp::{Allocator, Array, Core, Cx, Encoding, Mutable, Native, Result, Str, Trace, Value, methods, raise};
use libyaml::{Event, Name};

#[derive(Default, Trace)]
struct Emitter {
    io: Value,
    #[trace(unsafe_skip)]
    stream: Option<libyaml::Emitter>,
}

impl Native for Emitter {
    fn external_bytes(&self) -> usize {
        self.stream.as_ref().map_or(0, |_| EMITTER_BYTES)
    }
}

const EMITTER_BYTES: usize = 52 << 10;

pub fn define(cx: &mut Cx) -> Result<()> {
    cx.define_module("Psych");
    parse::define(cx);
    let class = cx.define_class("Psych::Emitter", cx.define_class("Psych::Handler", Core::Object));
    cx.set_allocator(class, Allocator::Custom(|cx, class| Ok(cx.new_mutable(class, Emitter::default()).value())));
    cx.define_builtins(Emitting::METHODS);
    Ok(())
}

fn to_utf8(cx: &mut Cx, value: Value) -> Result<Str> {
    let text = value.as_str().ok_or_else(|| cx.wrong_type(value, "String"))?;
    if text.is_ascii() || matches!(text.encoding(), Encoding::UTF_8 | Encoding::BINARY) {
        return Ok(text);
    }
    let converted = cx.call(value, "encode", &[cx.string("UTF-8").value()])?;
    cx.to_str(converted)
}

fn to_c_string(cx: &mut Cx, value: Value) -> Result<CString> {
    CString::new(to_utf8(cx, value)?.as_bytes(cx))
        .map_err(|_| cx.error(Core::ArgumentError, "string contains null byte"))
}

fn to_name(cx: &mut Cx, value: Value) -> Result<Name<'static>> {
    value.non_nil().map(|it| to_c_string(cx, it).map(Into::into)).transpose()
}

fn emit(cx: &mut Cx, this: Mutable<Emitter>, event: Event) -> Result<Mutable<Emitter>> {
    let Some(stream) = &mut this.write(cx).stream else { raise!(cx, RuntimeError, "expected STREAM-START") };
    let ready = stream.emit(&event).map_err(|problem| cx.error(Core::RuntimeError, problem.to_bytes()))?;
    if matches!(event, Event::StreamEnd) {
        this.write(cx).stream = None;
    }
    if !ready.is_empty() {
        cx.call(this.read(cx).io, "write", &[cx.string(ready).value()])?;
    }
    Ok(this)
}

/// `args` are the anchor, the tag, whether that is implicit, and the style.
fn start(cx: &mut Cx, this: Mutable<Emitter>, is_mapping: bool, args: &[Value]) -> Result<Mutable<Emitter>> {
    let &[anchor, tag, is_implicit, style] = args else { return Err(cx.arity_error(args.len(), 4, Some(4))) };
    let (anchor, tag, style) = (to_name(cx, anchor)?, to_name(cx, tag)?, cx.to_i64(style)? as u32);
    emit(cx, this, Event::Start { is_mapping, anchor, tag, is_implicit: is_implicit.is_truthy(), style })
}

#[methods("Psych::Emitter")]
impl Emitting {
    /// `layout` has the encoding, the indentation and the line width.
    #[method(private)]
    fn open(
        cx: &mut Cx,
        this: Mutable<Emitter>,
        io: Value,
        layout: Array,
        is_canonical: bool,
    ) -> Result<Mutable<Emitter>> {
        let mut number = |index| cx.to_i64(layout.at(index)).map(|it| it.clamp(-1, i32::MAX.into()) as i32);
        let (encoding, indent, width) = (number(0)? as u32, number(1)?, number(2)?);
        *this.write(cx) = Emitter { io, stream: Some(libyaml::Emitter::new(indent, width, is_canonical)) };
        cx.heap.note_external(EMITTER_BYTES);
        emit(cx, this, Event::StreamStart { encoding })
    }

    #[method]
    fn end_stream(cx: &mut Cx, this: Mutable<Emitter>) -> Result<Mutable<Emitter>> {
        emit(cx, this, Event::StreamEnd)
    }

    #[method]
    fn start_document(
        cx: &mut Cx,
        this: Mutable<Emitter>,
        version: Array,
        tags: Value,
        is_implicit: bool,
    ) -> Result<Mutable<Emitter>> {
        let mut number = |index| cx.to_i64(version.at(index)).map(|it| it as i32);
        let version = if version.is_empty() { None } else { Some([number(0)?, number(1)?]) };
        let mut directives = Vec::new();
        let tags = if tags.is_truthy() { cx.to_ary(tags)? } else { cx.array(&[]) };
        for pair in tags.iter().take(tags.len()) {
            let pair = cx.to_ary(pair)?;
            if pair.len() < 2 {
                raise!(cx, RuntimeError, "tag tuple must be of length 2");
            }
            let (handle, prefix) = (cx.to_str(pair.at(0))?, cx.to_str(pair.at(1))?);
            directives.push([to_c_string(cx, handle.value())?, to_c_string(cx, prefix.value())?]);
        }
        emit(cx, this, Event::DocumentStart { version, directives, is_implicit })
    }

    #[method]
    fn end_document(cx: &mut Cx, this: Mutable<Emitter>, is_implicit: Option<bool>) -> Result<Mutable<Emitter>> {
        emit(cx, this, Event::DocumentEnd { is_implicit: is_implicit.unwrap_or(false) })
    }

    #[method]
    fn scalar(cx: &mut Cx, this: Mutable<Emitter>, args: &[Value]) -> Result<Mutable<Emitter>> {
        let &[text, anchor, tag, plain, quoted, style] = args else {
            return Err(cx.arity_error(args.len(), 6, Some(6)));
        };
        let (anchor, tag, style) = (to_name(cx, anchor)?, to_name(cx, tag)?, cx.to_i64(style)? as u32);
        let (text, is_plain, is_quoted) = (&*to_utf8(cx, text)?.snapshot(cx), plain.is_truthy(), quoted.is_truthy());
        emit(cx, this, Event::Scalar { text, anchor, tag, is_plain, is_quoted, style })
    }

    #[method]
    fn alias(cx: &mut Cx, this: Mutable<Emitter>, anchor: Value) -> Result<Mutable<Emitter>> {
        let anchor = to_name(cx, anchor)?;
        emit(cx, this, Event::Alias(anchor))
    }

    #[method]
    fn start_sequence(cx: &mut Cx, this: Mutable<Emitter>, args: &[Value]) -> Result<Mutable<Emitter>> {
        start(cx, this, false, args)
    }

    #[method]
    fn start_mapping(cx: &mut Cx, this: Mutable<Emitter>, args: &[Value]) -> Result<Mutable<Emitter>> {
        start(cx, this, true, args)
    }

    #[method]
    fn end_sequence(cx: &mut Cx, this: Mutable<Emitter>) -> Result<Mutable<Emitter>> {
        emit(cx, this, Event::End { is_mapping: false })
    }

    #[method]
    fn end_mapping(cx: &mut Cx, this: Mutable<Emitter>) -> Result<Mutable<Emitter>> {
        emit(cx, this, Event::End { is_mapping: true })
    }
}
