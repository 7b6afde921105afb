//! Regexp and MatchData, over `lazuli-regexp`.

mod class;
mod globals;
mod literal;
mod match_data;
mod matching;
mod search;
mod union;

use std::cell::{Cell, OnceCell, RefCell};
use std::fmt::Display;
use std::rc::Rc;
use std::time::Duration;

use lazuli_interp::halt::HostLimits;
use lazuli_interp::{
    Allocator, Class, Core, Cx, Encoding, Extension, Gc, Native, Result, Str, Thrown, Trace, Validity, Value,
};
use lazuli_regexp::{Allowance, Matcher, Options, Regexp as Compiled, Warning};
pub use match_data::{MatchData, set_last_match};
use rustc_hash::FxHashMap;
pub use search::{find, find_and_record, find_in_tail};

use super::encoding::inspect_encoding;

/// How many patterns are remembered, so that a regexp built in a loop is parsed and compiled once.
const RECENT_PATTERNS: usize = 256;

/// A host's limit does not see what only that memory keeps.
const MOST_REMEMBERED_BYTES: usize = 32 << 10;

const MAX_SHOWN_SOURCE: usize = 1024;

/// Empty until `initialize` has run, and never changed afterwards.
#[derive(Default, Trace)]
pub struct Regexp(OnceCell<Definition>);

#[derive(Clone, Trace)]
struct Definition {
    #[trace(unsafe_skip)]
    compiled: Rc<Compiled>,
    source: Str,
    #[trace(unsafe_skip)]
    timeout: Option<Duration>,
}

impl Regexp {
    /// Whether it is `//` or `/ /`, by which CRuby splits without a search.
    pub fn is_blank(&self, cx: &Cx) -> bool {
        self.0.get().is_some_and(|it| matches!(it.source.as_bytes(cx), b"" | b" "))
    }

    #[inline]
    fn definition(&self, cx: &mut Cx) -> Result<&Definition> {
        self.0.get().ok_or_else(|| cx.error(Core::TypeError, "uninitialized Regexp"))
    }

    #[inline]
    pub fn compiled(&self, cx: &mut Cx) -> Result<&Compiled> {
        self.definition(cx).map(|it| &*it.compiled)
    }

    fn compiled_if_any(&self) -> Option<&Compiled> {
        self.0.get().map(|it| &*it.compiled)
    }
}

impl Native for Regexp {
    fn external_bytes(&self) -> usize {
        self.0.get().map_or(0, |it| weight(&it.compiled) / Rc::strong_count(&it.compiled))
    }
}

/// Machine code comes later, and is most of what a regexp holds.
fn weight(compiled: &Compiled) -> usize {
    compiled.heap_size().max(compiled.expected_size().unwrap_or(0)) + 1024
}

type PatternKey = (Box<[u8]>, Encoding, Options);
type KnownPattern = (Rc<Compiled>, Vec<Warning>);

#[derive(Default, Trace)]
struct Regexps {
    /// Taken for the length of a search, during which an interrupt may start another.
    #[trace(unsafe_skip)]
    matcher: Cell<Option<Box<Matcher>>>,
    #[trace(unsafe_skip)]
    timeout: Cell<Option<Duration>>,
    #[trace(unsafe_skip)]
    recent: RefCell<FxHashMap<PatternKey, KnownPattern>>,
    /// Only the newest pattern keeps its tree, since it is likely to be used at once.
    #[trace(unsafe_skip)]
    newest: Cell<Option<Rc<Compiled>>>,
    timeout_error: Cell<Option<Class>>,
}

impl Extension for Regexps {
    fn release_memory(&self) {
        self.matcher.take();
        self.recent.take();
        self.newest.take();
    }
}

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
        literal::Literals::METHODS,
        union::Union::METHODS,
        matching::Regexps::METHODS,
        matching::Strings::METHODS,
        match_data::Matches::METHODS,
    ] {
        cx.define_builtins(methods);
    }
    super::undefine_on_singleton(cx, Core::MatchData, &["new", "allocate"]);
    globals::define(cx);
    cx.hooks.check_regexp = Some(literal::check);
}

pub fn as_regexp(value: Value) -> Option<Gc<Regexp>> {
    value.downcast()
}

fn read(
    source: &[u8],
    encoding: Encoding,
    options: Options,
    warnings: &mut Vec<Warning>,
    limits: Option<&HostLimits>,
) -> Result<Compiled, lazuli_regexp::Error> {
    let allowance = limits.map_or(Allowance::UNLIMITED, |it| Allowance::new(it.most_bytes, it.pace()));
    let outcome = Compiled::with_warnings(source, encoding, options, warnings, allowance);
    if let Some(limits) = limits.filter(|_| outcome.as_ref().is_err_and(lazuli_regexp::Error::is_too_large)) {
        limits.report_too_large();
    }
    outcome
}

/// Adds to `warnings`, whether or not the pattern was remembered.
fn compile(
    cx: &Cx,
    source: &[u8],
    encoding: Encoding,
    options: Options,
    warnings: &mut Vec<Warning>,
) -> Result<Rc<Compiled>, lazuli_regexp::Error> {
    let (mut recent, key) = (cx.state::<Regexps>().recent.borrow_mut(), (source.into(), encoding, options));
    if let Some((known, known_warnings)) = recent.get(&key) {
        warnings.extend_from_slice(known_warnings);
        return Ok(known.clone());
    }
    let compiled = Rc::new(read(source, encoding, options, warnings, cx.host_limits().as_ref())?);
    cx.heap.note_external(weight(&compiled));
    if compiled.expected_size().is_some_and(|size| size > MOST_REMEMBERED_BYTES) {
        return Ok(compiled);
    }
    if let Some(earlier) = cx.state::<Regexps>().newest.replace(Some(compiled.clone())) {
        earlier.shrink();
    }
    if recent.len() == RECENT_PATTERNS {
        recent.clear();
    }
    recent.insert(key, (compiled.clone(), warnings.clone()));
    Ok(compiled)
}

/// What is wrong with a pattern, followed by the pattern and its `options`.
fn complaint(fault: impl Display, source: &[u8], encoding: Encoding, options: Options, shown_in: Encoding) -> String {
    let letters = [('m', Options::MULTILINE), ('i', Options::IGNORECASE), ('x', Options::EXTENDED)];
    let letters: String = letters.iter().filter(|(_, option)| options.contains(*option)).map(|it| it.0).collect();
    let shown = lazuli_regexp::escape_source(source, encoding, shown_in);
    format!("{fault}: /{}/{letters}", String::from_utf8_lossy(&shown))
}

#[cold]
fn pattern_error(
    cx: &mut Cx,
    error: &lazuli_regexp::Error,
    source: &[u8],
    encoding: Encoding,
    options: Options,
) -> Thrown {
    if let Err(halt) = cx.check_pace() {
        return halt;
    }
    let shown_in = if inspect_encoding(cx) == Encoding::UTF_8 { Encoding::UTF_8 } else { Encoding::US_ASCII };
    cx.error(Core::RegexpError, complaint(error, source, encoding, options, shown_in))
}

/// A warning's text. A long source is cut short.
fn warning_text(warning: &Warning, source: &[u8], encoding: Encoding) -> String {
    let shown = &source[..encoding.char_start(source, MAX_SHOWN_SOURCE)];
    complaint(&warning.message, shown, encoding, Options::NONE, Encoding::UTF_8).replace('\n', r"\x0a")
}

impl Definition {
    fn new(cx: &mut Cx, source: &[u8], encoding: Encoding, options: Options) -> Result<Definition> {
        let mut warnings = Vec::new();
        let made = Definition::with_warnings(cx, source, encoding, options, &mut warnings);
        warnings.retain(|warning| !warning.is_verbose || cx.verbose.is_truthy());
        warnings.iter().try_for_each(|warning| cx.warn(&warning_text(warning, source, encoding)))?;
        made.map_err(|error| pattern_error(cx, &error, source, encoding, options))
    }

    fn with_warnings(
        cx: &Cx,
        source: &[u8],
        encoding: Encoding,
        options: Options,
        warnings: &mut Vec<Warning>,
    ) -> Result<Definition, lazuli_regexp::Error> {
        let compiled = compile(cx, source, encoding, options, warnings)?;
        let source = cx.string_in(source, compiled.encoding());
        source.value().freeze();
        Ok(Definition { compiled, source, timeout: None })
    }

    fn into_regexp(self, cx: &Cx) -> Gc<Regexp> {
        cx.new_native(cx.core(Core::Regexp), Regexp(self.into()))
    }
}

pub fn new_regexp(cx: &mut Cx, source: &[u8], encoding: Encoding, options: Options) -> Result<Gc<Regexp>> {
    Ok(Definition::new(cx, source, encoding, options)?.into_regexp(cx))
}

/// `Regexp.escape`.
fn escape(cx: &Cx, text: Str) -> Str {
    let encoding = if text.is_ascii() { Encoding::US_ASCII } else { text.encoding() };
    cx.string_in(&lazuli_regexp::escape(text.as_bytes(cx), text.encoding()), encoding)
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
                if needle.validity() == Validity::Broken {
                    // The error is that of a regexp with this source.
                    new_regexp(cx, &needle.snapshot(cx), needle.encoding(), Options::NONE)?;
                }
                let start = super::string::search::find_text(cx, text, needle, from)?;
                Ok(start.map(|start| MatchData::plain(needle.value(), text, start..start + needle.len())))
            }
        }
    }
}
