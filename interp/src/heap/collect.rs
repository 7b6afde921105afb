//! What the collector needs to know of Ruby: how each kind of cell is traced, and where the roots are.

use std::cell::{Cell, RefCell};

use lazuli_gc::{Model, Scope, Survivors, Tracer};
use rustc_hash::FxHashMap;

use super::native::NativeCell;
use super::{Header, Kind, Object, Trace, object};
use crate::frame::Frame;
use crate::{Cx, Value};

/// The tables that refer to cells without keeping them alive.
#[derive(Default)]
pub(crate) struct Roots {
    /// Cells with a destructor; the first `old_droppable` have survived a collection.
    droppable: RefCell<Vec<Value>>,
    old_droppable: Cell<usize>,
    pub(super) side_variables: RefCell<FxHashMap<Value, Object>>,
}

impl Roots {
    pub(super) fn drop_when_dead(&self, cell: Value) {
        self.droppable.borrow_mut().push(cell);
    }

    fn sweep(&self, survivors: &Survivors) {
        let is_live = |cell: &Value| survivors.contains(cell.bits() as *const u8);
        let mut droppable = self.droppable.borrow_mut();
        let first = if survivors.is_full() { 0 } else { self.old_droppable.get() };
        droppable.extract_if(first.., |cell| !is_live(cell)).for_each(run_destructor);
        self.old_droppable.set(droppable.len());
        self.side_variables.borrow_mut().retain(|owner, _| is_live(owner));
    }

    /// What the cells own outside the heap.
    fn external_bytes(&self) -> usize {
        let owned = |cell: &Value| {
            let cell = cell.bits() as *mut u8;
            // SAFETY: the list holds native cells only.
            unsafe { ((*cell.cast::<NativeCell<()>>()).behaviour.external_bytes)(cell) }
        };
        self.droppable.borrow().iter().map(owned).sum()
    }

    /// Newest first, so that dependents go before what they depend on.
    pub(crate) fn drop_all(&self) {
        self.droppable.take().into_iter().rev().for_each(run_destructor);
    }
}

fn run_destructor(cell: Value) {
    let cell = cell.bits() as *mut u8;
    // SAFETY: the list holds native cells only, each once, and a dead cell is intact until it is swept.
    unsafe { ((*cell.cast::<NativeCell<()>>()).behaviour.drop)(cell) }
}

// SAFETY: marking threads only read the table, while the VM is stopped.
unsafe impl Sync for RubyCells<'_> {}

struct RubyCells<'a> {
    side_variables: &'a FxHashMap<Value, Object>,
}

// SAFETY: `trace` reports every reference of each kind, and only reads.
unsafe impl Model for RubyCells<'_> {
    #[inline]
    unsafe fn trace(&self, cell: *mut u8, tracer: &mut Tracer) {
        // SAFETY: the collector passes an allocated cell, whose kind tells its layout.
        unsafe {
            let (header, value) = (&*cell.cast::<Header>(), Value::from_bits(cell as u64));
            match header.kind() {
                Kind::Object | Kind::Slots => {
                    return tracer.words(cell.cast::<u64>().add(1), object::slot_count(value));
                }
                Kind::Frame => return Frame::from_cell(value).trace_contents(tracer),
                Kind::Buffer | Kind::Immediate | Kind::Float | Kind::StackBlock => return,
                Kind::String => value.as_str().unwrap_unchecked().trace_contents(tracer),
                Kind::Array => value.as_array().unwrap_unchecked().trace_contents(tracer),
                Kind::Hash => value.as_hash().unwrap_unchecked().trace_contents(tracer),
                Kind::Native | Kind::Bignum | Kind::Class | Kind::Proc => {
                    ((*cell.cast::<NativeCell<()>>()).behaviour.trace)(cell, tracer);
                }
            }
            if header.has(Header::HAS_IVARS) {
                self.side_variables.get(&value).copied().trace(tracer);
            }
        }
    }

    unsafe fn stays_remembered(&self, cell: *mut u8) -> bool {
        // SAFETY: the collector passes an allocated cell.
        let kind = unsafe { (*cell.cast::<Header>()).kind() };
        matches!(kind, Kind::Frame | Kind::Slots | Kind::Native | Kind::Class | Kind::Proc)
    }
}

impl Cx {
    /// Collects now: the whole heap, or as much as is due.
    pub fn collect_garbage(&mut self, full: bool) {
        let cx = &*self;
        // SAFETY: nothing writes the table while marking goes on; `sweep` runs after it.
        let model = RubyCells { side_variables: unsafe { &*cx.roots.side_variables.as_ptr() } };
        let roots = |tracer: &mut Tracer| {
            cx.trace_roots(tracer);
            // SAFETY: `base` is the top of the stack that is running.
            unsafe { tracer.native_stack(cx.stack.base as *const u8) };
        };
        let after_marking = |survivors: &Survivors| {
            cx.extensions().for_each(|extension| extension.forget_dead(survivors));
            cx.roots.sweep(survivors);
            if survivors.is_full() && cx.heap.max_bytes().is_some() {
                cx.heap.set_external_bytes(cx.roots.external_bytes());
            }
        };
        // SAFETY: `&mut self` shows that no slice of elements is borrowed, and all else is rooted or on the stack.
        unsafe { cx.heap.collect(if full { Scope::Full } else { Scope::AsNeeded }, &model, roots, after_marking) };
        if self.heap.is_exhausted() {
            // So that compiled code leaves for a poll that can raise.
            self.interrupter.ring();
        }
    }

    /// Every object that Ruby code can see. Collect first, or some will be garbage that is still intact.
    pub fn all_objects(&self) -> super::Array {
        let mut found = Vec::new();
        self.heap.for_each_cell(|cell| {
            // SAFETY: the heap passes allocated cells.
            let value = unsafe { Value::from_bits(cell as u64) };
            if value.class_key().class_index() != crate::Core::BasicObject as u32 {
                found.push(value);
            }
        });
        self.array(&found)
    }
}
