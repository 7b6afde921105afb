//! The compiler's IR: SSA at the level of Ruby's values, classes, shapes and calls.
//!
//! It names the VM's objects only by handles and addresses, so a compiler thread can own it. Integers stay tagged, and
//! Floats are unboxed. Blocks have parameters in place of phis, and are numbered so that only a back edge goes back.

mod call;
mod dominators;
mod field;
pub mod frame_state;
mod op;
mod position;
pub mod print;
pub mod types;
pub mod verify;

pub use call::{Call, Function, Target};
pub use dominators::{Dominators, Loop, Scoped, Visit};
pub use field::{Field, Region, Regions, Width};
use frame_state::{Exit, FrameState};
pub use op::{Arithmetic, FloatFunction, IntegerOp, Op, Relation};
pub use position::{Position, PositionId, Positions};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use types::Type;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct Id(pub u32);

impl Id {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct BlockId(pub u32);

impl BlockId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// How a value is held.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, serde::Serialize, serde::Deserialize)]
pub enum Rep {
    Tagged,
    Float,
    Bool,
    /// A pointer or a plain integer.
    Word,
    None,
}

pub struct Node {
    pub op: Op,
    pub rep: Rep,
    /// What holds of it everywhere.
    pub known: Type,
    pub arguments: SmallVec<[Id; 4]>,
    /// An index into `Graph::exits`.
    pub exit: Option<u32>,
    pub position: PositionId,
}

#[derive(Default)]
pub enum End {
    #[default]
    Unreachable,
    Jump(BlockId, Vec<Id>),
    /// Its targets have no parameters.
    Branch(Id, BlockId, BlockId),
    Return(Id),
    Exit(u32),
}

impl End {
    pub fn successors(&self) -> SmallVec<[usize; 2]> {
        match *self {
            End::Jump(target, _) => [target.index()].into_iter().collect(),
            End::Branch(_, yes, no) => [yes.index(), no.index()].into(),
            _ => SmallVec::new(),
        }
    }

    pub fn values_mut(&mut self) -> &mut [Id] {
        match self {
            End::Jump(_, values) => values,
            End::Branch(value, ..) | End::Return(value) => std::slice::from_mut(value),
            End::Exit(_) | End::Unreachable => &mut [],
        }
    }
}

#[derive(Default)]
pub struct Block {
    pub parameters: Vec<Id>,
    pub body: Vec<Id>,
    pub end: End,
    pub is_cold: bool,
}

/// Room in the activation's area, taken only once something needs it.
#[derive(Clone, Copy)]
pub struct Reservation {
    pub offset: Option<u32>,
    pub purpose: Purpose,
}

/// What a reservation is for, which tells what its second word starts out as.
#[derive(Clone, Copy)]
pub enum Purpose {
    /// The frame's own address.
    Frame,
    /// No Proc.
    Block,
    /// A pointer to the frame's parent, where a call needs that, and then its specials: nil.
    Specials,
}

/// The addresses that compiled code has built in.
#[derive(Clone, Copy, Default)]
pub struct Addresses {
    pub alarm: usize,
    /// Calls a function while keeping every register.
    pub trampoline: usize,
    /// The `Unit`, for its exits.
    pub unit: usize,
    /// Its table of call sites, which the saved PC is an index into.
    pub sites: usize,
    /// The word that says whether its assumptions still hold.
    pub validity: usize,
    /// The count of guards until one is made to fail, where that is asked for.
    pub guards_until_exit: Option<usize>,
    /// The fuel of quick code that may be promoted.
    pub fuel: Option<usize>,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub blocks: Vec<Block>,
    pub calls: Vec<Call>,
    pub exits: Vec<Exit>,
    pub frame_states: Vec<FrameState>,
    pub reservations: Vec<Reservation>,
    pub positions: Positions,
    pub area_bytes: u32,
    /// Whether a call goes to the interpreter when something needs attention. Other code polls for itself.
    pub is_entry_point: bool,
    pub addresses: Addresses,
    floating: FxHashMap<(Op, Rep), Id>,
}

impl std::ops::Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.index()]
    }
}

impl std::ops::IndexMut<Id> for Graph {
    fn index_mut(&mut self, id: Id) -> &mut Node {
        &mut self.nodes[id.index()]
    }
}

impl Graph {
    pub fn block(&mut self, id: BlockId) -> &mut Block {
        &mut self.blocks[id.index()]
    }

    /// A node that is in no block yet.
    pub fn add(&mut self, op: Op, rep: Rep, arguments: &[Id], known: Type) -> Id {
        self.nodes.push(Node { op, rep, known, arguments: SmallVec::from_slice(arguments), exit: None, position: 0 });
        Id(self.nodes.len() as u32 - 1)
    }

    pub fn find_floating(&self, op: Op, rep: Rep) -> Option<Id> {
        self.floating.get(&(op, rep)).copied()
    }

    /// The one node for a constant, an argument or an address, which is made where it is used.
    pub fn floating(&mut self, op: Op, rep: Rep, known: Type) -> Id {
        self.find_floating(op, rep).unwrap_or_else(|| {
            let id = self.add(op, rep, &[], known);
            self.floating.insert((op, rep), id);
            id
        })
    }

    pub fn boolean(&mut self, truth: bool) -> Id {
        self.floating(Op::Constant(truth.into()), Rep::Bool, Type::of_truth(truth))
    }

    /// The values that an exit needs.
    pub fn values_at(&self, exit: u32) -> &[Id] {
        &self.frame_states[self.exits[exit as usize].frame_state as usize].values
    }

    /// The memory that a node may write, if it is a call or a store that others can see.
    pub fn writes(&self, id: Id) -> Regions {
        match self[id].op {
            Op::Call(call) => self.calls[call as usize].writes,
            Op::Set(field) => field.region().into(),
            Op::SetShape { .. } => Regions::SHAPE,
            Op::Prepare(_) => Regions::FORWARD,
            _ => Regions::empty(),
        }
    }

    /// The exits that its nodes and blocks still take, some more than once.
    pub fn used_exits(&self) -> impl Iterator<Item = u32> {
        let at_ends =
            self.blocks.iter().filter_map(|block| if let End::Exit(exit) = block.end { Some(exit) } else { None });
        self.placed().filter_map(|id| self[id].exit).chain(at_ends)
    }

    pub fn saves_pc(&self, id: Id) -> bool {
        matches!(self[id].op, Op::Call(call) if self.calls[call as usize].site.is_some())
    }

    /// Whether anything can look at its activation.
    pub fn has_record(&self) -> bool {
        self.placed().any(|id| self.saves_pc(id))
    }

    /// The fuel that quick code spends for a call.
    pub fn price(&self) -> i64 {
        self.nodes.len() as i64
    }

    /// The nodes that are in a block, in order.
    pub fn placed(&self) -> impl Iterator<Item = Id> {
        self.blocks.iter().flat_map(|block| block.body.iter().copied())
    }
}
