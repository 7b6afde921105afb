//! One compilation: what its machine code refers to, what it assumed, and how to leave it.

use std::cell::{Cell, OnceCell};

use lazuli_interp::bytecode::Register;
use lazuli_interp::heap::ClassKey;
use lazuli_interp::model::shape::Layout;
use lazuli_interp::tier::{Change, CompiledSite};
use lazuli_interp::{Class, Code, Method};

use crate::ir::Rep;

/// In an activation's area, after the record: the callee, or a loop's frame, and then the block.
pub const CALLEE_OFFSET: u32 = 24;
pub const BLOCK_OFFSET: u32 = 32;
pub const AREA_START: u32 = 40;

/// What is compiled: a whole body, or the rest of one from a loop's head.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Target {
    pub code: Code,
    pub entry: Option<LoopHead>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LoopHead {
    pub pc: u32,
    /// The frame is on the heap.
    pub is_kept: bool,
    /// The code of the block that an iterator was given.
    pub block: Option<Code>,
}

pub struct Unit {
    pub target: Target,
    /// An assumption has been broken. Running code reads this after each call that may have run Ruby.
    pub is_invalid: Cell<bool>,
    /// It is no longer entered.
    pub is_retired: Cell<bool>,
    pub address: Cell<Option<usize>>,
    pub exit_count: Cell<u32>,
    pub tables: OnceCell<Tables>,
}

#[derive(Default)]
pub struct Tables {
    /// Compiled code has their addresses built in.
    #[allow(clippy::vec_box)]
    pub sites: Vec<Box<CompiledSite>>,
    #[allow(clippy::vec_box)]
    pub ivar_caches: Vec<Box<lazuli_interp::call::site::IvarCache>>,
    pub exits: Vec<Exit>,
    pub snapshots: Vec<Snapshot>,
    /// Where each of the graph's reservations ended up.
    pub offsets: Vec<Option<u32>>,
}

/// Compiled code is invalid after this change, unless a lookup still gives what it gave.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Assumption {
    pub change: Change,
    pub lookup: Option<(Class, Option<Method>)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    /// Something that the interpreter's profile will now show: a new path, class or layout.
    Unseen,
    /// Something that it will not, such as an overflow. The place gets a slow path next time.
    Check,
    /// Not a fault of the code: an interrupt, or an exception that passes through.
    Passing,
}

pub struct Exit {
    pub snapshot: u32,
    pub reason: Reason,
    /// The instruction that made the guess.
    pub place: (Code, u32),
    pub is_taken: Cell<bool>,
}

/// Where an exit finds a value.
#[derive(Clone, Copy)]
pub enum Source {
    Constant(u64),
    /// In the outgoing buffer.
    Saved(u32, Rep),
    /// One of the snapshot's objects.
    Object(u32),
}

/// The form of an object that has not been allocated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Object { key: ClassKey, layout: Layout, bytes: u16 },
    Array,
}

pub struct Snapshot {
    /// Outermost first. All but the last are in the middle of a call.
    pub frames: Vec<SavedFrame>,
    pub objects: Vec<(Form, Vec<Source>)>,
    /// The result of the last frame's instruction, if that has run.
    pub outcome: Option<Source>,
}

pub struct SavedFrame {
    pub code: Code,
    pub pc: u32,
    pub registers: Vec<(Register, Source)>,
    /// The outermost frame has none: its callee is in the area.
    pub origin: Option<SavedOrigin>,
    pub reservation: u32,
    /// Whether the named registers are in the frame that was written, or in its copy on the heap.
    pub is_in_memory: bool,
    /// The literal block that it is passing, and its reservation.
    pub passes: Option<(Code, u32)>,
}

pub struct SavedOrigin {
    pub context: Source,
    pub header: Source,
    pub parent: Saved,
    pub block: Saved,
}

/// A parent frame or a block.
#[derive(Clone, Copy)]
pub enum Saved {
    /// An earlier frame of the snapshot, or the block that it passes.
    Inlined(usize),
    Pointer(Source),
    /// The block that the outermost frame was given.
    Given,
}
