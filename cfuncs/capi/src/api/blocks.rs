//! Blocks, Procs and Enumerators, and C functions as blocks.

use lazuli_interp::error::Destination;
use lazuli_interp::{Block, Method, sym};

use super::calls::{send, with_args};
use crate::closure::new_proc;
use crate::prelude::*;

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
fn function_block(cx: &mut Cx, call: &Call, function: Function, data: Word, iteration: Array) -> Result<Proc> {
    let (this, method, outer) = (call.this, call.method, call.block.map(|it| cx.to_proc(it)));
    let cells = [Some(this), method.map(Method::value), outer.map(Proc::value), Some(iteration.value())];
    let kept: Vec<_> = cells.into_iter().flatten().map(Value::bits).chain([data]).collect();
    new_proc(cx, &kept, move |cx, yielded| {
        let this = if yielded.this == Value::UNSET { this } else { yielded.this };
        let (args, passed) = (yielded.args, yielded.block.map_or(Value::NIL, |it| cx.to_proc(it).value()));
        let call = Call::new(this, outer.map(Block::from), method, args.keywords().is_some()).for_block(iteration);
        let first = args.first().copied().unwrap_or(Value::NIL);
        let words = [first.bits(), data, args.len() as Word, args.as_ptr() as Word, passed.bits()];
        // SAFETY: those are the arguments of a block's function.
        unsafe { call.enter_for_value(cx, function, &words) }
    })
}

pub fn rb_proc_new(cx: &mut Cx, call: &Call, function: Function, data: Word) -> Result<Proc> {
    function_block(cx, call, function, data, cx.array(&[]))
}

/// Runs `work` with a C function as a block, which may break out of it.
fn with_function_block(
    cx: &mut Cx,
    call: &Call,
    function: Function,
    data: Word,
    work: impl FnOnce(&mut Cx, Block) -> Result<Value>,
) -> Result<Value> {
    let iteration = cx.array(&[Value::TRUE]);
    let block = function_block(cx, call, function, data, iteration)?;
    let outcome = work(cx, block.into());
    iteration.clear();
    outcome.or_else(|thrown| match cx.pending_jump() {
        Some(jump) if matches!(jump.destination, Destination::Catch(tag) if tag == iteration.value()) => {
            cx.take_thrown(thrown);
            Ok(jump.result())
        }
        _ => Err(thrown),
    })
}

pub fn rb_iter_break(cx: &mut Cx, call: &Call) -> Result<Never> {
    rb_iter_break_value(cx, call, Value::NIL)
}

pub fn rb_iter_break_value(cx: &mut Cx, call: &Call, value: Value) -> Result<Never> {
    match call.iteration() {
        Some(iteration) if !iteration.is_empty() => Err(cx.jump(Destination::Catch(iteration.value()), value)),
        Some(_) => Err(cx.local_jump_error("break from proc-closure", "break", value)),
        None => cx.not_implemented("rb_iter_break out of a block that is written in Ruby"),
    }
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
    with_args(cx, values, keywords, |cx, args| match function {
        Some(function) => {
            with_function_block(cx, call, function, data, |cx, block| send(cx, receiver, name, args, Some(block)))
        }
        None => send(cx, receiver, name, args, call.block),
    })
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
    with_function_block(cx, call, function, data, |cx, block| {
        let inner = Call::new(call.this, Some(block), call.method, false);
        inner.pass_block_on();
        // SAFETY: it takes one word.
        unsafe { inner.enter_for_value(cx, iterate, &[subject]) }
    })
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
