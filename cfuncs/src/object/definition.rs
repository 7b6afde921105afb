//! Defining and removing methods, and choosing their visibility.

use lazuli_interp::bytecode::{BodyKind, KeywordRest};
use lazuli_interp::call::block::ProcData;
use lazuli_interp::frame::Frame;
use lazuli_interp::{
    Array, Block, Class, Code, Core, Cx, MethodBody, Result, Sym, Value, Visibility, methods, raise, sym,
};

use super::method::MethodObject;
use super::names;

/// The default visibility, which counts only when the caller is in the body of `class`.
fn default_visibility(cx: &Cx, class: Class) -> (Visibility, bool) {
    let defines_in_it = |frame: &Frame| match frame.eval_scope() {
        Some(scope) => !scope.is_singleton && scope.target == class.value(),
        None => frame.code().scope().class == class,
    };
    let frame = cx.caller_frame().filter(|frame| frame.this() == class.value()).filter(defines_in_it);
    frame.map_or((Visibility::Public, false), |frame| frame.default_visibility())
}

fn define_attributes(cx: &mut Cx, class: Class, names: &[Value], reads: bool, writes: bool) -> Result<Array> {
    let (defined, (visibility, is_module_function)) = (cx.array(&[]), default_visibility(cx, class));
    if is_module_function {
        cx.warn_if_verbose("attribute accessor as module_function")?;
    }
    for &name in names {
        let name = names::attribute(cx, class.value(), name)?;
        let variable = names::affixed(cx, "@", name, "");
        let reader = reads.then_some((name, MethodBody::Reader(variable)));
        let writer = writes.then(|| (names::affixed(cx, "", name, "="), MethodBody::Writer(variable)));
        for (name, body) in reader.into_iter().chain(writer) {
            let method = super::method::with_location(cx, cx.new_method(class, name, body, visibility));
            cx.warn_of_redefinition(class, name)?;
            cx.add_method(method)?;
            defined.push(cx, name.value());
        }
    }
    Ok(defined)
}

fn define_method(
    cx: &mut Cx,
    class: Class,
    name: Sym,
    (body, block): (Option<Value>, Option<Block>),
    (visibility, is_module_function): (Visibility, bool),
) -> Result<Sym> {
    let Some(body) = body.or_else(|| block.map(|block| cx.to_proc(block).value())) else {
        raise!(cx, ArgumentError, "tried to create Proc object without a block");
    };
    let method = if let Some(given) = body.downcast::<ProcData>() {
        Block::from(given).code().note_definition(name);
        cx.new_method(class, name, MethodBody::Proc(given), visibility)
    } else if let Some(given) = body.downcast::<MethodObject>() {
        let owner = given.method.owner;
        if !owner.is_module() && !class.inherits(owner) {
            if owner.is_singleton() {
                raise!(cx, TypeError, "can't bind singleton method to a different class");
            }
            raise!(cx, TypeError, "bind argument must be a subclass of {}", cx.class_name(owner));
        }
        cx.copy_method(given.method, |entry| {
            (entry.name, entry.owner, entry.definer, entry.visibility) = (name, class, class, visibility);
        })
    } else {
        raise!(cx, TypeError, "wrong argument type {} (expected Proc/Method/UnboundMethod)", cx.type_name(body));
    };
    cx.warn_of_redefinition(class, name)?;
    cx.add_method(method)?;
    if is_module_function {
        cx.add_module_function(class, method)?;
    }
    Ok(name)
}

fn set_visibilities(cx: &mut Cx, class: Class, names: &[Value], visibility: Visibility) -> Result<()> {
    let listed = if let [only] = names { only.as_array() } else { None };
    for name in listed.unwrap_or_else(|| cx.array(names)).iter() {
        let name = cx.to_sym(name)?;
        cx.set_visibility(class, name, visibility)?;
    }
    Ok(())
}

/// `private` and its kin: for the names given, or else for the definitions that follow.
fn choose_visibility(cx: &mut Cx, class: Class, names: &[Value], visibility: Visibility, verb: &str) -> Result<Value> {
    set_visibilities(cx, class, names, visibility)?;
    let holder_of = |frame: Frame| frame.visibility_scopes().next().unwrap_or(frame);
    match names.is_empty().then(|| cx.caller_frame().map(holder_of)).flatten() {
        Some(holder) if holder.code().body.kind == BodyKind::Method => {
            cx.warn(&format!("calling {verb} without arguments inside a method may not have the intended effect"))?;
        }
        Some(holder) => {
            let specials = holder.specials(cx);
            specials.set_visibility(Some(visibility));
            specials.set_is_module_function(verb == "module_function");
        }
        None => {}
    }
    Ok(if names.len() > 1 { cx.array(names).value() } else { names.first().copied().unwrap_or_default() })
}

/// Makes `code` pass on the keywords that its splat collects, or says why it cannot.
pub(super) fn flag_ruby2_keywords(code: Code, what: &str) -> Option<String> {
    let params = &code.body.params;
    let fits = params.has_rest && params.post == 0 && params.keywords.is_empty();
    if fits && params.keyword_rest == KeywordRest::None {
        code.is_ruby2_keywords.set(true);
        return None;
    }
    Some(format!("{what} accepts keywords or post arguments or {what} does not accept argument splat"))
}

#[methods("Module")]
impl Definitions {
    #[method(scope)]
    fn attr(cx: &mut Cx, this: Class, names: &[Value]) -> Result<Array> {
        if let [name, writes @ (Value::TRUE | Value::FALSE)] = *names {
            cx.warn_in("deprecated", "optional boolean argument is obsoleted")?;
            return define_attributes(cx, this, &[name], true, writes.is_truthy());
        }
        define_attributes(cx, this, names, true, false)
    }

    #[method(scope)]
    fn attr_reader(cx: &mut Cx, this: Class, names: &[Value]) -> Result<Array> {
        define_attributes(cx, this, names, true, false)
    }

    #[method(scope)]
    fn attr_writer(cx: &mut Cx, this: Class, names: &[Value]) -> Result<Array> {
        define_attributes(cx, this, names, false, true)
    }

    #[method(scope)]
    fn attr_accessor(cx: &mut Cx, this: Class, names: &[Value]) -> Result<Array> {
        define_attributes(cx, this, names, true, true)
    }

    #[method(scope)]
    fn define_method(cx: &mut Cx, this: Class, name: Sym, body: Option<Value>, block: Option<Block>) -> Result<Sym> {
        define_method(cx, this, name, (body, block), default_visibility(cx, this))
    }

    #[method]
    fn alias_method(cx: &mut Cx, this: Class, new: Sym, old: Sym) -> Result<Sym> {
        cx.alias_method(this, new, old).map(|()| new)
    }

    #[method]
    fn undef_method(cx: &mut Cx, this: Class, names: &[Value]) -> Result<Class> {
        for &name in names {
            let name = cx.to_sym(name)?;
            cx.undefine_method(this, name)?;
        }
        Ok(this)
    }

    #[method]
    fn remove_method(cx: &mut Cx, this: Class, names: &[Value]) -> Result<Class> {
        for &name in names {
            let name = cx.to_sym(name)?;
            cx.check_modifiable(this)?;
            let text = cx.text(name);
            if name == sym::INITIALIZE || ["object_id", "__id__", "__send__"].contains(&&*text) {
                cx.warn(&format!("removing '{text}' may cause serious problems"))?;
            }
            if cx.methods_of(this).get(&name).is_none_or(|it| matches!(it.body(), MethodBody::Undefined)) {
                let message = format!("method '{text}' not defined in {}", cx.class_name(this));
                return Err(cx.name_error(Core::NameError, message, name, this.value()));
            }
            cx.uninstall_method(this, name);
            cx.method_hook(this, "removed", name)?;
        }
        Ok(this)
    }

    #[method(private, scope)]
    fn public(cx: &mut Cx, this: Class, names: &[Value]) -> Result<Value> {
        choose_visibility(cx, this, names, Visibility::Public, "public")
    }

    #[method(private, scope)]
    fn protected(cx: &mut Cx, this: Class, names: &[Value]) -> Result<Value> {
        choose_visibility(cx, this, names, Visibility::Protected, "protected")
    }

    #[method(private, scope)]
    fn private(cx: &mut Cx, this: Class, names: &[Value]) -> Result<Value> {
        choose_visibility(cx, this, names, Visibility::Private, "private")
    }

    #[method(private, scope)]
    fn module_function(cx: &mut Cx, this: Class, names: &[Value]) -> Result<Value> {
        if !this.is_module() {
            raise!(cx, TypeError, "module_function must be called for modules");
        }
        let result = choose_visibility(cx, this, names, Visibility::Private, "module_function")?;
        for &name in names {
            let name = cx.to_sym(name)?;
            let own = cx.methods_of(this).get(&name).filter(|it| it.callee().code.is_some());
            let method = own.map_or_else(|| cx.existing_method(this, name), Ok)?;
            cx.add_module_function(this, method)?;
        }
        Ok(result)
    }

    #[method]
    fn public_class_method(cx: &mut Cx, this: Value, names: &[Value]) -> Result<Value> {
        let singleton = cx.singleton_class(this)?;
        set_visibilities(cx, singleton, names, Visibility::Public).map(|()| this)
    }

    #[method]
    fn private_class_method(cx: &mut Cx, this: Value, names: &[Value]) -> Result<Value> {
        let singleton = cx.singleton_class(this)?;
        set_visibilities(cx, singleton, names, Visibility::Private).map(|()| this)
    }

    #[method(private)]
    fn ruby2_keywords(cx: &mut Cx, this: Class, names: &[Value]) -> Result<()> {
        for &name in names {
            let name = cx.to_sym(name)?;
            let inherited = cx.existing_method(this, name)?;
            let obstacle = match cx.methods_of(this).get(&name).map(|own| own.callee().code) {
                Some(Some(code)) if !inherited.is_builtin() => flag_ruby2_keywords(code, "method"),
                Some(_) => Some("method not defined in Ruby".into()),
                None => Some("can only set in method defining module".into()),
            };
            if let Some(obstacle) = obstacle {
                cx.warn(&format!("Skipping set of ruby2_keywords flag for {} ({obstacle})", cx.text(name)))?;
            }
        }
        Ok(())
    }
}

#[methods("Kernel")]
impl SingletonDefinitions {
    #[method]
    fn define_singleton_method(
        cx: &mut Cx,
        this: Value,
        name: Sym,
        body: Option<Value>,
        block: Option<Block>,
    ) -> Result<Sym> {
        let singleton = cx.singleton_class(this)?;
        define_method(cx, singleton, name, (body, block), (Visibility::Public, false))
    }
}

/// Object, or the module that `load` has wrapped the calling file in.
fn top_level_class(cx: &Cx) -> Class {
    let file = cx.caller_code().map(Code::home).filter(|code| code.body.kind == BodyKind::File);
    file.map_or(cx.core(Core::Object), |code| code.scope().class)
}

// These go into the singleton class of the top-level object.
#[methods("Object")]
impl TopLevel {
    #[method(private, scope)]
    fn public(cx: &mut Cx, _: Value, names: &[Value]) -> Result<Value> {
        Definitions::public(cx, top_level_class(cx), names)
    }

    #[method(private, scope)]
    fn private(cx: &mut Cx, _: Value, names: &[Value]) -> Result<Value> {
        Definitions::private(cx, top_level_class(cx), names)
    }

    #[method(private)]
    fn include(cx: &mut Cx, _: Value, modules: &[Value]) -> Result<Value> {
        let class = top_level_class(cx);
        if class.is_module() {
            cx.warn_if_verbose("main.include in the wrapped load is effective only in the wrapper module")?;
        }
        super::module::Modules::include(cx, class.value(), modules)
    }

    #[method(private)]
    fn define_method(cx: &mut Cx, _: Value, name: Sym, body: Option<Value>, block: Option<Block>) -> Result<Sym> {
        define_method(cx, top_level_class(cx), name, (body, block), (Visibility::Public, false))
    }

    #[method(private)]
    fn ruby2_keywords(cx: &mut Cx, _: Value, names: &[Value]) -> Result<()> {
        Definitions::ruby2_keywords(cx, top_level_class(cx), names)
    }

    #[method(private, frame)]
    fn using(cx: &mut Cx, this: Value, module: Value) -> Result<Value> {
        let is_top_level =
            |code: &Code| code.enclosing().all(|it| matches!(it.body.kind, BodyKind::File | BodyKind::Eval));
        let Some(code) = cx.caller_code().filter(is_top_level) else {
            raise!(cx, RuntimeError, "main.using is permitted only at toplevel");
        };
        super::refinement::activate(cx, code, module).map(|()| this)
    }
}
