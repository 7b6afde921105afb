//! What a mode and the options beside it say: flags for `open(2)`, encodings and conversions.

use lazuli_interp::builtin::Keywords;
use lazuli_interp::{Cx, Encoding, FromValue, Result, Str, Value, methods, raise};
use lazuli_text::transcode::Newline;

use super::conversion::TextMode;
use super::source;
use super::stream::{self, Io, Settings};
use crate::system::calls::Int;
use crate::text::{conversion_options, default_external, default_internal, encoding_value, to_encoding};

/// The options of `String#encode` that a stream takes too.
const CONVERSIONS: [&str; 9] =
    ["invalid", "undef", "replace", "fallback", "xml", "newline", "crlf_newline", "cr_newline", "lf_newline"];

const MARKS: [(&[u8], Encoding); 5] = [
    (b"\xFF\xFE\0\0", Encoding::UTF_32LE),
    (b"\0\0\xFE\xFF", Encoding::UTF_32BE),
    (b"\xEF\xBB\xBF", Encoding::UTF_8),
    (b"\xFF\xFE", Encoding::UTF_16LE),
    (b"\xFE\xFF", Encoding::UTF_16BE),
];

/// The mark that `bytes` start with, and the encoding that it stands for.
pub fn byte_order_mark(bytes: &[u8]) -> Option<(&'static [u8], Encoding)> {
    MARKS.into_iter().find(|(mark, _)| bytes.starts_with(mark))
}

/// The encodings that a script has asked for.
#[derive(Clone, Copy, Default)]
struct Request {
    external: Option<Encoding>,
    /// The inner `None` is no conversion, whatever the default internal encoding is.
    internal: Option<Option<Encoding>>,
    reads_mark: bool,
}

impl Request {
    fn apply(self, cx: &Cx, text: &mut TextMode) {
        let external = self.external.unwrap_or_else(|| default_external(cx));
        let internal = self.internal.unwrap_or_else(|| default_internal(cx)).filter(|_| external != Encoding::BINARY);
        text.external = self.external.or(internal.map(|_| external));
        text.internal = internal.filter(|&it| it != external);
    }

    /// From a text such as `bom|utf-16le:utf-8`.
    fn parse(cx: &mut Cx, names: &[u8]) -> Result<Request> {
        let colon = names.iter().rposition(|&byte| byte == b':');
        let mut external = &names[..colon.unwrap_or(names.len())];
        let starts_with =
            |name: &[u8], prefix: &[u8]| name.get(..prefix.len()).is_some_and(|it| it.eq_ignore_ascii_case(prefix));
        let mut reads_mark = starts_with(external, b"bom|");
        if reads_mark {
            external = &external[4..];
            reads_mark = starts_with(external, b"utf");
            if !reads_mark {
                cx.warn(&format!("BOM with non-UTF encoding {} is nonsense", String::from_utf8_lossy(external)))?;
            }
        }
        let external = find_or_warn(cx, external)?;
        let internal = match colon.map(|at| &names[at + 1..]) {
            None => None,
            Some(b"-") => Some(None),
            Some(name) => find_or_warn(cx, name)?.map(Some),
        };
        Ok(Request { external, internal, reads_mark })
    }

    /// From an Encoding, or from a text that may name two.
    fn of(cx: &mut Cx, given: Value) -> Result<Request> {
        match cx.try_to_str(given)? {
            Some(names) => {
                let names = name_bytes(cx, names)?;
                Request::parse(cx, &names)
            }
            None => Ok(Request { external: Some(to_encoding(cx, given)?), ..Request::default() }),
        }
    }
}

fn name_bytes(cx: &mut Cx, name: Str) -> Result<Vec<u8>> {
    if !name.encoding().is_ascii_compatible() {
        raise!(cx, ArgumentError, "invalid encoding name (non ASCII)");
    }
    if name.as_bytes(cx).contains(&0) {
        raise!(cx, ArgumentError, "invalid encoding name (NUL byte)");
    }
    Ok(name.as_bytes(cx).to_vec())
}

fn find_or_warn(cx: &mut Cx, name: &[u8]) -> Result<Option<Encoding>> {
    let found = crate::text::find_encoding(cx, name);
    if found.is_none() {
        cx.warn(&format!("Unsupported encoding {} ignored", String::from_utf8_lossy(name)))?;
    }
    Ok(found)
}

/// An Encoding, or the name of one that only earns a warning if it is unknown. `-` stands for none.
fn find_leniently(cx: &mut Cx, given: Value) -> Result<Option<Option<Encoding>>> {
    let Some(name) = cx.try_to_str(given)? else { return Ok(Some(Some(to_encoding(cx, given)?))) };
    let name = name_bytes(cx, name)?;
    if name == b"-" { Ok(Some(None)) } else { Ok(find_or_warn(cx, &name)?.map(Some)) }
}

fn option(cx: &Cx, options: Keywords, name: &str) -> Option<Value> {
    options.get(cx, name).and_then(Value::non_nil)
}

/// Takes over the options for converting, if there are any.
fn choose_conversion(cx: &mut Cx, text: &mut TextMode, options: Keywords) -> Result<()> {
    let parsed = conversion_options(cx, options)?;
    if parsed.newline.is_some() && text.is_binary {
        raise!(cx, ArgumentError, "newline decorator with binary mode");
    }
    let (newline, universal) = (option(cx, options, "newline"), option(cx, options, "universal_newline"));
    let is_named_universal = newline == Some(cx.intern("universal").value());
    let is_universal = is_named_universal || newline.is_none() && universal.is_some_and(Value::is_truthy);
    if parsed.newline.is_some() || universal.is_some() {
        text.has_universal_newlines = is_universal;
    }
    let chosen = cx.hash();
    for name in CONVERSIONS.into_iter().filter(|&name| name != "newline" || !is_named_universal) {
        if let Some(value) = option(cx, options, name) {
            chosen.append_immediate(cx, cx.intern(name).value(), value);
        }
    }
    if !chosen.is_empty() {
        let changes_newlines = parsed.newline.is_some_and(|it| it != Newline::Universal || !is_universal);
        (text.options, text.decorates) = (Some(chosen), changes_newlines || parsed.xml.is_some());
    }
    Ok(())
}

fn check_readable(cx: &mut Cx, text: &TextMode) -> Result<()> {
    if !text.is_binary && text.internal.is_none() && !text.read_encoding(cx).is_ascii_compatible() {
        raise!(cx, ArgumentError, "ASCII incompatible encoding needs binmode");
    }
    Ok(())
}

#[derive(Default)]
pub struct Mode {
    /// Missing if no mode is given.
    pub flags: Option<i32>,
    text: TextMode,
    is_text: bool,
    request: Option<Request>,
}

impl Mode {
    pub fn parse(cx: &mut Cx, given: Value, options: Keywords) -> Result<Mode> {
        let mut mode = Mode::default();
        let given = match (given.non_nil(), option(cx, options, "mode")) {
            (Some(_), Some(_)) => raise!(cx, ArgumentError, "mode specified twice"),
            (first, second) => first.or(second),
        };
        if let Some(given) = given {
            match crate::system::calls::try_to_int(cx, given)? {
                Some(flags) => mode.flags = Some(flags),
                None => {
                    let text = cx.to_str(given)?.as_bytes(cx).to_vec();
                    mode.parse_text(cx, &text)?;
                }
            }
        }
        if options.0.is_some_and(|it| !it.is_empty()) {
            mode.parse_options(cx, options)?;
        }
        let binary = Request { external: mode.text.is_binary.then_some(Encoding::BINARY), ..Request::default() };
        mode.request.unwrap_or(binary).apply(cx, &mut mode.text);
        Ok(mode)
    }

    fn parse_text(&mut self, cx: &mut Cx, text: &[u8]) -> Result<()> {
        let colon = text.iter().position(|&byte| byte == b':');
        let letters = &text[..colon.unwrap_or(text.len())];
        let mut flags = match letters.first() {
            Some(b'r') => Some(libc::O_RDONLY),
            Some(b'w') => Some(libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC),
            Some(b'a') => Some(libc::O_WRONLY | libc::O_CREAT | libc::O_APPEND),
            _ => None,
        };
        for letter in letters.iter().skip(1) {
            match letter {
                b'+' => flags = flags.map(|it| it & !libc::O_ACCMODE | libc::O_RDWR),
                b'x' if letters[0] == b'w' => flags = flags.map(|it| it | libc::O_EXCL),
                b'b' => self.text.is_binary = true,
                b't' => self.is_text = true,
                _ => flags = None,
            }
        }
        if flags.is_none() || self.text.is_binary && self.is_text {
            raise!(cx, ArgumentError, "invalid access mode {}", String::from_utf8_lossy(text));
        }
        (self.flags, self.text.has_universal_newlines) = (flags, self.is_text);
        self.request = colon.map(|at| Request::parse(cx, &text[at + 1..])).transpose()?;
        Ok(())
    }

    fn parse_options(&mut self, cx: &mut Cx, options: Keywords) -> Result<()> {
        if let Some(extra) = option(cx, options, "flags") {
            self.flags = Some(self.flags.unwrap_or(libc::O_RDONLY) | Int::from_value(cx, extra)?.0);
        }
        let [is_text, is_binary] = ["textmode", "binmode"].map(|name| option(cx, options, name).map(Value::is_truthy));
        let (had_text, had_binary) = (self.is_text, self.text.is_binary);
        if is_text.is_some() && had_text || is_binary.is_some() && had_binary {
            raise!(cx, ArgumentError, "{} specified twice", if had_text { "textmode" } else { "binmode" });
        }
        self.is_text |= is_text == Some(true);
        self.text.is_binary |= is_binary == Some(true);
        if is_text.is_some() && had_binary || is_binary.is_some() && had_text || self.is_text && self.text.is_binary {
            raise!(cx, ArgumentError, "both textmode and binmode specified");
        }
        self.text.has_universal_newlines = self.is_text;
        if let Some(request) = requested_by(cx, options)?
            && self.request.replace(request).is_some()
        {
            raise!(cx, ArgumentError, "encoding specified twice");
        }
        choose_conversion(cx, &mut self.text, options)
    }

    /// The external encoding, if the mode or the options choose one.
    pub fn chosen_encoding(&self) -> Option<Encoding> {
        self.request.and_then(|it| it.external).or(self.text.is_binary.then_some(Encoding::BINARY))
    }

    pub fn reads_mark(&self) -> bool {
        self.request.is_some_and(|it| it.reads_mark)
    }

    /// The settings of a stream that is opened with these flags.
    pub fn settings(&self, cx: &mut Cx, flags: i32) -> Result<Settings> {
        let access = flags & libc::O_ACCMODE;
        let (is_readable, is_writable) = (access != libc::O_WRONLY, access != libc::O_RDONLY);
        if is_readable {
            check_readable(cx, &self.text)?;
        }
        let appends = flags & libc::O_APPEND != 0;
        Ok(Settings { is_readable, is_writable, appends, text: self.text, ..Settings::default() })
    }

    /// Lets a byte order mark choose the encoding of a stream that has just been opened, if the mode asks for that.
    pub fn obey_mark(&self, cx: &mut Cx, io: Io) -> Result<()> {
        if let Some(request) = self.request.filter(|it| it.reads_mark)
            && let Some(found) = take_mark(cx, io)?
        {
            stream::change_settings(io, |it| Request { external: Some(found), ..request }.apply(cx, &mut it.text));
            let text = io.settings.get().text;
            if let Err(thrown) = check_readable(cx, &text) {
                return cx.ensure(|_| Err(thrown), |cx| cx.call_original(io.value(), "release", &[]).map(drop));
            }
        }
        Ok(())
    }
}

fn requested_by(cx: &mut Cx, options: Keywords) -> Result<Option<Request>> {
    let (external, internal) = (option(cx, options, "external_encoding"), options.get(cx, "internal_encoding"));
    let both = option(cx, options, "encoding");
    if external.is_none() && internal.is_none() {
        return both.map(|names| Request::of(cx, names)).transpose();
    }
    if let Some(ignored) = both {
        let (name, used) = (cx.to_s(ignored)?, if external.is_some() { "external" } else { "internal" });
        let name = crate::text::find_encoding(cx, name.as_bytes(cx)).map_or(name.lossy(), |it| it.name().into());
        cx.warn(&format!("Ignoring encoding parameter '{name}': {used}_encoding is used"))?;
    }
    let external = external.map(|it| to_encoding(cx, it)).transpose()?;
    let internal = match internal {
        None => None,
        Some(Value::NIL) => Some(None),
        Some(given) => match cx.try_to_str(given)? {
            Some(name) if name.as_bytes(cx) == b"-" => Some(None),
            name => Some(Some(to_encoding(cx, name.map_or(given, Str::value))?)),
        },
    };
    Ok(Some(Request { external, internal, reads_mark: false }))
}

/// Reads only as far as the bytes could still be a mark, since a pipe may have no more for a while.
fn take_mark(cx: &mut Cx, io: Io) -> Result<Option<Encoding>> {
    if !io.settings.get().is_readable {
        return Ok(None);
    }
    while MARKS.iter().any(|(mark, _)| mark.len() > io.input.len() && mark.starts_with(&io.input.contents()))
        && source::read_ahead(cx, io)?
    {}
    let Some((mark, encoding)) = byte_order_mark(&io.input.contents()) else { return Ok(None) };
    io.input.consume(mark.len());
    Ok(Some(encoding))
}

/// Changes how the stream converts from here on.
fn set_text_mode(cx: &Cx, io: Io, text: TextMode) {
    stream::grow(cx, io, |stream| {
        stream.end_encoding();
        stream.decoded.clear();
        stream.decoder.take();
    });
    stream::change_settings(io, |it| it.text = text);
}

#[methods("IO")]
impl Modes {
    #[method]
    fn binmode(cx: &mut Cx, this: Io) -> Result<Io> {
        for io in [Some(this), this.writer.get()].into_iter().flatten() {
            stream::descriptor(cx, io)?;
            set_text_mode(
                cx,
                io,
                TextMode { external: Some(Encoding::BINARY), is_binary: true, ..TextMode::default() },
            );
        }
        Ok(this)
    }

    #[method("binmode?")]
    fn is_binary(cx: &mut Cx, this: Io) -> Result<bool> {
        stream::descriptor(cx, this).map(|_| this.settings.get().text.is_binary)
    }

    #[method]
    fn external_encoding(cx: &Cx, this: Io) -> Option<Value> {
        let default = (!this.settings.get().is_writable).then(|| default_external(cx));
        this.settings.get().text.external.or(default).map(|encoding| encoding_value(cx, encoding))
    }

    #[method]
    fn internal_encoding(cx: &Cx, this: Io) -> Option<Value> {
        this.settings.get().text.internal.map(|encoding| encoding_value(cx, encoding))
    }

    #[method]
    fn set_encoding(cx: &mut Cx, this: Io, first: Value, second: Option<Value>, options: Keywords) -> Result<Io> {
        stream::descriptor(cx, this)?;
        let request = match second.and_then(Value::non_nil) {
            Some(second) => {
                let external = find_leniently(cx, first)?.flatten();
                Request { external, internal: find_leniently(cx, second)?, reads_mark: false }
            }
            None if first.is_nil() => Request::default(),
            None => Request::of(cx, first)?,
        };
        let mut text = this.settings.get().text;
        request.apply(cx, &mut text);
        if options.0.is_some() {
            choose_conversion(cx, &mut text, options)?;
        }
        if this.settings.get().is_readable {
            check_readable(cx, &text)?;
        }
        set_text_mode(cx, this, text);
        Ok(this)
    }

    /// Undoes what the default internal encoding does to a pipe's writing end.
    #[method(primitive)]
    fn forget_encodings(cx: &Cx, this: Io) {
        set_text_mode(cx, this, TextMode { external: None, internal: None, ..this.settings.get().text });
    }

    #[method]
    fn set_encoding_by_bom(cx: &mut Cx, this: Io) -> Result<Option<Value>> {
        cx.check_mutable(this.value())?;
        stream::descriptor(cx, this)?;
        let text = this.settings.get().text;
        if !text.is_binary {
            raise!(cx, ArgumentError, "ASCII incompatible encoding needs binmode");
        }
        if text.internal.is_some() {
            raise!(cx, ArgumentError, "encoding conversion is set");
        }
        if let Some(external) = text.external.filter(|&it| it != Encoding::BINARY) {
            raise!(cx, ArgumentError, "encoding is set to {} already", external.name());
        }
        let Some(found) = take_mark(cx, this)? else { return Ok(None) };
        set_text_mode(cx, this, TextMode { external: Some(found), ..text });
        Ok(Some(encoding_value(cx, found)))
    }
}
