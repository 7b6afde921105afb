//! Status codes, and the last error.

use std::ffi::{CString, c_char};

use lazuli::{Error, ErrorKind};

use crate::boundary::{Out, Text};
use crate::session::{Handle, Held, VmId, with_session};

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Status(pub i32);

impl Status {
    pub const OK: Status = Status(0);
    pub const NULL: Status = Status(9);
    pub const STALE: Status = Status(10);
    pub const FOREIGN: Status = Status(11);
    pub const BUSY: Status = Status(12);
    pub const INVALID: Status = Status(13);
    pub const FAILED: Status = Status(14);
}

pub struct Failure {
    pub status: Status,
    pub error: Error,
    /// The class, message and backtrace, once C has asked for them.
    texts: Option<[CString; 3]>,
}

pub type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    pub fn new(status: Status, message: &str) -> Failure {
        Failure { status, error: Error::new("RuntimeError", message), texts: None }
    }

    pub fn null() -> Failure {
        Failure::new(Status::NULL, "a handle or a pointer is null")
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        let status = match error.kind() {
            ErrorKind::Syntax => Status(2),
            ErrorKind::Exit(_) => Status(3),
            ErrorKind::TimeLimit => Status(4),
            ErrorKind::MemoryLimit => Status(5),
            ErrorKind::StackLimit => Status(6),
            ErrorKind::Interrupted => Status(7),
            ErrorKind::Unwinding => Status(8),
            ErrorKind::Host | ErrorKind::Internal => Status::FAILED,
            _ => Status(1),
        };
        Failure { status, error, texts: None }
    }
}

#[repr(C)]
pub struct Description {
    status: Status,
    exit_status: i32,
    texts: [*const c_char; 3],
    exception: Handle,
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_last_error(vm: VmId, result: Out<Description>) -> Status {
    with_session(vm, |session, _| {
        let mut description =
            Description { status: Status::OK, exit_status: 0, texts: [c"".as_ptr(); 3], exception: Handle::NULL };
        if let Some(Failure { status, error, texts }) = &mut *session.last_failure.borrow_mut() {
            let parts = [error.class_name(), error.message(), &error.backtrace().join("\n")];
            let to_c = |part: &str| CString::new(part.replace('\0', "\\0")).unwrap_or_default();
            description = Description {
                status: *status,
                exit_status: if let ErrorKind::Exit(code) = error.kind() { code } else { 0 },
                texts: texts.get_or_insert_with(|| parts.map(to_c)).each_ref().map(|text| text.as_ptr()),
                exception: error.exception().map_or(Handle::NULL, |it| session.add(Held::of(it.clone()))),
            };
        }
        result.write(description);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_raise(vm: VmId, class: Text, message: Text) -> Status {
    with_session(vm, |_, _| Err(Error::new(class.read()?, message.read()?).into()))
}
