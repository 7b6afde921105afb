//! Rust values on the collected heap.

use std::any::TypeId;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{HashMap, VecDeque};
use std::ptr::NonNull;

use lazuli_gc::Tracer;

use super::{ClassKey, Header, Kind};
use crate::{Class, Cx, Sym, Value};

/// Reports every cell that a value refers to. Derive it.
///
/// # Safety
/// A cell or a Symbol that `trace` leaves out is freed under the value, unless something else keeps it or the value
/// forgets it first. `trace` runs on a marking thread while the VM is stopped, perhaps on two at once, so what it writes
/// must be its own to write. A field with `#[trace(unsafe_skip)]` is under the same promise.
pub unsafe trait Trace {
    fn trace(&self, tracer: &mut Tracer);
}

/// A Rust type that can live in a cell. Its destructor runs during a collection, and must not touch other cells.
pub trait Native: Trace + 'static {
    const KIND: Kind = Kind::Native;

    /// About how much memory its destructor would free. Tell `Heap::note_external` as it grows.
    fn external_bytes(&self) -> usize {
        0
    }
}

pub(super) struct Behaviour {
    type_id: TypeId,
    pub(super) trace: unsafe fn(*mut u8, &mut Tracer),
    pub(super) drop: unsafe fn(*mut u8),
    pub(super) external_bytes: unsafe fn(*mut u8) -> usize,
}

#[repr(C)]
pub(super) struct NativeCell<T> {
    header: Header,
    pub(super) behaviour: &'static Behaviour,
    data: T,
}

pub const NATIVE_DATA_OFFSET: usize = 16;

impl<T: Native> NativeCell<T> {
    const BEHAVIOUR: Behaviour = Behaviour {
        type_id: TypeId::of::<T>(),
        // SAFETY: only cells that hold a `T` point to this table.
        trace: |cell, tracer| unsafe { (*cell.cast::<Self>()).data.trace(tracer) },
        // SAFETY: as above; the collector calls it once, for a dead cell.
        drop: |cell| unsafe { (&raw mut (*cell.cast::<Self>()).data).drop_in_place() },
        // SAFETY: as for `trace`.
        external_bytes: |cell| unsafe { (*cell.cast::<Self>()).data.external_bytes() },
    };
}

/// A handle to a `T` on the collected heap.
#[repr(transparent)]
pub struct Gc<T>(NonNull<NativeCell<T>>);

impl<T> Gc<T> {
    #[inline]
    pub fn value(self) -> Value {
        // SAFETY: the handle points to a live cell.
        unsafe { Value::from_bits(self.0.as_ptr() as u64) }
    }

    #[inline]
    pub(crate) fn header(self) -> &'static Header {
        // SAFETY: as in `value`.
        unsafe { &*self.0.as_ptr().cast() }
    }

    /// Like `Deref`, but not tied to this copy of the handle. The reference keeps the cell alive.
    #[inline]
    pub fn get<'a>(self) -> &'a T {
        // SAFETY: an interior pointer on the stack is a root.
        unsafe { &(*self.0.as_ptr()).data }
    }

    /// For filling in a cell that nothing has a reference into yet.
    pub(crate) fn as_ptr(self) -> *mut T {
        // SAFETY: the handle points to a live cell.
        unsafe { &raw mut (*self.0.as_ptr()).data }
    }

    /// The write barrier, for a write through a `Cell`.
    #[inline]
    pub fn touch(self) {
        self.header().remember();
    }

    /// # Safety
    /// `value` must be a cell that holds a `T`.
    #[inline]
    pub unsafe fn from_value(value: Value) -> Gc<T> {
        // SAFETY: a cell is not null.
        Gc(unsafe { NonNull::new_unchecked(value.bits() as *mut _) })
    }
}

/// For each `Cell` field of a native type, a getter of the same name and a setter that runs the write barrier.
macro_rules! accessors {
    ($data:ty { $($field:ident, $visibility:vis $setter:ident: $kind:ty;)* }) => {
        impl $data {$(
            #[inline]
            pub fn $field(&self) -> $kind {
                self.$field.get()
            }
        )*}

        impl $crate::Gc<$data> {$(
            #[inline]
            $visibility fn $setter(self, $field: $kind) {
                self.touch();
                self.$field.set($field);
            }
        )*}
    };
}
pub(crate) use accessors;

impl Value {
    #[inline]
    pub fn downcast<T: Native>(self) -> Option<Gc<T>> {
        if self.kind() != T::KIND {
            return None;
        }
        // SAFETY: every cell of a native kind starts like a `NativeCell`; a kind of its own has just one type.
        unsafe {
            let is_same = T::KIND != Kind::Native
                || (*(self.bits() as *const NativeCell<()>)).behaviour.type_id == TypeId::of::<T>();
            is_same.then(|| Gc::from_value(self))
        }
    }
}

impl Cx {
    /// An instance of `class` that holds `data`.
    #[inline]
    pub fn new_native<T: Native>(&self, class: Class, data: T) -> Gc<T> {
        self.new_keyed(ClassKey::new(class.index, T::KIND), data)
    }

    /// A cell for the VM's own use, which must not reach Ruby code.
    #[inline]
    pub fn new_internal<T: Native>(&self, data: T) -> Gc<T> {
        self.new_keyed(ClassKey::internal(T::KIND), data)
    }

    #[inline]
    pub(crate) fn new_keyed<T: Native>(&self, key: ClassKey, data: T) -> Gc<T> {
        let made = self.new_undropped(key, 0, data);
        if std::mem::needs_drop::<T>() {
            self.roots.drop_when_dead(made.value());
        }
        made
    }

    /// A cell whose destructor never runs, unless the caller asks for that.
    #[inline]
    pub(super) fn new_undropped<T: Native>(&self, key: ClassKey, state: u32, data: T) -> Gc<T> {
        const { assert!(align_of::<T>() <= 8) };
        let value = self.new_cell(key, state, size_of::<NativeCell<T>>());
        let cell = value.bits() as *mut NativeCell<T>;
        // SAFETY: the cell is fresh, and large enough.
        unsafe {
            (&raw mut (*cell).behaviour).write(&NativeCell::<T>::BEHAVIOUR);
            (&raw mut (*cell).data).write(data);
            Gc::from_value(value)
        }
    }
}

impl<T> std::ops::Deref for Gc<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.get()
    }
}

impl<T> Clone for Gc<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Gc<T> {}

impl<T> PartialEq for Gc<T> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Gc<T> {}

impl<T> std::hash::Hash for Gc<T> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T> std::fmt::Debug for Gc<T> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.value().fmt(out)
    }
}

impl<T> From<Gc<T>> for Value {
    fn from(handle: Gc<T>) -> Value {
        handle.value()
    }
}

// SAFETY: it reports every cell that it keeps.
unsafe impl Trace for Value {
    #[inline]
    fn trace(&self, tracer: &mut Tracer) {
        tracer.word(self.bits());
    }
}

// SAFETY: it reports every cell that it keeps.
unsafe impl Trace for Sym {
    #[inline]
    fn trace(&self, tracer: &mut Tracer) {
        tracer.token(self.value().bits());
    }
}

/// Keeps the class alive.
// SAFETY: it reports every cell that it keeps.
unsafe impl Trace for ClassKey {
    #[inline]
    fn trace(&self, tracer: &mut Tracer) {
        if self.class_index() != 0 {
            tracer.index(self.class_index());
        }
    }
}

// SAFETY: it reports every cell that it keeps.
unsafe impl<T> Trace for Gc<T> {
    #[inline]
    fn trace(&self, tracer: &mut Tracer) {
        self.value().trace(tracer);
    }
}

macro_rules! trace_nothing {
    ($($plain:ty),*) => {$(
        // SAFETY: these hold no cells.
        unsafe impl Trace for $plain {
            fn trace(&self, _: &mut Tracer) {}
        }
    )*};
}
trace_nothing!((), bool, u8, u16, u32, u64, usize, i32, i64, f64, String, &'static str, lazuli_text::Encoding);

macro_rules! trace_items {
    ($($collection:ty),*) => {$(
        // SAFETY: it reports every cell that it keeps.
        unsafe impl<T: Trace> Trace for $collection {
            fn trace(&self, tracer: &mut Tracer) {
                self.iter().for_each(|item| item.trace(tracer));
            }
        }
    )*};
}
trace_items!(Option<T>, [T], Vec<T>, VecDeque<T>, smallvec::SmallVec<[T; 2]>);

macro_rules! trace_pairs {
    ($($map:ident)::+) => {
        // SAFETY: it reports every cell that it keeps.
        unsafe impl<K: Trace, V: Trace, S> Trace for $($map)::+<K, V, S> {
            fn trace(&self, tracer: &mut Tracer) {
                for (key, value) in self {
                    key.trace(tracer);
                    value.trace(tracer);
                }
            }
        }
    };
}
trace_pairs!(HashMap);
trace_pairs!(indexmap::IndexMap);

// SAFETY: it reports every cell that it keeps.
unsafe impl<T: Trace + ?Sized> Trace for Box<T> {
    fn trace(&self, tracer: &mut Tracer) {
        (**self).trace(tracer);
    }
}

// SAFETY: it reports every cell that it keeps.
unsafe impl<A: Trace, B: Trace> Trace for (A, B) {
    fn trace(&self, tracer: &mut Tracer) {
        self.0.trace(tracer);
        self.1.trace(tracer);
    }
}

// SAFETY: it reports every cell that it keeps.
unsafe impl<T: Trace + Copy> Trace for Cell<T> {
    fn trace(&self, tracer: &mut Tracer) {
        self.get().trace(tracer);
    }
}

// SAFETY: it reports every cell that it keeps.
unsafe impl<T: Trace> Trace for RefCell<T> {
    fn trace(&self, tracer: &mut Tracer) {
        // SAFETY: the VM is stopped, so a borrow that is open is not in use. Its flag is not touched,
        // since two marking threads may be here at once.
        unsafe { (*self.as_ptr()).trace(tracer) }
    }
}

// SAFETY: it reports every cell that it keeps.
unsafe impl<T: Trace> Trace for OnceCell<T> {
    fn trace(&self, tracer: &mut Tracer) {
        self.get().inspect(|contents| contents.trace(tracer));
    }
}
