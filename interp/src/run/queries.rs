//! The helpers for rarer variables, for handlers, and for `defined?`.

use super::Origin;
use crate::error::Jump;
use crate::model::constant::Reach;
use crate::{Class, Core, Cx, Kind, Result, Sym, Value, Visibility, raise, sym};

pub(super) fn name(value: Value) -> Sym {
    value.as_symbol().expect("the compiler passes a Symbol")
}

pub fn get_global(cx: &mut Cx, _: &Origin, values: &[Value]) -> Result<Value> {
    let entry = cx.global_entry(name(values[0]));
    if !entry.is_assigned() && cx.verbose.is_truthy() {
        cx.warn(&format!("global variable '{}' not initialized", cx.text(name(values[0]))))?;
    }
    entry.read(cx)
}

pub fn set_global(cx: &mut Cx, _: &Origin, values: &[Value]) -> Result<Value> {
    cx.set_global(name(values[0]), values[1]).map(|()| values[1])
}

fn class_for_variables(cx: &mut Cx, origin: &Origin) -> Result<Class> {
    match origin.code.scope().class_for_variables() {
        Some(class) => Ok(class),
        None => raise!(cx, RuntimeError, "class variable access from toplevel"),
    }
}

pub fn get_class_variable(cx: &mut Cx, origin: &Origin, values: &[Value]) -> Result<Value> {
    let class = class_for_variables(cx, origin)?;
    cx.class_variable(class, name(values[0]))
}

pub fn set_class_variable(cx: &mut Cx, origin: &Origin, values: &[Value]) -> Result<Value> {
    let class = class_for_variables(cx, origin)?;
    cx.set_class_variable(class, name(values[0]), values[1]).map(|()| values[1])
}

pub fn flip_flop(cx: &mut Cx, origin: &Origin, values: &[Value]) -> Result<Value> {
    let specials = cx.specials_of(origin.frame());
    let states = specials.flip_flops().as_hash().unwrap_or_else(|| cx.hash());
    specials.set_flip_flops(states.value());
    if let [key, state] = *values {
        states.insert(cx, key, state)?;
    }
    Ok(states.get(cx, values[0])?.unwrap_or(Value::FALSE))
}

pub fn enter_handler(cx: &mut Cx, origin: &Origin, values: &[Value]) -> Result<Value> {
    cx.admit_handler(origin.code)?;
    let old = cx.current_error;
    if values[0].downcast::<Jump>().is_none() {
        cx.current_error = values[0];
    }
    Ok(old)
}

pub fn leave_handler(cx: &mut Cx, _: &Origin, values: &[Value]) -> Result<Value> {
    cx.current_error = values[0];
    Ok(Value::NIL)
}

pub fn rescue_matches(cx: &mut Cx, _: &Origin, values: &[Value]) -> Result<Value> {
    for class in cx.to_ary(values[0])?.iter() {
        if class.kind() != Kind::Class {
            raise!(cx, TypeError, "class or module required for rescue clause");
        }
        if cx.call(class, sym::CASE_EQUAL, &values[1..])?.is_truthy() {
            return Ok(Value::TRUE);
        }
    }
    Ok(Value::FALSE)
}

pub fn case_matches(cx: &mut Cx, _: &Origin, values: &[Value]) -> Result<Value> {
    for pattern in cx.to_ary(values[0])?.iter() {
        if if values.len() == 1 { pattern } else { cx.call(pattern, sym::CASE_EQUAL, &values[1..])? }.is_truthy() {
            return Ok(Value::TRUE);
        }
    }
    Ok(Value::FALSE)
}

pub fn has_ivar(cx: &mut Cx, origin: &Origin, values: &[Value]) -> Result<Value> {
    Ok(Value::bool(cx.ivar(origin.this, name(values[0])).is_some()))
}

pub fn has_global(cx: &mut Cx, _: &Origin, values: &[Value]) -> Result<Value> {
    Ok(Value::bool(cx.global_entry(name(values[0])).is_assigned()))
}

pub fn has_class_variable(cx: &mut Cx, origin: &Origin, values: &[Value]) -> Result<Value> {
    let class = origin.code.scope().class_for_variables().unwrap_or(cx.core(Core::Object));
    Ok(Value::bool(cx.class_variable_owner(class, name(values[0]))?.is_some()))
}

pub fn has_constant(cx: &mut Cx, origin: &Origin, values: &[Value]) -> Result<Value> {
    let found = match values[0].downcast() {
        Some(class) => cx.find_constant(class, name(values[1]), Reach::Scoped, false)?.filter(|it| !it.is_private),
        None if values[0] == Value::UNSET => cx.find_lexical_constant(origin.code.scope(), name(values[1]), false)?,
        None => None,
    };
    Ok(Value::bool(found.is_some()))
}

pub fn has_method(cx: &mut Cx, origin: &Origin, values: &[Value]) -> Result<Value> {
    let is_functional = values[0] == Value::UNSET;
    let (receiver, name) = (if is_functional { origin.this } else { values[0] }, name(values[1]));
    Ok(Value::bool(match cx.find_refined(origin.code.scope(), cx.lookup_class(receiver), name) {
        Some(method) if method.visibility == Visibility::Protected => {
            is_functional || cx.may_call_protected(origin.this, method)
        }
        Some(method) => is_functional || method.visibility == Visibility::Public,
        None => cx.has_method(receiver, name, is_functional)?,
    }))
}

pub fn has_block(_: &mut Cx, origin: &Origin, _: &[Value]) -> Result<Value> {
    Ok(Value::bool(origin.frame().home().block().is_some()))
}

pub fn has_super(cx: &mut Cx, origin: &Origin, _: &[Value]) -> Result<Value> {
    let class = cx.lookup_class(origin.this);
    Ok(Value::bool(origin.frame().method().and_then(|running| cx.super_target(origin.code, class, running)).is_some()))
}
