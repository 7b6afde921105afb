//! Running the backtracker's instructions.

use std::ops::Range;

use super::memo::Memo;
use super::{Bytecode, CALLER, DEPTH, Op, RETURN, group_local};
use crate::syntax::{Anchor, Reference};
use crate::{MatchError, Poll, Search, Subject, UNSET};

const STEPS_PER_POLL: usize = 1 << 16;

/// Bounds on the stack and the registers, which are checked at each poll.
const MAX_FRAMES: usize = 1 << 27;
const MAX_REGISTERS: usize = 1 << 27;

#[derive(Clone, Copy)]
enum Frame {
    /// The `Split` at `pc` has its second way left to try.
    Retry {
        pc: u32,
        at: usize,
    },
    /// The `Split` at `pc` is on its second way. Popping this shows that both fail.
    Exhaust {
        pc: u32,
        at: usize,
    },
    Restore {
        register: u32,
        value: usize,
    },
    /// Releases the locals of a call.
    Truncate(usize),
    /// Takes the last capture off the log.
    Unlog,
}

struct LoggedCapture {
    group: usize,
    depth: usize,
    text: Range<usize>,
}

pub(crate) struct Machine<'a> {
    code: &'a Bytecode,
    subject: Subject<'a>,
    /// Where `\G` matches.
    origin: usize,
    registers: Vec<usize>,
    /// The register that holds the base of the current locals.
    base: usize,
    stack: Vec<Frame>,
    memo: Memo,
    log: Vec<LoggedCapture>,
    /// The character before the start of this attempt. In some encodings, finding one takes a scan.
    passed: Range<usize>,
    /// Whether a shortcut may skip captures, and whether one has.
    may_skip_captures: bool,
    has_skipped_captures: bool,
    steps: usize,
    most_bytes: usize,
}

impl<'a> Machine<'a> {
    pub fn new(code: &'a Bytecode, subject: Subject<'a>, origin: usize, most_bytes: usize) -> Self {
        let base = code.entries.len() * 2;
        let mut machine = Self {
            code,
            subject,
            origin,
            registers: Vec::new(),
            base,
            stack: Vec::new(),
            memo: Memo::new(origin, code.shortcuts.len(), most_bytes / 4),
            log: Vec::new(),
            passed: UNSET..UNSET,
            may_skip_captures: true,
            has_skipped_captures: false,
            steps: 0,
            most_bytes,
        };
        machine.reset();
        machine
    }

    /// Forgets all but the memo.
    fn reset(&mut self) {
        self.stack.clear();
        self.registers = vec![UNSET; self.base + 1 + self.code.locals];
        self.registers[self.base] = self.base + 1;
        self.registers[self.base + 1 + DEPTH] = 0;
    }

    /// The start and end of each group.
    pub fn search(mut self, search: Search, poll: Poll) -> Result<Option<Vec<usize>>, MatchError> {
        let mut next = Some(search.offset());
        while let Some(start) = next {
            self.registers[0] = start;
            self.has_skipped_captures = false;
            if let Some(end) = self.attempt(start, poll)? {
                if self.has_skipped_captures {
                    // Go over the match once more for its groups. The memo now keeps that off the ways that fail.
                    self.may_skip_captures = false;
                    self.reset();
                    continue;
                }
                self.registers[0] = self.registers[0].min(end);
                self.registers[1] = end;
                return Ok(Some(self.registers[..self.base].to_vec()));
            }
            next = match search {
                Search::Forward(_) => self.subject.next(start).map(|(_, after)| after),
                Search::Backward(_) => self.subject.previous(start),
                Search::At(_) => None,
            };
            if let Some(after) = next.filter(|&after| after > start) {
                self.passed = start..after;
            }
        }
        Ok(None)
    }

    fn attempt(&mut self, start: usize, poll: Poll) -> Result<Option<usize>, MatchError> {
        let code = self.code;
        let (mut pc, mut at) = (0, start);
        loop {
            self.steps += 1;
            if self.steps >= STEPS_PER_POLL {
                self.pause(poll)?;
            }
            let op = &code.ops[pc];
            if let Op::Match = op {
                return Ok(Some(at));
            }
            match self.step(op, pc, at).or_else(|| self.backtrack()) {
                Some(next) => (pc, at) = next,
                None => return Ok(None),
            }
        }
    }

    #[cold]
    fn pause(&mut self, poll: Poll) -> Result<(), MatchError> {
        self.steps = 0;
        let bytes = size_of_val(&*self.stack) + size_of_val(&*self.registers) + size_of_val(&*self.log);
        if self.stack.len() > MAX_FRAMES || self.registers.len() > MAX_REGISTERS || bytes > self.most_bytes {
            return Err(MatchError::OutOfMemory);
        }
        // They grow here, where a failure can be reported, by as much as the steps until the next poll can add.
        let frames = self.stack.len().min(8 * STEPS_PER_POLL);
        let registers = self.registers.len().min(STEPS_PER_POLL + self.code.locals);
        self.stack.try_reserve(frames).and(self.registers.try_reserve(registers)).or(Err(MatchError::OutOfMemory))?;
        if poll() { Ok(()) } else { Err(MatchError::Interrupted) }
    }

    /// The next instruction and position, or `None` to backtrack.
    #[inline(always)]
    fn step(&mut self, op: &Op, pc: usize, mut at: usize) -> Option<(usize, usize)> {
        let locals = self.registers[self.base];
        match *op {
            Op::Char(wanted) => at = self.subject.next(at).filter(|next| next.0 == wanted)?.1,
            Op::Set(set) => at = self.subject.next(at).filter(|next| self.code.sets[set].contains(next.0))?.1,
            Op::Anchor(anchor) => self.holds(anchor, at).then_some(())?,
            Op::Back(count) => at = (0..count).try_fold(at, |at, _| self.previous(at))?,
            Op::Jump(to) => return Some((to, at)),
            Op::Split { first, branch, .. } => {
                if self.memo.has_failed(branch, at) {
                    return None;
                }
                if let Some(shortcut) = self.code.shortcuts[branch as usize]
                    && (self.may_skip_captures || !shortcut.skips_captures)
                    && let Some(end) = self.memo.success(branch, at)
                {
                    self.has_skipped_captures |= shortcut.skips_captures;
                    return Some((shortcut.cut as usize, end));
                }
                self.stack.push(Frame::Retry { pc: pc as u32, at });
                return Some((first as usize, at));
            }
            Op::Open(group) => self.set(locals + group_local(group), at),
            Op::Close(group) => {
                let start = self.registers[locals + group_local(group)];
                self.set(group * 2, start);
                self.set(group * 2 + 1, at);
                if self.code.logs_captures {
                    self.log.push(LoggedCapture { group, depth: self.registers[locals + DEPTH], text: start..at });
                    self.stack.push(Frame::Unlog);
                }
            }
            Op::Keep => self.set(0, at),
            Op::Backref { ref target, fold } => at = self.backref(target, fold, at)?,
            Op::Unless { group, to } if self.registers[group as usize * 2] == UNSET => return Some((to as usize, at)),
            Op::Unless { .. } => {}
            Op::Call(group) => {
                let callee = self.registers.len();
                self.steps += self.code.locals;
                self.stack.push(Frame::Truncate(callee));
                self.registers.resize(callee + self.code.locals, UNSET);
                self.registers[callee + RETURN] = pc + 1;
                self.registers[callee + CALLER] = locals;
                self.registers[callee + DEPTH] = self.registers[locals + DEPTH] + 1;
                self.set(self.base, callee);
                return Some((self.code.entries[group], at));
            }
            Op::Return => {
                self.set(self.base, self.registers[locals + CALLER]);
                return Some((self.registers[locals + RETURN], at));
            }
            Op::StartRound { local, ref groups } => {
                self.steps += groups.len();
                self.set(locals + local as usize, at);
                for (copy, register) in (locals + local as usize + 1..).zip(registers_of(groups)) {
                    self.set(copy, self.registers[register]);
                }
            }
            Op::EndRound { local, ref groups, exit } => {
                let (saved, captures) = (&self.registers[locals + local as usize..], registers_of(groups));
                if saved[0] == at && saved[1..].starts_with(&self.registers[captures]) {
                    return Some((exit as usize, at));
                }
            }
            Op::Mark(local) => {
                self.set(locals + local, self.stack.len());
                self.set(locals + local + 1, at);
            }
            Op::Cut { local, rewind } => {
                self.cut(self.registers[locals + local], at);
                if rewind {
                    at = self.registers[locals + local + 1];
                }
            }
            Op::Unbound(local) => {
                self.set(locals + local, UNSET);
                self.set(locals + local + 1, at);
            }
            Op::Bound(local) => {
                let own = &mut self.registers[locals + local..];
                // Except at its start, the group may end just where an empty match is.
                own[0] = own[0].min(at + usize::from(at == own[3] && at > own[1]));
                return None;
            }
            Op::Within(local) => (at < self.registers[locals + local]).then_some(())?,
            Op::Fail | Op::Match => return None,
        }
        Some((pc + 1, at))
    }

    #[inline]
    fn set(&mut self, register: usize, value: usize) {
        let value = std::mem::replace(&mut self.registers[register], value);
        self.stack.push(Frame::Restore { register: register as u32, value });
    }

    /// The second way and the memo's number of the `Split` at `pc`.
    fn split(&self, pc: u32) -> Option<(usize, u32)> {
        let Op::Split { second, branch, .. } = self.code.ops[pc as usize] else { return None };
        Some((second as usize, branch))
    }

    fn backtrack(&mut self) -> Option<(usize, usize)> {
        loop {
            match self.stack.pop()? {
                Frame::Retry { pc, at } => {
                    if self.code.memoize {
                        self.stack.push(Frame::Exhaust { pc, at });
                    }
                    return Some((self.split(pc)?.0, at));
                }
                Frame::Exhaust { pc, at } => self.memo.record_failure(self.split(pc)?.1, at),
                Frame::Restore { register, value } => self.registers[register as usize] = value,
                Frame::Truncate(len) => self.registers.truncate(len),
                Frame::Unlog => _ = self.log.pop(),
            }
        }
    }

    /// Drops the choices above `height`, which led to `end`, and keeps what undoes writes.
    fn cut(&mut self, height: usize, end: usize) {
        let mut kept = height;
        for index in height..self.stack.len() {
            if let Frame::Retry { pc, at } | Frame::Exhaust { pc, at } = self.stack[index] {
                if let Some((_, branch)) = self.split(pc)
                    && self.code.memoize
                    && self.code.shortcuts[branch as usize].is_some()
                {
                    self.memo.record_success(branch, at, end);
                }
            } else {
                self.stack[kept] = self.stack[index];
                kept += 1;
            }
        }
        self.stack.truncate(kept);
    }

    fn previous(&self, at: usize) -> Option<usize> {
        if at == self.passed.end { Some(self.passed.start) } else { self.subject.previous(at) }
    }

    fn holds(&self, anchor: Anchor, at: usize) -> bool {
        let end = self.subject.bytes.len();
        let before = || Some(self.subject.next(self.previous(at)?)?.0);
        let after = || Some(self.subject.next(at)?.0);
        let newline = u32::from(b'\n');
        match anchor {
            Anchor::Start => at == 0,
            Anchor::End => at == end,
            Anchor::SearchStart => at == self.origin,
            Anchor::LineStart => at == 0 || at < end && before() == Some(newline),
            Anchor::LineEnd => at == end || after() == Some(newline),
            Anchor::EndOrFinalNewline => at == end || self.subject.next(at) == Some((newline, end)),
            Anchor::Word { negated, ascii } => {
                let is_word = |code: u32| (!ascii || code < 0x80) && self.code.word.contains(code);
                (before().is_some_and(is_word) != after().is_some_and(is_word)) != negated
            }
        }
    }

    /// The position after the text of the last of the target's groups that is next in the subject.
    fn backref(&mut self, target: &Reference, fold: bool, at: usize) -> Option<usize> {
        if let Some(level) = target.level {
            let depth = self.registers[self.registers[self.base] + DEPTH].checked_add_signed(level as isize)?;
            let is_wanted = |capture: &LoggedCapture| capture.depth == depth && target.groups.contains(&capture.group);
            let found = self.log.iter().rposition(is_wanted);
            self.steps += self.log.len() - found.unwrap_or(0);
            return self.skip_same_text(self.log[found?].text.clone(), fold, at);
        }
        target.groups.iter().rev().find_map(|&group| match self.registers[group * 2 + 1] {
            UNSET => None,
            end => self.skip_same_text(self.registers[group * 2]..end, fold, at),
        })
    }

    /// The position after the characters at `at`, if they are those of `text`.
    fn skip_same_text(&mut self, mut text: Range<usize>, fold: bool, mut at: usize) -> Option<usize> {
        while !text.is_empty() {
            let (wanted, found) = (self.subject.next(text.start)?, self.subject.next(at)?);
            if wanted.0 != found.0 && !(fold && self.code.charset.same_letter(wanted.0, found.0)) {
                return None;
            }
            (text.start, at) = (wanted.1, found.1);
            self.steps += 1;
        }
        Some(at)
    }
}

fn registers_of(groups: &Range<u16>) -> Range<usize> {
    usize::from(groups.start) * 2..usize::from(groups.end) * 2
}
