//! `Lazuli::JIT`.

use lazuli_interp::abi::{Cx, Hash, IntoValue, Value, methods};

use crate::Jit;

#[methods("Lazuli::JIT")]
impl Statistics {
    #[method("enabled?", singleton)]
    fn is_enabled(cx: &Cx, _: Value) -> bool {
        Jit::of(cx).is_some()
    }

    #[method(singleton)]
    fn stats(cx: &Cx, _: Value) -> Hash {
        let all = cx.hash();
        for (name, count) in Jit::counters(Jit::of(cx)) {
            all.append_immediate(cx, cx.intern(name).value(), count.into_value(cx));
        }
        all
    }

    #[method(singleton)]
    fn reset_stats(cx: &Cx, _: Value) {
        Jit::of(cx).inspect(|jit| jit.reset_counters());
    }
}

/// Defines `Lazuli::JIT`, which a VM has with or without a JIT.
pub fn define(cx: &Cx) {
    cx.define_module("Lazuli");
    cx.define_module("Lazuli::JIT");
    cx.define_builtins(Statistics::METHODS);
}
