//! Records, which link the activations, and frames, which hold a scope's variables.
//!
//! A frame starts on the native stack. When a Proc or a Binding keeps it, it is copied to the heap and
//! `forward` points to the copy. Compiled code writes a frame only around calls that may look at it.

use std::ptr::NonNull;

use crate::bytecode::{SELF, SPECIALS};
use crate::heap::{ClassKey, Header, Kind, write_barrier};
use crate::model::method::MethodEntry;
pub use crate::specials::Specials;
use crate::{Block, Class, Code, Cx, Gc, Method, Native, Result, Trace, Tracer, Value};

/// One physical activation. Inlined calls and builtins have none of their own.
#[repr(C)]
pub struct Record {
    pub caller: *mut Record,
    /// The saved PC: an instruction, the `CallSites` of compiled code plus `Record::COMPILED`, or `Record::NATIVE`.
    pub site: usize,
    /// The builtin being called, where the site alone does not tell.
    pub callee: Option<Method>,
}

impl Record {
    pub const COMPILED: usize = 1;
    /// A call made from Rust.
    pub const NATIVE: usize = 2;

    pub fn native(caller: *mut Record) -> Record {
        Record { caller, site: Record::NATIVE, callee: None }
    }
}

/// What a method or a block starts its frame from.
#[derive(Clone, Copy, Trace)]
#[repr(C)]
pub struct Callee {
    pub code: Option<Code>,
    /// The frame of the enclosing scope.
    pub parent: Option<Frame>,
    /// The running [`Method`], an [`EvalScope`], or false to go by the parent's.
    pub context: Value,
    /// A block's `self`.
    pub this: Value,
    pub frame_header: u64,
}

impl Callee {
    pub fn method(code: Option<Code>, context: Value) -> Callee {
        Callee { code, parent: None, context, this: Value::NIL, frame_header: Frame::PLAIN }
    }

    pub fn as_lambda(self) -> Callee {
        Callee { frame_header: Frame::PLAIN | u64::from(Frame::LAMBDA), ..self }
    }

    pub fn is_lambda(&self) -> bool {
        self.frame_header & u64::from(Frame::LAMBDA) != 0
    }
}

/// Where `def` defines, inside `class_eval` or `instance_eval`.
#[derive(Trace)]
pub struct EvalScope {
    pub target: Value,
    /// Whether it is the target's singleton class, which is made only when needed.
    pub is_singleton: bool,
}

impl Native for EvalScope {}

/// The registers follow it.
#[repr(C)]
pub struct FrameData {
    pub header: u64,
    pub forward: Frame,
    pub parent: Option<Frame>,
    pub block: Option<Block>,
    pub code: Code,
    pub context: Value,
}

/// A pointer to a frame. One on the stack is valid only during its activation.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Frame(NonNull<FrameData>);

impl Frame {
    pub const PLAIN: u64 = Header::word(ClassKey::internal(Kind::Frame), 0);
    pub const LAMBDA: u32 = Header::FIRST_OWN_FLAG;
    pub const ON_HEAP: u32 = Header::FIRST_OWN_FLAG << 1;
    /// Written by compiled code, which keeps the temporaries to itself.
    pub const LOCALS_ONLY: u32 = Header::FIRST_OWN_FLAG << 2;

    /// # Safety
    /// `data` must point to a frame that outlives the handle.
    #[inline]
    pub unsafe fn from_raw(data: *mut FrameData) -> Frame {
        // SAFETY: the caller's promise.
        Frame(unsafe { NonNull::new_unchecked(data) })
    }

    /// # Safety
    /// `cell` must be of `Kind::Frame`.
    pub(crate) unsafe fn from_cell(cell: Value) -> Frame {
        // SAFETY: the caller's promise.
        unsafe { Frame::from_raw(cell.bits() as *mut FrameData) }
    }

    #[inline]
    pub fn address(self) -> usize {
        self.0.as_ptr() as usize
    }

    #[inline]
    pub(crate) fn data<'a>(self) -> &'a mut FrameData {
        // SAFETY: the handle is valid, and each borrow lasts for one access.
        unsafe { &mut *self.0.as_ptr() }
    }

    #[inline]
    fn header<'a>(self) -> &'a Header {
        // SAFETY: a frame starts with a header, on the stack too.
        unsafe { &*self.0.as_ptr().cast() }
    }

    /// Where the variables are now.
    #[inline]
    pub fn current(self) -> Frame {
        self.data().forward
    }

    /// Also follows a compiled frame to the interpreter's frame that took over from it.
    pub fn is_same(self, other: Frame) -> bool {
        self.current().current() == other.current().current()
    }

    #[inline]
    pub(crate) fn registers(self) -> *mut Value {
        self.0.as_ptr().wrapping_add(1).cast()
    }

    #[inline]
    pub fn code(self) -> Code {
        self.data().code
    }

    #[inline]
    pub fn parent(self) -> Option<Frame> {
        self.data().parent.map(Frame::current)
    }

    #[inline]
    pub fn block(self) -> Option<Block> {
        self.current().data().block
    }

    pub fn context(self) -> Value {
        self.data().context
    }

    pub fn this(self) -> Value {
        self.local(SELF)
    }

    pub fn is_lambda(self) -> bool {
        self.header().has(Frame::LAMBDA)
    }

    pub fn is_on_heap(self) -> bool {
        self.current().header().has(Frame::ON_HEAP)
    }

    #[inline]
    pub fn local(self, register: u16) -> Value {
        debug_assert!(register < self.code().body.first_temporary());
        // SAFETY: every frame has its named registers.
        unsafe { *self.current().registers().add(register.into()) }
    }

    #[inline]
    pub fn set_local(self, register: u16, value: Value) {
        debug_assert!(register < self.code().body.first_temporary());
        // SAFETY: as in `local`.
        unsafe { *self.current().registers().add(register.into()) = value };
        write_barrier(self.current().header(), value);
    }

    /// This frame and those of the enclosing scopes.
    #[inline]
    pub fn chain(self) -> impl Iterator<Item = Frame> {
        std::iter::successors(Some(self.current()), |frame| frame.parent())
    }

    /// The frame `depth` scopes out.
    #[inline]
    pub fn outer(self, depth: u16) -> Frame {
        let mut frame = self.current();
        for _ in 0..depth {
            // SAFETY: the compiler counts only scopes that are there.
            frame = unsafe { frame.parent().unwrap_unchecked() };
        }
        frame
    }

    /// The frame of the enclosing method, class body or file.
    #[inline]
    pub fn home(self) -> Frame {
        self.chain().last().unwrap_or(self)
    }

    /// The method that `super` and `__method__` mean here.
    pub fn method(self) -> Option<Method> {
        self.chain().find_map(|frame| frame.context().downcast::<MethodEntry>())
    }

    pub fn existing_specials(self) -> Option<Gc<Specials>> {
        self.local(SPECIALS).downcast()
    }

    pub fn specials(self, cx: &Cx) -> Gc<Specials> {
        self.existing_specials().unwrap_or_else(|| {
            let specials = cx.new_internal(Specials::default());
            self.set_local(SPECIALS, specials.value());
            specials
        })
    }

    /// The frame whose specials hold the default visibility here.
    pub fn visibility_holder(self) -> Frame {
        self.chain().find(|frame| frame.context().downcast::<EvalScope>().is_some()).unwrap_or(self.home())
    }

    /// Where the default visibility may have been set, innermost first: each `eval`, and then the holder.
    pub fn visibility_scopes(self) -> impl Iterator<Item = Frame> {
        let holder = self.visibility_holder();
        let inner = self.chain().take_while(move |&frame| frame != holder);
        inner.filter(|frame| frame.code().body.kind == crate::bytecode::BodyKind::Eval).chain([holder])
    }

    /// The innermost `class_eval` or `instance_eval` that this code is written in.
    pub fn eval_scope(self) -> Option<Gc<EvalScope>> {
        self.chain().find_map(|frame| {
            let context = frame.context();
            context.downcast::<MethodEntry>().map_or(context, |method| method.definee).downcast()
        })
    }

    /// The class that `def`, `alias` and `undef` act on here.
    pub fn definee(self, cx: &mut Cx) -> Result<Class> {
        match self.eval_scope() {
            Some(scope) if scope.is_singleton => cx.singleton_class(scope.target),
            Some(scope) => crate::FromValue::from_value(cx, scope.target),
            None => Ok(self.code().scope().class),
        }
    }

    pub(crate) fn trace_contents(self, tracer: &mut Tracer) -> lazuli_gc::Slice {
        let data = self.data();
        data.parent.trace(tracer);
        data.block.map(Block::address).into_iter().for_each(|block| tracer.word(block as u64));
        data.code.trace(tracer);
        data.context.trace(tracer);
        // SAFETY: a frame on the heap has all its registers, initialized.
        unsafe { lazuli_gc::Slice::new(self.registers().cast(), data.code.register_count.into()) }
    }

    /// Lets go of what the temporaries of a finished activation hold.
    pub(crate) fn clear_temporaries(self) {
        let code = self.code();
        for register in code.body.first_temporary()..code.register_count {
            // SAFETY: an interpreter's frame has all its registers.
            unsafe { *self.registers().add(register.into()) = Value::NIL };
        }
    }
}

/// Only a frame on the heap may be stored in a cell.
// SAFETY: it reports every cell that it keeps.
unsafe impl Trace for Frame {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.word(self.address() as u64);
    }
}

impl Cx {
    /// A frame on the heap whose registers are nil, but for `self`. Its parent and block must be on the heap.
    pub fn new_frame(&self, callee: &Callee, code: Code, this: Value, block: Option<Block>) -> Frame {
        let count = usize::from(code.register_count);
        let state = (callee.frame_header as u32 & Frame::LAMBDA) | Frame::ON_HEAP;
        let cell = self.new_cell(ClassKey::internal(Kind::Frame), state, size_of::<FrameData>() + 8 * count);
        // SAFETY: the cell is fresh, with room for the frame and its registers.
        unsafe {
            let frame = Frame::from_cell(cell);
            let (header, Callee { parent, context, .. }) = (*(cell.bits() as *const u64), *callee);
            frame.0.write(FrameData { header, forward: frame, parent, block, code, context });
            std::slice::from_raw_parts_mut(frame.registers(), count).fill(Value::NIL);
            *frame.registers() = this;
            frame
        }
    }

    /// Moves a frame to the heap, with the frames and blocks that it refers to.
    pub fn keep_frame(&self, frame: Frame) -> Frame {
        if frame.is_on_heap() {
            return frame.current();
        }
        // A chain of blocks can be as long as the stack, so this does not recurse.
        let mut unfinished = smallvec::SmallVec::<[Frame; 4]>::new();
        let kept = self.copy_frame(frame, &mut unfinished);
        while let Some(copy) = unfinished.pop() {
            let data = copy.data();
            data.parent = data.parent.map(|parent| self.copy_frame(parent, &mut unfinished));
            let keep_parent = |parent| self.copy_frame(parent, &mut unfinished);
            data.block = data.block.map(|block| self.materialize(block, keep_parent).into());
        }
        kept
    }

    fn copy_frame(&self, frame: Frame, unfinished: &mut smallvec::SmallVec<[Frame; 4]>) -> Frame {
        if frame.is_on_heap() {
            return frame.current();
        }
        let FrameData { header, parent, block, code, context, .. } = *frame.data();
        let callee = Callee { code: None, parent, context, this: Value::NIL, frame_header: header };
        let copy = self.new_frame(&callee, code, Value::NIL, block);
        let count =
            if frame.header().has(Frame::LOCALS_ONLY) { code.body.first_temporary() } else { code.register_count };
        // SAFETY: both frames have that many registers.
        unsafe { copy.registers().copy_from_nonoverlapping(frame.registers(), count.into()) };
        frame.data().forward = copy;
        code.profile.keeps_frame.set(true);
        unfinished.push(copy);
        copy
    }
}
