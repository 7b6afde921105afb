//! Method and UnboundMethod.

use std::sync::Arc;

use lazuli_interp::error::Missing;
use lazuli_interp::{
    Args, Array, Block, Class, Core, Cx, Gc, IntoValue, Method, MethodBody, Native, Proc, Result, Sym, Thrown, Trace,
    Value, Visibility, methods, raise, sym,
};

use super::callable::{self, Parameter};
use super::{ClassData, procs, refinement};

#[derive(Clone, Trace)]
pub struct MethodObject {
    /// Its body is undefined if it stands for a call of `method_missing`.
    pub method: Method,
    /// Unset in an UnboundMethod.
    pub receiver: Value,
    /// Where the lookup started, and where `super_method` goes on.
    class: Class,
}

impl Native for MethodObject {}

type This = Gc<MethodObject>;

fn wrap(cx: &Cx, method: Method, receiver: Value, class: Class) -> This {
    let kind = if receiver == Value::UNSET { Core::UnboundMethod } else { Core::Method };
    cx.new_native(cx.core(kind), MethodObject { method, receiver, class })
}

pub(super) fn arity_of(method: Method) -> i64 {
    match method.body() {
        MethodBody::Code(code) if code.body.source.is_builtin => code.body.params.arity(true).max(-1),
        MethodBody::Code(code) => code.body.params.arity(true),
        MethodBody::Proc(given) => procs::arity_of(given, true),
        MethodBody::Builtin(builtin) => builtin.arity(),
        MethodBody::Reader(_) => 0,
        MethodBody::Writer(_) => 1,
        _ => -1,
    }
}

pub fn parameters_of(cx: &Cx, method: Method) -> Vec<Parameter> {
    match method.body() {
        MethodBody::Code(code) if !code.body.source.is_builtin => callable::parameters_of(cx, code, true),
        MethodBody::Proc(given) => procs::parameters_of(cx, given, true),
        // Libraries look for its keywords, and replace it by one that drops the category if they find none.
        MethodBody::Builtin(_) if method.name == cx.intern("warn") && method.definer == cx.builtin_class("Kernel") => {
            [("rest", "msgs"), ("key", "uplevel"), ("key", "category")]
                .map(|(kind, name)| (kind, Some(cx.intern(name))))
                .into()
        }
        _ => callable::anonymous_parameters(arity_of(method)),
    }
}

/// An accessor has no code to tell where it was defined, and no use for the slot of a `def`'s scope.
pub(super) fn with_location(cx: &Cx, accessor: Method) -> Method {
    cx.copy_method(accessor, |entry| entry.definee = cx.caller_position().into_value(cx))
}

pub fn location_of(cx: &Cx, method: Method) -> Option<(String, i32)> {
    match method.body() {
        MethodBody::Code(code) => callable::location_of(code),
        MethodBody::Proc(given) => procs::location_of(cx, given),
        _ => {
            let noted = method.definee.as_array()?;
            Some((noted.at(0).as_str()?.lossy(), noted.at(1).as_fixnum()? as i32))
        }
    }
}

/// A lambda that calls `method` on nil.
pub fn method_to_proc(cx: &mut Cx, method: Method) -> Result<Value> {
    cx.call_original(wrap(cx, method, Value::NIL, method.owner).value(), "to_proc", &[])
}

/// Equal for the entries that share one definition.
fn body_identity(method: Method) -> (u8, u64) {
    match method.body() {
        MethodBody::Code(code) => (0, Arc::as_ptr(&code.body) as u64),
        MethodBody::Proc(given) => (1, given.value().bits()),
        MethodBody::Builtin(_) if !method.is_builtin() => (2, method.host_function.bits()),
        MethodBody::Builtin(builtin) => (2, std::ptr::from_ref(builtin) as u64),
        MethodBody::Reader(name) => (3, name.index().into()),
        MethodBody::Writer(name) => (4, name.index().into()),
        _ => (5, method.name.index().into()),
    }
}

fn inaccessible(cx: &mut Cx, class: Class, method: Method) -> Thrown {
    let kind = if class.is_module() { "module" } else { "class" };
    let visibility = if method.visibility == Visibility::Private { "private" } else { "protected" };
    let message = format!("method '{}' for {kind} '{}' is {visibility}", cx.text(method.name), cx.class_name(class));
    cx.name_error(Core::NameError, message, method.name, class.value())
}

fn bound(cx: &mut Cx, receiver: Value, name: Sym, includes_all: bool) -> Result<This> {
    let (class, found) = (cx.lookup_class(receiver), refinement::method_for_caller(cx, receiver, name));
    if let Some(method) = found.filter(|it| includes_all || it.visibility == Visibility::Public) {
        return Ok(wrap(cx, method, receiver, class));
    }
    // The object's `respond_to?` is not asked first.
    let can_claim = cx.method_of(receiver, sym::RESPOND_TO_MISSING).is_some();
    if can_claim && cx.call(receiver, sym::RESPOND_TO_MISSING, &[name.value(), Value::bool(includes_all)])?.is_truthy()
    {
        return Ok(wrap(cx, cx.new_method(class, name, MethodBody::Undefined, Visibility::Public), receiver, class));
    }
    Err(match found {
        Some(method) => inaccessible(cx, class, method),
        None => {
            let message = format!("undefined method '{}' for {}", cx.text(name), cx.describe(receiver));
            cx.name_error(Core::NameError, message, name, receiver)
        }
    })
}

#[methods("Kernel")]
impl Lookups {
    #[method]
    fn method(cx: &mut Cx, this: Value, name: Sym) -> Result<This> {
        bound(cx, this, name, true)
    }

    #[method]
    fn public_method(cx: &mut Cx, this: Value, name: Sym) -> Result<This> {
        bound(cx, this, name, false)
    }

    #[method]
    fn singleton_method(cx: &mut Cx, this: Value, name: Sym) -> Result<This> {
        let own = |class: Class| cx.find_method(class, name).filter(|it| class.chain.contains(&it.owner));
        if let Some(method) = cx.existing_singleton(this).and_then(own) {
            return Ok(wrap(cx, method, this, cx.lookup_class(this)));
        }
        let message = format!("undefined singleton method '{}' for {}", cx.text(name), cx.inspect(this)?.lossy());
        Err(cx.name_error(Core::NameError, message, name, this))
    }
}

#[methods("Module")]
impl InstanceLookups {
    #[method]
    fn instance_method(cx: &mut Cx, this: Class, name: Sym) -> Result<This> {
        let method = refinement::find_for_caller(cx, this, name).ok_or_else(|| cx.undefined_method_in(this, name))?;
        Ok(wrap(cx, method, Value::UNSET, this))
    }

    #[method]
    fn public_instance_method(cx: &mut Cx, this: Class, name: Sym) -> Result<This> {
        let found = InstanceLookups::instance_method(cx, this, name)?;
        if found.method.visibility == Visibility::Public {
            Ok(found)
        } else {
            Err(inaccessible(cx, this, found.method))
        }
    }
}

// UnboundMethod has these too.
#[methods("Method")]
impl Shared {
    #[method]
    fn name(_: &Cx, this: This) -> Sym {
        this.method.name
    }

    #[method]
    fn original_name(_: &Cx, this: This) -> Sym {
        this.method.original_name
    }

    #[method]
    fn owner(_: &Cx, this: This) -> Class {
        this.method.owner
    }

    #[method]
    fn arity(_: &Cx, this: This) -> i64 {
        arity_of(this.method)
    }

    #[method]
    fn parameters(cx: &Cx, this: This) -> Array {
        callable::parameter_list(cx, parameters_of(cx, this.method))
    }

    #[method]
    fn source_location(cx: &Cx, this: This) -> Option<(String, i32)> {
        location_of(cx, this.method)
    }

    #[method]
    fn super_method(cx: &Cx, this: This) -> Option<This> {
        let next = cx.find_super(this.class, this.method).filter(|&next| next != this.method)?;
        Some(wrap(cx, next, this.receiver, this.class))
    }

    #[method("==", "eql?")]
    fn is_equal(_: &Cx, this: This, other: Value) -> bool {
        let identity = |it: This| (body_identity(it.method), it.method.definer, it.receiver);
        other.downcast().is_some_and(|other| identity(this) == identity(other))
    }

    #[method]
    fn hash(cx: &Cx, this: This) -> Value {
        Value::fixnum(cx.hash_word(cx.hash_word(body_identity(this.method).1) ^ this.receiver.bits()) as i64 >> 1)
    }

    #[method("inspect", "to_s")]
    fn inspect(cx: &mut Cx, this: This) -> Result<String> {
        let (method, holder) = (this.method, describe_holder(cx, this)?);
        let original = (method.original_name != method.name).then(|| format!("({})", cx.text(method.original_name)));
        let location = location_of(cx, method).map(|(path, line)| format!(" {path}:{line}"));
        let (original, location) = (original.unwrap_or_default(), location.unwrap_or_default());
        let (kind, signature) = (cx.type_name(this.value()), signature(cx, parameters_of(cx, method)));
        Ok(format!("#<{kind}: {holder}{}{original}({signature}){location}>", cx.text(method.name)))
    }
}

/// What `inspect` shows before the name: `Class(Owner)#`, or `receiver.` for a singleton method.
fn describe_holder(cx: &mut Cx, this: This) -> Result<String> {
    let (owner, receiver) = (this.method.definer, this.receiver);
    let class = if receiver.downcast::<ClassData>().is_some() { this.class } else { this.class.real() };
    let mut show = |value: Value| cx.inspect(value).map(|text| text.lossy());
    Ok(match owner.is_singleton() {
        _ if receiver == Value::UNSET => format!("{}#", show(owner.value())?),
        true if owner.attached() == receiver => format!("{}.", show(receiver)?),
        true => format!("{}({}).", show(receiver)?, show(owner.attached())?),
        false if class == owner => format!("{}#", show(owner.value())?),
        false if class.inherits(owner) => format!("{}({})#", show(class.value())?, show(owner.value())?),
        false => format!("{}({})#", show(this.class.value())?, show(owner.value())?),
    })
}

fn signature(cx: &Cx, parameters: Vec<Parameter>) -> String {
    let shown = parameters.into_iter().map(|(kind, name)| {
        let name = name.map(|name| cx.text(name)).filter(|name| !name.starts_with(['*', '&'])).unwrap_or_default();
        match kind {
            "req" if name.is_empty() => "_".into(),
            "opt" => format!("{name}=..."),
            "rest" => format!("*{name}"),
            "keyreq" => format!("{name}:"),
            "key" => format!("{name}: ..."),
            "keyrest" => format!("**{name}"),
            "nokey" => "**nil".into(),
            "block" => format!("&{name}"),
            _ => name,
        }
    });
    shown.collect::<Vec<_>>().join(", ").replace("*, **, &", "...")
}

fn invoke(cx: &mut Cx, method: Method, receiver: Value, args: Args, block: Option<Block>) -> Result<Value> {
    match method.body() {
        MethodBody::Undefined => cx.call_missing(Missing::Undefined, receiver, method.name, args, block),
        _ => cx.invoke(method, receiver, args, block),
    }
}

#[methods("Method")]
impl Bound {
    #[method("call", "[]", "===", frame)]
    fn call(cx: &mut Cx, this: This, args: Args, block: Option<Block>) -> Result<Value> {
        invoke(cx, this.method, this.receiver, args, block)
    }

    #[method]
    fn receiver(_: &Cx, this: This) -> Value {
        this.receiver
    }

    #[method]
    fn unbind(cx: &Cx, this: This) -> This {
        wrap(cx, this.method, Value::UNSET, this.class)
    }

    #[method("takes_one?", primitive)]
    fn takes_one(_: &Cx, this: This) -> bool {
        this.method.callee().code.is_some_and(|code| code.exact_count == 1)
    }

    /// Makes a lambda that calls this method show the method's parameters and location.
    #[method(primitive)]
    fn adopt(_: &Cx, this: Value, caller: Proc) -> Proc {
        caller.set_origin(this);
        caller
    }
}

fn check_receiver(cx: &mut Cx, method: Method, receiver: Value) -> Result<()> {
    let owner = method.owner;
    if owner.is_module() || cx.is_a(receiver, owner) {
        return Ok(());
    }
    if owner.is_singleton() {
        raise!(cx, TypeError, "singleton method called for a different object");
    }
    raise!(cx, TypeError, "bind argument must be an instance of {}", cx.class_name(owner))
}

#[methods("UnboundMethod")]
impl Unbound {
    #[method]
    fn bind(cx: &mut Cx, this: This, receiver: Value) -> Result<This> {
        check_receiver(cx, this.method, receiver)?;
        Ok(wrap(cx, this.method, receiver, cx.lookup_class(receiver)))
    }

    #[method(frame)]
    fn bind_call(cx: &mut Cx, this: This, receiver: Value, args: Args, block: Option<Block>) -> Result<Value> {
        check_receiver(cx, this.method, receiver)?;
        invoke(cx, this.method, receiver, args, block)
    }
}

pub fn define(cx: &Cx) {
    crate::base::define_in(cx, cx.core(Core::UnboundMethod), Shared::METHODS);
}
