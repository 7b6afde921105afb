//! Proc, and the functions that make one.

use lazuli_interp::backtrace::Activation;
use lazuli_interp::builtin::Keywords;
use lazuli_interp::bytecode::{BlockArg, CallInfo};
use lazuli_interp::call::block::ProcData;
use lazuli_interp::code::Scope;
use lazuli_interp::eval::Binding;
use lazuli_interp::frame::Callee;
use lazuli_interp::{Args, Array, Block, Class, Core, Cx, Encoding, Gc, Proc, Result, Str, Value, methods, raise, sym};

use super::callable::{self, Parameter};
use super::method::{self, MethodObject};

fn required(cx: &mut Cx, block: Option<Block>) -> Result<Block> {
    block.ok_or_else(|| cx.error(Core::ArgumentError, "tried to create Proc object without a block"))
}

/// Whether the running builtin's block is a literal, rather than one that its caller passes on.
fn is_written_at_call(cx: &Cx) -> bool {
    let passes_on = |call: &CallInfo| matches!(call.block, BlockArg::Parameter { .. });
    let answer = cx.walk(|activation| match activation {
        Activation::Ruby { code, pc, .. } => Some(!code.call_at(pc).is_some_and(passes_on)),
        Activation::Builtin(_) => None,
    });
    answer.unwrap_or(true)
}

/// The Method that it was made from.
pub(super) fn origin_of(given: Proc) -> Option<Gc<MethodObject>> {
    given.origin().downcast()
}

pub(super) fn arity_of(given: Proc, is_strict: bool) -> i64 {
    let code = Block::from(given).code();
    match origin_of(given) {
        Some(origin) => method::arity_of(origin.method),
        None if code.body.is_symbol_block => -2,
        None => code.body.params.arity(is_strict),
    }
}

pub(super) fn parameters_of(cx: &Cx, given: Proc, is_strict: bool) -> Vec<Parameter> {
    let code = Block::from(given).code();
    match origin_of(given) {
        Some(origin) => method::parameters_of(cx, origin.method),
        None if code.body.source.is_builtin => callable::anonymous_parameters(arity_of(given, is_strict)),
        None => callable::parameters_of(cx, code, is_strict),
    }
}

pub(super) fn location_of(cx: &Cx, given: Proc) -> Option<(String, i32)> {
    origin_of(given)
        .map_or_else(|| callable::location_of(Block::from(given).code()), |it| method::location_of(cx, it.method))
}

#[methods("Kernel")]
impl Makers {
    #[method(module_function, intrinsic = NewProc)]
    fn proc(cx: &mut Cx, _: Value, block: Option<Block>) -> Result<Proc> {
        required(cx, block).map(|block| cx.to_proc(block))
    }

    #[method(module_function, intrinsic = Lambda)]
    fn lambda(cx: &mut Cx, _: Value, block: Option<Block>) -> Result<Proc> {
        let block = required(cx, block)?;
        let kept = cx.to_proc(block);
        if kept.callee.is_lambda() {
            return Ok(kept);
        }
        if block.given_proc().is_some() || !is_written_at_call(cx) {
            raise!(cx, ArgumentError, "the lambda method requires a literal block");
        }
        Ok(cx.new_proc(kept.callee.as_lambda()))
    }
}

#[methods("Proc")]
impl Procs {
    #[method(singleton)]
    fn new(cx: &mut Cx, class: Class, args: Args, block: Option<Block>) -> Result<Proc> {
        let kept = Makers::proc(cx, class.value(), block)?;
        let made = if cx.class_of(kept.value()) == class { kept } else { cx.new_native(class, ProcData::clone(&kept)) };
        cx.send(made.value(), sym::INITIALIZE, args, Some(kept.into()))?;
        Ok(made)
    }

    #[method("call", "yield", "[]", "===", hidden, intrinsic = ProcCall)]
    fn call(cx: &mut Cx, this: Proc, args: Args, block: Option<Block>) -> Result<Value> {
        cx.call_block(this.into(), args, block)
    }

    #[method(pure)]
    fn to_proc(_: &Cx, this: Proc) -> Proc {
        this
    }

    #[method("lambda?", pure)]
    fn is_lambda(_: &Cx, this: Proc) -> bool {
        this.callee.is_lambda()
    }

    #[method(pure)]
    fn arity(_: &Cx, this: Proc) -> i64 {
        arity_of(this, this.callee.is_lambda())
    }

    #[method]
    fn parameters(cx: &mut Cx, this: Proc, keywords: Keywords) -> Result<Array> {
        let [as_lambda] = keywords.only(cx, ["lambda"])?;
        let is_strict = as_lambda.and_then(Value::non_nil).map_or(this.callee.is_lambda(), Value::is_truthy);
        Ok(callable::parameter_list(cx, parameters_of(cx, this, is_strict)))
    }

    #[method(pure)]
    fn source_location(cx: &Cx, this: Proc) -> Option<(String, i32)> {
        location_of(cx, this)
    }

    #[method]
    fn binding(cx: &mut Cx, this: Proc) -> Result<Gc<Binding>> {
        let binding = match (origin_of(this), this.callee.parent, location_of(cx, this)) {
            (Some(origin), _, Some((path, line))) => {
                let scope = origin.method.callee().code.map_or_else(|| Scope::top_level(cx), |code| code.scope());
                super::binding::empty_in(cx, scope).with_receiver(origin.receiver).at((path, line))
            }
            (None, Some(frame), Some(position)) => Binding::new(frame, this.callee.this, position),
            _ => raise!(cx, ArgumentError, "Can't create Binding from C level Proc"),
        };
        Ok(cx.new_native(cx.core(Core::Binding), binding))
    }

    #[method("==", "eql?", pure)]
    fn is_equal(cx: &Cx, this: Proc, other: Value) -> bool {
        let identity = |it: Callee| (it.code, it.parent, it.this, it.is_lambda());
        other.downcast::<ProcData>().is_some_and(|other| identity(this.callee) == identity(other.callee))
            && cx.class_of(this.value()) == cx.class_of(other)
    }

    #[method(pure)]
    fn hash(cx: &Cx, this: Proc) -> Value {
        let parent = this.callee.parent.map_or(0, |frame| frame.address() as u64);
        Value::fixnum(cx.hash_word(cx.hash_word(Block::from(this).code().value().bits()) ^ parent) as i64 >> 1)
    }

    #[method("to_s", "inspect")]
    fn to_s(cx: &mut Cx, this: Proc) -> Result<Str> {
        let mut text = cx.default_to_s(this.value());
        text.pop();
        if this.origin().as_symbol().is_some() {
            text += &format!("(&{})", cx.inspect(this.origin())?.lossy());
        } else if let Some((path, line)) = location_of(cx, this) {
            text += &format!(" {path}:{line}");
        }
        text += if this.callee.is_lambda() { " (lambda)" } else { "" };
        text.push('>');
        Ok(cx.string_in(text.as_bytes(), Encoding::BINARY))
    }

    #[method]
    fn ruby2_keywords(cx: &mut Cx, this: Proc) -> Result<Proc> {
        cx.check_mutable(this.value())?;
        let obstacle = match origin_of(this) {
            Some(_) => Some("proc created from method".into()),
            None if !this.origin().is_nil() => Some("proc not defined in Ruby".into()),
            None => super::definition::flag_ruby2_keywords(Block::from(this).code(), "proc"),
        };
        if let Some(obstacle) = obstacle {
            cx.warn(&format!("Skipping set of ruby2_keywords flag for proc ({obstacle})"))?;
        }
        Ok(this)
    }

    /// The count that `curry` was given, which a lambda must be able to take.
    #[method(primitive)]
    fn checked_count(cx: &mut Cx, this: Proc, count: i64) -> Result<i64> {
        let parameters = parameters_of(cx, this, true);
        let counted = |wanted: &[&str]| parameters.iter().filter(|(kind, _)| wanted.contains(kind)).count();
        let least = counted(&["req"]) + counted(&["keyreq"]).min(1);
        let most = counted(&["req", "opt"]) + counted(&["keyreq", "key", "keyrest"]).min(1);
        let (given, most) = (count.max(0) as usize, (counted(&["rest"]) == 0).then_some(most));
        if this.callee.is_lambda() && (given < least || most.is_some_and(|most| given > most)) {
            return Err(cx.arity_error(given, least, most));
        }
        Ok(count)
    }
}
