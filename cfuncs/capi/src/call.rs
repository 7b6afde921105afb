//! Calling C from Rust. Compiled code and the interpreter enter most methods through runtime/entry.c instead.

use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use lazuli_interp::abi::KEYWORDS_FLAG;
use lazuli_interp::builtin::Builtin;
use lazuli_interp::{Block, Extension, Method, Stack, Thrown, Trace};

use crate::library::{ARITIES, owner, runtime};
use crate::prelude::*;

/// What C calls a VALUE, where it need not be one: extensions pass pointers through callbacks that way.
pub type Word = u64;

/// The address of a C function. The API says what type each has.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Function(NonNull<c_void>);

// SAFETY: code is shared by all threads, and never unloaded.
unsafe impl Send for Function {}
// SAFETY: as above.
unsafe impl Sync for Function {}

impl Function {
    pub fn address(self) -> Word {
        self.0.as_ptr() as Word
    }

    /// As a hidden variable or a method keeps it.
    pub fn to_integer(self) -> Value {
        Value::fixnum(self.address() as i64)
    }

    pub fn from_integer(address: Value) -> Option<Function> {
        NonNull::new(address.as_fixnum()? as *mut c_void).map(Function)
    }

    /// Whether it is the -1 that stands for the usual function, such as RUBY_DEFAULT_FREE.
    pub fn is_default(self) -> bool {
        self.address() == Word::MAX
    }
}

/// What the running C function was called with: `struct call` in runtime/runtime.h. It is always on the stack.
#[repr(C)]
pub struct Call {
    pub this: Value,
    pub block: Option<Block>,
    pub method: Option<Method>,
    /// With the flags of Lazuli's convention.
    count: Cell<usize>,
    /// The exception or jump that this function has stopped, or false.
    caught: Cell<Value>,
    /// While there is one, `$!` as it was before.
    outer_error: Cell<Value>,
    /// Only set if the function is a block: see `for_block`.
    iteration: MaybeUninit<Array>,
}

/// The exception that C code has last made `$!`, and what that was before. Other C code may ask for it.
#[derive(Default, Trace)]
struct LastCaught(Cell<Option<(Value, Value)>>);

impl Extension for LastCaught {}

/// In `count`: the next method that the function calls gets its block.
const PASSES_BLOCK: usize = 1 << 63;
const IS_BLOCK: usize = 1 << 62;

impl Call {
    pub fn new(this: Value, block: Option<Block>, method: Option<Method>, has_keywords: bool) -> Call {
        let count = Cell::new(if has_keywords { KEYWORDS_FLAG } else { 0 });
        Call {
            this,
            block,
            method,
            count,
            caught: Cell::new(Value::FALSE),
            outer_error: Cell::new(Value::NIL),
            iteration: MaybeUninit::uninit(),
        }
    }

    /// For a function that is no method and has no block.
    pub fn detached(this: Value) -> Call {
        Call::new(this, None, None, false)
    }

    pub fn has_keywords(&self) -> bool {
        self.count.get() & KEYWORDS_FLAG != 0
    }

    /// `iteration` stands for the call that the block was given to. It is empty unless that is running.
    pub fn for_block(self, iteration: Array) -> Call {
        Call { count: Cell::new(self.count.get() | IS_BLOCK), iteration: MaybeUninit::new(iteration), ..self }
    }

    pub fn iteration(&self) -> Option<Array> {
        // SAFETY: the flag is set together with the field.
        (self.count.get() & IS_BLOCK != 0).then(|| unsafe { self.iteration.assume_init() })
    }

    pub fn pass_block_on(&self) {
        self.count.update(|it| it | PASSES_BLOCK);
    }

    #[inline]
    pub fn take_passed_block(&self) -> Option<Block> {
        self.block.filter(|_| self.count.replace(self.count.get() & !PASSES_BLOCK) & PASSES_BLOCK != 0)
    }

    /// What this function has stopped, or else what another has left in `$!`.
    pub fn caught(&self, cx: &Cx) -> Option<Value> {
        let left = cx.state::<LastCaught>().0.get().filter(|&(error, _)| error == cx.current_error);
        if let (Value::FALSE, Some((error, outer))) = (self.caught.get(), left) {
            self.caught.set(error);
            self.outer_error.set(outer);
        }
        Some(self.caught.get()).filter(|&it| it != Value::FALSE)
    }

    /// Notes what has been stopped, and makes it `$!` if it is an exception. With `None`, `$!` is as before.
    pub fn set_caught(&self, cx: &mut Cx, reason: Option<Value>) {
        if self.caught(cx).is_none() {
            self.outer_error.set(cx.current_error);
        }
        self.caught.set(reason.unwrap_or(Value::FALSE));
        let (exception, outer) = (reason.filter(|&it| cx.is_a(it, Core::Exception)), self.outer_error.get());
        cx.state::<LastCaught>().0.set(exception.map(|it| (it, outer)));
        cx.current_error = exception.unwrap_or(outer);
    }

    /// Runs C code as a part of this call. It is `None` if that has raised, and the context has the reason.
    ///
    /// # Safety
    /// The function must take these words, of which there are at most 16. This must be the VM's thread.
    pub unsafe fn run(&self, function: Function, words: &[Word]) -> Option<Word> {
        let mut result = 0;
        // SAFETY: the caller's promise.
        unsafe { (runtime().enter)(self, function, words.as_ptr(), words.len(), &mut result) }.then_some(result)
    }

    /// `run`, for a function that may run Ruby.
    ///
    /// # Safety
    /// As for `run`.
    pub unsafe fn enter(&self, cx: &mut Cx, function: Function, words: &[Word]) -> Result<Word> {
        cx.check_stack()?;
        // The C code reaches the context through the global, so the compiler must take it to have changed.
        std::hint::black_box(&raw mut *cx);
        // SAFETY: the caller's promise.
        let result = unsafe { self.run(function, words) };
        std::hint::black_box(&raw mut *cx);
        result.map_or_else(|| Value::THROWN.into_result().map(Value::bits), Ok)
    }

    /// # Safety
    /// As for `run`, and the function must give a value.
    pub unsafe fn enter_for_value(&self, cx: &mut Cx, function: Function, words: &[Word]) -> Result<Value> {
        // SAFETY: the caller's promise.
        unsafe { self.enter(cx, function, words).map(|word| Value::from_bits(word)) }
    }
}

/// Whether a method may not start for want of stack. On a small stack, it gets what there is.
fn overflow(cx: &mut Cx) -> Option<Thrown> {
    const WANTED: usize = 128 << 10;
    (cx.stack.remaining() < WANTED && cx.stack.base - Stack::pointer() > 2 * WANTED).then(|| cx.stack_overflow())
}

fn run_method(cx: &mut Cx, call: &Call, method: Method, values: &[Value]) -> Result<Value> {
    let function = Function::from_integer(method.host_function).expect("the method is an extension's");
    let is_its_own =
        |pair: &[Builtin; 2]| method.builtin().is_some_and(|it| pair.as_ptr_range().contains(&std::ptr::from_ref(it)));
    let arity = ARITIES.zip(&runtime().builtins).find(|(_, pair)| is_its_own(pair)).map_or(0, |it| it.0);
    if let Some(thrown) = overflow(cx) {
        return Err(thrown);
    }
    let (this, list) = (call.this.bits(), cx.array(values));
    let words = match usize::try_from(arity) {
        Ok(wanted) if wanted != values.len() => return Err(cx.arity_error(values.len(), wanted, Some(wanted))),
        Ok(_) => std::iter::once(this).chain(values.iter().map(|it| it.bits())).collect(),
        Err(_) if arity == -1 => {
            vec![values.len() as Word, crate::api::array::lazuli_array_elements(cx, list) as Word, this]
        }
        Err(_) => vec![this, list.value().bits()],
    };
    // SAFETY: those are the arguments of a method of that arity.
    let result = unsafe { call.enter_for_value(cx, function, &words) };
    std::hint::black_box(list);
    result
}

/// Where the entry of a method has no quick way: for a wrong or large number of arguments, arity -2, or a full stack.
///
/// # Safety
/// The arguments must be those of Lazuli's convention for builtins.
pub unsafe extern "C" fn call_slowly(
    this: Value,
    values: *const Value,
    count: usize,
    block: Option<Block>,
    method: Method,
) -> Value {
    // SAFETY: the caller's promise. The lower half of the count is the number.
    let (cx, values) = unsafe { (&mut *owner(), crate::convert::values(count as u32, values)) };
    let call = Call::new(this, block, Some(method), count & KEYWORDS_FLAG != 0);
    cx.run_contained(None, |cx| run_method(cx, &call, method, values))
}
