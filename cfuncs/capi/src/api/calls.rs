//! Calling methods, and looking at the arguments of the running one.

use lazuli_interp::error::Missing;
use lazuli_interp::{Block, Method, sym};

use crate::prelude::*;

/// If `has_keywords`, the last value is passed as keywords. The callee may keep those, so it gets a copy.
pub fn with_args<T>(
    cx: &mut Cx,
    values: &[Value],
    has_keywords: bool,
    work: impl FnOnce(&mut Cx, Args) -> Result<T>,
) -> Result<T> {
    let Some((&last, others)) = values.split_last().filter(|_| has_keywords) else {
        return work(cx, Args::new(values));
    };
    let keywords = cx.to_hash(last)?.copy(cx);
    let all = cx.array_from(others.iter().copied().chain([keywords.value()]));
    cx.with_elements(all, |cx, values| work(cx, Args::with_keywords(values)))
}

/// What is called from C has no caller whose variables it could see.
fn refuse_binding(cx: &mut Cx, method: Method) -> Result<()> {
    if method.is_builtin()
        && cx.symbol_bytes(method.original_name) == b"binding"
        && method.definer == cx.core(Core::Kernel)
    {
        raise!(cx, RuntimeError, "Cannot create Binding object for non-Ruby caller");
    }
    Ok(())
}

#[inline]
pub fn send(cx: &mut Cx, receiver: Value, name: Sym, args: Args, block: Option<Block>) -> Result<Value> {
    let Some(method) = cx.method_of(receiver, name) else {
        return cx.call_missing(Missing::Function, receiver, name, args, block);
    };
    if method.frame_use.get() == lazuli_interp::builtin::FrameUse::Locals {
        refuse_binding(cx, method)?;
    }
    cx.invoke(method, receiver, args, block)
}

pub fn rb_funcallv(cx: &mut Cx, call: &Call, receiver: Value, name: Sym, values: &[Value]) -> Result<Value> {
    send(cx, receiver, name, Args::new(values), call.take_passed_block())
}

pub fn rb_funcallv_kw(cx: &mut Cx, receiver: Value, name: Sym, values: &[Value], keywords: bool) -> Result<Value> {
    with_args(cx, values, keywords, |cx, args| send(cx, receiver, name, args, None))
}

pub fn rb_funcallv_public(cx: &mut Cx, receiver: Value, name: Sym, values: &[Value]) -> Result<Value> {
    cx.public_send(receiver, name, Args::new(values), None)
}

pub fn rb_funcallv_public_kw(
    cx: &mut Cx,
    receiver: Value,
    name: Sym,
    values: &[Value],
    keywords: bool,
) -> Result<Value> {
    rb_funcall_with_block_kw(cx, receiver, name, values, Value::NIL, keywords)
}

pub fn rb_funcall_with_block(cx: &mut Cx, receiver: Value, name: Sym, values: &[Value], block: Value) -> Result<Value> {
    rb_funcall_with_block_kw(cx, receiver, name, values, block, false)
}

pub fn rb_funcall_with_block_kw(
    cx: &mut Cx,
    receiver: Value,
    name: Sym,
    values: &[Value],
    block: Value,
    keywords: bool,
) -> Result<Value> {
    let block = cx.block_from(block)?;
    with_args(cx, values, keywords, |cx, args| cx.public_send(receiver, name, args, block))
}

pub fn rb_funcall_passing_block(
    cx: &mut Cx,
    call: &Call,
    receiver: Value,
    name: Sym,
    values: &[Value],
) -> Result<Value> {
    rb_funcall_passing_block_kw(cx, call, receiver, name, values, false)
}

pub fn rb_funcall_passing_block_kw(
    cx: &mut Cx,
    call: &Call,
    receiver: Value,
    name: Sym,
    values: &[Value],
    keywords: bool,
) -> Result<Value> {
    with_args(cx, values, keywords, |cx, args| cx.public_send(receiver, name, args, call.block))
}

pub fn rb_check_funcall(cx: &mut Cx, receiver: Value, name: Sym, values: &[Value]) -> Result<Value> {
    Ok(cx.try_call(receiver, name, values)?.unwrap_or(Value::UNSET))
}

pub fn rb_apply(cx: &mut Cx, receiver: Value, name: Sym, values: Array) -> Result<Value> {
    cx.with_elements(values, |cx, values| send(cx, receiver, name, Args::new(values), None))
}

pub fn rb_call_super(cx: &mut Cx, call: &Call, values: &[Value]) -> Result<Value> {
    rb_call_super_kw(cx, call, values, false)
}

pub fn rb_call_super_kw(cx: &mut Cx, call: &Call, values: &[Value], keywords: bool) -> Result<Value> {
    let Some(running) = call.method else { raise!(cx, RuntimeError, "super called outside of method") };
    with_args(cx, values, keywords, |cx, args| match cx.find_super(cx.lookup_class(call.this), running) {
        Some(method) => cx.invoke(method, call.this, args, call.block),
        None => cx.call_missing(Missing::Super, call.this, running.original_name, args, call.block),
    })
}

pub fn rb_obj_call_init(cx: &mut Cx, call: &Call, object: Value, values: &[Value]) -> Result<()> {
    rb_obj_call_init_kw(cx, call, object, values, false)
}

pub fn rb_obj_call_init_kw(cx: &mut Cx, call: &Call, object: Value, values: &[Value], keywords: bool) -> Result<()> {
    with_args(cx, values, keywords, |cx, args| cx.send(object, sym::INITIALIZE, args, call.block)).map(drop)
}

pub fn rb_class_new_instance(cx: &mut Cx, call: &Call, values: &[Value], class: Class) -> Result<Value> {
    rb_class_new_instance_kw(cx, call, values, class, false)
}

pub fn rb_class_new_instance_pass_kw(cx: &mut Cx, call: &Call, values: &[Value], class: Class) -> Result<Value> {
    rb_class_new_instance_kw(cx, call, values, class, call.has_keywords())
}

pub fn rb_class_new_instance_kw(
    cx: &mut Cx,
    call: &Call,
    values: &[Value],
    class: Class,
    keywords: bool,
) -> Result<Value> {
    let object = super::class::rb_obj_alloc(cx, class)?;
    rb_obj_call_init_kw(cx, call, object, values, keywords).map(|()| object)
}

pub fn rb_keyword_given_p(_: &mut Cx, call: &Call) -> bool {
    call.has_keywords()
}

pub fn rb_current_receiver(_: &mut Cx, call: &Call) -> Value {
    call.this
}

pub fn rb_frame_this_func(_: &mut Cx, call: &Call) -> Option<Sym> {
    call.method.map(|it| it.original_name)
}

pub fn rb_frame_callee(_: &mut Cx, call: &Call) -> Option<Sym> {
    call.method.map(|it| it.name)
}

pub fn rb_error_arity(cx: &mut Cx, given: c_int, least: c_int, most: c_int) -> Result<Never> {
    Err(cx.arity_error(given as usize, least as usize, most.try_into().ok()))
}

/// Takes the keywords out of the Hash, and gives how many were there. A negative `optional` allows others besides.
///
/// # Safety
/// `names`, and `values` unless it is null, must have room for all the keywords.
pub unsafe fn rb_get_kwargs(
    cx: &mut Cx,
    given: Value,
    names: *const Id,
    required: c_int,
    optional: c_int,
    values: *mut Value,
) -> Result<c_int> {
    let hash = given.as_hash().unwrap_or_else(|| cx.hash());
    let (missing, others, mut found) = (cx.array(&[]), hash.copy(cx), 0);
    for at in 0..(required + if optional < 0 { -1 - optional } else { optional }) as usize {
        // SAFETY: the caller's promise.
        let name = unsafe { crate::convert::name(cx, *names.add(at)) }.value();
        let value = others.remove(cx, name)?;
        found += c_int::from(value.is_some());
        if value.is_none() && at < required as usize {
            missing.push(cx, name);
        }
        if !values.is_null() {
            hash.remove(cx, name)?;
            // SAFETY: the caller's promise.
            unsafe { *values.add(at) = value.unwrap_or(Value::UNSET) };
        }
    }
    if !missing.is_empty() {
        return Err(cx.keyword_error("missing", missing));
    }
    if optional >= 0 && !others.is_empty() {
        return Err(cx.keyword_error("unknown", others.collect(cx, |key, _| key)));
    }
    Ok(found)
}
