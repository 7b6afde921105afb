//! One compilation: its machine code, what that refers to, and how to leave it.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use lazuli_interp::abi::caches::Cache;
use lazuli_interp::abi::{CallSites, Code, Cx, Gc, Native, Trace, Tracer, Value};

use super::directory::Listing;
use super::exit_table::ExitTable;
use super::promotion::Gauge;
use super::source_map::SourceMap;
use crate::backend::{Region, Ticket};
use crate::frontend::Effort;
use crate::profile::Counts;

/// In an activation's area, after the record and the saved PC: the callee, or a loop's frame, and then the block.
pub const CALLEE_OFFSET: u32 = 32;
pub const BLOCK_OFFSET: u32 = 40;
pub const AREA_START: u32 = 48;
/// Where in a frame's reservation for them its specials are.
pub const SPECIALS_OFFSET: u32 = 8;

/// What is compiled: a whole body, or the rest of one from a loop's head.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Target {
    pub code: Code,
    pub entry: Option<LoopHead>,
}

// SAFETY: it reports every cell that it keeps.
unsafe impl Trace for Target {
    fn trace(&self, tracer: &mut Tracer) {
        (self.code, self.entry.map(|head| (head.block, head.last_block))).trace(tracer);
    }
}

impl Target {
    /// The code that it is filed with. An iterator outlives its blocks, so the loop that it runs for one goes with that one.
    pub fn holder(self) -> Code {
        self.entry.and_then(|head| head.last_block).unwrap_or(self.code)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct LoopHead {
    pub pc: u32,
    /// The frame is on the heap.
    pub is_kept: bool,
    /// The code of the block that an iterator was given.
    pub block: Option<Code>,
    /// Where that is the core library's, the first one of the program's own that it leads to.
    pub last_block: Option<Code>,
}

pub struct Unit {
    pub target: Target,
    /// For a copy of a callee that takes objects as their fields, its only caller.
    pub borrows_from: Option<Gc<Unit>>,
    state: State,
}

#[derive(Default)]
pub struct State {
    /// Running code compares this with how far a call's result is past `Value::THROWN`, and exits unless it is less.
    /// It is zero until an assumption is broken, and then the greatest word, so one test serves for both.
    validity: Cell<u64>,
    /// It exits too often or has been promoted, and serves only until its successor is ready.
    pub is_stale: Cell<bool>,
    /// For quick code that has turned out to be hot: what its successor gets.
    pub earned: Cell<Effort>,
    pub is_quick: Cell<bool>,
    /// It is no longer entered.
    pub is_retired: Cell<bool>,
    pub gauge: Gauge,
    /// While it is being compiled.
    pub ticket: Cell<Option<Ticket>>,
    /// Zero until it is installed.
    pub address: Cell<usize>,
    /// What compiling it took, in microseconds.
    pub cost: Cell<u32>,
    pub exit_count: Cell<u32>,
    /// The positions of the exits that have been taken.
    pub taken_exits: RefCell<Vec<u32>>,
    pub sites: CallSites,
    /// Once it is installed: the way from its sites, which a record points to, back to the cell.
    pub itself: Cell<Option<Gc<Unit>>>,
    installed: OnceCell<Installed>,
}

pub struct Installed {
    pub region: Region,
    #[expect(dead_code, reason = "it acts when it is dropped")]
    pub listing: Listing,
    pub source_map: SourceMap,
    pub exits: ExitTable,
    pub counts: Counts,
    /// Its code has their addresses.
    pub _hints: Vec<std::sync::Arc<std::sync::atomic::AtomicU32>>,
    /// Where each of the graph's reservations ended up, or zero.
    pub offsets: Box<[u32]>,
    /// Every cell, class and symbol that its code, tables and assumptions name, and its clones.
    pub referenced: Box<[Value]>,
    #[expect(dead_code, reason = "the code has their addresses built in")]
    pub caches: Box<[Rc<Cache>]>,
}

impl std::ops::Deref for Unit {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}

impl Native for Unit {}

// SAFETY: it reports every cell that it keeps.
unsafe impl Trace for Unit {
    fn trace(&self, tracer: &mut Tracer) {
        (self.target, self.borrows_from).trace(tracer);
        if let Some(installed) = self.installed.get() {
            installed.referenced.trace(tracer);
        }
    }
}

impl Unit {
    pub fn new(cx: &Cx, target: Target, borrows_from: Option<Gc<Unit>>) -> Gc<Unit> {
        cx.new_internal(Unit { target, borrows_from, state: State::default() })
    }

    /// The unit that answers for this one's assumptions and exits.
    pub fn root(unit: Gc<Unit>) -> Gc<Unit> {
        unit.borrows_from.unwrap_or(unit)
    }

    pub fn is_promoted(&self) -> bool {
        self.earned.get() != Effort::Quick
    }

    pub fn is_invalid(&self) -> bool {
        self.validity.get() != 0
    }

    pub fn mark_invalid(&self) {
        self.validity.set(u64::MAX);
    }

    pub fn validity_address(&self) -> usize {
        self.validity.as_ptr() as usize
    }

    pub fn installed(&self) -> &Installed {
        self.installed_if_any().expect("the unit has been installed")
    }

    pub fn installed_if_any(&self) -> Option<&Installed> {
        self.installed.get()
    }

    pub fn install(unit: Gc<Unit>, installed: Installed) {
        unit.touch();
        unit.itself.set(Some(unit));
        unit.address.set(installed.region.address());
        assert!(unit.installed.set(installed).is_ok(), "a unit is installed once");
    }
}
