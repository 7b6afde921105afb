//! The functions that compiled code calls. Each takes the context first.
//!
//! A quick function runs no Ruby and raises nothing. Where it cannot do its job, it changes nothing and returns unset.

mod builtins;

pub use builtins::*;
use lazuli_interp::call::ivar_cache::IvarCache;
use lazuli_interp::call::site::Site;
use lazuli_interp::code::ConstantCache;
use lazuli_interp::error::{Destination, Jump};
use lazuli_interp::frame::Frame;
use lazuli_interp::heap::{Header, write_barrier};
use lazuli_interp::run::{self, Origin, slow};
use lazuli_interp::{Block, Code, Cx, Gc, Proc, Value};

use crate::Jit;
use crate::stats::Counter;
use crate::unit::Unit;

/// One of these functions, or a builtin.
#[derive(Clone, Copy)]
pub struct Function {
    pub address: *const (),
    /// For dumps.
    pub name: &'static str,
}

macro_rules! function {
    ($name:ident) => {
        $crate::runtime::Function { address: $crate::runtime::$name as *const (), name: stringify!($name) }
    };
}
pub(crate) use function;

/// Makes the stack refer to a unit up to here. Code that has saved no PC needs that while it may collect.
#[inline(always)]
pub fn keep_alive(unit: Gc<Unit>) {
    std::hint::black_box(unit);
}

/// # Safety
/// `values` must point to `count` values.
unsafe fn arguments<'a>(values: *const Value, count: impl Into<usize>) -> &'a [Value] {
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(values, count.into()) }
}

pub extern "C" fn refill(cx: &mut Cx, class: usize) -> *mut u8 {
    cx.heap.refill(class)
}

pub extern "C" fn box_float(cx: &mut Cx, bits: u64) -> Value {
    cx.box_float(f64::from_bits(bits))
}

pub extern "C" fn identify_nan(cx: &mut Cx, bits: u64) -> u64 {
    cx.identify_nan(f64::from_bits(bits)).to_bits()
}

pub extern "C" fn barrier(_: &mut Cx, owner: &Header, value: Value) {
    write_barrier(owner, value);
}

/// Whether compiled code must exit: since the poll may run Ruby or raise, or to make way for better code.
pub extern "C" fn poll(cx: &mut Cx, unit: Gc<Unit>) -> usize {
    cx.collect_if_due();
    keep_alive(unit);
    let is_promoted = unit.gauge.is_empty() && Jit::of(cx).is_some_and(|jit| jit.refuel(unit));
    usize::from(is_promoted || cx.interrupter.is_rung() || cx.stack.remaining() == 0)
}

/// Runs a call in the interpreter, which attends to whatever needs it. The unit comes in place of the count.
pub unsafe extern "C" fn interpret(
    cx: &mut Cx,
    this: Value,
    values: *const Value,
    unit: Gc<Unit>,
    block: Option<Block>,
    callee: Value,
) -> Value {
    if unit.gauge.is_empty() {
        Jit::shared(cx).inspect(|jit| jit.promote_if_hot(cx, unit));
    }
    // SAFETY: compiled code passes on its own arguments.
    let result = unsafe { run::interpreter_entry(unit.target.code)(cx, this, values, 0, block, callee) };
    keep_alive(unit);
    result
}

pub unsafe extern "C" fn send(
    cx: &mut Cx,
    site: &Site,
    this: Value,
    receiver: Value,
    values: *const Value,
    block: Option<Block>,
) -> Value {
    // SAFETY: compiled code passes the site's registers.
    let values = unsafe { arguments(values, site.count) };
    match site.receivers.has_overflowed() {
        true => site.call_uncached(cx, this, receiver, values, block),
        false => site.call(cx, this, receiver, values, block),
    }
}

/// The method that a site would call, or nil.
pub extern "C" fn look_up(cx: &mut Cx, site: &Site, receiver: Value) -> Value {
    site.resolve(cx, receiver.class_key(), site.name).map_or(Value::NIL, Gc::value)
}

/// `send`, for `--jit-stats`.
pub unsafe extern "C" fn send_counting(
    cx: &mut Cx,
    site: &Site,
    this: Value,
    receiver: Value,
    values: *const Value,
    block: Option<Block>,
) -> Value {
    let is_builtin = site.resolve(cx, receiver.class_key(), site.name).is_some_and(|method| method.is_builtin());
    if let Some(jit) = Jit::of(cx).filter(|_| !is_builtin || site.name > lazuli_interp::sym::NOT) {
        let counted =
            [Counter::Send, Counter::SendDynamic, if is_builtin { Counter::SendBuiltin } else { Counter::SendRuby }];
        counted.into_iter().for_each(|counter| jit.stats.counters.add(counter, 1));
    }
    // SAFETY: as for `send`.
    unsafe { send(cx, site, this, receiver, values, block) }
}

/// For `&value` that may need `to_proc`. The value follows the arguments, and unset stands for `block`.
pub unsafe extern "C" fn send_converting(
    cx: &mut Cx,
    site: &Site,
    this: Value,
    receiver: Value,
    values: *const Value,
    block: Option<Block>,
) -> Value {
    // SAFETY: as for `send`.
    unsafe {
        converted(cx, site, values, block).map_or(Value::THROWN, |block| send(cx, site, this, receiver, values, block))
    }
}

unsafe fn converted(
    cx: &mut Cx,
    site: &Site,
    values: *const Value,
    block: Option<Block>,
) -> lazuli_interp::Result<Option<Block>> {
    // SAFETY: the caller stored one value after the arguments.
    match unsafe { *values.add(site.count.into()) } {
        Value::UNSET => Ok(block),
        value => cx.block_from(value),
    }
}

/// Takes its block as `send_converting` does.
pub unsafe extern "C" fn call_super(
    cx: &mut Cx,
    site: &Site,
    frame: Frame,
    values: *const Value,
    block: Option<Block>,
) -> Value {
    // SAFETY: as for `send`.
    Value::from_result(unsafe {
        converted(cx, site, values, block)
            .and_then(|block| site.call_super(cx, frame, arguments(values, site.count), block))
    })
}

pub unsafe extern "C" fn yield_to(cx: &mut Cx, site: &Site, values: *const Value, block: Option<Block>) -> Value {
    // SAFETY: as for `send`.
    site.yield_to(cx, block, unsafe { arguments(values, site.count) })
}

/// `helper_and_count` has the helper's number in its upper half.
pub unsafe extern "C" fn helper(
    cx: &mut Cx,
    helper_and_count: usize,
    code: Code,
    this: Value,
    frame: Option<Frame>,
    values: *const Value,
) -> Value {
    // SAFETY: compiled code passes the instruction's registers.
    let values = unsafe { arguments(values, helper_and_count as u16) };
    run::call_helper(cx, helper_and_count >> 32, &Origin { code, this, frame }, values)
}

pub extern "C" fn allocate(cx: &mut Cx, site: &Site, class: Value) -> Value {
    Value::from_result(site.allocate(cx, class))
}

pub extern "C" fn stringify(cx: &mut Cx, site: &Site, value: Value) -> Value {
    slow::stringify(cx, site, value)
}

pub extern "C" fn new_string(cx: &mut Cx, template: Value, is_chilled: usize) -> Value {
    slow::new_string(cx, template, is_chilled != 0)
}

pub unsafe extern "C" fn new_array(cx: &mut Cx, values: *const Value, count: usize) -> Value {
    // SAFETY: compiled code passes that many values.
    cx.array(unsafe { arguments(values, count) }).value()
}

pub extern "C" fn to_ary(cx: &mut Cx, value: Value) -> Value {
    Value::from_result(slow::to_ary(cx, value))
}

pub extern "C" fn get_ivar(cx: &mut Cx, cache: &IvarCache, target: Value) -> Value {
    cache.get(cx, target)
}

pub extern "C" fn set_ivar(cx: &mut Cx, cache: &IvarCache, target: Value, value: Value) -> Value {
    if cache.try_set(target, value) {
        value
    } else {
        Value::from_result(cache.set_slowly(cx, target, value).map(|()| value))
    }
}

/// `base` is unset for a lexical lookup.
pub extern "C" fn get_constant(cx: &mut Cx, cache: &ConstantCache, code: Code, base: Value) -> Value {
    Value::from_result(match base {
        Value::UNSET => cache.hit(Value::NIL).map_or_else(|| cache.get_lexical(cx, code), Ok),
        _ => cache.hit(base).map_or_else(|| cache.get_scoped(cx, code, base), Ok),
    })
}

pub extern "C" fn set_once(_: &mut Cx, cache: &ConstantCache, code: Code, value: Value) -> Value {
    cache.keep(code, Value::NIL, value);
    value
}

pub extern "C" fn block_parameter(cx: &mut Cx, frame: Frame, register: usize) -> Value {
    cx.block_parameter(frame, register as u16)
}

pub extern "C" fn take_thrown(cx: &mut Cx) -> Value {
    Value::THROWN.into_result().unwrap_or_else(|thrown| cx.take_thrown(thrown))
}

pub extern "C" fn is_jumping(cx: &mut Cx) -> Value {
    Value::bool(cx.pending_jump().is_some())
}

pub extern "C" fn rethrow(cx: &mut Cx, reason: Value) -> Value {
    Value::from_result(Err(cx.rethrow(reason)))
}

pub extern "C" fn break_from(cx: &mut Cx, frame: Frame, value: Value) -> Value {
    Value::from_result(Err(cx.break_from(frame, value)))
}

pub extern "C" fn return_from(cx: &mut Cx, frame: Frame, value: Value) -> Value {
    Value::from_result(Err(cx.return_from(frame, value)))
}

/// A `break` from a block, or with none a `return`, that has not been thrown.
pub extern "C" fn new_jump(cx: &Cx, frame: Frame, from_block: Option<Code>, value: Value) -> Value {
    let destination = from_block.map_or(Destination::Return(frame), |block| Destination::Break(frame, block));
    cx.new_internal(Jump::new(destination, value)).value()
}

pub extern "C" fn new_open_proc(cx: &mut Cx, code: Code, is_lambda: usize) -> Value {
    cx.new_open_proc(code, is_lambda != 0).value()
}

pub extern "C" fn close_over(cx: &mut Cx, closure: Proc, frame: Frame) -> Value {
    // SAFETY: compiled code passes a Proc from `new_open_proc` that nothing has used yet.
    unsafe { cx.close_over(closure, frame) };
    closure.value()
}

/// Adds Symbols and their values to an empty Hash, or with nil to a new one that has room for `capacity`.
pub unsafe extern "C" fn fill_record(
    cx: &mut Cx,
    hash: Value,
    capacity: usize,
    pairs: *const Value,
    count: usize,
) -> Value {
    let hash = hash.as_hash().unwrap_or_else(|| cx.hash_with_capacity(capacity));
    // SAFETY: compiled code passes that many values.
    unsafe { arguments(pairs, count) }.chunks_exact(2).for_each(|pair| hash.append_immediate(cx, pair[0], pair[1]));
    hash.value()
}

pub extern "C" fn land_jump(cx: &mut Cx, frame: Frame, from_block: Option<Code>) -> Value {
    cx.land_jump(frame, from_block).unwrap_or(Value::THROWN)
}

/// Quick: the block for `&value`, where unset stands for `own`.
pub extern "C" fn block_from(_: &mut Cx, value: Value, own: usize) -> u64 {
    match value {
        Value::UNSET => own as u64,
        Value::NIL => 0,
        _ if value.kind() == lazuli_interp::Kind::Proc => value.bits(),
        _ => Value::UNSET.bits(),
    }
}
