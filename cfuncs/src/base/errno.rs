//! The `Errno` classes, and raising them.

use std::cell::{Cell, RefCell};
use std::ffi::CStr;

use lazuli_interp::error::field;
use lazuli_interp::{Class, Core, Cx, Encoding, Extension, Thrown, Trace, Value, methods};
use rustc_hash::FxHashMap;

macro_rules! codes {
    ($($name:ident)*) => { &[$((stringify!($name), libc::$name)),*] };
}

/// A later name for the same number is an alias.
const CODES: &[(&str, i32)] = codes! {
    EPERM ENOENT ESRCH EINTR EIO ENXIO E2BIG ENOEXEC EBADF ECHILD EAGAIN EWOULDBLOCK ENOMEM EACCES EFAULT ENOTBLK EBUSY
    EEXIST EXDEV ENODEV ENOTDIR EISDIR EINVAL ENFILE EMFILE ENOTTY ETXTBSY EFBIG ENOSPC ESPIPE EROFS EMLINK EPIPE EDOM
    ERANGE EDEADLK ENAMETOOLONG ENOLCK ENOSYS ENOTEMPTY ELOOP ENOMSG EIDRM ENOSTR ENODATA ETIME ENOSR EREMOTE ENOLINK
    EPROTO EMULTIHOP EBADMSG EOVERFLOW EILSEQ EUSERS ENOTSOCK EDESTADDRREQ EMSGSIZE EPROTOTYPE ENOPROTOOPT
    EPROTONOSUPPORT ESOCKTNOSUPPORT EOPNOTSUPP ENOTSUP EPFNOSUPPORT EAFNOSUPPORT EADDRINUSE EADDRNOTAVAIL ENETDOWN
    ENETUNREACH ENETRESET ECONNABORTED ECONNRESET ENOBUFS EISCONN ENOTCONN ESHUTDOWN ETOOMANYREFS ETIMEDOUT ECONNREFUSED
    EHOSTDOWN EHOSTUNREACH EALREADY EINPROGRESS ESTALE EDQUOT ECANCELED EOWNERDEAD ENOTRECOVERABLE
};

/// Linux's own.
const LOCAL_CODES: &[(&str, i32)] = codes! {
    ECHRNG EL2NSYNC EL3HLT EL3RST ELNRNG EUNATCH ENOCSI EL2HLT EBADE EBADR EXFULL ENOANO EBADRQC EBADSLT EDEADLOCK
    EBFONT ENONET ENOPKG EADV ESRMNT ECOMM EDOTDOT ENOTUNIQ EBADFD EREMCHG ELIBACC ELIBBAD ELIBSCN ELIBMAX ELIBEXEC
    ERESTART ESTRPIPE EUCLEAN ENOTNAM ENAVAIL EISNAM EREMOTEIO ENOMEDIUM EMEDIUMTYPE ENOKEY EKEYEXPIRED
    EKEYREVOKED EKEYREJECTED ERFKILL EHWPOISON
};

/// Errors of other systems. They stand for no error, so that portable code can name them.
const FOREIGN: &str = "EAUTH EBADARCH EBADEXEC EBADMACHO EBADRPC ECAPMODE EDEVERR EDOOFUS EFTYPE EIPSEC ELAST ENEEDAUTH \
                       ENOATTR ENOPOLICY ENOTCAPABLE EPROCLIM EPROCUNAVAIL EPROGMISMATCH EPROGUNAVAIL EPWROFF EQFULL \
                       ERPCMISMATCH ESHLIBVERS";

#[derive(Default, Trace)]
struct Classes {
    module: Cell<Option<Class>>,
    by_code: RefCell<FxHashMap<i32, Class>>,
}

impl Extension for Classes {}

/// A VM that waits may go on on another native thread, so no caller may keep the address of `errno`.
#[inline(never)]
pub fn last() -> i32 {
    std::io::Error::last_os_error().raw_os_error().unwrap_or(0)
}

fn description(code: i32) -> String {
    let mut buffer = [0u8; 128];
    // SAFETY: the buffer is as long as is claimed.
    unsafe { libc::strerror_r(code, buffer.as_mut_ptr().cast(), buffer.len()) };
    CStr::from_bytes_until_nul(&buffer).unwrap_or_default().to_string_lossy().into_owned()
}

/// They are made on first use, so whatever lists classes calls this first.
pub fn make_classes(cx: &Cx) {
    cx.state::<Classes>().module.get().inspect(|&module| _ = cx.constants_of(module));
}

fn names() -> impl Iterator<Item = (&'static str, i32)> {
    let harmless = ["NOERROR"].into_iter().chain(FOREIGN.split(' ')).map(|name| (name, 0));
    harmless.chain(CODES.iter().chain(LOCAL_CODES).copied())
}

pub fn class_for(cx: &Cx, code: i32) -> Option<Class> {
    let state = cx.state::<Classes>();
    let known = state.by_code.borrow().get(&code).copied();
    known.or_else(|| {
        let ((name, _), module) = (names().find(|&(_, own)| own == code)?, state.module.get()?);
        let class = cx.new_class(Some(cx.core(Core::SystemCallError)));
        state.by_code.borrow_mut().insert(code, class);
        cx.init_constant(class, cx.intern("Errno"), Value::fixnum(code.into()));
        cx.init_constant(module, cx.intern(name), class.value());
        Some(class)
    })
}

/// Raises the `Errno` for `code`. `detail` starts with its own separator, as in `" - path"`.
pub fn error(cx: &mut Cx, code: i32, detail: &str) -> Thrown {
    let class = class_for(cx, code).unwrap_or(cx.core(Core::SystemCallError));
    cx.error_with(class, description(code) + detail, &[("errno", Value::fixnum(code.into()))])
}

/// Like `error`, about a path, whose encoding the message takes. `step` is CRuby's name for what failed.
pub fn error_on(cx: &mut Cx, code: i32, step: &str, path: &[u8], encoding: Encoding) -> Thrown {
    let class = class_for(cx, code).unwrap_or(cx.core(Core::SystemCallError));
    let message = cx.string_in(format!("{} @ {step} - ", description(code)).as_bytes(), encoding);
    message.append(cx, path);
    let exception = cx.new_exception(class, "");
    exception.set_field(field::MESSAGE, message.value());
    cx.init_ivar(exception.value(), cx.intern("errno"), Value::fixnum(code.into()));
    cx.raise(exception)
}

/// Raises the `Errno` for a failure of the standard library.
pub fn io_error(cx: &mut Cx, failure: &std::io::Error, detail: &str) -> Thrown {
    error(cx, failure.raw_os_error().unwrap_or(libc::EINVAL), detail)
}

#[methods("SystemCallError")]
impl Lookup {
    #[method(singleton, primitive)]
    fn class_for(cx: &Cx, _: Value, code: i64) -> Option<Class> {
        class_for(cx, code.try_into().ok()?)
    }

    #[method(primitive)]
    fn describe(_: &Cx, _: Value, code: i64) -> String {
        description(code as i32)
    }
}

pub fn define(cx: &Cx) {
    cx.define_builtins(Lookup::METHODS);
    let module = cx.define_module("Errno");
    cx.state::<Classes>().module.set(Some(module));
    cx.promise_constants(module, define_classes);
}

fn define_classes(cx: &Cx, module: Class) {
    for (name, class) in names().filter_map(|(name, code)| Some((name, class_for(cx, code)?))) {
        cx.init_constant(module, cx.intern(name), class.value());
    }
}
