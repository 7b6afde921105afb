//! The functions that compiled code calls. Each takes the context first.
//!
//! A quick function runs no Ruby and raises nothing. Where it cannot do its job, it changes nothing and returns unset.

#![allow(clippy::missing_safety_doc, reason = "only compiled code calls them, with what each says")]

use std::borrow::Cow;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use lazuli_text::big::BigInt;

use super::caches::{Cache, Question};
use crate::builtin::FrameUse;
use crate::call::Buffer;
use crate::call::site::Site;
use crate::code::ConstantCache;
use crate::error::{Destination, Jump};
use crate::frame::Frame;
use crate::heap::number::without_identity;
use crate::heap::{Header, write_barrier};
use crate::run::{self, Origin, slow};
use crate::{Args, Array, Block, Code, Cx, Gc, Hash, Method, Proc, Value, Visibility};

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

pub extern "C" fn box_unsigned(cx: &Cx, word: u64) -> Value {
    cx.big_integer(word.into())
}

/// Declares the exact operations on Integers of a few words.
macro_rules! exact_operations {
    ($($name:ident => |$x:ident, $y:ident| $result:expr,)*) => {$(
        pub extern "C" fn $name(cx: &Cx, left: Value, right: Value) -> Value {
            let [$x, $y] = &[left, right].map(|it| match it.as_bignum() {
                Some(big) => Cow::Borrowed(big),
                None => Cow::Owned(BigInt::from(it.as_fixnum().unwrap_or_default())),
            });
            let ($x, $y): (&BigInt, &BigInt) = ($x, $y);
            cx.big_integer($result)
        }
    )*};
}

exact_operations! {
    exact_sum => |x, y| x + y,
    exact_difference => |x, y| x - y,
    exact_product => |x, y| x * y,
    exact_and => |x, y| x & y,
    exact_or => |x, y| x | y,
    exact_xor => |x, y| x ^ y,
    exact_shift_left => |x, count| x << usize::try_from(count).unwrap_or_default(),
}

/// Quick: the value for an immediate key or a plain String, or else `fallback`, where unset stands for the Hash's default value.
/// It notes the key's position in `hint`.
pub extern "C" fn look_up_and_hint(cx: &mut Cx, hash: Hash, key: Value, fallback: Value, hint: &AtomicU32) -> Value {
    let found = match key.as_str() {
        Some(text) => hash.position_of_string_near(cx, text, hint.load(Relaxed) as usize),
        None => hash.position_of_immediate(cx, key),
    };
    let Some(position) = found else {
        return if fallback == Value::UNSET && !hash.has_default_proc() { hash.default() } else { fallback };
    };
    hint.store(position as u32, Relaxed);
    hash.entry_at(position).map_or(Value::UNSET, |(_, value)| value)
}

pub extern "C" fn barrier(_: &mut Cx, owner: &Header, value: Value) {
    write_barrier(owner, value);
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
    if site.receivers.has_overflowed() {
        site.call_uncached(cx, this, receiver, values, block)
    } else {
        site.call(cx, this, receiver, values, block)
    }
}

/// `send` after a miss in the site's cache.
pub unsafe extern "C" fn send_and_cache(
    cx: &mut Cx,
    site: &Site,
    this: Value,
    receiver: Value,
    values: *const Value,
    block: Option<Block>,
) -> Value {
    // SAFETY: compiled code passes the site's registers, and has left the cache's address in the context.
    let (values, cache) = unsafe { (arguments(values, site.count), &*(cx.scratch as *const Cache)) };
    let Some(method) = cx.method_of(receiver, site.name).filter(|&method| site.may_call(method)) else {
        return site.call(cx, this, receiver, values, block);
    };
    if !cx.class_at(receiver.class_key().class_index()).awaits_superclass() {
        cx.cache_call(cache, receiver, method, site.count);
    }
    Value::from_result(cx.dispatch(method, receiver, Args::new(values), block, true))
}

pub extern "C" fn get_ivar_and_cache(cx: &mut Cx, cache: &Cache, target: Value) -> Value {
    let Question::GetIvar(name) = cache.question else { unreachable!("the cache is for reading") };
    if let Some(object) = target.as_object() {
        cx.cache_variable(cache, name, object.layout(), object.layout());
    }
    cx.ivar(target, name).unwrap_or(Value::NIL)
}

pub extern "C" fn set_ivar_and_cache(cx: &mut Cx, cache: &Cache, target: Value, value: Value) -> Value {
    let Question::SetIvar(name) = cache.question else { unreachable!("the cache is for storing") };
    let before = target.as_object().map(|object| (object, object.layout()));
    Value::from_result(cx.set_ivar(target, name, value).map(|()| {
        if let Some((object, before)) = before {
            cx.cache_variable(cache, name, before, object.layout());
        }
        value
    }))
}

pub extern "C" fn answer_and_cache(cx: &mut Cx, cache: &Cache, value: Value) -> Value {
    cx.answer(cache, value)
}

/// Quick: what `send` or `public_send` would call, unless that needs its caller's frame.
pub extern "C" fn method_to_send(cx: &mut Cx, receiver: Value, name: Value, may_be_private: usize) -> Value {
    let is_plain = |method: &Method| {
        (may_be_private != 0 || method.visibility == Visibility::Public) && method.frame_use.get() == FrameUse::None
    };
    let spelled =
        || name.as_str().filter(|text| text.is_ascii()).map(|text| cx.intern_in(text.as_bytes(cx), text.encoding()));
    name.as_symbol()
        .or_else(spelled)
        .and_then(|name| cx.method_of(receiver, name))
        .filter(is_plain)
        .map_or(Value::UNSET, Gc::value)
}

/// `method_to_send` for a call whose name is the first element of its splat.
pub extern "C" fn method_to_send_in(cx: &mut Cx, receiver: Value, splat: Value, may_be_private: usize) -> Value {
    let name = splat.as_array().and_then(|elements| elements.get(0));
    name.map_or(Value::UNSET, |name| method_to_send(cx, receiver, name, may_be_private))
}

/// Calls that method with the site's arguments, but for its name.
pub unsafe extern "C" fn send_found(
    cx: &mut Cx,
    site: &Site,
    method: Method,
    receiver: Value,
    values: *const Value,
    block: Option<Block>,
) -> Value {
    // SAFETY: as for `send`.
    let (values, mut buffer) = (unsafe { arguments(values, site.count) }, Buffer::new());
    let args = if site.is_plain() { Args::new(&values[1..]) } else { site.expand(cx, values, &mut buffer).skip(1) };
    Value::from_result(cx.invoke(method, receiver, args, block))
}

/// Quick: for a rest parameter, some values and then those of a splat after its first `skip`.
pub unsafe extern "C" fn rest_of_splat(
    cx: &mut Cx,
    values: *const Value,
    count: usize,
    splat: Array,
    skip: usize,
) -> Value {
    let elements = splat.as_slice(cx);
    let ends_in_keywords = elements.last().and_then(|last| last.as_hash()).is_some_and(|hash| hash.is_ruby2_keywords());
    let Some(spread) = elements.get(skip..).filter(|_| !ends_in_keywords) else { return Value::UNSET };
    // SAFETY: compiled code passes that many values.
    match unsafe { arguments(values, count) } {
        [] => cx.array(spread).value(),
        before => cx.array_from(before.iter().chain(spread).copied()).value(),
    }
}

/// The method that a site would call, or nil.
pub extern "C" fn look_up(cx: &mut Cx, site: &Site, receiver: Value) -> Value {
    site.resolve(cx, receiver.class_key(), site.name).map_or(Value::NIL, Gc::value)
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
) -> crate::Result<Option<Block>> {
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

pub extern "C" fn new_string(cx: &Cx, template: Value, is_chilled: usize) -> Value {
    slow::new_string(cx, template, is_chilled != 0)
}

pub unsafe extern "C" fn new_array(cx: &mut Cx, values: *const Value, count: usize) -> Value {
    // SAFETY: compiled code passes that many values.
    cx.array(unsafe { arguments(values, count) }).value()
}

pub extern "C" fn to_ary(cx: &mut Cx, value: Value) -> Value {
    Value::from_result(slow::to_ary(cx, value))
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
        _ if value.kind() == crate::Kind::Proc => value.bits(),
        _ => Value::UNSET.bits(),
    }
}

pub extern "C" fn array_grow(cx: &mut Cx, array: Array) -> Value {
    array.reserve(cx, 1);
    array.value()
}

pub extern "C" fn array_unshare(cx: &mut Cx, array: Array) -> Value {
    array.unshare(cx);
    array.value()
}

pub extern "C" fn array_trim(cx: &mut Cx, array: Array) -> Value {
    array.trim(cx);
    array.value()
}

pub extern "C" fn power(base: f64, exponent: f64) -> f64 {
    without_identity(base).powf(without_identity(exponent))
}

pub extern "C" fn sin(angle: f64) -> f64 {
    angle.sin()
}

pub extern "C" fn cos(angle: f64) -> f64 {
    angle.cos()
}

pub extern "C" fn exp(exponent: f64) -> f64 {
    exponent.exp()
}
