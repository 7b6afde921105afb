//! The SSA form that the optimizer layer hands to the compile layer.
//!
//! It refers to the VM only by plain addresses, so another thread can compile it. Integers stay tagged, and their
//! arithmetic is arithmetic on words; Floats are unboxed.

use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct Id(pub u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct BlockId(pub u32);

/// How a value is held.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Rep {
    Tagged,
    Float,
    Bool,
    /// A pointer or a plain integer.
    Word,
    None,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    /// For words, the dividend is not negative and the divisor is positive.
    Divide,
    And,
    Or,
    Xor,
    ShiftLeft,
    /// Keeps the sign.
    ShiftRight,
    Min,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Relation {
    Equal,
    Less,
    LessOrEqual,
    /// Unsigned.
    Below,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum FloatFunction {
    Negate,
    Abs,
    Sqrt,
    Floor,
    Ceil,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Width {
    Byte,
    Half,
    Word,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Op {
    /// In no block: it is made where it is used.
    Constant(u64),
    /// An argument of the function, by position.
    Argument(u8),
    /// A parameter of a block.
    Phi,
    /// An object that has not been allocated. It never reaches the compile layer.
    Virtual,
    /// An address in the activation's own area, which starts with its record.
    Area(u32),
    /// An address in the buffer for outgoing arguments.
    Outgoing,

    /// On words or on floats, by the result's representation.
    Binary(Arithmetic),
    /// A signed `Binary` whose overflow `Overflowed` reads.
    Checked(Arithmetic),
    Overflowed,
    /// On two words or two floats.
    Compare(Relation),
    Not,
    Select,
    IsCell,
    IsFloat,
    FloatFunction(FloatFunction),
    WordToFloat,
    /// Saturating.
    FloatToWord,
    /// The same Float as another Ruby object.
    CopyFloat,
    /// The same Float, but a NaN gets a serial number if it has none.
    IdentifyFloat,
    BoxFloat,
    /// With an exit, which is taken if the value is no Float.
    UnboxFloat,

    Load(Width, i32),
    Store(Width, i32),
    /// Sets up one of `Graph::reservations`, if it came to be used: the word at this offset gets this address or zero.
    Prepare(u32),
    /// From an owner and the value that it was given.
    Barrier,
    /// A zeroed cell of this size class, given its header.
    Allocate(u8),
    /// From a function's address and its arguments.
    Call,
    /// Exits unless its argument is true.
    Guard,
    /// A guard on the answer of a call that has had its effect if that is true. So it cannot be made to fail.
    Confirm,
    /// Collects if that is due, and exits if anything else needs attention. Quick code spends so much fuel here.
    Poll(u32),
    /// Adds one to the counter at an address.
    Count(usize),
}

impl Op {
    /// Whether it is in no block, and made where it is used.
    pub fn floats(self) -> bool {
        matches!(self, Op::Constant(_) | Op::Argument(_) | Op::Area(_) | Op::Outgoing)
    }

    /// Whether it stays when nothing uses its result.
    pub fn has_effect(self) -> bool {
        matches!(
            self,
            Op::Store(..)
                | Op::Prepare(_)
                | Op::Barrier
                | Op::Call
                | Op::Guard
                | Op::Confirm
                | Op::Poll(_)
                | Op::Count(_)
        )
    }
}

pub struct Node {
    pub op: Op,
    pub rep: Rep,
    pub arguments: SmallVec<[Id; 3]>,
    /// An index into `Graph::exits`.
    pub exit: Option<u32>,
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

/// Blocks are numbered so that only a jump to a loop's head goes back.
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
    /// The count of guards until one is made to fail, where that is asked for.
    pub guards_until_exit: Option<usize>,
    /// The fuel of quick code that may be promoted.
    pub fuel: Option<usize>,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub blocks: Vec<Block>,
    /// For each exit, an index into `snapshots`.
    pub exits: Vec<u32>,
    /// The values that an exit needs in their slots.
    pub snapshots: Vec<Vec<Id>>,
    pub reservations: Vec<Reservation>,
    pub area_bytes: u32,
    pub outgoing_words: u32,
    /// Whether anything can look at its record.
    pub has_record: bool,
    /// Whether a call goes to the interpreter when something needs attention. Other code polls for itself.
    pub is_entry_point: bool,
    pub addresses: Addresses,
}

impl std::ops::Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.0 as usize]
    }
}

impl Graph {
    pub fn block(&mut self, id: BlockId) -> &mut Block {
        &mut self.blocks[id.0 as usize]
    }

    pub fn snapshot_of(&self, exit: u32) -> &[Id] {
        &self.snapshots[self.exits[exit as usize] as usize]
    }
}
