//! What runs when the program ends, and trace points.

use std::cell::RefCell;

use lazuli_interp::{Extension, Trace};

use crate::closure::new_proc;
use crate::prelude::*;

#[derive(Default, Trace)]
struct ExitHooks(#[trace(unsafe_skip)] RefCell<Vec<Function>>);

impl Extension for ExitHooks {}

pub fn rb_set_end_proc(cx: &mut Cx, function: Function, data: Word) -> Result<()> {
    // SAFETY: it takes the data.
    let handler = unsafe { super::control::deferred(cx, function, data, false) }?;
    ruby::call_with(cx, ruby::BEFORE_EXIT, &[], Some(handler.into())).map(drop)
}

pub fn ruby_vm_at_exit(cx: &Cx, function: Function) {
    cx.state::<ExitHooks>().0.borrow_mut().push(function);
}

/// Runs those hooks, and writes out what C has printed: the process ends without the C library's own handlers.
pub fn run_exit_hooks(cx: &mut Cx) {
    lazuli_cfuncs::system::flush_all(cx);
    for hook in cx.state::<ExitHooks>().0.take().into_iter().rev() {
        // SAFETY: it takes a pointer that it cannot look into.
        _ = unsafe { Call::detached(Value::NIL).enter(cx, hook, &[0]) }.map_err(|thrown| cx.take_thrown(thrown));
    }
    // SAFETY: null stands for all streams.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}

pub fn rb_tracepoint_new(
    cx: &mut Cx,
    _: Value,
    events: c_uint,
    function: Function,
    data: *mut c_void,
) -> Result<Value> {
    let listener = new_proc(cx, &[data as Word], move |cx, yielded| {
        // SAFETY: it takes the trace point and the data.
        unsafe { Call::detached(cx.main).enter(cx, function, &[yielded.args[0].bits(), data as Word]) }
            .map(|_| Value::NIL)
    })?;
    ruby::call_with(cx, ruby::TRACE_POINT, &[Value::fixnum(events.into())], Some(listener.into()))
}
