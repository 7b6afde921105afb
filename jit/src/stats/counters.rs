//! The counters of `--jit-stats`. Their names are a promise to users, and follow YJIT's.

use std::cell::Cell;

macro_rules! counters {
    ($($(#[$doc:meta])+ $variant:ident $name:literal,)*) => {
        #[derive(Clone, Copy)]
        pub enum Counter { $($(#[$doc])+ $variant,)* }

        const NAMES: &[&str] = &[$($name),*];
    };
}

counters! {
    /// Calls run by compiled code.
    Send "num_send",
    /// Those that went past the first receiver guard.
    SendPolymorphic "num_send_polymorphic",
    /// Those left to generic dispatch.
    SendDynamic "num_send_dynamic",
    /// Calls of builtins, apart from operators that have their own instruction.
    SendBuiltin "num_send_cfunc",
    /// Those that ran specialized.
    SendBuiltinInline "num_send_cfunc_inline",
    /// Calls of Ruby methods.
    SendRuby "num_send_iseq",
    /// Those that were inlined.
    SendRubyInline "num_send_iseq_inline",
    /// Frameless call sites of builtins that were compiled.
    LazyFrameSites "lazy_frame_count",
    /// Times that a saved PC in compiled code was looked up.
    LazyFrameChecks "num_lazy_frame_check",
    /// Frames of builtins that were made from one.
    LazyFramePushes "num_lazy_frame_push",
    /// Times that compiled code went on in the interpreter.
    SideExits "side_exit_count",
    /// Compiled bodies that a broken assumption made invalid.
    Invalidations "invalidation_count",
    /// Methods, blocks and loops that were compiled.
    Compiled "compiled_iseq_count",
    /// Those that were compiled quickly, and then ran enough for the full optimizer.
    Promotions "promoted_iseq_count",
    /// Compilations that failed, and left their code to the interpreter.
    Failures "failed_iseq_count",
    /// Times that a running loop moved into compiled code.
    LoopEntries "osr_entry_count",
    /// Time in both layers of the compiler.
    CompileTime "compile_time_ns",
    /// Bytes of machine code now.
    CodeSize "code_region_size",
    /// Times that machine code reached its limit, and room was made.
    CodeCollections "code_gc_count",
}

#[derive(Default)]
pub struct Counters([Cell<u64>; NAMES.len()]);

impl Counters {
    pub fn add(&self, counter: Counter, amount: u64) {
        self.0[counter as usize].update(|count| count + amount);
    }

    pub fn set(&self, counter: Counter, count: u64) {
        self.0[counter as usize].set(count);
    }

    pub fn reset(&self) {
        self.0.iter().for_each(|count| count.set(0));
    }

    /// Of the first. Each is a word.
    pub fn address(&self) -> usize {
        self.0.as_ptr() as usize
    }

    pub fn all(&self) -> Vec<(&'static str, u64)> {
        NAMES.iter().copied().zip(self.0.iter().map(Cell::get)).collect()
    }
}
