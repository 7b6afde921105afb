//! What any object has.

use lazuli_interp::model::class::ClassData;

use crate::prelude::*;
use crate::wrapped::{Data, Wrapped};

const FREEZE: Word = 1 << 11;
const SINGLETON: Word = 1 << 13;

pub fn rb_class_of(cx: &Cx, object: Value) -> Class {
    cx.lookup_class(object)
}

pub fn rb_obj_class(cx: &Cx, object: Value) -> Class {
    cx.class_of(object)
}

pub fn rb_obj_classname(cx: &Cx, object: Value) -> *const c_char {
    super::symbol::lasting(cx, cx.type_name(object).as_bytes())
}

pub fn rb_singleton_class(cx: &mut Cx, object: Value) -> Result<Class> {
    cx.exposed_singleton_class(object)
}

fn class_argument(cx: &mut Cx, class: Value) -> Result<Class> {
    class.downcast::<ClassData>().ok_or_else(|| cx.error(Core::TypeError, "class or module required"))
}

pub fn rb_obj_is_kind_of(cx: &mut Cx, object: Value, class: Value) -> Result<Value> {
    class_argument(cx, class).map(|class| Value::bool(cx.is_a(object, class)))
}

pub fn rb_obj_is_instance_of(cx: &mut Cx, object: Value, class: Value) -> Result<Value> {
    class_argument(cx, class).map(|class| Value::bool(cx.class_of(object) == class))
}

pub fn rb_obj_is_proc(cx: &Cx, object: Value) -> Value {
    Value::bool(cx.is_a(object, Core::Proc))
}

pub fn rb_obj_is_method(cx: &Cx, object: Value) -> Value {
    Value::bool(cx.is_a(object, Core::Method) || cx.is_a(object, Core::UnboundMethod))
}

/// C: rb_str_freeze, rb_ary_freeze, rb_hash_freeze
pub fn rb_obj_freeze(cx: &Cx, object: Value) -> Value {
    cx.freeze(object)
}

pub fn rb_obj_frozen_p(object: Value) -> Value {
    Value::bool(object.is_frozen())
}

/// C: rb_ary_modify
pub fn rb_check_frozen(cx: &mut Cx, object: Value) -> Result<()> {
    match object.as_str() {
        Some(text) => lazuli_cfuncs::text::check_writable(cx, text),
        None => cx.check_mutable(object),
    }
}

pub fn rb_error_frozen_object(cx: &mut Cx, object: Value) -> Result<Never> {
    Err(cx.frozen_error(object))
}

pub fn lazuli_flags(object: Value) -> Word {
    let is_singleton = object.downcast::<ClassData>().is_some_and(|it| it.is_singleton());
    let own = object.downcast::<Data>().map_or(if is_singleton { SINGLETON } else { 0 }, |it| it.read().flags);
    if object.is_cell() && object.is_frozen() { own | FREEZE } else { own }
}

/// Nothing can be thawed.
pub fn lazuli_set_flags(cx: &Cx, object: Value, flags: Word) {
    if let Some(data) = object.downcast::<Data>() {
        data.write(Wrapped { flags: flags & !FREEZE, ..data.read() });
    }
    if flags & FREEZE != 0 {
        cx.freeze(object);
    }
}

pub fn rb_equal(cx: &mut Cx, left: Value, right: Value) -> Result<Value> {
    Ok(Value::bool(left == right || cx.is_equal(left, right)?))
}

pub fn rb_eql(cx: &mut Cx, left: Value, right: Value) -> Result<bool> {
    Ok(left == right || cx.is_eql(left, right)?)
}

pub fn rb_inspect(cx: &mut Cx, object: Value) -> Result<Str> {
    cx.inspect(object)
}

pub fn rb_obj_as_string(cx: &mut Cx, object: Value) -> Result<Str> {
    cx.to_s(object)
}

pub fn rb_any_to_s(cx: &Cx, object: Value) -> Str {
    cx.string(cx.default_to_s(object))
}

pub fn rb_obj_respond_to(cx: &mut Cx, object: Value, name: Sym, includes_private: bool) -> Result<bool> {
    cx.responds_to(object, name, includes_private)
}

pub fn rb_respond_to(cx: &mut Cx, object: Value, name: Sym) -> Result<bool> {
    cx.responds_to(object, name, false)
}

pub fn rb_extend_object(cx: &mut Cx, object: Value, module: Class) -> Result<()> {
    let singleton = cx.singleton_class(object)?;
    cx.mix_in(singleton, module, false)
}
