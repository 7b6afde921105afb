//! Regexp and MatchData, over `lazuli-regexp`.

mod class;
mod globals;
mod match_data;
mod matching;
mod search;
mod union;

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use lazuli_interp::{Allocator, Class, Core, Cx, Encoding, Extension, Gc, Native, Result, Str, Trace, Value};
use lazuli_regexp::{Matcher, Options, Regexp as Compiled};
pub use match_data::{MatchData, set_last_match};
use rustc_hash::FxHashMap;
pub use search::{find, find_and_record, find_in_tail};

use super::encoding::inspect_encoding;

/// How many patterns are remembered, so that a regexp built in a loop is parsed and compiled once.
const RECENT_PATTERNS: usize = 256;

#[derive(Clone, Default, Trace)]
pub struct Regexp {
    /// `None` until `initialize` has run.
    #[trace(skip)]
    compiled: Option<Rc<Compiled>>,
    source: Value,
    #[trace(skip)]
    timeout: Option<Duration>,
}

impl Regexp {
    /// Whether it is `//` or `/ /`, by which CRuby splits without a search.
    pub fn is_blank(&self) -> bool {
        self.source.as_str().is_some_and(|source| matches!(source.bytes(), b"" | b" "))
    }
}

impl Native for Regexp {
    fn external_bytes(&self) -> usize {
        self.compiled.as_ref().map_or(0, |compiled| weight(compiled) / Rc::strong_count(compiled))
    }
}

/// Machine code comes later, and is most of what a regexp holds.
fn weight(compiled: &Compiled) -> usize {
    compiled.heap_size() + 1024
}

type PatternKey = (Box<[u8]>, Encoding, Options);

#[derive(Default, Trace)]
struct Regexps {
    /// Taken for the length of a search, during which an interrupt may start another.
    #[trace(skip)]
    matcher: Cell<Option<Box<Matcher>>>,
    #[trace(skip)]
    timeout: Cell<Option<Duration>>,
    #[trace(skip)]
    recent: RefCell<FxHashMap<PatternKey, Rc<Compiled>>>,
    timeout_error: Cell<Option<Class>>,
}

impl Extension for Regexps {}

pub fn define(cx: &mut Cx) {
    let allocate = |cx: &mut Cx, class| Ok(cx.new_native(class, Regexp::default()).value());
    cx.set_allocator(Core::Regexp, Allocator::Custom(allocate));
    cx.set_allocator(Core::MatchData, Allocator::Custom(|cx, class| Ok(MatchData::allocate(cx, class))));
    cx.state::<Regexps>().timeout_error.set(Some(cx.define_class("Regexp::TimeoutError", Core::RegexpError)));
    for (name, option) in [
        ("Regexp::IGNORECASE", Options::IGNORECASE),
        ("Regexp::EXTENDED", Options::EXTENDED),
        ("Regexp::MULTILINE", Options::MULTILINE),
        ("Regexp::FIXEDENCODING", Options::FIXED_ENCODING),
        ("Regexp::NOENCODING", Options::NO_ENCODING),
    ] {
        cx.name_builtin(name, Value::fixnum(option.bits().into()));
    }
    for methods in [
        class::Regexps::METHODS,
        class::Literals::METHODS,
        union::Union::METHODS,
        matching::Regexps::METHODS,
        matching::Strings::METHODS,
        match_data::Matches::METHODS,
    ] {
        cx.define_builtins(methods);
    }
    super::undefine_on_singleton(cx, Core::MatchData, &["new", "allocate"]);
    globals::define(cx);
}

pub fn as_regexp(value: Value) -> Option<Gc<Regexp>> {
    value.downcast()
}

fn compile(cx: &mut Cx, source: &[u8], encoding: Encoding, options: Options) -> Result<Rc<Compiled>> {
    let (recent, key) = (&cx.state::<Regexps>().recent, (source.into(), encoding, options));
    if let Some(known) = recent.borrow().get(&key) {
        return Ok(known.clone());
    }
    let compiled = Compiled::new(source, encoding, options).map(Rc::new);
    let compiled = compiled.map_err(|error| pattern_error(cx, &error, source, encoding, options))?;
    let mut recent = recent.borrow_mut();
    if recent.len() == RECENT_PATTERNS {
        recent.clear();
    }
    recent.insert(key, compiled.clone());
    cx.heap.note_external(weight(&compiled));
    Ok(compiled)
}

#[cold]
fn pattern_error(
    cx: &mut Cx,
    error: &lazuli_regexp::Error,
    source: &[u8],
    encoding: Encoding,
    options: Options,
) -> lazuli_interp::Thrown {
    let mut message = format!("{error}: /").into_bytes();
    message.extend(lazuli_regexp::escape_source(source, encoding, inspect_encoding(cx)));
    message.push(b'/');
    let letters = [(b'm', Options::MULTILINE), (b'i', Options::IGNORECASE), (b'x', Options::EXTENDED)];
    message.extend(letters.iter().filter(|(_, option)| options.contains(*option)).map(|(letter, _)| letter));
    cx.error(Core::RegexpError, message)
}

impl Regexp {
    fn new(cx: &mut Cx, source: &[u8], encoding: Encoding, options: Options) -> Result<Regexp> {
        let compiled = compile(cx, source, encoding, options)?;
        let source = cx.string_in(source, compiled.encoding()).value().freeze();
        Ok(Regexp { compiled: Some(compiled), source, timeout: None })
    }

    #[inline]
    pub fn compiled(&self, cx: &mut Cx) -> Result<&Compiled> {
        self.compiled.as_deref().ok_or_else(|| cx.error(Core::TypeError, "uninitialized Regexp"))
    }
}

pub fn new_regexp(cx: &mut Cx, source: &[u8], encoding: Encoding, options: Options) -> Result<Gc<Regexp>> {
    let regexp = Regexp::new(cx, source, encoding, options)?;
    Ok(cx.new_native(cx.core(Core::Regexp), regexp))
}

/// `Regexp.escape`.
fn escape(cx: &Cx, text: Str) -> Str {
    let encoding = if text.is_ascii() { Encoding::US_ASCII } else { text.encoding() };
    cx.string_in(&lazuli_regexp::escape(text.bytes(), text.encoding()), encoding)
}

/// What `sub`, `scan`, `split` and their kin look for.
#[derive(Clone, Copy, Trace)]
pub enum Pattern {
    Text(Str),
    Regexp(Gc<Regexp>),
}

impl lazuli_interp::FromValue for Pattern {
    fn from_value(cx: &mut Cx, value: Value) -> Result<Pattern> {
        match as_regexp(value) {
            Some(regexp) => Ok(Pattern::Regexp(regexp)),
            None => cx.try_to_str(value)?.map(Pattern::Text).ok_or_else(|| cx.wrong_type(value, "Regexp")),
        }
    }
}

impl Pattern {
    /// The first match at or after a byte offset. It leaves `$~` alone.
    pub fn find(self, cx: &mut Cx, text: Str, from: usize) -> Result<Option<MatchData>> {
        match self {
            Pattern::Regexp(regexp) => find(cx, regexp, text, lazuli_regexp::Search::Forward(from)),
            Pattern::Text(needle) => {
                let start = super::string::search::find_text(cx, text, needle, from)?;
                Ok(start.map(|start| MatchData::plain(needle.value(), text, start..start + needle.len())))
            }
        }
    }
}
