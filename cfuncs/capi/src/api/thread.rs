//! Threads and fibers, and running without the lock.

use lazuli_cfuncs::foreign;
use libc::timeval;

use crate::blocking::{self, Task, Unblock};
use crate::prelude::*;

/// The flags of `rb_nogvl`.
const INTR_FAIL: c_int = 0x1;
const PENDING_INTR_FAIL: c_int = 0x8;

pub fn rb_nogvl(
    cx: &mut Cx,
    call: &Call,
    function: Function,
    data: *mut c_void,
    unblock: Option<Function>,
    unblock_data: *mut c_void,
    flags: c_int,
) -> Result<*mut c_void> {
    let may_raise = flags & INTR_FAIL == 0;
    if flags & (INTR_FAIL | PENDING_INTR_FAIL) != 0 && foreign::has_pending_interrupt(cx) {
        return Ok(std::ptr::null_mut());
    }
    if may_raise {
        foreign::handle_interrupts(cx)?;
    }
    // SAFETY: each function takes its data, and is meant to run without the lock.
    let (task, unblock) = unsafe {
        let unblock = match unblock {
            None => Unblock::Never,
            Some(function) if function.is_default() => Unblock::Signal,
            Some(function) => Unblock::Call(Task::new(function, unblock_data as Word)),
        };
        (Task::new(function, data as Word), unblock)
    };
    let (result, code) = blocking::run(cx, call, task, unblock, may_raise)?;
    if may_raise {
        foreign::handle_interrupts(cx)?;
    }
    lazuli_linux::thread::set_errno(code);
    Ok(result as *mut c_void)
}

pub fn rb_thread_call_without_gvl(
    cx: &mut Cx,
    call: &Call,
    function: Function,
    data: *mut c_void,
    unblock: Option<Function>,
    unblock_data: *mut c_void,
) -> Result<*mut c_void> {
    rb_nogvl(cx, call, function, data, unblock, unblock_data, 0)
}

pub fn rb_thread_call_without_gvl2(
    cx: &mut Cx,
    call: &Call,
    function: Function,
    data: *mut c_void,
    unblock: Option<Function>,
    unblock_data: *mut c_void,
) -> Result<*mut c_void> {
    rb_nogvl(cx, call, function, data, unblock, unblock_data, INTR_FAIL)
}

pub fn lazuli_call_from_helper(function: Function, data: *mut c_void) -> *mut c_void {
    let data = data as Word;
    // SAFETY: it takes the data, and the errand runs on the VM's thread.
    let result = blocking::ask_vm(move |cx| unsafe { Call::detached(cx.main).enter(cx, function, &[data]) });
    result.expect("rb_thread_call_with_gvl is called from a thread that is not Ruby's") as *mut c_void
}

pub fn ruby_thread_has_gvl_p() -> bool {
    crate::library::is_vm_thread()
}

pub fn ruby_native_thread_p() -> bool {
    ruby_thread_has_gvl_p() || blocking::is_helper()
}

pub fn rb_thread_alone(cx: &Cx) -> bool {
    foreign::is_only_thread(cx)
}

pub fn rb_thread_current(cx: &Cx) -> Value {
    foreign::current_thread(cx)
}

pub fn rb_thread_check_ints(cx: &mut Cx) -> Result<()> {
    foreign::offer_turn(cx)?;
    foreign::handle_interrupts(cx)
}

pub fn rb_thread_wait_for(cx: &mut Cx, time: timeval) -> Result<()> {
    ruby::call(cx, ruby::SLEEP_FOR, &[cx.float(time.tv_sec as f64 + time.tv_usec as f64 / 1e6)]).map(drop)
}

pub fn rb_thread_create(cx: &mut Cx, function: Function, data: *mut c_void) -> Result<Value> {
    // SAFETY: it takes the data, and gives the thread's value.
    let body = unsafe { super::control::deferred(cx, function, data as Word, true) }?;
    ruby::call_with(cx, ruby::START_THREAD, &[], Some(body.into()))
}

pub fn rb_fiber_new(cx: &mut Cx, function: Function, data: Word) -> Result<Value> {
    let body = super::blocks::rb_proc_new(cx, &Call::detached(cx.main), function, data)?;
    ruby::call_with(cx, ruby::NEW_FIBER, &[], Some(body.into()))
}
