//! The primitives that the collections' Ruby-written methods share.

use std::cmp::Ordering;

use lazuli_interp::{Args, Cx, Result, Str, Sym, Value, methods, sym};

use crate::numeric::{order, order_from};

#[methods("Enumerable")]
impl Support {
    #[method("has_plain_each?", primitive, pure, intrinsic = HasPlainEach)]
    fn has_plain_each(cx: &Cx, this: Value) -> bool {
        cx.method_of(this, sym::EACH).is_some_and(|each| cx.is_plain_each(each))
    }

    /// `==`, with identity first.
    #[method("same?", primitive)]
    fn is_same(cx: &mut Cx, _: Value, left: Value, right: Value) -> Result<bool> {
        cx.is_equal(left, right)
    }

    #[method(primitive)]
    fn order(cx: &mut Cx, _: Value, left: Value, right: Value) -> Result<Ordering> {
        order(cx, left, right)
    }

    #[method(primitive)]
    fn order_from(cx: &mut Cx, _: Value, result: Value, left: Value, right: Value) -> Result<Ordering> {
        order_from(cx, result, left, right)
    }

    #[method(primitive)]
    fn apply(cx: &mut Cx, _: Value, left: Value, operator: Sym, right: Value) -> Result<Value> {
        cx.public_send(left, operator, Args::new(&[right]), None)
    }

    #[method(primitive)]
    fn check_unfrozen(cx: &mut Cx, this: Value) -> Result<()> {
        cx.check_mutable(this)
    }

    #[method(primitive)]
    fn warn_always(cx: &mut Cx, _: Value, message: Str) -> Result<()> {
        cx.warn(&message.lossy())
    }

    #[method(primitive)]
    fn warn_if_verbose(cx: &mut Cx, _: Value, message: Str) -> Result<()> {
        cx.warn_if_verbose(&message.lossy())
    }

    /// The size of an enumerator over it.
    #[method(primitive)]
    fn known_size(cx: &mut Cx, this: Value) -> Result<Option<Value>> {
        cx.try_call(this, "size", &[])
    }

    /// Sets the caller's `$~`, which `grep` leaves as it was unless it has a block.
    #[method(primitive)]
    fn restore_match(cx: &Cx, _: Value, found: Value) {
        cx.set_last_match(found);
    }

    #[method(primitive)]
    fn current_match(cx: &Cx, _: Value) -> Value {
        cx.last_match()
    }
}
