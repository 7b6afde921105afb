//! The primitives of `etc`: the system's users, groups and settings. They count as files.

use std::ffi::{CStr, CString, c_char};

use lazuli_cfuncs::system::host::{self, Grant};
use lazuli_interp::{Array, Cx, IntoValue, Result, Str, Value, methods, raise};

/// Enough for the entry of a group with thousands of members.
const ROOM: usize = 1 << 20;

macro_rules! settings {
    ($($name:ident)*) => { &[$((stringify!($name), libc::$name)),*] };
}

const SETTINGS: &[(&str, i32)] = settings! {
    _SC_ARG_MAX _SC_CHILD_MAX _SC_CLK_TCK _SC_NGROUPS_MAX _SC_OPEN_MAX _SC_STREAM_MAX _SC_TZNAME_MAX _SC_VERSION
    _SC_PAGESIZE _SC_PAGE_SIZE _SC_HOST_NAME_MAX _SC_LOGIN_NAME_MAX _SC_RE_DUP_MAX _SC_SYMLOOP_MAX _SC_TTY_NAME_MAX
    _SC_LINE_MAX _SC_IOV_MAX _SC_NPROCESSORS_CONF _SC_NPROCESSORS_ONLN _SC_PHYS_PAGES _CS_PATH _PC_LINK_MAX
    _PC_MAX_CANON _PC_MAX_INPUT _PC_NAME_MAX _PC_PATH_MAX _PC_PIPE_BUF _PC_CHOWN_RESTRICTED _PC_NO_TRUNC _PC_VDISABLE
};

pub fn define(cx: &mut Cx) -> Result<()> {
    let module = cx.define_module("Etc");
    for &(name, number) in SETTINGS {
        cx.init_constant(module, cx.intern(&name[1..]), Value::fixnum(number.into()));
    }
    cx.define_builtins(Accounts::METHODS);
    Ok(())
}

/// # Safety
/// `text` is null, or ends in a null.
unsafe fn string_at(cx: &Cx, text: *const c_char) -> Value {
    // SAFETY: the caller promises it.
    cx.string(if text.is_null() { &[] } else { unsafe { CStr::from_ptr(text) }.to_bytes() }).value()
}

pub(crate) fn c_string(cx: &mut Cx, text: Str) -> Result<CString> {
    CString::new(text.as_bytes(cx)).or_else(|_| raise!(cx, ArgumentError, "string contains null byte"))
}

enum Key {
    Name(CString),
    Number(u32),
}

fn key(cx: &mut Cx, given: Value) -> Result<Key> {
    host::require(cx, Grant::Files)?;
    match given.as_str() {
        Some(name) => c_string(cx, name).map(Key::Name),
        None => cx.to_i64(given).map(|number| Key::Number(number as u32)),
    }
}

/// For a call that gives -1 both for a failure and, without an errno, for no limit.
fn limit(cx: &mut Cx, name: &str, ask: impl Fn() -> i64) -> Result<Option<i64>> {
    let call = || {
        lazuli_linux::thread::set_errno(0);
        ask()
    };
    match host::attempt(cx, Grant::Files, call)? {
        Err(0) => Ok(None),
        outcome => outcome.map(Some).map_err(|it| lazuli_cfuncs::system::errno::error(cx, it, &format!(" - {name}"))),
    }
}

#[methods("Kernel")]
impl Accounts {
    /// The fields of Etc::Passwd, for a name or a number.
    #[method(primitive)]
    fn user_entry(cx: &mut Cx, _: Value, user: Value) -> Result<Option<Array>> {
        let (key, mut room, mut found) = (key(cx, user)?, vec![0; ROOM], std::ptr::null_mut());
        // SAFETY: all zeros is a valid `passwd`, and its strings are in `room`, which is as long as is claimed.
        unsafe {
            let mut it: libc::passwd = std::mem::zeroed();
            match key {
                Key::Name(name) => libc::getpwnam_r(name.as_ptr(), &mut it, room.as_mut_ptr(), ROOM, &mut found),
                Key::Number(id) => libc::getpwuid_r(id, &mut it, room.as_mut_ptr(), ROOM, &mut found),
            };
            let [name, password, gecos, home, shell] =
                [it.pw_name, it.pw_passwd, it.pw_gecos, it.pw_dir, it.pw_shell].map(|text| string_at(cx, text));
            let [uid, gid] = [it.pw_uid, it.pw_gid].map(|id| Value::fixnum(id.into()));
            Ok((!found.is_null()).then(|| cx.array(&[name, password, uid, gid, gecos, home, shell])))
        }
    }

    /// The fields of Etc::Group, for a name or a number.
    #[method(primitive)]
    fn group_entry(cx: &mut Cx, _: Value, group: Value) -> Result<Option<Array>> {
        let (key, mut room, mut found) = (key(cx, group)?, vec![0; ROOM], std::ptr::null_mut());
        // SAFETY: as above, and the list of members ends in a null.
        unsafe {
            let mut it: libc::group = std::mem::zeroed();
            match key {
                Key::Name(name) => libc::getgrnam_r(name.as_ptr(), &mut it, room.as_mut_ptr(), ROOM, &mut found),
                Key::Number(id) => libc::getgrgid_r(id, &mut it, room.as_mut_ptr(), ROOM, &mut found),
            };
            if found.is_null() {
                return Ok(None);
            }
            let members = (0..).map(|at| it.gr_mem.add(at).read_unaligned()).take_while(|name| !name.is_null());
            let members = cx.array_from(members.map(|name| string_at(cx, name))).into_value(cx);
            let id = Value::fixnum(it.gr_gid.into());
            Ok(Some(cx.array(&[string_at(cx, it.gr_name), string_at(cx, it.gr_passwd), id, members])))
        }
    }

    #[method(primitive)]
    fn system_names(cx: &mut Cx, _: Value) -> Result<Array> {
        // SAFETY: all zeros is a valid `utsname`.
        let mut it: libc::utsname = unsafe { std::mem::zeroed() };
        // SAFETY: the call writes one `utsname`.
        host::call(cx, Grant::Files, String::new, || unsafe { libc::uname(&mut it) }.into())?;
        let names = [it.sysname, it.nodename, it.release, it.version, it.machine];
        // SAFETY: each name ends in a null.
        Ok(cx.array(&names.map(|name| unsafe { string_at(cx, name.as_ptr()) })))
    }

    #[method(primitive)]
    fn processor_count(_: &mut Cx, _: Value) -> i64 {
        std::thread::available_parallelism().map_or(1, |count| count.get() as i64)
    }

    #[method(primitive)]
    fn system_limit(cx: &mut Cx, _: Value, name: i64) -> Result<Option<i64>> {
        // SAFETY: the call takes only a number.
        limit(cx, "sysconf", || unsafe { libc::sysconf(name as i32) })
    }

    #[method(primitive)]
    fn file_limit(cx: &mut Cx, _: Value, fd: i64, name: i64) -> Result<Option<i64>> {
        // SAFETY: the call takes only numbers.
        limit(cx, "fpathconf", || unsafe { libc::fpathconf(fd as i32, name as i32) })
    }

    #[method(primitive)]
    fn system_text(cx: &mut Cx, _: Value, name: i64) -> Result<Option<Str>> {
        let mut room = [0u8; 4096];
        let (start, size) = (room.as_mut_ptr().cast(), room.len());
        // SAFETY: the room is as long as is claimed.
        let length = limit(cx, "confstr", || unsafe { libc::confstr(name as i32, start, size) } as i64 - 1)?;
        Ok(length.map(|length| cx.string(&room[..size.min(length as usize)])))
    }
}
