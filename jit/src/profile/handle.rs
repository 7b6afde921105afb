//! A cell as a compiler thread may hold it: it shows only the parts that never change.

use std::hash::{Hash, Hasher};

use lazuli_interp::abi::{
    self, Body, Builtin, CallInfo, ClassData, CodeData, Cx, FrameUse, Gc, MethodEntry, Sym, Value, Visibility,
};

pub struct Handle<T>(Gc<T>);

pub type Code = Handle<CodeData>;
pub type Method = Handle<MethodEntry>;
pub type Class = Handle<ClassData>;

// SAFETY: only the VM's thread can open one, and its methods read nothing that is written once a job can have it.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> PartialEq for Handle<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value() == other.value()
    }
}

impl<T> Eq for Handle<T> {}

impl<T> Hash for Handle<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.value().hash(state);
    }
}

impl<T> From<Handle<T>> for Value {
    fn from(handle: Handle<T>) -> Value {
        handle.value()
    }
}

impl<T> Handle<T> {
    /// For a cell that another, which the job has, keeps alive.
    pub(super) fn new(cell: Gc<T>) -> Handle<T> {
        Handle(cell)
    }

    /// Only the VM's thread has the context.
    pub fn open(self, _: &Cx) -> Gc<T> {
        self.0
    }

    pub fn value(self) -> Value {
        self.0.value()
    }
}

impl Code {
    pub fn body<'a>(self) -> &'a Body {
        &self.0.get().body
    }

    pub fn parent(self) -> Option<Code> {
        self.0.parent.map(Handle)
    }

    pub fn keywords<'a>(self) -> &'a [Sym] {
        &self.0.get().keywords
    }

    pub fn call_at<'a>(self, pc: u32) -> Option<&'a CallInfo> {
        self.body().call_at(pc)
    }

    /// How many scopes out its method, class body or file is.
    pub fn depth(self) -> usize {
        self.0.enclosing().count() - 1
    }
}

impl Class {
    pub fn index(self) -> u32 {
        self.0.index
    }
}

#[derive(Clone, Copy)]
pub enum MethodBody {
    Code(Code),
    /// From `define_method`, with the address of the frame that its block was written in.
    Proc {
        code: Code,
        parent: Option<usize>,
    },
    Builtin(&'static Builtin),
    Reader(Sym),
    Writer(Sym),
    Other,
}

/// A method that a lookup has found has its final body.
impl Method {
    pub fn body(self) -> MethodBody {
        let callee = self.0.callee();
        match (self.0.body(), callee.code) {
            (abi::MethodBody::Code(code), _) => MethodBody::Code(Handle(code)),
            (abi::MethodBody::Proc(_), Some(code)) => {
                MethodBody::Proc { code: Handle(code), parent: callee.parent.map(|parent| parent.address()) }
            }
            (abi::MethodBody::Builtin(builtin), _) => MethodBody::Builtin(builtin),
            (abi::MethodBody::Reader(name), _) => MethodBody::Reader(name),
            (abi::MethodBody::Writer(name), _) => MethodBody::Writer(name),
            _ => MethodBody::Other,
        }
    }

    pub fn code(self) -> Option<Code> {
        self.0.callee().code.map(Handle)
    }

    pub fn frame_header(self) -> u64 {
        self.0.callee().frame_header
    }

    pub fn builtin(self) -> Option<&'static Builtin> {
        self.0.builtin()
    }

    pub fn is_builtin(self) -> bool {
        self.0.is_builtin()
    }

    pub fn visibility(self) -> Visibility {
        self.0.visibility
    }

    pub fn original_name(self) -> Sym {
        self.0.original_name
    }

    pub fn frame_use(self) -> FrameUse {
        self.0.frame_use.get()
    }
}

/// For `#[serde(with)]`: what an exit table names, as the word that it is. Such a table never leaves its process.
pub mod as_bits {
    use lazuli_interp::abi::{ClassKey, Gc, Layout, Value};
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::Handle;

    pub trait Bits: Copy {
        fn to_bits(self) -> u64;

        /// # Safety
        /// `bits` must come from `to_bits`, of something that is still alive.
        unsafe fn with_bits(bits: u64) -> Self;
    }

    macro_rules! bits {
        ($($name:ty: $word:ty),*) => {$(
            impl Bits for $name {
                fn to_bits(self) -> u64 {
                    self.bits().into()
                }

                unsafe fn with_bits(bits: u64) -> Self {
                    // SAFETY: the caller's promise.
                    unsafe { std::mem::transmute::<$word, $name>(bits as $word) }
                }
            }
        )*};
    }
    bits!(Value: u64, ClassKey: u32, Layout: u32);

    pub fn serialize<T: Bits, S: Serializer>(item: &T, out: S) -> Result<S::Ok, S::Error> {
        item.to_bits().serialize(out)
    }

    pub fn deserialize<'a, T: Bits, D: Deserializer<'a>>(input: D) -> Result<T, D::Error> {
        // SAFETY: only a unit's own exit table is read, and that unit refers to all that the table names.
        u64::deserialize(input).map(|bits| unsafe { T::with_bits(bits) })
    }

    impl<T> Serialize for Handle<T> {
        fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
            serialize(&self.value(), out)
        }
    }

    impl<'a, T> Deserialize<'a> for Handle<T> {
        fn deserialize<D: Deserializer<'a>>(input: D) -> Result<Self, D::Error> {
            // SAFETY: as for any value, and this one was written from such a handle.
            deserialize(input).map(|cell: Value| Handle(unsafe { std::mem::transmute::<Value, Gc<T>>(cell) }))
        }
    }
}
