//! What the host sees of a failure.

use std::sync::Arc;

use crate::Value;

/// The result of whatever may fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
///
/// ```
/// use lazuli::ErrorKind;
/// # let vm = lazuli::Vm::new()?;
/// assert_eq!(vm.eval::<()>("1 +").unwrap_err().kind(), ErrorKind::Syntax);
/// assert_eq!(vm.eval::<()>("exit 3").unwrap_err().kind(), ErrorKind::Exit(3));
/// # Ok::<(), lazuli::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A Ruby exception that has no kind of its own. A failed conversion is one too.
    Exception,
    /// The source is not valid Ruby.
    Syntax,
    /// The script called `exit`, `exit!` or `abort`, with this status.
    Exit(i32),
    /// An error of the host's own, from [`Error::host`].
    Host,
    /// The time limit or the deadline has passed.
    TimeLimit,
    /// The script needs more memory than it may have.
    MemoryLimit,
    /// The script needs more stack than it may have.
    StackLimit,
    /// [`InterruptHandle::interrupt`](crate::InterruptHandle::interrupt) was called.
    Interrupted,
    /// A handle or a host object was used after its scope or its loan had ended.
    Stale,
    /// A handle was used with another VM than its own.
    Foreign,
    /// Ruby is leaving through this host function, as by `break`, `throw` or `return`. Return the error to let it.
    Unwinding,
    /// Lazuli has a bug: one of its builtins panicked. The script ended as under a limit.
    Internal,
}

/// A failure, on its way from Ruby to the host or from the host to Ruby.
///
/// When a host function returns one, Ruby sees it raised: the original exception if there is one.
///
/// ```
/// # let vm = lazuli::Vm::new()?;
/// let error = vm.eval::<()>("def check = raise(KeyError, 'no such user')\ncheck").unwrap_err();
/// assert_eq!(error.to_string(), "(eval):1:in 'Object#check': no such user (KeyError)");
/// # Ok::<(), lazuli::Error>(())
/// ```
#[derive(Clone)]
pub struct Error(pub(crate) Arc<Details>);

#[derive(Clone)]
pub(crate) struct Details {
    pub kind: ErrorKind,
    pub class: String,
    pub message: String,
    pub backtrace: Vec<String>,
    pub exception: Option<Value>,
    pub source: Option<Arc<dyn std::error::Error + Send + Sync>>,
    /// A jump, and the only activation of a host function that may pass it on.
    pub jump: Option<(Value, u64)>,
}

impl Details {
    pub(crate) fn new(kind: ErrorKind, class: &str, message: String) -> Details {
        Details { kind, class: class.into(), message, backtrace: Vec::new(), exception: None, source: None, jump: None }
    }

    pub(crate) fn into_error(self) -> Error {
        Error(Arc::new(self))
    }
}

impl Error {
    /// An exception of the class with this name, such as `"ArgumentError"` or `"Shop::SoldOut"`.
    ///
    /// ```
    /// # let vm = lazuli::Vm::new()?;
    /// vm.define_function("half", |_, number: i64| match number % 2 {
    ///     0 => Ok(number / 2),
    ///     _ => Err(lazuli::Error::new("ArgumentError", "odd number")),
    /// })?;
    /// assert_eq!(vm.eval::<String>("begin; half(3); rescue ArgumentError; $!.message; end")?, "odd number");
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    #[cold]
    pub fn new(class: &str, message: impl Into<String>) -> Error {
        Details::new(ErrorKind::Exception, class, message.into()).into_error()
    }

    /// Wraps an error of the host. Ruby sees a RuntimeError, and [`Error::downcast_ref`] gives the error back.
    ///
    /// ```
    /// # let vm = lazuli::Vm::new()?;
    /// vm.define_function("parse", |_, text: String| text.parse::<u8>().map_err(lazuli::Error::host))?;
    /// let error = vm.eval::<()>("parse('300')").unwrap_err();
    /// assert!(error.downcast_ref::<std::num::ParseIntError>().is_some());
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    #[cold]
    pub fn host(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
        let source: Arc<dyn std::error::Error + Send + Sync> = error.into().into();
        let details = Details::new(ErrorKind::Host, "RuntimeError", source.to_string());
        Details { source: Some(source), ..details }.into_error()
    }

    #[cold]
    pub(crate) fn of_kind(kind: ErrorKind, message: impl Into<String>) -> Error {
        let class = match kind {
            ErrorKind::MemoryLimit => "NoMemoryError",
            ErrorKind::StackLimit => "SystemStackError",
            ErrorKind::TimeLimit | ErrorKind::Interrupted => "Interrupt",
            ErrorKind::Exit(_) => "SystemExit",
            ErrorKind::Unwinding => "LocalJumpError",
            _ => "RuntimeError",
        };
        Details::new(kind, class, message.into()).into_error()
    }

    /// Why it failed. See [`ErrorKind`] for an example.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The name of the exception's class. For a limit, it is that of the nearest exception that Ruby has.
    ///
    /// ```
    /// assert_eq!(lazuli::Vm::new()?.eval::<()>("1 / 0").unwrap_err().class_name(), "ZeroDivisionError");
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn class_name(&self) -> &str {
        &self.0.class
    }

    /// The exception's message.
    ///
    /// ```
    /// assert_eq!(lazuli::Vm::new()?.eval::<()>("1 / 0").unwrap_err().message(), "divided by 0");
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where the script was, newest call first, for a limit too. It has at most 256 lines.
    ///
    /// ```
    /// let error = lazuli::Vm::new()?.eval::<()>("1 / 0").unwrap_err();
    /// assert_eq!(error.backtrace(), ["(eval):1:in 'Integer#/'", "(eval):1:in '<main>'"]);
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn backtrace(&self) -> &[String] {
        &self.0.backtrace
    }

    /// The exception itself, if one was raised in Ruby. No scope owns this handle.
    ///
    /// ```
    /// # let vm = lazuli::Vm::new()?;
    /// let error = vm.eval::<()>("{}.fetch(7)").unwrap_err();
    /// assert_eq!(vm.call::<i64>(error.exception().unwrap(), "key", ())?, 7);
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn exception(&self) -> Option<&Value> {
        self.0.exception.as_ref()
    }

    /// The error that was given to [`Error::host`], if it is an `E`. See there for an example.
    pub fn downcast_ref<E: std::error::Error + 'static>(&self) -> Option<&E> {
        self.0.source.as_ref()?.downcast_ref()
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.backtrace().first().map_or(Ok(()), |place| write!(out, "{place}: "))?;
        write!(out, "{} ({})", self.message(), self.class_name())
    }
}

impl std::fmt::Debug for Error {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{:?}: {self}", self.kind())?;
        self.backtrace().iter().skip(1).try_for_each(|line| write!(out, "\n\tfrom {line}"))
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_deref().map(|it| it as _)
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Error {
        Error::host(error)
    }
}
