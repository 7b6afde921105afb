//! `dup` and `clone`.

use lazuli_interp::builtin::Keywords;
use lazuli_interp::heap::ClassKey;
use lazuli_interp::{Args, Class, Core, Cx, Kind, MethodBody, Result, Value, methods, raise, sym};

fn is_uncopyable(value: Value) -> bool {
    match value.kind() {
        Kind::Immediate | Kind::Float | Kind::Bignum => true,
        _ => [Core::Rational as u32, Core::Complex as u32].contains(&value.class_key().class_index()),
    }
}

fn freeze_option(cx: &mut Cx, keywords: Keywords) -> Result<Option<bool>> {
    let [freeze] = keywords.only(cx, ["freeze"])?;
    match freeze.and_then(Value::non_nil) {
        Some(given @ (Value::TRUE | Value::FALSE)) => Ok(Some(given.is_truthy())),
        Some(other) => raise!(cx, ArgumentError, "unexpected value for freeze: {}", cx.shown_class(cx.class_of(other))),
        None => Ok(None),
    }
}

/// A new object of the same class with the same variables, before any hook has run.
fn blank_copy(cx: &mut Cx, original: Value) -> Result<Value> {
    let class = cx.class_of(original);
    let copy = match super::callable::copy_of(cx, original) {
        Some(copy) => copy,
        None => cx.allocate(class)?,
    };
    Ok(with_attachments(cx, original, copy))
}

fn with_attachments(cx: &Cx, original: Value, copy: Value) -> Value {
    cx.copy_ivars(original, copy);
    super::weak::copy_finalizers(cx, original, copy);
    copy
}

#[methods("Kernel")]
impl Copies {
    #[method(intrinsic = Dup)]
    fn dup(cx: &mut Cx, this: Value) -> Result<Value> {
        if is_uncopyable(this) {
            return Ok(this);
        }
        let builtin = |name| cx.method_of(this, name).filter(|it| it.is_builtin());
        let has_plain_hooks = cx.existing_singleton(this).is_none() && builtin(sym::INITIALIZE_DUP).is_some();
        let initializer = builtin(sym::INITIALIZE_COPY).filter(|_| has_plain_hooks);
        if let Some(array) = this.as_array().filter(|_| initializer.is_some() && this.class_key() == ClassKey::ARRAY) {
            return Ok(with_attachments(cx, this, array.copy(cx).value()));
        }
        let copy = blank_copy(cx, this)?;
        match initializer {
            Some(method) if method.owner == cx.core(Core::Kernel) => {}
            Some(method) => _ = cx.invoke(method, copy, Args::new(&[this]), None)?,
            None => _ = cx.call(copy, sym::INITIALIZE_DUP, &[this])?,
        }
        Ok(copy)
    }

    /// Of a plain String or Array, whose hooks compiled code has seen to be the builtins.
    #[fast_path(dup, pure)]
    fn duplicate(cx: &Cx, this: Value) -> Option<Value> {
        if this.header()?.has(lazuli_interp::heap::Header::HAS_IVARS) {
            return None;
        }
        this.as_str().map(|text| text.copy(cx).value()).or_else(|| Some(this.as_array()?.copy(cx).value()))
    }

    #[method]
    fn clone(cx: &mut Cx, this: Value, keywords: Keywords) -> Result<Value> {
        let freezes = freeze_option(cx, keywords)?;
        if is_uncopyable(this) {
            if freezes == Some(false) {
                raise!(cx, ArgumentError, "can't unfreeze {}", cx.type_name(this));
            }
            return Ok(this);
        }
        let copy = blank_copy(cx, this)?;
        let (mut source, mut target) = (this, copy);
        while let Some(singleton) = cx.existing_singleton(source).filter(|_| this.kind() != Kind::Class) {
            let copied = cx.singleton_class(target)?;
            copy_definitions(cx, singleton, copied);
            (source, target) = (singleton.value(), copied.value());
        }
        match keywords.0.filter(|_| freezes.is_some()) {
            Some(hash) => cx.send(copy, sym::INITIALIZE_CLONE, Args::with_keywords(&[this, hash.value()]), None)?,
            None => cx.call(copy, sym::INITIALIZE_CLONE, &[this])?,
        };
        if let (Some(text), Some(copied)) = (this.as_str(), copy.as_str()) {
            copied.set_chilled(text.is_chilled() && freezes.is_none());
            copied.set_from_symbol(text.is_from_symbol());
        }
        Ok(if freezes.unwrap_or(this.is_frozen()) { cx.freeze(copy) } else { copy })
    }

    #[method(private)]
    fn initialize_copy(cx: &mut Cx, this: Value, original: Value) -> Result<Value> {
        if this != original {
            cx.check_mutable(this)?;
            if cx.class_of(this) != cx.class_of(original) {
                raise!(cx, TypeError, "initialize_copy should take same class object");
            }
        }
        Ok(this)
    }

    #[method(private)]
    fn initialize_dup(cx: &mut Cx, this: Value, original: Value) -> Result<Value> {
        cx.call(this, sym::INITIALIZE_COPY, &[original]).map(|_| this)
    }

    #[method(private)]
    fn initialize_clone(cx: &mut Cx, this: Value, original: Value, keywords: Keywords) -> Result<Value> {
        freeze_option(cx, keywords)?;
        Copies::initialize_dup(cx, this, original)
    }
}

#[methods("Module")]
impl ModuleCopies {
    #[method(private)]
    fn initialize_copy(cx: &mut Cx, this: Class, original: Class) -> Result<Class> {
        if Copies::initialize_copy(cx, this.value(), original.value())? == original.value() {
            return Ok(this);
        }
        if original == cx.core(Core::BasicObject) {
            raise!(cx, TypeError, "can't copy the root class");
        }
        if original.is_singleton() {
            raise!(cx, TypeError, "can't copy singleton class");
        }
        if this.superclass().is_some() || this == cx.core(Core::BasicObject) {
            raise!(cx, TypeError, "already initialized class");
        }
        if let Some(superclass) = original.superclass() {
            cx.set_superclass(this, superclass);
            cx.allocate_like(this, original);
        }
        copy_definitions(cx, original, this);
        copy_definitions(cx, cx.lookup_class(original.value()), cx.lookup_class(this.value()));
        Ok(this)
    }
}

/// Gives `target` the methods, constants, variables and mixins of `source`.
fn copy_definitions(cx: &Cx, source: Class, target: Class) {
    let (chain, own) = (source.chain.to_vec(), source.prepended_count());
    chain[own + 1..].iter().rev().for_each(|&module| cx.add_mixin(target, module, false));
    chain[..own].iter().rev().for_each(|&module| cx.add_mixin(target, module, true));
    // The builtins of a copy of a core class reach each other as the original's do.
    let builtins = cx.methods_of(source).iter().filter(|(_, method)| method.is_builtin());
    builtins.chain(source.primitives.iter()).for_each(|(name, method)| cx.add_primitive(target, name, method));
    for method in cx.methods_of(source).values() {
        cx.install_method(cx.copy_method(method, |entry| {
            entry.owner = target;
            if entry.definer == source {
                entry.definer = target;
            }
            // The copy looks up constants and class variables in the new class.
            if let MethodBody::Code(code) = entry.body()
                && let Some(outer) = code.scope().parent.filter(|_| code.scope().class == source)
            {
                let copy = cx.new_code(code.body.clone(), outer.nested(cx, target), None, Some(target));
                copy.is_ruby2_keywords.set(code.is_ruby2_keywords.get());
                entry.replace_body(MethodBody::Code(copy));
            }
        }));
    }
    cx.constants_of(source).iter().for_each(|(name, constant)| cx.put_constant(target, name, constant));
    source.class_variables.iter().for_each(|(name, value)| target.put_class_variable(cx, name, value));
    cx.copy_ivars(source.value(), target.value());
}
