//! Searching: choosing an engine, and moving to another when PCRE2 runs too long.

use std::ops::Range;
use std::time::{Duration, Instant};

use crate::backtrack::Machine;
use crate::pcre::{Code, Fidelity, Outcome, STEP_LIMIT, Scratch};
use crate::program::Program;
use crate::{MatchError, Poll, Regexp, Subject, UNSET};

/// PCRE2's step limit does not add up over starting positions, so a long subject is given to it in windows.
const FIRST_WINDOW: usize = 512;
const MAX_WINDOW: usize = 16 << 10;

/// A window that takes this long suggests quadratic time. Being wrong changes the engine, and never the answer.
const SLOW_WINDOW: Duration = Duration::from_millis(20);

/// Nothing polls while PCRE2 runs, so its step limit cannot double for ever.
const MAX_DOUBLINGS: u32 = 6;

/// In less text than this, looking for a prefix first costs more than it saves.
const PREFIX_WORTHWHILE: usize = 64;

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
}

impl Default for Matcher {
    fn default() -> Self {
        Self::new()
    }
}

impl Matcher {
    /// Allocates nothing until the first match.
    pub fn new() -> Self {
        Self { scratch: Scratch::new(), offsets: Vec::new() }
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
        let program = regexp.program(subject)?;
        let mut found = self.find(program, subject, search, poll)?;
        if found == Found::InScratch && program.fidelity == Fidelity::Start {
            let start = Search::At(self.scratch.offsets()[0]);
            found = self.backtrack(program, subject, start, search.offset(), poll)?;
        }
        let offsets = match found {
            Found::Nothing => return Ok(None),
            Found::InScratch => self.scratch.offsets(),
            Found::InOffsets => &self.offsets,
        };
        Ok(Some(Captures { offsets, groups: regexp.group_count() }))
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
                return Ok(self.found_text(start, text));
            }
        }
        let search = if anchored { Search::At(start) } else { Search::Forward(start) };
        let Some(code) = program.code(anchored) else { return self.backtrack(program, subject, search, start, poll) };
        if rest.len() > FIRST_WINDOW && !anchored && !program.only_at_start && !program.needs_origin {
            return self.find_in_windows(program, code, subject, start, poll);
        }
        match self.scratch.run(code, subject, start, UNSET, STEP_LIMIT) {
            Outcome::Match => Ok(Found::InScratch),
            Outcome::Miss => Ok(Found::Nothing),
            _ => self.persevere(program, code, subject, search, poll),
        }
    }

    #[inline]
    fn found_text(&mut self, start: usize, text: &[u8]) -> Found {
        self.offsets.clear();
        self.offsets.extend([start, start + text.len()]);
        Found::InOffsets
    }

    #[inline(never)]
    fn find_in_windows(
        &mut self,
        program: &Program,
        code: &Code,
        subject: Subject,
        mut start: usize,
        poll: Poll,
    ) -> Result<Found, MatchError> {
        let mut window = FIRST_WINDOW;
        // Most searches end in the first window, and never read the clock.
        let mut began: Option<Instant> = None;
        loop {
            let mut next = start + window;
            while subject.splits_utf8(next) {
                next += 1;
            }
            match self.scratch.run(code, subject, start, (next - 1).min(subject.bytes.len()), STEP_LIMIT) {
                Outcome::Match => return Ok(Found::InScratch),
                Outcome::Miss if next > subject.bytes.len() => return Ok(Found::Nothing),
                Outcome::Miss => (start, window) = (next, MAX_WINDOW.min(window * 2)),
                _ if program.memoizable => return self.persevere(program, code, subject, Search::Forward(start), poll),
                // The backtracker polls as it goes, which one call over the whole subject would not.
                _ => return self.backtrack(program, subject, Search::Forward(start), start, poll),
            }
            if is_slow(&mut began) && program.memoizable {
                return self.persevere(program, code, subject, Search::Forward(start), poll);
            }
            check(poll)?;
        }
    }

    /// Goes on after PCRE2 has stopped short.
    #[cold]
    fn persevere(
        &mut self,
        program: &Program,
        code: &Code,
        subject: Subject,
        search: Search,
        poll: Poll,
    ) -> Result<Found, MatchError> {
        check(poll)?;
        for doublings in 1..=if program.memoizable { 0 } else { MAX_DOUBLINGS } {
            match self.scratch.run(code, subject, search.offset(), UNSET, STEP_LIMIT << doublings) {
                Outcome::Match => return Ok(Found::InScratch),
                Outcome::Miss => return Ok(Found::Nothing),
                Outcome::StepLimit => check(poll)?,
                Outcome::GaveUp => break,
            }
        }
        self.backtrack(program, subject, search, search.offset(), poll)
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
        let mut began: Option<Instant> = None;
        for tries in 1usize.. {
            if let Some(prefix) = &program.prefix {
                let text = prefix.finder.needle();
                let before = &subject.bytes[..subject.bytes.len().min(start + text.len())];
                let Some(found) = memchr::memmem::rfind(before, text) else { return Ok(Found::Nothing) };
                start = found;
                if prefix.is_whole {
                    return Ok(self.found_text(start, text));
                }
            }
            let Some(code) = program.code(true).filter(|_| !program.needs_origin) else { break };
            match (self.scratch.run(code, subject, start, UNSET, STEP_LIMIT), subject.previous(start)) {
                (Outcome::Match, _) => return Ok(Found::InScratch),
                (Outcome::Miss, Some(previous)) => start = previous,
                (Outcome::Miss, None) => return Ok(Found::Nothing),
                _ => break,
            }
            if tries.is_multiple_of(FIRST_WINDOW) {
                check(poll)?;
                if is_slow(&mut began) && program.memoizable {
                    break;
                }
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
        let Some(offsets) = Machine::new(program.bytecode(), subject, origin).search(search, poll)? else {
            return Ok(Found::Nothing);
        };
        self.offsets = offsets;
        Ok(Found::InOffsets)
    }
}

fn check(poll: Poll) -> Result<(), MatchError> {
    if poll() { Ok(()) } else { Err(MatchError::Interrupted) }
}

/// Whether the window that `began` then was slow. This also starts timing the next.
fn is_slow(began: &mut Option<Instant>) -> bool {
    let now = Instant::now();
    began.replace(now).is_some_and(|began| now - began > SLOW_WINDOW)
}
