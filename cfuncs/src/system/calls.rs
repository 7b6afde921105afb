//! System calls as primitives, for the parts of the library that are written in Ruby.

use std::ffi::{CStr, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use lazuli_interp::{Array, Cx, FromValue, IntoValue, Result, Str, Thrown, Value, methods, raise};

use super::errno;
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
    Files sys_unlink = unlink(path: FilePath) "apply2files";
    Files sys_chmod = chmod(path: FilePath, mode: Int) "apply2files";
    Files sys_chown = chown(path: FilePath, owner: Int, group: Int) "apply2files";
    Files sys_lchown = lchown(path: FilePath, owner: Int, group: Int) "apply2files";
    Files sys_rename = rename(from: FilePath, to: FilePath) "rb_file_s_rename";
    Files sys_link = link(from: FilePath, to: FilePath) "rb_file_s_link";
    Files sys_symlink = symlink(from: FilePath, to: FilePath) "rb_file_s_symlink";
    Files sys_truncate = truncate(path: FilePath, size: i64) "rb_file_s_truncate";
    Files sys_mkfifo = mkfifo(path: FilePath, mode: Int) "rb_file_s_mkfifo";
    Files sys_mkdir = mkdir(path: FilePath, mode: Int) "dir_s_mkdir";
    Files sys_rmdir = rmdir(path: FilePath) "dir_s_rmdir";
    Processes sys_chdir = chdir(path: FilePath) "dir_chdir0";
    Processes sys_chroot = chroot(path: FilePath) "dir_s_chroot";
    Processes sys_fchdir = fchdir(fd: Int);
    Processes sys_umask = umask(mask: Int);
    Streams sys_dup2 = dup2(from: Int, to: Int);
    Streams sys_fchmod = fchmod(fd: Int, mode: Int);
    Streams sys_fchown = fchown(fd: Int, owner: Int, group: Int);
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

/// The status of a path, or the errno.
pub fn status_at(cx: &mut Cx, path: &FilePath, follows_links: bool) -> Result<Result<libc::stat, i32>> {
    // SAFETY: all zeros is a valid `stat`.
    let mut status: libc::stat = unsafe { std::mem::zeroed() };
    let call = if follows_links { libc::stat } else { libc::lstat };
    // SAFETY: the path ends in a null, and the call writes one `stat`.
    let outcome = host::attempt(cx, Grant::Files, || unsafe { call(path.raw(), &raw mut status) }.into())?;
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
fn on_path<T>(cx: &mut Cx, path: &FilePath, step: &str, work: impl FnOnce(&OsStr) -> std::io::Result<T>) -> Result<T> {
    host::require(cx, Grant::Files)?;
    work(OsStr::from_bytes(path.bytes())).map_err(|it| path.error(cx, it.raw_os_error().unwrap_or(libc::EINVAL), step))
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
        let call = || unsafe { libc::open(path.raw(), libc::O_DIRECTORY | libc::O_CLOEXEC) }.into();
        let fd = host::attempt(cx, Grant::Files, call)?.map_err(|code| path.error(cx, code, "dir_initialize"))?;
        Ok(host::opened(cx, fd))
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
        let call = || unsafe { libc::faccessat(libc::AT_FDCWD, path.raw(), rights.0, flags) }.into();
        Ok(host::attempt(cx, Grant::Files, call)?.is_ok())
    }

    /// `times` holds the seconds and nanoseconds of access and of modification.
    #[method(primitive)]
    fn sys_utime(cx: &mut Cx, _: Value, path: FilePath, times: Array, follows_links: bool) -> Result<i64> {
        let mut time =
            |at| Ok(libc::timespec { tv_sec: cx.to_i64(times.at(at))?, tv_nsec: cx.to_i64(times.at(at + 1))? });
        let (times, flags) = ([time(0)?, time(2)?], if follows_links { 0 } else { libc::AT_SYMLINK_NOFOLLOW });
        // SAFETY: the path ends in a null, and there are two times.
        let call = || unsafe { libc::utimensat(libc::AT_FDCWD, path.raw(), times.as_ptr(), flags) }.into();
        host::attempt(cx, Grant::Files, call)?.map_err(|code| path.error(cx, code, "apply2files"))
    }

    #[method(primitive)]
    fn sys_birthtime(cx: &mut Cx, _: Value, path: FilePath) -> Result<(u64, u32)> {
        match on_path(cx, &path, "rb_file_s_birthtime", |it| std::fs::metadata(it))?.created() {
            Ok(time) => {
                Ok(time.duration_since(std::time::UNIX_EPOCH).map_or((0, 0), |it| (it.as_secs(), it.subsec_nanos())))
            }
            Err(_) => raise!(cx, NotImplementedError, "birthtime is unimplemented on this filesystem"),
        }
    }

    #[method(primitive)]
    fn sys_readlink(cx: &mut Cx, _: Value, path: FilePath) -> Result<Str> {
        on_path(cx, &path, "rb_readlink", |it| std::fs::read_link(it)).map(|it| cx.string(it.as_os_str().as_bytes()))
    }

    #[method(primitive)]
    fn sys_realpath(cx: &mut Cx, _: Value, path: FilePath) -> Result<Str> {
        let resolve = |path: &OsStr| {
            std::fs::canonicalize(path).or_else(|failure| resolve_leniently(path.as_ref()).ok_or(failure))
        };
        let real = on_path(cx, &path, "rb_realpath_internal", resolve)?;
        Ok(cx.string_in(real.as_os_str().as_bytes(), path.encoding))
    }

    /// Every name in an open folder, from its start.
    #[method(primitive)]
    fn sys_entries(cx: &mut Cx, _: Value, fd: Int) -> Result<Value> {
        let mut folder = std::ptr::null_mut();
        // SAFETY: the call takes only numbers.
        let copy = host::call(cx, Grant::Files, String::new, || unsafe { libc::dup(fd.0) }.into())? as i32;
        let open = || {
            // SAFETY: as above.
            folder = unsafe { libc::fdopendir(copy) };
            -i64::from(folder.is_null())
        };
        let opened = host::attempt(cx, Grant::Files, open)?;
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
