//! The names of users and groups, the IDs that take a buffer to read or set, and the process's title.

use std::ffi::CString;

use lazuli_interp::{Cx, FromValue, Result, Str, Value, methods, raise};

use crate::system::calls::Int;
use crate::system::host::{self, Grant};

/// As in CRuby, a system that cannot show a title is no error.
pub fn set_title(cx: &Cx, title: Str) {
    if host::is_granted(cx, Grant::WholeProcess) {
        // SAFETY: only the command has this grant, as for `ENV`.
        unsafe { lazuli_linux::process::set_title(title.as_bytes(cx)) };
    }
}

#[methods("Process")]
impl Identity {
    #[method(module_function)]
    fn setproctitle(cx: &mut Cx, _: Value, title: Str) -> Result<Str> {
        host::require(cx, Grant::Processes)?;
        if title.as_bytes(cx).contains(&0) {
            raise!(cx, ArgumentError, "string contains null byte");
        }
        set_title(cx, title);
        Ok(title)
    }

    #[method(singleton, primitive)]
    fn id_named(cx: &mut Cx, _: Value, name: Str, is_group: bool) -> Result<u32> {
        host::require(cx, Grant::Processes)?;
        let Ok(text) = CString::new(name.as_bytes(cx)) else { raise!(cx, ArgumentError, "string contains null byte") };
        let mut buffer = vec![0; 1 << 20];
        // SAFETY: all zeros is a valid entry, the name ends in a null, and the buffer is as long as is claimed.
        let id = unsafe {
            if is_group {
                let (mut entry, mut found) = std::mem::zeroed();
                libc::getgrnam_r(text.as_ptr(), &mut entry, buffer.as_mut_ptr(), buffer.len(), &mut found);
                (!found.is_null()).then_some(entry.gr_gid)
            } else {
                let (mut entry, mut found) = std::mem::zeroed();
                libc::getpwnam_r(text.as_ptr(), &mut entry, buffer.as_mut_ptr(), buffer.len(), &mut found);
                (!found.is_null()).then_some(entry.pw_uid)
            }
        };
        let kind = if is_group { "group" } else { "user" };
        id.map_or_else(|| raise!(cx, ArgumentError, "can't find {kind} for {}", name.lossy()), Ok)
    }

    #[method(singleton, primitive)]
    fn saved_id(cx: &mut Cx, _: Value, is_group: bool) -> Result<u32> {
        let query: unsafe extern "C" fn(_, _, _) -> _ = if is_group { libc::getresgid } else { libc::getresuid };
        let [mut real, mut effective, mut saved] = [0; 3];
        // SAFETY: the call writes three numbers.
        let call = || unsafe { query(&raw mut real, &raw mut effective, &raw mut saved) }.into();
        host::call(cx, Grant::Processes, String::new, call)?;
        Ok(saved)
    }

    #[method(singleton, primitive)]
    fn set_groups(cx: &mut Cx, _: Value, ids: &[Value]) -> Result<i64> {
        let ids = ids.iter().map(|&id| Ok(Int::from_value(cx, id)?.0 as u32)).collect::<Result<Vec<_>>>()?;
        // SAFETY: the list is as long as is claimed.
        host::call(cx, Grant::Processes, String::new, || unsafe { libc::setgroups(ids.len(), ids.as_ptr()) }.into())
    }
}
