//! A file descriptor with its buffers: what every IO object holds.

use std::cell::RefCell;

use lazuli_interp::{
    Class, Cx, Encoding, Extension, Gc, Native, Result, Survivors, Thrown, Trace, Tracer, Value, raise,
};

use crate::concurrency;
use crate::system::host::{self, Grant};
use crate::system::{errno, hosted};

pub const BUFFER_SIZE: usize = 16 * 1024;

#[derive(Default, Trace)]
pub struct Stream {
    /// Missing until it is opened, and once it is closed.
    pub fd: Option<i32>,
    pub is_initialized: bool,
    pub is_readable: bool,
    pub is_writable: bool,
    pub is_sync: bool,
    /// A terminal shows each line as it is written.
    pub is_line_buffered: bool,
    pub closes_when_dead: bool,
    /// A guest cannot share a descriptor, so it is closed whatever `autoclose` says.
    pub is_sole_owner: bool,
    pub line_number: i64,
    /// What it reads is in this encoding, or else in the default external one.
    pub encoding: Option<Encoding>,
    /// Whether text goes through `__decode` after reading, and `__encode` before writing.
    pub decodes: bool,
    pub encodes: bool,
    pub path: Value,
    /// The IO that takes the writes of a duplex pipe.
    pub writer: Option<Io>,
    /// Written out up to `flushed`.
    #[trace(skip)]
    pub unwritten: Vec<u8>,
    pub flushed: usize,
    /// Read ahead, and handed out up to `consumed`.
    #[trace(skip)]
    pub input: Vec<u8>,
    pub consumed: usize,
    /// CRuby reads no further ahead for `read(count)`, so `sysread` may follow that.
    pub was_read_by_count: bool,
}

pub type Io = Gc<Stream>;

impl Native for Stream {
    fn external_bytes(&self) -> usize {
        self.unwritten.capacity() + self.input.capacity()
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.flush_quietly();
        if let Some(fd) = self.fd.filter(|&fd| fd > 2 && (self.closes_when_dead || self.is_sole_owner)) {
            // SAFETY: the stream owns the descriptor.
            unsafe { libc::close(fd) };
        }
    }
}

fn write_some(fd: i32, bytes: &[u8]) -> i64 {
    // SAFETY: the slice is readable.
    unsafe { libc::write(fd, bytes.as_ptr().cast(), bytes.len()) as i64 }
}

impl Stream {
    pub fn unread(&self) -> &[u8] {
        &self.input[self.consumed..]
    }

    fn flush_quietly(&mut self) {
        while let Some(fd) = self.fd.filter(|_| self.flushed < self.unwritten.len()) {
            let Ok(count) = usize::try_from(write_some(fd, &self.unwritten[self.flushed..])) else { break };
            self.flushed += count;
        }
    }
}

/// Every stream that is alive, to be flushed at exit.
#[derive(Default)]
struct Streams(RefCell<Vec<Io>>);

impl Trace for Streams {
    fn trace(&self, _: &mut Tracer) {}
}

impl Extension for Streams {
    fn forget_dead(&self, survivors: &Survivors) {
        self.0.borrow_mut().retain(|io| survivors.contains(io.value().bits() as *const u8));
    }
}

pub fn allocate(cx: &Cx, class: Class) -> Io {
    let io = cx.new_native(class, Stream::default());
    io.edit().is_sole_owner = !host::is_granted(cx, Grant::WholeProcess);
    cx.state::<Streams>().0.borrow_mut().push(io);
    io
}

/// Writes out what any stream has buffered, as far as that works.
pub fn flush_all(cx: &mut Cx) {
    let is_pending = |io: &&Io| !io.unwritten.is_empty() && io.fd.is_some();
    let pending = cx.array_from(cx.state::<Streams>().0.borrow().iter().filter(is_pending).copied());
    for io in pending.iter().filter_map(Value::downcast) {
        _ = flush(cx, io).map_err(|thrown| cx.take_thrown(thrown));
    }
}

pub fn descriptor(cx: &mut Cx, io: Io) -> Result<i32> {
    match io.fd {
        Some(fd) => Ok(fd),
        None => raise!(cx, IOError, "{} stream", if io.is_initialized { "closed" } else { "uninitialized" }),
    }
}

pub fn failure(cx: &mut Cx, io: Io, code: i32, function: &str) -> Thrown {
    let detail = io.path.as_str().map(|path| format!(" @ {function} - {}", path.lossy()));
    errno::error(cx, code, &detail.unwrap_or_default())
}

/// Checks that it can be read, and writes out what is pending.
pub fn for_reading(cx: &mut Cx, io: Io) -> Result<i32> {
    let fd = descriptor(cx, io)?;
    if !io.is_readable {
        raise!(cx, IOError, "not opened for reading");
    }
    io.edit().was_read_by_count = false;
    flush(cx, io)?;
    io.writer.map_or(Ok(()), |writer| flush(cx, writer))?;
    Ok(fd)
}

/// The stream that takes its writes, with the file's position put back before what was read ahead.
pub fn for_writing(cx: &mut Cx, io: Io) -> Result<Io> {
    let io = io.writer.unwrap_or(io);
    descriptor(cx, io)?;
    if !io.is_writable {
        raise!(cx, IOError, "not opened for writing");
    }
    give_back_input(io);
    Ok(io)
}

pub fn give_back_input(io: Io) {
    let Some(fd) = io.fd.filter(|_| !io.unread().is_empty()) else { return };
    // SAFETY: the call takes only numbers.
    if unsafe { libc::lseek(fd, -(io.unread().len() as i64), libc::SEEK_CUR) } >= 0 {
        io.edit().consumed = io.input.len();
    }
}

/// Lets other threads run until the stream is ready.
pub fn wait(cx: &mut Cx, io: Io, events: i16) -> Result<()> {
    let fd = descriptor(cx, io)?;
    let timeout = cx.ivar(io.value(), cx.intern("timeout")).and_then(Value::non_nil);
    if let Some(scheduler) = concurrency::fiber_scheduler(cx) {
        let args = [io.value(), Value::fixnum(events.into()), timeout.unwrap_or_default()];
        let is_ready = cx.call(scheduler, "io_wait", &args)?.is_truthy();
        return if is_ready { Ok(()) } else { cx.call_original(io.value(), "time_out", &[]).map(drop) };
    }
    let timeout = timeout.map(|seconds| concurrency::interval(cx, seconds)).transpose()?;
    let is_ready = concurrency::wait_for_descriptors(cx, &mut [libc::pollfd { fd, events, revents: 0 }], timeout)?;
    if io.fd.is_none() {
        raise!(cx, IOError, "stream closed in another thread");
    }
    if is_ready { Ok(()) } else { cx.call_original(io.value(), "time_out", &[]).map(drop) }
}

/// Tells the collector if the buffers have grown from `before` bytes.
pub fn note_growth(cx: &Cx, io: Io, before: usize) {
    if io.external_bytes() > before {
        cx.heap.note_external(io.external_bytes() - before);
    }
}

pub fn write(cx: &mut Cx, io: Io, bytes: &[u8]) -> Result<()> {
    let before = io.external_bytes();
    io.edit().unwritten.extend_from_slice(bytes);
    note_growth(cx, io, before);
    let is_due = io.is_sync
        || io.fd < Some(0)
        || io.unwritten.len() >= BUFFER_SIZE
        || io.is_line_buffered && bytes.contains(&b'\n');
    if is_due { flush(cx, io) } else { Ok(()) }
}

/// The bytes stay in the stream while it waits, so that those of another thread come after them.
fn write_out(cx: &mut Cx, io: Io) -> Result<()> {
    while io.flushed < io.unwritten.len() {
        let fd = descriptor(cx, io)?;
        if fd < 0 {
            return hosted::write(cx, fd, &io.unwritten);
        }
        match host::attempt(cx, Grant::Streams, || write_some(fd, &io.unwritten[io.flushed..]))? {
            Ok(count) => io.edit().flushed += count as usize,
            Err(libc::EAGAIN) => wait(cx, io, libc::POLLOUT)?,
            // If nothing rescues it, the process ends as if by the signal.
            Err(libc::EPIPE) if fd <= 2 => {
                let thrown = errno::error(cx, libc::EPIPE, "");
                let exception = cx.take_thrown(thrown);
                cx.init_ivar(exception, cx.intern("signo"), Value::fixnum(libc::SIGPIPE.into()));
                return Err(cx.rethrow(exception));
            }
            Err(libc::EPIPE) => return Err(errno::error(cx, libc::EPIPE, "")),
            Err(code) => return Err(failure(cx, io, code, "io_write")),
        }
    }
    Ok(())
}

pub fn flush(cx: &mut Cx, io: Io) -> Result<()> {
    if io.unwritten.is_empty() {
        return Ok(());
    }
    let (outcome, stream) = (write_out(cx, io), io.edit());
    // What fits the buffer is kept for another try.
    if outcome.is_ok() || stream.is_sync || stream.unwritten.len() >= BUFFER_SIZE {
        stream.unwritten.clear();
        stream.unwritten.shrink_to(2 * BUFFER_SIZE);
        stream.flushed = 0;
    }
    outcome
}

/// Reads at most `most` more bytes into the buffer, and tells how many. It gives none if it would have to wait.
pub fn try_fill(cx: &mut Cx, io: Io, most: usize) -> Result<Option<usize>> {
    cx.check_halt()?;
    let fd = descriptor(cx, io)?;
    let most = most.min(io.unread().len().max(1 << 20));
    if io.unread().len() + most > io.input.capacity() {
        cx.check_allocation(io.unread().len() + most)?;
    }
    let before = io.external_bytes();
    if fd < 0 {
        let mut buffer = vec![0; most.min(BUFFER_SIZE)];
        let (count, stream) = (hosted::read(cx, &mut buffer)?, io.edit());
        stream.input.drain(..std::mem::take(&mut stream.consumed));
        stream.input.extend_from_slice(&buffer[..count]);
        note_growth(cx, io, before);
        return Ok(Some(count));
    }
    let read = || {
        let stream = io.edit();
        stream.input.drain(..std::mem::take(&mut stream.consumed));
        stream.input.reserve(most);
        // SAFETY: the call fills no more than what was reserved, and only what it filled is counted.
        unsafe {
            let count = libc::read(fd, stream.input.spare_capacity_mut().as_mut_ptr().cast(), most);
            stream.input.set_len(stream.input.len() + count.max(0) as usize);
            count as i64
        }
    };
    let outcome = host::attempt(cx, Grant::Streams, read)?;
    note_growth(cx, io, before);
    match outcome {
        Ok(count) => Ok(Some(count as usize)),
        Err(libc::EAGAIN) => Ok(None),
        Err(code) => Err(failure(cx, io, code, "io_fread")),
    }
}

/// Like `try_fill`, but waits. It is false at the end of the file.
pub fn fill(cx: &mut Cx, io: Io, most: usize) -> Result<bool> {
    // A descriptor that blocks would stop every thread.
    let mut waits = concurrency::has_other_threads(cx);
    loop {
        if waits {
            wait(cx, io, libc::POLLIN)?;
        }
        if let Some(count) = try_fill(cx, io, most)? {
            return Ok(count > 0);
        }
        waits = true;
    }
}
