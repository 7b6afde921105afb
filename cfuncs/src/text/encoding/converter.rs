//! `Encoding::Converter`.

use std::cell::OnceCell;

use lazuli_interp::builtin::Keywords;
use lazuli_interp::{
    Allocator, Array, Core, Cx, Encoding, FromValue, Gc, Mut, Mutable, Native, Object, Result, Str, Sym, Trace, Value,
    methods, raise,
};
use lazuli_text::transcode::{self, Options};

use super::encode::transcode;
use super::encoding_value;
use super::failure::{conversion_error, error_class};
use super::options::{
    AFTER_OUTPUT, End, FLAGS, PARTIAL_INPUT, conversion_options, describe, options_from_flags, to_replacement,
};
use super::state::{Pacing, State, Status};
use crate::text::check_writable;

pub fn define(cx: &Cx) {
    let class = cx.define_class("Encoding::Converter", Core::Object);
    cx.set_allocator(class, Allocator::Custom(|cx, class| Ok(cx.new_native(class, Converter::default()).value())));
    FLAGS.iter().for_each(|&(name, flag)| cx.init_constant(class, cx.intern(name), Value::fixnum(flag)));
    cx.define_builtins(Converters::METHODS);
}

#[derive(Default, Trace)]
pub struct Converter(OnceCell<Mutable<State>>);

impl Native for Converter {}

fn state(cx: &mut Cx, this: Gc<Converter>) -> Result<Mutable<State>> {
    this.0.get().copied().ok_or_else(|| cx.error(Core::TypeError, "uninitialized encoding converter"))
}

/// `State::step`, within the memory limit. A replacement can make the output any size.
fn step(cx: &mut Cx, state: Mutable<State>, input: Option<Str>, pacing: Pacing) -> Result<(Vec<u8>, usize)> {
    let limit = pacing.limit.min(cx.heap.max_bytes().unwrap_or(usize::MAX));
    let (open, bytes) = match input {
        Some(input) => state.write_with(cx, input),
        None => (state.write(cx), &[][..]),
    };
    let (out, left) = open.step(bytes, Pacing { limit, ..pacing });
    cx.check_allocation(out.len()).map(|()| (out, left))
}

fn convert_or_raise(cx: &mut Cx, state: Mutable<State>, input: Str, is_partial: bool) -> Result<Str> {
    let (out, _) = step(cx, state, Some(input), Pacing { limit: usize::MAX, is_partial, stops_after_output: false })?;
    let State { status, ends, .. } = state.read(cx);
    match status {
        Status::Failed(failure) => Err(cx.raise(conversion_error(cx, failure))),
        _ => Ok(cx.string_in(&out, ends.map_or(Encoding::BINARY, |(_, destination)| destination))),
    }
}

fn to_options(cx: &mut Cx, flags: Option<Value>, keywords: Keywords) -> Result<Options> {
    match flags.and_then(Value::non_nil) {
        Some(flags) if flags.as_hash().is_some() => conversion_options(cx, Keywords(flags.as_hash())),
        Some(flags) => cx.to_i64(flags).map(options_from_flags),
        None => conversion_options(cx, keywords),
    }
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
            (Some(path), None) => State::from_path(cx, path)?,
            (_, None) => return Err(cx.arity_error(1, 2, Some(3))),
            (_, Some(to)) => {
                let options = to_options(cx, flags, keywords)?;
                let (from, to) = (End::from_value(cx, from)?, End::from_value(cx, to)?);
                State::new(cx, from, to, options)?
            }
        };
        this.touch();
        if this.0.set(cx.new_internal(Mut::new(state))).is_err() {
            raise!(cx, TypeError, "already initialized");
        }
        Ok(())
    }

    #[method]
    fn source_encoding(cx: &mut Cx, this: Gc<Converter>) -> Result<Option<Value>> {
        Ok(state(cx, this)?.read(cx).ends.map(|(source, _)| encoding_value(cx, source)))
    }

    #[method]
    fn destination_encoding(cx: &mut Cx, this: Gc<Converter>) -> Result<Option<Value>> {
        Ok(state(cx, this)?.read(cx).ends.map(|(_, destination)| encoding_value(cx, destination)))
    }

    #[method]
    fn convpath(cx: &mut Cx, this: Gc<Converter>) -> Result<Array> {
        Ok(state(cx, this)?.read(cx).path(cx))
    }

    #[method]
    fn inspect(cx: &Cx, this: Gc<Converter>) -> String {
        let names = |state: &State| {
            let ends = state.ends.map_or(["", ""], |(from, to)| [from.name(), to.name()]).join(" to ");
            describe(&ends, &state.engine.options)
        };
        format!(
            "#<{}: {}>",
            cx.type_name(this.value()),
            this.0.get().map(|it| it.read(cx)).map_or("uninitialized".into(), names)
        )
    }

    #[method("==")]
    fn equals(cx: &mut Cx, this: Gc<Converter>, other: Value) -> Result<Option<bool>> {
        let settings = |state: &State| {
            let (Options { replace_invalid, replace_undefined, newline, xml, .. }, engine) =
                (&state.engine.options, &state.engine);
            (state.ends, *replace_invalid, *replace_undefined, *newline, *xml, engine.replacement().0.to_vec())
        };
        let own = settings(state(cx, this)?.read(cx));
        Ok(other.downcast::<Converter>().map(|other| other.0.get().map(|it| settings(it.read(cx))) == Some(own)))
    }

    #[method]
    fn replacement(cx: &mut Cx, this: Gc<Converter>) -> Result<Str> {
        let (bytes, encoding) = state(cx, this)?.read(cx).engine.replacement();
        Ok(cx.string_in(bytes, encoding))
    }

    #[method("replacement=")]
    fn set_replacement(cx: &mut Cx, this: Gc<Converter>, value: Value) -> Result<Value> {
        let (bytes, encoding) = to_replacement(cx, value)?;
        let engine = &mut state(cx, this)?.write(cx).engine;
        if !engine.clone().insert(&bytes, encoding, &mut Vec::new()) {
            return Err(cx.error(error_class(cx, "UndefinedConversionError"), "replacement character setup failed"));
        }
        engine.options.replacement = Some((bytes, encoding));
        Ok(value)
    }

    #[method]
    fn convert(cx: &mut Cx, this: Gc<Converter>, input: Str) -> Result<Str> {
        let state = state(cx, this)?;
        if matches!(state.read(cx).status, Status::Finished) {
            raise!(cx, ArgumentError, "converter already finished");
        }
        convert_or_raise(cx, state, input, true)
    }

    #[method]
    fn finish(cx: &mut Cx, this: Gc<Converter>) -> Result<Str> {
        let (state, nothing) = (state(cx, this)?, cx.string(""));
        convert_or_raise(cx, state, nothing, false)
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
        let (is_partial, stops_after_output) = match rest.get(2).and_then(|it| it.non_nil()) {
            Some(flags) if flags.as_hash().is_none() => {
                let flags = cx.to_i64(flags)?;
                (flags & PARTIAL_INPUT != 0, flags & AFTER_OUTPUT != 0)
            }
            given => {
                let keywords = Keywords(given.and_then(Value::as_hash).or(keywords.0));
                ["partial_input", "after_output"]
                    .map(|name| keywords.get(cx, name).is_some_and(Value::is_truthy))
                    .into()
            }
        };
        let pacing = Pacing { limit: limit.unwrap_or(usize::MAX), is_partial, stops_after_output };
        let input = input.non_nil().map(|it| cx.to_str(it)).transpose()?;
        input.filter(|it| !it.is_empty()).map_or(Ok(()), |it| check_writable(cx, it))?;
        check_writable(cx, output)?;
        if offset.is_some_and(|offset| offset > output.len()) {
            raise!(cx, ArgumentError, "output_byteoffset too big");
        }
        let state = state(cx, this)?;
        let (out, left) = step(cx, state, input, pacing)?;
        if let Some(input) = input.filter(|it| it.len() > left) {
            let rest = input.substring(cx, input.len() - left..input.len());
            input.replace(cx, rest);
        }
        if let Some(offset) = offset {
            output.resize(cx, offset);
        }
        output.append(cx, &out);
        let State { status, ends, .. } = state.read(cx);
        ends.inspect(|&(_, destination)| output.set_encoding(destination));
        Ok(status.name(cx))
    }

    #[method]
    fn primitive_errinfo(cx: &mut Cx, this: Gc<Converter>) -> Result<Array> {
        let status = &state(cx, this)?.read(cx).status;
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
        Ok(if let Status::Failed(failure) = &state(cx, this)?.read(cx).status {
            Some(conversion_error(cx, failure))
        } else {
            None
        })
    }

    #[method]
    fn insert_output(cx: &mut Cx, this: Gc<Converter>, text: Str) -> Result<()> {
        let (state, mut out) = (state(cx, this)?, Vec::new());
        let (open, bytes) = state.write_with(cx, text);
        if !open.engine.insert(bytes, text.encoding(), &mut out) {
            // Converting it alone raises the error that names the character.
            open.ends.map(|(_, destination)| transcode(cx, text, destination)).transpose()?;
            raise!(cx, ArgumentError, "too big string");
        }
        open.surplus.extend(out);
        Ok(())
    }

    #[method]
    fn putback(cx: &mut Cx, this: Gc<Converter>, most: Option<Value>) -> Result<Str> {
        let most = to_size(cx, most, "string size (or size too big)")?.unwrap_or(usize::MAX);
        let state = state(cx, this)?.write(cx);
        let bytes = state.read_again.split_off(state.read_again.len().saturating_sub(most));
        let encoding = state.ends.map_or(Encoding::BINARY, |(source, _)| source);
        Ok(cx.string_in(&bytes, encoding))
    }
}
