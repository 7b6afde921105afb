//! The inline cache of an instance variable, or of an attribute accessor.

use std::cell::Cell;

use super::seen::Seen;
use crate::model::shape::{Layout, Slot};
use crate::{Cx, Result, Sym, Trace, Tracer, Value};

pub struct IvarCache {
    pub name: Cell<Sym>,
    layout: Cell<Layout>,
    /// The layout after a store.
    next: Cell<Layout>,
    slot: Cell<Slot>,
    /// `Layout::NONE` stands for whatever is not a plain object.
    pub layouts: Seen<Layout>,
}

// SAFETY: it reports all that it holds.
unsafe impl Trace for IvarCache {
    fn trace(&self, tracer: &mut Tracer) {
        self.name.trace(tracer);
        [self.layout.get(), self.next.get()].trace(tracer);
        self.layouts.items.trace(tracer);
    }
}

impl IvarCache {
    pub fn new(name: Sym) -> IvarCache {
        let none = Cell::new(Layout::NONE);
        let (slot, layouts) = (Cell::new(Slot::FIRST), Seen::new(Layout::NONE));
        IvarCache { name: Cell::new(name), layout: none.clone(), next: none, slot, layouts }
    }

    /// Empties it, to serve another variable.
    pub(super) fn rename(&self, name: Sym) {
        self.name.set(name);
        self.layout.set(Layout::NONE);
    }

    #[inline(always)]
    pub fn get(&self, cx: &Cx, target: Value) -> Value {
        match target.as_object() {
            Some(object) if object.layout() == self.layout.get() => object.read(self.slot.get()),
            _ => self.get_slowly(cx, target),
        }
    }

    #[inline(never)]
    fn get_slowly(&self, cx: &Cx, target: Value) -> Value {
        let Some(object) = target.as_object() else {
            self.layouts.note(Layout::NONE);
            return cx.ivar(target, self.name.get()).unwrap_or(Value::NIL);
        };
        self.layouts.note(object.layout());
        let Some(slot) = cx.shapes.find(object.layout(), self.name.get()) else { return Value::NIL };
        self.layout.set(object.layout());
        self.slot.set(slot);
        object.read(slot)
    }

    /// False if the store needs `set_slowly`.
    #[inline(always)]
    pub fn try_set(&self, target: Value, value: Value) -> bool {
        let Some(object) = target.as_object().filter(|object| object.layout() == self.layout.get()) else {
            return false;
        };
        object.set_layout(self.next.get());
        object.write(self.slot.get(), value);
        true
    }

    #[inline(never)]
    pub fn set_slowly(&self, cx: &mut Cx, target: Value, value: Value) -> Result<()> {
        let before = target.as_object().map_or(Layout::NONE, |object| object.layout());
        self.layouts.note(before);
        cx.set_ivar(target, self.name.get(), value)?;
        if let Some(after) = target.as_object().map(|object| object.layout())
            && let Some(slot) = cx.shapes.find(after, self.name.get())
            && (after == before || slot.overflow_index().is_none())
        {
            self.layout.set(before);
            self.next.set(after);
            self.slot.set(slot);
        }
        Ok(())
    }
}
