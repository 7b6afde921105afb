//! Notices when `inspect`, `==` and the like come back to an object that they are already working on.

use std::cell::RefCell;

use lazuli_interp::{Cx, Extension, Result, Sym, Trace, Tracer, Value};
use rustc_hash::FxHashSet;

/// Each entry starts with its stack's base, which tells fibers apart. The stacks keep the values alive.
#[derive(Default)]
struct InProgress(RefCell<FxHashSet<(usize, Sym, Value, Value)>>);

// SAFETY: each entry is of a call in progress, whose stack holds its values.
unsafe impl Trace for InProgress {
    fn trace(&self, _: &mut Tracer) {}
}

impl Extension for InProgress {}

/// Runs `work`, telling it whether the operation `name` on `key` and `partner` is already under way.
pub fn guard_recursion<T>(
    cx: &mut Cx,
    name: Sym,
    key: Value,
    partner: Value,
    work: impl FnOnce(&mut Cx, bool) -> Result<T>,
) -> Result<T> {
    cx.check_stack()?;
    let (in_progress, entry) = (&cx.state::<InProgress>().0, (cx.stack.base, name, key, partner));
    let is_outermost = in_progress.borrow_mut().insert(entry);
    let result = work(cx, !is_outermost);
    if is_outermost {
        in_progress.borrow_mut().remove(&entry);
    }
    result
}

pub fn forget_stacks(cx: &Cx, is_gone: impl Fn(usize) -> bool) {
    cx.state::<InProgress>().0.borrow_mut().retain(|&(base, ..)| !is_gone(base));
}
