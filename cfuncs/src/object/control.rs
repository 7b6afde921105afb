//! `raise`, `catch` and `throw`, and the globals that hold the current exception.

use std::cell::RefCell;

use lazuli_interp::error::{Destination, field};
use lazuli_interp::model::global::read_only;
use lazuli_interp::{Args, Block, Core, Cx, Extension, Object, Result, Sym, Trace, Value, methods, raise};
use smallvec::SmallVec;

fn as_exception(cx: &Cx, value: Value) -> Option<Object> {
    value.as_object().filter(|_| cx.is_a(value, Core::Exception))
}

fn make_exception(cx: &mut Cx, args: &[Value]) -> Result<Object> {
    let made = match *args {
        [] if !cx.current_error.is_nil() => Some(cx.current_error),
        [] => Some(cx.new_exception(Core::RuntimeError, "").value()),
        [only] if as_exception(cx, only).is_some() => cx.try_call(only, "exception", &[])?,
        [only] => match cx.try_to_str(only)? {
            Some(message) => {
                let exception = cx.new_object(cx.core(Core::RuntimeError));
                exception.set_field(field::MESSAGE, message.value());
                Some(exception.value())
            }
            None => cx.try_call(only, "exception", &[])?,
        },
        [maker, message] | [maker, message, _] => cx.try_call(maker, "exception", &[message])?,
        _ => return Err(cx.arity_error(args.len(), 0, Some(3))),
    };
    let Some(made) = made else { raise!(cx, TypeError, "exception class/object expected") };
    let Some(exception) = as_exception(cx, made) else { raise!(cx, TypeError, "exception object expected") };
    if let [_, _, backtrace] = *args {
        cx.call(made, "set_backtrace", &[backtrace])?;
    }
    Ok(exception)
}

fn set_cause(cx: &mut Cx, exception: Object, cause: Value) -> Result<()> {
    if !cause.is_nil() && as_exception(cx, cause).is_none() {
        raise!(cx, TypeError, "exception object expected");
    }
    if cause != exception.value() && !(cause.is_nil() && exception.field(field::CAUSE).is_truthy()) {
        if exception.is_cause_of(cause) {
            raise!(cx, ArgumentError, "circular causes");
        }
        exception.set_field(field::CAUSE, cause.non_nil().unwrap_or(Value::FALSE));
    }
    Ok(())
}

/// The exception that the arguments of `raise` describe, with the cause that they give.
pub fn exception_to_raise(cx: &mut Cx, args: Args) -> Result<Object> {
    let key = cx.intern("cause").value();
    let Some(keywords) = args.keywords().filter(|it| it.get_immediate(cx, key).is_some()) else {
        return make_exception(cx, &args);
    };
    let others = keywords.copy(cx);
    let cause = others.remove(cx, key)?.unwrap_or_default();
    let rest: SmallVec<[Value; 4]> =
        args.positional().iter().copied().chain((!others.is_empty()).then_some(others.value())).collect();
    if rest.is_empty() {
        raise!(cx, ArgumentError, "only cause is given with no arguments");
    }
    let exception = make_exception(cx, &rest)?;
    set_cause(cx, exception, cause).map(|()| exception)
}

/// The tags of the running `catch` calls, each with the base of its stack, which tells fibers apart.
#[derive(Default, Trace)]
struct Catchers(RefCell<Vec<(usize, Value)>>);

impl Extension for Catchers {}

/// Drops the `catch` calls and the recursion guards of fibers that were collected in mid-call, by their stacks' bases.
pub fn forget_stacks(cx: &Cx, is_gone: impl Fn(usize) -> bool) {
    cx.state::<Catchers>().0.borrow_mut().retain(|&(base, _)| !is_gone(base));
    crate::base::recursion::forget_stacks(cx, is_gone);
}

#[methods("Kernel")]
impl Control {
    #[method("raise", "fail", module_function, hidden)]
    fn raise(cx: &mut Cx, _: Value, args: Args) -> Result<Value> {
        let exception = exception_to_raise(cx, args)?;
        Err(cx.raise(exception))
    }

    #[method(module_function)]
    fn catch(cx: &mut Cx, _: Value, tag: Option<Value>, block: Option<Block>) -> Result<Value> {
        let Some(block) = block else { return Err(cx.local_jump_error("no block given", "noreason", Value::NIL)) };
        let tag = tag.unwrap_or_else(|| cx.new_object(cx.core(Core::Object)).value());
        let (catchers, entry) = (&cx.state::<Catchers>().0, (cx.stack.base, tag));
        catchers.borrow_mut().push(entry);
        let outcome = cx.yield_to(block, &[tag]);
        let position = catchers.borrow().iter().rposition(|&it| it == entry);
        position.map(|at| catchers.borrow_mut().remove(at));
        outcome.or_else(|thrown| match cx.pending_jump() {
            Some(jump) if matches!(jump.destination, Destination::Catch(it) if it == tag) => {
                cx.take_thrown(thrown);
                Ok(jump.result())
            }
            _ => Err(thrown),
        })
    }

    #[method(module_function)]
    fn throw(cx: &mut Cx, _: Value, tag: Value, value: Option<Value>) -> Result<Value> {
        let (value, entry) = (value.unwrap_or_default(), (cx.stack.base, tag));
        if cx.state::<Catchers>().0.borrow().iter().rev().any(|&it| it == entry) {
            return Err(cx.jump(Destination::Catch(tag), value));
        }
        let message = format!("uncaught throw {}", cx.inspect(tag)?.lossy());
        Err(cx.error_with(Core::UncaughtThrowError, message, &[("tag", tag), ("value", value)]))
    }
}

fn current_backtrace(cx: &mut Cx) -> Result<Value> {
    cx.current_error.non_nil().map_or(Ok(Value::NIL), |error| cx.call(error, "backtrace", &[]))
}

fn set_current_backtrace(cx: &mut Cx, _: Sym, lines: Value) -> Result<Value> {
    let Some(error) = cx.current_error.non_nil() else { raise!(cx, ArgumentError, "$! not set") };
    cx.call(error, "set_backtrace", &[lines]).map(|_| Value::NIL)
}

pub fn define(cx: &Cx) {
    cx.define_global("$!", Value::NIL, Some(|cx| Ok(cx.current_error)), Some(read_only));
    cx.define_global("$@", Value::NIL, Some(current_backtrace), Some(set_current_backtrace));
}
