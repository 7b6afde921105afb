//! The second engine: a backtracking machine with Ruby's exact meaning, for any encoding.
//!
//! It remembers which branches have failed at which positions, and so takes linear time wherever that memory is sound.
//! An automaton would be linear too, but captures differently in loops that can match nothing, and has no look-around.
//!
//! All state is in one array of registers, whose writes are undone on backtracking: the captures, the base of the
//! current call's locals, and then the locals of each call made so far.

mod compile;
mod machine;
mod memo;

use std::ops::Range;

pub(crate) use machine::Machine;

use crate::syntax::{Anchor, Charset, Reference, Set};

/// The locals that every call has: where to return, the base of its caller, and how many calls it is inside.
const RETURN: usize = 0;
const CALLER: usize = 1;
const DEPTH: usize = 2;

/// Each group has a local next, for where it was opened.
const fn group_local(group: usize) -> usize {
    3 + group
}

/// A set whose ASCII members take no search.
struct Class {
    ascii: u128,
    set: Set,
}

impl Class {
    fn new(set: &Set) -> Self {
        let in_ascii = set.ranges().iter().take_while(|range| range.0 < 0x80);
        let ascii =
            in_ascii.fold(0, |bits, &(low, high)| bits | (u128::MAX << low) & (u128::MAX >> (0x7F - high.min(0x7F))));
        Self { ascii, set: set.clone() }
    }

    #[inline]
    fn contains(&self, code: u32) -> bool {
        if code < 0x80 { self.ascii >> code & 1 != 0 } else { self.set.contains(code) }
    }
}

/// The way from a branch to the end of the atomic group or look-around that it is in.
#[derive(Clone, Copy)]
struct Shortcut {
    cut: u32,
    /// The group captures, which taking the shortcut would skip.
    skips_captures: bool,
}

#[derive(Clone, Debug)]
enum Op {
    Char(u32),
    /// Consumes a member of the set with this index.
    Set(usize),
    Anchor(Anchor),
    /// Moves back this many characters.
    Back(usize),
    Jump(usize),
    /// Goes to `first`, and to `second` if that fails. `branch` numbers it for the memo.
    Split {
        first: u32,
        second: u32,
        branch: u32,
    },
    Open(usize),
    Close(usize),
    Keep,
    Backref {
        target: Box<Reference>,
        fold: bool,
    },
    /// Jumps if the group has not matched.
    Unless {
        group: u32,
        to: u32,
    },
    /// Calls the body of a group.
    Call(usize),
    Return,
    /// Saves the position, and the captures of `groups`, in the locals from `local` on.
    StartRound {
        local: u32,
        groups: Range<u16>,
    },
    /// Jumps to `exit` if nothing that `StartRound` saved has changed.
    EndRound {
        local: u32,
        groups: Range<u16>,
        exit: u32,
    },
    /// Saves the height of the stack and the position in two locals.
    Mark(usize),
    /// Forgets the choices made since the `Mark`, and for a look-around goes back to its position.
    Cut {
        local: usize,
        rewind: bool,
    },
    /// Starts an absent group. Its locals are the bound on its end, its start, and the `Mark` of the current round.
    Unbound(usize),
    /// Lowers that bound to rule out the match just made, for good, and fails.
    Bound(usize),
    /// Fails unless the position is below the bound.
    Within(usize),
    Fail,
    Match,
}

pub(crate) struct Bytecode {
    ops: Vec<Op>,
    sets: Vec<Class>,
    /// By group number, where a call to it goes.
    entries: Vec<usize>,
    /// By branch, the `Cut` that it can skip to once it is known to get there.
    shortcuts: Vec<Option<Shortcut>>,
    locals: usize,
    memoize: bool,
    /// A back-reference names a call depth, so each capture is logged with its own.
    logs_captures: bool,
    charset: Charset,
    /// What `\b` takes for word characters, if the pattern has one.
    word: Class,
}

impl Bytecode {
    pub fn size(&self) -> usize {
        let sets: usize = self.sets.iter().chain([&self.word]).map(|class| size_of_val(class.set.ranges())).sum();
        size_of::<Self>() + size_of_val(&self.ops[..]) + size_of_val(&self.shortcuts[..]) + sets
    }
}
