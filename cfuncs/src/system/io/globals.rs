//! The global variables of input and output.

use std::cell::Cell;

use lazuli_interp::model::global::{Getter, Setter, read_only};
use lazuli_interp::{Core, Cx, Encoding, Extension, Kind, Result, Sym, Trace, Value, raise};

use super::stream::{self, Settings};
use crate::system::hosted;

fn set_output(cx: &mut Cx, name: Sym, value: Value) -> Result<Value> {
    if !cx.responds_to(value, "write", false)? {
        raise!(cx, TypeError, "{} must have write method, {} given", cx.text(name), cx.type_name(value));
    }
    Ok(value)
}

fn set_separator(cx: &mut Cx, name: Sym, value: Value) -> Result<Value> {
    if value.is_nil() {
        return Ok(value);
    }
    if value.kind() != Kind::String {
        raise!(cx, TypeError, "value of {} must be String", cx.text(name));
    }
    cx.warn_in("deprecated", &format!("non-nil '{}' is deprecated", cx.text(name)))?;
    Ok(value)
}

fn set_input_separator(cx: &mut Cx, name: Sym, value: Value) -> Result<Value> {
    let is_plain = |cx: &Cx| cx.class_of(value) == cx.core(Core::String) && cx.ivars(value).is_empty();
    Ok(match set_separator(cx, name, value)?.as_str() {
        Some(text) if !value.is_frozen() || !is_plain(cx) => {
            cx.string_in(text.as_bytes(cx), text.encoding()).value().freeze()
        }
        _ => value,
    })
}

/// `$.`, which every line that is read sets.
#[derive(Default, Trace)]
struct LineCount(Cell<i64>);

impl Extension for LineCount {}

#[inline]
pub fn set_line_count(cx: &Cx, count: i64) {
    cx.state::<LineCount>().0.set(count);
}

/// ARGF counts on from it.
fn set_line_number(cx: &mut Cx, _: Sym, number: Value) -> Result<Value> {
    let (count, argf) = (cx.to_i64(number)?, cx.global("$<")?);
    let number = cx.integer(count);
    set_line_count(cx, count);
    cx.init_ivar(argf, cx.intern("lineno"), number);
    Ok(number)
}

fn last_line(cx: &mut Cx) -> Result<Value> {
    Ok(cx.existing_caller_specials().map_or(Value::NIL, |it| it.last_line()))
}

pub fn set_last_line(cx: &Cx, line: Value) {
    cx.caller_specials().inspect(|specials| specials.set_last_line(line));
}

pub fn define(cx: &Cx) {
    let first = if cx.halting.is_possible { hosted::STDIN } else { 0 };
    for (fd, name) in (0..).zip(["STDIN", "STDOUT", "STDERR"]) {
        let io = stream::allocate(cx, cx.core(Core::IO));
        let (path, is_sync) = (cx.string(format!("<{name}>")).value(), fd == 2 || first < 0);
        let settings = Settings { is_readable: fd == 0, is_writable: fd > 0, is_sync, path, ..Settings::default() };
        stream::attach(cx, io, first + fd, None, settings);
        io.is_standard.set(true);
        cx.name_builtin(name, io.value());
        cx.define_global(&format!("${}", name.to_lowercase()), io.value(), None, (fd > 0).then_some(set_output));
    }
    let newline = cx.string_in(b"\n", Encoding::US_ASCII).value().freeze();
    let variables: [(&str, Value, Option<Getter>, Setter); 5] = [
        ("$/", newline, None, set_input_separator),
        ("$,", Value::NIL, None, set_separator),
        ("$\\", Value::NIL, None, set_separator),
        ("$.", Value::NIL, Some(|cx| Ok(cx.integer(cx.state::<LineCount>().0.get()))), set_line_number),
        ("$_", Value::NIL, Some(last_line), |cx, _, line| Ok((set_last_line(cx, line), Value::NIL).1)),
    ];
    for (name, value, getter, setter) in variables {
        cx.define_global(name, value, getter, Some(setter));
    }
    let class = cx.new_class(Some(cx.core(Core::Object)));
    class.set_name(Some("ARGF.class"), true);
    let argf = cx.new_object(class).value();
    cx.name_builtin("ARGF", argf);
    cx.define_global("$<", argf, None, Some(read_only));
    cx.define_global(
        "$FILENAME",
        Value::NIL,
        Some(|cx| cx.global("$<").and_then(|it| cx.call(it, "filename", &[]))),
        Some(read_only),
    );
    cx.alias_global("$>", "$stdout");
    cx.alias_global("$-0", "$/");
}
