//! What the collector needs to know of Ruby: how each kind of cell is traced, and where the roots are.

use std::cell::{Cell, RefCell};

use lazuli_gc::{Model, Scope, Slice, Survivors, Tracer};

use super::native::NativeCell;
use super::{CellTable, Header, Kind, Object, Trace, object};
use crate::frame::Frame;
use crate::model::registry::Registry;
use crate::model::shape::Layout;
use crate::profiling::Event;
use crate::{Cx, Sym, Value};

// Symbols and shapes are the tokens with even and odd numbers.
const _: () = assert!(Value::SYMBOL_TAG == lazuli_gc::TOKEN_TAG && lazuli_gc::TOKEN_SHIFT == 7);

impl Value {
    /// Whether it is a cell that Ruby code may see.
    pub fn is_visible_cell(self) -> bool {
        self.is_cell() && self.class_key().class_index() != crate::Core::BasicObject as u32
    }

    /// Whether it outlives the collection under way. Of the immediates, only a Symbol can die.
    #[inline]
    pub fn survives(self, survivors: &Survivors) -> bool {
        if self.is_cell() {
            survivors.contains(self.bits() as *const u8)
        } else {
            survivors.contains_token(self.bits())
        }
    }
}

/// The tables that refer to cells without keeping them alive.
#[derive(Default)]
pub(crate) struct Roots {
    /// Cells with a destructor; the first `old_droppable` have survived a collection.
    droppable: RefCell<Vec<Value>>,
    old_droppable: Cell<usize>,
    pub(super) side_variables: CellTable<Object>,
}

impl Roots {
    pub(super) fn drop_when_dead(&self, cell: Value) {
        self.droppable.borrow_mut().push(cell);
    }

    /// Runs the destructors of the dead, and tells the heap what is still owned outside it.
    fn sweep(&self, cx: &Cx, survivors: &Survivors) {
        let mut droppable = self.droppable.borrow_mut();
        let first = if survivors.is_full() { 0 } else { self.old_droppable.get() };
        let mut released = 0;
        for dead in droppable.extract_if(first.., |cell| !cell.survives(survivors)) {
            released += external_bytes(dead);
            run_destructor(dead);
        }
        let live = droppable.len();
        self.old_droppable.set(live);
        self.side_variables.forget_dead(survivors);
        if survivors.is_full() {
            droppable.shrink_to(4 * live);
            let owned: usize = droppable.iter().copied().map(external_bytes).sum();
            cx.heap.set_external_bytes(owned + cx.symbols.bytes() + cx.shapes.bytes());
        } else {
            cx.heap.release_external(released);
        }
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

fn external_bytes(cell: Value) -> usize {
    let cell = cell.bits() as *mut u8;
    // SAFETY: as in `run_destructor`.
    unsafe { ((*cell.cast::<NativeCell<()>>()).behaviour.external_bytes)(cell) }
}

// SAFETY: marking threads only read the tables, while the VM is stopped.
unsafe impl Sync for RubyCells<'_> {}

struct RubyCells<'a> {
    side_variables: &'a CellTable<Object>,
    classes: &'a Registry,
    token_count: usize,
}

impl RubyCells<'_> {
    /// Reports the class and the shape that a header names.
    #[inline(never)]
    fn trace_header(&self, header: &Header, tracer: &mut Tracer) {
        self.classes.at(header.key().class_index()).trace(tracer);
        if header.kind() == Kind::Object {
            Layout::from_bits(header.layout()).trace(tracer);
        }
    }

    /// # Safety
    /// `value` is an allocated cell.
    #[inline(never)]
    unsafe fn trace_any(&self, value: Value, header: &Header, tracer: &mut Tracer) -> Slice {
        // SAFETY: the kind tells the layout.
        let row = unsafe {
            match header.kind() {
                Kind::Object | Kind::Slots => return slots_of(value),
                Kind::Frame => return Frame::from_cell(value).trace_contents(tracer),
                Kind::Buffer | Kind::Immediate | Kind::Float | Kind::StackBlock => return Slice::EMPTY,
                Kind::Array => value.as_array().unwrap_unchecked().trace_contents(tracer),
                Kind::Hash => value.as_hash().unwrap_unchecked().trace_contents(tracer),
                Kind::String => {
                    value.as_str().unwrap_unchecked().trace_contents(tracer);
                    Slice::EMPTY
                }
                Kind::Native | Kind::Bignum | Kind::Class | Kind::Proc => {
                    let cell = value.bits() as *mut u8;
                    ((*cell.cast::<NativeCell<()>>()).behaviour.trace)(cell, tracer);
                    Slice::EMPTY
                }
            }
        };
        if header.has(Header::HAS_IVARS) {
            self.side_variables.get(value).trace(tracer);
        }
        row
    }
}

/// # Safety
/// `value` is a plain object or an overflow cell.
#[inline(always)]
unsafe fn slots_of(value: Value) -> Slice {
    // SAFETY: such a cell is all values after its header.
    unsafe { Slice::new((value.bits() as *const u64).add(1), object::slot_count(value)) }
}

// SAFETY: `trace` reports every reference of each kind, and only reads.
unsafe impl Model for RubyCells<'_> {
    /// Only the commonest cells are traced in line, which leaves the marker's loop its registers.
    #[inline(always)]
    unsafe fn trace(&self, cell: *mut u8, tracer: &mut Tracer) -> Slice {
        // SAFETY: the collector passes an allocated cell, whose kind tells its layout.
        unsafe {
            let (header, value) = (&*cell.cast::<Header>(), Value::from_bits(cell as u64));
            if tracer.is_news(header.description()) {
                self.trace_header(header, tracer);
            }
            let is_simple = !header.has(Header::HAS_IVARS | Header::OUT_OF_LINE);
            match header.kind() {
                Kind::Object => slots_of(value),
                Kind::Array if is_simple => value.as_array().unwrap_unchecked().row(),
                _ => self.trace_any(value, header, tracer),
            }
        }
    }

    /// An object's shape tells the size of its cell.
    #[inline(always)]
    fn is_uniform(&self, first_word: u64) -> bool {
        (first_word >> (8 * Header::KEY_OFFSET)) as u8 == Kind::Object as u8
    }

    fn token_count(&self) -> usize {
        self.token_count
    }

    /// Rust code holds a Symbol as a bare index too.
    fn trace_ambiguous(&self, word: u64, tracer: &mut Tracer) {
        [word >> 8, word, word >> 32].map(|index| Sym::from_index(index as u32)).trace(tracer);
    }

    fn trace_index(&self, index: u32, tracer: &mut Tracer) {
        self.classes.at(index).trace(tracer);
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
        lazuli_gc::with_spilled_registers(|top| self.collect_below(top, full));
    }

    /// The collector's own frames are not scanned. They are large, and their gaps hold what deeper calls left there.
    #[inline(never)]
    fn collect_below(&mut self, top: *const u8, full: bool) {
        let cx = &*self;
        cx.tell_profiler(Event::CollectionStarts);
        cx.extensions().for_each(|extension| extension.before_collection());
        let token_count = 2 * cx.symbols.capacity().max(cx.shapes.len());
        let model = RubyCells { side_variables: &cx.roots.side_variables, classes: &cx.classes, token_count };
        let roots = |tracer: &mut Tracer| {
            cx.trace_roots(tracer);
            // SAFETY: the range is the part of the running stack that the callers have.
            unsafe { tracer.conservative(top, cx.stack.base as *const u8) };
        };
        let after_marking = |survivors: &Survivors| {
            cx.tier.as_ref().inspect(|tier| tier.forget_dead(survivors));
            cx.caches.after_collection(survivors.is_full());
            if survivors.is_full() {
                cx.method_cache.clear();
                // Shapes keep their names.
                cx.shapes.forget_dead(survivors);
                cx.symbols.forget_dead(survivors);
            }
            cx.classes.forget_dead(survivors);
            cx.extensions().for_each(|extension| extension.forget_dead(survivors));
            cx.roots.sweep(cx, survivors);
        };
        // SAFETY: `&mut self` shows that no slice of elements is borrowed, and all else is rooted or on the stack.
        unsafe { cx.heap.collect(if full { Scope::Full } else { Scope::AsNeeded }, &model, roots, after_marking) };
        self.tell_profiler(Event::CollectionEnds);
        self.method_cache.grow_if_crowded();
        if self.heap.is_exhausted() {
            // So that compiled code leaves for a poll that can raise.
            self.interrupter.ring();
        }
    }

    /// About how many bytes an object takes: its cell, or its contents where those have outgrown that.
    pub fn footprint(&self, object: Value) -> usize {
        if !object.is_cell() {
            return 0;
        }
        // SAFETY: it is a live cell.
        let cell = unsafe { lazuli_gc::cell_size(object.bits() as *const u8) };
        let contents = match object.kind() {
            Kind::Native | Kind::Bignum | Kind::Class | Kind::Proc => return cell + external_bytes(object),
            Kind::String => object.as_str().map_or(0, |text| text.len()),
            Kind::Array => object.as_array().map_or(0, |array| array.len() * size_of::<Value>()),
            Kind::Hash => object.as_hash().map_or(0, |hash| hash.len() * 3 * size_of::<Value>()),
            _ => self.ivars(object).len() * size_of::<Value>(),
        };
        if contents < cell { cell } else { cell + contents }
    }

    /// Every object that Ruby code can see. Collect first, or some will be garbage that is still intact.
    pub fn all_objects(&self) -> super::Array {
        let mut found = Vec::new();
        self.heap.for_each_cell(|cell| {
            // SAFETY: the heap passes allocated cells.
            let value = unsafe { Value::from_bits(cell as u64) };
            if value.is_visible_cell() {
                found.push(value);
            }
        });
        self.array(&found)
    }
}
