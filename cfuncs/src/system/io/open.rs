//! Giving a stream its descriptor: from a path, from a number, or from another stream.

use std::os::fd::{FromRawFd, IntoRawFd, OwnedFd};
use std::os::unix::fs::MetadataExt;

use lazuli_interp::builtin::Keywords;
use lazuli_interp::{Block, Cx, FromValue, Result, Value, methods, raise};

use super::modes::Mode;
use super::sink;
use super::stream::{self, Io, Settings};
use crate::base::cells::Touched;
use crate::concurrency;
use crate::system::calls::{self, Int};
use crate::system::folders::{self, Reached};
use crate::system::host::{self, FilePath, Grant};

fn open_now(path: &Reached, flags: i32, permissions: i32) -> i32 {
    // SAFETY: the path ends in a null.
    unsafe { libc::open(path.text.as_ptr(), flags | libc::O_CLOEXEC, permissions) }
}

/// Gives the descriptor, and the `st_mode` of what was at the path.
fn open(cx: &mut Cx, path: &FilePath, flags: i32, permissions: i32, step: &str) -> Result<(i32, Option<libc::mode_t>)> {
    let (reached, flags) =
        folders::reach_to_open(cx, path.bytes(), flags)?.map_err(|code| path.error(cx, code, step))?;
    let file_type = reached.as_path().metadata().ok().map(|status| status.mode());
    let outcome = if file_type.is_some_and(|it| it & libc::S_IFMT == libc::S_IFIFO) && flags & libc::O_NONBLOCK == 0 {
        // Opening a named pipe blocks until its other end is opened.
        let call = move || {
            let fd = open_now(&reached, flags, permissions);
            // SAFETY: the descriptor is new.
            (fd >= 0).then(|| unsafe { OwnedFd::from_raw_fd(fd) })
        };
        concurrency::offload_call(cx, call)?.map(IntoRawFd::into_raw_fd)
    } else {
        host::attempt(cx, Grant::Streams, || open_now(&reached, flags, permissions).into())?.map(|fd| fd as i32)
    };
    outcome.map(|fd| (fd, file_type)).map_err(|code| path.error(cx, code, step))
}

fn permissions(cx: &mut Cx, given: Value, options: Keywords) -> Result<i32> {
    match (given.non_nil(), options.get(cx, "perm").and_then(Value::non_nil)) {
        (Some(_), Some(_)) => raise!(cx, ArgumentError, "perm specified twice"),
        (first, second) => first.or(second).map_or(Ok(0o666), |it| Ok(Int::from_value(cx, it)?.0)),
    }
}

fn open_path(cx: &mut Cx, io: Io, path: Value, mode: Value, given_permissions: Value, options: Keywords) -> Result<()> {
    let path = FilePath::from_value(cx, path)?;
    let (mode, permissions) = (Mode::parse(cx, mode, options)?, permissions(cx, given_permissions, options)?);
    let flags = mode.flags.unwrap_or(libc::O_RDONLY);
    let mut settings = mode.settings(cx, flags)?;
    let (fd, file_type) = open(cx, &path, flags, permissions, "rb_sysopen")?;
    if flags & libc::O_TMPFILE != libc::O_TMPFILE {
        settings.path = cx.string_in(path.bytes(), path.encoding).value();
    }
    stream::attach(cx, io, fd, file_type, settings);
    if settings.appends && !settings.is_readable {
        _ = stream::device(cx, io)?.seek(0, libc::SEEK_END);
    }
    mode.obey_mark(cx, io)
}

fn adopt(cx: &mut Cx, io: Io, fd: i32, mode: Value, options: Keywords) -> Result<()> {
    host::check_descriptor(cx, fd)?;
    let mode = Mode::parse(cx, mode, options)?;
    // SAFETY: the call takes only numbers.
    let actual =
        host::call(cx, Grant::Streams, String::new, || unsafe { libc::fcntl(fd, libc::F_GETFL) }.into())? as i32;
    let (flags, allowed) = (mode.flags.unwrap_or(actual), actual & libc::O_ACCMODE);
    if allowed != libc::O_RDWR && allowed != flags & libc::O_ACCMODE {
        return Err(crate::system::errno::error(cx, libc::EINVAL, ""));
    }
    let mut settings = Settings { is_sync: fd == 2, ..mode.settings(cx, flags)? };
    if let Some(path) = options.get(cx, "path").and_then(Value::non_nil) {
        settings.path = cx.to_str(path)?.copy(cx).value();
    }
    stream::attach(cx, io, fd, None, settings);
    io.closes_when_dead.set(options.get(cx, "autoclose").is_none_or(Value::is_truthy));
    mode.obey_mark(cx, io)
}

fn refuse_block(cx: &mut Cx, io: Io, block: Option<Block>) -> Result<()> {
    if block.is_none() {
        return Ok(());
    }
    let name = cx.type_name(io.value());
    cx.warn(&format!("{name}::new() does not take block; use {name}::open() instead"))
}

/// Brings the descriptor up to date with the stream, for another stream to share it.
fn settle(cx: &mut Cx, io: Io) -> Result<i32> {
    stream::descriptor(cx, io)?;
    sink::flush(cx, io)?;
    io.give_back_input();
    stream::descriptor(cx, io)
}

/// A standard stream has to stay usable as one.
fn check_access(cx: &mut Cx, io: Io, new: &Settings) -> Result<()> {
    let (old, fd) = (io.settings.get(), io.device.get().map(|device| device.fd));
    if !io.is_standard.get() || if fd == Some(0) { new.is_readable } else { new.is_writable } {
        return Ok(());
    }
    let letters = |it: &Settings| match (it.is_readable, it.is_writable, it.appends) {
        (true, true, true) => "a+",
        (true, true, false) => "r+",
        (false, _, true) => "a",
        (false, _, false) => "w",
        (true, false, _) => "r",
    };
    let name = old.path.as_str().map(|path| path.lossy()).unwrap_or_default();
    raise!(cx, ArgumentError, "{name} can't change access mode from \"{}\" to \"{}\"", letters(&old), letters(new))
}

/// Makes the stream's descriptor number stand for what `source` does.
fn redirect(cx: &mut Cx, io: Io, source: i32, settings: Settings) -> Result<()> {
    let fd = stream::descriptor(cx, io)?;
    concurrency::forget_descriptor(cx, fd);
    if fd != source {
        let flags = if fd > 2 { libc::O_CLOEXEC } else { 0 };
        // SAFETY: the call takes only numbers.
        host::call(cx, Grant::Streams, String::new, || unsafe { libc::dup3(source, fd, flags) }.into())?;
    }
    let closes_when_dead = io.closes_when_dead.get();
    stream::attach(cx, io, fd, None, settings);
    io.closes_when_dead.set(closes_when_dead);
    Ok(())
}

fn reopen_as(cx: &mut Cx, io: Io, other: Io) -> Result<()> {
    stream::descriptor(cx, io)?;
    stream::descriptor(cx, other)?;
    if io == other {
        return Ok(());
    }
    check_access(cx, io, &other.settings.get())?;
    io.end_encoding();
    settle(cx, io)?;
    let (source, mut settings) = (settle(cx, other)?, other.settings.get());
    if io.is_standard.get() && settings.path.is_nil() {
        settings.path = io.settings.get().path;
    }
    redirect(cx, io, source, settings)?;
    cx.change_class(io.value(), cx.class_of(other.value()));
    Ok(())
}

fn reopen_at(cx: &mut Cx, io: Io, path: Value, given: Value, options: Keywords) -> Result<()> {
    let (path, mode, old) = (FilePath::from_value(cx, path)?, Mode::parse(cx, given, options)?, io.settings.get());
    let as_before = match (old.is_readable, old.is_writable, old.appends) {
        (true, true, true) => libc::O_RDWR | libc::O_CREAT | libc::O_APPEND,
        (true, true, false) => libc::O_RDWR,
        (false, true, true) => libc::O_WRONLY | libc::O_CREAT | libc::O_APPEND,
        (false, true, false) => libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC,
        (_, false, _) => libc::O_RDONLY,
    };
    let flags = mode.flags.unwrap_or(as_before);
    let mut settings = Settings { timeout: old.timeout, ..mode.settings(cx, flags)? };
    if given.is_nil() && options.0.is_none() && io.is_initialized.get() {
        (settings.text, settings.is_sync) = (old.text, old.is_sync);
    }
    check_access(cx, io, &settings)?;
    if io.device.get().is_some() {
        io.end_encoding();
        sink::flush(cx, io)?;
    }
    let (fd, file_type) = open(cx, &path, flags, 0o666, "rb_io_reopen")?;
    settings.path = cx.string_in(path.bytes(), path.encoding).value();
    if io.device.get().is_none() {
        stream::attach(cx, io, fd, file_type, settings);
        return Ok(());
    }
    // SAFETY: the descriptor is new.
    let opened = unsafe { OwnedFd::from_raw_fd(fd) };
    redirect(cx, io, fd, settings)?;
    drop(opened);
    Ok(())
}

#[methods("IO")]
impl Opening {
    #[method(private)]
    fn initialize(
        cx: &mut Cx,
        this: Io,
        fd: Int,
        mode: Option<Value>,
        options: Keywords,
        block: Option<Block>,
    ) -> Result<Io> {
        refuse_block(cx, this, block)?;
        adopt(cx, this, fd.0, mode.unwrap_or_default(), options).map(|()| this)
    }

    #[method(primitive)]
    fn adopt(cx: &mut Cx, this: Io, fd: Int, mode: Value, options: Keywords) -> Result<Io> {
        adopt(cx, this, fd.0, mode, options).map(|()| this)
    }

    #[method(private)]
    fn initialize_copy(cx: &mut Cx, this: Io, source: Value) -> Result<Io> {
        let source: Io = cx.convert(source, "IO", "to_io", Value::downcast)?;
        if source == this {
            return Ok(this);
        }
        let writer = source.writer.get().map(|writer| cx.call_original(writer.value(), "dup", &[])).transpose()?;
        let fd = settle(cx, source)?;
        // SAFETY: the call takes only numbers.
        let duplicate = || unsafe { libc::fcntl(fd, libc::F_DUPFD_CLOEXEC, 3) }.into();
        let copy = host::call(cx, Grant::Streams, String::new, duplicate)?;
        stream::attach(cx, this, copy as i32, None, source.settings.get());
        this.touched().writer.set(writer.and_then(Value::downcast));
        Ok(this)
    }

    #[method]
    fn reopen(cx: &mut Cx, this: Io, target: Value, mode: Option<Value>, options: Keywords) -> Result<Io> {
        cx.check_mutable(this.value())?;
        if mode.is_none()
            && let Some(other) = cx.try_convert(target, "IO", "to_io", Value::downcast)?
        {
            return reopen_as(cx, this, other).map(|()| this);
        }
        reopen_at(cx, this, target, mode.unwrap_or_default(), options).map(|()| this)
    }

    #[method(singleton)]
    fn sysopen(cx: &mut Cx, _: Value, path: FilePath, mode: Option<Value>, rights: Option<Value>) -> Result<i64> {
        let flags = Mode::parse(cx, mode.unwrap_or_default(), Keywords(None))?.flags.unwrap_or(libc::O_RDONLY);
        let permissions = permissions(cx, rights.unwrap_or_default(), Keywords(None))?;
        let (fd, _) = open(cx, &path, flags, permissions, "rb_sysopen")?;
        Ok(host::opened(cx, fd.into()))
    }

    /// Takes on the mode, without a descriptor yet. It gives the flags for `open(2)`.
    #[method(primitive)]
    fn choose_mode(cx: &mut Cx, this: Io, mode: Value, options: Keywords) -> Result<i32> {
        let mode = Mode::parse(cx, mode, options)?;
        let flags = mode.flags.unwrap_or(libc::O_RDONLY);
        let settings = mode.settings(cx, flags)?;
        this.touched().settings.set(settings);
        Ok(flags)
    }

    /// Takes the descriptor away from `other`, which is closed afterwards, and keeps its own mode.
    #[method(primitive)]
    fn take_descriptor(cx: &mut Cx, this: Io, other: Io) -> Result<Io> {
        let fd = settle(cx, other)?;
        let Settings { is_readable, is_writable, .. } = other.settings.get();
        other.device.set(None);
        stream::attach(cx, this, fd, None, Settings { is_readable, is_writable, is_sync: true, ..this.settings.get() });
        Ok(this)
    }

    /// A stream for the writes of a duplex one, which converts as that does.
    #[method(primitive)]
    fn set_writer(_: &Cx, this: Io, writer: Value) {
        this.touched().writer.set(writer.downcast());
        if let Some(writer) = this.writer.get() {
            stream::change_settings(writer, |it| it.text = this.settings.get().text);
        }
    }
}

#[methods("File")]
impl OpeningFiles {
    #[method(private)]
    fn initialize(
        cx: &mut Cx,
        this: Io,
        path: Value,
        mode: Option<Value>,
        rights: Option<Value>,
        options: Keywords,
        block: Option<Block>,
    ) -> Result<Io> {
        refuse_block(cx, this, block)?;
        if this.is_initialized.get() {
            raise!(cx, RuntimeError, "reinitializing File");
        }
        let mode = mode.unwrap_or_default();
        match if rights.is_none() { calls::try_to_int(cx, path)? } else { None } {
            Some(fd) => adopt(cx, this, fd, mode, options)?,
            None => open_path(cx, this, path, mode, rights.unwrap_or_default(), options)?,
        }
        Ok(this)
    }

    #[method(primitive)]
    fn open_path(cx: &mut Cx, this: Io, path: Value, mode: Value, options: Value) -> Result<Io> {
        open_path(cx, this, path, mode, Value::NIL, Keywords(options.as_hash())).map(|()| this)
    }
}
