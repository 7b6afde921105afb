//! `stringio`: a stream that reads and writes a String. Its position counts bytes.

mod read;
mod write;

use std::cell::Cell;

use lazuli_cfuncs::system::{Mode, byte_order_mark, errno};
use lazuli_cfuncs::text::{default_external, encoding_value, to_encoding};
use lazuli_interp::builtin::Keywords;
use lazuli_interp::{
    Allocator, Args, Block, Class, Core, Cx, Encoding, Gc, Native, Result, Str, Trace, Value, methods, raise, sym,
};

/// What the copies of a stream share.
#[derive(Default, Trace)]
struct Shared {
    /// A String, or nil for a stream that is always empty.
    string: Cell<Value>,
    /// It may be past the end.
    position: Cell<usize>,
    line_number: Cell<i64>,
    /// Without one, the String's holds.
    encoding: Cell<Option<Encoding>>,
    opened_for: Cell<Access>,
    appends: Cell<bool>,
}

impl Native for Shared {}

#[derive(Clone, Copy, Default, Trace)]
struct Access {
    reads: bool,
    writes: bool,
}

impl Access {
    /// A frozen String can only be read.
    fn allowed_by(string: Value) -> Access {
        Access { reads: true, writes: string.is_nil() || !string.is_frozen() }
    }
}

#[derive(Default, Trace)]
struct StringIO {
    shared: Cell<Option<Gc<Shared>>>,
    /// Each copy is closed on its own.
    open_for: Cell<Access>,
}

impl Native for StringIO {}

type This = Gc<StringIO>;

impl Shared {
    #[inline]
    fn text(&self) -> Option<Str> {
        self.string.get().as_str()
    }

    fn len(&self) -> usize {
        self.text().map_or(0, Str::len)
    }

    #[inline]
    fn rest<'a>(&self, cx: &'a Cx) -> &'a [u8] {
        self.text().and_then(|text| text.as_bytes(cx).get(self.position.get()..)).unwrap_or_default()
    }

    #[inline]
    fn advance(&self, len: usize) {
        self.position.set(self.position.get() + len);
    }

    #[inline]
    fn external_encoding(&self) -> Encoding {
        self.encoding.get().or(self.text().map(Str::encoding)).unwrap_or(Encoding::BINARY)
    }

    fn obey_mark(&self, cx: &Cx) -> Option<Encoding> {
        let (mark, encoding) = byte_order_mark(self.text()?.as_bytes(cx))?;
        self.position.set(mark.len());
        self.encoding.set(Some(encoding));
        Some(encoding)
    }
}

pub fn define(cx: &mut Cx) -> Result<()> {
    let class = cx.define_class("StringIO", Core::Object);
    cx.set_allocator(class, Allocator::Custom(|cx, class| Ok(cx.new_native(class, StringIO::default()).value())));
    for methods in [Opening::METHODS, State::METHODS, read::Reading::METHODS, write::Writing::METHODS] {
        cx.define_builtins(methods);
    }
    Ok(())
}

#[inline]
fn shared(cx: &mut Cx, this: This) -> Result<Gc<Shared>> {
    cx.check_mutable(this.value())?;
    this.shared.get().ok_or_else(|| cx.error(Core::IOError, "uninitialized stream"))
}

#[inline]
fn readable(cx: &mut Cx, this: This) -> Result<Gc<Shared>> {
    let stream = shared(cx, this)?;
    if !this.open_for.get().reads {
        raise!(cx, IOError, "not opened for reading");
    }
    Ok(stream)
}

#[inline]
fn writable(cx: &mut Cx, this: This) -> Result<Gc<Shared>> {
    let stream = shared(cx, this)?;
    if !this.open_for.get().writes {
        raise!(cx, IOError, "not opened for writing");
    }
    Ok(stream)
}

fn set_string(stream: Gc<Shared>, string: Value) {
    stream.touch();
    stream.string.set(string);
    stream.position.set(0);
    stream.line_number.set(0);
}

fn open(cx: &mut Cx, this: This, string: Option<Value>, mode: Option<Value>, options: Keywords) -> Result<This> {
    let is_plain = mode.is_none() && options.0.is_none();
    let mode = if is_plain { Mode::default() } else { Mode::parse(cx, mode.unwrap_or_default(), options)? };
    let string = match string {
        Some(Value::NIL) => Value::NIL,
        Some(given) => cx.to_str(given)?.value(),
        None => cx.string_in(&[], default_external(cx)).value(),
    };
    let (allowed, flags) = (Access::allowed_by(string), mode.flags.unwrap_or(0));
    let access = match mode.flags.map(|flags| flags & libc::O_ACCMODE) {
        Some(access) => Access { reads: access != libc::O_WRONLY, writes: access != libc::O_RDONLY },
        None => allowed,
    };
    if access.writes && !allowed.writes {
        return Err(errno::error(cx, libc::EACCES, ""));
    }
    if let Some(text) = string.as_str().filter(|_| flags & libc::O_TRUNC != 0) {
        lazuli_cfuncs::text::check_writable(cx, text)?;
        text.resize(cx, 0);
    }
    let stream = this.shared.get().unwrap_or_else(|| cx.new_internal(Shared::default()));
    set_string(stream, string);
    stream.encoding.set(mode.chosen_encoding());
    stream.opened_for.set(access);
    stream.appends.set(flags & libc::O_APPEND != 0);
    if mode.reads_mark() {
        // Without a mark the String's own encoding holds, not the one that was named.
        stream.encoding.set(stream.obey_mark(cx));
    }
    this.touch();
    this.shared.set(Some(stream));
    this.open_for.set(access);
    Ok(this)
}

#[methods("StringIO")]
impl Opening {
    #[method(singleton)]
    fn new(cx: &mut Cx, this: Class, args: Args, block: Option<Block>) -> Result<Value> {
        if block.is_some() {
            let name = cx.class_name(this);
            cx.warn(&format!("{name}::new() does not take block; use {name}::open() instead"))?;
        }
        let stream = cx.allocate(this)?;
        cx.send(stream, sym::INITIALIZE, args, block).map(|_| stream)
    }

    #[method(private)]
    fn initialize(
        cx: &mut Cx,
        this: This,
        string: Option<Value>,
        mode: Option<Value>,
        options: Keywords,
    ) -> Result<This> {
        open(cx, this, string, mode, options)
    }

    #[method(private)]
    fn initialize_copy(cx: &mut Cx, this: This, original: Value) -> Result<This> {
        let original: This = cx.convert(original, "StringIO", "to_strio", Value::downcast)?;
        let stream = shared(cx, original)?;
        this.touch();
        this.shared.set(Some(stream));
        this.open_for.set(original.open_for.get());
        Ok(this)
    }

    #[method]
    fn reopen(cx: &mut Cx, this: This, source: Option<Value>, mode: Option<Value>, options: Keywords) -> Result<This> {
        cx.check_mutable(this.value())?;
        match (source, mode, options.0) {
            (Some(other), None, None) if other.as_str().is_none() => Self::initialize_copy(cx, this, other),
            _ => open(cx, this, source, mode, options),
        }
    }

    /// Ends the block of `open`.
    #[method(primitive)]
    fn discard(_: &mut Cx, this: This) {
        this.open_for.take();
        if let Some(stream) = this.shared.get() {
            stream.string.set(Value::NIL);
            stream.opened_for.take();
        }
    }

    #[method]
    fn close(cx: &mut Cx, this: This) -> Result<()> {
        shared(cx, this).map(|_| this.open_for.set(Access::default()))
    }

    #[method]
    fn close_read(cx: &mut Cx, this: This) -> Result<()> {
        if !shared(cx, this)?.opened_for.get().reads {
            raise!(cx, IOError, "closing non-duplex IO for reading");
        }
        this.open_for.set(Access { reads: false, ..this.open_for.get() });
        Ok(())
    }

    #[method]
    fn close_write(cx: &mut Cx, this: This) -> Result<()> {
        if !shared(cx, this)?.opened_for.get().writes {
            raise!(cx, IOError, "closing non-duplex IO for writing");
        }
        this.open_for.set(Access { writes: false, ..this.open_for.get() });
        Ok(())
    }

    #[method("closed?")]
    fn is_closed(cx: &mut Cx, this: This) -> Result<bool> {
        Ok(Self::is_closed_for_reading(cx, this)? && !this.open_for.get().writes)
    }

    #[method("closed_read?")]
    fn is_closed_for_reading(cx: &mut Cx, this: This) -> Result<bool> {
        shared(cx, this).map(|_| !this.open_for.get().reads)
    }

    #[method("closed_write?")]
    fn is_closed_for_writing(cx: &mut Cx, this: This) -> Result<bool> {
        shared(cx, this).map(|_| !this.open_for.get().writes)
    }
}

#[methods("StringIO")]
impl State {
    #[method]
    fn string(cx: &mut Cx, this: This) -> Result<Value> {
        Ok(shared(cx, this)?.string.get())
    }

    #[method("string=")]
    fn set_string(cx: &mut Cx, this: This, string: Str) -> Result<Value> {
        let (stream, string) = (shared(cx, this)?, string.value());
        set_string(stream, string);
        stream.opened_for.set(Access::allowed_by(string));
        stream.appends.set(false);
        this.open_for.set(stream.opened_for.get());
        Ok(string)
    }

    #[method("size", "length")]
    fn size(cx: &mut Cx, this: This) -> Result<usize> {
        Ok(shared(cx, this)?.len())
    }

    #[method("pos", "tell")]
    fn pos(cx: &mut Cx, this: This) -> Result<usize> {
        Ok(shared(cx, this)?.position.get())
    }

    #[method("pos=")]
    fn set_pos(cx: &mut Cx, this: This, position: i64) -> Result<i64> {
        let Ok(at) = usize::try_from(position) else { return Err(errno::error(cx, libc::EINVAL, "")) };
        shared(cx, this)?.position.set(at);
        Ok(position)
    }

    #[method]
    fn seek(cx: &mut Cx, this: This, amount: i64, whence: Option<Value>) -> Result<i64> {
        let whence = whence.and_then(Value::non_nil).map_or(Ok(0), |it| cx.to_i64(it))?;
        if Opening::is_closed(cx, this)? {
            raise!(cx, IOError, "closed stream");
        }
        let origin = match whence {
            0 => 0,
            1 => Self::pos(cx, this)?,
            2 => Self::size(cx, this)?,
            _ => return Err(errno::error(cx, libc::EINVAL, " - Invalid whence")),
        };
        Self::set_pos(cx, this, (origin as i64).checked_add(amount).unwrap_or(-1)).map(|_| 0)
    }

    #[method]
    fn rewind(cx: &mut Cx, this: This) -> Result<i64> {
        Self::set_lineno(cx, this, 0)?;
        Self::set_pos(cx, this, 0)
    }

    #[method]
    fn lineno(cx: &mut Cx, this: This) -> Result<i64> {
        Ok(shared(cx, this)?.line_number.get())
    }

    #[method("lineno=")]
    fn set_lineno(cx: &mut Cx, this: This, number: i64) -> Result<i64> {
        shared(cx, this)?.line_number.set(number);
        Ok(number)
    }

    #[method]
    fn external_encoding(cx: &mut Cx, this: This) -> Result<Option<Value>> {
        let stream = shared(cx, this)?;
        Ok(stream.encoding.get().or(stream.text().map(Str::encoding)).map(|it| encoding_value(cx, it)))
    }

    #[method]
    fn internal_encoding(_: &Cx, _: Value) {}

    /// Nothing is converted on reading, so an internal encoding and options are ignored.
    #[method]
    fn set_encoding(cx: &mut Cx, this: This, given: Value, _: Option<Value>, _: Option<Value>) -> Result<This> {
        let colon = given.as_str().and_then(|names| names.as_bytes(cx).iter().position(|&byte| byte == b':'));
        let external = given.as_str().zip(colon).map_or(given, |(names, end)| names.substring(cx, 0..end).value());
        let encoding = if given.is_nil() { default_external(cx) } else { to_encoding(cx, external)? };
        let stream = shared(cx, this)?;
        stream.encoding.set(Some(encoding));
        if let Some(text) = stream.text().filter(|it| this.open_for.get().writes && !it.is_chilled()) {
            cx.check_mutable(text.value())?;
            text.set_encoding(encoding);
        }
        Ok(this)
    }

    #[method]
    fn binmode(cx: &mut Cx, this: This) -> Result<This> {
        let stream = shared(cx, this)?;
        stream.encoding.set(Some(Encoding::BINARY));
        if let Some(text) = stream.text().filter(|_| this.open_for.get().writes) {
            cx.check_mutable(text.value())?;
            text.set_encoding(Encoding::BINARY);
        }
        Ok(this)
    }

    #[method]
    fn set_encoding_by_bom(cx: &mut Cx, this: This) -> Result<Option<Value>> {
        let stream = shared(cx, this)?;
        Ok(this.open_for.get().reads.then(|| stream.obey_mark(cx)).flatten().map(|it| encoding_value(cx, it)))
    }

    #[method]
    fn flush(cx: &mut Cx, this: This) -> Result<This> {
        shared(cx, this).map(|_| this)
    }

    #[method]
    fn fsync(cx: &mut Cx, this: This) -> Result<i64> {
        shared(cx, this).map(|_| 0)
    }

    #[method]
    fn sync(cx: &mut Cx, this: This) -> Result<bool> {
        shared(cx, this).map(|_| true)
    }

    #[method("sync=")]
    fn set_sync(cx: &mut Cx, this: This, flag: Value) -> Result<Value> {
        shared(cx, this).map(|_| flag)
    }

    #[method("tty?", "isatty")]
    fn is_terminal(cx: &mut Cx, this: This) -> Result<bool> {
        shared(cx, this).map(|_| false)
    }

    #[method("pid", "fileno")]
    fn pid(cx: &mut Cx, this: This) -> Result<()> {
        shared(cx, this).map(drop)
    }

    #[method]
    fn fcntl(cx: &mut Cx, _: This, _: &[Value]) -> Result<()> {
        raise!(cx, NotImplementedError, "fcntl() function is unimplemented on this machine")
    }
}
