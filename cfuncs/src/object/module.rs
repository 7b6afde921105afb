//! Making modules and classes, naming and comparing them, and mixing them in.

use lazuli_interp::frame::EvalScope;
use lazuli_interp::{Args, Block, Class, Core, Cx, MethodBody, Result, Str, Value, Visibility, methods, raise, sym};

use super::names;

fn as_module(cx: &mut Cx, value: Value) -> Result<Class> {
    match value.downcast().filter(|it: &Class| it.is_module()) {
        Some(module) => Ok(module),
        None => Err(cx.wrong_type(value, "Module")),
    }
}

/// `include`, `prepend` or `extend`, given that verb and the two methods that it calls on each module.
pub(super) fn mix(cx: &mut Cx, target: Value, modules: &[Value], [verb, apply, hook]: [&str; 3]) -> Result<Value> {
    if modules.is_empty() {
        return Err(cx.arity_error(0, 1, None));
    }
    for &module in modules {
        as_module(cx, module)?;
        if cx.is_a(module, Core::Refinement) {
            let suffix = if verb == "extend" { " object with" } else { "" };
            raise!(cx, TypeError, "Cannot {verb}{suffix} refinement");
        }
    }
    for &module in modules.iter().rev() {
        cx.call(module, apply, &[target])?;
        cx.call(module, hook, &[target])?;
    }
    Ok(target)
}

pub(super) fn run_as_body(cx: &mut Cx, class: Class, block: Block, args: Args) -> Result<Value> {
    super::eval::run_block_as(cx, block, EvalScope { target: class.value(), is_singleton: false }, args)
}

#[methods("Module")]
impl Modules {
    #[method(private)]
    fn initialize(cx: &mut Cx, this: Class, block: Option<Block>) -> Result<()> {
        block.map(|block| run_as_body(cx, this, block, Args::new(&[this.value()]))).transpose().map(drop)
    }

    #[method(singleton, scope)]
    fn nesting(cx: &Cx, _: Value) -> Vec<Class> {
        cx.caller_code().iter().flat_map(|code| code.scope().nesting()).collect()
    }

    #[method(pure)]
    fn name(cx: &Cx, this: Class) -> Option<Str> {
        let name = this.name()?;
        Some(cx.interned_string(name.as_bytes(), names::encoding_of(&name)))
    }

    #[method("to_s", "inspect")]
    fn to_s(cx: &mut Cx, this: Class) -> Result<Str> {
        let text = match (this.attached().downcast::<super::ClassData>(), super::refinement::holder_of(this)) {
            (Some(refined), Some(holder)) => {
                format!("#<refinement:{}@{}>", cx.inspect(refined.value())?.lossy(), cx.inspect(holder)?.lossy())
            }
            (Some(attached), None) => format!("#<Class:{}>", cx.inspect(attached.value())?.lossy()),
            (None, _) => cx.class_name(this),
        };
        Ok(cx.string_in(text.as_bytes(), names::encoding_of(&text)))
    }

    #[method]
    fn set_temporary_name(cx: &mut Cx, this: Class, name: Value) -> Result<Class> {
        if this.has_permanent_name() {
            raise!(cx, RuntimeError, "can't change permanent name");
        }
        let name = name.non_nil().map(|name| cx.to_str(name)).transpose()?.map(|name| name.lossy());
        if let Some(name) = &name {
            if name.is_empty() {
                raise!(cx, ArgumentError, "empty class/module name");
            }
            if name
                .strip_prefix("::")
                .unwrap_or(name)
                .split("::")
                .all(|part| names::is_constant(part.as_bytes(), lazuli_interp::Encoding::UTF_8))
            {
                raise!(cx, ArgumentError, "the temporary name must not be a constant path to avoid confusion");
            }
        }
        let (mut waiting, mut seen) = (vec![(this, name)], rustc_hash::FxHashSet::default());
        while let Some((class, name)) = waiting.pop() {
            if class.has_permanent_name() || !seen.insert(class) {
                continue;
            }
            let nested = cx.constants_of(class).iter().filter_map(|(key, it)| Some((it.value.downcast()?, key)));
            waiting.extend(nested.map(|(it, key)| (it, name.as_ref().map(|name| format!("{name}::{}", cx.text(key))))));
            class.set_name(name.as_deref(), false);
        }
        Ok(this)
    }

    #[method("===", pure, intrinsic = ModuleCaseEqual)]
    fn case_equal(cx: &Cx, this: Class, object: Value) -> bool {
        cx.is_a(object, this)
    }

    #[method("==", pure, intrinsic = Identical)]
    fn is_equal(_: &Cx, this: Value, other: Value) -> bool {
        this == other
    }

    #[method("<=>", pure)]
    fn compare(_: &Cx, this: Class, other: Value) -> Option<i64> {
        let other: Class = other.downcast()?;
        match (this.inherits(other), other.inherits(this)) {
            (false, false) => None,
            (is_below, is_above) => Some(i64::from(is_above) - i64::from(is_below)),
        }
    }

    #[method("<")]
    fn is_below(cx: &mut Cx, this: Class, other: Value) -> Result<Option<bool>> {
        Ok(order(cx, this, other)?.map(|order| order < 0))
    }

    #[method("<=")]
    fn is_at_most(cx: &mut Cx, this: Class, other: Value) -> Result<Option<bool>> {
        Ok(order(cx, this, other)?.map(|order| order <= 0))
    }

    #[method(">")]
    fn is_above(cx: &mut Cx, this: Class, other: Value) -> Result<Option<bool>> {
        Ok(order(cx, this, other)?.map(|order| order > 0))
    }

    #[method(">=")]
    fn is_at_least(cx: &mut Cx, this: Class, other: Value) -> Result<Option<bool>> {
        Ok(order(cx, this, other)?.map(|order| order >= 0))
    }

    #[method(pure)]
    fn ancestors(_: &Cx, this: Class) -> Vec<Class> {
        this.ancestors.to_vec()
    }

    #[method(pure)]
    fn included_modules(_: &Cx, this: Class) -> Vec<Class> {
        this.ancestors.iter().filter(|&it| it.is_module() && it != this).collect()
    }

    #[method("include?")]
    fn includes(cx: &mut Cx, this: Class, module: Value) -> Result<bool> {
        let module = as_module(cx, module)?;
        Ok(this != module && this.inherits(module))
    }

    #[method("singleton_class?", pure)]
    fn is_singleton(_: &Cx, this: Class) -> bool {
        this.is_singleton()
    }

    #[method]
    pub(super) fn include(cx: &mut Cx, this: Value, modules: &[Value]) -> Result<Value> {
        refuse_refinement(cx, this, "include")?;
        mix(cx, this, modules, ["include", "append_features", "included"])
    }

    #[method]
    fn prepend(cx: &mut Cx, this: Value, modules: &[Value]) -> Result<Value> {
        refuse_refinement(cx, this, "prepend")?;
        mix(cx, this, modules, ["prepend", "prepend_features", "prepended"])
    }

    #[method(private)]
    fn append_features(cx: &mut Cx, this: Value, target: Class) -> Result<Value> {
        let module = as_module(cx, this)?;
        cx.mix_in(target, module, false).map(|()| this)
    }

    #[method(private)]
    fn prepend_features(cx: &mut Cx, this: Value, target: Class) -> Result<Value> {
        let module = as_module(cx, this)?;
        cx.mix_in(target, module, true).map(|()| this)
    }

    #[method(private)]
    fn extend_object(cx: &mut Cx, this: Value, object: Value) -> Result<Value> {
        let (module, singleton) = (as_module(cx, this)?, cx.singleton_class(object)?);
        cx.mix_in(singleton, module, false).map(|()| object)
    }

    #[method("method_added", "method_removed", "method_undefined", "const_added", private, pure)]
    #[method("included", "extended", "prepended", private, pure)]
    fn hook(_: &Cx, _: Value, _subject: Value) {}
}

fn refuse_refinement(cx: &mut Cx, target: Value, verb: &str) -> Result<()> {
    if cx.is_a(target, Core::Refinement) {
        raise!(cx, TypeError, "Refinement#{verb} has been removed");
    }
    Ok(())
}

fn order(cx: &mut Cx, class: Class, other: Value) -> Result<Option<i64>> {
    if other.downcast::<super::ClassData>().is_none() {
        raise!(cx, TypeError, "compared with non class/module");
    }
    Ok(Modules::compare(cx, class, other))
}

#[methods("Class")]
impl Classes {
    #[method(hidden, intrinsic = New)]
    fn new(cx: &mut Cx, this: Class, args: Args, block: Option<Block>) -> Result<Value> {
        let object = cx.allocate(this)?;
        cx.send(object, sym::INITIALIZE, args, block)?;
        Ok(object)
    }

    #[method(intrinsic = Allocate)]
    fn allocate(cx: &mut Cx, this: Class) -> Result<Value> {
        cx.allocate(this)
    }

    #[method(private)]
    fn initialize(cx: &mut Cx, this: Class, superclass: Option<Value>, block: Option<Block>) -> Result<Class> {
        if this.superclass().is_some() || this == cx.core(Core::BasicObject) {
            raise!(cx, TypeError, "already initialized class");
        }
        let superclass = cx.check_inheritable(superclass.unwrap_or(cx.core(Core::Object).value()))?;
        cx.set_superclass(this, superclass);
        cx.call(superclass.value(), "inherited", &[this.value()])?;
        Modules::initialize(cx, this, block).map(|()| this)
    }

    #[method]
    fn superclass(cx: &mut Cx, this: Class) -> Result<Option<Class>> {
        if this.superclass().is_none() && this != cx.core(Core::BasicObject) {
            raise!(cx, TypeError, "uninitialized class");
        }
        Ok(this.superclass())
    }

    #[method(pure)]
    fn subclasses(cx: &Cx, this: Class) -> Vec<Class> {
        crate::base::errno::make_classes(cx);
        let dependents = this.dependents.borrow();
        dependents.iter().rev().copied().filter(|it| !it.is_singleton() && it.superclass() == Some(this)).collect()
    }

    #[method]
    fn attached_object(cx: &mut Cx, this: Class) -> Result<Value> {
        if !this.is_singleton() {
            raise!(cx, TypeError, "'{}' is not a singleton class", cx.class_name(this));
        }
        Ok(this.attached())
    }

    #[method(private, pure)]
    fn inherited(_: &Cx, _: Value, _subclass: Value) {}
}

pub fn define(cx: &Cx) {
    let for_modules = ["append_features", "prepend_features", "extend_object", "module_function", "refine"];
    for (class, names) in [(Core::Class, &for_modules[..]), (Core::Refinement, &for_modules[..3])] {
        for name in names {
            let undefined = cx.new_method(cx.core(class), cx.intern(name), MethodBody::Undefined, Visibility::Public);
            cx.install_method(undefined);
        }
    }
    cx.init_constant(cx.core(Core::BasicObject), cx.intern("BasicObject"), cx.core(Core::BasicObject).value());
}
