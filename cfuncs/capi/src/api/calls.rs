//! Calling Ruby: methods, blocks and Procs, and C functions as blocks.

use lazuli_interp::error::{Destination, Missing};
use lazuli_interp::{Block, Method, sym};

use crate::closure::new_proc;
use crate::prelude::*;

/// If `has_keywords`, the last value is passed as keywords. The callee may keep those, so it gets a copy.
fn with_args<T>(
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
fn send(cx: &mut Cx, receiver: Value, name: Sym, args: Args, block: Option<Block>) -> Result<Value> {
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

pub fn rb_block_given_p(_: &mut Cx, call: &Call) -> bool {
    call.block.is_some()
}

fn block_of(cx: &mut Cx, call: &Call) -> Result<Block> {
    call.block.ok_or_else(|| cx.local_jump_error("no block given (yield)", "noreason", Value::NIL))
}

pub fn rb_need_block(cx: &mut Cx, call: &Call) -> Result<()> {
    block_of(cx, call).map(drop)
}

pub fn rb_yield(cx: &mut Cx, call: &Call, value: Value) -> Result<Value> {
    rb_yield_values2(cx, call, &[value][..usize::from(value != Value::UNSET)])
}

pub fn rb_yield_values2(cx: &mut Cx, call: &Call, values: &[Value]) -> Result<Value> {
    rb_yield_values_kw(cx, call, values, false)
}

pub fn rb_yield_values_kw(cx: &mut Cx, call: &Call, values: &[Value], keywords: bool) -> Result<Value> {
    let block = block_of(cx, call)?;
    with_args(cx, values, keywords, |cx, args| cx.call_block(block, args, None))
}

pub fn rb_yield_splat(cx: &mut Cx, call: &Call, values: Value) -> Result<Value> {
    let Some(values) = cx.try_to_ary(values)? else { raise!(cx, ArgumentError, "not an array") };
    cx.with_elements(values, |cx, values| rb_yield_values2(cx, call, values))
}

pub fn rb_block_proc(cx: &mut Cx, call: &Call) -> Result<Proc> {
    match call.block {
        Some(block) => Ok(cx.to_proc(block)),
        None => raise!(cx, ArgumentError, "tried to create Proc object without a block"),
    }
}

/// A Proc that was passed with `&` stays as it is.
pub fn rb_block_lambda(cx: &mut Cx, call: &Call) -> Result<Proc> {
    let made = rb_block_proc(cx, call)?;
    Ok(call.block.and_then(Block::given_proc).unwrap_or_else(|| cx.new_proc(made.callee.as_lambda())))
}

pub fn rb_proc_call(cx: &mut Cx, callee: Proc, values: Array) -> Result<Value> {
    rb_proc_call_kw(cx, callee, values, false)
}

pub fn rb_proc_call_kw(cx: &mut Cx, callee: Proc, values: Array, keywords: bool) -> Result<Value> {
    cx.with_elements(values, |cx, values| rb_proc_call_with_block_kw(cx, callee, values, Value::NIL, keywords))
}

pub fn rb_proc_call_with_block(cx: &mut Cx, callee: Proc, values: &[Value], block: Value) -> Result<Value> {
    rb_proc_call_with_block_kw(cx, callee, values, block, false)
}

pub fn rb_proc_call_with_block_kw(
    cx: &mut Cx,
    callee: Proc,
    values: &[Value],
    block: Value,
    keywords: bool,
) -> Result<Value> {
    let block = cx.block_from(block)?;
    with_args(cx, values, keywords, |cx, args| cx.call_block(callee.into(), args, block))
}

/// A C function as a block that is written in the running method: it has that method's `self`, and yields to its block.
pub fn rb_proc_new(cx: &mut Cx, call: &Call, function: Function, data: Word) -> Result<Proc> {
    let (this, method, outer) = (call.this, call.method, call.block.map(|it| cx.to_proc(it)));
    let kept = [data, this.bits(), method.map_or(0, |it| it.value().bits()), outer.map_or(0, |it| it.value().bits())];
    new_proc(cx, &kept, move |cx, yielded| {
        let this = if yielded.this == Value::UNSET { this } else { yielded.this };
        let (args, passed) = (yielded.args, yielded.block.map_or(Value::NIL, |it| cx.to_proc(it).value()));
        let call = Call::new(this, outer.map(Block::from), method, args.keywords().is_some());
        let first = args.first().copied().unwrap_or(Value::NIL);
        // SAFETY: those are the arguments of a block's function.
        unsafe {
            call.enter_for_value(
                cx,
                function,
                &[first.bits(), data, args.len() as Word, args.as_ptr() as Word, passed.bits()],
            )
        }
    })
}

/// What `rb_iter_break` unwinds to: the nearest call that was given a C function as its block.
const BREAK_TAG: Value = Value::UNSET;

fn landing_break(cx: &mut Cx, outcome: Result<Value>) -> Result<Value> {
    outcome.or_else(|thrown| match cx.pending_jump() {
        Some(jump) if matches!(jump.destination, Destination::Catch(BREAK_TAG)) => {
            cx.take_thrown(thrown);
            Ok(jump.result())
        }
        _ => Err(thrown),
    })
}

pub fn rb_iter_break(cx: &mut Cx) -> Result<Never> {
    rb_iter_break_value(cx, Value::NIL)
}

pub fn rb_iter_break_value(cx: &mut Cx, value: Value) -> Result<Never> {
    Err(cx.jump(Destination::Catch(BREAK_TAG), value))
}

pub fn rb_block_call(
    cx: &mut Cx,
    call: &Call,
    receiver: Value,
    name: Sym,
    values: &[Value],
    function: Option<Function>,
    data: Word,
) -> Result<Value> {
    rb_block_call_kw(cx, call, receiver, name, values, function, data, false)
}

#[expect(clippy::too_many_arguments, reason = "they are CRuby's")]
pub fn rb_block_call_kw(
    cx: &mut Cx,
    call: &Call,
    receiver: Value,
    name: Sym,
    values: &[Value],
    function: Option<Function>,
    data: Word,
    keywords: bool,
) -> Result<Value> {
    let block = match function {
        Some(function) => Some(rb_proc_new(cx, call, function, data)?.into()),
        None => call.block,
    };
    let outcome = with_args(cx, values, keywords, |cx, args| send(cx, receiver, name, args, block));
    if function.is_some() { landing_break(cx, outcome) } else { outcome }
}

/// Runs `iterate` with a C function as its block, which the first method that it calls gets.
pub fn rb_iterate(
    cx: &mut Cx,
    call: &Call,
    iterate: Function,
    subject: Word,
    function: Function,
    data: Word,
) -> Result<Value> {
    let inner = Call::new(call.this, Some(rb_proc_new(cx, call, function, data)?.into()), call.method, false);
    inner.pass_block_on();
    // SAFETY: it takes one word.
    let outcome = unsafe { inner.enter_for_value(cx, iterate, &[subject]) };
    landing_break(cx, outcome)
}

pub fn rb_each(cx: &mut Cx, call: &Call, receiver: Value) -> Result<Value> {
    cx.send(receiver, sym::EACH, Args::new(&[]), call.block)
}

pub fn rb_enumeratorize(cx: &mut Cx, call: &Call, receiver: Value, name: Value, values: &[Value]) -> Result<Value> {
    rb_enumeratorize_with_size(cx, call, receiver, name, values, None)
}

pub fn rb_enumeratorize_with_size(
    cx: &mut Cx,
    call: &Call,
    receiver: Value,
    name: Value,
    values: &[Value],
    size: Option<Function>,
) -> Result<Value> {
    rb_enumeratorize_with_size_kw(cx, receiver, name, values, size, call.has_keywords())
}

pub fn rb_enumeratorize_with_size_kw(
    cx: &mut Cx,
    receiver: Value,
    name: Value,
    values: &[Value],
    size: Option<Function>,
    keywords: bool,
) -> Result<Value> {
    let measure = |size: Function| {
        new_proc(cx, &[], move |cx, yielded| {
            let words: Vec<_> = yielded.args.iter().map(|it| it.bits()).collect();
            // SAFETY: it gets the receiver, the arguments and the Enumerator.
            unsafe { Call::detached(yielded.args[0]).enter_for_value(cx, size, &words) }
        })
    };
    let size = size.map(measure).transpose()?.map_or(Value::NIL, Proc::value);
    ruby::call(cx, ruby::ENUMERATOR, &[receiver, name, cx.array(values).value(), Value::bool(keywords), size])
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
