//! One compilation: what its machine code refers to, what it assumed, and how to leave it.

use std::cell::{Cell, OnceCell};

use lazuli_interp::bytecode::Register;
use lazuli_interp::heap::ClassKey;
use lazuli_interp::model::shape::Layout;
use lazuli_interp::tier::CompiledSite;
use lazuli_interp::{Code, Cx, Gc, Native, Sym, Trace, Tracer, Value, sym};

use crate::backend::{Region, Ticket};
use crate::ir::{Id, Rep};
use crate::passes::Slots;
use crate::promotion::Gauge;

/// In an activation's area, after the record: the callee, or a loop's frame, and then the block.
pub const CALLEE_OFFSET: u32 = 24;
pub const BLOCK_OFFSET: u32 = 32;
pub const AREA_START: u32 = 40;
/// Where in a frame's reservation for them its specials are.
pub const SPECIALS_OFFSET: u32 = 8;

/// What is compiled: a whole body, or the rest of one from a loop's head.
#[derive(Clone, Copy, PartialEq, Eq, Trace)]
pub struct Target {
    pub code: Code,
    pub entry: Option<LoopHead>,
}

impl Target {
    /// The code that it is filed with. An iterator outlives its blocks, so the loop that it runs for one goes with that one.
    pub fn holder(self) -> Code {
        self.entry.and_then(|head| head.last_block).unwrap_or(self.code)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Trace)]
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
    /// An assumption has been broken. Running code reads this after each call that may have run Ruby.
    pub is_invalid: Cell<bool>,
    /// It exits too often or has been promoted, and serves only until its successor is ready.
    pub is_stale: Cell<bool>,
    /// It is quick code that has turned out to be hot.
    pub is_promoted: Cell<bool>,
    pub gauge: Gauge,
    /// It is no longer entered.
    pub is_retired: Cell<bool>,
    /// While it is being compiled.
    pub ticket: Cell<Option<Ticket>>,
    /// Zero until it is installed.
    pub address: Cell<usize>,
    /// Its machine code, and where that keeps the values of its exits.
    placed: OnceCell<(Region, Slots)>,
    pub exit_count: Cell<u32>,
    tables: OnceCell<Tables>,
    /// The copies of its callees that take its objects as their fields. They are installed and retired with it.
    clones: OnceCell<Vec<Gc<Unit>>>,
    /// For such a copy, its only caller.
    pub borrows_from: Option<Gc<Unit>>,
}

impl Native for Unit {}

// SAFETY: it reports every cell that it keeps.
unsafe impl Trace for Unit {
    fn trace(&self, tracer: &mut Tracer) {
        (self.target, self.borrows_from).trace(tracer);
        self.clones().iter().for_each(|clone| clone.trace(tracer));
        if let Some(tables) = self.tables.get() {
            tables.sites.trace(tracer);
            tables.referenced.trace(tracer);
            tables.ivar_caches.trace(tracer);
        }
    }
}

impl Unit {
    pub fn new(cx: &Cx, target: Target, borrows_from: Option<Gc<Unit>>) -> Gc<Unit> {
        let (is_invalid, is_stale, is_promoted, gauge, is_retired, ticket, address, placed, exit_count, tables, clones) =
            Default::default();
        cx.new_internal(Unit {
            target,
            is_invalid,
            is_stale,
            is_promoted,
            gauge,
            is_retired,
            ticket,
            address,
            placed,
            exit_count,
            tables,
            clones,
            borrows_from,
        })
    }

    /// The unit that answers for this one's assumptions and exits.
    pub fn root(unit: Gc<Unit>) -> Gc<Unit> {
        unit.borrows_from.unwrap_or(unit)
    }

    pub fn clones(&self) -> &[Gc<Unit>] {
        self.clones.get().map_or(&[], Vec::as_slice)
    }

    pub fn set_clones(unit: Gc<Unit>, clones: Vec<Gc<Unit>>) {
        unit.touch();
        assert!(unit.clones.set(clones).is_ok(), "a unit is built once");
    }

    pub fn tables(&self) -> &Tables {
        self.tables.get().expect("the unit has been built")
    }

    pub fn set_tables(unit: Gc<Unit>, tables: Tables) {
        unit.touch();
        assert!(unit.tables.set(tables).is_ok(), "a unit is built once");
    }

    pub fn place(&self, region: Region, slots: Slots) {
        self.address.set(region.address());
        assert!(self.placed.set((region, slots)).is_ok(), "a unit is installed once");
    }

    pub fn slots(&self) -> &Slots {
        &self.placed.get().expect("the unit has been installed").1
    }
}

#[derive(Default)]
pub struct Tables {
    /// Every cell, class and symbol that its code, tables and assumptions name.
    pub referenced: Vec<Value>,
    pub sites: Vec<Gc<CompiledSite>>,
    /// Compiled code has their addresses built in.
    #[allow(clippy::vec_box)]
    pub ivar_caches: Vec<Box<lazuli_interp::call::ivar_cache::IvarCache>>,
    pub exits: Vec<Exit>,
    pub snapshots: Vec<Snapshot>,
    /// Where each of the graph's reservations ended up.
    pub offsets: Vec<Option<u32>>,
}

/// The blame at which an instruction gets a slow path in place of its exits.
pub const BLAME_FOR_SLOW_PATH: u8 = 3;
/// For something that the interpreter's profile will now show, so that the next guess can be better.
const UNSEEN: u8 = 1;
/// For something that it will not.
const FAILED: u8 = BLAME_FOR_SLOW_PATH;
/// For what is no fault of the code.
const PASSING: u8 = 0;

macro_rules! reasons {
    ($($name:ident $blame:ident $text:literal,)*) => {
        /// Why compiled code may leave.
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Reason { $($name,)* }

        impl Reason {
            pub fn blame(self) -> u8 {
                [$($blame),*][self as usize]
            }

            pub fn describe(self) -> &'static str {
                [$($text),*][self as usize]
            }
        }
    };
}

reasons! {
    Path UNSEEN "a path ran that had not run before",
    Class UNSEEN "a value was of a new class",
    Shape UNSEEN "an object had other instance variables, or in another order",
    Handler UNSEEN "an exception or a jump came by for the first time",
    FrameKept UNSEEN "a Proc or a Binding kept the local variables",
    LoanKept UNSEEN "the callee kept an object that was not allocated",
    Overflow FAILED "an Integer outgrew 63 bits",
    Operand FAILED "an operand was unusual, such as a negative divisor or a huge shift",
    Index FAILED "an index was negative or out of range",
    Frozen FAILED "the receiver was frozen, shared its contents, or compared by identity",
    Block FAILED "another block or Proc was called",
    Arguments FAILED "a splat had another length, or ended in a Hash",
    Declined FAILED "a builtin needed its general case",
    Invalidated PASSING "a method, constant or class that the code relied on was changed",
    Interrupt PASSING "another thread, a signal or a finalizer had to run",
    LongLoop PASSING "a long loop moved to code for its own block",
    TooLong PASSING "the rest of the code was too long to compile",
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
    /// In its slot.
    Saved(Id, Rep),
    /// One of the snapshot's objects.
    Object(u32),
}

/// The distinct Symbols that a virtual Hash has as its keys.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Keys {
    names: [Sym; Keys::MOST],
    len: u8,
}

impl Keys {
    pub const MOST: usize = 8;
    pub const NONE: Keys = Keys { names: [sym::PLUS; Keys::MOST], len: 0 };

    pub fn names(&self) -> &[Sym] {
        &self.names[..self.len.into()]
    }

    pub fn position(&self, name: Sym) -> Option<usize> {
        self.names().iter().position(|&own| own == name)
    }

    /// The same with `name`, if there is room, and its position.
    pub fn with(mut self, name: Sym) -> Option<(Keys, usize)> {
        let position = self.position(name).unwrap_or(self.len.into());
        *self.names.get_mut(position)? = name;
        self.len = self.len.max(position as u8 + 1);
        Some((self, position))
    }
}

/// The form of an object that has not been allocated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Object {
        key: ClassKey,
        layout: Layout,
        bytes: u16,
    },
    Array,
    /// A copy of this frozen String, which is a literal. It has no fields.
    Literal {
        template: Value,
        is_chilled: bool,
    },
    /// A Hash, whose fields are its values.
    Record(Keys),
    /// It has no fields: its variables are those of the frame with that index.
    Proc {
        code: Code,
        owner: u8,
        is_lambda: bool,
    },
    /// A `return`, or a `break` from that block, on its way through an `ensure`. Its fields are the address of the
    /// frame that it is heading for, and its value.
    Jump(Option<Code>),
}

pub struct SavedObject {
    pub form: Form,
    pub fields: Box<[Source]>,
    /// If it is the caller's: the arguments, and the word there that must be told its address.
    pub loan: Option<(Source, u32)>,
}

#[derive(Default)]
pub struct Snapshot {
    /// Outermost first. All but the last are in the middle of a call.
    pub frames: Vec<SavedFrame>,
    pub objects: Vec<SavedObject>,
    /// The assignments that have been put off: each frame's address, variable and value.
    pub debts: Box<[(Source, Register, Source)]>,
    /// The result of the last frame's instruction, if that has run.
    pub outcome: Option<Source>,
}

pub struct SavedFrame {
    pub code: Code,
    pub pc: u32,
    pub registers: Box<[(Register, Source)]>,
    /// The outermost frame has none: its callee is in the area.
    pub origin: Option<SavedOrigin>,
    pub reservation: u32,
    /// The reservation that has its specials unless it is in memory.
    pub specials: u32,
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
