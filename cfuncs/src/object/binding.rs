//! Binding, and the main script, whose variables TOPLEVEL_BINDING sees.

use std::sync::Arc;

use lazuli_interp::bytecode::{Body, BodyKind, Source, Text};
use lazuli_interp::code::Scope;
use lazuli_interp::eval::Binding;
use lazuli_interp::frame::{Callee, Frame};
use lazuli_interp::{Core, Cx, Encoding, Gc, Result, Sym, Value, methods};

use super::eval::Script;
use super::names;

type This = Gc<Binding>;

fn top_level_frame(cx: &Cx, body: Arc<Body>, scope: Gc<Scope>) -> Frame {
    let code = cx.new_code(body, scope, None, None);
    cx.new_frame(&Callee::method(Some(code), Value::FALSE), code, cx.main, None)
}

/// The top level, with no variables.
pub(super) fn empty(cx: &Cx) -> Binding {
    empty_in(cx, Scope::top_level(cx))
}

pub(super) fn empty_in(cx: &Cx, scope: Gc<Scope>) -> Binding {
    let source = Arc::new(Source { path: "main".into(), real_path: None, is_builtin: false });
    let body = Body::new(BodyKind::File, Text::new("<main>", Encoding::UTF_8), source, 0);
    Binding::new(top_level_frame(cx, body.into(), scope), cx.main, ("main".into(), 0))
}

pub(super) fn of_caller(cx: &Cx) -> Binding {
    cx.caller_frame().map_or_else(|| empty(cx), |frame| cx.binding_of(frame))
}

/// Runs the main script so that TOPLEVEL_BINDING has its variables.
pub fn run_main(cx: &mut Cx, body: Arc<Body>) -> Result<Value> {
    let frame = top_level_frame(cx, body, Scope::top_level(cx));
    let constant = cx.constants_of(cx.core(Core::Object)).get(&cx.intern("TOPLEVEL_BINDING"));
    if let Some(binding) = constant.and_then(|it| it.value.downcast::<Binding>()) {
        let earlier = Binding::clone(&binding);
        binding.set_frame(frame);
        for name in earlier.local_names(cx) {
            binding.set_local(cx, name, earlier.local(cx, name).unwrap_or_default());
        }
    }
    cx.run_frame(frame)
}

fn is_numbered(cx: &Cx, name: Sym) -> bool {
    matches!(cx.symbol_bytes(name), [b'_', b'1'..=b'9'])
}

fn local_name(cx: &mut Cx, this: This, name: Value) -> Result<Sym> {
    let name = names::local(cx, this.value(), name)?;
    if is_numbered(cx, name) {
        let message = format!("numbered parameter '{}' is not a local variable", cx.text(name));
        return Err(cx.name_error(Core::NameError, message, name, this.value()));
    }
    Ok(name)
}

fn local_names(cx: &Cx, binding: &Binding) -> Vec<Sym> {
    binding.local_names(cx).into_iter().filter(|&name| !is_numbered(cx, name)).collect()
}

/// `it` and the numbered parameters of the innermost block, with their values.
fn implicit_parameters(cx: &Cx, binding: This) -> Vec<(Sym, Value)> {
    let frame = binding.frame().chain().find(|it| it.code().body.kind != BodyKind::Eval).unwrap_or(binding.frame());
    let names = frame.code().get().body.locals.iter().map(|name| name.intern(cx));
    let (hidden, it) = (cx.intern("%it"), cx.intern("it"));
    let implicit =
        names.zip(lazuli_interp::bytecode::FIRST_LOCAL..).filter(|&(name, _)| name == hidden || is_numbered(cx, name));
    implicit.map(|(name, register)| (if name == hidden { it } else { name }, frame.local(register))).collect()
}

fn implicit_parameter(cx: &mut Cx, this: This, name: Sym) -> Result<Option<Value>> {
    if !is_numbered(cx, name) && cx.symbol_bytes(name) != b"it" {
        let message = format!("'{}' is not an implicit parameter", cx.text(name));
        return Err(cx.name_error(Core::NameError, message, name, this.value()));
    }
    Ok(implicit_parameters(cx, this).into_iter().find(|it| it.0 == name).map(|it| it.1))
}

fn undefined<T>(cx: &mut Cx, this: This, kind: &str, name: Sym) -> Result<T> {
    let message = format!("{kind} '{}' is not defined for {}", cx.text(name), cx.inspect(this.value())?.lossy());
    Err(cx.name_error(Core::NameError, message, name, this.value()))
}

#[methods("Kernel")]
impl Capture {
    #[method(module_function, frame)]
    fn binding(cx: &Cx, _: Value) -> This {
        cx.new_native(cx.core(Core::Binding), of_caller(cx))
    }

    #[method(module_function, frame)]
    fn local_variables(cx: &Cx, _: Value) -> Vec<Sym> {
        local_names(cx, &of_caller(cx))
    }
}

#[methods("Binding")]
impl Bindings {
    #[method]
    fn eval(cx: &mut Cx, this: This, text: Value, path: Option<Value>, line: Option<Value>) -> Result<Value> {
        Script::new(cx, text, path, line)?.run(cx, this, None)
    }

    #[method]
    fn receiver(_: &Cx, this: This) -> Value {
        this.this
    }

    #[method]
    fn source_location(_: &Cx, this: This) -> (String, i32) {
        (this.path.clone(), this.line)
    }

    #[method]
    fn local_variables(cx: &Cx, this: This) -> Vec<Sym> {
        local_names(cx, &this)
    }

    #[method]
    fn local_variable_get(cx: &mut Cx, this: This, name: Value) -> Result<Value> {
        let name = local_name(cx, this, name)?;
        this.local(cx, name).map_or_else(|| undefined(cx, this, "local variable", name), Ok)
    }

    #[method]
    fn local_variable_set(cx: &mut Cx, this: This, name: Value, value: Value) -> Result<Value> {
        let name = local_name(cx, this, name)?;
        cx.check_mutable(this.value())?;
        this.set_local(cx, name, value);
        Ok(value)
    }

    #[method("local_variable_defined?")]
    fn has_local(cx: &mut Cx, this: This, name: Value) -> Result<bool> {
        let name = local_name(cx, this, name)?;
        Ok(this.local(cx, name).is_some())
    }

    #[method]
    fn implicit_parameters(cx: &Cx, this: This) -> Vec<Sym> {
        implicit_parameters(cx, this).into_iter().map(|(name, _)| name).collect()
    }

    #[method]
    fn implicit_parameter_get(cx: &mut Cx, this: This, name: Sym) -> Result<Value> {
        implicit_parameter(cx, this, name)?.map_or_else(|| undefined(cx, this, "implicit parameter", name), Ok)
    }

    #[method("implicit_parameter_defined?")]
    fn has_implicit_parameter(cx: &mut Cx, this: This, name: Sym) -> Result<bool> {
        Ok(implicit_parameter(cx, this, name)?.is_some())
    }
}

pub fn define(cx: &Cx) {
    cx.name_builtin("TOPLEVEL_BINDING", cx.new_native(cx.core(Core::Binding), empty(cx)).value());
}
