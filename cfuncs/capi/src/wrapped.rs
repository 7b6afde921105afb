//! Objects that wrap a C struct: how they are marked, remembered and freed.
//!
//! An extension's `dmark` and `dfree` are not thread-safe, so both run on the VM's thread. Unless its type says that it
//! uses the write barrier, an object is traced by every collection.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering::Relaxed};

use lazuli_interp::heap::NATIVE_DATA_OFFSET;
use lazuli_interp::{Extension, Gc, Native, Survivors, Trace, Tracer};

use crate::library::owner;
use crate::prelude::*;

const FREE_IMMEDIATELY: Word = 0x1;
const EMBEDDABLE: Word = 0x2;
const WB_PROTECTED: Word = 0x20;
const DECL_MARKING: Word = 0x4000;

/// `rb_data_type_t` in the headers.
#[repr(C)]
pub struct DataType {
    name: *const c_char,
    mark: Option<Function>,
    free: Option<Function>,
    size: Option<Function>,
    unused_functions: [Word; 2],
    pub parent: Option<&'static DataType>,
    data: Word,
    flags: Word,
}

impl DataType {
    pub fn name(&self) -> String {
        // SAFETY: a type's name is a literal.
        unsafe { crate::convert::optional_c_string(self.name) }.unwrap_or_default().to_string_lossy().into()
    }
}

/// `struct RData` in the headers. C writes to it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Wrapped {
    pub mark: Option<Function>,
    pub free: Option<Function>,
    pub data: *mut c_void,
    pub kind: Option<&'static DataType>,
    pub flags: Word,
}

impl Wrapped {
    pub fn untyped(data: *mut c_void, mark: Option<Function>, free: Option<Function>) -> Wrapped {
        Wrapped { mark, free, data, kind: None, flags: 0 }
    }

    pub fn typed(data: *mut c_void, kind: &'static DataType) -> Wrapped {
        Wrapped { kind: Some(kind), ..Wrapped::untyped(data, kind.mark, kind.free) }
    }

    fn type_has(self, flag: Word) -> bool {
        self.kind.is_some_and(|it| it.flags & flag != 0)
    }

    /// It is false if the function has raised.
    ///
    /// # Safety
    /// This must be the VM's thread, and the struct must not be used again.
    unsafe fn release(self) -> bool {
        let Some(free) = self.free.filter(|_| !self.data.is_null()) else { return true };
        // SAFETY: `dfree` takes the struct. One that is not passed to it is from `ruby_xmalloc`.
        unsafe {
            let has_returned =
                free.is_default() || Call::detached(Value::NIL).run(free, &[self.data as Word]).is_some();
            if free.is_default() || self.type_has(EMBEDDABLE) {
                (*owner()).heap.release_external(lazuli_linux::memory::usable_size(self.data));
                libc::free(self.data);
            }
            has_returned
        }
    }
}

#[repr(transparent)]
pub struct Data(UnsafeCell<Wrapped>);

impl Data {
    pub fn fields(&self) -> *mut Wrapped {
        self.0.get()
    }

    pub fn read(&self) -> Wrapped {
        // SAFETY: no reference to the fields is ever made.
        unsafe { *self.fields() }
    }

    pub fn write(&self, fields: Wrapped) {
        // SAFETY: as in `read`.
        unsafe { *self.fields() = fields };
    }
}

impl Native for Data {}

/// The tracer of the `dmark` that is running.
static TRACER: AtomicPtr<Tracer<'static>> = AtomicPtr::new(std::ptr::null_mut());

/// Whether a `dfree` is running as a part of a collection.
static IS_FREEING: AtomicBool = AtomicBool::new(false);

pub fn is_collecting() -> bool {
    IS_FREEING.load(Relaxed) || !TRACER.load(Relaxed).is_null()
}

/// Does nothing outside a `dmark`.
pub fn with_tracer(work: impl FnOnce(&mut Tracer)) {
    // SAFETY: it is set only while `Data::trace` waits for the function that calls this.
    if let Some(tracer) = unsafe { TRACER.load(Relaxed).as_mut() } {
        work(tracer);
    }
}

// SAFETY: the extension reports what its struct refers to.
unsafe impl Trace for Data {
    fn trace(&self, tracer: &mut Tracer) {
        let fields = self.read();
        let Some(mark) = fields.mark.filter(|_| !fields.data.is_null()) else { return };
        // SAFETY: this is the data of the cell that is being traced. `dmark` takes the struct, and runs on the collecting
        // thread; or it is the offsets of the struct's values, up to one with all bits set.
        unsafe {
            if fields.type_has(DECL_MARKING) {
                let offsets = (0..).map(|at| *(mark.address() as *const usize).add(at));
                offsets.take_while(|&it| it != usize::MAX).for_each(|it| tracer.word(*fields.data.byte_add(it).cast()));
            } else if !tracer.hand_back(self.fields().cast::<u8>().sub(NATIVE_DATA_OFFSET)) {
                TRACER.store(std::ptr::from_mut(tracer).cast(), Relaxed);
                Call::detached(Value::NIL).run(mark, &[fields.data as Word]);
                TRACER.store(std::ptr::null_mut(), Relaxed);
            }
        }
    }
}

impl Drop for Data {
    fn drop(&mut self) {
        let fields = self.read();
        if fields.type_has(FREE_IMMEDIATELY) || fields.data.is_null() || fields.free.is_none_or(Function::is_default) {
            IS_FREEING.store(true, Relaxed);
            // SAFETY: the collector drops a dead cell once, on the VM's thread.
            unsafe { fields.release() };
            IS_FREEING.store(false, Relaxed);
            return;
        }
        // SAFETY: a cell does not outlive its VM.
        let cx = unsafe { &*owner() };
        cx.state::<Objects>().dead.borrow_mut().push(fields);
        cx.interrupter.ring();
    }
}

/// Cells that are not kept alive by being listed.
#[derive(Default)]
struct WeakList {
    cells: RefCell<Vec<Gc<Data>>>,
    /// How many have survived a collection.
    old: Cell<usize>,
}

impl WeakList {
    fn forget_dead(&self, survivors: &Survivors) {
        let (mut cells, first) = (self.cells.borrow_mut(), if survivors.is_full() { 0 } else { self.old.get() });
        let first = first.min(cells.len());
        cells.extract_if(first.., |cell| !cell.value().survives(survivors)).for_each(drop);
        self.old.set(cells.len());
    }
}

#[derive(Default, Trace)]
struct Objects {
    #[trace(unsafe_skip)]
    with_free: WeakList,
    #[trace(unsafe_skip)]
    without_barrier: WeakList,
    /// Those whose `dfree` may use the API, and so waits until the collection is over.
    #[trace(unsafe_skip)]
    dead: RefCell<Vec<Wrapped>>,
}

impl Extension for Objects {
    fn before_collection(&self) {
        self.without_barrier.cells.borrow().iter().for_each(|cell| cell.touch());
    }

    fn forget_dead(&self, survivors: &Survivors) {
        self.with_free.forget_dead(survivors);
        self.without_barrier.forget_dead(survivors);
    }
}

/// With no class, the object is hidden from Ruby.
pub fn new(cx: &Cx, class: Option<Class>, fields: Wrapped) -> Gc<Data> {
    let (objects, data) = (cx.state::<Objects>(), Data(fields.into()));
    let object = cx.new_native(class.unwrap_or(cx.core(Core::BasicObject)), data);
    if fields.free.is_some_and(|it| !it.is_default()) {
        objects.with_free.cells.borrow_mut().push(object);
    }
    // The functions of one that has no type may be set later.
    if fields.kind.is_none() || fields.mark.is_some() && !fields.type_has(WB_PROTECTED) {
        remember_always(cx, object);
    }
    object
}

pub fn remember_always(cx: &Cx, object: Gc<Data>) {
    cx.state::<Objects>().without_barrier.cells.borrow_mut().push(object);
}

/// Runs the `dfree` functions that have been put off, and at exit all others too.
pub fn finalize(cx: &mut Cx, is_exit: bool) {
    let objects = cx.state::<Objects>();
    if is_exit {
        for object in objects.with_free.cells.take() {
            objects.dead.borrow_mut().push(object.read());
            object.write(Wrapped { data: std::ptr::null_mut(), ..object.read() });
        }
    }
    let next = || objects.dead.borrow_mut().pop();
    while let Some(fields) = next() {
        // SAFETY: its object is dead, or has let go of the struct.
        if !unsafe { fields.release() } {
            _ = Value::THROWN.into_result().map_err(|thrown| cx.take_thrown(thrown));
        }
    }
    if is_exit {
        crate::api::process::run_exit_hooks(cx);
    }
}

/// The bytes that an extension says an object owns.
pub fn owned_bytes(cx: &mut Cx, object: Value) -> Result<usize> {
    let fields = object.downcast::<Data>().map(|it| it.read()).filter(|it| !it.data.is_null());
    let Some((size, data)) = fields.and_then(|it| Some((it.kind?.size?, it.data))) else { return Ok(0) };
    // SAFETY: `dsize` takes the struct.
    unsafe { Call::detached(object).enter(cx, size, &[data as Word]) }.map(|bytes| bytes as usize)
}
