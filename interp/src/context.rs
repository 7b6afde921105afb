//! The context: all the state of one VM.

use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use indexmap::IndexMap;
use lazuli_gc::{Heap, Survivors, Tracer};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::abi::caches::Caches;
use crate::abi::{LazyFrames, Thresholds, Tier};
use crate::error::Missing;
use crate::frame::{Frame, Record, Specials};
use crate::halt::{Halting, Requests};
use crate::heap::Roots;
use crate::model::global::Global;
use crate::model::lookup::{FastPaths, MethodCache};
use crate::model::registry::Registry;
use crate::model::shape::Shapes;
use crate::model::symbol::Symbols;
use crate::profiling::{Event, Listener};
use crate::{Core, Gc, GcConfig, Result, Sym, Thrown, Trace, Value};

/// Per-VM state of a library, made on first use by [`Cx::state`]. It is a root of every collection.
pub trait Extension: Trace + Any {
    /// Runs before each collection, to remember the cells that are written without barriers.
    fn before_collection(&self) {}

    /// Runs after marking, to clear weak references. It must not allocate cells or run Ruby.
    fn forget_dead(&self, _survivors: &Survivors) {}

    /// Frees what it keeps only to be faster, since the VM is going to be idle.
    fn release_memory(&self) {}
}

/// What the core library plugs into the interpreter.
pub struct Hooks {
    /// Runs at a poll after [`Interrupter::ring`]: signals, thread switches, finalizers.
    pub interrupt: fn(&mut Cx) -> Result<()>,
    /// Gives what to unwind with when a request is refused or the heap is exhausted: by default, a NoMemoryError.
    pub out_of_memory: fn(&mut Cx) -> Thrown,
    /// Runs after [`Interrupter::request_pause`], even inside a builtin, so it must leave the VM as it is.
    pub pause: fn(&Cx),
    pub check_regexp: Option<crate::compile::RegexpCheck>,
}

/// The native stack that is running. A fiber switch swaps it, with [`Cx::swap_stack`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Stack {
    /// The newest activation.
    pub top: *mut Record,
    /// The highest address that may hold a value.
    pub base: usize,
    /// Below this address a call raises SystemStackError. [`Stack::RESERVE`] bytes remain under it.
    pub limit: usize,
}

impl Stack {
    /// What a builtin may use between two checks.
    pub const RESERVE: usize = 96 * 1024;

    #[inline(always)]
    pub fn pointer() -> usize {
        let marker = std::mem::MaybeUninit::<u8>::uninit();
        marker.as_ptr() as usize
    }

    /// The bytes left above the limit.
    pub fn remaining(&self) -> usize {
        Stack::pointer().saturating_sub(self.limit)
    }
}

/// The native thread on which a VM was last entered.
#[derive(Default)]
pub struct NativeThread(AtomicUsize);

impl NativeThread {
    #[inline]
    fn current() -> usize {
        thread_local!(static MARK: u8 = const { 0 });
        MARK.with(|mark| std::ptr::from_ref(mark) as usize)
    }

    pub fn is_current(&self) -> bool {
        self.0.load(Ordering::Relaxed) == NativeThread::current()
    }
}

/// Makes a VM run its interrupt hook at the next poll. Any thread or signal handler may ring it.
#[derive(Clone, Default)]
pub struct Interrupter {
    /// The stack limit as polls see it: the highest address while anything needs attention.
    pub(crate) alarm: Arc<AtomicUsize>,
    rung: Arc<AtomicBool>,
    pub(crate) requests: Arc<Requests>,
}

impl Interrupter {
    pub fn ring(&self) {
        self.rung.store(true, Ordering::SeqCst);
        self.alarm.store(usize::MAX, Ordering::SeqCst);
    }

    /// Makes the VM poll, with nothing for its hook to do. The VM may miss it.
    pub fn nudge(&self) {
        self.alarm.store(usize::MAX, Ordering::SeqCst);
    }

    pub fn is_rung(&self) -> bool {
        self.rung.load(Ordering::SeqCst) || self.requests.bits.load(Ordering::SeqCst) != 0
    }

    /// What compiled code compares its stack pointer with.
    pub fn alarm_address(&self) -> usize {
        self.alarm.as_ptr() as usize
    }
}

#[repr(C)]
pub struct Cx {
    /// First, so that compiled code finds the allocation cursors at small offsets.
    pub heap: Heap,
    pub stack: Stack,
    /// Carries a result out of the helpers that preserve every register.
    pub scratch: u64,
    /// `Value::FLOAT_OFFSET`, where compiled code can use it as an operand.
    pub float_offset: u64,
    /// Why the reserved value is being returned: an exception, or a [`crate::error::Jump`].
    pub(crate) thrown: Value,
    /// `$!`.
    pub current_error: Value,
    pub fast_paths: Cell<FastPaths>,
    pub interrupter: Interrupter,
    pub thresholds: Thresholds,
    pub tier: Option<Rc<dyn Tier>>,
    pub lazy_frames: Rc<LazyFrames>,
    pub shapes: Shapes,
    pub hooks: Hooks,
    /// Set while a profile is being taken.
    pub profiler: Cell<Option<Listener>>,
    pub(crate) tracing: crate::tracing::Tracing,
    pub halting: Halting,
    pub native_thread: NativeThread,
    /// The top-level `self`.
    pub main: Value,
    /// `$VERBOSE`: nil, false or true.
    pub verbose: Value,
    /// `Warning[:strict_unused_block]`.
    pub warns_of_every_unused_block: bool,
    /// The default for files with no `frozen_string_literal` comment.
    pub frozen_string_literal: Option<bool>,
    pub gc_is_disabled: bool,
    /// While the core library is being defined, no hook runs and no definition counts as a change.
    pub is_booting: bool,
    /// Why `method_missing` was last called.
    pub missing: Missing,
    pub(crate) is_showing_frozen: bool,
    pub(crate) compilations: Cell<i64>,
    /// The frame in which the running fiber's block was written, and the `$~` and `$_` that the fiber has in its place.
    pub fiber_specials: Option<(Frame, Gc<Specials>)>,
    pub(crate) hasher: foldhash::fast::RandomState,
    pub(crate) symbols: Symbols,
    pub(crate) classes: Registry,
    pub(crate) method_cache: MethodCache,
    pub(crate) caches: Caches,
    pub(crate) globals: RefCell<FxHashMap<Sym, Gc<Global>>>,
    pub(crate) roots: Roots,
    extensions: RefCell<IndexMap<TypeId, Box<dyn Extension>, FxBuildHasher>>,
    /// Each at a place that follows from its type, so that finding one is a load and a comparison.
    recent_extensions: [Cell<(TypeId, *const ())>; 64],
    root_record: Box<Record>,
}

impl Cx {
    /// A VM with the core classes but no methods. It can run only inside [`Cx::enter`].
    pub fn new(gc: GcConfig) -> Box<Cx> {
        let interrupter = Interrupter::default();
        let mut root_record = Box::new(Record::native(std::ptr::null_mut()));
        let mut cx = Box::new(Cx {
            heap: Heap::new(gc, interrupter.alarm.clone()),
            stack: Stack { top: &raw mut *root_record, base: 0, limit: 0 },
            scratch: 0,
            float_offset: Value::FLOAT_OFFSET,
            thrown: Value::NIL,
            current_error: Value::NIL,
            fast_paths: Cell::new(FastPaths::ALL),
            interrupter,
            thresholds: Thresholds::NEVER,
            tier: None,
            lazy_frames: Rc::default(),
            shapes: Shapes::default(),
            hooks: Hooks {
                interrupt: |_| Ok(()),
                out_of_memory: |cx| cx.error(Core::NoMemoryError, "failed to allocate memory"),
                pause: |_| {},
                check_regexp: None,
            },
            profiler: Cell::new(None),
            tracing: Default::default(),
            halting: Halting::default(),
            native_thread: NativeThread::default(),
            main: Value::NIL,
            verbose: Value::FALSE,
            warns_of_every_unused_block: false,
            frozen_string_literal: None,
            gc_is_disabled: false,
            is_booting: true,
            missing: Missing::Undefined,
            is_showing_frozen: false,
            compilations: Cell::new(0),
            fiber_specials: None,
            hasher: Default::default(),
            symbols: Symbols::default(),
            classes: Registry::default(),
            method_cache: MethodCache::default(),
            caches: Caches::default(),
            globals: RefCell::default(),
            roots: Roots::default(),
            extensions: RefCell::default(),
            recent_extensions: [const { Cell::new((TypeId::of::<()>(), std::ptr::null())) }; 64],
            root_record,
        });
        cx.intern_well_known();
        cx.define_core_classes();
        cx
    }

    /// Runs `work` with at most `stack_bytes` of the current native stack. Values do not outlive the call.
    #[inline(never)]
    pub fn enter<T>(&mut self, stack_bytes: usize, work: impl FnOnce(&mut Cx) -> T) -> T {
        #[inline(never)]
        fn below_the_base<T>(cx: &mut Cx, work: impl FnOnce(&mut Cx) -> T) -> T {
            work(cx)
        }
        let base = Stack::pointer();
        let outer = self.start_stack(base - stack_bytes..base);
        let result = below_the_base(self, work);
        self.swap_stack(outer);
        result
    }

    /// Makes `usable` the stack of the main fiber, with nothing running on it yet. It gives the stack from before.
    pub fn start_stack(&mut self, usable: std::ops::Range<usize>) -> Stack {
        self.native_thread.0.store(NativeThread::current(), Ordering::Relaxed);
        let top = &raw const *self.root_record as *mut Record;
        self.swap_stack(self.stack_over(usable, top))
    }

    pub fn stack_over(&self, usable: std::ops::Range<usize>, top: *mut Record) -> Stack {
        let allowed = self.halting.stack_limit.map_or(0, |bytes| usable.end.saturating_sub(bytes));
        Stack { top, base: usable.end, limit: allowed.max(usable.start + Stack::RESERVE) }
    }

    pub fn swap_stack(&mut self, stack: Stack) -> Stack {
        let old = self.stack.replace(stack);
        self.reset_alarm();
        old
    }

    fn reset_alarm(&self) {
        self.interrupter.alarm.store(self.stack.limit, Ordering::SeqCst);
        if self.interrupter.is_rung() || self.is_collection_due() {
            self.interrupter.alarm.store(usize::MAX, Ordering::Relaxed);
        }
    }

    #[inline(always)]
    pub(crate) fn needs_attention(&self, stack_pointer: usize) -> bool {
        stack_pointer < self.interrupter.alarm.load(Ordering::Relaxed)
    }

    pub fn is_due_to_poll(&self) -> bool {
        self.needs_attention(Stack::pointer())
    }

    /// The one check for collection, stack overflow and interrupts. It may run any Ruby code.
    #[inline]
    pub fn poll(&mut self) -> Result<()> {
        if self.needs_attention(Stack::pointer()) { self.answer_poll(|_| true) } else { Ok(()) }
    }

    /// The poll that calls and back edges make unasked. It never cuts a builtin in two.
    #[inline]
    pub(crate) fn poll_in_passing(&mut self) -> Result<()> {
        if self.needs_attention(Stack::pointer()) { self.attend() } else { Ok(()) }
    }

    /// Compiled code that calls nothing does not poll, so a loop in Rust that calls it would never collect or halt.
    #[inline]
    pub(crate) fn poll_after_call(&mut self) -> Result<()> {
        if self.needs_attention(Stack::pointer()) { self.answer_poll(|_| false) } else { Ok(()) }
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn attend(&mut self) -> Result<()> {
        self.answer_poll(Cx::is_preemptible)
    }

    #[cold]
    #[inline(never)]
    fn answer_poll(&mut self, may_run_ruby: fn(&Cx) -> bool) -> Result<()> {
        self.check_stack()?;
        self.attend_quietly();
        if self.heap.take_exhausted() {
            return Err(self.out_of_memory());
        }
        if !self.interrupter.wants_halt() && self.interrupter.is_rung() && may_run_ruby(self) {
            self.interrupter.rung.store(false, Ordering::SeqCst);
            self.reset_alarm();
            (self.hooks.interrupt)(self)?;
            self.check_class_count()?;
        }
        Ok(())
    }

    /// The part of a poll that runs no Ruby. Says whether anything is left for the rest.
    pub fn poll_quietly(&mut self) -> bool {
        self.pause_if_requested();
        self.attend_quietly();
        self.interrupter.is_rung() || self.stack.remaining() == 0
    }

    fn attend_quietly(&mut self) {
        self.collect_if_due();
        self.tell_profiler(Event::Poll);
        if let Some(tier) = &self.tier {
            tier.attend(self);
        }
    }

    /// For long builtins.
    pub fn collect_if_due(&mut self) {
        if self.is_collection_due() {
            self.collect_garbage(false);
            if self.heap.is_over_limit() && !self.heap.is_exhausted() {
                self.collect_garbage(true);
            }
        }
        self.reset_alarm();
    }

    fn is_collection_due(&self) -> bool {
        if self.gc_is_disabled { self.heap.is_over_limit() } else { self.heap.wants_collection() }
    }

    /// For every recursion in Rust that a script controls.
    #[inline]
    pub fn check_stack(&mut self) -> Result<()> {
        if Stack::pointer() < self.stack.limit {
            return Err(self.stack_overflow());
        }
        self.check_halt()
    }

    /// This VM's `T`, which lives as long as the VM. Give it `Cell` and `RefCell` fields.
    #[inline]
    pub fn state<'a, T: Extension + Default>(&self) -> &'a T {
        let (id, index) = (TypeId::of::<T>(), FxBuildHasher.hash_one(TypeId::of::<T>()) as usize);
        let recent = &self.recent_extensions[index % self.recent_extensions.len()];
        if recent.get().0 != id {
            recent.set((id, self.find_state::<T>().cast()));
        }
        // SAFETY: the type id matches, and the box is neither moved nor dropped before the VM.
        unsafe { &*recent.get().1.cast() }
    }

    #[cold]
    fn find_state<T: Extension + Default>(&self) -> *const T {
        if !self.extensions.borrow().contains_key(&TypeId::of::<T>()) {
            let fresh = Box::new(T::default());
            self.extensions.borrow_mut().insert(TypeId::of::<T>(), fresh);
        }
        &raw const *self.extensions.borrow()[&TypeId::of::<T>()] as *const T
    }

    pub(crate) fn extensions(&self) -> impl Iterator<Item = &dyn Extension> {
        let at = |index| self.extensions.borrow().get_index(index).map(|(_, it)| &raw const **it);
        // SAFETY: as in `state`.
        (0..).map_while(at).map(|extension| unsafe { &*extension })
    }

    pub(crate) fn trace_roots(&self, tracer: &mut Tracer) {
        [self.thrown, self.current_error, self.main].trace(tracer);
        self.fiber_specials.trace(tracer);
        self.halting.backtrace.trace(tracer);
        self.classes.trace(tracer);
        self.globals.trace(tracer);
        self.caches.trace(tracer);
        self.extensions().for_each(|extension| extension.trace(tracer));
        if let Some(tier) = &self.tier {
            tier.trace(tracer);
        }
    }
}

impl Drop for Cx {
    fn drop(&mut self) {
        if let Some(tier) = self.tier.take() {
            tier.shut_down();
        }
        self.roots.drop_all();
    }
}
