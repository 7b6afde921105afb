//! BasicObject: identity, dynamic calls, and the hooks that do nothing until a script defines them.

use std::cell::Cell;

use lazuli_interp::error::Missing;
use lazuli_interp::{
    Args, Block, CellTable, Cx, Extension, Result, Survivors, Sym, Trace, Tracer, Value, Visibility, methods, raise,
    sym,
};

#[methods("BasicObject")]
impl BasicObjects {
    #[method(private, pure, intrinsic = Nothing)]
    fn initialize(_: &Cx, _: Value) {}

    #[method("==", "equal?", pure, intrinsic = Identical)]
    fn is_identical(_: &Cx, this: Value, other: Value) -> bool {
        this == other
    }

    #[method("!=", intrinsic = NotEqual)]
    fn differs(cx: &mut Cx, this: Value, other: Value) -> Result<bool> {
        Ok(!cx.call(this, sym::EQUAL, &[other])?.is_truthy())
    }

    #[method("!", pure, intrinsic = Not)]
    fn not(_: &Cx, this: Value) -> bool {
        !this.is_truthy()
    }

    #[method("__id__")]
    fn id(cx: &Cx, this: Value) -> Value {
        object_id(cx, this)
    }

    #[method("__send__", frame, hidden, intrinsic = Send)]
    pub(super) fn send(cx: &mut Cx, this: Value, args: Args, block: Option<Block>) -> Result<Value> {
        let name = name_to_send(cx, args)?;
        match super::refinement::method_for_caller(cx, this, name) {
            Some(method) => cx.invoke(method, this, args.skip(1), block),
            None => cx.call_missing(Missing::Function, this, name, args.skip(1), block),
        }
    }

    #[method(private, hidden)]
    fn method_missing(cx: &mut Cx, this: Value, args: &[Value]) -> Result<Value> {
        let Some(name) = args.first().and_then(|name| name.as_symbol()) else {
            raise!(cx, ArgumentError, "no method name given");
        };
        let reason = std::mem::replace(&mut cx.missing, Missing::Undefined);
        Err(cx.no_method_error(reason, this, name, &args[1..]))
    }

    #[method("singleton_method_added", "singleton_method_removed", "singleton_method_undefined", private, pure)]
    fn hook(_: &Cx, _: Value, _name: Value) {}
}

#[methods("Kernel")]
impl Sending {
    #[method(frame, hidden, intrinsic = Send)]
    fn send(cx: &mut Cx, this: Value, args: Args, block: Option<Block>) -> Result<Value> {
        BasicObjects::send(cx, this, args, block)
    }

    #[method(frame, intrinsic = PublicSend)]
    fn public_send(cx: &mut Cx, this: Value, args: Args, block: Option<Block>) -> Result<Value> {
        let name = name_to_send(cx, args)?;
        match super::refinement::method_for_caller(cx, this, name) {
            Some(method) if method.visibility == Visibility::Public => cx.invoke(method, this, args.skip(1), block),
            _ => cx.public_send(this, name, args.skip(1), block),
        }
    }
}

fn name_to_send(cx: &mut Cx, args: Args) -> Result<Sym> {
    let Some(&name) = args.first() else { raise!(cx, ArgumentError, "no method name given") };
    cx.to_sym(name)
}

/// An address is used again after its object has died, so cells are numbered when they are first asked.
#[derive(Default)]
struct ObjectIds {
    assigned: CellTable<i64>,
    count: Cell<i64>,
}

// SAFETY: it refers to cells only weakly, and forgets those that die.
unsafe impl Trace for ObjectIds {
    fn trace(&self, _: &mut Tracer) {}
}

impl Extension for ObjectIds {
    fn forget_dead(&self, survivors: &Survivors) {
        self.assigned.forget_dead(survivors);
    }
}

pub fn object_id(cx: &Cx, value: Value) -> Value {
    if !value.is_cell() {
        value.as_symbol().inspect(|&name| cx.pin_symbol(name));
        return cx.integer(if value.is_nil() { 8 } else { value.bits() as i64 });
    }
    let ids = cx.state::<ObjectIds>();
    Value::fixnum(ids.assigned.get_or_insert_with(value, || {
        ids.count.update(|count| count + 1);
        8 + 8 * ids.count.get()
    }))
}

/// The inverse of `object_id`.
pub fn object_with_id(cx: &Cx, id: i64) -> Option<Value> {
    let plain = [Value::NIL, Value::TRUE, Value::FALSE, Value::fixnum(id >> 1)];
    let float = f64::from_bits((id as u64).rotate_right(Value::FLOAT_ROTATION).wrapping_sub(Value::FLOAT_OFFSET));
    let mut immediates = plain.into_iter().chain(Value::try_flonum(float));
    let immediate = immediates.find(|&it| if it.is_nil() { id == 8 } else { it.bits() as i64 == id });
    let symbol = || cx.symbol_with_bits(id as u64).map(Sym::value);
    immediate.or_else(symbol).or_else(|| cx.state::<ObjectIds>().assigned.find(|known| known == id))
}
