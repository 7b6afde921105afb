//! What happens between the instructions of traced code. [`crate::tracing`] has the design.

use super::dispatch;
use crate::bytecode::{BodyKind, CallInfo, MarkKind, Op, Opcode, SELF};
use crate::error::Destination;
use crate::frame::{Frame, Record};
use crate::model::method::MethodEntry;
use crate::tracing::EventKind;
use crate::{Cx, Method, MethodBody, Result, Value};

/// One frame's progress through traced code.
#[derive(Default)]
pub(super) struct Stepper {
    previous: Option<Opcode>,
    /// The instruction that is calling a builtin, that builtin, and its receiver.
    calling: Option<(Op, Method, Value)>,
}

/// Runs the frame after `record` for as long as its code is traced. `Value::RESUME` says that it no longer is.
///
/// # Safety
/// As for `dispatch::run`.
#[cold]
#[inline(never)]
pub(super) unsafe fn run(cx: &mut Cx, record: *mut Record, frame: Frame) -> Value {
    // SAFETY: the caller's promise.
    let result = unsafe { dispatch::run_as::<true>(cx, record, Value::UNSET) };
    if result == Value::RESUME {
        return result;
    }
    let own_break =
        cx.pending_jump().filter(|it| matches!(it.destination, Destination::Break(_, block) if block == frame.code()));
    let shown = if result == Value::THROWN { own_break.map_or(Value::NIL, |jump| jump.result()) } else { result };
    if boundaries(frame).rev().try_for_each(|(_, kind)| cx.fire(kind, shown)).is_ok() { result } else { Value::THROWN }
}

/// The events with which a frame starts and ends, outermost first. A `define_method` body is a method and a block.
fn boundaries(frame: Frame) -> impl DoubleEndedIterator<Item = (EventKind, EventKind)> {
    let body = &frame.code().get().body;
    let is_method = body.kind != BodyKind::Eval && frame.context().downcast::<MethodEntry>().is_some();
    let all = [
        (is_method, EventKind::Call, EventKind::Return),
        (body.kind == BodyKind::Block, EventKind::BlockCall, EventKind::BlockReturn),
        (body.kind == BodyKind::Class, EventKind::Class, EventKind::End),
    ];
    all.into_iter().filter(|it| it.0 && !body.is_hidden()).map(|(_, start, end)| (start, end))
}

fn register(frame: Frame, index: u16) -> Value {
    // SAFETY: the index comes from an instruction of the frame's code, which the interpreter is running.
    unsafe { *frame.current().registers().add(index.into()) }
}

/// The method without Ruby source that `op` is about to call, and its receiver.
fn builtin_called(cx: &Cx, frame: Frame, op: Op) -> Option<(Method, Value)> {
    let site = op.code.has_call().then(|| &frame.code().linked().sites[op.x as usize])?;
    let receiver = register(frame, if op.code == Opcode::Super { SELF } else { op.b });
    let method = match op.code {
        Opcode::Yield | Opcode::Allocate => None,
        Opcode::Stringify if receiver.as_str().is_some() => None,
        _ if site.has(CallInfo::PRIMITIVE) => None,
        Opcode::Super => cx.super_target(frame.code(), cx.lookup_class(receiver), frame.method()?),
        _ => site.resolve(cx, receiver.class_key(), site.name).filter(|&method| site.may_call(method)),
    }?;
    let is_accessor = matches!(method.body(), MethodBody::Reader(_) | MethodBody::Writer(_));
    (is_accessor || method.is_builtin()).then_some((method, receiver))
}

impl Stepper {
    /// Reports what the instruction at `pc` starts.
    pub(super) fn step(&mut self, cx: &mut Cx, frame: Frame, pc: u32) -> Result<()> {
        let body = &frame.code().get().body;
        let op = body.ops[pc as usize];
        let has_looped = self.previous.replace(op.code) == Some(Opcode::Repeat);
        if body.source.is_builtin {
            return Ok(());
        }
        let first = body.marks.partition_point(|mark| mark.pc < pc);
        for mark in body.marks[first..].iter().take_while(|mark| mark.pc == pc) {
            let value = cx.current_error;
            let mut fire = |kind| cx.fire_with(kind, |event| (event.line, event.value) = (mark.line, value));
            match mark.kind {
                MarkKind::Start | MarkKind::Loop if has_looped => {}
                MarkKind::Start => boundaries(frame).try_for_each(|(kind, _)| fire(kind))?,
                MarkKind::Statement | MarkKind::Loop => fire(EventKind::Line)?,
                MarkKind::Rescue => fire(EventKind::Rescue)?,
            }
        }
        if (cx.listens_to(EventKind::BuiltinCall) || cx.listens_to(EventKind::BuiltinReturn))
            && let Some((method, this)) = builtin_called(cx, frame, op)
        {
            cx.fire_with(EventKind::BuiltinCall, |event| (event.method, event.this) = (Some(method), this))?;
            self.calling = Some((op, method, this));
        }
        Ok(())
    }

    /// Reports the end of the last instruction's call, while the saved PC is still that instruction's.
    pub(super) fn end_call(&mut self, cx: &mut Cx, frame: Frame, has_failed: bool) -> Result<()> {
        let Some((op, method, this)) = self.calling.take() else { return Ok(()) };
        let value = if has_failed { Value::NIL } else { register(frame, op.a) };
        cx.fire_with(EventKind::BuiltinReturn, |it| (it.method, it.this, it.value) = (Some(method), this, value))
    }
}
