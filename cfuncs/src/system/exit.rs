//! How a program ends: `at_exit`, the report of an uncaught exception, and the exit status.

use std::cell::RefCell;

use lazuli_interp::backtrace::Backtrace;
use lazuli_interp::error::field;
use lazuli_interp::profiling::Event;
use lazuli_interp::{Args, Block, Core, Cx, Extension, Proc, Result, Trace, Value, methods, raise};

use super::io::stream;

/// How the process is to end.
#[derive(Clone, Copy)]
pub enum Ending {
    Status(i32),
    Signal(i32),
}

impl Ending {
    pub fn exit(self) -> ! {
        // SAFETY: the calls take only numbers, and no destructor is owed.
        unsafe {
            libc::_exit(match self {
                Ending::Status(status) => status,
                Ending::Signal(signal) => {
                    libc::signal(signal, libc::SIG_DFL);
                    libc::raise(signal);
                    1
                }
            })
        }
    }
}

#[derive(Default, Trace)]
struct Handlers(RefCell<Vec<Proc>>);

impl Extension for Handlers {}

fn status_of(cx: &mut Cx, status: Value) -> Result<i64> {
    match status {
        Value::TRUE => Ok(0),
        Value::FALSE => Ok(1),
        _ => cx.to_i64(status),
    }
}

#[methods("Kernel")]
impl Exiting {
    #[method(module_function)]
    fn at_exit(cx: &mut Cx, _: Value, block: Option<Block>) -> Result<Proc> {
        let Some(block) = block else { raise!(cx, ArgumentError, "called without a block") };
        let handler = cx.to_proc(block);
        cx.state::<Handlers>().0.borrow_mut().push(handler);
        Ok(handler)
    }

    #[method(module_function)]
    fn exit(cx: &mut Cx, _: Value, status: Option<Value>) -> Result<()> {
        let status = status_of(cx, status.unwrap_or(Value::TRUE))?;
        Err(cx.error_with(Core::SystemExit, "exit", &[("status", cx.integer(status))]))
    }

    #[method("exit!", module_function)]
    fn exit_at_once(cx: &mut Cx, _: Value, status: Option<Value>) -> Result<()> {
        let status = status_of(cx, status.unwrap_or(Value::FALSE))?;
        if !super::host::is_granted(cx, super::host::Grant::WholeProcess) {
            return Err(cx.halt(lazuli_interp::halt::Halt::Exit(status as i32)));
        }
        cx.tell_profiler(Event::Exits);
        Ending::Status(status as i32).exit()
    }

    #[method(module_function)]
    fn abort(cx: &mut Cx, _: Value, message: Option<lazuli_interp::Str>) -> Result<()> {
        if let Some(message) = message {
            let target = cx.global("$stderr")?;
            cx.call_original(target, "put_lines", &[message.value()])?;
        } else if !cx.current_error.is_nil() {
            report(cx, cx.current_error);
        }
        let message = message.map_or(&b"exit"[..], |it| it.as_bytes(cx)).to_vec();
        Err(cx.error_with(Core::SystemExit, message, &[("status", Value::fixnum(1))]))
    }
}

/// The report without calling Ruby, for when that fails.
fn plain_report(cx: &Cx, exception: Value) -> String {
    let part = |index| exception.as_object().map_or(Value::NIL, |it| it.field(index));
    let locations = part(field::LOCATIONS).downcast::<Backtrace>();
    let mut lines = locations.iter().flat_map(|it| &it.0).take(32).map(|it| it.to_string(cx));
    let (place, message) = (lines.next().unwrap_or("ruby".into()), part(field::MESSAGE).as_str());
    let first =
        format!("{place}: {} ({})\n", message.map(|it| it.lossy()).unwrap_or_default(), cx.type_name(exception));
    lines.fold(first, |report, line| report + "\tfrom " + &line + "\n")
}

/// Prints an exception to `$stderr`, with its backtrace and causes.
pub fn report(cx: &mut Cx, exception: Value) {
    let text = cx.call_original(exception, "full_message", &[]).map_err(|thrown| cx.take_thrown(thrown));
    let text = text.ok().and_then(Value::as_str).unwrap_or_else(|| cx.string(plain_report(cx, exception)));
    if !text.as_bytes(cx).ends_with(b"\n") {
        text.append(cx, b"\n");
    }
    let written = cx.global("$stderr").and_then(|it| cx.send(it, cx.intern("write"), Args::new(&[text.value()]), None));
    _ = written.map_err(|thrown| cx.take_thrown(thrown));
}

/// Reports the exception unless it is a request to end, and tells how the process ends because of it.
fn conclude(cx: &mut Cx, exception: Value) -> Ending {
    let number = |cx: &Cx, name| cx.ivar(exception, cx.intern(name)).and_then(Value::as_fixnum).map(|it| it as i32);
    if !cx.is_a(exception, Core::Exception) {
        return Ending::Status(0);
    }
    if cx.is_a(exception, Core::SystemExit) {
        return Ending::Status(number(cx, "status").unwrap_or(0));
    }
    let signal = number(cx, "signo");
    if signal.is_none() || cx.is_a(exception, Core::Interrupt) {
        report(cx, exception);
    }
    signal.map_or(Ending::Status(1), Ending::Signal)
}

/// Runs what is due at exit, after a program that ended with `outcome`, and flushes all output.
pub fn finish<T>(cx: &mut Cx, outcome: Result<T>) -> Ending {
    let failure = outcome.err().map(|thrown| cx.take_thrown(thrown));
    cx.current_error = failure.filter(|&it| cx.is_a(it, Core::Exception)).unwrap_or_default();
    let mut overriding = None;
    let trapped = crate::concurrency::signal::run_exit_trap(cx);
    if let Err(thrown) = trapped {
        let reason = cx.take_thrown(thrown);
        overriding = Some(conclude(cx, reason));
    }
    let next_handler = |cx: &Cx| cx.state::<Handlers>().0.borrow_mut().pop();
    while let Some(handler) = next_handler(cx) {
        if let Err(thrown) = cx.yield_to(handler, &[]) {
            let reason = cx.take_thrown(thrown);
            overriding = Some(conclude(cx, reason));
            cx.current_error = if cx.is_a(reason, Core::Exception) { reason } else { cx.current_error };
        }
    }
    crate::concurrency::end_other_threads(cx);
    crate::object::weak::finalize_all(cx);
    stream::finish_all(cx);
    // Setting the limit anew leaves room for the report, even after a script has used up all its grace.
    cx.heap.set_max_bytes(cx.heap.max_bytes());
    _ = cx.check_memory().map_err(|thrown| cx.take_thrown(thrown));
    let ending = failure.map_or(Ending::Status(0), |reason| conclude(cx, reason));
    stream::flush_all(cx);
    cx.tell_profiler(Event::Exits);
    overriding.unwrap_or(ending)
}
