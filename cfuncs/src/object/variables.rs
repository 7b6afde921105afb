//! Instance and class variables, reached by name.

use lazuli_interp::{Array, Class, Core, Cx, Result, Sym, Value, methods};
use rustc_hash::FxHashSet;

use super::names;

#[methods("Kernel")]
impl InstanceVariables {
    #[method(pure)]
    fn instance_variables(cx: &Cx, this: Value) -> Array {
        cx.ivar_names(this)
    }

    #[method(intrinsic = GetIvar)]
    fn instance_variable_get(cx: &mut Cx, this: Value, name: Value) -> Result<Option<Value>> {
        let name = names::instance_variable(cx, this, name)?;
        Ok(cx.ivar(this, name))
    }

    /// A name that an object has, and that is not hidden, is a valid one.
    #[fast_path(instance_variable_get, pure)]
    fn variable_by_symbol(cx: &Cx, this: Value, name: Value) -> Option<Value> {
        let name = name.as_symbol()?;
        match cx.ivar(this, name) {
            Some(value) => cx.symbol_bytes(name).starts_with(b"@").then_some(value),
            None => names::is_instance_variable(cx.symbol_bytes(name)).then_some(Value::NIL),
        }
    }

    #[method(intrinsic = SetIvar)]
    fn instance_variable_set(cx: &mut Cx, this: Value, name: Value, value: Value) -> Result<Value> {
        let name = names::instance_variable(cx, this, name)?;
        this.as_str().map_or(Ok(()), |text| super::warn_if_chilled(cx, text))?;
        cx.set_ivar(this, name, value).map(|()| value)
    }

    #[method("instance_variable_defined?")]
    fn has_instance_variable(cx: &mut Cx, this: Value, name: Value) -> Result<bool> {
        Ok(InstanceVariables::instance_variable_get(cx, this, name)?.is_some())
    }

    #[method]
    fn remove_instance_variable(cx: &mut Cx, this: Value, name: Value) -> Result<Value> {
        let name = names::instance_variable(cx, this, name)?;
        cx.check_mutable(this)?;
        cx.remove_ivar(this, name).ok_or_else(|| {
            let message = format!("instance variable {} not defined for {}", cx.text(name), cx.default_to_s(this));
            cx.name_error(Core::NameError, message, name, this)
        })
    }
}

#[methods("Module")]
impl ClassVariables {
    #[method(pure)]
    fn class_variables(_: &Cx, this: Class, inherits: Option<bool>) -> Vec<Sym> {
        let holders = std::iter::once(this).chain(this.class_variable_holders().filter(|_| inherits.unwrap_or(true)));
        let mut seen = FxHashSet::default();
        holders.flat_map(|it| it.get().class_variables.keys()).filter(|&name| seen.insert(name)).collect()
    }

    #[method]
    fn class_variable_get(cx: &mut Cx, this: Class, name: Value) -> Result<Value> {
        let name = names::class_variable(cx, this.value(), name)?;
        cx.class_variable(this, name)
    }

    #[method]
    fn class_variable_set(cx: &mut Cx, this: Class, name: Value, value: Value) -> Result<Value> {
        let name = names::class_variable(cx, this.value(), name)?;
        cx.set_class_variable(this, name, value).map(|()| value)
    }

    #[method("class_variable_defined?")]
    fn has_class_variable(cx: &mut Cx, this: Class, name: Value) -> Result<bool> {
        let name = names::class_variable(cx, this.value(), name)?;
        Ok(ClassVariables::class_variables(cx, this, None).contains(&name))
    }

    #[method]
    fn remove_class_variable(cx: &mut Cx, this: Class, name: Value) -> Result<Value> {
        let name = names::class_variable(cx, this.value(), name)?;
        cx.check_mutable(this.value())?;
        this.take_class_variable(name).ok_or_else(|| {
            let (text, class) = (cx.text(name), cx.class_name(this));
            let message = match ClassVariables::class_variables(cx, this, None).contains(&name) {
                true => format!("cannot remove {text} for {class}"),
                false => format!("class variable {text} not defined for {class}"),
            };
            cx.name_error(Core::NameError, message, name, this.value())
        })
    }
}
