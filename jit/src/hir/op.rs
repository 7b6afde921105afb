//! The operations, and what a pass may assume of each.

use lazuli_interp::abi::{ClassKey, Kind, Layout};

use super::{Field, Region};

/// On tagged Integers. A shift's count is a word, from 0 to 63.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, serde::Serialize, serde::Deserialize)]
pub enum IntegerOp {
    Add,
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
}

impl IntegerOp {
    pub fn may_overflow(self) -> bool {
        matches!(self, IntegerOp::Add | IntegerOp::Subtract | IntegerOp::Multiply | IntegerOp::ShiftLeft)
    }

    pub fn apply(self, x: i64, y: i64) -> i128 {
        let (x, y) = (i128::from(x), i128::from(y));
        match self {
            IntegerOp::Add => x + y,
            IntegerOp::Subtract => x - y,
            IntegerOp::Multiply => x * y,
            IntegerOp::And => x & y,
            IntegerOp::Or => x | y,
            IntegerOp::Xor => x ^ y,
            IntegerOp::ShiftLeft => x << y.clamp(0, 63),
            IntegerOp::ShiftRight => x >> y.clamp(0, 63),
        }
    }

    /// None if the result does not fit.
    pub fn apply_wide(self, x: i128, y: i128) -> Option<i128> {
        match self {
            IntegerOp::Add => x.checked_add(y),
            IntegerOp::Subtract => x.checked_sub(y),
            IntegerOp::Multiply => x.checked_mul(y),
            IntegerOp::And => Some(x & y),
            IntegerOp::Or => Some(x | y),
            IntegerOp::Xor => Some(x ^ y),
            IntegerOp::ShiftLeft => x.checked_mul(2_i128.checked_pow(y.try_into().ok()?)?),
            IntegerOp::ShiftRight => x.checked_shr(y.try_into().ok()?),
        }
    }
}

/// On words or on unboxed Floats.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    /// For words, the dividend is not negative and the divisor is positive.
    Divide,
    /// Rounds toward minus infinity. The divisor is positive.
    FloorDivide,
    And,
    Or,
    Xor,
    Min,
    /// It takes the count modulo 64. From here on, the operands are unsigned words.
    ShiftLeft,
    ShiftRight,
    /// The upper half of the product.
    MultiplyHigh,
    /// The divisor is not zero.
    UnsignedDivide,
    UnsignedRemainder,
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
pub enum Op {
    /// In no block: it is made where it is used. So are the next three.
    Constant(u64),
    /// An argument of the function, by position.
    Argument(u8),
    /// An address in the activation's own area, which starts with its record.
    Area(u32),
    /// The address of the buffer for outgoing arguments.
    Outgoing,
    /// A parameter of a block.
    Phi,
    /// An object that has not been allocated. Only the frontend has such nodes.
    Virtual,

    /// For one of the kinds in `types` other than a cell, or for nil and false together.
    IsKind(u8),
    /// A Float may be one.
    IsCell,
    /// Of a cell. While no instance of a class has a singleton class, none can stop being one: the answer is stable.
    HasClass {
        key: ClassKey,
        is_stable: bool,
    },
    /// How a cell is laid out, whatever its class.
    HasLayoutKind(Kind),
    /// Of a cell: that it is a plain object of this shape, with its frozen bit.
    HasShape(Layout),
    /// In the header of a cell that is not a plain object.
    LacksFlags(u32),
    CompareIntegers(Relation),
    /// On two words, two unboxed Floats, or any two values by identity.
    Compare(Relation),
    Overflows(IntegerOp),
    /// Of a call's result: that nothing was thrown, and that this code is still valid.
    Returned,
    Not,
    Select,

    /// With an exit, which is taken if the result does not fit. With none, it is known to.
    Integer(IntegerOp),
    /// On two Integers of a few words, with a result of any size. A shift's count is tagged, and not negative.
    ExactInteger(IntegerOp),
    /// The Integer for an unsigned word.
    BoxUnsigned,
    /// Of an Integer that is not the least.
    Abs,
    /// The Integer for a word that fits.
    Tag,
    Untag,
    /// On words or on floats, by the result's representation.
    Binary(Arithmetic),
    /// From a dividend, a positive divisor and their `FloorDivide`.
    Remainder,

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

    /// From its holder, and for an element or a byte from the start of the storage and an index.
    Get(Field),
    /// The value comes last.
    Set(Field),
    /// Of a plain object that has the first.
    SetShape {
        from: Layout,
        to: Layout,
    },
    /// From an owner and the value that it was given.
    Barrier,
    /// A zeroed cell of a size class, with this state in its header.
    Allocate {
        key: ClassKey,
        state: u32,
        size_class: u8,
    },
    /// Sets up one of `Graph::reservations`, if it came to be used.
    Prepare(u32),

    /// Writes its inputs to the buffer for outgoing arguments, and gives that buffer's address.
    Arguments,
    /// One of `Graph::calls`.
    Call(u32),

    /// Exits unless its argument is true.
    Guard,
    /// A guard on the answer of a call that has had its effect if that is true. So it cannot be made to fail.
    Confirm,
    /// Does nothing. It stands before a loop, with the exit that guards which are moved out of that loop take.
    LoopEntry,
    /// Collects if that is due, and exits if anything else needs attention. Quick code spends so much fuel here.
    Poll(u32),
    /// Adds an amount to the counter at an address.
    Count(usize, u32),
    /// Adds one, but only in code that may be promoted.
    Profile(usize),
}

impl Op {
    /// Whether it is in no block, and made where it is used.
    pub fn floats(self) -> bool {
        matches!(self, Op::Constant(_) | Op::Argument(_) | Op::Area(_) | Op::Outgoing)
    }

    /// Whether it stays when nothing uses its result. So does any node that has an exit.
    pub fn has_effect(self) -> bool {
        matches!(
            self,
            Op::Set(_)
                | Op::SetShape { .. }
                | Op::Prepare(_)
                | Op::Barrier
                | Op::Call(_)
                | Op::Count(..)
                | Op::Profile(_)
        )
    }

    /// If its result follows from its inputs and from one region of memory, that region.
    pub fn reads(self) -> Option<Region> {
        match self {
            Op::Get(field) => Some(field.region()).filter(|&region| region != Region::Untracked),
            Op::HasClass { is_stable: false, .. } => Some(Region::Class),
            Op::HasShape(_) => Some(Region::Shape),
            Op::LacksFlags(_) => Some(Region::Flags),
            Op::IsKind(_) | Op::IsCell | Op::HasClass { .. } | Op::HasLayoutKind(_) => Some(Region::Fixed),
            Op::CompareIntegers(_) | Op::Compare(_) | Op::Overflows(_) | Op::Not | Op::Select => Some(Region::Fixed),
            Op::Integer(_) | Op::Abs | Op::Tag | Op::Untag | Op::Binary(_) | Op::Remainder => Some(Region::Fixed),
            Op::FloatFunction(_) | Op::WordToFloat | Op::FloatToWord => Some(Region::Fixed),
            Op::BoxFloat | Op::UnboxFloat => Some(Region::Fixed),
            _ => None,
        }
    }

    /// Whether it tests what its one input is, as opposed to how large.
    pub fn tests_type(self) -> bool {
        matches!(
            self,
            Op::IsKind(_)
                | Op::IsCell
                | Op::HasClass { .. }
                | Op::HasLayoutKind(_)
                | Op::HasShape(_)
                | Op::LacksFlags(_)
        )
    }
}
