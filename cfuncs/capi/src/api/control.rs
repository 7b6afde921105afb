//! Raising, rescuing and the other ways out of a call.

use lazuli_interp::error::{Destination, Jump};
use lazuli_interp::{Gc, Thrown};

use crate::closure::new_proc;
use crate::prelude::*;

/// The states that `rb_protect` gives.
const BREAK: c_int = 2;
const RAISE: c_int = 6;
const THROW: c_int = 7;
const FATAL: c_int = 8;

pub fn rb_exc_raise(cx: &mut Cx, exception: Value) -> Result<Never> {
    let exception = lazuli_cfuncs::exception_to_raise(cx, Args::new(&[exception]))?;
    Err(cx.raise(exception))
}

pub fn rb_make_exception(cx: &mut Cx, values: &[Value]) -> Result<Value> {
    if values.is_empty() {
        return Ok(Value::NIL);
    }
    lazuli_cfuncs::exception_to_raise(cx, Args::new(values)).map(|it| it.value())
}

pub fn rb_exc_new_str(cx: &mut Cx, class: Class, message: Value) -> Result<Value> {
    let message = cx.to_str(message)?;
    super::calls::rb_class_new_instance(cx, &Call::detached(Value::NIL), &[message.value()], class)
}

pub fn rb_exc_new(cx: &mut Cx, class: Class, message: &[u8]) -> Result<Value> {
    rb_exc_new_str(cx, class, cx.string_in(message, Encoding::BINARY).value())
}

pub fn rb_exc_new_cstr(cx: &mut Cx, class: Class, message: &CStr) -> Result<Value> {
    rb_exc_new(cx, class, message.to_bytes())
}

pub fn rb_memerror(cx: &mut Cx) -> Result<Never> {
    Err(cx.out_of_memory())
}

pub fn rb_notimplement(cx: &mut Cx, call: &Call) -> Result<Never> {
    let name = call.method.map(|it| cx.text(it.original_name)).unwrap_or_default();
    raise!(cx, NotImplementedError, "{name}() function is unimplemented on this machine")
}

pub fn rb_errinfo(cx: &mut Cx, call: &Call) -> Option<Value> {
    call.caught(cx).filter(|&it| cx.is_a(it, Core::Exception))
}

pub fn rb_set_errinfo(cx: &mut Cx, call: &Call, exception: Value) -> Result<()> {
    if !exception.is_nil() && !cx.is_a(exception, Core::Exception) {
        raise!(cx, TypeError, "assigning non-exception to $!");
    }
    call.set_caught(cx, exception.non_nil());
    Ok(())
}

fn state_of(reason: Value) -> c_int {
    match reason.downcast().map(|jump: Gc<Jump>| jump.destination) {
        None => RAISE,
        Some(Destination::Break(..) | Destination::Return(_)) => BREAK,
        Some(Destination::Catch(_)) => THROW,
        Some(Destination::Kill) => FATAL,
    }
}

fn protected(cx: &mut Cx, call: &Call, outcome: Result<Word>, state: Option<&mut c_int>) -> Word {
    let outcome = outcome.map_err(|thrown| cx.take_thrown(thrown));
    if let Some(state) = state {
        *state = outcome.map_or_else(state_of, |_| 0);
    }
    outcome.unwrap_or_else(|reason| {
        call.set_caught(cx, Some(reason));
        Value::NIL.bits()
    })
}

pub fn rb_protect(cx: &mut Cx, call: &Call, body: Function, data: Word, state: Option<&mut c_int>) -> Word {
    // SAFETY: it takes the data.
    let outcome = unsafe { call.enter(cx, body, &[data]) };
    protected(cx, call, outcome, state)
}

pub fn rb_jump_tag(cx: &mut Cx, call: &Call, _: c_int) -> Result<Never> {
    let Some(reason) = call.caught(cx).or(cx.current_error.non_nil()) else {
        return Err(cx.local_jump_error("unexpected jump", "noreason", Value::NIL));
    };
    call.set_caught(cx, None);
    Err(cx.rethrow(reason))
}

/// Runs a handler, during which `reason` is the one that has been caught.
///
/// # Safety
/// As for `Call::enter`.
unsafe fn handle(cx: &mut Cx, call: &Call, reason: Value, handler: Function, words: &[Word]) -> Result<Word> {
    let before = call.caught(cx);
    call.set_caught(cx, Some(reason));
    // SAFETY: the caller's promise.
    let outcome = unsafe { call.enter(cx, handler, words) };
    call.set_caught(cx, before);
    outcome
}

fn caught_if(cx: &mut Cx, thrown: Thrown, classes: &[Value]) -> Result<Value> {
    let reason = cx.take_thrown(thrown);
    for &class in classes.iter().filter(|_| state_of(reason) == RAISE) {
        if super::object::rb_obj_is_kind_of(cx, reason, class)?.is_truthy() {
            return Ok(reason);
        }
    }
    Err(cx.rethrow(reason))
}

pub fn lazuli_rescue(
    cx: &mut Cx,
    call: &Call,
    body: Function,
    data: Word,
    handler: Option<Function>,
    handler_data: Word,
    classes: &[Value],
) -> Result<Word> {
    // SAFETY: it takes the data.
    let exception = match unsafe { call.enter(cx, body, &[data]) } {
        Ok(result) => return Ok(result),
        Err(thrown) => caught_if(cx, thrown, classes)?,
    };
    // SAFETY: it takes its data and the exception.
    handler.map_or(Ok(Value::NIL.bits()), |it| unsafe {
        handle(cx, call, exception, it, &[handler_data, exception.bits()])
    })
}

pub fn rb_rescue(
    cx: &mut Cx,
    call: &Call,
    body: Function,
    data: Word,
    handler: Option<Function>,
    handler_data: Word,
) -> Result<Word> {
    lazuli_rescue(cx, call, body, data, handler, handler_data, &[cx.core(Core::StandardError).value()])
}

pub fn rb_ensure(
    cx: &mut Cx,
    call: &Call,
    body: Function,
    data: Word,
    cleanup: Function,
    cleanup_data: Word,
) -> Result<Word> {
    // SAFETY: each takes its data.
    unsafe {
        match call.enter(cx, body, &[data]).map_err(|thrown| cx.take_thrown(thrown)) {
            Ok(result) => call.enter(cx, cleanup, &[cleanup_data]).map(|_| result),
            Err(reason) => handle(cx, call, reason, cleanup, &[cleanup_data]).and_then(|_| Err(cx.rethrow(reason))),
        }
    }
}

pub fn rb_catch_obj(cx: &mut Cx, call: &Call, tag: Value, body: Function, data: Word) -> Result<Value> {
    let block = super::blocks::rb_proc_new(cx, call, body, data)?;
    ruby::call_with(cx, ruby::CATCHING, &[tag], Some(block.into()))
}

pub fn rb_catch(cx: &mut Cx, call: &Call, tag: Option<&CStr>, body: Function, data: Word) -> Result<Value> {
    let tag = match tag {
        Some(name) => super::symbol::intern(cx, name).value(),
        None => cx.new_object(cx.core(Core::Object)).value(),
    };
    rb_catch_obj(cx, call, tag, body, data)
}

pub fn rb_exec_recursive(cx: &mut Cx, call: &Call, body: Function, object: Value, data: Word) -> Result<Word> {
    rb_exec_recursive_paired(cx, call, body, object, Value::NIL, data)
}

pub fn rb_exec_recursive_paired(
    cx: &mut Cx,
    call: &Call,
    body: Function,
    object: Value,
    partner: Value,
    data: Word,
) -> Result<Word> {
    let name = call.method.map_or(lazuli_interp::sym::CALL, |it| it.original_name);
    lazuli_cfuncs::guard_recursion(cx, name, object, partner, |cx, is_recursive| {
        // SAFETY: it takes the object, the data and an int.
        unsafe { call.enter(cx, body, &[object.bits(), data, is_recursive.into()]) }
    })
}

pub fn rb_mutex_synchronize(cx: &mut Cx, call: &Call, mutex: Value, body: Function, data: Word) -> Result<Word> {
    cx.call_original(mutex, "lock", &[])?;
    // SAFETY: it takes the data.
    cx.ensure(|cx| unsafe { call.enter(cx, body, &[data]) }, |cx| cx.call_original(mutex, "unlock", &[]).map(drop))
}

/// A Proc that calls a function of one word, and gives nil unless `gives_value`.
///
/// # Safety
/// The function must take the data, and give a value if `gives_value`.
pub unsafe fn deferred(cx: &mut Cx, function: Function, data: Word, gives_value: bool) -> Result<Proc> {
    new_proc(cx, &[data], move |cx, _| {
        // SAFETY: the caller's promise.
        unsafe {
            let result = Call::detached(cx.main).enter(cx, function, &[data])?;
            Ok(if gives_value { Value::from_bits(result) } else { Value::NIL })
        }
    })
}

/// With the local variables of the nearest Ruby code.
pub fn rb_binding_new(cx: &mut Cx) -> Result<Value> {
    cx.call_original(cx.main, "binding", &[])
}

pub fn rb_eval_string(cx: &mut Cx, source: &CStr) -> Result<Value> {
    let binding = rb_binding_new(cx)?;
    cx.call_original(binding, "eval", &[cx.string(source.to_bytes()).value(), cx.string("eval").value()])
}

pub fn rb_eval_string_protect(cx: &mut Cx, call: &Call, source: &CStr, state: Option<&mut c_int>) -> Word {
    let outcome = rb_eval_string(cx, source).map(Value::bits);
    protected(cx, call, outcome, state)
}

pub fn rb_load_protect(cx: &mut Cx, call: &Call, path: Value, wraps: bool, state: Option<&mut c_int>) {
    let outcome = ruby::call(cx, ruby::RB_LOAD, &[path, Value::bool(wraps)]).map(Value::bits);
    protected(cx, call, outcome, state);
}

pub fn rb_sourcefile(cx: &mut Cx) -> *const c_char {
    cx.caller_position().map_or(std::ptr::null(), |(path, _)| super::symbol::lasting(cx, path.as_bytes()))
}

pub fn rb_sourceline(cx: &mut Cx) -> c_int {
    cx.caller_position().map_or(0, |(_, line)| line)
}

pub fn lazuli_warn(cx: &mut Cx, category: c_int, is_verbose_only: bool, message: Str) -> Result<()> {
    const CATEGORIES: [&str; 4] = ["deprecated", "experimental", "performance", "strict_unused_block"];
    if is_verbose_only && !cx.verbose.is_truthy() {
        return Ok(());
    }
    match CATEGORIES.get((category as usize).wrapping_sub(1)) {
        Some(category) => cx.warn_in(category, &message.lossy()),
        None => cx.warn(&message.lossy()),
    }
}
