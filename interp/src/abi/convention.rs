//! How builtins and Ruby code are entered, and what a saved PC of compiled code stands for.

use std::cell::{Cell, OnceCell};
use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use super::record::SAVED_PC;
use crate::frame::{Frame, Record};
use crate::{Block, Code, Cx, Method, Value};

/// A builtin gets the arguments as given, and their count. The result may be `Value::THROWN`.
pub type Entry = unsafe extern "C" fn(
    cx: &mut Cx,
    this: Value,
    values: *const Value,
    count: usize,
    block: Option<Block>,
    callee: Value,
) -> Value;

/// Set in a builtin's `count` when its last argument is a Hash of keywords.
pub const KEYWORDS_FLAG: usize = 1 << 48;
/// Set there when the call ended with an empty `**`.
pub const EMPTY_KEYWORDS_FLAG: usize = 1 << 49;

/// Ruby code, whether interpreted or compiled, gets a value for each of its parameters. It finds the rest of its frame
/// in `callee`: its `Method` or `Block`.
///
/// `rest` is the second value if there are no more than [`MOST_REGISTER_ARGUMENTS`], and otherwise points to room
/// for all, which has them from the second on.
pub type CodeEntry = unsafe extern "C" fn(
    cx: &mut Cx,
    this: Value,
    first: Value,
    rest: usize,
    block: Option<Block>,
    callee: Value,
) -> Value;

pub const MOST_REGISTER_ARGUMENTS: usize = 2;

/// Runs a frame from a loop's head on. It may hand the frame back, with `resume_loop`.
pub type LoopEntry = unsafe extern "C" fn(&mut Cx, Frame) -> Value;

impl Code {
    /// # Safety
    /// `values` must point to a value for each parameter, and `callee` be a method or a block with this code.
    #[inline(always)]
    pub(crate) unsafe fn enter(
        self,
        cx: &mut Cx,
        this: Value,
        values: *const Value,
        block: Option<Block>,
        callee: Value,
    ) -> Value {
        // SAFETY: the caller's promise.
        unsafe {
            let (first, rest) = match self.parameter_count {
                0 => (Value::NIL, 0),
                1 => (*values, 0),
                2 => (*values, (*values.add(1)).bits() as usize),
                _ => (*values, values as usize),
            };
            self.entry.get()(cx, this, first, rest, block, callee)
        }
    }
}

/// The calls of one piece of compiled code. It is part of the tier's cell for that code, so a record that points to it
/// keeps the code alive, with all that the sites name.
#[derive(Default)]
pub struct CallSites(OnceCell<Table>);

struct Table {
    sites: Box<[CallSite]>,
    frames: Box<[InlinedFrame]>,
}

impl CallSites {
    pub fn set(&self, sites: Box<[CallSite]>, frames: Box<[InlinedFrame]>) {
        assert!(self.0.set(Table { sites, frames }).is_ok(), "code is installed once");
    }

    /// What a record's saved PC stands for, if it is that of compiled code.
    ///
    /// # Safety
    /// The record must be linked, and its code in a call.
    #[inline]
    pub(crate) unsafe fn of_record<'a>(record: *const Record) -> Option<(&'a CallSite, &'a [InlinedFrame])> {
        // SAFETY: the sites live as long as their code, which has saved its PC for this call.
        let (own, saved_pc) = unsafe {
            if (*record).site & Record::COMPILED == 0 {
                return None;
            }
            (
                &*(((*record).site - Record::COMPILED) as *const CallSites),
                record.byte_offset(SAVED_PC as isize).cast::<u32>().read(),
            )
        };
        Some(own.get(saved_pc).expect("running code has been installed, and saves only its own sites"))
    }

    /// A call, and its inlined frames.
    #[inline]
    pub fn get(&self, saved_pc: u32) -> Option<(&CallSite, &[InlinedFrame])> {
        let Table { sites, frames } = self.0.get()?;
        let site = sites.get(saved_pc as usize)?;
        Some((site, &frames[site.first_frame as usize..][..site.frame_count.into()]))
    }
}

/// For the JIT's counters.
#[derive(Default)]
pub struct LazyFrames {
    /// How often a saved PC has been looked up.
    pub checks: Cell<u64>,
    /// How often that stood for a builtin.
    pub pushes: Cell<u64>,
}

/// What a saved PC stands for. The compiler's threads name methods and code by handles of their own.
pub struct CallSite<M = Method> {
    /// Its inlined calls, outermost first.
    pub first_frame: u32,
    pub frame_count: u8,
    pub builtin: Option<M>,
    /// Whether the site may reach several builtins, so that the record names the one.
    pub stores_callee: bool,
    /// Where the `$~` that the callee means is, from the record, if that is a word of the newest frame's.
    pub specials: Option<NonZeroU32>,
    /// How often a walk of the stack has started here, where that is counted.
    pub lookups: Option<Arc<AtomicU64>>,
}

pub struct InlinedFrame<C = Code> {
    pub code: C,
    pub pc: u32,
    /// Where a pointer to the frame is, from the record, if the frame is written during this call.
    pub frame_offset: Option<NonZeroU32>,
    pub home: InlinedHome,
}

/// The way to a frame's `$~` and `$_`. Offsets are from the record.
#[derive(Clone, Copy)]
pub enum InlinedHome {
    /// Where a pointer is to this frame, or to one of a scope around it.
    Frame(u32),
    /// Where a pointer is to the block that this frame runs.
    Block(u32),
    /// The home is `distance` frames up, and is not written. A builtin's needs no word for its specials at most calls.
    Inlined { distance: u8, specials: Option<NonZeroU32> },
    /// Nothing that this call runs can ask.
    Unasked,
}
