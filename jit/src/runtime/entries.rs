//! The functions that compiled code calls to reach the JIT itself.

use lazuli_interp::abi::{self, Block, Cx, Gc, Site, Value, helpers};

use super::unit::Unit;
use crate::Jit;
use crate::stats::Counter;

/// Makes the stack refer to a unit up to here. Code that has linked no record needs that while it may collect.
#[inline(always)]
pub fn keep_alive(unit: Gc<Unit>) {
    std::hint::black_box(unit);
}

/// Whether compiled code must exit: since the poll may run Ruby or raise, or to make way for better code.
pub extern "C" fn poll(cx: &mut Cx, unit: Gc<Unit>) -> usize {
    let needs_interpreter = cx.poll_quietly();
    keep_alive(unit);
    let is_promoted = unit.gauge.is_empty() && Jit::of(cx).inspect(|jit| jit.promote(unit)).is_some();
    usize::from(is_promoted || needs_interpreter)
}

/// For a call that has found its code's tank empty, or something in need of attention. The unit is in `cx.scratch`.
///
/// # Safety
/// Only that unit's code calls it, with its own arguments.
pub unsafe extern "C" fn attend_and_enter(
    cx: &mut Cx,
    this: Value,
    first: Value,
    rest: usize,
    block: Option<Block>,
    callee: Value,
) -> Value {
    // SAFETY: the caller's promise.
    let unit = unsafe { std::mem::transmute::<u64, Gc<Unit>>(cx.scratch) };
    if unit.gauge.is_empty() {
        Jit::shared(cx).inspect(|jit| jit.promote_at_call(cx, unit));
    }
    let code = unit.target.code;
    let needs_interpreter = cx.poll_quietly() || cx.is_due_to_poll() || unit.gauge.is_empty();
    let entry = if needs_interpreter { abi::interpreter_entry(code) } else { code.entry.get() };
    // SAFETY: the caller's promise.
    let result = unsafe { entry(cx, this, first, rest, block, callee) };
    keep_alive(unit);
    result
}

/// Counts a generic call for `--jit-stats`.
pub extern "C" fn count_send(cx: &mut Cx, site: &Site, receiver: Value) -> Value {
    let is_builtin =
        helpers::look_up(cx, site, receiver).downcast::<abi::MethodEntry>().is_some_and(|it| it.is_builtin());
    if let Some(jit) = Jit::of(cx).filter(|_| !is_builtin || site.name > abi::sym::NOT) {
        for counter in
            [Counter::Send, Counter::SendDynamic, if is_builtin { Counter::SendBuiltin } else { Counter::SendRuby }]
        {
            jit.stats.counters.add(counter, 1);
        }
    }
    Value::NIL
}
