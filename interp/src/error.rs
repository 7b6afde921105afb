//! Raising, and the other ways of leaving a call early.
//!
//! They all travel as the reserved return value, which Rust sees as `Err(Thrown)`. The reason waits in the
//! context: an exception, or a [`Jump`].

use std::cell::Cell;

use crate::frame::Frame;
use crate::heap::accessors;
use crate::model::class::ClassData;
use crate::model::core::ClassRef;
use crate::{Args, Class, Code, Core, Cx, Encoding, Gc, Native, Object, Sym, Trace, Tracer, Value, sym};

pub type Result<T, E = Thrown> = std::result::Result<T, E>;

/// Shows that the context holds a reason to unwind.
#[derive(Debug)]
#[must_use]
pub struct Thrown(());

impl Thrown {
    pub(crate) fn already() -> Thrown {
        Thrown(())
    }
}

/// Returns from the function with a new exception of a `Core` class and a formatted message.
#[macro_export]
macro_rules! raise {
    ($cx:expr, $class:ident, $($message:tt)+) => {{
        let message = format!($($message)+);
        return Err($cx.error($crate::Core::$class, message));
    }};
}

/// The fields of an exception.
pub mod field {
    pub const MESSAGE: usize = 0;
    /// What `set_backtrace` gave, or the strings once they have been read. False once it has been cleared.
    pub const BACKTRACE: usize = 1;
    /// A [`crate::backtrace::Backtrace`], once raised, and an Array once read.
    pub const LOCATIONS: usize = 2;
    /// False once it is settled that there is none.
    pub const CAUSE: usize = 3;
}

impl Object {
    /// Whether this exception is `other`, or is among its causes.
    pub fn is_cause_of(self, other: Value) -> bool {
        std::iter::successors(other.as_object(), |it| it.field(field::CAUSE).as_object()).any(|it| it == self)
    }
}

#[derive(Clone, Copy)]
pub enum Destination {
    /// The call in that frame which was given that block.
    Break(Frame, Code),
    Return(Frame),
    /// The `catch` with that tag.
    Catch(Value),
    /// The start of the fiber or thread: `ensure` runs on the way, and `rescue` does not.
    Kill,
}

/// A way of unwinding that `rescue` does not see.
#[derive(Trace)]
pub struct Jump {
    pub destination: Destination,
    result: Cell<Value>,
}

accessors!(Jump { result, pub set_result: Value; });

impl Jump {
    pub fn new(destination: Destination, value: Value) -> Jump {
        Jump { destination, result: Cell::new(value) }
    }
}

impl Native for Jump {}

// SAFETY: a jump's frame and code are on the stack, and its tag is reported.
unsafe impl Trace for Destination {
    fn trace(&self, tracer: &mut Tracer) {
        // A frame and its code are on the stack for as long as a jump to them is on its way.
        if let Destination::Catch(tag) = self {
            tag.trace(tracer);
        }
    }
}

/// Why a call found no method to run.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Missing {
    Undefined,
    /// The same, for a call that could have reached a private method.
    Function,
    /// A bare name, which may have been meant as a variable.
    Variable,
    Private,
    Protected,
    Super,
}

impl Cx {
    /// Unwinds with a reason as it is: one from `take_thrown`, or an exception that has its backtrace.
    pub fn rethrow(&mut self, reason: Value) -> Thrown {
        self.thrown = reason;
        Thrown(())
    }

    /// Ends the unwinding and gives its reason: an exception, or a [`Jump`].
    pub fn take_thrown(&mut self, _: Thrown) -> Value {
        std::mem::take(&mut self.thrown)
    }

    pub fn jump(&mut self, destination: Destination, value: Value) -> Thrown {
        self.rethrow(self.new_internal(Jump::new(destination, value)).value())
    }

    pub fn pending_jump(&self) -> Option<Gc<Jump>> {
        self.thrown.downcast()
    }

    /// Like `rescue`: gives the exception if it is a `class`, and goes on unwinding otherwise.
    pub fn rescue(&mut self, thrown: Thrown, class: impl ClassRef) -> Result<Value> {
        if self.is_a(self.thrown, class) { Ok(self.take_thrown(thrown)) } else { Err(thrown) }
    }

    /// Like `ensure`: `cleanup` runs however `work` ends, and may run Ruby.
    pub fn ensure<T>(
        &mut self,
        work: impl FnOnce(&mut Cx) -> Result<T>,
        cleanup: impl FnOnce(&mut Cx) -> Result<()>,
    ) -> Result<T> {
        let outcome = work(self).map_err(|thrown| self.take_thrown(thrown));
        cleanup(self)?;
        outcome.map_err(|reason| self.rethrow(reason))
    }

    /// An exception, made without calling `initialize`.
    pub fn new_exception(&self, class: impl ClassRef, message: impl AsRef<[u8]>) -> Object {
        let exception = self.new_object(class.resolve(self));
        exception.set_field(field::MESSAGE, self.string(message).value());
        exception
    }

    /// Raises an exception, giving it a backtrace and a cause if it has not been raised before.
    pub fn raise(&mut self, exception: Object) -> Thrown {
        if !exception.value().is_frozen() {
            if let Err(thrown) = self.give_backtrace(exception) {
                return thrown;
            }
            if exception.field(field::CAUSE).is_nil() && !exception.is_cause_of(self.current_error) {
                exception.set_field(field::CAUSE, self.current_error.non_nil().unwrap_or(Value::FALSE));
            }
        }
        let reported = self.fire(crate::tracing::EventKind::Raise, exception.value());
        reported.err().unwrap_or_else(|| self.rethrow(exception.value()))
    }

    /// Goes through the exception's own `backtrace` and `set_backtrace`, if a script has defined those.
    fn give_backtrace(&mut self, exception: Object) -> Result<()> {
        // There is no room to run Ruby at the end of the stack, or while halting.
        let may_call = self.stack.remaining() > 0 && !self.interrupter.wants_halt();
        let own = |cx: &Cx, name| cx.method_of(exception.value(), name).filter(|it| may_call && !it.is_builtin());
        let has_one = match own(self, sym::BACKTRACE) {
            Some(reader) => !self.invoke(reader, exception.value(), Args::new(&[]), None)?.is_nil(),
            None => match exception.field(field::BACKTRACE) {
                Value::NIL => !exception.field(field::LOCATIONS).is_nil(),
                lines => lines != Value::FALSE,
            },
        };
        if has_one {
            return Ok(());
        }
        exception.set_field(field::BACKTRACE, Value::NIL);
        exception.set_field(field::LOCATIONS, self.capture_backtrace().value());
        if let Some(writer) = own(self, sym::SET_BACKTRACE) {
            let lines = self.call_original(exception.value(), sym::BACKTRACE, &[])?;
            exception.set_field(field::BACKTRACE, Value::FALSE);
            self.invoke(writer, exception.value(), Args::new(&[lines]), None)?;
        }
        Ok(())
    }

    #[cold]
    pub fn error(&mut self, class: impl ClassRef, message: impl AsRef<[u8]>) -> Thrown {
        self.raise(self.new_exception(class, message))
    }

    /// Raises an exception with hidden variables, such as a KeyError's `key` and `receiver`.
    #[cold]
    pub fn error_with(&mut self, class: impl ClassRef, message: impl AsRef<[u8]>, details: &[(&str, Value)]) -> Thrown {
        let exception = self.new_exception(class, message);
        details.iter().for_each(|&(name, value)| self.init_ivar(exception.value(), self.intern(name), value));
        self.raise(exception)
    }

    pub fn name_error(&mut self, class: Core, message: String, name: Sym, receiver: Value) -> Thrown {
        self.error_with(class, message, &[("name", name.value()), ("receiver", receiver)])
    }

    #[cold]
    pub fn no_method_error(&mut self, reason: Missing, receiver: Value, name: Sym, args: &[Value]) -> Thrown {
        let (text, target) = (self.text(name), self.describe(receiver));
        let message = match reason {
            Missing::Undefined | Missing::Function => format!("undefined method '{text}' for {target}"),
            Missing::Variable => format!("undefined local variable or method '{text}' for {target}"),
            Missing::Private => format!("private method '{text}' called for {target}"),
            Missing::Protected => format!("protected method '{text}' called for {target}"),
            Missing::Super => format!("super: no superclass method '{text}' for {target}"),
        };
        let class = if reason == Missing::Variable { Core::NameError } else { Core::NoMethodError };
        let (args, is_private_call) = (self.array(args).value(), Value::bool(reason == Missing::Function));
        let details =
            [("name", name.value()), ("receiver", receiver), ("args", args), ("private_call", is_private_call)];
        self.error_with(class, message, &details)
    }

    /// A class's name for a message: what a script's own `name` says, unless that fails.
    pub fn shown_name(&mut self, class: Class) -> String {
        self.class_text(class, self.intern("name"))
    }

    /// The same through its `to_s`.
    pub fn shown_class(&mut self, class: Class) -> String {
        self.class_text(class, sym::TO_S)
    }

    fn class_text(&mut self, class: Class, asked: Sym) -> String {
        let own = self.method_of(class.value(), asked).filter(|it| !it.is_builtin());
        let answer = own.map(|method| self.invoke(method, class.value(), Args::new(&[]), None));
        match answer.and_then(|answer| answer.map_err(|thrown| self.take_thrown(thrown)).ok()?.as_str()) {
            Some(text) => text.lossy(),
            None => self.class_name(class),
        }
    }

    /// How error messages speak of a receiver: "nil", "an instance of Foo", "class Foo".
    pub fn describe(&mut self, value: Value) -> String {
        match value.downcast::<ClassData>() {
            _ if matches!(value, Value::NIL | Value::TRUE | Value::FALSE) => format!("{value:?}"),
            _ if value == self.main => "main".into(),
            Some(class) => format!("{} {}", if class.is_module() { "module" } else { "class" }, self.shown_name(class)),
            None if self.existing_singleton(value).is_some() => self.default_to_s(value),
            None => format!("an instance of {}", self.shown_name(self.class_of(value))),
        }
    }

    /// How conversion errors speak of a value: "nil", "true", or its class.
    pub fn describe_type(&self, value: Value) -> String {
        if matches!(value, Value::NIL | Value::TRUE | Value::FALSE) {
            format!("{value:?}")
        } else {
            self.type_name(value)
        }
    }

    #[cold]
    pub fn wrong_type(&mut self, value: Value, expected: &str) -> Thrown {
        self.error(Core::TypeError, format!("wrong argument type {} (expected {expected})", self.describe_type(value)))
    }

    #[cold]
    pub fn arity_error(&mut self, given: usize, least: usize, most: Option<usize>) -> Thrown {
        self.error(Core::ArgumentError, format!("{})", arity_message(given, least, most)))
    }

    #[cold]
    pub fn local_jump_error(&mut self, message: &str, reason: &str, value: Value) -> Thrown {
        let details = [("reason", self.intern(reason).value()), ("exit_value", value)];
        self.error_with(Core::LocalJumpError, message, &details)
    }

    #[cold]
    pub fn incompatible_encodings(&mut self, left: Encoding, right: Encoding) -> Thrown {
        let [left, right] =
            [left, right].map(|it| if it == Encoding::BINARY { "BINARY (ASCII-8BIT)" } else { it.name() });
        self.error(Core::CompatibilityError, format!("incompatible character encodings: {left} and {right}"))
    }

    /// To be called before a write to an object, after every conversion that may run Ruby.
    #[inline]
    pub fn check_mutable(&mut self, value: Value) -> Result<()> {
        if value.is_frozen() { Err(self.frozen_error(value)) } else { Ok(()) }
    }

    #[cold]
    pub fn frozen_error(&mut self, value: Value) -> Thrown {
        // An `inspect` that writes to its object comes back here.
        let is_nested = std::mem::replace(&mut self.is_showing_frozen, true);
        let shown = if is_nested { Ok(self.string(" ...")) } else { self.inspect(value) };
        self.is_showing_frozen = is_nested;
        match shown {
            Ok(shown) => {
                let message =
                    format!("can't modify frozen {}: {}", self.shown_class(self.class_of(value)), shown.lossy());
                self.error_with(Core::FrozenError, message, &[("receiver", value)])
            }
            Err(thrown) => thrown,
        }
    }

    /// To be called before a change to a class's methods or ancestors.
    pub fn check_modifiable(&mut self, class: Class) -> Result<()> {
        let target = if class.is_singleton() { class.attached() } else { class.value() };
        if class.value().is_frozen() || target.is_frozen() { Err(self.frozen_error(target)) } else { Ok(()) }
    }
}

/// Without its closing parenthesis.
pub(crate) fn arity_message(given: usize, least: usize, most: Option<usize>) -> String {
    let expected = match most {
        Some(most) if most == least => least.to_string(),
        Some(most) => format!("{least}..{most}"),
        None => format!("{least}+"),
    };
    format!("wrong number of arguments (given {given}, expected {expected}")
}
