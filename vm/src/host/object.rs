//! The cells that hold the host's data, and who may drop that data when.
//!
//! The data lives outside the cell, which can therefore outlive it. Its destructor is the host's code, so it never runs
//! during a collection: the data of dead cells waits until the host has control again.

use std::any::TypeId;
use std::cell::{Cell, RefCell};
use std::ptr::NonNull;

use lazuli_interp::{Class, Cx, Gc, Native, Survivors, Trace, Value as Raw};
use rustc_hash::FxHashMap;

use crate::vm::State;
use crate::{Error, ErrorKind, HostClass, Result, Tracer, Vm};

pub(crate) trait Content: Send + 'static {
    fn report(&self, _: &mut Tracer) {}

    /// With what it owns.
    fn bytes(&self) -> usize {
        size_of_val(self)
    }
}

impl<T: HostClass> Content for T {
    fn report(&self, tracer: &mut Tracer) {
        self.trace(tracer);
    }

    #[inline]
    fn bytes(&self) -> usize {
        // So that a sum over all objects cannot overflow.
        size_of::<T>() + self.owned_bytes().min(1 << 40)
    }
}

/// Data that scripts never see, such as a closure.
pub(crate) struct Opaque<T>(pub T);

impl<T: Send + 'static> Content for Opaque<T> {}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tenure {
    /// `initialize` has not run.
    Vacant,
    Scoped,
    Kept,
    Lent,
    LentReadOnly,
    /// If it is borrowed, the data is still there until that ends.
    Released,
}

/// The host's data as a cell points to it.
#[derive(Clone, Copy)]
pub(crate) struct Pointer(NonNull<dyn Content>, TypeId);

impl Pointer {
    pub(crate) fn to<T: Content>(data: NonNull<T>) -> Pointer {
        Pointer(data, TypeId::of::<T>())
    }
}

#[derive(Trace)]
pub(crate) struct HostObject {
    #[trace(unsafe_skip)]
    data: Cell<Option<Pointer>>,
    #[trace(unsafe_skip)]
    tenure: Cell<Tenure>,
    /// How many shared borrows are open, or -1 for a unique one.
    borrows: Cell<i32>,
    /// The size of the data, if the object owns it. A dead object keeps this, for the collector to take back.
    bytes: Cell<usize>,
    /// What the data reported at the last full collection. All of that is old, so it needs no barrier.
    edges: RefCell<Vec<Raw>>,
}

impl Native for HostObject {
    fn external_bytes(&self) -> usize {
        self.bytes.get()
    }
}

impl HostObject {
    pub(crate) fn vacant() -> HostObject {
        HostObject {
            data: None.into(),
            tenure: Tenure::Vacant.into(),
            borrows: 0.into(),
            bytes: 0.into(),
            edges: RefCell::default(),
        }
    }

    pub(crate) fn is_borrowed(&self) -> bool {
        self.borrows.get() != 0
    }

    /// Whether it holds a `T`, or nothing.
    #[inline]
    pub(crate) fn may_hold<T: Content>(&self) -> bool {
        self.data.get().is_none_or(|it| it.1 == TypeId::of::<T>())
    }

    pub(crate) fn keep(&self) {
        if self.tenure.get() == Tenure::Scoped {
            self.tenure.set(Tenure::Kept);
        }
    }

    /// # Safety
    /// The data must stay valid until `end_loan`, which must come when it is not borrowed.
    pub(crate) unsafe fn lend(&self, data: Pointer, tenure: Tenure) {
        self.data.set(Some(data));
        self.tenure.set(tenure);
    }

    pub(crate) fn end_loan(&self) {
        self.data.set(None);
        self.tenure.set(Tenure::Released);
    }

    /// For an object that owns its data. It gives none while that is borrowed.
    fn release(&self) -> Option<Box<dyn Content>> {
        self.tenure.set(Tenure::Released);
        self.edges.take();
        let Pointer(data, _) = if self.is_borrowed() { None } else { self.data.take() }?;
        // SAFETY: `Vm::fill` leaked this box, and nothing else refers to it now.
        Some(unsafe { Box::from_raw(data.as_ptr()) })
    }
}

/// Ends a borrow, on a panic too.
struct Borrow<'a>(&'a HostObject, &'a Objects);

impl Drop for Borrow<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.borrows.update(|count| (count - 1).max(0));
        if self.0.tenure.get() == Tenure::Released {
            self.1.dead.borrow_mut().extend(self.0.release());
        }
    }
}

#[derive(Default)]
pub(crate) struct Objects {
    /// Those that own data, with their serials, oldest first. It does not keep them alive.
    owners: RefCell<Vec<(u64, Gc<HostObject>)>>,
    /// The serial up to which they have survived a collection.
    old_until: Cell<u64>,
    dead: RefCell<Vec<Box<dyn Content>>>,
    pub classes: RefCell<FxHashMap<TypeId, Class>>,
}

impl Objects {
    /// Newest first, which is the order that the result is dropped in.
    fn take(&self, since: u64, is_wanted: impl Fn(Gc<HostObject>) -> bool) -> Vec<Box<dyn Content>> {
        let mut owners = self.owners.borrow_mut();
        let first = owners.partition_point(|it| it.0 < since);
        let mut taken: Vec<_> =
            owners.extract_if(first.., |it| is_wanted(it.1)).flat_map(|it| it.1.release()).collect();
        taken.reverse();
        taken
    }

    pub(crate) fn take_since(&self, serial: u64) -> Vec<Box<dyn Content>> {
        let mut taken = self.dead.take();
        taken.extend(self.take(serial, |object| {
            let is_scoped = object.tenure.get() == Tenure::Scoped;
            if is_scoped {
                object.bytes.set(0);
            }
            is_scoped
        }));
        taken
    }

    pub(crate) fn take_all(&self) -> Vec<Box<dyn Content>> {
        let mut taken = self.dead.take();
        taken.extend(self.take(0, |_| true));
        taken
    }

    #[inline]
    pub(crate) fn drop_dead(&self) {
        if !self.dead.borrow().is_empty() {
            drop(self.dead.take());
        }
    }

    pub(crate) fn trace(&self, tracer: &mut lazuli_interp::Tracer, state: &State) {
        self.classes.borrow().values().for_each(|class| class.trace(tracer));
        if !tracer.is_full() {
            return;
        }
        for (_, object) in self.owners.borrow().iter() {
            let mut edges = object.edges.borrow_mut();
            edges.clear();
            // What is not reported is a root, so it is safe to pass over data that is being changed.
            if let Some(Pointer(data, _)) = object.data.get().filter(|_| object.borrows.get() >= 0) {
                // SAFETY: the object owns the data, and there is no unique borrow.
                state.shield.run(|| unsafe { data.as_ref() }.report(&mut Tracer { vm: state.id, edges: &mut edges }));
            }
        }
    }

    pub(crate) fn forget_dead(&self, survivors: &Survivors) {
        let since = if survivors.is_full() { 0 } else { self.old_until.get() };
        let dead = self.take(since, |object| !object.value().survives(survivors));
        self.dead.borrow_mut().extend(dead);
        self.owners.borrow().last().inspect(|newest| self.old_until.set(newest.0));
    }
}

impl Vm {
    /// Gives a vacant object its data.
    pub(crate) fn fill<T: Content>(&self, object: Gc<HostObject>, data: T, tenure: Tenure) -> Result<()> {
        if object.tenure.get() != Tenure::Vacant {
            return Err(Error::new(
                "TypeError",
                format!("already initialized {}", self.cx().type_name(object.value())),
            ));
        }
        let state = self.state();
        let bytes = data.bytes();
        self.cx().heap.note_external(bytes);
        object.data.set(Some(Pointer::to(Box::leak(Box::new(data)).into())));
        object.tenure.set(tenure);
        object.bytes.set(bytes);
        state.objects.owners.borrow_mut().push((state.next_serial(), object));
        Ok(())
    }

    pub(crate) fn new_opaque<T: Send + 'static>(&self, cx: &Cx, data: T) -> Gc<HostObject> {
        let object = cx.new_internal(HostObject::vacant());
        self.fill(object, Opaque(data), Tenure::Kept).expect("the object is new");
        object
    }

    #[inline]
    fn open<T: Content>(&self, object: Gc<HostObject>, is_unique: bool) -> Result<(NonNull<T>, Borrow<'_>)> {
        let (tenure, borrows) = (object.tenure.get(), object.borrows.get());
        let is_free = if is_unique { borrows == 0 && tenure != Tenure::LentReadOnly } else { borrows >= 0 };
        match object.data.get() {
            Some(Pointer(data, id)) if id == TypeId::of::<T>() && is_free && tenure != Tenure::Released => {
                object.borrows.set(if is_unique { -1 } else { borrows + 1 });
                Ok((data.cast(), Borrow(object.get(), &self.state().objects)))
            }
            _ => Err(self.refusal(object)),
        }
    }

    #[cold]
    fn refusal(&self, object: Gc<HostObject>) -> Error {
        let name = self.cx().type_name(object.value());
        match object.tenure.get() {
            Tenure::Released => Error::of_kind(ErrorKind::Stale, format!("this {name} was released by the host")),
            Tenure::Vacant => Error::new("TypeError", format!("uninitialized {name}")),
            Tenure::LentReadOnly => Error::new("FrozenError", format!("can't modify a {name} that is lent read-only")),
            _ => Error::new("RuntimeError", format!("this {name} is in use by another of its methods")),
        }
    }

    /// The object must be on the VM's stack, or in a kept handle.
    #[inline]
    pub(crate) fn borrow<T: Content, R>(&self, object: Gc<HostObject>, work: impl FnOnce(&T) -> R) -> Result<R> {
        let (data, _borrow) = self.open::<T>(object, false)?;
        // SAFETY: the type matches, there is no unique borrow, and borrowed data is neither dropped nor taken back.
        let data = unsafe { data.as_ref() };
        let result = work(data);
        self.note_size(object, data.bytes());
        Ok(result)
    }

    #[inline]
    pub(crate) fn borrow_mut<T: Content, R>(
        &self,
        object: Gc<HostObject>,
        work: impl FnOnce(&mut T) -> R,
    ) -> Result<R> {
        let (mut data, _borrow) = self.open::<T>(object, true)?;
        // SAFETY: as in `borrow`, and this borrow is the only one.
        let data = unsafe { data.as_mut() };
        let result = work(data);
        self.note_size(object, data.bytes());
        Ok(result)
    }

    /// What is lent stays the host's.
    #[inline]
    fn note_size(&self, object: Gc<HostObject>, bytes: usize) {
        if bytes != object.bytes.get() && matches!(object.tenure.get(), Tenure::Scoped | Tenure::Kept) {
            let before = object.bytes.replace(bytes);
            self.cx().heap.release_external(before.saturating_sub(bytes));
            self.cx().heap.note_external(bytes.saturating_sub(before));
        }
    }
}
