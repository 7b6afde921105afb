//! System calls as primitives, for the parts of the library that are written in Ruby.

use std::ffi::{CStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use lazuli_interp::{Array, Cx, FromValue, IntoValue, Result, Str, Thrown, Value, methods, raise};

use super::errno;
use super::folders::{self, Use};
use super::host::{self, FilePath, Grant};
use super::io::stream::{self, Stream};
pub use crate::base::Int;

/// An `Int` from anything with `to_int`, or none.
pub fn try_to_int(cx: &mut Cx, value: Value) -> Result<Option<i32>> {
    if value.as_str().is_some() {
        return Ok(None);
    }
    let number = cx.try_convert(value, "Integer", "to_int", |it| it.is_integer().then_some(it))?;
    number.map(|it| Ok(Int::from_value(cx, it)?.0)).transpose()
}

/// An option that has to be true or false.
pub fn flag(cx: &mut Cx, flag: Value, name: &str) -> Result<bool> {
    if !matches!(flag, Value::TRUE | Value::FALSE) {
        raise!(cx, ArgumentError, "expected true or false as {name}: {}", cx.inspect(flag)?.lossy());
    }
    Ok(flag.is_truthy())
}

trait Argument<Raw> {
    fn raw(&self) -> Raw;
}

macro_rules! arguments {
    ($($type:ty as $raw:ty => |$this:ident| $convert:expr,)*) => {$(
        impl Argument<$raw> for $type {
            fn raw(&self) -> $raw {
                let $this = self;
                $convert
            }
        }
    )*};
}

arguments! {
    FilePath as *const c_char => |path| path.text.as_ptr(),
    Int as i32 => |number| number.0,
    Int as u32 => |number| number.0 as u32,
    Int as u16 => |number| number.0 as u16,
    i64 as i64 => |number| *number,
}

/// Raises the `Errno` for `code`, with CRuby's name for the step and the paths among the arguments.
fn failure(cx: &mut Cx, code: i32, step: &str, arguments: &[&dyn std::any::Any]) -> Thrown {
    match arguments.iter().filter_map(|it| it.downcast_ref::<FilePath>()).collect::<Vec<_>>()[..] {
        [path] => path.error(cx, code, step),
        [from, to] => {
            let both = [b"(", from.bytes(), b", ", to.bytes(), b")"].concat();
            errno::error_on(cx, code, step, &both, from.encoding)
        }
        _ => errno::error(cx, code, ""),
    }
}

macro_rules! system_calls {
    ($($grant:ident $name:ident = $function:ident($($argument:ident: $type:ident),*) $($label:literal)?;)*) => {
        #[methods("Kernel")]
        impl PlainCalls {$(
            #[method(primitive)]
            #[allow(clippy::unnecessary_cast)]
            fn $name(cx: &mut Cx, _: Value, $($argument: $type),*) -> Result<i64> {
                // SAFETY: each of these calls takes only numbers and null-terminated paths, and keeps none.
                let call = || unsafe { libc::$function($($argument.raw()),*) } as i64;
                let outcome = host::attempt(cx, Grant::$grant, call)?;
                outcome.map_err(|code| failure(cx, code, concat!($($label)?), &[$(&$argument),*]))
            }
        )*}
    };
}

system_calls! {
    Processes sys_chdir = chdir(path: FilePath) "dir_chdir0";
    Processes sys_chroot = chroot(path: FilePath) "dir_s_chroot";
    Processes sys_fchdir = fchdir(fd: Int);
    Processes sys_umask = umask(mask: Int);
    Streams sys_dup2 = dup2(from: Int, to: Int);
    Streams sys_ftruncate = ftruncate(fd: Int, size: i64);
    Streams sys_fsync = fsync(fd: Int);
    Streams sys_isatty = isatty(fd: Int);
    Processes sys_kill = kill(pid: Int, signal: Int);
    Processes sys_getppid = getppid();
    Processes sys_getuid = getuid();
    Processes sys_geteuid = geteuid();
    Processes sys_getgid = getgid();
    Processes sys_getegid = getegid();
    Processes sys_setuid = setuid(user: Int);
    Processes sys_seteuid = seteuid(user: Int);
    Processes sys_setgid = setgid(group: Int);
    Processes sys_setegid = setegid(group: Int);
    Processes sys_setreuid = setreuid(real: Int, effective: Int);
    Processes sys_setregid = setregid(real: Int, effective: Int);
    Processes sys_setresuid = setresuid(real: Int, effective: Int, saved: Int);
    Processes sys_setresgid = setresgid(real: Int, effective: Int, saved: Int);
    Processes sys_initgroups = initgroups(user: FilePath, group: Int) "initgroups";
    Processes sys_setpriority = setpriority(kind: Int, id: Int, priority: Int);
    Processes sys_getpgid = getpgid(pid: Int);
    Processes sys_setpgid = setpgid(pid: Int, group: Int);
    Processes sys_getsid = getsid(pid: Int);
    Processes sys_setsid = setsid();
}

macro_rules! path_calls {
    ($($purpose:ident $name:ident = $function:ident(path $(, $argument:ident: $type:ident)*) $label:literal;)*) => {
        #[methods("Kernel")]
        impl PathCalls {$(
            #[method(primitive)]
            fn $name(cx: &mut Cx, _: Value, path: FilePath, $($argument: $type),*) -> Result<i64> {
                // SAFETY: each of these calls takes only a null-terminated path and numbers, and keeps none.
                let call = |text| unsafe { libc::$function(text, $($argument.raw()),*) }.into();
                folders::attempt(cx, path.bytes(), Use::$purpose, call)?.map_err(|code| path.error(cx, code, $label))
            }
        )*}
    };
}

path_calls! {
    WriteEntry sys_unlink = unlink(path) "apply2files";
    Write sys_chmod = chmod(path, mode: Int) "apply2files";
    Write sys_chown = chown(path, owner: Int, group: Int) "apply2files";
    WriteEntry sys_lchown = lchown(path, owner: Int, group: Int) "apply2files";
    Write sys_truncate = truncate(path, size: i64) "rb_file_s_truncate";
    WriteEntry sys_mkfifo = mkfifo(path, mode: Int) "rb_file_s_mkfifo";
    WriteEntry sys_mkdir = mkdir(path, mode: Int) "dir_s_mkdir";
    WriteEntry sys_rmdir = rmdir(path) "dir_s_rmdir";
}

/// Both must be writable: a second name for a file is a way to change it.
fn on_two_entries(
    cx: &mut Cx,
    [from, to]: [FilePath; 2],
    step: &str,
    call: unsafe extern "C" fn(*const c_char, *const c_char) -> i32,
) -> Result<i64> {
    let outcome = match folders::reach(cx, from.bytes(), Use::WriteEntry)? {
        Ok(source) => {
            // SAFETY: the call takes only two null-terminated paths, and keeps none.
            folders::attempt(cx, to.bytes(), Use::WriteEntry, |to| unsafe { call(source.text.as_ptr(), to) }.into())?
        }
        Err(code) => Err(code),
    };
    outcome.map_err(|code| failure(cx, code, step, &[&from, &to]))
}

/// The status of a path, or the errno.
pub fn status_at(cx: &mut Cx, path: &FilePath, follows_links: bool) -> Result<Result<libc::stat, i32>> {
    // SAFETY: all zeros is a valid `stat`.
    let mut status: libc::stat = unsafe { std::mem::zeroed() };
    let call = if follows_links { libc::stat } else { libc::lstat };
    let purpose = if follows_links { Use::Read } else { Use::ReadEntry };
    // SAFETY: the path ends in a null, and the call writes one `stat`.
    let outcome = folders::attempt(cx, path.bytes(), purpose, |text| unsafe { call(text, &raw mut status) }.into())?;
    Ok(outcome.map(|_| status))
}

/// The status of a path or an open stream. A failure is raised if there is a `step` to name.
fn status(cx: &mut Cx, target: Value, follows_links: bool, step: Option<&str>) -> Result<Option<libc::stat>> {
    let is_io = |it: Value| it.downcast::<Stream>();
    let io = if target.as_str().is_some() { None } else { cx.try_convert(target, "IO", "to_io", is_io)? };
    if let Some(io) = io {
        let fd = stream::descriptor(cx, io)?;
        // SAFETY: all zeros is a valid `stat`.
        let mut status: libc::stat = unsafe { std::mem::zeroed() };
        // SAFETY: the call writes one `stat`.
        return match (host::attempt(cx, Grant::Streams, || unsafe { libc::fstat(fd, &mut status) }.into())?, step) {
            (Err(code), Some(step)) => Err(stream::failure(cx, io, code, step)),
            (outcome, _) => Ok(outcome.ok().map(|_| status)),
        };
    }
    let path = FilePath::from_value(cx, target)?;
    match (status_at(cx, &path, follows_links)?, step) {
        (Err(code), Some(step)) => Err(path.error(cx, code, step)),
        (outcome, _) => Ok(outcome.ok()),
    }
}

/// Uses the standard library on a path.
fn on_path<T>(
    cx: &mut Cx,
    path: &FilePath,
    purpose: Use,
    step: &str,
    work: impl FnOnce(&Path) -> std::io::Result<T>,
) -> Result<T> {
    let reached = folders::reach(cx, path.bytes(), purpose)?;
    let outcome =
        reached.and_then(|it| work(it.as_path()).map_err(|failure| failure.raw_os_error().unwrap_or(libc::EINVAL)));
    outcome.map_err(|code| path.error(cx, code, step))
}

/// What CRuby resolves and the system does not: `..` after a file, and a link in /proc to something with no path.
fn resolve_leniently(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    let folder = path.parent()?.canonicalize().ok()?;
    match path.file_name() {
        Some(name) => path.exists().then(|| folder.join(name)),
        None => folder.parent().map(Path::to_path_buf),
    }
}

#[methods("Kernel")]
impl FileCalls {
    #[method(primitive)]
    fn sys_open_folder(cx: &mut Cx, _: Value, path: FilePath) -> Result<i64> {
        // SAFETY: the path ends in a null.
        let call = |text| unsafe { libc::open(text, libc::O_DIRECTORY | libc::O_CLOEXEC) }.into();
        let fd = folders::attempt(cx, path.bytes(), Use::Read, call)?
            .map_err(|code| path.error(cx, code, "dir_initialize"))?;
        Ok(host::opened(cx, fd))
    }

    #[method(primitive)]
    fn sys_rename(cx: &mut Cx, _: Value, from: FilePath, to: FilePath) -> Result<i64> {
        on_two_entries(cx, [from, to], "rb_file_s_rename", libc::rename)
    }

    #[method(primitive)]
    fn sys_link(cx: &mut Cx, _: Value, from: FilePath, to: FilePath) -> Result<i64> {
        on_two_entries(cx, [from, to], "rb_file_s_link", libc::link)
    }

    #[method(primitive)]
    fn sys_symlink(cx: &mut Cx, _: Value, target: FilePath, path: FilePath) -> Result<i64> {
        folders::check_link_target(cx, target.bytes())?;
        // SAFETY: both paths end in a null.
        let call = |text| unsafe { libc::symlink(target.raw(), text) }.into();
        let outcome = folders::attempt(cx, path.bytes(), Use::WriteEntry, call)?;
        outcome.map_err(|code| failure(cx, code, "rb_file_s_symlink", &[&target, &path]))
    }

    #[method(primitive)]
    fn sys_fchmod(cx: &mut Cx, _: Value, fd: Int, mode: Int) -> Result<i64> {
        folders::check_changeable(cx, fd.0)?;
        // SAFETY: the call takes only numbers.
        host::call(cx, Grant::Streams, String::new, || unsafe { libc::fchmod(fd.0, mode.raw()) }.into())
    }

    #[method(primitive)]
    fn sys_fchown(cx: &mut Cx, _: Value, fd: Int, owner: Int, group: Int) -> Result<i64> {
        folders::check_changeable(cx, fd.0)?;
        // SAFETY: the call takes only numbers.
        host::call(cx, Grant::Streams, String::new, || unsafe { libc::fchown(fd.0, owner.raw(), group.raw()) }.into())
    }

    #[method(primitive)]
    fn sys_close(cx: &mut Cx, _: Value, fd: Int) -> Result<i64> {
        host::disown(cx, fd.0);
        // SAFETY: the call takes only a number.
        host::call(cx, Grant::Streams, String::new, || unsafe { libc::close(fd.0) }.into())
    }

    /// A descriptor whose number a script chose.
    #[method(primitive)]
    fn as_descriptor(cx: &mut Cx, _: Value, fd: Int) -> Result<i32> {
        host::check_descriptor(cx, fd.0).map(|()| fd.0)
    }

    #[method(primitive)]
    fn sys_pipe(cx: &mut Cx, _: Value) -> Result<(i64, i64)> {
        let mut ends = [0; 2];
        // SAFETY: the call writes two descriptors.
        let open = || unsafe { libc::pipe2(ends.as_mut_ptr(), libc::O_CLOEXEC | libc::O_NONBLOCK) }.into();
        let grant = if host::is_granted(cx, Grant::Processes) { Grant::Processes } else { Grant::Files };
        host::call(cx, grant, String::new, open)?;
        Ok((host::opened(cx, ends[0].into()), host::opened(cx, ends[1].into())))
    }

    /// The fields of File::Stat, in its order. A failure gives nil, unless there is a `step` to name in the error.
    #[method(primitive)]
    #[allow(clippy::unnecessary_cast)]
    fn sys_stat(cx: &mut Cx, _: Value, target: Value, follows_links: bool, step: Value) -> Result<Option<Vec<i64>>> {
        let step = step.as_str().map(|it| it.lossy());
        let Some(it) = status(cx, target, follows_links, step.as_deref())? else { return Ok(None) };
        let identity = [it.st_dev as i64, it.st_ino as i64, it.st_mode as i64, it.st_nlink as i64];
        let owner = [it.st_uid as i64, it.st_gid as i64, it.st_rdev as i64];
        let size = [it.st_size, it.st_blksize as i64, it.st_blocks];
        let times = [it.st_atime, it.st_atime_nsec, it.st_mtime, it.st_mtime_nsec, it.st_ctime, it.st_ctime_nsec];
        Ok(Some([&identity[..], &owner, &size, &times].concat()))
    }

    /// The file's type and permissions, or 0 if it is not there.
    #[method(primitive)]
    fn sys_mode(cx: &mut Cx, _: Value, target: Value, follows_links: bool) -> Result<i64> {
        Ok(status(cx, target, follows_links, None)?.map_or(0, |it| it.st_mode.into()))
    }

    #[method(primitive)]
    fn sys_access(cx: &mut Cx, _: Value, path: FilePath, rights: Int, is_effective: bool) -> Result<bool> {
        let flags = if is_effective { libc::AT_EACCESS } else { 0 };
        // SAFETY: the path ends in a null.
        let call = |text| unsafe { libc::faccessat(libc::AT_FDCWD, text, rights.0, flags) }.into();
        let is_allowed = folders::attempt(cx, path.bytes(), Use::Read, call)?.is_ok();
        Ok(is_allowed && (rights.0 & libc::W_OK == 0 || folders::try_reach(cx, path.as_path(), Use::Write).is_ok()))
    }

    /// `times` holds the seconds and nanoseconds of access and of modification.
    #[method(primitive)]
    fn sys_utime(cx: &mut Cx, _: Value, path: FilePath, times: Array, follows_links: bool) -> Result<i64> {
        let mut time =
            |at| Ok(libc::timespec { tv_sec: cx.to_i64(times.at(at))?, tv_nsec: cx.to_i64(times.at(at + 1))? });
        let (times, flags) = ([time(0)?, time(2)?], if follows_links { 0 } else { libc::AT_SYMLINK_NOFOLLOW });
        // SAFETY: the path ends in a null, and there are two times.
        let call = |text| unsafe { libc::utimensat(libc::AT_FDCWD, text, times.as_ptr(), flags) }.into();
        let purpose = if follows_links { Use::Write } else { Use::WriteEntry };
        folders::attempt(cx, path.bytes(), purpose, call)?.map_err(|code| path.error(cx, code, "apply2files"))
    }

    #[method(primitive)]
    fn sys_birthtime(cx: &mut Cx, _: Value, path: FilePath) -> Result<(u64, u32)> {
        match on_path(cx, &path, Use::Read, "rb_file_s_birthtime", |it| std::fs::metadata(it))?.created() {
            Ok(time) => {
                Ok(time.duration_since(std::time::UNIX_EPOCH).map_or((0, 0), |it| (it.as_secs(), it.subsec_nanos())))
            }
            Err(_) => raise!(cx, NotImplementedError, "birthtime is unimplemented on this filesystem"),
        }
    }

    #[method(primitive)]
    fn sys_readlink(cx: &mut Cx, _: Value, path: FilePath) -> Result<Str> {
        on_path(cx, &path, Use::ReadEntry, "rb_readlink", |it| std::fs::read_link(it))
            .map(|it| cx.string(it.as_os_str().as_bytes()))
    }

    #[method(primitive)]
    fn sys_realpath(cx: &mut Cx, _: Value, path: FilePath) -> Result<Str> {
        let resolve =
            |path: &Path| std::fs::canonicalize(path).or_else(|failure| resolve_leniently(path).ok_or(failure));
        let real = on_path(cx, &path, Use::Read, "rb_realpath_internal", resolve)?;
        Ok(cx.string_in(real.as_os_str().as_bytes(), path.encoding))
    }

    /// Every name in an open folder, from its start.
    #[method(primitive)]
    fn sys_entries(cx: &mut Cx, _: Value, fd: Int) -> Result<Value> {
        folders::require_any(cx)?;
        let mut folder = std::ptr::null_mut();
        // SAFETY: the call takes only numbers.
        let copy = host::call(cx, Grant::Streams, String::new, || unsafe { libc::dup(fd.0) }.into())? as i32;
        let open = || {
            // SAFETY: as above.
            folder = unsafe { libc::fdopendir(copy) };
            -i64::from(folder.is_null())
        };
        let opened = host::attempt(cx, Grant::Streams, open)?;
        // SAFETY: the folder owns the copy once it is open, and each name is copied before the next is read.
        unsafe {
            if let Err(code) = opened {
                libc::close(copy);
                return Err(errno::error(cx, code, " - fdopendir"));
            }
            libc::rewinddir(folder);
            let entries = std::iter::from_fn(|| Some(libc::readdir(folder)).filter(|entry| !entry.is_null()));
            let names = entries.map(|entry| cx.string(CStr::from_ptr((&raw const (*entry).d_name).cast()).to_bytes()));
            let names = cx.array_from(names);
            libc::closedir(folder);
            Ok(names.into_value(cx))
        }
    }

    /// Converts as a parameter of a builtin in Rust does, with the same errors.
    #[method(primitive)]
    fn as_long(_: &mut Cx, _: Value, number: i64) -> i64 {
        number
    }

    #[method(primitive)]
    fn as_int(_: &mut Cx, _: Value, number: Int) -> i32 {
        number.0
    }

    #[method(primitive)]
    fn as_integer(cx: &mut Cx, _: Value, number: Value) -> Result<Value> {
        cx.to_integer(number)
    }

    #[method(primitive)]
    fn as_string(_: &mut Cx, _: Value, text: Str) -> Str {
        text
    }

    #[method(primitive)]
    fn as_symbol(_: &mut Cx, _: Value, name: lazuli_interp::Sym) -> lazuli_interp::Sym {
        name
    }

    #[method(primitive)]
    fn as_flag(cx: &mut Cx, _: Value, given: Value, name: Str) -> Result<bool> {
        let name = name.lossy();
        flag(cx, given, &name)
    }

    #[method(primitive)]
    fn try_io(cx: &mut Cx, _: Value, io: Value) -> Result<Option<stream::Io>> {
        cx.try_convert(io, "IO", "to_io", Value::downcast)
    }

    #[method(primitive)]
    fn as_io(cx: &mut Cx, _: Value, io: Value) -> Result<stream::Io> {
        cx.convert(io, "IO", "to_io", Value::downcast)
    }
}
