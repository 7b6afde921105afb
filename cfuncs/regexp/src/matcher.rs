//! Searching: choosing an engine, and moving to another when PCRE2 runs too long.

use std::ops::Range;

use crate::backtrack::Machine;
use crate::opening::Verdict;
use crate::pcre::{Fidelity, Limits, Outcome, Scratch};
use crate::program::Program;
use crate::watch::Watch;
use crate::{MatchError, Poll, Regexp, Subject, UNSET};

/// PCRE2's step limit does not add up over starting positions, so a long subject is given to it in windows.
const FIRST_WINDOW: usize = 512;
const MIN_WINDOW: usize = 64;
const MAX_WINDOW: usize = 16 << 10;

/// The steps of a window are shared out among its positions.
const STEPS_PER_WINDOW: usize = 1 << 24;
const MAX_STEPS: u32 = 200_000;

/// A run that nothing watches gets few steps, and fewer where each could scan a long subject.
const UNWATCHED_STEPS: u32 = 2048;
const MIN_STEPS: u32 = 32;

/// In less text than this, looking for a prefix first costs more than it saves.
const PREFIX_WORTHWHILE: usize = 64;

/// Up to this many bytes are quicker to look through for a first character than PCRE2 is to call.
const SKIMMED: usize = 16;

/// Where a match may start, in bytes. An offset past the end finds nothing.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Search {
    /// At the offset or the nearest place after it.
    Forward(usize),
    /// At the offset or the nearest place before it.
    Backward(usize),
    /// Only at the offset.
    At(usize),
}

impl Search {
    #[inline]
    pub(crate) fn offset(self) -> usize {
        let (Self::Forward(offset) | Self::Backward(offset) | Self::At(offset)) = self;
        offset
    }
}

/// The byte ranges of a match. They borrow the matcher's buffer, so copy them before matching again.
#[derive(Clone, Copy, Debug)]
pub struct Captures<'a> {
    /// Pairs, which may stop at the last group that is set.
    offsets: &'a [usize],
    groups: usize,
}

impl Captures<'_> {
    /// The whole match.
    #[inline]
    pub fn range(&self) -> Range<usize> {
        self.get(0).unwrap_or_default()
    }

    /// `None` if the group took no part, or does not exist.
    #[inline]
    pub fn get(&self, group: usize) -> Option<Range<usize>> {
        let &[start, end] = self.offsets.as_chunks().0.get(group)?;
        (start != UNSET).then_some(start.min(end)..end)
    }

    /// The whole match, then every group.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<Range<usize>>> {
        (0..self.groups + 1).map(|group| self.get(group))
    }
}

/// Where a search left its offsets.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Found {
    Nothing,
    InScratch,
    InOffsets,
}

/// The scratch space for all of a VM's regexps.
pub struct Matcher {
    scratch: Scratch,
    /// The result of a search that PCRE2 did not finish.
    offsets: Vec<usize>,
    /// How the last `locate` ended.
    found: Found,
    most_bytes: usize,
}

impl Default for Matcher {
    fn default() -> Self {
        Self::new()
    }
}

impl Matcher {
    /// Allocates nothing until the first match.
    pub fn new() -> Self {
        Self::within(usize::MAX)
    }

    /// A match that needs more than about so much fails with `MatchError::OutOfMemory`.
    pub fn within(most_bytes: usize) -> Self {
        Self { scratch: Scratch::new(most_bytes), offsets: Vec::new(), found: Found::Nothing, most_bytes }
    }

    /// Whether there is a match. This never does extra work for the groups.
    #[inline(always)]
    pub fn is_match(
        &mut self,
        regexp: &Regexp,
        subject: Subject,
        search: Search,
        poll: Poll,
    ) -> Result<bool, MatchError> {
        Ok(self.find(regexp.program(subject)?, subject, search, poll)? != Found::Nothing)
    }

    #[inline(always)]
    pub fn search(
        &mut self,
        regexp: &Regexp,
        subject: Subject,
        search: Search,
        poll: Poll,
    ) -> Result<Option<Captures<'_>>, MatchError> {
        Ok(self.locate(regexp, subject, search, poll)?.then(|| self.captures(regexp)))
    }

    /// The first half of `search`, which leaves a match for `captures`.
    #[inline(always)]
    pub fn locate(
        &mut self,
        regexp: &Regexp,
        subject: Subject,
        search: Search,
        poll: Poll,
    ) -> Result<bool, MatchError> {
        let program = regexp.program(subject)?;
        let mut found = self.find(program, subject, search, poll)?;
        if found == Found::InScratch && program.fidelity == Fidelity::Start {
            found = self.find_groups(program, regexp.group_count(), subject, search.offset(), poll)?;
        }
        self.found = found;
        Ok(found != Found::Nothing)
    }

    /// What `locate` has just found for `regexp`.
    #[inline(always)]
    pub fn captures(&self, regexp: &Regexp) -> Captures<'_> {
        let offsets = match self.found {
            Found::Nothing => &[][..],
            Found::InScratch => self.scratch.offsets(),
            Found::InOffsets => &self.offsets,
        };
        Captures { offsets, groups: regexp.group_count() }
    }

    #[inline(always)]
    fn find(&mut self, program: &Program, subject: Subject, search: Search, poll: Poll) -> Result<Found, MatchError> {
        let mut start = search.offset();
        let Some(rest) = subject.bytes.get(start..) else { return Ok(Found::Nothing) };
        if matches!(search, Search::Backward(_)) || subject.splits_utf8(start) {
            return self.find_unusually(program, subject, search, poll);
        }
        if rest.len() < program.min_len {
            return Ok(Found::Nothing);
        }
        let anchored = matches!(search, Search::At(_));
        if let Some(prefix) = &program.prefix
            && (anchored || prefix.is_whole || rest.len() >= PREFIX_WORTHWHILE)
        {
            let text = prefix.finder.needle();
            let skipped = if anchored { rest.starts_with(text).then_some(0) } else { prefix.finder.find(rest) };
            let Some(skipped) = skipped else { return Ok(Found::Nothing) };
            start += skipped;
            if prefix.is_whole {
                return Ok(self.found_whole(start, text.len()));
            }
        }
        let tries_once = anchored || program.only_at_start;
        if let Some(opening) = program.opening.as_ref().filter(|_| tries_once || rest.len() <= SKIMMED) {
            let rest = &subject.bytes[start..];
            let skipped = if tries_once { Some(0) } else { opening.first_start(rest) };
            let Some(skipped) = skipped else { return Ok(Found::Nothing) };
            match opening.judge(&rest[skipped..]) {
                Verdict::Miss => return Ok(Found::Nothing),
                Verdict::Match(len) => return Ok(self.found_whole(start + skipped, len)),
                Verdict::Unknown => {}
            }
        }
        if rest.len() > FIRST_WINDOW && !tries_once {
            return self.find_in_windows(program, subject, start, FIRST_WINDOW, poll);
        }
        let Some(code) = program.code_if_worthwhile(anchored, rest.len()) else {
            let search = if tries_once { Search::At(start) } else { Search::Forward(start) };
            return self.backtrack(program, subject, search, start, poll);
        };
        match self.scratch.run(code, subject, start, unwatched_limits(program, rest.len())) {
            Outcome::Match => Ok(Found::InScratch),
            Outcome::Miss => Ok(Found::Nothing),
            Outcome::Stopped if tries_once => self.find_watched_at(program, subject, start, poll),
            Outcome::Stopped => self.find_in_windows(program, subject, start, MIN_WINDOW, poll),
        }
    }

    /// After a match whose groups in PCRE2 are not Ruby's.
    #[inline(never)]
    fn find_groups(
        &mut self,
        program: &Program,
        groups: usize,
        subject: Subject,
        origin: usize,
        poll: Poll,
    ) -> Result<Found, MatchError> {
        let Some(inlined) = &program.inlined else {
            return self.backtrack(program, subject, Search::At(self.scratch.offsets()[0]), origin, poll);
        };
        inlined.gather(self.scratch.offsets(), groups, &mut self.offsets);
        Ok(Found::InOffsets)
    }

    /// A match with no groups.
    #[inline(always)]
    fn found_whole(&mut self, start: usize, len: usize) -> Found {
        self.offsets.clear();
        self.offsets.extend_from_slice(&[start, start + len]);
        Found::InOffsets
    }

    /// Searches forward, with a poll after each `window` of starting positions.
    #[inline(never)]
    fn find_in_windows(
        &mut self,
        program: &Program,
        subject: Subject,
        origin: usize,
        mut window: usize,
        poll: Poll,
    ) -> Result<Found, MatchError> {
        let len = subject.bytes.len();
        let first = match program.tail_len {
            Some(tail_len) => origin.max(subject.char_start(len.saturating_sub(tail_len))),
            None => origin,
        };
        let mut start = first;
        let watch = Watch::new(first, len - first, program.nanos_per_byte);
        while let Some(code) = program.watched_code(false) {
            let mut next = start + window;
            while subject.splits_utf8(next) {
                next += 1;
            }
            let steps = MAX_STEPS.min((STEPS_PER_WINDOW >> window.ilog2()) as u32);
            let outcome =
                self.scratch.run_watched(code, subject, start, Limits { last_start: len.min(next - 1), steps }, &watch);
            match outcome {
                Outcome::Match => return Ok(Found::InScratch),
                Outcome::Miss if next > len => return Ok(Found::Nothing),
                _ if start == first && !program.required().is_in(&subject.bytes[start..]) => {
                    return Ok(Found::Nothing);
                }
                Outcome::Miss => (start, window) = (next, MAX_WINDOW.min(window * 2)),
                Outcome::Stopped if window > MIN_WINDOW => window = MIN_WINDOW,
                Outcome::Stopped => break,
            }
            check(poll)?;
            watch.note_poll(start);
            // To PCRE2, `\G` is where its run starts.
            if watch.is_superlinear() || program.needs_origin && start != origin {
                break;
            }
        }
        self.backtrack(program, subject, Search::Forward(start), origin, poll)
    }

    /// Tries one position again, after an unwatched run has used up its steps.
    #[inline(never)]
    fn find_watched_at(
        &mut self,
        program: &Program,
        subject: Subject,
        start: usize,
        poll: Poll,
    ) -> Result<Found, MatchError> {
        if let Some(code) = program.watched_code(true) {
            let watch = Watch::new(start, subject.bytes.len() - start, program.nanos_per_byte);
            match self.scratch.run_watched(code, subject, start, Limits { last_start: UNSET, steps: MAX_STEPS }, &watch)
            {
                Outcome::Match => return Ok(Found::InScratch),
                Outcome::Miss => return Ok(Found::Nothing),
                Outcome::Stopped => check(poll)?,
            }
        }
        self.backtrack(program, subject, Search::At(start), start, poll)
    }

    /// Searches backward, or from inside a character.
    #[inline(never)]
    fn find_unusually(
        &mut self,
        program: &Program,
        subject: Subject,
        search: Search,
        poll: Poll,
    ) -> Result<Found, MatchError> {
        let start = subject.char_start(search.offset());
        match (search, subject.next(start)) {
            (Search::Backward(_), _) => self.find_backward(program, subject, start, poll),
            (Search::Forward(_), Some((_, after))) => self.find(program, subject, Search::Forward(after), poll),
            _ => Ok(Found::Nothing),
        }
    }

    fn find_backward(
        &mut self,
        program: &Program,
        subject: Subject,
        origin: usize,
        poll: Poll,
    ) -> Result<Found, MatchError> {
        let mut start = origin;
        let watch = Watch::new(origin, subject.bytes.len(), program.nanos_per_byte);
        loop {
            if let Some(prefix) = &program.prefix {
                let text = prefix.finder.needle();
                let before = &subject.bytes[..subject.bytes.len().min(start + text.len())];
                let Some(found) = memchr::memmem::rfind(before, text) else { return Ok(Found::Nothing) };
                start = found;
                if prefix.is_whole {
                    return Ok(self.found_whole(start, text.len()));
                }
            }
            let Some(code) = program.watched_code(true).filter(|_| !program.needs_origin) else { break };
            let possible = program.opening.as_ref().map_or(Some(start), |it| it.last_start(subject.bytes, start));
            let Some(possible) = possible else { return Ok(Found::Nothing) };
            start = subject.char_start(possible);
            let limits = Limits { last_start: UNSET, steps: MAX_STEPS };
            match (self.scratch.run_watched(code, subject, start, limits, &watch), subject.previous(start)) {
                (Outcome::Match, _) => return Ok(Found::InScratch),
                (Outcome::Miss, Some(previous)) => start = previous,
                (Outcome::Miss, None) => return Ok(Found::Nothing),
                (Outcome::Stopped, _) => break,
            }
            // Each try may scan the rest of the subject.
            if !watch.allows_scan(start) {
                if watch.is_superlinear() {
                    break;
                }
                check(poll)?;
                watch.note_poll(start);
            }
        }
        self.backtrack(program, subject, Search::Backward(start), origin, poll)
    }

    #[inline(never)]
    fn backtrack(
        &mut self,
        program: &Program,
        subject: Subject,
        search: Search,
        origin: usize,
        poll: Poll,
    ) -> Result<Found, MatchError> {
        let Some(offsets) = Machine::new(program.bytecode(), subject, origin, self.most_bytes).search(search, poll)?
        else {
            return Ok(Found::Nothing);
        };
        self.offsets = offsets;
        Ok(Found::InOffsets)
    }
}

fn check(poll: Poll) -> Result<(), MatchError> {
    if poll() { Ok(()) } else { Err(MatchError::Interrupted) }
}

/// The limits for a run over `len` bytes.
#[inline(always)]
fn unwatched_limits(program: &Program, len: usize) -> Limits {
    let doublings = if program.rescans { (len / FIRST_WINDOW).checked_ilog2().unwrap_or(0) } else { 0 };
    Limits { last_start: UNSET, steps: UNWATCHED_STEPS.unbounded_shr(doublings).max(MIN_STEPS) }
}
