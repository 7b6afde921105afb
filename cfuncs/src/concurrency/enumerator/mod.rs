//! Enumerator, which is written in Ruby but for these primitives.

use lazuli_interp::{Allocator, Class, Core, Cx, Object, Proc, Value, methods};

#[methods("Enumerator")]
impl Primitives {
    /// An instance of a class that scripts cannot allocate.
    #[method(singleton, primitive)]
    fn instantiate(cx: &mut Cx, _: Value, class: Class) -> Object {
        cx.new_object(class)
    }

    /// Sets `$~` where `block` was written, which has returned or is elsewhere by the time that a lazy `grep` runs.
    #[method(primitive)]
    fn show_match_to(cx: &mut Cx, _: Value, block: Proc, found: Value) {
        if let Some(frame) = lazuli_interp::Block::from(block).callee().parent {
            cx.specials_of(frame).set_last_match(if found.is_truthy() { found } else { Value::NIL });
        }
    }
}

pub fn define(cx: &Cx) {
    cx.define_builtins(Primitives::METHODS);
    cx.declare_fields(Core::Enumerator, &["receiver", "method", "args", "keywords", "size"]);
    let sequence = cx.define_class("Enumerator::ArithmeticSequence", Core::Enumerator);
    cx.set_allocator(sequence, Allocator::None);
    cx.install_method(cx.new_method(
        cx.lookup_class(sequence.value()),
        cx.intern("new"),
        lazuli_interp::MethodBody::Undefined,
        lazuli_interp::Visibility::Public,
    ));
}
