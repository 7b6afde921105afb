//! Exits, and the frames and objects that each hands to the interpreter.

use lazuli_interp::abi::{ClassKey, Layout, Register, Sym, Value, sym};
use serde::{Deserialize, Serialize};

use super::{Id, IntegerOp};
use crate::profile::{Code, as_bits};

/// The blame at which an instruction gets a slow path in place of its exits.
pub const BLAME_FOR_SLOW_PATH: u8 = 3;
/// Added to the PC of a loop's head for the blame of the guards that were moved out of it.
pub const BLAME_OF_HOISTING: u32 = 1 << 31;
/// For something that the interpreter's profile will now show, so that the next guess can be better.
const UNSEEN: u8 = 1;
/// For something that it will not.
const FAILED: u8 = BLAME_FOR_SLOW_PATH;
/// For what is no fault of the code.
const PASSING: u8 = 0;

macro_rules! reasons {
    ($($name:ident $blame:ident $text:literal,)*) => {
        /// Why compiled code may leave.
        #[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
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
    Arguments FAILED "a splat had another length, ended in a Hash, or had keywords",
    Declined FAILED "a builtin needed its general case",
    Hoisted FAILED "a check that was moved out of a loop failed before its first round",
    Invalidated PASSING "a method, constant or class that the code relied on was changed",
    Interrupt PASSING "another thread, a signal or a finalizer had to run",
    LongLoop PASSING "a long loop moved to code for its own block",
    TooLong PASSING "the rest of the code was too long to compile",
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Exit {
    pub frame_state: u32,
    /// After a call it is `Invalidated`, which stands for `Handler` too if the outcome is a throw.
    pub reason: Reason,
    /// The instruction that made the guess.
    pub place: (Code, u32),
    /// If the outcome is a throw, no frame has anything to do about it.
    pub passes_throw: bool,
}

/// Where an exit finds a value.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Source {
    Constant(u64),
    /// One of the frame state's values.
    Saved(u32),
    /// One of its objects.
    Object(u32),
}

/// The distinct Symbols that a virtual Hash has as its keys.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Vec<u32>", into = "Vec<u32>")]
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

impl From<Keys> for Vec<u32> {
    fn from(keys: Keys) -> Vec<u32> {
        keys.names().iter().map(|name| name.index()).collect()
    }
}

impl From<Vec<u32>> for Keys {
    fn from(indexes: Vec<u32>) -> Keys {
        let add = |keys: Keys, index| keys.with(Sym::from_index(index)).map_or(keys, |(more, _)| more);
        indexes.into_iter().fold(Keys::NONE, add)
    }
}

/// The form of an object that has not been allocated.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    Object {
        #[serde(with = "as_bits")]
        key: ClassKey,
        #[serde(with = "as_bits")]
        layout: Layout,
        bytes: u16,
    },
    Array,
    /// A copy of this frozen String, which is a literal. It has no fields.
    Literal {
        #[serde(with = "as_bits")]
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
    /// An Integer from 0 to 2**64 - 1. Its field is that word.
    Unsigned,
    /// The result of an operation on two Integers, which has at most so many bits. Its fields are its low word, and those.
    Exact {
        operation: IntegerOp,
        bits: u16,
    },
}

impl Form {
    /// Such a value may be a fixnum, and so no object at all.
    pub fn is_integer(self) -> bool {
        matches!(self, Form::Unsigned | Form::Exact { .. })
    }
}

#[derive(Serialize, Deserialize)]
pub struct SavedObject {
    pub form: Form,
    pub fields: Box<[Source]>,
    /// If it is the caller's: the arguments, and the word there that must be told its address.
    pub loan: Option<(Source, u32)>,
}

/// All that the interpreter needs to go on from one point.
#[derive(Default, Serialize, Deserialize)]
pub struct FrameState {
    /// The nodes that it needs. A pass may replace them.
    #[serde(skip)]
    pub values: Vec<Id>,
    /// Outermost first. All but the last are in the middle of a call.
    pub frames: Vec<SavedFrame>,
    pub objects: Vec<SavedObject>,
    /// The assignments that have been put off: each frame's address, variable and value.
    pub deferred: Box<[(Source, Register, Source)]>,
    /// The result of the last frame's instruction, if that has run.
    pub outcome: Option<Source>,
}

#[derive(Serialize, Deserialize)]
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

#[derive(Serialize, Deserialize)]
pub struct SavedOrigin {
    pub context: Source,
    pub header: Source,
    pub parent: Saved,
    pub block: Saved,
}

/// A parent frame or a block.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Saved {
    /// An earlier frame of the same state, or the block that it passes.
    Inlined(usize),
    Pointer(Source),
    /// The block that the outermost frame was given.
    Given,
}
