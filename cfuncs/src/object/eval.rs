//! `eval`, and running code with another `self`.

use lazuli_interp::compile::Options;
use lazuli_interp::eval::Binding;
use lazuli_interp::frame::EvalScope;
use lazuli_interp::tracing::EventKind;
use lazuli_interp::{Args, Block, Cx, Gc, Result, Str, Value, methods, raise};

use super::binding;

/// The text to evaluate, and where it claims to be from.
pub(super) struct Script {
    text: Str,
    path: String,
    line: i32,
}

impl Script {
    pub(super) fn new(cx: &mut Cx, text: Value, path: Option<Value>, line: Option<Value>) -> Result<Script> {
        let text = cx.to_str(text)?;
        let path = match path.and_then(Value::non_nil) {
            Some(path) => cx.to_str(path)?.lossy(),
            None => cx.caller_position().map_or("(eval)".into(), |(path, line)| format!("(eval at {path}:{line})")),
        };
        let line = line.and_then(Value::non_nil).map_or(Ok(1), |line| cx.to_i64(line))?;
        let Ok(line) = i32::try_from(line) else {
            raise!(cx, RangeError, "integer {line} too {} to convert to 'int'", if line < 0 { "small" } else { "big" });
        };
        if !text.encoding().is_ascii_compatible() {
            raise!(cx, ArgumentError, "ASCII incompatible encoding");
        }
        Ok(Script { text, path, line })
    }

    pub(super) fn run(&self, cx: &mut Cx, binding: Gc<Binding>, reopened: Option<EvalScope>) -> Result<Value> {
        let options = Options { line: self.line, encoding: self.text.encoding(), ..Options::new(&self.path) };
        let frame = cx.prepare_eval(&self.text.snapshot(cx), options, &binding, reopened)?;
        if !frame.code().body.locals.is_empty() {
            binding.set_frame(frame);
        }
        cx.fire(EventKind::ScriptCompiled, self.text.value())?;
        cx.run_frame(frame)
    }
}

/// Runs a block with the scope's target as `self`.
pub(super) fn run_block_as(cx: &mut Cx, block: Block, scope: EvalScope, args: Args) -> Result<Value> {
    cx.call_block_as(block, scope.target, scope, args)
}

/// `instance_eval` or `class_eval`.
fn reopen(cx: &mut Cx, scope: EvalScope, args: &[Value], block: Option<Block>) -> Result<Value> {
    let target = scope.target;
    match (block, args) {
        (Some(block), []) => run_block_as(cx, block, scope, Args::new(&[target])),
        (Some(_), _) => Err(cx.arity_error(args.len(), 0, Some(0))),
        (None, [text, place @ ..]) if place.len() <= 2 => {
            let script = Script::new(cx, *text, place.first().copied(), place.get(1).copied())?;
            let binding = cx.new_internal(binding::of_caller(cx).with_receiver(target));
            script.run(cx, binding, Some(scope))
        }
        (None, _) => Err(cx.arity_error(args.len(), 1, Some(3))),
    }
}

#[methods("BasicObject")]
impl InstanceEval {
    #[method(frame)]
    fn instance_eval(cx: &mut Cx, target: Value, args: &[Value], block: Option<Block>) -> Result<Value> {
        reopen(cx, EvalScope { target, is_singleton: true }, args, block)
    }

    #[method]
    fn instance_exec(cx: &mut Cx, target: Value, args: Args, block: Block) -> Result<Value> {
        run_block_as(cx, block, EvalScope { target, is_singleton: true }, args)
    }
}

#[methods("Module")]
impl ClassEval {
    #[method("module_eval", "class_eval", frame)]
    fn module_eval(cx: &mut Cx, target: Value, args: &[Value], block: Option<Block>) -> Result<Value> {
        reopen(cx, EvalScope { target, is_singleton: false }, args, block)
    }

    #[method("module_exec", "class_exec")]
    fn module_exec(cx: &mut Cx, target: Value, args: Args, block: Block) -> Result<Value> {
        run_block_as(cx, block, EvalScope { target, is_singleton: false }, args)
    }
}

#[methods("Kernel")]
impl Eval {
    #[method(module_function, frame)]
    fn eval(
        cx: &mut Cx,
        this: Value,
        text: Value,
        given: Option<Value>,
        path: Option<Value>,
        line: Option<Value>,
    ) -> Result<Value> {
        let script = Script::new(cx, text, path, line)?;
        let binding = match given.and_then(Value::non_nil) {
            Some(given) => given.downcast().ok_or_else(|| cx.wrong_type(given, "binding"))?,
            None => cx.new_internal(binding::of_caller(cx).with_receiver(this)),
        };
        script.run(cx, binding, None)
    }
}
