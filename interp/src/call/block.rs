//! Blocks, which live on the stack, and the Procs that they become when something keeps them.

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;

use rustc_hash::FxHashMap;

use crate::bytecode::BodyKind;
use crate::code::Scope;
use crate::error::Destination;
use crate::frame::{Callee, EvalScope, Frame};
use crate::heap::{ClassKey, Header, Kind, accessors};
use crate::{Args, Code, Core, Cx, Extension, Gc, Native, Result, Sym, Thrown, Trace, Value, raise, sym};

pub type Proc = Gc<ProcData>;

#[derive(Clone, Trace)]
#[repr(C)]
pub struct ProcData {
    /// First, so that a Proc is a [`Block`].
    pub callee: Callee,
    /// The Symbol or Method object that it stands for, or nil.
    origin: Cell<Value>,
}

accessors!(ProcData { origin, pub set_origin: Value; });

impl Native for ProcData {
    const KIND: Kind = Kind::Proc;
}

/// Laid out like a Proc's cell.
#[repr(C)]
pub struct StackBlock {
    pub header: u64,
    /// The Proc that it has become.
    pub kept: Option<Proc>,
    pub callee: Callee,
}

impl StackBlock {
    pub const HEADER: u64 = Header::word(ClassKey::internal(Kind::StackBlock), 0);

    #[inline]
    pub fn new(code: Code, parent: Frame, this: Value) -> StackBlock {
        let callee =
            Callee { code: Some(code), parent: Some(parent), context: Value::FALSE, this, frame_header: Frame::PLAIN };
        StackBlock { header: StackBlock::HEADER, kept: None, callee }
    }

    /// The handle is valid while `self` stays where it is.
    #[inline]
    pub fn as_block(&mut self) -> Block {
        Block(NonNull::from(self))
    }
}

/// The block of a call, valid until that call returns. `Cx::to_proc` makes one that can be kept.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Block(NonNull<StackBlock>);

impl From<Proc> for Block {
    #[inline]
    fn from(kept: Proc) -> Block {
        // SAFETY: a cell is not null.
        Block(unsafe { NonNull::new_unchecked(kept.value().bits() as *mut StackBlock) })
    }
}

impl Block {
    #[inline]
    pub fn address(self) -> usize {
        self.0.as_ptr() as usize
    }

    /// For the native convention only: a block on the stack is not a Ruby value.
    #[inline]
    pub(crate) fn as_callee(self) -> Value {
        // SAFETY: a block starts with a header.
        unsafe { Value::from_bits(self.address() as u64) }
    }

    #[inline]
    pub fn callee<'a>(self) -> &'a Callee {
        // SAFETY: the handle is valid.
        unsafe { &(*self.0.as_ptr()).callee }
    }

    #[inline]
    pub fn code(self) -> Code {
        // SAFETY: every block has code.
        unsafe { self.callee().code.unwrap_unchecked() }
    }

    /// The Proc that was passed with `&`, if it was not a literal block.
    pub fn given_proc(self) -> Option<Proc> {
        self.as_callee().downcast()
    }

    pub fn arity(self) -> i64 {
        if self.code().body.is_symbol_block { -2 } else { self.code().body.params.arity(self.callee().is_lambda()) }
    }
}

#[derive(Default)]
struct SymbolProcs(RefCell<FxHashMap<Sym, Proc>>);

// SAFETY: it forgets the entries that it has left to die.
unsafe impl Trace for SymbolProcs {
    fn trace(&self, tracer: &mut crate::Tracer) {
        /// Beyond this, a program is making names up as it goes, and the table keeps none of them alive.
        const MOST_KEPT: usize = 128;
        if !tracer.is_full() || self.0.borrow().len() <= MOST_KEPT {
            self.0.trace(tracer);
        }
    }
}

impl Extension for SymbolProcs {
    fn forget_dead(&self, survivors: &crate::Survivors) {
        if survivors.is_full() {
            self.0.borrow_mut().retain(|_, made| made.value().survives(survivors));
        }
    }
}

impl Cx {
    /// Ruby's `yield`.
    #[inline]
    pub fn yield_to(&mut self, block: impl Into<Block>, args: &[Value]) -> Result<Value> {
        self.call_block(block.into(), Args::new(args), None)
    }

    /// `Proc#call`.
    #[inline]
    pub fn call_block(&mut self, block: Block, args: Args, passed: Option<Block>) -> Result<Value> {
        let result = self.enter_callee(block.as_callee(), block.callee().this, args, passed)?;
        self.poll_after_call().map(|()| result)
    }

    /// `instance_exec` or `class_exec`.
    pub fn call_block_as(&mut self, block: Block, this: Value, scope: EvalScope, args: Args) -> Result<Value> {
        let callee = Callee { context: self.new_internal(scope).value(), ..*block.callee() };
        let mut changed = StackBlock { header: StackBlock::HEADER, kept: None, callee };
        self.enter_callee(changed.as_block().as_callee(), this, args, None)
    }

    /// The one Proc of a block. The variables that it can see move to the heap.
    #[allow(clippy::wrong_self_convention)]
    pub fn to_proc(&self, block: Block) -> Proc {
        self.materialize(block, |parent| self.keep_frame(parent))
    }

    pub(crate) fn materialize(&self, block: Block, keep: impl FnOnce(Frame) -> Frame) -> Proc {
        if let Some(given) = block.given_proc() {
            return given;
        }
        match block.code() {
            code if !code.body.is_symbol_block => {}
            code if code.scope().refinements.is_empty() => return self.symbol_proc(code.body.name.intern(self)),
            refined => return self.new_proc(Callee::method(Some(refined), Value::FALSE).as_lambda()),
        }
        // SAFETY: a block that is not a Proc is a `StackBlock`, in a frame that is still running.
        let kept = unsafe { &raw mut (*block.0.as_ptr()).kept };
        // SAFETY: as above.
        unsafe { *kept }.unwrap_or_else(|| {
            let made = self.new_proc(Callee { parent: block.callee().parent.map(keep), ..*block.callee() });
            // SAFETY: as above.
            unsafe { *kept = Some(made) };
            made
        })
    }

    /// The parent must be on the heap.
    pub fn new_proc(&self, callee: Callee) -> Proc {
        self.new_keyed(ClassKey::PROC, ProcData { callee, origin: Cell::new(Value::NIL) })
    }

    /// A Proc that must be given its frame, by `close_over`, before any Ruby code runs.
    pub fn new_open_proc(&self, code: Code, is_lambda: bool) -> Proc {
        let callee = Callee::method(Some(code), Value::FALSE);
        self.new_proc(if is_lambda { callee.as_lambda() } else { callee })
    }

    /// # Safety
    /// `closure` must be from `new_open_proc`, with no reference into it alive.
    pub unsafe fn close_over(&self, closure: Proc, frame: Frame) {
        let parent = self.keep_frame(frame);
        closure.touch();
        // SAFETY: the caller's promise.
        let callee = unsafe { &mut (*closure.as_ptr()).callee };
        (callee.parent, callee.this) = (Some(parent), parent.this());
    }

    /// `Symbol#to_proc`.
    pub fn symbol_proc(&self, name: Sym) -> Proc {
        *self.state::<SymbolProcs>().0.borrow_mut().entry(name).or_insert_with(|| {
            let made = self.new_symbol_proc(name, Scope::top_level(self));
            made.set_origin(name.value());
            made
        })
    }

    fn new_symbol_proc(&self, name: Sym, scope: Gc<Scope>) -> Proc {
        let text = crate::bytecode::Text::new(self.symbol_bytes(name), self.symbol_encoding(name));
        let code = self.new_code(crate::compile::symbol_block(text).into(), scope, None, None);
        self.new_proc(Callee::method(Some(code), Value::FALSE).as_lambda())
    }

    /// What `&value` passes.
    #[inline]
    pub fn block_from(&mut self, value: Value) -> Result<Option<Block>> {
        match value.downcast::<ProcData>() {
            Some(given) => Ok(Some(given.into())),
            None if value.is_nil() => Ok(None),
            None => self.convert_to_proc(value).map(|converted| Some(converted.into())),
        }
    }

    fn convert_to_proc(&mut self, value: Value) -> Result<Proc> {
        let refined = self.caller_code().filter(|code| !code.scope().refinements.is_empty());
        let converter =
            refined.and_then(|code| self.find_refined(code.scope(), self.lookup_class(value), sym::TO_PROC));
        if let (Some(name), Some(code)) = (value.as_symbol(), refined)
            && converter.is_some_and(|it| it.is_builtin())
            && code.scope().refinements.iter().any(|(_, refinement)| self.find_method(refinement, name).is_some())
        {
            return Ok(self.new_symbol_proc(name, code.scope()));
        }
        let result = match converter {
            Some(method) => Some(self.invoke(method, value, Args::new(&[]), None)?),
            None => self.try_call(value, sym::TO_PROC, &[])?,
        };
        match result.and_then(Value::non_nil) {
            Some(result) => {
                result.downcast().ok_or_else(|| self.conversion_mismatch(value, "Proc", sym::TO_PROC, result))
            }
            None => raise!(self, TypeError, "no implicit conversion of {} into Proc", self.type_name(value)),
        }
    }

    /// The block of a literal, or the Proc that a changed `Symbol#to_proc` makes of `&:name`.
    #[inline]
    pub fn literal_block(&mut self, block: &mut StackBlock) -> Result<Option<Block>> {
        let block = block.as_block();
        if block.code().body.is_symbol_block && !self.is_builtin_method(self.core(Core::Symbol), sym::TO_PROC) {
            return self.block_from(block.code().body.name.intern(self).value());
        }
        Ok(Some(block))
    }

    /// The value of a block parameter.
    pub fn block_parameter(&self, frame: Frame, register: u16) -> Value {
        if frame.local(register) == Value::UNSET {
            let kept = frame.block().map_or(Value::NIL, |block| self.to_proc(block).value());
            frame.set_local(register, kept);
        }
        frame.local(register)
    }

    /// `break` in the block that `frame` is running.
    pub fn break_from(&mut self, frame: Frame, value: Value) -> Thrown {
        let (code, Some(parent)) = (frame.code(), frame.parent().filter(|_| !frame.is_lambda())) else {
            return self.jump(Destination::Return(frame), value);
        };
        let is_passing_it = |caller: Code, pc| match caller.call_at(pc).map(|call| call.block) {
            Some(crate::bytecode::BlockArg::Literal(child)) => caller.block(self, child) == code,
            _ => false,
        };
        if self.is_running(parent, is_passing_it) {
            return self.jump(Destination::Break(parent, code), value);
        }
        self.local_jump_error("break from proc-closure", "break", value)
    }

    /// `return` in a block or an `eval`.
    pub fn return_from(&mut self, frame: Frame, value: Value) -> Thrown {
        let target = frame.chain().find(|frame| frame.is_lambda()).unwrap_or(frame.home());
        let may_leave = match target.code().body.kind {
            BodyKind::Class => false,
            BodyKind::File => frame.chain().all(|frame| frame.code().body.kind != BodyKind::Eval),
            _ => true,
        };
        if may_leave && self.is_running(target, |_, _| true) {
            return self.jump(Destination::Return(target), value);
        }
        self.local_jump_error("unexpected return", "return", value)
    }

    /// A frame that is still on the stack can be reached only from inside its own call.
    pub(crate) fn is_running(&self, target: Frame, is_at: impl Fn(Code, u32) -> bool) -> bool {
        let visit = |activation| match activation {
            crate::backtrace::Activation::Ruby { code, pc, frame: Some(frame), .. } if frame.is_same(target) => {
                Some(is_at(code, pc))
            }
            _ => None,
        };
        !target.is_on_heap() || self.walk(visit).unwrap_or(false)
    }

    /// Ends a `break` or `return` that is on its way to `frame`, and gives its value.
    pub fn land_jump(&mut self, frame: Frame, from_block: Option<Code>) -> Option<Value> {
        let jump = self.pending_jump()?;
        let has_arrived = match jump.destination {
            Destination::Break(target, block) => from_block == Some(block) && target.is_same(frame),
            Destination::Return(target) => from_block.is_none() && target.is_same(frame),
            _ => false,
        };
        has_arrived.then(|| {
            self.thrown = Value::NIL;
            jump.result()
        })
    }
}
