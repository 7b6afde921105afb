//! Running a search: timeouts, interrupts, and the wording of its errors.

use std::cell::RefCell;
use std::ops::Range;
use std::time::{Duration, Instant};

use lazuli_interp::{Core, Cx, Encoding, Gc, Mutable, Result, Str, Thrown, Validity};
use lazuli_regexp::{Captures, MatchError, Matcher, Options, Poll, Regexp as Compiled, Search, Subject};

use super::{Definition, MatchData, Regexp, Regexps, pattern_error, set_last_match};
use crate::text::checks::broken_error;

/// What a search is asked for.
#[derive(Clone, Copy)]
struct Query {
    /// The text is taken to begin here, which is at the start of a character. Offsets count from it.
    origin: usize,
    search: Search,
    needs_groups: bool,
}

impl Query {
    /// `bytes` are those of `text`.
    #[inline(always)]
    fn ask(
        self,
        matcher: &mut Matcher,
        compiled: &Compiled,
        text: Str,
        bytes: &[u8],
        poll: Poll,
    ) -> Result<bool, MatchError> {
        // SAFETY: the validity is that of these bytes, and a well-formed text is still so from any character on.
        let subject = unsafe { Subject::with_validity(&bytes[self.origin..], text.encoding(), text.validity()) };
        if self.needs_groups {
            matcher.locate(compiled, subject, self.search, poll)
        } else {
            matcher.is_match(compiled, subject, self.search, poll)
        }
    }
}

/// How long a search may take, counted from its first poll.
struct Deadline {
    own_limit: Option<Duration>,
    began: Option<Instant>,
}

impl Deadline {
    fn is_ahead(&mut self, cx: &Cx) -> bool {
        let limit = self.own_limit.or(cx.state::<Regexps>().timeout.get());
        limit.is_none_or(|limit| self.began.get_or_insert_with(Instant::now).elapsed() < limit)
    }
}

/// Whether there is a match. It allocates nothing.
#[inline]
pub fn is_match(cx: &mut Cx, regexp: Gc<Regexp>, text: Str, search: Search) -> Result<bool> {
    Ok(run(cx, regexp, text, |_| Query { origin: 0, search, needs_groups: false }, |_, _, _, _| ())?.is_some())
}

pub fn find(cx: &mut Cx, regexp: Gc<Regexp>, text: Str, search: Search) -> Result<Option<MatchData>> {
    let query = |_: &Cx| Query { origin: 0, search, needs_groups: true };
    run(cx, regexp, text, query, |cx, text, captures, _| MatchData::new(cx, regexp, text, captures))
}

/// Searches from `start` as if the text began there, unless it `sees_behind`. It leaves a match in `groups`, and gives
/// its end.
#[inline]
pub fn find_in_tail(
    cx: &mut Cx,
    regexp: Gc<Regexp>,
    text: Str,
    start: usize,
    (is_anchored, sees_behind): (bool, bool),
    groups: &RefCell<Vec<Option<Range<usize>>>>,
) -> Result<Option<usize>> {
    let query = |cx: &Cx| {
        let bytes = text.as_bytes(cx);
        let is_boundary = match bytes.get(start) {
            None => start == bytes.len(),
            Some(_) if text.is_ascii() => true,
            Some(byte) if text.encoding().is_utf8() => byte & 0xC0 != 0x80,
            Some(_) => text.encoding().char_start(bytes, start) == start,
        };
        let origin = if is_boundary && !sees_behind { start } else { 0 };
        let search = if is_anchored { Search::At(start - origin) } else { Search::Forward(start - origin) };
        Query { origin, search, needs_groups: true }
    };
    run(cx, regexp, text, query, |_, _, captures, origin| {
        let mut groups = groups.borrow_mut();
        groups.clear();
        for group in captures.iter() {
            groups.push(group.map(|it| it.start + origin..it.end + origin));
        }
        captures.range().end + origin
    })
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

/// `query` is made once no more Ruby can run. On a match, `finish` gets the string that was searched, which after an
/// interrupt is a copy of `text`, then the groups and their origin.
#[inline(always)]
fn run<R>(
    cx: &mut Cx,
    regexp: Gc<Regexp>,
    text: Str,
    query: impl FnOnce(&Cx) -> Query,
    finish: impl FnOnce(&Cx, Str, Captures, usize) -> R,
) -> Result<Option<R>> {
    let Definition { compiled, timeout, .. } = regexp.definition(cx)?;
    if compiled.options().contains(Options::NO_ENCODING) {
        warn_if_not_binary(cx, compiled, text)?;
    }
    let (query, state) = (query(cx), cx.state::<Regexps>());
    let (mut matcher, mut deadline) =
        (state.matcher.take().unwrap_or_else(|| new_matcher(cx)), Deadline { own_limit: *timeout, began: None });
    let mut poll = || !cx.interrupter.is_rung() && deadline.is_ahead(cx);
    let searched = match query.ask(&mut matcher, compiled, text, text.as_bytes(cx), &mut poll) {
        Ok(is_found) => Ok(is_found.then_some(text)),
        Err(MatchError::Interrupted) if deadline.is_ahead(cx) => {
            run_on_copy(cx, &mut matcher, compiled, text, query, &mut deadline)
        }
        Err(error) => Err(match_error(cx, error, compiled, text)),
    };
    let found = searched.map(|searched| searched.map(|it| finish(cx, it, matcher.captures(compiled), query.origin)));
    state.matcher.set(Some(matcher));
    found
}

/// An interrupt may write to the string, so the search starts again on a copy before it lets any run.
#[cold]
fn run_on_copy(
    cx: &mut Cx,
    matcher: &mut Matcher,
    compiled: &Compiled,
    text: Str,
    query: Query,
    deadline: &mut Deadline,
) -> Result<Option<Str>> {
    let copy = text.copy(cx);
    let (bytes, mut interruption) = (copy.snapshot(cx), Ok(()));
    let outcome = query.ask(matcher, compiled, copy, &bytes, &mut || {
        interruption = cx.poll();
        interruption.is_ok() && deadline.is_ahead(cx)
    });
    interruption?;
    outcome.map(|is_found| is_found.then_some(copy)).map_err(|error| match_error(cx, error, compiled, text))
}

#[cold]
fn new_matcher(cx: &Cx) -> Box<Matcher> {
    Box::new(Matcher::within(cx.host_memory_limit().map_or(usize::MAX, |bytes| bytes / 2)))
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
        MatchError::OutOfMemory if cx.host_memory_limit().is_some() => cx.out_of_memory(),
        MatchError::Pattern(error) if error.is_too_large() => cx.out_of_memory(),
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
