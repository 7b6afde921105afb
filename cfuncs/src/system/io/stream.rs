//! What every IO object holds: a descriptor, its settings and its buffers.

use std::cell::{Cell, RefCell};

use lazuli_interp::{Class, Cx, Extension, Gc, Native, Result, Survivors, Thrown, Trace, Tracer, Value, raise};

use super::buffer::Buffer;
use super::conversion::{Decoder, Encoder, TextMode};
use super::device::Device;
use super::sink;
use crate::base::cells::Touched;
use crate::concurrency::Turnstile;
use crate::system::errno;
use crate::system::host::{self, Grant};

/// What `dup` and `reopen` copy from one stream to another.
#[derive(Clone, Copy, Default, Trace)]
pub struct Settings {
    pub is_readable: bool,
    pub is_writable: bool,
    pub appends: bool,
    pub is_sync: bool,
    pub text: TextMode,
    pub line_number: i64,
    pub path: Value,
    pub timeout: Value,
    /// The child that `popen` started.
    pub pid: Value,
}

#[derive(Default, Trace)]
pub struct Stream {
    /// Missing until it is opened, and once it is closed.
    #[trace(unsafe_skip)]
    pub device: Cell<Option<Device>>,
    pub settings: Cell<Settings>,
    pub is_initialized: Cell<bool>,
    /// It is STDIN, STDOUT or STDERR.
    pub is_standard: Cell<bool>,
    /// A terminal shows each write at once.
    pub is_terminal: Cell<bool>,
    pub closes_when_dead: Cell<bool>,
    /// A guest cannot share a descriptor, so it is closed whatever `autoclose` says.
    pub is_sole_owner: Cell<bool>,
    /// The IO that takes the writes of a duplex pipe.
    pub writer: Cell<Option<Io>>,
    /// Bytes that were read ahead.
    #[trace(unsafe_skip)]
    pub input: Buffer,
    /// Text that was converted from those.
    #[trace(unsafe_skip)]
    pub decoded: Buffer,
    /// The bytes of writes that have returned, but are not written out yet.
    #[trace(unsafe_skip)]
    pub output: Buffer,
    /// Both are made on first use.
    #[trace(unsafe_skip)]
    pub decoder: RefCell<Option<Box<Decoder>>>,
    #[trace(unsafe_skip)]
    pub encoder: RefCell<Option<Box<Encoder>>>,
    pub writers: Turnstile,
    /// Pairs of a fiber scheduler and a fiber that waits for the stream through it.
    pub scheduled: RefCell<Vec<(Value, Value)>>,
}

pub type Io = Gc<Stream>;

impl Native for Stream {
    fn external_bytes(&self) -> usize {
        self.input.capacity() + self.decoded.capacity() + self.output.capacity()
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let Some(mut device) = self.device.get() else { return };
        self.end_encoding();
        while !self.output.is_empty() {
            let Ok(count @ 1..) = device.write(&self.output.contents()) else { break };
            self.output.consume(count);
        }
        if self.owns(device.fd) {
            // SAFETY: the stream owns the descriptor.
            unsafe { libc::close(device.fd) };
        }
    }
}

impl Stream {
    /// The standard descriptors stay open underneath.
    pub fn owns(&self, fd: i32) -> bool {
        fd > 2 && (self.closes_when_dead.get() || self.is_sole_owner.get())
    }

    /// Makes a system call, and keeps what the device learns from it.
    #[inline]
    pub fn with_device<T>(&self, call: impl FnOnce(&mut Device) -> T) -> Option<T> {
        let mut device = self.device.get()?;
        let result = call(&mut device);
        self.device.set(Some(device));
        Some(result)
    }

    pub fn has_input(&self) -> bool {
        !self.input.is_empty() || !self.decoded.is_empty()
    }

    /// Adds to the output whatever ends a stateful conversion.
    pub fn end_encoding(&self) {
        if let Some(encoder) = self.encoder.take() {
            encoder.finish(&mut self.output.tail());
        }
    }

    /// Forgets what was read ahead, and the state of its conversion.
    pub fn drop_input(&self) {
        self.input.clear();
        self.decoded.clear();
        self.decoder.take();
    }

    /// Puts a file's position back before what was read ahead.
    #[inline]
    pub fn give_back_input(&self) {
        if !self.input.is_empty()
            && self.device.get().is_some_and(|it| it.seek(-(self.input.len() as i64), libc::SEEK_CUR).is_ok())
        {
            self.input.clear();
        }
    }
}

#[derive(Default)]
struct Streams {
    /// Every one that is alive, to be flushed at exit.
    all: RefCell<Vec<Io>>,
    attachments: Cell<u64>,
}

// SAFETY: it refers to cells only weakly, and forgets those that die.
unsafe impl Trace for Streams {
    fn trace(&self, _: &mut Tracer) {}
}

impl Extension for Streams {
    fn forget_dead(&self, survivors: &Survivors) {
        self.all.borrow_mut().retain(|io| survivors.contains(io.value().bits() as *const u8));
    }
}

pub fn allocate(cx: &Cx, class: Class) -> Io {
    let io = cx.new_native(class, Stream::default());
    io.is_sole_owner.set(!host::is_granted(cx, Grant::WholeProcess));
    cx.state::<Streams>().all.borrow_mut().push(io);
    io
}

/// Makes the stream the owner of a descriptor. `file_type` is its `st_mode`, if that is known.
pub fn attach(cx: &Cx, io: Io, fd: i32, file_type: Option<libc::mode_t>, settings: Settings) {
    host::disown(cx, fd);
    let attachments = &cx.state::<Streams>().attachments;
    attachments.update(|count| count + 1);
    let mut device = Device::new(fd, attachments.get());
    if let Some(mode) = file_type {
        device.note_type(mode);
    }
    io.drop_input();
    io.is_terminal.set(settings.is_writable && device.is_terminal());
    io.device.set(Some(device));
    io.touched().settings.set(settings);
    io.is_initialized.set(true);
    io.closes_when_dead.set(true);
}

#[inline]
pub fn change_settings(io: Io, change: impl FnOnce(&mut Settings)) {
    let mut settings = io.settings.get();
    change(&mut settings);
    io.touched().settings.set(settings);
}

/// Writes out what any stream has buffered, as far as that works.
pub fn flush_all(cx: &mut Cx) {
    let is_pending = |io: &&Io| !io.output.is_empty() && io.device.get().is_some();
    let pending = cx.array_from(cx.state::<Streams>().all.borrow().iter().filter(is_pending).copied());
    for io in pending.iter().filter_map(Value::downcast) {
        _ = sink::flush(cx, io).map_err(|thrown| cx.take_thrown(thrown));
    }
}

/// At exit: ends the conversions too.
pub fn finish_all(cx: &mut Cx) {
    for io in cx.state::<Streams>().all.borrow().iter().filter(|io| io.encoder.borrow().is_some()) {
        io.end_encoding();
    }
    flush_all(cx);
}

/// Before another process gets the standard descriptors.
pub fn flush_standard_outputs(cx: &mut Cx) -> Result<()> {
    let standard =
        cx.array_from(cx.state::<Streams>().all.borrow().iter().take(3).filter(|io| io.is_standard.get()).copied());
    for target in standard.iter().chain([cx.global("$stdout")?, cx.global("$stderr")?]) {
        if let Some(io) = target.downcast::<Stream>().filter(|io| io.device.get().is_some()) {
            sink::flush(cx, io)?;
        }
    }
    Ok(())
}

#[inline]
pub fn device(cx: &mut Cx, io: Io) -> Result<Device> {
    match io.device.get() {
        Some(device) => Ok(device),
        None => raise!(cx, IOError, "{} stream", if io.is_initialized.get() { "closed" } else { "uninitialized" }),
    }
}

#[inline]
pub fn descriptor(cx: &mut Cx, io: Io) -> Result<i32> {
    device(cx, io).map(|device| device.fd)
}

/// Raises the `Errno` for `code`. `step` is CRuby's name for what failed.
pub fn failure(cx: &mut Cx, io: Io, code: i32, step: &str) -> Thrown {
    match io.settings.get().path.as_str() {
        Some(path) => {
            let bytes = path.as_bytes(cx).to_vec();
            errno::error_on(cx, code, step, &bytes, path.encoding())
        }
        None => errno::error(cx, code, ""),
    }
}

/// Checks that it can be read, and writes out what is pending.
#[inline]
pub fn for_reading(cx: &mut Cx, io: Io) -> Result<i32> {
    let fd = descriptor(cx, io)?;
    if !io.settings.get().is_readable {
        raise!(cx, IOError, "not opened for reading");
    }
    sink::flush(cx, io)?;
    io.writer.get().map_or(Ok(()), |writer| sink::flush(cx, writer))?;
    Ok(fd)
}

/// Like `for_reading`, for a read that bypasses the conversion.
#[inline]
pub fn for_reading_bytes(cx: &mut Cx, io: Io) -> Result<i32> {
    let fd = for_reading(cx, io)?;
    if !io.decoded.is_empty() {
        raise!(cx, IOError, "byte oriented read for character buffered IO");
    }
    Ok(fd)
}

/// The stream that takes its writes, with the file's position put back before what was read ahead.
#[inline]
pub fn for_writing(cx: &mut Cx, io: Io) -> Result<Io> {
    let io = io.writer.get().unwrap_or(io);
    descriptor(cx, io)?;
    if !io.settings.get().is_writable {
        raise!(cx, IOError, "not opened for writing");
    }
    io.give_back_input();
    Ok(io)
}

/// Changes the stream's buffers, and tells the collector if they have grown.
#[inline]
pub fn grow<T>(cx: &Cx, io: Io, change: impl FnOnce(&Stream) -> T) -> T {
    let before = io.external_bytes();
    let result = change(&io);
    if io.external_bytes() > before {
        cx.heap.note_external(io.external_bytes() - before);
    }
    result
}
