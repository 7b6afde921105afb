//! The places in memory that the IR reads and writes, and which of them can overlap.

use lazuli_interp::abi::{self, Register, Sym, array, string};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Width {
    I8,
    I32,
    I64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Field {
    /// In an object or in its overflow cell, at this offset.
    Ivar(Sym, i32),
    /// The pointer to an object's overflow cell.
    Overflow(i32),
    ArrayLength,
    ArrayCapacity,
    ArrayStart,
    /// At a tagged index.
    Element,
    StringLength,
    StringStart,
    /// At an index that is a word.
    Byte,
    /// Of a frame that is in memory.
    Local(Register),
    /// Where a frame is now.
    Forward,
    Global,
    /// What never changes once it can be read.
    Fixed(Width, i32),
    /// What no pass follows. It overlaps no other field that has been read.
    Raw(Width, i32),
}

impl Field {
    pub fn region(self) -> Region {
        match self {
            Field::Ivar(name, _) => Region::Ivar(name),
            Field::Overflow(_) => Region::Shape,
            Field::ArrayLength => Region::ArrayLength,
            Field::ArrayCapacity | Field::ArrayStart => Region::ArrayStorage,
            Field::Element => Region::Element,
            Field::StringLength | Field::StringStart => Region::String,
            Field::Local(register) => Region::Local(register),
            Field::Forward => Region::Forward,
            Field::Global => Region::Global,
            Field::Fixed(..) => Region::Fixed,
            Field::Byte | Field::Raw(..) => Region::Untracked,
        }
    }

    pub fn is_indexed(self) -> bool {
        matches!(self, Field::Element | Field::Byte)
    }

    /// Its width and its offset.
    pub fn layout(self) -> (Width, i32) {
        match self {
            Field::Ivar(_, offset) | Field::Overflow(offset) => (Width::I64, offset),
            Field::ArrayLength => (Width::I32, array::LEN_OFFSET),
            Field::ArrayCapacity => (Width::I32, array::CAPACITY_OFFSET),
            Field::ArrayStart => (Width::I64, array::START_OFFSET),
            // Four times a tagged index is this far past the element.
            Field::Element => (Width::I64, -4),
            Field::StringLength => (Width::I64, string::LEN_OFFSET),
            Field::StringStart => (Width::I64, string::START_OFFSET),
            Field::Byte => (Width::I8, 0),
            Field::Local(register) => (Width::I64, abi::frame::register_offset(register)),
            Field::Forward => (Width::I64, abi::frame::FORWARD),
            Field::Global => (Width::I64, abi::GLOBAL_VALUE),
            Field::Fixed(width, offset) | Field::Raw(width, offset) => (width, offset),
        }
    }
}

/// Parts of memory that cannot overlap. A store changes only what was read from its own part.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Region {
    /// Never written, or not memory at all.
    Fixed,
    Untracked,
    Class,
    /// A plain object's shape and frozen bit.
    Shape,
    /// The flags in the header of any other cell.
    Flags,
    Ivar(Sym),
    Element,
    ArrayLength,
    ArrayStorage,
    String,
    Local(Register),
    Forward,
    Global,
}

bitflags::bitflags! {
    /// What a call may write: of variables, all or none.
    #[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
    pub struct Regions: u16 {
        const CLASS = 1;
        const SHAPE = 1 << 1;
        const FLAGS = 1 << 2;
        const IVARS = 1 << 3;
        const ELEMENTS = 1 << 4;
        const ARRAY_LENGTH = 1 << 5;
        const ARRAY_STORAGE = 1 << 6;
        const STRING = 1 << 7;
        const LOCALS = 1 << 8;
        const FORWARD = 1 << 9;
        const GLOBALS = 1 << 10;
    }
}

impl From<Region> for Regions {
    fn from(region: Region) -> Regions {
        match region {
            Region::Fixed | Region::Untracked => Regions::empty(),
            Region::Class => Regions::CLASS,
            Region::Shape => Regions::SHAPE,
            Region::Flags => Regions::FLAGS,
            Region::Ivar(_) => Regions::IVARS,
            Region::Element => Regions::ELEMENTS,
            Region::ArrayLength => Regions::ARRAY_LENGTH,
            Region::ArrayStorage => Regions::ARRAY_STORAGE,
            Region::String => Regions::STRING,
            Region::Local(_) => Regions::LOCALS,
            Region::Forward => Regions::FORWARD,
            Region::Global => Regions::GLOBALS,
        }
    }
}
