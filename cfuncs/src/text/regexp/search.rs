//! Running a search: timeouts, interrupts, and the wording of its errors.

use std::cell::RefCell;
use std::ops::Range;
use std::time::Instant;

use lazuli_interp::{Core, Cx, Encoding, Gc, Mutable, Result, Str, Thrown, Validity};
use lazuli_regexp::{MatchError, Matcher, Options, Poll, Regexp as Compiled, Search, Subject};

use super::{Definition, MatchData, Regexp, Regexps, pattern_error, set_last_match};
use crate::text::checks::broken_error;

/// The text of a search, with the bytes that it has throughout.
#[derive(Clone, Copy)]
struct Searched<'a> {
    bytes: &'a [u8],
    encoding: Encoding,
    validity: Validity,
}

impl<'a> Searched<'a> {
    /// `bytes` are those of `text`.
    #[inline(always)]
    fn new(text: Str, bytes: &'a [u8]) -> Searched<'a> {
        Searched { bytes, encoding: text.encoding(), validity: text.validity() }
    }

    #[inline(always)]
    fn subject(self) -> Subject<'a> {
        // SAFETY: the validity is that of these bytes.
        unsafe { Subject::with_validity(self.bytes, self.encoding, self.validity) }
    }
}

/// Whether there is a match. It allocates nothing.
#[inline]
pub fn is_match(cx: &mut Cx, regexp: Gc<Regexp>, text: Str, search: Search) -> Result<bool> {
    run(
        cx,
        regexp,
        text,
        |matcher, compiled, text, poll| matcher.is_match(compiled, text.subject(), search, poll),
        |_, _, found| found,
    )
}

pub fn find(cx: &mut Cx, regexp: Gc<Regexp>, text: Str, search: Search) -> Result<Option<MatchData>> {
    // It is too large to pass back through `run`.
    let groups = RefCell::new(smallvec::SmallVec::<[_; 8]>::new());
    let attempt = |matcher: &mut Matcher, compiled: &Compiled, text: Searched, poll: Poll| {
        let captures = matcher.search(compiled, text.subject(), search, poll)?;
        Ok(captures.map(|captures| captures.iter().for_each(|group| groups.borrow_mut().push(group))))
    };
    run(cx, regexp, text, attempt, |cx, text, found| found.map(|()| MatchData::new(cx, regexp, text, &groups.borrow())))
}

/// Searches from `start` as if the text began there, unless it `sees_behind`. A match is left in `groups`.
#[inline]
pub fn find_in_tail(
    cx: &mut Cx,
    regexp: Gc<Regexp>,
    text: Str,
    start: usize,
    (is_anchored, sees_behind): (bool, bool),
    groups: &RefCell<Vec<Option<Range<usize>>>>,
) -> Result<bool> {
    let attempt = |matcher: &mut Matcher, compiled: &Compiled, text: Searched, poll: Poll| {
        let Searched { bytes, encoding, validity } = text;
        let is_boundary = match bytes.get(start) {
            None => start == bytes.len(),
            Some(_) if validity == Validity::Ascii => true,
            Some(byte) if encoding.is_utf8() => byte & 0xC0 != 0x80,
            Some(_) => encoding.char_start(bytes, start) == start,
        };
        let origin = if is_boundary && !sees_behind { start } else { 0 };
        // SAFETY: as in `subject`, and a well-formed text is still so from the start of any character.
        let tail = unsafe { Subject::with_validity(&bytes[origin..], encoding, validity) };
        let search = if is_anchored { Search::At(start - origin) } else { Search::Forward(start - origin) };
        let Some(captures) = matcher.search(compiled, tail, search, poll)? else { return Ok(false) };
        let mut groups = groups.borrow_mut();
        groups.clear();
        groups.extend(captures.iter().map(|group| group.map(|it| it.start + origin..it.end + origin)));
        Ok(true)
    };
    run(cx, regexp, text, attempt, |_, _, found| found)
}

/// `find`, which also sets the caller's `$~`.
pub fn find_and_record(
    cx: &mut Cx,
    regexp: Gc<Regexp>,
    text: Str,
    search: Search,
) -> Result<Option<Mutable<MatchData>>> {
    let found = find(cx, regexp, text, search)?;
    Ok(set_last_match(cx, found))
}

/// `finish` gets the string that was searched, which after an interrupt is a copy of `text`.
#[inline(always)]
fn run<T, R>(
    cx: &mut Cx,
    regexp: Gc<Regexp>,
    text: Str,
    attempt: impl Fn(&mut Matcher, &Compiled, Searched, Poll) -> Result<T, MatchError>,
    finish: impl Fn(&Cx, Str, T) -> R,
) -> Result<R> {
    let Definition { compiled, timeout, .. } = regexp.definition(cx)?;
    if compiled.options().contains(Options::NO_ENCODING) {
        warn_if_not_binary(cx, compiled, text)?;
    }
    let state = cx.state::<Regexps>();
    let mut began = None;
    let mut has_time = || {
        let timeout = timeout.or(state.timeout.get());
        timeout.is_none_or(|limit| began.get_or_insert_with(Instant::now).elapsed() < limit)
    };
    let mut matcher = state.matcher.take().unwrap_or_default();
    let mut searched = text;
    let mut outcome = attempt(&mut matcher, compiled, Searched::new(text, text.as_bytes(cx)), &mut || {
        !cx.interrupter.is_rung() && has_time()
    });
    let mut interruption = Ok(());
    if matches!(outcome, Err(MatchError::Interrupted)) && has_time() {
        // An interrupt may write to the string, so start again on a copy before letting any run.
        searched = text.copy(cx);
        let bytes = searched.snapshot(cx);
        let mut poll = || {
            interruption = cx.poll();
            interruption.is_ok() && has_time()
        };
        outcome = attempt(&mut matcher, compiled, Searched::new(searched, &bytes), &mut poll);
    }
    state.matcher.set(Some(matcher));
    interruption?;
    outcome.map(|found| finish(cx, searched, found)).map_err(|error| match_error(cx, error, compiled, text))
}

#[cold]
fn warn_if_not_binary(cx: &mut Cx, compiled: &Compiled, text: Str) -> Result<()> {
    let encoding = text.encoding();
    if compiled.is_fixed_encoding() || encoding == Encoding::BINARY || text.validity() != Validity::Valid {
        return Ok(());
    }
    cx.warn(&format!("historical binary regexp match /.../n against {} string", encoding.name()))
}

#[cold]
fn match_error(cx: &mut Cx, error: MatchError, compiled: &Compiled, text: Str) -> Thrown {
    match error {
        MatchError::Interrupted => {
            let class = cx.state::<Regexps>().timeout_error.get().unwrap_or(cx.core(Core::RegexpError));
            cx.error(class, "regexp match timeout")
        }
        MatchError::BrokenSubject => broken_error(cx, text.encoding()),
        MatchError::IncompatibleEncoding => {
            let [own, other] = [compiled.encoding(), text.encoding()].map(Encoding::display_name);
            cx.error(Core::CompatibilityError, format!("{error} ({own} regexp with {other} string)"))
        }
        MatchError::Pattern(error) => {
            pattern_error(cx, &error, compiled.source(), compiled.encoding(), compiled.options())
        }
        MatchError::OutOfMemory => cx.error(Core::RegexpError, error.to_string()),
    }
}
