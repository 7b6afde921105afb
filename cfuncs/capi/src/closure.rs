//! Procs whose bodies are Rust closures, through which Ruby calls the C functions that stand for blocks.

use lazuli_interp::{Block, FromValue, Gc, Native, Trace, Tracer, methods};

use crate::prelude::*;

/// What a closure gets: the block's `self`, its arguments and its own block.
pub struct Yielded<'a> {
    pub this: Value,
    pub args: Args<'a>,
    pub block: Option<Block>,
}

type Body = Box<dyn Fn(&mut Cx, Yielded) -> Result<Value>>;

pub struct Closure {
    body: Body,
    /// The words that the body holds and that may be values.
    kept: [Word; 5],
}

impl Native for Closure {}

// SAFETY: whoever makes one lists what its body holds.
unsafe impl Trace for Closure {
    fn trace(&self, tracer: &mut Tracer) {
        let words = self.kept.as_ptr_range();
        // SAFETY: the range is a field.
        unsafe { tracer.conservative(words.start.cast(), words.end.cast()) };
    }
}

/// `kept` must have each value that `body` holds. Words that are not values do no harm.
pub fn new_proc(
    cx: &mut Cx,
    kept: &[Word],
    body: impl Fn(&mut Cx, Yielded) -> Result<Value> + 'static,
) -> Result<Proc> {
    let kept = std::array::from_fn(|at| kept.get(at).copied().unwrap_or(0));
    let closure = cx.new_native(cx.core(Core::Object), Closure { body: Box::new(body), kept });
    let made = ruby::call(cx, ruby::CLOSURE_PROC, &[closure.value()])?;
    FromValue::from_value(cx, made)
}

#[methods("")]
impl Closures {
    #[method(singleton, primitive)]
    fn run_closure(
        cx: &mut Cx,
        module: Value,
        closure: Gc<Closure>,
        this: Value,
        args: Args,
        block: Option<Block>,
    ) -> Result<Value> {
        let this = if this == module { Value::UNSET } else { this };
        let result = (closure.body)(cx, Yielded { this, args, block });
        std::hint::black_box(closure);
        result
    }
}
