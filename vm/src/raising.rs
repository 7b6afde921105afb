//! Turns what Ruby throws into an [`Error`], and back.

use lazuli_interp::backtrace::Backtrace;
use lazuli_interp::error::field;
use lazuli_interp::halt::Halt;
use lazuli_interp::{Core, Cx, Gc, Object, Thrown, Value as Raw, raise};

use crate::error::Details;
use crate::host::object::{HostObject, Opaque};
use crate::{Error, ErrorKind, Vm};

const MOST_LINES: usize = 256;

/// The hidden variable of an exception that holds the [`Error`] that it was made for.
const ORIGIN: &str = "host_error";

/// What work inside the VM fails with.
pub(crate) enum Failure {
    Thrown(Thrown),
    Error(Error),
}

impl From<Thrown> for Failure {
    fn from(thrown: Thrown) -> Failure {
        Failure::Thrown(thrown)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Error(error)
    }
}

fn lines(cx: &Cx, backtrace: Gc<Backtrace>) -> Vec<String> {
    backtrace.0.iter().take(MOST_LINES).map(|it| it.to_string(cx)).collect()
}

#[cold]
pub(crate) fn halt_error(cx: &Cx, halt: Halt) -> Error {
    let error = match halt {
        Halt::Time => Error::of_kind(ErrorKind::TimeLimit, "time limit exceeded"),
        Halt::Memory => Error::of_kind(ErrorKind::MemoryLimit, "memory limit exceeded"),
        Halt::Stack => Error::of_kind(ErrorKind::StackLimit, "stack level too deep"),
        Halt::Interrupt => Error::of_kind(ErrorKind::Interrupted, "interrupted by the host"),
        Halt::Exit(status) => Error::of_kind(ErrorKind::Exit(status), "exit"),
        Halt::Panic => Error::of_kind(ErrorKind::Unwinding, "a host function has panicked"),
        Halt::Fault => Error::of_kind(ErrorKind::Internal, cx.fault()),
        Halt::Threads => Error::new("ThreadError", "a thread that could not leave a host function was killed"),
    };
    let backtrace = cx.halt_backtrace().map_or(Vec::new(), |it| lines(cx, it));
    Details { backtrace, ..Details::clone(&error.0) }.into_error()
}

fn message_of(cx: &mut Cx, exception: Object) -> String {
    let asked = cx.call(exception.value(), "message", &[]).map_err(|thrown| cx.take_thrown(thrown));
    let text = asked.ok().and_then(Raw::as_str).or(exception.field(field::MESSAGE).as_str());
    text.map_or_else(|| cx.type_name(exception.value()), |it| it.lossy())
}

fn backtrace_of(cx: &mut Cx, exception: Object) -> Vec<String> {
    if let Some(raised) = exception.field(field::LOCATIONS).downcast()
        && exception.field(field::BACKTRACE).is_nil()
    {
        return lines(cx, raised);
    }
    let asked = cx.call_original(exception.value(), "backtrace", &[]).map_err(|thrown| cx.take_thrown(thrown));
    let texts = asked.ok().and_then(Raw::as_array).into_iter().flat_map(|it| it.iter()).filter_map(Raw::as_str);
    texts.take(MOST_LINES).map(|it| it.lossy().chars().take(4096).collect()).collect()
}

fn kind_of(cx: &Cx, exception: Raw) -> ErrorKind {
    if cx.is_a(exception, Core::SystemExit) {
        return ErrorKind::Exit(cx.ivar(exception, cx.intern("status")).and_then(Raw::as_fixnum).unwrap_or(0) as i32);
    }
    let kinds = [
        (Core::SyntaxError, ErrorKind::Syntax),
        (Core::SystemStackError, ErrorKind::StackLimit),
        (Core::NoMemoryError, ErrorKind::MemoryLimit),
    ];
    kinds.into_iter().find(|it| cx.is_a(exception, it.0)).map_or(ErrorKind::Exception, |it| it.1)
}

impl Vm {
    /// Ends the unwinding. The caller looks for a halt afterwards, since asking for the message may start one.
    #[cold]
    pub(crate) fn catch(&self, cx: &mut Cx, failure: Failure) -> Error {
        let reason = match failure {
            Failure::Error(error) => return error,
            Failure::Thrown(thrown) => cx.take_thrown(thrown),
        };
        let handle = self.new_handle(reason, true);
        let Some(exception) = reason.as_object() else {
            let error = Error::of_kind(ErrorKind::Unwinding, "a jump out of a block has nowhere to go");
            return Details { jump: Some((handle, self.activation)), ..Details::clone(&error.0) }.into_error();
        };
        let holder = cx.ivar(reason, cx.intern(ORIGIN)).and_then(Raw::downcast::<HostObject>);
        let origin = holder.and_then(|it| self.borrow(it, |it: &Opaque<Error>| it.0.clone()).ok());
        Details {
            kind: origin.as_ref().map_or_else(|| kind_of(cx, reason), Error::kind),
            class: cx.type_name(reason),
            message: message_of(cx, exception),
            backtrace: backtrace_of(cx, exception),
            exception: Some(handle),
            source: origin.and_then(|it| it.0.source.clone()),
            jump: None,
        }
        .into_error()
    }

    /// Raises what a host function has returned.
    #[cold]
    pub(crate) fn throw(&self, cx: &mut Cx, error: &Error) -> Thrown {
        // The frame that a jump heads for is known to be there only while the activation that saw it lasts.
        if let Some((jump, activation)) = &error.0.jump
            && let Ok(jump) = self.raw(jump)
            && *activation == self.activation
        {
            return cx.rethrow(jump);
        }
        let raised = error.exception().and_then(|it| self.raw(it).ok()?.as_object());
        raised.map_or_else(|| self.new_exception(cx, error), Ok).map_or_else(|thrown| thrown, |it| cx.raise(it))
    }

    fn new_exception(&self, cx: &mut Cx, error: &Error) -> lazuli_interp::Result<Object> {
        let class = crate::calls::constant_at(cx, error.class_name())?;
        let made = cx.call(class, "new", &[cx.string(error.message()).value()])?;
        let Some(exception) = made.as_object().filter(|_| cx.is_a(made, Core::Exception)) else {
            raise!(cx, TypeError, "exception class/object expected");
        };
        if error.kind() != ErrorKind::Exception && !made.is_frozen() {
            cx.init_ivar(made, cx.intern(ORIGIN), self.new_opaque(cx, error.clone()).value());
        }
        Ok(exception)
    }
}
