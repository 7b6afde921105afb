//! The checksums of `zlib`, and the engine under its streams. Buffering and gzip's framing are in Ruby.

mod stream;

use std::cell::{Cell, RefCell};
use std::ffi::CStr;

use lazuli_interp::{Core, Cx, Encoding, Extension, Gc, Native, Result, Str, Sym, Thrown, Trace, Value, methods};
use libz_sys::{Z_BUF_ERROR, Z_DATA_ERROR, Z_FINISH, Z_MEM_ERROR, Z_NEED_DICT, Z_NO_FLUSH, Z_OK, Z_STREAM_END};
use stream::{Checksum, Code, Stream};

use crate::support::error;

const CHUNK: usize = 16 << 10;
/// For one step: at the highest level, 10 ms of the slowest data.
const MOST_INPUT: usize = 4 << 10;
const MAX_WINDOW_BITS: i64 = 15;
const DEFAULT_MEMORY_LEVEL: i64 = 8;

#[derive(Trace)]
struct Engine {
    #[trace(unsafe_skip)]
    stream: RefCell<Stream>,
    /// About what zlib has allocated for it.
    size: Cell<usize>,
}

impl Native for Engine {
    fn external_bytes(&self) -> usize {
        self.size.get()
    }
}

pub fn define(cx: &mut Cx) -> Result<()> {
    cx.define_module("Zlib");
    cx.define_class("Zlib::Engine", Core::Object);
    cx.define_builtins(Checksums::METHODS);
    cx.define_builtins(Engines::METHODS);
    Ok(())
}

fn failure(cx: &mut Cx, code: Code, message: Option<&CStr>) -> Thrown {
    let (class, plain) = match code {
        Z_DATA_ERROR => ("Zlib::DataError", c"data error"),
        Z_BUF_ERROR => ("Zlib::BufError", c"buffer error"),
        Z_MEM_ERROR => ("Zlib::MemError", c"insufficient memory"),
        _ => ("Zlib::StreamError", c"stream error"),
    };
    error(cx, class, message.unwrap_or(plain).to_bytes())
}

fn check(cx: &mut Cx, code: Code) -> Result<()> {
    if code == Z_OK { Ok(()) } else { Err(failure(cx, code, None)) }
}

fn new_engine(cx: &mut Cx, stream: Result<Stream, Code>) -> Result<Gc<Engine>> {
    let stream = stream.map_err(|code| failure(cx, code, None))?;
    let size = if stream.is_deflating { 264 << 10 } else { 40 << 10 };
    let engine = Engine { size: Cell::new(size), stream: stream.into() };
    cx.heap.note_external(engine.external_bytes());
    cx.check_memory()?;
    Ok(cx.new_native(cx.find_builtin_class("Zlib::Engine").unwrap_or(cx.core(Core::Object)), engine))
}

/// What does not fit stays out of zlib's range.
fn narrow(number: i64) -> i32 {
    number.clamp(-1000, 1000) as i32
}

/// Appends to `output` until that has `limit` bytes. It returns how much of `input` it used, and why it stopped: `end`,
/// `dictionary`, `full` or `hungry`.
fn pump(
    cx: &mut Cx,
    this: Gc<Engine>,
    input: Str,
    flush: i32,
    output: Str,
    limit: usize,
) -> Result<(usize, &'static str)> {
    let (mut used, mut room) = (0, [0; CHUNK]);
    let reason = loop {
        let wanted = limit.saturating_sub(output.len()).min(CHUNK);
        if wanted == 0 {
            break "full";
        }
        cx.poll()?;
        cx.check_allocation(output.len() + wanted)?;
        let rest = input.as_bytes(cx).get(used..).unwrap_or_default();
        // Much input may give no output. At level 0, which is quick, the steps would show in the output.
        let is_paced = cx.halting.is_possible && this.stream.borrow().is_compressing;
        let part = if is_paced { &rest[..rest.len().min(MOST_INPUT)] } else { rest };
        let flush = if part.len() < rest.len() { Z_NO_FLUSH } else { flush };
        let (code, read, written) = this.stream.borrow_mut().step(part, &mut room[..wanted], flush);
        used += read;
        output.append(cx, &room[..written]);
        match code {
            Z_STREAM_END => break "end",
            Z_NEED_DICT => break "dictionary",
            Z_OK | Z_BUF_ERROR if written == wanted || (read > 0 && read < rest.len()) => {}
            Z_OK | Z_BUF_ERROR => break "hungry",
            _ => {
                let message = this.stream.borrow().message();
                return Err(failure(cx, code, message));
            }
        }
    };
    Ok((used, reason))
}

/// The engines of the last `Zlib.deflate` and `Zlib.inflate`. For a short text, making one costs more than running it.
#[derive(Default, Trace)]
struct Spares {
    /// With its level.
    deflating: Cell<Option<(i64, Gc<Engine>)>>,
    inflating: Cell<Option<Gc<Engine>>>,
}

impl Extension for Spares {}

/// Runs an engine from its start over all of `input`. It is `None` if the stream does not end there.
fn run_whole(cx: &mut Cx, engine: Gc<Engine>, input: Str, flush: i32) -> Result<Option<Str>> {
    let (code, output) = (engine.stream.borrow_mut().reset(), cx.string_in(&[], Encoding::BINARY));
    check(cx, code)?;
    let (_, reason) = pump(cx, engine, input.copy(cx), flush, output, usize::MAX)?;
    Ok((reason == "end").then_some(output))
}

#[methods("Zlib::Engine")]
impl Engines {
    #[method(singleton)]
    fn deflating(cx: &mut Cx, _: Value, level: i64, bits: i64, memory: i64, strategy: i64) -> Result<Gc<Engine>> {
        new_engine(cx, Stream::deflating([level, bits, memory, strategy].map(narrow)))
    }

    #[method(singleton)]
    fn inflating(cx: &mut Cx, _: Value, bits: i64) -> Result<Gc<Engine>> {
        new_engine(cx, Stream::inflating(narrow(bits)))
    }

    #[method]
    fn copy(cx: &mut Cx, this: Gc<Engine>) -> Result<Gc<Engine>> {
        let copy = this.stream.borrow().copy();
        new_engine(cx, copy)
    }

    #[method(singleton)]
    fn deflate_whole(cx: &mut Cx, class: Value, input: Str, level: i64) -> Result<Option<Str>> {
        let engine = match cx.state::<Spares>().deflating.take() {
            Some((spare_level, spare)) if spare_level == level => spare,
            _ => Self::deflating(cx, class, level, MAX_WINDOW_BITS, DEFAULT_MEMORY_LEVEL, 0)?,
        };
        let output = run_whole(cx, engine, input, Z_FINISH);
        cx.state::<Spares>().deflating.set(Some((level, engine)));
        output
    }

    #[method(singleton)]
    fn inflate_whole(cx: &mut Cx, class: Value, input: Str) -> Result<Option<Str>> {
        let engine =
            cx.state::<Spares>().inflating.take().map_or_else(|| Self::inflating(cx, class, MAX_WINDOW_BITS), Ok)?;
        let output = run_whole(cx, engine, input, Z_FINISH);
        cx.state::<Spares>().inflating.set(Some(engine));
        output
    }

    /// Frees zlib's memory now, so that a stream that is closed brings no collection nearer.
    #[method]
    fn release(cx: &mut Cx, this: Gc<Engine>) {
        this.stream.borrow_mut().end();
        cx.heap.release_external(this.size.take());
    }

    #[method("sync_point?")]
    fn is_at_sync_point(_: &mut Cx, this: Gc<Engine>) -> bool {
        this.stream.borrow().is_at_sync_point()
    }

    #[method]
    fn run(cx: &mut Cx, this: Gc<Engine>, input: Str, flush: i64, output: Str, limit: i64) -> Result<(usize, Sym)> {
        cx.check_mutable(output.value())?;
        let (used, reason) = pump(cx, this, input, narrow(flush), output, usize::try_from(limit).unwrap_or(0))?;
        Ok((used, cx.intern(reason)))
    }

    #[method]
    fn totals(_: &mut Cx, this: Gc<Engine>) -> (usize, usize) {
        (this.stream.borrow().fields().total_in as usize, this.stream.borrow().fields().total_out as usize)
    }

    #[method]
    fn checksum(_: &mut Cx, this: Gc<Engine>) -> u32 {
        this.stream.borrow().fields().adler as u32
    }

    #[method]
    fn data_type(_: &mut Cx, this: Gc<Engine>) -> i32 {
        this.stream.borrow().fields().data_type
    }

    #[method("dictionary=")]
    fn set_dictionary(cx: &mut Cx, this: Gc<Engine>, words: Str) -> Result<()> {
        let code = this.stream.borrow_mut().set_dictionary(words.as_bytes(cx));
        check(cx, code)
    }

    #[method]
    fn tune(cx: &mut Cx, this: Gc<Engine>, level: i64, strategy: i64) -> Result<()> {
        let code = this.stream.borrow_mut().tune(narrow(level), narrow(strategy));
        check(cx, code)
    }

    #[method]
    fn sync(cx: &mut Cx, this: Gc<Engine>, input: Str) -> (usize, bool) {
        let (code, skipped) = this.stream.borrow_mut().sync(input.as_bytes(cx));
        (skipped, code == Z_OK)
    }
}

/// The low bits of an integer that C would take as unsigned.
fn to_u32(cx: &mut Cx, value: Value) -> Result<u32> {
    match value.as_bignum().and_then(|it| u64::try_from(it).ok()) {
        Some(number) => Ok(number as u32),
        None => cx.to_i64(value).map(|number| number as u32),
    }
}

fn checksum(cx: &mut Cx, kind: Checksum, data: Option<Value>, sum: Option<Value>) -> Result<u32> {
    let first = u32::from(matches!(kind, Checksum::Adler));
    let mut sum = sum.and_then(Value::non_nil).map_or(Ok(first), |it| to_u32(cx, it))?;
    let Some(data) = data.and_then(Value::non_nil) else { return Ok(first) };
    if data.as_str().is_some() || cx.find_builtin_class("IO").is_none_or(|io| !cx.is_a(data, io)) {
        return Ok(kind.add(sum, cx.to_str(data)?.as_bytes(cx)));
    }
    while let Some(chunk) = cx.call(data, "read", &[Value::fixnum(CHUNK as i64)])?.as_str() {
        sum = kind.add(sum, chunk.as_bytes(cx));
    }
    Ok(sum)
}

#[methods("Zlib")]
impl Checksums {
    #[method(module_function)]
    fn crc32(cx: &mut Cx, _: Value, data: Option<Value>, sum: Option<Value>) -> Result<u32> {
        checksum(cx, Checksum::Crc, data, sum)
    }

    #[method(module_function)]
    fn adler32(cx: &mut Cx, _: Value, data: Option<Value>, sum: Option<Value>) -> Result<u32> {
        checksum(cx, Checksum::Adler, data, sum)
    }

    #[method(module_function)]
    fn crc32_combine(cx: &mut Cx, _: Value, first: Value, second: Value, len: i64) -> Result<u32> {
        Ok(Checksum::Crc.combine(to_u32(cx, first)?, to_u32(cx, second)?, len))
    }

    #[method(module_function)]
    fn adler32_combine(cx: &mut Cx, _: Value, first: Value, second: Value, len: i64) -> Result<u32> {
        Ok(Checksum::Adler.combine(to_u32(cx, first)?, to_u32(cx, second)?, len))
    }

    #[method(module_function)]
    fn crc_table(_: &mut Cx, _: Value) -> Vec<u32> {
        (0..=u8::MAX).map(|byte| !Checksum::Crc.add(u32::MAX, &[byte])).collect()
    }

    #[method(module_function)]
    fn zlib_version(cx: &mut Cx, _: Value) -> Str {
        cx.string_in(stream::version().to_bytes(), Encoding::BINARY)
    }
}
