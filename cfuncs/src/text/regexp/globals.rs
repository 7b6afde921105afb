//! `$~`, and the variables that show its parts.

use lazuli_interp::model::global::{Getter, read_only};
use lazuli_interp::{Cx, Result, Str, Sym, Value};

use super::MatchData;

fn part(cx: &Cx, read: fn(&MatchData, &Cx) -> Option<Str>) -> Result<Value> {
    Ok(MatchData::of(cx, cx.last_match()).and_then(|found| read(&found, cx)).map_or(Value::NIL, Str::value))
}

fn assign_last_match(cx: &mut Cx, _: Sym, value: Value) -> Result<Value> {
    if !value.is_nil() && MatchData::of(cx, value).is_none() {
        return Err(cx.wrong_type(value, "MatchData"));
    }
    cx.set_last_match(value);
    Ok(Value::NIL)
}

/// `$=` once made matches ignore case.
fn read_ignore_case(cx: &mut Cx) -> Result<Value> {
    cx.warn_in("deprecated", "variable $= is no longer effective").map(|()| Value::FALSE)
}

fn assign_ignore_case(cx: &mut Cx, _: Sym, _: Value) -> Result<Value> {
    cx.warn_in("deprecated", "variable $= is no longer effective; ignored").map(|()| Value::FALSE)
}

pub fn define(cx: &Cx) {
    cx.define_global("$~", Value::NIL, Some(|cx| Ok(cx.last_match())), Some(assign_last_match));
    cx.define_global("$=", Value::FALSE, Some(read_ignore_case), Some(assign_ignore_case));
    let parts: [(&str, Getter); 4] = [
        ("$&", |cx| part(cx, |found, cx| found.capture(cx, 0))),
        ("$`", |cx| part(cx, |found, cx| Some(found.before(cx)))),
        ("$'", |cx| part(cx, |found, cx| Some(found.after(cx)))),
        ("$+", |cx| part(cx, |found, cx| found.capture(cx, found.last_group()?))),
    ];
    for (name, getter) in parts {
        cx.define_global(name, Value::NIL, Some(getter), Some(read_only));
    }
}
