//! The primitives that the collections' Ruby-written methods share.

mod selection;

use std::cmp::Ordering;

use lazuli_interp::builtin::Intrinsic;
use lazuli_interp::{Args, Block, Class, Cx, Result, Str, Sym, Value, methods, raise, sym};

use crate::numeric::{order, order_from};
pub use selection::Selection;

fn ask(question: Intrinsic, block: Option<Block>) -> Option<Value> {
    question.ask_of_block(block.map(|block| (&*block.code().get().body, block.callee().is_lambda())))
}

#[methods("Module")]
impl Definitions {
    /// Whether the instance method `name` is still the builtin.
    #[method("has_builtin?", primitive)]
    fn has_builtin(cx: &mut Cx, this: Class, name: Sym) -> bool {
        cx.is_builtin_method(this, name)
    }
}

#[methods("Enumerable")]
impl Support {
    #[method("has_plain_each?", primitive, pure, intrinsic = HasPlainEach)]
    fn has_plain_each(cx: &Cx, this: Value) -> bool {
        cx.method_of(this, sym::EACH).is_some_and(|each| cx.is_plain_each(each))
    }

    /// Whether an Enumerator has its own `each`, and the method `name` of `target` always yields one value.
    #[method("singly_yielding?", primitive, pure, intrinsic = YieldsSingly)]
    fn is_singly_yielding(cx: &Cx, this: Value, target: Value, name: Value) -> bool {
        cx.method_of(this, sym::EACH).is_some_and(|each| cx.is_enumerators_each(each))
            && name.as_symbol().and_then(|name| cx.method_of(target, name)).is_some_and(|it| cx.yields_singly(it))
    }

    #[method("given_lambda?", primitive, intrinsic = IsGivenLambda)]
    fn is_given_lambda(_: &Cx, _: Value, block: Option<Block>) -> Option<Value> {
        ask(Intrinsic::IsGivenLambda, block)
    }

    /// Whether the block is a lambda that would take an Array apart if it were a Proc.
    #[method("lambda_spreads?", primitive, intrinsic = LambdaSpreads)]
    fn is_spreading_lambda(_: &Cx, _: Value, block: Option<Block>) -> Option<Value> {
        ask(Intrinsic::LambdaSpreads, block)
    }

    /// Whether the block can tell one argument from none, or an Array from its elements.
    #[method("counts_arguments?", primitive, intrinsic = CountsArguments)]
    fn counts_arguments(_: &Cx, _: Value, block: Option<Block>) -> Option<Value> {
        ask(Intrinsic::CountsArguments, block)
    }

    /// The number of parameters of a block like `|a|` or `|a, b|`.
    #[method(primitive, intrinsic = PlainParameterCount)]
    fn plain_parameter_count(_: &Cx, _: Value, block: Option<Block>) -> Option<Value> {
        ask(Intrinsic::PlainParameterCount, block)
    }

    /// Calls the builtin `name`, whatever scripts have defined.
    #[method(primitive)]
    fn call_builtin(cx: &mut Cx, this: Value, name: Sym, arguments: &[Value], block: Block) -> Result<Value> {
        let Some(method) = cx.find_original(cx.lookup_class(this), name) else {
            raise!(cx, NotImplementedError, "there is no builtin {}", cx.text(name));
        };
        cx.invoke(method, this, Args::new(arguments), Some(block))
    }

    /// The name of a value's class, or else "nil", "true" or "false".
    #[method(primitive)]
    fn describe_type(cx: &mut Cx, _: Value, value: Value) -> String {
        cx.describe_type(value).to_string()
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
