//! IO objects.

use std::cell::Cell;

use lazuli_cfuncs::system::stream::{self, Io, Settings};
use lazuli_interp::{Gc, Native, Trace};

use crate::convert;
use crate::prelude::*;

/// The FMODE flags.
const READABLE: c_int = 0x1;
const WRITABLE: c_int = 0x2;
const BINARY: c_int = 0x4;
const SYNC: c_int = 0x8;
const TERMINAL: c_int = 0x10;
const APPEND: c_int = 0x40;
const EXTERNAL: c_int = 0x10000;

/// `rb_io_t` in the headers.
#[derive(Clone, Copy, Default, Trace)]
#[repr(C)]
pub struct OpenFile {
    io: Value,
    path: Value,
    fd: c_int,
    mode: c_int,
    /// For `rb_io_stdio_file`.
    stdio_file: usize,
}

#[derive(Default, Trace)]
struct Description(Cell<OpenFile>);

impl Native for Description {}

/// `struct rb_io_encoding` in the headers.
#[repr(C)]
pub struct IoEncodings {
    /// The internal one, or the only one.
    first: *const EncodingInfo,
    external: *const EncodingInfo,
}

fn to_io(cx: &mut Cx, value: Value) -> Result<Io> {
    cx.convert(value, "IO", "to_io", Value::downcast)
}

pub fn rb_io_get_io(cx: &mut Cx, value: Value) -> Result<Value> {
    to_io(cx, value).map(Io::value)
}

pub fn rb_io_taint_check(cx: &mut Cx, io: Value) -> Result<Value> {
    cx.check_mutable(io).map(|()| io)
}

pub fn rb_io_descriptor(cx: &mut Cx, io: Value) -> Result<c_int> {
    let io = to_io(cx, io)?;
    stream::descriptor(cx, io)
}

pub fn rb_io_mode(cx: &mut Cx, io: Value) -> Result<c_int> {
    let io = to_io(cx, io)?;
    let settings = io.settings.get();
    let flags = [
        (READABLE, settings.is_readable),
        (WRITABLE, settings.is_writable),
        (BINARY, settings.text.is_binary),
        (SYNC, settings.is_sync),
        (TERMINAL, io.is_terminal.get()),
        (APPEND, settings.appends),
    ];
    Ok(flags.iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| flag).sum())
}

/// The description lives as long as the IO.
pub fn lazuli_open_file(cx: &mut Cx, value: Value) -> Result<*mut OpenFile> {
    let (io, name) = (to_io(cx, value)?, cx.intern("description"));
    let (fd, mode) = (stream::descriptor(cx, io)?, rb_io_mode(cx, io.value())?);
    let known =
        cx.ivar(io.value(), name).and_then(Value::downcast).filter(|it: &Gc<Description>| it.0.get().io == io.value());
    let description = known.unwrap_or_else(|| cx.new_native(cx.core(Core::Object), Description::default()));
    cx.init_ivar(io.value(), name, description.value());
    description.touch();
    description.0.set(OpenFile { io: io.value(), path: io.settings.get().path, fd, mode, ..description.0.get() });
    Ok(description.0.as_ptr())
}

/// C: rb_io_check_initialized
pub fn rb_io_check_closed(cx: &mut Cx, file: &mut OpenFile) -> Result<()> {
    rb_io_descriptor(cx, file.io).map(drop)
}

/// C: rb_io_check_byte_readable, rb_io_check_char_readable
pub fn rb_io_check_readable(cx: &mut Cx, file: &mut OpenFile) -> Result<()> {
    let io = to_io(cx, file.io)?;
    stream::for_reading(cx, io).map(drop)
}

pub fn rb_io_check_writable(cx: &mut Cx, file: &mut OpenFile) -> Result<()> {
    let io = to_io(cx, file.io)?;
    stream::for_writing(cx, io).map(drop)
}

pub fn rb_io_synchronized(cx: &mut Cx, file: &mut OpenFile) -> Result<()> {
    to_io(cx, file.io).map(|io| stream::change_settings(io, |settings| settings.is_sync = true))
}

pub fn rb_io_get_write_io(cx: &mut Cx, io: Value) -> Result<Value> {
    to_io(cx, io).map(|io| io.writer.get().unwrap_or(io).value())
}

pub fn rb_io_read_pending(cx: &mut Cx, file: &mut OpenFile) -> Result<bool> {
    to_io(cx, file.io).map(|io| io.has_input())
}

pub fn rb_io_open_descriptor(
    cx: &mut Cx,
    class: Class,
    fd: c_int,
    mode: c_int,
    path: Value,
    timeout: Value,
    encodings: Option<&mut IoEncodings>,
) -> Result<Value> {
    let path = match path.non_nil() {
        Some(path) => cx.to_str(path)?.copy(cx).value().freeze(),
        None => Value::NIL,
    };
    let has = |flag| mode & flag != 0;
    let mut settings = Settings {
        is_readable: has(READABLE),
        is_writable: has(WRITABLE),
        is_sync: has(SYNC),
        appends: has(APPEND),
        path,
        timeout,
        ..Settings::default()
    };
    settings.text.is_binary = has(BINARY);
    if let Some(given) = encodings {
        // SAFETY: each is an `rb_encoding`, or null.
        let (first, external) = unsafe { (convert::encoding(given.first), convert::encoding(given.external)) };
        settings.text.external = external.or(first);
        settings.text.internal = first.filter(|&it| external.is_some_and(|external| external != it));
    }
    let io = stream::allocate(cx, class);
    stream::attach(cx, io, fd, None, settings);
    io.closes_when_dead.set(!has(EXTERNAL));
    Ok(io.value())
}

/// Gives the events that have come. The descriptor stays its owner's.
pub fn lazuli_wait_for_descriptor(cx: &mut Cx, fd: c_int, events: c_int, timeout: Value) -> Result<c_int> {
    let io =
        rb_io_open_descriptor(cx, cx.core(Core::IO), fd, READABLE | WRITABLE | EXTERNAL, Value::NIL, Value::NIL, None)?;
    let ready = ruby::call(cx, ruby::RB_IO_WAIT, &[io, Value::fixnum(events.into()), timeout])?;
    Ok(ready.as_fixnum().unwrap_or(0) as c_int)
}
