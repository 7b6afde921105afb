//! The word that starts every cell, and the write barrier.

use std::cell::Cell;

use crate::{Core, Cx, Value};

/// How a cell is laid out and traced.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Hash)]
#[repr(u8)]
pub enum Kind {
    /// Bytes or values that their owner traces. A zeroed cell is one too.
    Buffer,
    /// Not a cell at all.
    Immediate,
    Object,
    /// Values that trace themselves: instance variables that outgrew their object, or long argument lists.
    Slots,
    String,
    Array,
    Hash,
    Float,
    Frame,
    /// A block on the native stack.
    StackBlock,
    // The kinds from here on are a `Gc<T>`.
    Native,
    Bignum,
    Class,
    Proc,
}

/// A class and a representation in 32 bits: what an inline cache compares.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
#[repr(transparent)]
pub struct ClassKey(u32);

impl ClassKey {
    /// Matches no value.
    pub const NONE: ClassKey = ClassKey(0);
    pub const FIXNUM: ClassKey = ClassKey::core(Core::Integer, Kind::Immediate);
    pub const BIGNUM: ClassKey = ClassKey::core(Core::Integer, Kind::Bignum);
    pub const FLOAT: ClassKey = ClassKey::core(Core::Float, Kind::Float);
    pub const SYMBOL: ClassKey = ClassKey::core(Core::Symbol, Kind::Immediate);
    pub const NIL: ClassKey = ClassKey::core(Core::NilClass, Kind::Immediate);
    pub const TRUE: ClassKey = ClassKey::core(Core::TrueClass, Kind::Immediate);
    pub const FALSE: ClassKey = ClassKey::core(Core::FalseClass, Kind::Immediate);
    pub const STRING: ClassKey = ClassKey::core(Core::String, Kind::String);
    pub const ARRAY: ClassKey = ClassKey::core(Core::Array, Kind::Array);
    pub const HASH: ClassKey = ClassKey::core(Core::Hash, Kind::Hash);
    pub const RANGE: ClassKey = ClassKey::core(Core::Range, Kind::Object);
    pub const PROC: ClassKey = ClassKey::core(Core::Proc, Kind::Proc);
    pub const MAX_CLASSES: usize = 1 << 24;

    #[inline]
    pub const fn new(class_index: u32, kind: Kind) -> ClassKey {
        ClassKey(class_index << 8 | kind as u32)
    }

    #[inline]
    pub const fn core(class: Core, kind: Kind) -> ClassKey {
        ClassKey::new(class as u32, kind)
    }

    /// The key of a cell that Ruby code never sees.
    #[inline]
    pub const fn internal(kind: Kind) -> ClassKey {
        ClassKey::core(Core::BasicObject, kind)
    }

    #[inline]
    pub const fn from_bits(bits: u32) -> Option<ClassKey> {
        if bits as u8 <= Kind::Proc as u8 { Some(ClassKey(bits)) } else { None }
    }

    #[inline]
    pub const fn bits(self) -> u32 {
        self.0
    }

    #[inline]
    pub const fn class_index(self) -> u32 {
        self.0 >> 8
    }

    #[inline]
    pub const fn kind(self) -> Kind {
        // SAFETY: the low byte always comes from a `Kind`, in `new`.
        unsafe { std::mem::transmute::<u8, Kind>(self.0 as u8) }
    }
}

/// `state` holds the collector's byte, the frozen bit, and then an object's shape or another kind's flags.
#[repr(C)]
pub struct Header {
    state: Cell<u32>,
    key: Cell<ClassKey>,
}

impl Header {
    pub const KEY_OFFSET: i32 = 4;
    pub const FROZEN: u32 = 1 << 8;
    /// Not for `Kind::Object`: it has an entry in the table of instance variables.
    pub const HAS_IVARS: u32 = 1 << 9;
    /// The contents of a String, Array or Hash are in a buffer.
    pub const OUT_OF_LINE: u32 = 1 << 10;
    /// A String's or an Array's buffer must be copied before a write.
    pub const SHARED: u32 = 1 << 11;
    /// The first flag that each kind may give its own meaning.
    pub const FIRST_OWN_FLAG: u32 = 1 << 12;

    #[inline]
    pub const fn word(key: ClassKey, state: u32) -> u64 {
        (key.0 as u64) << 32 | state as u64
    }

    /// The key and the layout or flags, as one number.
    #[inline]
    pub(super) fn description(&self) -> u64 {
        Header::word(self.key(), self.state.get()) >> 8
    }

    #[inline]
    pub fn key(&self) -> ClassKey {
        self.key.get()
    }

    #[inline]
    pub fn kind(&self) -> Kind {
        self.key().kind()
    }

    pub(crate) fn set_class_index(&self, index: u32) {
        self.key.set(ClassKey::new(index, self.kind()));
    }

    #[inline]
    pub fn has(&self, flags: u32) -> bool {
        self.state.get() & flags != 0
    }

    #[inline]
    pub(crate) fn set(&self, flags: u32, on: bool) {
        self.state.set(if on { self.state.get() | flags } else { self.state.get() & !flags });
    }

    /// An object's shape with its frozen bit, so that one compare guards a store.
    #[inline]
    pub fn layout(&self) -> u32 {
        self.state.get() >> 8
    }

    #[inline]
    pub(crate) fn set_layout(&self, layout: u32) {
        self.state.set(self.state.get() & 0xff | layout << 8);
    }

    /// Has this cell traced again at the next minor collection.
    #[inline]
    pub fn remember(&self) {
        if self.has(lazuli_gc::WATCHED.into()) {
            // SAFETY: only the collector sets that bit, and only on its own cells.
            unsafe { lazuli_gc::remember_owner(self as *const Header as *mut u8) }
        }
    }
}

/// An owner with more values than this is not traced again for one store.
const HUGE_OWNER: usize = 256;

/// Records that `owner` now points to `value`.
#[inline]
pub fn write_barrier(owner: &Header, value: Value) {
    if owner.has(lazuli_gc::WATCHED.into()) && value.header().is_some_and(|it| !it.has(lazuli_gc::OLD.into())) {
        remember_store(owner, value);
    }
}

/// The barrier for an owner that may be too large to trace again.
#[inline]
pub fn keep_until_old(value: Value) {
    if value.is_cell() {
        // SAFETY: a value is a live cell.
        unsafe { lazuli_gc::remember_value(value.bits() as *mut u8) }
    }
}

#[inline(never)]
fn remember_store(owner: &Header, young: Value) {
    // SAFETY: a watched header starts a live cell.
    let whole = unsafe { Value::from_bits(owner as *const Header as u64) };
    let size = whole.as_array().map(super::Array::len).or(whole.as_hash().map(super::Hash::len));
    if size.is_some_and(|size| size > HUGE_OWNER) {
        keep_until_old(young);
    } else {
        owner.remember();
    }
}

impl Cx {
    /// A zeroed cell with its header written.
    #[inline]
    pub(crate) fn new_cell(&self, key: ClassKey, state: u32, bytes: usize) -> Value {
        let cell = self.heap.allocate(bytes);
        // SAFETY: the cell is fresh and at least two words long.
        unsafe {
            cell.cast::<u64>().write(Header::word(key, state));
            Value::from_bits(cell as u64)
        }
    }

    /// A buffer with room for at least `bytes`: the cell, where its contents start, and their real size.
    #[inline]
    pub(crate) fn new_buffer(&self, bytes: usize) -> (Value, *mut u8, usize) {
        let cell = self.new_cell(ClassKey::internal(Kind::Buffer), 0, bytes + 8);
        (cell, (cell.bits() + 8) as *mut u8, lazuli_gc::rounded_size(bytes + 8) - 8)
    }
}

/// Declares a typed handle to one kind of cell, whose fields are all `Cell`s.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident, $layout:ty, $kind:ident, $downcast:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq)]
        #[repr(transparent)]
        pub struct $name(Value);

        impl $name {
            #[inline]
            pub fn value(self) -> Value {
                self.0
            }

            #[inline]
            fn cell(self) -> &'static $layout {
                // SAFETY: a handle is made only from a live cell of this kind.
                unsafe { &*(self.0.bits() as *const $layout) }
            }
        }

        impl Value {
            #[inline]
            pub fn $downcast(self) -> Option<$name> {
                (self.kind() == $crate::heap::Kind::$kind).then_some($name(self))
            }
        }

        impl From<$name> for Value {
            #[inline]
            fn from(handle: $name) -> Value {
                handle.0
            }
        }

        // SAFETY: it reports its one cell.
        unsafe impl $crate::Trace for $name {
            fn trace(&self, tracer: &mut $crate::Tracer) {
                tracer.word(self.0.bits());
            }
        }
    };
}
pub(crate) use handle;
