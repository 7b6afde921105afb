//! What C tells the collector, and asks of it.

use std::cell::{Cell, RefCell};

use lazuli_interp::{Extension, Gc, Native, Survivors, Trace, Tracer};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::prelude::*;
use crate::wrapped::{self, Data, with_tracer};

#[derive(Default)]
struct Roots {
    /// Each with how often it has been registered.
    addresses: RefCell<FxHashMap<*mut Value, usize>>,
    objects: RefCell<FxHashSet<Value>>,
    /// Those of `objects` that may be young.
    recent: RefCell<Vec<Value>>,
    /// The Arrays whose elements C may write without a barrier. They are not kept alive.
    exposed: RefCell<FxHashSet<Value>>,
}

// SAFETY: it reports what has been registered, and forgets the Arrays that die.
unsafe impl Trace for Roots {
    fn trace(&self, tracer: &mut Tracer) {
        for &address in self.addresses.borrow().keys() {
            // SAFETY: the promise of `rb_gc_register_address`.
            unsafe { tracer.conservative(address.cast(), address.add(1).cast()) };
        }
        self.recent.trace(tracer);
        if tracer.is_full() {
            self.objects.borrow().iter().for_each(|object| object.trace(tracer));
        }
    }
}

impl Extension for Roots {
    fn before_collection(&self) {
        self.exposed.borrow().iter().filter_map(|it| it.header()).for_each(|header| header.remember());
    }

    fn forget_dead(&self, survivors: &Survivors) {
        self.recent.take();
        self.exposed.borrow_mut().retain(|array| array.survives(survivors));
    }
}

/// # Safety
/// The address must stay readable until it is unregistered.
///
/// C: rb_global_variable
pub unsafe fn rb_gc_register_address(cx: &Cx, address: *mut Value) {
    *cx.state::<Roots>().addresses.borrow_mut().entry(address).or_default() += 1;
}

pub fn rb_gc_unregister_address(cx: &Cx, address: *mut Value) {
    let mut addresses = cx.state::<Roots>().addresses.borrow_mut();
    if let Some(count @ 2..) = addresses.remove(&address) {
        addresses.insert(address, count - 1);
    }
}

pub fn rb_gc_register_mark_object(cx: &Cx, object: Value) {
    let roots = cx.state::<Roots>();
    if roots.objects.borrow_mut().insert(object) {
        roots.recent.borrow_mut().push(object);
    }
}

/// C: rb_gc_mark_movable
pub fn rb_gc_mark(value: Value) {
    with_tracer(|tracer| value.trace(tracer));
}

pub fn rb_gc_mark_and_move(place: &mut Value) {
    rb_gc_mark(*place);
}

pub fn rb_gc_mark_maybe(word: Word) {
    // SAFETY: the range is one local.
    unsafe { rb_gc_mark_locations(&word, (&raw const word).add(1)) };
}

/// # Safety
/// The range must be readable.
pub unsafe fn rb_gc_mark_locations(start: *const Word, end: *const Word) {
    // SAFETY: the caller's promise.
    with_tracer(|tracer| unsafe { tracer.conservative(start.cast(), end.cast()) });
}

/// Objects never move.
pub fn rb_gc_location(value: Value) -> Value {
    value
}

pub fn rb_gc_writebarrier(owner: Value, _: Word) {
    owner.header().inspect(|header| header.remember());
}

pub fn rb_gc_writebarrier_unprotect(cx: &Cx, object: Value) {
    match object.downcast::<Data>() {
        Some(data) => wrapped::remember_always(cx, data),
        None if object.is_cell() => _ = cx.state::<Roots>().exposed.borrow_mut().insert(object),
        None => {}
    }
}

pub fn lazuli_count_memory(cx: &Cx, change: isize) {
    match usize::try_from(change) {
        Ok(more) => cx.heap.note_external(more),
        Err(_) => cx.heap.release_external(change.unsigned_abs()),
    }
}

pub fn rb_during_gc() -> bool {
    wrapped::is_collecting()
}

/// Scratch memory. Its words may be values.
struct Scratch(RefCell<Vec<Cell<u128>>>);

impl Native for Scratch {
    fn external_bytes(&self) -> usize {
        size_of_val(&self.0.borrow()[..])
    }
}

// SAFETY: it reports every word.
unsafe impl Trace for Scratch {
    fn trace(&self, tracer: &mut Tracer) {
        // SAFETY: the VM is stopped, and the range is the vector's contents.
        unsafe {
            let words = (*self.0.as_ptr()).as_ptr_range();
            tracer.conservative(words.start.cast(), words.end.cast());
        }
    }
}

/// The holder is on the stack, so the memory is traced by every collection.
pub fn rb_alloc_tmp_buffer(cx: &mut Cx, holder: &mut Holder, size: c_long) -> Result<*mut c_void> {
    let Ok(size) = usize::try_from(size) else { raise!(cx, ArgumentError, "negative buffer size (or size too big)") };
    cx.check_allocation(size)?;
    cx.heap.note_external(size);
    let scratch = cx.new_internal(Scratch(vec![Cell::new(0); size.div_ceil(size_of::<u128>())].into()));
    *holder = scratch.value();
    Ok(scratch.0.borrow().as_ptr().cast_mut().cast())
}

pub fn rb_free_tmp_buffer(cx: &Cx, holder: &mut Holder) {
    let scratch: Option<Gc<Scratch>> = std::mem::replace(holder, Value::FALSE).downcast();
    cx.heap.release_external(scratch.map_or(0, |it| size_of_val(&it.0.take()[..])));
}
