//! `Encoding::Converter`.

use std::collections::VecDeque;

use lazuli_interp::builtin::Keywords;
use lazuli_interp::{
    Allocator, Array, Core, Cx, Encoding, FromValue, Gc, Native, Object, Result, Str, Sym, Trace, Value, methods, raise,
};
use lazuli_text::transcode::{self, Failure, FailureKind, Options};

use super::encode::transcode;
use super::encoding_value;
use super::failure::{conversion_error, error_class};
use super::options::{
    End, FLAGS, PARTIAL_INPUT, conversion_options, decorators, describe, no_converter, options_from_flags,
    to_replacement,
};
use crate::text::check_writable;

pub fn define(cx: &Cx) {
    let class = cx.define_class("Encoding::Converter", Core::Object);
    cx.set_allocator(class, Allocator::Custom(|cx, class| Ok(cx.new_native(class, Converter(None)).value())));
    FLAGS.iter().for_each(|&(name, flag)| cx.init_constant(class, cx.intern(name), Value::fixnum(flag)));
    cx.define_builtins(Converters::METHODS);
}

#[derive(Trace)]
pub struct Converter(#[trace(skip)] Option<Box<State>>);

impl Native for Converter {}

#[derive(Clone)]
enum Status {
    SourceEmpty,
    DestinationFull,
    Finished,
    Failed(Box<Failure>),
}

impl Status {
    fn name(&self, cx: &Cx) -> Sym {
        cx.intern(match self {
            Status::SourceEmpty => "source_buffer_empty",
            Status::DestinationFull => "destination_buffer_full",
            Status::Finished => "finished",
            Status::Failed(failure) => match failure.kind {
                FailureKind::Invalid => "invalid_byte_sequence",
                FailureKind::Incomplete => "incomplete_input",
                FailureKind::Undefined => "undefined_conversion",
            },
        })
    }
}

struct State {
    engine: transcode::Converter,
    /// `None` for a converter that only decorates.
    ends: Option<(Encoding, Encoding)>,
    /// Input that was read past an invalid sequence.
    read_again: Vec<u8>,
    /// Output that has not been handed over, and the failure that follows it.
    surplus: VecDeque<u8>,
    postponed: Option<Box<Failure>>,
    status: Status,
}

impl State {
    fn new(cx: &mut Cx, from: End, to: End, options: Options) -> Result<State> {
        let ends = from.encoding.zip(to.encoding).filter(|(source, destination)| source != destination);
        let only_decorates =
            (from.name.is_empty() && to.name.is_empty()).then_some((Encoding::BINARY, Encoding::BINARY));
        let engine =
            ends.or(only_decorates).and_then(|(from, to)| transcode::Converter::new(from, to, options.clone()));
        let engine = engine.ok_or_else(|| no_converter(cx, &from, &to, &options))?;
        Ok(State {
            engine,
            ends,
            read_again: Vec::new(),
            surplus: VecDeque::new(),
            postponed: None,
            status: Status::SourceEmpty,
        })
    }

    /// Converts `input`, and gives at most `limit` bytes of output and the number of input bytes left.
    fn step(&mut self, input: &[u8], limit: usize, is_partial: bool) -> (Vec<u8>, usize) {
        let mut left = input.len();
        if self.postponed.is_none() {
            let joined = (!self.read_again.is_empty()).then(|| [&std::mem::take(&mut self.read_again), input].concat());
            let (mut rest, mut out) = (joined.as_deref().unwrap_or(input), Vec::new());
            self.postponed = self.engine.convert(&mut rest, &mut out, is_partial).err();
            let again = self.postponed.as_ref().map_or(0, |failure| failure.read_again.len());
            left = rest.len().saturating_sub(again).min(input.len());
            self.read_again = rest[..rest.len() - left].to_vec();
            self.surplus.extend(out);
        }
        let out = self.surplus.drain(..limit.min(self.surplus.len())).collect();
        self.status = match self.postponed.take_if(|_| self.surplus.is_empty()) {
            Some(failure) => Status::Failed(failure),
            None if !self.surplus.is_empty() => Status::DestinationFull,
            None if is_partial => Status::SourceEmpty,
            None => Status::Finished,
        };
        (out, left)
    }

    fn convert_or_raise(&mut self, cx: &mut Cx, input: &[u8], is_partial: bool) -> Result<Str> {
        let (out, _) = self.step(input, usize::MAX, is_partial);
        match &self.status {
            Status::Failed(failure) => Err(cx.raise(conversion_error(cx, failure))),
            _ => Ok(cx.string_in(&out, self.ends.map_or(Encoding::BINARY, |(_, destination)| destination))),
        }
    }

    fn path(&self, cx: &Cx) -> Array {
        let pair = |(from, to)| cx.array(&[encoding_value(cx, from), encoding_value(cx, to)]).value();
        let path = cx.array_from(self.engine.path().map(pair));
        // Decorators work on ASCII, so they come before a last step that leaves it.
        let at = path.len() - usize::from(self.ends.is_some_and(|(_, destination)| !destination.is_ascii_compatible()));
        let names = cx.array_from(decorators(&self.engine.options).into_iter().map(|name| cx.string(name)));
        path.splice(cx, at..at, names.as_slice(cx));
        path
    }
}

fn state<'a>(cx: &mut Cx, this: Gc<Converter>) -> Result<&'a mut State> {
    this.edit().0.as_deref_mut().ok_or_else(|| cx.error(Core::TypeError, "uninitialized encoding converter"))
}

fn to_options(cx: &mut Cx, flags: Option<Value>, keywords: Keywords) -> Result<Options> {
    match flags.and_then(Value::non_nil) {
        Some(flags) if flags.as_hash().is_some() => conversion_options(cx, Keywords(flags.as_hash())),
        Some(flags) => cx.to_i64(flags).map(options_from_flags),
        None => conversion_options(cx, keywords),
    }
}

/// The ends and the decorators of what `convpath` returned.
fn from_path(cx: &mut Cx, path: Array) -> Result<State> {
    let (mut ends, switches) = (Vec::new(), cx.hash());
    for step in path.iter() {
        match cx.try_to_ary(step)? {
            Some(pair) if pair.len() == 2 => {
                ends.extend([End::from_value(cx, pair.at(0))?, End::from_value(cx, pair.at(1))?])
            }
            Some(_) => raise!(cx, ArgumentError, "not a 2-element array"),
            None => cx.to_sym(step).and_then(|name| switches.insert(cx, name.value(), Value::TRUE))?,
        }
    }
    let options = conversion_options(cx, Keywords(Some(switches)))?;
    let [from, to] =
        [ends.first(), ends.last()].map(|end| end.cloned().unwrap_or(End { encoding: None, name: String::new() }));
    State::new(cx, from, to, options)
}

fn to_size(cx: &mut Cx, value: Option<Value>, name: &str) -> Result<Option<usize>> {
    let Some(size) = value.and_then(Value::non_nil).map(|it| cx.to_i64(it)).transpose()? else { return Ok(None) };
    usize::try_from(size).map(Some).map_err(|_| cx.error(Core::ArgumentError, format!("negative {name}")))
}

#[methods("Encoding::Converter")]
impl Converters {
    #[method(singleton)]
    fn asciicompat_encoding(cx: &Cx, _: Value, end: End) -> Option<Value> {
        transcode::ascii_compatible_counterpart(end.encoding?).map(|it| encoding_value(cx, it))
    }

    #[method(singleton)]
    fn search_convpath(
        cx: &mut Cx,
        _: Value,
        from: End,
        to: End,
        flags: Option<Value>,
        keywords: Keywords,
    ) -> Result<Array> {
        let options = to_options(cx, flags, keywords)?;
        Ok(State::new(cx, from, to, options)?.path(cx))
    }

    #[method(private)]
    fn initialize(
        cx: &mut Cx,
        this: Gc<Converter>,
        from: Value,
        to: Option<Value>,
        flags: Option<Value>,
        keywords: Keywords,
    ) -> Result<()> {
        let state = match (from.as_array(), to) {
            (Some(path), None) => from_path(cx, path)?,
            (_, None) => return Err(cx.arity_error(1, 2, Some(3))),
            (_, Some(to)) => {
                let options = to_options(cx, flags, keywords)?;
                let (from, to) = (End::from_value(cx, from)?, End::from_value(cx, to)?);
                State::new(cx, from, to, options)?
            }
        };
        if this.0.is_some() {
            raise!(cx, TypeError, "already initialized");
        }
        this.edit().0 = Some(Box::new(state));
        Ok(())
    }

    #[method]
    fn source_encoding(cx: &mut Cx, this: Gc<Converter>) -> Result<Option<Value>> {
        Ok(state(cx, this)?.ends.map(|(source, _)| encoding_value(cx, source)))
    }

    #[method]
    fn destination_encoding(cx: &mut Cx, this: Gc<Converter>) -> Result<Option<Value>> {
        Ok(state(cx, this)?.ends.map(|(_, destination)| encoding_value(cx, destination)))
    }

    #[method]
    fn convpath(cx: &mut Cx, this: Gc<Converter>) -> Result<Array> {
        Ok(state(cx, this)?.path(cx))
    }

    #[method]
    fn inspect(cx: &Cx, this: Gc<Converter>) -> String {
        let names = |state: &State| {
            let ends = state.ends.map_or(["", ""], |(from, to)| [from.name(), to.name()]).join(" to ");
            describe(&ends, &state.engine.options)
        };
        format!("#<{}: {}>", cx.type_name(this.value()), this.0.as_deref().map_or("uninitialized".into(), names))
    }

    #[method("==")]
    fn equals(cx: &mut Cx, this: Gc<Converter>, other: Value) -> Result<Option<bool>> {
        let settings = |state: &State| {
            let (Options { replace_invalid, replace_undefined, newline, xml, .. }, engine) =
                (&state.engine.options, &state.engine);
            (state.ends, *replace_invalid, *replace_undefined, *newline, *xml, engine.replacement().0.to_vec())
        };
        let own = settings(state(cx, this)?);
        Ok(other.downcast::<Converter>().map(|other| other.0.as_deref().map(settings) == Some(own)))
    }

    #[method]
    fn replacement(cx: &mut Cx, this: Gc<Converter>) -> Result<Str> {
        let (bytes, encoding) = state(cx, this)?.engine.replacement();
        Ok(cx.string_in(bytes, encoding))
    }

    #[method("replacement=")]
    fn set_replacement(cx: &mut Cx, this: Gc<Converter>, value: Value) -> Result<Value> {
        let (bytes, encoding) = to_replacement(cx, value)?;
        let engine = &mut state(cx, this)?.engine;
        if !engine.clone().insert(&bytes, encoding, &mut Vec::new()) {
            return Err(cx.error(error_class(cx, "UndefinedConversionError"), "replacement character setup failed"));
        }
        engine.options.replacement = Some((bytes, encoding));
        Ok(value)
    }

    #[method]
    fn convert(cx: &mut Cx, this: Gc<Converter>, input: Str) -> Result<Str> {
        let state = state(cx, this)?;
        if matches!(state.status, Status::Finished) {
            raise!(cx, ArgumentError, "converter already finished");
        }
        state.convert_or_raise(cx, input.bytes(), true)
    }

    #[method]
    fn finish(cx: &mut Cx, this: Gc<Converter>) -> Result<Str> {
        state(cx, this)?.convert_or_raise(cx, &[], false)
    }

    #[method]
    fn primitive_convert(
        cx: &mut Cx,
        this: Gc<Converter>,
        input: Value,
        output: Str,
        rest: &[Value],
        keywords: Keywords,
    ) -> Result<Sym> {
        if rest.len() > 3 {
            return Err(cx.arity_error(rest.len() + 2, 2, Some(5)));
        }
        let offset = to_size(cx, rest.first().copied(), "output_byteoffset")?;
        let limit = to_size(cx, rest.get(1).copied(), "output_bytesize")?;
        let is_partial = match rest.get(2).and_then(|it| it.non_nil()) {
            Some(flags) if flags.as_hash().is_none() => cx.to_i64(flags)? & PARTIAL_INPUT != 0,
            given => Keywords(given.and_then(Value::as_hash).or(keywords.0))
                .get(cx, "partial_input")
                .is_some_and(Value::is_truthy),
        };
        let input = input.non_nil().map(|it| cx.to_str(it)).transpose()?;
        input.filter(|it| !it.is_empty()).map_or(Ok(()), |it| check_writable(cx, it))?;
        check_writable(cx, output)?;
        if offset.is_some_and(|offset| offset > output.len()) {
            raise!(cx, ArgumentError, "output_byteoffset too big");
        }
        let state = state(cx, this)?;
        let (out, left) = state.step(input.map_or(&[], Str::bytes), limit.unwrap_or(usize::MAX), is_partial);
        if let Some(input) = input.filter(|it| it.len() > left) {
            input.replace(cx, input.substring(cx, input.len() - left..input.len()));
        }
        offset.inspect(|&offset| output.resize(cx, offset));
        output.append(cx, &out);
        state.ends.inspect(|&(_, destination)| output.set_encoding(destination));
        Ok(state.status.name(cx))
    }

    #[method]
    fn primitive_errinfo(cx: &mut Cx, this: Gc<Converter>) -> Result<Array> {
        let status = &state(cx, this)?.status;
        let info = cx.array(&[status.name(cx).value()]);
        if let Status::Failed(failure) = status {
            for part in [
                failure.source.name().as_bytes(),
                failure.destination.name().as_bytes(),
                &failure.bytes,
                &failure.read_again,
            ] {
                info.push(cx, cx.string_in(part, Encoding::BINARY).value());
            }
        }
        info.resize(cx, 5, Value::NIL);
        Ok(info)
    }

    #[method]
    fn last_error(cx: &mut Cx, this: Gc<Converter>) -> Result<Option<Object>> {
        Ok(if let Status::Failed(failure) = &state(cx, this)?.status {
            Some(conversion_error(cx, failure))
        } else {
            None
        })
    }

    #[method]
    fn insert_output(cx: &mut Cx, this: Gc<Converter>, text: Str) -> Result<()> {
        let (state, mut out) = (state(cx, this)?, Vec::new());
        if !state.engine.insert(text.bytes(), text.encoding(), &mut out) {
            // Converting it alone raises the error that names the character.
            state.ends.map(|(_, destination)| transcode(cx, text, destination)).transpose()?;
            raise!(cx, ArgumentError, "too big string");
        }
        state.surplus.extend(out);
        Ok(())
    }

    #[method]
    fn putback(cx: &mut Cx, this: Gc<Converter>, most: Option<Value>) -> Result<Str> {
        let most = to_size(cx, most, "string size (or size too big)")?.unwrap_or(usize::MAX);
        let state = state(cx, this)?;
        let bytes = state.read_again.split_off(state.read_again.len().saturating_sub(most));
        Ok(cx.string_in(&bytes, state.ends.map_or(Encoding::BINARY, |(source, _)| source)))
    }
}
